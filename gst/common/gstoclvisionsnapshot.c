/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionsnapshot.h"

#include "gst/common/gstoclvisionlayout.h"

#include <math.h>

/* Around the box, as a share of its longer side, and the least that a picture shows, in pixels. */
#define MARGIN 0.2
#define MIN_SIDE 64

/* Larger pictures are scaled down, which keeps an object's memory under 2 MB. */
#define MAX_SIDE 800

/* A box at the frame's edge is likely to show half of its object. */
#define EDGE_QUALITY 0.4f

#define ENCODER_TIMEOUT (30 * GST_SECOND)

#define NATIVE_GRAY16 \
  (G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY16_BE)

/* A detector is surest of an object that nothing hides, so its score counts more than the size. */
gfloat
gst_ocl_vision_snapshot_rate (const GstOclVisionObject *object, guint width, guint height)
{
  const gboolean is_at_edge = object->x <= 1 || object->y <= 1 ||
      (gint64) object->x + object->w + 1 >= width || (gint64) object->y + object->h + 1 >= height;
  const gfloat score = object->score >= 0 ? MAX (object->score, 0.01f) : 1;

  return score * score * sqrtf (MAX ((gfloat) object->w * (gfloat) object->h, 1)) *
      (is_at_edge ? EDGE_QUALITY : 1);
}

/* Within the @size pixels from @origin. It starts on an even pixel where it can, as chroma does. */
static void
choose_span (gint origin, gint size, gint box_start, gint box_length, gdouble margin, gint *start,
    gint *length)
{
  const gdouble wanted = MAX (box_length + 2 * margin, MIN_SIDE);

  *length = (gint) MIN (wanted, size);

  const gdouble centred = box_start + (box_length - (gdouble) *length) / 2;

  *start = (origin + (gint) CLAMP (centred, 0, size - *length)) & ~1;
}

GstOclVisionSnapshot *
gst_ocl_vision_snapshot_new (const GstVideoInfo *info, GstBuffer *buffer,
    OclOrientation orientation, const GstOclVisionObject *object)
{
  const gdouble margin = MARGIN * MAX (object->w, object->h);
  GstVideoFrame source, target;
  GstVideoRectangle part;
  OclFrameLayout layout;
  gsize extent;

  if (!gst_ocl_vision_layout_from_buffer (&layout, &extent, info, buffer, NULL) ||
      !gst_video_frame_map (&source, info, buffer, GST_MAP_READ))
    return NULL;
  choose_span (layout.left, layout.width, object->x, object->w, margin, &part.x, &part.w);
  choose_span (layout.top, layout.height, object->y, object->h, margin, &part.y, &part.h);

  const gdouble wide = (gdouble) part.w * MAX (info->par_n, 1) / MAX (info->par_d, 1);
  const gdouble scale = MIN (1, MAX_SIDE / MAX (wide, part.h));
  GstOclVisionSnapshot *self = g_new0 (GstOclVisionSnapshot, 1);

  self->quality = gst_ocl_vision_snapshot_rate (object, layout.width, layout.height);
  self->time = g_get_real_time ();
  self->orientation = orientation;
  gst_video_info_set_format (&self->info,
      gst_ocl_vision_format_needs_range (info) ? NATIVE_GRAY16 : GST_VIDEO_FORMAT_RGB,
      MAX (1, lround (wide * scale)), MAX (1, lround (part.h * scale)));
  self->pixels = gst_buffer_new_allocate (NULL, self->info.size, NULL);

  /* The converter changes neither of these. */
  self->info.fps_n = source.info.fps_n;
  self->info.fps_d = source.info.fps_d;
  source.info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  source.flags = GST_VIDEO_FRAME_FLAG_NONE;

  GstVideoConverter *converter = gst_video_converter_new (&source.info, &self->info,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_SRC_X, G_TYPE_INT, part.x,
          GST_VIDEO_CONVERTER_OPT_SRC_Y, G_TYPE_INT, part.y, GST_VIDEO_CONVERTER_OPT_SRC_WIDTH,
          G_TYPE_INT, part.w, GST_VIDEO_CONVERTER_OPT_SRC_HEIGHT, G_TYPE_INT, part.h,
          GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD, GST_TYPE_VIDEO_RESAMPLER_METHOD,
          GST_VIDEO_RESAMPLER_METHOD_LINEAR, NULL));

  if (converter != NULL &&
      gst_video_frame_map (&target, &self->info, self->pixels, GST_MAP_WRITE)) {
    gst_video_converter_frame (converter, &source, &target);
    gst_video_frame_unmap (&target);
  } else {
    g_clear_pointer (&self, gst_ocl_vision_snapshot_free);
  }
  g_clear_pointer (&converter, gst_video_converter_free);
  gst_video_frame_unmap (&source);
  return self;
}

void
gst_ocl_vision_snapshot_free (GstOclVisionSnapshot *self)
{
  gst_buffer_unref (self->pixels);
  g_free (self);
}

static const guint8 *
get_pixel (const GstVideoFrame *frame, gint x, gint y)
{
  return (const guint8 *) frame->data[0] + (gsize) y * frame->info.stride[0] +
      (gsize) x * GST_VIDEO_FRAME_COMP_PSTRIDE (frame, 0);
}

static gint
get_grey (const GstVideoFrame *frame, gint x, gint y)
{
  guint16 grey;

  memcpy (&grey, get_pixel (frame, x, y), sizeof grey);
  return grey;
}

/* Sixteen-bit grey is stretched over its range, of which a thermal camera uses a sliver. */
static void
draw_upright (const GstVideoFrame *source, OclOrientation orientation, GstVideoFrame *target)
{
  const gboolean is_grey = GST_VIDEO_INFO_IS_GRAY (&source->info);
  const gint width = source->info.width, height = source->info.height;
  gint low = G_MAXUINT16, high = 0;

  for (gint i = 0; is_grey && i < width * height; i++) {
    const gint grey = get_grey (source, i % width, i / width);

    low = MIN (low, grey);
    high = MAX (high, grey);
  }
  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      const gint u = orientation & OCL_ORIENTATION_MIRROR_X ? width - 1 - x : x;
      const gint v = orientation & OCL_ORIENTATION_MIRROR_Y ? height - 1 - y : y;
      guint8 *pixel =
          (guint8 *) (orientation & OCL_ORIENTATION_TRANSPOSE ? get_pixel (target, v, u)
                                                              : get_pixel (target, u, v));

      if (is_grey)
        memset (pixel, (get_grey (source, x, y) - low) * 255 / MAX (high - low, 1), 3);
      else
        memcpy (pixel, get_pixel (source, x, y), 3);
    }
  }
}

static GstSample *
new_upright_sample (const GstOclVisionSnapshot *self)
{
  const gboolean transposes = (self->orientation & OCL_ORIENTATION_TRANSPOSE) != 0;
  GstVideoFrame source, target;
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGB,
      transposes ? self->info.height : self->info.width,
      transposes ? self->info.width : self->info.height);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstBuffer) pixels = gst_buffer_new_allocate (NULL, info.size, NULL);

  if (gst_video_frame_map (&source, &self->info, self->pixels, GST_MAP_READ)) {
    if (gst_video_frame_map (&target, &info, pixels, GST_MAP_WRITE)) {
      draw_upright (&source, self->orientation, &target);
      gst_video_frame_unmap (&target);
    }
    gst_video_frame_unmap (&source);
  }
  GST_BUFFER_PTS (pixels) = 0;
  return gst_sample_new (pixels, caps, NULL, NULL);
}

GstBuffer *
gst_ocl_vision_snapshot_encode (const GstOclVisionSnapshot *self, GError **error)
{
  g_autoptr (GstSample) upright = new_upright_sample (self);
  g_autoptr (GstCaps) caps = gst_caps_new_empty_simple ("image/jpeg");
  g_autoptr (GstSample) jpeg = gst_video_convert_sample (upright, caps, ENCODER_TIMEOUT, error);

  if (jpeg != NULL)
    return gst_buffer_ref (gst_sample_get_buffer (jpeg));
  if (error != NULL && *error == NULL)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_ENCODE, "The encoder gave no picture");
  return NULL;
}
