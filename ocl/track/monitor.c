/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/monitor.h"

#include "ocl/track/object-tuning.h"
#include "ocl/track/passage.h"

#include <math.h>

/* A box trembles, and overshoots where its object turns. The position that counts follows it over
 * this many seconds, about half a stride, but stays within this share of the object's size. */
#define SMOOTHING_TIME 0.2f
#define MAX_LAG 0.25f

/* What one object has to do with one place. */
typedef struct
{
  OclPassage passage;
  const gchar *label; /* under which it was counted into the zone */
  guint64 since;
} Relation;

typedef struct
{
  guint64 key;
  OclSighting last;
  OclPoint position; /* smoothed */
  gboolean has_position;
  guint64 frame; /* the last on which it was seen or kept */
  guint64 first_time, last_time;
  gfloat best_score;
  const gchar *first_label;

  gboolean is_stationary;
  OclPoint anchor; /* where it has been since @anchor_time */
  guint64 anchor_time;

  Relation *relations[OCL_N_PLACE_KINDS];
  GPtrArray *zones;
  gpointer data;
} Object;

struct _OclMonitor
{
  OclEventFunc func;
  gpointer user_data;

  GArray *places[OCL_N_PLACE_KINDS];
  GPtrArray *counts[OCL_N_PLACE_KINDS]; /* for each place, an array of OclCount */
  GArray *totals;

  GQueue objects; /* oldest first */
  GHashTable *by_key;

  OclMonitorParams params;
  guint64 frame, time;
  gboolean has_activity;
};

static GArray *
new_counts (void)
{
  return g_array_new (FALSE, FALSE, sizeof (OclCount));
}

static OclCount *
get_count (GArray *counts, const gchar *label)
{
  guint i = 0;

  while (i < counts->len && g_array_index (counts, OclCount, i).label != label)
    i++;
  if (i == counts->len)
    g_array_append_vals (counts, &(OclCount){ label }, 1);
  return &g_array_index (counts, OclCount, i);
}

static const OclPlace *
get_place (const OclMonitor *self, OclPlaceKind kind, guint index)
{
  return &g_array_index (self->places[kind], OclPlace, index);
}

static void
emit (OclMonitor *self, const Object *object, OclEvent event)
{
  event.id = object->last.id;
  event.label = object->last.label;
  self->func (&event, self->user_data);
}

static void
pass_zone_edge (OclMonitor *self, Object *object, guint index, gboolean enters)
{
  Relation *relation = &object->relations[OCL_PLACE_ZONE][index];
  GArray *counts = self->counts[OCL_PLACE_ZONE]->pdata[index];
  OclEvent event = { enters ? OCL_EVENT_ENTER : OCL_EVENT_EXIT,
    .place = get_place (self, OCL_PLACE_ZONE, index)->name };

  if (enters) {
    OclCount *count = get_count (counts, object->last.label);

    count->entered++;
    count->inside++;
    relation->label = object->last.label;
    relation->since = object->last_time;
    if (object->zones->len < OCL_MAX_PLACES && !g_ptr_array_find (object->zones, event.place, NULL))
      g_ptr_array_add (object->zones, (gpointer) event.place);
  } else {
    get_count (counts, relation->label)->inside--;
    event.duration = object->last_time - relation->since;
  }
  for (guint i = 0; i < counts->len; i++)
    event.inside += g_array_index (counts, OclCount, i).inside;
  emit (self, object, event);
}

static void
cross_line (OclMonitor *self, Object *object, guint index)
{
  const gboolean is_right = object->relations[OCL_PLACE_LINE][index].passage.side > 0;
  OclCount *count = get_count (self->counts[OCL_PLACE_LINE]->pdata[index], object->last.label);

  count->right += is_right;
  count->left += !is_right;
  emit (self, object,
      (OclEvent){ OCL_EVENT_CROSS, .place = get_place (self, OCL_PLACE_LINE, index)->name,
          .side = is_right ? 1 : -1 });
}

static void
move_object (OclMonitor *self, Object *object, OclPoint to)
{
  const OclPoint from = object->position;

  object->position = to;
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++) {
    for (guint i = 0; i < self->places[kind]->len; i++) {
      OclPassage *passage = &object->relations[kind][i].passage;

      if (kind == OCL_PLACE_LINE && !object->has_position)
        *passage = (OclPassage){ 0 };
      if (!ocl_passage_update (passage, get_place (self, kind, i), from, to, object->last.size,
              object->is_stationary))
        continue;
      if (kind == OCL_PLACE_LINE)
        cross_line (self, object, i);
      else
        pass_zone_edge (self, object, i, passage->side > 0);
    }
  }
}

static OclPoint
smooth (const Object *object, guint64 elapsed)
{
  const OclPoint seen = object->last.position;
  const OclPoint lag = { object->position.x - seen.x, object->position.y - seen.y };
  const gfloat decay = expf ((gfloat) elapsed / -1e9f / SMOOTHING_TIME);
  const gfloat limit = MAX_LAG * object->last.size / MAX (hypotf (lag.x, lag.y), 1e-3f);
  const gfloat share = object->has_position ? MIN (decay, limit) : 0;

  return (OclPoint){ seen.x + share * lag.x, seen.y + share * lag.y };
}

static gboolean
stands_still (const OclMonitor *self, Object *object)
{
  const OclPoint position = object->last.position;
  const gfloat radius = object->is_stationary ? DEPARTURE_RADIUS : REST_RADIUS;

  if (object->last.is_managed || object->last.is_stationary)
    return object->last.is_stationary;
  if (!object->has_position ||
      hypotf (position.x - object->anchor.x, position.y - object->anchor.y) >
          radius * object->last.size) {
    object->anchor = position;
    object->anchor_time = self->time;
  }
  return self->time - object->anchor_time >= self->params.stationary_time;
}

static guint64
get_key (guint tracker, gint id)
{
  return (guint64) tracker << 32 | (guint32) id;
}

static Object *
add_object (OclMonitor *self, const OclSighting *sighting)
{
  Object *object = g_new (Object, 1);
  OclCount *total = get_count (self->totals, sighting->label);

  *object = (Object){
    .key = get_key (sighting->tracker, sighting->id),
    .last = *sighting,
    .first_time = self->time,
    .best_score = -1,
    .first_label = sighting->label,
    .zones = g_ptr_array_new (),
  };
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++)
    object->relations[kind] = g_new0 (Relation, self->places[kind]->len);
  g_queue_push_tail (&self->objects, object);
  g_hash_table_insert (self->by_key, &object->key, object);

  total->entered++;
  total->inside++;
  emit (self, object, (OclEvent){ OCL_EVENT_APPEAR });
  return object;
}

static void
remove_object (OclMonitor *self, GList *link)
{
  Object *object = link->data;

  if (object->has_position)
    move_object (self, object, object->last.position);
  for (guint i = 0; object->has_position && i < self->places[OCL_PLACE_LINE]->len; i++) {
    if (ocl_passage_finish (&object->relations[OCL_PLACE_LINE][i].passage,
            get_place (self, OCL_PLACE_LINE, i), object->last.position, object->last.size))
      cross_line (self, object, i);
  }
  for (guint i = 0; i < self->places[OCL_PLACE_ZONE]->len; i++) {
    if (object->relations[OCL_PLACE_ZONE][i].passage.side > 0)
      pass_zone_edge (self, object, i, FALSE);
  }
  get_count (self->totals, object->first_label)->inside--;
  emit (self, object,
      (OclEvent){ OCL_EVENT_LEAVE, .duration = object->last_time - object->first_time,
          .score = object->best_score, .zones = object->zones, .data = object->data });

  g_hash_table_remove (self->by_key, &object->key);
  g_queue_delete_link (&self->objects, link);
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++)
    g_free (object->relations[kind]);
  g_ptr_array_unref (object->zones);
  g_free (object);
}

OclMonitor *
ocl_monitor_new (OclEventFunc func, gpointer user_data)
{
  OclMonitor *self = g_new0 (OclMonitor, 1);

  self->func = func;
  self->user_data = user_data;
  self->totals = new_counts ();
  self->by_key = g_hash_table_new (g_int64_hash, g_int64_equal);
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++) {
    self->places[kind] = ocl_places_parse (kind, NULL, 0, 0, NULL);
    self->counts[kind] = g_ptr_array_new ();
  }
  return self;
}

void
ocl_monitor_free (OclMonitor *self)
{
  ocl_monitor_end_scene (self);
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++) {
    g_array_unref (self->places[kind]);
    g_ptr_array_unref (self->counts[kind]);
  }
  g_array_unref (self->totals);
  g_hash_table_unref (self->by_key);
  g_free (self);
}

/* The index of the place called @name, or -1. */
static gint
find_place (const GArray *places, const gchar *name)
{
  for (guint i = 0; i < places->len; i++) {
    if (g_array_index (places, OclPlace, i).name == name)
      return (gint) i;
  }
  return -1;
}

static gboolean
has_same_points (const OclPlace *first, const OclPlace *second)
{
  return first->points->len == second->points->len &&
      memcmp (first->points->data, second->points->data, first->points->len * sizeof (OclPoint)) ==
      0;
}

static void
exit_removed_zones (OclMonitor *self, const GArray *zones)
{
  for (guint i = 0; i < self->places[OCL_PLACE_ZONE]->len; i++) {
    if (find_place (zones, get_place (self, OCL_PLACE_ZONE, i)->name) >= 0)
      continue;
    for (GList *link = self->objects.head; link != NULL; link = link->next) {
      if (((Object *) link->data)->relations[OCL_PLACE_ZONE][i].passage.side > 0)
        pass_zone_edge (self, link->data, i, FALSE);
    }
  }
}

void
ocl_monitor_set_places (OclMonitor *self, OclPlaceKind kind, GArray *places)
{
  GPtrArray *counts = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autofree gint *sources = g_new (gint, places->len);

  if (kind == OCL_PLACE_ZONE)
    exit_removed_zones (self, places);

  for (guint i = 0; i < places->len; i++) {
    const OclPlace *place = &g_array_index (places, OclPlace, i);
    const gint old = find_place (self->places[kind], place->name);

    g_ptr_array_add (
        counts, old >= 0 ? g_array_ref (self->counts[kind]->pdata[old]) : new_counts ());
    sources[i] = old;
    if (old >= 0 && kind == OCL_PLACE_LINE && !has_same_points (place, get_place (self, kind, old)))
      sources[i] = -1;
  }
  for (GList *link = self->objects.head; link != NULL; link = link->next) {
    Object *object = link->data;
    g_autofree Relation *old = object->relations[kind];

    object->relations[kind] = g_new0 (Relation, places->len);
    for (guint i = 0; i < places->len; i++) {
      if (sources[i] >= 0)
        object->relations[kind][i] = old[sources[i]];
    }
  }

  g_array_ref (places);
  g_array_unref (self->places[kind]);
  g_ptr_array_unref (self->counts[kind]);
  self->places[kind] = places;
  self->counts[kind] = counts;
}

const GArray *
ocl_monitor_get_places (const OclMonitor *self, OclPlaceKind kind)
{
  return self->places[kind];
}

const GArray *
ocl_monitor_get_counts (const OclMonitor *self, OclPlaceKind kind, guint index)
{
  return self->counts[kind]->pdata[index];
}

const GArray *
ocl_monitor_get_totals (const OclMonitor *self)
{
  return self->totals;
}

void
ocl_monitor_forget_positions (OclMonitor *self)
{
  for (GList *link = self->objects.head; link != NULL; link = link->next)
    ((Object *) link->data)->has_position = FALSE;
}

void
ocl_monitor_begin_frame (OclMonitor *self, guint64 time, const OclMonitorParams *params)
{
  self->frame++;
  self->time = time;
  self->params = *params;
  self->has_activity = FALSE;
}

gpointer *
ocl_monitor_see (OclMonitor *self, const OclSighting *sighting)
{
  const guint64 key = get_key (sighting->tracker, sighting->id);
  Object *object = g_hash_table_lookup (self->by_key, &key);

  if (object == NULL)
    object = add_object (self, sighting);
  else if (object->frame == self->frame)
    return NULL;

  const guint64 elapsed = self->time - object->last_time;

  object->last = *sighting;
  object->frame = self->frame;
  object->last_time = self->time;
  object->best_score = MAX (object->best_score, sighting->score);

  const gboolean is_stationary = stands_still (self, object);

  if (is_stationary != object->is_stationary)
    emit (self, object, (OclEvent){ is_stationary ? OCL_EVENT_STOP : OCL_EVENT_MOVE });
  object->is_stationary = is_stationary;
  self->has_activity |= !is_stationary;
  move_object (self, object, smooth (object, elapsed));
  object->has_position = TRUE;
  return &object->data;
}

void
ocl_monitor_keep (OclMonitor *self, guint tracker, gint id)
{
  const guint64 key = get_key (tracker, id);
  Object *object = g_hash_table_lookup (self->by_key, &key);

  if (object != NULL)
    object->frame = self->frame;
}

gboolean
ocl_monitor_end_frame (OclMonitor *self)
{
  for (GList *link = self->objects.head, *next; link != NULL; link = next) {
    const Object *object = link->data;

    next = link->next;
    if (object->frame != self->frame &&
        (object->last.is_managed || self->time - object->last_time > self->params.forget_time))
      remove_object (self, link);
  }
  return self->has_activity;
}

void
ocl_monitor_end_scene (OclMonitor *self)
{
  while (self->objects.head != NULL)
    remove_object (self, self->objects.head);
}
