/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* flowinterpolate's timeline. Each frame is flat, and as bright as its time in steps of 4 ms, so an
 * output's level tells the time that it shows. */
#include "tests/support/rig.h"

#define SIDE 16
#define MS GST_MSECOND
#define LEVEL_TIME (4 * MS)

static TestRig *
start (const gchar *properties, const gchar *rate)
{
  g_autofree gchar *description =
      g_strdup_printf ("flowinterpolate name=subject %s ! capsfilter name=caps caps=video/x-raw%s",
          properties, rate);

  return test_rig_new_started (description, GST_VIDEO_FORMAT_GRAY8, SIDE, SIDE);
}

static void
push_level (TestRig *rig, GstClockTime pts, GstClockTime duration, guint level)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, rig->info.size, NULL);

  gst_buffer_memset (buffer, 0, (guint8) level, rig->info.size);
  GST_BUFFER_PTS (buffer) = pts;
  GST_BUFFER_DURATION (buffer) = duration;
  fail_unless_equals_int (gst_pad_push (rig->harness->srcpad, buffer), GST_FLOW_OK);
}

/* At the rig's 25 frames a second. */
static void
push_frames (TestRig *rig, gint first, gint last)
{
  for (gint i = first, step = last < first ? -1 : 1; i != last + step; i += step)
    push_level (rig, 40 * MS * i, 40 * MS, 10 * i);
}

static void
send (TestRig *rig, GstEvent *event)
{
  fail_unless (gst_harness_push_event (rig->harness, event));
}

static void
expect (TestRig *rig, GstClockTime pts, GstClockTime duration, gdouble level)
{
  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (rig->harness);
  guint8 ours;

  fail_unless (buffer != NULL, "no frame at %" GST_TIME_FORMAT, GST_TIME_ARGS (pts));
  fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), pts);
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (buffer), duration);
  gst_buffer_extract (buffer, 0, &ours, 1);
  fail_unless (ABS (ours - level) <= 0.51, "the level at %" GST_TIME_FORMAT " is %d, not %g",
      GST_TIME_ARGS (pts), ours, level);
}

/* Frames of @step from @first to before @end, at the @speed given; the level stops at @top. */
static void
expect_run (TestRig *rig, guint first, guint end, guint step, gdouble speed, gdouble top)
{
  for (guint time = first; time < end; time += step)
    expect (rig, time * MS, step * MS, MIN (time * speed * MS / LEVEL_TIME, top));
}

static void
expect_no_more (TestRig *rig)
{
  fail_unless_equals_int (gst_harness_buffers_in_queue (rig->harness), 0);
}

static GstEvent *
pull_last (TestRig *rig, GstEvent *(*pull) (GstHarness *), GstEventType type)
{
  GstEvent *last = NULL;

  for (GstEvent *event; (event = pull (rig->harness)) != NULL; gst_event_unref (event)) {
    if (GST_EVENT_TYPE (event) == type)
      gst_event_replace (&last, event);
  }
  fail_unless (last != NULL, "no %s event", gst_event_type_get_name (type));
  return last;
}

GST_START_TEST (any_ratio_of_rates_fills_the_input_s_time)
{
  static const gint rates[][3] = { { 60000, 1001, 24 }, { 24, 1, 10 }, { 10, 1, 4 },
    { 25, 1, 10 } };

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    g_autofree gchar *rate = g_strdup_printf (",framerate=%d/%d", rates[i][0], rates[i][1]);
    g_autoptr (TestRig) rig = start ("", rates[i][0] == 25 ? "" : rate);

    push_frames (rig, 2, 11);
    send (rig, gst_event_new_eos ());
    for (gint n = 0; n < rates[i][2]; n++) {
      GstClockTime pts = 80 * MS + GST_SECOND * n * rates[i][1] / rates[i][0];
      GstClockTime end = 80 * MS + GST_SECOND * (n + 1) * rates[i][1] / rates[i][0];
      /* Within a millisecond of an input, it is that input. */
      GstClockTime shown =
          (pts + MS) % (40 * MS) <= 2 * MS ? (pts + MS) / (40 * MS) * 40 * MS : pts;

      expect (rig, pts, end - pts, MIN ((gdouble) shown / LEVEL_TIME, 110));
    }
    expect_no_more (rig);
  }
}
GST_END_TEST

GST_START_TEST (rounded_timestamps_still_fall_on_the_inputs)
{
  g_autoptr (TestRig) rig = start ("", ",framerate=30/1");

  for (guint i = 0; i < 6; i++)
    push_level (rig, (100 * i + 1) / 3 * MS, 33 * MS, i % 2 * 255);
  send (rig, gst_event_new_eos ());
  for (guint i = 0; i < 6; i++)
    expect (rig, GST_SECOND * i / 30, GST_SECOND * (i + 1) / 30 - GST_SECOND * i / 30, i % 2 * 255);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (a_variable_rate_is_followed_and_a_pause_stands)
{
  static const guint times[] = { 0, 20, 100, 132, 132, 200, 1000 };
  g_autoptr (TestRig) rig = start ("", ",framerate=50/1");

  rig->info.fps_n = 0;
  gst_harness_set_src_caps (rig->harness, gst_video_info_to_caps (&rig->info));
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    push_level (rig, times[i] * MS, times[i] == 1000 ? 20 * MS : GST_CLOCK_TIME_NONE, times[i] / 4);
  send (rig, gst_event_new_eos ());
  expect_run (rig, 0, 1000, 20, 1, 50);
  expect (rig, GST_SECOND, 20 * MS, 250);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (frames_without_timestamps_follow_the_caps)
{
  g_autoptr (TestRig) rig = start ("", ",framerate=50/1");

  for (guint i = 0; i < 3; i++)
    push_level (rig, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, 10 * i);
  send (rig, gst_event_new_eos ());
  expect_run (rig, 0, 120, 20, 1, 20);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (new_caps_keep_the_beat_and_a_gap_or_a_jump_starts_afresh)
{
  g_autoptr (TestRig) rig = start ("", ",framerate=50/1");
  g_autoptr (GstCaps) faster = gst_caps_from_string ("video/x-raw,framerate=125/1");

  push_frames (rig, 0, 2);
  test_rig_set_format (rig, GST_VIDEO_FORMAT_GRAY8, 2 * SIDE, SIDE);
  expect_run (rig, 0, 120, 20, 1, 20);
  push_frames (rig, 3, 5);
  expect_run (rig, 120, 160, 20, 1, 50);
  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "caps::caps", faster, NULL);
  push_frames (rig, 6, 6);
  send (rig, gst_event_new_gap (280 * MS, 9 * GST_SECOND));
  expect_run (rig, 160, 280, 8, 1, 60);

  push_level (rig, 9283 * MS, 8 * MS, 7);
  push_frames (rig, 1, 1);
  send (rig, gst_event_new_eos ());
  expect (rig, 9283 * MS, 8 * MS, 7);
  expect_run (rig, 40, 80, 8, 1, 10);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (reverse_playback_runs_backwards)
{
  g_autoptr (TestRig) rig = start ("", ",framerate=50/1");
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = 160 * MS;
  send (rig, gst_event_new_segment (&segment));
  push_frames (rig, 3, 0);
  send (rig, gst_event_new_eos ());
  for (gint time = 120; time >= 0; time -= 20)
    expect (rig, time * MS, 20 * MS, time / 4.0);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (slow_motion_stretches_seeks_segments_and_frames)
{
  g_autoptr (TestRig) rig = start ("rate=0.25", "");
  const GstSegment *sent;
  GstSegment segment;
  gint64 from, to;

  push_frames (rig, 0, 3);
  expect_run (rig, 0, 320, 40, 0.25, 30);

  GstEvent *seek = gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
      1600 * MS, GST_SEEK_TYPE_SET, 2000 * MS);
  guint32 number = gst_event_get_seqnum (seek);
  gst_harness_push_upstream_event (rig->harness, seek);
  g_autoptr (GstEvent) asked = pull_last (rig, gst_harness_try_pull_upstream_event, GST_EVENT_SEEK);
  gst_event_parse_seek (asked, NULL, NULL, NULL, NULL, &from, NULL, &to);
  fail_unless (from == 400 * MS && to == 500 * MS && gst_event_get_seqnum (asked) == number);

  test_rig_flush (rig);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = from;
  segment.stop = to;
  send (rig, gst_event_new_segment (&segment));
  push_frames (rig, 9, 13);
  send (rig, gst_event_new_eos ());
  g_autoptr (GstEvent) event = pull_last (rig, gst_harness_try_pull_event, GST_EVENT_SEGMENT);
  gst_event_parse_segment (event, &sent);
  fail_unless (sent->start == 1600 * MS && sent->time == 1600 * MS && sent->stop == 2000 * MS);
  expect_run (rig, 1600, 2000, 40, 0.25, 255);
  expect_no_more (rig);
}
GST_END_TEST

static GstPadProbeReturn
answer_times (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstQuery *query = info->data;

  if (GST_QUERY_TYPE (query) == GST_QUERY_DURATION)
    gst_query_set_duration (query, GST_FORMAT_TIME, 10 * GST_SECOND);
  else if (GST_QUERY_TYPE (query) == GST_QUERY_POSITION)
    gst_query_set_position (query, GST_FORMAT_TIME, GST_SECOND);
  else
    return GST_PAD_PROBE_OK;
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST (queries_are_answered_in_the_output_s_time)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started ("flowinterpolate rate=0.5", GST_VIDEO_FORMAT_GRAY8, SIDE, SIDE);
  gint64 time;

  gst_pad_add_probe (
      rig->harness->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_times, NULL, NULL);
  fail_unless (gst_pad_peer_query_duration (rig->harness->sinkpad, GST_FORMAT_TIME, &time));
  fail_unless_equals_int64 (time, 20 * GST_SECOND);
  fail_unless (gst_pad_peer_query_position (rig->harness->sinkpad, GST_FORMAT_TIME, &time));
  fail_unless_equals_int64 (time, 2 * GST_SECOND);
}
GST_END_TEST

GST_START_TEST (the_latency_is_two_frames)
{
  g_autoptr (TestRig) rig = start ("", ",framerate=50/1");

  fail_unless_equals_uint64 (gst_harness_query_latency (rig->harness), 80 * MS);
  push_frames (rig, 0, 1);
  expect_no_more (rig);
  push_frames (rig, 2, 2);
  expect_run (rig, 0, 40, 20, 1, 255);
  expect_no_more (rig);
}
GST_END_TEST

GST_START_TEST (a_frame_that_would_be_late_is_a_repeat)
{
  g_autoptr (TestRig) rig = start ("rate=0.5", "");

  push_frames (rig, 0, 2);
  expect_run (rig, 0, 80, 40, 0.5, 255);
  gst_harness_push_upstream_event (
      rig->harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 50 * MS, 40 * MS));
  push_frames (rig, 3, 4);
  expect_run (rig, 80, 160, 40, 0.5, 10);
  expect_run (rig, 160, 240, 40, 0.5, 255);
}
GST_END_TEST

TEST_GST_MAIN (flowinterpolate_times, any_ratio_of_rates_fills_the_input_s_time,
    rounded_timestamps_still_fall_on_the_inputs, a_variable_rate_is_followed_and_a_pause_stands,
    frames_without_timestamps_follow_the_caps,
    new_caps_keep_the_beat_and_a_gap_or_a_jump_starts_afresh, reverse_playback_runs_backwards,
    slow_motion_stretches_seeks_segments_and_frames, queries_are_answered_in_the_output_s_time,
    the_latency_is_two_frames, a_frame_that_would_be_late_is_a_repeat)
