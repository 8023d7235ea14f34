/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionscene.h"

#include "gst/common/gstoclvisioncounts.h"
#include "gst/common/gstoclvisionfeed.h"
#include "gst/common/gstoclvisionoutbox.h"
#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "gst/oclvision/gstoclvisiontracksmeta-private.h"

#include <math.h>

/* A picture replaces one that it beats by this factor, and a frame replaces only so many. Both keep
 * the copying rare. */
#define BETTER 1.1f
#define MAX_REPLACEMENTS 4

/* A tracker needs a few frames to take up its first object. */
#define UNTRACKED_FRAMES 10

G_STATIC_ASSERT ((gint) OCL_EVENT_MOVE == (gint) GST_OCL_VISION_EVENT_MOVE);

/* motionregions numbers its objects on its own, beside any tracker of a detector's objects. */
enum
{
  TRACKER_OF_OBJECTS,
  TRACKER_OF_MOTION,
};

struct _GstOclVisionScene
{
  GMutex lock; /* for changing the monitor, and for reading it on other threads */
  OclMonitor *monitor;
  GstOclVisionOutbox *outbox;
  gchar *snapshot_pattern;

  guint64 time;
  guint scene_number;
  guint triggers;
  gboolean has_tracker;
  guint untracked_frames;
};

static void
queue_event (const OclEvent *found, gpointer user_data)
{
  GstOclVisionScene *self = user_data;
  GstOclVisionEvent *event =
      gst_ocl_vision_event_new ((GstOclVisionEventKind) found->kind, found->id, found->label);

  event->place = found->place;
  event->inside = found->inside;
  if (found->kind == OCL_EVENT_CROSS)
    event->direction =
        found->side > 0 ? GST_OCL_VISION_DIRECTION_RIGHT : GST_OCL_VISION_DIRECTION_LEFT;
  if (found->kind == OCL_EVENT_EXIT || found->kind == OCL_EVENT_LEAVE)
    event->duration = found->duration;
  if (found->kind == OCL_EVENT_LEAVE) {
    event->score = found->score;
    event->zones = g_new0 (gchar *, found->zones->len + 1);
    for (guint i = 0; i < found->zones->len; i++)
      event->zones[i] = g_strdup (found->zones->pdata[i]);
  }
  self->triggers |= 1u << event->kind;
  gst_ocl_vision_outbox_add (self->outbox, event, found->data, self->snapshot_pattern);
}

GstOclVisionScene *
gst_ocl_vision_scene_new (GstElement *element)
{
  GstOclVisionScene *self = g_new0 (GstOclVisionScene, 1);

  g_mutex_init (&self->lock);
  self->monitor = ocl_monitor_new (queue_event, self);
  self->outbox = gst_ocl_vision_outbox_new (element);
  return self;
}

void
gst_ocl_vision_scene_free (GstOclVisionScene *self)
{
  ocl_monitor_free (self->monitor);
  gst_ocl_vision_outbox_free (self->outbox);
  g_mutex_clear (&self->lock);
  g_free (self->snapshot_pattern);
  g_free (self);
}

void
gst_ocl_vision_scene_set_places (GstOclVisionScene *self, OclPlaceKind kind, GArray *places)
{
  g_mutex_lock (&self->lock);
  ocl_monitor_set_places (self->monitor, kind, places);
  g_mutex_unlock (&self->lock);
}

void
gst_ocl_vision_scene_set_snapshot_pattern (GstOclVisionScene *self, const gchar *pattern)
{
  g_free (self->snapshot_pattern);
  self->snapshot_pattern = g_strdup (pattern);
}

void
gst_ocl_vision_scene_end (GstOclVisionScene *self)
{
  g_mutex_lock (&self->lock);
  ocl_monitor_end_scene (self->monitor);
  g_mutex_unlock (&self->lock);
  self->triggers = 0;
}

/* flowtrack says where its scenes end. Its objects go on if the frames are resized after it. */
void
gst_ocl_vision_scene_begin_frame (
    GstOclVisionScene *self, const GstOclVisionSceneFrame *frame, gboolean is_resized)
{
  const GstOclVisionTracksMeta *tracks = gst_buffer_get_ocl_vision_tracks_meta (frame->buffer);
  const GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (frame->buffer);
  const gboolean is_cut = flow != NULL && flow->status == GST_OCL_VISION_FLOW_STATUS_SCENE_CUT;

  if (frame->follows_break ||
      (tracks != NULL ? tracks->scene != self->scene_number : is_cut || is_resized))
    gst_ocl_vision_scene_end (self);
  else if (is_resized)
    ocl_monitor_forget_positions (self->monitor);
  if (tracks != NULL)
    self->scene_number = tracks->scene;
  self->time += frame->elapsed;
}

/* The middle of the edge that is lowest when the frame is upright. It stays inside the frame, and
 * so inside a zone that reaches to the frame's edge. */
static OclPoint
get_foot (const GstOclVisionSceneFrame *frame, const GstOclVisionObject *object)
{
  OclPoint share = { 0.5f, 0.5f };

  if (frame->orientation & OCL_ORIENTATION_TRANSPOSE)
    share.x = frame->orientation & OCL_ORIENTATION_MIRROR_X ? 0 : 1;
  else
    share.y = frame->orientation & OCL_ORIENTATION_MIRROR_Y ? 0 : 1;

  const gfloat x = (gfloat) object->x + share.x * (gfloat) object->w;
  const gfloat y = (gfloat) object->y + share.y * (gfloat) object->h;

  return (OclPoint){ CLAMP (x, 0.5f, (gfloat) frame->width - 0.5f),
    CLAMP (y, 0.5f, (gfloat) frame->height - 0.5f) };
}

static void
keep_best_picture (const GstOclVisionSceneFrame *frame, const GstOclVisionObject *object,
    gpointer *room, guint *replacements)
{
  GstOclVisionSnapshot *best = *room;

  if (best != NULL &&
      (*replacements == MAX_REPLACEMENTS ||
          gst_ocl_vision_snapshot_rate (object, frame->width, frame->height) <
              BETTER * best->quality))
    return;

  GstOclVisionSnapshot *better =
      gst_ocl_vision_snapshot_new (frame->info, frame->buffer, frame->orientation, object);

  if (better != NULL) {
    *replacements += best != NULL;
    *room = better;
    g_clear_pointer (&best, gst_ocl_vision_snapshot_free);
  }
}

static void
see_objects (GstOclVisionScene *self, const GstOclVisionSceneFrame *frame, gboolean is_managed)
{
  g_autoptr (GPtrArray) objects =
      gst_buffer_list_ocl_vision_objects_full (frame->buffer, frame->width, frame->height);
  guint replacements = 0;

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];
    const gboolean is_motion = g_strcmp0 (object->label, "motion") == 0;
    const OclSighting sighting = {
      .id = object->id,
      .tracker = is_motion ? TRACKER_OF_MOTION : TRACKER_OF_OBJECTS,
      .label = object->label,
      .score = object->score,
      .position = get_foot (frame, object),
      .size = sqrtf (MAX ((gfloat) object->w * (gfloat) object->h, 1)),
      .is_managed = is_managed,
      .is_stationary = object->is_stationary,
    };

    /* Beside flowtrack's objects, the regions of motion would be the same things once more. */
    if ((is_managed && is_motion) || (!object->is_tracked && !frame->trust_ids))
      continue;

    gpointer *room = ocl_monitor_see (self->monitor, &sighting);

    self->has_tracker = TRUE;
    if (room != NULL && self->snapshot_pattern != NULL)
      keep_best_picture (frame, object, room, &replacements);
  }
  self->has_tracker |= is_managed;
  self->untracked_frames += !self->has_tracker && objects->len > 0;
}

/* An object that a crop after the tracker has cut off is as good as hidden. */
static void
keep_objects (GstOclVisionScene *self, const GstOclVisionTracksMeta *tracks)
{
  guint n_hidden, n_shown;
  const gint *hidden = gst_ocl_vision_tracks_meta_get_hidden_ids (tracks, &n_hidden);
  const gint *shown = _gst_ocl_vision_tracks_meta_get_shown_ids (tracks, &n_shown);

  for (guint i = 0; i < n_hidden; i++)
    ocl_monitor_keep (self->monitor, TRACKER_OF_OBJECTS, hidden[i]);
  for (guint i = 0; i < n_shown; i++)
    ocl_monitor_keep (self->monitor, TRACKER_OF_OBJECTS, shown[i]);
}

guint
gst_ocl_vision_scene_watch (GstOclVisionScene *self, const GstOclVisionSceneFrame *frame)
{
  const GstOclVisionTracksMeta *tracks = gst_buffer_get_ocl_vision_tracks_meta (frame->buffer);

  g_mutex_lock (&self->lock);
  ocl_monitor_begin_frame (self->monitor, self->time, &frame->params);
  see_objects (self, frame, tracks != NULL);
  if (tracks != NULL)
    keep_objects (self, tracks);
  if (ocl_monitor_end_frame (self->monitor))
    self->triggers |= GST_OCL_VISION_TRIGGER_ACTIVITY;
  g_mutex_unlock (&self->lock);
  gst_ocl_vision_counts_attach (self->monitor, frame->buffer, frame->width, frame->height);

  const guint triggers = self->triggers;

  self->triggers = 0;
  return triggers;
}

GPtrArray *
gst_ocl_vision_scene_take_events (GstOclVisionScene *self, gboolean wait)
{
  return gst_ocl_vision_outbox_take (self->outbox, wait);
}

gboolean
gst_ocl_vision_scene_lacks_tracker (GstOclVisionScene *self)
{
  return self->untracked_frames >= UNTRACKED_FRAMES;
}

GstStructure *
gst_ocl_vision_scene_get_counts (GstOclVisionScene *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return gst_ocl_vision_counts_describe (self->monitor);
}
