/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From GStreamer's description of a frame to the engine's. */
#pragma once

#include "config.h"

#include <gst/video/video.h>

#include "ocl/image/range.h"
#include "ocl/track/luma-history.h"
#include "ocl/warp/texels.h"

#define GST_OCL_VISION_COMMON_FORMATS \
  "{ NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, P010_10LE, RGBx, BGRx, xRGB, xBGR, RGBA, " \
  "BGRA, ARGB, ABGR, RGB, BGR, GRAY8 }"
#define GST_OCL_VISION_OTHER_FORMATS \
  "{ NV16, NV24, YVYU, I420_10LE, I422_10LE, Y444_10LE, I420_12LE, I422_12LE, Y444_12LE, " \
  "I420_10BE, I422_10BE, Y444_10BE, I420_12BE, I422_12BE, Y444_12BE, P012_LE, GRAY16_LE, " \
  "GRAY16_BE }"

/* With two structures, a source that has the choice takes a common format, and not its deepest. */
#define GST_OCL_VISION_CAPS \
  GST_VIDEO_CAPS_MAKE (GST_OCL_VISION_COMMON_FORMATS) \
  "; " GST_VIDEO_CAPS_MAKE (GST_OCL_VISION_OTHER_FORMATS)
#define GST_OCL_VISION_CAPS_WITH_FEATURES(features) \
  GST_VIDEO_CAPS_MAKE_WITH_FEATURES (features, GST_OCL_VISION_COMMON_FORMATS) \
  "; " GST_VIDEO_CAPS_MAKE_WITH_FEATURES (features, GST_OCL_VISION_OTHER_FORMATS)

/* A GPU decoder's frames, to put after other caps. */
#define GST_OCL_VISION_CUDA_FEATURE "memory:CUDAMemory"
#if HAVE_CUDA_MEMORY
#define GST_OCL_VISION_OR_CUDA_CAPS \
  "; " GST_OCL_VISION_CAPS_WITH_FEATURES (GST_OCL_VISION_CUDA_FEATURE)
#else
#define GST_OCL_VISION_OR_CUDA_CAPS ""
#endif

/* For elements that leave the pixels as they are, and so can pass such frames on. */
#define GST_OCL_VISION_ANALYSIS_CAPS GST_OCL_VISION_CAPS GST_OCL_VISION_OR_CUDA_CAPS

/* Describes @buffer, a frame of @info, by its video and crop metas. Offsets count from the buffer's
 * first byte. @extent is how many of its bytes hold the frame before any crop. Fails unless every
 * sample lies inside the buffer. */
gboolean gst_ocl_vision_layout_from_buffer (OclFrameLayout *layout, gsize *extent,
    const GstVideoInfo *info, GstBuffer *buffer, GError **error);

/* @frame, which is one of @info, for resampling. */
OclTexelFrame gst_ocl_vision_get_texels (const GstVideoInfo *info, const OclFrame *frame);

/* The same for any frame of @info whose visible part is @width by @height. It has no buffer. */
OclTexelFrame gst_ocl_vision_get_texel_shape (const GstVideoInfo *info, gint width, gint height);

/* Whether frames of @info are 16-bit grey, which is analysed over the range that the scene uses. */
static inline gboolean
gst_ocl_vision_format_needs_range (const GstVideoInfo *info)
{
  return GST_VIDEO_INFO_IS_GRAY (info) && GST_VIDEO_INFO_COMP_DEPTH (info, 0) > 8;
}

/* Shows @follower the next frame of such a format. One that cannot be read changes nothing. */
void gst_ocl_vision_follow_range (
    OclRangeFollower *follower, const GstVideoInfo *info, GstBuffer *buffer);

/* The brightness of @video, which has @layout. For 16-bit grey it first shows @follower the frame.
 */
OclBrightness gst_ocl_vision_get_brightness (
    const GstVideoFrame *video, const OclFrameLayout *layout, OclRangeFollower *follower);
