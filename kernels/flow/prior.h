/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a level takes over from the coarser one. */
#ifndef OCL_KERNELS_FLOW_PRIOR_H
#define OCL_KERNELS_FLOW_PRIOR_H

#include "kernels/flow/level.h"
#include "kernels/flow/tuning.h"
#include "kernels/image/lanes.h"

/* This level's pixels in one of the coarser level's, and the inverse of that. */
INLINE float
coarse_scale (const OclFlowLevel *level)
{
  return level->coarse_shift > 0 ? 2.0f : 1.0f;
}

INLINE float
coarse_step (const OclFlowLevel *level)
{
  return level->coarse_shift > 0 ? 0.5f : 1.0f;
}

/* Takes motion that the coarser level could not have measured as rest. Where there is texture this
 * level finds it again; on a blank wall it would double from level to level. */
INLINE void
settle_prior (floats *u, floats *v)
{
  ints moves = *u * *u + *v * *v >= DEAD_ZONE * DEAD_ZONE;

  *u = moves ? *u : 0.0f;
  *v = moves ? *v : 0.0f;
}

/* Whether the coarser level saw no motion. */
INLINE ints
is_at_rest (floats u, floats v)
{
  return (u == 0.0f) & (v == 0.0f);
}

#endif
