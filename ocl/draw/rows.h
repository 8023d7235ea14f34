/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of drawing, in a file of their own so that it can be built to be vectorised.
 *
 * An "ink" is one sample of a picture in a frame's own terms: the premultiplied value in its low
 * byte and the alpha in its high one. */
#pragma once

#include "ocl/draw/color.h"
#include "ocl/image/sample.h"

typedef guint16 OclInk;

/* Interpolation weights go from 0 to this. */
#define OCL_ROW_WEIGHT_BITS 7
#define OCL_ROW_WEIGHT_ONE (1 << OCL_ROW_WEIGHT_BITS)

/* Colour coefficients are multiples of one over this. */
#define OCL_ROW_COLOR_BITS 12

void ocl_row_draw (OclColor *restrict row, const OclColor *restrict source, gint count);
void ocl_row_fill (OclColor *row, OclColor color, gint count);

/* One channel of @colors; @coefficients are for R, G, B and alpha. */
void ocl_row_convert (
    OclInk *restrict inks, const OclColor *restrict colors, const gint *coefficients, gint count);

/* inks[i] lies between source[taps[i]] and the one after it, at weights[i]. */
void ocl_row_resample (OclInk *restrict inks, const OclInk *restrict source,
    const guint32 *restrict taps, const guint8 *restrict weights, gint count);

void ocl_row_mix (OclInk *restrict inks, const OclInk *restrict first,
    const OclInk *restrict second, gint weight, gint count);

/* Lays @rows rows of @count inks over samples of @format. */
void ocl_row_blend (guint8 *restrict samples, gsize stride, const OclSampleFormat *format,
    const OclInk *restrict inks, gint count, gint rows);

/* For each vector, the entry of the @side by @side table @colors that it points at from the table's
 * centre, at @gain entries per pixel. Longer vectors keep their direction. @step counts vectors. */
void ocl_row_look_up (OclColor *restrict row, const gfloat *restrict vectors, gint step,
    gfloat gain, const OclColor *restrict colors, gint side, gint count);
