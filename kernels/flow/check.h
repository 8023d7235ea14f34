/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns matches into samples: each gets a sub-pixel position, and a weight from how good, how sharp
 * and how mutual it is. A work-item has a span of one row of cells, in one direction. */
#include "kernels/flow/awake.h"
#include "kernels/flow/cells.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/tuning.h"

/* The mean luma of the cell-sized blocks with these corners, moved inside the picture. */
INLINE floats
block_means (global const ushort *luma, OclPlane pixels, ints left, ints top)
{
  ints sum = 0;

  left = limit_ints (left, 0, pixels.width - 1);
  for (int y = 0; y < OCL_FLOW_CELL; y++) {
    Quad quad = gather_quad (
        luma, OCL_PLANE_MARGIN + limit_ints (top + y, 0, pixels.height - 1) * pixels.pitch + left);
    sum += quad.first + quad.second + quad.third + quad.fourth;
  }
  return to_floats (sum) * (1.0f / (OCL_FLOW_CELL * OCL_FLOW_CELL * OCL_LUMA_ONE));
}

/* The tip of the V through three costs a pixel apart. It cannot lie below zero, so a perfect match
 * stays where it is. */
INLINE floats
sub_pixel (floats before, floats cost, floats after)
{
  floats run = inverse (greater (greater (before, after) - cost, 1.0f));
  floats reach = lesser (cost * run, 0.5f);

  return lesser (greater (0.5f * (before - after) * run, 0.0f - reach), reach);
}

/* The mean of the costs one step up and down from @component, which is allowed from @low to @high.
 * A step over the picture's edge does not count: it meets the flat border, which would make even a
 * shaded wall look sharp. */
INLINE floats
cost_beside (floats up, floats down, ints component, ints low, ints high)
{
  return 0.5f *
      ((component < high - OVERHANG ? up : down) + (component > low + OVERHANG ? down : up));
}

kernel void
flow_check (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma, global const int *matches,
    global float *samples, global const float *awake, OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);
  OclPlane cells = level.cells;
  float area = (float) (level.patch * level.patch);

  if (row >= OCL_FLOW_DIRECTIONS * cells.height)
    return;

  FOR_SPAN (x, item, cells.width, LANES) {
    global float *sample_row = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row);
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_SAMPLE_CHANNELS];

    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);

    Cells cell = cells_at (&level, source, target, x, row);
    cell.exists = is_awake;

    ints vector = load_ints (matches + plane_row (cells, OCL_MATCH_CHANNELS, row) + x);
    ints u = cell.exists ? vector_u (vector) : 0, v = cell.exists ? vector_v (vector) : 0;
    ints left = cell.x * OCL_FLOW_CELL, top = cell.y * OCL_FLOW_CELL;

    ints back = gather_ints (
        matches + plane_row (cells, OCL_MATCH_CHANNELS, (1 - cell.direction) * cells.height),
        limit_ints ((top + v + 2) >> 2, 0, cells.height - 1) * (OCL_MATCH_CHANNELS * cells.pitch) +
            limit_ints ((left + u + 2) >> 2, 0, cells.width - 1));
    floats gap_u = to_floats (u + vector_u (back)), gap_v = to_floats (v + vector_v (back));
    floats mutual = greater (1.0f - (gap_u * gap_u + gap_v * gap_v) * (1.0f / MUTUAL_LIMIT), 0.0f);

    floats around[5];
    for (int k = 0; k < 5; k++)
      around[k] = to_floats (cells_cost (
          &level, &cell, u + (k < 4 ? step_x (k) : 0), v + (k < 4 ? step_y (k) : 0), cell.exists));
    /* The corner of the border is a flat patch. */
    floats flat_cost = to_floats (patch_costs (cell.own, cell.patch, cell.own, OCL_PLANE_MARGIN,
        level.features.plane.pitch, level.patch, cell.exists));
    floats cost = around[4], share = (cost + COST_FLOOR * area) * inverse (flat_cost + 1.0f);
    global float *at = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x;
    floats prior_u = load_floats (at + OCL_SAMPLE_PRIOR_U * cells.pitch),
           prior_v = load_floats (at + OCL_SAMPLE_PRIOR_V * cells.pitch);
    ints rests = is_at_rest (prior_u, prior_v);

    floats good =
        limit (((rests ? (floats) RESTING_CHANCE_SHARE : CHANCE_SHARE) - share) * GOOD_PER_SHARE,
            0.0f, 1.0f);
    floats beside = lesser (cost_beside (around[0], around[1], u, cell.low_u, cell.high_u),
        cost_beside (around[2], around[3], v, cell.low_v, cell.high_v));
    floats rise =
        greater (beside - cost * (rests ? (floats) RESTING_CHANCE_RISE : CHANCE_RISE), 0.0f);

    store_floats (
        at + OCL_SAMPLE_U * cells.pitch, to_floats (u) + sub_pixel (around[1], cost, around[0]));
    store_floats (
        at + OCL_SAMPLE_V * cells.pitch, to_floats (v) + sub_pixel (around[3], cost, around[2]));
    store_floats (at + OCL_SAMPLE_WEIGHT * cells.pitch,
        good * mutual * rise * inverse (rise + HALF_SHARPNESS * area));
    store_floats (at + OCL_SAMPLE_LUMA * cells.pitch,
        block_means (cell.direction ? target_luma : source_luma, level.pixels, left, top));
    store_floats (at + OCL_SAMPLE_MATCHED_LUMA * cells.pitch,
        block_means (cell.direction ? source_luma : target_luma, level.pixels, left + u, top + v));
    restore_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);
  }
}
