/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings a small copy of a frame to the host, for code that would otherwise download all of it to
 * read a few pixels. Planned for one frame size and one stream; used by one thread at a time. */
#pragma once

#include "ocl/image/frame.h"
#include "ocl/image/picture.h"

typedef struct _OclThumbnail OclThumbnail;

/* Frames of @width by @height are halved until they have at most @max_pixels. Without @has_colour
 * only the luma is downloaded, and the picture is grey. @stream must outlive the result. */
OclThumbnail *ocl_thumbnail_new (OclStream *stream, gint width, gint height, gint max_pixels,
    gboolean has_colour, GError **error);
void ocl_thumbnail_free (OclThumbnail *self);

/* Finishes the stream. The picture has the frame's size and subsampled components, whose luma is
 * full-range. It is valid until the next call. */
const OclPicture *ocl_thumbnail_take (OclThumbnail *self, const OclFrame *frame, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclThumbnail, ocl_thumbnail_free)
