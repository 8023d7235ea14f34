/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that stands in for a frame's system memory, without a copy, and counts the writes to it.
 *
 * The count tells whether a copy on the device is still good. Wrapping also spares the copy that
 * GStreamer makes to attach a meta to a frame which a decoder still has mapped. */
#pragma once

#include <gst/gst.h>

/* A new buffer with the pixels, times and metas of @buffer, all its memory wrapped. It keeps
 * @buffer from its pool for as long as it needs the pixels. NULL unless all of @buffer is plain
 * system memory: elements downstream may know any other kind by its type. */
GstBuffer *gst_ocl_vision_frame_memory_wrap_buffer (GstBuffer *buffer);

gboolean gst_ocl_vision_is_frame_memory (GstMemory *memory);

/* How often @memory was mapped for writing. */
guint gst_ocl_vision_frame_memory_get_writes (GstMemory *memory);

/* Whether @memory, of any kind, shows pixels from a GstOclVisionBufferPool. */
gboolean gst_ocl_vision_frame_memory_is_pooled (GstMemory *memory);
