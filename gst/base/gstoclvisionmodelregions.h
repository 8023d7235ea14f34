/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a buffer that a model is to run on: the frame, or its regions of interest. */
#pragma once

#include <gst/video/video.h>

#include "ocl/inference/schedule.h"
#include "ocl/inference/settings.h"

typedef struct
{
  gint width, height; /* of the frames' visible part, which regions count from */
  GArray *rois; /* OclRoi */
  GPtrArray *metas; /* for each, a GstVideoRegionOfInterestMeta with the object's type, region id
                     * and visible box, which is on no buffer; NULL for the frame */
} GstOclVisionModelRegions;

void gst_ocl_vision_model_regions_init (GstOclVisionModelRegions *self);
void gst_ocl_vision_model_regions_clear (GstOclVisionModelRegions *self);

/* Lists the frame, or its objects of the wanted types, cut to the frame. One that is empty or lies
 * outside is left out. @buffer is not referenced. */
void gst_ocl_vision_model_regions_collect (
    GstOclVisionModelRegions *self, GstBuffer *buffer, const OclSettings *settings);
