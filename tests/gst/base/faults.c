/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The analysers on a driver that fails. */
#include "tests/support/chain.h"
#include "tests/support/driver.h"

#define N_FRAMES 3

/* The frames of the scene that a run shows. The steps differ, so that a stale field is wrong. */
static const guint shown[N_FRAMES] = { 0, 1, 3 };

/* Setting up makes hundreds of calls, and each trial opens a device, so by default only every so
 * many of those is failed. OCLVISION_TEST_FULL fails them all. */
#define SETUP_STRIDE 61

typedef enum
{
  FAULT_CALL,
  FAULT_COMMAND,
} Fault;

static void
inject (Fault fault, guint skip)
{
  test_driver_reset ();
  if (fault == FAULT_CALL)
    test_driver_fail_calls (NULL, skip, 1, CL_OUT_OF_RESOURCES);
  else
    test_driver_fail_commands (skip, 1);
}

static void
check_results (GstBuffer *out, GPtrArray *expected, guint index)
{
  fail_unless (index == 0
          ? test_flow_is_identical (out, expected->pdata[0])
          : test_scene_get_error (out, (gint) (shown[index] - shown[index - 1])) < 0.2);
  fail_unless (test_chain_get_score_error (out, expected->pdata[shown[index]]) < 1e-4);
}

static TestRig *
new_chain (const gchar *properties)
{
  g_autofree gchar *chain = test_chain_new (properties, properties);

  return test_rig_new ("%s", chain);
}

static gboolean
start (TestRig *rig)
{
  return test_rig_start (rig, GST_VIDEO_FORMAT_NV12, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
}

/* A whole run with one fault, counted from the start or from the last frame. It ends with the right
 * results or with one error. Returns FALSE if the run was over before the fault. */
static gboolean
run_with_fault (GPtrArray *expected, Fault fault, guint skip, gboolean in_last_frame)
{
  gint objects = test_driver_count_objects ();
  TestRig *rig = new_chain ("");

  if (!in_last_frame)
    inject (fault, skip);
  gboolean flows = start (rig);
  for (guint i = 0; flows && i < N_FRAMES; i++) {
    if (in_last_frame && i == N_FRAMES - 1)
      inject (fault, skip);

    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, shown[i]);
    flows = out != NULL;
    if (flows)
      check_results (out, expected, i);
  }

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless (test_count_text (complaints, "error: ") == !flows, "fault %u: %s", skip, complaints);
  fail_unless (flows || !in_last_frame, "no recovery from fault %u: %s", skip, complaints);
  gboolean was_hit = test_driver_count_faults () > 0;
  if (in_last_frame)
    test_driver_reset ();
  test_rig_free (rig);

  was_hit |= test_driver_count_faults () > 0;
  test_driver_reset ();
  fail_unless (test_driver_count_objects () == objects, "fault %u leaks", skip);
  return was_hit;
}

static void
sweep (Fault fault, gboolean in_last_frame, guint stride)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (shown[N_FRAMES - 1] + 1);
  guint skip = 0;

  while (run_with_fault (expected, fault, skip, in_last_frame))
    skip += g_getenv ("OCLVISION_TEST_FULL") != NULL ? 1 : stride;
  fail_unless (skip > 0);
  g_print ("faults up to %s %u\n", fault == FAULT_CALL ? "call" : "command", skip);
}

GST_START_TEST (any_call_may_fail)
{
  sweep (FAULT_CALL, FALSE, SETUP_STRIDE);
}
GST_END_TEST

GST_START_TEST (any_command_may_fail_after_it_was_queued)
{
  sweep (FAULT_COMMAND, FALSE, 23);
}
GST_END_TEST

GST_START_TEST (a_fault_in_a_frame_is_recovered)
{
  sweep (FAULT_COMMAND, TRUE, 11);
}
GST_END_TEST

GST_START_TEST (one_rebuild_serves_all_streams)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (shown[N_FRAMES - 1] + 1);
  g_autoptr (TestRig) one = test_chain_start ("", "");
  g_autoptr (TestRig) other = test_chain_start ("reference=first", "");

  for (guint i = 0; i < 2; i++) {
    test_rig_get_status (one, i);
    test_rig_get_status (other, i);
  }
  inject (FAULT_COMMAND, 0);
  g_autoptr (GstBuffer) from_one = test_rig_push_scene (one, 3);
  g_autoptr (GstBuffer) from_other = test_rig_push_scene (other, 3);

  check_results (from_one, expected, 2);
  fail_unless (test_scene_get_error (from_other, 3) < 0.2);
  fail_unless_equals_int (test_driver_count_calls ("clCreateContext"), 1);
  fail_unless_equals_int (test_get_stat (other->bin, "classify", "recoveries"), 1);
  fail_unless_equals_int (test_get_stat (other->bin, "detect", "recoveries"), 1);

  g_autofree gchar *complaints = test_rig_take_complaints (one);
  fail_unless (test_count_text (complaints, "\n") == 1, "%s", complaints);
  fail_unless_says (complaints, "rebuilt");
}
GST_END_TEST

GST_START_TEST (a_dead_device_is_one_error_or_passes_video)
{
  for (guint passes = 0; passes < 2; passes++) {
    g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow on-error=%u", passes);

    test_driver_reset ();
    fail_unless (start (rig));
    test_rig_get_status (rig, 0);
    test_driver_fail_commands (0, G_MAXUINT);
    for (guint i = 1; i < (passes ? 12 : 2); i++) {
      g_autoptr (GstBuffer) out = test_rig_push_scene (rig, i);

      fail_unless_equals_int (rig->flow, passes ? GST_FLOW_OK : GST_FLOW_ERROR);
      fail_unless (passes ? gst_buffer_get_ocl_vision_flow_meta (out) == NULL : out == NULL);
    }
    fail_unless_equals_int (test_driver_count_calls ("clCreateContext"), 1 + 3);

    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless (test_count_text (complaints, "\n") == 1, "%s", complaints);
    fail_unless (g_str_has_prefix (complaints, passes ? "warning: " : "error: "));
    fail_unless_says (complaints, "kept failing");
    test_driver_reset ();
  }
}
GST_END_TEST

GST_START_TEST (tuned_kernels_that_do_not_build_give_way)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (shown[N_FRAMES - 1] + 1);

  test_driver_refuse_programs (".cpu.cl");
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, shown[i]);

    check_results (out, expected, i);
  }
  test_driver_reset ();

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless (test_count_text (complaints, "warning: ") == 1, "%s", complaints);
  fail_unless_says (complaints, "portable");
}
GST_END_TEST

GST_START_TEST (memory_that_the_driver_refuses_is_spilled)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (shown[N_FRAMES - 1] + 1);

  for (guint lazy = 0; lazy < 2; lazy++) {
    test_driver_limit_memory (30000, (gboolean) lazy);
    g_autoptr (TestRig) rig = test_chain_start ("", "");

    test_chain_check (rig, expected);
    fail_unless (test_get_stat (rig->bin, "flow", "bytes-spilled") > 0);
    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless (test_count_text (complaints, "\n") == 1, "%s", complaints);
    fail_unless_says (complaints, "speed may drop");
  }
  test_driver_reset ();
}
GST_END_TEST

TEST_GST_MAIN (faults, any_call_may_fail, any_command_may_fail_after_it_was_queued,
    a_fault_in_a_frame_is_recovered, one_rebuild_serves_all_streams,
    a_dead_device_is_one_error_or_passes_video, tuned_kernels_that_do_not_build_give_way,
    memory_that_the_driver_refuses_is_spilled)
