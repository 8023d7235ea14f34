/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-eventgate
 * @title: eventgate
 *
 * Lets encoded video through only around the events of a `visionevents` on another branch, and can
 * write each such clip to a file. A clip starts at a key frame, and nothing is encoded again.
 *
 * Like a queue, the gate has a thread of its own. It keeps each frame until the analysis has got
 * far enough to tell whether the frame is needed, and never makes the tee wait for that.
 *
 * |[
 * gst-launch-1.0 -e filesrc location=street.mp4 ! parsebin ! tee name=t \
 *     t. ! eventgate pre-roll=3 post-roll=5 location=clip-%03d.mkv ! fakesink \
 *     t. ! queue ! decodebin ! videoconvert ! patchmatchflow ! motionregions \
 *        ! visionevents ! fakesink
 * ]|
 */
#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionfeed.h"
#include "gst/common/gstoclvisionfilepattern.h"
#include "gst/common/gstoclvisionpreroll.h"
#include "gst/common/gstoclvisionrecorder.h"
#include "gst/elements/gstoclvisionelements.h"

#include <gst/video/video.h>

GST_DEBUG_CATEGORY_STATIC (event_gate_debug);
#define GST_CAT_DEFAULT event_gate_debug

#define DEFAULT_PRE_ROLL 3.0
#define DEFAULT_POST_ROLL 5.0
#define DEFAULT_TRIGGERS (GST_OCL_VISION_TRIGGER_ACTIVITY - 1)
#define DEFAULT_MAX_DURATION 600.0
#define MAX_SECONDS 86400.0

/* Half a minute of a 4K camera at 16 Mbit/s. */
#define DEFAULT_MAX_SIZE_BYTES (64 << 20)

enum
{
  PROP_PRE_ROLL = 1,
  PROP_POST_ROLL,
  PROP_TRIGGERS,
  PROP_MAX_SIZE_BYTES,
  PROP_EVENTS_FROM,
  PROP_LOCATION,
  PROP_MAX_DURATION,
};

G_DECLARE_FINAL_TYPE (GstEventGate, gst_event_gate, GST, EVENT_GATE, GstElement)

struct _GstEventGate
{
  GstElement parent;
  GstPad *sinkpad, *srcpad;
  GstElement *analyser;
  gboolean needs_gap;

  GMutex lock;
  GCond changed;
  /* Under that lock. */
  GstOclVisionBacklog backlog;
  GstFlowReturn flow;
  guint triggers;
  gchar *events_from, *location;
  gdouble max_duration;

  /* For the analyser's thread */
  gboolean warned_of_timestamps;

  /* For the sink pad's thread */
  GstSegment segment;

  /* For the source pad's thread */
  GstOclVisionRecorder recorder;
  GstCaps *caps;
  gboolean warned_of_overflow;
};

G_DEFINE_FINAL_TYPE (GstEventGate, gst_event_gate, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE (eventgate, "eventgate", GST_RANK_NONE, gst_event_gate_get_type ())

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

static GType
get_triggers_type (void)
{
  static const GFlagsValue values[] = {
    { 1u << GST_OCL_VISION_EVENT_APPEAR, "An object appears", "appear" },
    { 1u << GST_OCL_VISION_EVENT_LEAVE, "An object leaves", "leave" },
    { 1u << GST_OCL_VISION_EVENT_ENTER, "An object enters a zone", "enter" },
    { 1u << GST_OCL_VISION_EVENT_EXIT, "An object exits a zone", "exit" },
    { 1u << GST_OCL_VISION_EVENT_CROSS, "An object crosses a line", "cross" },
    { 1u << GST_OCL_VISION_EVENT_STOP, "An object stops", "stop" },
    { 1u << GST_OCL_VISION_EVENT_MOVE, "An object moves again", "move" },
    { GST_OCL_VISION_TRIGGER_ACTIVITY, "Each frame with an object that has not stopped",
        "activity" },
    { 0 },
  };
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_flags_register_static ("GstEventGateTriggers", values));
  return type;
}

static void
gst_event_gate_hear (const GstOclVisionNews *news, gpointer user_data)
{
  GstEventGate *self = user_data;

  if (news->kind == GST_OCL_VISION_NEWS_FRAME && !GST_CLOCK_TIME_IS_VALID (news->running_time) &&
      !self->warned_of_timestamps) {
    self->warned_of_timestamps = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("Clips may be misplaced or missing: visionevents gets frames without timestamps. Give "
         "the stream timestamps before the tee, for example with do-timestamp=true on its source."),
        (NULL));
  }

  g_mutex_lock (&self->lock);
  switch (news->kind) {
    case GST_OCL_VISION_NEWS_FRAME:
      gst_ocl_vision_backlog_advance (
          &self->backlog, news->running_time, (news->triggers & self->triggers) != 0);
      break;
    case GST_OCL_VISION_NEWS_RESTART:
      gst_ocl_vision_backlog_clear_analysis (&self->backlog);
      break;
    case GST_OCL_VISION_NEWS_END:
      gst_ocl_vision_backlog_end_analysis (&self->backlog);
      break;
  }
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

static void
gst_event_gate_set_flow (GstEventGate *self, GstFlowReturn flow)
{
  g_mutex_lock (&self->lock);
  self->flow = flow;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

/* The flag and the event are where multifilesink, for one, starts its next file. */
static GstFlowReturn
gst_event_gate_pass_frame (GstEventGate *self, const GstOclVisionBacklogItem *frame)
{
  GstBuffer *buffer = GST_BUFFER (frame->object);

  if (self->caps == NULL) {
    gst_buffer_unref (buffer);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  if (gst_ocl_vision_recorder_add (&self->recorder, frame, self->caps)) {
    GST_INFO_OBJECT (self, "a clip starts at %" GST_STIME_FORMAT, GST_STIME_ARGS (frame->pts));
    buffer = gst_buffer_make_writable (buffer);
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
    gst_pad_push_event (self->srcpad,
        gst_video_event_new_downstream_force_key_unit (GST_BUFFER_PTS (buffer), GST_CLOCK_TIME_NONE,
            (GstClockTime) MAX (frame->pts, 0), TRUE, (guint) self->recorder.number));
  }
  return gst_pad_push (self->srcpad, buffer);
}

static void
gst_event_gate_pass_event (GstEventGate *self, GstEvent *event)
{
  GstEvent *gap = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT && self->needs_gap) {
    const GstSegment *segment;

    gst_event_parse_segment (event, &segment);
    gap = gst_event_new_gap (segment->start, 0);
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    GstCaps *caps;

    gst_event_parse_caps (event, &caps);
    gst_caps_replace (&self->caps, caps);
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    gst_ocl_vision_recorder_end_clip (&self->recorder);
  gst_pad_push_event (self->srcpad, event);
  if (gap != NULL)
    gst_pad_push_event (self->srcpad, gap);
}

static void
gst_event_gate_warn_of_overflow (GstEventGate *self)
{
  if (!self->warned_of_overflow)
    GST_ELEMENT_WARNING (self, RESOURCE, NO_SPACE_LEFT,
        ("Clips may lack their start: max-size-bytes does not hold the pre-roll, the time between "
         "key frames and the delay of the analysis. Raise it, or shorten one of those."),
        (NULL));
  self->warned_of_overflow = TRUE;
}

static void
gst_event_gate_loop (gpointer user_data)
{
  GstEventGate *self = user_data;
  GstOclVisionVerdict verdict = GST_OCL_VISION_VERDICT_WAIT;
  GstOclVisionBacklogItem item;
  GstFlowReturn flow = GST_FLOW_OK;

  g_mutex_lock (&self->lock);
  while (self->flow == GST_FLOW_OK &&
      (verdict = gst_ocl_vision_backlog_pop (&self->backlog, &item)) == GST_OCL_VISION_VERDICT_WAIT)
    g_cond_wait (&self->changed, &self->lock);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  if (verdict == GST_OCL_VISION_VERDICT_WAIT) {
    gst_pad_pause_task (self->srcpad);
  } else if (verdict != GST_OCL_VISION_VERDICT_PASS) {
    gst_mini_object_unref (item.object);
    gst_ocl_vision_recorder_end_clip (&self->recorder);
    if (verdict == GST_OCL_VISION_VERDICT_OVERFLOW)
      gst_event_gate_warn_of_overflow (self);
  } else if (GST_IS_EVENT (item.object)) {
    gst_event_gate_pass_event (self, GST_EVENT (item.object));
  } else {
    flow = gst_event_gate_pass_frame (self, &item);
  }

  if (flow == GST_FLOW_OK)
    return;
  gst_event_gate_set_flow (self, flow);
  /* Upstream may have ended already, and a tee does not pass on that one branch is unlinked. */
  if (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  if (flow != GST_FLOW_FLUSHING)
    gst_event_gate_pass_event (self, gst_event_new_eos ());
}

/* A full backlog always has a verdict, so this waits for downstream and never for the analysis. */
static GstFlowReturn
gst_event_gate_enqueue (GstEventGate *self, GstMiniObject *object)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  if (self->flow != GST_FLOW_OK) {
    gst_mini_object_unref (object);
    return self->flow;
  }
  gst_ocl_vision_backlog_push (&self->backlog, object, &self->segment);
  g_cond_broadcast (&self->changed);
  while (self->flow == GST_FLOW_OK && gst_ocl_vision_backlog_is_full (&self->backlog))
    g_cond_wait (&self->changed, &self->lock);
  return self->flow;
}

static GstFlowReturn
gst_event_gate_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstEventGate *self = GST_EVENT_GATE (parent);
  g_autoptr (GstBuffer) frame = buffer;

  if (self->segment.format != GST_FORMAT_TIME) {
    GST_ELEMENT_ERROR (self, STREAM, FORMAT,
        ("eventgate needs frames with timestamps. Put parsebin before the tee."), (NULL));
    return GST_FLOW_ERROR;
  }
  /* A camera or a hardware encoder has only a few buffers, and needs them back. */
  return gst_event_gate_enqueue (self,
      GST_MINI_OBJECT (
          frame->pool != NULL ? gst_buffer_copy_deep (frame) : g_steal_pointer (&frame)));
}

/* Call while the source pad's task is not running. */
static void
gst_event_gate_reset (GstEventGate *self)
{
  gst_ocl_vision_recorder_end_clip (&self->recorder);
  g_mutex_lock (&self->lock);
  gst_ocl_vision_backlog_clear_items (&self->backlog);
  g_mutex_unlock (&self->lock);
}

static gboolean
gst_event_gate_start_task (GstEventGate *self)
{
  gst_event_gate_set_flow (self, GST_FLOW_OK);
  return gst_pad_start_task (self->srcpad, gst_event_gate_loop, self, NULL);
}

/* Caps and the like may have been among the flushed items, and upstream does not repeat them. */
static gboolean
requeue_sticky_event (GstPad *pad, GstEvent **event, gpointer self)
{
  gst_event_gate_enqueue (self, GST_MINI_OBJECT (gst_event_ref (*event)));
  return TRUE;
}

static gboolean
gst_event_gate_sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstEventGate *self = GST_EVENT_GATE (parent);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      gst_pad_push_event (self->srcpad, event);
      gst_event_gate_set_flow (self, GST_FLOW_FLUSHING);
      return gst_pad_pause_task (self->srcpad);
    case GST_EVENT_FLUSH_STOP:
      gst_event_gate_set_flow (self, GST_FLOW_FLUSHING);
      gst_pad_pause_task (self->srcpad);
      gst_event_gate_reset (self);
      gst_pad_push_event (self->srcpad, event);
      if (GST_PAD_IS_ACTIVE (self->srcpad) && gst_event_gate_start_task (self))
        gst_pad_sticky_events_foreach (pad, requeue_sticky_event, self);
      return TRUE;
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      break;
    default:
      break;
  }
  if (!GST_EVENT_IS_SERIALIZED (event))
    return gst_pad_push_event (self->srcpad, event);
  return gst_event_gate_enqueue (self, GST_MINI_OBJECT (event)) == GST_FLOW_OK;
}

/* Serialised queries would have to wait behind the backlog, which holds nothing of upstream's. */
static gboolean
gst_event_gate_sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_IS_SERIALIZED (query))
    return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN ||
        GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION;
  return gst_pad_query_default (pad, parent, query);
}

static gboolean
gst_event_gate_activate_src (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstEventGate *self = GST_EVENT_GATE (parent);

  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  if (active)
    return gst_event_gate_start_task (self);
  gst_event_gate_set_flow (self, GST_FLOW_FLUSHING);
  return gst_pad_stop_task (pad);
}

static gboolean
gst_event_gate_start (GstEventGate *self, GError **error)
{
  g_mutex_lock (&self->lock);
  g_autofree gchar *name = g_strdup (self->events_from);
  g_free (self->recorder.pattern);
  self->recorder = (GstOclVisionRecorder){ GST_ELEMENT (self),
    g_strcmp0 (self->location, "") > 0 ? g_strdup (self->location) : NULL,
    (GstClockTimeDiff) (self->max_duration * GST_SECOND) };
  gst_ocl_vision_backlog_clear_analysis (&self->backlog);
  g_mutex_unlock (&self->lock);

  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  self->warned_of_overflow = self->warned_of_timestamps = FALSE;
  if (self->recorder.pattern != NULL) {
    g_autofree gchar *example =
        gst_ocl_vision_file_pattern_expand ("location", self->recorder.pattern, NULL, error);

    if (example == NULL || !gst_ocl_vision_clip_check_name (self->recorder.pattern, error))
      return FALSE;
  }

  self->analyser = gst_ocl_vision_feed_find (GST_ELEMENT (self), name, error);
  if (self->analyser == NULL)
    return FALSE;
  GST_INFO_OBJECT (self, "listening to %" GST_PTR_FORMAT, self->analyser);
  gst_ocl_vision_feed_subscribe (self->analyser, gst_event_gate_hear, self);
  return TRUE;
}

static void
gst_event_gate_stop (GstEventGate *self)
{
  if (self->analyser != NULL)
    gst_ocl_vision_feed_unsubscribe (self->analyser, self);
  gst_clear_object (&self->analyser);
  gst_event_gate_reset (self);
  gst_clear_caps (&self->caps);
}

static GstStateChangeReturn
gst_event_gate_change_state (GstElement *element, GstStateChange transition)
{
  GstEventGate *self = GST_EVENT_GATE (element);
  const gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  g_autoptr (GError) error = NULL;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    self->needs_gap = gst_ocl_vision_waive_preroll (self->srcpad);
  if (starts && !gst_event_gate_start (self, &error)) {
    gst_ocl_vision_post_failure (element, GST_MESSAGE_ERROR, error, NULL);
    return GST_STATE_CHANGE_FAILURE;
  }

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_event_gate_parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starts && result == GST_STATE_CHANGE_FAILURE))
    gst_event_gate_stop (self);
  return result;
}

static void
gst_event_gate_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstEventGate *self = GST_EVENT_GATE (object);

  g_mutex_lock (&self->lock);
  switch (id) {
    case PROP_PRE_ROLL:
      self->backlog.pre_roll = (GstClockTimeDiff) (g_value_get_double (value) * GST_SECOND + 0.5);
      break;
    case PROP_POST_ROLL:
      self->backlog.post_roll = (GstClockTimeDiff) (g_value_get_double (value) * GST_SECOND + 0.5);
      break;
    case PROP_TRIGGERS:
      self->triggers = g_value_get_flags (value);
      break;
    case PROP_MAX_SIZE_BYTES:
      self->backlog.max_bytes = g_value_get_uint (value);
      break;
    case PROP_EVENTS_FROM:
      g_free (self->events_from);
      self->events_from = g_value_dup_string (value);
      break;
    case PROP_LOCATION:
      g_free (self->location);
      self->location = g_value_dup_string (value);
      break;
    case PROP_MAX_DURATION:
      self->max_duration = g_value_get_double (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

static void
gst_event_gate_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstEventGate *self = GST_EVENT_GATE (object);

  g_mutex_lock (&self->lock);
  switch (id) {
    case PROP_PRE_ROLL:
      g_value_set_double (value, (gdouble) self->backlog.pre_roll / GST_SECOND);
      break;
    case PROP_POST_ROLL:
      g_value_set_double (value, (gdouble) self->backlog.post_roll / GST_SECOND);
      break;
    case PROP_TRIGGERS:
      g_value_set_flags (value, self->triggers);
      break;
    case PROP_MAX_SIZE_BYTES:
      g_value_set_uint (value, (guint) self->backlog.max_bytes);
      break;
    case PROP_EVENTS_FROM:
      g_value_set_string (value, self->events_from);
      break;
    case PROP_LOCATION:
      g_value_set_string (value, self->location);
      break;
    case PROP_MAX_DURATION:
      g_value_set_double (value, self->max_duration);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  g_mutex_unlock (&self->lock);
}

static void
gst_event_gate_finalize (GObject *object)
{
  GstEventGate *self = GST_EVENT_GATE (object);

  gst_ocl_vision_backlog_clear_analysis (&self->backlog);
  g_free (self->recorder.pattern);
  g_free (self->events_from);
  g_free (self->location);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  G_OBJECT_CLASS (gst_event_gate_parent_class)->finalize (object);
}

static void
gst_event_gate_install_properties (GObjectClass *object_class)
{
  const GParamFlags live = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;
  const GParamFlags ready =
      G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | G_PARAM_CONSTRUCT | GST_PARAM_MUTABLE_READY;

  g_object_class_install_property (object_class, PROP_PRE_ROLL,
      g_param_spec_double ("pre-roll", "Pre-roll",
          "Seconds of video before an event, and more back to a key frame", 0, MAX_SECONDS,
          DEFAULT_PRE_ROLL, live));
  g_object_class_install_property (object_class, PROP_POST_ROLL,
      g_param_spec_double ("post-roll", "Post-roll", "Seconds of video after an event", 0,
          MAX_SECONDS, DEFAULT_POST_ROLL, live));
  g_object_class_install_property (object_class, PROP_TRIGGERS,
      g_param_spec_flags ("triggers", "Triggers", "The events that open the gate",
          get_triggers_type (), DEFAULT_TRIGGERS, live));
  g_object_class_install_property (object_class, PROP_MAX_SIZE_BYTES,
      g_param_spec_uint ("max-size-bytes", "Maximum size",
          "The most video that is held in memory; beyond it the oldest is dropped", 1, G_MAXUINT,
          DEFAULT_MAX_SIZE_BYTES, live));
  g_object_class_install_property (object_class, PROP_EVENTS_FROM,
      g_param_spec_string ("events-from", "Events from",
          "The name of the visionevents to listen to, if there are several", NULL, ready));
  g_object_class_install_property (object_class, PROP_LOCATION,
      g_param_spec_string ("location", "Location",
          "The .mkv, .webm or .mp4 file for each clip, with the fields {id} or %d, {date} and "
          "{time}",
          NULL, ready));
  g_object_class_install_property (object_class, PROP_MAX_DURATION,
      g_param_spec_double ("max-duration", "Maximum duration",
          "Seconds after which the next key frame starts a new clip; 0 is no limit", 0, MAX_SECONDS,
          DEFAULT_MAX_DURATION, ready));
  gst_type_mark_as_plugin_api (get_triggers_type (), 0);
}

static void
gst_event_gate_class_init (GstEventGateClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  object_class->set_property = gst_event_gate_set_property;
  object_class->get_property = gst_event_gate_get_property;
  object_class->finalize = gst_event_gate_finalize;
  gst_event_gate_install_properties (object_class);

  GST_DEBUG_CATEGORY_INIT (event_gate_debug, "eventgate", 0, "Video around events");
  gst_element_class_set_static_metadata (element_class, "Event gate", "Filter/Video",
      "Lets encoded video through only around events, and records it as clips",
      GST_OCL_VISION_AUTHOR);
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);
  element_class->change_state = gst_event_gate_change_state;
}

static void
gst_event_gate_init (GstEventGate *self)
{
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->flow = GST_FLOW_FLUSHING;

  self->sinkpad = gst_pad_new_from_static_template (&sink_template, "sink");
  gst_pad_set_chain_function (self->sinkpad, gst_event_gate_chain);
  gst_pad_set_event_function (self->sinkpad, gst_event_gate_sink_event);
  gst_pad_set_query_function (self->sinkpad, gst_event_gate_sink_query);
  GST_PAD_SET_PROXY_CAPS (self->sinkpad);
  gst_element_add_pad (GST_ELEMENT (self), self->sinkpad);

  self->srcpad = gst_pad_new_from_static_template (&src_template, "src");
  gst_pad_set_activatemode_function (self->srcpad, gst_event_gate_activate_src);
  GST_PAD_SET_PROXY_CAPS (self->srcpad);
  gst_element_add_pad (GST_ELEMENT (self), self->srcpad);
}
