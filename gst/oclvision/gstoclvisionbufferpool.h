/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in the memory that a device reads fastest. */
#pragma once

#include <gst/oclvision/gstoclvisioncontext.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

GST_OCL_VISION_API
GstBufferPool *gst_ocl_vision_buffer_pool_new (GstOclVisionContext *context);

G_END_DECLS
