/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the parts of one field that move against the background and together. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/image/field.h"

typedef struct
{
  gfloat min_speed; /* pixels per frame against the background */

  const OclRect *ignored; /* areas of the frame */
  guint n_ignored;
} OclBlobParams;

/* A moving point of the current frame. */
typedef struct
{
  OclPoint position;
  OclPoint motion; /* against the background */
  gfloat confidence;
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
  OclMotionSample *samples; /* blob by blob */
  OclBlob *blobs;
  guint n_samples, n_blobs;

  gfloat background[6]; /* its motion, as an affine map of a position */
  OclPoint *lattice; /* the motion at each point, with a border; zeros where there is none */
  gfloat *confidences; /* of those motions */
  guint *queue; /* the lattice point of each sample */
} OclBlobs;

void ocl_blobs_find (OclBlobs *self, const OclField *field, const OclBlobParams *params);
void ocl_blobs_clear (OclBlobs *self);

/* On a plain background, flow spreads far around a small object, with little confidence. If @blob
 * is mostly such a spread, this leaves it only its confident samples and returns TRUE. */
gboolean ocl_blobs_keep_confident (OclBlobs *self, OclBlob *blob);

/* Whether one object could have both motions, as a walker's body and limbs do. */
gboolean ocl_motions_agree (OclPoint first, OclPoint second);

/* How far the background moved that is now at @position. */
OclPoint ocl_blobs_get_camera_motion (const OclBlobs *self, OclPoint position);
