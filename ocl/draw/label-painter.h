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
  OclColor color;
  gboolean has_id;
  gint id;
  const gchar *name; /* shown above the labels; may be NULL */
  gfloat score; /* shown after the name unless it is negative */
  OclLabels labels;
  OclPoint heading; /* pixels per frame; an arrow shows it */
  const OclPoint *landmarks;
  guint n_landmarks;
} OclLabelledRegion;

/* A finished tag that belongs to no region. */
typedef struct
{
  OclPicture *picture; /* may be NULL */
  OclRect choices[2]; /* where it may go, the better first; they are moved into the frame */
} OclCaption;

typedef struct
{
  OclLabels labels; /* of the whole frame */
  const OclLabelledRegion *regions;
  guint n_regions;
  const OclCaption *captions;
  guint n_captions;
} OclLabelledFrame;

/* A colour that dark text can be read on. Neighbouring numbers get very different ones. */
OclColor ocl_label_get_color (guint number);

typedef struct _OclLabelPainter OclLabelPainter;

/* @text must outlive the painter. */
OclLabelPainter *ocl_label_painter_new (OclText *text);
void ocl_label_painter_free (OclLabelPainter *painter);

/* The whole frame's labels go on a panel in the top left corner, as many as fit. Regions get boxes,
 * and tags that keep clear of the panel, the captions and one another where they can. In a crowd a
 * tag shrinks to its id. */
void ocl_label_painter_draw (
    OclLabelPainter *painter, OclCanvas *canvas, const OclLabelledFrame *frame);
