/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-visionjsonenc
 * @title: visionjsonenc
 *
 * Writes each frame's motion, regions, classes and events as one line of JSON.
 *
 * |[
 * gst-launch-1.0 -q videotestsrc pattern=ball num-buffers=10 ! patchmatchflow ! motionregions ! \
 *     visionjsonenc source=yard ! fdsink
 * ]|
 */
#include "gst/elements/gstoclvisionelements.h"
#include "gst/base/gstoclvisionencoder.h"
#include "gst/common/gstoclvisioncrop.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionjson.h"
#include "gst/common/gstoclvisionreport.h"
#include "gst/oclvision/gstoclvisionevent.h"

GST_DEBUG_CATEGORY_STATIC (vision_json_enc_debug);
#define GST_CAT_DEFAULT vision_json_enc_debug

enum
{
  PROP_SOURCE = 1,
  PROP_ONLY_EVENTS,
};

G_DECLARE_FINAL_TYPE (
    GstVisionJsonEnc, gst_vision_json_enc, GST, VISION_JSON_ENC, GstOclVisionEncoder)

struct _GstVisionJsonEnc
{
  GstOclVisionEncoder parent;

  /* Under the object lock. */
  gchar *source;
  gboolean only_events;

  guint64 frame;
  guint width, height; /* of the last frame */
};

G_DEFINE_FINAL_TYPE (GstVisionJsonEnc, gst_vision_json_enc, GST_TYPE_OCL_VISION_ENCODER)
GST_ELEMENT_REGISTER_DEFINE (
    visionjsonenc, "visionjsonenc", GST_RANK_NONE, gst_vision_json_enc_get_type ())

static GstBuffer *
gst_vision_json_enc_make_line (GstVisionJsonEnc *self, GstBuffer *buffer, gboolean is_end)
{
  g_autoptr (GstStructure) report = gst_ocl_vision_report_new (
      GST_BASE_TRANSFORM (self), buffer, self->frame, self->width, self->height);

  if (is_end)
    gst_structure_set (report, "end", G_TYPE_BOOLEAN, TRUE, NULL);

  GST_OBJECT_LOCK (self);
  g_autofree gchar *source = self->source != NULL ? g_utf8_make_valid (self->source, -1) : NULL;
  GST_OBJECT_UNLOCK (self);
  if (source != NULL)
    gst_structure_set (report, "source", G_TYPE_STRING, source, NULL);

  GString *line = g_string_new (NULL);
  gst_ocl_vision_json_append (line, report);
  GST_LOG_OBJECT (self, "writing %s", line->str);
  g_string_append_c (line, '\n');

  gsize size = line->len;
  return gst_buffer_new_wrapped (g_string_free (line, FALSE), size);
}

static GstBuffer *
gst_vision_json_enc_encode (GstOclVisionEncoder *base, const GstVideoInfo *info, GstBuffer *buffer)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (base);
  GstBuffer *line = gst_vision_json_enc_make_line (self, buffer, FALSE);

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), buffer);
  self->frame++;
  return line;
}

/* A gap takes the place of a line that is left out, so that the sink can preroll. */
static GstFlowReturn
gst_vision_json_enc_prepare_output_buffer (
    GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (base);
  const GstClockTime pts = GST_BUFFER_PTS (input);

  GST_OBJECT_LOCK (self);
  const gboolean only_events = self->only_events;
  GST_OBJECT_UNLOCK (self);

  gst_ocl_vision_get_visible_size (gst_ocl_vision_encoder_get_info (GST_OCL_VISION_ENCODER (self)),
      input, &self->width, &self->height);
  if (!only_events || gst_buffer_get_meta (input, gst_ocl_vision_event_meta_get_info ()->api))
    return GST_BASE_TRANSFORM_CLASS (gst_vision_json_enc_parent_class)
        ->prepare_output_buffer (base, input, output);

  self->frame++;
  gst_pad_push_event (base->srcpad,
      gst_event_new_gap (
          GST_CLOCK_TIME_IS_VALID (pts) ? pts : base->segment.start, GST_BUFFER_DURATION (input)));
  return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static gboolean
gst_vision_json_enc_sink_event (GstBaseTransform *base, GstEvent *event)
{
  g_autoptr (GstBuffer) results = gst_ocl_vision_last_results_parse (event);

  if (results == NULL)
    return GST_BASE_TRANSFORM_CLASS (gst_vision_json_enc_parent_class)->sink_event (base, event);

  GstBuffer *line = gst_vision_json_enc_make_line (GST_VISION_JSON_ENC (base), results, TRUE);

  gst_event_unref (event);
  GST_BUFFER_PTS (line) = GST_BUFFER_PTS (results);
  return gst_pad_push (base->srcpad, line) == GST_FLOW_OK;
}

static gboolean
gst_vision_json_enc_start (GstBaseTransform *base)
{
  GST_VISION_JSON_ENC (base)->frame = 0;
  return TRUE;
}

static void
gst_vision_json_enc_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_SOURCE) {
    g_free (self->source);
    self->source = g_value_dup_string (value);
  } else {
    self->only_events = g_value_get_boolean (value);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_vision_json_enc_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_SOURCE)
    g_value_set_string (value, self->source);
  else
    g_value_set_boolean (value, self->only_events);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_vision_json_enc_finalize (GObject *object)
{
  g_free (GST_VISION_JSON_ENC (object)->source);
  G_OBJECT_CLASS (gst_vision_json_enc_parent_class)->finalize (object);
}

static void
gst_vision_json_enc_class_init (GstVisionJsonEncClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstOclVisionEncoderClass *encoder_class = GST_OCL_VISION_ENCODER_CLASS (klass);

  object_class->set_property = gst_vision_json_enc_set_property;
  object_class->get_property = gst_vision_json_enc_get_property;
  object_class->finalize = gst_vision_json_enc_finalize;
  g_object_class_install_property (object_class, PROP_SOURCE,
      g_param_spec_string ("source", "Source", "A name for the stream, written on every line", NULL,
          GST_OCL_VISION_LIVE_PROPERTY));
  g_object_class_install_property (object_class, PROP_ONLY_EVENTS,
      g_param_spec_boolean ("only-events", "Only events",
          "Write no line for a frame without events", FALSE, GST_OCL_VISION_LIVE_PROPERTY));

  GST_DEBUG_CATEGORY_INIT (vision_json_enc_debug, "visionjsonenc", 0, "Results as JSON lines");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vision results as JSON",
      "Codec/Encoder/Metadata", "Writes each frame's motion, regions and classes as a line of JSON",
      GST_OCL_VISION_AUTHOR);
  gst_ocl_vision_encoder_class_set_media_type (encoder_class, "application/x-ndjson");
  transform_class->start = gst_vision_json_enc_start;
  transform_class->sink_event = gst_vision_json_enc_sink_event;
  transform_class->prepare_output_buffer = gst_vision_json_enc_prepare_output_buffer;
  encoder_class->encode = gst_vision_json_enc_encode;
}

static void
gst_vision_json_enc_init (GstVisionJsonEnc *self)
{
}
