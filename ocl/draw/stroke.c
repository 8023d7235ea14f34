/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lines of any length, drawn straight onto a surface. */
#include "ocl/draw/surface.h"

#include <math.h>

#include "ocl/draw/rows.h"

/* A line, from the plane's corner. */
typedef struct
{
  OclPoint from, along;
  gfloat inverse_square; /* of its length */
  gfloat radius;
  OclInk inks[4]; /* per channel */
} Stroke;

static OclInk
stroke_get_ink (const Stroke *stroke, gint channel, gfloat x, gfloat y)
{
  OclPoint to = { x - stroke->from.x, y - stroke->from.y };
  gfloat part = (to.x * stroke->along.x + to.y * stroke->along.y) * stroke->inverse_square;

  part = CLAMP (part, 0, 1);
  to = (OclPoint){ to.x - part * stroke->along.x, to.y - part * stroke->along.y };

  OclInk ink = stroke->inks[channel];
  OclColor faded = ocl_color_fade ((ink & 255U) | (ink & 0xff00U) << 8,
      stroke->radius + 0.5f - sqrtf (to.x * to.x + to.y * to.y));
  return (OclInk) (faded | faded >> 8);
}

static void
stroke_row (const OclSurface *surface, const OclSurfacePlane *plane, const Stroke *stroke, gint row)
{
  const gfloat y = ((gfloat) row + 0.5f) * (gfloat) (1 << plane->shift_y);
  const gfloat reach = stroke->radius + 0.5f;
  gfloat parts[2] = { 0, 1 };
  OclInk inks[64];

  for (gint i = 0; i < 2 && fabsf (stroke->along.y) > 1e-3f; i++) {
    gfloat part = (y + (i == 0 ? -reach : reach) - stroke->from.y) / stroke->along.y;
    parts[i] = CLAMP (part, 0, 1);
  }

  const gfloat first = stroke->from.x + parts[0] * stroke->along.x;
  const gfloat second = stroke->from.x + parts[1] * stroke->along.x;
  const gint left = MAX ((gint) (MIN (first, second) - reach), surface->left);
  const gint right = MIN ((gint) (MAX (first, second) + reach) + 1, surface->left + surface->width);

  for (gint group = left / plane->group_width; group * plane->group_width < right;) {
    guint8 *samples = ocl_surface_get_address (surface, plane, row, group * plane->group_size);
    gint count = 0, used = 0;

    for (; group * plane->group_width < right && count + 4 <= (gint) G_N_ELEMENTS (inks); group++) {
      for (const OclSurfaceSample *s = plane->samples; s < plane->samples + plane->group_size;
           s++) {
        gint x = group * plane->group_width + s->x;
        gboolean inside = x + s->width > left && x < right;
        inks[count++] =
            inside ? stroke_get_ink (stroke, s->channel, (gfloat) x + (gfloat) s->width / 2, y) : 0;
        used = inside ? count : used;
      }
    }
    ocl_row_blend (samples, 0, &surface->sample, inks, used, 1);
  }
}

void
ocl_surface_stroke (
    const OclSurface *surface, OclPoint from, OclPoint to, gfloat radius, OclColor color)
{
  /* Far beyond any frame, and still exact as a float; NaN fails too. */
  if (!(fabsf (from.x) + fabsf (from.y) + fabsf (to.x) + fabsf (to.y) < 1e6f))
    return;

  Stroke stroke = {
    .from = { from.x + (gfloat) surface->left, from.y + (gfloat) surface->top },
    .along = { to.x - from.x, to.y - from.y },
    .radius = radius,
  };
  stroke.inverse_square =
      1 / (stroke.along.x * stroke.along.x + stroke.along.y * stroke.along.y + 1e-6f);
  for (gint channel = 0; channel < 4; channel++)
    ocl_row_convert (&stroke.inks[channel], &color, surface->from_rgb[channel], 1);

  gint top = surface->top + MAX ((gint) (MIN (from.y, to.y) - radius - 0.5f), 0);
  gint bottom = surface->top + MIN ((gint) (MAX (from.y, to.y) + radius + 1.5f), surface->height);
  for (gint p = 0; top < bottom && p < surface->n_planes; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    for (gint row = top >> plane->shift_y; row <= (bottom - 1) >> plane->shift_y; row++)
      stroke_row (surface, plane, &stroke, row);
  }
}
