/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One file of encoded video, written as it comes, so that it plays however the process ends. For
 * one thread at a time. */
#pragma once

#include "gst/common/gstoclvisionbacklog.h"

typedef struct _GstOclVisionClip GstOclVisionClip;

/* Whether the extension of @name is that of a container that can be written here. */
gboolean gst_ocl_vision_clip_check_name (const gchar *name, GError **error);

/* Makes a new file, called @name if that is free, for video of @caps. */
GstOclVisionClip *gst_ocl_vision_clip_open (const gchar *name, GstCaps *caps, GError **error);
const gchar *gst_ocl_vision_clip_get_path (const GstOclVisionClip *self);

/* The first @frame is a key frame, and is at time 0 in the file. */
gboolean gst_ocl_vision_clip_write (
    GstOclVisionClip *self, const GstOclVisionBacklogItem *frame, GError **error);

/* Completes the file and frees @self. An empty file is removed. */
gboolean gst_ocl_vision_clip_close (GstOclVisionClip *self, GError **error);
