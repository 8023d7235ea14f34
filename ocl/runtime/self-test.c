/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/self-test.h"

#include "ocl/base/error.h"
#include "ocl/base/log.h"
#include "ocl/runtime/context-private.h"
#include "ocl/runtime/stream.h"

/* Odd, and more than one group on any device. */
#define COUNT 261
#define BYTES (COUNT * sizeof (gint32))
#define GAIN 0.5f

/* The first goes launch by launch, the second makes a sequence, and the third changes its buffer.
 */
#define REPLAYS 3

typedef struct
{
  OclStream *stream;
  OclKernel *kernel;
  OclBuffer *source, *target;
  gint32 input[COUNT];
  gfloat output[COUNT];
} Test;

static void
queue_scaling (Test *test, OclBuffer *source, gfloat gain)
{
  ocl_launch (test->stream, test->kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, BYTES),
      OCL_BUFFER (test->target, BYTES), OCL_INT (COUNT), OCL_FLOAT (gain));
}

static void
queue_input (Test *test, OclBuffer *source, gint seed)
{
  for (gint i = 0; i < COUNT; i++)
    test->input[i] = i * i - 1000 + seed;
  ocl_stream_write (test->stream, source, 0, test->input, BYTES);
}

static gboolean
check_output (Test *test, GError **error)
{
  ocl_stream_read (test->stream, test->target, 0, test->output, BYTES);
  if (!ocl_stream_finish (test->stream, error))
    return FALSE;

  for (gint i = 0; i < COUNT; i++) {
    gfloat expected = (gfloat) test->input[COUNT - 1 - i] * GAIN;
    if (test->output[i] != expected) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_ANSWER,
          "Device '%s' failed its self-test: it computed %g where %g is right",
          ocl_context_get_device (ocl_stream_get_context (test->stream))->name, test->output[i],
          expected);
      return FALSE;
    }
  }
  return TRUE;
}

/* The answer is right only if both launches run in order, on the buffer that was bound last. */
static gboolean
test_sequences (Test *test, GError **error)
{
  g_autoptr (OclBuffer) other =
      ocl_buffer_new (ocl_stream_get_account (test->stream), "input", BYTES, NULL, error);
  if (other == NULL)
    return FALSE;

  ocl_stream_begin_recording (test->stream, "self-test", &OCL_BIND_BUFFER (other, 0), 1);
  queue_scaling (test, other, -GAIN);
  queue_scaling (test, other, GAIN);

  g_autoptr (OclCommandList) list = ocl_stream_end_recording (test->stream, error);
  for (gint i = 0; list != NULL && i < REPLAYS; i++) {
    OclBuffer *source = i % 2 == 0 ? other : test->source;

    queue_input (test, source, i + 1);
    ocl_stream_replay (test->stream, list, &OCL_BIND_BUFFER (source, 0), 1);
    if (!check_output (test, error))
      return FALSE;
  }
  return list != NULL;
}

/* A device whose sequences are wrong is still good without them. */
static gboolean
settle_sequences (OclContext *context, Test *test, GError **error)
{
  const OclBackend *backend = context->backend;
  g_autoptr (GError) failure = NULL;

  if (g_strcmp0 (g_getenv ("GST_OCLVISION_REPLAY"), "off") == 0) {
    g_atomic_int_set (&context->launches_singly, TRUE);
  } else if (backend->has_sequences != NULL && backend->has_sequences (context->session) &&
      !test_sequences (test, &failure)) {
    OCL_WARNING (OCL_LOG_PROGRAM, "the driver's replay is not used: %s", failure->message);
    g_atomic_int_set (&context->launches_singly, TRUE);
  }
  return ocl_context_check (context, error);
}

gboolean
ocl_context_self_test (OclContext *context, GError **error)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "scale_reversed" };
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, error);
  g_autoptr (OclStream) stream =
      kernel != NULL ? ocl_stream_new (context, "self-test", OCL_STREAM_DEFAULT, error) : NULL;
  if (stream == NULL)
    return FALSE;

  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclBuffer) source = ocl_buffer_new (account, "input", BYTES, NULL, error);
  g_autoptr (OclBuffer) target =
      source != NULL ? ocl_buffer_new (account, "output", BYTES, NULL, error) : NULL;
  if (target == NULL)
    return FALSE;

  Test test = { stream, kernel, source, target };

  queue_input (&test, source, 0);
  queue_scaling (&test, source, GAIN);
  return check_output (&test, error) && settle_sequences (context, &test, error);
}
