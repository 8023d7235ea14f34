/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pacer between a simulated camera and sink, on a clock that the test turns. */
#include "gst/base/gstoclvisionpacer.h"
#include "tests/support/rig.h"

#define INTERVAL (GST_SECOND / 30)
#define N_FRAMES 300

/* A video sink's defaults. */
#define PROCESSING_DEADLINE (20 * GST_MSECOND)
#define MAX_LATENESS (5 * GST_MSECOND)

typedef struct
{
  GstClockTime work; /* of the analyser */
  GstClockTime later_work; /* of an element downstream that reports no latency */
  GstClockTime camera_delay; /* beyond what the camera admits to */
  gboolean sink_is_free; /* it shows frames as they come, and sends no QoS */
} Scenario;

typedef struct
{
  guint passed, shown;
  GstClockTime latency; /* the analyser's */
} Outcome;

static GstClockTime
query_latency (GstOclVisionPacer *pacer)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime min, max;

  gst_query_set_latency (query, TRUE, INTERVAL, 2 * INTERVAL);
  gst_ocl_vision_pacer_add_latency (pacer, query);
  gst_query_parse_latency (query, NULL, &min, &max);
  fail_unless_equals_uint64 (max - min, INTERVAL);
  return min;
}

static void
send_upstream (GstHarness *harness, GstOclVisionPacer *pacer, GstEvent *event)
{
  gst_ocl_vision_pacer_watch_event (pacer, event);
  gst_harness_push_upstream_event (harness, event);
}

/* One thread does it all, so the camera's frames wait while the analyser works or the sink waits.
 */
static Outcome
simulate (Scenario scenario)
{
  GstHarness *harness = gst_harness_new ("identity");
  GstOclVisionPacer *pacer = gst_ocl_vision_pacer_new (GST_BASE_TRANSFORM (harness->element));
  GstClockTime now = 0, latency = 0;
  Outcome outcome = { 0 };

  g_object_set (harness->element, "qos", TRUE, NULL);
  gst_harness_set_src_caps_str (harness, "video/x-raw");
  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *buffer = gst_buffer_new ();
    GstClockTime pts = GST_BUFFER_PTS (buffer) = i * INTERVAL;

    now = MAX (now, pts + INTERVAL + scenario.camera_delay);
    gst_harness_set_time (harness, now);
    gst_ocl_vision_pacer_judge (pacer, buffer, 0);
    fail_unless_equals_int (gst_harness_push (harness, buffer), GST_FLOW_OK);
    if (gst_harness_buffers_received (harness) == outcome.passed)
      continue;

    outcome.passed++;
    gst_ocl_vision_pacer_record (pacer, scenario.work);
    now += scenario.work + scenario.later_work;
    latency = query_latency (pacer) + PROCESSING_DEADLINE;
    send_upstream (harness, pacer, gst_event_new_latency (latency));
    if (scenario.sink_is_free)
      continue;

    GstClockTimeDiff lateness = GST_CLOCK_DIFF (pts + latency, now);
    outcome.shown += lateness <= MAX_LATENESS;
    now = MAX (now, pts + latency);
    send_upstream (harness, pacer,
        gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, MAX (lateness, -(gint64) pts), pts));
  }
  outcome.latency = latency - INTERVAL - PROCESSING_DEADLINE;
  gst_ocl_vision_pacer_free (pacer);
  gst_harness_teardown (harness);
  return outcome;
}

GST_START_TEST (slow_work_shows_what_it_can)
{
  static const Scenario scenarios[] = { { 45 * GST_MSECOND }, { 90 * GST_MSECOND },
    { 310 * GST_MSECOND }, { 60 * GST_MSECOND, 20 * GST_MSECOND } };

  for (guint i = 0; i < G_N_ELEMENTS (scenarios); i++) {
    GstClockTime work = scenarios[i].work;
    guint possible = N_FRAMES / (guint) ((work + scenarios[i].later_work) / INTERVAL + 1);
    Outcome outcome = simulate (scenarios[i]);

    fail_unless (10 * outcome.shown >= 9 * possible, "scenario %u: %u shown of %u passed, of %u", i,
        outcome.shown, outcome.passed, possible);
    fail_unless (outcome.latency >= work && outcome.latency <= work + work / 2);
  }
}
GST_END_TEST

GST_START_TEST (work_that_keeps_up_drops_nothing)
{
  fail_unless_equals_int (simulate ((Scenario){ 2 * GST_MSECOND }).shown, N_FRAMES);
  fail_unless_equals_int (simulate ((Scenario){ 30 * GST_MSECOND }).shown, N_FRAMES);
}
GST_END_TEST

GST_START_TEST (a_sink_that_does_not_sync_gets_every_frame)
{
  Scenario scenario = { 90 * GST_MSECOND, .sink_is_free = TRUE };

  fail_unless_equals_int (simulate (scenario).passed, N_FRAMES);
}
GST_END_TEST

GST_START_TEST (frames_that_are_all_late_still_pass)
{
  Scenario scenario = { 45 * GST_MSECOND, .camera_delay = 60 * GST_MSECOND };

  fail_unless (simulate (scenario).passed > N_FRAMES / 6);
}
GST_END_TEST

GST_START_TEST (one_stall_is_not_latency)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("identity", NULL));
  GstOclVisionPacer *pacer = gst_ocl_vision_pacer_new (GST_BASE_TRANSFORM (element));

  for (guint i = 0; i < 20; i++)
    gst_ocl_vision_pacer_record (pacer, i == 10 ? GST_SECOND : 8 * GST_MSECOND);
  fail_unless_equals_uint64 (query_latency (pacer), INTERVAL + 10 * GST_MSECOND);
  gst_ocl_vision_pacer_free (pacer);
}
GST_END_TEST

TEST_GST_MAIN (pacer, slow_work_shows_what_it_can, work_that_keeps_up_drops_nothing,
    a_sink_that_does_not_sync_gets_every_frame, frames_that_are_all_late_still_pass,
    one_stall_is_not_latency)
