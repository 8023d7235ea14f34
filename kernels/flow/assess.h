/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Judges the finished field at each cell: its doubt (one float per cell, with aprons), and partial
 * sums of the luma difference in 0...255 that warping leaves at one frame pixel in the cell.
 * @wide_fit is that of a level whose cells are 1 / @wide_step times as large. A work-item has a
 * span of one row of cells. */
#include "kernels/flow/awake.h"
#include "kernels/flow/detail.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/tuning.h"
#include "kernels/flow/warp.h"

kernel void
flow_assess (global const ushort *source_frame, global const ushort *target_frame, OclPlane frame,
    global const ushort *source_luma, global const float *field, global const float *fit,
    global const float *awake, global float *doubts, global float *costs, OclFlowLevel level,
    int scale, global const float *wide_fit, OclPlane wide_cells, float wide_step)
{
  int item = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels, cells = level.cells;

  if (y >= cells.height || item * SPAN >= cells.width)
    return;

  global float *row = doubts + plane_row (cells, 1, y);
  int line = min (y * OCL_FLOW_CELL + 2, pixels.height - 1),
      frame_line = min (line * scale, frame.height - 1);
  floats cost = 0.0f;
  FOR_SPAN (x, item, cells.width, LANES) {
    ints column = to_ints (
        lesser (to_floats (count_from (x) * OCL_FLOW_CELL + 2), (float) (pixels.width - 1)));
    global const float *here = field + plane_row (pixels, OCL_FIELD_CHANNELS, line);
    floats u = gather_floats (here, column), v = gather_floats (here + pixels.pitch, column);

    ints frame_column = column * scale;
    floats luma = 0.0f;
    UNROLL
    EACH_LANE (lane)
      LANE (luma, lane) =
          source_frame[plane_row (frame, 1, frame_line) + LANE (frame_column, lane)];
    floats other = sample_cubic (target_frame, frame, to_floats (frame_column) + u * (float) scale,
        (float) frame_line + v * (float) scale);
    cost += count_from (x) < cells.width ? magnitude (other - luma * (1.0f / OCL_LUMA_ONE)) : 0.0f;

    ints is_awake = cells_are_awake (awake, cells, x, y);
    if (lane_bits (is_awake) == 0)
      continue;

    ints back_x = to_ints (
        limit ((to_floats (column) + u) * (1.0f / OCL_FLOW_CELL), 0.0f, (float) (cells.width - 1)));
    ints back_y = to_ints (
        limit (((float) line + v) * (1.0f / OCL_FLOW_CELL), 0.0f, (float) (cells.height - 1)));
    ints back = back_y * (OCL_FIT_CHANNELS * cells.pitch) + back_x;
    global const float *backward = fit + plane_row (cells, OCL_FIT_CHANNELS, cells.height);
    floats gap = magnitude (gather_floats (backward + OCL_FIT_U * cells.pitch, back) + u) +
        magnitude (gather_floats (backward + OCL_FIT_V * cells.pitch, back) + v);
    floats lack = 1.0f -
        load_floats (
            fit + plane_row (cells, OCL_FIT_CHANNELS, y) + OCL_FIT_SUPPORT * cells.pitch + x);
    Footprint wide = footprint_at (wide_cells, OCL_FIT_CHANNELS, wide_step, x, y);
    floats lost = lack * (1.0f - resample (wide_fit + OCL_FIT_SUPPORT * wide_cells.pitch, &wide));
    floats speed = magnitude (u) + magnitude (v);
    floats doubt = DOUBT_PER_GAP * gap +
        lack * lack *
            (DOUBT_UNSUPPORTED + DOUBT_PER_LENGTH * root (speed) + DOUBT_LOST * lost * lost);
    floats faint =
        faintness (cell_detail (source_luma, pixels, count_from (x), y), speed * (float) scale);

    store_row_floats (row, x, cells.width,
        is_awake ? greater (doubt * (float) scale, DOUBT_FAINT * faint) : load_floats (row + x));
  }
  costs[span_number (item, y, cells.width)] = sum_lanes (cost);
}
