/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The photometric check, which tells real motion from errors of the flow by comparing pixels.
 *
 * Flow spreads from an object onto the plain background around it, and slides along edges and
 * stripes; either way the camera's motion explains the pixels as well.
 *
 * Only one small patch per lattice point is kept of the frame before, so the cost does not grow
 * with the frame. */
#pragma once

#include "ocl/image/range.h"
#include "ocl/track/blobs.h"

/* The brightness of each pixel of a frame's visible part: a byte, unless @gain is set. */
typedef struct
{
  const guint8 *data;
  gint width, height;
  gint stride, step; /* bytes to the next row and the next pixel */

  /* Wide samples lie side by side, and give min (sample - black, span) * gain >> 16. */
  guint16 black, span, gain;
  gboolean needs_swap;
} OclBrightness;

/* Says that the samples are wide, and that @range of them spans the 256 levels. */
static inline void
ocl_brightness_set_wide (OclBrightness *self, OclSampleFormat format, OclGreyRange range)
{
  self->black = (guint16) range.black;
  self->span = (guint16) (range.white - range.black);
  self->gain = (guint16) ((256 << 16) / (self->span + 1));
  self->needs_swap = ocl_sample_needs_swap (format);
}

typedef enum
{
  OCL_SAMPLE_UNKNOWN, /* there is nothing to compare */
  OCL_SAMPLE_BACKGROUND, /* the camera's motion explains the pixels well enough */
  OCL_SAMPLE_CHANGED, /* it does not, and nor does the point's own */
  OCL_SAMPLE_MOVED, /* the point's own motion explains them much better */
} OclSampleClass;

/* What is kept of the previous frame. Starts as zeros. */
typedef struct
{
  gint width, height; /* of the frame before; 0 if there is none */
  gint pitch, columns, rows;
  guint8 *patches;
} OclReferencePatches;

void ocl_reference_patches_store (OclReferencePatches *self, const OclBrightness *frame);
void ocl_reference_patches_clear (OclReferencePatches *self);

/* Whether the background that is now at @position looks as it did. Ahead of an object on a plain
 * background it does, although the place where the point was has changed. */
gboolean ocl_photometric_matches_background (const OclReferencePatches *self,
    const OclBrightness *frame, OclPoint position, OclPoint camera);

/* @frame follows the one stored, and @camera is the background's motion at @sample. */
OclSampleClass ocl_photometric_classify (const OclReferencePatches *self,
    const OclBrightness *frame, const OclMotionSample *sample, OclPoint camera);
