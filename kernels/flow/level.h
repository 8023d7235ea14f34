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
/* The flat features around a picture: room for a patch that hangs over the edge, and is compared
 * one pixel further on. In a picture of one pixel, it lies wholly there. */
#define OCL_FLOW_BORDER(patch) ((patch) + 8)

typedef struct
{
  OclPlane pixels, cells;
  OclPlane coarse_pixels, coarse_cells; /* of the next level; zeros at the top */
  int coarse_shift; /* 1; or 0 on a repeat visit, where the level's own result is the coarse one */
  OclFeaturePlane features;
  int patch; /* pixels on the side of the patch that stands for a cell */
  int index; /* how often the frame was halved */
  int ray_stride; /* the fit takes every sample on its rays (1), or every second one (2) */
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
  int can_sleep; /* see awake.h; needs history */
  int block_shift; /* a block's side is 2 to this power in cells, and may be less than one */
  OclPlane blocks;
} OclFlowPass;

/* One level of the pyramid is watched for change, in blocks of this many pixels on a side. */
#define OCL_FLOW_BLOCK_SHIFT 2
#define OCL_FLOW_BLOCK (OCL_FLOW_CELL << OCL_FLOW_BLOCK_SHIFT)

typedef struct
{
  OclPlane pixels, blocks;
  int has_history; /* the blocks are those of the last frame */
  float memory; /* the share of the drift that a frame passes on */
  float max_noise;
} OclFlowWatch;

/* Floats per block, which last from frame to frame. Luma is in 0...255. */
enum
{
  OCL_BLOCK_HOLD, /* the frames for which its cells must be awake, this one included */
  OCL_BLOCK_NOISE, /* the usual variance of the difference between the pictures */
  OCL_BLOCK_DRIFT_X, /* the covariance of that difference with the gradient, summed over frames */
  OCL_BLOCK_DRIFT_Y,
  OCL_BLOCK_CONTRAST, /* the gradient's variance when it was last awake */
  OCL_BLOCK_CHANNELS,
};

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
  OCL_SAMPLE_WEIGHT, /* 0...1: how surely the same detail is seen at both ends; 0 on noise */
  OCL_SAMPLE_LUMA, /* the cell's mean */
  OCL_SAMPLE_MATCHED_LUMA, /* the same where it matches */
  OCL_SAMPLE_PRIOR_U, /* what the coarser level expects; set by the first pass */
  OCL_SAMPLE_PRIOR_V,
  OCL_SAMPLE_BACKGROUND_U, /* see background.h */
  OCL_SAMPLE_BACKGROUND_V,
  /* The network's outputs, in its order. The first three are for the fits of other cells: */
  OCL_SAMPLE_VOTE, /* 0...1: the match's weight in them */
  OCL_SAMPLE_OPACITY, /* 0...1: the share of a ray that it stops */
  OCL_SAMPLE_KEY, /* cells whose keys differ are likely on different surfaces */
  /* The others steer the cell's own fit: */
  OCL_SAMPLE_BACKGROUND_BIAS, /* against samples that move against the background */
  OCL_SAMPLE_LUMA_BIAS, /* against samples of another luma */
  OCL_SAMPLE_PRIOR_BIAS, /* against samples far from the prior */
  OCL_SAMPLE_PRIOR_WEIGHT,
  OCL_SAMPLE_START_WEIGHT, /* of the cell's own match, in the mean that the fit starts from */
  OCL_SAMPLE_TOLERANCE, /* scales the miss at which a sample stops counting */
  OCL_SAMPLE_BACKGROUND_WEIGHT,
  OCL_SAMPLE_CHANNELS,
};

/* The network that weighs matches: its inputs (see cues.h), hidden units and outputs. */
#define OCL_FLOW_CUES 23
#define OCL_FLOW_UNITS 16
#define OCL_FLOW_OUTPUTS (OCL_SAMPLE_CHANNELS - OCL_SAMPLE_VOTE)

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

/* Floats per pixel: the linear system of the refinement, where no tile holds it. A pixel's vector
 * should be M (T + the sum of its four neighbours' vectors, each times the link to it). */
enum
{
  OCL_SYSTEM_M_UU,
  OCL_SYSTEM_M_UV,
  OCL_SYSTEM_M_VV,
  OCL_SYSTEM_T_U,
  OCL_SYSTEM_T_V,
  OCL_SYSTEM_LINK_RIGHT, /* 0 at the picture's edge */
  OCL_SYSTEM_LINK_DOWN,
  OCL_SYSTEM_CHANNELS,
};

/* Two planes have a single float. `awake` is 1 for the cells of either direction that are worked
 * on, and 0 for those that sleep (see awake.h). `misses`, with aprons, has the squared difference
 * in luma that the field left at each pixel before it was last refined. */

/* The solver takes this many steps on each system, which is also the halo of a tile. */
#define OCL_FLOW_SOLVER_STEPS 8

/* A CPU refines tiles of at most this width, halo included. The rows in use take about 100 KB. */
#define OCL_FLOW_CPU_REGION_WIDTH 224

/* The work-items in a GPU's tiled groups, and the pixels that a group refines, halo included. */
#define OCL_FLOW_GPU_GROUP_SIZE 256
#define OCL_FLOW_GPU_SMALL_GROUP_SIZE 64 /* which every GPU has */
#define OCL_FLOW_GPU_REGION_WIDTH 64
#define OCL_FLOW_GPU_REGION_HEIGHT 32
#define OCL_FLOW_GPU_CHECK_GROUP_SIZE 128 /* at most */
/* A group of the sliced fit has a work-item for each of its cells' twelve moments. */
#define OCL_FLOW_GPU_FIT_CELLS 8
#define OCL_FLOW_GPU_FIT_GROUP_SIZE (12 * OCL_FLOW_GPU_FIT_CELLS)

#endif
