/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tracks that were in view at the tracker, which a later crop may take off the frame. For this
 * project's elements only. */
#pragma once

#include <gst/oclvision/gstoclvisiontracksmeta.h>

/* Copies @ids. */
GST_OCL_VISION_API
void _gst_ocl_vision_tracks_meta_set_shown_ids (
    GstOclVisionTracksMeta *meta, const gint *ids, guint n_ids);

GST_OCL_VISION_API
const gint *_gst_ocl_vision_tracks_meta_get_shown_ids (
    const GstOclVisionTracksMeta *meta, guint *n_ids);
