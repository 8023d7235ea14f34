/* Checks motion against the pixels. Flow spreads from a thing onto the plain background around it,
 * and slides along edges and stripes; either way the camera's motion explains the pixels as well.
 *
 * Only one small patch per lattice point is kept of the frame before, so the cost does not grow
 * with the frame. */
#pragma once

#include "ocl/flow/regions/blobs.h"

/* One byte of brightness per pixel of a frame's visible part. */
typedef struct
{
  const guint8 *data;
  gint width, height;
  gint stride, step; /* bytes to the next row and the next pixel */
} OclBrightness;

typedef enum
{
  OCL_VERDICT_NONE, /* there is nothing to compare */
  OCL_VERDICT_BACKGROUND, /* the camera's motion explains the pixels well enough */
  OCL_VERDICT_CHANGED, /* it does not, and nor does the point's own */
  OCL_VERDICT_MOVED, /* the point's own motion explains them much better */
} OclVerdict;

/* Starts as zeros. */
typedef struct
{
  gint width, height; /* of the frame before; 0 if there is none */
  gint pitch, columns, rows;
  guint8 *patches;
} OclWitness;

void ocl_witness_remember (OclWitness *self, const OclBrightness *frame);
void ocl_witness_clear (OclWitness *self);

/* Whether the background that is now at @position looks as it did. Ahead of a thing on a plain
 * background it does, although the place where the point was has changed. */
gboolean ocl_witness_sees_background (
    const OclWitness *self, const OclBrightness *frame, OclPoint position, OclPoint camera);

/* @frame follows the one remembered, and @camera is the background's motion at @mover. */
OclVerdict ocl_witness_judge (
    const OclWitness *self, const OclBrightness *frame, const OclMover *mover, OclPoint camera);
