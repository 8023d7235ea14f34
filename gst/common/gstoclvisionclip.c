/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionclip.h"

#include "gst/common/gstoclvisionfilepattern.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* The timestamp of the first frame, which leaves room for decoding times before it. */
#define ORIGIN ((GstClockTimeDiff) (3600 * GST_SECOND))

#define CLOSING_TIMEOUT (30 * GST_SECOND)

/* A plain MP4 file is useless without the index at its end, so this one is in fragments. */
static const struct
{
  const gchar *extension, *muxer;
} containers[] = {
  { ".mkv", "matroskamux" },
  { ".webm", "webmmux" },
  { ".mp4", "mp4mux fragment-duration=500" },
};

struct _GstOclVisionClip
{
  gchar *path;
  gint descriptor;
  GstElement *pipeline;
  GstPad *pad;
  GstClockTimeDiff start;
  gboolean has_failed;
};

static GstElement *
make_muxer (const gchar *name, GError **error)
{
  g_autofree gchar *lower = g_ascii_strdown (name, -1);

  for (guint i = 0; i < G_N_ELEMENTS (containers); i++) {
    if (!g_str_has_suffix (lower, containers[i].extension))
      continue;

    GstElement *muxer =
        gst_parse_launch_full (containers[i].muxer, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);

    if (muxer == NULL)
      g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
          "Clips need %s. Install GStreamer's \"good\" plugins.", containers[i].muxer);
    return muxer != NULL ? gst_object_ref_sink (muxer) : NULL;
  }
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "location must end with .mkv, .webm or .mp4, and is \"%s\".", name);
  return NULL;
}

gboolean
gst_ocl_vision_clip_check_name (const gchar *name, GError **error)
{
  g_autoptr (GstElement) muxer = make_muxer (name, error);

  return muxer != NULL;
}

/* A parser repacks what the muxer does not take as it is, such as H.264 with start codes. */
static GstElement *
make_parser (GstElement *muxer, GstCaps *caps)
{
  GstPadTemplate *video = gst_element_get_pad_template (muxer, "video_%u");

  if (gst_caps_is_subset (caps, GST_PAD_TEMPLATE_CAPS (video)))
    return gst_element_factory_make ("identity", NULL);

  GList *all =
      gst_element_factory_list_get_elements (GST_ELEMENT_FACTORY_TYPE_PARSER, GST_RANK_MARGINAL);
  GList *parsers = g_list_sort (gst_element_factory_list_filter (all, caps, GST_PAD_SINK, FALSE),
      gst_plugin_feature_rank_compare_func);
  GstElement *parser = parsers != NULL ? gst_element_factory_create (parsers->data, NULL) : NULL;

  gst_plugin_feature_list_free (parsers);
  gst_plugin_feature_list_free (all);
  return parser;
}

static gboolean
start_pipeline (GstOclVisionClip *self, GstElement *muxer, GstCaps *caps)
{
  GstElement *parser = make_parser (muxer, caps);
  GstSegment segment;

  if (parser == NULL)
    return FALSE;

  GstElement *sink = gst_element_factory_make_full (
      "fdsink", "fd", self->descriptor, "sync", FALSE, "async", FALSE, NULL);
  g_autoptr (GstPad) entry = gst_element_get_static_pad (parser, "sink");

  gst_bin_add_many (GST_BIN (self->pipeline), parser, muxer, sink, NULL);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.position = ORIGIN;
  return gst_element_link_pads (parser, NULL, muxer, "video_%u") &&
      gst_element_link (muxer, sink) &&
      gst_pad_link_full (self->pad, entry, GST_PAD_LINK_CHECK_NOTHING) == GST_PAD_LINK_OK &&
      gst_element_set_state (self->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE &&
      gst_pad_set_active (self->pad, TRUE) &&
      gst_pad_push_event (self->pad, gst_event_new_stream_start ("clip")) &&
      gst_pad_push_event (self->pad, gst_event_new_caps (caps)) &&
      gst_pad_push_event (self->pad, gst_event_new_segment (&segment));
}

static void
set_write_error (const GstOclVisionClip *self, gint code, const gchar *reason, GError **error)
{
  g_set_error (error, GST_RESOURCE_ERROR, code, "The clip %s cannot be written: %s%s", self->path,
      reason, g_str_has_suffix (reason, ".") ? "" : ".");
}

GstOclVisionClip *
gst_ocl_vision_clip_open (const gchar *name, GstCaps *caps, GError **error)
{
  g_autoptr (GstElement) muxer = make_muxer (name, error);

  if (muxer == NULL)
    return NULL;

  GstOclVisionClip *self = g_new0 (GstOclVisionClip, 1);

  self->pipeline = gst_object_ref_sink (gst_pipeline_new ("clip"));
  self->pad = gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC));
  self->start = GST_CLOCK_STIME_NONE;
  self->descriptor = gst_ocl_vision_file_create (name, &self->path);
  if (self->descriptor < 0) {
    set_write_error (self,
        errno == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_OPEN_WRITE,
        g_strerror (errno), error);
  } else if (!start_pipeline (self, muxer, caps)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_MUX,
        "The clip %s cannot hold this %s. Use a .mkv file, and the codec's parser before the tee.",
        self->path, gst_structure_get_name (gst_caps_get_structure (caps, 0)));
  } else {
    return self;
  }
  self->has_failed = TRUE;
  gst_ocl_vision_clip_close (self, NULL);
  return NULL;
}

const gchar *
gst_ocl_vision_clip_get_path (const GstOclVisionClip *self)
{
  return self->path;
}

/* Empties the bus. Unless it is NULL, @failure is the reason to give if the bus has none. */
static gboolean
check_bus (GstOclVisionClip *self, GstClockTime timeout, const gchar *failure, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->pipeline);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, timeout, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  g_autoptr (GError) cause = NULL;

  if (message != NULL ? GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS : failure == NULL)
    return TRUE;
  if (message != NULL)
    gst_message_parse_error (message, &cause, NULL);

  const gboolean is_full =
      g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT);

  set_write_error (self, is_full ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
      cause != NULL ? cause->message : failure, error);
  self->has_failed = TRUE;
  return FALSE;
}

static GstClockTime
get_timestamp (const GstOclVisionClip *self, GstClockTimeDiff time)
{
  return GST_CLOCK_STIME_IS_VALID (time) ? (GstClockTime) MAX (ORIGIN + time - self->start, 0)
                                         : GST_CLOCK_TIME_NONE;
}

gboolean
gst_ocl_vision_clip_write (
    GstOclVisionClip *self, const GstOclVisionBacklogItem *frame, GError **error)
{
  GstBuffer *buffer = gst_buffer_copy (GST_BUFFER (frame->object));

  if (!GST_CLOCK_STIME_IS_VALID (self->start))
    self->start = frame->pts;
  GST_BUFFER_PTS (buffer) = get_timestamp (self, frame->pts);
  GST_BUFFER_DTS (buffer) = get_timestamp (self, frame->dts);

  const GstFlowReturn flow = gst_pad_push (self->pad, buffer);

  return check_bus (self, 0, flow != GST_FLOW_OK ? gst_flow_get_name (flow) : NULL, error);
}

gboolean
gst_ocl_vision_clip_close (GstOclVisionClip *self, GError **error)
{
  gboolean is_closed = TRUE;

  if (!self->has_failed) {
    gst_pad_push_event (self->pad, gst_event_new_eos ());
    is_closed = check_bus (self, CLOSING_TIMEOUT, "The muxer does not finish", error);
  }
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  gst_pad_set_active (self->pad, FALSE);
  gst_object_unref (self->pad);
  if (self->descriptor >= 0) {
    if (lseek (self->descriptor, 0, SEEK_END) == 0)
      g_unlink (self->path);
    close (self->descriptor);
  }
  g_free (self->path);
  g_free (self);
  return is_closed;
}
