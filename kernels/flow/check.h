/* Turns matches into samples: each gets a sub-pixel position, and a weight from how good, how sharp
 * and how mutual it is. A work-item has a span of one row of cells, in one direction. */
#include "kernels/flow/cell.h"

/* Two unrelated patches cost about 1.4 times as much as either does against a flat one, and the best
 * of many tries about 1.1 times. Weight rises from nothing at the first share to full at the second. */
#define CHANCE_SHARE 0.95f
#define SURE_SHARE 0.45f
/* The rise in cost per feature, one pixel away along the worse axis, that earns half the weight. */
#define HALF_SHARPNESS 4.0f
/* The same for the cost against a flat patch, to count as texture. */
#define HALF_TEXTURE 30.0f
/* The squared gap between a match and the way back at which weight ends. */
#define MUTUAL_LIMIT 4.0f

/* What the scalar part finds out about the cells of one vector. */
typedef struct
{
  ints vector, back, cost, flat_cost, left, right, up, down, luma, matched_luma;
  floats prior_u, prior_v;
} Findings;

/* The sum over a cell's pixels, moved inside the picture. */
INLINE int
sum_luma (global const ushort *luma, OclPlane pixels, int left, int top)
{
  int sum = 0;

  left = min (max (left, 0), pixels.width - 1);
  UNROLLED for (int y = 0; y < OCL_FLOW_CELL; y++) {
    global const ushort *at = luma + plane_nearest_row (pixels, 1, top + y) + left;
    sum += at[0] + at[1] + at[2] + at[3];
  }
  return sum;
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

kernel void
flow_check (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma,
    global const float *coarse_field, global const float *coarse_fit, global const int *matches,
    global float *samples, OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);
  int pitch = level.cells.pitch;

  if (row >= OCL_FLOW_DIRECTIONS * level.cells.height)
    return;

  FOR_SPAN (x, item, level.cells.width, LANES) {
    Findings found = { 0 };

    for (int lane = 0; lane < min (LANES, level.cells.width - x); lane++) {
      Cell cell = cell_at (&level, source, target, x + lane, row);
      int vector = matches[plane_row (level.cells, OCL_MATCH_CHANNELS, row) + cell.x];
      int u = vector_u (vector), v = vector_v (vector);
      int left = cell.x * OCL_FLOW_CELL, top = cell.y * OCL_FLOW_CELL;

      LANE (found.vector, lane) = vector;
      LANE (found.back, lane) = matches[cell_index (level.cells, OCL_MATCH_CHANNELS,
          1 - cell.direction, (left + u + 2) >> 2, (top + v + 2) >> 2)];
      LANE (found.cost, lane) = cell_cost (&level, &cell, u, v);
      LANE (found.left, lane) = cell_cost (&level, &cell, u - 1, v);
      LANE (found.right, lane) = cell_cost (&level, &cell, u + 1, v);
      LANE (found.up, lane) = cell_cost (&level, &cell, u, v - 1);
      LANE (found.down, lane) = cell_cost (&level, &cell, u, v + 1);
      /* The corner of the border is a flat patch. */
      LANE (found.flat_cost, lane) = patch_cost (
          cell.patch, source + OCL_PLANE_MARGIN, level.features.plane.pitch, level.patch);
      LANE (found.luma, lane) =
          sum_luma (cell.direction ? target_luma : source_luma, level.pixels, left, top);
      LANE (found.matched_luma, lane) =
          sum_luma (cell.direction ? source_luma : target_luma, level.pixels, left + u, top + v);
      LANE (found.prior_u, lane) = cell_prior (&level, &cell, coarse_field, coarse_fit, 0);
      LANE (found.prior_v, lane) = cell_prior (&level, &cell, coarse_field, coarse_fit, 1);
    }

    float area = (float) (level.patch * level.patch);
    floats u = to_floats (found.vector << 16 >> 16), v = to_floats (found.vector >> 16);
    floats gap_u = u + to_floats (found.back << 16 >> 16), gap_v = v + to_floats (found.back >> 16);
    floats cost = to_floats (found.cost), flat_cost = to_floats (found.flat_cost);
    floats left = to_floats (found.left), right = to_floats (found.right);
    floats up = to_floats (found.up), down = to_floats (found.down);
    floats sharpness = greater (0.5f * lesser (left + right, up + down) - cost, 0.0f);
    floats share = cost * inverse (flat_cost + area);
    floats weight = limit ((CHANCE_SHARE - share) * (1.0f / (CHANCE_SHARE - SURE_SHARE)), 0.0f, 1.0f) *
        greater (1.0f - (gap_u * gap_u + gap_v * gap_v) * (1.0f / MUTUAL_LIMIT), 0.0f) * sharpness *
        inverse (sharpness + HALF_SHARPNESS * area);
    float to_mean = 1.0f / (OCL_FLOW_CELL * OCL_FLOW_CELL * OCL_LUMA_ONE);

    global float *at = samples + plane_row (level.cells, OCL_SAMPLE_CHANNELS, row) + x;
    store_floats (at + OCL_SAMPLE_U * pitch, u + sub_pixel (left, cost, right));
    store_floats (at + OCL_SAMPLE_V * pitch, v + sub_pixel (up, cost, down));
    store_floats (at + OCL_SAMPLE_WEIGHT * pitch, weight);
    store_floats (at + OCL_SAMPLE_LUMA * pitch, to_floats (found.luma) * to_mean);
    store_floats (at + OCL_SAMPLE_MATCHED_LUMA * pitch, to_floats (found.matched_luma) * to_mean);
    store_floats (at + OCL_SAMPLE_PRIOR_U * pitch, found.prior_u);
    store_floats (at + OCL_SAMPLE_PRIOR_V * pitch, found.prior_v);
    store_floats (at + OCL_SAMPLE_TEXTURE * pitch, flat_cost * inverse (flat_cost + HALF_TEXTURE * area));
  }
}
