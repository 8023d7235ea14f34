/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows a motion field. A painter follows one stream, and is used by one thread at a time. */
#pragma once

#include "ocl/draw/canvas.h"
#include "ocl/draw/text.h"
#include "ocl/image/field.h"

typedef enum
{
  OCL_FLOW_VIEW_COLOR,
  OCL_FLOW_VIEW_ARROWS,
  OCL_FLOW_VIEW_LINES,
  OCL_FLOW_VIEW_CONFIDENCE,
} OclFlowView;

typedef struct
{
  OclFlowView view;
  gfloat alpha; /* 0...1 */
  gfloat max_motion; /* the length that gets full colour; 0 to follow the stream */
  gboolean legend;
  gboolean is_relative; /* the camera's motion is taken off */
} OclFlowStyle;

typedef struct _OclFlowPainter OclFlowPainter;

/* @text must outlive the painter. */
OclFlowPainter *ocl_flow_painter_new (OclText *text);
void ocl_flow_painter_free (OclFlowPainter *painter);

/* Forgets the scale that earlier frames set. */
void ocl_flow_painter_reset (OclFlowPainter *painter);

/* @field is of the canvas's size. */
void ocl_flow_painter_draw (
    OclFlowPainter *painter, OclCanvas *canvas, const OclField *field, const OclFlowStyle *style);
