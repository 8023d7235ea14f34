/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/picture.h"

#include <math.h>

#include "ocl/draw/rows.h"

typedef struct
{
  OclPicture picture;
  gatomicrefcount references;
} Picture;

OclPicture *
ocl_picture_new (gint width, gint height)
{
  OclColor *pixels = NULL;

  if (width > 0 && height > 0)
    pixels = g_try_malloc0_n (height, (gsize) width * sizeof (OclColor));
  if (pixels == NULL)
    return NULL;

  Picture *self = g_new (Picture, 1);
  self->picture = (OclPicture){ width, height, pixels };
  g_atomic_ref_count_init (&self->references);
  return &self->picture;
}

OclPicture *
ocl_picture_ref (OclPicture *picture)
{
  g_atomic_ref_count_inc (&((Picture *) picture)->references);
  return picture;
}

void
ocl_picture_unref (OclPicture *picture)
{
  if (picture != NULL && g_atomic_ref_count_dec (&((Picture *) picture)->references)) {
    g_free (picture->pixels);
    g_free (picture);
  }
}

void
ocl_picture_reuse (OclPicture **picture, gint width, gint height)
{
  OclPicture *old = *picture;

  if (old == NULL || old->width != width || old->height != height ||
      !g_atomic_ref_count_compare (&((Picture *) old)->references, 1)) {
    ocl_picture_unref (old);
    *picture = ocl_picture_new (width, height);
  }
}

static OclColor *
get_row (const OclPicture *picture, gint y)
{
  return picture->pixels + (gsize) y * picture->width;
}

void
ocl_picture_draw (OclPicture *picture, const OclPicture *source, gint x, gint y)
{
  if (picture == NULL || source == NULL)
    return;

  gint left = MAX (x, 0), right = MIN (x + source->width, picture->width);
  for (gint row = MAX (y, 0); left < right && row < MIN (y + source->height, picture->height);
       row++)
    ocl_row_draw (
        get_row (picture, row) + left, get_row (source, row - y) + left - x, right - left);
}

void
ocl_picture_fill_box (OclPicture *picture, OclRect box, gint radius, OclColor color)
{
  if (picture == NULL)
    return;

  const gint left = MAX (box.x, 0), right = MIN (box.x + box.width, picture->width);
  radius = MIN (radius, MIN (box.width, box.height) / 2);

  for (gint y = MAX (box.y, 0); y < MIN (box.y + box.height, picture->height); y++) {
    OclColor *row = get_row (picture, y);
    gint rise = radius - MIN (y - box.y, box.y + box.height - 1 - y);
    gint corner = rise > 0 ? radius : 0;
    gint begin = MAX (left, box.x + corner), end = MIN (right, box.x + box.width - corner);

    if (begin < end)
      ocl_row_fill (row + begin, color, end - begin);
    for (gint i = 0; i < 2 * corner; i++) {
      gint x = i < corner ? box.x + i : box.x + box.width - 1 - (i - corner);
      gfloat distance = hypotf ((gfloat) (corner - i % corner) - 0.5f, (gfloat) rise - 0.5f);
      if (x >= left && x < right)
        row[x] = ocl_color_over (ocl_color_fade (color, (gfloat) radius + 0.5f - distance), row[x]);
    }
  }
}

/* Negative inside. */
static gfloat
get_polygon_distance (const OclPoint *points, guint count, gfloat x, gfloat y)
{
  gfloat nearest = G_MAXFLOAT;
  gboolean inside = FALSE;

  for (guint i = 0, before = count - 1; i < count; before = i++) {
    OclPoint edge = { points[before].x - points[i].x, points[before].y - points[i].y };
    OclPoint to = { x - points[i].x, y - points[i].y };
    gfloat along = (to.x * edge.x + to.y * edge.y) / (edge.x * edge.x + edge.y * edge.y + 1e-9f);

    if (count > 2 && (to.y < 0) != (to.y < edge.y) && to.x < edge.x * to.y / edge.y)
      inside = !inside;
    along = CLAMP (along, 0, 1);
    to = (OclPoint){ to.x - along * edge.x, to.y - along * edge.y };
    nearest = MIN (nearest, to.x * to.x + to.y * to.y);
  }
  return inside ? -sqrtf (nearest) : sqrtf (nearest);
}

void
ocl_picture_fill_polygon (
    OclPicture *picture, const OclPoint *points, guint count, gfloat grow, OclColor color)
{
  for (gint y = 0; picture != NULL && y < picture->height; y++) {
    OclColor *row = get_row (picture, y);

    for (gint x = 0; x < picture->width; x++) {
      gfloat cover =
          0.5f + grow - get_polygon_distance (points, count, (gfloat) x + 0.5f, (gfloat) y + 0.5f);
      if (cover > 0)
        row[x] = ocl_color_over (ocl_color_fade (color, cover), row[x]);
      else
        x += (gint) MIN (-cover, (gfloat) picture->width); /* the shape is at least so far away */
    }
  }
}

void
ocl_picture_draw_arrow (OclPicture *picture, OclPoint centre, OclPoint vector, gfloat thickness,
    OclColor color, gboolean has_rim)
{
  const gfloat length = hypotf (vector.x, vector.y);
  if (!(length > 0))
    return;

  const gfloat tip = length / 2, head = MIN (length * 0.7f, thickness * 3.6f);
  const gfloat shaft = thickness / 2, wing = MAX (head * 0.52f, shaft), neck = tip - head * 0.82f;
  OclPoint outline[] = { { tip, 0 }, { tip - head, wing }, { neck, shaft }, { -tip, shaft * 0.6f },
    { -tip, -shaft * 0.6f }, { neck, -shaft }, { tip - head, -wing } };

  for (guint i = 0; i < G_N_ELEMENTS (outline); i++) {
    OclPoint point = outline[i];
    outline[i] = (OclPoint){ centre.x + (point.x * vector.x - point.y * vector.y) / length,
      centre.y + (point.x * vector.y + point.y * vector.x) / length };
  }
  if (has_rim)
    ocl_picture_fill_polygon (picture, outline, G_N_ELEMENTS (outline),
        MAX (0.9f, thickness * 0.4f), ocl_color_fade (color & 0xff000000, 0.55f));
  ocl_picture_fill_polygon (picture, outline, G_N_ELEMENTS (outline), 0.1f, color);
}
