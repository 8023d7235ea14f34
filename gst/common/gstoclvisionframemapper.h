/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps video frames on the device for one stream, as gst_video_frame_map() does on the host.
 *
 * A mapped frame is one device buffer with the bytes of all its memories, in order. Unlike a map of
 * a single memory, this waits for nothing: transfers are queued on the stream, and the memories
 * learn of the new copy when the stream has finished. Used by one thread at a time. */
#pragma once

#include <gst/video/video.h>

#include "gst/oclvision/gstoclvisioncontext.h"
#include "ocl/image/frame.h"

typedef struct _GstOclVisionFrameMapper GstOclVisionFrameMapper;

/* With GST_MAP_READ alone: only brightness is read. Of a frame with a luma plane only that need be
 * on the device, and its layout then has no chroma. */
#define GST_OCL_VISION_MAP_LUMA (GST_MAP_FLAG_LAST << 8)

/* The caller keeps the frame's buffer past the finish, so it is never the producer's own memory,
 * which its pool wants back. */
#define GST_OCL_VISION_MAP_LASTING (GST_MAP_FLAG_LAST << 9)

/* All three must outlive the result. @stream is of @context; @element is named in the log. */
GstOclVisionFrameMapper *gst_ocl_vision_frame_mapper_new (
    GstElement *element, GstOclVisionContext *context, OclStream *stream);

/* Unmaps what is still mapped, and leaves those buffers as they were. */
void gst_ocl_vision_frame_mapper_free (GstOclVisionFrameMapper *self);

/* Fills @frame, which is valid until the finish; @buffer must live as long.
 *
 * With GST_MAP_READ it has the pixels, which are uploaded unless they are on the device already.
 * With GST_MAP_WRITE it is a new device buffer, with any content unless both flags are given, whose
 * pixels replace those of @buffer at the finish. @buffer must then be writable, and from our pool
 * or from gst_ocl_vision_frame_adopt(). */
gboolean gst_ocl_vision_frame_mapper_map (GstOclVisionFrameMapper *self, GstBuffer *buffer,
    const GstVideoInfo *info, GstMapFlags flags, OclFrame *frame, GError **error);

/* Waits for the stream if anything was uploaded or written, and unmaps every frame. Of the uploads,
 * only that of @keep_with stays with its buffer, which must be writable; it may be NULL. After a
 * failure all buffers are as they were. */
gboolean gst_ocl_vision_frame_mapper_finish (
    GstOclVisionFrameMapper *self, GstBuffer *keep_with, GError **error);

/* Whether an upload for GST_OCL_VISION_MAP_LUMA takes chroma along, for an element downstream.
 * Otherwise whoever needs it later sends the rest. */
void gst_ocl_vision_frame_mapper_set_sends_colour (GstOclVisionFrameMapper *self, gboolean sends);

/* Since the last call: the frames that were uploaded, not counting those of which only chroma was
 * missing; and whether any was read without GST_OCL_VISION_MAP_LUMA. */
guint gst_ocl_vision_frame_mapper_take_uploads (GstOclVisionFrameMapper *self);
gboolean gst_ocl_vision_frame_mapper_take_read_colour (GstOclVisionFrameMapper *self);
