/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device copy of a frame whose memory is not ours, such as a DMABuf or a GL texture.
 *
 * That memory stays in the buffer as it is, and cannot tell us of a write. So the meta holds it as
 * shared: GStreamer then gives a writer new memory, for which the meta has no copy. */
#pragma once

#include <gst/gst.h>

#include "ocl/runtime/runtime.h"

/* Records that @copy holds the first @size bytes of @buffer as they are now. */
void gst_ocl_vision_upload_meta_set (GstBuffer *buffer, OclBuffer *copy, gsize size);

/* The copy of at least @size bytes of @buffer on @context, not referenced, if one is still good. */
OclBuffer *gst_ocl_vision_upload_meta_find (GstBuffer *buffer, OclContext *context, gsize size);

void gst_ocl_vision_upload_meta_remove (GstBuffer *buffer);
