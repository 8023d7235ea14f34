/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rain and snow in front of a still camera. Flow spreads from flake to flake and over the things
 * between them, and flakes that touch or are near look like small things themselves. */
#pragma once

#include "ocl/track/luma-history.h"

/* Weather makes at least this share of the picture flicker. */
#define OCL_WEATHER_FLICKER 0.6f

/* Starts as zeros. */
typedef struct
{
  OclPoint fall; /* its motion in the last step; zero if there is no weather */

  /* private */
  gfloat flicker; /* the recent mean of the picture's */
  gfloat time; /* the seconds that this covers */
} OclWeather;

/* Takes a picture of a still camera, @elapsed seconds after the last. If it rains or snows, the
 * vectors of @grid that go with it, and that the pixels do not bear out, become the @background's.
 */
void ocl_weather_remove (OclWeather *self, OclMotionGrid *grid, const OclLumaHistory *luma,
    const OclPoint *background, gfloat elapsed);

static inline gboolean
ocl_weather_is_present (const OclWeather *self)
{
  return self->fall.y > 0;
}

/* Whether the camera of @grid is so much slower than the last fall that it is as good as still. */
gboolean ocl_weather_outruns (const OclWeather *self, const OclMotionGrid *grid);

/* Whether a thing with @motion, which covers this @share of the frame, may be flakes or drops. */
gboolean ocl_weather_explains (const OclWeather *self, OclPoint motion, gfloat share);
