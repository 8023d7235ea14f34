/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-flowinterpolate
 * @title: flowinterpolate
 *
 * Changes the frame rate, or slows video down, by making new frames along the motion between the
 * old ones. The output rate comes from the caps, as with videorate.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=video.mp4 ! decodebin ! flowinterpolate rate=0.25 \
 *     ! video/x-raw,framerate=30/1 ! videoconvert ! autovideosink
 * ]| Plays a video four times slower, at 30 frames a second.
 */
#include "config.h"

#include "gst/base/gstoclvisionfilter.h"
#include "gst/common/gstoclvisionquality.h"
#include "gst/common/gstoclvisionspeed.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/oclvision/oclvision.h"
#include "ocl/warp/interpolator.h"

GST_DEBUG_CATEGORY_STATIC (gst_flow_interpolate_debug);
#define GST_CAT_DEFAULT gst_flow_interpolate_debug

/* A new frame needs the frame after it and the next, and the two before it. */
#define DELAY 2
#define MAX_HELD 4

/* Matroska and FLV round timestamps to this. */
#define TIMESTAMP_ERROR ((gint64) GST_MSECOND)

/* A frame stands, like a slide, if the next is later than both this and so many usual frames. */
#define PAUSE_TIME (GST_SECOND / 2)
#define PAUSE_FRAMES 4

/* Timestamps that go back further than this start a new run of frames. */
#define RESTART_TIME GST_SECOND

/* For input of a variable rate, where nothing else chooses. */
#define USUAL_RATE 30

enum
{
  PROP_RATE = 1,
  PROP_QUALITY,
};

G_DECLARE_FINAL_TYPE (
    GstFlowInterpolate, gst_flow_interpolate, GST, FLOW_INTERPOLATE, GstOclVisionFilter)

/* A place is a timestamp of the input, negated in reverse playback so that places always grow. The
 * base class sees the input's timeline throughout, and times are scaled at the source pad. */
struct _GstFlowInterpolate
{
  GstOclVisionFilter parent;

  /* Under the object lock */
  gdouble rate;
  OclFlowQuality quality;
  gdouble speed; /* the rate that the stream was started with */
  GstClockTime earliest; /* the input's running time before which a new frame would be late */

  /* The streaming thread's */
  OclInterpolator *interpolator;
  gint64 places[MAX_HELD]; /* of the held frames */
  guint n_added; /* the oldest held frames that the interpolator has */
  gint last_shown; /* the held frame whose metas went out last; negative if it is gone */

  /* Output frame n lies n periods of the output rate after the origin. */
  gint fps_n, fps_d;
  gboolean has_origin, is_discont;
  gint64 origin;
  guint64 index, offset;
};

/* A new frame between held frame @earlier and the next. */
typedef struct
{
  guint earlier, last;
  gdouble phase;
} Between;

G_DEFINE_TYPE (GstFlowInterpolate, gst_flow_interpolate, GST_TYPE_OCL_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    flowinterpolate, "flowinterpolate", GST_RANK_NONE, gst_flow_interpolate_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_flow_interpolate_parent_class)
#define FILTER(self) GST_OCL_VISION_FILTER (self)

static gdouble
get_speed (gpointer element)
{
  GST_OBJECT_LOCK (element);
  gdouble speed = GST_FLOW_INTERPOLATE (element)->speed;
  GST_OBJECT_UNLOCK (element);
  return speed;
}

static gint64
get_direction (GstFlowInterpolate *self)
{
  return GST_BASE_TRANSFORM (self)->segment.rate < 0 ? -1 : 1;
}

/* The output's time for @count frames. */
static gint64
get_periods (GstFlowInterpolate *self, guint64 count)
{
  return (gint64) gst_util_uint64_scale (count, GST_SECOND * self->fps_d, self->fps_n);
}

static gint64
get_output_place (GstFlowInterpolate *self, guint64 index)
{
  return self->origin + (gint64) gst_ocl_vision_scale_time (get_periods (self, index), self->speed);
}

/* Places that are this close are the same. */
static gint64
get_tolerance (GstFlowInterpolate *self)
{
  gint64 step = get_output_place (self, 1) - self->origin;

  return MIN (TIMESTAMP_ERROR, step / 3);
}

/* By the caps; 0 for a variable rate. */
static gint64
get_usual_duration (GstFlowInterpolate *self)
{
  const GstVideoInfo *info = gst_ocl_vision_filter_get_video_info (FILTER (self));

  return info->fps_n > 0 ? (gint64) gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n)
                         : 0;
}

/* How long held frame @index lasts, where no later frame says so. */
static gint64
get_duration (GstFlowInterpolate *self, guint index)
{
  gint64 own =
      (gint64) GST_BUFFER_DURATION (gst_ocl_vision_filter_peek_held (FILTER (self), index));

  if (own > 0)
    return own;
  if (get_usual_duration (self) > 0)
    return get_usual_duration (self);
  return index > 0 ? self->places[index] - self->places[index - 1] : GST_SECOND / USUAL_RATE;
}

/* From held frame @index to the next, or 0 if the picture stands for that time. */
static gint64
get_interval (GstFlowInterpolate *self, guint index)
{
  gint64 interval = self->places[index + 1] - self->places[index];

  return interval > MAX (PAUSE_TIME, PAUSE_FRAMES * get_usual_duration (self)) ? 0 : interval;
}

static gboolean
upload (GstOclVisionFilter *filter, const OclTexelFrame *target, gpointer data, GError **error)
{
  return gst_ocl_vision_filter_get_frame (
      filter, gst_ocl_vision_filter_count_held (filter) - 1, NULL, NULL, error);
}

/* Motion is found only when a new frame needs it, so frames that pass or are dropped cost nothing.
 */
static gboolean
render (GstOclVisionFilter *filter, const OclTexelFrame *target, gpointer data, GError **error)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (filter);
  const Between *between = data;
  OclTexelFrame earlier, later;

  for (guint i = self->n_added; i <= between->last; i = ++self->n_added) {
    OclFrame frame;

    if (!gst_ocl_vision_filter_get_frame (filter, i, &frame, NULL, error) ||
        !ocl_interpolator_add (
            self->interpolator, &frame, i > 0 ? (gdouble) get_interval (self, i - 1) : 0, error))
      return FALSE;
  }
  if (!gst_ocl_vision_filter_get_frame (filter, between->earlier, NULL, &earlier, error) ||
      !gst_ocl_vision_filter_get_frame (filter, between->earlier + 1, NULL, &later, error))
    return FALSE;
  ocl_interpolator_queue (self->interpolator, &earlier, &later,
      between->last > between->earlier + 1, between->phase, target);
  return TRUE;
}

/* A flow leads from the input frame before, which is not the output frame before. The others
 * describe a moment, and would be told twice. */
static gboolean
remove_stale_meta (GstBuffer *buffer, GstMeta **meta, gpointer is_shown_again)
{
  GType api = (*meta)->info->api;

  if (api == GST_OCL_VISION_FLOW_META_API_TYPE ||
      (is_shown_again != NULL &&
          (api == gst_ocl_vision_event_meta_get_info ()->api ||
              api == GST_VIDEO_CAPTION_META_API_TYPE || api == GST_VIDEO_TIME_CODE_META_API_TYPE)))
    *meta = NULL;
  return TRUE;
}

/* Pushes @output, which stands for held frame @index, as the next output frame. */
static GstFlowReturn
push (GstFlowInterpolate *self, guint index, GstBuffer *output)
{
  gint64 direction = get_direction (self), since = get_periods (self, self->index);
  gint64 origin = (gint64) gst_ocl_vision_scale_time (direction * self->origin, 1 / self->speed);
  gboolean is_shown_again = self->last_shown == (gint) index;

  gst_buffer_foreach_meta (output, remove_stale_meta, GINT_TO_POINTER (is_shown_again));
  GST_BUFFER_PTS (output) = MAX (origin + direction * since, 0);
  GST_BUFFER_DTS (output) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION (output) = get_periods (self, self->index + 1) - since;
  GST_BUFFER_OFFSET (output) = self->offset++;
  GST_BUFFER_OFFSET_END (output) = self->offset;
  GST_BUFFER_FLAG_UNSET (output, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
  if (self->is_discont)
    GST_BUFFER_FLAG_SET (output, GST_BUFFER_FLAG_DISCONT);
  self->is_discont = FALSE;
  self->last_shown = (gint) index;
  return gst_ocl_vision_filter_push (FILTER (self), index, output);
}

static gboolean
is_in_segment (GstFlowInterpolate *self, gint64 place)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  gint64 start = get_direction (self) * place;
  gint64 stop = start + get_output_place (self, 1) - self->origin - get_tolerance (self);

  return segment->format != GST_FORMAT_TIME ||
      gst_segment_clip (segment, GST_FORMAT_TIME, MAX (start + get_tolerance (self), 0),
          MAX (stop, 0), NULL, NULL);
}

static gboolean
is_late (GstFlowInterpolate *self, gint64 place)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);

  if (!gst_base_transform_is_qos_enabled (base) || base->segment.format != GST_FORMAT_TIME)
    return FALSE;

  GstClockTime time = gst_segment_to_running_time (&base->segment, GST_FORMAT_TIME, ABS (place));
  GST_OBJECT_LOCK (self);
  gboolean late = time < self->earliest;
  GST_OBJECT_UNLOCK (self);
  return late;
}

/* Pushes the output frames from held frame @index up to the next or, if it is @last, to its end. */
static GstFlowReturn
push_interval (GstFlowInterpolate *self, guint index, guint last)
{
  gint64 start = self->places[index], tolerance = get_tolerance (self);
  gint64 interval = index < last ? get_interval (self, index) : 0;
  gint64 end = index < last      ? self->places[index + 1]
      : get_direction (self) > 0 ? start + get_duration (self, index)
                                 : start + 2 * tolerance + 1;
  GstFlowReturn flow = GST_FLOW_OK;

  for (gint64 place;
       flow == GST_FLOW_OK && (place = get_output_place (self, self->index)) < end - tolerance;
       self->index++) {
    GstBuffer *output;

    if (!is_in_segment (self, place))
      continue;
    if (interval == 0 || place <= start + tolerance || is_late (self, place)) {
      output = gst_ocl_vision_filter_repeat (FILTER (self), index);
    } else {
      Between between = { index, last, (gdouble) (place - start) / (gdouble) interval };

      GST_LOG_OBJECT (self, "frame %" G_GUINT64_FORMAT " lies at %.3f of its interval",
          self->offset, between.phase);
      flow = gst_ocl_vision_filter_render (FILTER (self), index, render, &between, &output);
      if (flow != GST_FLOW_OK)
        break;
      gst_ocl_vision_filter_copy_plain_metas (
          output, gst_ocl_vision_filter_peek_held (FILTER (self), index));
    }
    flow = push (self, index, output);
  }
  return flow;
}

static void
drop_oldest (GstFlowInterpolate *self)
{
  gst_ocl_vision_filter_drop_oldest (FILTER (self));
  memmove (self->places, self->places + 1, sizeof (gint64) * (MAX_HELD - 1));
  self->n_added -= self->n_added > 0;
  self->last_shown -= self->last_shown >= 0;
}

/* Pushes what the oldest @count held frames still give, and drops them. */
static GstFlowReturn
finish (GstFlowInterpolate *self, guint count)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (guint i = count > DELAY ? count - DELAY : 0; i < count && flow == GST_FLOW_OK; i++)
    flow = push_interval (self, i, count - 1);
  for (guint i = 0; i < count; i++)
    drop_oldest (self);
  return flow;
}

/* The place of the newest frame, which is held frame @index. */
static gint64
find_place (GstFlowInterpolate *self, guint index)
{
  GstClockTime pts = GST_BUFFER_PTS (gst_ocl_vision_filter_peek_held (FILTER (self), index));
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;

  if ((gint64) pts >= 0)
    return get_direction (self) * (gint64) pts;
  if (index > 0)
    return self->places[index - 1] + get_duration (self, index - 1);
  if (self->has_origin)
    return get_output_place (self, self->index);
  return segment->format == GST_FORMAT_TIME ? (gint64) segment->start : 0;
}

/* The output keeps its beat across new caps, but not across a gap or a jump back. */
static void
start_run (GstFlowInterpolate *self, gint64 place)
{
  gint64 next = get_output_place (self, self->index);

  if (self->has_origin && next >= place - get_tolerance (self) &&
      next <= place + RESTART_TIME + get_output_place (self, 1) - self->origin)
    return;
  GST_DEBUG_OBJECT (
      self, "counting output frames from %" GST_TIME_FORMAT, GST_TIME_ARGS (ABS (place)));
  self->origin = place;
  self->index = 0;
  self->has_origin = self->is_discont = TRUE;
}

static GstFlowReturn
gst_flow_interpolate_submit (GstOclVisionFilter *filter)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (filter);
  guint newest = gst_ocl_vision_filter_count_held (filter) - 1;
  gint64 place = find_place (self, newest);
  GstFlowReturn flow = GST_FLOW_OK;

  if (newest > 0 && place < self->places[newest - 1] - RESTART_TIME) {
    flow = finish (self, newest);
    newest = 0;
  }
  if (newest == 0)
    start_run (self, place);
  self->places[newest] = newest > 0 ? MAX (place, self->places[newest - 1]) : place;

  if (flow == GST_FLOW_OK)
    flow = gst_ocl_vision_filter_analyse (filter, upload, NULL);
  if (flow == GST_FLOW_OK && newest >= DELAY)
    flow = push_interval (self, newest - DELAY, newest);
  if (newest == MAX_HELD - 1)
    drop_oldest (self);
  return flow;
}

static GstFlowReturn
gst_flow_interpolate_drain (GstOclVisionFilter *filter)
{
  return finish (GST_FLOW_INTERPOLATE (filter), gst_ocl_vision_filter_count_held (filter));
}

static void
gst_flow_interpolate_reset (GstOclVisionFilter *filter)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (filter);

  GST_OBJECT_LOCK (self);
  self->earliest = 0;
  GST_OBJECT_UNLOCK (self);
  self->has_origin = FALSE;
  self->n_added = 0;
  self->last_shown = -1;
  self->offset = 0;
}

static void
gst_flow_interpolate_release (GstOclVisionFilter *filter)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (filter);

  g_clear_pointer (&self->interpolator, ocl_interpolator_free);
  self->n_added = 0;
}

static gboolean
gst_flow_interpolate_plan (
    GstOclVisionFilter *filter, OclStream *stream, const OclTexelFrame *shape, GError **error)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (filter);

  GST_OBJECT_LOCK (self);
  OclFlowQuality quality = self->quality;
  GST_OBJECT_UNLOCK (self);

  gst_flow_interpolate_release (filter);
  self->interpolator = ocl_interpolator_new (stream, shape, quality, error);
  return self->interpolator != NULL;
}

static gboolean
gst_flow_interpolate_start (GstBaseTransform *base)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (base);

  GST_OBJECT_LOCK (self);
  self->speed = self->rate;
  GST_OBJECT_UNLOCK (self);
  return PARENT_CLASS->start (base);
}

static GstCaps *
gst_flow_interpolate_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) other = gst_caps_copy (caps);
  gboolean is_output = direction == GST_PAD_SINK;

  /* The input's rate may be variable, and the output's is fixed. */
  gst_caps_set_simple (other, "framerate", GST_TYPE_FRACTION_RANGE, is_output ? 1 : 0,
      is_output ? G_MAXINT : 1, G_MAXINT, 1, NULL);
  return filter != NULL ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                        : g_steal_pointer (&other);
}

static GstCaps *
gst_flow_interpolate_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *other)
{
  gint fps_n = 0, fps_d = 1;

  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &fps_n, &fps_d);
  other = gst_caps_make_writable (gst_caps_truncate (other));
  gst_structure_fixate_field_nearest_fraction (gst_caps_get_structure (other, 0), "framerate",
      fps_n > 0 ? fps_n : USUAL_RATE, fps_n > 0 ? fps_d : 1);
  return gst_caps_fixate (other);
}

static gboolean
gst_flow_interpolate_set_caps (GstBaseTransform *base, GstCaps *caps, GstCaps *out_caps)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (base);
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, out_caps) || info.fps_n <= 0)
    return FALSE;
  if (info.fps_n != self->fps_n || info.fps_d != self->fps_d) {
    GST_INFO_OBJECT (self, "making %d/%d frames a second", info.fps_n, info.fps_d);
    self->origin = get_output_place (self, self->index);
    self->index = 0;
    self->fps_n = info.fps_n;
    self->fps_d = info.fps_d;
  }
  return PARENT_CLASS->set_caps (base, caps, out_caps);
}

static GstPadProbeReturn
scale_outgoing_event (GstPad *pad, GstPadProbeInfo *info, gpointer self)
{
  info->data = gst_ocl_vision_scale_event (info->data, 1 / get_speed (self));
  return GST_PAD_PROBE_OK;
}

static gboolean
gst_flow_interpolate_src_event (GstBaseTransform *base, GstEvent *event)
{
  event = gst_ocl_vision_scale_event (event, get_speed (base));
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS) {
    GstClockTimeDiff lateness;
    GstClockTime time;
    GstQOSType type;

    /* Twice the lateness lets the output catch up before the next frame is made. */
    gst_event_parse_qos (event, &type, NULL, &lateness, &time);
    GST_OBJECT_LOCK (base);
    GST_FLOW_INTERPOLATE (base)->earliest =
        type != GST_QOS_TYPE_THROTTLE && lateness > 0 && GST_CLOCK_TIME_IS_VALID (time)
        ? time + 2 * lateness
        : 0;
    GST_OBJECT_UNLOCK (base);
  }
  return PARENT_CLASS->src_event (base, event);
}

static gboolean
gst_flow_interpolate_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  if (!PARENT_CLASS->query (base, direction, query))
    return FALSE;
  gst_ocl_vision_scale_query (
      query, direction == GST_PAD_SRC ? 1 / get_speed (base) : get_speed (base));
  return TRUE;
}

static void
gst_flow_interpolate_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_RATE:
      self->rate = g_value_get_double (value);
      break;
    case PROP_QUALITY:
      self->quality = g_value_get_enum (value);
      gst_ocl_vision_filter_invalidate (FILTER (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_interpolate_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstFlowInterpolate *self = GST_FLOW_INTERPOLATE (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_RATE:
      g_value_set_double (value, self->rate);
      break;
    case PROP_QUALITY:
      g_value_set_enum (value, (gint) self->quality);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_interpolate_class_init (GstFlowInterpolateClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstOclVisionFilterClass *filter_class = GST_OCL_VISION_FILTER_CLASS (klass);
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;

  GST_DEBUG_CATEGORY_INIT (gst_flow_interpolate_debug, "flowinterpolate", 0, "Frame interpolation");
  object_class->set_property = gst_flow_interpolate_set_property;
  object_class->get_property = gst_flow_interpolate_get_property;
  g_object_class_install_property (object_class, PROP_RATE,
      g_param_spec_double ("rate", "Rate", "The speed of the output (0.25 = four times slower)",
          0.001, 1000, 1, flags | GST_PARAM_MUTABLE_READY));
  g_object_class_install_property (object_class, PROP_QUALITY,
      g_param_spec_enum ("quality", "Quality",
          "Better quality follows finer motion and takes more time",
          gst_ocl_vision_flow_quality_get_type (), OCL_FLOW_QUALITY_BALANCED,
          flags | GST_PARAM_MUTABLE_PLAYING));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Frame interpolator",
      "Filter/Effect/Video",
      "Changes the frame rate or the speed, with new frames along the motion",
      GST_OCL_VISION_AUTHOR);

  base_class->start = gst_flow_interpolate_start;
  base_class->transform_caps = gst_flow_interpolate_transform_caps;
  base_class->fixate_caps = gst_flow_interpolate_fixate_caps;
  base_class->set_caps = gst_flow_interpolate_set_caps;
  base_class->src_event = gst_flow_interpolate_src_event;
  base_class->query = gst_flow_interpolate_query;

  filter_class->plan = gst_flow_interpolate_plan;
  filter_class->release = gst_flow_interpolate_release;
  filter_class->submit = gst_flow_interpolate_submit;
  filter_class->drain = gst_flow_interpolate_drain;
  filter_class->reset = gst_flow_interpolate_reset;
}

static void
gst_flow_interpolate_init (GstFlowInterpolate *self)
{
  self->speed = 1;
  self->fps_n = USUAL_RATE;
  self->fps_d = 1;
  self->last_shown = -1;
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
  gst_ocl_vision_filter_set_delay (FILTER (self), DELAY);
  gst_pad_add_probe (GST_BASE_TRANSFORM_SRC_PAD (self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      scale_outgoing_event, self, NULL);
}
