/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionfilter.h"

#include "gst/base/gstoclvisionpacer.h"
#include "gst/common/gstoclvisionallocation.h"
#include "gst/common/gstoclvisioncadence.h"
#include "gst/common/gstoclvisioncanvas.h"
#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisionframe.h"
#include "gst/common/gstoclvisionframequeue.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionproperties.h"
#include "gst/common/gstoclvisiontimeline.h"

#define GST_CAT_DEFAULT gst_ocl_vision_debug

/* What a frame is taken to last, for the latency, where the caps have no rate. */
#define USUAL_DURATION (GST_SECOND / 30)

typedef struct
{
  GstOclVisionProcessor *processor;
  GstOclVisionPacer *pacer;

  /* Under the object lock */
  guint delay;
  GstClockTime frame_duration;

  /* The streaming thread's */
  GstVideoInfo info;
  gint width, height; /* the visible size of the held frames */
  GstOclVisionFrameQueue *queue;
  GstBuffer *kept;
  GstVideoInfo kept_info;
  GstOclVisionCanvas *canvas;
  GstOclVisionCadence cadence;
  OclRangeFollower grey;
  GstClockTime work_time; /* since the last input */
} GstOclVisionFilterPrivate;

/* One call of a GstOclVisionFilterFunc. */
typedef struct
{
  GstOclVisionFilterFunc func;
  gpointer data;
  GstBuffer *input; /* whose upload is kept */
  gboolean renders;
  GstBuffer *output;
} Work;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionFilter, gst_ocl_vision_filter, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_ocl_vision_filter_parent_class)
#define SUBCLASS(self) GST_OCL_VISION_FILTER_GET_CLASS (self)
#define PRIVATE(self) \
  ((GstOclVisionFilterPrivate *) gst_ocl_vision_filter_get_instance_private ( \
      (GstOclVisionFilter *) (self)))
#define BINDING(self) gst_ocl_vision_processor_get_binding (PRIVATE (self)->processor)
#define FOLLOWER(self) gst_ocl_vision_processor_get_follower (PRIVATE (self)->processor)

static gboolean
call_plan (gpointer self, OclStream *stream, gint width, gint height, GError **error)
{
  OclTexelFrame shape = gst_ocl_vision_get_texel_shape (&PRIVATE (self)->info, width, height);

  return SUBCLASS (self)->plan (self, stream, &shape, error);
}

static void
call_release (gpointer self)
{
  SUBCLASS (self)->release (self);
  g_clear_pointer (&PRIVATE (self)->canvas, gst_ocl_vision_canvas_free);
  gst_ocl_vision_frame_queue_drop_device_copies (PRIVATE (self)->queue);
}

static gboolean
call_work (gpointer self, gpointer data, GError **error)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  GstOclVisionFrameMapper *mapper = gst_ocl_vision_binding_get_mapper (BINDING (self));
  Work *work = data;
  OclTexelFrame target;

  if (!work->renders)
    return work->func (self, NULL, work->data, error) &&
        gst_ocl_vision_frame_mapper_finish (mapper, work->input, error);

  if (priv->canvas == NULL)
    priv->canvas = gst_ocl_vision_canvas_new (BINDING (self), &priv->info);
  if (!gst_ocl_vision_canvas_begin (priv->canvas, priv->width, priv->height, &target, error) ||
      !work->func (self, &target, work->data, error))
    return FALSE;
  work->output = gst_ocl_vision_canvas_end (priv->canvas, work->input, error);
  return work->output != NULL;
}

static GstFlowReturn
run (GstOclVisionFilter *self, Work *work)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  GstOclVisionJob job = {
    .input = work->input,
    .info = &priv->info,
    .continues_frame = work->renders,
    .run = call_work,
    .data = work,
  };
  GstOclVisionOutcome outcome = gst_ocl_vision_processor_process (priv->processor, &job);

  priv->work_time += job.time;
  return outcome == GST_OCL_VISION_OUTCOME_ERROR ? GST_FLOW_ERROR : GST_FLOW_OK;
}

static GstFlowReturn
drain (GstOclVisionFilter *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  if (gst_ocl_vision_filter_count_held (self) > 0)
    flow = SUBCLASS (self)->drain (self);
  while (gst_ocl_vision_filter_count_held (self) > 0)
    gst_ocl_vision_filter_drop_oldest (self);
  gst_ocl_vision_frame_queue_send_events (PRIVATE (self)->queue, 0);
  return flow;
}

static void
reset (GstOclVisionFilter *self)
{
  gst_ocl_vision_frame_queue_flush (PRIVATE (self)->queue);
  gst_clear_buffer (&PRIVATE (self)->kept);
  PRIVATE (self)->grey = (OclRangeFollower){ 0 };
  SUBCLASS (self)->reset (self);
}

static gboolean
gst_ocl_vision_filter_start (GstBaseTransform *base)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (base);

  priv->cadence = (GstOclVisionCadence){ 0 };
  gst_ocl_vision_pacer_reset (priv->pacer);
  gst_video_info_init (&priv->info);
  return gst_ocl_vision_processor_start (priv->processor, FALSE);
}

static gboolean
gst_ocl_vision_filter_stop (GstBaseTransform *base)
{
  gst_ocl_vision_frame_queue_clear (PRIVATE (base)->queue);
  reset (GST_OCL_VISION_FILTER (base));
  gst_ocl_vision_processor_stop (PRIVATE (base)->processor);
  return TRUE;
}

static GstStateChangeReturn
gst_ocl_vision_filter_change_state (GstElement *element, GstStateChange transition)
{
  return gst_ocl_vision_processor_change_state (
      PRIVATE (element)->processor, transition, GST_ELEMENT_CLASS (PARENT_CLASS));
}

static void
gst_ocl_vision_filter_set_context (GstElement *element, GstContext *context)
{
  gst_ocl_vision_processor_watch_context (PRIVATE (element)->processor, context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

/* Takes the new values, and tells the pipeline if that changes the latency. */
static void
update_latency (GstOclVisionFilter *self, const guint *delay, const GstClockTime *frame_duration)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  GstClockTime before = priv->delay * priv->frame_duration;
  if (delay != NULL)
    priv->delay = *delay;
  if (frame_duration != NULL)
    priv->frame_duration = *frame_duration;
  gboolean has_changed = priv->delay * priv->frame_duration != before;
  GST_OBJECT_UNLOCK (self);

  if (has_changed)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static guint
get_delay (GstOclVisionFilter *self)
{
  GST_OBJECT_LOCK (self);
  guint delay = PRIVATE (self)->delay;
  GST_OBJECT_UNLOCK (self);
  return delay;
}

static gboolean
gst_ocl_vision_filter_set_caps (GstBaseTransform *base, GstCaps *caps, GstCaps *out_caps)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (base);
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;
  if (info.finfo != priv->info.finfo || info.chroma_site != priv->info.chroma_site)
    gst_ocl_vision_processor_invalidate (priv->processor);
  g_clear_pointer (&priv->canvas, gst_ocl_vision_canvas_free);
  priv->info = info;

  GstClockTime duration = info.fps_n > 0
      ? gst_util_uint64_scale_int_ceil (GST_SECOND, info.fps_d, info.fps_n)
      : USUAL_DURATION;
  update_latency (GST_OCL_VISION_FILTER (base), NULL, &duration);
  return gst_ocl_vision_processor_set_size (priv->processor, info.width, info.height);
}

static GstFlowReturn
gst_ocl_vision_filter_submit_input_buffer (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (base);
  GstClockTime later_time =
      gst_ocl_vision_follower_update (FOLLOWER (base), gst_ocl_vision_pacer_get_time (priv->pacer));

  /* A frame that is held is needed long before it is due. */
  if (get_delay (GST_OCL_VISION_FILTER (base)) == 0)
    gst_ocl_vision_pacer_judge (priv->pacer, buffer, later_time);
  gst_ocl_vision_processor_count_missed (priv->processor,
      gst_ocl_vision_cadence_take_frame (&priv->cadence, buffer, &priv->info, &base->segment));

  GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED)
    gst_ocl_vision_processor_count_drop (priv->processor);
  return flow;
}

/* Held frames are all of one size, which a crop meta may change without new caps. A frame that
 * cannot be read is reported when it is worked on. */
static GstFlowReturn
follow_size (GstOclVisionFilter *self, GstBuffer *buffer)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  OclFrameLayout layout;
  gsize extent;

  if (!gst_ocl_vision_layout_from_buffer (&layout, &extent, &priv->info, buffer, NULL) ||
      (layout.width == priv->width && layout.height == priv->height))
    return GST_FLOW_OK;

  GstFlowReturn flow = drain (self);
  priv->width = layout.width;
  priv->height = layout.height;
  return flow;
}

/* The subclass pushes its frames itself, so there is never an @output. */
static GstFlowReturn
gst_ocl_vision_filter_generate_output (GstBaseTransform *base, GstBuffer **output)
{
  GstOclVisionFilter *self = GST_OCL_VISION_FILTER (base);
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  g_autoptr (GstBuffer) buffer = g_steal_pointer (&base->queued_buf);

  *output = NULL;
  if (buffer == NULL)
    return GST_FLOW_OK;
  if (GST_VIDEO_INFO_FORMAT (&priv->info) == GST_VIDEO_FORMAT_UNKNOWN)
    return GST_FLOW_NOT_NEGOTIATED;
  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0) {
    if (GST_BUFFER_PTS_IS_VALID (buffer))
      GST_BASE_TRANSFORM_GET_CLASS (base)->sink_event (
          base, gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
    return GST_FLOW_OK;
  }

  GstFlowReturn flow = follow_size (self, buffer);
  if (flow != GST_FLOW_OK)
    return flow;
  if (gst_ocl_vision_format_needs_range (&priv->info))
    gst_ocl_vision_follow_range (&priv->grey, &priv->info, buffer);
  gst_ocl_vision_frame_queue_add_frame (priv->queue, g_steal_pointer (&buffer));

  priv->work_time = 0;
  flow = SUBCLASS (self)->submit (self);
  gst_ocl_vision_pacer_record (priv->pacer, priv->work_time);
  return flow;
}

static gboolean
ends_frames (GstBaseTransform *base, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    g_autoptr (GstCaps) current = gst_pad_get_current_caps (base->sinkpad);
    GstCaps *caps;

    gst_event_parse_caps (event, &caps);
    return current == NULL || !gst_caps_is_equal (caps, current);
  }
  return GST_EVENT_TYPE (event) == GST_EVENT_EOS || GST_EVENT_TYPE (event) == GST_EVENT_GAP ||
      GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT_DONE ||
      GST_EVENT_TYPE (event) == GST_EVENT_STREAM_GROUP_DONE ||
      gst_ocl_vision_event_is_break (event, &base->segment);
}

static gboolean
gst_ocl_vision_filter_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstOclVisionFilter *self = GST_OCL_VISION_FILTER (base);
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  GstEventType type = GST_EVENT_TYPE (event);

  if (!GST_EVENT_IS_SERIALIZED (event))
    return PARENT_CLASS->sink_event (base, event);

  if (type == GST_EVENT_FLUSH_STOP) {
    gst_ocl_vision_pacer_flush (priv->pacer);
    gst_ocl_vision_processor_forget_failure (priv->processor);
  } else if (ends_frames (base, event)) {
    GstFlowReturn flow = drain (self);

    /* An event has no flow to return, and a failure of the device is on the bus already. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
      GST_ELEMENT_FLOW_ERROR (self, flow);
  } else if (type != GST_EVENT_CAPS && type != GST_EVENT_SEGMENT &&
      gst_ocl_vision_filter_count_held (self) > 0 && get_delay (self) > 0) {
    gst_ocl_vision_frame_queue_add_event (priv->queue, event);
    return TRUE;
  }
  if (gst_ocl_vision_event_is_break (event, &base->segment))
    reset (self);
  gst_ocl_vision_cadence_watch_event (&priv->cadence, event, &base->segment);
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
gst_ocl_vision_filter_src_event (GstBaseTransform *base, GstEvent *event)
{
  gst_ocl_vision_follower_watch_event (FOLLOWER (base), event);
  gst_ocl_vision_pacer_watch_event (PRIVATE (base)->pacer, event);
  return PARENT_CLASS->src_event (base, event);
}

static void
add_latency (GstOclVisionFilter *self, GstQuery *query)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);
  GstClockTime min, max;
  gboolean is_live;

  GST_OBJECT_LOCK (self);
  GstClockTime own = priv->delay * priv->frame_duration;
  GST_OBJECT_UNLOCK (self);

  gst_ocl_vision_pacer_add_latency (priv->pacer, query);
  gst_query_parse_latency (query, &is_live, &min, &max);
  gst_query_set_latency (
      query, is_live, min + own, GST_CLOCK_TIME_IS_VALID (max) ? max + own : max);
}

static gboolean
gst_ocl_vision_filter_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstOclVisionFilter *self = GST_OCL_VISION_FILTER (base);

  if (gst_ocl_vision_processor_answer_query (PRIVATE (self)->processor, query))
    return TRUE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN && direction == GST_PAD_SINK)
    drain (self);
  /* GstBaseTransform follows only the frames that it pushes itself. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_POSITION)
    return gst_pad_peer_query (direction == GST_PAD_SRC ? base->sinkpad : base->srcpad, query);
  if (!PARENT_CLASS->query (base, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC)
    add_latency (self, query);
  return TRUE;
}

/* A repeated frame goes downstream as it came, so it may have its own strides only if they are
 * understood there. Downstream's pool is not passed on, as it has no frames to spare for holding.
 */
static gboolean
gst_ocl_vision_filter_propose_allocation (
    GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (base->srcpad);
  g_autoptr (GstQuery) downstream = gst_query_new_allocation (caps, FALSE);

  if (caps != NULL && gst_pad_peer_query (base->srcpad, downstream) &&
      gst_query_find_allocation_meta (downstream, GST_VIDEO_META_API_TYPE, NULL))
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return gst_ocl_vision_propose_pool (
      GST_ELEMENT (base), BINDING (base), query, get_delay (GST_OCL_VISION_FILTER (base)) + 1);
}

static void
gst_ocl_vision_filter_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (!gst_ocl_vision_properties_set (PRIVATE (object)->processor, id, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
gst_ocl_vision_filter_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (!gst_ocl_vision_properties_get (PRIVATE (object)->processor, id, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
gst_ocl_vision_filter_finalize (GObject *object)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (object);

  gst_ocl_vision_frame_queue_free (priv->queue);
  gst_ocl_vision_processor_free (priv->processor);
  gst_ocl_vision_pacer_free (priv->pacer);
  G_OBJECT_CLASS (gst_ocl_vision_filter_parent_class)->finalize (object);
}

static void
gst_ocl_vision_filter_class_init (GstOclVisionFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_OCL_VISION_CAPS);

  object_class->set_property = gst_ocl_vision_filter_set_property;
  object_class->get_property = gst_ocl_vision_filter_get_property;
  object_class->finalize = gst_ocl_vision_filter_finalize;
  gst_ocl_vision_properties_install (object_class);

  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  element_class->change_state = gst_ocl_vision_filter_change_state;
  element_class->set_context = gst_ocl_vision_filter_set_context;

  base_class->start = gst_ocl_vision_filter_start;
  base_class->stop = gst_ocl_vision_filter_stop;
  base_class->set_caps = gst_ocl_vision_filter_set_caps;
  base_class->submit_input_buffer = gst_ocl_vision_filter_submit_input_buffer;
  base_class->generate_output = gst_ocl_vision_filter_generate_output;
  base_class->sink_event = gst_ocl_vision_filter_sink_event;
  base_class->src_event = gst_ocl_vision_filter_src_event;
  base_class->query = gst_ocl_vision_filter_query;
  base_class->propose_allocation = gst_ocl_vision_filter_propose_allocation;
  gst_type_mark_as_plugin_api (GST_TYPE_OCL_VISION_FILTER, 0);
}

static void
gst_ocl_vision_filter_init (GstOclVisionFilter *self)
{
  static const GstOclVisionProcessorCallbacks callbacks = { .plan = call_plan,
    .release = call_release };
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  GstOclVisionFilterPrivate *priv = PRIVATE (self);

  priv->processor = gst_ocl_vision_processor_new (GST_ELEMENT (self), &callbacks);
  priv->pacer = gst_ocl_vision_pacer_new (base);
  priv->queue = gst_ocl_vision_frame_queue_new (base->srcpad);
  priv->frame_duration = USUAL_DURATION;
}

guint
gst_ocl_vision_filter_count_held (GstOclVisionFilter *self)
{
  return gst_ocl_vision_frame_queue_count (PRIVATE (self)->queue);
}

GstBuffer *
gst_ocl_vision_filter_peek_held (GstOclVisionFilter *self, guint index)
{
  return gst_ocl_vision_frame_queue_peek (PRIVATE (self)->queue, index);
}

void
gst_ocl_vision_filter_drop_oldest (GstOclVisionFilter *self)
{
  gst_ocl_vision_frame_queue_drop_oldest (PRIVATE (self)->queue);
}

void
gst_ocl_vision_filter_keep (GstOclVisionFilter *self, guint index)
{
  GstOclVisionFilterPrivate *priv = PRIVATE (self);

  gst_clear_buffer (&priv->kept);
  priv->kept = gst_buffer_copy_deep (gst_ocl_vision_filter_peek_held (self, index));
  priv->kept_info = priv->info;
}

GstFlowReturn
gst_ocl_vision_filter_analyse (GstOclVisionFilter *self, GstOclVisionFilterFunc func, gpointer data)
{
  guint newest = gst_ocl_vision_filter_count_held (self) - 1;

  return run (self, &(Work){ func, data, gst_ocl_vision_filter_peek_held (self, newest) });
}

GstFlowReturn
gst_ocl_vision_filter_render (GstOclVisionFilter *self, guint index, GstOclVisionFilterFunc func,
    gpointer data, GstBuffer **output)
{
  Work work = { func, data, gst_ocl_vision_filter_peek_held (self, index), .renders = TRUE };
  GstFlowReturn flow = run (self, &work);

  *output = work.output;
  if (work.output != NULL)
    gst_buffer_copy_into (
        work.output, work.input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  else if (flow == GST_FLOW_OK)
    *output = gst_ocl_vision_filter_repeat (self, index);
  return flow;
}

GstBuffer *
gst_ocl_vision_filter_repeat (GstOclVisionFilter *self, guint index)
{
  GstBuffer *held = gst_ocl_vision_filter_peek_held (self, index);
  GstBuffer *view = gst_ocl_vision_frame_new_view (held);

  return view != NULL ? view : gst_buffer_copy (held);
}

GstFlowReturn
gst_ocl_vision_filter_push (GstOclVisionFilter *self, guint index, GstBuffer *output)
{
  if (!gst_ocl_vision_follower_exists (FOLLOWER (self)))
    gst_ocl_vision_frame_drop_device_copy (output);
  gst_ocl_vision_frame_queue_send_events (PRIVATE (self)->queue, index);
  return gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), output);
}

gboolean
gst_ocl_vision_filter_get_frame (
    GstOclVisionFilter *self, guint index, OclFrame *frame, OclTexelFrame *texels, GError **error)
{
  const GstOclVisionFilterPrivate *priv = PRIVATE (self);
  gboolean is_kept = index == GST_OCL_VISION_FILTER_KEPT;
  GstBuffer *buffer = is_kept ? priv->kept : gst_ocl_vision_filter_peek_held (self, index);
  const GstVideoInfo *info = is_kept ? &priv->kept_info : &priv->info;
  OclFrame mapped;

  if (!gst_ocl_vision_frame_mapper_map (gst_ocl_vision_binding_get_mapper (BINDING (self)), buffer,
          info, GST_MAP_READ, &mapped, error))
    return FALSE;
  if (gst_ocl_vision_format_needs_range (info) && priv->grey.range.white > 0)
    ocl_grey_range_apply (priv->grey.range, &mapped.layout);
  if (frame != NULL)
    *frame = mapped;
  if (texels != NULL)
    *texels = gst_ocl_vision_get_texels (info, &mapped);
  return TRUE;
}

const GstVideoInfo *
gst_ocl_vision_filter_get_video_info (GstOclVisionFilter *self)
{
  return &PRIVATE (self)->info;
}

void
gst_ocl_vision_filter_set_delay (GstOclVisionFilter *self, guint frames)
{
  gboolean needs_more = frames > get_delay (self);

  update_latency (self, &frames, NULL);
  if (needs_more && gst_pad_has_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self)))
    gst_base_transform_reconfigure_sink (GST_BASE_TRANSFORM (self));
}

void
gst_ocl_vision_filter_invalidate (GstOclVisionFilter *self)
{
  gst_ocl_vision_processor_invalidate (PRIVATE (self)->processor);
}
