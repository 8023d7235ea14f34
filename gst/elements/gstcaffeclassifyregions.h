/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What caffeclassify names in a buffer, and the metas that it leaves there. */
#pragma once

#include <gst/video/video.h>

#include "ocl/inference/schedule.h"

/* One buffer's subjects. */
typedef struct
{
  GstBuffer *buffer;
  gint width, height; /* of its visible part, which regions count from */
  GArray *subjects; /* OclSubject */
  GPtrArray *regions; /* for each, its GstVideoRegionOfInterestMeta, or NULL for the frame */
} GstCaffeClassifyRegions;

void gst_caffe_classify_regions_init (GstCaffeClassifyRegions *self);
void gst_caffe_classify_regions_clear (GstCaffeClassifyRegions *self);

/* Lists the frame, or its regions of the wanted types, cut to the frame. One that is empty or lies
 * outside is left out. @buffer is not referenced. */
void gst_caffe_classify_regions_collect (
    GstCaffeClassifyRegions *self, GstBuffer *buffer, const OclClassifierSettings *settings);

/* Adds a class meta for each subject that @schedule has a result for. */
void gst_caffe_classify_regions_attach (
    GstCaffeClassifyRegions *self, const OclSchedule *schedule, GQuark classifier);
