/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class as GStreamer sees it: properties, states, events and queries. */
#include "gst/base/gstoclvisionanalyser-private.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionframememory.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionuploadmeta.h"
#include "gst/oclvision/gstoclvisionbufferpool.h"

GST_DEBUG_CATEGORY (gst_ocl_vision_debug);

#define DEFAULT_DEVICE "auto"

enum
{
  PROP_DEVICE = 1,
  PROP_MEMORY_LIMIT,
  PROP_ON_ERROR,
  PROP_POST_MESSAGES,
  PROP_STATS,
};

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionAnalyser, gst_ocl_vision_analyser, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_ocl_vision_analyser_parent_class)

GstOclVisionAnalyserPrivate *
gst_ocl_vision_analyser_get_private (gpointer self)
{
  return gst_ocl_vision_analyser_get_instance_private (self);
}

gchar *
gst_ocl_vision_analyser_dup_device (GstOclVisionAnalyser *self)
{
  GST_OBJECT_LOCK (self);
  gchar *device = g_strdup (PRIVATE (self)->device);
  GST_OBJECT_UNLOCK (self);
  return device;
}

static gboolean
gst_ocl_vision_analyser_stop (GstBaseTransform *base)
{
  gst_ocl_vision_work_close (GST_OCL_VISION_ANALYSER (base));
  return TRUE;
}

static gboolean
gst_ocl_vision_analyser_start (GstBaseTransform *base)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (base);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  priv->counters = (Counters){ 0 };
  GST_OBJECT_UNLOCK (self);
  gst_ocl_vision_binding_clear_stats (priv->binding);
  gst_ocl_vision_pacer_reset (priv->pacer);
  gst_video_info_init (&priv->info);

  if (gst_ocl_vision_work_prepare (self, 0, 0))
    return TRUE;
  gst_ocl_vision_analyser_stop (base);
  return FALSE;
}

/* The binding is held from READY on, so that every element's memory limit is known before the first
 * one allocates. A failure to take it comes again at the start, which reports it. */
static GstStateChangeReturn
gst_ocl_vision_analyser_change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    gst_ocl_vision_work_bind (GST_OCL_VISION_ANALYSER (element), NULL);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    gst_ocl_vision_binding_unbind (PRIVATE (element)->binding);
  return result;
}

static void
gst_ocl_vision_analyser_set_context (GstElement *element, GstContext *context)
{
  if (gst_context_has_context_type (context, GST_OCL_VISION_CONTEXT_TYPE_NAME) &&
      gst_context_is_persistent (context))
    g_atomic_int_set (&PRIVATE (element)->chooses_again, TRUE);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static gboolean
gst_ocl_vision_analyser_set_caps (GstBaseTransform *base, GstCaps *caps, GstCaps *out_caps)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (base);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;

  /* The plan may be for a cropped part of this size. */
  gboolean keeps_plan =
      priv->is_planned && info.width == priv->info.width && info.height == priv->info.height;

  priv->info = info;
  priv->frames_until_retry = 0;
  return keeps_plan || gst_ocl_vision_work_prepare (self, info.width, info.height);
}

static GstFlowReturn
gst_ocl_vision_analyser_submit_input_buffer (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (base);
  GstClockTime later_time;

  priv->is_followed = gst_ocl_vision_query_followers (base, &later_time);
  gst_ocl_vision_pacer_judge (priv->pacer, buffer, later_time);

  GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
  GST_OBJECT_LOCK (base);
  priv->counters.taken += flow == GST_FLOW_OK;
  priv->counters.dropped += flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
  GST_OBJECT_UNLOCK (base);
  return flow;
}

static GstFlowReturn
gst_ocl_vision_analyser_prepare_output_buffer (
    GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  *output = gst_ocl_vision_frame_memory_wrap_buffer (input);
  return *output != NULL ? GST_FLOW_OK : PARENT_CLASS->prepare_output_buffer (base, input, output);
}

static GstFlowReturn
gst_ocl_vision_analyser_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (base);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  gboolean goes_on = gst_ocl_vision_work_process (self, buffer);

  /* From here on, holding the frame costs no device memory. */
  if (!priv->is_followed)
    gst_ocl_vision_upload_meta_remove (buffer);
  return goes_on ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* Whether @event ends the run of frames that belong together. A seek need not flush. */
static gboolean
is_break (GstBaseTransform *base, GstEvent *event)
{
  const GstSegment *old = &base->segment, *new;

  if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
    return GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START;

  gst_event_parse_segment (event, &new);
  return new->format != old->format || new->start != old->start || new->base != old->base ||
      new->time != old->time || new->offset != old->offset || new->rate != old->rate;
}

static gboolean
gst_ocl_vision_analyser_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (base);
  GstOclVisionAnalyserClass *klass = GST_OCL_VISION_ANALYSER_GET_CLASS (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    gst_ocl_vision_pacer_flush (priv->pacer);
    gst_ocl_vision_work_forget_failure (self);
  }
  if (is_break (base, event) && priv->is_open && klass->reset != NULL)
    klass->reset (self);
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
gst_ocl_vision_analyser_src_event (GstBaseTransform *base, GstEvent *event)
{
  gst_ocl_vision_pacer_watch_event (PRIVATE (base)->pacer, event);
  return PARENT_CLASS->src_event (base, event);
}

/* Elements start from the sink up, so one that names a device may be asked before it has it. */
static GstOclVisionContext *
get_context_to_offer (GstOclVisionAnalyser *self)
{
  GstOclVisionContext *context = gst_ocl_vision_binding_get_context (PRIVATE (self)->binding);
  g_autofree gchar *device = gst_ocl_vision_analyser_dup_device (self);

  if (context == NULL && !g_str_equal (device, DEFAULT_DEVICE))
    context = gst_ocl_vision_context_new (device, NULL);
  return context;
}

static gboolean
gst_ocl_vision_analyser_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstOclVisionPacer *pacer = PRIVATE (base)->pacer;

  if (gst_ocl_vision_is_followers_query (query)) {
    gst_ocl_vision_answer_followers_query (query, base, gst_ocl_vision_pacer_get_time (pacer));
    return TRUE;
  }
  if (gst_ocl_vision_is_context_query (query)) {
    g_autoptr (GstOclVisionContext) context = get_context_to_offer (GST_OCL_VISION_ANALYSER (base));

    if (context != NULL) {
      gst_ocl_vision_answer_context_query (query, context);
      return TRUE;
    }
  }
  if (!PARENT_CLASS->query (base, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC)
    gst_ocl_vision_pacer_add_latency (pacer, query);
  return TRUE;
}

/* The same buffers go downstream, so downstream's answer stands, its pool included. */
static gboolean
gst_ocl_vision_analyser_propose_allocation (
    GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  g_autoptr (GstOclVisionContext) context =
      gst_ocl_vision_binding_get_context (PRIVATE (base)->binding);
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0, min = 0, max = 0;
  gboolean needs_pool;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &needs_pool);
  if (caps == NULL || !gst_video_info_from_caps (&info, caps))
    return FALSE;

  gst_pad_peer_query (base->srcpad, query);
  if (gst_query_get_n_allocation_pools (query) == 0)
    gst_query_add_allocation_pool (query, NULL, 0, 0, 0);
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, &max);

  guint held = GST_OCL_VISION_ANALYSER_GET_CLASS (base)->held_frames;
  size = MAX (size, (guint) info.size);
  if (held > 0)
    min = MAX (min, 1) + held;
  if (max > 0)
    max = MAX (min, max);

  if (pool == NULL && needs_pool && context != NULL) {
    pool = gst_ocl_vision_buffer_pool_new (context);
    gst_ocl_vision_post_pool_failures (GST_ELEMENT (base), pool);
    GstStructure *config = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_set_params (config, caps, size, min, max);
    if (!gst_buffer_pool_set_config (pool, config))
      gst_clear_object (&pool);
  }
  gst_query_set_nth_allocation_pool (query, 0, pool, size, min, max);
  return TRUE;
}

static GstStructure *
create_stats (GstOclVisionAnalyser *self)
{
  GstOclVisionAnalyserClass *klass = GST_OCL_VISION_ANALYSER_GET_CLASS (self);

  GST_OBJECT_LOCK (self);
  Counters counters = PRIVATE (self)->counters;
  GST_OBJECT_UNLOCK (self);

  /* clang-format off */
  GstStructure *stats = gst_structure_new ("application/x-oclvision-stats",
      "frames", G_TYPE_UINT64, counters.frames,
      "dropped", G_TYPE_UINT64, counters.dropped,
      "failed", G_TYPE_UINT64, counters.failed,
      "uploads", G_TYPE_UINT64, counters.uploads,
      "plan-time", G_TYPE_UINT64, counters.plan_time,
      "mean-time", G_TYPE_UINT64, counters.total_time / MAX (counters.frames, 1),
      "max-time", G_TYPE_UINT64, counters.max_time, NULL);
  /* clang-format on */
  gst_ocl_vision_binding_add_stats (PRIVATE (self)->binding, stats);
  if (klass->add_stats != NULL)
    klass->add_stats (self, stats);
  return stats;
}

static void
gst_ocl_vision_analyser_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (object);

  switch (id) {
    case PROP_DEVICE: {
      const gchar *device = g_value_get_string (value);

      GST_OBJECT_LOCK (object);
      g_free (priv->device);
      priv->device = g_strdup (device != NULL && *device != '\0' ? device : DEFAULT_DEVICE);
      GST_OBJECT_UNLOCK (object);
      g_atomic_int_set (&priv->chooses_again, TRUE);
      break;
    }
    case PROP_MEMORY_LIMIT:
      gst_ocl_vision_binding_set_memory_limit (priv->binding, g_value_get_uint64 (value));
      break;
    case PROP_ON_ERROR:
      g_atomic_int_set (&priv->on_error, g_value_get_enum (value));
      break;
    case PROP_POST_MESSAGES:
      g_atomic_int_set (&priv->post_messages, g_value_get_boolean (value));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
}

static void
gst_ocl_vision_analyser_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstOclVisionAnalyser *self = GST_OCL_VISION_ANALYSER (object);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  switch (id) {
    case PROP_DEVICE:
      g_value_take_string (value, gst_ocl_vision_analyser_dup_device (self));
      break;
    case PROP_MEMORY_LIMIT:
      g_value_set_uint64 (value, gst_ocl_vision_binding_get_memory_limit (priv->binding));
      break;
    case PROP_ON_ERROR:
      g_value_set_enum (value, g_atomic_int_get (&priv->on_error));
      break;
    case PROP_POST_MESSAGES:
      g_value_set_boolean (value, g_atomic_int_get (&priv->post_messages));
      break;
    case PROP_STATS:
      g_value_take_boxed (value, create_stats (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
}

static void
gst_ocl_vision_analyser_finalize (GObject *object)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (object);

  gst_ocl_vision_binding_free (priv->binding);
  gst_ocl_vision_pacer_free (priv->pacer);
  g_free (priv->device);
  G_OBJECT_CLASS (gst_ocl_vision_analyser_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  static const GEnumValue on_error_values[] = {
    { ON_ERROR_STOP, "Post an error and stop", "stop" },
    { ON_ERROR_PASSTHROUGH, "Warn and let video through without results", "passthrough" },
    { 0 },
  };
  GType on_error_type = g_enum_register_static ("GstOclVisionOnError", on_error_values);
  GParamFlags anytime = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

  g_object_class_install_property (klass, PROP_DEVICE,
      g_param_spec_string ("device", "Device",
          "auto, gpu, cpu, opencl-cpu, native, an index, or part of a device's name",
          DEFAULT_DEVICE, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
  g_object_class_install_property (klass, PROP_MEMORY_LIMIT,
      g_param_spec_uint64 ("memory-limit", "Memory limit",
          "Device memory budget in bytes, shared by the elements on the device (0 = the device's)",
          0, G_MAXUINT64, 0, anytime));
  g_object_class_install_property (klass, PROP_ON_ERROR,
      g_param_spec_enum ("on-error", "On error", "What to do after a failure with no way out",
          on_error_type, ON_ERROR_STOP, anytime));
  g_object_class_install_property (klass, PROP_POST_MESSAGES,
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post an element message with each frame's results", FALSE, anytime));
  g_object_class_install_property (klass, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "The device, and counts of frames, memory and time", GST_TYPE_STRUCTURE,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_type_mark_as_plugin_api (on_error_type, 0);
}

static void
gst_ocl_vision_analyser_class_init (GstOclVisionAnalyserClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_OCL_VISION_CAPS);

  GST_DEBUG_CATEGORY_INIT (
      gst_ocl_vision_debug, "oclvision", 0, "Plans and failures of the analysers");

  object_class->set_property = gst_ocl_vision_analyser_set_property;
  object_class->get_property = gst_ocl_vision_analyser_get_property;
  object_class->finalize = gst_ocl_vision_analyser_finalize;
  install_properties (object_class);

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
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  priv->binding = gst_ocl_vision_binding_new (base);
  priv->pacer = gst_ocl_vision_pacer_new (base);
  priv->device = g_strdup (DEFAULT_DEVICE);
  gst_base_transform_set_qos_enabled (base, TRUE);
  gst_base_transform_set_gap_aware (base, TRUE);
}
