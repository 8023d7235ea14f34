/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/flow.h"

#include "kernels/flow/tuning.h"

#include <math.h>

typedef struct
{
  gint u, v;
} Step;

typedef struct
{
  const ReferenceFlow *flow;
  gint x, y, direction;
  gint left, top; /* of its patch */
  Step low, high;
} Cell;

static const Step sides[] = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } };

static Cell
make_cell (const ReferenceFlow *flow, gint x, gint row)
{
  const OclFlowLevel *level = &flow->level;
  gint last_left = MAX (level->pixels.width - level->patch, 0),
       last_top = MAX (level->pixels.height - level->patch, 0);
  gint y = row % level->cells.height, inset = (OCL_FLOW_CELL - level->patch) / 2;
  gint left = CLAMP (x * OCL_FLOW_CELL + inset, 0, last_left),
       top = CLAMP (y * OCL_FLOW_CELL + inset, 0, last_top);

  return (Cell){ flow, x, y, row / level->cells.height, left, top,
    { -OVERHANG - left, -OVERHANG - top },
    { last_left + OVERHANG - left, last_top + OVERHANG - top } };
}

static Step
allow (const Cell *cell, gdouble u, gdouble v)
{
  return (Step){ (gint) CLAMP (round (u), cell->low.u, cell->high.u),
    (gint) CLAMP (round (v), cell->low.v, cell->high.v) };
}

static Step
get_match (const ReferenceFlow *flow, gint direction, gint x, gint y)
{
  gint32 packed = flow->matches[reference_cell_index (
      flow->level.cells, OCL_MATCH_CHANNELS, OCL_MATCH_VECTOR, direction, x, y)];

  return (Step){ (gint16) packed, packed >> 16 };
}

static gdouble
get_sample (const Cell *cell, gint channel, gint dx, gint dy)
{
  return cell->flow->samples[reference_cell_index (cell->flow->level.cells, OCL_SAMPLE_CHANNELS,
      channel, cell->direction, cell->x + dx, cell->y + dy)];
}

static const guint16 *
get_feature (const ReferenceFlow *flow, gint picture, gint x, gint y)
{
  OclFeaturePlane layout = flow->level.features;

  return &flow->features[picture][reference_index (
      layout.plane, 1, 0, x + layout.border, y + layout.border)];
}

gint
reference_patch_cost (
    const ReferenceFlow *flow, gint from, gint x, gint y, gint u, gint v, gint size)
{
  gint sum = 0;

  for (gint i = 0; i < size * size; i++) {
    gint a = *get_feature (flow, from, x + i % size, y + i / size);
    gint b = *get_feature (flow, 1 - from, x + u + i % size, y + v + i / size);
    sum += abs (a % 256 - b % 256) + abs (a / 256 - b / 256);
  }
  return sum;
}

static gint
get_cost (const Cell *cell, gint u, gint v)
{
  return reference_patch_cost (
      cell->flow, cell->direction, cell->left, cell->top, u, v, cell->flow->level.patch);
}

void
reference_flow_prior (const ReferenceFlow *flow, gint x, gint row, gdouble prior[2])
{
  OclPlane pixels = flow->level.coarse_pixels, cells = flow->level.coarse_cells;
  Cell cell = make_cell (flow, x, row);

  for (gint c = 0; c < 2; c++) {
    if (pixels.width == 0) {
      prior[c] = 0;
    } else if (cell.direction == 1) {
      const gfloat *backward =
          flow->coarse_fit + (gsize) cells.height * OCL_FIT_CHANNELS * cells.pitch;
      prior[c] = 2 * reference_resample (backward, cells, OCL_FIT_CHANNELS, c, 0.5, x, cell.y);
    } else {
      prior[c] = flow->coarse_field[reference_index (pixels, 2, c, 2 * x, 2 * cell.y)] +
          flow->coarse_field[reference_index (pixels, 2, c, 2 * x + 1, 2 * cell.y + 1)];
    }
  }
  if (hypot (prior[0], prior[1]) < DEAD_ZONE)
    prior[0] = prior[1] = 0;
}

/* A point of the rectangle from @low to @high. */
static Step
draw (const Cell *cell, const OclFlowPass *pass, guint32 k, Step low, Step high)
{
  guint32 bits = (guint32) pass->random + cell->x * 0x9e3779b1u + cell->y * 0x85ebca77u +
      ((pass->index * OCL_FLOW_DIRECTIONS + cell->direction) * OCL_FLOW_CANDIDATES + k) *
          0xc2b2ae3du;

  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  bits ^= bits >> 16;
  return (Step){ low.u + (gint) (bits % 65536 * (high.u - low.u + 1) / 65536),
    low.v + (gint) (bits / 65536 * (high.v - low.v + 1) / 65536) };
}

static Step
scale_vector (const Cell *cell, const gfloat *values, OclPlane cells, gsize index, gdouble scale)
{
  return allow (cell, values[index] * scale, values[index + cells.pitch] * scale);
}

static Step
inherit (const Cell *cell, const OclFlowPass *pass, Step prior, gint k)
{
  const ReferenceFlow *flow = cell->flow;
  OclPlane cells = flow->level.cells, coarse = flow->level.coarse_cells;
  gint x = cell->x, y = cell->y, direction = cell->direction, reach = pass->radius / OCL_FLOW_CELL;

  if (k == 1 && pass->has_history)
    return scale_vector (cell, flow->fit, cells,
        reference_cell_index (cells, OCL_FIT_CHANNELS, 0, 1 - direction, x, y), -1);
  if (k == 2 && pass->has_history) {
    Step at = draw (cell, pass, 0, (Step){ MAX (x - reach, 0), MAX (y - reach, 0) },
        (Step){ MIN (x + reach, cells.width - 1), MIN (y + reach, cells.height - 1) });
    return scale_vector (cell, flow->fit, cells,
        reference_cell_index (cells, OCL_FIT_CHANNELS, 0, direction, at.u, at.v), 1);
  }
  if (k < 3 || coarse.width == 0)
    return prior;
  if (k == 3)
    return scale_vector (cell, flow->coarse_fit, coarse,
        reference_cell_index (coarse, OCL_FIT_CHANNELS, 0, direction, x / 2, y / 2), 2);
  return scale_vector (cell, flow->coarse_samples, coarse,
      reference_cell_index (coarse, OCL_SAMPLE_CHANNELS, 0, direction, (x + (k % 2 ? 1 : -1)) / 2,
          (y + (k >= 6 ? 1 : -1)) / 2),
      2);
}

/* @position moved by @step, but kept within its own stretch of @length. */
static gint
step_in_tile (gint position, gint step, gint length)
{
  gint first = position / length * length;

  return CLAMP (position + step, first, first + length - 1);
}

static Step
propagate (const Cell *cell, const OclFlowPass *pass, gint k)
{
  gint distance = k < 4 ? 1 : JUMP (pass->index);
  gint dx = sides[k % 4].u * distance, dy = sides[k % 4].v * distance;
  Step step = pass->index % OCL_FLOW_RUN_PASSES == 0
      ? get_match (cell->flow, cell->direction, cell->x + dx, cell->y + dy)
      : get_match (cell->flow, cell->direction, step_in_tile (cell->x, dx, OCL_FLOW_TILE_COLUMNS),
            step_in_tile (cell->y, dy, pass->tile_rows));

  return allow (cell, step.u, step.v);
}

static Step
search (const Cell *cell, const OclFlowPass *pass, Step centre, gint k)
{
  if (k < 4)
    return allow (cell, centre.u + sides[k].u, centre.v + sides[k].v);

  gint radius = pass->radius >> (k - 4);
  return draw (cell, pass, k, allow (cell, centre.u - radius, centre.v - radius),
      allow (cell, centre.u + radius, centre.v + radius));
}

void
reference_flow_match (const ReferenceFlow *flow, const OclFlowPass *pass, gint x, gint row,
    gint32 match[OCL_MATCH_CHANNELS])
{
  Cell cell = make_cell (flow, x, row);
  Step prior = allow (&cell, get_sample (&cell, OCL_SAMPLE_PRIOR_U, 0, 0),
      get_sample (&cell, OCL_SAMPLE_PRIOR_V, 0, 0));
  Step best = { 0 }, centre = { 0 };
  gint least = G_MAXINT, area = flow->level.patch * flow->level.patch;

  for (gint k = pass->index > 0 ? -1 : 0;
       reference_is_awake (flow, x, row) && k < 2 * OCL_FLOW_CANDIDATES; k++) {
    Step step;

    if (k == OCL_FLOW_CANDIDATES)
      centre = best;
    if (k < 0)
      step = get_match (flow, cell.direction, x, cell.y);
    else if (k >= OCL_FLOW_CANDIDATES)
      step = search (&cell, pass, centre, k - OCL_FLOW_CANDIDATES);
    else
      step = pass->index > 0 ? propagate (&cell, pass, k) : inherit (&cell, pass, prior, k);

    gint stray = MIN (abs (step.u - prior.u) + abs (step.v - prior.v), STRAY_LIMIT);
    gint cost = get_cost (&cell, step.u, step.v) + stray * STRAY_COST * area / 64;
    if (cost < least) {
      best = step;
      least = cost;
    }
  }
  match[OCL_MATCH_VECTOR] = best.v * 65536 + (guint16) best.u;
  match[OCL_MATCH_COST] = least;
}

static gboolean
rests (const Cell *cell)
{
  return get_sample (cell, OCL_SAMPLE_PRIOR_U, 0, 0) == 0 &&
      get_sample (cell, OCL_SAMPLE_PRIOR_V, 0, 0) == 0;
}

static gdouble
find_tip (gdouble before, gdouble cost, gdouble after)
{
  gdouble slope = fmax (fmax (before, after) - cost, 1), reach = fmin (cost / slope, 0.5);

  return CLAMP ((before - after) / (2 * slope), -reach, reach);
}

static gdouble
get_block_mean (const ReferenceFlow *flow, gint picture, gint left, gint top)
{
  gdouble sum = 0;

  for (gint i = 0; i < 16; i++)
    sum += flow->luma[picture][reference_index (
        flow->level.pixels, 1, 0, MAX (left, 0) + i % 4, top + i / 4)];
  return sum / 16 / OCL_LUMA_ONE;
}

void
reference_flow_check (const ReferenceFlow *flow, gint x, gint row, gdouble *sample)
{
  Cell cell = make_cell (flow, x, row);
  gint patch = flow->level.patch, left = x * OCL_FLOW_CELL, top = cell.y * OCL_FLOW_CELL;
  Step step = get_match (flow, cell.direction, x, cell.y);
  Step back = get_match (flow, 1 - cell.direction, (left + step.u + 2) / 4, (top + step.v + 2) / 4);
  gdouble cost = get_cost (&cell, step.u, step.v), around[4], flat = 0, area = patch * patch;
  gdouble beside[2] = { 0 };

  for (gint k = 0; k < 4; k++)
    around[k] = get_cost (&cell, step.u + sides[k].u, step.v + sides[k].v);
  for (gint k = 0; k < 4; k++) {
    gint along = k < 2 ? cell.left + step.u + sides[k].u : cell.top + step.v + sides[k].v;
    gint length = k < 2 ? flow->level.pixels.width : flow->level.pixels.height;
    gboolean leaves = k % 2 == 0 ? along > MAX (length - patch, 0) : along < 0;

    beside[k / 2] += around[leaves ? k ^ 1 : k] / 2;
  }
  for (gint i = 0; i < patch * patch; i++) {
    gint feature = *get_feature (flow, cell.direction, cell.left + i % patch, cell.top + i / patch);
    flat += abs (feature % 256 - OCL_FEATURE_ZERO) + abs (feature / 256 - OCL_FEATURE_ZERO);
  }

  gdouble share = (cost + COST_FLOOR * area) / (flat + 1);
  gdouble good = ((rests (&cell) ? RESTING_CHANCE_SHARE : CHANCE_SHARE) - share) * GOOD_PER_SHARE;
  gdouble mutual = 1 - (pow (step.u + back.u, 2) + pow (step.v + back.v, 2)) / MUTUAL_LIMIT;
  gdouble rise = fmax (
      fmin (beside[0], beside[1]) - cost * (rests (&cell) ? RESTING_CHANCE_RISE : CHANCE_RISE), 0);

  sample[OCL_SAMPLE_U] = step.u + find_tip (around[1], cost, around[0]);
  sample[OCL_SAMPLE_V] = step.v + find_tip (around[3], cost, around[2]);
  sample[OCL_SAMPLE_WEIGHT] =
      CLAMP (good, 0, 1) * fmax (mutual, 0) * rise / (rise + HALF_SHARPNESS * area);
  sample[OCL_SAMPLE_LUMA] = get_block_mean (flow, cell.direction, left, top);
  sample[OCL_SAMPLE_MATCHED_LUMA] =
      get_block_mean (flow, 1 - cell.direction, left + step.u, top + step.v);
  reference_flow_prior (flow, x, row, &sample[OCL_SAMPLE_PRIOR_U]);
}

typedef struct
{
  gdouble x, y, weight, vector[2];
} Tap;

/* Appends the taps on all rays, and returns the gain. */
static gdouble
cast_rays (const Cell *cell, GArray *taps)
{
  static const Step rays[2][6] = { { { 1, 0 }, { 2, 0 }, { 3, 1 }, { 5, 1 }, { 9, -1 }, { 16, 3 } },
    { { 1, 1 }, { 2, 2 }, { 2, 3 }, { 3, 5 }, { 7, 6 }, { 8, 14 } } };
  OclPlane cells = cell->flow->level.cells;
  gdouble luma = 1, matched_luma = 1;

  for (gint ray = 0; ray < 8; ray++) {
    gdouble clear = 1;

    for (gint i = 0; i < 6; i++) {
      Step at = rays[ray % 2][i];
      for (gint turn = 0; turn < ray / 2; turn++)
        at = (Step){ -at.v, at.u };
      if ((guint) (cell->x + at.u) >= (guint) cells.width ||
          (guint) (cell->y + at.v) >= (guint) cells.height)
        continue;

      gdouble seen = clear * get_sample (cell, OCL_SAMPLE_WEIGHT, at.u, at.v);
      gdouble contrast =
          get_sample (cell, OCL_SAMPLE_LUMA, at.u, at.v) - get_sample (cell, OCL_SAMPLE_LUMA, 0, 0);
      Tap tap = { at.u, at.v,
        seen / (1 + pow (contrast / LUMA_SCALE, 2)) /
            (1 + FALLOFF * (abs (at.u) + abs (at.v) - 1.0)),
        { get_sample (cell, OCL_SAMPLE_U, at.u, at.v),
            get_sample (cell, OCL_SAMPLE_V, at.u, at.v) } };

      g_array_append_val (taps, tap);
      luma += seen * get_sample (cell, OCL_SAMPLE_LUMA, at.u, at.v);
      matched_luma += seen * get_sample (cell, OCL_SAMPLE_MATCHED_LUMA, at.u, at.v);
      clear -= OPACITY * seen;
    }
  }
  return luma / matched_luma;
}

static gdouble
get_determinant (gdouble m[3][3])
{
  gdouble sum = 0;

  for (gint i = 0; i < 3; i++)
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  return sum;
}

/* One round of reweighted least squares on @model: for u and v, the value and two slopes. Returns
 * the weight of all taps but the last. */
static gdouble
refit (const GArray *taps, gdouble model[2][3])
{
  gdouble normal[3][3] = { { 1e-8 } },
          right[2][3] = { { 1e-8 * model[0][0] }, { 1e-8 * model[1][0] } }, agreeing = 0;

  for (guint t = 0; t < taps->len; t++) {
    const Tap *tap = &g_array_index (taps, Tap, t);
    gdouble basis[] = { 1, tap->x, tap->y }, miss = 0;

    for (gint c = 0; c < 2; c++)
      miss += pow (tap->vector[c] - model[c][0] - model[c][1] * tap->x - model[c][2] * tap->y, 2);

    gdouble weight = tap->weight /
        pow (1 + miss / pow (MISS_SCALE + MISS_GROWTH * (fabs (tap->x) + fabs (tap->y)), 2), 2);
    agreeing = normal[0][0];
    for (gint i = 0; i < 9; i++)
      normal[i / 3][i % 3] += weight * basis[i / 3] * basis[i % 3];
    for (gint i = 0; i < 6; i++)
      right[i / 3][i % 3] += weight * tap->vector[i / 3] * basis[i % 3];
  }
  normal[1][1] += SLOPE_RIDGE * normal[0][0] + SLOPE_FLOOR;
  normal[2][2] += SLOPE_RIDGE * normal[0][0] + SLOPE_FLOOR;

  /* Cramer's rule. */
  for (gint i = 0; i < 6; i++) {
    gdouble replaced[3][3];
    memcpy (replaced, normal, sizeof replaced);
    memcpy (replaced[i % 3], right[i / 3], sizeof right[0]);
    model[i / 3][i % 3] = get_determinant (replaced) / get_determinant (normal);
  }
  return agreeing;
}

void
reference_flow_fit (const ReferenceFlow *flow, gint x, gint row, gdouble *fit)
{
  Cell cell = make_cell (flow, x, row);
  g_autoptr (GArray) taps = g_array_new (FALSE, FALSE, sizeof (Tap));
  gdouble weight = get_sample (&cell, OCL_SAMPLE_WEIGHT, 0, 0), model[2][3] = { { 0 } }, total = 0,
          agreeing = 0;
  gdouble reach = MAX (flow->level.pixels.width, flow->level.pixels.height);
  Tap centre[] = {
    { 0, 0, OWN_START_WEIGHT * weight * weight,
        { get_sample (&cell, OCL_SAMPLE_U, 0, 0), get_sample (&cell, OCL_SAMPLE_V, 0, 0) } },
    { 0, 0, PRIOR_WEIGHT,
        { get_sample (&cell, OCL_SAMPLE_PRIOR_U, 0, 0),
            get_sample (&cell, OCL_SAMPLE_PRIOR_V, 0, 0) } },
  };

  fit[OCL_FIT_GAIN] = cast_rays (&cell, taps);
  g_array_append_vals (taps, centre, 2);
  for (guint t = 0; t < taps->len; t++)
    total += g_array_index (taps, Tap, t).weight;
  for (guint i = 0; i < 2 * taps->len; i++)
    model[i % 2][0] += g_array_index (taps, Tap, i / 2).weight *
        g_array_index (taps, Tap, i / 2).vector[i % 2] / total;

  g_array_index (taps, Tap, taps->len - 2).weight = OWN_WEIGHT * weight;
  g_array_index (taps, Tap, taps->len - 1).weight = rests (&cell) ? REST_WEIGHT : PRIOR_WEIGHT;
  for (gint round = 0; round < FIT_ROUNDS; round++)
    agreeing = refit (taps, model);

  fit[OCL_FIT_U] = CLAMP (model[0][0], -reach, reach);
  fit[OCL_FIT_V] = CLAMP (model[1][0], -reach, reach);
  fit[OCL_FIT_SUPPORT] =
      agreeing / (total - centre[0].weight - centre[1].weight + OWN_WEIGHT * weight + HALF_SUPPORT);
}
