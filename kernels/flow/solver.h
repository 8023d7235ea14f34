/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of the solver, which its kernels share so that they agree to the bit.
 *
 * It is Chebyshev's method on a checkerboard. Step n moves the pixels whose x + y + n is even, in
 * place, and reads only the others. So they may be done in any order, and a tile with a halo as
 * wide as the number of steps needs no other. */
#ifndef OCL_KERNELS_FLOW_SOLVER_H
#define OCL_KERNELS_FLOW_SOLVER_H

#include "kernels/flow/level.h"
#include "kernels/flow/tuning.h"
#include "kernels/image/lanes.h"

/* Rusticl 25 miscompiles relax() where its vectors are structs of two floats. */
#if LANES == 1
typedef float2 Vector;
#else
typedef struct
{
  floats x, y;
} Vector;
#endif

INLINE Vector
make_vector (floats u, floats v)
{
#if LANES == 1
  return (float2) (u, v);
#else
  return (Vector){ u, v };
#endif
}

/* A pixel's part of the system. */
typedef struct
{
  floats uu, uv, vv, u, v, left, right, up, down;
} Equation;

/* From the nearest row that exists. */
INLINE Vector
load_vector (global const float *field, OclPlane pixels, int x, int y)
{
  global const float *at = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y) + x;

  return make_vector (load_floats (at), load_floats (at + pixels.pitch));
}

INLINE void
store_vector (global float *field, OclPlane pixels, int x, int y, Vector vector)
{
  global float *row = field + plane_row (pixels, OCL_FIELD_CHANNELS, y);

  store_row_floats (row, x, pixels.width, vector.x);
  store_row_floats (row + pixels.pitch, x, pixels.width, vector.y);
}

/* How far a step goes from the present vector towards the one that its equation asks for. The first
 * goes all the way. This is the momentum after @step, whose own was @momentum. */
INLINE float
next_momentum (int step, float momentum)
{
  return LANE (
      inverse ((floats) (1.0f - SQUARED_RADIUS * (step == 0 ? 0.5f : 0.25f) * momentum)), 0);
}

INLINE float
momentum_of (int step)
{
  float momentum = 1.0f;

  for (int i = 0; i < step; i++)
    momentum = next_momentum (i, momentum);
  return momentum;
}

INLINE Vector
relax (Equation equation, Vector left, Vector right, Vector up, Vector down, Vector own,
    float momentum)
{
  floats u = equation.u + (equation.left * left.x + equation.right * right.x) +
      (equation.up * up.x + equation.down * down.x);
  floats v = equation.v + (equation.left * left.y + equation.right * right.y) +
      (equation.up * up.y + equation.down * down.y);

  return make_vector (blend (own.x, equation.uu * u + equation.uv * v, momentum),
      blend (own.y, equation.vv * v + equation.uv * u, momentum));
}

#endif
