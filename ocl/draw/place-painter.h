/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows zones and lines with their counts. A painter is used by one thread at a time. */
#pragma once

#include "ocl/draw/label-painter.h"

typedef struct
{
  const gchar *name;
  const OclPoint *points; /* two for a line, more for a zone; they may lie outside the frame */
  guint n_points;
  guint64 inside, entered; /* of a zone */
  guint64 left, right; /* crossings of a line, by the side they end on, seen from its first point */
} OclCountedPlace;

typedef struct _OclPlacePainter OclPlacePainter;

/* @text must outlive the painter. */
OclPlacePainter *ocl_place_painter_new (OclText *text);
void ocl_place_painter_free (OclPlacePainter *painter);

/* Tints the zones, and draws their outlines and the lines. */
void ocl_place_painter_draw (
    OclPlacePainter *painter, OclCanvas *canvas, const OclCountedPlace *places, guint count);

/* The name of @place, perhaps with its counts. It has no picture if the place is out of view. */
OclCaption ocl_place_painter_render_caption (OclPlacePainter *painter, const OclCanvas *canvas,
    const OclCountedPlace *place, gboolean with_counts);
