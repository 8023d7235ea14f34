/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows classes and regions. A painter is used by one thread at a time. */
#pragma once

#include "ocl/draw/canvas.h"
#include "ocl/draw/text.h"

typedef struct
{
  const gchar *text;
  gfloat score; /* 0...1 is shown as a percentage, anything else as it is */
  gboolean is_best; /* of its classifier */
} OclLabel;

#define OCL_MAX_LABELS 10

typedef struct
{
  OclLabel items[OCL_MAX_LABELS];
  guint count;
} OclLabels;

typedef struct
{
  OclRect box;
  gint id; /* chooses the colour */
  const gchar *name; /* shown where there are no labels; may be NULL */
  OclLabels labels;
  gboolean is_tracked; /* the id is shown for the name */
  OclPoint heading; /* pixels per frame; an arrow shows it */
} OclLabelledRegion;

typedef struct _OclLabelPainter OclLabelPainter;

/* @text must outlive the painter. */
OclLabelPainter *ocl_label_painter_new (OclText *text);
void ocl_label_painter_free (OclLabelPainter *painter);

/* The whole frame's @labels go on a panel in the top left corner, as many as fit. Regions get
 * boxes, and tags that keep clear of the panel and of one another where they can. */
void ocl_label_painter_draw (OclLabelPainter *painter, OclCanvas *canvas, const OclLabels *labels,
    const OclLabelledRegion *regions, guint count);
