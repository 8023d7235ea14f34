/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A translucent image, and the few anti-aliased shapes that the overlays are made of. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/draw/color.h"

typedef struct
{
  gint width, height;
  OclColor *pixels; /* row by row, without padding */
} OclPicture;

/* A clear picture, or NULL if there is no memory. The functions that draw take NULL and do nothing,
 * so that a shortage costs an overlay and not the stream. References are thread-safe. */
OclPicture *ocl_picture_new (gint width, gint height);
OclPicture *ocl_picture_ref (OclPicture *picture);
void ocl_picture_unref (OclPicture *picture);

/* Makes *@picture one of this size that nobody else holds, with any content. */
void ocl_picture_reuse (OclPicture **picture, gint width, gint height);

/* These draw over what is there, and clip to the picture. */
void ocl_picture_draw (OclPicture *picture, const OclPicture *source, gint x, gint y);
void ocl_picture_fill_box (OclPicture *picture, OclRect box, gint radius, OclColor color);

/* A polygon, with its outline moved outwards by @grow pixels and so rounded. Two points make a
 * stroke with round ends, and one a disc. */
void ocl_picture_fill_polygon (
    OclPicture *picture, const OclPoint *points, guint count, gfloat grow, OclColor color);

/* An arrow around @centre as long as @vector. A dark rim sets it off from any background. */
void ocl_picture_draw_arrow (OclPicture *picture, OclPoint centre, OclPoint vector,
    gfloat thickness, OclColor color, gboolean has_rim);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPicture, ocl_picture_unref)
