/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All of a buffer's results as one structure. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

GST_OCL_VISION_API
void gst_ocl_vision_describe_results (
    GstBuffer *buffer, guint width, guint height, GstStructure *structure);

G_END_DECLS
