/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From pixels to named regions, through patchmatchflow, motionregions and caffeclassify. */
#include <gst/app/gstappsink.h>

#include "tests/support/chain.h"
#include "tests/support/crossing.h"
#include "tests/support/models.h"

/* The sixth. */
#define FIRST_CHECKED_FRAME 5

static TestRig *
start (const gchar *flow, const gchar *rest)
{
  g_autofree gchar *description =
      g_strdup_printf ("patchmatchflow %s ! motionregions %s", flow, rest);

  return test_rig_new_started (
      description, GST_VIDEO_FORMAT_I420, TEST_CROSSING_WIDTH, TEST_CROSSING_HEIGHT);
}

static GstBuffer *
push (TestRig *rig, const TestCrossing *scene, guint index)
{
  return test_rig_push (rig, test_crossing_new_frame (scene, &rig->info, index, FALSE));
}

/* The intersection over the union of the region @id and the thing; 0 if there is no such region. */
static gdouble
get_fit (GstBuffer *buffer, gint id, const TestThing *thing, guint index)
{
  const GstOclVisionRegionMeta *region = gst_buffer_get_ocl_vision_region_meta (buffer, id);
  if (region == NULL)
    return 0;

  const GstVideoRectangle a = region->box, b = test_thing_get_box (thing, index);
  gint width = MIN (a.x + a.w, b.x + b.w) - MAX (a.x, b.x),
       height = MIN (a.y + a.h, b.y + b.h) - MAX (a.y, b.y);
  gdouble common = MAX (width, 0) * MAX (height, 0);
  return common / (a.w * a.h + b.w * b.h - common);
}

static void
check_one_thing (const gchar *flow, guint count)
{
  const TestCrossing scene = { -3, 1, { { 30, 120, 9, 2, TEST_THING_RED } }, .noise = 2 };
  g_autofree gchar *model = test_folder_new ();
  g_autofree gchar *classify =
      g_strdup_printf ("! caffeclassify model-file=%s inference-region=roi", model);

  test_model_write (model, 10);
  g_autoptr (TestRig) rig = start (flow, classify);
  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) buffer = push (rig, &scene, i);
    const gchar *label;

    if (i < FIRST_CHECKED_FRAME)
      continue;
    fail_unless_equals_int (test_count_regions (buffer), 1);
    fail_unless_near (get_fit (buffer, 1, &scene.things[0], i), 1, 0.25);

    const GstOclVisionRegionMeta *motion = gst_buffer_get_ocl_vision_region_meta (buffer, 1);
    fail_unless_near (motion->velocity_x, 9, 0.5);
    fail_unless_near (motion->velocity_y, 2, 0.5);
    fail_unless_near (motion->relative_velocity_x, 12, 0.5);

    const GstOclVisionClassMeta *classes = gst_buffer_get_ocl_vision_class_meta_for_region (
        buffer, gst_buffer_get_video_region_of_interest_meta_id (buffer, 1), 0);
    fail_unless (
        classes != NULL && gst_ocl_vision_class_meta_get_class (classes, 0, NULL, &label, NULL));
    fail_unless_equals_string (label, "red");
  }
  test_folder_remove (model);
}

GST_START_TEST (one_thing_over_a_pan_is_one_named_region)
{
  check_one_thing ("", 20);
  check_one_thing ("anchor=previous grid-size=1 quality=fast", 8);
}
GST_END_TEST

static void
check_crossing (const TestCrossing *scene, guint count)
{
  g_autoptr (TestRig) rig = start ("", "");
  gint first_id = 0;

  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) buffer = push (rig, scene, i);

    if (i == FIRST_CHECKED_FRAME)
      first_id = get_fit (buffer, 1, &scene->things[0], i) > 0.5 ? 1 : 2;
    if (i == FIRST_CHECKED_FRAME || i == count - 1) {
      fail_unless_near (get_fit (buffer, first_id, &scene->things[0], i), 1, 0.25);
      fail_unless_near (get_fit (buffer, 3 - first_id, &scene->things[1], i), 1, 0.25);
    }
    fail_unless (test_count_regions (buffer) <= 2 &&
        gst_buffer_get_ocl_vision_region_meta (buffer, 3) == NULL);
  }
}

GST_START_TEST (two_that_cross_keep_their_ids)
{
  /* Head on, so that one is wholly hidden for a frame; then one overtakes the other. */
  check_crossing (
      &(TestCrossing){
          2, 0, { { 16, 160, 14, 0, TEST_THING_RED }, { 464, 160, -14, 0, TEST_THING_BLUE } } },
      30);
  check_crossing (&(TestCrossing){ 0, 0,
                      { { 0, 120, 16, 0, TEST_THING_RED }, { 220, 180, 3, 0, TEST_THING_BLUE } } },
      30);
}
GST_END_TEST

GST_START_TEST (noise_flicker_and_pans_are_nothing)
{
  const TestCrossing scenes[] = { { .noise = 8 }, { .noise = 2, .flicker = 0.15 }, { 5, -1 },
    { -23, 7, .noise = 4 } };

  for (guint s = 0; s < G_N_ELEMENTS (scenes); s++) {
    g_autoptr (TestRig) rig = start ("", "");
    for (guint i = 0; i < 8; i++) {
      g_autoptr (GstBuffer) buffer = push (rig, &scenes[s], i);
      fail_unless_equals_int (test_count_regions (buffer), 0);
    }
  }
}
GST_END_TEST

/* The mean position of a grey frame's bright pixels. */
static void
find_ball (GstBuffer *buffer, gint width, gdouble *x, gdouble *y)
{
  gdouble count = 0;
  GstMapInfo map;

  *x = *y = 0;
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  for (gint i = 0; i < (gint) map.size; i++) {
    const gint column = i % width, row = i / width, is_bright = map.data[i] > 128;

    *x += is_bright * column;
    *y += is_bright * row;
    count += is_bright;
  }
  gst_buffer_unmap (buffer, &map);
  *x /= count;
  *y /= count;
}

/* The ball is 40 pixels wide at any size, and its flow spreads over much of the black. At 720p
 * a box is made of 8-pixel steps. */
GST_START_TEST (a_small_ball_on_a_plain_background_is_one_region)
{
  const gint sizes[][2] = { { 320, 240 }, { 1280, 720 } };
  const guint count = 10;

  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    g_autoptr (GstElement) pipeline = test_pipeline_new (
        "videotestsrc pattern=ball num-buffers=%u ! video/x-raw,format=GRAY8,width=%d,height=%d ! "
        "patchmatchflow ! motionregions ! appsink name=sink sync=false wait-on-eos=false",
        count, sizes[s][0], sizes[s][1]);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
    g_autoptr (GPtrArray) samples =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);

    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    test_pipeline_wait_for_end (pipeline);
    for (guint i = 0; i < count; i++)
      g_ptr_array_add (samples, gst_app_sink_pull_sample (GST_APP_SINK (sink)));
    gst_element_set_state (pipeline, GST_STATE_NULL);

    for (guint i = 0; i < count; i++) {
      GstSample *sample = samples->pdata[i];
      GstBuffer *buffer = gst_sample_get_buffer (sample);
      const GstOclVisionRegionMeta *region = gst_buffer_get_ocl_vision_region_meta (buffer, 1);
      gdouble x, y;

      if (i < FIRST_CHECKED_FRAME)
        continue;
      fail_unless (test_count_regions (buffer) == 1 && region != NULL);
      find_ball (buffer, sizes[s][0], &x, &y);
      fail_unless_near (region->box.x + region->box.w / 2.0, x, 6);
      fail_unless_near (region->box.y + region->box.h / 2.0, y, 6);
      fail_unless_near (region->box.w, 40, 14);
      fail_unless_near (region->box.h, 40, 14);
    }
  }
}
GST_END_TEST

TEST_GST_MAIN (what_moved, one_thing_over_a_pan_is_one_named_region, two_that_cross_keep_their_ids,
    noise_flicker_and_pans_are_nothing, a_small_ball_on_a_plain_background_is_one_region)
