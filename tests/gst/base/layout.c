/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layouts against GStreamer's own reading of the same frames. */
#include <math.h>

#include "gst/common/gstoclvisionlayout.h"
#include "tests/support/frames.h"
#include "tests/support/rig.h"

#define WIDTH 13
#define HEIGHT 7

/* Valid samples for a frame of @info. */
static GstBuffer *
new_noise (const GstVideoInfo *info, gsize size)
{
  guint depth = GST_VIDEO_INFO_COMP_DEPTH (info, 0);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint8 *data = g_malloc (size);

  for (gsize i = 0; i < size; i++)
    data[i] = (guint8) g_rand_int (random);
  if (depth > 8 && GST_VIDEO_INFO_N_PLANES (info) == 3) {
    for (gsize i = GST_VIDEO_FORMAT_INFO_IS_LE (info->finfo); i < size; i += 2)
      data[i] >>= 16 - depth;
  }
  return gst_buffer_new_wrapped (data, size);
}

/* Compares each visible pixel with what the video converter makes of it. */
static void
check_colours (GstVideoInfo *info, GstBuffer *buffer)
{
  g_autoptr (GError) error = NULL;
  GstVideoFrame source, target;
  GstVideoInfo rgb_info;
  TestFrame ours = { 0 };
  gsize extent;

  fail_unless (gst_ocl_vision_layout_from_buffer (&ours.layout, &extent, info, buffer, &error));
  fail_unless (ocl_frame_layout_get_reach (&ours.layout) <= extent + OCL_FRAME_PADDING);

  gst_video_info_set_format (&rgb_info, GST_VIDEO_FORMAT_ARGB64, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) rgb = gst_buffer_new_allocate (NULL, rgb_info.size, NULL);
  GstVideoConverter *converter = gst_video_converter_new (info, &rgb_info,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_CHROMA_MODE, GST_TYPE_VIDEO_CHROMA_MODE,
          GST_VIDEO_CHROMA_MODE_NONE, NULL));
  fail_unless (gst_video_frame_map (&source, info, buffer, GST_MAP_READ));
  fail_unless (gst_video_frame_map (&target, &rgb_info, rgb, GST_MAP_WRITE));
  gst_video_converter_frame (converter, &source, &target);

  ours.data = source.map[0].data;
  for (gint y = 0; y < ours.layout.height; y++) {
    for (gint x = 0; x < ours.layout.width; x++) {
      const guint16 *expected = (guint16 *) target.data[0] +
          4 * ((gsize) (y + ours.layout.top) * WIDTH + x + ours.layout.left) + 1;
      gfloat colour[3];

      test_frame_get_rgb (&ours, x, y, colour);
      /* The converter works in fixed point. The wrong matrix or range is off by 10 and more. */
      for (guint c = 0; c < 3; c++)
        fail_unless (fabs (colour[c] - expected[c] / 257.0) < 4, "%s at %d,%d: %g, not %g",
            GST_VIDEO_INFO_NAME (info), x, y, colour[c], expected[c] / 257.0);
    }
  }
  gst_video_frame_unmap (&source);
  gst_video_frame_unmap (&target);
  gst_video_converter_free (converter);
}

GST_START_TEST (every_format_with_padding_and_crop)
{
  g_autoptr (GstCaps) caps = gst_caps_normalize (gst_caps_from_string (GST_OCL_VISION_CAPS));

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const gchar *name = gst_structure_get_string (gst_caps_get_structure (caps, i), "format");
    GstVideoAlignment padding = { .padding_top = 2, .padding_left = 4, .padding_right = 9 };
    GstVideoInfo info, padded;

    gst_video_info_set_format (&info, gst_video_format_from_string (name), WIDTH, HEIGHT);
    g_autoptr (GstBuffer) plain = new_noise (&info, info.size);
    check_colours (&info, plain);

    padded = info;
    fail_unless (gst_video_info_align (&padded, &padding));
    g_autoptr (GstBuffer) buffer = new_noise (&info, padded.size);
    gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (&info), WIDTH, HEIGHT,
        GST_VIDEO_INFO_N_PLANES (&info), padded.offset, padded.stride);
    check_colours (&info, buffer);

    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
    *crop = (GstVideoCropMeta){ crop->meta, 3, 1, 9, 5 };
    check_colours (&info, buffer);
  }
}
GST_END_TEST

GST_START_TEST (colorimetry)
{
  static const gchar *const names[] = { "bt601", "bt709", "bt2020", "1:4:0:0", "1:3:0:0" };
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_P010_10LE,
    GST_VIDEO_FORMAT_I420_10LE, GST_VIDEO_FORMAT_I422_12BE };

  for (guint i = 0; i < G_N_ELEMENTS (names) * G_N_ELEMENTS (formats); i++) {
    GstVideoInfo info;

    gst_video_info_set_format (&info, formats[i % G_N_ELEMENTS (formats)], WIDTH, HEIGHT);
    fail_unless (
        gst_video_colorimetry_from_string (&info.colorimetry, names[i / G_N_ELEMENTS (formats)]));
    g_autoptr (GstBuffer) buffer = new_noise (&info, info.size);
    check_colours (&info, buffer);
  }
}
GST_END_TEST

static void
check_refusal (const GstVideoInfo *info, GstBuffer *buffer, const gchar *text)
{
  g_autoptr (GError) error = NULL;
  OclFrameLayout layout;
  gsize extent;

  fail_if (gst_ocl_vision_layout_from_buffer (&layout, &extent, info, buffer, &error));
  fail_unless_says (error->message, text);
}

GST_START_TEST (frames_that_leave_their_buffer_are_refused)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, 16, 8);
  g_autoptr (GstBuffer) short_buffer = new_noise (&info, info.size - 1);
  check_refusal (&info, short_buffer, "has 191 bytes, but a 16x8 NV12 frame needs 192");

  g_autoptr (GstBuffer) buffer = new_noise (&info, info.size);
  GstVideoMeta *meta = gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_FORMAT_NV12, 16, 8);
  meta->stride[0] = -16;
  check_refusal (&info, buffer, "stride of -16");
  meta->stride[0] = G_MAXINT;
  check_refusal (&info, buffer, "2 GiB");
  meta->stride[0] = 16;
  meta->offset[1] = G_MAXSIZE;
  check_refusal (&info, buffer, "2 GiB");
  meta->offset[1] = info.offset[1];
  meta->format = GST_VIDEO_FORMAT_RGB;
  check_refusal (&info, buffer, "another format");
  meta->format = GST_VIDEO_FORMAT_NV12;

  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);
  *crop = (GstVideoCropMeta){ crop->meta, G_MAXUINT, 0, 4, 4 };
  check_refusal (&info, buffer, "does not lie inside");
  *crop = (GstVideoCropMeta){ crop->meta, 0, 0, 0, 4 };
  check_refusal (&info, buffer, "0x4 at 0,0");
}
GST_END_TEST

TEST_GST_MAIN (layout, every_format_with_padding_and_crop, colorimetry,
    frames_that_leave_their_buffer_are_refused)
