/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* flowstabilize in a stream: formats, times, events and metas. Most of that is its base class's. */
#include <math.h>

#include "tests/support/shaky.h"

#define WIDTH 70
#define HEIGHT 50

static GPtrArray *
new_list (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
}

static void
push (TestRig *rig, GstBuffer *buffer)
{
  fail_unless_equals_int (gst_harness_push (rig->harness, buffer), GST_FLOW_OK);
}

static void
push_scene (TestRig *rig, guint first, guint count)
{
  for (guint i = first; i < first + count; i++)
    push (rig, test_scene_new_frame (&rig->info, i));
}

static void
send (TestRig *rig, GstEvent *event)
{
  fail_unless (gst_harness_push_event (rig->harness, event));
}

/* Component @c rises steadily both ways, through most of its codes. */
static gdouble
get_ramp (const GstVideoInfo *info, guint c, gdouble x, gdouble y)
{
  gdouble level = 0.15 + 0.05 * c + 0.3 * (c % 2 ? x / WIDTH : 1 - x / WIDTH) + 0.3 * y / HEIGHT;

  return ldexp (level, (gint) GST_VIDEO_INFO_COMP_DEPTH (info, c));
}

/* Writes the ramps into @buffer or, with a @zoom, returns how far it is from them enlarged. */
static gdouble
visit_ramps (const GstVideoInfo *info, GstBuffer *buffer, gdouble zoom)
{
  const GstVideoFormatInfo *format = info->finfo;
  GstVideoFrame frame;
  gdouble worst = 0;

  fail_unless (gst_video_frame_map (&frame, info, buffer, zoom > 0 ? GST_MAP_READ : GST_MAP_WRITE));
  for (guint c = 0; c < format->n_components; c++) {
    const gint columns = GST_VIDEO_FRAME_COMP_WIDTH (&frame, c),
               size = format->depth[c] > 8 ? 2 : 1;
    const gint across = 1 << format->w_sub[c], down = 1 << format->h_sub[c];
    const gint shift = size == 2 && format->n_planes == 2 ? 16 - (gint) format->depth[c] : 0;
    const gboolean is_little = GST_VIDEO_FORMAT_INFO_IS_LE (format);

    for (gint i = 0; i < columns * GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); i++) {
      gint column = i % columns, row = i / columns;
      /* The caps site chroma on its left pixel, and between its rows. */
      gdouble x = column * across, y = row * down + (down - 1) / 2.0;
      guint8 *at = (guint8 *) GST_VIDEO_FRAME_PLANE_DATA (&frame, format->plane[c]) +
          GST_ROUND_UP_N (format->poffset[c], size) +
          (gsize) row * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c) +
          (gsize) column * format->pixel_stride[c];

      if (zoom > 0) {
        gint code = size == 1 ? at[0] : (at[!is_little] | at[is_little] << 8) >> shift;

        x = (x - (WIDTH - 1) / 2.0) / zoom + (WIDTH - 1) / 2.0;
        y = (y - (HEIGHT - 1) / 2.0) / zoom + (HEIGHT - 1) / 2.0;
        worst = fmax (worst, fabs (code - get_ramp (info, c, x, y)));
      } else {
        guint code = (guint) lround (get_ramp (info, c, x, y)) << shift;

        at[size == 2 && is_little] = (guint8) (code >> 8);
        at[size == 2 && !is_little] = (guint8) code;
      }
    }
  }
  gst_video_frame_unmap (&frame);
  return worst;
}

GST_START_TEST (every_format_keeps_its_depth_and_siting)
{
  g_autoptr (TestRig) rig = test_rig_new_started (
      "flowstabilize zoom=2 lookahead=0", GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstCaps) all =
      gst_caps_normalize (gst_pad_peer_query_caps (rig->harness->srcpad, NULL));

  fail_unless (gst_caps_get_size (all) >= 38);
  for (guint i = 0; i < gst_caps_get_size (all); i++) {
    const gchar *name = gst_structure_get_string (gst_caps_get_structure (all, i), "format");
    GstVideoInfo info;

    gst_video_info_set_format (&info, gst_video_format_from_string (name), WIDTH, HEIGHT);
    info.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;

    g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
    GstBuffer *input = gst_buffer_new_allocate (NULL, info.size, NULL);
    gst_buffer_memset (input, 0, 0, info.size);
    visit_ramps (&info, input, 0);
    send (rig, gst_event_new_caps (caps));
    test_rig_flush (rig);

    g_autoptr (GstBuffer) output = test_rig_push (rig, input);
    fail_unless (output != NULL, "no frame of %s", name);
    /* It was rounded on the way in, and on the way out. */
    fail_unless (visit_ramps (&info, output, 2) < 1.3, "%s is off by %g codes", name,
        visit_ramps (&info, output, 2));
  }
}
GST_END_TEST

GST_START_TEST (a_still_input_comes_out_unchanged)
{
  static const gchar *const descriptions[] = { "flowstabilize", "flowstabilize zoom=1 lookahead=0",
    "flowstabilize zoom=1 mode=lock" };

  for (guint i = 0; i < G_N_ELEMENTS (descriptions); i++) {
    g_autoptr (TestRig) rig = test_rig_new_started (descriptions[i], GST_VIDEO_FORMAT_NV12, 96, 64);
    g_autoptr (GstBuffer) still = test_scene_new_frame (&rig->info, 0);
    g_autoptr (GPtrArray) frames = new_list ();
    GstMapInfo map;

    for (guint k = 0; k < 4; k++)
      push (rig, gst_buffer_ref (still));
    send (rig, gst_event_new_eos ());
    test_shaky_collect (rig, frames);
    fail_unless_equals_int (frames->len, 4);
    fail_unless (gst_buffer_map (still, &map, GST_MAP_READ));
    for (guint k = 0; k < frames->len; k++)
      fail_unless (gst_buffer_memcmp (frames->pdata[k], 0, map.data, map.size) == 0);
    gst_buffer_unmap (still, &map);
  }
}
GST_END_TEST

GST_START_TEST (frames_keep_their_times_and_are_uploaded_once)
{
  static const guint starts[] = { 0, 40, 70, 150, 160, 200, 290 };
  const guint count = G_N_ELEMENTS (starts) - 1;
  g_autoptr (TestRig) rig = test_rig_new_started (
      "flowstabilize name=first lookahead=3 zoom=1.2 ! patchmatchflow name=next",
      GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GPtrArray) frames = new_list ();

  for (guint i = 0; i < count; i++) {
    GstBuffer *buffer = test_scene_new_frame (&rig->info, i);

    GST_BUFFER_PTS (buffer) = starts[i] * GST_MSECOND;
    GST_BUFFER_DURATION (buffer) = (starts[i + 1] - starts[i]) * GST_MSECOND;
    push (rig, buffer);
    fail_unless_equals_int (gst_harness_buffers_received (rig->harness), MAX (i, 2) - 2);
  }
  send (rig, gst_event_new_eos ());
  test_shaky_collect (rig, frames);
  fail_unless_equals_int (frames->len, count);
  for (guint i = 0; i < count; i++) {
    fail_unless_equals_uint64 (GST_BUFFER_PTS (frames->pdata[i]), starts[i] * GST_MSECOND);
    fail_unless_equals_uint64 (
        GST_BUFFER_DURATION (frames->pdata[i]), (starts[i + 1] - starts[i]) * GST_MSECOND);
  }
  fail_unless_equals_uint64 (test_get_stat (rig->bin, "first", "frames"), count);
  fail_unless (test_get_stat (rig->bin, "first", "uploads") <= count);
  fail_unless_equals_uint64 (test_get_stat (rig->bin, "next", "uploads"), 0);
}
GST_END_TEST

GST_START_TEST (the_lookahead_is_latency_and_room_in_the_pool)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started ("flowstabilize lookahead=5", GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  guint least;

  fail_unless_equals_uint64 (gst_harness_query_latency (rig->harness), 5 * TEST_SCENE_INTERVAL);
  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &least, NULL);
  fail_unless (least > 5);
}
GST_END_TEST

/* Writes a letter for each thing that leaves: a frame's number, or an event's initial. */
static GstPadProbeReturn
note (GstPad *pad, GstPadProbeInfo *info, gpointer text)
{
  if (GST_PAD_PROBE_INFO_TYPE (info) & GST_PAD_PROBE_TYPE_BUFFER)
    g_string_append_c (text, (gchar) ('0' + GST_BUFFER_PTS (info->data) / TEST_SCENE_INTERVAL));
  else
    g_string_append_c (text, GST_EVENT_TYPE_NAME (info->data)[0]);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (events_keep_their_place_among_the_frames)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (TestRig) rig = test_rig_new_started (
      "flowstabilize lookahead=3 zoom=1.2", GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstSegment segment;

  gst_pad_add_probe (rig->harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note, text, NULL);
  push_scene (rig, 0, 2);
  send (rig, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "title", NULL)));
  push_scene (rig, 2, 1);
  fail_unless_equals_string (text->str, "");
  test_rig_set_format (rig, GST_VIDEO_FORMAT_RGB, 33, 21);
  fail_unless_equals_string (text->str, "01t2c");

  push_scene (rig, 3, 2);
  send (rig, gst_event_new_gap (5 * TEST_SCENE_INTERVAL, TEST_SCENE_INTERVAL));
  push_scene (rig, 6, 1);
  gst_pad_peer_query (rig->harness->srcpad, drain);
  fail_unless_equals_string (text->str, "01t2c34g6");

  /* A seek without a flush loses nothing, and one with a flush all that was held. */
  push_scene (rig, 7, 1);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.base = GST_SECOND;
  send (rig, gst_event_new_segment (&segment));
  push_scene (rig, 0, 2);
  test_rig_flush (rig);
  push_scene (rig, 8, 2);
  send (rig, gst_event_new_eos ());
  fail_unless_equals_string (text->str, "01t2c34g67ss89e");
}
GST_END_TEST

GST_START_TEST (geometric_metas_are_dropped_and_others_kept)
{
  g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-ntp");

  for (guint zoom = 1; zoom <= 2; zoom++) {
    g_autofree gchar *description =
        g_strdup_printf ("patchmatchflow ! flowstabilize lookahead=0 zoom=%u", zoom);
    g_autoptr (TestRig) rig =
        test_rig_new_started (description, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
    GstBuffer *input = test_scene_new_frame (&rig->info, 0);

    gst_buffer_add_video_region_of_interest_meta (input, "face", 30, 20, 8, 8);
    gst_buffer_add_ocl_vision_detection_meta (input);
    gst_buffer_add_reference_timestamp_meta (input, clock, 7, 1);

    g_autoptr (GstBuffer) output = test_rig_push (rig, input);
    fail_unless (gst_buffer_get_ocl_vision_flow_meta (output) == NULL);
    fail_unless (gst_buffer_get_video_region_of_interest_meta (output) == NULL);
    fail_unless (gst_buffer_get_ocl_vision_detection_meta (output, 0) == NULL);
    fail_unless_equals_int (
        gst_buffer_get_n_meta (output, GST_REFERENCE_TIMESTAMP_META_API_TYPE), 1);
  }
}
GST_END_TEST

GST_START_TEST (the_smallest_frames_pass)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 40 }, { 130, 1 } };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (sizes); i++) {
    g_autoptr (TestRig) rig = test_rig_new_started (
        i % 2 ? "flowstabilize lookahead=1 mode=lock" : "flowstabilize lookahead=1",
        GST_VIDEO_FORMAT_NV12, sizes[i / 2][0], sizes[i / 2][1]);

    push_scene (rig, 0, 4);
    fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 3);
  }
}
GST_END_TEST

GST_START_TEST (a_short_buffer_is_an_error_or_passes_through)
{
  for (guint passes = 0; passes < 2; passes++) {
    g_autoptr (TestRig) rig = test_rig_new_started (
        passes ? "flowstabilize lookahead=1 on-error=passthrough" : "flowstabilize lookahead=1",
        GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);

    push_scene (rig, 0, 2);
    fail_unless_equals_int (
        gst_harness_push (rig->harness, gst_buffer_new_allocate (NULL, 9, NULL)),
        passes ? GST_FLOW_OK : GST_FLOW_ERROR);

    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_says (complaints, "A buffer has 9 bytes");
    if (passes) {
      push_scene (rig, 3, 3);
      fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 5);
    }
  }
}
GST_END_TEST

TEST_GST_MAIN (flowstabilize, every_format_keeps_its_depth_and_siting,
    a_still_input_comes_out_unchanged, frames_keep_their_times_and_are_uploaded_once,
    the_lookahead_is_latency_and_room_in_the_pool, events_keep_their_place_among_the_frames,
    geometric_metas_are_dropped_and_others_kept, the_smallest_frames_pass,
    a_short_buffer_is_an_error_or_passes_through)
