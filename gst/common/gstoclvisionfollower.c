/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionfollower.h"

#include "gst/common/gstoclvisioncategories.h"

#define GST_CAT_DEFAULT gst_ocl_vision_upload_debug
#define QUERY_NAME "GstOclVisionFollowerQuery"

/* Unlinking a branch sends no event upstream. So downstream is asked again when
 * the follower has taken no frame while this many went by, which is about a second of video. */
#define MAX_UNSEEN_FRAMES 30

/* Two frames in a row tell a model that runs on every frame from one with an interval. */
#define RECENT_FRAMES 0x3

/* What an element shows to those upstream. All fields are atomic. */
typedef struct
{
  gint microseconds; /* per frame, of the element and all its followers */
  gint ignores_colour; /* on most frames, and so do all its followers */
  gint resets;
  gint frames;
} GstOclVisionLoad;

GType gst_ocl_vision_load_get_type (void);
G_DEFINE_BOXED_TYPE (
    GstOclVisionLoad, gst_ocl_vision_load, g_atomic_rc_box_acquire, g_atomic_rc_box_release)

struct _GstOclVisionFollower
{
  GstElement *element;
  GstOclVisionLoad *own;
  gint must_ask; /* atomic */

  /* The streaming thread's */
  GstOclVisionLoad *next;
  gint next_resets; /* when it answered */
  gint next_frames; /* at the last update */
  guint unseen_frames;
  guint grey_frames; /* a bit for each frame whose colour was not read, the newest lowest */
};

GstOclVisionFollower *
gst_ocl_vision_follower_new (GstElement *element)
{
  GstOclVisionFollower *self = g_new0 (GstOclVisionFollower, 1);

  self->element = element;
  self->own = g_atomic_rc_box_new0 (GstOclVisionLoad);
  self->must_ask = TRUE;
  return self;
}

void
gst_ocl_vision_follower_free (GstOclVisionFollower *self)
{
  g_clear_pointer (&self->next, g_atomic_rc_box_release);
  g_atomic_rc_box_release (self->own);
  g_free (self);
}

static void
ask (GstOclVisionFollower *self)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (self->element, "src");
  g_autoptr (GstQuery) query =
      gst_query_new_custom (GST_QUERY_CUSTOM, gst_structure_new_empty (QUERY_NAME));

  g_clear_pointer (&self->next, g_atomic_rc_box_release);
  self->unseen_frames = 0;
  if (gst_pad_peer_query (pad, query))
    gst_structure_get (gst_query_get_structure (query), "load", gst_ocl_vision_load_get_type (),
        &self->next, "resets", G_TYPE_INT, &self->next_resets, NULL);
  GST_DEBUG_OBJECT (self->element, "%s",
      self->next != NULL ? "frames keep their device copy, for an element downstream"
                         : "frames lose their device copy here, as nothing downstream uses it");
}

static gboolean
may_have_left (GstOclVisionFollower *self)
{
  gint frames = g_atomic_int_get (&self->next->frames);

  self->unseen_frames = frames == self->next_frames ? self->unseen_frames + 1 : 0;
  self->next_frames = frames;
  return self->unseen_frames >= MAX_UNSEEN_FRAMES ||
      g_atomic_int_get (&self->next->resets) != self->next_resets;
}

GstClockTime
gst_ocl_vision_follower_update (GstOclVisionFollower *self, GstClockTime own_time)
{
  if (g_atomic_int_compare_and_exchange (&self->must_ask, TRUE, FALSE) ||
      (self->next != NULL && may_have_left (self)))
    ask (self);
  g_atomic_int_inc (&self->own->frames);
  g_atomic_int_set (&self->own->ignores_colour,
      (self->grey_frames & RECENT_FRAMES) != 0 && !gst_ocl_vision_follower_wants_colour (self));
  self->grey_frames = self->grey_frames << 1 | 1;

  GstClockTime later =
      self->next != NULL ? g_atomic_int_get (&self->next->microseconds) * GST_USECOND : 0;
  g_atomic_int_set (
      &self->own->microseconds, (gint) MIN ((own_time + later) / GST_USECOND, G_MAXINT));
  return later;
}

gboolean
gst_ocl_vision_follower_exists (GstOclVisionFollower *self)
{
  return self->next != NULL;
}

void
gst_ocl_vision_follower_note_colour (GstOclVisionFollower *self)
{
  self->grey_frames &= ~1u;
}

gboolean
gst_ocl_vision_follower_wants_colour (GstOclVisionFollower *self)
{
  return self->next != NULL && !g_atomic_int_get (&self->next->ignores_colour);
}

void
gst_ocl_vision_follower_reset (GstOclVisionFollower *self)
{
  g_atomic_int_set (&self->must_ask, TRUE);
  g_atomic_int_set (&self->own->microseconds, 0);
  g_atomic_int_inc (&self->own->resets);
}

void
gst_ocl_vision_follower_watch_event (GstOclVisionFollower *self, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    g_atomic_int_set (&self->must_ask, TRUE);
}

gboolean
gst_ocl_vision_follower_answer_query (GstOclVisionFollower *self, GstQuery *query)
{
  const GstStructure *structure = gst_query_get_structure (query);

  if (GST_QUERY_TYPE (query) != GST_QUERY_CUSTOM || structure == NULL ||
      !gst_structure_has_name (structure, QUERY_NAME))
    return FALSE;
  gst_structure_set (gst_query_writable_structure (query), "load", gst_ocl_vision_load_get_type (),
      self->own, "resets", G_TYPE_INT, g_atomic_int_get (&self->own->resets), NULL);
  return TRUE;
}
