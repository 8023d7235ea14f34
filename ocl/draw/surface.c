/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/surface.h"

#include <math.h>
#include <string.h>

#include "ocl/draw/rows.h"

/* Waking a thread takes tens of microseconds, as long as blending this many pixels. */
#define MIN_SHARED_PIXELS 100000

#define COLOR_ONE (1 << OCL_ROW_COLOR_BITS)

/* Inverts the layout's matrix. Grey has no inverse, and takes BT.709's luma. */
static void
init_colors (OclSurface *surface, const OclFrameLayout *layout)
{
  const gfloat *to_rgb[3] = { OCL_TO_RGB (layout, 0), OCL_TO_RGB (layout, 1),
    OCL_TO_RGB (layout, 2) };
  const gdouble luma[3] = { 0.2126, 0.7152, 0.0722 };
  gdouble adjugate[3][3], determinant = 0;

  for (gint c = 0; c < 3; c++) {
    for (gint i = 0; i < 3; i++) {
      const gfloat *first = to_rgb[(i + 1) % 3], *second = to_rgb[(i + 2) % 3];
      adjugate[c][i] = (gdouble) first[(c + 1) % 3] * second[(c + 2) % 3] -
          (gdouble) first[(c + 2) % 3] * second[(c + 1) % 3];
    }
    determinant += adjugate[c][0] * to_rgb[0][c];
  }

  for (gint c = 0; c < 3; c++) {
    gdouble bias = 0;
    for (gint i = 0; i < 3; i++) {
      gdouble weight = determinant != 0 ? adjugate[c][i] / determinant : luma[i] / to_rgb[0][0];
      surface->from_rgb[c][i] = (gint) lround (weight * COLOR_ONE);
      bias -= weight * to_rgb[i][3];
    }
    surface->from_rgb[c][3] = (gint) lround (bias / 255 * COLOR_ONE);
  }
  surface->from_rgb[OCL_SURFACE_ALPHA][3] = COLOR_ONE;
}

void
ocl_surface_init (
    OclSurface *surface, const OclFrameLayout *layout, guint8 *const *planes, const guint *plane_of)
{
  const gint sample_size = ocl_sample_get_size (layout->sample);

  *surface = (OclSurface){ layout->left, layout->top, layout->width, layout->height,
    .sample = layout->sample };
  init_colors (surface, layout);

  for (gint c = 0; c < 3; c++) {
    const OclComponentLayout *component = &layout->component[c];
    OclSurfacePlane *plane = &surface->planes[plane_of[c]];

    surface->n_planes = MAX (surface->n_planes, (gint) plane_of[c] + 1);
    if (1 << component->shift_x > plane->group_width) {
      *plane = (OclSurfacePlane){ planes[plane_of[c]], component->stride, component->shift_y,
        1 << component->shift_x, component->step / sample_size };
      for (gint i = 0; i < plane->group_size; i++)
        plane->samples[i] = (OclSurfaceSample){ OCL_SURFACE_ALPHA, 0, 1 };
    }
  }

  /* Backwards, so that grey's one sample ends as the first component. */
  for (gint c = 2; c >= 0; c--) {
    const OclComponentLayout *component = &layout->component[c];
    OclSurfacePlane *plane = &surface->planes[plane_of[c]];
    gint width = 1 << component->shift_x;

    for (gint i = 0; i * width < plane->group_width; i++)
      plane->samples[(component->offset + i * component->step) / sample_size] =
          (OclSurfaceSample){ c, i * width, width };
  }
}

void
ocl_surface_init_for_picture (OclSurface *surface, OclPicture *picture)
{
  OclFrameLayout layout = { .width = picture->width, .height = picture->height };
  guint8 *data = (guint8 *) picture->pixels;

  for (gint c = 0; c < 3; c++) {
    gint offset = G_BYTE_ORDER == G_LITTLE_ENDIAN ? 2 - c : 1 + c;
    layout.component[c] = (OclComponentLayout){ offset, picture->width * 4, 4 };
    OCL_TO_RGB (&layout, c)[c] = 1;
  }
  ocl_surface_init (surface, &layout, &data, (const guint[]){ 0, 0, 0 });
}

gboolean
ocl_surface_has_format_of (const OclSurface *surface, const OclSurface *other)
{
  gboolean same = surface->n_planes == other->n_planes &&
      memcmp (&surface->sample, &other->sample, sizeof other->sample) == 0 &&
      memcmp (surface->from_rgb, other->from_rgb, sizeof other->from_rgb) == 0;

  for (gint p = 0; same && p < surface->n_planes; p++) {
    const OclSurfacePlane *plane = &surface->planes[p];
    same = plane->shift_y == other->planes[p].shift_y &&
        memcmp (plane->samples, other->planes[p].samples, sizeof plane->samples) == 0;
  }
  return same;
}

void
ocl_surface_share_out (
    const OclSurface *surface, OclWorkFunc func, gconstpointer data, guint count, gint64 pixels)
{
  if (surface->workers != NULL && pixels >= MIN_SHARED_PIXELS)
    ocl_workers_run (surface->workers, func, data, count);
  else
    func (data, 0, count);
}
