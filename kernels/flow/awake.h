/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which cells and pixels are worked on.
 *
 * A cell sleeps where the picture stands still. Its match, its sample, its fitted vector and the
 * field at its pixels are then zero. All else that is known of it, such as its weight and its
 * support, stays as it was in the last frame that it was awake, which showed the same. */
#ifndef OCL_KERNELS_FLOW_AWAKE_H
#define OCL_KERNELS_FLOW_AWAKE_H

#include "kernels/flow/level.h"
#include "kernels/flow/still.h"
#include "kernels/image/lanes.h"

/* For consecutive pixels, the values of their cells in @row. */
INLINE floats
read_cells (global const float *row, int x)
{
  return gather_near_floats (row, count_from (x) >> 2);
}

/* False for lanes past the row's end. @row counts through both directions. */
INLINE ints
cells_are_awake (global const float *awake, OclPlane cells, int x, int row)
{
  floats flags = load_floats (awake + plane_row (cells, 1, row) + x);

  return (count_from (x) < cells.width ? flags : 0.0f) > 0.0f;
}

INLINE ints
pixels_are_awake (global const float *awake, const OclFlowLevel *level, int x, int y)
{
  floats flags = read_cells (awake + plane_row (level->cells, 1, y / OCL_FLOW_CELL), x);

  return (count_from (x) < level->pixels.width ? flags : 0.0f) > 0.0f;
}

INLINE ints
is_waking (floats u, floats v)
{
  return u * u + v * v >= WAKING_MOTION * WAKING_MOTION;
}

/* Whether the picture has changed at the cells with columns @x, or the last frame moved near them.
 */
INLINE ints
cells_must_wake (OclPlane cells, const OclFlowPass *pass, global const float *blocks,
    global const float *last_fit, ints x, int y, int direction)
{
  int down = max (pass->block_shift, 0), up = max (-pass->block_shift, 0);
  floats hold = 0.0f;

  for (int i = 0; i < 1 << 2 * up; i++) {
    int row = plane_nearest_row (pass->blocks, OCL_BLOCK_CHANNELS, (y << up >> down) + (i >> up));

    hold += gather_floats (blocks + row + OCL_BLOCK_HOLD * pass->blocks.pitch,
        limit_ints ((x << up >> down) + (i & ((1 << up) - 1)), 0, pass->blocks.width - 1));
  }

  ints wakes = hold > 0.0f;
  UNROLL
  for (int i = 0; i < 5; i++) {
    int line = min (max (y + ((i == 1) - (i == 2)) * WAKING_REACH, 0), cells.height - 1);
    global const float *at = last_fit +
        plane_row (cells, OCL_FIT_CHANNELS, direction * cells.height + line) + LANE (x, 0) +
        ((i == 3) - (i == 4)) * WAKING_REACH;

    wakes |= is_waking (
        load_floats (at + OCL_FIT_U * cells.pitch), load_floats (at + OCL_FIT_V * cells.pitch));
  }
  return wakes;
}

/* A sleeping cell's sample says that nothing moved, whatever noise it last saw. This is for the
 * check, which goes on to write the others' samples. On a repeat visit, matching still reads them
 * all. */
INLINE void
rest_samples (global float *samples, OclPlane cells, ints awake)
{
  global float *u = samples + OCL_SAMPLE_U * cells.pitch, *v = samples + OCL_SAMPLE_V * cells.pitch;
  global float *matched = samples + OCL_SAMPLE_MATCHED_LUMA * cells.pitch;

  if (lane_bits (awake) == ALL_LANES)
    return;
  store_floats (u, awake ? load_floats (u) : 0.0f);
  store_floats (v, awake ? load_floats (v) : 0.0f);
  store_floats (matched, load_floats (samples + OCL_SAMPLE_LUMA * cells.pitch));
}

/* A stage writes whole vectors, so it calls these two around its work where only some lanes are
 * @awake. @row is that of the plane's first channel. */
INLINE void
save_sleepers (
    floats *saved, global const float *row, OclPlane cells, int channels, int x, ints awake)
{
  for (int c = 0; LANES > 1 && lane_bits (awake) != ALL_LANES && c < channels; c++)
    saved[c] = load_floats (row + c * cells.pitch + x);
}

INLINE void
restore_sleepers (
    const floats *saved, global float *row, OclPlane cells, int channels, int x, ints awake)
{
  for (int c = 0; LANES > 1 && lane_bits (awake) != ALL_LANES && c < channels; c++)
    store_row_floats (row + c * cells.pitch, x, cells.width,
        awake ? load_floats (row + c * cells.pitch + x) : saved[c]);
}

#endif
