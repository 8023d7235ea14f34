/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionrecorder.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionfilepattern.h"

static void
warn (GstOclVisionRecorder *self, const GError *error)
{
  if (!self->has_warned)
    gst_ocl_vision_post_failure (self->element, GST_MESSAGE_WARNING, error,
        "The stream goes on, and a new file is tried at each key frame.");
  self->has_warned = TRUE;
}

static GstStructure *
describe_clip (const GstOclVisionRecorder *self, const gchar *name)
{
  GstStructure *fields = gst_structure_new (name, "id", G_TYPE_INT, self->number, "running-time",
      G_TYPE_UINT64, (guint64) MAX (self->start, 0), NULL);

  if (self->clip != NULL)
    gst_structure_set (
        fields, "location", G_TYPE_STRING, gst_ocl_vision_clip_get_path (self->clip), NULL);
  return fields;
}

static void
post (GstOclVisionRecorder *self, GstStructure *fields)
{
  gst_element_post_message (
      self->element, gst_message_new_element (GST_OBJECT (self->element), fields));
}

void
gst_ocl_vision_recorder_end_clip (GstOclVisionRecorder *self)
{
  g_autoptr (GError) error = NULL;

  if (!self->is_open)
    return;

  GstStructure *fields = describe_clip (self, "clip-end");

  gst_structure_set (
      fields, "duration", G_TYPE_DOUBLE, (gdouble) (self->end - self->start) / GST_SECOND, NULL);
  if (self->clip != NULL && gst_ocl_vision_clip_close (g_steal_pointer (&self->clip), &error))
    self->has_warned = FALSE;
  if (error != NULL)
    warn (self, error);
  self->is_open = FALSE;
  gst_clear_caps (&self->caps);
  post (self, fields);
}

/* The file for the next clip, or NULL. */
static GstOclVisionClip *
open_file (const GstOclVisionRecorder *self, GstCaps *caps, GError **error)
{
  const GstOclVisionFileValues values = { self->number + 1, .time = g_get_real_time () };
  g_autofree gchar *name =
      gst_ocl_vision_file_pattern_expand ("location", self->pattern, &values, error);

  return name != NULL ? gst_ocl_vision_clip_open (name, caps, error) : NULL;
}

/* A file has one format and one timeline, which a camera may change at a key frame. */
static gboolean
must_split (const GstOclVisionRecorder *self, const GstOclVisionBacklogItem *frame, GstCaps *caps)
{
  return frame->is_key &&
      (frame->follows_jump || !gst_caps_is_equal (caps, self->caps) ||
          (self->max_duration > 0 && frame->pts - self->start >= self->max_duration));
}

gboolean
gst_ocl_vision_recorder_add (
    GstOclVisionRecorder *self, const GstOclVisionBacklogItem *frame, GstCaps *caps)
{
  const GstClockTime duration = GST_BUFFER_DURATION (frame->object);
  g_autoptr (GError) error = NULL;

  if (self->is_open && must_split (self, frame, caps))
    gst_ocl_vision_recorder_end_clip (self);

  GstOclVisionClip *file = self->pattern != NULL && self->clip == NULL && frame->is_key
      ? open_file (self, caps, &error)
      : NULL;

  /* A file that opens after a failure is a clip of its own. */
  if (file != NULL) {
    gst_ocl_vision_recorder_end_clip (self);
    self->clip = file;
  }

  const gboolean begins = !self->is_open;

  if (begins) {
    self->is_open = TRUE;
    self->number++;
    self->start = self->end = frame->pts;
    self->caps = gst_caps_ref (caps);
  }
  self->end = MAX (self->end, frame->pts + (duration < G_MAXINT64 / 4 ? (gint64) duration : 0));

  if (self->clip != NULL && !gst_ocl_vision_clip_write (self->clip, frame, &error))
    gst_ocl_vision_clip_close (g_steal_pointer (&self->clip), NULL);
  if (error != NULL)
    warn (self, error);
  if (begins)
    post (self, describe_clip (self, "clip-start"));
  return begins;
}
