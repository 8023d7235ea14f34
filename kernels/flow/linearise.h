/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets up the linear system whose solution improves the field: the picture's gradient should be the
 * same at both ends of a vector, and neighbours should move alike unless an edge parts them. Both
 * wishes are robust, as weights taken from the present field. */
#include "kernels/flow/awake.h"
#include "kernels/flow/solver.h"
#include "kernels/flow/tuning.h"

/* A picture's value and derivatives at a pixel. */
typedef struct
{
  floats value, x, y, xx, xy, yy;
} Jet;

/* @around is the 3x3 neighbourhood, row by row. */
INLINE Jet
jet_of (const floats *around)
{
  Jet jet = { around[4], 0.5f * (around[5] - around[3]), 0.5f * (around[7] - around[1]),
    around[3] + around[5] - 2.0f * around[4],
    0.25f * (around[0] + around[8] - around[2] - around[6]),
    around[1] + around[7] - 2.0f * around[4] };

  return jet;
}

/* The quadratic that the data adds: its matrix, and its slope at the present vector. */
typedef struct
{
  floats uu, uv, vv, u, v;
} Quadratic;

/* Adds the wish that du * @along_u + dv * @along_v + @miss be zero. */
INLINE void
add_wish (Quadratic *sum, floats weight, floats along_u, floats along_v, floats miss)
{
  floats u = weight * along_u, v = weight * along_v;

  sum->uu += u * along_u;
  sum->uv += u * along_v;
  sum->vv += v * along_v;
  sum->u += u * miss;
  sum->v += v * miss;
}

/* The link between pixels and their neighbours to the right or below, whose luma differs by
 * @contrast. */
INLINE floats
link_weight (Vector own, Vector next, floats contrast)
{
  floats du = next.x - own.x, dv = next.y - own.y;
  floats edge =
      EDGE_FLOOR + rough_inverse (1.0f + contrast * contrast * (1.0f / (EDGE_SCALE * EDGE_SCALE)));

  return edge * rough_inverse_root (du * du + dv * dv + SMOOTH_KNEE * SMOOTH_KNEE);
}

/* What is around consecutive pixels. Beyond the picture, links are 0 and luma is any number. */
typedef struct
{
  floats own[9], other[9]; /* 3x3 of the source's luma, and of the warped target's */
  floats left, right, up, down; /* links */
} Around;

/* The equations of the pixels that have @vector. Those that are not @awake are held at rest. */
INLINE Equation
linearise (const OclFlowLevel *level, global const float *fit, const Around *around, int x, int y,
    Vector vector, ints awake, floats *squared_miss)
{
  OclPlane pixels = level->pixels, cells = level->cells;
  floats gain = read_cells (
      fit + plane_row (cells, OCL_FIT_CHANNELS, y / OCL_FLOW_CELL) + OCL_FIT_GAIN * cells.pitch, x);
  floats sums[9], darkest = 0.0f;

  UNROLL
  for (int i = 0; i < 9; i++) {
    sums[i] = gain * around->other[i] + around->own[i];
    darkest = lesser (darkest, around->other[i]);
  }

  /* Derivatives and misses are all twice their size, which the weights divide out. */
  Jet both = jet_of (sums);
  floats miss = 2.0f * both.value - 4.0f * around->own[4];
  floats miss_x = 2.0f * (both.x - (around->own[5] - around->own[3]));
  floats miss_y = 2.0f * (both.y - (around->own[7] - around->own[1]));
  ints column = count_from (x);
  ints usable = (darkest >= 0.0f) & (column > 0) &
      (column < (y > 0 && y < pixels.height - 1 ? pixels.width - 1 : 0));

  /* Dividing by the contrast turns each miss into pixels. */
  const float noise = 4.0f * NOISE_LEVEL * NOISE_LEVEL;
  floats per_x = rough_inverse (both.xx * both.xx + (both.xy * both.xy + noise));
  floats per_y = rough_inverse (both.yy * both.yy + (both.xy * both.xy + noise));
  floats per = rough_inverse (both.x * both.x + both.y * both.y + noise);
  floats of_gradient = rough_inverse_root (
      per_x * miss_x * miss_x + per_y * miss_y * miss_y + DATA_KNEE * DATA_KNEE);
  floats of_luma = rough_inverse_root (per * miss * miss + DATA_KNEE * DATA_KNEE);
  Quadratic data = { ANCHOR, 0.0f, ANCHOR, 0.0f, 0.0f };

  of_gradient = usable ? of_gradient : 0.0f;
  add_wish (&data, of_gradient * per_x, both.xx, both.xy, miss_x);
  add_wish (&data, of_gradient * per_y, both.xy, both.yy, miss_y);
  add_wish (&data, usable ? LUMA_WEIGHT * per * of_luma : 0.0f, both.x, both.y, miss);

  floats links = (around->left + around->right) + (around->up + around->down);
  floats uu = data.uu + links, vv = data.vv + links;
  floats scale = awake ? inverse (uu * vv - data.uv * data.uv) : 0.0f;
  Equation equation = { vv * scale, 0.0f - data.uv * scale, uu * scale,
    data.uu * vector.x + data.uv * vector.y - data.u,
    data.uv * vector.x + data.vv * vector.y - data.v, around->left, around->right, around->up,
    around->down };

  *squared_miss = around->other[4] < 0.0f ? UNSEEN_MISS * UNSEEN_MISS : 0.25f * miss * miss;
  return equation;
}

/* The source's luma and the links around a pixel, from the 3x3 @vectors around it. */
INLINE void
look_at_source (Around *around, global const ushort *source, OclPlane pixels, int x, int y,
    const Vector *vectors)
{
  floats *own = around->own;
  ints column = count_from (x);

  UNROLL
  for (int i = 0; i < 9; i++)
    own[i] = load_luma (source + (plane_nearest_row (pixels, 1, y + i / 3 - 1) + x) + (i % 3 - 1));
  around->left = column > 0 ? link_weight (vectors[3], vectors[4], own[4] - own[3]) : 0.0f;
  around->right =
      column < pixels.width - 1 ? link_weight (vectors[4], vectors[5], own[5] - own[4]) : 0.0f;
  around->up = y > 0 ? link_weight (vectors[1], vectors[4], own[4] - own[1]) : 0.0f;
  around->down =
      y < pixels.height - 1 ? link_weight (vectors[4], vectors[7], own[7] - own[4]) : 0.0f;
}
