/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a pipeline to its end and prints its timing as one JSON object.
 *
 *   bench-pipeline 'videotestsrc num-buffers=99 ! patchmatchflow name=subject ! fakesink name=sink'
 *
 * "arrivals" has the milliseconds from the start of the process to each buffer at `sink`, and
 * "device" is the one that `subject` used. */
#include <gst/gst.h>

typedef struct
{
  gint64 start;
  GString *arrivals;
  GstElement *subject;
  gchar *device;
} Record;

static GstPadProbeReturn
note_arrival (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  Record *record = user_data;
  gint64 elapsed = g_get_monotonic_time () - record->start;

  g_string_append_printf (record->arrivals, "%s%" G_GINT64_FORMAT "e-3",
      record->arrivals->len > 0 ? ", " : "", elapsed);
  if (record->device == NULL && record->subject != NULL) {
    g_autoptr (GstStructure) stats = NULL;
    g_object_get (record->subject, "stats", &stats, NULL);
    record->device = g_strdup (gst_structure_get_string (stats, "device"));
  }
  return GST_PAD_PROBE_OK;
}

static gboolean
play (GstElement *pipeline, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, error, NULL);
  return GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
}

static gboolean
measure (const gchar *description, gint64 start, GError **error)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (pipeline == NULL)
    return FALSE;

  g_autoptr (GstElement) sink =
      GST_IS_BIN (pipeline) ? gst_bin_get_by_name (GST_BIN (pipeline), "sink") : NULL;
  if (sink == NULL) {
    g_set_error (error, GST_PARSE_ERROR, GST_PARSE_ERROR_SYNTAX, "No element has name=sink.");
    return FALSE;
  }

  g_autoptr (GstElement) subject = gst_bin_get_by_name (GST_BIN (pipeline), "subject");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (sink, "sink");
  g_autoptr (GString) arrivals = g_string_new (NULL);
  Record record = { start, arrivals, subject, NULL };

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, note_arrival, &record, NULL);
  gboolean played = play (pipeline, error);
  if (played) {
    g_print ("{\"device\": \"%s\", \"arrivals\": [%s]}\n",
        record.device != NULL ? g_strdelimit (record.device, "\"\\", '\'') : "", arrivals->str);
  }
  g_free (record.device);
  return played;
}

int
main (int argc, char **argv)
{
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  if (argc != 2) {
    g_printerr ("Usage: bench-pipeline DESCRIPTION\n");
    return 2;
  }
  if (!measure (argv[1], start, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  return 0;
}
