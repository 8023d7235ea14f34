/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One level of the flow pyramid, and the planes that its kernels pass on. Shared by C and OpenCL C.
 *
 * Vectors are in the level's pixels and lead from the source picture to the target. Planes of cells
 * hold the forward direction's rows and then the backward direction's, where the pictures swap. */
#ifndef OCL_KERNELS_FLOW_LEVEL_H
#define OCL_KERNELS_FLOW_LEVEL_H

#include "kernels/image/plane.h"

#define OCL_FLOW_CELL 4 /* pixels on a cell's side */
#define OCL_FLOW_DIRECTIONS 2
#define OCL_FLOW_CANDIDATES 8 /* in each round of a pass */

typedef struct
{
  OclPlane pixels, cells;
  OclPlane coarse_pixels, coarse_cells; /* of the next level; zeros at the top */
  OclFeaturePlane features;
  int patch; /* pixels on the side of the patch that stands for a cell */
} OclFlowLevel;

/* Passes of PatchMatch come in runs of this many. Only the first of a run looks beyond its tile of
 * cells, so a run needs one launch. A tile's sides are powers of two. */
#define OCL_FLOW_RUN_PASSES 4
#define OCL_FLOW_TILE_COLUMNS 16
#define OCL_FLOW_TILE_ROWS 4
/* Where the search goes all over a level, few cells find a motion and must pass it on. With fewer
 * rows than this, large things that move far were lost. */
#define OCL_FLOW_TALL_TILE_ROWS 16

/* One pass of PatchMatch. */
typedef struct
{
  int index; /* 0 starts from the coarser level, the others from the pass before */
  int tile_rows;
  int radius; /* of the random search, in pixels */
  int random; /* the seed, mixed with the level */
  int has_history; /* the fit still holds the last frame's motion */
} OclFlowPass;

/* Ints per cell: PatchMatch's state. Vectors are whole pixels, x in the low half and y in the
 * high. */
enum
{
  OCL_MATCH_VECTOR,
  OCL_MATCH_COST,
  OCL_MATCH_CHANNELS,
};

/* Floats per cell: the checked matches. */
enum
{
  OCL_SAMPLE_U,
  OCL_SAMPLE_V,
  OCL_SAMPLE_WEIGHT, /* 0...1; 0 for a match that failed the check */
  OCL_SAMPLE_LUMA, /* the cell's mean */
  OCL_SAMPLE_MATCHED_LUMA, /* the same where it matches */
  OCL_SAMPLE_PRIOR_U, /* what the coarser level expects; set by the first pass */
  OCL_SAMPLE_PRIOR_V,
  OCL_SAMPLE_CHANNELS,
};

/* Floats per cell, with aprons: the motion that the samples around it agree on. */
enum
{
  OCL_FIT_U,
  OCL_FIT_V,
  OCL_FIT_SUPPORT, /* 0...1: how much of the evidence nearby agrees */
  OCL_FIT_GAIN, /* the source's brightness over the target's */
  OCL_FIT_CHANNELS,
};

/* Floats per pixel, with aprons: the dense field. */
enum
{
  OCL_FIELD_U,
  OCL_FIELD_V,
  OCL_FIELD_CHANNELS,
};

/* Floats per pixel: the linear system of the refinement. A pixel's vector should be
 * M (T + the sum of its four neighbours' vectors, each times the link to it). */
enum
{
  OCL_SYSTEM_M_UU,
  OCL_SYSTEM_M_UV,
  OCL_SYSTEM_M_VV,
  OCL_SYSTEM_T_U,
  OCL_SYSTEM_T_V,
  OCL_SYSTEM_LINK_RIGHT, /* 0 at the picture's edge */
  OCL_SYSTEM_LINK_DOWN,
  OCL_SYSTEM_MISS, /* the squared difference in luma that the field left, for the median */
  OCL_SYSTEM_CHANNELS,
};

/* The solver takes this many steps on each system. */
#define OCL_FLOW_SOLVER_STEPS 8

/* The solver's largest tile on a CPU. The rows in use then take about 250 KB, which fits the second
 * cache, and the halo adds a quarter to the work. */
#define OCL_FLOW_CPU_TILE_WIDTH 320
#define OCL_FLOW_CPU_TILE_HEIGHT 48

/* A group of the GPU's solver: its work-items, and the rows of its tile. */
#define OCL_FLOW_GPU_GROUP_SIZE 256
#define OCL_FLOW_GPU_TILE_HEIGHT 16

#endif
