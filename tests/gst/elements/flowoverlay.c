/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What flowoverlay draws, judged by GStreamer's own conversion to RGB. */
#include <math.h>

#include "tests/support/results.h"

#define WIDTH 133
#define HEIGHT 75
#define GREY 0x606060

static const gchar *const modes[] = { "color", "arrows", "lines", "confidence", "warp" };

static TestRig *
start (const gchar *properties, GstVideoFormat format, gint width, gint height)
{
  g_autofree gchar *description = g_strdup_printf ("flowoverlay %s", properties);

  return test_rig_new_started (description, format, width, height);
}

static guint32 *
push_for_colors (TestRig *rig, GstBuffer *frame)
{
  g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);

  fail_unless (buffer != NULL);
  return test_frame_get_colors (&rig->info, buffer);
}

static guint32 *
draw_on_grey (TestRig *rig, TestMotionFunc motion, gconstpointer data)
{
  GstBuffer *frame = test_frame_new_plain (&rig->info, GREY);

  test_add_flow (frame, &rig->info, 4, motion, data);
  return push_for_colors (rig, frame);
}

/* Right, down, left and up at 8 pixels in the four corners, and still in a band between them. */
static void
get_compass (gfloat x, gfloat y, gfloat *vector, gconstpointer data)
{
  const gfloat ways[4][2] = { { 8, 0 }, { 0, 8 }, { -8, 0 }, { 0, -8 } };
  const gfloat *way = ways[(x > WIDTH / 2.0) + 2 * (y > HEIGHT / 2.0)];
  const gboolean moves = fabs (x - WIDTH / 2.0) > 20;

  vector[0] = moves ? way[0] : 0;
  vector[1] = moves ? way[1] : 0;
}

static guint32
as_shown (GstVideoFormat format, guint32 color)
{
  gdouble luma = 0.2126 * (color >> 16) + 0.7152 * (color >> 8 & 255) + 0.0722 * (color & 255);
  return GST_VIDEO_FORMAT_INFO_IS_GRAY (gst_video_format_get_info (format))
      ? 0x010101 * (guint32) lround (luma)
      : color;
}

GST_START_TEST (colours_are_the_standard_wheel_in_every_format)
{
  /* As the Middlebury benchmark's own code colours unit vectors. */
  const guint32 wheel[4] = { 0xff0000, 0xffe500, 0x00d1ff, 0x5800ff };

  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    g_autoptr (TestRig) rig = start ("alpha=1 max-motion=8", test_video_formats[f], WIDTH, HEIGHT);
    g_autofree guint32 *colors = draw_on_grey (rig, get_compass, NULL);

    for (guint i = 0; i < 4; i++) {
      guint32 corner = colors[i / 2 * (HEIGHT - 1) * WIDTH + i % 2 * (WIDTH - 1)];
      fail_unless (test_color_distance (corner, as_shown (test_video_formats[f], wheel[i])) <= 10,
          "%s: %06x in corner %u", GST_VIDEO_INFO_NAME (&rig->info), corner, i);
    }
    fail_unless_near (test_color_distance (colors[WIDTH / 2], GREY), 0, 6);
  }
}
GST_END_TEST

GST_START_TEST (alpha_and_speed_weaken_the_colour)
{
  g_autoptr (TestRig) half = start ("alpha=0.5 max-motion=8", GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (TestRig) slow = start ("alpha=1 max-motion=16", GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autofree guint32 *translucent = draw_on_grey (half, get_compass, NULL);
  g_autofree guint32 *pale = draw_on_grey (slow, get_compass, NULL);

  fail_unless_near (test_color_distance (translucent[0], 0xb03030), 0, 3);
  fail_unless_near (test_color_distance (pale[0], 0xff8080), 0, 3);
}
GST_END_TEST

static void
get_jitter (gfloat x, gfloat y, gfloat *vector, gconstpointer data)
{
  vector[0] = 0.2f * sinf (x * y);
  vector[1] = 0.2f * cosf (x + y);
}

GST_START_TEST (a_still_scene_stays_untouched)
{
  for (guint m = 0; m < 3; m++) {
    g_autofree gchar *properties = g_strconcat ("mode=", modes[m], NULL);
    g_autoptr (TestRig) rig = start (properties, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
    g_autoptr (GstBuffer) frame = test_scene_new_frame (&rig->info, 0);

    test_add_flow (frame, &rig->info, 4, get_jitter, NULL);
    for (guint i = 0; i < 100; i++) {
      g_autoptr (GstBuffer) buffer = test_rig_push (rig, gst_buffer_ref (frame));
      fail_unless (gst_buffer_peek_memory (buffer, 0) == gst_buffer_peek_memory (frame, 0));
    }
  }
}
GST_END_TEST

/* A camera that zooms by a quarter and pans, and in the left half 8 pixels more to the right. */
static void
get_zoom (gfloat x, gfloat y, gfloat *vector, gconstpointer on_reference)
{
  const gfloat scale = *(const gboolean *) on_reference ? 1 : 1 / 1.25f;

  vector[0] = scale * (0.25f * (x - 0.5f) - 30) + (x < WIDTH / 2.0 ? 8 : 0);
  vector[1] = scale * (0.25f * (y - 0.5f) + 5);
}

GST_START_TEST (relative_leaves_what_moves_against_the_camera)
{
  const gfloat camera[6] = { 1.25f, 0, -30, 0, 1.25f, 5 };

  for (guint i = 0; i < 6; i++) {
    const gboolean on_reference = i >= 3;
    g_autofree gchar *properties =
        g_strconcat ("relative=true alpha=1 max-motion=8 legend=false mode=", modes[i % 3], NULL);
    g_autoptr (TestRig) rig = start (properties, GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
    GstBuffer *frame = test_frame_new_plain (&rig->info, GREY);
    GstOclVisionFlowMeta *meta = test_add_flow (frame, &rig->info, 4, get_zoom, &on_reference);
    guint drawn[2] = { 0 };

    memcpy (meta->camera, camera, sizeof camera);
    meta->anchor =
        on_reference ? GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS : GST_OCL_VISION_FLOW_ANCHOR_CURRENT;

    g_autofree guint32 *colors = push_for_colors (rig, frame);

    for (guint at = 0; at < WIDTH * HEIGHT; at++)
      drawn[at % WIDTH > WIDTH / 2 + 16] += colors[at] != GREY;
    fail_unless (drawn[0] > 0 && drawn[1] == 0, "%s: %u and %u", properties, drawn[0], drawn[1]);
    if (i % 3 == 0)
      fail_unless_near (test_color_distance (colors[0], 0xff0000), 0, 3);
  }
}
GST_END_TEST

GST_START_TEST (the_scale_changes_slowly)
{
  g_autoptr (TestRig) rig = start ("alpha=1", GST_VIDEO_FORMAT_RGB, 16, 16);
  g_autofree guint32 *fast = draw_on_grey (rig, test_motion_uniform, (gfloat[]){ 20, 0 });
  guint32 before = 0xff8080;

  fail_unless_near (test_color_distance (fast[0], 0xff0000), 0, 8);
  for (guint i = 0; i < 90; i++) {
    g_autofree guint32 *colors = draw_on_grey (rig, test_motion_uniform, (gfloat[]){ 10, 0 });
    fail_unless_near (test_color_distance (colors[0], before), 0, 8);
    before = colors[0];
  }
  fail_unless_near (test_color_distance (before, 0xff0000), 0, 16);
}
GST_END_TEST

GST_START_TEST (the_legend_is_a_wheel_in_the_corner)
{
  for (gint legend = 0; legend < 2; legend++) {
    g_autoptr (TestRig) rig = start (legend ? "" : "legend=false", GST_VIDEO_FORMAT_RGB, 320, 240);
    g_autofree guint32 *colors = draw_on_grey (rig, test_motion_uniform, (gfloat[]){ 0, 0 });
    gint red_x = 0, cyan_x = 0;

    for (gint i = 0; i < 320 * 240; i++) {
      fail_unless (colors[i] == GREY || (legend && i % 320 > 240 && i / 320 > 160));
      red_x = test_color_distance (colors[i], 0xff0000) < 40 ? i % 320 : red_x;
      cyan_x = test_color_distance (colors[i], 0x00d1ff) < 40 ? i % 320 : cyan_x;
    }
    fail_unless (!legend || (cyan_x > 0 && red_x > cyan_x + 25));
  }
}
GST_END_TEST

/* How far the bright pixels spread along and across the diagonal, and to which end they lean. */
GST_START_TEST (arrows_point_the_way_with_soft_edges)
{
  for (gint sign = -1; sign <= 1; sign += 2) {
    g_autoptr (TestRig) rig =
        start ("mode=arrows alpha=1 max-motion=5", GST_VIDEO_FORMAT_RGB, 20, 20);
    g_autofree guint32 *colors = draw_on_grey (
        rig, test_motion_uniform, (gfloat[]){ 5.0f * (gfloat) sign, 5.0f * (gfloat) sign });
    g_autoptr (GHashTable) shades = g_hash_table_new (NULL, NULL);
    gdouble along = 0, across = 0, lean = 0;

    for (gint y = 0; y < 20; y++) {
      for (gint x = 0; x < 20; x++) {
        guint32 color = colors[y * 20 + x];
        g_hash_table_add (shades, GUINT_TO_POINTER (color));
        if (test_color_distance (color, 0) > 200) {
          along += abs (x + y - 19);
          across += abs (x - y);
          lean += x + y - 19;
        }
      }
    }
    fail_unless (along > 1.5 * across && lean * sign > 0.2 * along);
    fail_unless (g_hash_table_size (shades) > 12);
  }
}
GST_END_TEST

GST_START_TEST (lines_join_a_point_to_its_match)
{
  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    /* One mark fits, at the centre. */
    g_autoptr (TestRig) rig = start ("mode=lines alpha=1", test_video_formats[f], 33, 33);

    for (gint on_reference = 0; on_reference < 2; on_reference++) {
      GstBuffer *frame = test_frame_new_plain (&rig->info, 0);
      test_add_flow (frame, &rig->info, 4, test_motion_uniform, (gfloat[]){ -12, -12 })->anchor =
          on_reference;

      g_autofree guint32 *colors = push_for_colors (rig, frame);
      fail_unless_equals_int (test_color_distance (colors[24 * 33 + 24], 0) > 80, !on_reference);
      fail_unless_equals_int (test_color_distance (colors[8 * 33 + 8], 0) > 80, on_reference);
      fail_unless_near (test_color_distance (colors[8 * 33 + 24], 0), 0, 6);
    }
  }
}
GST_END_TEST

GST_START_TEST (confidence_goes_from_red_to_green)
{
  g_autoptr (TestRig) rig = start ("mode=confidence alpha=1", GST_VIDEO_FORMAT_I420, 16, 8);
  g_autoptr (GBytes) vectors = g_bytes_new ((gfloat[4]){ 0 }, 16);
  g_autoptr (GBytes) confidence = g_bytes_new ((gfloat[]){ 0, 1 }, 8);
  GstBuffer *frame = test_frame_new_plain (&rig->info, GREY);

  gst_ocl_vision_flow_meta_set_field (
      gst_buffer_add_ocl_vision_flow_meta (frame, 16, 8), 8, vectors, confidence);
  g_autofree guint32 *colors = push_for_colors (rig, frame);
  fail_unless_near (test_color_distance (colors[0], 0xe0194b), 0, 8);
  fail_unless ((colors[15] >> 8 & 255) > (colors[15] >> 16) + 40);
}
GST_END_TEST

/* Pushes a black frame whose flow leads @steps frames of the scene back, to its frame 0. Returns
 * the largest difference from the scene's frame @steps, away from the edges. */
static gint
get_rebuild_error (TestRig *rig, guint steps, GstOclVisionFlowMeta like)
{
  GstBuffer *black = test_frame_new_plain (&rig->info, 0);
  const gfloat vector[2] = { (gfloat) steps * TEST_SCENE_STEP_X,
    (gfloat) steps * TEST_SCENE_STEP_Y };
  GstOclVisionFlowMeta *meta = test_add_flow (black, &rig->info, 4, test_motion_uniform, vector);
  g_autoptr (GstBuffer) truth = test_scene_new_frame (&rig->info, steps);
  gint error = 0;

  meta->anchor = like.anchor;
  meta->reference = like.reference;
  meta->reference_pts = like.reference_pts;
  g_autofree guint32 *colors = push_for_colors (rig, black),
                     *expected = test_frame_get_colors (&rig->info, truth);
  for (gint i = 0; i < WIDTH * (HEIGHT - 4); i++)
    error = i % WIDTH >= 8 ? MAX (error, test_color_distance (colors[i], expected[i])) : error;
  return error;
}

static void
push_reference (TestRig *rig, GstOclVisionFlowReference reference)
{
  GstBuffer *frame = test_scene_new_frame (&rig->info, 0);

  gst_buffer_add_ocl_vision_flow_meta (frame, WIDTH, HEIGHT)->reference = reference;
  gst_buffer_unref (test_rig_push (rig, frame));
}

GST_START_TEST (warp_rebuilds_from_the_reference)
{
  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    g_autoptr (TestRig) rig = start ("mode=warp", test_video_formats[f], WIDTH, HEIGHT);
    const GstOclVisionFlowMeta to_first = { .reference = GST_OCL_VISION_FLOW_REFERENCE_FIRST };

    push_reference (rig, GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS);
    fail_unless_equals_int (
        get_rebuild_error (rig, 1, (GstOclVisionFlowMeta){ .anchor = f % 2 }), 0);

    push_reference (rig, GST_OCL_VISION_FLOW_REFERENCE_FIRST);
    fail_unless_equals_int (get_rebuild_error (rig, 1, to_first), 0);
    fail_unless_equals_int (get_rebuild_error (rig, 3, to_first), 0);

    /* A reference that never came here is not replaced by another frame. */
    fail_unless (get_rebuild_error (rig, 1, (GstOclVisionFlowMeta){ .reference_pts = 77 }) > 150);
  }
}
GST_END_TEST

/* A ramp of single counts, moved by a fraction of a pixel, is the same ramp with an offset. */
GST_START_TEST (warp_keeps_the_lowest_bits)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_GRAY16_BE,
    GST_VIDEO_FORMAT_I420_12LE, GST_VIDEO_FORMAT_Y444_10BE };

  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autoptr (TestRig) rig = start ("mode=warp", formats[f], WIDTH, HEIGHT);
    const gboolean is_little = GST_VIDEO_FORMAT_INFO_IS_LE (rig->info.finfo);
    const gint top = (1 << GST_VIDEO_INFO_COMP_DEPTH (&rig->info, 0)) - 1;
    const gint pitch = rig->info.stride[0] / 2;
    g_autofree guint16 *words = g_malloc0 (rig->info.size);

    for (gint i = 0; i < pitch * HEIGHT; i++) {
      guint16 value = (guint16) (top - 2 * (i % pitch) - 4 * (i / pitch));
      words[i] = is_little ? GUINT16_TO_LE (value) : GUINT16_TO_BE (value);
    }

    GstBuffer *ramp = gst_buffer_new_memdup (words, rig->info.size);
    GstBuffer *next = test_scene_new_frame (&rig->info, 1);
    GST_BUFFER_PTS (ramp) = 0;
    gst_buffer_add_ocl_vision_flow_meta (ramp, WIDTH, HEIGHT);
    gst_buffer_unref (test_rig_push (rig, ramp));
    test_add_flow (next, &rig->info, 8, test_motion_uniform, (gfloat[]){ 0.5f, 0.25f })
        ->reference_pts = 0;

    g_autoptr (GstBuffer) buffer = test_rig_push (rig, next);
    gst_buffer_extract (buffer, 0, words, rig->info.size);
    for (gint y = 1; y < HEIGHT; y++) {
      for (gint x = 1; x < WIDTH; x++) {
        guint16 word = words[y * pitch + x];
        fail_unless_equals_int (
            is_little ? GUINT16_FROM_LE (word) : GUINT16_FROM_BE (word), top - 2 * x - 4 * y + 2);
      }
    }
  }
}
GST_END_TEST

/* The visible part lies at an odd place in a larger frame. */
GST_START_TEST (drawing_keeps_to_the_crop)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_UYVY,
    GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_NV16, GST_VIDEO_FORMAT_NV24, GST_VIDEO_FORMAT_YVYU,
    GST_VIDEO_FORMAT_I420_10LE, GST_VIDEO_FORMAT_I422_12BE, GST_VIDEO_FORMAT_Y444_12LE };

  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autoptr (TestRig) rig = start ("alpha=1 max-motion=8", formats[f], 21, 15);
    GstVideoInfo whole = rig->info;

    gst_video_info_set_format (&whole, formats[f], 48, 40);
    GstBuffer *frame = test_frame_new_plain (&whole, GREY);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);
    *crop = (GstVideoCropMeta){ crop->meta, 9, 7, 21, 15 };
    gst_buffer_add_video_meta (frame, 0, formats[f], 48, 40);
    test_add_flow (frame, &rig->info, 8, test_motion_uniform, (gfloat[]){ 8, 0 });

    g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
    g_autofree guint32 *colors = test_frame_get_colors (&whole, buffer);
    for (gint i = 0; i < 48 * 40; i++) {
      /* How far outside; chroma is shared with a neighbour and smoothed with the next. */
      gint outside = MAX (abs (i % 48 - 19) - 10, abs (i / 48 - 14) - 7);
      if (outside > 2 || outside < -1)
        fail_unless_near (test_color_distance (colors[i], outside > 0 ? GREY : 0xff0000), 0, 10);
    }
  }
}
GST_END_TEST

static void
get_wild_motion (gfloat x, gfloat y, gfloat *vector, gconstpointer data)
{
  const gfloat values[] = { 3.3f, -7.6f, 0, NAN, INFINITY, 1e10f, -500, 40, -G_MAXFLOAT, 0.4f, -2 };
  guint index = (guint) (x * 7 + y * 13);

  vector[0] = values[index % G_N_ELEMENTS (values)];
  vector[1] = values[index / 3 % G_N_ELEMENTS (values)];
}

/* The sanitizers watch the bounds. A reference to the input stands for a tee's other branch. */
GST_START_TEST (any_field_and_size_leave_the_input_alone)
{
  const gint sizes[][2] = { { 1, 1 }, { 2, 3 }, { 17, 1 }, { 1, 19 }, { 67, 45 } };

  for (guint m = 0; m < G_N_ELEMENTS (modes); m++) {
    g_autofree gchar *properties = g_strconcat ("max-motion=4 mode=", modes[m], NULL);
    g_autoptr (TestRig) rig = start (properties, GST_VIDEO_FORMAT_NV12, 1, 1);

    for (guint i = 0; i < TEST_N_VIDEO_FORMATS * G_N_ELEMENTS (sizes); i++) {
      const gint *size = sizes[i % G_N_ELEMENTS (sizes)];
      test_rig_set_format (rig, test_video_formats[i / G_N_ELEMENTS (sizes)], size[0], size[1]);

      g_autoptr (GstBuffer) frame = test_scene_new_frame (&rig->info, 0);
      g_autoptr (GstBuffer) original = gst_buffer_copy_deep (frame);
      test_add_flow (frame, &rig->info, 1 << i % 4, get_wild_motion, NULL)->reference_pts = 0;
      gst_buffer_unref (test_rig_push (rig, gst_buffer_ref (frame)));

      g_autoptr (GstBuffer) buffer = test_rig_push (rig, gst_buffer_ref (frame));
      fail_unless (test_buffers_are_equal (frame, original));
      fail_unless (size[0] < 67 || !test_buffers_are_equal (buffer, original));
    }
  }
}
GST_END_TEST

/* Large enough to be shared out among threads, with a grid that is thinned. */
GST_START_TEST (large_frames_are_covered_without_seams)
{
  g_autoptr (TestRig) rig =
      start ("alpha=0.5 max-motion=8 legend=false", GST_VIDEO_FORMAT_I420, 641, 363);
  GstBuffer *frame = test_frame_new_plain (&rig->info, GREY);

  test_add_flow (frame, &rig->info, 1, test_motion_uniform, (gfloat[]){ 8, 0 });
  g_autofree guint32 *colors = push_for_colors (rig, frame);
  for (gint i = 0; i < 641 * 363; i++) {
    if (test_color_distance (colors[i], 0xb03030) > 8)
      fail ("pixel %d, %d is %06x", i % 641, i / 641, colors[i]);
  }
}
GST_END_TEST

TEST_GST_MAIN (flowoverlay, colours_are_the_standard_wheel_in_every_format,
    alpha_and_speed_weaken_the_colour, a_still_scene_stays_untouched,
    relative_leaves_what_moves_against_the_camera, the_scale_changes_slowly,
    the_legend_is_a_wheel_in_the_corner, arrows_point_the_way_with_soft_edges,
    lines_join_a_point_to_its_match, confidence_goes_from_red_to_green,
    warp_rebuilds_from_the_reference, warp_keeps_the_lowest_bits, drawing_keeps_to_the_crop,
    any_field_and_size_leave_the_input_alone, large_frames_are_covered_without_seams)
