/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-visiondetect
 * @title: visiondetect
 *
 * Finds people, vehicles, faces or other objects with a Caffe or ONNX detector. Each object becomes
 * a #GstVideoRegionOfInterestMeta whose type is its label. The pixels are left alone.
 *
 * The model's family is told from its metadata and the shapes of its outputs, and brings its usual
 * preprocessing and thresholds. `model-file` may name a folder with a `model.ini`, whose keys are
 * this element's properties; a property that has been set wins.
 *
 * ## Example launch lines
 * |[
 * gst-launch-1.0 v4l2src ! decodebin ! visiondetect model-file=yolox_nano classes=person,car \
 *     ! classifyoverlay ! videoconvert ! autovideosink
 * ]|
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! patchmatchflow ! motionregions \
 *     ! visiondetect model-file=yolox_nano inference-region=roi ! visionjsonenc ! fdsink
 * ]|
 */
#include <math.h>

#include "gst/base/gstoclvisionmodelrunner.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/oclvision/oclvision.h"
#include "ocl/inference/detection.h"

GST_DEBUG_CATEGORY_STATIC (vision_detect_debug);
#define GST_CAT_DEFAULT vision_detect_debug

#define GST_TYPE_VISION_DETECT (gst_vision_detect_get_type ())
G_DECLARE_FINAL_TYPE (
    GstVisionDetect, gst_vision_detect, GST, VISION_DETECT, GstOclVisionModelRunner)

struct _GstVisionDetect
{
  GstOclVisionModelRunner parent;
};

G_DEFINE_TYPE (GstVisionDetect, gst_vision_detect, GST_TYPE_OCL_VISION_MODEL_RUNNER)
GST_ELEMENT_REGISTER_DEFINE (visiondetect, "visiondetect", GST_RANK_NONE, GST_TYPE_VISION_DETECT)

static void
add_object (GstBuffer *buffer, const OclDetection *object)
{
  guint x = (guint) lroundf (object->box.left), y = (guint) lroundf (object->box.top);
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta_id (buffer, object->label, x, y,
          (guint) lroundf (object->box.right) - x, (guint) lroundf (object->box.bottom) - y);

  gst_video_region_of_interest_meta_add_param (region,
      gst_structure_new ("detection", "confidence", G_TYPE_DOUBLE, (gdouble) object->score,
          "label_id", G_TYPE_INT, (gint) object->index, NULL));
}

static void
gst_vision_detect_attach (
    GstOclVisionModelRunner *runner, GstBuffer *buffer, const GstOclVisionPredictions *predictions)
{
  /* A frame that was not looked at has no objects. Only with no-block, where every result is late,
   * does the newest stand in until the next. */
  if (predictions->n_items == 0 || !(predictions->has_news || predictions->is_background))
    return;

  const OclDetections *result = (const OclDetections *) predictions->items[0].result;

  for (guint i = 0; i < result->n_confident; i++)
    add_object (buffer, &g_array_index (result->objects, OclDetection, i));
  GST_LOG_OBJECT (runner, "%u objects and %u weak ones from %u areas, %u frames old",
      result->n_confident, result->objects->len - result->n_confident, result->areas->len,
      predictions->items[0].age);
}

static void
gst_vision_detect_init (GstVisionDetect *self)
{
}

static void
gst_vision_detect_class_init (GstVisionDetectClass *klass)
{
  GstOclVisionModelRunnerClass *runner_class = GST_OCL_VISION_MODEL_RUNNER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (vision_detect_debug, "visiondetect", 0, "Object detector");

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Object detector",
      "Filter/Analyzer/Video",
      "Finds people, vehicles, faces and other objects, with a Caffe or ONNX model",
      GST_OCL_VISION_AUTHOR);

  gst_ocl_vision_model_runner_class_set_task (
      runner_class, OCL_INFERENCE_DETECT, vision_detect_debug);
  runner_class->attach = gst_vision_detect_attach;
}
