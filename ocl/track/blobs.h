/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the parts of one frame that move against the background and together. */
#pragma once

#include "ocl/track/trajectories.h"

typedef struct
{
  gfloat min_speed; /* pixels per frame against the background; negative to judge it over time */

  const OclRect *ignored; /* areas of the frame */
  guint n_ignored;
} OclBlobParams;

/* What is known of a frame's motion. */
typedef struct
{
  const OclMotionGrid *grid;
  const OclPoint *background; /* at each block */
  const OclTrajectory *trajectories; /* likewise */
  gfloat elapsed; /* seconds since the frame before */
} OclFrameMotion;

/* A moving point of the current frame. */
typedef struct
{
  OclPoint position;
  OclPoint motion; /* against the background */
  OclPoint background; /* the motion of that */
  gfloat confidence;
  guint block;
} OclMotionSample;

typedef struct
{
  guint first, count; /* its samples */
  OclBounds bounds;
  OclPoint motion; /* their mean */
} OclBlob;

/* Starts as zeros, and keeps its memory from one frame to the next. */
typedef struct
{
  OclPoint pitch; /* the width and height that a sample stands for */
  gfloat slack; /* pixels by which any two motions may differ and agree */
  OclMotionSample *samples; /* blob by blob */
  OclBlob *blobs;
  guint n_samples, n_blobs;

  /* private */
  OclPoint *lattice; /* the motion at each block, with a border; zeros where there is none */
  guint *marks; /* the lattice points that have one */
  guint *queue; /* the lattice point of each sample */
} OclBlobs;

void ocl_blobs_find (OclBlobs *self, const OclFrameMotion *frame, const OclBlobParams *params);
void ocl_blobs_clear (OclBlobs *self);

/* On a plain background, flow spreads far around a small object, with little confidence. If @blob
 * is mostly such a spread, this leaves it only its confident samples and returns TRUE. */
gboolean ocl_blobs_keep_confident (OclBlobs *self, OclBlob *blob);

/* Whether one object could have both motions, as a walker's body and limbs do. */
gboolean ocl_blobs_motions_agree (const OclBlobs *self, OclPoint first, OclPoint second);
