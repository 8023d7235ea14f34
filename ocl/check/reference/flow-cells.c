/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/flow.h"

#include "kernels/flow/tuning.h"

#include <math.h>

#define TABLE static const G_GNUC_UNUSED
#include "kernels/flow/trained.h"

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
  gint scale = 1 << flow->level.coarse_shift;
  gint left = (4 * x + 1) / scale, top = (4 * cell.y + 1) / scale;

  for (gint c = 0; c < 2; c++) {
    if (pixels.width == 0) {
      prior[c] = 0;
    } else if (cell.direction == 1) {
      const gfloat *backward =
          flow->coarse_fit + (gsize) cells.height * OCL_FIT_CHANNELS * cells.pitch;
      prior[c] =
          scale * reference_resample (backward, cells, OCL_FIT_CHANNELS, c, 1.0 / scale, x, cell.y);
    } else {
      prior[c] = scale / 2.0 *
          (flow->coarse_field[reference_index (pixels, 2, c, left, top)] +
              flow->coarse_field[reference_index (pixels, 2, c, left + 1, top + 1)]);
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
  gint scale = 1 << flow->level.coarse_shift;

  if ((k == 1 || k == 2) && pass->has_history) {
    Step at = draw (cell, pass, 0, (Step){ MAX (x - reach, 0), MAX (y - reach, 0) },
        (Step){ MIN (x + reach, cells.width - 1), MIN (y + reach, cells.height - 1) });
    gsize index = k == 1 ? reference_cell_index (cells, OCL_FIT_CHANNELS, 0, 1 - direction, x, y)
                         : reference_cell_index (cells, OCL_FIT_CHANNELS, 0, direction, at.u, at.v);
    Step remembered = scale_vector (cell, flow->fit, cells, index, k == 1 ? -1 : 1);

    return remembered.u == 0 && remembered.v == 0 ? prior : remembered;
  }
  if (k < 3 || coarse.width == 0)
    return prior;
  if (k == 3)
    return scale_vector (cell, flow->coarse_fit, coarse,
        reference_cell_index (coarse, OCL_FIT_CHANNELS, 0, direction, x / scale, y / scale), scale);
  return scale_vector (cell, flow->coarse_samples, coarse,
      reference_cell_index (coarse, OCL_SAMPLE_CHANNELS, 0, direction,
          (x + (k % 2 ? 1 : -1)) / scale, (y + (k >= 6 ? 1 : -1)) / scale),
      scale);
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

/* The other direction's match at the cell where a vector ends. */
static gint32
get_match_at_end (const Cell *cell, gint channel, gint u, gint v)
{
  return cell->flow->matches[reference_cell_index (cell->flow->level.cells, OCL_MATCH_CHANNELS,
      channel, 1 - cell->direction, (cell->x * 4 + u + 2) / 4, (cell->y * 4 + v + 2) / 4)];
}

/* Squared, with the way back taken from @beside the vector's end. */
static gdouble
get_gap (const Cell *cell, Step step, Step beside)
{
  gint32 back = get_match_at_end (cell, OCL_MATCH_VECTOR, step.u + beside.u, step.v + beside.v);

  return pow (step.u + (gint16) back, 2) + pow (step.v + (back >> 16), 2);
}

/* Costs are per feature. */
typedef struct
{
  Step step;
  gdouble u, v, cost, flat, least_beside, most_beside, gap, luma, matched_luma;
  gdouble background[2];
} Measures;

static void
find_background (const Cell *cell, gdouble background[2])
{
  OclPlane cells = cell->flow->level.coarse_cells;
  gdouble mode[2] = { 0 };

  for (gint round = 0; cells.width > 0 && round < BACKGROUND_ROUNDS; round++) {
    gdouble sum[2] = { 0 }, total = 0;

    for (gint i = 0; i < BACKGROUND_COLUMNS * BACKGROUND_ROWS; i++) {
      const gfloat *fit = cell->flow->coarse_fit +
          reference_cell_index (cells, OCL_FIT_CHANNELS, 0, cell->direction,
              (i % BACKGROUND_COLUMNS * 2 + 1) * cells.width / (2 * BACKGROUND_COLUMNS),
              (i / BACKGROUND_COLUMNS * 2 + 1) * cells.height / (2 * BACKGROUND_ROWS));
      gdouble u = fit[0], v = fit[cells.pitch];
      gdouble miss = round > 0 ? pow (u - mode[0], 2) + pow (v - mode[1], 2) : 0;
      gdouble weight = (fit[(gsize) OCL_FIT_SUPPORT * cells.pitch] + BACKGROUND_SUPPORT) *
          reference_crude_inverse (BACKGROUND_SPREAD * BACKGROUND_SPREAD + miss);

      sum[0] += weight * u;
      sum[1] += weight * v;
      total += weight;
    }
    mode[0] = sum[0] / total;
    mode[1] = sum[1] / total;
  }
  for (gint c = 0; c < 2; c++)
    background[c] = ldexp (mode[c], cell->flow->level.coarse_shift);
}

static Measures
measure (const Cell *cell)
{
  const ReferenceFlow *flow = cell->flow;
  gint patch = flow->level.patch, left = cell->x * OCL_FLOW_CELL, top = cell->y * OCL_FLOW_CELL;
  Step step = get_match (flow, cell->direction, cell->x, cell->y);
  gdouble cost = get_cost (cell, step.u, step.v), around[4], flat = 0, area = patch * patch;
  gdouble beside[2] = { 0 };

  for (gint k = 0; k < 4; k++)
    around[k] = get_cost (cell, step.u + sides[k].u, step.v + sides[k].v);
  for (gint k = 0; k < 4; k++) {
    gint along = k < 2 ? cell->left + step.u + sides[k].u : cell->top + step.v + sides[k].v;
    gint length = k < 2 ? flow->level.pixels.width : flow->level.pixels.height;
    gboolean leaves = k % 2 == 0 ? along > MAX (length - patch, 0) : along < 0;

    beside[k / 2] += around[leaves ? k ^ 1 : k] / 2 / area;
  }
  for (gint i = 0; i < patch * patch; i++) {
    gint feature =
        *get_feature (flow, cell->direction, cell->left + i % patch, cell->top + i / patch);
    flat += abs (feature % 256 - OCL_FEATURE_ZERO) + abs (feature / 256 - OCL_FEATURE_ZERO);
  }

  Measures match = { step, step.u + find_tip (around[1], cost, around[0]),
    step.v + find_tip (around[3], cost, around[2]), cost / area, flat / area,
    fmin (beside[0], beside[1]), fmax (beside[0], beside[1]), get_gap (cell, step, (Step){ 0 }),
    get_block_mean (flow, cell->direction, left, top),
    get_block_mean (flow, 1 - cell->direction, left + step.u, top + step.v) };
  find_background (cell, match.background);
  return match;
}

static gdouble
get_overhang (const Cell *cell, Step step)
{
  return pow (step.u - CLAMP (step.u, cell->low.u + OVERHANG, cell->high.u - OVERHANG), 2) +
      pow (step.v - CLAMP (step.v, cell->low.v + OVERHANG, cell->high.v - OVERHANG), 2);
}

static gdouble
get_coarse_fit (const Cell *cell, gint channel, gdouble otherwise)
{
  OclPlane cells = cell->flow->level.coarse_cells;
  gint shift = cell->flow->level.coarse_shift;

  if (cells.width == 0)
    return otherwise;
  return cell->flow->coarse_fit[reference_cell_index (
      cells, OCL_FIT_CHANNELS, channel, cell->direction, cell->x >> shift, cell->y >> shift)];
}

static gdouble
get_discord (const Cell *cell, Step step, gint distance)
{
  gdouble sum = 0;

  for (gint k = 0; k < 4; k++) {
    Step other = get_match (cell->flow, cell->direction, cell->x + sides[k].u * distance,
        cell->y + sides[k].v * distance);

    sum += reference_rough_log (
        fmin (pow (other.u - step.u, 2) + pow (other.v - step.v, 2), 64) + distance);
  }
  return sum / 4;
}

static gdouble
get_discord_back (const Cell *cell, Step step)
{
  gdouble sum = 0;

  for (gint k = 0; k < 4; k++)
    sum += reference_rough_log (
        fmin (get_gap (cell, step, (Step){ 8 * sides[k].u, 8 * sides[k].v }), 64) + 1);
  return sum / 4;
}

static gdouble
log_distance (gdouble u, gdouble v)
{
  return reference_rough_log (u * u + v * v + 0.25);
}

static void
gather_cues (const Cell *cell, const Measures *match, gdouble cues[OCL_FLOW_CUES])
{
  gdouble (*const lg) (gdouble) = reference_rough_log;
  const OclFlowLevel *level = &cell->flow->level;
  gdouble prior_u = get_sample (cell, OCL_SAMPLE_PRIOR_U, 0, 0),
          prior_v = get_sample (cell, OCL_SAMPLE_PRIOR_V, 0, 0), area = level->patch * level->patch;
  Step step = match->step, prior = { (gint) round (prior_u), (gint) round (prior_v) },
       allowed = allow (cell, prior_u, prior_v);
  const gdouble *background = match->background;
  const gdouble values[OCL_FLOW_CUES] = {
    lg (match->flat + 4),
    lg (match->cost + 4),
    lg (fmax (match->least_beside - match->cost, 0) + 0.5),
    lg (fmax (match->most_beside - match->cost, 0) + 0.5),
    lg (fabs (match->luma - match->matched_luma * get_coarse_fit (cell, OCL_FIT_GAIN, 1)) + 0.5),
    lg (get_overhang (cell, step) + 1),
    log_distance (match->u - background[0], match->v - background[1]),
    get_discord (cell, step, 1),
    get_discord (cell, step, 3),
    lg (match->gap + 0.5),
    get_discord_back (cell, step),
    lg (get_match_at_end (cell, OCL_MATCH_COST, step.u, step.v) / area + 4) - lg (match->cost + 4),
    log_distance (match->u - prior_u, match->v - prior_v),
    lg (get_cost (cell, allowed.u, allowed.v) / area + 4) - lg (match->cost + 4),
    lg (get_gap (cell, prior, (Step){ 0 }) + 0.5),
    lg (get_overhang (cell, prior) + 1),
    lg (get_coarse_fit (cell, OCL_FIT_SUPPORT, 0) + 0.02),
    rests (cell),
    MIN (level->index, 4),
    level->coarse_cells.width == 0,
    level->coarse_shift,
    log_distance (prior_u - background[0], prior_v - background[1]),
    log_distance (background[0], background[1]),
  };

  memcpy (cues, values, sizeof values);
}

void
reference_flow_cues (const ReferenceFlow *flow, gint x, gint row, gdouble cues[OCL_FLOW_CUES])
{
  Cell cell = make_cell (flow, x, row);
  Measures match = measure (&cell);

  gather_cues (&cell, &match, cues);
}

static void
run_network (const gdouble cues[OCL_FLOW_CUES], gdouble *sample)
{
  gdouble *outputs = &sample[OCL_SAMPLE_VOTE];

  for (gint i = 0; i < OCL_FLOW_OUTPUTS; i++)
    outputs[i] = output_biases[i];
  for (gint k = 0; k < OCL_FLOW_UNITS; k++) {
    gdouble unit = unit_biases[k];

    for (gint i = 0; i < OCL_FLOW_CUES; i++)
      unit += unit_weights[k * OCL_FLOW_CUES + i] * cues[i];
    for (gint i = 0; i < OCL_FLOW_OUTPUTS; i++)
      outputs[i] += output_weights[k * OCL_FLOW_OUTPUTS + i] * fmax (unit, 0);
  }
  for (gint c = OCL_SAMPLE_VOTE; c < OCL_SAMPLE_CHANNELS; c++) {
    if (c != OCL_SAMPLE_KEY)
      sample[c] = reference_rough_exp (sample[c]);
    if (c == OCL_SAMPLE_VOTE || c == OCL_SAMPLE_OPACITY)
      sample[c] /= 1 + sample[c];
  }
}

void
reference_flow_check (const ReferenceFlow *flow, gint x, gint row, gdouble *sample)
{
  Cell cell = make_cell (flow, x, row);
  Measures match = measure (&cell);
  gdouble share = (match.cost + COST_FLOOR) / (match.flat + 0.01), cues[OCL_FLOW_CUES];
  gdouble good = ((rests (&cell) ? RESTING_CHANCE_SHARE : CHANCE_SHARE) - share) * GOOD_PER_SHARE;
  gdouble rise = fmax (
      match.least_beside - match.cost * (rests (&cell) ? RESTING_CHANCE_RISE : CHANCE_RISE), 0);

  sample[OCL_SAMPLE_U] = match.u;
  sample[OCL_SAMPLE_V] = match.v;
  sample[OCL_SAMPLE_WEIGHT] =
      CLAMP (good, 0, 1) * fmax (1 - match.gap / MUTUAL_LIMIT, 0) * rise / (rise + HALF_SHARPNESS);
  sample[OCL_SAMPLE_LUMA] = match.luma;
  sample[OCL_SAMPLE_MATCHED_LUMA] = match.matched_luma;
  sample[OCL_SAMPLE_BACKGROUND_U] = match.background[0];
  sample[OCL_SAMPLE_BACKGROUND_V] = match.background[1];
  reference_flow_prior (flow, x, row, &sample[OCL_SAMPLE_PRIOR_U]);
  gather_cues (&cell, &match, cues);
  run_network (cues, sample);

  gdouble decisive = fmin (match.least_beside / DECISIVE_COST, 1);
  sample[OCL_SAMPLE_VOTE] *= decisive;
  sample[OCL_SAMPLE_PRIOR_WEIGHT] *= fmax (decisive, INDECISIVE_PRIOR);
  sample[OCL_SAMPLE_BACKGROUND_WEIGHT] *= fmax (decisive, INDECISIVE_PRIOR);
}
