/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion: the affine map that most of the picture follows. */
#pragma once

#include <glib.h>

#define OCL_CAMERA_MAX_POINTS 512

/* A vector that no real detail supports is less confident than this. */
#define OCL_GUESS_CONFIDENCE 0.4f

/* A point of the reference, and how far it moved. */
typedef struct
{
  gfloat x, y, u, v;
  gfloat confidence;
} OclCameraPoint;

/* Fills @camera with a 2x3 map from reference to current pixels, row by row. Points that move
 * otherwise than the heaviest and widest group do not count. Where all the weight lies in one small
 * part of the frame, which is then a thing on a blank background, the map is the identity. */
void ocl_camera_fit (
    const OclCameraPoint *points, guint n_points, gint width, gint height, gfloat camera[6]);
