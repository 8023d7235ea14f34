/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion that most of the picture shares, which is the best guess for what is hidden or has
 * left the view. It is the mode of a lattice of the coarser level's cells. Every work-item finds it
 * for itself, which costs less than one more launch would. */
#ifndef OCL_KERNELS_FLOW_BACKGROUND_H
#define OCL_KERNELS_FLOW_BACKGROUND_H

#include "kernels/flow/level.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/tuning.h"

/* In the level's pixels; zero on the top level. */
INLINE float2
find_background (const OclFlowLevel *level, global const float *coarse_fit, int direction)
{
  OclPlane cells = level->coarse_cells;
  float2 mode = 0.0f;

  /* The first round takes the mean. The others prefer the cells near the last result. */
  for (int round = 0; cells.width > 0 && round < BACKGROUND_ROUNDS; round++) {
    float2 sum = 0.0f;
    float total = 0.0f;

    /* Given a constant count, Intel's compiler would hold the whole lattice in registers. */
    for (int j = cells.height; j < 2 * BACKGROUND_ROWS * cells.height; j += 2 * cells.height) {
      int y = j / (2 * BACKGROUND_ROWS);
      global const float *row =
          coarse_fit + plane_row (cells, OCL_FIT_CHANNELS, direction * cells.height + y);

      UNROLL
      for (int i = 0; i < BACKGROUND_COLUMNS; i++) {
        global const float *at = row + (2 * i + 1) * cells.width / (2 * BACKGROUND_COLUMNS);
        float2 vector = (float2) (at[OCL_FIT_U * cells.pitch], at[OCL_FIT_V * cells.pitch]);
        float2 miss = round > 0 ? vector - mode : (float2) 0.0f;
        float spread = BACKGROUND_SPREAD * BACKGROUND_SPREAD + miss.x * miss.x + miss.y * miss.y;
        float weight = (at[OCL_FIT_SUPPORT * cells.pitch] + BACKGROUND_SUPPORT) *
            LANE (crude_inverse (spread), 0);

        sum += weight * vector;
        total += weight;
      }
    }
    mode = sum * LANE (inverse (total), 0);
  }
  return mode * coarse_scale (level);
}

#endif
