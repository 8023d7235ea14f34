/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/runtime/job.h"

#define BYTES (JOB_BYTES / 2)
#define COUNT ((gint) (BYTES / 4))

gboolean
job_run (OclContext *context, GError **error)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "scale_reversed" };
  g_autoptr (OclHostPool) pool = ocl_host_pool_new (context, BYTES);
  g_autoptr (OclHostBlock) block = NULL;
  g_autoptr (OclKernel) kernel = NULL;
  g_autoptr (OclBuffer) source = NULL;
  g_autoptr (OclBuffer) target = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "job", OCL_STREAM_DEFAULT, error);

  if (stream == NULL)
    return FALSE;

  OclAccount *account = ocl_stream_get_account (stream);
  if ((kernel = ocl_kernel_new (context, &desc, error)) == NULL ||
      (block = ocl_host_pool_acquire (pool, error)) == NULL ||
      (source = ocl_buffer_new (account, "source", BYTES, NULL, error)) == NULL ||
      (target = ocl_buffer_new (account, "target", BYTES, NULL, error)) == NULL)
    return FALSE;

  for (gint i = 0; i < COUNT; i++)
    ((gint32 *) block->data)[i] = i + 1;
  const OclBinding bindings[] = { OCL_BIND_BUFFER (target, BYTES) };
  ocl_stream_begin_recording (stream, "job", bindings, G_N_ELEMENTS (bindings));
  ocl_stream_copy (stream, source, 0, target, 0, BYTES);
  ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, BYTES),
      OCL_BUFFER (target, BYTES), OCL_INT (COUNT), OCL_FLOAT (3));
  g_autoptr (OclCommandList) list = ocl_stream_end_recording (stream, error);
  if (list == NULL)
    return FALSE;

  ocl_stream_write (stream, target, 0, block->data, BYTES);
  ocl_stream_replay (stream, list, bindings, G_N_ELEMENTS (bindings));
  ocl_stream_flush (stream);
  ocl_stream_read (stream, target, 0, block->data, BYTES);
  if (!ocl_stream_finish (stream, error))
    return FALSE;

  for (gint i = 0; i < COUNT; i++)
    g_assert_cmpfloat (((gfloat *) block->data)[i], ==, 3.0f * (gfloat) (COUNT - i));
  return TRUE;
}

gboolean
job_run_with_recovery (OclContext **context, const gchar *selector, GError **error)
{
  for (;;) {
    g_autoptr (GError) failure = NULL;

    if (job_run (*context, &failure))
      return TRUE;

    OclContext *next = ocl_context_recover (*context, selector, failure, error);
    if (next == NULL)
      return FALSE;
    ocl_context_unref (*context);
    *context = next;
  }
}
