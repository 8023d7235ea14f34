/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/spread.h"

#include <math.h>

/* Growth must explain the first share of the vectors' variance, and hold in each direction to the
 * second share. Fewer points than these do that by chance. */
#define MIN_FIT 0.6
#define MIN_EVENNESS 0.45
#define MIN_POINTS 12

/* The sums of products about the means. The squares of positions are at least 1. */
static OclSpread
centre (const OclSpread *self)
{
  const gdouble share = 1 / MAX (self->count, 1);

  return (OclSpread){
    .xx = MAX (self->xx - self->x * self->x * share, 1),
    .yy = MAX (self->yy - self->y * self->y * share, 1),
    .ux = self->ux - self->u * self->x * share,
    .vy = self->vy - self->v * self->y * share,
    .squares = self->squares - (self->u * self->u + self->v * self->v) * share,
  };
}

OclBounds
ocl_spread_get_bounds (const OclSpread *self, gfloat deviations)
{
  const OclSpread sums = centre (self);
  const gdouble share = 1 / MAX (self->count, 1);
  const gfloat x = deviations * (gfloat) sqrt (sums.xx * share);
  const gfloat y = deviations * (gfloat) sqrt (sums.yy * share);

  return ocl_bounds_move (
      (OclBounds){ -x, -y, x, y }, (gfloat) (self->x * share), (gfloat) (self->y * share));
}

gfloat
ocl_spread_get_growth (const OclSpread *self)
{
  const OclSpread sums = centre (self);

  return (gfloat) ((sums.ux + sums.vy) / (sums.xx + sums.yy));
}

gboolean
ocl_spread_grows_evenly (const OclSpread *self)
{
  const OclSpread sums = centre (self);
  const gdouble growth = ocl_spread_get_growth (self);

  return self->count >= MIN_POINTS && growth * (sums.ux + sums.vy) > MIN_FIT * sums.squares &&
      MIN (growth * sums.ux / sums.xx, growth * sums.vy / sums.yy) > MIN_EVENNESS * growth * growth;
}
