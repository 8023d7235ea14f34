/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/compensate.h"

#include <math.h>

#include "kernels/warp/interpolation-tuning.h"
#include "ocl/check/reference/texels.h"

/* One sample of the new frame, while it is summed up. */
typedef struct
{
  const OclTexelPlane *plane;
  guint index;
  gint c, x, y;
  gdouble sum, weight;
} Sample;

static gboolean
is_overlay (const ReferenceCompensation *input, gint x, gint y)
{
  const OclInterpolationGrid *grid = &input->grid;

  return x >= 0 && x < grid->tile_columns * OCL_TILE && y >= 0 && y < grid->height &&
      (input->overlay[y * (grid->tile_columns + 2) + 1 + x / OCL_TILE] >> x % OCL_TILE & 1);
}

static void
add (Sample *sample, const ReferenceCompensation *input, guint side, gdouble dx, gdouble dy,
    gdouble weight)
{
  const OclTexelPlane *from = &input->frames[side]->planes[sample->index], *to = sample->plane;
  gdouble x = ldexp (sample->x, to->shift_x) + to->origin_x + dx - from->origin_x;
  gdouble y = ldexp (sample->y, to->shift_y) + to->origin_y + dy - from->origin_y;

  sample->weight += weight;
  sample->sum += weight *
      reference_texel_filter (
          input->data[side], from, sample->c, ldexp (x, -to->shift_x), ldexp (y, -to->shift_y));
}

static gdouble
compensate (Sample sample, const ReferenceCompensation *input)
{
  const OclTexelPlane *plane = sample.plane;
  gint x = sample.x << plane->shift_x, y = sample.y << plane->shift_y;
  gdouble across = ldexp (sample.x + 0.5, plane->shift_x) / OCL_TILE;
  gdouble down = ldexp (sample.y + 0.5, plane->shift_y) / OCL_TILE;

  for (guint side = 0; side < 2; side++) {
    for (gint corner = 0; corner < 4; corner++) {
      gint column = x / OCL_TILE + corner % 2, row = y / OCL_TILE + corner / 2;
      const OclFrameHypotheses *own =
          &input->hypotheses[row * (input->grid.tile_columns + 1) + column].frames[side];

      for (gint i = 0; i < OCL_MAX_HYPOTHESES; i++) {
        gdouble dx = (gdouble) ((own->offsets[i] & 0xffff) - OCL_OFFSET_ZERO) / OCL_OFFSET_ONE;
        gdouble dy = (gdouble) ((own->offsets[i] >> 16) - OCL_OFFSET_ZERO) / OCL_OFFSET_ONE;
        gboolean drags =
            is_overlay (input, x + (gint) floor (dx + 0.5), y + (gint) floor (dy + 0.5));

        add (&sample, input, side, dx, dy,
            own->weights[i] * (1 - fabs (across - column)) * (1 - fabs (down - row)) *
                (drags ? DRAGGED_OVERLAY : 1));
      }
    }
    if (is_overlay (input, x, y))
      add (&sample, input, side, 0, 0, STANDING_OVERLAY * (side ? input->phase : 1 - input->phase));
  }
  return CLAMP (sample.sum / sample.weight, 0, (1 << MAX (plane->sample.depth, 8)) - 1);
}

gdouble
reference_compensate_get_error (
    const ReferenceCompensation *input, const guint8 *result, const OclTexelFrame *target)
{
  gdouble worst = 0;

  for (guint p = 0; p < target->n_planes; p++) {
    const OclTexelPlane *plane = &target->planes[p];

    for (gint i = 0; i < plane->width * plane->height * plane->channels; i++) {
      gint texel = i / plane->channels;
      Sample sample = { plane, p, i % plane->channels, texel % plane->width, texel / plane->width };

      worst = fmax (worst,
          fabs (reference_texel_load (result, plane, sample.c, sample.x, sample.y) -
              compensate (sample, input)));
    }
  }
  return worst;
}
