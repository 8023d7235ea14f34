/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reweighted least squares. The rotation's terms are eliminated, which leaves a 3x3 eigenvalue
 * problem for the heading. */
#include "ocl/track/epipolar.h"

#include <string.h>

#include "ocl/track/vector.h"

#define TERMS OCL_EPIPOLAR_TERMS
#define SIZE (TERMS + 3)

/* The fit reads a lattice of this many blocks each way. */
#define SIDE 20
#define ROUNDS 6

/* The miss that halves a point's weight, as a share of the mean motion. It narrows from round to
 * round, down to the flow's own error in pixels. */
#define FIRST_SCALE 0.2f
#define NARROWING 0.55f
#define LEAST_SCALE 0.1f

/* Keeps the equations solvable where the points lie on a line or all move alike. */
#define RIDGE 1e-6

/* Each squaring of a matrix doubles the steps of power iteration. */
#define SQUARINGS 6

typedef struct
{
  OclPoint position, vector;
  gfloat confidence;
  gfloat terms[SIZE];
} Point;

static void
read_points (const OclEpipolar *self, const OclMotionGrid *grid, Point *points)
{
  for (gint i = 0; i < SIDE * SIDE; i++) {
    const gint column = (2 * (i % SIDE) + 1) * grid->columns / (2 * SIDE);
    const gint row = (2 * (i / SIDE) + 1) * grid->rows / (2 * SIDE);
    const OclPoint position = ocl_motion_grid_get_position (grid, column, row);
    const OclPoint at =
        ocl_vector_scale (ocl_vector_subtract (position, self->centre), self->scale);
    const OclPoint v = grid->vectors[row * grid->columns + column];

    points[i] = (Point){ position, v, grid->confidences[row * grid->columns + column],
      { 1, at.x, at.y, at.x * at.x, at.x * at.y, at.y * at.y, v.x, v.y, at.x * v.y - at.y * v.x } };
  }
}

/* The unit vector that the symmetric @m shrinks most: its adjugate stretches that one most. */
static void
find_least_direction (gdouble m[3][3], gfloat *direction)
{
  gdouble power[3][3], square[3][3];
  gint best = 0;

  for (gint i = 0; i < 9; i++) {
    const gint a = (i / 3 + 1) % 3, b = (i / 3 + 2) % 3, c = (i + 1) % 3, d = (i + 2) % 3;
    power[i / 3][i % 3] = m[a][c] * m[b][d] - m[a][d] * m[b][c];
  }
  for (gint round = 0; round < SQUARINGS; round++) {
    const gdouble trace = power[0][0] + power[1][1] + power[2][2] + G_MINFLOAT;

    for (gint i = 0; i < 9; i++) {
      const gdouble *a = power[i / 3], *b = power[i % 3];
      square[i / 3][i % 3] = (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) / (trace * trace);
    }
    memcpy (power, square, sizeof power);
  }
  for (gint i = 1; i < 3; i++)
    best = power[i][i] > power[best][best] ? i : best;
  for (gint i = 0; i < 3; i++)
    direction[i] = (gfloat) (power[best][i] / sqrt (power[best][best] + G_MINFLOAT));
}

/* @sums is the upper triangle of the terms' weighted products. */
static void
solve (OclEpipolar *self, gdouble sums[SIZE][SIZE])
{
  gdouble rest[3][3];

  for (gint i = 0; i < SIZE; i++)
    sums[i][i] += RIDGE * (1 + sums[i][i]);
  for (gint pivot = 0; pivot < TERMS; pivot++) {
    for (gint i = pivot + 1; i < SIZE; i++) {
      for (gint k = i; k < SIZE; k++)
        sums[i][k] -= sums[pivot][i] * sums[pivot][k] / sums[pivot][pivot];
    }
  }

  for (gint i = 0; i < 9; i++)
    rest[i / 3][i % 3] = sums[TERMS + MIN (i / 3, i % 3)][TERMS + MAX (i / 3, i % 3)];
  find_least_direction (rest, self->heading);

  for (gint i = TERMS - 1; i >= 0; i--) {
    gdouble value = 0;

    for (gint k = i + 1; k < SIZE; k++)
      value += sums[i][k] * (k < TERMS ? -self->rotation[k] : self->heading[k - TERMS]);
    self->rotation[i] = (gfloat) (value / sums[i][i]);
  }
}

OclEpipolar
ocl_epipolar_fit (const OclMotionGrid *grid)
{
  Point points[SIDE * SIDE];
  gfloat scale = 0;

  /* So x and y have a variance near 1, and noise weighs alike on the heading's three terms. */
  OclEpipolar fit = { { (gfloat) grid->width / 2, (gfloat) grid->height / 2 },
    sqrtf (12) / ocl_motion_grid_get_diagonal (grid) };

  read_points (&fit, grid, points);
  for (gint i = 0; i < SIDE * SIDE; i++)
    scale += FIRST_SCALE * ocl_vector_get_length (points[i].vector) / (SIDE * SIDE);

  for (gint round = 0; round < ROUNDS; round++) {
    const gfloat square = (scale + LEAST_SCALE) * (scale + LEAST_SCALE);
    gdouble sums[SIZE][SIZE] = { 0 };

    for (const Point *point = points; point < points + G_N_ELEMENTS (points); point++) {
      /* At first the camera's model says which points are likely to be at rest. */
      const gfloat miss = round > 0
          ? ocl_epipolar_get_squared_miss (&fit, point->position, point->vector)
          : ocl_vector_get_square (ocl_vector_subtract (
                point->vector, ocl_affine_motion_at (&grid->camera, point->position)));
      const gdouble share = square / (square + miss);
      const gdouble weight = point->confidence * share * (round > 0 ? share : 1);

#pragma GCC unroll 9
      for (gint i = 0; i < SIZE; i++) {
        const gdouble term = weight * point->terms[i];

#pragma GCC unroll 9
        for (gint k = i; k < SIZE; k++)
          sums[i][k] += term * point->terms[k];
      }
    }
    solve (&fit, sums);
    scale *= NARROWING;
  }
  return fit;
}
