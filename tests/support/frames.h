/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Generated video frames in every layout that the engine takes, without GStreamer. */
#pragma once

#include "ocl/warp/texels.h"

typedef enum
{
  TEST_FORMAT_GRAY8,
  TEST_FORMAT_NV12,
  TEST_FORMAT_NV21,
  TEST_FORMAT_I420,
  TEST_FORMAT_YV12,
  TEST_FORMAT_Y42B,
  TEST_FORMAT_Y444,
  TEST_FORMAT_YUY2,
  TEST_FORMAT_UYVY,
  TEST_FORMAT_P010,
  TEST_FORMAT_RGB,
  TEST_FORMAT_BGR,
  TEST_FORMAT_RGBX,
  TEST_FORMAT_BGRX,
  TEST_FORMAT_XRGB,
  TEST_FORMAT_XBGR,
  TEST_FORMAT_NV16,
  TEST_FORMAT_NV24,
  TEST_FORMAT_YVYU,
  TEST_FORMAT_I420_10LE,
  TEST_FORMAT_I422_10BE,
  TEST_FORMAT_Y444_10LE,
  TEST_FORMAT_I420_12BE,
  TEST_FORMAT_I422_12LE,
  TEST_FORMAT_Y444_12LE,
  TEST_FORMAT_P012,
  TEST_FORMAT_GRAY16_LE,
  TEST_FORMAT_GRAY16_BE,
  TEST_N_FORMATS,
} TestFormat;

typedef struct
{
  TestFormat format;
  gint width, height; /* of the visible part */
  gint left, top; /* pixels cropped away on these sides, and as many on the opposite ones */
  gint padding; /* spare bytes after each line; rounded up to whole samples */
  gboolean full_range; /* YUV only; by default luma is in 16...235 */
  gboolean bt709; /* YUV only; by default the matrix is BT.601's */
} TestFrameParams;

/* Every byte outside the visible part is noise, so a stray read shows in the result. */
typedef struct
{
  OclFrameLayout layout;
  OclView view;
  guint8 *data;
  gsize size; /* OCL_FRAME_PADDING included */
  OclBuffer *buffer; /* set by test_frame_upload() */
} TestFrame;

const gchar *test_format_get_name (TestFormat format);

/* Seeded noise in every sample; in YUV much of it lies outside the RGB cube. */
TestFrame *test_frame_new_random (const TestFrameParams *params, guint32 seed);

/* A picture of width * height pixels, without padding, of one byte or of R, G, B. */
TestFrame *test_frame_new_from_grey (const TestFrameParams *params, const guint8 *grey);
TestFrame *test_frame_new_from_rgb (const TestFrameParams *params, const guint8 *rgb);

void test_frame_free (TestFrame *frame);

/* The frame on the device, in a buffer that @frame owns until it is freed or uploaded again. Ends
 * the program on failure. */
OclFrame test_frame_upload (TestFrame *frame, OclStream *stream);

/* The same for resampling. Every other @format has its chroma cosited. */
OclTexelFrame test_frame_upload_texels (TestFrame *frame, TestFormat format, OclStream *stream);

/* What kernels/image/sample.h reads, in plain C. */
gfloat test_frame_get_component (const TestFrame *frame, guint c, gint x, gint y);
void test_frame_get_rgb (const TestFrame *frame, gint x, gint y, gfloat rgb[3]);
gfloat test_frame_get_luma (const TestFrame *frame, gint x, gint y);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestFrame, test_frame_free)
