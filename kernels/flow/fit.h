/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits an affine motion to the samples around each cell, robustly, and keeps its value at the cell.
 * That drops stray matches, and carries a surface's motion into its holes and out of the frame.
 * A work-item has a span of one row of cells, in one direction. */
#include "kernels/flow/affine.h"
#include "kernels/flow/awake.h"

/* The bounds are constant, so that the loop can be unrolled. */
#define EACH_TAP(i, stride) \
  UNROLL_RAYS \
  for (int i = 0; i < TAPS; i++) \
    if ((i & ((stride) -1)) == 0)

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

INLINE void
add_moments (Moments *sums, Moments terms)
{
  sums->one += terms.one;
  sums->x += terms.x;
  sums->y += terms.y;
  sums->xx += terms.xx;
  sums->xy += terms.xy;
  sums->yy += terms.yy;
  sums->u += terms.u;
  sums->ux += terms.ux;
  sums->uy += terms.uy;
  sums->v += terms.v;
  sums->vx += terms.vx;
  sums->vy += terms.vy;
}

INLINE Affine
fit_model (const Surroundings *seen, Walk *walk, int stride)
{
  floats tolerance = load_own (walk, OCL_SAMPLE_TOLERANCE);
  Affine model = start_model (walk, seen->weight, seen->u, seen->v);

  for (int round = 0; round < FIT_ROUNDS; round++) {
    Moments sums = { LEAST_WEIGHT };

    /* Rusticl 25 miscompiles these as a loop. */
    add_moments (&sums, get_centre_moments (&model, walk, CENTRE_MATCH, round));
    add_moments (&sums, get_centre_moments (&model, walk, CENTRE_PRIOR, round));
    add_moments (&sums, get_centre_moments (&model, walk, CENTRE_BACKGROUND, round));
    EACH_TAP (i, stride)
    {
#ifdef KEEP_SAMPLES
      Sample sample = { seen->weights[i], seen->us[i], seen->vs[i] };
#else
      Sample sample = take_sample (walk, i);
#endif

      add_moments (&sums, get_moments (&model, tap_at (i), sample, tolerance, round));
    }
    improve_model (&model, &sums);
  }
  return model;
}

INLINE Evidence
sum_evidence (const Walk *walk, const Affine *model)
{
  Evidence sums = { HALF_SUPPORT, 0.0f };

  UNROLL_RAYS
  for (int i = 0; i < SUPPORT_TAPS; i++) {
    Evidence evidence = get_evidence (walk, model, i);

    sums.total += evidence.total;
    sums.agreeing += evidence.agreeing;
  }
  return sums;
}

INLINE void
fit_span (global const float *samples, global float *fit, global const float *awake,
    const OclFlowLevel *level, int stride, int item, int row)
{
  OclPlane cells = level->cells;
  int y = row >= cells.height ? row - cells.height : row;

  if (y >= cells.height)
    return;

  global float *to = fit + plane_row (cells, OCL_FIT_CHANNELS, row);
  FOR_SPAN (x, item, cells.width, LANES) {
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_FIT_CHANNELS];

    store_fit_vector (to, level, x, 0.0f, 0.0f);
    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);

    Walk walk = start_walk (samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x, cells, x, y);
    Surroundings seen;

    look_around (&seen, &walk, stride);
    /* Any later, and a GPU's compiler would keep the terms of these sums in registers. */
    store_gain (to, cells, x, seen.luma, seen.matched_luma);

    Affine model = fit_model (&seen, &walk, stride);
    store_fit_vector (to, level, x, model.u, model.v);
    store_support (to, cells, x, sum_evidence (&walk, &model));
    restore_sleepers (saved, to, cells, OCL_FIT_CHANNELS, x, is_awake);
  }
}

/* Each of the level's strides has a kernel. With no branch between the taps a GPU has their loads
 * under way together, and in one kernel the two copies would spill registers. */
kernel void
flow_fit (
    global const float *samples, global float *fit, global const float *awake, OclFlowLevel level)
{
  fit_span (samples, fit, awake, &level, 1, get_global_id (0), get_global_id (1));
}

kernel void
flow_fit_sparse (
    global const float *samples, global float *fit, global const float *awake, OclFlowLevel level)
{
  fit_span (samples, fit, awake, &level, 2, get_global_id (0), get_global_id (1));
}
