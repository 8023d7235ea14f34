/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisioncategories.h"

GST_DEBUG_CATEGORY (gst_ocl_vision_debug);
GST_DEBUG_CATEGORY (gst_ocl_vision_context_debug);
GST_DEBUG_CATEGORY (gst_ocl_vision_upload_debug);
GST_DEBUG_CATEGORY (gst_ocl_vision_qos_debug);

void
gst_ocl_vision_categories_init (void)
{
  GST_DEBUG_CATEGORY_INIT (
      gst_ocl_vision_debug, "oclvision", 0, "The elements' plans, failures and recoveries");
  GST_DEBUG_CATEGORY_INIT (
      gst_ocl_vision_context_debug, "oclvisioncontext", 0, "Where each element gets its context");
  GST_DEBUG_CATEGORY_INIT (
      gst_ocl_vision_upload_debug, "oclvisionupload", 0, "Frames on their way to the device");
  GST_DEBUG_CATEGORY_INIT (gst_ocl_vision_qos_debug, "oclvisionqos", 0, "Dropped frames, and why");
}
