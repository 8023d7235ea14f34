/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `missed` in `stats` counts the frames that were lost upstream, and nothing else. */
#include "tests/support/chain.h"

#define PERIOD TEST_SCENE_INTERVAL

static TestRig *
start_rig (void)
{
  return test_rig_new_started (
      "patchmatchflow name=flow", GST_VIDEO_FORMAT_GRAY8, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
}

static void
push_at (TestRig *rig, GstClockTime pts, GstClockTime duration, GstBufferFlags flags)
{
  GstBuffer *frame = test_scene_new_frame (&rig->info, 0);

  GST_BUFFER_PTS (frame) = pts;
  GST_BUFFER_DURATION (frame) = duration;
  GST_BUFFER_FLAG_SET (frame, flags);
  frame = test_rig_push (rig, frame);
  gst_clear_buffer (&frame);
}

static void
set_rate (TestRig *rig, gint numerator, gint denominator)
{
  rig->info.fps_n = numerator;
  rig->info.fps_d = denominator;
  gst_harness_set_src_caps (rig->harness, gst_video_info_to_caps (&rig->info));
}

#define check_missed(rig, count) \
  fail_unless_equals_uint64 (test_get_stat ((rig)->bin, "flow", "missed"), count)

GST_START_TEST (all_that_a_leaky_queue_loses)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc num-buffers=200 ! video/x-raw,width=64,height=48,framerate=30000/1001 ! "
      "queue leaky=downstream max-size-buffers=1 ! patchmatchflow name=flow ! "
      "identity sleep-time=50000 ! fakesink");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  test_pipeline_wait_for_end (pipeline);

  const guint64 frames = test_get_stat (pipeline, "flow", "frames");
  fail_unless (frames < 200);
  fail_unless_equals_uint64 (test_get_stat (pipeline, "flow", "missed"), 200 - frames);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (holes_in_a_steady_stream)
{
  g_autoptr (TestRig) rig = start_rig ();

  /* As Matroska stores 30 frames a second. */
  set_rate (rig, 30, 1);
  for (guint i = 0; i < 200; i++) {
    if (i % 3 == 1 && i != 4 && i != 100)
      push_at (rig, (i * 1000 + 15) / 30 * GST_MSECOND, 33 * GST_MSECOND, 0);
  }
  check_missed (rig, 134);
}
GST_END_TEST

GST_START_TEST (frames_before_the_first_if_they_are_numbered)
{
  g_autoptr (TestRig) rig = start_rig ();
  GstBuffer *frame = test_scene_new_frame (&rig->info, 7);

  GST_BUFFER_OFFSET (frame) = 7;
  GST_BUFFER_OFFSET_END (frame) = 8;
  GST_BUFFER_FLAG_SET (frame, GST_BUFFER_FLAG_DISCONT);
  gst_buffer_unref (test_rig_push (rig, frame));
  check_missed (rig, 7);
}
GST_END_TEST

GST_START_TEST (none_across_seeks_and_gaps)
{
  g_autoptr (TestRig) rig = start_rig ();
  GstSegment segment;

  push_at (rig, 5 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);
  test_rig_flush (rig);
  push_at (rig, 50 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);
  gst_harness_push_event (rig->harness, gst_event_new_gap (51 * PERIOD, 9 * PERIOD));
  push_at (rig, 60 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = 90 * PERIOD;
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  push_at (rig, 90 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);
  push_at (rig, GST_CLOCK_TIME_NONE, PERIOD, 0);
  push_at (rig, 92 * PERIOD, PERIOD, 0);

  segment.start = 100 * PERIOD;
  segment.flags = GST_SEGMENT_FLAG_TRICKMODE | GST_SEGMENT_FLAG_TRICKMODE_KEY_UNITS;
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  push_at (rig, 100 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);
  push_at (rig, 130 * PERIOD, PERIOD, GST_BUFFER_FLAG_DISCONT);
  check_missed (rig, 0);
}
GST_END_TEST

GST_START_TEST (none_at_a_variable_rate)
{
  g_autoptr (TestRig) rig = start_rig ();
  GstClockTime pts = 0;

  /* First the durations say so, then the caps. */
  for (guint i = 0; i < 20; pts += (1 + i++ % 4) * PERIOD)
    push_at (rig, pts, (1 + i % 4) * PERIOD, 0);
  set_rate (rig, 0, 1);
  for (guint i = 0; i < 20; pts += (1 + i++ % 4) * PERIOD)
    push_at (rig, pts, PERIOD, 0);
  check_missed (rig, 0);
}
GST_END_TEST

GST_START_TEST (none_from_jitter)
{
  g_autoptr (TestRig) rig = start_rig ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 300; i++)
    push_at (rig, i * PERIOD + g_rand_int_range (random, 0, PERIOD), PERIOD, 0);
  check_missed (rig, 0);

  push_at (rig, 300 * PERIOD, PERIOD, 0);
  push_at (rig, 304 * PERIOD + PERIOD / 3, PERIOD, GST_BUFFER_FLAG_DISCONT);
  check_missed (rig, 3);
}
GST_END_TEST

GST_START_TEST (none_that_the_element_drops_itself)
{
  g_autoptr (TestRig) rig = start_rig ();

  push_at (rig, 0, PERIOD, 0);
  gst_harness_push_upstream_event (
      rig->harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 5 * PERIOD, 0));
  for (guint i = 1; i < 20; i++)
    push_at (rig, i * PERIOD, PERIOD, 0);
  fail_unless (test_get_stat (rig->bin, "flow", "dropped") > 0);
  check_missed (rig, 0);
}
GST_END_TEST

TEST_GST_MAIN (missed, all_that_a_leaky_queue_loses, holes_in_a_steady_stream,
    frames_before_the_first_if_they_are_numbered, none_across_seeks_and_gaps,
    none_at_a_variable_rate, none_from_jitter, none_that_the_element_drops_itself)
