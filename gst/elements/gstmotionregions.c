/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-motionregions
 * @title: motionregions
 *
 * Finds the things that move against the background in each frame's #GstOclVisionFlowMeta, and
 * follows them. Each gets a #GstVideoRegionOfInterestMeta of type `motion` with a stable id, and a
 * #GstOclVisionRegionMeta with its velocity.
 *
 * By default motion is judged over time, so the frame rate does not matter, and parallax, captions,
 * swaying plants and weather are not things. At most 128 are followed at once.
 *
 * It posts an element message `motion-start` with the first region, and `motion-stop` when the last
 * is forgotten or the stream ends. Both have the fields of the JSON line.
 *
 * |[
 * gst-launch-1.0 -m videotestsrc pattern=ball ! patchmatchflow ! motionregions ! \
 *     classifyoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionreport.h"
#include "gst/common/gstoclvisionthumbnailer.h"
#include "gst/oclvision/gstoclvisionobject.h"
#include "ocl/track/tracker.h"

GST_DEBUG_CATEGORY_STATIC (motion_regions_debug);
#define GST_CAT_DEFAULT motion_regions_debug

/* For a stream that has neither timestamps nor a frame rate. */
#define ASSUMED_INTERVAL (GST_SECOND / 25)

enum
{
  PROP_MIN_SPEED = 1,
  PROP_MIN_AREA,
  PROP_CONFIRM_FRAMES,
  PROP_FORGET_FRAMES,
  PROP_IGNORE,
  PROP_POST_MESSAGES,
};

G_DECLARE_FINAL_TYPE (GstMotionRegions, gst_motion_regions, GST, MOTION_REGIONS, GstBaseTransform)

struct _GstMotionRegions
{
  GstBaseTransform parent;

  /* Under the object lock. */
  OclTrackerParams params;
  gchar *ignore;
  GArray *ignored; /* its OclBoxes, never changed; NULL if it is malformed */
  gboolean post_messages;

  GstVideoInfo info;
  OclRangeFollower grey;
  GstOclVisionThumbnailer *thumbnailer; /* NULL for frames on the host */
  OclTracker *tracker;
  guint64 frame;
  GstClockTime pts; /* of the last frame */
  gboolean is_moving, warned, warned_full;
};

G_DEFINE_FINAL_TYPE (GstMotionRegions, gst_motion_regions, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (
    motionregions, "motionregions", GST_RANK_NONE, gst_motion_regions_get_type ())

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_OCL_VISION_ANALYSIS_CAPS));

static gboolean
parse_box (const gchar *text, OclRect *box)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  gint64 numbers[4];

  if (g_strv_length (words) != G_N_ELEMENTS (numbers))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    if (!g_ascii_string_to_signed (
            g_strstrip (words[i]), 10, i < 2 ? 0 : 1, G_MAXINT, &numbers[i], NULL))
      return FALSE;
  }
  *box = (OclRect){ (gint) numbers[0], (gint) numbers[1], (gint) numbers[2], (gint) numbers[3] };
  return TRUE;
}

static GArray *
parse_boxes (const gchar *text)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (OclRect));
  g_auto (GStrv) parts = g_strsplit (text != NULL ? text : "", ";", -1);

  for (gchar **part = parts; *part != NULL; part++) {
    OclRect box;
    if (*g_strstrip (*part) == '\0')
      continue;
    if (!parse_box (*part, &box))
      return NULL;
    g_array_append_val (boxes, box);
  }
  return g_steal_pointer (&boxes);
}

/* Returns the array that @params points into, or NULL after posting an error. */
static GArray *
gst_motion_regions_get_params (GstMotionRegions *self, OclTrackerParams *params)
{
  GST_OBJECT_LOCK (self);
  GArray *ignored = self->ignored != NULL ? g_array_ref (self->ignored) : NULL;
  g_autofree gchar *malformed = ignored == NULL ? g_utf8_make_valid (self->ignore, -1) : NULL;
  *params = self->params;
  GST_OBJECT_UNLOCK (self);

  if (ignored == NULL) {
    GST_ELEMENT_ERROR (self, RESOURCE, SETTINGS,
        ("ignore=\"%s\" is not a list of areas. Write each as x,y,width,height in pixels, with "
         "semicolons between them, as in \"0,0,640,40;500,300,140,180\".",
            malformed),
        (NULL));
    return NULL;
  }
  params->blobs.ignored = (OclRect *) ignored->data;
  params->blobs.n_ignored = ignored->len;
  return ignored;
}

static void
gst_motion_regions_set_moving (
    GstMotionRegions *self, gboolean is_moving, GstBuffer *buffer, guint64 frame)
{
  guint width, height;

  if (is_moving == self->is_moving)
    return;
  self->is_moving = is_moving;
  GST_INFO_OBJECT (self, "motion %s at %" GST_TIME_FORMAT, is_moving ? "starts" : "stops",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)));

  gst_ocl_vision_get_visible_size (&self->info, buffer, &width, &height);
  GstStructure *report =
      gst_ocl_vision_report_new (GST_BASE_TRANSFORM (self), buffer, frame, width, height);
  gst_structure_set_name (report, is_moving ? "motion-start" : "motion-stop");
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), report));
}

static void
attach_regions (GstBuffer *buffer, const OclField *field, const GArray *regions)
{
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  for (guint i = 0; i < regions->len; i++) {
    const OclRegion *region = &g_array_index (regions, OclRegion, i);
    GstOclVisionObject *object = gst_ocl_vision_object_new (
        "motion", region->box.x, region->box.y, region->box.width, region->box.height);

    object->id = region->id;
    object->is_tracked = TRUE;
    object->velocity_x = region->velocity.x;
    object->velocity_y = region->velocity.y;
    object->relative_velocity_x = region->relative_velocity.x;
    object->relative_velocity_y = region->relative_velocity.y;
    object->age = region->age;
    object->first_pts = region->first_time;
    g_ptr_array_add (objects, object);
  }
  gst_buffer_add_ocl_vision_objects (buffer, field->width, field->height, objects);
}

static gboolean
gst_motion_regions_check_meta (GstMotionRegions *self, const GstOclVisionFlowMeta *meta)
{
  gboolean is_motion = gst_ocl_vision_flow_meta_is_motion (meta);

  if (!is_motion && !self->warned) {
    self->warned = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("A frame has no motion since the frame before, so it gets no regions. Put patchmatchflow "
         "with mode=flow and reference=previous before motionregions, with no flip or crop between "
         "them."),
        (NULL));
  }
  return is_motion;
}

/* The time since the frame before, by the best that the stream offers. */
static GstClockTime
gst_motion_regions_get_elapsed (GstMotionRegions *self, GstBuffer *buffer)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);

  if (GST_CLOCK_TIME_IS_VALID (pts) && GST_CLOCK_TIME_IS_VALID (self->pts) && pts != self->pts)
    return MAX (pts, self->pts) - MIN (pts, self->pts);
  if (self->info.fps_n > 0)
    return gst_util_uint64_scale_int (GST_SECOND, self->info.fps_d, self->info.fps_n);
  if (GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0)
    return GST_BUFFER_DURATION (buffer);
  return ASSUMED_INTERVAL;
}

/* If frames were dropped after the flow was computed, it covers only the end of the time since the
 * last frame that came here. */
static gfloat
gst_motion_regions_get_field_share (
    GstMotionRegions *self, GstBuffer *buffer, const GstOclVisionFlowMeta *meta)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);

  if (!GST_CLOCK_TIME_IS_VALID (pts) || !(self->pts < meta->reference_pts) ||
      !(meta->reference_pts < pts))
    return 1;
  return (gfloat) (pts - meta->reference_pts) / (gfloat) (pts - self->pts);
}

static void
gst_motion_regions_check_room (GstMotionRegions *self)
{
  if (self->warned_full || !ocl_tracker_is_full (self->tracker))
    return;
  self->warned_full = TRUE;
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      ("More than %d things move at once, and the rest get no regions. Raise min-area, or leave "
       "busy areas out with ignore.",
          OCL_TRACKER_MAX_TRACKS),
      (NULL));
}

static void
gst_motion_regions_update (GstMotionRegions *self, GstBuffer *buffer, const GstOclVisionField *flow,
    const OclBrightness *brightness, const OclTrackerParams *params)
{
  const OclTrackerFrame frame = {
    .width = (gint) flow->meta->width,
    .height = (gint) flow->meta->height,
    .brightness = brightness,
    .field = flow->vectors != NULL ? &flow->field : NULL,
    .field_share = gst_motion_regions_get_field_share (self, buffer, flow->meta),
    .elapsed = (gfloat) gst_motion_regions_get_elapsed (self, buffer) / GST_SECOND,
    .time = GST_BUFFER_PTS (buffer),
  };
  const GArray *regions = ocl_tracker_update (self->tracker, &frame, params);

  gst_motion_regions_check_room (self);
  GST_LOG_OBJECT (self, "frame at %" GST_TIME_FORMAT ": %u regions%s",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), regions->len,
      flow->vectors != NULL ? "" : ", without vectors");
  if (regions->len > 0)
    attach_regions (buffer, &flow->field, regions);
}

static OclBrightness
get_thumbnail_brightness (const OclPicture *thumbnail)
{
  const OclPictureComponent *luma = &thumbnail->components[0];

  return (OclBrightness){ luma->data, ((thumbnail->width - 1) >> luma->shift_x) + 1,
    ((thumbnail->height - 1) >> luma->shift_y) + 1, luma->stride, luma->step };
}

static gboolean
gst_motion_regions_track (
    GstMotionRegions *self, GstBuffer *buffer, const OclTrackerParams *params, GError **error)
{
  g_auto (GstOclVisionField) flow = { 0 };
  OclBrightness brightness;
  OclFrameLayout layout;
  GstVideoFrame video;
  gsize extent;

  gst_ocl_vision_field_init_coarse (&flow, &self->info, buffer);
  if (!gst_motion_regions_check_meta (self, flow.meta)) {
    ocl_tracker_reset (self->tracker);
    return TRUE;
  }

  const OclPicture *thumbnail = gst_ocl_vision_thumbnailer_take (self->thumbnailer, buffer);
  if (thumbnail != NULL) {
    brightness = get_thumbnail_brightness (thumbnail);
    gst_motion_regions_update (self, buffer, &flow, &brightness, params);
    return TRUE;
  }

  if (!gst_ocl_vision_layout_from_buffer (&layout, &extent, &self->info, buffer, error))
    return FALSE;
  if (!gst_video_frame_map (&video, &self->info, buffer,
          GST_MAP_READ | (GstMapFlags) GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "A frame cannot be mapped for reading. Put videoconvert before patchmatchflow, so that "
        "frames are in system memory.");
    return FALSE;
  }
  brightness = gst_ocl_vision_get_brightness (&video, &layout, &self->grey);
  gst_motion_regions_update (self, buffer, &flow, &brightness, params);
  gst_video_frame_unmap (&video);
  return TRUE;
}

static GstFlowReturn
gst_motion_regions_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (base);
  g_autoptr (GError) error = NULL;
  OclTrackerParams params;
  g_autoptr (GArray) ignored = gst_motion_regions_get_params (self, &params);

  if (ignored == NULL)
    return GST_FLOW_ERROR;
  if (!gst_motion_regions_track (self, buffer, &params, &error)) {
    gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_ERROR, error, NULL);
    return GST_FLOW_ERROR;
  }

  self->pts = GST_BUFFER_PTS (buffer);
  gst_motion_regions_set_moving (self, ocl_tracker_has_motion (self->tracker), buffer, self->frame);
  if (g_atomic_int_get (&self->post_messages)) {
    guint width, height;
    gst_ocl_vision_get_visible_size (&self->info, buffer, &width, &height);
    gst_ocl_vision_post_report (base, buffer, self->frame, width, height);
  }
  self->frame++;
  return GST_FLOW_OK;
}

/* Whoever started a recording on motion-start is told to end it. */
static gboolean
gst_motion_regions_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (base);

  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS || GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    g_autoptr (GstBuffer) last = gst_buffer_new ();

    GST_BUFFER_PTS (last) = self->pts;
    self->grey = (OclRangeFollower){ 0 };
    ocl_tracker_reset (self->tracker);
    gst_motion_regions_set_moving (self, FALSE, last, self->frame - 1);
  }
  return GST_BASE_TRANSFORM_CLASS (gst_motion_regions_parent_class)->sink_event (base, event);
}

static gboolean
gst_motion_regions_set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (base);

  g_clear_pointer (&self->thumbnailer, gst_ocl_vision_thumbnailer_free);
  self->thumbnailer = gst_ocl_vision_thumbnailer_new (GST_ELEMENT (self), input, FALSE);
  return gst_video_info_from_caps (&self->info, input);
}

static gboolean
gst_motion_regions_stop (GstBaseTransform *base)
{
  g_clear_pointer (&GST_MOTION_REGIONS (base)->thumbnailer, gst_ocl_vision_thumbnailer_free);
  return TRUE;
}

static gboolean
gst_motion_regions_start (GstBaseTransform *base)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (base);
  OclTrackerParams params;
  g_autoptr (GArray) ignored = gst_motion_regions_get_params (self, &params);

  ocl_tracker_free (self->tracker);
  self->tracker = ocl_tracker_new ();
  self->frame = 0;
  self->pts = GST_CLOCK_TIME_NONE;
  self->grey = (OclRangeFollower){ 0 };
  self->is_moving = self->warned = self->warned_full = FALSE;
  return ignored != NULL;
}

static void
gst_motion_regions_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_MIN_SPEED:
      self->params.blobs.min_speed = g_value_get_float (value);
      break;
    case PROP_MIN_AREA:
      self->params.min_area = g_value_get_uint (value);
      break;
    case PROP_CONFIRM_FRAMES:
      self->params.confirm_frames = g_value_get_uint (value);
      break;
    case PROP_FORGET_FRAMES:
      self->params.forget_frames = g_value_get_uint (value);
      break;
    case PROP_IGNORE:
      g_free (self->ignore);
      self->ignore = g_value_dup_string (value);
      g_clear_pointer (&self->ignored, g_array_unref);
      self->ignored = parse_boxes (self->ignore);
      break;
    case PROP_POST_MESSAGES:
      g_atomic_int_set (&self->post_messages, g_value_get_boolean (value));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_motion_regions_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_MIN_SPEED:
      g_value_set_float (value, self->params.blobs.min_speed);
      break;
    case PROP_MIN_AREA:
      g_value_set_uint (value, self->params.min_area);
      break;
    case PROP_CONFIRM_FRAMES:
      g_value_set_uint (value, self->params.confirm_frames);
      break;
    case PROP_FORGET_FRAMES:
      g_value_set_uint (value, self->params.forget_frames);
      break;
    case PROP_IGNORE:
      g_value_set_string (value, self->ignore);
      break;
    case PROP_POST_MESSAGES:
      g_value_set_boolean (value, g_atomic_int_get (&self->post_messages));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_motion_regions_finalize (GObject *object)
{
  GstMotionRegions *self = GST_MOTION_REGIONS (object);

  ocl_tracker_free (self->tracker);
  g_clear_pointer (&self->ignored, g_array_unref);
  g_free (self->ignore);
  G_OBJECT_CLASS (gst_motion_regions_parent_class)->finalize (object);
}

static void
gst_motion_regions_install_properties (GObjectClass *object_class)
{
  const GParamFlags flags = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;

  g_object_class_install_property (object_class, PROP_MIN_SPEED,
      g_param_spec_float ("min-speed", "Minimum speed",
          "The lowest speed that counts as motion, in pixels per frame relative to the background "
          "(-1 = judge it over time)",
          -1, 10000, -1, flags));
  g_object_class_install_property (object_class, PROP_MIN_AREA,
      g_param_spec_uint ("min-area", "Minimum area",
          "How many moving pixels a region needs (0 = a thousandth of the frame, and at least 256)",
          0, G_MAXINT, 0, flags));
  g_object_class_install_property (object_class, PROP_CONFIRM_FRAMES,
      g_param_spec_uint ("confirm-frames", "Frames to confirm",
          "For how many frames in a row an object must move in one direction before it is reported "
          "(0 = until it has got further than leaves sway)",
          0, 10000, 0, flags));
  g_object_class_install_property (object_class, PROP_FORGET_FRAMES,
      g_param_spec_uint ("forget-frames", "Frames to forget",
          "For how many frames an object may be still or hidden and keep its id (-1 = for a "
          "second)",
          0, G_MAXUINT, OCL_TRACKER_AUTO_FORGET, flags));
  g_object_class_install_property (object_class, PROP_IGNORE,
      g_param_spec_string ("ignore", "Areas to ignore",
          "Areas whose motion does not count, as x,y,width,height with semicolons between them",
          NULL, flags));
  g_object_class_install_property (object_class, PROP_POST_MESSAGES,
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post every frame's results; motion-start and motion-stop are always posted", FALSE,
          flags));
}

static void
gst_motion_regions_class_init (GstMotionRegionsClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_motion_regions_set_property;
  object_class->get_property = gst_motion_regions_get_property;
  object_class->finalize = gst_motion_regions_finalize;
  gst_motion_regions_install_properties (object_class);

  GST_DEBUG_CATEGORY_INIT (
      motion_regions_debug, "motionregions", 0, "Moving regions and their tracks");
  gst_element_class_set_static_metadata (element_class, "Motion regions", "Filter/Analyzer/Video",
      "Finds and follows the things that move against the background", GST_OCL_VISION_AUTHOR);
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);

  transform_class->start = gst_motion_regions_start;
  transform_class->stop = gst_motion_regions_stop;
  transform_class->set_caps = gst_motion_regions_set_caps;
  transform_class->sink_event = gst_motion_regions_sink_event;
  transform_class->transform_ip = gst_motion_regions_transform_ip;
}

static void
gst_motion_regions_init (GstMotionRegions *self)
{
  self->tracker = ocl_tracker_new ();
}
