/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/flow.h"

#include "kernels/flow/tuning.h"

#include <math.h>

static const gint sides[4][2] = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } };

/* The elements before and after a position that lies @step of them per element from the edge. */
static gint
find_neighbour (gdouble step, gint position, gint after)
{
  return (gint) floor ((position + 0.5) * step - 0.5) + after;
}

static void
get_corners (const gfloat *values, OclPlane plane, gint channels, gint channel, gdouble step,
    gint x, gint y, gdouble corners[4])
{
  for (gint i = 0; i < 4; i++)
    corners[i] = values[reference_index (plane, channels, channel, find_neighbour (step, x, i % 2),
        find_neighbour (step, y, i / 2))];
}

static gdouble
get_spread (const gdouble corners[4])
{
  return fmax (fmax (corners[0], corners[1]), fmax (corners[2], corners[3])) -
      fmin (fmin (corners[0], corners[1]), fmin (corners[2], corners[3]));
}

gdouble
reference_resample (
    const gfloat *values, OclPlane plane, gint channels, gint channel, gdouble step, gint x, gint y)
{
  gdouble across = (x + 0.5) * step - 0.5 - find_neighbour (step, x, 0);
  gdouble down = (y + 0.5) * step - 0.5 - find_neighbour (step, y, 0), corners[4];

  get_corners (values, plane, channels, channel, step, x, y, corners);
  return (corners[0] * (1 - across) + corners[1] * across) * (1 - down) +
      (corners[2] * (1 - across) + corners[3] * across) * down;
}

static gdouble
get_fit (const ReferenceFlow *flow, gint channel, gint x, gint y)
{
  return reference_resample (
      flow->fit, flow->level.cells, OCL_FIT_CHANNELS, channel, 1.0 / OCL_FLOW_CELL, x, y);
}

static gdouble
get_field (const ReferenceFlow *flow, gint c, gint x, gint y)
{
  return flow->field[reference_index (flow->level.pixels, OCL_FIELD_CHANNELS, c, x, y)];
}

static gdouble
get_luma (const ReferenceFlow *flow, gint picture, gint x, gint y)
{
  return (gdouble) flow->luma[picture][reference_index (flow->level.pixels, 1, 0, x, y)] /
      OCL_LUMA_ONE;
}

static gdouble
get_system (const ReferenceFlow *flow, gint channel, gint x, gint y)
{
  return flow->system[reference_index (flow->level.pixels, OCL_SYSTEM_CHANNELS, channel, x, y)];
}

static gboolean
is_inside (const ReferenceFlow *flow, gdouble x, gdouble y)
{
  return x >= -0.5 && x <= flow->level.pixels.width - 0.5 && y >= -0.5 &&
      y <= flow->level.pixels.height - 0.5;
}

static gboolean
is_awake (const ReferenceFlow *flow, gint x, gint y)
{
  return reference_is_awake (flow, x / OCL_FLOW_CELL, y / OCL_FLOW_CELL);
}

static gdouble
get_gain (const ReferenceFlow *flow, gint x, gint y)
{
  return flow->fit[reference_index (
      flow->level.cells, OCL_FIT_CHANNELS, OCL_FIT_GAIN, x / OCL_FLOW_CELL, y / OCL_FLOW_CELL)];
}

/* The logarithm of a disputed vector's weight. */
static gdouble
score_vector (const ReferenceFlow *flow, gint x, gint y, gdouble u, gdouble v, gdouble nearness)
{
  gint to_x = x + (gint) round (u), to_y = y + (gint) round (v);
  gdouble cost = UNSEEN_COST, gap = UNSEEN_GAP;

  if ((guint) to_x < (guint) flow->level.pixels.width &&
      (guint) to_y < (guint) flow->level.pixels.height) {
    const gfloat *back = &flow->fit[reference_cell_index (
        flow->level.cells, OCL_FIT_CHANNELS, OCL_FIT_U, 1, to_x / 4, to_y / 4)];

    cost = reference_patch_cost (
        flow, 0, x - PIXEL_PATCH / 2, y - PIXEL_PATCH / 2, to_x - x, to_y - y, PIXEL_PATCH);
    gap = fabs (back[0] + u) + fabs (back[flow->level.cells.pitch] + v);
  }
  return NEARNESS_POWER * reference_rough_log (nearness) -
      COST_POWER * reference_rough_log (cost + PIXEL_COST_FLOOR) -
      GAP_POWER * reference_rough_log (gap + GAP_FLOOR);
}

void
reference_flow_densify (const ReferenceFlow *flow, gint x, gint y, gdouble *vector)
{
  OclPlane coarse = flow->level.coarse_pixels;
  gdouble scale = 1 << flow->level.coarse_shift;
  gdouble choices[2][5]; /* the prior, then four cells */

  vector[0] = vector[1] = 0;
  if (!is_awake (flow, x, y))
    return;

  for (gint c = 0; c < 2; c++) {
    vector[c] = get_fit (flow, c, x, y);
    choices[c][0] = coarse.width > 0
        ? scale * reference_resample (flow->coarse_field, coarse, 2, c, 1 / scale, x, y)
        : vector[c];
    get_corners (flow->fit, flow->level.cells, OCL_FIT_CHANNELS, c, 1.0 / OCL_FLOW_CELL, x, y,
        &choices[c][1]);
  }
  if (scale > 1 && hypot (choices[0][0], choices[1][0]) < DEAD_ZONE)
    choices[0][0] = choices[1][0] = 0;

  gdouble gap = fabs (vector[0] - choices[0][0]) + fabs (vector[1] - choices[1][0]);
  gboolean rests = choices[0][0] == 0 && choices[1][0] == 0;
  gdouble same = rests ? RESTING_SAME_MOTION : scale > 1 ? SAME_MOTION : REPEATED_SAME_MOTION;
  for (gint c = 0; c < 2 && gap < same; c++)
    vector[c] = choices[c][0] +
        (vector[c] - choices[c][0]) * (scale > 1 ? get_fit (flow, OCL_FIT_SUPPORT, x, y) : 0);
  if (gap < DISPUTE && get_spread (&choices[0][1]) + get_spread (&choices[1][1]) < DISPUTE)
    return;

  gdouble scores[5], best = -INFINITY, total = 0;
  for (gint k = 0; k < 5; k++) {
    gdouble across = fmin ((x - 1.5) / 4, flow->level.cells.width - 1) -
        find_neighbour (0.25, x, k % 2 == 0),
            down = (y - 1.5) / 4 - find_neighbour (0.25, y, k > 2);

    scores[k] = score_vector (flow, x, y, choices[0][k], choices[1][k],
        k > 0 ? (1 - fabs (across)) * (1 - fabs (down)) + NEARNESS_FLOOR : PRIOR_NEARNESS);
    best = fmax (best, scores[k]);
  }
  vector[0] = vector[1] = 0;
  for (gint k = 0; k < 5; k++)
    total += reference_rough_exp (scores[k] - best);
  for (gint i = 0; i < 10; i++)
    vector[i % 2] += choices[i % 2][i / 2] * reference_rough_exp (scores[i / 2] - best) / total;
}

/* Keys' cubic convolution kernel. */
static gdouble
cubic (gdouble distance)
{
  gdouble d = fabs (distance);

  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((-0.5 * d + 2.5) * d - 4) * d + 2;
}

static gdouble
sample_target (const ReferenceFlow *flow, gint x, gint y)
{
  gdouble to_x = CLAMP (x + get_field (flow, 0, x, y), 0, flow->level.pixels.width - 1);
  gdouble to_y = CLAMP (y + get_field (flow, 1, x, y), 0, flow->level.pixels.height - 1), sum = 0;

  for (gint i = 0; i < 16; i++) {
    gint column = (gint) to_x - 1 + i % 4, row = (gint) to_y - 1 + i / 4;
    sum += get_luma (flow, 1, column, row) * cubic (to_x - column) * cubic (to_y - row);
  }
  return CLAMP (sum, 0, 255);
}

void
reference_flow_warp (const ReferenceFlow *flow, gint x, gint y, gdouble *luma)
{
  *luma = is_awake (flow, x, y) &&
          is_inside (flow, x + get_field (flow, 0, x, y), y + get_field (flow, 1, x, y))
      ? sample_target (flow, x, y)
      : -1;
}

static gdouble
get_link (const ReferenceFlow *flow, gint x, gint y, gint side)
{
  gint to_x = x + sides[side][0], to_y = y + sides[side][1];
  gdouble contrast = get_luma (flow, 0, to_x, to_y) - get_luma (flow, 0, x, y);
  gdouble step = hypot (get_field (flow, 0, to_x, to_y) - get_field (flow, 0, x, y),
      get_field (flow, 1, to_x, to_y) - get_field (flow, 1, x, y));

  if (!is_inside (flow, to_x, to_y))
    return 0;
  return (EDGE_FLOOR + 1 / (1 + pow (contrast / EDGE_SCALE, 2))) / hypot (step, SMOOTH_KNEE);
}

void
reference_flow_linearise (const ReferenceFlow *flow, gint x, gint y, gdouble *system)
{
  /* The value, its derivatives in x and y, and those in xx, xy and yy. */
  static const gdouble stencils[6][9] = { { 0, 0, 0, 0, 1 }, { 0, 0, 0, -0.5, 0, 0.5 },
    { 0, -0.5, 0, 0, 0, 0, 0, 0.5 }, { 0, 0, 0, 1, -2, 1 },
    { 0.25, 0, -0.25, 0, 0, 0, -0.25, 0, 0.25 }, { 0, 1, 0, 0, -2, 0, 0, 1 } };
  /* For the value and each first derivative, the two that say how it changes with u and v. */
  static const gint slopes[3][2] = { { 1, 2 }, { 3, 4 }, { 4, 5 } };
  OclPlane pixels = flow->level.pixels;
  gdouble gain = get_gain (flow, x, y), mean[6] = { 0 }, miss[6] = { 0 }, weights[3];
  gboolean usable = TRUE;

  for (gint i = 0; i < 9; i++) {
    gint column = x + i % 3 - 1, row = y + i / 3 - 1;
    gdouble own = get_luma (flow, 0, column, row),
            other = flow->warped[reference_index (pixels, 1, 0, column, row)];

    usable = usable && other >= 0 && is_inside (flow, column, row);
    for (gint d = 0; d < 6; d++) {
      mean[d] += stencils[d][i] * (gain * other + own) / 2;
      miss[d] += stencils[d][i] * (gain * other - own);
    }
  }
  for (gint d = 0; d < 3; d++)
    weights[d] =
        1 / (pow (mean[slopes[d][0]], 2) + pow (mean[slopes[d][1]], 2) + pow (NOISE_LEVEL, 2));

  gdouble of_luma = LUMA_WEIGHT / sqrt (weights[0] * pow (miss[0], 2) + pow (DATA_KNEE, 2));
  gdouble of_gradient =
      1 / sqrt (weights[1] * pow (miss[1], 2) + weights[2] * pow (miss[2], 2) + pow (DATA_KNEE, 2));
  gdouble u = get_field (flow, 0, x, y), v = get_field (flow, 1, x, y);
  gdouble uu = ANCHOR, uv = 0, vv = ANCHOR, pull_u = ANCHOR * u, pull_v = ANCHOR * v;

  for (gint d = 0; d < 3 && usable; d++) {
    gdouble weight = weights[d] * (d == 0 ? of_luma : of_gradient), a = mean[slopes[d][0]],
            b = mean[slopes[d][1]];

    uu += weight * a * a;
    uv += weight * a * b;
    vv += weight * b * b;
    pull_u += weight * a * (a * u + b * v - miss[d]);
    pull_v += weight * b * (a * u + b * v - miss[d]);
  }
  for (gint side = 0; side < 4; side++) {
    uu += get_link (flow, x, y, side);
    vv += get_link (flow, x, y, side);
  }

  gdouble scale = is_awake (flow, x, y) ? 1 / (uu * vv - uv * uv) : 0;
  system[OCL_SYSTEM_M_UU] = vv * scale;
  system[OCL_SYSTEM_M_UV] = -uv * scale;
  system[OCL_SYSTEM_M_VV] = uu * scale;
  system[OCL_SYSTEM_T_U] = pull_u;
  system[OCL_SYSTEM_T_V] = pull_v;
  system[OCL_SYSTEM_LINK_RIGHT] = get_link (flow, x, y, 0);
  system[OCL_SYSTEM_LINK_DOWN] = get_link (flow, x, y, 1);
}

void
reference_flow_miss (const ReferenceFlow *flow, gint x, gint y, gdouble *miss)
{
  gdouble other = flow->warped[reference_index (flow->level.pixels, 1, 0, x, y)];

  *miss =
      pow (other < 0 ? UNSEEN_MISS : get_gain (flow, x, y) * other - get_luma (flow, 0, x, y), 2);
}

/* Moves a pixel of @next, which is the present field, past what its equation asks for. */
static void
relax (const ReferenceFlow *flow, gint x, gint y, gdouble momentum, gfloat *next)
{
  gdouble pull[] = { get_system (flow, OCL_SYSTEM_T_U, x, y),
    get_system (flow, OCL_SYSTEM_T_V, x, y) };

  for (gint side = 0; side < 4; side++) {
    gint to_x = x + sides[side][0], to_y = y + sides[side][1];
    gdouble link =
        get_system (flow, OCL_SYSTEM_LINK_RIGHT + side % 2, MIN (x, to_x), MIN (y, to_y));

    for (gint c = 0; c < 2 && is_inside (flow, to_x, to_y); c++)
      pull[c] += link * get_field (flow, c, to_x, to_y);
  }
  for (gint c = 0; c < 2; c++) {
    gfloat *value = &next[reference_index (flow->level.pixels, OCL_FIELD_CHANNELS, c, x, y)];
    gdouble jacobi = get_system (flow, OCL_SYSTEM_M_UU + c, x, y) * pull[0] +
        get_system (flow, OCL_SYSTEM_M_UV + c, x, y) * pull[1];

    *value = (gfloat) (*value + momentum * (jacobi - *value));
  }
}

gfloat *
reference_flow_solve (const ReferenceFlow *flow)
{
  OclPlane pixels = flow->level.pixels;
  gsize size = (reference_index (pixels, 2, 1, pixels.width, pixels.height) + 1) * sizeof (gfloat);
  gfloat *field = g_memdup2 (flow->field, size);
  ReferenceFlow now = *flow;
  gdouble momentum = 1;

  now.field = field;
  for (gint step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
    for (gint y = 0; y < pixels.height; y++) {
      for (gint x = (y + step) % 2; x < pixels.width; x += 2)
        relax (&now, x, y, momentum, field);
    }
    momentum = 1 / (1 - SQUARED_RADIUS * momentum / (step == 0 ? 2 : 4));
  }
  return field;
}

void
reference_flow_median (const ReferenceFlow *flow, gint x, gint y, gdouble *vector)
{
  /* The centre is one tap, and each ring four, a right angle apart. */
  static const gint rings[4][2] = { { 0, 0 }, { 2, 0 }, { 3, 3 }, { 7, 0 } };

  vector[0] = vector[1] = 0;
  for (gint round = 0; round < 2 && is_awake (flow, x, y); round++) {
    gdouble total = 0, sum[2] = { 0 };

    for (gint i = 3; i < 16; i++) {
      const gint *ring = rings[i / 4], *turn = sides[i % 4];
      gint column = x + ring[0] * turn[0] - ring[1] * turn[1],
           row = y + ring[0] * turn[1] + ring[1] * turn[0];
      gdouble u = get_field (flow, 0, column, row), v = get_field (flow, 1, column, row);
      gdouble contrast = get_luma (flow, 0, column, row) - get_luma (flow, 0, x, y);
      gdouble miss = flow->misses[reference_index (flow->level.pixels, 1, 0, column, row)];
      gdouble weight = reference_crude_inverse (
          (pow (MEDIAN_CONTRAST, 2) + pow (contrast, 2)) * (pow (MEDIAN_MISS, 2) + miss));

      if (round > 0)
        weight *= reference_crude_inverse (
            pow (MEDIAN_SPREAD, 2) + pow (u - vector[0], 2) + pow (v - vector[1], 2));
      total += weight;
      sum[0] += weight * u;
      sum[1] += weight * v;
    }
    vector[0] = sum[0] / total;
    vector[1] = sum[1] / total;
  }
}

static gint
get_centre (gint cell, gint length)
{
  return MIN (cell * OCL_FLOW_CELL + 2, length - 1);
}

static gdouble
get_detail (const ReferenceFlow *flow, gint x, gint y)
{
  gdouble mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;

  for (gint i = 0; i < 16; i++) {
    gint left = x * OCL_FLOW_CELL - 2 + i % 4 * 2, top = y * OCL_FLOW_CELL - 2 + i / 4 * 2;
    gdouble falling = get_luma (flow, 0, left + 1, top + 1) - get_luma (flow, 0, left, top);
    gdouble rising = get_luma (flow, 0, left + 1, top) - get_luma (flow, 0, left, top + 1);
    gdouble across = (falling + rising) / 2, down = (falling - rising) / 2;

    mean_x += across / 16;
    mean_y += down / 16;
    xx += across * across / 16;
    xy += across * down / 16;
    yy += down * down / 16;
  }
  xx -= mean_x * mean_x;
  xy -= mean_x * mean_y;
  yy -= mean_y * mean_y;
  return sqrt (MAX (xx * yy - xy * xy, 0) / MAX (xx + yy, DETAIL_FLOOR));
}

void
reference_flow_doubt (const ReferenceFlow *flow, gint x, gint y, gdouble *doubt)
{
  OclPlane cells = flow->level.cells;
  gint column = get_centre (x, flow->level.pixels.width),
       row = get_centre (y, flow->level.pixels.height);
  gdouble u = get_field (flow, 0, column, row), v = get_field (flow, 1, column, row);
  const gfloat *back = &flow->fit[reference_cell_index (cells, OCL_FIT_CHANNELS, OCL_FIT_U, 1,
      (gint) ((column + u) / OCL_FLOW_CELL), (gint) ((row + v) / OCL_FLOW_CELL))];
  gdouble lack = 1 - flow->fit[reference_index (cells, OCL_FIT_CHANNELS, OCL_FIT_SUPPORT, x, y)];
  gdouble lost = lack *
      (flow->level.coarse_cells.width == 0 ? lack
                                           : 1 -
                  reference_resample (flow->coarse_fit, flow->level.coarse_cells, OCL_FIT_CHANNELS,
                      OCL_FIT_SUPPORT, 0.5, x, y));
  gdouble speed = fabs (u) + fabs (v);
  gdouble real =
      STANDING_DETAIL + (MOVING_DETAIL - STANDING_DETAIL) * MIN (speed / MOVING_SPEED, 1);
  gdouble faint = (1 - get_detail (flow, x, y) / real) / (1 - FAINT_SHARE);

  *doubt = DOUBT_PER_GAP * (fabs (back[0] + u) + fabs (back[cells.pitch] + v)) +
      lack * lack *
          (DOUBT_UNSUPPORTED + DOUBT_PER_LENGTH * sqrt (speed) + DOUBT_LOST * lost * lost);
  *doubt = MAX (*doubt, DOUBT_FAINT * CLAMP (faint, 0, 1));
}

gdouble
reference_flow_cost (const ReferenceFlow *flow)
{
  OclPlane cells = flow->level.cells, pixels = flow->level.pixels;
  gdouble sum = 0;

  for (gint i = 0; i < cells.width * cells.height; i++) {
    gint x = get_centre (i % cells.width, pixels.width),
         y = get_centre (i / cells.width, pixels.height);
    sum += fabs (sample_target (flow, x, y) - get_luma (flow, 0, x, y));
  }
  return sum;
}

void
reference_flow_output (
    const ReferenceFlow *flow, const OclFlowGrid *grid, gint x, gint y, gdouble cell[3])
{
  gdouble step = (gdouble) grid->size / grid->scale, corners[4];
  gdouble doubt =
      reference_resample (flow->doubts, flow->level.cells, 1, 0, step / OCL_FLOW_CELL, x, y);

  for (gint c = 0; c < 2; c++) {
    cell[c] = reference_resample (flow->field, flow->level.pixels, 2, c, step, x, y) *
        (grid->is_reversed ? -grid->scale : grid->scale);
    get_corners (flow->field, flow->level.pixels, 2, c, step, x, y, corners);
    doubt += DOUBT_PER_STEP * get_spread (corners) * grid->scale;
  }
  cell[2] = 1 / (1 + doubt);
}
