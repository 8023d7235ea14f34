/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-classifyoverlay
 * @title: classifyoverlay
 *
 * Draws the frame's classes with their scores, and a box around every object with its id, its label
 * and its trail. It also shows the zones and lines of visionevents with their counts.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! patchmatchflow ! motionregions \
 *     ! visionevents lines="gate:50%,0 50%,100%" ! classifyoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/elements/gstoclvisionelements.h"
#include "gst/base/gstoclvisionoverlay.h"
#include "gst/common/gstoclvisioncrop.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "gst/oclvision/gstoclvisionobject.h"
#include "gst/oclvision/gstoclvisionplace.h"
#include "gst/oclvision/gstoclvisiontracksmeta.h"
#include "ocl/draw/label-painter.h"
#include "ocl/draw/place-painter.h"
#include "ocl/draw/text.h"
#include "ocl/draw/trail-painter.h"

GST_DEBUG_CATEGORY_STATIC (classify_overlay_debug);
#define GST_CAT_DEFAULT classify_overlay_debug

#define DEFAULT_MAX_LABELS 3
#define DEFAULT_TRAIL_TIME 3
#define MAX_TRAIL_TIME 3600

enum
{
  PROP_MAX_LABELS = 1,
  PROP_TRAIL_TIME,
  PROP_SHOW_IDS,
  PROP_SHOW_PLACES,
  PROP_SHOW_COUNTS,
  PROP_SHOW_LANDMARKS,
};

typedef struct
{
  guint max_labels;
  gfloat trail_time;
  gboolean show_ids, show_places, show_counts, show_landmarks;
} Settings;

/* What tells whether a frame continues the one before. */
typedef struct
{
  GstClockTime pts;
  gint width, height;
  guint scene;
} Moment;

G_DECLARE_FINAL_TYPE (
    GstClassifyOverlay, gst_classify_overlay, GST, CLASSIFY_OVERLAY, GstOclVisionOverlay)

struct _GstClassifyOverlay
{
  GstOclVisionOverlay parent;
  Settings settings; /* under the object lock */

  /* On the streaming thread */
  OclLabelPainter *label_painter;
  OclPlacePainter *place_painter;
  OclTrailPainter *trail_painter;
  Moment last; /* all zeros after a seek, which no frame continues */
};

G_DEFINE_FINAL_TYPE (GstClassifyOverlay, gst_classify_overlay, GST_TYPE_OCL_VISION_OVERLAY)
GST_ELEMENT_REGISTER_DEFINE (
    classifyoverlay, "classifyoverlay", GST_RANK_NONE, gst_classify_overlay_get_type ())

/* Up to @each of a classifier's classes. */
static void
add_labels (const GstOclVisionClassMeta *meta, guint each, OclLabels *labels)
{
  for (guint rank = 0; rank < each && labels->count < OCL_MAX_LABELS; rank++) {
    OclLabel *label = &labels->items[labels->count];
    if (!gst_ocl_vision_class_meta_get_class (meta, rank, NULL, &label->text, &label->score))
      break;
    label->is_best = rank == 0;
    labels->count++;
  }
}

static void
collect_frame_labels (const GstOclVisionOverlayFrame *frame, guint each, OclLabels *labels)
{
  const GstOclVisionClassMeta *meta;

  for (guint nth = 0;
       (meta = gst_buffer_get_ocl_vision_class_meta_for_region (frame->buffer, NULL, nth)); nth++) {
    /* An in-place crop changes the frame and leaves its metas as they were. */
    if (meta->width == (guint) frame->canvas->width &&
        meta->height == (guint) frame->canvas->height)
      add_labels (meta, each, labels);
  }
}

/* The regions of motionregions, whose label says nothing about the thing. */
static gboolean
is_motion (const GstOclVisionObject *object)
{
  return g_strcmp0 (object->label, "motion") == 0;
}

/* Without a tracker an id changes with every frame, and only the label lasts. */
static OclColor
get_color (const GstOclVisionObject *object)
{
  return ocl_label_get_color (object->is_tracked || object->label == NULL
          ? (guint) object->id
          : g_str_hash (object->label));
}

/* The result points into @object. */
static OclLabelledRegion
describe_object (const GstOclVisionObject *object, const Settings *settings)
{
  const GstOclVisionClassMeta *meta;
  OclLabelledRegion region = {
    .box = { object->x, object->y, object->w, object->h },
    .color = get_color (object),
    .has_id = object->is_tracked && settings->show_ids,
    .id = object->id,
  };

  for (guint nth = 0; (meta = gst_ocl_vision_object_get_class_meta (object, nth)); nth++)
    add_labels (meta, MIN (settings->max_labels, 1), &region.labels);

  /* A tag has little room. The id takes that of the score, and a trail that of the arrow. */
  if (object->score >= 0 || (region.labels.count == 0 && !(is_motion (object) && region.has_id)))
    region.name = object->label;
  region.score = region.has_id ? -1 : object->score;
  if (is_motion (object) || (settings->trail_time == 0 && !object->is_stationary))
    region.heading = (OclPoint){ object->relative_velocity_x, object->relative_velocity_y };

  if (settings->show_landmarks) {
    guint n_values;
    region.landmarks = (const OclPoint *) gst_ocl_vision_object_get_landmarks (object, &n_values);
    region.n_landmarks = n_values / 2;
  }
  return region;
}

/* The result points into @place. */
static OclCountedPlace
describe_place (const GstOclVisionPlace *place)
{
  guint n_values;
  const gfloat *values = gst_ocl_vision_place_get_points (place, &n_values);

  return (OclCountedPlace){
    .name = place->name,
    .points = (const OclPoint *) values,
    .n_points = n_values / 2,
    .inside = place->inside,
    .entered = place->entered,
    .left = place->left,
    .right = place->right,
  };
}

static void
caption_clear (gpointer caption)
{
  ocl_picture_unref (((OclCaption *) caption)->picture);
}

/* Adds their captions to @captions. */
static void
gst_classify_overlay_draw_places (GstClassifyOverlay *self, const GstOclVisionOverlayFrame *frame,
    gboolean with_counts, GArray *captions)
{
  g_autoptr (GPtrArray) listed = gst_buffer_list_ocl_vision_places (
      frame->buffer, frame->canvas->width, frame->canvas->height);
  g_autofree OclCountedPlace *places = g_new (OclCountedPlace, listed->len);

  for (guint i = 0; i < listed->len; i++) {
    places[i] = describe_place (listed->pdata[i]);

    const OclCaption caption = ocl_place_painter_render_caption (
        self->place_painter, frame->canvas, &places[i], with_counts);
    g_array_append_val (captions, caption);
  }
  ocl_place_painter_draw (self->place_painter, frame->canvas, places, listed->len);
}

/* Ends all trails unless @frame continues the last one, and ages them otherwise. */
static void
gst_classify_overlay_advance_trails (
    GstClassifyOverlay *self, const GstOclVisionOverlayFrame *frame, gfloat trail_time)
{
  const GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (frame->buffer);
  const GstOclVisionTracksMeta *tracks = gst_buffer_get_ocl_vision_tracks_meta (frame->buffer);
  const Moment last = self->last;
  const Moment now = { GST_BUFFER_PTS (frame->buffer), frame->canvas->width, frame->canvas->height,
    tracks != NULL ? tracks->scene : last.scene };

  if (now.scene != last.scene || now.width != last.width || now.height != last.height ||
      (flow != NULL && flow->status == GST_OCL_VISION_FLOW_STATUS_SCENE_CUT))
    ocl_trail_painter_reset (self->trail_painter);

  const gboolean knows_camera = flow != NULL && flow->status == GST_OCL_VISION_FLOW_STATUS_OK &&
      flow->mode == GST_OCL_VISION_FLOW_MODE_FLOW &&
      flow->reference == GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS &&
      flow->width == (guint) now.width && flow->height == (guint) now.height;
  ocl_trail_painter_advance (self->trail_painter,
      gst_ocl_vision_get_time_since (frame->info, frame->buffer, last.pts, 1), trail_time,
      knows_camera ? flow->camera : NULL);
  self->last = now;
}

static void
gst_classify_overlay_draw_trails (GstClassifyOverlay *self, const GstOclVisionOverlayFrame *frame,
    const GPtrArray *objects, gfloat trail_time)
{
  if (trail_time == 0) {
    ocl_trail_painter_reset (self->trail_painter);
    return;
  }

  gst_classify_overlay_advance_trails (self, frame, trail_time);
  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];
    const OclPoint foot = { (gfloat) object->x + (gfloat) object->w / 2,
      (gfloat) object->y + (gfloat) object->h };

    /* A motion region splits and merges, so the path of its box is not that of a thing. */
    if (object->is_tracked && !is_motion (object))
      ocl_trail_painter_extend (self->trail_painter, object->id, foot, get_color (object));
  }
  ocl_trail_painter_draw (self->trail_painter, frame->canvas);
}

static void
gst_classify_overlay_draw (GstOclVisionOverlay *base, const GstOclVisionOverlayFrame *frame)
{
  GstClassifyOverlay *self = GST_CLASSIFY_OVERLAY (base);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects_full (
      frame->buffer, frame->canvas->width, frame->canvas->height);
  g_autofree OclLabelledRegion *regions = g_new (OclLabelledRegion, objects->len);
  g_autoptr (GArray) captions = g_array_new (FALSE, FALSE, sizeof (OclCaption));

  GST_OBJECT_LOCK (self);
  const Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), frame->buffer);
  g_array_set_clear_func (captions, caption_clear);
  if (settings.show_places)
    gst_classify_overlay_draw_places (self, frame, settings.show_counts, captions);
  gst_classify_overlay_draw_trails (self, frame, objects, settings.trail_time);

  OclLabelledFrame labelled = {
    .regions = regions,
    .n_regions = objects->len,
    .captions = (const OclCaption *) captions->data,
    .n_captions = captions->len,
  };
  for (guint i = 0; i < objects->len; i++)
    regions[i] = describe_object (objects->pdata[i], &settings);
  collect_frame_labels (frame, settings.max_labels, &labelled.labels);
  GST_LOG_OBJECT (self,
      "frame at %" GST_TIME_FORMAT ": drawing %u regions and %u labels of the whole frame",
      GST_TIME_ARGS (GST_BUFFER_PTS (frame->buffer)), objects->len, labelled.labels.count);
  ocl_label_painter_draw (self->label_painter, frame->canvas, &labelled);
}

static gboolean
gst_classify_overlay_sink_event (GstBaseTransform *base, GstEvent *event)
{
  if (gst_ocl_vision_event_is_break (event, &base->segment))
    GST_CLASSIFY_OVERLAY (base)->last = (Moment){ 0 };
  return GST_BASE_TRANSFORM_CLASS (gst_classify_overlay_parent_class)->sink_event (base, event);
}

static gboolean
gst_classify_overlay_start (GstBaseTransform *base)
{
  GstClassifyOverlay *self = GST_CLASSIFY_OVERLAY (base);

  if (!ocl_text_is_available ())
    GST_ELEMENT_WARNING (base, CORE, DISABLED,
        ("This build has no Pango, so classifyoverlay draws boxes and bars without text. Install "
         "pangocairo's development files and build again."),
        (NULL));

  if (!GST_BASE_TRANSFORM_CLASS (gst_classify_overlay_parent_class)->start (base))
    return FALSE;

  OclText *text = gst_ocl_vision_overlay_get_text (GST_OCL_VISION_OVERLAY (base));
  self->label_painter = ocl_label_painter_new (text);
  self->place_painter = ocl_place_painter_new (text);
  self->trail_painter = ocl_trail_painter_new ();
  return TRUE;
}

static gboolean
gst_classify_overlay_stop (GstBaseTransform *base)
{
  GstClassifyOverlay *self = GST_CLASSIFY_OVERLAY (base);

  g_clear_pointer (&self->label_painter, ocl_label_painter_free);
  g_clear_pointer (&self->place_painter, ocl_place_painter_free);
  g_clear_pointer (&self->trail_painter, ocl_trail_painter_free);
  return GST_BASE_TRANSFORM_CLASS (gst_classify_overlay_parent_class)->stop (base);
}

static gboolean *
get_switch (Settings *settings, guint id)
{
  switch (id) {
    case PROP_SHOW_IDS:
      return &settings->show_ids;
    case PROP_SHOW_PLACES:
      return &settings->show_places;
    case PROP_SHOW_COUNTS:
      return &settings->show_counts;
    default:
      return &settings->show_landmarks;
  }
}

static void
gst_classify_overlay_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  Settings *settings = &GST_CLASSIFY_OVERLAY (object)->settings;

  GST_OBJECT_LOCK (object);
  if (id == PROP_MAX_LABELS)
    settings->max_labels = g_value_get_uint (value);
  else if (id == PROP_TRAIL_TIME)
    settings->trail_time = g_value_get_float (value);
  else
    *get_switch (settings, id) = g_value_get_boolean (value);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_classify_overlay_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  Settings *settings = &GST_CLASSIFY_OVERLAY (object)->settings;

  GST_OBJECT_LOCK (object);
  if (id == PROP_MAX_LABELS)
    g_value_set_uint (value, settings->max_labels);
  else if (id == PROP_TRAIL_TIME)
    g_value_set_float (value, settings->trail_time);
  else
    g_value_set_boolean (value, *get_switch (settings, id));
  GST_OBJECT_UNLOCK (object);
}

static void
gst_classify_overlay_class_init (GstClassifyOverlayClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;

  object_class->set_property = gst_classify_overlay_set_property;
  object_class->get_property = gst_classify_overlay_get_property;
  g_object_class_install_property (object_class, PROP_MAX_LABELS,
      g_param_spec_uint ("max-labels", "Maximum labels",
          "How many of the whole frame's classes to show; a region shows its best (0 = none)", 0,
          OCL_MAX_LABELS, DEFAULT_MAX_LABELS, flags));
  g_object_class_install_property (object_class, PROP_TRAIL_TIME,
      g_param_spec_float ("trail-time", "Trail time",
          "For how many seconds the path behind a tracked object stays in view (0 = no trails)", 0,
          MAX_TRAIL_TIME, DEFAULT_TRAIL_TIME, flags));
  g_object_class_install_property (object_class, PROP_SHOW_IDS,
      g_param_spec_boolean ("show-ids", "Show ids",
          "Show a tracked object's id, in place of the detector's score", TRUE, flags));
  g_object_class_install_property (object_class, PROP_SHOW_PLACES,
      g_param_spec_boolean ("show-places", "Show places",
          "Show the zones and lines of visionevents, with their names", TRUE, flags));
  g_object_class_install_property (object_class, PROP_SHOW_COUNTS,
      g_param_spec_boolean (
          "show-counts", "Show counts", "Show the counts beside those names", TRUE, flags));
  g_object_class_install_property (object_class, PROP_SHOW_LANDMARKS,
      g_param_spec_boolean ("show-landmarks", "Show landmarks",
          "Show points such as the eyes of a face", TRUE, flags));

  GST_DEBUG_CATEGORY_INIT (
      classify_overlay_debug, "classifyoverlay", 0, "Drawing of classes and regions");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Class and region overlay",
      "Filter/Editor/Video", "Draws labels, boxes, trails, zones and counts",
      GST_OCL_VISION_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_classify_overlay_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_classify_overlay_stop;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_classify_overlay_sink_event;
  GST_OCL_VISION_OVERLAY_CLASS (klass)->draw = gst_classify_overlay_draw;
}

static void
gst_classify_overlay_init (GstClassifyOverlay *self)
{
}
