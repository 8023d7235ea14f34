/* Judges the finished field at each cell: a confidence (one float per cell, with aprons), and partial
 * sums of the luma difference in 0...255 that warping leaves at one frame pixel in the cell.
 * A work-item has a span of one row of cells. */
#include "kernels/flow/warp.h"

/* Confidence is 1 / (1 + the error to be expected, in frame pixels), which adds up from these: */
#define DOUBT_PER_SPREAD 0.5f /* per pixel that the vectors around the cell differ by */
#define DOUBT_PER_GAP 0.5f /* per pixel that the way back misses by */
#define DOUBT_UNSUPPORTED 1.0f /* where no match supports the fit */
#define DOUBT_PER_LENGTH 0.1f /* there too, per pixel of motion */

kernel void
flow_assess (global const ushort *source_frame, global const ushort *target_frame, OclPlane frame,
    global const float *field, global const float *fit, global float *confidence, global float *costs,
    OclFlowLevel level, int scale)
{
  int item = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels, cells = level.cells;

  if (y >= cells.height || item * SPAN >= cells.width)
    return;

  global float *row = confidence + plane_row (cells, 1, y);
  int line = min (y * OCL_FLOW_CELL + 2, pixels.height - 1), frame_line = min (line * scale, frame.height - 1);
  floats cost = 0.0f;
  FOR_SPAN (x, item, cells.width, LANES) {
    ints column = to_ints (lesser (to_floats (count_from (x) * OCL_FLOW_CELL + 2), (float) (pixels.width - 1)));
    global const float *here = field + plane_row (pixels, OCL_FIELD_CHANNELS, line);
    floats u = gather_floats (here, column), v = gather_floats (here + pixels.pitch, column);
    floats spread = 0.0f;

    for (int corner = 0; corner < 4; corner++) {
      global const float *at = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, line + (corner & 2 ? 3 : -4)) + (corner & 1 ? 3 : -4);
      spread = greater (spread, magnitude (gather_floats (at, column) - u) + magnitude (gather_floats (at + pixels.pitch, column) - v));
    }

    ints back_x = to_ints (limit ((to_floats (column) + u) * (1.0f / OCL_FLOW_CELL), 0.0f, (float) (cells.width - 1)));
    ints back_y = to_ints (limit (((float) line + v) * (1.0f / OCL_FLOW_CELL), 0.0f, (float) (cells.height - 1)));
    ints back = back_y * (OCL_FIT_CHANNELS * cells.pitch) + back_x;
    global const float *backward = fit + plane_row (cells, OCL_FIT_CHANNELS, cells.height);
    floats gap = magnitude (gather_floats (backward + OCL_FIT_U * cells.pitch, back) + u) +
        magnitude (gather_floats (backward + OCL_FIT_V * cells.pitch, back) + v);
    floats lack = 1.0f - load_floats (fit + plane_row (cells, OCL_FIT_CHANNELS, y) + OCL_FIT_SUPPORT * cells.pitch + x);
    floats doubt = DOUBT_PER_SPREAD * spread + DOUBT_PER_GAP * gap +
        lack * lack * (DOUBT_UNSUPPORTED + DOUBT_PER_LENGTH * (magnitude (u) + magnitude (v)));
    store_floats (row + x, limit (inverse (1.0f + doubt * (float) scale), 0.0f, 1.0f));

    ints frame_column = column * scale;
    floats luma = 0.0f;
    UNROLLED EACH_LANE (lane)
      LANE (luma, lane) = source_frame[plane_row (frame, 1, frame_line) + LANE (frame_column, lane)];
    floats other = sample_cubic (target_frame, frame, to_floats (frame_column) + u * (float) scale, (float) frame_line + v * (float) scale);
    cost += count_from (x) < cells.width ? magnitude (other - luma * (1.0f / OCL_LUMA_ONE)) : 0.0f;
  }
  FILL_APRON (row, item, cells.width);
  costs[span_number (item, y, cells.width)] = sum_lanes (cost);
}
