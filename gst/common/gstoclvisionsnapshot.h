/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The best picture of one object so far, copied out of its frame. */
#pragma once

#include "gst/oclvision/gstoclvisionobject.h"
#include "ocl/image/view.h"

#include <gst/video/video.h>

typedef struct
{
  gfloat quality;
  gint64 time; /* when it was taken, in microseconds since 1970 */
  OclOrientation orientation;
  GstVideoInfo info;
  GstBuffer *pixels;
} GstOclVisionSnapshot;

/* How good a picture of @object a frame of @width x @height gives; above 0. */
gfloat gst_ocl_vision_snapshot_rate (const GstOclVisionObject *object, guint width, guint height);

/* Copies @object and its surroundings from @buffer, a frame of @info. NULL if it cannot be read. */
GstOclVisionSnapshot *gst_ocl_vision_snapshot_new (const GstVideoInfo *info, GstBuffer *buffer,
    OclOrientation orientation, const GstOclVisionObject *object);
void gst_ocl_vision_snapshot_free (GstOclVisionSnapshot *self);

/* The upright picture as a JPEG file's bytes. This takes milliseconds. */
GstBuffer *gst_ocl_vision_snapshot_encode (const GstOclVisionSnapshot *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOclVisionSnapshot, gst_ocl_vision_snapshot_free)
