/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug categories of the code that elements share. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (gst_ocl_vision_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_ocl_vision_context_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_ocl_vision_upload_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_ocl_vision_qos_debug);

/* Call once, before any element is made. */
void gst_ocl_vision_categories_init (void);
