/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a painter draws on: a frame's pixels, or a list of layers for someone else to lay over them.
 */
#pragma once

#include "ocl/draw/surface.h"

typedef struct
{
  OclPicture *picture;
  OclRect box; /* what it is stretched over */
} OclCanvasLayer;

/* Makes the frame's pixels writable and describes them. */
typedef gboolean (*OclCanvasMapFunc) (OclSurface *surface, gpointer user_data);

/* Set the size, and the function unless layers are wanted; the rest starts as zeros. The function
 * is called when the first thing is drawn, so a frame with nothing on it is never touched. */
typedef struct
{
  gint width, height;
  OclCanvasMapFunc map;
  gpointer user_data;

  GArray *layers; /* OclCanvasLayer, the lowest first; NULL while there is none */
  OclSurface surface;
  gboolean has_surface, failed;
} OclCanvas;

/* @picture may be NULL. The canvas may keep a reference, so change it only after
 * ocl_picture_reuse(). */
void ocl_canvas_draw (OclCanvas *canvas, OclPicture *picture, OclRect box);

/* The same at the picture's own size. */
void ocl_canvas_place (OclCanvas *canvas, OclPicture *picture, gint x, gint y);

void ocl_canvas_fill (OclCanvas *canvas, OclRect box, OclColor color);

/* For drawing many small things: the frame, or one clear layer of its size. NULL on failure. */
const OclSurface *ocl_canvas_get_surface (OclCanvas *canvas);

/* The height of text that suits the frame; other measures follow from it. */
gint ocl_canvas_get_text_size (const OclCanvas *canvas);

void ocl_canvas_clear (OclCanvas *canvas);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclCanvas, ocl_canvas_clear)
