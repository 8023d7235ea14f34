/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What classifyoverlay draws, and the compositions that both overlays attach. */
#include "config.h"

#include <math.h>

#include "tests/support/results.h"

#define WIDTH 321
#define HEIGHT 241
#define BLACK 0x000000

static const GstVideoRectangle box = { 150, 120, 100, 80 };

static guint32 *
draw_label (TestRig *rig, const gchar *label, gfloat score)
{
  GstBuffer *frame = test_frame_new_plain (&rig->info, BLACK);

  test_add_class (frame, &rig->info, NULL, label, score);
  g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
  return test_frame_get_colors (&rig->info, buffer);
}

static guint
count_near (const GstVideoInfo *info, const guint32 *colors, guint32 color)
{
  guint count = 0;

  for (gint i = 0; i < info->width * info->height; i++)
    count += test_color_distance (colors[i], color) < 70;
  return count;
}

GST_START_TEST (boxes_lie_on_regions_in_every_format)
{
  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    g_autoptr (TestRig) rig =
        test_rig_new_started ("classifyoverlay", test_video_formats[f], WIDTH, HEIGHT);
    g_autoptr (GstBuffer) frame = test_frame_new_plain (&rig->info, BLACK);
    g_autoptr (GstBuffer) original = gst_buffer_copy_deep (frame);

    test_add_class (
        frame, &rig->info, test_add_region (frame, &rig->info, 1, box, 3, 0), "dog", 0.9f);
    g_autoptr (GstBuffer) buffer = test_rig_push (rig, gst_buffer_ref (frame));
    g_autofree guint32 *colors = test_frame_get_colors (&rig->info, buffer);
    const guint32 *row = colors + (gsize) (box.y + box.h / 2) * WIDTH, *column = colors + box.x + 6;

    fail_unless (test_color_distance (row[box.x], BLACK) > 200 &&
        test_color_distance (row[box.x + box.w - 1], BLACK) > 200);
    fail_unless (test_color_distance (row[box.x - 3], BLACK) < 8 &&
        test_color_distance (row[box.x + 5], BLACK) < 8);
    fail_unless (test_color_distance (column[(gsize) (box.y + box.h - 1) * WIDTH], BLACK) > 200);
    fail_unless (test_color_distance (column[(gsize) (box.y - 13) * WIDTH], BLACK) > 200, "no tag");
    fail_unless (test_buffers_are_equal (frame, original));
  }
}
GST_END_TEST

GST_START_TEST (the_bar_is_as_long_as_the_score)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started ("classifyoverlay", GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  const gfloat scores[] = { 1, 0.25f, NAN, -3, 12 };
  gdouble lengths[G_N_ELEMENTS (scores)];

  for (guint i = 0; i < G_N_ELEMENTS (scores); i++) {
    g_autofree guint32 *colors = draw_label (rig, "dog", scores[i]);
    lengths[i] = count_near (&rig->info, colors, 0x20d9ff);
  }
  fail_unless_near (lengths[1] / lengths[0], 0.25, 0.02);
  fail_unless_near (lengths[2] + lengths[3] + lengths[4], 0, 0);
}
GST_END_TEST

#ifdef HAVE_PANGO
static guint
count_ink (TestRig *rig, const gchar *label)
{
  g_autofree guint32 *colors = draw_label (rig, label, 0);
  return count_near (&rig->info, colors, 0xffffff);
}
#endif

GST_START_TEST (labels_are_text_sized_to_the_frame)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started ("classifyoverlay", GST_VIDEO_FORMAT_RGB, 640, 480);

#ifdef HAVE_PANGO
  const gchar *labels[] = { "<i></i>", "&amp;", "%s%n%s", "\xff\xfe", "кошка", "قطة", "猫猫",
    "a\nb\nc" };
  g_autofree gchar *endless = g_strnfill (100000, 'W');
  const guint none = count_ink (rig, " "), small = count_ink (rig, "cockatoo") - none;

  for (guint i = 0; i < G_N_ELEMENTS (labels); i++)
    fail_unless (count_ink (rig, labels[i]) > none + 10, "label %u shows nothing", i);
  fail_unless (count_ink (rig, "&amp;") > count_ink (rig, "&") + 40);

  g_autofree guint32 *colors = draw_label (rig, endless, 1);
  for (gint y = 0; y < 480; y++)
    fail_unless_equals_int (colors[y * 640 + 330], BLACK);

  test_rig_set_format (rig, GST_VIDEO_FORMAT_RGB, 1280, 720);
  fail_unless (count_ink (rig, "cockatoo") - count_ink (rig, " ") > small * 3 / 2);
#else
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_says (complaints, "warning: This build has no Pango");
#endif
}
GST_END_TEST

GST_START_TEST (any_box_fits_any_frame)
{
  const GstVideoRectangle boxes[] = { { 0, 0, 1, 1 }, { 0, 0, 0, 0 }, { -5, -5, 20, 20 },
    { 30, 20, G_MAXINT, G_MAXINT }, { G_MAXINT, G_MAXINT, 9, 9 }, { 0, 0, 65, 49 } };
  const gint sizes[][2] = { { 1, 1 }, { 3, 2 }, { 65, 1 }, { 2, 49 }, { 65, 49 } };
  g_autoptr (TestRig) rig =
      test_rig_new_started ("classifyoverlay max-labels=10", GST_VIDEO_FORMAT_NV12, 1, 1);

  for (guint i = 0; i < TEST_N_VIDEO_FORMATS * G_N_ELEMENTS (sizes); i++) {
    const gint *size = sizes[i % G_N_ELEMENTS (sizes)];
    test_rig_set_format (rig, test_video_formats[i / G_N_ELEMENTS (sizes)], size[0], size[1]);

    g_autoptr (GstBuffer) frame = test_frame_new_plain (&rig->info, BLACK);
    for (guint b = 0; b < 12; b++) {
      test_add_class (frame, &rig->info, NULL, "whole", 0.5f);
      if (b < G_N_ELEMENTS (boxes))
        test_add_class (frame, &rig->info,
            test_add_region (frame, &rig->info, -(gint) b, boxes[b], b % 2 ? NAN : 1e30f, 1),
            "part", INFINITY);
    }

    g_autoptr (GstBuffer) buffer = test_rig_push (rig, gst_buffer_ref (frame));
    fail_if (test_buffers_are_equal (buffer, frame));
  }
}
GST_END_TEST

static GstBuffer *
new_full_frame (const GstVideoInfo *info)
{
  GstBuffer *frame = test_scene_new_frame (info, 0);

  test_add_flow (frame, info, 4, test_motion_uniform, (gfloat[]){ 6, 3 });
  test_add_class (frame, info, NULL, "yard", 0.6f);
  test_add_class (frame, info, test_add_region (frame, info, 1, box, 3, 0), "dog", 0.9f);
  return frame;
}

static void
take_compositions (TestRig *rig)
{
  gst_harness_add_propose_allocation_meta (
      rig->harness, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  gst_harness_push_upstream_event (rig->harness, gst_event_new_reconfigure ());
}

GST_START_TEST (a_composition_looks_like_blending)
{
  const gchar *chains[] = { "flowoverlay ! classifyoverlay",
    "flowoverlay mode=arrows ! classifyoverlay" };

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (TestRig) rig = test_rig_new_started (chains[i], GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
    g_autoptr (GstBuffer) frame = new_full_frame (&rig->info);
    g_autoptr (GstBuffer) blended = test_rig_push (rig, gst_buffer_ref (frame));
    fail_unless (gst_buffer_get_video_overlay_composition_meta (blended) == NULL);

    take_compositions (rig);
    g_autoptr (GstBuffer) attached = test_rig_push (rig, gst_buffer_ref (frame));
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
    fail_unless (test_buffers_are_equal (attached, frame));
    fail_unless_equals_int (
        gst_buffer_get_n_meta (attached, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE), 1);
    fail_unless (gst_caps_features_contains (
        gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION));

    /* The next frame must not draw into the pictures of this one. */
    GstBuffer *other = test_scene_new_frame (&rig->info, 1);
    test_add_flow (other, &rig->info, 4, test_motion_uniform, (gfloat[]){ -6, 0 });
    gst_buffer_unref (test_rig_push (rig, other));

    g_autoptr (GstBuffer) shown = gst_buffer_copy_deep (frame);
    GstVideoFrame video;
    fail_unless (gst_video_frame_map (&video, &rig->info, shown, GST_MAP_READWRITE));
    fail_unless (gst_video_overlay_composition_blend (
        gst_buffer_get_video_overlay_composition_meta (attached)->overlay, &video));
    gst_video_frame_unmap (&video);

    g_autofree guint32 *ours = test_frame_get_colors (&rig->info, blended),
                       *theirs = test_frame_get_colors (&rig->info, shown);
    gint worst = 0;
    for (gint p = 0; p < WIDTH * HEIGHT; p++)
      worst = MAX (worst, test_color_distance (ours[p], theirs[p]));
    fail_unless_near (worst, 0, 8);
  }
}
GST_END_TEST

/* videoscale passes the sink's offer on, but would leave the composition at the old size. */
GST_START_TEST (no_composition_goes_through_a_scaler)
{
  g_autoptr (TestRig) rig = test_rig_new_started (
      "classifyoverlay ! videoscale ! capsfilter caps=\"video/x-raw,width=160,height=120\"",
      GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);

  take_compositions (rig);
  g_autoptr (GstBuffer) buffer = test_rig_push (rig, new_full_frame (&rig->info));
  fail_unless (gst_buffer_get_video_overlay_composition_meta (buffer) == NULL);
}
GST_END_TEST

TEST_GST_MAIN (classifyoverlay, boxes_lie_on_regions_in_every_format,
    the_bar_is_as_long_as_the_score, labels_are_text_sized_to_the_frame, any_box_fits_any_frame,
    a_composition_looks_like_blending, no_composition_goes_through_a_scaler)
