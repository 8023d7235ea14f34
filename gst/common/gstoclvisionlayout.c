/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionlayout.h"

/* Kernels address a frame with ints. */
#define MAX_EXTENT ((guint64) G_MAXINT32 - OCL_FRAME_PADDING)

static void
set_colorimetry (OclFrameLayout *layout, const GstVideoInfo *info)
{
  gboolean is_limited = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ||
      (info->colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN && GST_VIDEO_INFO_IS_YUV (info));
  gdouble full_span = 256 - 256.0 / (1 << GST_VIDEO_INFO_COMP_DEPTH (info, 0));
  gdouble black = is_limited ? 16 : 0;
  gdouble gain = 255 / (is_limited ? 219 : full_span);
  gdouble chroma_gain = 255 / (is_limited ? 224 : full_span);
  gdouble kr, kb;

  if (!gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, &kr, &kb))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, &kr, &kb);

  gdouble kg = 1 - kr - kb;
  const gdouble from_chroma[3][2] = {
    { 0, 2 * (1 - kr) },
    { -2 * kb * (1 - kb) / kg, -2 * kr * (1 - kr) / kg },
    { 2 * (1 - kb), 0 },
  };

  for (guint c = 0; c < 3; c++) {
    gfloat *row = OCL_TO_RGB (layout, c);
    gdouble bias = -black * gain;

    row[layout->is_yuv ? 0 : c] = (gfloat) gain;
    for (guint i = 0; GST_VIDEO_INFO_IS_YUV (info) && i < 2; i++) {
      row[1 + i] = (gfloat) (from_chroma[c][i] * chroma_gain);
      bias -= 128 * from_chroma[c][i] * chroma_gain;
    }
    row[3] = (gfloat) bias;
  }
}

static OclSampleFormat
get_sample_format (const GstVideoFormatInfo *format)
{
  gint depth = (gint) format->depth[0];
  /* GStreamer's table gives P010 and P012 no shift, though their values are at the top. */
  gboolean is_at_top = format->n_planes == 2;

  if (depth <= 8)
    return (OclSampleFormat){ 0 };
  return (
      OclSampleFormat){ depth, is_at_top ? 0 : 16 - depth, !GST_VIDEO_FORMAT_INFO_IS_LE (format) };
}

/* Without a crop meta the caps' size is the visible one: a video meta may describe more. */
static gboolean
set_visible_part (OclFrameLayout *layout, const GstVideoInfo *info, const GstVideoCropMeta *crop,
    guint width, guint height, GError **error)
{
  GstVideoCropMeta whole = { .width = (guint) info->width, .height = (guint) info->height };

  if (crop == NULL)
    crop = &whole;
  if (crop->width == 0 || crop->height == 0 || (guint64) crop->x + crop->width > width ||
      (guint64) crop->y + crop->height > height) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A frame's visible part, %ux%u at %u,%u, does not lie inside its %ux%u pixels. Check the "
        "caps and the crop meta of the element that produces it.",
        crop->width, crop->height, crop->x, crop->y, width, height);
    return FALSE;
  }
  layout->left = (gint) crop->x;
  layout->top = (gint) crop->y;
  layout->width = (gint) crop->width;
  layout->height = (gint) crop->height;
  return TRUE;
}

static gboolean
check_extent (guint64 extent, const GstVideoInfo *info, GstBuffer *buffer, GError **error)
{
  if (extent > MAX_EXTENT) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A %dx%d %s frame spans more than 2 GiB with its strides and offsets. Scale it down first.",
        info->width, info->height, GST_VIDEO_INFO_NAME (info));
    return FALSE;
  }
  if (extent > gst_buffer_get_size (buffer)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A buffer has %" G_GSIZE_FORMAT " bytes, but a %dx%d %s frame needs %" G_GUINT64_FORMAT
        ". Check that the caps describe the data.",
        gst_buffer_get_size (buffer), info->width, info->height, GST_VIDEO_INFO_NAME (info),
        extent);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_ocl_vision_layout_from_buffer (OclFrameLayout *layout, gsize *extent, const GstVideoInfo *info,
    GstBuffer *buffer, GError **error)
{
  const GstVideoFormatInfo *format = info->finfo;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const gsize *offsets = meta != NULL ? meta->offset : info->offset;
  const gint *strides = meta != NULL ? meta->stride : info->stride;
  guint width = meta != NULL ? meta->width : (guint) info->width;
  guint height = meta != NULL ? meta->height : (guint) info->height;
  guint64 end = 0;

  if (meta != NULL && meta->format != format->format) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A frame's video meta names another format than its caps, which say %s. Check the element "
        "that produces it.",
        format->name);
    return FALSE;
  }

  *layout = (OclFrameLayout){
    .is_yuv = !GST_VIDEO_INFO_IS_RGB (info),
    .sample = get_sample_format (format),
  };
  if (!set_visible_part (
          layout, info, gst_buffer_get_video_crop_meta (buffer), width, height, error))
    return FALSE;
  set_colorimetry (layout, info);

  for (guint c = 0; c < 3; c++) {
    guint source = GST_VIDEO_INFO_IS_GRAY (info) ? 0 : c;
    guint plane = format->plane[source];
    guint sample_size = (guint) ocl_sample_get_size (layout->sample);
    /* GStreamer's table puts V one byte after U in P010, and means one sample. */
    guint64 offset = MIN ((guint64) offsets[plane], MAX_EXTENT) +
        GST_ROUND_UP_N (format->poffset[source], sample_size);
    guint64 last_row = (height - 1) >> format->h_sub[source];
    guint64 last_column = (width - 1) >> format->w_sub[source];
    guint64 row_bytes = last_column * (guint) format->pixel_stride[source] + sample_size;

    if (strides[plane] < 0 || (last_row > 0 && (guint64) strides[plane] < row_bytes)) {
      g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
          "Plane %u of a frame has a stride of %d, less than its rows of %" G_GUINT64_FORMAT
          " bytes. Rows must follow one another from the top down.",
          plane, strides[plane], row_bytes);
      return FALSE;
    }
    end = MAX (end, offset + last_row * (guint) strides[plane] + row_bytes);
    layout->component[c] = (OclComponentLayout){
      .offset = (gint) offset,
      .stride = strides[plane],
      .step = format->pixel_stride[source],
      .shift_x = (gint) format->w_sub[source],
      .shift_y = (gint) format->h_sub[source],
    };
  }
  *extent = (gsize) end;
  return check_extent (end, info, buffer, error);
}

OclTexelFrame
gst_ocl_vision_get_texels (const GstVideoInfo *info, const OclFrame *frame)
{
  const guint *offsets = info->finfo->poffset;
  const OclTexelFormat format = {
    .is_cosited_x = (info->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0,
    .is_cosited_y = (info->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0,
    .alpha_is_first = GST_VIDEO_INFO_IS_RGB (info) && MIN (offsets[0], offsets[2]) > 0,
    .is_grey = GST_VIDEO_INFO_IS_GRAY (info),
  };

  return ocl_texel_frame_make (frame, &format);
}

OclTexelFrame
gst_ocl_vision_get_texel_shape (const GstVideoInfo *info, gint width, gint height)
{
  const GstVideoFormatInfo *format = info->finfo;
  OclFrame frame = { .layout = { .width = width,
                         .height = height,
                         .is_yuv = !GST_VIDEO_INFO_IS_RGB (info),
                         .sample = get_sample_format (format) } };

  for (guint c = 0; c < 3; c++)
    frame.layout.component[c] = (OclComponentLayout){ .offset = (gint) format->poffset[c],
      .step = format->pixel_stride[c],
      .shift_x = (gint) format->w_sub[c],
      .shift_y = (gint) format->h_sub[c] };
  return gst_ocl_vision_get_texels (info, &frame);
}

void
gst_ocl_vision_follow_range (
    OclRangeFollower *follower, const GstVideoInfo *info, GstBuffer *buffer)
{
  OclFrameLayout layout;
  GstMapInfo map;
  gsize extent;

  if (gst_ocl_vision_layout_from_buffer (&layout, &extent, info, buffer, NULL) &&
      gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    ocl_range_follower_update (follower, map.data, &layout);
    gst_buffer_unmap (buffer, &map);
  }
}

/* Green stands in for luma. */
OclBrightness
gst_ocl_vision_get_brightness (
    const GstVideoFrame *video, const OclFrameLayout *layout, OclRangeFollower *follower)
{
  const guint component = layout->is_yuv ? 0 : 1;
  const gint stride = GST_VIDEO_FRAME_COMP_STRIDE (video, component);
  const gint step = layout->component[component].step;
  const guint8 *data = GST_VIDEO_FRAME_COMP_DATA (video, component);
  OclBrightness brightness = { data + (gsize) layout->top * stride + (gsize) layout->left * step,
    layout->width, layout->height, stride, step };

  if (gst_ocl_vision_format_needs_range (&video->info)) {
    OclFrameLayout mapped = *layout;

    mapped.component[0] = (OclComponentLayout){ 0, stride, step };
    ocl_range_follower_update (follower, data, &mapped);
    ocl_brightness_set_wide (&brightness, layout->sample, follower->range);
  } else if (OCL_SAMPLE_IS_WIDE (layout->sample)) {
    ocl_brightness_set_wide (
        &brightness, layout->sample, (OclGreyRange){ 0, 0xffff >> layout->sample.spare_bits });
  }
  return brightness;
}
