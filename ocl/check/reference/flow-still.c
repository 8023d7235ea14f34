/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/flow.h"

#include "kernels/flow/still.h"

#include <math.h>

/* The gradient along x and y, then the difference between the pictures, in levels. */
#define N_VALUES 3
#define DIFFERENCE 2

typedef struct
{
  gdouble count, peak;
  gdouble covariances[N_VALUES][N_VALUES];
} Statistics;

static gint
get_luma (const ReferenceFlow *flow, OclPlane pixels, gint picture, gint x, gint y)
{
  return flow->luma[picture][reference_index (pixels, 1, 0, x, y)];
}

static void
get_values (const ReferenceFlow *flow, OclPlane pixels, gint x, gint y, gdouble *values)
{
  gint change = get_luma (flow, pixels, 1, x, y) - get_luma (flow, pixels, 0, x, y);

  for (gint axis = 0; axis < 2; axis++) {
    gdouble rise = 0;

    for (gint picture = 0; picture < 2; picture++)
      rise += get_luma (flow, pixels, picture, x + 1 - axis, y + axis) -
          get_luma (flow, pixels, picture, x - 1 + axis, y - axis);
    values[axis] = floor (rise / 4 / OCL_LUMA_ONE * 8) / 8;
  }
  values[DIFFERENCE] =
      CLAMP (floor (16.0 * change / OCL_LUMA_ONE + 0.5), -MAX_DIFFERENCE, MAX_DIFFERENCE) / 16;
}

static Statistics
measure_block (const ReferenceFlow *flow, OclPlane pixels, gint left, gint top)
{
  gint width = MIN (pixels.width - left, OCL_FLOW_BLOCK),
       count = width * MIN (pixels.height - top, OCL_FLOW_BLOCK);
  Statistics block = { count };
  gdouble means[N_VALUES] = { 0 }, values[N_VALUES];

  for (gint i = 0; i < count; i++) {
    get_values (flow, pixels, left + i % width, top + i / width, values);
    block.peak = fmax (block.peak, pow (values[DIFFERENCE], 2));
    for (gint a = 0; a < N_VALUES; a++) {
      means[a] += values[a] / count;
      for (gint b = 0; b < N_VALUES; b++)
        block.covariances[a][b] += values[a] * values[b] / count;
    }
  }
  for (gint i = 0; i < N_VALUES * N_VALUES; i++)
    block.covariances[i / N_VALUES][i % N_VALUES] -= means[i / N_VALUES] * means[i % N_VALUES];
  return block;
}

void
reference_flow_watch (
    const ReferenceFlow *flow, const OclFlowWatch *watch, gint x, gint y, gdouble *block)
{
  Statistics seen = measure_block (flow, watch->pixels, x * OCL_FLOW_BLOCK, y * OCL_FLOW_BLOCK);
  gdouble variance = seen.covariances[DIFFERENCE][DIFFERENCE];
  gdouble contrast = seen.covariances[0][0] + seen.covariances[1][1] + CONTRAST_FLOOR;

  if (!watch->has_history) {
    block[OCL_BLOCK_HOLD] = CHANGE_HOLD;
    block[OCL_BLOCK_NOISE] = fmin (variance, watch->max_noise);
    block[OCL_BLOCK_DRIFT_X] = block[OCL_BLOCK_DRIFT_Y] = 0;
    block[OCL_BLOCK_CONTRAST] = contrast;
    return;
  }

  for (gint c = 0; c < OCL_BLOCK_CHANNELS; c++)
    block[c] = flow->blocks[reference_index (watch->blocks, OCL_BLOCK_CHANNELS, c, x, y)];
  block[OCL_BLOCK_HOLD] = fmax (block[OCL_BLOCK_HOLD] - 1, 0);
  if (seen.peak == 0)
    return;

  gdouble noise = block[OCL_BLOCK_NOISE], scatter = fmax (variance, noise);
  gboolean has_changed = variance > VARIANCE_RISE * noise + VARIANCE_FLOOR ||
      seen.peak > PEAK_RISE * noise + PEAK_FLOOR ||
      fabs (log (contrast / block[OCL_BLOCK_CONTRAST])) > log (CONTRAST_CHANGE);
  if (has_changed)
    block[OCL_BLOCK_HOLD] = fmax (block[OCL_BLOCK_HOLD], CHANGE_HOLD);
  for (gint axis = 0; axis < 2; axis++) {
    gdouble slope = seen.covariances[axis][axis], shift = seen.covariances[axis][DIFFERENCE];
    gdouble drift = has_changed ? 0 : watch->memory * block[OCL_BLOCK_DRIFT_X + axis] + shift;

    block[OCL_BLOCK_DRIFT_X + axis] = drift;
    if (fabs (shift) > MIN_SHIFT * slope &&
        shift * shift * seen.count > SHIFT_SIGNIFICANCE * slope * variance)
      block[OCL_BLOCK_HOLD] = fmax (block[OCL_BLOCK_HOLD], SHIFT_HOLD);
    if (fabs (drift) > MIN_DRIFT * slope &&
        drift * drift * seen.count > DRIFT_SIGNIFICANCE * (slope + DRIFT_NOISE * scatter) * scatter)
      block[OCL_BLOCK_HOLD] = DRIFT_HOLD;
  }
  block[OCL_BLOCK_NOISE] += NOISE_GAIN * (fmin (variance, watch->max_noise) - noise);
  if (block[OCL_BLOCK_HOLD] > 0)
    block[OCL_BLOCK_CONTRAST] = contrast;
}

static gboolean
is_waking (const gfloat *u, OclPlane cells)
{
  return hypotf (u[0], u[cells.pitch]) >= WAKING_MOTION;
}

gboolean
reference_flow_wake (const ReferenceFlow *flow, const OclFlowPass *pass, gint x, gint row)
{
  static const gint steps[5][2] = { { 0, 0 }, { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } };
  OclPlane cells = flow->level.cells, coarse = flow->level.coarse_cells;
  gint direction = row / cells.height, y = row % cells.height;
  gdouble size = pow (2, -pass->block_shift); /* of a cell, in blocks */
  gboolean wakes = !pass->can_sleep ||
      is_waking (flow->samples +
              reference_cell_index (
                  cells, OCL_SAMPLE_CHANNELS, OCL_SAMPLE_PRIOR_U, direction, x, y),
          cells);

  if (!wakes && coarse.width > 0)
    wakes = is_waking (flow->coarse_samples +
            reference_cell_index (coarse, OCL_SAMPLE_CHANNELS, OCL_SAMPLE_BACKGROUND_U, direction,
                x >> flow->level.coarse_shift, y >> flow->level.coarse_shift),
        coarse);
  for (gint i = 0; !wakes && i < 5; i++)
    wakes = is_waking (flow->fit +
            reference_cell_index (cells, OCL_FIT_CHANNELS, OCL_FIT_U, direction,
                x + steps[i][0] * WAKING_REACH, y + steps[i][1] * WAKING_REACH),
        cells);
  for (gint j = (gint) (y * size); !wakes && j < (y + 1) * size; j++) {
    for (gint i = (gint) (x * size); !wakes && i < (x + 1) * size; i++)
      wakes =
          flow->blocks[reference_index (pass->blocks, OCL_BLOCK_CHANNELS, OCL_BLOCK_HOLD, i, j)] >
          0;
  }
  return wakes;
}
