/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks motion against the pixels. Flow spreads from a thing onto the plain background around it,
 * and slides along edges and stripes; either way the camera's motion explains the pixels as well.
 *
 * Only one small patch per lattice point is kept of the frame before, so the cost does not grow
 * with the frame. */
#pragma once

#include "ocl/track/blobs.h"

/* One byte of brightness per pixel of a frame's visible part. */
typedef struct
{
  const guint8 *data;
  gint width, height;
  gint stride, step; /* bytes to the next row and the next pixel */
} OclBrightness;

typedef enum
{
  OCL_EVIDENCE_NONE, /* there is nothing to compare */
  OCL_EVIDENCE_BACKGROUND, /* the camera's motion explains the pixels well enough */
  OCL_EVIDENCE_CHANGED, /* it does not, and nor does the point's own */
  OCL_EVIDENCE_MOVED, /* the point's own motion explains them much better */
} OclEvidence;

/* Starts as zeros. */
typedef struct
{
  gint width, height; /* of the frame before; 0 if there is none */
  gint pitch, columns, rows;
  guint8 *patches;
} OclPhotometric;

void ocl_photometric_remember (OclPhotometric *self, const OclBrightness *frame);
void ocl_photometric_clear (OclPhotometric *self);

/* Whether the background that is now at @position looks as it did. Ahead of a thing on a plain
 * background it does, although the place where the point was has changed. */
gboolean ocl_photometric_sees_background (
    const OclPhotometric *self, const OclBrightness *frame, OclPoint position, OclPoint camera);

/* @frame follows the one remembered, and @camera is the background's motion at @mover. */
OclEvidence ocl_photometric_check (
    const OclPhotometric *self, const OclBrightness *frame, const OclMover *mover, OclPoint camera);
