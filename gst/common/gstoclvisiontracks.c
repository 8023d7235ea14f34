/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisiontracks.h"

#include "gst/oclvision/gstoclvisiontracksmeta-private.h"
#include "gst/oclvision/gstoclvisionweakmeta-private.h"
#include "gst/oclvision/oclvision.h"

typedef struct
{
  GstOclVisionObject *detection;
  guint64 arrival, last_use; /* frames */
} Extras;

static void
extras_free (gpointer data)
{
  gst_ocl_vision_object_free (((Extras *) data)->detection);
  g_free (data);
}

void
gst_ocl_vision_detections_init (GstOclVisionDetections *self)
{
  *self = (GstOclVisionDetections){
    .observations = g_array_new (FALSE, FALSE, sizeof (OclObservation)),
    .areas = g_array_new (FALSE, FALSE, sizeof (OclBounds)),
    .extras = g_hash_table_new_full (NULL, NULL, NULL, extras_free),
  };
}

void
gst_ocl_vision_detections_clear (GstOclVisionDetections *self)
{
  g_clear_pointer (&self->observations, g_array_unref);
  g_clear_pointer (&self->areas, g_array_unref);
  g_clear_pointer (&self->listed, g_ptr_array_unref);
  g_clear_pointer (&self->extras, g_hash_table_unref);
}

static OclBounds
to_bounds (gint x, gint y, gint width, gint height)
{
  return (OclBounds){ (gfloat) x, (gfloat) y, (gfloat) x + (gfloat) width,
    (gfloat) y + (gfloat) height };
}

static void
read_weak_metas (GstOclVisionDetections *self, GstBuffer *buffer)
{
  const GType api = _gst_ocl_vision_weak_meta_get_info ()->api;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;) {
    const GstOclVisionWeakMeta *weak = (GstOclVisionWeakMeta *) meta;

    if (weak->width != self->width || weak->height != self->height || weak->age != self->age)
      continue;
    self->is_partial |= weak->is_partial;
    for (guint i = 0; i < weak->areas->len; i++) {
      const GstVideoRectangle area = g_array_index (weak->areas, GstVideoRectangle, i);
      const OclBounds bounds = to_bounds (area.x, area.y, area.w, area.h);

      g_array_append_val (self->areas, bounds);
    }
    for (guint i = 0; i < weak->objects->len; i++) {
      const GstOclVisionWeakObject found = g_array_index (weak->objects, GstOclVisionWeakObject, i);
      const OclObservation seen = { to_bounds (found.box.x, found.box.y, found.box.w, found.box.h),
        found.score, found.type, found.index, TRUE };

      g_array_append_val (self->observations, seen);
    }
  }
}

void
gst_ocl_vision_detections_read (
    GstOclVisionDetections *self, GstBuffer *buffer, guint width, guint height)
{
  const GstOclVisionDetectionMeta *mark = gst_buffer_get_ocl_vision_detection_meta (buffer, 0);
  GPtrArray *listed = gst_buffer_list_ocl_vision_objects_full (buffer, width, height);
  const gchar *label = NULL;
  GQuark type = 0;

  self->listed = listed;
  self->width = width;
  self->height = height;
  self->is_marked = mark != NULL;
  self->age = mark != NULL ? mark->age : 0;
  self->source_pts = mark != NULL ? mark->source_pts : GST_CLOCK_TIME_NONE;
  self->n_sources = 0;
  self->is_partial = FALSE;
  g_array_set_size (self->areas, 0);
  g_array_set_size (self->observations, listed->len);

  for (guint i = listed->len; i-- > 0;) {
    if (((GstOclVisionObject *) listed->pdata[i])->has_velocity)
      g_ptr_array_remove_index (listed, i);
  }
  for (guint i = 0; i < listed->len; i++) {
    GstOclVisionObject *object = listed->pdata[i];

    /* With no-block, a detector repeats its last result on the frames that follow. */
    if (object->detection_age != self->age)
      continue;
    if (object->label != label)
      type = g_quark_from_string (object->label);
    label = object->label;
    g_array_index (self->observations, OclObservation, self->n_sources) =
        (OclObservation){ to_bounds (object->x, object->y, object->w, object->h),
          object->score >= 0 ? object->score : 1, type, object->index };
    listed->pdata[i] = listed->pdata[self->n_sources];
    listed->pdata[self->n_sources++] = object;
    self->has_scores = object->score >= 0;
  }
  g_array_set_size (self->observations, self->n_sources);
  if (mark != NULL)
    read_weak_metas (self, buffer);
}

/* Returns what is kept for @track, after taking in its detection on this frame. */
static const Extras *
update_extras (GstOclVisionDetections *self, const OclTrackedObject *track)
{
  gpointer key = GINT_TO_POINTER (track->id);

  if (track->observation >= 0 && (guint) track->observation < self->n_sources) {
    const GstOclVisionObject *source = self->listed->pdata[track->observation];
    guint n_values;

    if (gst_ocl_vision_object_get_landmarks (source, &n_values) != NULL ||
        gst_ocl_vision_object_get_class_meta (source, 0) != NULL) {
      const Extras extras = { gst_ocl_vision_object_copy (source), self->frame };

      g_hash_table_insert (self->extras, key, g_memdup2 (&extras, sizeof extras));
    }
  }

  Extras *extras = g_hash_table_lookup (self->extras, key);

  if (extras != NULL)
    extras->last_use = self->frame;
  return extras;
}

static gboolean
is_unused (gpointer id, gpointer extras, gpointer self)
{
  return ((Extras *) extras)->last_use != ((GstOclVisionDetections *) self)->frame;
}

/* Landmarks keep their places within the box. */
static void
move_landmarks (GstOclVisionObject *object, const GstOclVisionObject *from)
{
  guint count;
  const gfloat *values = gst_ocl_vision_object_get_landmarks (from, &count);
  g_autofree gfloat *moved = g_new (gfloat, count);
  const OclPoint scale = { (gfloat) object->w / (gfloat) MAX (from->w, 1),
    (gfloat) object->h / (gfloat) MAX (from->h, 1) };

  for (guint i = 0; i + 1 < count; i += 2) {
    moved[i] = (gfloat) object->x + (values[i] - (gfloat) from->x) * scale.x;
    moved[i + 1] = (gfloat) object->y + (values[i + 1] - (gfloat) from->y) * scale.y;
  }
  gst_ocl_vision_object_set_landmarks (object, moved, count);
}

/* The pixels from @low to @high, which lie in 0...@limit; at least one. */
static void
round_span (gfloat low, gfloat high, guint limit, gint *start, gint *size)
{
  *start = MIN ((gint) (low + 0.5f), (gint) limit - 1);
  *size = MAX ((gint) (high + 0.5f) - *start, 1);
}

static GstOclVisionObject *
create_object (
    const GstOclVisionDetections *self, const OclTrackedObject *track, const Extras *extras)
{
  GstOclVisionObject *object = extras != NULL ? gst_ocl_vision_object_copy (extras->detection)
                                              : gst_ocl_vision_object_new (NULL, 0, 0, 0, 0);

  round_span (track->box.left, track->box.right, self->width, &object->x, &object->w);
  round_span (track->box.top, track->box.bottom, self->height, &object->y, &object->h);
  object->label = g_quark_to_string (track->type);
  object->index = track->index;
  object->score = self->has_scores ? track->score : -1;
  object->id = track->id;
  object->is_tracked = object->has_velocity = TRUE;
  object->is_stationary = track->is_stationary;
  object->velocity_x = track->velocity.x;
  object->velocity_y = track->velocity.y;
  object->relative_velocity_x = track->relative_velocity.x;
  object->relative_velocity_y = track->relative_velocity.y;
  object->age = track->age;
  object->first_pts = track->first_timestamp;
  object->detection_age = 0;
  object->detection_pts = GST_CLOCK_TIME_NONE;
  if (extras != NULL && (extras->arrival != self->frame || self->age > 0))
    move_landmarks (object, extras->detection);
  return object;
}

/* The classes that came back with the tracks are those that were added after @marker. */
static void
age_classes (const GstOclVisionDetections *self, GstBuffer *buffer, const GstMeta *marker)
{
  const GType api = GST_OCL_VISION_CLASS_META_API_TYPE;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;) {
    GstOclVisionClassMeta *classes = (GstOclVisionClassMeta *) meta;
    const Extras *extras = g_hash_table_lookup (self->extras, GINT_TO_POINTER (classes->region_id));

    if (extras != NULL && gst_meta_compare_seqnum (meta, marker) > 0)
      classes->age += (guint) (self->frame - extras->arrival);
  }
}

void
gst_ocl_vision_detections_replace (
    GstOclVisionDetections *self, GstBuffer *buffer, const GArray *tracks, guint scene)
{
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_full (tracks->len, (GDestroyNotify) gst_ocl_vision_object_free);
  g_autofree gint *hidden = g_new (gint, tracks->len);
  g_autofree gint *shown = g_new (gint, tracks->len);
  guint n_hidden = 0;

  for (guint i = 0; i < tracks->len; i++) {
    const OclTrackedObject *track = &g_array_index (tracks, OclTrackedObject, i);
    const Extras *extras = update_extras (self, track);

    if (track->is_hidden) {
      hidden[n_hidden++] = track->id;
    } else {
      shown[objects->len] = track->id;
      g_ptr_array_add (objects, create_object (self, track, extras));
    }
  }
  g_hash_table_foreach_remove (self->extras, is_unused, self);

  if (self->listed->len > 0)
    gst_buffer_remove_ocl_vision_objects (buffer, self->listed);
  g_clear_pointer (&self->listed, g_ptr_array_unref);

  GstOclVisionTracksMeta *meta =
      gst_buffer_add_ocl_vision_tracks_meta (buffer, scene, hidden, n_hidden);

  _gst_ocl_vision_tracks_meta_set_shown_ids (meta, shown, objects->len);
  gst_buffer_add_ocl_vision_objects (buffer, self->width, self->height, objects);
  if (g_hash_table_size (self->extras) > 0)
    age_classes (self, buffer, &meta->meta);
  self->frame++;
}
