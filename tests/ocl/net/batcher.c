/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many streams of one net, whose items run in common batches. */
#include "ocl/net/batcher.h"
#include "ocl/net/net-private.h"
#include "tests/ocl/base/log-capture.h"
#include "tests/ocl/net/builder.h"
#include "tests/support/suite.h"

#define N_MEMBERS (OCL_BATCHER_MIN_MEMBERS + 9)
#define N_ROUNDS 5
#define CHANNELS 72
#define N_PORTS 2 /* inputs, and outputs too */
#define INPUT_COUNT ((gsize) CHANNELS * 2 * 2)
#define OUTPUT_COUNT ((gsize) 20 * 2 * 2)

static OclContext *context;
static OclNet *net;

typedef struct
{
  OclStream *stream;
  OclNetRunner *runner;
  gfloat *inputs[N_PORTS];
  gfloat alone[N_PORTS][OUTPUT_COUNT];
} Member;

static Member members[N_MEMBERS];

static void
queue_member (const Member *member)
{
  for (guint i = 0; i < N_PORTS; i++) {
    ocl_stream_write (member->stream, ocl_net_runner_get_input (member->runner, i)->buffer, 0,
        member->inputs[i], INPUT_COUNT * sizeof (gfloat));
  }
  ocl_net_runner_queue (member->runner, 1);
  for (guint i = 0; i < N_PORTS; i++)
    ocl_net_runner_queue_read (member->runner, i);
}

/* Whether the run gave exactly what it gave alone. */
static gboolean
wait_and_compare (const Member *member)
{
  gboolean same = ocl_net_runner_wait (member->runner, NULL);

  for (guint i = 0; same && i < N_PORTS; i++) {
    same = test_relative_error (
               ocl_net_runner_get_result (member->runner, i), member->alone[i], OUTPUT_COUNT) == 0;
  }
  return same;
}

/* Some leave their outputs on the device. */
static void
start_member (Member *member)
{
  member->stream = ocl_stream_new (context, "member", OCL_STREAM_DEFAULT, NULL);
  member->runner = ocl_net_runner_new (net, member->stream,
      &(OclNetRunnerParams){ .device_outputs = (member - members) % 5 == 4 }, NULL);
  ck_assert_ptr_nonnull (member->runner);
}

static void
stop_member (Member *member)
{
  g_clear_pointer (&member->runner, ocl_net_runner_free);
  g_clear_pointer (&member->stream, ocl_stream_free);
}

/* The layer is small and deep, so that a batch left to itself would get another tile. */
static void
set_up (void)
{
  OclGraph *graph = build_graph (SHAPE (1, CHANNELS, 2, 2));
  const TestConv conv = { .outputs = 20, .height = 3, .pad = 1 };

  build_output (graph, build_conv (graph, build_input (graph, SHAPE (1, CHANNELS, 2, 2)), conv));
  build_conv (graph, ocl_graph_get_input (graph, 0), conv);
  context = test_context_new (test_device_runs_family (OCL_FAMILY_GPU) ? "family=gpu" : NULL);
  net = ocl_net_new (context, graph, &(OclNetParams){ "net" }, NULL);
  /* Only the GPU family gets one by itself, but ThreadSanitizer needs the native device. */
  if (!test_device_runs_family (OCL_FAMILY_GPU))
    net->gains_from_batches = TRUE;
  for (Member *member = members; member < members + N_MEMBERS; member++) {
    for (guint i = 0; i < N_PORTS; i++)
      member->inputs[i] = test_random_floats (N_PORTS * (member - members) + i, INPUT_COUNT, -1, 1);
    start_member (member);
    queue_member (member);
    ck_assert (ocl_net_runner_wait (member->runner, NULL));
    for (guint i = 0; i < N_PORTS; i++)
      memcpy (
          member->alone[i], ocl_net_runner_get_result (member->runner, i), sizeof member->alone[i]);
    stop_member (member);
  }
}

static void
tear_down (void)
{
  for (Member *member = members; member < members + N_MEMBERS; member++) {
    stop_member (member);
    for (guint i = 0; i < N_PORTS; i++)
      g_free (member->inputs[i]);
  }
  ocl_net_free (net);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 0);
  ocl_context_unref (context);
}

static gboolean
holds_batch (void)
{
  g_autofree gchar *usage = ocl_context_describe_usage (context);

  return strstr (usage, "batches across streams") != NULL;
}

/* Returns how many runs differed from the one alone. Then it stops, while others may still run. */
static gpointer
run_rounds (gpointer data)
{
  Member *member = data;
  guint wrong = 0;

  for (guint round = 0; round < N_ROUNDS; round++) {
    queue_member (member);
    wrong += !wait_and_compare (member);
  }
  stop_member (member);
  return GUINT_TO_POINTER (wrong);
}

static void
check_all_at_once (void)
{
  GThread *threads[N_MEMBERS];
  guint wrong = 0;

  for (guint i = 0; i < N_MEMBERS; i++)
    threads[i] = g_thread_new ("member", run_rounds, &members[i]);
  for (guint i = 0; i < N_MEMBERS; i++)
    wrong += GPOINTER_TO_UINT (g_thread_join (threads[i]));
  ck_assert_uint_eq (wrong, 0);
}

START_TEST (together_as_alone)
{
  for (guint i = 0; i < N_MEMBERS; i++) {
    start_member (&members[i]);
    ck_assert_int_eq (holds_batch (), i + 1 >= OCL_BATCHER_MIN_MEMBERS);
  }
  check_all_at_once ();
  ck_assert (!holds_batch ());
}
END_TEST

static gboolean
is_on_host (const Member *member)
{
  return ocl_net_runner_get_output (member->runner, 0) == NULL;
}

static void
start_and_queue (void)
{
  for (guint i = 0; i < N_MEMBERS; i++)
    start_member (&members[i]);
  for (guint i = 0; i < N_MEMBERS; i++) {
    if (is_on_host (&members[i]))
      queue_member (&members[i]);
  }
}

/* Of the 21 members, 17 want their outputs on the host and queue without waiting. The first of the
 * others then fills one batch, and shares a second with the item that is left. */
START_TEST (what_is_queued_before_a_wait_runs_as_one_batch)
{
  start_and_queue ();

  log_capture_start ();
  for (guint i = 0; i < N_MEMBERS; i++) {
    if (!is_on_host (&members[i]))
      queue_member (&members[i]);
  }
  for (guint i = 0; i < N_MEMBERS; i++)
    ck_assert (wait_and_compare (&members[i]));

  ck_assert_logged ("recording the steps for a batch of 16\n");
  ck_assert_logged ("recording the steps for a batch of 2\n");
  log_capture_stop ();
}
END_TEST

START_TEST (a_member_may_leave_with_its_item_queued)
{
  start_and_queue ();
  stop_member (&members[1]);
  ck_assert (wait_and_compare (&members[0]));
  ck_assert (wait_and_compare (&members[N_MEMBERS - 1]));
}
END_TEST

START_TEST (a_tight_budget_goes_without)
{
  guint64 weights = ocl_context_get_usage (context).bytes_in_use;

  start_member (&members[0]);

  guint64 each = ocl_context_get_usage (context).bytes_in_use - weights;
  ocl_context_request_limit (context, members, weights + each * 2 * N_MEMBERS);
  for (guint i = 1; i < N_MEMBERS; i++)
    start_member (&members[i]);
  ck_assert (!holds_batch ());
  check_all_at_once ();
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("batcher");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, together_as_alone);
  tcase_add_test (cases, what_is_queued_before_a_wait_runs_as_one_batch);
  tcase_add_test (cases, a_member_may_leave_with_its_item_queued);
  tcase_add_test (cases, a_tight_budget_goes_without);
  return test_run ("net-batcher", cases);
}
