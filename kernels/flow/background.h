/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion that most of the picture shares, which is the best guess for what is hidden or has
 * left the view. It is the mode of a lattice of the coarser level's cells. The check finds it again
 * for each row or group, which costs less than one more launch would. */
#ifndef OCL_KERNELS_FLOW_BACKGROUND_H
#define OCL_KERNELS_FLOW_BACKGROUND_H

#include "kernels/flow/level.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/tuning.h"

/* The cell in column @i of the lattice and row @y of the fit: its vector, and its weight. */
INLINE float4
load_lattice_cell (OclPlane cells, global const float *fit, int direction, int i, int y)
{
  global const float *at = fit + plane_row (cells, OCL_FIT_CHANNELS, direction * cells.height + y) +
      (2 * i + 1) * cells.width / (2 * BACKGROUND_COLUMNS);

  return (float4) (at[OCL_FIT_U * cells.pitch], at[OCL_FIT_V * cells.pitch],
      at[OCL_FIT_SUPPORT * cells.pitch] + BACKGROUND_SUPPORT, 0.0f);
}

/* The first round takes the mean. The others prefer the cells near the last result. */
INLINE float
weigh_lattice_cell (float4 cell, float2 mode, int round)
{
  float2 miss = round > 0 ? cell.xy - mode : (float2) 0.0f;
  float spread = BACKGROUND_SPREAD * BACKGROUND_SPREAD + miss.x * miss.x + miss.y * miss.y;

  return cell.z * LANE (crude_inverse (spread), 0);
}

#endif
