/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-flowoverlay
 * @title: flowoverlay
 *
 * Shows the #GstOclVisionFlowMeta of each frame: as colours or arrows, as lines between matching
 * points, by its confidence, or by rebuilding the frame from its reference.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! patchmatchflow ! flowoverlay mode=arrows ! \
 *     videoconvert ! autovideosink
 * ]|
 */
#include "gst/elements/gstoclvisionelements.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/base/gstoclvisionoverlay.h"
#include "ocl/draw/flow-painter.h"
#include "ocl/draw/warp.h"

GST_DEBUG_CATEGORY_STATIC (flow_overlay_debug);
#define GST_CAT_DEFAULT flow_overlay_debug

/* The other modes are those of OclFlowView. */
#define MODE_WARP (OCL_FLOW_VIEW_CONFIDENCE + 1)

#define DEFAULT_ALPHA 0.6f

enum
{
  PROP_MODE = 1,
  PROP_ALPHA,
  PROP_MAX_MOTION,
  PROP_LEGEND,
  PROP_RELATIVE,
};

G_DECLARE_FINAL_TYPE (GstFlowOverlay, gst_flow_overlay, GST, FLOW_OVERLAY, GstOclVisionOverlay)

struct _GstFlowOverlay
{
  GstOclVisionOverlay parent;
  gint mode; /* these two under the object lock */
  OclFlowStyle style;

  OclFlowPainter *painter;
  OclSnapshot reference, current;
  GstClockTime reference_pts;
};

G_DEFINE_FINAL_TYPE (GstFlowOverlay, gst_flow_overlay, GST_TYPE_OCL_VISION_OVERLAY)
GST_ELEMENT_REGISTER_DEFINE (
    flowoverlay, "flowoverlay", GST_RANK_NONE, gst_flow_overlay_get_type ())

static GType
register_mode_type (void)
{
  static const GEnumValue values[] = {
    { OCL_FLOW_VIEW_COLOR, "Direction as hue and speed as saturation", "color" },
    { OCL_FLOW_VIEW_ARROWS, "A lattice of arrows", "arrows" },
    { OCL_FLOW_VIEW_LINES, "Lines between corresponding points", "lines" },
    { OCL_FLOW_VIEW_CONFIDENCE, "Confidence, from red to green", "confidence" },
    { MODE_WARP, "The frame rebuilt from its reference", "warp" },
    { 0 },
  };
  GType type = g_enum_register_static ("GstFlowOverlayMode", values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

/* The meta has no pixels, so the reference is kept here. If it was dropped on the way, which its
 * timestamp shows, the frame stays as it is. */
static void
gst_flow_overlay_warp (
    GstFlowOverlay *self, const GstOclVisionOverlayFrame *frame, const GstOclVisionField *flow)
{
  const GstOclVisionFlowMeta *meta = flow->meta;
  const gboolean from_current = flow->vectors != NULL && ocl_warp_rebuilds_reference (&flow->field);
  const gboolean is_next_reference = meta->reference == GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS ||
      meta->status == GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE;
  const OclSurface *pixels = gst_ocl_vision_overlay_frame_get_pixels (frame);

  if (pixels == NULL)
    return;
  if (from_current || is_next_reference)
    ocl_snapshot_take (&self->current, pixels);

  if (from_current)
    ocl_warp (pixels, &self->current, &flow->field);
  else if (flow->vectors != NULL && meta->reference_pts == self->reference_pts)
    ocl_warp (pixels, &self->reference, &flow->field);

  if (is_next_reference) {
    OclSnapshot spare = self->reference;
    self->reference = self->current;
    self->current = spare;
    self->reference_pts = GST_BUFFER_PTS (frame->buffer);
  }
}

static void
gst_flow_overlay_draw (GstOclVisionOverlay *base, const GstOclVisionOverlayFrame *frame)
{
  GstFlowOverlay *self = GST_FLOW_OVERLAY (base);
  g_auto (GstOclVisionField) flow = { 0 };

  GST_OBJECT_LOCK (self);
  const gint mode = self->mode;
  OclFlowStyle style = self->style;
  GST_OBJECT_UNLOCK (self);

  if (!gst_ocl_vision_field_init (&flow, frame->info, frame->buffer))
    ocl_flow_painter_reset (self->painter);

  GST_LOG_OBJECT (self, "frame at %" GST_TIME_FORMAT ": %s",
      GST_TIME_ARGS (GST_BUFFER_PTS (frame->buffer)),
      flow.vectors != NULL    ? "drawing its vectors"
          : flow.meta != NULL ? "its flow meta has no vectors"
                              : "no flow meta of this size");
  if (mode == MODE_WARP && flow.meta != NULL) {
    gst_flow_overlay_warp (self, frame, &flow);
  } else if (flow.vectors != NULL) {
    style.view = mode;
    ocl_flow_painter_draw (self->painter, frame->canvas, &flow.field, &style);
  }
}

static gboolean
gst_flow_overlay_start (GstBaseTransform *base)
{
  if (!GST_BASE_TRANSFORM_CLASS (gst_flow_overlay_parent_class)->start (base))
    return FALSE;
  GST_FLOW_OVERLAY (base)->painter =
      ocl_flow_painter_new (gst_ocl_vision_overlay_get_text (GST_OCL_VISION_OVERLAY (base)));
  return TRUE;
}

static gboolean
gst_flow_overlay_stop (GstBaseTransform *base)
{
  GstFlowOverlay *self = GST_FLOW_OVERLAY (base);

  g_clear_pointer (&self->painter, ocl_flow_painter_free);
  ocl_snapshot_clear (&self->reference);
  ocl_snapshot_clear (&self->current);
  return GST_BASE_TRANSFORM_CLASS (gst_flow_overlay_parent_class)->stop (base);
}

static void
gst_flow_overlay_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstFlowOverlay *self = GST_FLOW_OVERLAY (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_MODE:
      self->mode = g_value_get_enum (value);
      break;
    case PROP_ALPHA:
      self->style.alpha = g_value_get_float (value);
      break;
    case PROP_MAX_MOTION:
      self->style.max_motion = g_value_get_float (value);
      break;
    case PROP_LEGEND:
      self->style.legend = g_value_get_boolean (value);
      break;
    case PROP_RELATIVE:
      self->style.is_relative = g_value_get_boolean (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_overlay_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstFlowOverlay *self = GST_FLOW_OVERLAY (object);

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_MODE:
      g_value_set_enum (value, self->mode);
      break;
    case PROP_ALPHA:
      g_value_set_float (value, self->style.alpha);
      break;
    case PROP_MAX_MOTION:
      g_value_set_float (value, self->style.max_motion);
      break;
    case PROP_LEGEND:
      g_value_set_boolean (value, self->style.legend);
      break;
    case PROP_RELATIVE:
      g_value_set_boolean (value, self->style.is_relative);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_flow_overlay_class_init (GstFlowOverlayClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = GST_OCL_VISION_LIVE_PROPERTY | G_PARAM_CONSTRUCT;

  object_class->set_property = gst_flow_overlay_set_property;
  object_class->get_property = gst_flow_overlay_get_property;
  g_object_class_install_property (object_class, PROP_MODE,
      g_param_spec_enum (
          "mode", "Mode", "What to show", register_mode_type (), OCL_FLOW_VIEW_COLOR, flags));
  g_object_class_install_property (object_class, PROP_ALPHA,
      g_param_spec_float ("alpha", "Alpha",
          "Opacity of the colours; arrows and lines get 1.6 times this, and warp ignores it", 0, 1,
          DEFAULT_ALPHA, flags));
  g_object_class_install_property (object_class, PROP_MAX_MOTION,
      g_param_spec_float ("max-motion", "Maximum motion",
          "The speed, in pixels per frame, that is drawn in full colour or as the longest arrow (0 "
          "= adapt to the video)",
          0, 100000, 0, flags));
  g_object_class_install_property (object_class, PROP_LEGEND,
      g_param_spec_boolean (
          "legend", "Legend", "Show the key to the colours in a corner", TRUE, flags));
  g_object_class_install_property (object_class, PROP_RELATIVE,
      g_param_spec_boolean ("relative", "Relative",
          "Subtract the camera's motion from the colours, arrows and lines", FALSE, flags));

  GST_DEBUG_CATEGORY_INIT (flow_overlay_debug, "flowoverlay", 0, "Drawing of flow");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Flow overlay",
      "Filter/Editor/Video", "Draws the motion that patchmatchflow found", GST_OCL_VISION_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_flow_overlay_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_flow_overlay_stop;
  GST_OCL_VISION_OVERLAY_CLASS (klass)->draw = gst_flow_overlay_draw;
}

static void
gst_flow_overlay_init (GstFlowOverlay *self)
{
}
