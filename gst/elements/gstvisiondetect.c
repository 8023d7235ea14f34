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
#include "gst/oclvision/gstoclvisionweakmeta-private.h"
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

static GstVideoRectangle
round_box (OclBounds box)
{
  gint x = (gint) lroundf (box.left), y = (gint) lroundf (box.top);

  return (
      GstVideoRectangle){ x, y, (gint) lroundf (box.right) - x, (gint) lroundf (box.bottom) - y };
}

static GstOclVisionObject *
create_object (const OclDetection *found, const GstOclVisionPrediction *prediction)
{
  const GstVideoRectangle box = round_box (found->box);
  GstOclVisionObject *object =
      gst_ocl_vision_object_new (g_quark_to_string (found->label), box.x, box.y, box.w, box.h);

  object->index = (gint) found->index;
  object->score = found->score;
  object->detection_age = prediction->age;
  object->detection_pts = prediction->source_pts;
  if (found->n_landmarks > 0)
    gst_ocl_vision_object_set_landmarks (
        object, (const gfloat *) found->landmarks, 2 * found->n_landmarks);
  return object;
}

/* Says that the detector has run, also if it found nothing. */
static void
add_detection_meta (GstBuffer *buffer, GQuark detector, const GstOclVisionPrediction *prediction)
{
  const OclDetections *result = (const OclDetections *) prediction->result;
  GstOclVisionDetectionMeta *meta = gst_buffer_add_ocl_vision_detection_meta (buffer);

  meta->detector = detector;
  meta->age = prediction->age;
  meta->source_pts = prediction->source_pts;
  for (guint i = 0; i < result->outputs->len; i++) {
    const OclRawOutput *output = &g_array_index (result->outputs, OclRawOutput, i);

    gst_ocl_vision_detection_meta_add_tensor (meta, buffer, g_quark_to_string (output->name),
        (const guint *) output->shape.dims, output->shape.rank, output->data);
  }
}

/* A tracker follows known objects with those under the threshold, and must not miss those that were
 * not looked for. */
static void
add_weak_meta (GstBuffer *buffer, const GstOclVisionPredictions *predictions)
{
  const OclDetections *result = (const OclDetections *) predictions->items[0].result;
  const OclRect *areas = (const OclRect *) result->areas->data;
  const gboolean is_partial = result->areas->len > 0 &&
      (areas[0].width < (gint) predictions->width || areas[0].height < (gint) predictions->height);

  if (!is_partial && result->objects->len == result->n_confident)
    return;

  GstOclVisionWeakMeta *meta = _gst_buffer_add_ocl_vision_weak_meta (
      buffer, predictions->width, predictions->height, predictions->items[0].age);

  meta->is_partial = is_partial;
  for (guint i = 0; is_partial && i < result->areas->len; i++) {
    const GstVideoRectangle area = { areas[i].x, areas[i].y, areas[i].width, areas[i].height };

    g_array_append_val (meta->areas, area);
  }
  for (guint i = result->n_confident; i < result->objects->len; i++) {
    const OclDetection *found = &g_array_index (result->objects, OclDetection, i);
    const GstOclVisionWeakObject weak = { round_box (found->box), found->label, (gint) found->index,
      found->score };

    g_array_append_val (meta->objects, weak);
  }
}

static void
gst_vision_detect_attach (
    GstOclVisionModelRunner *runner, GstBuffer *buffer, const GstOclVisionPredictions *predictions)
{
  /* A frame that was not looked at has no objects. Only with no-block, where every result is late,
   * does the newest stand in until the next. */
  if (predictions->n_items == 0 || !(predictions->has_news || predictions->is_background))
    return;

  const GstOclVisionPrediction *prediction = &predictions->items[0];
  const OclDetections *result = (const OclDetections *) prediction->result;
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_full (result->n_confident, (GDestroyNotify) gst_ocl_vision_object_free);

  for (guint i = 0; i < result->n_confident; i++)
    g_ptr_array_add (
        objects, create_object (&g_array_index (result->objects, OclDetection, i), prediction));
  gst_buffer_add_ocl_vision_objects (buffer, predictions->width, predictions->height, objects);
  if (predictions->has_news) {
    add_detection_meta (buffer, predictions->source, prediction);
    add_weak_meta (buffer, predictions);
  }
  GST_LOG_OBJECT (runner, "%u objects and %u weak ones from %u areas, %u frames old",
      result->n_confident, result->objects->len - result->n_confident, result->areas->len,
      prediction->age);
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
