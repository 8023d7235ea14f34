/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/frames.h"

#include <math.h>

#define MAX_PLANES 3

typedef enum
{
  COLOR_GREY,
  COLOR_YUV,
  COLOR_RGB,
} Color;

typedef struct
{
  const gchar *name;
  Color color;
  gint shift_x, shift_y; /* of chroma */
  gint plane[3], first_byte[3], step[3];
  OclSampleFormat sample;
} Format;

static const Format formats[TEST_N_FORMATS] = {
  [TEST_FORMAT_GRAY8] = { "GRAY8", COLOR_GREY, 0, 0, { 0, 0, 0 }, { 0, 0, 0 }, { 1, 1, 1 } },
  [TEST_FORMAT_NV12] = { "NV12", COLOR_YUV, 1, 1, { 0, 1, 1 }, { 0, 0, 1 }, { 1, 2, 2 } },
  [TEST_FORMAT_NV21] = { "NV21", COLOR_YUV, 1, 1, { 0, 1, 1 }, { 0, 1, 0 }, { 1, 2, 2 } },
  [TEST_FORMAT_I420] = { "I420", COLOR_YUV, 1, 1, { 0, 1, 2 }, { 0, 0, 0 }, { 1, 1, 1 } },
  [TEST_FORMAT_YV12] = { "YV12", COLOR_YUV, 1, 1, { 0, 2, 1 }, { 0, 0, 0 }, { 1, 1, 1 } },
  [TEST_FORMAT_Y42B] = { "Y42B", COLOR_YUV, 1, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 1, 1, 1 } },
  [TEST_FORMAT_Y444] = { "Y444", COLOR_YUV, 0, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 1, 1, 1 } },
  [TEST_FORMAT_YUY2] = { "YUY2", COLOR_YUV, 1, 0, { 0, 0, 0 }, { 0, 1, 3 }, { 2, 4, 4 } },
  [TEST_FORMAT_UYVY] = { "UYVY", COLOR_YUV, 1, 0, { 0, 0, 0 }, { 1, 0, 2 }, { 2, 4, 4 } },
  [TEST_FORMAT_P010] = { "P010", COLOR_YUV, 1, 1, { 0, 1, 1 }, { 0, 0, 2 }, { 2, 4, 4 }, { 10 } },
  [TEST_FORMAT_RGB] = { "RGB", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 0, 1, 2 }, { 3, 3, 3 } },
  [TEST_FORMAT_BGR] = { "BGR", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 2, 1, 0 }, { 3, 3, 3 } },
  [TEST_FORMAT_RGBX] = { "RGBx", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 0, 1, 2 }, { 4, 4, 4 } },
  [TEST_FORMAT_BGRX] = { "BGRx", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 2, 1, 0 }, { 4, 4, 4 } },
  [TEST_FORMAT_XRGB] = { "xRGB", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 1, 2, 3 }, { 4, 4, 4 } },
  [TEST_FORMAT_XBGR] = { "xBGR", COLOR_RGB, 0, 0, { 0, 0, 0 }, { 3, 2, 1 }, { 4, 4, 4 } },
  [TEST_FORMAT_NV16] = { "NV16", COLOR_YUV, 1, 0, { 0, 1, 1 }, { 0, 0, 1 }, { 1, 2, 2 } },
  [TEST_FORMAT_NV24] = { "NV24", COLOR_YUV, 0, 0, { 0, 1, 1 }, { 0, 0, 1 }, { 1, 2, 2 } },
  [TEST_FORMAT_YVYU] = { "YVYU", COLOR_YUV, 1, 0, { 0, 0, 0 }, { 0, 3, 1 }, { 2, 4, 4 } },
  [TEST_FORMAT_I420_10LE] = { "I420_10LE", COLOR_YUV, 1, 1, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 10, 6 } },
  [TEST_FORMAT_I422_10BE] = { "I422_10BE", COLOR_YUV, 1, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 10, 6, TRUE } },
  [TEST_FORMAT_Y444_10LE] = { "Y444_10LE", COLOR_YUV, 0, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 10, 6 } },
  [TEST_FORMAT_I420_12BE] = { "I420_12BE", COLOR_YUV, 1, 1, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 12, 4, TRUE } },
  [TEST_FORMAT_I422_12LE] = { "I422_12LE", COLOR_YUV, 1, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 12, 4 } },
  [TEST_FORMAT_Y444_12LE] = { "Y444_12LE", COLOR_YUV, 0, 0, { 0, 1, 2 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 12, 4 } },
  [TEST_FORMAT_P012] = { "P012", COLOR_YUV, 1, 1, { 0, 1, 1 }, { 0, 0, 2 }, { 2, 4, 4 }, { 12 } },
  [TEST_FORMAT_GRAY16_LE] = { "GRAY16_LE", COLOR_GREY, 0, 0, { 0, 0, 0 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 16 } },
  [TEST_FORMAT_GRAY16_BE] = { "GRAY16_BE", COLOR_GREY, 0, 0, { 0, 0, 0 }, { 0, 0, 0 }, { 2, 2, 2 },
      { 16, 0, TRUE } },
};

/* Y = luma_floor + luma_gain * (weights . RGB), and chroma_gain likewise scales U and V. */
typedef struct
{
  gdouble red, green, blue;
  gdouble luma_floor, luma_gain, chroma_gain;
} Colorimetry;

const gchar *
test_format_get_name (TestFormat format)
{
  return formats[format].name;
}

static Colorimetry
get_colorimetry (const TestFrameParams *params)
{
  gboolean is_yuv = formats[params->format].color == COLOR_YUV;
  gboolean is_limited = is_yuv && !params->full_range;
  gdouble red = is_yuv && params->bt709 ? 0.2126 : 0.299;
  gdouble blue = is_yuv && params->bt709 ? 0.0722 : 0.114;

  return (Colorimetry){ red, 1 - red - blue, blue, is_limited ? 16 : 0,
    is_limited ? 219.0 / 255 : 1, is_limited ? 224.0 / 255 : 1 };
}

static void
set_matrix (OclFrameLayout *layout, const TestFrameParams *params)
{
  if (formats[params->format].color != COLOR_YUV) {
    for (guint row = 0; row < 3; row++)
      OCL_TO_RGB (layout, row)[row] = 1;
    return;
  }

  Colorimetry k = get_colorimetry (params);
  gdouble red_from_v = 2 * (1 - k.red) / k.chroma_gain;
  gdouble blue_from_u = 2 * (1 - k.blue) / k.chroma_gain;
  gdouble from_u[3] = { 0, -blue_from_u * k.blue / k.green, blue_from_u };
  gdouble from_v[3] = { red_from_v, -red_from_v * k.red / k.green, 0 };

  for (guint row = 0; row < 3; row++) {
    OCL_TO_RGB (layout, row)[0] = (gfloat) (1 / k.luma_gain);
    OCL_TO_RGB (layout, row)[1] = (gfloat) from_u[row];
    OCL_TO_RGB (layout, row)[2] = (gfloat) from_v[row];
    OCL_TO_RGB (layout, row)
    [3] = (gfloat) (-k.luma_floor / k.luma_gain - OCL_NEUTRAL_CHROMA * (from_u[row] + from_v[row]));
  }
}

static gint
count_samples (gint pixels, gint shift)
{
  return (pixels + (1 << shift) - 1) >> shift;
}

static void
set_planes (OclFrameLayout *layout, const TestFrameParams *params)
{
  const Format *format = &formats[params->format];
  gint padding = OCL_SAMPLE_IS_WIDE (format->sample) ? (params->padding + 1) & ~1 : params->padding;
  gint stride[MAX_PLANES] = { 0 }, lines[MAX_PLANES] = { 0 }, start[MAX_PLANES] = { 0 };

  for (guint c = 0; c < 3; c++) {
    OclComponentLayout *component = &layout->component[c];
    gint plane = format->plane[c];

    component->step = format->step[c];
    component->shift_x = c == 0 ? 0 : format->shift_x;
    component->shift_y = c == 0 ? 0 : format->shift_y;
    gint samples = count_samples (params->width + 2 * params->left, component->shift_x);
    stride[plane] = MAX (stride[plane], samples * component->step + padding);
    lines[plane] = count_samples (params->height + 2 * params->top, component->shift_y);
  }
  for (guint plane = 1; plane < MAX_PLANES; plane++)
    start[plane] = start[plane - 1] + stride[plane - 1] * lines[plane - 1];
  for (guint c = 0; c < 3; c++) {
    layout->component[c].offset = start[format->plane[c]] + format->first_byte[c];
    layout->component[c].stride = stride[format->plane[c]];
  }
}

TestFrame *
test_frame_new_random (const TestFrameParams *params, guint32 seed)
{
  TestFrame *frame = g_new0 (TestFrame, 1);

  frame->layout = (OclFrameLayout){ .left = params->left,
    .top = params->top,
    .width = params->width,
    .height = params->height,
    .is_yuv = formats[params->format].color != COLOR_RGB,
    .sample = formats[params->format].sample };
  set_planes (&frame->layout, params);
  set_matrix (&frame->layout, params);

  frame->size = ocl_frame_layout_get_reach (&frame->layout);
  frame->data = g_malloc (frame->size);
  guint32 state = seed * 2654435761u;
  for (gsize i = 0; i < frame->size; i++) {
    state = state * 1664525u + 1013904223u;
    frame->data[i] = state >> 24;
  }
  for (gsize i = !frame->layout.sample.is_big_endian; i < frame->size; i += 2)
    frame->data[i] >>= frame->layout.sample.spare_bits;
  return frame;
}

static guint8 *
find_sample (const TestFrame *frame, guint c, gint x, gint y)
{
  const OclComponentLayout *component = &frame->layout.component[c];
  gsize row = (y + frame->layout.top) >> component->shift_y;
  gsize column = (x + frame->layout.left) >> component->shift_x;

  return frame->data + component->offset + row * component->stride + column * component->step;
}

static void
set_component (TestFrame *frame, guint c, gint x, gint y, gdouble value)
{
  guint8 *sample = find_sample (frame, c, x, y);
  OclSampleFormat format = frame->layout.sample;

  value = CLAMP (value, 0, 255);
  if (OCL_SAMPLE_IS_WIDE (format)) {
    guint word = (guint) lround (ldexp (value, format.depth - 8))
        << (16 - format.depth - format.spare_bits);
    sample[0] = format.is_big_endian ? word >> 8 : word & 0xff;
    sample[1] = format.is_big_endian ? word & 0xff : word >> 8;
  } else {
    sample[0] = (guint8) lround (value);
  }
}

/* Pixels that share chroma get that of the last of them. */
static TestFrame *
new_from_picture (const TestFrameParams *params, const guint8 *pixels, gsize channels)
{
  TestFrame *frame = test_frame_new_random (params, 1);
  Color color = formats[params->format].color;
  Colorimetry k = get_colorimetry (params);

  for (gint y = 0; y < params->height; y++) {
    for (gint x = 0; x < params->width; x++, pixels += channels) {
      gsize middle = channels / 2;
      gdouble red = pixels[0], green = pixels[middle], blue = pixels[channels - 1];
      gdouble luma = k.red * red + k.green * green + k.blue * blue;
      gdouble rgb[3] = { red, green, blue };
      gdouble yuv[3] = { k.luma_floor + k.luma_gain * luma,
        OCL_NEUTRAL_CHROMA + k.chroma_gain * (blue - luma) / (2 * (1 - k.blue)),
        OCL_NEUTRAL_CHROMA + k.chroma_gain * (red - luma) / (2 * (1 - k.red)) };

      for (guint c = 0; c < (color == COLOR_GREY ? 1u : 3u); c++)
        set_component (frame, c, x, y, color == COLOR_RGB ? rgb[c] : yuv[c]);
    }
  }
  return frame;
}

TestFrame *
test_frame_new_from_grey (const TestFrameParams *params, const guint8 *grey)
{
  return new_from_picture (params, grey, 1);
}

TestFrame *
test_frame_new_from_rgb (const TestFrameParams *params, const guint8 *rgb)
{
  return new_from_picture (params, rgb, 3);
}

void
test_frame_free (TestFrame *frame)
{
  g_clear_pointer (&frame->buffer, ocl_buffer_unref);
  g_free (frame->data);
  g_free (frame);
}

OclFrame
test_frame_upload (TestFrame *frame, OclStream *stream)
{
  g_autoptr (GError) error = NULL;

  g_clear_pointer (&frame->buffer, ocl_buffer_unref);
  frame->buffer = ocl_buffer_new (
      ocl_stream_get_account (stream), "test frame", frame->size, frame->data, &error);
  if (frame->buffer == NULL) {
    g_printerr ("cannot upload a frame: %s\n", error->message);
    exit (EXIT_FAILURE);
  }
  return (OclFrame){ frame->buffer, frame->layout, frame->view };
}

gfloat
test_frame_get_component (const TestFrame *frame, guint c, gint x, gint y)
{
  const guint8 *sample = find_sample (frame, c, x, y);
  OclSampleFormat format = frame->layout.sample;

  if (!OCL_SAMPLE_IS_WIDE (format))
    return sample[0];

  gint word = format.is_big_endian ? sample[0] << 8 | sample[1] : sample[1] << 8 | sample[0];
  return ldexpf ((gfloat) word, format.spare_bits - 8);
}

static gfloat
apply_row (const gfloat row[4], gfloat c0, gfloat c1, gfloat c2)
{
  gfloat value = row[0] * c0 + row[1] * c1 + row[2] * c2 + row[3];

  return CLAMP (value, 0.0f, 255.0f);
}

void
test_frame_get_rgb (const TestFrame *frame, gint x, gint y, gfloat rgb[3])
{
  for (guint row = 0; row < 3; row++)
    rgb[row] =
        apply_row (OCL_TO_RGB (&frame->layout, row), test_frame_get_component (frame, 0, x, y),
            test_frame_get_component (frame, 1, x, y), test_frame_get_component (frame, 2, x, y));
}

gfloat
test_frame_get_luma (const TestFrame *frame, gint x, gint y)
{
  gfloat rgb[3];

  if (frame->layout.is_yuv)
    return apply_row (OCL_TO_RGB (&frame->layout, 0), test_frame_get_component (frame, 0, x, y),
        OCL_NEUTRAL_CHROMA, OCL_NEUTRAL_CHROMA);
  test_frame_get_rgb (frame, x, y, rgb);
  return OCL_LUMA_RED * rgb[0] + OCL_LUMA_GREEN * rgb[1] + OCL_LUMA_BLUE * rgb[2];
}

OclTexelFrame
test_frame_upload_texels (TestFrame *frame, TestFormat format, OclStream *stream)
{
  OclFrame uploaded = test_frame_upload (frame, stream);

  return ocl_texel_frame_make (&uploaded,
      &(OclTexelFormat){ .is_cosited_x = format % 2,
          .alpha_is_first = format == TEST_FORMAT_XRGB || format == TEST_FORMAT_XBGR,
          .is_grey = format == TEST_FORMAT_GRAY8 || format >= TEST_FORMAT_GRAY16_LE });
}
