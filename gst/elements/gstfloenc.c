/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-floenc
 * @title: floenc
 *
 * Writes each frame's #GstOclVisionFlowMeta as one Middlebury `.flo` file, with one vector for each
 * cell of the grid. A frame without vectors is filled with the format's "unknown", 1e10.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball num-buffers=10 ! \
 *     patchmatchflow grid-size=1 anchor=previous ! floenc ! multifilesink location=%05d.flo
 * ]|
 */
#include "gst/elements/gstoclvisionelements.h"
#include "gst/base/gstoclvisionencoder.h"
#include "gst/common/gstoclvisionfield.h"

GST_DEBUG_CATEGORY_STATIC (flo_enc_debug);
#define GST_CAT_DEFAULT flo_enc_debug

#define HEADER_SIZE 12
#define UNKNOWN_FLOW 1e10f

G_DECLARE_FINAL_TYPE (GstFloEnc, gst_flo_enc, GST, FLO_ENC, GstOclVisionEncoder)

struct _GstFloEnc
{
  GstOclVisionEncoder parent;
  gboolean warned;
  guint width, height; /* of the last frame with a meta */
  guint columns, rows; /* its grid */
};

G_DEFINE_FINAL_TYPE (GstFloEnc, gst_flo_enc, GST_TYPE_OCL_VISION_ENCODER)
GST_ELEMENT_REGISTER_DEFINE (floenc, "floenc", GST_RANK_NONE, gst_flo_enc_get_type ())

/* A frame without a meta keeps the grid of those before it. */
static void
gst_flo_enc_choose_grid (
    GstFloEnc *self, const GstOclVisionFlowMeta *meta, guint width, guint height)
{
  if (meta != NULL && meta->grid_width > 0) {
    self->columns = meta->grid_width;
    self->rows = meta->grid_height;
  } else if (width != self->width || height != self->height) {
    self->columns = width;
    self->rows = height;
  }
  self->width = width;
  self->height = height;

  if (meta == NULL && !self->warned) {
    self->warned = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, ENCODE,
        ("A frame has no flow, so its vectors are written as unknown. Put patchmatchflow before "
         "floenc, with no flip or crop between them."),
        (NULL));
  }
}

static GstBuffer *
gst_flo_enc_encode (GstOclVisionEncoder *base, const GstVideoInfo *info, GstBuffer *buffer)
{
  GstFloEnc *self = GST_FLO_ENC (base);
  g_auto (GstOclVisionField) flow = { 0 };
  gboolean has_vectors = gst_ocl_vision_field_init (&flow, info, buffer);
  guint width, height;

  gst_ocl_vision_get_visible_size (info, buffer, &width, &height);
  gst_flo_enc_choose_grid (self, flow.meta, width, height);

  const guint64 count = (guint64) 2 * self->columns * self->rows;
  const gsize size = HEADER_SIZE + (gsize) count * sizeof (gfloat);
  guint8 *data = count < G_MAXSSIZE / sizeof (gfloat) ? g_try_malloc (size) : NULL;
  if (data == NULL) {
    GST_ELEMENT_ERROR (self, RESOURCE, NO_SPACE_LEFT,
        ("There is no memory for a .flo file of %ux%u vectors. Raise patchmatchflow's grid-size.",
            self->columns, self->rows),
        (NULL));
    return NULL;
  }

  GST_LOG_OBJECT (self, "frame at %" GST_TIME_FORMAT ": writing %ux%u %s vectors",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), self->columns, self->rows,
      has_vectors ? "measured" : "unknown");
  GST_WRITE_UINT32_LE (data, GST_MAKE_FOURCC ('P', 'I', 'E', 'H'));
  GST_WRITE_UINT32_LE (data + 4, self->columns);
  GST_WRITE_UINT32_LE (data + 8, self->rows);
  for (gsize i = 0; i < count; i++)
    GST_WRITE_FLOAT_LE (data + HEADER_SIZE + i * sizeof (gfloat),
        has_vectors ? flow.field.vectors[i] : UNKNOWN_FLOW);
  return gst_buffer_new_wrapped (data, size);
}

static gboolean
gst_flo_enc_start (GstBaseTransform *base)
{
  GstFloEnc *self = GST_FLO_ENC (base);

  self->warned = FALSE;
  self->width = self->height = 0;
  return TRUE;
}

static void
gst_flo_enc_class_init (GstFloEncClass *klass)
{
  GstOclVisionEncoderClass *encoder_class = GST_OCL_VISION_ENCODER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (flo_enc_debug, "floenc", 0, "Flow as .flo files");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Flow file encoder",
      "Codec/Encoder/Metadata", "Writes each frame's motion as a Middlebury .flo file",
      GST_OCL_VISION_AUTHOR);
  gst_ocl_vision_encoder_class_set_media_type (encoder_class, "application/x-middlebury-flo");
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_flo_enc_start;
  encoder_class->encode = gst_flo_enc_encode;
}

static void
gst_flo_enc_init (GstFloEnc *self)
{
}
