/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/texels.h"

#include <math.h>

gint
reference_texel_load (const guint8 *data, const OclTexelPlane *plane, gint c, gint x, gint y)
{
  const OclSampleFormat sample = plane->sample;
  const guint8 *at = data + plane->offset +
      (gsize) CLAMP (y, 0, plane->height - 1) * plane->stride +
      (gsize) CLAMP (x, 0, plane->width - 1) * plane->step + (gsize) c * plane->spacing;

  if (!OCL_SAMPLE_IS_WIDE (sample))
    return at[0];
  return (at[sample.is_big_endian] | at[!sample.is_big_endian] << 8) >>
      (16 - sample.depth - sample.spare_bits);
}

static gdouble
catmull_rom (gdouble distance)
{
  gdouble d = fabs (distance);

  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

gdouble
reference_texel_filter (
    const guint8 *data, const OclTexelPlane *plane, gint c, gdouble x, gdouble y)
{
  gdouble sum = 0;

  x = CLAMP (x, 0, plane->width - 1);
  y = CLAMP (y, 0, plane->height - 1);
  for (gint row = (gint) y - 1; row <= (gint) y + 2; row++) {
    for (gint column = (gint) x - 1; column <= (gint) x + 2; column++)
      sum += catmull_rom (x - column) * catmull_rom (y - row) *
          reference_texel_load (data, plane, c, column, row);
  }
  return sum;
}

gdouble
reference_texel_sample (
    const guint8 *data, const OclTexelPlane *plane, gint c, gdouble x, gdouble y)
{
  gdouble sum = reference_texel_filter (data, plane, c, x, y);

  return CLAMP (sum, 0, (1 << MAX (plane->sample.depth, 8)) - 1);
}

static void
follow_mesh (const OclMesh *mesh, gdouble *x, gdouble *y)
{
  const gdouble column = *x / OCL_MESH_CELL, row = *y / OCL_MESH_CELL;

  for (gint j = (gint) row; j <= (gint) row + 1; j++) {
    for (gint i = (gint) column; i <= (gint) column + 1; i++) {
      gdouble weight = (1 - fabs (column - i)) * (1 - fabs (row - j));

      *x += weight * mesh->nodes[j * mesh->columns + i].x;
      *y += weight * mesh->nodes[j * mesh->columns + i].y;
    }
  }
}

gdouble
reference_remap_get_error (const guint8 *data, const OclTexelFrame *source, const guint8 *result,
    const OclTexelFrame *target, const OclMesh *mesh)
{
  gdouble worst = 0;

  for (guint p = 0; p < target->n_planes; p++) {
    const OclTexelPlane *from = &source->planes[p], *to = &target->planes[p];

    for (gint i = 0; i < to->width * to->height; i++) {
      const gint column = i % to->width, row = i / to->width;
      gdouble x = ldexp (column, to->shift_x) + to->origin_x;
      gdouble y = ldexp (row, to->shift_y) + to->origin_y;

      follow_mesh (mesh, &x, &y);
      x = ldexp (x - from->origin_x, -from->shift_x);
      y = ldexp (y - from->origin_y, -from->shift_y);
      for (gint c = 0; c < to->channels; c++)
        worst = fmax (worst,
            fabs (reference_texel_load (result, to, c, column, row) -
                reference_texel_sample (data, from, c, x, y)));
    }
  }
  return worst;
}
