/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel with which the OpenCL backend zeroes new buffers. */
#include "tests/support/suite.h"

#define BLOCK 64
#define CHUNK (4 * BLOCK)
#define FILLING 0xa5

static const guint sizes[] = { 0, 1, BLOCK - 1, BLOCK, CHUNK, 2 * CHUNK + BLOCK + 7 };

START_TEST (clear_zeroes_its_bytes_and_no_others)
{
  const guint size = sizes[_i];
  guint8 bytes[4 * CHUNK];
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclKernel) kernel = ocl_kernel_new (
      context, &(OclKernelDesc){ .program = "runtime/service", .name = "clear" }, &error);
  ck_assert_no_error (error);
  g_autoptr (OclBuffer) buffer = ocl_buffer_new (ocl_stream_get_account (stream), "bytes",
      sizeof bytes, memset (bytes, FILLING, sizeof bytes), &error);
  ck_assert_no_error (error);

  ocl_launch (stream, kernel, OCL_RANGE (size / CHUNK + 2), OCL_BUFFER (buffer, size),
      OCL_UINT (size / BLOCK), OCL_UINT (size % BLOCK), OCL_UINT (CHUNK));
  ocl_stream_read (stream, buffer, 0, bytes, sizeof bytes);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
  for (guint i = 0; i < sizeof bytes; i++)
    ck_assert_uint_eq (bytes[i], i < size ? 0 : FILLING);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("service");

  tcase_add_loop_test (cases, clear_zeroes_its_bytes_and_no_others, 0, G_N_ELEMENTS (sizes));
  return test_run ("runtime-service", cases);
}
