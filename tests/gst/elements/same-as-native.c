/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main pipeline gives on an OpenCL driver what it gives on `native`, with no warning: one would
 * mean that a kernel failed there and another took its place. */
#include "tests/support/chain.h"
#include "tests/support/crossing.h"

/* Enough for a region to be reported. */
#define N_FRAMES 6

static TestRig *
start (const gchar *device)
{
  g_autofree gchar *description = g_strdup_printf (
      "patchmatchflow device=%s ! motionregions ! "
      "caffeclassify device=%s model-file=%s inference-region=roi attach-tensor=true",
      device, device, test_chain_get_model ());

  return test_rig_new_started (
      description, GST_VIDEO_FORMAT_I420, TEST_CROSSING_WIDTH, TEST_CROSSING_HEIGHT);
}

static GstBuffer *
push (TestRig *rig, guint index)
{
  const TestCrossing scene = { -3, 1, { { 30, 120, 9, 2, TEST_THING_RED } }, .noise = 2 };
  GstBuffer *buffer =
      test_rig_push (rig, test_crossing_new_frame (&scene, &rig->info, index, FALSE));
  g_autofree gchar *complaints = test_rig_take_complaints (rig);

  fail_unless_equals_string (complaints, "");
  return buffer;
}

/* Of the frame's only region. */
static GBytes *
get_scores (GstBuffer *buffer)
{
  fail_unless_equals_int (test_count_regions (buffer), 1);

  const GstOclVisionClassMeta *classes = gst_buffer_get_ocl_vision_class_meta_for_region (
      buffer, gst_buffer_get_video_region_of_interest_meta_id (buffer, 1), 0);
  fail_unless (classes != NULL);
  return g_bytes_ref (classes->tensor);
}

GST_START_TEST (vectors_regions_and_scores_agree)
{
  g_autoptr (TestRig) driver = start ("auto");
  g_autoptr (TestRig) native = start ("native");

  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstBuffer) ours = push (driver, i);
    g_autoptr (GstBuffer) expected = push (native, i);

    fail_unless (test_flow_is_identical (ours, expected), "frame %u", i);
    if (i == N_FRAMES - 1) {
      g_autoptr (GBytes) scores = get_scores (ours);
      g_autoptr (GBytes) wanted = get_scores (expected);
      gsize size = g_bytes_get_size (wanted);

      fail_unless_equals_int (g_bytes_get_size (scores), size);
      fail_unless_near (test_relative_error (g_bytes_get_data (scores, NULL),
                            g_bytes_get_data (wanted, NULL), size / sizeof (gfloat)),
          0, 1e-4);
    }
  }
}
GST_END_TEST

TEST_GST_MAIN (same_as_native, vectors_regions_and_scores_agree)
