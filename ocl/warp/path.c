/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The unknowns are the offsets. With limits, the pull is a logarithmic barrier that is as stiff at
 * its middle as the plain one, and the primal-dual form of Newton's method finds the minimum. */
#include "ocl/warp/path.h"

#include <math.h>

#include "ocl/warp/band-matrix.h"

#define MAX_ROUNDS 40
/* A round goes at most this share of the way to a limit. */
#define STEP_SHARE 0.98
/* It is done when no offset changes by more than this share of its room. */
#define SETTLED 1e-3
/* Limits that are nearer than this to each other are moved apart. */
#define LEAST_ROOM 1e-6

/* Adds the squared acceleration of shaky minus offset to @matrix, and replaces the shaky @paths by
 * the right-hand sides. */
static void
add_acceleration (const OclPathFrames *frames, OclBandMatrix *matrix, gdouble *paths, gint n_paths,
    const gdouble *velocities)
{
  gsize total = (gsize) frames->count * n_paths;
  g_autofree gdouble *shaky = g_memdup2 (paths, total * sizeof (gdouble));

  memset (paths, 0, total * sizeof (gdouble));
  for (gint k = frames->continues ? 0 : 2; k < frames->count; k++) {
    gdouble late = frames->intervals[k];
    gdouble early = k > 0 ? frames->intervals[k - 1] : frames->last_interval;
    const gdouble all_factors[3] = { 1 / early, -1 / early - 1 / late, 1 / late };
    const gint all_unknowns[3] = { k - 2, k - 1, k };
    gint count = MIN (k + 1, 3);
    const gdouble *factors = all_factors + 3 - count;
    const gsize first = (gsize) (k + 1 - count) * n_paths;
    gdouble weight = 2 / (early + late);

    ocl_band_matrix_add_square (matrix, count, all_unknowns + 3 - count, factors, weight);
    for (gint p = 0; p < n_paths; p++) {
      gdouble change = k == 0 ? -velocities[p] : 0;

      for (gint i = 0; i < count; i++)
        change += factors[i] * shaky[first + (gsize) i * n_paths + p];
      for (gint i = 0; i < count; i++)
        paths[first + (gsize) i * n_paths + p] += weight * factors[i] * change;
    }
  }
}

static gdouble
get_pull (const OclPathFrames *frames, gint k)
{
  gdouble square = frames->response[k] * frames->response[k];

  return frames->intervals[k] / (square * square);
}

void
ocl_path_smooth (
    const OclPathFrames *frames, gdouble *paths, gint n_paths, const gdouble *velocities)
{
  g_auto (OclBandMatrix) matrix = ocl_band_matrix_make (frames->count, 2);

  add_acceleration (frames, &matrix, paths, n_paths, velocities);
  for (gint k = 0; k < frames->count; k++)
    *ocl_band_matrix_at (&matrix, k, k) += get_pull (frames, k);
  ocl_band_matrix_factor (&matrix);
  ocl_band_matrix_solve (&matrix, paths, n_paths);
}

/* The sum that a limit bounds. Side 0 is the lower and 1 the upper. */
typedef struct
{
  gdouble sum, step; /* the step is to the sum of the latest solution */
  gdouble room;
  gdouble barrier; /* its weight */
  gdouble gap[2]; /* to the limits */
  gdouble force[2], force_step[2]; /* from them; at the minimum, barrier / gap */
} Bounded;

/* The share of @step that @value can take and stay positive, if that is under @share. */
static gdouble
limit_step (gdouble share, gdouble value, gdouble step)
{
  return share * step < -STEP_SHARE * value ? -STEP_SHARE * value / step : share;
}

/* Returns the share of their steps that the sums could take. */
static gdouble
take_steps (Bounded *all, gint count, gboolean *is_settled)
{
  gdouble share = 1, force_share = 1;

  *is_settled = TRUE;
  for (Bounded *one = all; one < all + count; one++) {
    for (gint side = 0; side < 2; side++) {
      gdouble step = side == 0 ? one->step : -one->step;

      one->force_step[side] =
          (one->barrier - one->force[side] * step) / one->gap[side] - one->force[side];
      share = limit_step (share, one->gap[side], step);
      force_share = limit_step (force_share, one->force[side], one->force_step[side]);
    }
    *is_settled &= fabs (one->step) < SETTLED * one->room;
  }
  for (Bounded *one = all; one < all + count; one++) {
    one->sum += share * one->step;
    for (gint side = 0; side < 2; side++) {
      one->gap[side] += share * (side == 0 ? one->step : -one->step);
      one->force[side] += force_share * one->force_step[side];
    }
  }
  *is_settled &= share == 1 && force_share == 1;
  return share;
}

/* Starts in the middle. With forces as great as the shake's @push, the first steps are not cut
 * short. */
static Bounded
start_bounded (const OclPathLimit *limit, gdouble pull, gdouble push)
{
  gdouble room = MAX ((limit->greatest - limit->least) / 2, LEAST_ROOM);
  gdouble barrier = pull * room * room / 2, force = barrier / room + fabs (push);

  return (Bounded){ (limit->least + limit->greatest) / 2, 0, room, barrier, { room, room },
    { force, force } };
}

static gdouble
get_sum (const OclPathLimit *limit, const gdouble *values, gint n_paths)
{
  gdouble sum = 0;

  for (gint p = 0; p < n_paths; p++)
    sum += limit->factors[p] * values[p];
  return sum;
}

/* Adds the barrier of @limit, as it is around its sum, to the equations from @first on. */
static void
add_barrier (const Bounded *one, const OclPathLimit *limit, OclBandMatrix *matrix, gdouble *sides,
    gint first, gint n_paths)
{
  const gint unknowns[OCL_PATH_MAX_JOINT] = { first, first + 1, first + 2 };
  gdouble stiffness = one->force[0] / one->gap[0] + one->force[1] / one->gap[1];
  gdouble push = stiffness * one->sum + one->barrier * (1 / one->gap[0] - 1 / one->gap[1]);

  ocl_band_matrix_add_square (matrix, n_paths, unknowns, limit->factors, stiffness);
  for (gint p = 0; p < n_paths; p++)
    sides[first + p] += limit->factors[p] * push;
}

/* The matrix for @n_paths interleaved paths that each have @one. */
static OclBandMatrix
interleave (const OclBandMatrix *one, gint n_paths)
{
  OclBandMatrix all = ocl_band_matrix_make (one->size * n_paths, one->reach * n_paths);

  for (gint row = 0; row < all.size; row++) {
    for (gint column = row; column >= MAX (row - all.reach, 0); column -= n_paths)
      *ocl_band_matrix_at (&all, row, column) =
          *ocl_band_matrix_at (one, row / n_paths, column / n_paths);
  }
  return all;
}

void
ocl_path_smooth_within (const OclPathFrames *frames, gdouble *paths, gint n_paths,
    const gdouble *velocities, const OclPathLimit *limits, gint n_limits)
{
  const gint size = frames->count * n_paths, count = frames->count * n_limits;
  g_auto (OclBandMatrix) single = ocl_band_matrix_make (frames->count, 2);

  add_acceleration (frames, &single, paths, n_paths, velocities);

  g_auto (OclBandMatrix) acceleration = interleave (&single, n_paths);
  g_auto (OclBandMatrix) matrix = ocl_band_matrix_make (size, acceleration.reach);
  g_autofree gdouble *sides = g_memdup2 (paths, size * sizeof (gdouble));
  g_autofree gdouble *wanted = g_new (gdouble, size);
  g_autofree Bounded *bounded = g_new (Bounded, count);
  gboolean is_settled = FALSE;

  for (gint i = 0; i < count; i++)
    bounded[i] = start_bounded (&limits[i], get_pull (frames, i / n_limits) * n_paths / n_limits,
        get_sum (&limits[i], sides + (gsize) (i / n_limits) * n_paths, n_paths));
  memset (paths, 0, size * sizeof (gdouble));

  for (gint round = 0; !is_settled && round < MAX_ROUNDS; round++) {
    ocl_band_matrix_copy (&matrix, &acceleration);
    memcpy (wanted, sides, size * sizeof (gdouble));
    for (gint i = 0; i < count; i++)
      add_barrier (&bounded[i], &limits[i], &matrix, wanted, i / n_limits * n_paths, n_paths);
    ocl_band_matrix_factor (&matrix);
    ocl_band_matrix_solve (&matrix, wanted, 1);
    for (gint i = 0; i < count; i++)
      bounded[i].step =
          get_sum (&limits[i], wanted + (gsize) (i / n_limits) * n_paths, n_paths) - bounded[i].sum;

    gdouble share = take_steps (bounded, count, &is_settled);
    for (gint i = 0; i < size; i++)
      paths[i] += share * (wanted[i] - paths[i]);
  }
}
