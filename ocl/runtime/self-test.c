/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/self-test.h"

#include "ocl/base/error.h"
#include "ocl/runtime/stream.h"

/* Odd, and more than one group on any device. */
#define COUNT 261
#define GAIN 0.5f

gboolean
ocl_context_self_test (OclContext *context, GError **error)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "scale_reversed" };
  gint32 input[COUNT];
  gfloat output[COUNT] = { 0 };

  for (gint i = 0; i < COUNT; i++)
    input[i] = i * i - 1000;

  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, error);
  g_autoptr (OclStream) stream =
      kernel != NULL ? ocl_stream_new (context, "self-test", OCL_STREAM_DEFAULT, error) : NULL;
  if (stream == NULL)
    return FALSE;

  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclBuffer) source = ocl_buffer_new (account, "input", sizeof (input), NULL, error);
  g_autoptr (OclBuffer) target =
      source != NULL ? ocl_buffer_new (account, "output", sizeof (output), NULL, error) : NULL;
  if (target == NULL)
    return FALSE;

  ocl_stream_write (stream, source, 0, input, sizeof (input));
  ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, sizeof (input)),
      OCL_BUFFER (target, sizeof (output)), OCL_INT (COUNT), OCL_FLOAT (GAIN));
  ocl_stream_read (stream, target, 0, output, sizeof (output));
  if (!ocl_stream_finish (stream, error))
    return FALSE;

  for (gint i = 0; i < COUNT; i++) {
    gfloat expected = (gfloat) input[COUNT - 1 - i] * GAIN;
    if (output[i] != expected) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_ANSWER,
          "Device '%s' failed its self-test: it computed %g where %g is right",
          ocl_context_get_device (context)->name, output[i], expected);
      return FALSE;
    }
  }
  return TRUE;
}
