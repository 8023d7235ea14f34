/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/trail-painter.h"

#include <math.h>
#include <string.h>

#include "ocl/draw/theme.h"

/* Enough for a curve to look round. Points are this many to a trail's duration, at most. */
#define MAX_POINTS 24

/* As many as a tracker follows, in under 2 MB. Further objects get no trail. */
#define MAX_TRAILS 4096

typedef struct
{
  OclPoint position;
  gfloat age; /* in seconds */
} Point;

typedef struct
{
  gint id;
  OclColor color;
  gboolean is_in_view;
  OclPoint head; /* where the object is, while it is in view */
  guint count;
  Point points[MAX_POINTS]; /* the newest first */
} Trail;

struct _OclTrailPainter
{
  GHashTable *by_id;
  GPtrArray *trails; /* owns them, in a steady order for drawing */
  gfloat duration;
};

OclTrailPainter *
ocl_trail_painter_new (void)
{
  OclTrailPainter *painter = g_new0 (OclTrailPainter, 1);

  painter->by_id = g_hash_table_new (g_int_hash, g_int_equal);
  painter->trails = g_ptr_array_new_with_free_func (g_free);
  return painter;
}

void
ocl_trail_painter_free (OclTrailPainter *painter)
{
  g_hash_table_unref (painter->by_id);
  g_ptr_array_unref (painter->trails);
  g_free (painter);
}

void
ocl_trail_painter_reset (OclTrailPainter *painter)
{
  g_hash_table_remove_all (painter->by_id);
  g_ptr_array_set_size (painter->trails, 0);
}

static OclPoint
map_point (const gfloat *map, OclPoint point)
{
  return (OclPoint){ map[0] * point.x + map[1] * point.y + map[2],
    map[3] * point.x + map[4] * point.y + map[5] };
}

void
ocl_trail_painter_advance (
    OclTrailPainter *painter, gfloat elapsed, gfloat duration, const gfloat *camera)
{
  painter->duration = duration;

  for (guint i = painter->trails->len; i-- > 0;) {
    Trail *trail = painter->trails->pdata[i];

    trail->is_in_view = FALSE;
    for (Point *point = trail->points; point < trail->points + trail->count; point++) {
      point->age += elapsed;
      if (camera != NULL)
        point->position = map_point (camera, point->position);
    }
    while (trail->count > 0 && trail->points[trail->count - 1].age > duration)
      trail->count--;

    if (trail->count == 0) {
      g_hash_table_remove (painter->by_id, &trail->id);
      g_ptr_array_remove_index (painter->trails, i);
    }
  }
}

void
ocl_trail_painter_extend (OclTrailPainter *painter, gint id, OclPoint position, OclColor color)
{
  Trail *trail = g_hash_table_lookup (painter->by_id, &id);

  if (trail == NULL) {
    if (painter->trails->len == MAX_TRAILS)
      return;
    trail = g_new0 (Trail, 1);
    trail->id = id;
    g_hash_table_insert (painter->by_id, &trail->id, trail);
    g_ptr_array_add (painter->trails, trail);
  }

  trail->color = color;
  trail->is_in_view = TRUE;
  trail->head = position;
  if (trail->count == 0 || trail->points[0].age >= painter->duration / MAX_POINTS) {
    trail->count = MIN (trail->count + 1, MAX_POINTS);
    memmove (trail->points + 1, trail->points, (trail->count - 1) * sizeof (Point));
    trail->points[0] = (Point){ position, 0 };
  }
}

/* The mean of a point and its neighbours, since a box shakes with every step of a walker. */
static OclPoint
get_smooth_position (const Trail *trail, guint index)
{
  const guint reach = MIN (2, MIN (index, trail->count - 1 - index));
  const gfloat share = 1 / (gfloat) (2 * reach + 1);
  OclPoint mean = { 0, 0 };

  for (guint i = index - reach; i <= index + reach; i++) {
    mean.x += share * trail->points[i].position.x;
    mean.y += share * trail->points[i].position.y;
  }
  return mean;
}

/* It thins with age. Fading would show each joint, where two strokes overlap. */
static void
draw_trail (const Trail *trail, OclCanvas *canvas, gfloat duration, gfloat rim, OclColor color)
{
  const gfloat radius = (gfloat) ocl_canvas_get_text_size (canvas) / 7;
  OclPoint from = trail->head;

  for (guint i = 0; i < trail->count; i++) {
    const OclPoint to = get_smooth_position (trail, i);

    /* What stands still leaves no mark. */
    if (hypotf (to.x - from.x, to.y - from.y) < 2 * radius)
      continue;

    const OclSurface *surface = ocl_canvas_get_surface (canvas);
    if (surface == NULL)
      return;
    ocl_surface_stroke (
        surface, from, to, (radius + rim) * (1 - 0.7f * trail->points[i].age / duration), color);
    from = to;
  }
}

void
ocl_trail_painter_draw (const OclTrailPainter *painter, OclCanvas *canvas)
{
  const gfloat rim = (gfloat) ocl_canvas_get_text_size (canvas) / 14;

  for (guint i = 0; i < painter->trails->len; i++) {
    const Trail *trail = painter->trails->pdata[i];

    /* The dark rim sets a light colour off from a pavement. */
    if (trail->is_in_view) {
      draw_trail (trail, canvas, painter->duration, rim, ocl_color_fade (OCL_THEME_SHADOW, 0.7f));
      draw_trail (trail, canvas, painter->duration, 0, trail->color);
    }
  }
}
