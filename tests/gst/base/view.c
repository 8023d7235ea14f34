/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the analysers see of frames that are stored sideways, squeezed, or in a sliver of 16 bits.
 */
#include "tests/support/crossing.h"
#include "tests/support/models.h"
#include "tests/support/results.h"

#define WIDTH 48
#define HEIGHT 30

static const gchar *const tags[] = { "rotate-0", "rotate-90", "rotate-180", "rotate-270",
  "flip-rotate-0", "flip-rotate-90", "flip-rotate-180", "flip-rotate-270" };

/* The model's scores change with any shift of the picture. */
static TestRig *
start (const gchar *before, const gchar *mode, GstVideoFormat format)
{
  g_autofree gchar *folder = test_folder_new ();
  g_autofree gchar *description =
      g_strdup_printf ("%s ! caffeclassify model-file=\"%s\" top-k=4 threshold=0 resize-mode=%s",
          before, folder, mode);

  test_model_write_convolutional (folder);
  TestRig *rig = test_rig_new_started (description, format, WIDTH, HEIGHT);
  test_folder_remove (folder);
  return rig;
}

static void
send_tag (TestRig *rig, const gchar *orientation, GstTagScope scope)
{
  GstTagList *list = orientation != NULL
      ? gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL)
      : gst_tag_list_new (GST_TAG_BITRATE, 1000, NULL);

  gst_tag_list_set_scope (list, scope);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_tag (list)));
}

/* One number that stands for all the scores of @input, which is taken. */
static gdouble
classify_frame (TestRig *rig, GstBuffer *input)
{
  g_autoptr (GstBuffer) buffer = test_rig_push (rig, input);
  const GstOclVisionClassMeta *meta =
      (GstOclVisionClassMeta *) gst_buffer_get_meta (buffer, GST_OCL_VISION_CLASS_META_API_TYPE);
  gdouble sum = 0;

  for (guint i = 0; i < 4; i++) {
    guint index;
    gfloat score;

    fail_unless (gst_ocl_vision_class_meta_get_class (meta, i, &index, NULL, &score));
    sum += (gdouble) score * (1 << index);
  }
  return sum;
}

static gdouble
classify (TestRig *rig)
{
  return classify_frame (rig, test_scene_new_frame (&rig->info, 0));
}

static gdouble
classify_flipped (const gchar *tag, const gchar *mode)
{
  g_autoptr (TestRig) rig = start ("videoflip video-direction=auto", mode, GST_VIDEO_FORMAT_RGB);

  send_tag (rig, tag, GST_TAG_SCOPE_STREAM);
  return classify (rig);
}

#define SAME 1e-5

GST_START_TEST (a_tag_does_what_videoflip_does_and_never_twice)
{
  static const gchar *const modes[] = { "stretch", "crop", "letterbox" };

  for (guint m = 0; m < G_N_ELEMENTS (modes); m++) {
    g_autoptr (TestRig) rig = start ("identity", modes[m], GST_VIDEO_FORMAT_RGB);
    const gdouble upright = classify (rig);

    for (guint i = G_N_ELEMENTS (tags); i-- > 0;) {
      send_tag (rig, tags[i], GST_TAG_SCOPE_STREAM);
      gdouble scores = classify (rig);
      fail_unless_near (scores, classify_flipped (tags[i], modes[m]), SAME);
      fail_unless ((ABS (scores - upright) <= SAME) == (i == 0), "%s", tags[i]);
    }
  }
}
GST_END_TEST

GST_START_TEST (a_tag_that_is_added_after_videoflip_counts)
{
  g_autoptr (TestRig) rig =
      start ("videoflip video-direction=90r ! taginject tags=image-orientation=rotate-270", "crop",
          GST_VIDEO_FORMAT_RGB);

  fail_unless_near (classify (rig), classify_flipped ("rotate-0", "crop"), SAME);
}
GST_END_TEST

static void
start_stream (TestRig *rig, guint group_id)
{
  GstEvent *event = gst_event_new_stream_start ("next");

  gst_event_set_group_id (event, group_id);
  fail_unless (gst_harness_push_event (rig->harness, event));
}

GST_START_TEST (a_tag_lasts_as_long_as_its_scope)
{
  g_autoptr (TestRig) rig = start ("identity", "stretch", GST_VIDEO_FORMAT_RGB);
  const gdouble upright = classify (rig), turned = classify_flipped ("rotate-90", "stretch");

  start_stream (rig, 7);
  send_tag (rig, "rotate-90", GST_TAG_SCOPE_GLOBAL);
  send_tag (rig, NULL, GST_TAG_SCOPE_STREAM);
  send_tag (rig, "sideways", GST_TAG_SCOPE_STREAM);
  test_rig_flush (rig);
  fail_unless_near (classify (rig), turned, SAME);

  send_tag (rig, "rotate-0", GST_TAG_SCOPE_STREAM);
  send_tag (rig, "rotate-90", GST_TAG_SCOPE_GLOBAL);
  fail_unless_near (classify (rig), upright, SAME);

  start_stream (rig, 7);
  fail_unless_near (classify (rig), turned, SAME);
  start_stream (rig, 8);
  fail_unless_near (classify (rig), upright, SAME);
}
GST_END_TEST

/* Doubling each column, with pixels half as wide, leaves the picture as it was. */
GST_START_TEST (the_shape_of_pixels_counts)
{
  for (guint i = 0; i < 4; i++) {
    const gchar *mode = i % 2 ? "crop" : "letterbox";
    g_autoptr (TestRig) rig = start ("videoscale method=nearest-neighbour ! "
                                     "video/x-raw,width=96,height=30,pixel-aspect-ratio=1/2",
        mode, GST_VIDEO_FORMAT_RGB);
    g_autoptr (TestRig) square =
        start ("videoscale method=nearest-neighbour ! video/x-raw,width=96,height=60", mode,
            GST_VIDEO_FORMAT_RGB);

    send_tag (rig, tags[i / 2], GST_TAG_SCOPE_STREAM);
    send_tag (square, tags[i / 2], GST_TAG_SCOPE_STREAM);
    fail_unless_near (classify (rig), classify (square), SAME);
  }
}
GST_END_TEST

/* A frame of the scene, whose 256 levels are @gain apart from @black up. */
static GstBuffer *
new_thermal_frame (const GstVideoInfo *info, guint black, guint gain)
{
  GstBuffer *buffer = test_scene_new_frame (info, 0);
  const guint high = GST_VIDEO_FORMAT_INFO_IS_LE (info->finfo);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
  for (gsize i = 0; i < map.size; i += 2) {
    guint value = black + gain * map.data[i + high];

    map.data[i + high] = (guint8) (value >> 8);
    map.data[i + !high] = (guint8) value;
  }
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

GST_START_TEST (grey_of_16_bits_counts_by_its_contrast_alone)
{
  g_autoptr (TestRig) little = start ("identity", "stretch", GST_VIDEO_FORMAT_GRAY16_LE);
  g_autoptr (TestRig) big = start ("identity", "stretch", GST_VIDEO_FORMAT_GRAY16_BE);
  const gdouble scores = classify_frame (little, new_thermal_frame (&little->info, 29300, 2));

  fail_unless_near (classify_frame (big, new_thermal_frame (&big->info, 8000, 2)), scores, 1e-4);
  fail_unless (
      ABS (classify_frame (big, new_thermal_frame (&big->info, 29300, 0)) - scores) > 1e-3);
}
GST_END_TEST

/* The whole picture lies within two steps of the high byte, as a thermal camera's does. */
GST_START_TEST (motion_is_found_in_a_sliver_of_16_bit_grey)
{
  static const TestCrossing passer = { .pan_x = -2,
    .things = { { 20, 40, 4, 0, TEST_THING_RED } } };
  g_autoptr (TestRig) rig =
      test_rig_new_started ("patchmatchflow ! motionregions", GST_VIDEO_FORMAT_GRAY16_BE, 320, 240);
  g_autoptr (GstBuffer) buffer = NULL;
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, 320, 240);
  for (guint i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) picture = test_crossing_new_frame (&passer, &info, i, FALSE);
    guint16 *words = g_malloc (rig->info.size);
    GstMapInfo map;

    fail_unless (gst_buffer_map (picture, &map, GST_MAP_READ));
    for (gint at = 0; at < info.width * info.height; at++)
      words[at] = GUINT16_TO_BE (29300 + map.data[at]);
    gst_buffer_unmap (picture, &map);

    GstBuffer *frame = gst_buffer_new_wrapped (words, rig->info.size);
    GST_BUFFER_PTS (frame) = GST_BUFFER_PTS (picture);
    gst_clear_buffer (&buffer);
    buffer = test_rig_push (rig, frame);
  }

  const GstOclVisionRegionMeta *region = gst_buffer_get_ocl_vision_region_meta (buffer, 1);
  fail_unless (test_count_regions (buffer) == 1 && region != NULL);
  fail_unless_near (region->relative_velocity_x, 6, 0.3);
}
GST_END_TEST

TEST_GST_MAIN (view, motion_is_found_in_a_sliver_of_16_bit_grey,
    a_tag_does_what_videoflip_does_and_never_twice, a_tag_that_is_added_after_videoflip_counts,
    a_tag_lasts_as_long_as_its_scope, the_shape_of_pixels_counts,
    grey_of_16_bits_counts_by_its_contrast_alone)
