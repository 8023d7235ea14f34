/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small displacement of a picture as a sum of parts that can be smoothed one by one. */
#pragma once

#include "ocl/warp/mesh-warp.h"

enum
{
  OCL_PART_X, /* in pixels */
  OCL_PART_Y,
  OCL_PART_TURN, /* in radians */
  OCL_PART_GROWTH, /* the scale, less 1 */
  OCL_PART_BEND, /* from here on, x and y of what is left at each node */
  OCL_N_PARTS = OCL_PART_BEND + 2 * OCL_WARP_NODES,
};

typedef struct
{
  gdouble values[OCL_N_PARTS];
} OclWarpParts;

/* Of the @displacements at the nodes of a picture of @extent. */
OclWarpParts ocl_warp_parts_split (OclVector extent, const OclVector displacements[OCL_WARP_NODES]);

OclWarpParts ocl_warp_parts_from_warp (const OclMeshWarp *warp);

/* The map that scales a picture of @extent by @scale and then displaces it by @parts. */
OclMeshWarp ocl_warp_parts_to_warp (const OclWarpParts *parts, OclVector extent, gdouble scale);

/* The share of a picture's sides that must be cropped to hide the rigid parts. */
gdouble ocl_warp_parts_get_margin (const gdouble parts[OCL_PART_BEND], OclVector extent);
