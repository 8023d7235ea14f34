/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear reading of a float plane with aprons, for the lanes of a row of another size. */
#ifndef OCL_KERNELS_FLOW_RESAMPLE_H
#define OCL_KERNELS_FLOW_RESAMPLE_H

#include "kernels/image/lanes.h"

/* The four elements around each lane's position. */
typedef struct
{
  ints left;
  int upper, lower; /* where their rows start */
  floats across;
  float down;
  int is_near; /* the lanes' elements lie within one vector */
} Footprint;

typedef struct
{
  floats upper_left, upper_right, lower_left, lower_right;
} Corners;

/* For elements @x, @x + 1, ... of row @y, each of which is @step of the plane's elements wide. */
INLINE Footprint
footprint_at (OclPlane plane, int channels, float step, int x, int y)
{
  /* One is added so that rounding towards zero is rounding down. */
  floats column = lesser ((to_floats (count_from (x)) + 0.5f) * step + 0.5f, (float) plane.width);
  float row = ((float) y + 0.5f) * step + 0.5f;
  Footprint footprint;

  footprint.left = to_ints (column) - 1;
  footprint.across = column - to_floats (to_ints (column));
  footprint.upper = plane_nearest_row (plane, channels, (int) row - 1);
  footprint.lower = plane_nearest_row (plane, channels, (int) row);
  footprint.down = row - (float) (int) row;
  footprint.is_near = step <= 1.0f;
  return footprint;
}

INLINE floats
gather_footprint (global const float *row, const Footprint *footprint)
{
  return footprint->is_near ? gather_near_floats (row, footprint->left)
                            : gather_floats (row, footprint->left);
}

/* @channel points at the plane, moved on by the channel's number times the pitch. */
INLINE Corners
load_corners (global const float *channel, const Footprint *footprint)
{
  Corners corners = { gather_footprint (channel + footprint->upper, footprint),
    gather_footprint (channel + footprint->upper + 1, footprint),
    gather_footprint (channel + footprint->lower, footprint),
    gather_footprint (channel + footprint->lower + 1, footprint) };

  return corners;
}

INLINE floats
blend_corners (Corners corners, const Footprint *footprint)
{
  return blend (blend (corners.upper_left, corners.upper_right, footprint->across),
      blend (corners.lower_left, corners.lower_right, footprint->across), footprint->down);
}

INLINE floats
resample (global const float *channel, const Footprint *footprint)
{
  return blend_corners (load_corners (channel, footprint), footprint);
}

/* The largest corner less the smallest. */
INLINE floats
corner_spread (Corners corners)
{
  return greater (greater (corners.upper_left, corners.upper_right),
             greater (corners.lower_left, corners.lower_right)) -
      lesser (lesser (corners.upper_left, corners.upper_right),
          lesser (corners.lower_left, corners.lower_right));
}

#endif
