/* What both kinds of PatchMatch make candidates from: random numbers as a hash of their place, steps
 * to neighbours, and vectors of whole pixels in one int. */
#ifndef OCL_KERNELS_FLOW_CANDIDATE_H
#define OCL_KERNELS_FLOW_CANDIDATE_H

INLINE uint
random_bits (int seed, int x, int y, int draw)
{
  uint bits = (uint) seed + (uint) x * 0x9e3779b1u + (uint) y * 0x85ebca77u + (uint) draw * 0xc2b2ae3du;

  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits ^ bits >> 16;
}

/* A value in @low...@high from the low half of @bits. */
INLINE int
random_between (uint bits, int low, int high)
{
  return low + (int) ((bits & 0xffff) * (uint) (high - low + 1) >> 16);
}

INLINE int
pack_vector (int u, int v)
{
  return (int) ((uint) v << 16 | ((uint) u & 0xffff));
}

INLINE int
vector_u (int vector)
{
  return (short) vector;
}

INLINE int
vector_v (int vector)
{
  return vector >> 16;
}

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
