/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionanalyser.h"

#include "gst/base/gstoclvisionpacer.h"
#include "gst/common/gstoclvisionallocation.h"
#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisioncadence.h"
#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionframe.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionorientation.h"
#include "gst/common/gstoclvisionproperties.h"
#include "gst/common/gstoclvisionreport.h"
#include "gst/common/gstoclvisiontimeline.h"

#define GST_CAT_DEFAULT gst_ocl_vision_qos_debug

enum
{
  PROP_POST_MESSAGES = GST_OCL_VISION_PROP_LAST,
};

typedef struct
{
  GstOclVisionProcessor *processor;
  GstOclVisionPacer *pacer;

  /* Atomic */
  gint post_messages;
  gint never_drops;

  /* The streaming thread's */
  GstVideoInfo info;
  guint64 frames_taken;
  GstOclVisionCadence cadence;
  GstOclVisionOrientation orientation;
  OclRangeFollower grey;
} GstOclVisionAnalyserPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionAnalyser, gst_ocl_vision_analyser, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_ocl_vision_analyser_parent_class)
#define SUBCLASS(self) GST_OCL_VISION_ANALYSER_GET_CLASS (self)
#define PRIVATE(self) \
  ((GstOclVisionAnalyserPrivate *) gst_ocl_vision_analyser_get_instance_private ( \
      (GstOclVisionAnalyser *) (self)))
#define BINDING(self) gst_ocl_vision_processor_get_binding (PRIVATE (self)->processor)

static gboolean
call_open (gpointer self, GError **error)
{
  return SUBCLASS (self)->open == NULL || SUBCLASS (self)->open (self, error);
}

static void
call_close (gpointer self)
{
  if (SUBCLASS (self)->close != NULL)
    SUBCLASS (self)->close (self);
}

static gboolean
call_plan (gpointer self, OclStream *stream, gint width, gint height, GError **error)
{
  return SUBCLASS (self)->plan (self, stream, width, height, error);
}

static void
call_release (gpointer self)
{
  SUBCLASS (self)->release (self);
}

static void
call_add_stats (gpointer self, GstStructure *stats)
{
  if (SUBCLASS (self)->add_stats != NULL)
    SUBCLASS (self)->add_stats (self, stats);
}

static gboolean
call_analyse (gpointer self, gpointer buffer, GError **error)
{
  return SUBCLASS (self)->analyse (self, buffer, error);
}

static gboolean
gst_ocl_vision_analyser_stop (GstBaseTransform *base)
{
  gst_ocl_vision_processor_stop (PRIVATE (base)->processor);
  return TRUE;
}

static gboolean
gst_ocl_vision_analyser_start (GstBaseTransform *base)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);

  priv->frames_taken = 0;
  priv->cadence = (GstOclVisionCadence){ 0 };
  priv->orientation = (GstOclVisionOrientation){ 0 };
  priv->grey = (OclRangeFollower){ 0 };
  gst_ocl_vision_pacer_reset (priv->pacer);
  gst_video_info_init (&priv->info);
  return gst_ocl_vision_processor_start (priv->processor, SUBCLASS (base)->plans_at_start);
}

static GstStateChangeReturn
gst_ocl_vision_analyser_change_state (GstElement *element, GstStateChange transition)
{
  return gst_ocl_vision_processor_change_state (
      PRIVATE (element)->processor, transition, GST_ELEMENT_CLASS (PARENT_CLASS));
}

static void
gst_ocl_vision_analyser_set_context (GstElement *element, GstContext *context)
{
  gst_ocl_vision_processor_watch_context (PRIVATE (element)->processor, context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static gboolean
gst_ocl_vision_analyser_set_caps (GstBaseTransform *base, GstCaps *caps, GstCaps *out_caps)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;
  priv->info = info;
  return gst_ocl_vision_processor_set_size (priv->processor, info.width, info.height);
}

static GstFlowReturn
gst_ocl_vision_analyser_submit_input_buffer (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);
  GstOclVisionFollower *follower = gst_ocl_vision_processor_get_follower (priv->processor);
  GstClockTime later_time =
      gst_ocl_vision_follower_update (follower, gst_ocl_vision_pacer_get_time (priv->pacer));
  GstClockTime pts = GST_BUFFER_PTS (buffer);
  gboolean is_hopeless = !g_atomic_int_get (&priv->never_drops) &&
      gst_ocl_vision_pacer_judge (priv->pacer, buffer, later_time);
  guint64 missed =
      gst_ocl_vision_cadence_take_frame (&priv->cadence, buffer, &priv->info, &base->segment);
  GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);

  if (missed > 0) {
    gst_ocl_vision_processor_count_missed (priv->processor, missed);
    GST_INFO_OBJECT (base,
        "%" G_GUINT64_FORMAT " frames were lost upstream before the one at %" GST_TIME_FORMAT,
        missed, GST_TIME_ARGS (pts));
  }
  priv->frames_taken += flow == GST_FLOW_OK;
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED) {
    gst_ocl_vision_processor_count_drop (priv->processor);
    if (is_hopeless)
      GST_INFO_OBJECT (base,
          "dropped the frame at %" GST_TIME_FORMAT ": it would be late after %" GST_TIME_FORMAT
          " here and %" GST_TIME_FORMAT " downstream",
          GST_TIME_ARGS (pts), GST_TIME_ARGS (gst_ocl_vision_pacer_get_time (priv->pacer)),
          GST_TIME_ARGS (later_time));
    else
      GST_INFO_OBJECT (base,
          "dropped the frame at %" GST_TIME_FORMAT ": the sink's QoS says that it is late already",
          GST_TIME_ARGS (pts));
  }
  return flow;
}

static GstFlowReturn
gst_ocl_vision_analyser_prepare_output_buffer (
    GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  *output = gst_ocl_vision_frame_adopt (input);
  return *output != NULL ? GST_FLOW_OK : PARENT_CLASS->prepare_output_buffer (base, input, output);
}

static GstFlowReturn
process (GstBaseTransform *base, GstBuffer *buffer)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);
  GstOclVisionJob job = {
    .input = buffer,
    .info = &priv->info,
    .passes_input_on = TRUE,
    .run = call_analyse,
    .data = buffer,
  };

  if (gst_ocl_vision_format_needs_range (&priv->info)) {
    gst_ocl_vision_follow_range (&priv->grey, &priv->info, buffer);
    GST_CAT_LOG_OBJECT (gst_ocl_vision_upload_debug, base, "grey is scaled from %d...%d",
        priv->grey.range.black, priv->grey.range.white);
  }

  GstOclVisionOutcome outcome = gst_ocl_vision_processor_process (priv->processor, &job);

  if (outcome == GST_OCL_VISION_OUTCOME_DONE) {
    gst_ocl_vision_pacer_record (priv->pacer, job.time);
    if (g_atomic_int_get (&priv->post_messages))
      gst_ocl_vision_post_report (
          base, buffer, priv->frames_taken - 1, (guint) job.width, (guint) job.height);
  }
  return outcome == GST_OCL_VISION_OUTCOME_ERROR ? GST_FLOW_ERROR : GST_FLOW_OK;
}

static GstFlowReturn
gst_ocl_vision_analyser_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstOclVisionFollower *follower =
      gst_ocl_vision_processor_get_follower (PRIVATE (base)->processor);
  GstFlowReturn flow = process (base, buffer);

  /* From here on, holding the frame costs no device memory. */
  if (!gst_ocl_vision_follower_exists (follower))
    gst_ocl_vision_frame_drop_device_copy (buffer);
  return flow;
}

static gboolean
gst_ocl_vision_analyser_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (base);
  GstOclVisionAnalyserClass *klass = GST_OCL_VISION_ANALYSER_GET_CLASS (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    gst_ocl_vision_pacer_flush (priv->pacer);
    gst_ocl_vision_processor_forget_failure (priv->processor);
  }
  if (gst_ocl_vision_event_is_break (event, &base->segment)) {
    priv->grey = (OclRangeFollower){ 0 };
    if (gst_ocl_vision_processor_is_open (priv->processor) && klass->reset != NULL)
      klass->reset (self);
  }
  gst_ocl_vision_cadence_watch_event (&priv->cadence, event, &base->segment);
  gst_ocl_vision_orientation_watch_event (&priv->orientation, base->sinkpad, event);
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
gst_ocl_vision_analyser_src_event (GstBaseTransform *base, GstEvent *event)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);

  gst_ocl_vision_follower_watch_event (
      gst_ocl_vision_processor_get_follower (priv->processor), event);
  gst_ocl_vision_pacer_watch_event (priv->pacer, event);

  /* The base transform drops frames by the QoS events that it sees. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS && g_atomic_int_get (&priv->never_drops))
    return gst_pad_push_event (base->sinkpad, event);
  return PARENT_CLASS->src_event (base, event);
}

static void
narrow_caps (GstBaseTransform *base, GstQuery *query)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_binding_get_context (BINDING (base));
  GstCaps *filter, *caps;

  gst_query_parse_caps (query, &filter);
  gst_query_parse_caps_result (query, &caps);
  if (context == NULL || filter == NULL)
    return;

  g_autoptr (GstCaps) narrowed =
      gst_ocl_vision_cuda_narrow_caps (gst_caps_ref (caps), context->engine);
  gst_query_set_caps_result (query, narrowed);
}

static gboolean
gst_ocl_vision_analyser_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstOclVisionPacer *pacer = PRIVATE (base)->pacer;

  if (gst_ocl_vision_processor_answer_query (PRIVATE (base)->processor, query))
    return TRUE;
  if (!PARENT_CLASS->query (base, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC)
    gst_ocl_vision_pacer_add_latency (pacer, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS && direction == GST_PAD_SINK)
    narrow_caps (base, query);
  return TRUE;
}

/* The same buffers go downstream, so downstream's answer stands, its pool included. */
static gboolean
gst_ocl_vision_analyser_propose_allocation (
    GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  gst_pad_peer_query (base->srcpad, query);
  return gst_ocl_vision_propose_pool (
      GST_ELEMENT (base), BINDING (base), query, SUBCLASS (base)->held_frames);
}

static void
gst_ocl_vision_analyser_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id == PROP_POST_MESSAGES)
    g_atomic_int_set (&PRIVATE (object)->post_messages, g_value_get_boolean (value));
  else if (!gst_ocl_vision_properties_set (PRIVATE (object)->processor, id, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
gst_ocl_vision_analyser_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_POST_MESSAGES)
    g_value_set_boolean (value, g_atomic_int_get (&PRIVATE (object)->post_messages));
  else if (!gst_ocl_vision_properties_get (PRIVATE (object)->processor, id, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
gst_ocl_vision_analyser_finalize (GObject *object)
{
  gst_ocl_vision_processor_free (PRIVATE (object)->processor);
  gst_ocl_vision_pacer_free (PRIVATE (object)->pacer);
  G_OBJECT_CLASS (gst_ocl_vision_analyser_parent_class)->finalize (object);
}

static void
gst_ocl_vision_analyser_class_init (GstOclVisionAnalyserClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_OCL_VISION_ANALYSIS_CAPS);

  object_class->set_property = gst_ocl_vision_analyser_set_property;
  object_class->get_property = gst_ocl_vision_analyser_get_property;
  object_class->finalize = gst_ocl_vision_analyser_finalize;
  gst_ocl_vision_properties_install (object_class);
  g_object_class_install_property (object_class, PROP_POST_MESSAGES,
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post an element message with each frame's results", FALSE,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));

  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));

  GST_ELEMENT_CLASS (klass)->change_state = gst_ocl_vision_analyser_change_state;
  GST_ELEMENT_CLASS (klass)->set_context = gst_ocl_vision_analyser_set_context;

  base_class->start = gst_ocl_vision_analyser_start;
  base_class->stop = gst_ocl_vision_analyser_stop;
  base_class->set_caps = gst_ocl_vision_analyser_set_caps;
  base_class->submit_input_buffer = gst_ocl_vision_analyser_submit_input_buffer;
  base_class->prepare_output_buffer = gst_ocl_vision_analyser_prepare_output_buffer;
  base_class->transform_ip = gst_ocl_vision_analyser_transform_ip;
  base_class->sink_event = gst_ocl_vision_analyser_sink_event;
  base_class->src_event = gst_ocl_vision_analyser_src_event;
  base_class->query = gst_ocl_vision_analyser_query;
  base_class->propose_allocation = gst_ocl_vision_analyser_propose_allocation;
  gst_type_mark_as_plugin_api (GST_TYPE_OCL_VISION_ANALYSER, 0);
}

static void
gst_ocl_vision_analyser_init (GstOclVisionAnalyser *self)
{
  static const GstOclVisionProcessorCallbacks callbacks = { call_open, call_close, call_plan,
    call_release, call_add_stats };
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  priv->processor = gst_ocl_vision_processor_new (GST_ELEMENT (self), &callbacks);
  priv->pacer = gst_ocl_vision_pacer_new (base);
  gst_base_transform_set_qos_enabled (base, TRUE);
  gst_base_transform_set_gap_aware (base, TRUE);
}

static gboolean
map_frame (GstOclVisionAnalyser *self, GstBuffer *buffer, const GstVideoInfo *info,
    GstMapFlags flags, OclFrame *frame, GError **error)
{
  GstOclVisionFrameMapper *mapper = gst_ocl_vision_binding_get_mapper (BINDING (self));
  const GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (SUBCLASS (self)->reads_luma_only)
    flags |= GST_OCL_VISION_MAP_LUMA;
  if (!gst_ocl_vision_frame_mapper_finish (mapper, NULL, error) ||
      !gst_ocl_vision_frame_mapper_map (mapper, buffer, info, flags, frame, error))
    return FALSE;
  frame->view = gst_ocl_vision_analyser_get_view (self);
  if (gst_ocl_vision_format_needs_range (info) && priv->grey.range.white > 0)
    ocl_grey_range_apply (priv->grey.range, &frame->layout);
  return TRUE;
}

gboolean
gst_ocl_vision_analyser_get_frame (
    GstOclVisionAnalyser *self, GstBuffer *buffer, OclFrame *frame, GError **error)
{
  return map_frame (self, buffer, &PRIVATE (self)->info, GST_MAP_READ, frame, error);
}

gboolean
gst_ocl_vision_analyser_get_lasting_frame (
    GstOclVisionAnalyser *self, GstBuffer *buffer, OclFrame *frame, GError **error)
{
  return map_frame (
      self, buffer, &PRIVATE (self)->info, GST_MAP_READ | GST_OCL_VISION_MAP_LASTING, frame, error);
}

gboolean
gst_ocl_vision_analyser_get_earlier_frame (GstOclVisionAnalyser *self, GstBuffer *buffer,
    const GstVideoInfo *info, OclFrame *frame, GError **error)
{
  return map_frame (self, buffer, info, GST_MAP_READ, frame, error);
}

OclView
gst_ocl_vision_analyser_get_view (GstOclVisionAnalyser *self)
{
  const GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  return (OclView){ priv->orientation.current, priv->info.par_n, priv->info.par_d };
}

const GstVideoInfo *
gst_ocl_vision_analyser_get_video_info (GstOclVisionAnalyser *self)
{
  return &PRIVATE (self)->info;
}

GstOclVisionContext *
gst_ocl_vision_analyser_get_context (GstOclVisionAnalyser *self)
{
  return gst_ocl_vision_binding_get_context (BINDING (self));
}

void
gst_ocl_vision_analyser_add_account (GstOclVisionAnalyser *self, OclAccount *account)
{
  gst_ocl_vision_binding_add_account (BINDING (self), account);
}

void
gst_ocl_vision_analyser_invalidate (GstOclVisionAnalyser *self)
{
  gst_ocl_vision_processor_invalidate (PRIVATE (self)->processor);
}

void
gst_ocl_vision_analyser_set_never_drops (GstOclVisionAnalyser *self, gboolean never_drops)
{
  g_atomic_int_set (&PRIVATE (self)->never_drops, never_drops);

  /* The two add up to GST_CLOCK_TIME_NONE, which clears the deadline of the last QoS event. */
  if (never_drops)
    gst_base_transform_update_qos (GST_BASE_TRANSFORM (self), 1, -1, 0);
}

void
gst_ocl_vision_analyser_post_warning (GstOclVisionAnalyser *self, const GError *error)
{
  gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_WARNING, error, NULL);
}
