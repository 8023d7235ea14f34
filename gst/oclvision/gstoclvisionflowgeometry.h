/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries a flow field through a change of the frame's geometry. Private to the library. */
#pragma once

#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "gst/oclvision/gstoclvisiongeometry.h"

/* Sets the grid, the payloads, the mean motion and the camera of @to, which has no payloads yet.
 * FALSE if no cell stays in view or there is no memory. */
G_GNUC_INTERNAL gboolean gst_ocl_vision_flow_meta_map_field (const GstOclVisionFlowMeta *from,
    const GstOclVisionGeometry *geometry, GstOclVisionFlowMeta *to);
