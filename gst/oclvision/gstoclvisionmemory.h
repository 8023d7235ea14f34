/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that lives on the device and comes to the host only if it is mapped. */
#pragma once

#include <gst/oclvision/gstoclvisioncontext.h>

G_BEGIN_DECLS

GST_OCL_VISION_API
gboolean gst_is_ocl_vision_memory (GstMemory *memory);

GST_OCL_VISION_API
gpointer gst_ocl_vision_memory_get_cl_mem (GstMemory *memory);

GST_OCL_VISION_API
GstOclVisionContext *gst_ocl_vision_memory_get_context (GstMemory *memory);

G_END_DECLS
