/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The same chain on other devices, and where there is none. Needs both OpenCL and `native`. */
#include <gio/gio.h>
#include <math.h>

#include "tests/support/chain.h"
#include "tests/support/driver.h"

#define N_FRAMES 3

static gchar *
get_device (TestRig *rig, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->bin), name);
  g_autoptr (GstStructure) stats = NULL;

  g_object_get (element, "stats", &stats, NULL);
  return g_strdup (gst_structure_get_string (stats, "device"));
}

static void
check_device (TestRig *rig, const gchar *name, const gchar *selector)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_context_new (selector, NULL);
  g_autofree gchar *device = get_device (rig, name);

  fail_unless_equals_string (device, gst_ocl_vision_context_get_device_name (context));
}

/* As devices agree: within 0.02 pixels on average, and scores within 1e-4. */
static void
check_agreement (TestRig *rig, GPtrArray *expected, guint index)
{
  g_autoptr (GstBuffer) out = test_rig_push_scene (rig, index);

  if (out == NULL)
    fail ("%s", test_rig_take_complaints (rig));
  fail_unless (test_chain_get_score_error (out, expected->pdata[index]) < 1e-4);
  if (index == 0)
    return;

  gsize size;
  const gfloat *a = g_bytes_get_data (gst_buffer_get_ocl_vision_flow_meta (out)->vectors, &size);
  const gfloat *b = g_bytes_get_data (
      gst_buffer_get_ocl_vision_flow_meta (expected->pdata[index])->vectors, NULL);
  gsize count = size / (2 * sizeof (gfloat));
  gdouble sum = 0;

  for (gsize i = 0; i < count; i++)
    sum += hypotf (a[2 * i] - b[2 * i], a[2 * i + 1] - b[2 * i + 1]);
  fail_unless (sum < 0.02 * (gdouble) count, "%g pixels apart", sum / (gdouble) count);
}

static TestRig *
run_chain (const gchar *flow, const gchar *classify)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);
  TestRig *rig = test_chain_start (flow, classify);

  for (guint i = 0; i < N_FRAMES; i++)
    check_agreement (rig, expected, i);
  return rig;
}

GST_START_TEST (each_element_gets_the_device_that_it_names)
{
  g_autoptr (TestRig) rig = run_chain ("device=opencl-cpu", "device=native");

  check_device (rig, "flow", "opencl-cpu");
  check_device (rig, "classify", "native");
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "uploads"), N_FRAMES);
  fail_unless_equals_int (test_get_stat (rig->bin, "classify", "uploads"), 0);
}
GST_END_TEST

GST_START_TEST (auto_follows_a_neighbour_on_either_side)
{
  for (guint upstream = 0; upstream < 2; upstream++) {
    const gchar *named = "device=opencl-cpu";
    g_autoptr (TestRig) rig = run_chain (upstream ? named : "", upstream ? "" : named);

    check_device (rig, upstream ? "classify" : "flow", "opencl-cpu");
    fail_unless_equals_int (test_get_stat (rig->bin, "classify", "uploads"), 0);
  }
}
GST_END_TEST

GST_START_TEST (the_device_can_be_changed_in_ready)
{
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow name=flow device=opencl-cpu");

  gst_element_set_state (rig->bin, GST_STATE_READY);
  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::device", "native", NULL);
  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, 8, 8));
  check_device (rig, "flow", "native");
}
GST_END_TEST

GST_START_TEST (the_smallest_embedded_device_is_enough)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);

  g_setenv ("GST_OCLVISION_LIMITS", "profile=embedded", TRUE);
  g_autoptr (TestRig) rig = test_chain_start ("device=opencl-cpu", "");
  g_unsetenv ("GST_OCLVISION_LIMITS");
  for (guint i = 0; i < N_FRAMES; i++)
    check_agreement (rig, expected, i);
}
GST_END_TEST

GST_START_TEST (auto_leaves_a_gpu_that_keeps_failing)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);

  test_driver_pose_as_gpu ("1");
  g_setenv ("GST_OCLVISION_LIMITS", "family=portable", TRUE);
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  g_unsetenv ("GST_OCLVISION_LIMITS");
  check_agreement (rig, expected, 0);
  check_agreement (rig, expected, 1);
  g_autofree gchar *before = get_device (rig, "flow");
  fail_unless_equals_string (before, "Mock GPU");

  test_driver_fail_commands (0, G_MAXUINT);
  check_agreement (rig, expected, 2);
  test_driver_reset ();
  check_device (rig, "flow", "native");
  check_device (rig, "classify", "native");

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless (test_count_text (complaints, "\n") == 1, "%s", complaints);
  fail_unless_says (complaints, "instead");
}
GST_END_TEST

GST_START_TEST (loading_the_plugin_calls_no_driver)
{
  test_driver_reset ();
  test_rig_free (test_rig_new ("patchmatchflow device=gpu ! caffeclassify"));

  fail_unless_equals_int (test_driver_count_calls (NULL), 0);
}
GST_END_TEST

/* The loader reads its list of drivers once, so this takes a new process. */
static gchar *
run_without_platform (const gchar *command_line, gboolean should_succeed)
{
  g_autofree gchar *nowhere = test_folder_new ();
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_auto (GStrv) command = NULL;
  gchar *output = NULL;

  g_subprocess_launcher_setenv (launcher, "OCL_ICD_VENDORS", nowhere, TRUE);
  g_subprocess_launcher_unsetenv (launcher, "OCL_ICD_FILENAMES");
  fail_unless (g_shell_parse_argv (command_line, NULL, &command, NULL));
  g_autoptr (GSubprocess) child =
      g_subprocess_launcher_spawnv (launcher, (const gchar *const *) command, NULL);
  fail_unless (child != NULL, "cannot run %s", command[0]);
  fail_unless (g_subprocess_communicate_utf8 (child, NULL, NULL, &output, NULL, NULL));
  test_folder_remove (nowhere);
  fail_unless (g_subprocess_get_if_exited (child), "%s", output);
  fail_unless (g_subprocess_get_successful (child) == should_succeed, "%s", output);
  return output;
}

GST_START_TEST (without_a_platform_the_pipeline_still_runs)
{
  g_autofree gchar *chain = test_chain_new ("", "");
  g_autofree gchar *command = g_strdup_printf (
      "gst-launch-1.0 -q videotestsrc num-buffers=3 ! %s ! visionjsonenc ! fdsink", chain);
  g_autofree gchar *lines = run_without_platform (command, TRUE);
  fail_unless_equals_int (test_count_text (lines, "\"ok\""), 2);
  fail_unless_equals_int (test_count_text (lines, "\"north\""), 3);

  g_autofree gchar *help = run_without_platform ("gst-inspect-1.0 patchmatchflow", TRUE);
  fail_unless_says (help, "memory-limit");

  g_autofree gchar *refusal = run_without_platform (
      "gst-launch-1.0 videotestsrc num-buffers=3 ! patchmatchflow device=gpu ! fakesink", FALSE);
  fail_unless_says (refusal, "no OpenCL platform");
}
GST_END_TEST

TEST_GST_MAIN (devices, loading_the_plugin_calls_no_driver,
    each_element_gets_the_device_that_it_names, auto_follows_a_neighbour_on_either_side,
    the_device_can_be_changed_in_ready, the_smallest_embedded_device_is_enough,
    auto_leaves_a_gpu_that_keeps_failing, without_a_platform_the_pipeline_still_runs)
