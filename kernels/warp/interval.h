/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the luma, motion and repairs of interpolation.h. Any place is safe. For OpenCL C only. */
#ifndef OCL_KERNELS_WARP_INTERVAL_H
#define OCL_KERNELS_WARP_INTERVAL_H

#include "kernels/image/lanes.h"
#include "kernels/warp/interpolation-tuning.h"
#include "kernels/warp/interpolation.h"

/* A direction is also the frame that its vectors start from. */
#define FORWARD 0
#define BACKWARD 1

INLINE float
squared_length (float2 vector)
{
  return vector.x * vector.x + vector.y * vector.y;
}

/* The eight neighbours for @index 1 to 8, and the centre for 0. */
INLINE float2
neighbour (int index)
{
  int place = (index + 4) % 9;

  return (float2) ((float) (place % 3 - 1), (float) (place / 3 - 1));
}

INLINE int
luma_index (const OclInterpolationGrid *grid, int x, int y)
{
  return (y + OCL_LUMA_BORDER) * grid->luma_pitch + x + OCL_LUMA_BORDER;
}

INLINE int
nearest_index (float place, int size, int count)
{
  return (int) limit ((place + 0.5f) * (1.0f / (float) size), 0.0f, (float) (count - 1));
}

INLINE float2
cell_vector (global const float *motion, const OclInterpolationGrid *grid, int direction, float2 at)
{
  int column = nearest_index (at.x, OCL_MOTION_CELL, grid->cell_columns);
  int row = nearest_index (at.y, OCL_MOTION_CELL, grid->cell_rows);

  return vload2 (2 * (row * grid->cell_columns + column) + direction, motion);
}

INLINE float2
tile_vector (
    global const float *repairs, const OclInterpolationGrid *grid, int direction, float2 at)
{
  int column = nearest_index (at.x, OCL_TILE, grid->tile_columns);
  int row = nearest_index (at.y, OCL_TILE, grid->tile_rows);

  return vload2 (2 * (row * grid->tile_columns + column) + direction, repairs);
}

/* The four elements around a place, in a grid whose centres are at whole numbers. */
typedef struct
{
  int left, right, upper, lower;
  float across, down;
} Surround;

INLINE Surround
surround (float2 at, int columns, int rows)
{
  float x = limit (at.x, 0.0f, (float) (columns - 1)), y = limit (at.y, 0.0f, (float) (rows - 1));
  Surround around = { (int) x, min ((int) x + 1, columns - 1), (int) y, min ((int) y + 1, rows - 1),
    x - (float) (int) x, y - (float) (int) y };

  return around;
}

INLINE float2
blend_surround (const Surround *around, float2 upper_left, float2 upper_right, float2 lower_left,
    float2 lower_right)
{
  float2 upper = upper_left + (upper_right - upper_left) * around->across;
  float2 lower = lower_left + (lower_right - lower_left) * around->across;

  return upper + (lower - upper) * around->down;
}

/* cell_vector(), bilinear. */
INLINE float2
motion_at (global const float *motion, const OclInterpolationGrid *grid, int direction, float2 at)
{
  Surround around =
      surround ((at + 0.5f) * (1.0f / OCL_MOTION_CELL) - 0.5f, grid->cell_columns, grid->cell_rows);
  global const float *upper = motion + 4 * around.upper * grid->cell_columns + 2 * direction;
  global const float *lower = motion + 4 * around.lower * grid->cell_columns + 2 * direction;

  return blend_surround (&around, vload2 (2 * around.left, upper), vload2 (2 * around.right, upper),
      vload2 (2 * around.left, lower), vload2 (2 * around.right, lower));
}

/* From 1 inside the picture to nearly 0 two pixels outside. */
INLINE float
in_view (const OclInterpolationGrid *grid, float2 at)
{
  float margin = lesser (lesser (at.x, (float) (grid->width - 1) - at.x),
      lesser (at.y, (float) (grid->height - 1) - at.y));

  return limit (0.25f * margin + 0.5f, OUTSIDE_WEIGHT, 1.0f);
}

/* Where two patches start along one axis, @shift apart, both moved into the picture if they can. */
INLINE int2
place_patches (float centre, float shift, int side, int length)
{
  int last = max (length - side, 0);
  int step = round_to_ints (limit (shift, (float) -length, (float) length));
  int first = (int) limit (centre + 1.0f - 0.5f * (float) side, 0.0f, (float) last);
  int second = min (max (first + step, 0), last);

  return (int2) (min (max (second - step, 0), last), second);
}

/* The bytes from @skip on. A GPU reads aligned words far faster than single bytes. */
INLINE uchar4
four_bytes (global const uint *words, int skip)
{
  return as_uchar4 (words[0] >> 8 * skip | words[1] << 8 << (24 - 8 * skip));
}

/* The sum of absolute differences of 8 or 12 bytes. */
INLINE int
row_difference (global const uchar *a, global const uchar *b, int side)
{
#ifdef __SSE2__
  typedef char signed_bytes __attribute__ ((vector_size (16)));
  typedef int stored_words __attribute__ ((ext_vector_type (4), aligned (1), may_alias));
  int4 mask = (int4) (-1, -1, side > 8 ? -1 : 0, 0);
  int4 sums = as_int4 (__builtin_ia32_psadbw128 (
      __builtin_astype (*(global const stored_words *) a & mask, signed_bytes),
      __builtin_astype (*(global const stored_words *) b & mask, signed_bytes)));

  return side > 8 ? sums.x + sums.z : sums.x;
#else
  int a_skip = (int) ((size_t) a & 3), b_skip = (int) ((size_t) b & 3);
  global const uint *a_words = (global const uint *) (a - a_skip);
  global const uint *b_words = (global const uint *) (b - b_skip);
  uint sums = 0;

  UNROLL
  for (int i = 0; i < side / 4; i++) {
    uint differences =
        as_uint (abs_diff (four_bytes (a_words + i, a_skip), four_bytes (b_words + i, b_skip)));

    sums += (differences & 0xff00ff) + (differences >> 8 & 0xff00ff);
  }
  return (int) ((sums & 0xffff) + (sums >> 16));
#endif
}

/* The cost of the patch of @from around @at against that of @to around @at + @vector. */
INLINE float
patch_cost (global const uchar *from, global const uchar *to, const OclInterpolationGrid *grid,
    float2 at, float2 vector, int side)
{
  int2 x = place_patches (at.x, vector.x, side, grid->width);
  int2 y = place_patches (at.y, vector.y, side, grid->height);
  global const uchar *a = from + luma_index (grid, x.s0, y.s0);
  global const uchar *b = to + luma_index (grid, x.s1, y.s1);
  int sum = 0;

  /* Unrolled, a GPU waits for all rows at once. */
  UNROLL
  for (int row = 0; row < side; row++)
    sum += row_difference (a + row * grid->luma_pitch, b + row * grid->luma_pitch, side);
  return (float) sum * (1.0f / (float) (side * side));
}

#endif
