/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* patchmatchflow as a pipeline meets it. The engine's tests cover the accuracy. */
#include <sys/mman.h>
#include <unistd.h>

#include "gst/common/gstoclvisionlayout.h"
#include "ocl/flow/flow.h"
#include "tests/support/rig.h"

#define WIDTH 64
#define HEIGHT 48
#define MAX_ERROR 0.2

#define OK GST_OCL_VISION_FLOW_STATUS_OK
#define NO_REFERENCE GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE

static TestRig *
start (const gchar *properties)
{
  g_autofree gchar *description = g_strdup_printf ("patchmatchflow name=flow %s", properties);

  return test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
}

/* Frame @index is matched with frame @reference. */
static void
check_match (TestRig *rig, guint index, guint reference)
{
  g_autoptr (GstBuffer) buffer = test_rig_push_scene (rig, index);
  gdouble error = test_scene_get_error (buffer, (gint) index - (gint) reference);

  fail_unless (error < MAX_ERROR, "%s: error %g", GST_VIDEO_INFO_NAME (&rig->info), error);
  fail_unless_equals_uint64 (
      gst_buffer_get_ocl_vision_flow_meta (buffer)->reference_pts, reference * TEST_SCENE_INTERVAL);
}

static void
check_fresh_start (TestRig *rig)
{
  fail_unless_equals_int (test_rig_get_status (rig, 0), NO_REFERENCE);
  check_match (rig, 1, 0);
}

GST_START_TEST (the_meta_describes_the_motion)
{
  g_autoptr (TestRig) rig = start ("");
  g_autoptr (GstBuffer) before = test_rig_push_scene (rig, 0);
  g_autoptr (GstBuffer) after = test_rig_push_scene (rig, 1);
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (before);

  fail_unless_equals_int (meta->status, NO_REFERENCE);
  fail_unless (meta->vectors == NULL);

  meta = gst_buffer_get_ocl_vision_flow_meta (after);
  fail_unless (test_scene_get_error (after, 1) < MAX_ERROR);
  fail_unless_equals_int (meta->grid_width, WIDTH / 4);
  fail_unless_equals_int (
      g_bytes_get_size (meta->confidence), WIDTH * HEIGHT / 16 * sizeof (gfloat));
  fail_unless (meta->device_vectors == NULL);
  fail_unless (ABS (meta->mean_motion - 2.236) < MAX_ERROR);
  fail_unless (ABS (meta->camera[2] - TEST_SCENE_STEP_X) < 2 * MAX_ERROR);
  fail_unless (ABS (meta->camera[5] - TEST_SCENE_STEP_Y) < 2 * MAX_ERROR);
}
GST_END_TEST

GST_START_TEST (a_break_leaves_one_frame_without_reference)
{
  g_autoptr (TestRig) rig = start ("");
  GstSegment segment;

  check_fresh_start (rig);
  test_rig_flush (rig);
  check_fresh_start (rig);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.base = GST_SECOND;
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  check_fresh_start (rig);

  gst_harness_push_event (rig->harness, gst_event_new_stream_start ("another"));
  check_fresh_start (rig);

  test_rig_set_format (rig, GST_VIDEO_FORMAT_I420, WIDTH + 2, HEIGHT);
  check_fresh_start (rig);

  /* Neither a segment that only ends elsewhere nor another format is a break. */
  segment.stop = 10 * GST_SECOND;
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  test_rig_set_format (rig, GST_VIDEO_FORMAT_YUY2, WIDTH + 2, HEIGHT);
  check_match (rig, 2, 1);
}
GST_END_TEST

GST_START_TEST (dropped_frames_lengthen_the_step)
{
  g_autoptr (TestRig) rig = start ("");

  check_fresh_start (rig);
  gst_harness_push_upstream_event (rig->harness,
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 2 * TEST_SCENE_INTERVAL, TEST_SCENE_INTERVAL));
  fail_unless (test_rig_push_scene (rig, 2) == NULL);
  fail_unless (test_rig_push_scene (rig, 3) == NULL);
  check_match (rig, 4, 1);
  fail_unless_equals_int (test_get_stat (rig->bin, "flow", "dropped"), 2);

  GstBuffer *after_gap = test_scene_new_frame (&rig->info, 6);
  GST_BUFFER_FLAG_SET (after_gap, GST_BUFFER_FLAG_DISCONT);
  g_autoptr (GstBuffer) result = test_rig_push (rig, after_gap);
  fail_unless (test_scene_get_error (result, 2) < MAX_ERROR);
}
GST_END_TEST

GST_START_TEST (the_first_frame_stays_the_reference)
{
  g_autoptr (TestRig) rig = start ("reference=first");

  check_fresh_start (rig);
  check_match (rig, 2, 0);
  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::seed", 7, NULL);
  check_match (rig, 3, 0);

  test_rig_flush (rig);
  fail_unless_equals_int (test_rig_get_status (rig, 4), NO_REFERENCE);
  check_match (rig, 6, 4);
}
GST_END_TEST

GST_START_TEST (properties_change_between_frames_with_no_gap)
{
  g_autoptr (TestRig) rig = start ("");

  check_fresh_start (rig);
  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::grid-size", 1, "flow::anchor",
      GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS, NULL);
  g_autoptr (GstBuffer) buffer = test_rig_push_scene (rig, 2);
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (buffer);

  fail_unless (test_scene_get_error (buffer, 1) < MAX_ERROR);
  fail_unless_equals_int (meta->grid_width, WIDTH);
  fail_unless_equals_int (meta->anchor, GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS);
}
GST_END_TEST

static GstBuffer *
match_pair (const gchar *properties)
{
  g_autoptr (TestRig) rig = start (properties);

  test_rig_get_status (rig, 0);
  return test_rig_push_scene (rig, 1);
}

GST_START_TEST (each_setting_reaches_the_engine)
{
  static const gchar *const pairs[][2] = { { "", "quality=fast" }, { "", "quality=best" },
    { "", "max-size=24" }, { "", "anchor=previous" }, { "", "mode=nnf" },
    { "mode=nnf", "mode=nnf patch-size=3" }, { "mode=nnf", "mode=nnf iterations=1" },
    { "mode=nnf iterations=1", "mode=nnf iterations=1 seed=5" } };

  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++) {
    g_autoptr (GstBuffer) without = match_pair (pairs[i][0]);
    g_autoptr (GstBuffer) with = match_pair (pairs[i][1]);

    fail_if (test_flow_is_identical (without, with), "%s changes nothing", pairs[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (a_cut_has_no_vectors_unless_detection_is_off)
{
  g_autoptr (TestRig) rig = start ("");

  test_rig_set_format (rig, GST_VIDEO_FORMAT_I420, 320, 240);
  test_rig_get_status (rig, 0);
  g_autoptr (GstBuffer) cut = test_rig_push_scene (rig, 500);
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (cut);
  fail_unless_equals_int (meta->status, GST_OCL_VISION_FLOW_STATUS_SCENE_CUT);
  fail_unless (meta->vectors == NULL);
  check_match (rig, 501, 500);

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::scene-cut-threshold", 0.0, NULL);
  fail_unless_equals_int (test_rig_get_status (rig, 1000), OK);
}
GST_END_TEST

/* A frame of the scene, in a buffer with padded rows and a border that a crop meta cuts away. */
static GstBuffer *
new_padded_frame (const GstVideoInfo *visible, guint index)
{
  GstVideoAlignment padding = { .padding_right = 6 };
  GstVideoInfo whole;

  gst_video_info_set_format (
      &whole, GST_VIDEO_INFO_FORMAT (visible), visible->width + 5, visible->height + 3);
  gst_video_info_align (&whole, &padding);

  GstBuffer *buffer = test_scene_new_frame (&whole, index);
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (&whole), whole.width,
      whole.height, GST_VIDEO_INFO_N_PLANES (&whole), whole.offset, whole.stride);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
  *crop = (GstVideoCropMeta){ crop->meta, TEST_SCENE_STEP_X, 0, visible->width, visible->height };
  return buffer;
}

GST_START_TEST (every_format_at_odd_sizes_and_strides)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 3 }, { 1, 37 }, { 19, 1 }, { 61, 47 } };
  g_autoptr (GstCaps) caps = gst_caps_normalize (gst_caps_from_string (GST_OCL_VISION_CAPS));
  g_autoptr (TestRig) rig = start ("");

  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    for (guint i = 0; i < gst_caps_get_size (caps); i++) {
      const gchar *name = gst_structure_get_string (gst_caps_get_structure (caps, i), "format");

      test_rig_flush (rig);
      test_rig_set_format (rig, gst_video_format_from_string (name), sizes[s][0], sizes[s][1]);
      fail_unless_equals_int (test_rig_get_status (rig, 0), NO_REFERENCE);

      /* The crop takes back the horizontal motion of one of the two steps. */
      g_autoptr (GstBuffer) buffer = test_rig_push (rig, new_padded_frame (&rig->info, 2));
      const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (buffer);
      gfloat dx = 0, dy = 0;

      fail_unless_equals_int (meta->grid_width, (sizes[s][0] + 3) / 4);
      fail_unless_equals_int (meta->grid_height, (sizes[s][1] + 3) / 4);
      if (s + 1 < G_N_ELEMENTS (sizes))
        continue;
      fail_unless (gst_ocl_vision_flow_meta_get_vector_at (meta, 30, 24, &dx, &dy));
      fail_unless (ABS (dx - TEST_SCENE_STEP_X) + ABS (dy - 2 * TEST_SCENE_STEP_Y) < 2 * MAX_ERROR,
          "%s: %g, %g", name, dx, dy);
    }
  }
}
GST_END_TEST

GST_START_TEST (a_frame_past_the_limit_fails_negotiation)
{
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow");

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_GRAY8, OCL_FLOW_MAX_SIZE + 1, 2));
  fail_unless (test_rig_push_scene (rig, 0) == NULL);
  fail_unless_equals_int (rig->flow, GST_FLOW_NOT_NEGOTIATED);

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "error: "), 1);
  fail_unless_says (complaints, "8193");
  fail_unless_says (complaints, "8192");

  test_rig_set_format (rig, GST_VIDEO_FORMAT_GRAY8, OCL_FLOW_MAX_SIZE, 2);
  fail_unless_equals_int (test_rig_get_status (rig, 0), NO_REFERENCE);
}
GST_END_TEST

GST_START_TEST (a_wrong_grid_size_is_named)
{
  g_autoptr (TestRig) rig = start ("grid-size=3");

  fail_unless (test_rig_push_scene (rig, 0) == NULL);
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_says (complaints, "1, 2, 4 or 8");
}
GST_END_TEST

GST_START_TEST (the_debug_log_gives_the_cost_per_iteration)
{
  gint terminal = dup (STDERR_FILENO), file = memfd_create ("log", 0);
  gchar log[4096] = "";

  dup2 (file, STDERR_FILENO);
  gst_debug_set_threshold_for_name ("patchmatchflow", GST_LEVEL_DEBUG);
  g_autoptr (GstBuffer) buffer = match_pair ("mode=nnf iterations=3");
  gst_debug_unset_threshold_for_name ("patchmatchflow");
  dup2 (terminal, STDERR_FILENO);
  fail_unless (pread (file, log, sizeof log - 1, 0) > 0);
  close (terminal);
  close (file);

  g_autofree gchar *last = g_strdup_printf (
      "iteration 3: match cost %.4f", gst_buffer_get_ocl_vision_flow_meta (buffer)->match_cost);
  last[strlen (last) - 1] = '\0';
  fail_unless_equals_int (test_count_text (log, "match cost"), 3);
  fail_unless_says (log, last);
}
GST_END_TEST

GST_START_TEST (vectors_on_the_device_equal_those_on_the_host)
{
  g_autoptr (GstBuffer) host = match_pair ("output=host");
  g_autoptr (GstBuffer) device = match_pair ("output=device");
  g_autoptr (GstBuffer) both = match_pair ("output=both");
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (device);

  fail_unless (meta->vectors == NULL);
  fail_unless (gst_is_ocl_vision_memory (meta->device_vectors));
  fail_unless (gst_ocl_vision_memory_get_context (meta->device_vectors) != NULL);
  g_autoptr (GBytes) downloaded = gst_ocl_vision_flow_meta_get_vectors (meta);
  fail_unless (g_bytes_equal (downloaded, gst_buffer_get_ocl_vision_flow_meta (host)->vectors));

  gfloat there[2], here[2];
  fail_unless (gst_ocl_vision_flow_meta_get_vector_at (meta, 21, 13, &there[0], &there[1]));
  gst_ocl_vision_flow_meta_get_vector_at (
      gst_buffer_get_ocl_vision_flow_meta (host), 21, 13, &here[0], &here[1]);
  fail_unless (there[0] == here[0] && there[1] == here[1] && here[0] != 0);

  fail_unless (test_flow_is_identical (host, both));
  fail_unless (gst_buffer_get_ocl_vision_flow_meta (both)->device_vectors != NULL);
}
GST_END_TEST

TEST_GST_MAIN (patchmatchflow, the_meta_describes_the_motion,
    a_break_leaves_one_frame_without_reference, dropped_frames_lengthen_the_step,
    the_first_frame_stays_the_reference, properties_change_between_frames_with_no_gap,
    each_setting_reaches_the_engine, a_cut_has_no_vectors_unless_detection_is_off,
    every_format_at_odd_sizes_and_strides, a_frame_past_the_limit_fails_negotiation,
    a_wrong_grid_size_is_named, the_debug_log_gives_the_cost_per_iteration,
    vectors_on_the_device_equal_those_on_the_host)
