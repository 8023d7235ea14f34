/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/place-painter.h"

#include <math.h>

#include "ocl/draw/tag.h"
#include "ocl/draw/theme.h"

/* Places are white, since every colour stands for an object. The tint leaves the scene readable. */
#define INK OCL_THEME_TEXT
#define TINT_OPACITY 0.16f

struct _OclPlacePainter
{
  OclText *text;

  /* Filling a polygon takes many times as long as blending it, and zones seldom change. */
  OclPicture *tint;
  GBytes *tint_key; /* the box and the corners that it was filled for */
};

OclPlacePainter *
ocl_place_painter_new (OclText *text)
{
  OclPlacePainter *painter = g_new0 (OclPlacePainter, 1);

  painter->text = text;
  return painter;
}

void
ocl_place_painter_free (OclPlacePainter *painter)
{
  ocl_picture_unref (painter->tint);
  g_bytes_unref (painter->tint_key);
  g_free (painter);
}

static gboolean
is_zone (const OclCountedPlace *place)
{
  return place->n_points > 2;
}

static OclBounds
get_frame (const OclCanvas *canvas)
{
  return (OclBounds){ 0, 0, (gfloat) canvas->width, (gfloat) canvas->height };
}

/* The part of the box around @place that is in view, at least a pixel wide and high if any is. */
static OclBounds
get_visible_bounds (const OclCanvas *canvas, const OclCountedPlace *place)
{
  OclBounds bounds = OCL_NO_BOUNDS;

  for (guint i = 0; i < place->n_points; i++)
    bounds = ocl_bounds_include (bounds, place->points[i], (OclPoint){ 2, 2 });
  return ocl_bounds_intersect (bounds, get_frame (canvas));
}

static OclPicture *
render_tint (OclRect box, const OclCountedPlace *places, guint count)
{
  OclPicture *tint = ocl_picture_new (box.width, box.height);

  for (const OclCountedPlace *place = places; place < places + count; place++) {
    if (!is_zone (place))
      continue;

    g_autofree OclPoint *corners = g_new (OclPoint, place->n_points);
    for (guint i = 0; i < place->n_points; i++)
      corners[i] =
          (OclPoint){ place->points[i].x - (gfloat) box.x, place->points[i].y - (gfloat) box.y };
    ocl_picture_fill_polygon (
        tint, corners, place->n_points, 0, ocl_color_fade (INK, TINT_OPACITY));
  }
  return tint;
}

static void
draw_tint (OclPlacePainter *painter, OclCanvas *canvas, const OclCountedPlace *places, guint count)
{
  g_autoptr (GByteArray) shapes = g_byte_array_new ();
  OclBounds all = OCL_NO_BOUNDS;

  for (const OclCountedPlace *place = places; place < places + count; place++) {
    const OclBounds bounds = get_visible_bounds (canvas, place);

    if (is_zone (place) && ocl_bounds_get_area (bounds) > 0) {
      all = ocl_bounds_unite (all, bounds);
      g_byte_array_append (shapes, (const guint8 *) &place->n_points, sizeof place->n_points);
      g_byte_array_append (
          shapes, (const guint8 *) place->points, place->n_points * sizeof (OclPoint));
    }
  }
  if (shapes->len == 0)
    return;

  const gint left = (gint) all.left & ~1, top = (gint) all.top & ~1;
  const OclRect box = { left, top, (gint) all.right - left, (gint) all.bottom - top };
  g_byte_array_append (shapes, (const guint8 *) &box, sizeof box);

  g_autoptr (GBytes) key = g_byte_array_free_to_bytes (g_steal_pointer (&shapes));
  if (painter->tint == NULL || !g_bytes_equal (key, painter->tint_key)) {
    ocl_picture_unref (painter->tint);
    g_bytes_unref (painter->tint_key);
    painter->tint = render_tint (box, places, count);
    painter->tint_key = g_steal_pointer (&key);
  }
  ocl_canvas_draw (canvas, painter->tint, box);
}

/* A line ends in discs. */
static void
draw_outline (const OclSurface *surface, const OclCountedPlace *place, gfloat radius, gfloat rim,
    OclColor color)
{
  const OclPoint *points = place->points;

  for (guint i = 0; i < place->n_points; i++) {
    if (is_zone (place))
      ocl_surface_stroke (
          surface, points[i], points[(i + 1) % place->n_points], radius + rim, color);
    else
      ocl_surface_stroke (surface, points[i], points[i], radius * 3 + rim, color);
  }
  if (!is_zone (place))
    ocl_surface_stroke (surface, points[0], points[1], radius + rim, color);
}

void
ocl_place_painter_draw (
    OclPlacePainter *painter, OclCanvas *canvas, const OclCountedPlace *places, guint count)
{
  const gfloat radius = MAX (1, (gfloat) ocl_canvas_get_text_size (canvas) / 11);

  if (count == 0)
    return;
  draw_tint (painter, canvas, places, count);

  const OclSurface *surface = ocl_canvas_get_surface (canvas);
  for (guint i = 0; surface != NULL && i < count; i++) {
    draw_outline (surface, &places[i], radius, radius * 0.8f, OCL_THEME_SHADOW);
    draw_outline (surface, &places[i], radius, 0, INK);
  }
}

static void
add_count (OclTagLine *line, guint64 count)
{
  gchar number[24];

  g_snprintf (number, sizeof number, "%" G_GUINT64_FORMAT, count);
  ocl_tag_line_add_number (line, number);
}

/* Each with an arrow across the line. The one that points left, or else up, comes first. */
static void
add_crossings (OclTagLine *line, const OclCountedPlace *place)
{
  const OclPoint to_left = { place->points[1].y - place->points[0].y,
    place->points[0].x - place->points[1].x };
  const gfloat length = hypotf (to_left.x, to_left.y);
  const gboolean left_is_first = to_left.x < 0 || (to_left.x == 0 && to_left.y < 0);

  for (gint i = 0; i < 2 && length > 0 && isfinite (length); i++) {
    const gboolean is_left = (i == 0) == left_is_first;

    ocl_tag_line_add_gap (line);
    ocl_tag_line_add_arrow (line, is_left ? to_left : (OclPoint){ -to_left.x, -to_left.y });
    add_count (line, is_left ? place->left : place->right);
  }
}

/* The column for a caption at the height @y: the middle of a zone, or where a line is there. */
static gint
find_column (const OclCountedPlace *place, OclBounds bounds, gfloat y)
{
  const OclPoint from = place->points[0], to = place->points[1];
  gfloat x = (bounds.left + bounds.right) / 2;

  if (!is_zone (place) && fabsf (to.y - from.y) > 1)
    x = from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x);
  return (gint) fminf (fmaxf (x, bounds.left), bounds.right);
}

OclCaption
ocl_place_painter_render_caption (OclPlacePainter *painter, const OclCanvas *canvas,
    const OclCountedPlace *place, gboolean with_counts)
{
  const OclBounds bounds = get_visible_bounds (canvas, place);
  const gint gap = ocl_canvas_get_text_size (canvas) / 2;
  g_autoptr (OclTagLine) line = ocl_tag_line_new (painter->text, canvas, INK);
  OclCaption caption = { NULL };

  if (!(ocl_bounds_get_area (bounds) > 0))
    return caption;

  ocl_tag_line_add_words (line, place->name, TRUE);
  if (with_counts && is_zone (place)) {
    ocl_tag_line_add_gap (line);
    add_count (line, place->inside);
    ocl_tag_line_add_words (line, "inside,", FALSE);
    add_count (line, place->entered);
    ocl_tag_line_add_words (line, "entered", FALSE);
  } else if (with_counts) {
    add_crossings (line, place);
  }

  caption.picture = ocl_tag_render (&line, 1, OCL_THEME_PANEL);
  if (caption.picture != NULL) {
    const gint width = caption.picture->width, height = caption.picture->height;

    /* Those who stand in a place reach above it, so below it a caption hides fewer of them. */
    caption.choices[0] = (OclRect){ find_column (place, bounds, bounds.bottom) - width / 2,
      (gint) bounds.bottom + gap, width, height };
    caption.choices[1] = (OclRect){ find_column (place, bounds, bounds.top) - width / 2,
      (gint) bounds.top - gap - height, width, height };
  }
  return caption;
}
