/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/results.h"

const GstVideoFormat test_video_formats[TEST_N_VIDEO_FORMATS] = { GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_YV12, GST_VIDEO_FORMAT_Y42B,
  GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE,
  GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR,
  GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR,
  GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV16,
  GST_VIDEO_FORMAT_NV24, GST_VIDEO_FORMAT_YVYU, GST_VIDEO_FORMAT_I420_10LE,
  GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_Y444_10LE, GST_VIDEO_FORMAT_I420_12LE,
  GST_VIDEO_FORMAT_I422_12LE, GST_VIDEO_FORMAT_Y444_12LE, GST_VIDEO_FORMAT_I420_10BE,
  GST_VIDEO_FORMAT_I422_10BE, GST_VIDEO_FORMAT_Y444_10BE, GST_VIDEO_FORMAT_I420_12BE,
  GST_VIDEO_FORMAT_I422_12BE, GST_VIDEO_FORMAT_Y444_12BE, GST_VIDEO_FORMAT_P012_LE,
  GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_GRAY16_BE };

void
test_motion_uniform (gfloat x, gfloat y, gfloat *vector, gconstpointer data)
{
  memcpy (vector, data, 2 * sizeof (gfloat));
}

GstOclVisionFlowMeta *
test_add_flow (GstBuffer *buffer, const GstVideoInfo *info, guint grid_size, TestMotionFunc motion,
    gconstpointer data)
{
  GstOclVisionFlowMeta *meta =
      gst_buffer_add_ocl_vision_flow_meta (buffer, info->width, info->height);
  const gsize columns = (info->width - 1) / grid_size + 1,
              rows = (info->height - 1) / grid_size + 1;
  gfloat *vectors = g_new (gfloat, 2 * columns * rows),
         *confidence = g_new (gfloat, columns * rows);

  for (gsize y = 0, cell = 0; y < rows; y++) {
    for (gsize x = 0; x < columns; x++, cell++) {
      motion (((gfloat) x + 0.5f) * (gfloat) grid_size, ((gfloat) y + 0.5f) * (gfloat) grid_size,
          vectors + 2 * cell, data);
      confidence[cell] = 1;
    }
  }

  g_autoptr (GBytes) vector_bytes =
      g_bytes_new_take (vectors, 2 * columns * rows * sizeof (gfloat));
  g_autoptr (GBytes) confidence_bytes =
      g_bytes_new_take (confidence, columns * rows * sizeof (gfloat));
  gst_ocl_vision_flow_meta_set_field (meta, grid_size, vector_bytes, confidence_bytes);
  return meta;
}

GstOclVisionClassMeta *
test_add_class (GstBuffer *buffer, const GstVideoInfo *info,
    const GstVideoRegionOfInterestMeta *region, const gchar *label, gfloat score)
{
  GstOclVisionClassMeta *meta =
      gst_buffer_add_ocl_vision_class_meta (buffer, info->width, info->height, region);

  gst_ocl_vision_class_meta_add_class (meta, 7, label, score);
  return meta;
}

GstVideoRegionOfInterestMeta *
test_add_region (GstBuffer *buffer, const GstVideoInfo *info, gint id, GstVideoRectangle box,
    gfloat velocity_x, gfloat velocity_y)
{
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta (buffer, "motion", box.x, box.y, box.w, box.h);
  region->id = id;

  GstOclVisionRegionMeta *motion =
      gst_buffer_add_ocl_vision_region_meta (buffer, info->width, info->height, region);
  motion->velocity_x = motion->relative_velocity_x = velocity_x;
  motion->velocity_y = motion->relative_velocity_y = velocity_y;
  return region;
}

guint
test_count_regions (GstBuffer *buffer)
{
  return gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static GstVideoInfo
get_color_info (const GstVideoInfo *like)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info,
      G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_BGRA : GST_VIDEO_FORMAT_ARGB, like->width,
      like->height);
  info.fps_n = like->fps_n;
  info.fps_d = like->fps_d;
  return info;
}

static GstBuffer *
convert (const GstVideoInfo *from, GstBuffer *buffer, const GstVideoInfo *to)
{
  GstBuffer *result = gst_buffer_new_allocate (NULL, to->size, NULL);
  /* Any option keeps it off its fast paths, some of which ignore the colorimetry. */
  GstVideoConverter *converter = gst_video_converter_new (from, to,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_DITHER_METHOD,
          GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE,
          GST_VIDEO_CONVERTER_OPT_DITHER_QUANTIZATION, G_TYPE_UINT, 2, NULL));
  GstVideoFrame source, target;

  gst_buffer_memset (result, 0, 0, to->size);
  fail_unless (gst_video_frame_map (&source, from, buffer, GST_MAP_READ));
  fail_unless (gst_video_frame_map (&target, to, result, GST_MAP_WRITE));
  gst_video_converter_frame (converter, &source, &target);
  gst_video_frame_unmap (&source);
  gst_video_frame_unmap (&target);
  gst_video_converter_free (converter);
  return result;
}

GstBuffer *
test_frame_new_plain (const GstVideoInfo *info, guint32 color)
{
  const GstVideoInfo color_info = get_color_info (info);
  guint32 *pixels = g_malloc (color_info.size);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (pixels, color_info.size);

  for (gint i = 0; i < info->width * info->height; i++)
    pixels[i] = 0xff000000 | color;
  return convert (&color_info, buffer, info);
}

guint32 *
test_frame_get_colors (const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoInfo color_info = get_color_info (info);
  g_autoptr (GstBuffer) converted = convert (info, buffer, &color_info);
  guint32 *pixels = g_malloc0 (color_info.size);

  gst_buffer_extract (converted, 0, pixels, color_info.size);
  for (gint i = 0; i < info->width * info->height; i++)
    pixels[i] &= 0xffffff;
  return pixels;
}

gint
test_color_distance (guint32 first, guint32 second)
{
  gint distance = 0;

  for (gint shift = 0; shift < 24; shift += 8)
    distance = MAX (distance, abs ((gint) (first >> shift & 255) - (gint) (second >> shift & 255)));
  return distance;
}

gboolean
test_buffers_are_equal (GstBuffer *first, GstBuffer *second)
{
  GstMapInfo map;

  fail_unless (gst_buffer_map (first, &map, GST_MAP_READ));
  gboolean equal = map.size == gst_buffer_get_size (second) &&
      gst_buffer_memcmp (second, 0, map.data, map.size) == 0;
  gst_buffer_unmap (first, &map);
  return equal;
}

gchar *
test_buffer_take_text (GstBuffer *buffer)
{
  fail_unless (buffer != NULL);

  gsize size = gst_buffer_get_size (buffer);
  gchar *text = g_malloc0 (size + 1);
  gst_buffer_extract (buffer, 0, text, size);
  gst_buffer_unref (buffer);
  return text;
}

JsonObject *
test_json_parse (const gchar *line)
{
  g_autoptr (JsonNode) node = json_from_string (line, NULL);

  fail_unless (node != NULL && JSON_NODE_HOLDS_OBJECT (node), "not a JSON object: %s", line);
  return json_node_dup_object (node);
}
