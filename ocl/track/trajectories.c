/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/trajectories.h"

#include <string.h>

#include "ocl/track/parallax.h"
#include "ocl/track/vector.h"

/* A vector that differs from the expected one by this many pixels is no noise, and replaces it. */
#define CLEAR_CHANGE 0.7f

/* Seconds in which distances fade to a third. Branches swing back sooner. */
#define MEMORY 4.0f

/* A point goes to and fro if its displacement is under this share of its path. That is forgiven
 * from so many times the least distance on, which is further than plants bend. */
#define MIN_STRAIGHTNESS 0.6f
#define FAR_DISTANCES 4.0f

/* Pixels. What fades below them is set to zero, which saves work and avoids subnormal numbers. */
#define NEGLIGIBLE_MOTION 1e-4f
#define NEGLIGIBLE_PATH 0.25f

/* Motion under this many diagonals per second is left out: it is a tenth of the slowest that
 * counts. */
#define NEGLIGIBLE_SPEED 0.0003f

/* The golden ratio's fraction, whose multiples fill 0...1 most evenly. */
#define PHASE_STEP 0.618034f

static void
start_over (OclTrajectories *self, const OclMotionGrid *grid)
{
  const gsize count = (gsize) grid->columns * grid->rows;

  ocl_trajectories_clear (self);
  *self = (OclTrajectories){ g_new0 (OclTrajectory, count), g_new (OclTrajectory, count),
    grid->columns, grid->rows, 0.5f };
}

typedef struct
{
  gfloat elapsed, per_second;
  gfloat least_gain; /* of the velocity */
  gfloat kept; /* of the distances */
} Rates;

static inline OclTrajectory
extend (const OclTrajectory *past, OclPoint motion, const Rates *rates)
{
  const OclPoint expected = ocl_vector_scale (past->velocity, rates->elapsed);
  const gfloat change = ocl_vector_get_square (ocl_vector_subtract (motion, expected)) *
      (1 / (CLEAR_CHANGE * CLEAR_CHANGE));
  const OclPoint smooth = ocl_vector_blend (expected, motion, MIN (rates->least_gain + change, 1));
  const gfloat length = ocl_vector_get_length (smooth), path = past->path * rates->kept + length;

  if (length < NEGLIGIBLE_MOTION && motion.x == 0 && motion.y == 0 && path < NEGLIGIBLE_PATH)
    return (OclTrajectory){ 0 };
  return (
      OclTrajectory){ ocl_vector_scale (smooth, length < NEGLIGIBLE_MOTION ? 0 : rates->per_second),
    ocl_vector_add (ocl_vector_scale (past->displacement, rates->kept), motion), path };
}

void
ocl_trajectories_update (
    OclTrajectories *self, const OclMotionGrid *grid, const OclPoint *background, gfloat elapsed)
{
  if (self->columns != grid->columns || self->rows != grid->rows)
    start_over (self, grid);

  const Rates rates = { elapsed, 1 / elapsed, 1 - expf (-elapsed / OCL_TRAJECTORY_SMOOTHING),
    expf (-elapsed / MEMORY) };
  const gfloat least = NEGLIGIBLE_SPEED * ocl_motion_grid_get_diagonal (grid) * elapsed;
  const OclPoint per_pixel = { 1 / grid->pitch.x, 1 / grid->pitch.y };
  const gint columns = grid->columns, rows = grid->rows;
  OclTrajectory *before = self->blocks, *blocks = self->before;

  /* A past moves by whole blocks, so that it does not blur. Rounding at another point on each frame
   * makes it keep up with any speed. */
  const gfloat phase = self->phase = fmodf (self->phase + PHASE_STEP, 1);

  for (gint row = 0, i = 0; row < rows; row++) {
    for (gint column = 0; column < columns; column++, i++) {
      const OclPoint vector = grid->vectors[i];
      OclPoint motion = ocl_vector_subtract (vector, background[i]);

      if (ocl_vector_get_square (motion) < least * least +
              OCL_PARALLAX_SHARE * OCL_PARALLAX_SHARE * ocl_vector_get_square (background[i]))
        motion = (OclPoint){ 0, 0 };

      const OclTrajectory *past = &before[i];

      if (ocl_vector_get_square (vector) >= least * least) {
        past = &before[ocl_field_clamp_index ((gfloat) row + phase - vector.y * per_pixel.y, rows) *
                columns +
            ocl_field_clamp_index ((gfloat) column + phase - vector.x * per_pixel.x, columns)];
      }
      blocks[i] =
          past->path == 0 && motion.x == 0 && motion.y == 0 ? *past : extend (past, motion, &rates);
    }
  }
  self->blocks = blocks;
  self->before = before;
}

gboolean
ocl_trajectory_has_travelled (const OclTrajectory *self, gfloat distance)
{
  const gfloat least = CLAMP (MIN_STRAIGHTNESS * self->path, distance, FAR_DISTANCES * distance);

  return ocl_vector_get_square (self->displacement) >= least * least;
}

void
ocl_trajectories_reset (OclTrajectories *self)
{
  self->columns = self->rows = 0;
}

void
ocl_trajectories_clear (OclTrajectories *self)
{
  g_free (self->blocks);
  g_free (self->before);
  *self = (OclTrajectories){ 0 };
}
