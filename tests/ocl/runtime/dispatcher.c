/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams whose commands go through the dispatcher, which only NVIDIA's devices get by themselves.
 */
#include "ocl/runtime/context-private.h"
#include "tests/support/suite.h"

#define COUNT 257
#define N_THREADS 6
#define N_ROUNDS 40

static const OclKernelDesc scale_desc = { .program = "runtime/service", .name = "scale_reversed" };

static OclContext *context;

typedef struct
{
  OclStream *stream;
  OclKernel *kernel;
  OclBuffer *source, *target;
} Worker;

/* The test itself counts as a stream at work, so that every other one defers. */
static void
set_up (void)
{
  context = test_context_new (NULL);
  if (context->dispatcher == NULL)
    context->dispatcher = ocl_dispatcher_new ();
  ck_assert (!ocl_dispatcher_enter (context->dispatcher));
}

static void
tear_down (void)
{
  ocl_dispatcher_leave (context->dispatcher);
  g_clear_pointer (&context, ocl_context_unref);
}

static Worker
worker_new (void)
{
  OclStream *stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  OclAccount *account = ocl_stream_get_account (stream);

  return (Worker){ stream, ocl_kernel_new (context, &scale_desc, NULL),
    ocl_buffer_new (account, "source", COUNT * sizeof (gint32), NULL, NULL),
    ocl_buffer_new (account, "target", sizeof (gfloat) * 2 * COUNT, NULL, NULL) };
}

static void
worker_clear (Worker *worker)
{
  ocl_kernel_free (worker->kernel);
  ocl_buffer_unref (worker->source);
  ocl_buffer_unref (worker->target);
  ocl_stream_free (worker->stream);
}

static void
launch_scale (const Worker *worker, gfloat gain)
{
  ocl_launch (worker->stream, worker->kernel, OCL_RANGE (COUNT),
      OCL_BUFFER (worker->source, COUNT * sizeof (gint32)),
      OCL_BUFFER (worker->target, COUNT * sizeof (gfloat)), OCL_INT (COUNT), OCL_FLOAT (gain));
}

/* Every kind of command, in an order that matters. Returns how many results are wrong. */
static gpointer
work (gpointer seed)
{
  Worker worker = worker_new ();
  gint32 first[COUNT], second[COUNT];
  gfloat output[2 * COUNT];
  guint wrong = 0;

  for (gint round = 0; round < N_ROUNDS; round++) {
    for (gint i = 0; i < COUNT; i++) {
      first[i] = i + round;
      second[i] = i * GPOINTER_TO_INT (seed);
    }
    /* Only the first two of these pieces go on from one another on both sides. */
    ocl_stream_write (worker.stream, worker.source, 0, first, 40);
    ocl_stream_write (worker.stream, worker.source, 40, first + 10, 40);
    ocl_stream_write (worker.stream, worker.source, 80, first + 30, 40);
    ocl_stream_write (worker.stream, worker.source, 120, first + 30, sizeof first - 120);
    launch_scale (&worker, 2);
    ocl_stream_copy (worker.stream, worker.target, sizeof first, worker.target, 0, sizeof first);
    ocl_stream_write (worker.stream, worker.source, 0, second, sizeof second);
    launch_scale (&worker, 3);
    ocl_stream_read (worker.stream, worker.target, 0, output, sizeof output);
    wrong += !ocl_stream_finish (worker.stream, NULL);
    for (gint i = 0; i < COUNT; i++) {
      wrong += output[COUNT - 1 - i] != 3.0F * (gfloat) second[i];
      wrong += output[2 * COUNT - 1 - i] != 2.0F * (gfloat) first[i / 10 == 2 ? i + 10 : i];
    }
  }
  worker_clear (&worker);
  return GUINT_TO_POINTER (wrong);
}

START_TEST (streams_keep_their_order)
{
  GThread *threads[N_THREADS];
  guint wrong = 0;

  for (gint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("worker", work, GINT_TO_POINTER (i + 1));
  for (gint i = 0; i < N_THREADS; i++)
    wrong += GPOINTER_TO_UINT (g_thread_join (threads[i]));
  ck_assert_uint_eq (wrong, 0);
}
END_TEST

START_TEST (a_launch_waits_for_the_finish_and_holds_its_kernel)
{
  Worker worker = worker_new ();
  const gint32 input = 5;
  gfloat output;

  ck_assert (ocl_buffer_write (worker.source, 0, &input, sizeof input, NULL));
  launch_scale (&worker, 2);
  g_clear_pointer (&worker.kernel, ocl_kernel_free);
  ck_assert (ocl_buffer_read (worker.target, (COUNT - 1) * sizeof output, &output, 4, NULL));
  ck_assert_float_eq (output, 0);

  ck_assert (ocl_stream_finish (worker.stream, NULL));
  ck_assert (ocl_buffer_read (worker.target, (COUNT - 1) * sizeof output, &output, 4, NULL));
  ck_assert_float_eq (output, 10);
  worker_clear (&worker);
}
END_TEST

START_TEST (deferred_replays_keep_their_own_bindings)
{
  Worker worker = worker_new ();
  gint32 inputs[2][COUNT] = { { 5 }, { 7 } };
  gfloat outputs[2] = { 0 };
  const OclBinding bindings[2][2] = {
    { OCL_BIND_MEMORY (inputs[0], sizeof inputs[0]), OCL_BIND_MEMORY (&outputs[0], 4) },
    { OCL_BIND_MEMORY (inputs[1], sizeof inputs[1]), OCL_BIND_MEMORY (&outputs[1], 4) },
  };

  ocl_stream_begin_recording (worker.stream, "test", bindings[0], 2);
  ocl_stream_write (worker.stream, worker.source, 0, inputs[0], sizeof inputs[0]);
  launch_scale (&worker, 2);
  ocl_stream_read (worker.stream, worker.target, (COUNT - 1) * sizeof (gfloat), outputs, 4);
  OclCommandList *list = ocl_stream_end_recording (worker.stream, NULL);

  ocl_stream_replay (worker.stream, list, bindings[0], 2);
  ocl_stream_replay (worker.stream, list, bindings[1], 2);
  ocl_command_list_unref (list);
  ck_assert (ocl_stream_finish (worker.stream, NULL));
  ck_assert_float_eq (outputs[0], 10);
  ck_assert_float_eq (outputs[1], 14);
  worker_clear (&worker);
}
END_TEST

START_TEST (a_flush_submits_what_was_deferred)
{
  Worker worker = worker_new ();
  const gint32 input = 5;
  gfloat output;

  ck_assert (ocl_buffer_write (worker.source, 0, &input, sizeof input, NULL));
  launch_scale (&worker, 2);
  ocl_stream_flush (worker.stream);

  /* The stream is never asked to wait, so only the flush can have started the launch. */
  gint64 deadline = g_get_monotonic_time () + 30 * G_TIME_SPAN_SECOND;
  do {
    ck_assert (ocl_buffer_read (worker.target, (COUNT - 1) * sizeof output, &output, 4, NULL));
  } while (output != 10 && g_get_monotonic_time () < deadline);
  ck_assert_float_eq (output, 10);
  worker_clear (&worker);
}
END_TEST

START_TEST (a_refused_command_is_reported_once)
{
  Worker worker = worker_new ();
  g_autoptr (GError) error = NULL;
  gfloat output;

  launch_scale (&worker, 2);
  ocl_stream_read (worker.stream, worker.source, COUNT * sizeof output, &output, sizeof output);
  ck_assert (!ocl_stream_finish (worker.stream, &error));
  ck_assert_error_says (error, "source of a read");

  launch_scale (&worker, 2);
  ck_assert (ocl_stream_finish (worker.stream, NULL));
  worker_clear (&worker);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("dispatcher");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, streams_keep_their_order);
  tcase_add_test (cases, a_launch_waits_for_the_finish_and_holds_its_kernel);
  tcase_add_test (cases, deferred_replays_keep_their_own_bindings);
  tcase_add_test (cases, a_flush_submits_what_was_deferred);
  tcase_add_test (cases, a_refused_command_is_reported_once);
  return test_run ("runtime-dispatcher", cases);
}
