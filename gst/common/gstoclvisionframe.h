/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video buffers whose memory is ours, so that their copy on the device can travel with them. */
#pragma once

#include <gst/gst.h>

/* A new buffer with the times and metas of @buffer and views of its pixels. NULL if it has memory
 * that must stay as it is, such as a DMABuf. */
GstBuffer *gst_ocl_vision_frame_new_view (GstBuffer *buffer);

/* A writable buffer that stands for @buffer, in memory that nobody else has: @buffer itself, with
 * no new reference, or else a view. Unlike gst_buffer_make_writable() this never copies pixels, not
 * even those that a decoder still has mapped. NULL as above. */
GstBuffer *gst_ocl_vision_frame_adopt (GstBuffer *buffer);

/* Has @buffer, which is writable, give up its device copy, unless that is the only copy. Other
 * views keep theirs. */
void gst_ocl_vision_frame_drop_device_copy (GstBuffer *buffer);
