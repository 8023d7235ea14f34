/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one pipeline for each of several imitated cameras, and prints what they cost as JSON.
 *
 *   bench-gpu-cameras --streams 32 --rate 30 --size 1920x1080 "patchmatchflow ! caffeclassify ..."
 *
 * A camera hands over a new buffer for each frame: of a drawn NV12 texture, or of what the pipeline
 * in --footage gives, which may be pictures in any memory or encoded frames without reordering.
 *
 * With a rate, a frame's delay runs from when it was due until it reaches the sink. Nothing is
 * dropped, so a stream that cannot keep up falls further and further behind. When it gives up, the
 * rest of its frames count as lost.
 *
 * With --gated, several of these programs can start side by side and still be timed alone. Each
 * prints "warm", waits for a line of input before its timed frames, and for another before it ends.
 */
#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>
#include <stdio.h>
#include <time.h>

#include "tests/bench/footage.h"

/* Enough for a model with an interval to have run a few times, and for every pool to have filled.
 */
#define WARM_UP_FRAMES 20

#define GIVE_UP_DELAY G_TIME_SPAN_SECOND
#define STARTING_THREADS 8

static gint n_streams = 1, n_frames = 300, rate, n_regions;
static const gchar *size = "224x224", *footage_source;
static gboolean uses_pool, is_gated;

static const GOptionEntry options[] = {
  { "streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Cameras (1)", "N" },
  { "frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "Timed frames of each camera (300)", "N" },
  { "rate", 0, 0, G_OPTION_ARG_INT, &rate, "Frames a second (0: as fast as they are taken)", "N" },
  { "regions", 0, 0, G_OPTION_ARG_INT, &n_regions, "Regions of interest on each frame (0)", "N" },
  { "size", 0, 0, G_OPTION_ARG_STRING, &size, "Of drawn frames (224x224)", "WxH" },
  { "footage", 0, 0, G_OPTION_ARG_STRING, &footage_source, "Take the frames from this",
      "PIPELINE" },
  { "pool", 0, 0, G_OPTION_ARG_NONE, &uses_pool, "Keep the frames in the plugin's buffer pool" },
  { "gated", 0, 0, G_OPTION_ARG_NONE, &is_gated, "Wait for input around the timed frames" },
  { NULL },
};

typedef struct
{
  gint index, sent, received;
  GstElement *pipeline, *source;
  gint64 first_result, last_result;
  gint64 *due; /* of each frame */
  GArray *delays; /* of its timed frames, in microseconds */
} Camera;

static Footage *footage;
static GstClockTime frame_duration;

/* The cameras start their timed frames together, once all are warm. */
static GMutex gate_lock;
static GCond gate_opened;
static gint n_warm;
static gint64 start_time;
static clock_t start_clock;

static void
wait_for_input (void)
{
  for (int c = 0; c != '\n' && c != EOF;)
    c = getchar ();
}

static void
wait_for_the_others (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate_lock);

  if (++n_warm == n_streams) {
    if (is_gated) {
      g_print ("warm\n");
      wait_for_input ();
    }
    start_time = g_get_monotonic_time ();
    start_clock = clock ();
    g_cond_broadcast (&gate_opened);
  }
  while (n_warm < n_streams)
    g_cond_wait (&gate_opened, &gate_lock);
}

static void
fail (const gchar *message)
{
  g_printerr ("%s\n", message);
  _Exit (EXIT_FAILURE);
}

static void
add_regions (GstBuffer *buffer, gint frame)
{
  GstVideoInfo info;

  for (gint i = 0; i < n_regions && (i > 0 || gst_video_info_from_caps (&info, footage->caps));
       i++) {
    gst_buffer_add_video_region_of_interest_meta (buffer, "test", i % 4 * info.width / 4,
        i / 4 % 4 * info.height / 4, info.width / 4, info.height / 4)
        ->id = frame * n_regions + i;
  }
}

/* Called on the streaming thread, once the elements have taken the frame before. */
static void
send_frame (GstAppSrc *source, guint length, gpointer user_data)
{
  Camera *camera = user_data;
  gint timed = camera->sent - WARM_UP_FRAMES;

  if (timed == 0)
    wait_for_the_others ();

  gint64 now = g_get_monotonic_time (), due = now;
  if (timed >= 0 && rate > 0) {
    due = start_time +
        ((gint64) timed * n_streams + camera->index) * G_USEC_PER_SEC / ((gint64) rate * n_streams);
  }
  if (timed == n_frames || now - due > GIVE_UP_DELAY) {
    gst_app_src_end_of_stream (source);
    return;
  }
  if (due > now)
    g_usleep (due - now);

  GstBuffer *buffer =
      footage_get_frame (footage, footage_get_start (footage, camera->index) + camera->sent);
  GST_BUFFER_DURATION (buffer) = frame_duration;
  GST_BUFFER_PTS (buffer) = GST_BUFFER_DTS (buffer) = camera->sent * frame_duration;
  camera->due[camera->sent++] = due;
  add_regions (buffer, camera->sent);
  gst_app_src_push_buffer (source, buffer);
}

static void
receive_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer user_data)
{
  Camera *camera = user_data;
  guint64 frame = (GST_BUFFER_PTS (buffer) + frame_duration / 2) / frame_duration;

  if (!GST_BUFFER_PTS_IS_VALID (buffer) || frame >= (guint64) WARM_UP_FRAMES + n_frames)
    fail ("A frame came out with a timestamp that none was given.");
  camera->last_result = g_get_monotonic_time ();
  if (camera->received++ == 0)
    camera->first_result = camera->last_result;
  if (frame >= WARM_UP_FRAMES) {
    gint64 delay = camera->last_result - camera->due[frame];

    g_array_append_val (camera->delays, delay);
  }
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
init_camera (Camera *camera, gint index, const gchar *elements)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *description = g_strdup_printf (
      "appsrc name=source format=time ! %s ! fakesink name=sink sync=false signal-handoffs=true",
      elements);

  camera->index = index;
  camera->due = g_new0 (gint64, WARM_UP_FRAMES + n_frames);
  camera->delays = g_array_sized_new (FALSE, FALSE, sizeof (gint64), n_frames);
  camera->pipeline = gst_parse_launch (description, &error);
  if (error != NULL)
    fail (error->message);
  camera->source = gst_bin_get_by_name (GST_BIN (camera->pipeline), "source");

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (camera->pipeline), "sink");
  GstAppSrcCallbacks callbacks = { .need_data = send_frame };

  gst_app_src_set_callbacks (GST_APP_SRC (camera->source), &callbacks, camera, NULL);
  g_signal_connect (sink, "handoff", G_CALLBACK (receive_frame), camera);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (camera->pipeline), watch_bus, NULL, NULL);
}

static void
start_camera (gpointer data, gpointer unused)
{
  Camera *camera = data;

  gst_app_src_set_caps (GST_APP_SRC (camera->source), footage->caps);
  gst_element_set_state (camera->pipeline, GST_STATE_PLAYING);
}

/* A decoder in the footage's pipeline gets the CUDA context that it would get in @camera's. */
static void
prepare_footage (Camera *camera)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (camera->source, "src");
  g_autoptr (GstQuery) query = gst_query_new_context ("gst.cuda.context");
  g_autoptr (GError) error = NULL;
  GstContext *context = NULL;
  gchar *cross = NULL;
  guint width = g_ascii_strtoull (size, &cross, 10);
  guint height = *cross == 'x' ? g_ascii_strtoull (cross + 1, NULL, 10) : 0;

  if (width == 0 || height == 0)
    fail ("The size must be WIDTHxHEIGHT.");
  gst_element_set_state (camera->pipeline, GST_STATE_READY);
  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);

  footage = footage_source != NULL ? footage_load (footage_source, context, &error)
                                   : footage_draw (width, height);
  if (error == NULL && uses_pool)
    footage_move_to_pool (footage, &error);
  if (error != NULL || footage == NULL)
    fail (error != NULL ? error->message : "There is no footage.");
  frame_duration = GST_SECOND / (rate > 0 ? rate : 30);
  footage->caps = gst_caps_make_writable (footage->caps);
  gst_caps_set_simple (
      footage->caps, "framerate", GST_TYPE_FRACTION, rate > 0 ? rate : 30, 1, NULL);
}

/* Sums over the `stats` of the elements that compute. */
typedef struct
{
  gchar *device;
  guint64 launches, uploads, failed;
} Totals;

static void
add_stats (Totals *totals, GstElement *pipeline)
{
  for (GList *child = GST_BIN_CHILDREN (pipeline); child != NULL; child = child->next) {
    g_autoptr (GstStructure) stats = NULL;
    guint64 launches, uploads, failed;

    if (g_object_class_find_property (G_OBJECT_GET_CLASS (child->data), "on-error") == NULL)
      continue;
    g_object_get (child->data, "stats", &stats, NULL);
    if (!gst_structure_get (stats, "launches", G_TYPE_UINT64, &launches, "uploads", G_TYPE_UINT64,
            &uploads, "failed", G_TYPE_UINT64, &failed, NULL))
      fail ("An element's stats lack a field.");
    totals->launches += launches;
    totals->uploads += uploads;
    totals->failed += failed;
    if (totals->device == NULL)
      totals->device = g_strescape (gst_structure_get_string (stats, "device"), NULL);
  }
}

static int
compare_delays (const void *a, const void *b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

static gdouble
get_percentile_ms (const GArray *sorted, guint percent)
{
  gsize index = MIN ((gsize) sorted->len * percent / 100, sorted->len - 1);

  return (gdouble) g_array_index (sorted, gint64, index) / 1000;
}

/* Waits for the cameras to end. */
static void
report (const Camera *cameras, gint count, gint64 launch_time)
{
  g_autoptr (GArray) delays = g_array_new (FALSE, FALSE, sizeof (gint64));
  Totals totals = { NULL };
  gint64 end_time = 0, sent = 0;

  for (gint i = 0; i < count; i++) {
    const Camera *camera = &cameras[i];
    g_autoptr (GstBus) bus = gst_element_get_bus (camera->pipeline);

    gst_message_unref (gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
    end_time = MAX (end_time, camera->last_result);
  }

  gdouble seconds = (gdouble) (end_time - start_time) / G_USEC_PER_SEC;
  gdouble cores = (gdouble) (clock () - start_clock) / CLOCKS_PER_SEC / seconds;

  for (gint i = 0; i < count; i++) {
    const Camera *camera = &cameras[i];

    g_array_append_vals (delays, camera->delays->data, camera->delays->len);
    add_stats (&totals, camera->pipeline);
    sent += camera->sent;
  }
  if (delays->len == 0)
    fail ("No frame came out.");
  g_array_sort (delays, compare_delays);
  g_print ("{\"device\": \"%s\", \"first_result_s\": %.3f, \"frames_per_second\": %.1f, "
           "\"cores\": %.3f, \"median_ms\": %.3f, \"p99_ms\": %.3f, \"worst_ms\": %.3f, "
           "\"seconds\": %.1f, \"lost\": %" G_GUINT64_FORMAT ", \"launches_per_frame\": %.1f, "
           "\"uploads\": %" G_GUINT64_FORMAT "}\n",
      totals.device != NULL ? totals.device : "none",
      (gdouble) (cameras[0].first_result - launch_time) / G_USEC_PER_SEC, delays->len / seconds,
      cores, get_percentile_ms (delays, 50), get_percentile_ms (delays, 99),
      get_percentile_ms (delays, 100), seconds,
      (guint64) count * n_frames - delays->len + totals.failed,
      (gdouble) totals.launches / (gdouble) sent, totals.uploads);
  g_free (totals.device);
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
  if (argc != 2 || n_streams < 1 || n_frames < 1)
    fail (g_option_context_get_help (parser, TRUE, NULL));

  const gint count = n_streams;
  Camera *cameras = g_new0 (Camera, count);
  GThreadPool *starters = g_thread_pool_new (start_camera, NULL, STARTING_THREADS, FALSE, NULL);

  for (gint i = 0; i < count; i++)
    init_camera (&cameras[i], i, argv[1]);
  prepare_footage (&cameras[0]);
  for (gint i = 0; i < count; i++)
    g_thread_pool_push (starters, &cameras[i], NULL);
  g_thread_pool_free (starters, FALSE, TRUE);
  report (cameras, count, launch_time);
  if (is_gated)
    wait_for_input ();

  /* One pipeline is stopped, which writes the program cache. A hundred would take many seconds. */
  if (count > 1)
    _Exit (EXIT_SUCCESS);
  g_ptr_array_set_size (footage->buffers, 0);
  for (gint i = 0; i < count; i++) {
    gst_element_set_state (cameras[i].pipeline, GST_STATE_NULL);
    gst_object_unref (cameras[i].source);
    gst_object_unref (cameras[i].pipeline);
    g_array_unref (cameras[i].delays);
    g_free (cameras[i].due);
  }
  g_free (cameras);
  return EXIT_SUCCESS;
}
