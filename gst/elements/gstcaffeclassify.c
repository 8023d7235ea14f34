/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-caffeclassify
 * @title: caffeclassify
 *
 * Runs a Caffe or ONNX image classifier on each frame, or on each of its regions of interest, and
 * attaches the best classes as #GstOclVisionClassMeta. The pixels are left alone.
 *
 * `model-file` may name a folder with a `model.ini`, whose keys are this element's properties; a
 * property that has been set wins. The model is loaded on the way to PAUSED, with progress messages
 * of the code `load-model`.
 *
 * ## Example launch lines
 * |[
 * gst-launch-1.0 v4l2src ! decodebin ! videoconvert \
 *     ! caffeclassify model-file="$(gst-oclvision-get-model)" \
 *     ! classifyoverlay ! videoconvert ! autovideosink
 * ]|
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! videoconvert \
 *     ! patchmatchflow ! motionregions \
 *     ! caffeclassify model-file=net.onnx preprocess=imagenet inference-region=roi \
 *     ! visionjsonenc ! fdsink
 * ]|
 */
#include "gst/base/gstoclvisionmodelrunner.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/oclvision/oclvision.h"
#include "ocl/inference/classification.h"

GST_DEBUG_CATEGORY_STATIC (caffe_classify_debug);
#define GST_CAT_DEFAULT caffe_classify_debug

#define GST_TYPE_CAFFE_CLASSIFY (gst_caffe_classify_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCaffeClassify, gst_caffe_classify, GST, CAFFE_CLASSIFY, GstOclVisionModelRunner)

struct _GstCaffeClassify
{
  GstOclVisionModelRunner parent;
};

G_DEFINE_TYPE (GstCaffeClassify, gst_caffe_classify, GST_TYPE_OCL_VISION_MODEL_RUNNER)
GST_ELEMENT_REGISTER_DEFINE (caffeclassify, "caffeclassify", GST_RANK_NONE, GST_TYPE_CAFFE_CLASSIFY)

static void
gst_caffe_classify_attach (
    GstOclVisionModelRunner *runner, GstBuffer *buffer, const GstOclVisionPredictions *predictions)
{
  g_autoptr (GPtrArray) metas = g_ptr_array_new ();

  for (guint i = 0; i < predictions->n_items; i++) {
    const GstOclVisionPrediction *item = &predictions->items[i];
    const OclClassification *result = (const OclClassification *) item->result;
    GstOclVisionClassMeta *meta = gst_buffer_add_ocl_vision_class_meta (
        buffer, predictions->width, predictions->height, item->region);

    meta->classifier = predictions->source;
    meta->age = item->age;
    meta->source_pts = item->source_pts;
    meta->tensor = result->tensor != NULL ? g_bytes_ref (result->tensor) : NULL;
    for (guint rank = 0; rank < result->n_classes; rank++)
      gst_ocl_vision_class_meta_add_class (meta, result->classes[rank].index,
          ocl_classification_get_label (result, rank), result->classes[rank].score);
    g_ptr_array_add (metas, meta);
    if (result->n_classes > 0)
      GST_LOG_OBJECT (runner, "result %u: class %u with score %g, %u frames old", i,
          result->classes[0].index, result->classes[0].score, item->age);
  }
  gst_buffer_export_ocl_vision_classes (buffer, metas);
}

static void
gst_caffe_classify_init (GstCaffeClassify *self)
{
}

static void
gst_caffe_classify_class_init (GstCaffeClassifyClass *klass)
{
  GstOclVisionModelRunnerClass *runner_class = GST_OCL_VISION_MODEL_RUNNER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (caffe_classify_debug, "caffeclassify", 0, "Image classifier");

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Image classifier",
      "Filter/Analyzer/Video",
      "Names what frames or their regions show, with a Caffe or ONNX model", GST_OCL_VISION_AUTHOR);

  gst_ocl_vision_model_runner_class_set_task (
      runner_class, OCL_INFERENCE_CLASSIFY, caffe_classify_debug);
  runner_class->attach = gst_caffe_classify_attach;
}
