/* Gives each pixel a vector to refine. Where the cells around it and the coarser field agree, that
 * is a blend of them; at a motion's edge it is whichever of them matches a small patch best.
 * A work-item has a span of one row of pixels. */
#include "kernels/flow/patch.h"
#include "kernels/flow/resample.h"

/* Vectors that differ by less than this many pixels are one motion. */
#define SAME_MOTION 1.5f
/* The share of a well-supported fit in the blend. */
#define FIT_SHARE 1.0f
#define PIXEL_PATCH 5
/* What another vector must gain over the blend, in cost. */
#define SWITCH_COST 50
#define CHOICES 6

/* The cost of a vector at one pixel, or -1 if it leaves the picture. */
INLINE int
pixel_cost (const OclFlowLevel *level, global const ushort *source, global const ushort *target,
    int x, int y, float u, float v)
{
  int to_x = x + round_to_int (u), to_y = y + round_to_int (v);

  if (to_x < 0 || to_x >= level->pixels.width || to_y < 0 || to_y >= level->pixels.height)
    return -1;
  return strip_cost (source + feature_index (level->features, x - PIXEL_PATCH / 2, y - PIXEL_PATCH / 2),
      target + feature_index (level->features, to_x - PIXEL_PATCH / 2, to_y - PIXEL_PATCH / 2),
      level->features.plane.pitch, PIXEL_PATCH, PIXEL_PATCH);
}

kernel void
flow_densify (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *fit, global float *field, OclFlowLevel level)
{
  int item = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels, cells = level.cells, coarse = level.coarse_pixels;

  if (y >= pixels.height)
    return;

  global float *row = field + plane_row (pixels, OCL_FIELD_CHANNELS, y);
  FOR_SPAN (x, item, pixels.width, LANES) {
    Footprint around = footprint_at (cells, OCL_FIT_CHANNELS, 1.0f / OCL_FLOW_CELL, x, y);
    Corners cell_u = load_corners (fit + OCL_FIT_U * cells.pitch, &around);
    Corners cell_v = load_corners (fit + OCL_FIT_V * cells.pitch, &around);
    floats u = blend_corners (cell_u, &around), v = blend_corners (cell_v, &around);
    floats prior_u = u, prior_v = v;

    if (coarse.width > 0) {
      Footprint above = footprint_at (coarse, OCL_FIELD_CHANNELS, 0.5f, x, y);
      prior_u = 2.0f * resample (coarse_field + OCL_FIELD_U * coarse.pitch, &above);
      prior_v = 2.0f * resample (coarse_field + OCL_FIELD_V * coarse.pitch, &above);
    }

    floats gap = magnitude (u - prior_u) + magnitude (v - prior_v);
    floats share = gap < SAME_MOTION ? FIT_SHARE * resample (fit + OCL_FIT_SUPPORT * cells.pitch, &around) : 1.0f;
    ints disputed = greater (gap, corner_spread (cell_u) + corner_spread (cell_v)) >= SAME_MOTION;
    u = blend (prior_u, u, share);
    v = blend (prior_v, v, share);
    store_floats (row + x, u);
    store_floats (row + pixels.pitch + x, v);
    if (!any_lane (disputed))
      continue;

    floats us[CHOICES] = { u, prior_u, cell_u.upper_left, cell_u.upper_right, cell_u.lower_left, cell_u.lower_right };
    floats vs[CHOICES] = { v, prior_v, cell_v.upper_left, cell_v.upper_right, cell_v.lower_left, cell_v.lower_right };
    for (int lane = 0; lane < min (LANES, pixels.width - x); lane++) {
      if (!LANE (disputed, lane))
        continue;

      int best = 0, least = pixel_cost (&level, source, target, x + lane, y, LANE (us[0], lane), LANE (vs[0], lane)) - (int) SWITCH_COST;
      for (int k = 1; k < CHOICES; k++) {
        int cost = pixel_cost (&level, source, target, x + lane, y, LANE (us[k], lane), LANE (vs[k], lane));
        best = cost >= 0 && cost < least ? k : best;
        least = cost >= 0 && cost < least ? cost : least;
      }
      row[x + lane] = LANE (us[best], lane);
      row[pixels.pitch + x + lane] = LANE (vs[best], lane);
    }
  }
  FILL_APRON (row, item, pixels.width);
  FILL_APRON (row + pixels.pitch, item, pixels.width);
}
