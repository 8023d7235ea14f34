/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples around a cell, for its fit.
 *
 * They lie on rays from the cell. Each hides those behind it by its opacity, so the fit is local
 * among good matches and reaches far across a hole. The network has said what each sample is worth,
 * and what each cell should look for in them. */
#ifndef OCL_KERNELS_FLOW_RAYS_H
#define OCL_KERNELS_FLOW_RAYS_H

#include "kernels/flow/network.h"

#define RAYS 8
#define RAY_STEPS 6
#define TAPS (RAYS * RAY_STEPS)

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

#endif
