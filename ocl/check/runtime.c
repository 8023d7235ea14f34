/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks of the runtime's own kernels. */
#include "ocl/check/check.h"
#include "ocl/runtime/self-test.h"

/* Five blocks of 64 bytes and a tail, in a buffer that goes on after them. */
#define BLOCKS 5
#define TAIL 7
#define BYTES 400
#define FILLING 0xa5

static gboolean
check_clear (OclStream *stream, const gchar *defines, GError **error)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "clear" };
  guint8 bytes[BYTES];

  memset (bytes, FILLING, sizeof (bytes));
  g_autoptr (OclKernel) kernel = ocl_kernel_new (ocl_stream_get_context (stream), &desc, error);
  g_autoptr (OclBuffer) buffer = kernel != NULL
      ? ocl_buffer_new (ocl_stream_get_account (stream), "bytes", BYTES, bytes, error)
      : NULL;
  if (buffer == NULL)
    return FALSE;

  ocl_launch (stream, kernel, OCL_RANGE (BLOCKS), OCL_BUFFER (buffer, BYTES), OCL_UINT (BLOCKS),
      OCL_UINT (TAIL), OCL_UINT (128));
  ocl_stream_read (stream, buffer, 0, bytes, BYTES);

  gboolean passes = ocl_stream_finish (stream, error);
  for (guint i = 0; passes && i < BYTES; i++)
    passes =
        ocl_check_value (bytes[i], i < 64 * BLOCKS + TAIL ? 0 : FILLING, 0, error, "byte %u", i);
  return passes;
}

static gboolean
check_self_test (OclStream *stream, const gchar *defines, GError **error)
{
  return ocl_context_self_test (ocl_stream_get_context (stream), error);
}

const OclCheck ocl_runtime_checks[] = {
  { "runtime/service", check_clear },
  { "runtime/service", check_self_test },
  { NULL },
};
