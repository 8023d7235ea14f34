/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fit of fit.h, for a level with too few cells to fill a GPU. A group has a few cells of a row,
 * and is cut into slices. Each slice makes the terms of one ray or one sample at the centre, and
 * then adds up all the terms of one moment, in order. */
#include "kernels/flow/affine.h"
#include "kernels/flow/awake.h"

#define FIT_CELLS OCL_FLOW_GPU_FIT_CELLS

/* A row for each tap, and then for each sample at the centre; a column for each work-item. The
 * padding puts the rays in different banks. */
typedef float TermRow[OCL_FLOW_GPU_FIT_GROUP_SIZE + 4];

/* The first six slices of a row. @at is the cell's column in the first. */
INLINE void
put_six (local float *at, float a, float b, float c, float d, float e, float f)
{
  at[0 * FIT_CELLS] = a;
  at[1 * FIT_CELLS] = b;
  at[2 * FIT_CELLS] = c;
  at[3 * FIT_CELLS] = d;
  at[4 * FIT_CELLS] = e;
  at[5 * FIT_CELLS] = f;
}

INLINE void
put_moments (local float *at, Moments m)
{
  put_six (at, m.one, m.x, m.y, m.xx, m.xy, m.yy);
  put_six (at + 6 * FIT_CELLS, m.u, m.ux, m.uy, m.v, m.vx, m.vy);
}

INLINE Moments
take_moments (local const float *at)
{
  Moments moments = { at[0 * FIT_CELLS], at[1 * FIT_CELLS], at[2 * FIT_CELLS], at[3 * FIT_CELLS],
    at[4 * FIT_CELLS], at[5 * FIT_CELLS], at[6 * FIT_CELLS], at[7 * FIT_CELLS], at[8 * FIT_CELLS],
    at[9 * FIT_CELLS], at[10 * FIT_CELLS], at[11 * FIT_CELLS] };

  return moments;
}

/* @sum plus the terms of the taps in a column. */
INLINE float
add_taps (float sum, local const TermRow *terms, int column, int stride)
{
  UNROLL
  for (int i = 0; i < TAPS; i++) {
    if ((i & (stride - 1)) == 0)
      sum += terms[i][column];
  }
  return sum;
}

/* The tap of a ray's sample @i. At a stride of 2 the later samples repeat the last tap, which the
 * sums leave out. So no branch parts their loads. */
INLINE int
tap_of_sample (int ray, int i, int stride)
{
  return ray * RAY_STEPS + min (i * stride, RAY_STEPS - 1);
}

kernel void
flow_fit_sliced (
    global const float *samples, global float *fit, global const float *awake, OclFlowLevel level)
{
  local TermRow terms[TAPS + CENTRE_SAMPLES];
  local float sums[OCL_FLOW_GPU_FIT_GROUP_SIZE];
  OclPlane cells = level.cells;
  int item = get_local_id (0), place = item % FIT_CELLS, slice = item / FIT_CELLS;
  int column = get_group_id (0) * FIT_CELLS + place, x = min (column, cells.width - 1);
  int row = get_group_id (1), stride = level.ray_stride;
  int is_awake = cells_are_awake (awake, cells, x, row);
  Walk walk = start_walk (samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x, cells, x,
      row >= cells.height ? row - cells.height : row);
  global float *to = fit + plane_row (cells, OCL_FIT_CHANNELS, row);
#ifdef KEEP_SAMPLES
  Sample ray[RAY_STEPS];
#endif

  if (slice < RAYS) {
    UNROLL_RAYS
    for (int i = 0; i < RAY_STEPS; i++) {
      int tap = tap_of_sample (slice, i, stride);
      Sample sample = take_sample (&walk, tap);

#ifdef KEEP_SAMPLES
      ray[i] = sample;
#endif
      put_six (terms[tap] + place, sample.weight, sample.weight * sample.u,
          sample.weight * sample.v, sample.visible * sample.luma,
          sample.visible * sample.matched_luma, 0.0f);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (slice < 5)
    sums[item] = add_taps (slice < 3 ? 0.0f : GAIN_ANCHOR, terms, item, stride);
  barrier (CLK_LOCAL_MEM_FENCE);

  local const float *sum = sums + place;
  Affine model = start_model (&walk, sum[0], sum[FIT_CELLS], sum[2 * FIT_CELLS]);
  float tolerance = load_own (&walk, OCL_SAMPLE_TOLERANCE);

  /* The last slice has no sample. */
  if (slice == RAYS + CENTRE_SAMPLES && column < cells.width && is_awake)
    store_gain (to, cells, x, sum[3 * FIT_CELLS], sum[4 * FIT_CELLS]);
  for (int round = 0; round < FIT_ROUNDS; round++) {
    if (slice < RAYS) {
      UNROLL_RAYS
      for (int i = 0; i < RAY_STEPS; i++) {
        int tap = tap_of_sample (slice, i, stride);
#ifdef KEEP_SAMPLES
        Sample sample = ray[i];
#else
        Sample sample = take_sample (&walk, tap);
#endif

        put_moments (
            terms[tap] + place, get_moments (&model, tap_at (tap), sample, tolerance, round));
      }
    } else if (slice < RAYS + CENTRE_SAMPLES) {
      put_moments (terms[TAPS + slice - RAYS] + place,
          get_centre_moments (&model, &walk, slice - RAYS, round));
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    float centre = slice == 0 ? LEAST_WEIGHT : 0.0f;
    for (int i = 0; i < CENTRE_SAMPLES; i++)
      centre += terms[TAPS + i][item];
    sums[item] = add_taps (centre, terms, item, stride);
    barrier (CLK_LOCAL_MEM_FENCE);

    Moments moments = take_moments (sum);
    improve_model (&model, &moments);
  }

  if (slice < RAYS) {
    UNROLL
    for (int k = 0; k < SUPPORT_TAPS / RAYS; k++) {
      int index = slice * (SUPPORT_TAPS / RAYS) + k;
      Evidence evidence = get_evidence (&walk, &model, index);

      terms[index][place] = evidence.total;
      terms[index][FIT_CELLS + place] = evidence.agreeing;
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (slice == 0 && column < cells.width) {
    Evidence evidence = { HALF_SUPPORT, 0.0f };

    for (int i = 0; i < SUPPORT_TAPS; i++) {
      evidence.total += terms[i][place];
      evidence.agreeing += terms[i][FIT_CELLS + place];
    }
    store_fit_vector (to, &level, x, is_awake ? model.u : 0.0f, is_awake ? model.v : 0.0f);
    if (is_awake)
      store_support (to, cells, x, evidence);
  }
}
