/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-visionevents
 * @title: visionevents
 *
 * Says what happens to a tracker's objects: they appear and leave, enter and exit zones, cross
 * lines, stop and move. Each #GstOclVisionEvent is posted as an element message and attached to the
 * frame, as are the zones and lines with their counts (#GstOclVisionPlace).
 *
 * |[
 * gst-launch-1.0 -q filesrc location=street.mp4 ! decodebin ! videoconvert ! patchmatchflow \
 *     ! visiondetect model-file=yolox_nano inference-interval=5 classes=person ! flowtrack \
 *     ! visionevents lines="gate:50%,0 50%,100%" snapshot-location="{type}-{id}.jpg" \
 *     ! visionjsonenc only-events=true ! fdsink
 * ]|
 */
#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisioncrop.h"
#include "gst/common/gstoclvisionfeed.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionfilepattern.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionorientation.h"
#include "gst/common/gstoclvisionreport.h"
#include "gst/common/gstoclvisionscene.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "gst/elements/gstoclvisionelements.h"

GST_DEBUG_CATEGORY_STATIC (vision_events_debug);
#define GST_CAT_DEFAULT vision_events_debug

/* The defaults are those of flowtrack. */
#define DEFAULT_FORGET_TIME 3.0f
#define DEFAULT_STATIONARY_TIME 2.0f
#define MAX_SECONDS 86400.0f

/* The first three are texts, and the first two in the order of OclPlaceKind. */
enum
{
  PROP_ZONES = 1,
  PROP_LINES,
  PROP_SNAPSHOT_LOCATION,
  PROP_COUNTS,
  PROP_TRUST_IDS,
  PROP_FORGET_TIME,
  PROP_STATIONARY_TIME,
};
#define N_TEXTS (PROP_SNAPSHOT_LOCATION + 1)

G_DECLARE_FINAL_TYPE (GstVisionEvents, gst_vision_events, GST, VISION_EVENTS, GstBaseTransform)

struct _GstVisionEvents
{
  GstBaseTransform parent;

  /* Under the object lock. */
  gchar *texts[N_TEXTS];
  gboolean is_changed[N_TEXTS];
  gboolean trust_ids;
  gfloat forget_time, stationary_time;
  GstOclVisionScene *scene; /* it outlasts a run, for its counts */

  gchar *accepted[N_TEXTS]; /* the texts that are in force */
  GstVideoInfo info;
  GstOclVisionOrientation orientation;
  guint64 frame;
  gboolean is_broken_off, warned_of_tracker;

  /* Of the last frame */
  GstClockTime pts;
  guint width, height;
};

G_DEFINE_FINAL_TYPE (GstVisionEvents, gst_vision_events, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (
    visionevents, "visionevents", GST_RANK_NONE, gst_vision_events_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));

static void
gst_vision_events_warn_of_unseen (GstVisionEvents *self, const GArray *places)
{
  for (guint i = 0; self->width > 0 && i < places->len; i++) {
    const OclPlace *place = &g_array_index (places, OclPlace, i);
    const OclBounds bounds = ocl_place_get_bounds (place);

    if (bounds.right <= 0 || bounds.bottom <= 0 || bounds.left >= (gfloat) self->width ||
        bounds.top >= (gfloat) self->height)
      GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
          ("\"%s\" lies outside the frame, which is %ux%u. Coordinates with %% suit any size.",
              place->name, self->width, self->height),
          (NULL));
  }
}

static gboolean
gst_vision_events_apply_text (GstVisionEvents *self, guint id, const gchar *text, GError **error)
{
  if (id == PROP_SNAPSHOT_LOCATION) {
    const gboolean is_set = text != NULL && *text != '\0';
    g_autofree gchar *example =
        is_set ? gst_ocl_vision_file_pattern_expand ("snapshot-location", text, NULL, error) : NULL;

    if (is_set && example == NULL)
      return FALSE;
    gst_ocl_vision_scene_set_snapshot_pattern (self->scene, is_set ? text : NULL);
    return TRUE;
  }

  const OclPlaceKind kind = id - PROP_ZONES;
  g_autoptr (GArray) places =
      ocl_places_parse (kind, text, (gint) self->width, (gint) self->height, error);

  if (places == NULL)
    return FALSE;
  gst_vision_events_warn_of_unseen (self, places);
  gst_ocl_vision_scene_set_places (self->scene, kind, places);
  return TRUE;
}

/* A wrong text is an error, unless an earlier one has worked on a frame and can stay. */
static gboolean
gst_vision_events_apply_texts (GstVisionEvents *self, gboolean is_resized)
{
  for (guint id = PROP_ZONES; id < N_TEXTS; id++) {
    g_autoptr (GError) error = NULL;

    GST_OBJECT_LOCK (self);
    const gboolean is_changed = self->is_changed[id];
    g_autofree gchar *text = is_changed ? g_strdup (self->texts[id]) : NULL;
    self->is_changed[id] = FALSE;
    GST_OBJECT_UNLOCK (self);

    if (is_changed && gst_vision_events_apply_text (self, id, text, &error)) {
      g_free (self->accepted[id]);
      self->accepted[id] = g_steal_pointer (&text);
      continue;
    }
    if (error != NULL && self->frame > 0) {
      gst_ocl_vision_post_failure (
          GST_ELEMENT (self), GST_MESSAGE_WARNING, error, "\nThe earlier value stays in force.");
      g_clear_error (&error);
    }
    if (error != NULL ||
        (is_resized && !gst_vision_events_apply_text (self, id, self->accepted[id], &error))) {
      gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_ERROR, error, NULL);
      return FALSE;
    }
  }
  return TRUE;
}

/* Attaches the events that are ready to @buffer, and posts them. Returns whether there are any. */
static gboolean
gst_vision_events_deliver (GstVisionEvents *self, GstBuffer *buffer, gboolean wait)
{
  g_autoptr (GPtrArray) events = gst_ocl_vision_scene_take_events (self->scene, wait);

  for (guint i = 0; i < events->len; i++) {
    GstStructure *report =
        gst_ocl_vision_report_new_empty (GST_BASE_TRANSFORM (self), buffer, self->frame);

    gst_ocl_vision_event_describe (events->pdata[i], report);
    GST_DEBUG_OBJECT (self, "%" GST_PTR_FORMAT, report);
    gst_buffer_add_ocl_vision_event (buffer, events->pdata[i]);
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), report));
  }
  return events->len > 0;
}

/* Has all objects leave. Returns an empty buffer with the last events, or NULL if there are none.
 */
static GstBuffer *
gst_vision_events_finish (GstVisionEvents *self)
{
  g_autoptr (GstBuffer) last = gst_buffer_new ();

  GST_BUFFER_PTS (last) = self->pts;
  gst_ocl_vision_scene_end (self->scene);
  gst_ocl_vision_feed_publish (GST_ELEMENT (self), (GstOclVisionNews){ GST_OCL_VISION_NEWS_END });
  return gst_vision_events_deliver (self, last, TRUE) ? g_steal_pointer (&last) : NULL;
}

static GstClockTime
gst_vision_events_get_elapsed (GstVisionEvents *self, GstBuffer *buffer)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);

  if (GST_CLOCK_TIME_IS_VALID (pts) && GST_CLOCK_TIME_IS_VALID (self->pts) && pts != self->pts)
    return MAX (pts, self->pts) - MIN (pts, self->pts);
  return (GstClockTime) ((gdouble) gst_ocl_vision_get_frame_duration (&self->info, buffer) *
      GST_SECOND);
}

static void
gst_vision_events_announce (GstVisionEvents *self, GstBuffer *buffer, guint triggers)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  const GstClockTime time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
      : GST_CLOCK_TIME_NONE;

  /* A frame outside the segment is not shown, and is in no clip. */
  if (GST_CLOCK_TIME_IS_VALID (time) || !GST_BUFFER_PTS_IS_VALID (buffer))
    gst_ocl_vision_feed_publish (
        GST_ELEMENT (self), (GstOclVisionNews){ GST_OCL_VISION_NEWS_FRAME, time, triggers });
}

static GstFlowReturn
gst_vision_events_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstVisionEvents *self = GST_VISION_EVENTS (base);
  GstOclVisionSceneFrame frame = {
    .info = &self->info,
    .buffer = buffer,
    .orientation = self->orientation.current,
    .elapsed = gst_vision_events_get_elapsed (self, buffer),
    .follows_break = self->is_broken_off,
  };

  gst_ocl_vision_get_visible_size (&self->info, buffer, &frame.width, &frame.height);
  if (frame.width == 0 || frame.height == 0 || frame.width > G_MAXINT || frame.height > G_MAXINT)
    return GST_FLOW_OK;

  GST_OBJECT_LOCK (self);
  frame.trust_ids = self->trust_ids;
  frame.params.forget_time = (guint64) ((gdouble) self->forget_time * GST_SECOND);
  frame.params.stationary_time = (guint64) ((gdouble) self->stationary_time * GST_SECOND);
  GST_OBJECT_UNLOCK (self);

  const gboolean is_resized = frame.width != self->width || frame.height != self->height;

  gst_ocl_vision_scene_begin_frame (self->scene, &frame, is_resized);
  self->width = frame.width;
  self->height = frame.height;
  self->pts = GST_BUFFER_PTS (buffer);
  self->is_broken_off = FALSE;
  if (!gst_vision_events_apply_texts (self, is_resized))
    return GST_FLOW_ERROR;

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), buffer);
  gst_vision_events_announce (self, buffer, gst_ocl_vision_scene_watch (self->scene, &frame));
  if (gst_ocl_vision_scene_lacks_tracker (self->scene) && !self->warned_of_tracker) {
    self->warned_of_tracker = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("The frames have regions that no tracker follows, so they cause no events. Put flowtrack "
         "before visionevents, or set trust-ids=true if their ids last from frame to frame."),
        (NULL));
  }

  /* A camera does not wait for snapshots. A file does, so that its events are always the same. So
   * does a new stream, whose tracker may use the old ids again. */
  gst_vision_events_deliver (
      self, buffer, !gst_ocl_vision_source_is_live (base, self->frame) || frame.follows_break);
  self->frame++;
  return GST_FLOW_OK;
}

static gboolean
gst_vision_events_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVisionEvents *self = GST_VISION_EVENTS (base);

  gst_ocl_vision_orientation_watch_event (&self->orientation, base->sinkpad, event);
  if (gst_ocl_vision_event_is_break (event, &base->segment))
    self->is_broken_off = TRUE;
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_ocl_vision_feed_publish (
        GST_ELEMENT (self), (GstOclVisionNews){ GST_OCL_VISION_NEWS_RESTART });
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    g_autoptr (GstBuffer) last = gst_vision_events_finish (self);

    if (last != NULL)
      gst_pad_push_event (base->srcpad, gst_ocl_vision_last_results_new (last));
  }
  return GST_BASE_TRANSFORM_CLASS (gst_vision_events_parent_class)->sink_event (base, event);
}

static gboolean
gst_vision_events_set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  return gst_video_info_from_caps (&GST_VISION_EVENTS (base)->info, input);
}

static gboolean
gst_vision_events_start (GstBaseTransform *base)
{
  GstVisionEvents *self = GST_VISION_EVENTS (base);

  GST_OBJECT_LOCK (self);
  gst_ocl_vision_scene_free (self->scene);
  self->scene = gst_ocl_vision_scene_new (GST_ELEMENT (self));
  for (guint id = PROP_ZONES; id < N_TEXTS; id++)
    self->is_changed[id] = TRUE;
  GST_OBJECT_UNLOCK (self);

  self->orientation = (GstOclVisionOrientation){ 0 };
  self->frame = self->width = self->height = 0;
  self->pts = GST_CLOCK_TIME_NONE;
  self->warned_of_tracker = FALSE;
  gst_ocl_vision_feed_publish (
      GST_ELEMENT (self), (GstOclVisionNews){ GST_OCL_VISION_NEWS_RESTART });
  return gst_vision_events_apply_texts (self, FALSE);
}

static gboolean
gst_vision_events_stop (GstBaseTransform *base)
{
  GstBuffer *last = gst_vision_events_finish (GST_VISION_EVENTS (base));

  gst_clear_buffer (&last);
  return TRUE;
}

static void
gst_vision_events_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstVisionEvents *self = GST_VISION_EVENTS (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_ZONES:
    case PROP_LINES:
    case PROP_SNAPSHOT_LOCATION:
      g_free (self->texts[id]);
      self->texts[id] = g_value_dup_string (value);
      self->is_changed[id] = TRUE;
      break;
    case PROP_TRUST_IDS:
      self->trust_ids = g_value_get_boolean (value);
      break;
    case PROP_FORGET_TIME:
      self->forget_time = g_value_get_float (value);
      break;
    case PROP_STATIONARY_TIME:
      self->stationary_time = g_value_get_float (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_vision_events_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVisionEvents *self = GST_VISION_EVENTS (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_ZONES:
    case PROP_LINES:
    case PROP_SNAPSHOT_LOCATION:
      g_value_set_string (value, self->texts[id]);
      break;
    case PROP_COUNTS:
      g_value_take_boxed (value, gst_ocl_vision_scene_get_counts (self->scene));
      break;
    case PROP_TRUST_IDS:
      g_value_set_boolean (value, self->trust_ids);
      break;
    case PROP_FORGET_TIME:
      g_value_set_float (value, self->forget_time);
      break;
    case PROP_STATIONARY_TIME:
      g_value_set_float (value, self->stationary_time);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_vision_events_finalize (GObject *object)
{
  GstVisionEvents *self = GST_VISION_EVENTS (object);

  for (guint id = PROP_ZONES; id < N_TEXTS; id++) {
    g_free (self->texts[id]);
    g_free (self->accepted[id]);
  }
  gst_ocl_vision_scene_free (self->scene);
  G_OBJECT_CLASS (gst_vision_events_parent_class)->finalize (object);
}

static void
gst_vision_events_install_properties (GObjectClass *object_class)
{
  const GParamFlags flags = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;

  g_object_class_install_property (object_class, PROP_ZONES,
      g_param_spec_string ("zones", "Zones",
          "Named polygons in pixels or %, such as \"door:10,10 200,10 200,300;drive:...\"", NULL,
          flags));
  g_object_class_install_property (object_class, PROP_LINES,
      g_param_spec_string ("lines", "Lines",
          "Named segments in pixels or %, such as \"gate:400,0 400,100%;kerb:...\"", NULL, flags));
  g_object_class_install_property (object_class, PROP_SNAPSHOT_LOCATION,
      g_param_spec_string ("snapshot-location", "Snapshot location",
          "The JPEG file for each object's best picture, with the fields {id} or %d, {type}, "
          "{zone}, {date} and {time}",
          NULL, flags));
  g_object_class_install_property (object_class, PROP_COUNTS,
      g_param_spec_boxed ("counts", "Counts", "Totals by zone, line, direction and type",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_TRUST_IDS,
      g_param_spec_boolean ("trust-ids", "Trust ids",
          "Take the id of every region of interest to last from frame to frame", FALSE, flags));
  g_object_class_install_property (object_class, PROP_FORGET_TIME,
      g_param_spec_float ("forget-time", "Time to forget",
          "With other trackers than flowtrack, after how many seconds a missing object has left", 0,
          MAX_SECONDS, DEFAULT_FORGET_TIME, flags));
  g_object_class_install_property (object_class, PROP_STATIONARY_TIME,
      g_param_spec_float ("stationary-time", "Time to be stationary",
          "With other trackers than flowtrack, after how many seconds in one place an object has "
          "stopped",
          0.1f, MAX_SECONDS, DEFAULT_STATIONARY_TIME, flags));
}

static void
gst_vision_events_class_init (GstVisionEventsClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_vision_events_set_property;
  object_class->get_property = gst_vision_events_get_property;
  object_class->finalize = gst_vision_events_finalize;
  gst_vision_events_install_properties (object_class);

  GST_DEBUG_CATEGORY_INIT (vision_events_debug, "visionevents", 0, "Events of tracked objects");
  gst_element_class_set_static_metadata (element_class, "Vision events", "Filter/Analyzer/Video",
      "Reports and counts objects that appear, enter zones, cross lines and leave",
      GST_OCL_VISION_AUTHOR);
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);

  transform_class->start = gst_vision_events_start;
  transform_class->stop = gst_vision_events_stop;
  transform_class->set_caps = gst_vision_events_set_caps;
  transform_class->sink_event = gst_vision_events_sink_event;
  transform_class->transform_ip = gst_vision_events_transform_ip;
}

static void
gst_vision_events_init (GstVisionEvents *self)
{
  self->scene = gst_ocl_vision_scene_new (GST_ELEMENT (self));
  gst_ocl_vision_feed_install (GST_ELEMENT (self));
}
