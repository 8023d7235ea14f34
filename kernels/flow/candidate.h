/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both kinds of PatchMatch make candidates from: random numbers as a hash of their place,
 * steps to neighbours, and vectors of whole pixels packed into an int. All of it works on lanes. */
#ifndef OCL_KERNELS_FLOW_CANDIDATE_H
#define OCL_KERNELS_FLOW_CANDIDATE_H

#include "kernels/image/lanes.h"

INLINE uints
random_bits (int seed, ints x, int y, int draw)
{
  uints bits = REINTERPRET (x, uints) * 0x9e3779b1u +
      ((uint) seed + (uint) y * 0x85ebca77u + (uint) draw * 0xc2b2ae3du);

  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits ^ bits >> 16;
}

/* A value in @low...@high from the low half of @bits. */
INLINE ints
random_between (uints bits, ints low, ints high)
{
  return low + (REINTERPRET (bits & 0xffffu, ints) * (high - low + 1) >> 16);
}

/* Each component must fit in 16 bits. */
INLINE ints
pack_vector (ints u, ints v)
{
  return v * 0x10000 | (u & 0xffff);
}

INLINE ints
vector_u (ints vector)
{
  return ((vector & 0xffff) ^ 0x8000) - 0x8000;
}

INLINE ints
vector_v (ints vector)
{
  return vector >> 16;
}

/* No candidate equals this. */
#define NO_VECTOR INT_MIN

/* Step @k & 3 of right, left, down, up. */
INLINE int
step_x (int k)
{
  return k & 2 ? 0 : 1 - (k & 1) * 2;
}

INLINE int
step_y (int k)
{
  return k & 2 ? 1 - (k & 1) * 2 : 0;
}

#endif
