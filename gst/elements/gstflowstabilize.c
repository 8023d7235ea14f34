/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-flowstabilize
 * @title: flowstabilize
 *
 * Steadies shaky video in one pass. It measures the camera's motion by optical flow, plans a smooth
 * path over the next `lookahead` frames, and shows a slightly zoomed part of each frame that
 * follows it. With `mode=lock` it holds the view of a fixed camera that sways.
 *
 * |[
 * gst-launch-1.0 filesrc location=shaky.mp4 ! decodebin ! flowstabilize ! videoconvert !
 * autovideosink
 * ]|
 */
#include <math.h>

#include "gst/base/gstoclvisionfilter.h"
#include "gst/common/gstoclvisionpicture.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "gst/elements/gstoclvisionelements.h"
#include "ocl/warp/stabilizer.h"

GST_DEBUG_CATEGORY_STATIC (flow_stabilize_debug);
#define GST_CAT_DEFAULT flow_stabilize_debug

#define DEFAULT_LOOKAHEAD 30
#define MAX_LOOKAHEAD 300
#define DEFAULT_SMOOTHING 3.0
#define MAX_SMOOTHING 100.0
#define MAX_ZOOM 4.0

/* Timestamps within this share of a frame of the caps' rate were only rounded, or taken late. */
#define TIMESTAMP_SLACK 0.3

typedef enum
{
  MODE_SMOOTH,
  MODE_LOCK,
} Mode;

enum
{
  PROP_MODE = 1,
  PROP_LOOKAHEAD,
  PROP_SMOOTHING,
  PROP_ZOOM,
  N_PROPERTIES,
};

typedef struct
{
  Mode mode;
  guint lookahead;
  gdouble smoothing, zoom;
} Settings;

G_DECLARE_FINAL_TYPE (GstFlowStabilize, gst_flow_stabilize, GST, FLOW_STABILIZE, GstOclVisionFilter)

struct _GstFlowStabilize
{
  GstOclVisionFilter parent;
  Settings settings; /* under the object lock */

  /* These last from a frame until the size or the mode changes, and so outlive a recovery. */
  OclCameraTracker *tracker;
  OclStabilizer *stabilizer;
  gint width, height;
  Mode mode;
  GstClockTime last_pts;
  OclRangeFollower grey;

  OclRemap *remap;
};

typedef struct
{
  OclCameraStep step;
  gboolean is_done;
} Measurement;

G_DEFINE_FINAL_TYPE (GstFlowStabilize, gst_flow_stabilize, GST_TYPE_OCL_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    flowstabilize, "flowstabilize", GST_RANK_NONE, gst_flow_stabilize_get_type ())

static Settings
get_settings (GstFlowStabilize *self)
{
  GST_OBJECT_LOCK (self);
  Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

static void
gst_flow_stabilize_reset (GstOclVisionFilter *base)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);

  g_clear_pointer (&self->stabilizer, ocl_stabilizer_free);
  if (self->tracker != NULL)
    ocl_camera_tracker_reset (self->tracker);
  self->last_pts = GST_CLOCK_TIME_NONE;
}

static void
gst_flow_stabilize_release (GstOclVisionFilter *base)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);

  g_clear_pointer (&self->remap, ocl_remap_free);
  if (self->tracker != NULL)
    ocl_camera_tracker_release (self->tracker);
}

static gboolean
gst_flow_stabilize_plan (
    GstOclVisionFilter *base, OclStream *stream, const OclTexelFrame *shape, GError **error)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);
  gint width = shape->planes[0].width, height = shape->planes[0].height;

  gst_flow_stabilize_release (base);
  if (self->tracker == NULL || width != self->width || height != self->height) {
    g_clear_pointer (&self->tracker, ocl_camera_tracker_free);
    gst_flow_stabilize_reset (base);
    self->width = width;
    self->height = height;
    self->mode = get_settings (self).mode;
    self->tracker = ocl_camera_tracker_new (width, height, self->mode == MODE_LOCK);
  }
  if (!ocl_camera_tracker_plan (self->tracker, stream, error))
    return FALSE;
  self->remap = ocl_remap_new (stream, shape, error);
  return self->remap != NULL;
}

static gboolean
get_frame (OclCameraFrame which, OclFrame *frame, gpointer base, GError **error)
{
  guint count = gst_ocl_vision_filter_count_held (base);
  guint back = which == OCL_CAMERA_FRAME_PREVIOUS ? 2 : 1;
  guint index = which == OCL_CAMERA_FRAME_KEY ? GST_OCL_VISION_FILTER_KEPT : count - back;

  frame->buffer = NULL;
  return count < back || gst_ocl_vision_filter_get_frame (base, index, frame, NULL, error);
}

static gboolean
measure (GstOclVisionFilter *base, const OclTexelFrame *target, gpointer data, GError **error)
{
  Measurement *measurement = data;

  measurement->is_done = ocl_camera_tracker_measure (
      GST_FLOW_STABILIZE (base)->tracker, get_frame, base, &measurement->step, error);
  return measurement->is_done;
}

/* The held frames that have been pushed. One stays, for the next to be compared with. */
static guint
count_pushed (GstFlowStabilize *self)
{
  return gst_ocl_vision_filter_count_held (&self->parent) -
      (self->stabilizer != NULL ? ocl_stabilizer_count_waiting (self->stabilizer) : 0);
}

typedef struct
{
  guint index;
  OclMeshWarp view;
} Output;

static gboolean
resample (GstOclVisionFilter *base, const OclTexelFrame *target, gpointer data, GError **error)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);
  const Output *output = data;
  OclTexelFrame source;

  if (!gst_ocl_vision_filter_get_frame (base, output->index, NULL, &source, error))
    return FALSE;
  ocl_mesh_warp_fill_mesh (&output->view, ocl_remap_get_mesh (self->remap));
  ocl_remap_queue (self->remap, &source, target);
  return TRUE;
}

static GstFlowReturn
push_next (GstFlowStabilize *self, gboolean more_will_come)
{
  GstOclVisionFilter *base = &self->parent;
  Settings settings = get_settings (self);
  Output output = { count_pushed (self) };
  GstFlowReturn flow = GST_FLOW_OK;
  GstBuffer *buffer;

  output.view =
      ocl_stabilizer_next (self->stabilizer, settings.smoothing, settings.zoom, more_will_come);
  GST_LOG_OBJECT (self, "the frame at %" GST_TIME_FORMAT " is shifted by %.2f,%.2f at zoom %.3f",
      GST_TIME_ARGS (GST_BUFFER_PTS (gst_ocl_vision_filter_peek_held (base, output.index))),
      -output.view.homography[2], -output.view.homography[5], 1 / output.view.homography[0]);

  if (ocl_mesh_warp_is_identity (&output.view))
    buffer = gst_ocl_vision_filter_repeat (base, output.index);
  else
    flow = gst_ocl_vision_filter_render (base, output.index, resample, &output, &buffer);
  if (flow != GST_FLOW_OK)
    return flow;
  gst_ocl_vision_filter_copy_plain_metas (
      buffer, gst_ocl_vision_filter_peek_held (base, output.index));
  gst_ocl_vision_filter_drop_geometric_metas (buffer);
  return gst_ocl_vision_filter_push (base, output.index, buffer);
}

/* Pushes frames until no more than @allowed wait. */
static GstFlowReturn
push_frames (GstFlowStabilize *self, guint allowed, gboolean more_will_come)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK && self->stabilizer != NULL &&
      ocl_stabilizer_count_waiting (self->stabilizer) > allowed)
    flow = push_next (self, more_will_come);
  while (count_pushed (self) > 0 && gst_ocl_vision_filter_count_held (&self->parent) > 1)
    gst_ocl_vision_filter_drop_oldest (&self->parent);
  return flow;
}

static GstFlowReturn
gst_flow_stabilize_drain (GstOclVisionFilter *base)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);
  GstFlowReturn flow = push_frames (self, 0, FALSE);

  /* The frames that could not be pushed are dropped. */
  if (flow != GST_FLOW_OK)
    gst_flow_stabilize_reset (base);
  return flow;
}

static gdouble
take_interval (GstFlowStabilize *self, GstBuffer *buffer)
{
  const GstVideoInfo *info = gst_ocl_vision_filter_get_video_info (&self->parent);
  gdouble usual = gst_ocl_vision_get_frame_duration (info, buffer);
  gdouble seconds = gst_ocl_vision_get_time_since (info, buffer, self->last_pts, 1);
  gdouble frames = MAX (round (seconds / usual), 1);

  self->last_pts = GST_BUFFER_PTS (buffer);
  return info->fps_n > 0 && fabs (seconds / usual - frames) < TIMESTAMP_SLACK ? frames * usual
                                                                              : seconds;
}

/* Returns whether @buffer is the new key frame. */
static gboolean
advance_tracker (GstFlowStabilize *self, GstBuffer *buffer, OclCameraStep *step, gdouble seconds)
{
  const GstVideoInfo *info = gst_ocl_vision_filter_get_video_info (&self->parent);
  g_auto (GstOclVisionPicture) mapping = { 0 };
  const OclPicture *picture = self->mode == MODE_LOCK
      ? gst_ocl_vision_picture_map (&mapping, info, buffer, &self->grey)
      : NULL;

  return ocl_camera_tracker_advance (self->tracker, step, picture, seconds);
}

static GstFlowReturn
gst_flow_stabilize_submit (GstOclVisionFilter *base)
{
  GstFlowStabilize *self = GST_FLOW_STABILIZE (base);
  guint newest = gst_ocl_vision_filter_count_held (base) - 1;
  GstBuffer *buffer = gst_ocl_vision_filter_peek_held (base, newest);
  Measurement measurement = { 0 };
  GstFlowReturn flow = gst_ocl_vision_filter_analyse (base, measure, &measurement);
  gdouble seconds = take_interval (self, buffer);

  /* A frame that failed is a shot of its own. */
  if (!measurement.is_done) {
    measurement.step = (OclCameraStep){ TRUE,
      ocl_mesh_warp_make (ocl_mesh_warp_get_extent (self->width, self->height), 1) };
  } else if (advance_tracker (self, buffer, &measurement.step, seconds)) {
    gst_ocl_vision_filter_keep (base, newest);
  }
  if (measurement.step.starts_shot)
    GST_INFO_OBJECT (self, "a shot starts at %" GST_TIME_FORMAT, GST_TIME_ARGS (self->last_pts));

  if (self->stabilizer == NULL)
    self->stabilizer = ocl_stabilizer_new (self->width, self->height, self->mode == MODE_LOCK);
  ocl_stabilizer_add (self->stabilizer, &measurement.step, seconds);
  if (self->tracker != NULL &&
      (!measurement.is_done || ocl_stabilizer_has_lost_view (self->stabilizer)))
    ocl_camera_tracker_reset (self->tracker);
  return flow == GST_FLOW_OK ? push_frames (self, get_settings (self).lookahead, TRUE) : flow;
}

static gboolean
gst_flow_stabilize_stop (GstBaseTransform *base)
{
  gboolean has_stopped = GST_BASE_TRANSFORM_CLASS (gst_flow_stabilize_parent_class)->stop (base);

  g_clear_pointer (&GST_FLOW_STABILIZE (base)->tracker, ocl_camera_tracker_free);
  return has_stopped;
}

static void
gst_flow_stabilize_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  Settings *settings = &GST_FLOW_STABILIZE (object)->settings;

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_MODE:
      settings->mode = g_value_get_enum (value);
      break;
    case PROP_LOOKAHEAD:
      settings->lookahead = g_value_get_uint (value);
      break;
    case PROP_SMOOTHING:
      settings->smoothing = g_value_get_double (value);
      break;
    case PROP_ZOOM:
      /* Zooming out would show a border. */
      settings->zoom = g_value_get_double (value) > 0 ? MAX (g_value_get_double (value), 1) : 0;
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
  if (id == PROP_LOOKAHEAD)
    gst_ocl_vision_filter_set_delay (GST_OCL_VISION_FILTER (object), g_value_get_uint (value));
}

static void
gst_flow_stabilize_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  Settings settings = get_settings (GST_FLOW_STABILIZE (object));

  switch (id) {
    case PROP_MODE:
      g_value_set_enum (value, (gint) settings.mode);
      break;
    case PROP_LOOKAHEAD:
      g_value_set_uint (value, settings.lookahead);
      break;
    case PROP_SMOOTHING:
      g_value_set_double (value, settings.smoothing);
      break;
    case PROP_ZOOM:
      g_value_set_double (value, settings.zoom);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
}

static void
install_properties (GObjectClass *klass)
{
  static const GEnumValue modes[] = {
    { MODE_SMOOTH, "Follow the camera along a smooth path", "smooth" },
    { MODE_LOCK, "Hold one view, for a fixed camera that sways", "lock" },
    { 0 },
  };
  GType mode_type = g_enum_register_static ("GstFlowStabilizeMode", modes);
  GParamFlags live = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;

  GParamSpec *properties[N_PROPERTIES] = {
    [PROP_MODE] =
        g_param_spec_enum ("mode", "Mode", "Whether the picture follows the camera", mode_type,
            MODE_SMOOTH, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY),
    [PROP_LOOKAHEAD] = g_param_spec_uint ("lookahead", "Lookahead",
        "The frames of delay, in which the path is planned (0 = none, for live use)", 0,
        MAX_LOOKAHEAD, DEFAULT_LOOKAHEAD, live),
    [PROP_SMOOTHING] = g_param_spec_double ("smoothing", "Smoothing",
        "Motion that goes to and fro within this many seconds is shake, and slower motion is kept",
        0, MAX_SMOOTHING, DEFAULT_SMOOTHING, live),
    [PROP_ZOOM] = g_param_spec_double ("zoom", "Zoom",
        "The factor, from 1 up, by which the picture is enlarged to make room for steadying it "
        "(0 = chosen to suit the shake, up to 1.25)",
        0, MAX_ZOOM, 0, live),
  };

  g_object_class_install_properties (klass, N_PROPERTIES, properties);
  gst_type_mark_as_plugin_api (mode_type, 0);
}

static void
gst_flow_stabilize_class_init (GstFlowStabilizeClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstOclVisionFilterClass *filter_class = GST_OCL_VISION_FILTER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (flow_stabilize_debug, "flowstabilize", 0, "Video stabiliser");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Video stabiliser",
      "Filter/Effect/Video", "Steadies shaky video in one pass", GST_OCL_VISION_AUTHOR);

  object_class->set_property = gst_flow_stabilize_set_property;
  object_class->get_property = gst_flow_stabilize_get_property;
  install_properties (object_class);

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_flow_stabilize_stop;
  filter_class->plan = gst_flow_stabilize_plan;
  filter_class->release = gst_flow_stabilize_release;
  filter_class->submit = gst_flow_stabilize_submit;
  filter_class->drain = gst_flow_stabilize_drain;
  filter_class->reset = gst_flow_stabilize_reset;
}

static void
gst_flow_stabilize_init (GstFlowStabilize *self)
{
  self->last_pts = GST_CLOCK_TIME_NONE;
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
