/* A cell as the matching kernels see it: its patch, where that may go, and what the coarser level
 * expects of it. */
#ifndef OCL_KERNELS_FLOW_CELL_H
#define OCL_KERNELS_FLOW_CELL_H

#include "kernels/flow/patch.h"
#include "kernels/flow/candidate.h"

/* How far a matched patch may hang over the picture's edge. */
#define OVERHANG 2

typedef struct
{
  int x, y, direction;
  int left, top; /* of its patch, which is moved to lie inside the picture */
  int low_u, high_u, low_v, high_v; /* the vectors allowed */
  global const ushort *patch; /* in its own picture's features */
  global const ushort *unmoved; /* the same place in the other picture's */
} Cell;

/* @row counts through both directions. */
INLINE Cell
cell_at (const OclFlowLevel *level, global const ushort *source, global const ushort *target, int x,
    int row)
{
  int last_left = max (level->pixels.width - level->patch, 0);
  int last_top = max (level->pixels.height - level->patch, 0);
  int inset = (OCL_FLOW_CELL - level->patch) / 2;
  Cell cell;

  cell.direction = row >= level->cells.height ? 1 : 0;
  cell.x = x;
  cell.y = row - cell.direction * level->cells.height;
  cell.left = min (max (cell.x * OCL_FLOW_CELL + inset, 0), last_left);
  cell.top = min (max (cell.y * OCL_FLOW_CELL + inset, 0), last_top);
  cell.low_u = -OVERHANG - cell.left;
  cell.high_u = last_left + OVERHANG - cell.left;
  cell.low_v = -OVERHANG - cell.top;
  cell.high_v = last_top + OVERHANG - cell.top;

  int index = feature_index (level->features, cell.left, cell.top);
  cell.patch = (cell.direction ? target : source) + index;
  cell.unmoved = (cell.direction ? source : target) + index;
  return cell;
}

/* Where the nearest cell that exists is, in a plane of both directions. */
INLINE int
cell_index (OclPlane cells, int channels, int direction, int x, int y)
{
  return plane_row (cells, channels, direction * cells.height + min (max (y, 0), cells.height - 1)) +
      min (max (x, 0), cells.width - 1);
}

/* The nearest vector allowed. */
INLINE int
cell_limit (const Cell *cell, int u, int v)
{
  return pack_vector (
      min (max (u, cell->low_u), cell->high_u), min (max (v, cell->low_v), cell->high_v));
}

/* The vector may be one pixel beyond those allowed. */
INLINE int
cell_cost (const OclFlowLevel *level, const Cell *cell, int u, int v)
{
  int pitch = level->features.plane.pitch;

  return patch_cost (cell->patch, cell->unmoved + v * pitch + u, pitch, level->patch);
}

/* A channel of the coarser level's fit at the cell's centre. */
INLINE float
cell_inherit (const OclFlowLevel *level, const Cell *cell, global const float *coarse_fit, int channel)
{
  OclPlane cells = level->coarse_cells;
  int side_x = (cell->x & 1) * 2 - 1, side_y = (cell->y & 1) * 2 - 1;
  global const float *values = coarse_fit + channel * cells.pitch;
  global const float *near =
      values + cell_index (cells, OCL_FIT_CHANNELS, cell->direction, cell->x / 2, cell->y / 2);
  global const float *far = values +
      cell_index (cells, OCL_FIT_CHANNELS, cell->direction, cell->x / 2, cell->y / 2 + side_y);

  return (9.0f * near[0] + 3.0f * (near[side_x] + far[0]) + far[side_x]) * (1.0f / 16);
}

/* Component @c of the vector that the coarser level expects. Only the forward direction has a dense
 * field. */
INLINE float
cell_prior (const OclFlowLevel *level, const Cell *cell, global const float *coarse_field,
    global const float *coarse_fit, int c)
{
  OclPlane pixels = level->coarse_pixels;

  if (pixels.width == 0)
    return 0.0f;
  if (cell->direction)
    return 2.0f * cell_inherit (level, cell, coarse_fit, OCL_FIT_U + c);

  global const float *values = coarse_field + c * pixels.pitch + 2 * cell->x;
  return values[plane_nearest_row (pixels, OCL_FIELD_CHANNELS, 2 * cell->y)] +
      values[plane_nearest_row (pixels, OCL_FIELD_CHANNELS, 2 * cell->y + 1) + 1];
}

#endif
