/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/places.h"

#include "ocl/base/error.h"

#include <math.h>

/* Far beyond any frame, and still exact to a fraction of a pixel in a float. */
#define MAX_COORDINATE 1e6

/* How many characters an error quotes on each side of its place. */
#define QUOTED 30

/* Stands in for an unknown size. Shares alone have the same shape at any size. */
#define ANY_SIZE 100

typedef struct
{
  OclPlaceKind kind;
  const gchar *text, *next;
  gint size[2];
  GError **error;

  /* Of the place that is being read */
  const gchar *name;
  gboolean has_pixels[2], has_shares[2];
  GPtrArray *starts; /* where each point is in @text */
} Parser;

static const gchar *const nouns[] = { "zone", "line" };

/* Twice the triangle's area; positive if @point is on the right of the way from @from to @to. */
static gdouble
get_turn (OclPoint from, OclPoint to, OclPoint point)
{
  return ((gdouble) to.x - from.x) * ((gdouble) point.y - from.y) -
      ((gdouble) to.y - from.y) * ((gdouble) point.x - from.x);
}

static gboolean G_GNUC_PRINTF (3, 4) fail (Parser *self, const gchar *at, const gchar *format, ...)
{
  const glong position = g_utf8_pointer_to_offset (self->text, at);
  const glong length = g_utf8_strlen (self->text, -1);
  g_autofree gchar *before = g_utf8_substring (self->text, MAX (0, position - QUOTED), position);
  g_autofree gchar *after =
      g_utf8_substring (self->text, position, MIN (length, position + QUOTED));
  g_autofree gchar *owner = self->name != NULL
      ? g_strdup_printf (", in the %s \"%s\"", nouns[self->kind], self->name)
      : g_strdup ("");
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *problem = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_set_error (self->error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "%ss is wrong at character %ld%s: %s. The place is marked here: %s%s>>>%s%s",
      nouns[self->kind], position + 1, owner, problem, position > QUOTED ? "..." : "", before,
      after, length - position > QUOTED ? "..." : "");
  return FALSE;
}

static void
skip_spaces (Parser *self)
{
  while (g_ascii_isspace (*self->next))
    self->next++;
}

static gboolean
read_name (Parser *self, const GArray *places)
{
  const gchar *start = self->next;
  const gsize length = strcspn (start, ":;");
  g_autofree gchar *name = g_strchomp (g_strndup (start, length));

  self->name = NULL;
  if (start[length] != ':' || *name == '\0')
    return fail (self, start, "a name and a colon must come first, as in \"%s\"",
        self->kind == OCL_PLACE_ZONE ? "door:10,10 200,10 200,300" : "gate:400,0 400,576");
  if (places->len == OCL_MAX_PLACES)
    return fail (self, start, "there may be at most %d", OCL_MAX_PLACES);

  self->name = g_intern_string (name);
  for (guint i = 0; i < places->len; i++) {
    if (g_array_index (places, OclPlace, i).name == self->name)
      return fail (self, start, "an earlier one has the same name");
  }
  self->next += length + 1;
  return TRUE;
}

static gboolean
read_coordinate (Parser *self, gint axis, gfloat *coordinate)
{
  const gchar *start = self->next;
  const gsize length = strspn (start, "+-.0123456789");
  gchar *end;
  gdouble value = g_ascii_strtod (start, &end);

  if (length == 0 || end != start + length)
    return fail (self, start, "a number must come here, in pixels or with %%");

  const gboolean is_share = *end == '%';

  self->next = end + is_share;
  self->has_shares[axis] |= is_share && value != 0;
  self->has_pixels[axis] |= !is_share && value != 0;
  if (fabs (value) > MAX_COORDINATE)
    return fail (self, start, "a number may be at most %.0f", MAX_COORDINATE);
  if (is_share)
    value *= (self->size[axis] > 0 ? self->size[axis] : ANY_SIZE) / 100.0;
  *coordinate = (gfloat) value;
  return TRUE;
}

static gboolean
read_point (Parser *self, OclPoint *point)
{
  if (!read_coordinate (self, 0, &point->x))
    return FALSE;
  if (*self->next != ',')
    return fail (self, self->next, "a comma and the point's y must follow its x");
  self->next++;
  skip_spaces (self);
  if (!read_coordinate (self, 1, &point->y))
    return FALSE;
  if (*self->next != '\0' && *self->next != ';' && !g_ascii_isspace (*self->next))
    return fail (self, self->next, "a space must follow a point, or a semicolon the last one");
  return TRUE;
}

static gboolean
is_same_point (OclPoint first, OclPoint second)
{
  return first.x == second.x && first.y == second.y;
}

static gboolean
edges_cross (OclPoint a, OclPoint b, OclPoint c, OclPoint d)
{
  return get_turn (a, b, c) * get_turn (a, b, d) < 0 && get_turn (c, d, a) * get_turn (c, d, b) < 0;
}

/* Edges may touch, and a point may be repeated, as editors do to close a polygon. */
static gboolean
check_shape (Parser *self, const GArray *array)
{
  const OclPoint *points = (const OclPoint *) array->data;
  const guint n = array->len;
  gdouble area = 0;

  if (self->kind == OCL_PLACE_LINE) {
    return !is_same_point (points[0], points[1]) ||
        fail (self, self->starts->pdata[1], "its two points are the same");
  }
  for (guint i = 0; i < n; i++) {
    for (guint j = 0; j < i; j++) {
      if (edges_cross (points[i], points[(i + 1) % n], points[j], points[j + 1]))
        return fail (self, self->starts->pdata[i],
            "the edge from point %u crosses that from point %u; give the corners in their order "
            "around the zone",
            i + 1, j + 1);
    }
    area += get_turn (points[0], points[i], points[(i + 1) % n]);
  }
  return fabs (area) > 1e-3 || fail (self, self->starts->pdata[0], "its points enclose no area");
}

static gboolean
read_points (Parser *self, GArray *points)
{
  const gboolean is_line = self->kind == OCL_PLACE_LINE;
  const guint least = is_line ? 2 : 3, most = is_line ? 2 : OCL_MAX_PLACE_POINTS;
  gboolean needs_size = FALSE;

  g_ptr_array_set_size (self->starts, 0);
  for (gint axis = 0; axis < 2; axis++)
    self->has_pixels[axis] = self->has_shares[axis] = FALSE;

  for (skip_spaces (self); *self->next != '\0' && *self->next != ';'; skip_spaces (self)) {
    OclPoint point;

    if (points->len == most)
      return fail (self, self->next, "it may have only %u points, and a semicolon ends it", most);
    g_ptr_array_add (self->starts, (gpointer) self->next);
    if (!read_point (self, &point))
      return FALSE;
    g_array_append_val (points, point);
  }
  if (points->len < least)
    return fail (self, self->next, "it needs %u points and has %u", least, points->len);

  for (gint axis = 0; axis < 2; axis++)
    needs_size |= self->size[axis] == 0 && self->has_pixels[axis] && self->has_shares[axis];
  return needs_size || check_shape (self, points);
}

static void
place_clear (gpointer place)
{
  g_array_unref (((OclPlace *) place)->points);
}

GArray *
ocl_places_parse (OclPlaceKind kind, const gchar *text, gint width, gint height, GError **error)
{
  g_autofree gchar *valid = g_utf8_make_valid (text != NULL ? text : "", -1);
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (OclPlace));
  g_autoptr (GPtrArray) starts = g_ptr_array_new ();
  Parser parser = { kind, valid, valid, { width, height }, error, .starts = starts };

  g_array_set_clear_func (places, place_clear);
  while (*(parser.next += strspn (parser.next, "; \t\r\n")) != '\0') {
    if (!read_name (&parser, places))
      return NULL;

    const OclPlace place = { kind, parser.name, g_array_new (FALSE, FALSE, sizeof (OclPoint)) };

    g_array_append_val (places, place);
    if (!read_points (&parser, place.points))
      return NULL;
  }
  return g_steal_pointer (&places);
}

static gfloat
get_squared_distance (OclPoint from, OclPoint to, OclPoint point)
{
  const OclPoint edge = { to.x - from.x, to.y - from.y };
  const OclPoint way = { point.x - from.x, point.y - from.y };
  const gfloat along =
      (edge.x * way.x + edge.y * way.y) / MAX (edge.x * edge.x + edge.y * edge.y, G_MINFLOAT);
  const gfloat share = CLAMP (along, 0, 1);
  const OclPoint gap = { way.x - share * edge.x, way.y - share * edge.y };

  return gap.x * gap.x + gap.y * gap.y;
}

gfloat
ocl_place_get_depth (const OclPlace *place, OclPoint point)
{
  const OclPoint *points = (const OclPoint *) place->points->data;
  gfloat nearest = G_MAXFLOAT;
  gboolean is_inside = FALSE;

  if (place->kind == OCL_PLACE_LINE) {
    return (gfloat) (get_turn (points[0], points[1], point) /
        hypot (points[1].x - points[0].x, points[1].y - points[0].y));
  }
  for (guint i = 0, before = place->points->len - 1; i < place->points->len; before = i++) {
    const OclPoint from = points[before], to = points[i];
    const gfloat distance = get_squared_distance (from, to, point);

    if ((from.y > point.y) != (to.y > point.y))
      is_inside ^= (get_turn (from, to, point) > 0) == (to.y > from.y);
    nearest = MIN (nearest, distance);
  }
  return is_inside ? sqrtf (nearest) : -sqrtf (nearest);
}

gboolean
ocl_place_is_passed (const OclPlace *line, OclPoint from, OclPoint to)
{
  const OclPoint *ends = (const OclPoint *) line->points->data;

  return get_turn (from, to, ends[0]) * get_turn (from, to, ends[1]) <= 0;
}

OclBounds
ocl_place_get_bounds (const OclPlace *place)
{
  OclBounds bounds = OCL_NO_BOUNDS;

  for (guint i = 0; i < place->points->len; i++)
    bounds =
        ocl_bounds_include (bounds, g_array_index (place->points, OclPoint, i), (OclPoint){ 0 });
  return bounds;
}
