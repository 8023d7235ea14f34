/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* New video frames that are written on the device.
 *
 * A finished frame has its pixels on the host as well. A failure of the device is then met while
 * the frame can still be made again, and never by an element downstream. Used by one thread at a
 * time, and freed before the binding's stream is dropped. */
#pragma once

#include "gst/common/gstoclvisionbinding.h"
#include "ocl/warp/texels.h"

typedef struct _GstOclVisionCanvas GstOclVisionCanvas;

/* For frames of @info. @binding has a stream. */
GstOclVisionCanvas *gst_ocl_vision_canvas_new (
    GstOclVisionBinding *binding, const GstVideoInfo *info);
void gst_ocl_vision_canvas_free (GstOclVisionCanvas *self);

/* Maps a new frame with the binding's mapper. If its visible size, @width by @height, is less than
 * that of the caps, it gets a crop meta. After any failure only free the canvas. */
gboolean gst_ocl_vision_canvas_begin (
    GstOclVisionCanvas *self, gint width, gint height, OclTexelFrame *target, GError **error);

/* Finishes the mapper, which keeps the upload of @keep_with, and returns the frame. */
GstBuffer *gst_ocl_vision_canvas_end (
    GstOclVisionCanvas *self, GstBuffer *keep_with, GError **error);
