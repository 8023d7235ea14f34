/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-patchmatchflow
 * @title: patchmatchflow
 *
 * Measures the motion between each frame and its reference with coarse-to-fine PatchMatch, and
 * attaches it as a #GstOclVisionFlowMeta. The pixels pass through untouched.
 *
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! patchmatchflow ! flowoverlay ! autovideosink
 * ]|
 */
#include <string.h>

#include "gst/base/gstoclvisionanalyser.h"
#include "gst/common/gstoclvisionframe.h"
#include "gst/common/gstoclvisionquality.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/oclvision/gstoclvisionflowmeta-private.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"
#include "ocl/flow/flow.h"

GST_DEBUG_CATEGORY_STATIC (patch_match_flow_debug);
#define GST_CAT_DEFAULT patch_match_flow_debug

#define DEFAULT_GRID_SIZE 4

/* The engine's values pass for the public ones. */
#define SAME_VALUE(name) G_STATIC_ASSERT ((gint) OCL_FLOW_##name == GST_OCL_VISION_FLOW_##name)
SAME_VALUE (STATUS_NO_REFERENCE);
SAME_VALUE (STATUS_SCENE_CUT);
SAME_VALUE (MODE_NNF);
SAME_VALUE (ANCHOR_PREVIOUS);
SAME_VALUE (REFERENCE_FIRST);

typedef enum
{
  OUTPUT_HOST,
  OUTPUT_DEVICE,
  OUTPUT_BOTH,
} Output;

enum
{
  PROP_MODE = 1,
  PROP_QUALITY,
  PROP_GRID_SIZE,
  PROP_ANCHOR,
  PROP_REFERENCE,
  PROP_PATCH_SIZE,
  PROP_ITERATIONS,
  PROP_SEED,
  PROP_MAX_SIZE,
  PROP_SCENE_CUT_THRESHOLD,
  PROP_OUTPUT,
  N_PROPERTIES,
};

G_DECLARE_FINAL_TYPE (
    GstPatchMatchFlow, gst_patch_match_flow, GST, PATCH_MATCH_FLOW, GstOclVisionAnalyser)

struct _GstPatchMatchFlow
{
  GstOclVisionAnalyser parent;
  OclFlowParams settings; /* under the object lock */

  OclFlowParams params; /* of the plan */
  OclFlow *flow;
  gboolean flow_has_reference;

  /* The reference lives on the device. Its pixels are kept to restore it for a new plan. */
  GstBuffer *reference;
  GstVideoInfo reference_info;
  GstClockTime reference_pts;
};

G_DEFINE_FINAL_TYPE (GstPatchMatchFlow, gst_patch_match_flow, GST_TYPE_OCL_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (
    patchmatchflow, "patchmatchflow", GST_RANK_NONE, gst_patch_match_flow_get_type ())

static void
gst_patch_match_flow_reset (GstOclVisionAnalyser *base)
{
  GstPatchMatchFlow *self = GST_PATCH_MATCH_FLOW (base);

  gst_clear_buffer (&self->reference);
  self->flow_has_reference = FALSE;
  if (self->flow != NULL)
    ocl_flow_reset (self->flow);
}

static void
gst_patch_match_flow_release (GstOclVisionAnalyser *base)
{
  GstPatchMatchFlow *self = GST_PATCH_MATCH_FLOW (base);

  g_clear_pointer (&self->flow, ocl_flow_free);
  self->flow_has_reference = FALSE;
}

static gboolean
gst_patch_match_flow_plan (
    GstOclVisionAnalyser *base, OclStream *stream, gint width, gint height, GError **error)
{
  GstPatchMatchFlow *self = GST_PATCH_MATCH_FLOW (base);

  gst_patch_match_flow_release (base);
  if (width != self->params.width || height != self->params.height)
    gst_clear_buffer (&self->reference);

  GST_OBJECT_LOCK (self);
  self->params = self->settings;
  GST_OBJECT_UNLOCK (self);
  self->params.width = width;
  self->params.height = height;
  self->params.trace_cost = gst_debug_category_get_threshold (GST_CAT_DEFAULT) >= GST_LEVEL_DEBUG;

  self->flow = ocl_flow_new (stream, &self->params, error);
  return self->flow != NULL;
}

static gboolean
restore_reference (GstPatchMatchFlow *self, GError **error)
{
  g_auto (OclFlowResult) result = { 0 };
  OclFrame frame;

  if (self->flow_has_reference || self->reference == NULL)
    return TRUE;
  GST_INFO_OBJECT (self, "restoring the reference frame for the new plan");
  return gst_ocl_vision_analyser_get_earlier_frame (
             &self->parent, self->reference, &self->reference_info, &frame, error) &&
      ocl_flow_process (self->flow, &frame, &result, error);
}

/* A first frame is copied, as it stays for good. A previous one is shared, unless it is in a
 * camera's or a display's memory: that is scarce, and sharing would force a writer out of it. */
static void
keep_reference (GstPatchMatchFlow *self, GstBuffer *buffer)
{
  gst_clear_buffer (&self->reference);
  if (self->params.reference == OCL_FLOW_REFERENCE_FIRST)
    self->reference = gst_buffer_copy_deep (buffer);
  else
    self->reference = gst_ocl_vision_frame_new_view (buffer);

  if (self->reference != NULL)
    gst_ocl_vision_frame_drop_device_copy (self->reference);
  self->reference_info = *gst_ocl_vision_analyser_get_video_info (&self->parent);
}

static void
attach_result (GstPatchMatchFlow *self, GstBuffer *buffer, const OclFlowResult *result)
{
  const OclFlowParams *params = &self->params;
  GstOclVisionFlowMeta *meta =
      gst_buffer_add_ocl_vision_flow_meta (buffer, (guint) params->width, (guint) params->height);

  gst_ocl_vision_flow_meta_set_field (meta, params->grid_size, result->vectors, result->confidence);
  meta->status = (GstOclVisionFlowStatus) result->status;
  meta->mode = (GstOclVisionFlowMode) params->mode;
  meta->anchor = (GstOclVisionFlowAnchor) params->anchor;
  meta->reference = (GstOclVisionFlowReference) params->reference;
  if (result->status != OCL_FLOW_STATUS_OK)
    return;

  gst_ocl_vision_flow_meta_set_overview (meta, result->overview);
  meta->reference_pts = self->reference_pts;
  meta->match_cost = result->match_cost;
  meta->mean_motion = result->mean_motion;
  memcpy (meta->camera, result->camera, sizeof meta->camera);

  if (result->device_vectors != NULL) {
    g_autoptr (GstOclVisionContext) context = gst_ocl_vision_analyser_get_context (&self->parent);

    meta->device_vectors = _gst_ocl_vision_memory_new_result (context, result->device_vectors,
        (gsize) result->grid_width * result->grid_height * 2 * sizeof (gfloat));
  }
}

static gboolean
gst_patch_match_flow_analyse (GstOclVisionAnalyser *base, GstBuffer *buffer, GError **error)
{
  GstPatchMatchFlow *self = GST_PATCH_MATCH_FLOW (base);
  g_auto (OclFlowResult) result = { 0 };
  OclFrame frame;

  if (!restore_reference (self, error) ||
      !gst_ocl_vision_analyser_get_frame (base, buffer, &frame, error) ||
      !ocl_flow_process (self->flow, &frame, &result, error))
    return FALSE;
  self->flow_has_reference = TRUE;
  GST_LOG_OBJECT (self, "frame at %" GST_TIME_FORMAT ": mean motion %.2f, mean cost %.4f",
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), result.mean_motion, result.match_cost);
  if (result.status == OCL_FLOW_STATUS_SCENE_CUT)
    GST_INFO_OBJECT (
        self, "scene cut at %" GST_TIME_FORMAT, GST_TIME_ARGS (GST_BUFFER_PTS (buffer)));

  for (guint i = 0; result.iteration_costs != NULL && i < result.iteration_costs->len; i++)
    GST_DEBUG_OBJECT (self, "iteration %u: match cost %.6f", i + 1,
        g_array_index (result.iteration_costs, gfloat, i));

  gboolean becomes_reference = self->params.reference == OCL_FLOW_REFERENCE_PREVIOUS ||
      result.status == OCL_FLOW_STATUS_NO_REFERENCE;
  if (becomes_reference)
    keep_reference (self, buffer);
  attach_result (self, buffer, &result);
  if (becomes_reference)
    self->reference_pts = GST_BUFFER_PTS (buffer);
  return TRUE;
}

static void
gst_patch_match_flow_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  OclFlowParams *settings = &GST_PATCH_MATCH_FLOW (object)->settings;

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_MODE:
      settings->mode = g_value_get_enum (value);
      break;
    case PROP_QUALITY:
      settings->quality = g_value_get_enum (value);
      break;
    case PROP_GRID_SIZE:
      settings->grid_size = g_value_get_uint (value);
      break;
    case PROP_ANCHOR:
      settings->anchor = g_value_get_enum (value);
      break;
    case PROP_REFERENCE:
      settings->reference = g_value_get_enum (value);
      break;
    case PROP_PATCH_SIZE:
      settings->patch_size = g_value_get_uint (value);
      break;
    case PROP_ITERATIONS:
      settings->iterations = g_value_get_uint (value);
      break;
    case PROP_SEED:
      settings->seed = g_value_get_uint (value);
      break;
    case PROP_MAX_SIZE:
      settings->max_size = g_value_get_uint (value);
      break;
    case PROP_SCENE_CUT_THRESHOLD:
      settings->scene_cut_threshold = g_value_get_float (value);
      break;
    case PROP_OUTPUT:
      settings->device_output = g_value_get_enum (value) != OUTPUT_HOST;
      settings->skip_download = settings->overview = g_value_get_enum (value) == OUTPUT_DEVICE;
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
  gst_ocl_vision_analyser_invalidate (GST_OCL_VISION_ANALYSER (object));
}

static void
gst_patch_match_flow_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  OclFlowParams settings = GST_PATCH_MATCH_FLOW (object)->settings;
  GST_OBJECT_UNLOCK (object);

  switch (id) {
    case PROP_MODE:
      g_value_set_enum (value, (gint) settings.mode);
      break;
    case PROP_QUALITY:
      g_value_set_enum (value, (gint) settings.quality);
      break;
    case PROP_GRID_SIZE:
      g_value_set_uint (value, settings.grid_size);
      break;
    case PROP_ANCHOR:
      g_value_set_enum (value, (gint) settings.anchor);
      break;
    case PROP_REFERENCE:
      g_value_set_enum (value, (gint) settings.reference);
      break;
    case PROP_PATCH_SIZE:
      g_value_set_uint (value, settings.patch_size);
      break;
    case PROP_ITERATIONS:
      g_value_set_uint (value, settings.iterations);
      break;
    case PROP_SEED:
      g_value_set_uint (value, settings.seed);
      break;
    case PROP_MAX_SIZE:
      g_value_set_uint (value, settings.max_size);
      break;
    case PROP_SCENE_CUT_THRESHOLD:
      g_value_set_float (value, settings.scene_cut_threshold);
      break;
    case PROP_OUTPUT:
      if (settings.skip_download)
        g_value_set_enum (value, OUTPUT_DEVICE);
      else
        g_value_set_enum (value, settings.device_output ? OUTPUT_BOTH : OUTPUT_HOST);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
}

static void
install_properties (GObjectClass *klass)
{
  static const GEnumValue outputs[] = {
    { OUTPUT_HOST, "In host memory", "host" },
    { OUTPUT_DEVICE, "On the device, downloaded only when they are read; no confidence", "device" },
    { OUTPUT_BOTH, "In host memory and on the device", "both" },
    { 0 },
  };
  GType quality_type = gst_ocl_vision_flow_quality_get_type ();
  GType output_type = g_enum_register_static ("GstPatchMatchFlowOutput", outputs);
  GParamFlags flags =
      G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

  GParamSpec *properties[N_PROPERTIES] = {
    [PROP_MODE] = g_param_spec_enum ("mode", "Mode",
        "Whether to measure smooth motion or to find the most similar patches",
        GST_TYPE_OCL_VISION_FLOW_MODE, GST_OCL_VISION_FLOW_MODE_FLOW, flags),
    [PROP_QUALITY] = g_param_spec_enum ("quality", "Quality",
        "Better quality gives more accurate vectors and takes more time", quality_type,
        OCL_FLOW_QUALITY_BALANCED, flags),
    [PROP_GRID_SIZE] = g_param_spec_uint ("grid-size", "Grid size",
        "The width and height in pixels of the block that gets one vector: 1, 2, 4 or 8", 1, 8,
        DEFAULT_GRID_SIZE, flags),
    [PROP_ANCHOR] = g_param_spec_enum ("anchor", "Anchor",
        "Whether the vectors are given for the positions of the current frame or of its reference",
        GST_TYPE_OCL_VISION_FLOW_ANCHOR, GST_OCL_VISION_FLOW_ANCHOR_CURRENT, flags),
    [PROP_REFERENCE] = g_param_spec_enum ("reference", "Reference",
        "The earlier frame that each frame is compared with", GST_TYPE_OCL_VISION_FLOW_REFERENCE,
        GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS, flags),
    [PROP_PATCH_SIZE] = g_param_spec_uint ("patch-size", "Patch size",
        "The side of a patch in pixels (0 = chosen by the quality property)", 0,
        OCL_FLOW_MAX_PATCH_SIZE, 0, flags),
    [PROP_ITERATIONS] = g_param_spec_uint ("iterations", "Iterations",
        "Rounds of propagation and random search (0 = chosen by the quality property)", 0,
        OCL_FLOW_MAX_ITERATIONS, 0, flags),
    [PROP_SEED] =
        g_param_spec_uint ("seed", "Seed", "The seed of the random search", 0, G_MAXUINT, 0, flags),
    [PROP_MAX_SIZE] = g_param_spec_uint ("max-size", "Maximum size",
        "Scale frames down for matching until their longer side fits this many pixels (0 = no "
        "limit)",
        0, G_MAXUINT, 0, flags),
    [PROP_SCENE_CUT_THRESHOLD] = g_param_spec_float ("scene-cut-threshold", "Scene cut threshold",
        "How much a frame must differ from its reference to count as a scene cut (0 = detect no "
        "cuts)",
        0, 1, OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD, flags),
    [PROP_OUTPUT] = g_param_spec_enum (
        "output", "Output", "Where the vectors are delivered", output_type, OUTPUT_HOST, flags),
  };

  g_object_class_install_properties (klass, N_PROPERTIES, properties);
  gst_type_mark_as_plugin_api (quality_type, 0);
  gst_type_mark_as_plugin_api (output_type, 0);
}

static void
gst_patch_match_flow_class_init (GstPatchMatchFlowClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstOclVisionAnalyserClass *analyser_class = GST_OCL_VISION_ANALYSER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (patch_match_flow_debug, "patchmatchflow", 0, "PatchMatch optical flow");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "PatchMatch optical flow",
      "Filter/Analyzer/Video", "Measures dense motion or correspondence between frames",
      GST_OCL_VISION_AUTHOR);

  object_class->set_property = gst_patch_match_flow_set_property;
  object_class->get_property = gst_patch_match_flow_get_property;
  install_properties (object_class);

  analyser_class->plan = gst_patch_match_flow_plan;
  analyser_class->analyse = gst_patch_match_flow_analyse;
  analyser_class->release = gst_patch_match_flow_release;
  analyser_class->reset = gst_patch_match_flow_reset;
  analyser_class->close = gst_patch_match_flow_reset;
  analyser_class->reads_luma_only = TRUE;
  analyser_class->held_frames = 1;
}

static void
gst_patch_match_flow_init (GstPatchMatchFlow *self)
{
}
