/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-flowtrack
 * @title: flowtrack
 *
 * Follows the objects that a detector finds. Between detections, each box moves with the
 * #GstOclVisionFlowMeta of its object's pixels, so the detector need not run on every frame.
 * Without flow, boxes keep their speed.
 *
 * The detector's regions are replaced by one #GstVideoRegionOfInterestMeta for each object, on
 * every frame, with a lasting id and a #GstOclVisionRegionMeta. Each frame also gets a
 * #GstOclVisionTracksMeta, which tells an object that is hidden from one that has gone.
 *
 * |[
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! patchmatchflow \
 *     ! visiondetect model-file=yolox_nano inference-interval=5 classes=person,car \
 *     ! flowtrack ! classifyoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/common/gstoclvisioncrop.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionpicture.h"
#include "gst/common/gstoclvisionreport.h"
#include "gst/common/gstoclvisionrequest.h"
#include "gst/common/gstoclvisionthumbnailer.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "gst/common/gstoclvisiontracks.h"
#include "gst/elements/gstoclvisionelements.h"

GST_DEBUG_CATEGORY_STATIC (flow_track_debug);
#define GST_CAT_DEFAULT flow_track_debug

#define MAX_SECONDS 86400.0f

/* Detectors hear from the tracker at least this often, in seconds. */
#define REQUEST_PERIOD 1.0f

/* A pause of more than this many frames, if it is also longer than forget-time, ends all tracks. */
#define MAX_PAUSE_FRAMES 3

/* A detector that does not mark its frames is taken to have looked and found nothing when its
 * regions are later than this many times their usual gap. At first that gap is a guess, in seconds.
 */
#define OVERDUE 1.5f
#define FIRST_GAP 0.5f

/* Timestamps that come in bursts say little. No frame counts as shorter than this share of the
 * stream's frame duration. */
#define MIN_FRAME_SHARE 0.25f

enum
{
  PROP_CONFIRM_SCORE = 1,
  PROP_FORGET_TIME,
  PROP_STATIONARY_TIME,
  PROP_POST_MESSAGES,
};

G_DECLARE_FINAL_TYPE (GstFlowTrack, gst_flow_track, GST, FLOW_TRACK, GstBaseTransform)

struct _GstFlowTrack
{
  GstBaseTransform parent;

  /* Under the object lock. */
  OclObjectTrackerParams params;
  gboolean post_messages;

  GstVideoInfo info;
  OclObjectTracker *tracker;
  GstOclVisionDetections detections;
  OclRangeFollower grey;
  GstOclVisionThumbnailer *thumbnailer; /* NULL for frames on the host */
  guint64 frame;
  guint scene;
  gboolean must_restart;

  /* Of the last frame */
  GstClockTime pts;
  guint width, height;
  gfloat elapsed;

  gboolean detector_marks_frames;
  gfloat usual_gap, since_regions, since_look;

  gboolean awaits_detection;
  gfloat since_request;
};

G_DEFINE_FINAL_TYPE (GstFlowTrack, gst_flow_track, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (flowtrack, "flowtrack", GST_RANK_NONE, gst_flow_track_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));

/* Why @buffer does not continue the scene, or NULL if it does. */
static const gchar *
gst_flow_track_find_break (GstFlowTrack *self, GstBuffer *buffer, const GstOclVisionFlowMeta *flow,
    const OclTrackerInput *input, gfloat forget_time)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);
  const gfloat duration = gst_ocl_vision_get_frame_duration (&self->info, buffer);
  const gfloat usual = MAX (duration, self->elapsed);

  if (self->must_restart)
    return "a new stream or a seek";
  if ((guint) input->width != self->width || (guint) input->height != self->height)
    return "a change of size";
  if (flow != NULL && flow->status == GST_OCL_VISION_FLOW_STATUS_SCENE_CUT)
    return "a scene cut";
  if (input->elapsed <= MAX_PAUSE_FRAMES * usual)
    return NULL;
  if ((pts < self->pts) != (GST_BASE_TRANSFORM (self)->segment.rate < 0))
    return "a jump back in time";
  return input->elapsed > forget_time ? "a pause" : NULL;
}

static void
gst_flow_track_restart (GstFlowTrack *self, const gchar *reason)
{
  GST_INFO_OBJECT (self, "all tracks end at %s", reason);
  ocl_object_tracker_reset (self->tracker);
  self->scene += self->frame > 0;
  self->must_restart = self->awaits_detection = FALSE;
  self->grey = (OclRangeFollower){ 0 };
  self->since_request = REQUEST_PERIOD;
}

/* Whether the frame says what a detector found, be it nothing. */
static gboolean
gst_flow_track_is_detected (GstFlowTrack *self, gfloat elapsed)
{
  const GstOclVisionDetections *found = &self->detections;

  self->detector_marks_frames |= found->is_marked;
  self->since_regions += elapsed;
  self->since_look += elapsed;
  if (found->is_marked || found->observations->len > 0) {
    /* A long gap is more likely an empty scene than a slow detector. */
    self->usual_gap = MIN (self->since_regions, 2 * self->usual_gap);
    self->since_regions = self->since_look = 0;
    return TRUE;
  }
  if (self->detector_marks_frames || self->since_look < OVERDUE * self->usual_gap)
    return FALSE;
  self->since_look = (OVERDUE - 1) * self->usual_gap;
  return TRUE;
}

/* One request is enough until it is answered, however long the queues between the elements are. */
static void
gst_flow_track_send_request (GstFlowTrack *self, const OclTrackerInput *input)
{
  const gboolean is_needed = ocl_object_tracker_wants_detection (self->tracker);

  self->awaits_detection &= !input->is_detected;
  self->since_request += input->elapsed;
  if (self->since_request < REQUEST_PERIOD && (!is_needed || self->awaits_detection))
    return;
  if (is_needed)
    GST_LOG_OBJECT (self, "asking for a detection");
  self->awaits_detection = is_needed;
  self->since_request = 0;
  gst_pad_push_event (GST_BASE_TRANSFORM_SINK_PAD (self), gst_ocl_vision_request_new (is_needed));
}

static const GArray *
gst_flow_track_update (GstFlowTrack *self, GstBuffer *buffer, OclTrackerInput *input,
    const OclObjectTrackerParams *params)
{
  const GstVideoInfo *info = &self->info;
  const GstOclVisionDetections *found = &self->detections;
  const gfloat duration = gst_ocl_vision_get_frame_duration (info, buffer);
  g_auto (GstOclVisionField) flow = { 0 };
  g_auto (GstOclVisionPicture) pixels = { 0 };
  const gboolean has_vectors = gst_ocl_vision_field_init_coarse (&flow, info, buffer);
  const GstOclVisionFlowMeta *meta =
      gst_ocl_vision_flow_meta_is_motion (flow.meta) ? flow.meta : NULL;
  const gchar *reason = gst_flow_track_find_break (self, buffer, meta, input, params->forget_time);

  if (reason != NULL) {
    gst_flow_track_restart (self, reason);
    input->elapsed = duration;
  } else if (meta != NULL && has_vectors) {
    /* Flow over more time than has passed is that of a frame that was repeated. */
    input->field_span = gst_ocl_vision_get_time_since (info, buffer, meta->reference_pts, 1);
    input->field = input->field_span <= 1.5f * input->elapsed ? &flow.field : NULL;
    input->field_span = MAX (input->field_span, MIN_FRAME_SHARE * duration);
  }
  input->elapsed = MAX (input->elapsed, MIN_FRAME_SHARE * duration);

  input->is_detected = gst_flow_track_is_detected (self, input->elapsed);
  input->observations = (const OclObservation *) found->observations->data;
  input->n_observations = found->observations->len;
  input->is_partial = found->is_partial;
  input->areas = (const OclBounds *) found->areas->data;
  input->n_areas = found->areas->len;
  if (found->age > 0)
    input->lag = gst_ocl_vision_get_time_since (info, buffer, found->source_pts, found->age);
  if (input->is_detected || ocl_object_tracker_needs_picture (self->tracker)) {
    input->picture = gst_ocl_vision_thumbnailer_take (self->thumbnailer, buffer);
    if (input->picture == NULL)
      input->picture = gst_ocl_vision_picture_map (&pixels, info, buffer, &self->grey);
  }

  const GArray *objects = ocl_object_tracker_update (self->tracker, input, params);

  GST_LOG_OBJECT (self, "frame at %" GST_TIME_FORMAT ": %u objects, %s flow, %s (%u, %.3f s late)",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), objects->len,
      input->field != NULL ? "with" : "without", input->is_detected ? "detected" : "not detected",
      input->n_observations, (gdouble) input->lag);
  input->field = NULL;
  input->picture = NULL;
  return objects;
}

static GstFlowReturn
gst_flow_track_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstFlowTrack *self = GST_FLOW_TRACK (base);
  guint width, height;

  GST_OBJECT_LOCK (self);
  const OclObjectTrackerParams params = self->params;
  const gboolean post_messages = self->post_messages;
  GST_OBJECT_UNLOCK (self);

  gst_ocl_vision_get_visible_size (&self->info, buffer, &width, &height);
  if (width == 0 || height == 0 || width > G_MAXINT / 2 || height > G_MAXINT / 2)
    return GST_FLOW_OK;

  OclTrackerInput input = {
    .width = (gint) width,
    .height = (gint) height,
    .elapsed = gst_ocl_vision_get_time_since (&self->info, buffer, self->pts, 1),
    .timestamp = GST_BUFFER_PTS (buffer),
  };

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), buffer);
  gst_ocl_vision_detections_read (&self->detections, buffer, width, height);

  const GArray *objects = gst_flow_track_update (self, buffer, &input, &params);

  gst_ocl_vision_detections_replace (&self->detections, buffer, objects, self->scene);
  gst_flow_track_send_request (self, &input);
  if (post_messages)
    gst_ocl_vision_post_report (base, buffer, self->frame, width, height);

  self->frame++;
  self->pts = GST_BUFFER_PTS (buffer);
  self->width = width;
  self->height = height;
  self->elapsed = input.elapsed;
  return GST_FLOW_OK;
}

static gboolean
gst_flow_track_sink_event (GstBaseTransform *base, GstEvent *event)
{
  if (gst_ocl_vision_event_is_break (event, &base->segment))
    GST_FLOW_TRACK (base)->must_restart = TRUE;
  return GST_BASE_TRANSFORM_CLASS (gst_flow_track_parent_class)->sink_event (base, event);
}

static gboolean
gst_flow_track_set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  GstFlowTrack *self = GST_FLOW_TRACK (base);

  g_clear_pointer (&self->thumbnailer, gst_ocl_vision_thumbnailer_free);
  self->thumbnailer = gst_ocl_vision_thumbnailer_new (GST_ELEMENT (self), input, TRUE);
  return gst_video_info_from_caps (&self->info, input);
}

static gboolean
gst_flow_track_start (GstBaseTransform *base)
{
  GstFlowTrack *self = GST_FLOW_TRACK (base);

  self->tracker = ocl_object_tracker_new ();
  gst_ocl_vision_detections_init (&self->detections);
  self->frame = self->scene = 0;
  self->must_restart = TRUE;
  self->detector_marks_frames = FALSE;
  self->usual_gap = self->since_regions = FIRST_GAP;
  self->since_look = 0;
  return TRUE;
}

static gboolean
gst_flow_track_stop (GstBaseTransform *base)
{
  GstFlowTrack *self = GST_FLOW_TRACK (base);

  g_clear_pointer (&self->thumbnailer, gst_ocl_vision_thumbnailer_free);
  g_clear_pointer (&self->tracker, ocl_object_tracker_free);
  gst_ocl_vision_detections_clear (&self->detections);
  return TRUE;
}

static void
gst_flow_track_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstFlowTrack *self = GST_FLOW_TRACK (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_CONFIRM_SCORE:
      self->params.confirm_score = g_value_get_float (value);
      break;
    case PROP_FORGET_TIME:
      self->params.forget_time = g_value_get_float (value);
      break;
    case PROP_STATIONARY_TIME:
      self->params.stationary_time = g_value_get_float (value);
      break;
    case PROP_POST_MESSAGES:
      self->post_messages = g_value_get_boolean (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_track_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstFlowTrack *self = GST_FLOW_TRACK (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_CONFIRM_SCORE:
      g_value_set_float (value, self->params.confirm_score);
      break;
    case PROP_FORGET_TIME:
      g_value_set_float (value, self->params.forget_time);
      break;
    case PROP_STATIONARY_TIME:
      g_value_set_float (value, self->params.stationary_time);
      break;
    case PROP_POST_MESSAGES:
      g_value_set_boolean (value, self->post_messages);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_track_install_properties (GObjectClass *object_class)
{
  const GParamFlags flags = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;
  const OclObjectTrackerParams defaults = OCL_OBJECT_TRACKER_DEFAULTS;

  g_object_class_install_property (object_class, PROP_CONFIRM_SCORE,
      g_param_spec_float ("confirm-score", "Score to confirm",
          "From this score on, a new object is reported at once; under it, the object must be "
          "detected three times and move",
          0, 1, defaults.confirm_score, flags));
  g_object_class_install_property (object_class, PROP_FORGET_TIME,
      g_param_spec_float ("forget-time", "Time to forget",
          "For how many seconds the detector may miss an object that keeps its id; a stationary "
          "one "
          "may be hidden for up to 20 times as long",
          0, MAX_SECONDS, defaults.forget_time, flags));
  g_object_class_install_property (object_class, PROP_STATIONARY_TIME,
      g_param_spec_float ("stationary-time", "Time to be stationary",
          "For how many seconds an object must stay in one place to count as stationary", 0.1f,
          MAX_SECONDS, defaults.stationary_time, flags));
  g_object_class_install_property (object_class, PROP_POST_MESSAGES,
      g_param_spec_boolean (
          "post-messages", "Post messages", "Post every frame's results", FALSE, flags));
}

static void
gst_flow_track_class_init (GstFlowTrackClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_flow_track_set_property;
  object_class->get_property = gst_flow_track_get_property;
  gst_flow_track_install_properties (object_class);

  GST_DEBUG_CATEGORY_INIT (flow_track_debug, "flowtrack", 0, "Object tracker");
  gst_element_class_set_static_metadata (element_class, "Flow tracker", "Filter/Analyzer/Video",
      "Follows detected objects from frame to frame by their optical flow", GST_OCL_VISION_AUTHOR);
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);

  transform_class->start = gst_flow_track_start;
  transform_class->stop = gst_flow_track_stop;
  transform_class->set_caps = gst_flow_track_set_caps;
  transform_class->sink_event = gst_flow_track_sink_event;
  transform_class->transform_ip = gst_flow_track_transform_ip;
}

static void
gst_flow_track_init (GstFlowTrack *self)
{
}
