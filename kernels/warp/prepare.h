/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that run once for a frame or an interval, however many new frames it gives.
 * interpolation.h describes their arrays. */
#include "kernels/flow/level.h"
#include "kernels/image/sample.h"
#include "kernels/warp/interval.h"

/* A work-item writes OCL_LUMA_BORDER bytes of one row. */
kernel void
interpolate_luma (
    global const uchar *frame, OclFrameLayout layout, global uchar *luma, OclInterpolationGrid grid)
{
  int x = ((int) get_global_id (0) - 1) * OCL_LUMA_BORDER;
  int y = (int) get_global_id (1) - OCL_LUMA_BORDER;

  if (x + OCL_LUMA_BORDER >= grid.luma_pitch || y >= grid.height + OCL_LUMA_BORDER)
    return;

  global uchar *out = luma + luma_index (&grid, x, y);
  int row = min (max (y, 0), grid.height - 1);

  if (layout.is_yuv && layout.component[0].step == 1 && x >= 0 &&
      x + OCL_LUMA_BORDER <= grid.width) {
    float black = (layout.to_rgb[1] + layout.to_rgb[2]) * OCL_NEUTRAL_CHROMA + layout.to_rgb[3];
    float16 codes = convert_float16 (vload16 (0, frame + sample_offset (&layout, 0, x, row)));

    vstore16 (
        convert_uchar16_sat (convert_int16 (codes * layout.to_rgb[0] + (black + 0.5f))), 0, out);
    return;
  }
  for (int i = 0; i < OCL_LUMA_BORDER; i++)
    out[i] =
        (uchar) (sample_luma (frame, &layout, min (max (x + i, 0), grid.width - 1), row) + 0.5f);
}

INLINE float2
fit_vector (global const float *fit, OclPlane cells, int x, int y)
{
  /* The flow's source is the later frame, so its second direction is forward in time. */
  global const float *row = fit + plane_row (cells, OCL_FIT_CHANNELS, cells.height + y);

  return (float2) (row[OCL_FIT_U * cells.pitch + x], row[OCL_FIT_V * cells.pitch + x]);
}

/* A work-item writes one cell's motion, from the flow's @vectors on the later frame and from its
 * @fit, whose cells are @fit_step times as many along a side and whose pixels are @scale wide. */
kernel void
interpolate_motion (global const float *vectors, global const float *fit, OclPlane cells,
    float fit_step, float scale, global float *motion, OclInterpolationGrid grid)
{
  int x = get_global_id (0), y = get_global_id (1), cell = y * grid.cell_columns + x;

  if (x >= grid.cell_columns || y >= grid.cell_rows)
    return;

  Surround around = surround (
      ((float2) ((float) x, (float) y) + 0.5f) * fit_step - 0.5f, cells.width, cells.height);
  float2 forward = blend_surround (&around, fit_vector (fit, cells, around.left, around.upper),
      fit_vector (fit, cells, around.right, around.upper),
      fit_vector (fit, cells, around.left, around.lower),
      fit_vector (fit, cells, around.right, around.lower));

  vstore4 ((float4) (forward * scale, -vload2 (cell, vectors)), cell, motion);
}

typedef struct
{
  global const uchar *from, *to;
  float2 at, start;
  float2 best;
  float cost;
} Search;

INLINE void
try_repair (Search *search, const OclInterpolationGrid *grid, float2 vector, float per_pixel)
{
  float cost = patch_cost (search->from, search->to, grid, search->at, vector, OCL_TILE);

  if (cost >= search->cost)
    return;
  cost *= 1.0f + per_pixel * root (squared_length (vector - search->start));
  if (cost < search->cost) {
    search->cost = cost;
    search->best = vector;
  }
}

/* A work-item writes one tile's repair in one direction. The range has the forward rows and then
 * the backward ones. */
kernel void
interpolate_repair (global const uchar *earlier, global const uchar *later,
    global const float *motion, global float *repairs, OclInterpolationGrid grid)
{
  int x = get_global_id (0), row = get_global_id (1);
  int direction = row < grid.tile_rows ? FORWARD : BACKWARD, y = row - direction * grid.tile_rows;

  if (x >= grid.tile_columns || y >= grid.tile_rows)
    return;

  float2 at = ((float2) ((float) x, (float) y) + 0.5f) * OCL_TILE - 0.5f;
  float2 start = motion_at (motion, &grid, direction, at);
  global const uchar *from = direction == FORWARD ? earlier : later;
  global const uchar *to = direction == FORWARD ? later : earlier;
  float cost = patch_cost (from, to, &grid, at, start, OCL_TILE);
  Search search = { from, to, at, start, start, cost };

  if (cost > REPAIR_COST && in_view (&grid, at + start) > 0.5f) {
    float step = REPAIR_STEP * grid.reach, per_pixel = REPAIR_DISTANCE * inverse (grid.reach);

    for (int j = -REPAIR_ROWS; j <= REPAIR_ROWS; j++) {
      for (int i = -REPAIR_COLUMNS; i <= REPAIR_COLUMNS; i++)
        try_repair (&search, &grid, start + (float2) ((float) i, (float) j) * step, per_pixel);
    }
    for (step *= 0.5f; step >= 2.0f; step *= 0.5f) {
      float2 centre = search.best;

      for (int i = 1; i <= 8; i++)
        try_repair (&search, &grid, centre + neighbour (i) * step, per_pixel);
    }
  }
  vstore2 (search.cost < REPAIR_GAIN * cost ? search.best : (float2) (OCL_NO_REPAIR),
      2 * (y * grid.tile_columns + x) + direction, repairs);
}

INLINE int
moves_nearby (
    global const float *motion, const OclInterpolationGrid *grid, int direction, float2 at)
{
  for (int i = 0; i <= 8; i++) {
    if (squared_length (cell_vector (motion, grid, direction, at + neighbour (i) * OCL_TILE)) >
        OVERLAY_MOTION * OVERLAY_MOTION)
      return 1;
  }
  return 0;
}

/* The darkest and the brightest that eight pixels are in four frames. */
typedef struct
{
  short8 low, high;
} Span;

INLINE Span
span_over_time (global const uchar *before, global const uchar *earlier, global const uchar *later,
    global const uchar *after, int index)
{
  short8 a = convert_short8 (vload8 (0, before + index));
  short8 b = convert_short8 (vload8 (0, earlier + index));
  short8 c = convert_short8 (vload8 (0, later + index));
  short8 d = convert_short8 (vload8 (0, after + index));
  Span span = { min (min (a, b), min (c, d)), max (max (a, b), max (c, d)) };

  return span;
}

/* A work-item writes one tile's overlay. A pixel is part of it if, in the interval's frames and
 * those beside them, it stays the same and stands out from one neighbour, while things move
 * near it in all four. The background that a limb jumps over has that for two frames only. */
kernel void
interpolate_overlay (global const uchar *before, global const uchar *earlier,
    global const uchar *later, global const uchar *after, global const float *motion_before,
    global const float *motion, global const float *motion_after, global uchar *overlay,
    OclInterpolationGrid grid)
{
  int x = get_global_id (0), y = get_global_id (1);

  if (x >= grid.tile_columns || y >= grid.tile_rows)
    return;

  float2 at = ((float2) ((float) x, (float) y) + 0.5f) * OCL_TILE - 0.5f;
  int moves = moves_nearby (motion, &grid, FORWARD, at) &&
      moves_nearby (motion, &grid, BACKWARD, at) &&
      moves_nearby (motion_before, &grid, FORWARD, at) &&
      moves_nearby (motion_after, &grid, BACKWARD, at);

  int pitch = grid.tile_columns + 2, end = min ((y + 1) * OCL_TILE, grid.height), count = 0;

  for (int row = y * OCL_TILE; row < end; row++) {
    int index = luma_index (&grid, x * OCL_TILE, row);
    short8 bits = (short8) (0);

    if (moves) {
      Span own = span_over_time (before, earlier, later, after, index);
      short8 stays = own.high - own.low <= (short8) (OVERLAY_NOISE), contrast = (short8) (0);

      for (int i = any (stays) ? 1 : 9; i <= 8; i++) {
        float2 way = neighbour (i);
        int distance = squared_length (way) > 1.0f ? 2 : 3;
        Span near = span_over_time (before, earlier, later, after,
            index + ((int) way.y * grid.luma_pitch + (int) way.x) * distance);

        contrast = max (contrast, max (own.low - near.high, near.low - own.high));
      }
      bits = stays & (contrast >= (short8) (OVERLAY_CONTRAST)) &
          (short8) (1, 2, 4, 8, 16, 32, 64, 128);
    }

    short4 four = bits.lo | bits.hi;
    int byte = four.x | four.y | four.z | four.w;

    overlay[row * pitch + x + 1] = (uchar) byte;
    for (; byte != 0; byte &= byte - 1)
      count++;
  }
  for (int row = y * OCL_TILE; count > 0 && count < OVERLAY_PIXELS && row < end; row++) {
    overlay[row * pitch + x + 1] = 0;
  }
}
