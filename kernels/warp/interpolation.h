/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels of frame interpolation pass on. Shared by C and OpenCL C.
 *
 * An interval lies between an earlier and a later frame. Places and vectors are in the frame's
 * pixels, and every array is stored row by row.
 *
 *   luma        A byte per pixel of a frame, with a border that repeats its edges.
 *   motion      Four floats per cell of an interval: the vector from the earlier frame to the
 *               later, and the one from the later to the earlier.
 *   repairs     The same per tile, where a search found better than the flow; else OCL_NO_REPAIR.
 *   overlay     A bit per pixel, the first lowest, set on captions and logos. A row has a byte per
 *               tile and a zero byte at each end.
 *   hypotheses  An OclHypotheses per corner of a new frame's tiles. */
#ifndef OCL_KERNELS_WARP_INTERPOLATION_H
#define OCL_KERNELS_WARP_INTERPOLATION_H

#define OCL_MOTION_CELL 4
#define OCL_TILE_SHIFT 3
#define OCL_TILE (1 << OCL_TILE_SHIFT)
#define OCL_LUMA_BORDER 16 /* also the pixels that one work-item converts */
#define OCL_NO_REPAIR 1e6f

typedef struct
{
  int width, height; /* in pixels */
  int luma_pitch;
  int cell_columns, cell_rows;
  int tile_columns, tile_rows;
  float reach; /* scales the distances of searches, as things move further in larger frames */
} OclInterpolationGrid;

/* The time of a new frame. */
typedef struct
{
  float phase; /* from 0 at the earlier frame to 1 at the later */
  int is_still; /* no motion is known */
  /* For the intervals before and after: this one's length over theirs, their share in the
   * acceleration, and what turns a difference of vectors into a distance from the straight path. */
  float before_ratio, before_share, before_bend;
  float after_ratio, after_share, after_bend;
} OclInterpolationTime;

/* More than four gain 0.01 dB. */
#define OCL_MAX_HYPOTHESES 4

/* An offset is x in the low half of an int and y in the high, each in these parts of a pixel and
 * counted from OCL_OFFSET_ZERO. */
#define OCL_OFFSET_ONE 16
#define OCL_OFFSET_ZERO 0x4000
#define OCL_OFFSET_STILL (OCL_OFFSET_ZERO << 16 | OCL_OFFSET_ZERO)

/* Where one frame may show what a new frame has near a corner. An unused entry has no weight. */
typedef struct
{
  int offsets[OCL_MAX_HYPOTHESES];
  float weights[OCL_MAX_HYPOTHESES];
} OclFrameHypotheses;

/* The weights of both frames add up to one. */
typedef struct
{
  OclFrameHypotheses frames[2];
} OclHypotheses;

#endif
