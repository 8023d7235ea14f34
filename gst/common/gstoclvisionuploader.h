/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends the bytes of buffers from the host to the device on one stream, in the way that suits their
 * memory. Used by one thread at a time. */
#pragma once

#include <gst/gst.h>

#include "ocl/runtime/runtime.h"

typedef struct _GstOclVisionUploader GstOclVisionUploader;

/* The bytes from @start to @end of @source go to the same place in @target. Those before
 * @urgent_end arrive before the stream's next command, and the others by its finish. */
typedef struct
{
  GstBuffer *source;
  OclBuffer *target; /* must live until the stream has finished */
  OclHostPool *staging; /* of at least @end bytes */
  gsize start, urgent_end, end;
} GstOclVisionUpload;

/* Both must outlive the result. @element is named in the log. */
GstOclVisionUploader *gst_ocl_vision_uploader_new (GstElement *element, OclStream *stream);

/* After a failure too, the stream must finish before the next reset. */
gboolean gst_ocl_vision_uploader_queue (
    GstOclVisionUploader *self, const GstOclVisionUpload *upload, GError **error);

/* Both let go of the host memory of all uploads, whose stream has finished. */
void gst_ocl_vision_uploader_reset (GstOclVisionUploader *self);
void gst_ocl_vision_uploader_free (GstOclVisionUploader *self);
