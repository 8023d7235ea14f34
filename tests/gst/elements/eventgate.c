/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* eventgate beside a visionevents, with either branch as far ahead of the other as can be. */
#include "tests/support/results.h"

#include <glib/gstdio.h>
#include <gst/app/app.h>

/* Twenty seconds, with a key frame at each. Objects appear at 5.5, 7.2 and 15 s. */
#define FRAMES 200
#define GOP 10
#define INTERVAL (GST_SECOND / 10)
#define FRAME_BYTES 1000
#define IS_EVENT(frame) ((frame) == 55 || (frame) == 72 || (frame) == 150)

#define ROLLS "pre-roll=1 post-roll=0.5 triggers=appear"
#define CLIPS "40-77 140-155"

#define VIDEO \
  "appsrc name=video format=time max-bytes=0 caps=video/x-vp8,width=64,height=64,framerate=10/1"
#define ANALYSIS \
  "appsrc name=frames format=time max-bytes=0 " \
  "caps=video/x-raw,format=GRAY8,width=16,height=16,framerate=10/1 ! " \
  "visionevents name=events trust-ids=true ! appsink name=analysed sync=false async=false"
#define TIMEOUT (60 * GST_SECOND)

typedef struct
{
  GstElement *pipeline;
  GstAppSrc *video, *frames;
  GstAppSink *analysed;
} Branches;

static Branches G_GNUC_PRINTF (1, 2) start (const gchar *gate, ...)
{
  va_list arguments;

  va_start (arguments, gate);
  g_autofree gchar *middle = g_strdup_vprintf (gate, arguments);
  va_end (arguments);

  g_autofree gchar *description = g_strconcat (VIDEO " ! ", middle, " " ANALYSIS, NULL);
  GstElement *pipeline =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);

  fail_unless (pipeline != NULL, "%s", description);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return (Branches){ pipeline, GST_APP_SRC (gst_bin_get_by_name (GST_BIN (pipeline), "video")),
    GST_APP_SRC (gst_bin_get_by_name (GST_BIN (pipeline), "frames")),
    GST_APP_SINK (gst_bin_get_by_name (GST_BIN (pipeline), "analysed")) };
}

static void
stop (Branches *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->video);
  gst_object_unref (self->frames);
  gst_object_unref (self->analysed);
  gst_object_unref (self->pipeline);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Branches, stop)

static GstBuffer *
new_frame (guint index)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, FRAME_BYTES, NULL);

  gst_buffer_memset (buffer, 0, (guint8) index, FRAME_BYTES);
  GST_BUFFER_PTS (buffer) = index * INTERVAL;
  GST_BUFFER_DURATION (buffer) = INTERVAL;
  return buffer;
}

static void
push_video (Branches *self, guint first, guint end)
{
  for (guint i = first; i < end; i++) {
    GstBuffer *buffer = new_frame (i);

    if (i % GOP != 0)
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
    gst_app_src_push_buffer (self->video, buffer);
  }
}

/* Returns when the gate has taken them all. */
static void
send_video (Branches *self)
{
  push_video (self, 0, FRAMES);
  gst_app_src_end_of_stream (self->video);
  while (gst_app_src_get_current_level_bytes (self->video) > 0)
    g_usleep (1000);
}

static void
analyse (Branches *self, guint first, guint end)
{
  for (guint i = first; i < end; i++) {
    GstBuffer *buffer = new_frame (i);

    if (IS_EVENT (i))
      gst_buffer_add_video_region_of_interest_meta (buffer, "cat", 2, 2, 8, 8)->id = (gint) i;
    gst_app_src_push_buffer (self->frames, buffer);

    g_autoptr (GstSample) sample = gst_app_sink_try_pull_sample (self->analysed, TIMEOUT);
    fail_unless (sample != NULL, "the analysis does not run");
  }
  if (end == FRAMES)
    gst_app_src_end_of_stream (self->frames);
}

/* The frames that reach the sink `out` up to the end, as ranges. Takes at most @limit. */
static gchar *
take_ranges (GstElement *pipeline, guint limit)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  GString *ranges = g_string_new (NULL);
  guint8 last = 0, index;

  for (GstSample *sample;
       limit-- > 0 && (sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), TIMEOUT));) {
    gst_buffer_extract (gst_sample_get_buffer (sample), 0, &index, 1);
    if (ranges->len == 0)
      g_string_append_printf (ranges, "%u", index);
    else if (index != last + 1)
      g_string_append_printf (ranges, "-%u %u", last, index);
    last = index;
    gst_sample_unref (sample);
  }
  if (ranges->len > 0)
    g_string_append_printf (ranges, "-%u", last);
  return g_string_free (ranges, FALSE);
}

static void
expect_ranges (GstElement *pipeline, guint limit, const gchar *expected)
{
  g_autofree gchar *ranges = take_ranges (pipeline, limit);

  fail_unless_equals_string (ranges, expected);
}

/* The warnings up to the end of the stream, or up to and with the first error. */
static gchar *
wait_for_end (Branches *self)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->pipeline);
  GString *text = g_string_new (NULL);

  for (GstMessageType type = GST_MESSAGE_WARNING; type == GST_MESSAGE_WARNING;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, TIMEOUT, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    g_autoptr (GError) error = NULL;

    fail_unless (message != NULL, "the stream does not end");
    type = GST_MESSAGE_TYPE (message);
    if (type == GST_MESSAGE_EOS)
      break;
    gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error, NULL);
    g_string_append_printf (text, "%s: %s\n", GST_MESSAGE_TYPE_NAME (message), error->message);
  }
  return g_string_free (text, FALSE);
}

static gchar *
run_to_end (Branches *self)
{
  analyse (self, 0, FRAMES);
  send_video (self);
  return wait_for_end (self);
}

GST_START_TEST (the_analysis_is_ahead)
{
  g_auto (Branches) branches = start ("eventgate " ROLLS " ! appsink name=out sync=false");

  analyse (&branches, 0, FRAMES);
  send_video (&branches);
  expect_ranges (branches.pipeline, FRAMES, CLIPS);
}
GST_END_TEST

GST_START_TEST (the_analysis_is_behind)
{
  g_auto (Branches) branches =
      start ("eventgate events-from=events " ROLLS " ! appsink name=out sync=false");

  send_video (&branches);
  analyse (&branches, 0, 56);
  expect_ranges (branches.pipeline, 21, "40-60");
  analyse (&branches, 56, FRAMES);
  expect_ranges (branches.pipeline, FRAMES, "61-77 140-155");
}
GST_END_TEST

GST_START_TEST (memory_is_bounded)
{
  g_auto (Branches) branches =
      start ("eventgate max-size-bytes=100000 " ROLLS " ! appsink name=out sync=false");

  send_video (&branches);
  analyse (&branches, 0, FRAMES);
  expect_ranges (branches.pipeline, FRAMES, "140-155");

  g_autofree gchar *complaints = wait_for_end (&branches);
  fail_unless_equals_int (test_count_text (complaints, "warning: Clips may lack their start"), 1);
}
GST_END_TEST

GST_START_TEST (a_closed_gate_does_not_hold_up_the_start)
{
  static const gchar *const ends[] = { "fakesink", "queue ! matroskamux ! fakesink",
    "splitmuxsink muxer=matroskamux sink=fakesink" };

  for (guint i = 0; i < G_N_ELEMENTS (ends); i++) {
    g_auto (Branches) branches = start ("eventgate ! %s", ends[i]);

    /* An appsink gives out samples only while it plays. */
    analyse (&branches, 0, 2);
  }
}
GST_END_TEST

GST_START_TEST (a_branch_that_links_late_gets_the_clips)
{
  g_auto (Branches) branches =
      start ("eventgate " ROLLS " ! decodebin caps=video/x-vp8 ! appsink name=out sync=false");

  send_video (&branches);
  analyse (&branches, 0, 2);
  fail_unless_equals_int (
      gst_element_get_state (branches.pipeline, NULL, NULL, TIMEOUT), GST_STATE_CHANGE_SUCCESS);
  analyse (&branches, 2, FRAMES);
  expect_ranges (branches.pipeline, FRAMES, CLIPS);
}
GST_END_TEST

GST_START_TEST (time_may_jump_back_without_a_flush)
{
  for (guint video_leads = 0; video_leads < 2; video_leads++) {
    g_auto (Branches) branches = start ("eventgate " ROLLS " ! appsink name=out sync=false");

    if (video_leads) {
      push_video (&branches, 100, 153);
      send_video (&branches);
    }
    analyse (&branches, 100, 153);
    /* The object of frame 150 is forgotten by the time that frame comes again. */
    analyse (&branches, 0, FRAMES);
    if (!video_leads) {
      push_video (&branches, 100, 153);
      send_video (&branches);
    }
    expect_ranges (branches.pipeline, FRAMES, "140-152 " CLIPS);
  }
}
GST_END_TEST

GST_START_TEST (an_analysis_without_timestamps_is_a_warning)
{
  g_auto (Branches) branches = start ("eventgate ! fakesink");

  for (guint i = 0; i < 3; i++) {
    gst_app_src_push_buffer (branches.frames, gst_buffer_new_allocate (NULL, FRAME_BYTES, NULL));
    gst_sample_unref (gst_app_sink_pull_sample (branches.analysed));
  }

  g_autofree gchar *complaints = run_to_end (&branches);
  fail_unless_equals_int (test_count_text (complaints, "without timestamps"), 1);
}
GST_END_TEST

GST_START_TEST (a_flush_forgets_frames_and_events)
{
  g_auto (Branches) branches = start ("eventgate " ROLLS " ! appsink name=out sync=false");

  analyse (&branches, 50, 60);
  for (guint i = 0; i < 2; i++) {
    GstElement *source = GST_ELEMENT (i == 0 ? branches.video : branches.frames);

    gst_element_send_event (source, gst_event_new_flush_start ());
    gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  }
  analyse (&branches, 100, FRAMES);
  send_video (&branches);
  expect_ranges (branches.pipeline, FRAMES, "140-155");
}
GST_END_TEST

/* Also removes the file. */
static void
expect_clip (const gchar *folder, const gchar *name, const gchar *expected)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *description = g_strdup_printf (
      "filesrc location=\"%s\" ! matroskademux ! appsink name=out sync=false", path);
  g_autoptr (GstElement) player = gst_parse_launch (description, NULL);

  fail_unless (gst_element_set_state (player, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE);
  expect_ranges (player, FRAMES, expected);
  gst_element_set_state (player, GST_STATE_NULL);
  g_unlink (path);
}

GST_START_TEST (each_clip_is_a_new_file)
{
  g_autofree gchar *folder = g_dir_make_tmp ("clips-XXXXXX", NULL);

  for (guint limit = 0; limit <= 2; limit += 2) {
    g_auto (Branches) branches = start (
        "eventgate " ROLLS " max-duration=%u location=\"%s/%%02d.mkv\" ! fakesink", limit, folder);
    g_autofree gchar *complaints = run_to_end (&branches);

    fail_unless_equals_string (complaints, "");
  }
  expect_clip (folder, "01.mkv", "40-77");
  expect_clip (folder, "02.mkv", "140-155");
  expect_clip (folder, "01-2.mkv", "40-59");
  expect_clip (folder, "02-2.mkv", "60-77");
  expect_clip (folder, "03.mkv", "140-155");
  fail_unless (g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (a_failing_disk_only_warns)
{
  g_auto (Branches) branches =
      start ("eventgate " ROLLS " location=/dev/null/clip.mkv ! appsink name=out sync=false");

  analyse (&branches, 0, FRAMES);
  send_video (&branches);
  expect_ranges (branches.pipeline, FRAMES, CLIPS);

  g_autofree gchar *complaints = wait_for_end (&branches);
  fail_unless_equals_int (test_count_text (complaints, "\n"), 1);
  fail_unless_says (complaints, "warning: The clip /dev/null/clip.mkv cannot be written");
}
GST_END_TEST

GST_START_TEST (a_file_that_opens_after_a_failure_is_announced)
{
  g_autofree gchar *folder = g_dir_make_tmp ("clips-XXXXXX", NULL);
  g_autofree gchar *blocked = g_build_filename (folder, "new", NULL);

  fail_unless (g_file_set_contents (blocked, "", 0, NULL));
  g_auto (Branches) branches =
      start ("eventgate " ROLLS " location=\"%s/%%d.mkv\" ! appsink name=out sync=false", blocked);
  g_autoptr (GstBus) bus = gst_element_get_bus (branches.pipeline);
  g_autoptr (GString) heard = g_string_new (NULL);

  analyse (&branches, 0, 100);
  push_video (&branches, 40, 60);
  expect_ranges (branches.pipeline, 20, "40-59");
  g_unlink (blocked);
  push_video (&branches, 60, 80);
  gst_app_src_end_of_stream (branches.video);
  expect_ranges (branches.pipeline, FRAMES, "60-77");

  for (GstMessage *message; (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ELEMENT));) {
    const GstStructure *fields = gst_message_get_structure (message);

    if (!gst_structure_has_name (fields, "visionevents"))
      g_string_append_printf (heard, "%s%s ", gst_structure_get_name (fields),
          gst_structure_has_field (fields, "location") ? "+file" : "");
    gst_message_unref (message);
  }
  fail_unless_equals_string (heard->str, "clip-start clip-end clip-start+file clip-end+file ");
  expect_clip (blocked, "2.mkv", "60-77");
  fail_unless (g_rmdir (blocked) == 0 && g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (wrong_settings_are_errors)
{
  static const gchar *const cases[][2] = {
    { "eventgate events-from=other ! fakesink", "no visionevents of that name" },
    { "eventgate ! fakesink visionevents", "has 2 visionevents" },
    { "eventgate location=clip.avi ! fakesink", "must end with .mkv" },
    { "eventgate location=%n.mkv ! fakesink", ">>>%n" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Branches) branches = start ("%s", cases[i][0]);
    g_autofree gchar *complaints = wait_for_end (&branches);

    fail_unless_says (complaints, cases[i][1]);
  }
}
GST_END_TEST

TEST_GST_MAIN (eventgate, the_analysis_is_ahead, the_analysis_is_behind, memory_is_bounded,
    a_closed_gate_does_not_hold_up_the_start, a_flush_forgets_frames_and_events,
    each_clip_is_a_new_file, a_failing_disk_only_warns, a_branch_that_links_late_gets_the_clips,
    time_may_jump_back_without_a_flush, an_analysis_without_timestamps_is_a_warning,
    a_file_that_opens_after_a_failure_is_announced, wrong_settings_are_errors)
