/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/weather.h"

#include "ocl/track/photometric.h"
#include "ocl/track/vector.h"

/* Seconds over which flicker is averaged. */
#define FLICKER_TIME 1.0f

/* One frame's pixels cannot bear out a shorter vector. */
#define MIN_LENGTH 1.0f

/* Weather comes down, whereas a crowd or a noisy sensor has no one direction: the mean of its
 * vectors points down by this share of their mean length. */
#define MIN_DESCENT 0.5f

/* Flakes keep to the direction of the rest within this cosine, have at least the first share of its
 * speed, and cover at most the second share of the frame even where they cluster. */
#define FLAKE_COSINE 0.8f
#define FLAKE_SPEED_SHARE 0.5f
#define MAX_FLAKE_SHARE 0.015f

/* Weather can draw the fit of a still camera along by this share of its own speed. */
#define CAMERA_SHARE 0.25f

/* The fall is measured at every so many blocks each way. */
#define STRIDE 4

static gboolean
is_unfounded (const OclMotionGrid *grid, const OclLumaHistory *luma, gint column, gint row)
{
  const OclPoint vector = grid->vectors[row * grid->columns + column];

  return ocl_vector_get_square (vector) > MIN_LENGTH * MIN_LENGTH &&
      ocl_photometric_vote (luma, ocl_motion_grid_get_position (grid, column, row), vector) <= 0;
}

static gboolean
goes_with (OclPoint motion, OclPoint fall)
{
  return ocl_vector_dot (motion, fall) >
      FLAKE_COSINE * ocl_vector_get_length (motion) * ocl_vector_get_length (fall);
}

static OclPoint
measure_fall (const OclMotionGrid *grid, const OclLumaHistory *luma)
{
  OclPoint sum = { 0, 0 };
  gfloat lengths = 0, count = 0;

  for (gint row = 0; row < grid->rows; row += STRIDE) {
    for (gint column = 0; column < grid->columns; column += STRIDE) {
      const OclPoint vector = grid->vectors[row * grid->columns + column];

      if (is_unfounded (grid, luma, column, row)) {
        sum = ocl_vector_add (sum, vector);
        lengths += ocl_vector_get_length (vector);
        count++;
      }
    }
  }
  return sum.y > MIN_DESCENT * lengths ? ocl_vector_scale (sum, 1 / count) : (OclPoint){ 0, 0 };
}

void
ocl_weather_remove (OclWeather *self, OclMotionGrid *grid, const OclLumaHistory *luma,
    const OclPoint *background, gfloat elapsed)
{
  self->flicker += (luma->flicker - self->flicker) * elapsed / (self->time + elapsed);
  self->time = MIN (self->time + elapsed, FLICKER_TIME);
  self->fall = self->flicker > OCL_WEATHER_FLICKER ? measure_fall (grid, luma) : (OclPoint){ 0, 0 };

  for (gint row = 0, i = 0; ocl_weather_is_present (self) && row < grid->rows; row++) {
    for (gint column = 0; column < grid->columns; column++, i++) {
      if (goes_with (grid->vectors[i], self->fall) && is_unfounded (grid, luma, column, row))
        grid->vectors[i] = background[i];
    }
  }
}

gboolean
ocl_weather_outruns (const OclWeather *self, const OclMotionGrid *grid)
{
  const OclPoint middle = { (gfloat) grid->width / 2, (gfloat) grid->height / 2 };

  return ocl_vector_get_length (ocl_affine_motion_at (&grid->camera, middle)) <
      CAMERA_SHARE * self->fall.y;
}

gboolean
ocl_weather_explains (const OclWeather *self, OclPoint motion, gfloat share)
{
  return share < MAX_FLAKE_SHARE && goes_with (motion, self->fall) &&
      ocl_vector_get_length (motion) > FLAKE_SPEED_SHARE * ocl_vector_get_length (self->fall);
}
