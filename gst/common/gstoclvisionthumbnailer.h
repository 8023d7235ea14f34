/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Spares an element that reads a few pixels on the host the download of frames that live on a GPU.
 *
 * It makes thumbnails on the device of the analysers upstream. They are only a short cut: it
 * reports no errors, and where it gives none the element maps the frame. Used by one thread at a
 * time. */
#pragma once

#include <gst/video/video.h>

#include "ocl/image/picture.h"

typedef struct _GstOclVisionThumbnailer GstOclVisionThumbnailer;

/* For frames of @caps; NULL if those are on the host. @element owns the result, and has the pads
 * `sink` and `src`. Without @has_colour, the thumbnails are grey. */
GstOclVisionThumbnailer *gst_ocl_vision_thumbnailer_new (
    GstElement *element, const GstCaps *caps, gboolean has_colour);
void gst_ocl_vision_thumbnailer_free (GstOclVisionThumbnailer *self);

/* A subsampled picture of @buffer, valid until the next call; or NULL, as when @self is. */
const OclPicture *gst_ocl_vision_thumbnailer_take (
    GstOclVisionThumbnailer *self, GstBuffer *buffer);
