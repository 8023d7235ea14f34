/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of the fit, which its kernels share. They agree to the bit if they add the terms
 * of each sum in the same order. tests/bench/flow_train.py has this fit too. */
#ifndef OCL_KERNELS_FLOW_AFFINE_H
#define OCL_KERNELS_FLOW_AFFINE_H

#include "kernels/flow/rays.h"
#include "kernels/flow/tuning.h"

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

/* The weight that every round starts from. Where nothing agrees, it keeps the model as it is. */
#define LEAST_WEIGHT 1e-7f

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

/* What @model misses of a sample's vector. */
INLINE void
subtract_model (const Affine *model, Tap tap, floats *u, floats *v)
{
  *u -= model->u + model->ux * (float) tap.x + model->uy * (float) tap.y;
  *v -= model->v + model->vx * (float) tap.x + model->vy * (float) tap.y;
}

/* The moments of what @model misses of a sample, which counts the less the more that is. */
INLINE Moments
get_moments (const Affine *model, Tap tap, Sample sample, floats tolerance, int round)
{
  floats scale = tolerance * (miss_scales[round] + miss_growths[round] * tap.distance);
  floats u = sample.u, v = sample.v;
  float x = (float) tap.x, y = (float) tap.y;

  subtract_model (model, tap, &u, &v);

  floats weight = sample.weight * agreement (u, v, scale), wx = weight * x, wy = weight * y;
  Moments moments = { weight, wx, wy, wx * x, wx * y, wy * y, weight * u, wx * u, wy * u,
    weight * v, wx * v, wy * v };
  return moments;
}

/* The samples at the cell itself. */
enum
{
  CENTRE_MATCH,
  CENTRE_PRIOR,
  CENTRE_BACKGROUND,
  CENTRE_SAMPLES,
};

INLINE Moments
get_centre_moments (const Affine *model, const Walk *walk, int index, int round)
{
  const Tap centre = { 0, 0, 0.0f };
  Sample sample = { load_own (walk, OCL_SAMPLE_BACKGROUND_WEIGHT), walk->background_u,
    walk->background_v };

  if (index == CENTRE_MATCH) {
    sample.weight = OWN_WEIGHT * load_own (walk, OCL_SAMPLE_VOTE);
    sample.u = load_own (walk, OCL_SAMPLE_U);
    sample.v = load_own (walk, OCL_SAMPLE_V);
  } else if (index == CENTRE_PRIOR) {
    sample.weight = load_own (walk, OCL_SAMPLE_PRIOR_WEIGHT);
    sample.u = walk->prior_u;
    sample.v = walk->prior_v;
  }
  return get_moments (model, centre, sample, load_own (walk, OCL_SAMPLE_TOLERANCE), round);
}

/* The mean motion, from the sum of the rays' weights and the weighted sums of their vectors. */
INLINE Affine
start_model (const Walk *walk, floats weight, floats sum_u, floats sum_v)
{
  floats prior = load_own (walk, OCL_SAMPLE_PRIOR_WEIGHT);
  floats own = load_own (walk, OCL_SAMPLE_VOTE) * load_own (walk, OCL_SAMPLE_START_WEIGHT);
  floats background = load_own (walk, OCL_SAMPLE_BACKGROUND_WEIGHT);
  floats share = inverse (weight + own + prior + background);
  floats u = sum_u + own * load_own (walk, OCL_SAMPLE_U) + prior * walk->prior_u +
      background * walk->background_u;
  floats v = sum_v + own * load_own (walk, OCL_SAMPLE_V) + prior * walk->prior_v +
      background * walk->background_v;
  Affine model = { u * share, 0.0f, 0.0f, v * share, 0.0f, 0.0f };

  return model;
}

/* Support is measured on the first and third tap of every ray. */
#define SUPPORT_TAPS (2 * RAYS)

typedef struct
{
  floats total, agreeing;
} Evidence;

INLINE Evidence
get_evidence (const Walk *walk, const Affine *model, int index)
{
  Tap tap = tap_at (index / 2 * RAY_STEPS + index % 2 * 2);
  ints exists;
  global const float *at = find_samples (walk, tap, &exists);
  floats weight = load_floats (at + OCL_SAMPLE_WEIGHT * walk->cells.pitch);
  floats u = load_floats (at + OCL_SAMPLE_U * walk->cells.pitch),
         v = load_floats (at + OCL_SAMPLE_V * walk->cells.pitch);

  weight = exists ? weight * (index % 2 == 0 ? 1.0f : FAR_SUPPORT) : 0.0f;
  subtract_model (model, tap, &u, &v);

  Evidence evidence = { weight,
    weight * agreement (u, v, SUPPORT_MISS + SUPPORT_MISS_GROWTH * tap.distance) };
  return evidence;
}

INLINE void
store_fit_vector (global float *row, const OclFlowLevel *level, int x, floats u, floats v)
{
  OclPlane cells = level->cells;
  float reach = (float) max (level->pixels.width, level->pixels.height);

  store_row_floats (row + OCL_FIT_U * cells.pitch, x, cells.width, limit (u, -reach, reach));
  store_row_floats (row + OCL_FIT_V * cells.pitch, x, cells.width, limit (v, -reach, reach));
}

/* The sums start from HALF_SUPPORT and 0. */
INLINE void
store_support (global float *row, OclPlane cells, int x, Evidence sums)
{
  store_row_floats (
      row + OCL_FIT_SUPPORT * cells.pitch, x, cells.width, sums.agreeing * inverse (sums.total));
}

/* From the weighted sums of the samples' luma at both ends, which start from GAIN_ANCHOR. */
INLINE void
store_gain (global float *row, OclPlane cells, int x, floats luma, floats matched_luma)
{
  store_row_floats (row + OCL_FIT_GAIN * cells.pitch, x, cells.width,
      1.0f + (luma - matched_luma) * inverse (matched_luma));
}

#endif
