/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's copy on the device, on its way from one analyser to the next.
 *
 * The copy can never be taken for pixels that have changed since. Our frame memory counts its
 * writes. Any other memory, such as a DMABuf, stays in the buffer as it is, and the meta holds it
 * as shared: GStreamer then gives a writer new memory, which the meta does not know. */
#pragma once

#include <gst/gst.h>

#include "ocl/runtime/runtime.h"

/* Records that @copy holds the first @size bytes of @buffer as they are now. */
void gst_ocl_vision_upload_meta_set (GstBuffer *buffer, OclBuffer *copy, gsize size);

/* The copy of at least @size bytes of @buffer on @context, not referenced, if one is still good. */
OclBuffer *gst_ocl_vision_upload_meta_find (GstBuffer *buffer, OclContext *context, gsize size);

void gst_ocl_vision_upload_meta_remove (GstBuffer *buffer);
