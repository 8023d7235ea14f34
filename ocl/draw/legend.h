/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The keys to the flow overlays, in the frame's bottom right corner. */
#pragma once

#include "ocl/draw/canvas.h"
#include "ocl/draw/text.h"

typedef struct _OclLegend OclLegend;

/* @text must outlive the legend. */
OclLegend *ocl_legend_new (OclText *text);
void ocl_legend_free (OclLegend *legend);

/* Neither draws on a frame so small that the key would hide it. @scale is the motion at the wheel's
 * rim, in pixels; @ramp has 256 opaque colours, from no confidence to full. */
void ocl_legend_draw_wheel (OclLegend *legend, OclCanvas *canvas, gfloat scale);
void ocl_legend_draw_ramp (OclLegend *legend, OclCanvas *canvas, const OclColor *ramp);
