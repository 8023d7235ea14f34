/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A smooth map from the places of one picture to those of another: a homography, which is what a
 * turning camera does, plus a coarse mesh for what a rolling shutter and parallax add.
 *
 * Places are in pixels from the picture's centre. */
#pragma once

#include "ocl/warp/remap.h"

/* The nodes lie evenly from the first pixel to the last, both ways. */
#define OCL_WARP_SIDE 9
#define OCL_WARP_NODES (OCL_WARP_SIDE * OCL_WARP_SIDE)

typedef struct
{
  gdouble x, y;
} OclVector;

typedef struct
{
  OclVector extent; /* the place of the last pixel */
  gdouble homography[9]; /* row by row */
  OclVector bend[OCL_WARP_NODES]; /* added to its result; linear between the nodes */
} OclMeshWarp;

/* The four nodes around a place, in rising order, and their shares. */
typedef struct
{
  gint nodes[4];
  gdouble shares[4];
} OclWarpCell;

/* The extent of a picture. A side of one pixel counts as two. */
OclVector ocl_mesh_warp_get_extent (gint width, gint height);

/* The map that only scales. */
OclMeshWarp ocl_mesh_warp_make (OclVector extent, gdouble scale);

OclVector ocl_mesh_warp_get_node (OclVector extent, gint node);

/* A place outside the picture counts as the nearest one inside. */
OclWarpCell ocl_mesh_warp_find_cell (OclVector extent, OclVector place);

/* No picture comes near a homography's horizon; this keeps one from a bad fit finite. */
#define OCL_WARP_LEAST_DEPTH 0.1

/* Where the homography alone takes @place. */
static inline OclVector
ocl_mesh_warp_project (const OclMeshWarp *warp, OclVector place)
{
  const gdouble *h = warp->homography;
  gdouble scale = 1 / MAX (h[6] * place.x + h[7] * place.y + h[8], OCL_WARP_LEAST_DEPTH);

  return (OclVector){ (h[0] * place.x + h[1] * place.y + h[2]) * scale,
    (h[3] * place.x + h[4] * place.y + h[5]) * scale };
}

static inline OclVector
ocl_mesh_warp_get_bend (const OclMeshWarp *warp, const OclWarpCell *cell)
{
  OclVector bend = { 0 };

#pragma GCC unroll 4
  for (gint i = 0; i < 4; i++) {
    bend.x += cell->shares[i] * warp->bend[cell->nodes[i]].x;
    bend.y += cell->shares[i] * warp->bend[cell->nodes[i]].y;
  }
  return bend;
}

/* The sum of those two. */
OclVector ocl_mesh_warp_apply (const OclMeshWarp *warp, OclVector place);

/* The map that applies @first and then @second. */
OclMeshWarp ocl_mesh_warp_compose (const OclMeshWarp *first, const OclMeshWarp *second);

/* Moves all of its results by @shift. */
void ocl_mesh_warp_shift (OclMeshWarp *warp, OclVector shift);

/* Changes @warp, as little as will do, to map the whole picture into the other one. It is shifted
 * and, if that is not enough, taken towards the map that scales by @scale, which is at most 1.
 * Returns whether it had to. */
gboolean ocl_mesh_warp_keep_inside (OclMeshWarp *warp, gdouble scale);

/* How far apart the two take a node, at most. */
gdouble ocl_mesh_warp_get_distance (const OclMeshWarp *first, const OclMeshWarp *second);

/* Whether no place moves enough to change a sample. */
gboolean ocl_mesh_warp_is_identity (const OclMeshWarp *warp);

/* Sets the nodes of @mesh so that each pixel of the target shows the place that @warp gives it. */
void ocl_mesh_warp_fill_mesh (const OclMeshWarp *warp, const OclMesh *mesh);
