/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer's pixels on the host, for the engine to read the colours of a few. */
#pragma once

#include "gst/common/gstoclvisionlayout.h"
#include "ocl/image/picture.h"

/* Starts as zeros. */
typedef struct
{
  gboolean is_mapped;
  GstVideoFrame video;
  OclPicture picture;
} GstOclVisionPicture;

/* Returns the picture of @buffer, valid until @self is cleared, or NULL if it cannot be read. A
 * frame of 16-bit grey is first shown to @follower. */
const OclPicture *gst_ocl_vision_picture_map (GstOclVisionPicture *self, const GstVideoInfo *info,
    GstBuffer *buffer, OclRangeFollower *follower);
void gst_ocl_vision_picture_clear (GstOclVisionPicture *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstOclVisionPicture, gst_ocl_vision_picture_clear)
