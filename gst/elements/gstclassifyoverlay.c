/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-classifyoverlay
 * @title: classifyoverlay
 *
 * Draws the frame's classes with their scores, and a box around every
 * #GstVideoRegionOfInterestMeta with its best class and the way that it moves.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! patchmatchflow ! motionregions ! classifyoverlay ! \
 *     videoconvert ! autovideosink
 * ]|
 */
#include "gst/elements/gstoclvisionelements.h"
#include "gst/base/gstoclvisionoverlay.h"
#include "gst/common/gstoclvisioncrop.h"
#include "gst/oclvision/gstoclvisionobject.h"
#include "ocl/draw/label-painter.h"
#include "ocl/draw/text.h"

GST_DEBUG_CATEGORY_STATIC (classify_overlay_debug);
#define GST_CAT_DEFAULT classify_overlay_debug

#define DEFAULT_MAX_LABELS 3

enum
{
  PROP_MAX_LABELS = 1,
};

G_DECLARE_FINAL_TYPE (
    GstClassifyOverlay, gst_classify_overlay, GST, CLASSIFY_OVERLAY, GstOclVisionOverlay)

struct _GstClassifyOverlay
{
  GstOclVisionOverlay parent;
  guint max_labels; /* atomic */
  OclLabelPainter *painter;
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

/* The result points into @object. */
static OclLabelledRegion
describe_object (const GstOclVisionObject *object, guint each)
{
  const GstOclVisionClassMeta *meta;
  OclLabelledRegion region = {
    .box = { object->x, object->y, object->w, object->h },
    .id = object->id,
    .name = object->label,
    .is_tracked = object->is_tracked,
    .heading = { object->relative_velocity_x, object->relative_velocity_y },
  };

  for (guint nth = 0; (meta = gst_ocl_vision_object_get_class_meta (object, nth)); nth++)
    add_labels (meta, each, &region.labels);
  return region;
}

static void
gst_classify_overlay_draw (GstOclVisionOverlay *base, const GstOclVisionOverlayFrame *frame)
{
  GstClassifyOverlay *self = GST_CLASSIFY_OVERLAY (base);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects_full (
      frame->buffer, frame->canvas->width, frame->canvas->height);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (OclLabelledRegion));
  const guint max_labels = g_atomic_int_get (&self->max_labels);
  OclLabels labels = { 0 };

  gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), frame->buffer);
  for (guint i = 0; i < objects->len; i++) {
    OclLabelledRegion region = describe_object (objects->pdata[i], MIN (max_labels, 1));
    g_array_append_val (regions, region);
  }
  collect_frame_labels (frame, max_labels, &labels);
  GST_LOG_OBJECT (self,
      "frame at %" GST_TIME_FORMAT ": drawing %u regions and %u labels of the whole frame",
      GST_TIME_ARGS (GST_BUFFER_PTS (frame->buffer)), regions->len, labels.count);
  ocl_label_painter_draw (
      self->painter, frame->canvas, &labels, (OclLabelledRegion *) regions->data, regions->len);
}

static gboolean
gst_classify_overlay_start (GstBaseTransform *base)
{
  if (!ocl_text_is_available ())
    GST_ELEMENT_WARNING (base, CORE, DISABLED,
        ("This build has no Pango, so classifyoverlay draws boxes and bars without text. Install "
         "pangocairo's development files and build again."),
        (NULL));

  if (!GST_BASE_TRANSFORM_CLASS (gst_classify_overlay_parent_class)->start (base))
    return FALSE;
  GST_CLASSIFY_OVERLAY (base)->painter =
      ocl_label_painter_new (gst_ocl_vision_overlay_get_text (GST_OCL_VISION_OVERLAY (base)));
  return TRUE;
}

static gboolean
gst_classify_overlay_stop (GstBaseTransform *base)
{
  g_clear_pointer (&GST_CLASSIFY_OVERLAY (base)->painter, ocl_label_painter_free);
  return GST_BASE_TRANSFORM_CLASS (gst_classify_overlay_parent_class)->stop (base);
}

static void
gst_classify_overlay_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  g_atomic_int_set (&GST_CLASSIFY_OVERLAY (object)->max_labels, g_value_get_uint (value));
}

static void
gst_classify_overlay_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_uint (value, g_atomic_int_get (&GST_CLASSIFY_OVERLAY (object)->max_labels));
}

static void
gst_classify_overlay_class_init (GstClassifyOverlayClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_classify_overlay_set_property;
  object_class->get_property = gst_classify_overlay_get_property;
  g_object_class_install_property (object_class, PROP_MAX_LABELS,
      g_param_spec_uint ("max-labels", "Maximum labels",
          "How many of the whole frame's classes to show; a region shows its best (0 = none)", 0,
          OCL_MAX_LABELS, DEFAULT_MAX_LABELS, GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT));

  GST_DEBUG_CATEGORY_INIT (
      classify_overlay_debug, "classifyoverlay", 0, "Drawing of classes and regions");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Class and region overlay",
      "Filter/Editor/Video", "Draws labels, scores and boxes", GST_OCL_VISION_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_classify_overlay_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_classify_overlay_stop;
  GST_OCL_VISION_OVERLAY_CLASS (klass)->draw = gst_classify_overlay_draw;
}

static void
gst_classify_overlay_init (GstClassifyOverlay *self)
{
}
