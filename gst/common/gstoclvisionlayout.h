/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From GStreamer's description of a frame to the engine's. */
#pragma once

#include <gst/video/video.h>

#include "ocl/image/frame.h"

#define GST_OCL_VISION_FORMATS \
  "{ NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, P010_10LE, RGBx, BGRx, xRGB, xBGR, RGBA, " \
  "BGRA, ARGB, ABGR, RGB, BGR, GRAY8 }"

#define GST_OCL_VISION_CAPS GST_VIDEO_CAPS_MAKE (GST_OCL_VISION_FORMATS)

/* Describes @buffer, a frame of @info, by its video and crop metas. Offsets count from the buffer's
 * first byte. @extent is how many of its bytes hold the frame before any crop. Fails unless every
 * sample lies inside the buffer. */
gboolean gst_ocl_vision_layout_from_buffer (OclFrameLayout *layout, gsize *extent,
    const GstVideoInfo *info, GstBuffer *buffer, GError **error);
