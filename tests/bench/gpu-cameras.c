/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one pipeline for each of several imitated cameras, and prints what they cost as JSON.
 *
 *   bench-gpu-cameras --streams 32 --rate 30 --size 1920x1080 "patchmatchflow ! caffeclassify ..."
 *
 * A camera hands over NV12 frames of a panning texture in ordinary memory, a new buffer each time.
 * All cameras draw on the same few pictures, which a large processor cache may hold.
 * With a rate, a frame's delay runs from when it was due until it reaches the sink: a stream that
 * cannot keep up falls further and further behind, since nothing is dropped. */
#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define N_PICTURES 8
#define WARM_UP_FRAMES 10
#define PAN_PER_FRAME 3

static gint n_streams = 1, n_frames = 300, rate, n_regions;
static const gchar *size = "224x224";

static const GOptionEntry options[] = {
  { "streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Cameras (1)", "N" },
  { "frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "Timed frames of each camera (300)", "N" },
  { "rate", 0, 0, G_OPTION_ARG_INT, &rate, "Frames a second (0: as fast as they are taken)", "N" },
  { "regions", 0, 0, G_OPTION_ARG_INT, &n_regions, "Regions of interest on each frame (0)", "N" },
  { "size", 0, 0, G_OPTION_ARG_STRING, &size, "Of the frames (224x224)", "WxH" },
  { NULL },
};

typedef struct
{
  gint index, sent, received;
  GstElement *pipeline;
  gint64 due, first_result, last_result;
  gint64 *delays; /* of its timed frames, in microseconds */
} Camera;

static GstVideoInfo info;
static guint8 *pictures[N_PICTURES];

/* The cameras start their timed frames together, once all are warm. */
static GMutex gate_lock;
static GCond gate_opened;
static gint n_warm;
static gint64 start_time;
static clock_t start_clock;

static guint8 *
draw_picture (gint shift)
{
  guint8 *picture = memset (g_malloc (info.size), 128, info.size);

  for (gint y = 0; y < info.height; y++) {
    for (gint x = 0; x < info.width; x++) {
      guint32 cell = (guint32) (x + shift) / 6 * 7919 ^ (guint32) y / 6 * 104729;

      picture[y * info.stride[0] + x] =
          (guint8) (96 + 60 * sin ((x + shift) / 47.0) * cos (y / 31.0)) +
          (cell * 2654435761U >> 26);
    }
  }
  return picture;
}

static void
wait_for_the_others (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate_lock);

  if (++n_warm == n_streams) {
    start_time = g_get_monotonic_time ();
    start_clock = clock ();
    g_cond_broadcast (&gate_opened);
  }
  while (n_warm < n_streams)
    g_cond_wait (&gate_opened, &gate_lock);
}

/* Called on the streaming thread, once the frame before has reached the sink. */
static void
send_frame (GstAppSrc *source, guint length, gpointer user_data)
{
  Camera *camera = user_data;
  gint timed = camera->sent - WARM_UP_FRAMES, swing = camera->sent % (2 * N_PICTURES - 2);

  if (timed == n_frames) {
    gst_app_src_end_of_stream (source);
    return;
  }
  if (timed == 0)
    wait_for_the_others ();

  gint64 now = camera->due = g_get_monotonic_time ();
  if (timed >= 0 && rate > 0) {
    camera->due = start_time +
        ((gint64) timed * n_streams + camera->index) * G_USEC_PER_SEC / ((gint64) rate * n_streams);
    if (camera->due > now)
      g_usleep (camera->due - now);
  }

  GstBuffer *buffer = gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY,
      pictures[MIN (swing, 2 * N_PICTURES - 2 - swing)], info.size, 0, info.size, NULL, NULL);
  GST_BUFFER_DURATION (buffer) = GST_SECOND / info.fps_n;
  GST_BUFFER_PTS (buffer) = camera->sent++ * GST_BUFFER_DURATION (buffer);
  for (gint i = 0; i < n_regions; i++) {
    gst_buffer_add_video_region_of_interest_meta (buffer, "test", i % 4 * info.width / 4,
        i / 4 % 4 * info.height / 4, info.width / 4, info.height / 4)
        ->id = camera->sent * n_regions + i;
  }
  gst_app_src_push_buffer (source, buffer);
}

static void
receive_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer user_data)
{
  Camera *camera = user_data;

  camera->last_result = g_get_monotonic_time ();
  if (camera->received == 0)
    camera->first_result = camera->last_result;
  if (camera->received >= WARM_UP_FRAMES)
    camera->delays[camera->received - WARM_UP_FRAMES] = camera->last_result - camera->due;
  camera->received++;
}

static void
fail (const gchar *message)
{
  g_printerr ("%s\n", message);
  _Exit (EXIT_FAILURE);
}

/* Any other stream may be waiting for this one, so an error ends the program from its thread. */
static GstBusSyncReply
watch_bus (GstBus *bus, GstMessage *message, gpointer user_data)
{
  GError *error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
    gst_message_parse_warning (message, &error, NULL);
  if (error != NULL)
    fail (error->message);
  return GST_BUS_PASS;
}

static void
start_camera (Camera *camera, const gchar *elements)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *description = g_strdup_printf (
      "appsrc name=source format=time ! %s ! fakesink name=sink sync=false signal-handoffs=true",
      elements);

  camera->pipeline = gst_parse_launch (description, &error);
  if (error != NULL)
    fail (error->message);

  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (camera->pipeline), "source");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (camera->pipeline), "sink");
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  GstAppSrcCallbacks callbacks = { .need_data = send_frame };

  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  gst_app_src_set_callbacks (GST_APP_SRC (source), &callbacks, camera, NULL);
  g_signal_connect (sink, "handoff", G_CALLBACK (receive_frame), camera);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (camera->pipeline), watch_bus, NULL, NULL);
  gst_element_set_state (camera->pipeline, GST_STATE_PLAYING);
}

/* From the `stats` of an element that computes. Free with g_free(). */
static gchar *
get_device_name (GstElement *pipeline)
{
  for (GList *child = GST_BIN_CHILDREN (pipeline); child != NULL; child = child->next) {
    g_autoptr (GstStructure) stats = NULL;

    if (g_object_class_find_property (G_OBJECT_GET_CLASS (child->data), "device") != NULL) {
      g_object_get (child->data, "stats", &stats, NULL);
      return g_strescape (gst_structure_get_string (stats, "device"), NULL);
    }
  }
  return g_strdup ("none");
}

static int
compare_delays (const void *a, const void *b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

int
main (int argc, char **argv)
{
  const gint64 launch_time = g_get_monotonic_time ();
  g_autoptr (GOptionContext) parser = g_option_context_new ("ELEMENTS");
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (parser, options, NULL);
  g_option_context_add_group (parser, gst_init_get_option_group ());
  if (!g_option_context_parse (parser, &argc, &argv, &error))
    fail (error->message);

  gchar *cross = NULL;
  guint width = g_ascii_strtoull (size, &cross, 10);
  guint height = *cross == 'x' ? g_ascii_strtoull (cross + 1, NULL, 10) : 0;
  if (argc != 2 || n_streams < 1 || n_frames < 1 || width == 0 || height == 0 ||
      !gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, width, height))
    fail (g_option_context_get_help (parser, TRUE, NULL));
  info.fps_n = rate > 0 ? rate : 30;
  for (gint i = 0; i < N_PICTURES; i++)
    pictures[i] = draw_picture (i * PAN_PER_FRAME);

  const gsize total = (gsize) n_streams * n_frames;
  g_autofree Camera *cameras = g_new0 (Camera, n_streams);
  g_autofree gint64 *delays = g_new0 (gint64, total);
  for (gint i = 0; i < n_streams; i++) {
    cameras[i] = (Camera){ .index = i, .delays = delays + (gsize) i * n_frames };
    start_camera (&cameras[i], argv[1]);
  }

  gint64 end_time = 0;
  for (gint i = 0; i < n_streams; i++) {
    gst_message_unref (gst_bus_timed_pop_filtered (
        GST_ELEMENT_BUS (cameras[i].pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
    if (cameras[i].received != WARM_UP_FRAMES + n_frames)
      fail ("Frames were lost.");
    end_time = MAX (end_time, cameras[i].last_result);
  }

  gdouble seconds = (gdouble) (end_time - start_time) / G_USEC_PER_SEC;
  gdouble cores = (gdouble) (clock () - start_clock) / CLOCKS_PER_SEC / seconds;
  g_autofree gchar *device = get_device_name (cameras[0].pipeline);
  const gsize middle = total / 2, tail = total * 99 / 100;

  qsort (delays, total, sizeof *delays, compare_delays);
  g_print ("{\"device\": \"%s\", \"first_result_s\": %.3f, \"frames_per_second\": %.1f, "
           "\"cores\": %.3f, \"median_ms\": %.3f, \"p99_ms\": %.3f, \"worst_ms\": %.3f}\n",
      device, (gdouble) (cameras[0].first_result - launch_time) / G_USEC_PER_SEC,
      (gdouble) total / seconds, cores, (gdouble) delays[middle] / 1000,
      (gdouble) delays[tail] / 1000, (gdouble) delays[total - 1] / 1000);

  for (gint i = 0; i < n_streams; i++) {
    gst_element_set_state (cameras[i].pipeline, GST_STATE_NULL);
    gst_object_unref (cameras[i].pipeline);
  }
  return EXIT_SUCCESS;
}
