/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures that flowinterpolate makes, and their metas. flowinterpolate-times.c has its times.
 */
#include "tests/support/rig.h"

#include <math.h>

#define WIDTH 94
#define HEIGHT 62
/* Nearer to the edges, the pan brings in what only one frame shows. */
#define EDGE 8
#define DOUBLE_RATE "flowinterpolate name=subject ! capsfilter caps=video/x-raw,framerate=50/1"

/* Grey levels of frame @index, of which the element gets every second. */
typedef gdouble (*Painter) (gint x, gint y, gint index);

static void
push_at (TestRig *rig, GstBuffer *buffer, guint number)
{
  GST_BUFFER_PTS (buffer) = number * TEST_SCENE_INTERVAL;
  GST_BUFFER_DURATION (buffer) = TEST_SCENE_INTERVAL;
  fail_unless (gst_pad_push (rig->harness->srcpad, buffer) == GST_FLOW_OK, "%s",
      test_rig_take_complaints (rig));
}

static void
finish (TestRig *rig, guint expected)
{
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  fail_unless_equals_int (gst_harness_buffers_in_queue (rig->harness), expected);
}

/* The mean difference of all channels, in 8-bit levels, @edge pixels away from the edges. */
static gdouble
get_difference (const GstVideoInfo *info, GstBuffer *first, GstBuffer *second, gint edge)
{
  gboolean is_wide = info->finfo->bits > 8;
  gsize length = (gsize) 4 * info->width;
  g_autofree guint16 *rows = g_new0 (guint16, 2 * length);
  GstVideoFrame frames[2];
  gdouble sum = 0;

  fail_unless (gst_video_frame_map (&frames[0], info, first, GST_MAP_READ));
  fail_unless (gst_video_frame_map (&frames[1], info, second, GST_MAP_READ));
  for (gint y = edge; y < info->height - edge; y++) {
    for (guint i = 0; i < 2; i++)
      info->finfo->unpack_func (info->finfo, 0, rows + i * length, frames[i].data,
          frames[i].info.stride, 0, y, info->width);
    for (gint i = 4 * edge; i < 4 * (info->width - edge); i++)
      sum += is_wide ? abs (rows[i] - rows[length + i]) / 256.0
                     : abs (((guint8 *) rows)[i] - ((guint8 *) (rows + length))[i]);
  }
  gst_video_frame_unmap (&frames[0]);
  gst_video_frame_unmap (&frames[1]);
  return sum / (info->width - 2 * edge) / (info->height - 2 * edge);
}

/* Of the next six frames, the pan's own are exact and the two that are made are close. */
static void
check_pan (TestRig *rig, guint first)
{
  for (guint i = 0; i < 6; i++) {
    g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);
    g_autoptr (GstBuffer) right = test_scene_new_frame (&rig->info, first + MIN (i, 4));
    gboolean is_made = i == 1 || i == 3;
    gdouble difference = get_difference (&rig->info, ours, right, is_made ? EDGE : 0);

    /* A blend is off by 7 levels in each channel that shows the pan. */
    fail_unless (difference <= (is_made ? 1.5 : 0), "%s: frame %u is off by %g",
        GST_VIDEO_INFO_NAME (&rig->info), i, difference);
  }
}

GST_START_TEST (every_format_of_the_analysers_is_interpolated)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started (DOUBLE_RATE, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstElement) analyser =
      gst_object_ref_sink (gst_element_factory_make ("patchmatchflow", NULL));
  g_autoptr (GstCaps) caps =
      gst_pad_template_get_caps (gst_element_get_pad_template (analyser, "sink"));
  g_autoptr (GstCaps) any = gst_caps_new_empty_simple ("video/x-raw");
  g_autoptr (GstCaps) formats = gst_caps_normalize (gst_caps_intersect (caps, any));

  fail_unless (gst_caps_get_size (formats) > 20);
  for (guint i = 0; i < gst_caps_get_size (formats); i++) {
    const gchar *name = gst_structure_get_string (gst_caps_get_structure (formats, i), "format");
    g_autoptr (GstQuery) drain = gst_query_new_drain ();

    test_rig_set_format (rig, gst_video_format_from_string (name), WIDTH - i % 2, HEIGHT - i % 2);
    for (guint n = 0; n < 3; n++)
      push_at (rig, test_scene_new_frame (&rig->info, 2 * n), 3 * i + n);
    gst_pad_peer_query (rig->harness->srcpad, drain);
    fail_unless_equals_int (gst_harness_buffers_in_queue (rig->harness), 6);
    check_pan (rig, 0);
  }
}
GST_END_TEST

GST_START_TEST (the_smallest_frames_pass)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 40 }, { 130, 1 } };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (TestRig) rig =
        test_rig_new_started (DOUBLE_RATE, GST_VIDEO_FORMAT_NV12, sizes[i][0], sizes[i][1]);

    for (guint n = 0; n < 3; n++)
      push_at (rig, test_scene_new_frame (&rig->info, n), n);
    finish (rig, 6);
  }
}
GST_END_TEST

/* In GRAY8, or in the luma of I420_10LE with its fraction. */
static GstBuffer *
paint (const GstVideoInfo *info, Painter painter, gint index)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info->size, NULL);

  gst_buffer_memset (buffer, 0, 0, info->size);
  for (gint y = 0; y < info->height; y++) {
    for (gint x = 0; x < info->width; x++) {
      gint size = info->finfo->pixel_stride[0];
      guint16 code = GUINT16_TO_LE (lround (painter (x, y, index) * (size == 2 ? 4 : 1)));

      gst_buffer_fill (buffer, y * info->stride[0] + x * size, &code, size);
    }
  }
  return buffer;
}

/* A rig that has doubled the rate of @count even frames, and is at the first new one but one. */
static TestRig *
play (GstVideoFormat format, Painter painter, gint count)
{
  TestRig *rig = test_rig_new_started (DOUBLE_RATE, format, 160, 128);

  for (gint i = 0; i < count; i++)
    push_at (rig, paint (&rig->info, painter, 2 * i), i);
  finish (rig, 2 * count);
  for (guint i = 0; i < 3; i++)
    gst_buffer_unref (gst_harness_try_pull (rig->harness));
  return rig;
}

static gdouble
get_error_of_next (TestRig *rig, Painter painter, gint index, gint edge)
{
  g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);
  g_autoptr (GstBuffer) right = paint (&rig->info, painter, index);

  return get_difference (&rig->info, ours, right, edge);
}

static gdouble
texture (gdouble x, gdouble y)
{
  return 110 + 30 * sin (0.41 * x + 2 * sin (0.13 * y)) + 30 * sin (0.37 * y + 2 * sin (0.11 * x)) +
      20 * sin (0.093 * x - 0.071 * y);
}

static gdouble
paint_pan (gint x, gint y, gint index)
{
  return texture (x - 2 * index, y - index);
}

GST_START_TEST (ten_bits_keep_their_depth)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_I420_10LE, paint_pan, 4);
  gdouble error = get_error_of_next (rig, paint_pan, 3, EDGE);

  /* Rounding to 8 bits would be off by a quarter of a level. */
  fail_unless (error < 0.12, "off by %g", error);
}
GST_END_TEST

static gdouble
paint_fall (gint x, gint y, gint index)
{
  return texture (x, y - 0.5 * index * index);
}

GST_START_TEST (acceleration_is_followed)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_GRAY8, paint_fall, 4);
  gdouble error = get_error_of_next (rig, paint_fall, 3, 2 * EDGE);

  /* A straight path is half a pixel off, which makes 4 levels. */
  fail_unless (error < 1, "off by %g", error);
}
GST_END_TEST

/* A dark bar that moves further than it is wide. */
static gdouble
paint_limb (gint x, gint y, gint index)
{
  gint across = x - 20 - 8 * index;

  return across >= 0 && across < 14 && y > 30 && y < 100 ? texture (across + 500, y) / 4
                                                         : texture (x, y);
}

/* The mean error of frame 3 down column @x, where the bars are. */
static gdouble
get_column_error (TestRig *rig, GstBuffer *ours, Painter painter, gint x)
{
  gdouble error = 0;

  for (gint y = 40; y < 90; y++) {
    guint8 level;

    gst_buffer_extract (ours, y * rig->info.width + x, &level, 1);
    error += (level - painter (x, y, 3)) / 50;
  }
  return error;
}

GST_START_TEST (a_limb_is_shown_once_and_between_its_places)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_GRAY8, paint_limb, 4);
  g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);

  /* Down the middle of where it was, is and will be. A blend is off by 40 or more in each. */
  for (gint x = 39; x <= 63; x += 12) {
    gdouble error = get_column_error (rig, ours, paint_limb, x);

    fail_unless (fabs (error) < 20, "column %d is off by %g", x, error);
  }
}
GST_END_TEST

/* A dark bar that moves twice its width. Where it is halfway, both frames show the faint ground. */
static gdouble
paint_jump (gint x, gint y, gint index)
{
  gint across = x - 16 - 12 * index;

  return across >= 0 && across < 12 && y > 30 && y < 100 ? texture (across + 500, y) / 4 + 4 * index
                                                         : 120 + texture (x, y) / 8;
}

GST_START_TEST (a_limb_that_jumps_does_not_vanish)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_GRAY8, paint_jump, 4);
  g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);
  gdouble error = get_column_error (rig, ours, paint_jump, 58);

  /* The ground is 90 levels brighter. */
  fail_unless (fabs (error) < 20, "off by %g", error);
}
GST_END_TEST

/* Strokes of two pixels, far too thin for the flow. */
static gboolean
is_caption (gint x, gint y)
{
  return x >= 30 && x < 130 && y >= 90 && y < 104 && (x % 7 < 2 || (y % 6 < 2 && x % 14 < 7));
}

static gdouble
paint_caption (gint x, gint y, gint index)
{
  return is_caption (x, y) ? 250 : texture (x - 5 * index, y - index);
}

GST_START_TEST (a_caption_stays_still_on_a_pan)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_GRAY8, paint_caption, 4);
  g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);
  guint faded = 0, ghosts = 0;

  for (gint i = 0; i < rig->info.width * rig->info.height; i++) {
    guint8 level;

    gst_buffer_extract (ours, i, &level, 1);
    if (is_caption (i % rig->info.width, i / rig->info.width))
      faded += level != 250;
    else
      ghosts += level > 200;
  }
  fail_unless (faded <= 5 && ghosts <= 5, "%u pixels faded and %u are ghosts", faded, ghosts);
}
GST_END_TEST

static gdouble
paint_cut (gint x, gint y, gint index)
{
  return index < 3 ? paint_pan (x, y, index)
                   : (x / 5 * 37 + y / 3 * 91 + x / 5 * (y / 3) * 53) % 230;
}

GST_START_TEST (a_cut_repeats_a_frame)
{
  g_autoptr (TestRig) rig = play (GST_VIDEO_FORMAT_GRAY8, paint_cut, 4);

  fail_unless (get_error_of_next (rig, paint_cut, 2, 0) == 0);
  fail_unless (get_error_of_next (rig, paint_cut, 4, 0) == 0);
}
GST_END_TEST

GST_START_TEST (a_new_plan_takes_over_the_held_frames)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started (DOUBLE_RATE, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);

  for (guint n = 0; n < 3; n++)
    push_at (rig, test_scene_new_frame (&rig->info, 2 * n), n);
  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "subject::quality", 2, NULL);
  finish (rig, 6);
  check_pan (rig, 0);
  fail_unless (test_get_stat (rig->bin, "subject", "uploads") <= 3);
}
GST_END_TEST

GST_START_TEST (no_meta_is_stale_or_told_twice)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started ("patchmatchflow ! " DOUBLE_RATE, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-test");

  for (guint n = 0; n < 3; n++) {
    GstBuffer *buffer = test_scene_new_frame (&rig->info, 2 * n);

    gst_buffer_add_video_region_of_interest_meta (buffer, "thing", 4 * n, 0, 8, 8);
    gst_buffer_add_video_caption_meta (
        buffer, GST_VIDEO_CAPTION_TYPE_CEA608_RAW, (const guint8 *) "hi", 2);
    gst_buffer_add_reference_timestamp_meta (buffer, clock, n, GST_CLOCK_TIME_NONE);
    push_at (rig, buffer, n);
  }
  finish (rig, 6);
  for (guint i = 0; i < 6; i++) {
    g_autoptr (GstBuffer) ours = gst_harness_try_pull (rig->harness);
    gboolean is_made = i == 1 || i == 3;

    fail_unless (gst_buffer_get_ocl_vision_flow_meta (ours) == NULL);
    fail_unless_equals_int (
        gst_buffer_get_n_meta (ours, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), !is_made);
    fail_unless_equals_int (
        gst_buffer_get_n_meta (ours, GST_VIDEO_CAPTION_META_API_TYPE), i % 2 == 0);
    fail_unless_equals_int (gst_buffer_get_n_meta (ours, GST_REFERENCE_TIMESTAMP_META_API_TYPE), 1);
  }
}
GST_END_TEST

TEST_GST_MAIN (flowinterpolate, every_format_of_the_analysers_is_interpolated,
    the_smallest_frames_pass, ten_bits_keep_their_depth, acceleration_is_followed,
    a_limb_is_shown_once_and_between_its_places, a_limb_that_jumps_does_not_vanish,
    a_caption_stays_still_on_a_pan, a_cut_repeats_a_frame, a_new_plan_takes_over_the_held_frames,
    no_meta_is_stale_or_told_twice)
