/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings one stream's frames to the device, one at a time, byte for byte as they lie in their
 * buffers. Used by one thread at a time. */
#pragma once

#include <gst/video/video.h>

#include "ocl/image/frame.h"

typedef struct _GstOclVisionUploader GstOclVisionUploader;

/* @stream must outlive the result. */
GstOclVisionUploader *gst_ocl_vision_uploader_new (OclStream *stream);
void gst_ocl_vision_uploader_free (GstOclVisionUploader *self);

/* Fills @frame with the copy of @buffer that came with it, or else queues an upload. Both stay in
 * use until the next call or the end. */
gboolean gst_ocl_vision_uploader_begin (GstOclVisionUploader *self, GstBuffer *buffer,
    const GstVideoInfo *info, OclFrame *frame, GError **error);

/* Waits for any upload and lets go of the frame. If that was of @share_with, which may be NULL, the
 * copy travels on with it. */
gboolean gst_ocl_vision_uploader_end (
    GstOclVisionUploader *self, GstBuffer *share_with, GError **error);

/* The uploads since the last call. */
guint gst_ocl_vision_uploader_take_count (GstOclVisionUploader *self);
