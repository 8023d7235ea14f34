/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionorientation.h"

#include <gst/video/video.h>

/* Ends the search upstream in a pipeline that has a loop. */
#define MAX_LINKS 256

static const OclOrientation orientations[] = {
  [GST_VIDEO_ORIENTATION_IDENTITY] = OCL_ORIENTATION_UPRIGHT,
  [GST_VIDEO_ORIENTATION_90R] = OCL_ORIENTATION_MIRROR_Y | OCL_ORIENTATION_TRANSPOSE,
  [GST_VIDEO_ORIENTATION_180] = OCL_ORIENTATION_MIRROR_X | OCL_ORIENTATION_MIRROR_Y,
  [GST_VIDEO_ORIENTATION_90L] = OCL_ORIENTATION_MIRROR_X | OCL_ORIENTATION_TRANSPOSE,
  [GST_VIDEO_ORIENTATION_HORIZ] = OCL_ORIENTATION_MIRROR_X,
  [GST_VIDEO_ORIENTATION_VERT] = OCL_ORIENTATION_MIRROR_Y,
  [GST_VIDEO_ORIENTATION_UL_LR] = OCL_ORIENTATION_TRANSPOSE,
  [GST_VIDEO_ORIENTATION_UR_LL] =
      OCL_ORIENTATION_MIRROR_X | OCL_ORIENTATION_MIRROR_Y | OCL_ORIENTATION_TRANSPOSE,
};

static gboolean
parse_orientation (GstEvent *event, OclOrientation *orientation)
{
  GstVideoOrientationMethod method;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (!gst_video_orientation_from_tag (tags, &method) || method >= G_N_ELEMENTS (orientations))
    return FALSE;
  *orientation = orientations[method];
  return TRUE;
}

static gboolean
has_sent_orientation (GstPad *srcpad, OclOrientation orientation)
{
  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (srcpad, GST_EVENT_TAG, i);
    OclOrientation sent;

    if (event == NULL)
      return FALSE;
    if (parse_orientation (event, &sent) && sent == orientation)
      return TRUE;
  }
}

static gboolean
turns_frames (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  GParamSpec *spec = element != NULL
      ? g_object_class_find_property (G_OBJECT_GET_CLASS (element), "video-direction")
      : NULL;

  if (spec != NULL && spec->value_type == GST_TYPE_VIDEO_ORIENTATION_METHOD)
    g_object_get (element, "video-direction", &method, NULL);
  return method != GST_VIDEO_ORIENTATION_IDENTITY;
}

/* The sink pad that feeds @srcpad, or NULL. */
static GstPad *
get_feeding_pad (GstPad *srcpad)
{
  GstIterator *links = gst_pad_iterate_internal_links (srcpad);
  g_auto (GValue) link = G_VALUE_INIT;

  if (links == NULL)
    return NULL;

  gboolean is_found = gst_iterator_next (links, &link) == GST_ITERATOR_OK;
  gst_iterator_free (links);
  return is_found ? g_value_dup_object (&link) : NULL;
}

/* Whether the tag has come through an element that turns frames. videoflip passes the tag on as it
 * is: always with a fixed direction, and in GStreamer 1.22 with video-direction=auto too. */
static gboolean
is_turned_upstream (GstPad *sinkpad, OclOrientation orientation)
{
  g_autoptr (GstPad) source = gst_pad_get_peer (sinkpad);

  for (guint i = 0; source != NULL && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) sink = get_feeding_pad (source);

    gst_object_unref (source);
    source = sink != NULL ? gst_pad_get_peer (sink) : NULL;
    if (source != NULL && turns_frames (sink) && has_sent_orientation (source, orientation))
      return TRUE;
  }
  return FALSE;
}

static void
watch_tags (GstOclVisionOrientation *self, GstPad *sinkpad, GstEvent *event)
{
  OclOrientation orientation;
  GstTagList *tags;

  /* A list without the tag, such as an update of the bit rate, changes nothing. */
  if (!parse_orientation (event, &orientation))
    return;
  if (orientation != OCL_ORIENTATION_UPRIGHT && is_turned_upstream (sinkpad, orientation))
    orientation = OCL_ORIENTATION_UPRIGHT;

  gst_event_parse_tag (event, &tags);
  if (gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_GLOBAL) {
    self->global = orientation;
    if (self->has_stream_tag)
      return;
  } else {
    self->has_stream_tag = TRUE;
  }
  self->current = orientation;
}

void
gst_ocl_vision_orientation_watch_event (
    GstOclVisionOrientation *self, GstPad *sinkpad, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    watch_tags (self, sinkpad, event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    guint group_id = GST_GROUP_ID_INVALID;

    /* A global tag holds for all the streams of one file, which make a group. */
    gst_event_parse_group_id (event, &group_id);
    OclOrientation global = group_id == self->group_id ? self->global : OCL_ORIENTATION_UPRIGHT;
    *self = (GstOclVisionOrientation){ global, global, FALSE, group_id };
  }
}
