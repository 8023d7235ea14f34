/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits an affine motion to the samples around each cell, robustly, and keeps its value at the cell.
 * That drops stray matches, and carries a surface's motion into its holes and out of the frame.
 * A work-item has a span of one row of cells, in one direction.
 *
 * The samples lie on rays from the cell. Each hides those behind it by its weight, so the fit is
 * local among good matches and reaches far across a hole. */
#include "kernels/flow/awake.h"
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

/* A table inside a function would take scratch memory on Intel's GPUs. The programs of `native` are
 * linked together, and OpenCL C 1.1 has no `static`. */
#ifdef OCL_NATIVE
#define TABLE static constant
#else
#define TABLE constant
#endif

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
agreement (floats miss_u, floats miss_v, float distance)
{
  float scale = MISS_SCALE + MISS_GROWTH * distance;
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
#if defined(MANY_REGISTERS) && defined(NVIDIA_PTX)
#define UNROLL_RAYS UNROLL
#else
#define UNROLL_RAYS
#endif

/* Cells in a row, and how far one ray from them has come. */
typedef struct
{
  global const float *own; /* the cells' own samples */
  OclPlane cells;
  int x, y;
  floats own_luma;
  floats clear; /* how much the ray's nearer samples have not hidden */
} Walk;

typedef struct
{
  floats weight, u, v; /* the weight is that in the fit */
  floats visible, luma, matched_luma; /* the weight before contrast and distance count */
} Sample;

/* The taps of a ray must be taken in order. */
INLINE Sample
take_sample (Walk *walk, int index)
{
  Tap tap = tap_at (index);
  int pitch = walk->cells.pitch;
  int has_row = walk->y + tap.y >= 0 && walk->y + tap.y < walk->cells.height;
  global const float *at = walk->own + (has_row ? tap.y : 0) * OCL_SAMPLE_CHANNELS * pitch + tap.x;
  ints column = count_from (walk->x + tap.x),
       exists = (column >= 0) & (column < (has_row ? walk->cells.width : 0));
  floats weight = load_floats (at + OCL_SAMPLE_WEIGHT * pitch);
  Sample sample;

  if (index % RAY_STEPS == 0)
    walk->clear = 1.0f;
  sample.visible = exists ? weight * walk->clear : 0.0f;
  walk->clear -= OPACITY * sample.visible;
  sample.luma = load_floats (at + OCL_SAMPLE_LUMA * pitch);
  sample.matched_luma = load_floats (at + OCL_SAMPLE_MATCHED_LUMA * pitch);

  floats contrast = sample.luma - walk->own_luma;
  sample.weight = sample.visible *
      rough_inverse ((1.0f + contrast * contrast * (1.0f / (LUMA_SCALE * LUMA_SCALE))) *
          (1.0f + FALLOFF * (tap.distance - 1.0f)));
  sample.u = load_floats (at + OCL_SAMPLE_U * pitch);
  sample.v = load_floats (at + OCL_SAMPLE_V * pitch);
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
look_around (Surroundings *seen, Walk *walk)
{
  seen->weight = seen->u = seen->v = 0.0f;
  seen->luma = seen->matched_luma = 1.0f;
  UNROLL_RAYS
  for (int i = 0; i < TAPS; i++) {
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

/* Adds what @model misses of a sample, which counts the less the more that is. */
INLINE void
add_sample (Moments *sums, const Affine *model, Tap tap, floats weight, floats u, floats v)
{
  float x = (float) tap.x, y = (float) tap.y;
  floats miss_u = u - (model->u + model->ux * x + model->uy * y);
  floats miss_v = v - (model->v + model->vx * x + model->vy * y);

  add_moments (sums, weight * agreement (miss_u, miss_v, tap.distance), x, y, miss_u, miss_v);
}

kernel void
flow_fit (
    global const float *samples, global float *fit, global const float *awake, OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);
  OclPlane cells = level.cells;
  int pitch = cells.pitch, y = row >= cells.height ? row - cells.height : row;
  float reach = (float) max (level.pixels.width, level.pixels.height);
  const Tap centre = { 0, 0, 0.0f };

  if (row >= OCL_FLOW_DIRECTIONS * cells.height)
    return;

  FOR_SPAN (x, item, cells.width, LANES) {
    global float *to = fit + plane_row (cells, OCL_FIT_CHANNELS, row);
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_FIT_CHANNELS];

    store_row_floats (to + OCL_FIT_U * pitch, x, cells.width, 0.0f);
    store_row_floats (to + OCL_FIT_V * pitch, x, cells.width, 0.0f);
    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);

    global const float *own = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x;
    floats own_u = load_floats (own + OCL_SAMPLE_U * pitch),
           own_v = load_floats (own + OCL_SAMPLE_V * pitch);
    floats own_weight = load_floats (own + OCL_SAMPLE_WEIGHT * pitch);
    floats prior_u = load_floats (own + OCL_SAMPLE_PRIOR_U * pitch);
    floats prior_v = load_floats (own + OCL_SAMPLE_PRIOR_V * pitch);
    floats prior_weight = is_at_rest (prior_u, prior_v) ? (floats) REST_WEIGHT : PRIOR_WEIGHT;
    Walk walk = { own, cells, x, y, load_floats (own + OCL_SAMPLE_LUMA * pitch), 1.0f };
    Surroundings seen;

    look_around (&seen, &walk);

    floats start = OWN_START_WEIGHT * own_weight * own_weight,
           share = inverse (seen.weight + start + PRIOR_WEIGHT);
    Affine model = { (seen.u + start * own_u + PRIOR_WEIGHT * prior_u) * share, 0.0f, 0.0f,
      (seen.v + start * own_v + PRIOR_WEIGHT * prior_v) * share, 0.0f, 0.0f };
    floats agreeing = 0.0f;
    for (int round = 0; round < FIT_ROUNDS; round++) {
      Moments sums = { 0.0f };

      add_sample (&sums, &model, centre, OWN_WEIGHT * own_weight, own_u, own_v);
      UNROLL_RAYS
      for (int i = 0; i < TAPS; i++) {
#ifdef KEEP_SAMPLES
        add_sample (&sums, &model, tap_at (i), seen.weights[i], seen.us[i], seen.vs[i]);
#else
        Sample sample = take_sample (&walk, i);

        add_sample (&sums, &model, tap_at (i), sample.weight, sample.u, sample.v);
#endif
      }
      agreeing = sums.one;
      add_sample (&sums, &model, centre, prior_weight, prior_u, prior_v);
      /* Where nothing agrees, the model stays. */
      sums.one += 1e-8f;
      improve_model (&model, &sums);
    }

    store_row_floats (to + OCL_FIT_U * pitch, x, cells.width, limit (model.u, -reach, reach));
    store_row_floats (to + OCL_FIT_V * pitch, x, cells.width, limit (model.v, -reach, reach));
    store_row_floats (to + OCL_FIT_SUPPORT * pitch, x, cells.width,
        agreeing * inverse (seen.weight + OWN_WEIGHT * own_weight + HALF_SUPPORT));
    store_row_floats (to + OCL_FIT_GAIN * pitch, x, cells.width,
        1.0f + (seen.luma - seen.matched_luma) * inverse (seen.matched_luma));
    restore_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);
  }
}
