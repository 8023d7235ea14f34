/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/reference/pyramid.h"

#include <math.h>

static gdouble
get_luma (const guint16 *luma, OclPlane plane, gint x, gint y)
{
  return (gdouble) luma[reference_index (plane, 1, 0, x, y)] / OCL_LUMA_ONE;
}

gdouble
reference_pyramid_halve (const guint16 *luma, OclPlane plane, gint x, gint y)
{
  static const gdouble taps[] = { 0.125, 0.375, 0.375, 0.125 };
  gdouble sum = 0;

  for (gint i = 0; i < 16; i++)
    sum += taps[i % 4] * taps[i / 4] * get_luma (luma, plane, 2 * x - 1 + i % 4, 2 * y - 1 + i / 4);
  return sum;
}

gdouble
reference_pyramid_get_feature_error (
    const guint16 *luma, OclPlane plane, const guint16 *features, OclFeaturePlane feature_plane)
{
  OclPlane outer = feature_plane.plane;
  gdouble worst = 0;

  for (gint i = 0; i < outer.width * outer.height; i++) {
    gint x = i % outer.width - feature_plane.border, y = i / outer.width - feature_plane.border;
    gint feature = features[reference_index (outer, 1, 0, i % outer.width, i / outer.width)];
    gdouble dx = 0, dy = 0;

    for (gint k = -1; k <= 1 && x >= 0 && x < plane.width && y >= 0 && y < plane.height; k++) {
      dx += (get_luma (luma, plane, x + 1, y + k) - get_luma (luma, plane, x - 1, y + k)) /
          (k == 0 ? 4 : 8);
      dy += (get_luma (luma, plane, x + k, y + 1) - get_luma (luma, plane, x + k, y - 1)) /
          (k == 0 ? 4 : 8);
    }

    gdouble scale = 127 / hypot (hypot (dx, dy), OCL_FEATURE_KNEE);
    worst = fmax (worst, fabs ((feature & 0xff) - OCL_FEATURE_ZERO - dx * scale));
    worst = fmax (worst, fabs ((feature >> 8) - OCL_FEATURE_ZERO - dy * scale));
  }
  return worst;
}
