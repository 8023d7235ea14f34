/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of every element that has a processor: device, memory-limit, on-error and stats.
 */
#pragma once

#include "gst/common/gstoclvisionprocessor.h"

/* The class that installs them numbers its own from GST_OCL_VISION_PROP_LAST on. */
enum
{
  GST_OCL_VISION_PROP_DEVICE = 1,
  GST_OCL_VISION_PROP_MEMORY_LIMIT,
  GST_OCL_VISION_PROP_ON_ERROR,
  GST_OCL_VISION_PROP_STATS,
  GST_OCL_VISION_PROP_LAST,
};

void gst_ocl_vision_properties_install (GObjectClass *klass);

/* Any thread. FALSE if @id is not one of them. */
gboolean gst_ocl_vision_properties_set (
    GstOclVisionProcessor *processor, guint id, const GValue *value);
gboolean gst_ocl_vision_properties_get (GstOclVisionProcessor *processor, guint id, GValue *value);
