/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The overview (ocl/image/field.h) that a flow meta has on the host while its vectors are on the
 * device only. It is not API, and lies in the padding so that the struct stays as it is. */
#pragma once

#include "gst/oclvision/gstoclvisionflowmeta.h"

/* GBytes with the overview's vectors and then its confidence, or NULL. */
#define GST_OCL_VISION_FLOW_META_OVERVIEW(meta) ((meta)->_gst_reserved[0])

static inline void
gst_ocl_vision_flow_meta_set_overview (GstOclVisionFlowMeta *meta, GBytes *overview)
{
  GBytes *old = GST_OCL_VISION_FLOW_META_OVERVIEW (meta);

  GST_OCL_VISION_FLOW_META_OVERVIEW (meta) = overview != NULL ? g_bytes_ref (overview) : NULL;
  g_clear_pointer (&old, g_bytes_unref);
}
