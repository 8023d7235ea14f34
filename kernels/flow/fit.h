/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits an affine motion to the samples around each cell, robustly, and keeps its value at the cell.
 * That drops stray matches, and carries a surface's motion into its holes and out of the frame.
 * A work-item has a span of one row of cells, in one direction.
 *
 * The samples lie on rays from the cell. Each hides those behind it by its opacity, so the fit is
 * local among good matches and reaches far across a hole. The network has said what each sample is
 * worth, and what each cell should look for in them. tests/bench/flow_train.py has this fit too. */
#include "kernels/flow/awake.h"
#include "kernels/flow/network.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/tuning.h"

#define RAYS 8
#define RAY_STEPS 6
#define TAPS (RAYS * RAY_STEPS)

typedef struct
{
  int x, y;
  float distance;
} Tap;

/* The first quarter of the taps, along a side and a diagonal; the rest are these turned by right
 * angles. The rays bend so that far taps cover the angles between them. */
TABLE int ray_x[2 * RAY_STEPS] = { 1, 2, 3, 5, 9, 16, 1, 2, 2, 3, 7, 8 };
TABLE int ray_y[2 * RAY_STEPS] = { 0, 0, 1, 1, -1, 3, 1, 2, 3, 5, 6, 14 };

INLINE Tap
tap_at (int index)
{
  int turns = index / (2 * RAY_STEPS), x = ray_x[index % (2 * RAY_STEPS)],
      y = ray_y[index % (2 * RAY_STEPS)];
  Tap tap = { turns & 1 ? -y : x, turns & 1 ? x : y, (float) (x + max (y, -y)) };

  if (turns & 2) {
    tap.x = -tap.x;
    tap.y = -tap.y;
  }
  return tap;
}

/* Motion around a cell: its value there, and its change per cell. */
typedef struct
{
  floats u, ux, uy, v, vx, vy;
} Affine;

/* Weighted sums over samples of 1, their offsets, their vectors, and the products of those. */
typedef struct
{
  floats one, x, y, xx, xy, yy, u, ux, uy, v, vx, vy;
} Moments;

INLINE void
add_moments (Moments *sums, floats weight, float x, float y, floats u, floats v)
{
  floats wx = weight * x, wy = weight * y;

  sums->one += weight;
  sums->x += wx;
  sums->y += wy;
  sums->xx += wx * x;
  sums->xy += wx * y;
  sums->yy += wy * y;
  sums->u += weight * u;
  sums->ux += wx * u;
  sums->uy += wy * u;
  sums->v += weight * v;
  sums->vx += wx * v;
  sums->vy += wy * v;
}

/* Adds the least-squares fit of what @model missed. */
INLINE void
improve_model (Affine *model, const Moments *sums)
{
  floats share = inverse (sums->one), ridge = SLOPE_RIDGE + SLOPE_FLOOR * share;
  floats x = sums->x * share, y = sums->y * share, u = sums->u * share, v = sums->v * share;
  floats xx = sums->xx * share - x * x + ridge, yy = sums->yy * share - y * y + ridge;
  floats xy = sums->xy * share - x * y;
  floats ux = sums->ux * share - u * x - ridge * model->ux,
         uy = sums->uy * share - u * y - ridge * model->uy;
  floats vx = sums->vx * share - v * x - ridge * model->vx,
         vy = sums->vy * share - v * y - ridge * model->vy;
  floats scale = inverse (xx * yy - xy * xy);
  floats dux = (yy * ux - xy * uy) * scale, duy = (xx * uy - xy * ux) * scale;
  floats dvx = (yy * vx - xy * vy) * scale, dvy = (xx * vy - xy * vx) * scale;

  model->u += u - dux * x - duy * y;
  model->v += v - dvx * x - dvy * y;
  model->ux += dux;
  model->uy += duy;
  model->vx += dvx;
  model->vy += dvy;
}

/* 1 for a sample that the model explains, falling quickly with the miss. */
INLINE floats
agreement (floats miss_u, floats miss_v, floats scale)
{
  floats share = scale * scale * rough_inverse (scale * scale + miss_u * miss_u + miss_v * miss_v);

  return share * share;
}

/* Where registers or a CPU's cache have room, the samples are read once and kept for all rounds.
 * Other GPUs would spill them to memory, so there each round reads them again. */
#if defined(WHOLE_ROWS) || defined(MANY_REGISTERS)
#define KEEP_SAMPLES
#endif

/* Only an unrolled loop's arrays stay in registers. A CPU that stands in for a GPU would take many
 * seconds to compile it. */
#if defined(MANY_REGISTERS) && defined(NVIDIA_PTX) || defined(OCL_NATIVE) && defined(WHOLE_ROWS)
#define UNROLL_RAYS UNROLL
#else
#define UNROLL_RAYS
#endif

/* The bounds are constant, so that the loop can be unrolled. */
#define EACH_TAP(i, stride) \
  UNROLL_RAYS \
  for (int i = 0; i < TAPS; i++) \
    if ((i & ((stride) -1)) == 0)

/* Cells in a row, what they look for, and how far one ray from them has come. */
typedef struct
{
  global const float *own; /* the cells' own samples */
  OclPlane cells;
  int x, y;
  floats luma, key, prior_u, prior_v, background_u, background_v;
  floats background_bias, luma_bias, prior_bias;
  floats scale; /* makes a sample as far from the background as the prior count in full */
  floats clear; /* how much the ray's nearer samples have not hidden */
} Walk;

INLINE floats
load_own (const Walk *walk, int channel)
{
  return load_floats (walk->own + channel * walk->cells.pitch);
}

/* Grows from 1 as a vector departs from the background's. */
INLINE floats
get_departure (const Walk *walk, floats u, floats v)
{
  return 1.0f +
      walk->background_bias *
      (magnitude (u - walk->background_u) + magnitude (v - walk->background_v));
}

INLINE Walk
start_walk (global const float *own, OclPlane cells, int x, int y)
{
  Walk walk = { own, cells, x, y };

  walk.luma = load_own (&walk, OCL_SAMPLE_LUMA);
  walk.key = load_own (&walk, OCL_SAMPLE_KEY);
  walk.prior_u = load_own (&walk, OCL_SAMPLE_PRIOR_U);
  walk.prior_v = load_own (&walk, OCL_SAMPLE_PRIOR_V);
  walk.background_u = load_own (&walk, OCL_SAMPLE_BACKGROUND_U);
  walk.background_v = load_own (&walk, OCL_SAMPLE_BACKGROUND_V);
  walk.background_bias = load_own (&walk, OCL_SAMPLE_BACKGROUND_BIAS);
  walk.luma_bias = load_own (&walk, OCL_SAMPLE_LUMA_BIAS);
  walk.prior_bias = load_own (&walk, OCL_SAMPLE_PRIOR_BIAS);

  floats departure = get_departure (&walk, walk.prior_u, walk.prior_v);
  walk.scale = departure * departure;
  return walk;
}

/* The samples at a tap. Lanes that have none there are left out of @exists. */
INLINE global const float *
find_samples (const Walk *walk, Tap tap, ints *exists)
{
  int has_row = walk->y + tap.y >= 0 && walk->y + tap.y < walk->cells.height;
  ints column = count_from (walk->x + tap.x);

  *exists = (column >= 0) & (column < (has_row ? walk->cells.width : 0));
  return walk->own + (has_row ? tap.y : 0) * OCL_SAMPLE_CHANNELS * walk->cells.pitch + tap.x;
}

typedef struct
{
  floats weight, u, v; /* the weight is that in the fit */
  floats visible, luma, matched_luma; /* the weight before the cell's biases count */
} Sample;

/* The taps of a ray must be taken in order. */
INLINE Sample
take_sample (Walk *walk, int index)
{
  int pitch = walk->cells.pitch;
  ints exists;
  global const float *at = find_samples (walk, tap_at (index), &exists);
  Sample sample;

  if (index % RAY_STEPS == 0)
    walk->clear = 1.0f;

  floats clear = exists ? walk->clear : 0.0f;
  sample.visible = clear * load_floats (at + OCL_SAMPLE_VOTE * pitch);
  walk->clear -= clear * load_floats (at + OCL_SAMPLE_OPACITY * pitch);
  sample.luma = load_floats (at + OCL_SAMPLE_LUMA * pitch);
  sample.matched_luma = load_floats (at + OCL_SAMPLE_MATCHED_LUMA * pitch);
  sample.u = load_floats (at + OCL_SAMPLE_U * pitch);
  sample.v = load_floats (at + OCL_SAMPLE_V * pitch);

  floats contrast = sample.luma - walk->luma;
  floats key = load_floats (at + OCL_SAMPLE_KEY * pitch) - walk->key;
  floats departure = get_departure (walk, sample.u, sample.v);
  floats stray = magnitude (sample.u - walk->prior_u) + magnitude (sample.v - walk->prior_v);
  sample.weight = sample.visible * walk->scale * tap_weights[index % (2 * RAY_STEPS)] *
      rough_inverse ((1.0f + walk->luma_bias * contrast * contrast + key * key) * departure *
          departure * (1.0f + walk->prior_bias * stray));
  return sample;
}

/* The samples around the cells. */
typedef struct
{
#ifdef KEEP_SAMPLES
  floats weights[TAPS], us[TAPS], vs[TAPS];
#endif
  floats weight, u, v; /* the sum of the weights, and the weighted sums of the vectors */
  floats luma, matched_luma; /* weighted sums too, for the gain */
} Surroundings;

INLINE void
look_around (Surroundings *seen, Walk *walk, int stride)
{
  seen->weight = seen->u = seen->v = 0.0f;
  seen->luma = seen->matched_luma = GAIN_ANCHOR;
  EACH_TAP (i, stride)
  {
    Sample sample = take_sample (walk, i);

    seen->luma += sample.visible * sample.luma;
    seen->matched_luma += sample.visible * sample.matched_luma;
    seen->weight += sample.weight;
    seen->u += sample.weight * sample.u;
    seen->v += sample.weight * sample.v;
#ifdef KEEP_SAMPLES
    seen->weights[i] = sample.weight;
    seen->us[i] = sample.u;
    seen->vs[i] = sample.v;
#endif
  }
}

/* What @model misses of a sample's vector. */
INLINE void
subtract_model (const Affine *model, Tap tap, floats *u, floats *v)
{
  *u -= model->u + model->ux * (float) tap.x + model->uy * (float) tap.y;
  *v -= model->v + model->vx * (float) tap.x + model->vy * (float) tap.y;
}

/* Adds what @model misses of a sample, which counts the less the more that is. */
INLINE void
add_sample (Moments *sums, const Affine *model, Tap tap, floats weight, floats u, floats v,
    floats tolerance, int round)
{
  floats scale = tolerance * (miss_scales[round] + miss_growths[round] * tap.distance);

  subtract_model (model, tap, &u, &v);
  add_moments (sums, weight * agreement (u, v, scale), (float) tap.x, (float) tap.y, u, v);
}

INLINE Affine
fit_model (const Surroundings *seen, Walk *walk, int stride)
{
  const Tap centre = { 0, 0, 0.0f };
  floats u = load_own (walk, OCL_SAMPLE_U), v = load_own (walk, OCL_SAMPLE_V);
  floats vote = load_own (walk, OCL_SAMPLE_VOTE), tolerance = load_own (walk, OCL_SAMPLE_TOLERANCE);
  floats prior = load_own (walk, OCL_SAMPLE_PRIOR_WEIGHT);
  floats start = vote * load_own (walk, OCL_SAMPLE_START_WEIGHT);
  floats background = load_own (walk, OCL_SAMPLE_BACKGROUND_WEIGHT);
  floats share = inverse (seen->weight + start + prior + background);
  floats sum_u = seen->u + start * u + prior * walk->prior_u + background * walk->background_u;
  floats sum_v = seen->v + start * v + prior * walk->prior_v + background * walk->background_v;
  Affine model = { sum_u * share, 0.0f, 0.0f, sum_v * share, 0.0f, 0.0f };

  for (int round = 0; round < FIT_ROUNDS; round++) {
    /* Where nothing agrees, the model stays. */
    Moments sums = { 1e-7f };

    add_sample (&sums, &model, centre, OWN_WEIGHT * vote, u, v, tolerance, round);
    add_sample (&sums, &model, centre, prior, walk->prior_u, walk->prior_v, tolerance, round);
    add_sample (&sums, &model, centre, background, walk->background_u, walk->background_v,
        tolerance, round);
    EACH_TAP (i, stride)
    {
#ifdef KEEP_SAMPLES
      Sample sample = { seen->weights[i], seen->us[i], seen->vs[i] };
#else
      Sample sample = take_sample (walk, i);
#endif

      add_sample (&sums, &model, tap_at (i), sample.weight, sample.u, sample.v, tolerance, round);
    }
    improve_model (&model, &sums);
  }
  return model;
}

/* How much evidence agrees with @model, on the first and third tap of every ray. */
INLINE floats
measure_support (const Walk *walk, const Affine *model)
{
  floats total = HALF_SUPPORT, agreeing = 0.0f;

  UNROLL_RAYS
  for (int i = 0; i < 2 * RAYS; i++) {
    Tap tap = tap_at (i / 2 * RAY_STEPS + i % 2 * 2);
    ints exists;
    global const float *at = find_samples (walk, tap, &exists);
    floats weight = load_floats (at + OCL_SAMPLE_WEIGHT * walk->cells.pitch);
    floats u = load_floats (at + OCL_SAMPLE_U * walk->cells.pitch),
           v = load_floats (at + OCL_SAMPLE_V * walk->cells.pitch);

    weight = exists ? weight * (i % 2 == 0 ? 1.0f : FAR_SUPPORT) : 0.0f;
    subtract_model (model, tap, &u, &v);
    total += weight;
    agreeing += weight * agreement (u, v, SUPPORT_MISS + SUPPORT_MISS_GROWTH * tap.distance);
  }
  return agreeing * inverse (total);
}

INLINE void
fit_span (global const float *samples, global float *fit, global const float *awake,
    const OclFlowLevel *level, int stride, int item, int row)
{
  OclPlane cells = level->cells;
  int pitch = cells.pitch, y = row >= cells.height ? row - cells.height : row;
  float reach = (float) max (level->pixels.width, level->pixels.height);
  global float *to = fit + plane_row (cells, OCL_FIT_CHANNELS, row);

  FOR_SPAN (x, item, cells.width, LANES) {
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_FIT_CHANNELS];

    store_row_floats (to + OCL_FIT_U * pitch, x, cells.width, 0.0f);
    store_row_floats (to + OCL_FIT_V * pitch, x, cells.width, 0.0f);
    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);

    Walk walk = start_walk (samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x, cells, x, y);
    Surroundings seen;

    look_around (&seen, &walk, stride);

    Affine model = fit_model (&seen, &walk, stride);
    store_row_floats (to + OCL_FIT_U * pitch, x, cells.width, limit (model.u, -reach, reach));
    store_row_floats (to + OCL_FIT_V * pitch, x, cells.width, limit (model.v, -reach, reach));
    store_row_floats (
        to + OCL_FIT_SUPPORT * pitch, x, cells.width, measure_support (&walk, &model));
    store_row_floats (to + OCL_FIT_GAIN * pitch, x, cells.width,
        1.0f + (seen.luma - seen.matched_luma) * inverse (seen.matched_luma));
    restore_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);
  }
}

kernel void
flow_fit (
    global const float *samples, global float *fit, global const float *awake, OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);

  if (row >= OCL_FLOW_DIRECTIONS * level.cells.height)
    return;

#ifdef NVIDIA_PTX
  /* With no branch between the taps, their loads are under way together. */
  if (level.ray_stride == 1)
    fit_span (samples, fit, awake, &level, 1, item, row);
  else
    fit_span (samples, fit, awake, &level, 2, item, row);
#else
  fit_span (samples, fit, awake, &level, level.ray_stride, item, row);
#endif
}
