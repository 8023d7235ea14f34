/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-visionjsonenc
 * @title: visionjsonenc
 *
 * Writes each frame's motion, regions and classes as one line of JSON.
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

GST_DEBUG_CATEGORY_STATIC (vision_json_enc_debug);
#define GST_CAT_DEFAULT vision_json_enc_debug

enum
{
  PROP_SOURCE = 1,
};

G_DECLARE_FINAL_TYPE (
    GstVisionJsonEnc, gst_vision_json_enc, GST, VISION_JSON_ENC, GstOclVisionEncoder)

struct _GstVisionJsonEnc
{
  GstOclVisionEncoder parent;
  gchar *source; /* under the object lock */
  guint64 frame;
};

G_DEFINE_FINAL_TYPE (GstVisionJsonEnc, gst_vision_json_enc, GST_TYPE_OCL_VISION_ENCODER)
GST_ELEMENT_REGISTER_DEFINE (
    visionjsonenc, "visionjsonenc", GST_RANK_NONE, gst_vision_json_enc_get_type ())

static GstBuffer *
gst_vision_json_enc_encode (GstOclVisionEncoder *base, const GstVideoInfo *info, GstBuffer *buffer)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (base);
  guint width, height;

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), buffer);
  gst_ocl_vision_get_visible_size (info, buffer, &width, &height);
  g_autoptr (GstStructure) report =
      gst_ocl_vision_report_new (GST_BASE_TRANSFORM (self), buffer, self->frame++, width, height);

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
  g_free (self->source);
  self->source = g_value_dup_string (value);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_vision_json_enc_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVisionJsonEnc *self = GST_VISION_JSON_ENC (object);

  GST_OBJECT_LOCK (self);
  g_value_set_string (value, self->source);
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
  GstOclVisionEncoderClass *encoder_class = GST_OCL_VISION_ENCODER_CLASS (klass);

  object_class->set_property = gst_vision_json_enc_set_property;
  object_class->get_property = gst_vision_json_enc_get_property;
  object_class->finalize = gst_vision_json_enc_finalize;
  g_object_class_install_property (object_class, PROP_SOURCE,
      g_param_spec_string ("source", "Source", "A name for the stream, written on every line", NULL,
          GST_OCL_VISION_LIVE_PROPERTY));

  GST_DEBUG_CATEGORY_INIT (vision_json_enc_debug, "visionjsonenc", 0, "Results as JSON lines");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vision results as JSON",
      "Codec/Encoder/Metadata", "Writes each frame's motion, regions and classes as a line of JSON",
      GST_OCL_VISION_AUTHOR);
  gst_ocl_vision_encoder_class_set_media_type (encoder_class, "application/x-ndjson");
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_vision_json_enc_start;
  encoder_class->encode = gst_vision_json_enc_encode;
}

static void
gst_vision_json_enc_init (GstVisionJsonEnc *self)
{
}
