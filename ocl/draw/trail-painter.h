/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers where objects have been, and shows it. A painter is used by one thread at a time.
 *
 * For each frame, call ocl_trail_painter_advance(), extend the trails of the objects in view, and
 * draw. Memory is bounded, whatever the frame rate and the number of objects. */
#pragma once

#include "ocl/draw/canvas.h"

typedef struct _OclTrailPainter OclTrailPainter;

OclTrailPainter *ocl_trail_painter_new (void);
void ocl_trail_painter_free (OclTrailPainter *painter);

/* Forgets all trails. */
void ocl_trail_painter_reset (OclTrailPainter *painter);

/* Begins a frame that comes @elapsed seconds after the last, and forgets what is older than
 * @duration seconds, which is positive. @camera is NULL or a 2x3 affine map from the last frame to
 * this one, which keeps the trails on the ground. */
void ocl_trail_painter_advance (
    OclTrailPainter *painter, gfloat elapsed, gfloat duration, const gfloat *camera);

/* The object @id is at @position in this frame. */
void ocl_trail_painter_extend (
    OclTrailPainter *painter, gint id, OclPoint position, OclColor color);

/* Draws the trails that were extended in this frame. */
void ocl_trail_painter_draw (const OclTrailPainter *painter, OclCanvas *canvas);
