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
 * gst-launch-1.0 v4l2src ! decodebin ! caffeclassify model-file="$(gst-oclvision-get-model)" \
 *     ! classifyoverlay ! videoconvert ! autovideosink
 * ]|
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! patchmatchflow ! motionregions \
 *     ! caffeclassify model-file=net.onnx preprocess=imagenet inference-region=roi \
 *     ! visionjsonenc ! fdsink
 * ]|
 */
#include "gst/elements/gstcaffeclassifymodel.h"
#include "gst/elements/gstcaffeclassifyoptions.h"
#include "gst/elements/gstcaffeclassifyregions.h"
#include "gst/elements/gstoclvisionelements.h"

#define GST_TYPE_CAFFE_CLASSIFY (gst_caffe_classify_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCaffeClassify, gst_caffe_classify, GST, CAFFE_CLASSIFY, GstOclVisionAnalyser)

/* What `reload` has prepared. */
typedef struct
{
  OclClassifierSettings *settings;
  GstCaffeClassifyModel *model; /* on a worker; NULL if there was no device to try it on */
} Successor;

struct _GstCaffeClassify
{
  GstOclVisionAnalyser parent;

  GstCaffeClassifyOptions *options;

  /* For the base class's calls only */
  OclStream *stream;
  OclClassifierSettings *settings;
  GstCaffeClassifyModel *model;
  OclSchedule *schedule;
  GstCaffeClassifyRegions regions;
  GQuark name;
  gboolean has_warned; /* about these settings */
  gboolean plan_awaits_worker;
  gboolean has_suspended_qos;

  /* Under the object lock */
  gboolean is_open;
  OclContext *context;
  Successor successor;
  guint64 inferences;
};

GST_DEBUG_CATEGORY_STATIC (caffe_classify_debug);

G_DEFINE_TYPE (GstCaffeClassify, gst_caffe_classify, GST_TYPE_OCL_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (caffeclassify, "caffeclassify", GST_RANK_NONE, GST_TYPE_CAFFE_CLASSIFY)

/* Reloading */

static void
successor_clear (Successor *successor)
{
  g_clear_pointer (&successor->model, gst_caffe_classify_model_free);
  g_clear_pointer (&successor->settings, ocl_classifier_settings_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Successor, successor_clear)

/* Returns the successor that @next displaces, or @next itself if the element has stopped. */
static Successor
exchange_successor (GstCaffeClassify *self, Successor next)
{
  Successor displaced = next;

  GST_OBJECT_LOCK (self);
  if (self->is_open || next.settings == NULL) {
    displaced = self->successor;
    self->successor = next;
  }
  GST_OBJECT_UNLOCK (self);
  return displaced;
}

static void
warn_of_failed_reload (GstCaffeClassify *self, GError **failure)
{
  g_prefix_error (failure, "The old model stays, as the new one cannot be loaded. ");
  gst_ocl_vision_analyser_post_warning (GST_OCL_VISION_ANALYSER (self), *failure);
}

static void
gst_caffe_classify_reload (GstCaffeClassify *self)
{
  GstOclVisionAnalyser *analyser = GST_OCL_VISION_ANALYSER (self);
  g_autoptr (GError) failure = NULL;

  GST_OBJECT_LOCK (self);
  gboolean is_open = self->is_open;
  g_autoptr (OclContext) context = self->context != NULL ? ocl_context_ref (self->context) : NULL;
  GST_OBJECT_UNLOCK (self);

  if (is_open) {
    Successor next = { gst_caffe_classify_options_resolve (self->options, &failure) };

    if (next.settings != NULL && context != NULL)
      next.model =
          gst_caffe_classify_model_new (analyser, context, NULL, NULL, next.settings, &failure);
    if (failure == NULL)
      next = exchange_successor (self, next);
    else
      warn_of_failed_reload (self, &failure);
    successor_clear (&next);
  }
  gst_ocl_vision_analyser_invalidate (analyser);
}

/* Planning */

/* Puts a model for @settings in place: @original if that suits, else one made from it, so that
 * files which have changed since it was loaded do not matter. @original may point to NULL. */
static gboolean
install_model (GstCaffeClassify *self, OclStream *stream, const OclClassifierSettings *settings,
    GstCaffeClassifyModel **original, GError **error)
{
  GstOclVisionAnalyser *analyser = GST_OCL_VISION_ANALYSER (self);
  OclContext *context = ocl_stream_get_context (stream);
  GstCaffeClassifyModel *model =
      *original != NULL && gst_caffe_classify_model_suits (*original, context, settings)
      ? g_steal_pointer (original)
      : gst_caffe_classify_model_new (
            analyser, context, settings->no_block ? NULL : stream, *original, settings, error);

  if (model == NULL)
    return FALSE;
  g_clear_pointer (&self->model, gst_caffe_classify_model_free);
  self->model = model;
  ocl_schedule_reset (self->schedule);
  if (model->worker != NULL)
    gst_ocl_vision_analyser_add_account (
        analyser, ocl_classifier_worker_get_account (model->worker));
  return TRUE;
}

static void
install_successor (GstCaffeClassify *self, OclStream *stream)
{
  g_auto (Successor) next = exchange_successor (self, (Successor){ NULL });
  g_autoptr (GError) failure = NULL;

  if (next.settings == NULL)
    return;
  gst_caffe_classify_options_refresh (self->options, next.settings);
  if (!install_model (self, stream, next.settings, &next.model, &failure)) {
    warn_of_failed_reload (self, &failure);
    return;
  }
  ocl_classifier_settings_free (self->settings);
  self->settings = g_steal_pointer (&next.settings);
  self->has_warned = FALSE;
}

static void
set_context (GstCaffeClassify *self, OclContext *context)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (OclContext) previous G_GNUC_UNUSED = self->context;
  self->context = context != NULL ? ocl_context_ref (context) : NULL;
  GST_OBJECT_UNLOCK (self);
}

/* With no-block a frame costs next to nothing here, so dropping one would gain nothing. */
static void
update_qos (GstCaffeClassify *self)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  gboolean is_wanted = self->has_suspended_qos || gst_base_transform_is_qos_enabled (base);

  self->has_suspended_qos = is_wanted && self->settings->no_block;
  gst_base_transform_set_qos_enabled (base, is_wanted && !self->settings->no_block);
}

static gboolean
gst_caffe_classify_plan (
    GstOclVisionAnalyser *analyser, OclStream *stream, gint width, gint height, GError **error)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);
  OclContext *context = ocl_stream_get_context (stream);

  if (width != self->regions.width || height != self->regions.height)
    ocl_schedule_reset (self->schedule);
  self->regions.width = width;
  self->regions.height = height;
  self->stream = stream;
  set_context (self, context);
  gst_caffe_classify_options_refresh (self->options, self->settings);

  /* Replacing a busy worker would hold the stream up. */
  self->plan_awaits_worker = self->model != NULL && self->model->worker != NULL &&
      self->settings->no_block && ocl_classifier_worker_is_busy (self->model->worker);
  if (self->plan_awaits_worker)
    return TRUE;

  install_successor (self, stream);
  if ((self->model == NULL ||
          !gst_caffe_classify_model_suits (self->model, context, self->settings)) &&
      !install_model (self, stream, self->settings, &self->model, error))
    return FALSE;
  if (!self->has_warned)
    gst_caffe_classify_model_post_warnings (self->model, analyser);
  self->has_warned = TRUE;
  update_qos (self);
  return TRUE;
}

static void
gst_caffe_classify_release (GstOclVisionAnalyser *analyser)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);

  set_context (self, NULL);
  g_clear_pointer (&self->model, gst_caffe_classify_model_free);

  /* A successor's settings outlive the context; its model does not. */
  GST_OBJECT_LOCK (self);
  g_autoptr (GstCaffeClassifyModel) waiting G_GNUC_UNUSED =
      g_steal_pointer (&self->successor.model);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gst_caffe_classify_open (GstOclVisionAnalyser *analyser, GError **error)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);

  self->settings = gst_caffe_classify_options_resolve (self->options, error);
  self->has_warned = FALSE;

  GST_OBJECT_LOCK (self);
  self->name = g_quark_from_string (GST_OBJECT_NAME (self));
  self->is_open = self->settings != NULL;
  self->inferences = 0;
  GST_OBJECT_UNLOCK (self);
  return self->settings != NULL;
}

static void
gst_caffe_classify_close (GstOclVisionAnalyser *analyser)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);

  GST_OBJECT_LOCK (self);
  self->is_open = FALSE;
  GST_OBJECT_UNLOCK (self);

  Successor unused = exchange_successor (self, (Successor){ NULL });

  successor_clear (&unused);
  ocl_schedule_reset (self->schedule);
  g_clear_pointer (&self->settings, ocl_classifier_settings_free);
}

/* Frames */

static void
complete_job (GstCaffeClassify *self, GPtrArray *results)
{
  ocl_schedule_complete_job (self->schedule, results);
  GST_OBJECT_LOCK (self);
  self->inferences += results->len;
  GST_OBJECT_UNLOCK (self);
}

/* Runs what is due on this frame, or hands it to the worker. */
static gboolean
start_job (GstCaffeClassify *self, GstBuffer *buffer, GError **error)
{
  const OclClassifierSettings *settings = self->settings;
  OclClassifierQuery query = { settings->top_k, settings->threshold, settings->attach_tensor };
  g_autoptr (GArray) job = ocl_schedule_take_job (self->schedule, settings->inference_interval);
  OclFrame frame;

  if (job == NULL)
    return TRUE;
  if (!gst_ocl_vision_analyser_get_frame (GST_OCL_VISION_ANALYSER (self), buffer, &frame, error))
    return FALSE;

  if (self->model->worker != NULL) {
    if (!ocl_stream_finish (self->stream, error))
      return FALSE;
    ocl_classifier_worker_start (self->model->worker, &frame, job, &query);
    return TRUE;
  }

  g_autoptr (GPtrArray) results = ocl_classifier_process (
      self->model->classifier, &frame, (const OclRect *) job->data, job->len, &query, error);

  if (results != NULL)
    complete_job (self, results);
  return results != NULL;
}

static gboolean
gst_caffe_classify_analyse (GstOclVisionAnalyser *analyser, GstBuffer *buffer, GError **error)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);
  OclClassifierWorker *worker = self->model->worker;
  g_autoptr (GPtrArray) finished = NULL;

  if (worker != NULL && !ocl_classifier_worker_collect (worker, &finished, error))
    return FALSE;
  if (finished != NULL)
    complete_job (self, finished);

  gst_caffe_classify_regions_collect (&self->regions, buffer, self->settings);
  ocl_schedule_advance (self->schedule, (const OclSubject *) self->regions.subjects->data,
      self->regions.subjects->len, GST_BUFFER_PTS (buffer));

  if (worker == NULL || !ocl_classifier_worker_is_busy (worker)) {
    if (self->plan_awaits_worker)
      gst_ocl_vision_analyser_invalidate (analyser);
    else if (!start_job (self, buffer, error))
      return FALSE;
  }
  gst_caffe_classify_regions_attach (&self->regions, self->schedule, self->name);
  return TRUE;
}

static void
gst_caffe_classify_reset (GstOclVisionAnalyser *analyser)
{
  ocl_schedule_reset (GST_CAFFE_CLASSIFY (analyser)->schedule);
}

static void
gst_caffe_classify_add_stats (GstOclVisionAnalyser *analyser, GstStructure *stats)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (analyser);

  GST_OBJECT_LOCK (self);
  gst_structure_set (stats, "inferences", G_TYPE_UINT64, self->inferences, NULL);
  GST_OBJECT_UNLOCK (self);
}

/* The object */

static void
gst_caffe_classify_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  gst_caffe_classify_options_set (GST_CAFFE_CLASSIFY (object)->options, spec, value);
  if (spec->flags & GST_PARAM_MUTABLE_PLAYING)
    gst_ocl_vision_analyser_invalidate (GST_OCL_VISION_ANALYSER (object));
}

static void
gst_caffe_classify_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  gst_caffe_classify_options_get (GST_CAFFE_CLASSIFY (object)->options, spec, value);
}

static void
gst_caffe_classify_finalize (GObject *object)
{
  GstCaffeClassify *self = GST_CAFFE_CLASSIFY (object);

  gst_caffe_classify_regions_clear (&self->regions);
  ocl_schedule_free (self->schedule);
  gst_caffe_classify_options_free (self->options);
  G_OBJECT_CLASS (gst_caffe_classify_parent_class)->finalize (object);
}

static void
gst_caffe_classify_init (GstCaffeClassify *self)
{
  self->options = gst_caffe_classify_options_new ();
  self->schedule = ocl_schedule_new ();
  gst_caffe_classify_regions_init (&self->regions);
}

static void
gst_caffe_classify_class_init (GstCaffeClassifyClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstOclVisionAnalyserClass *analyser_class = GST_OCL_VISION_ANALYSER_CLASS (klass);

  object_class->set_property = gst_caffe_classify_set_property;
  object_class->get_property = gst_caffe_classify_get_property;
  object_class->finalize = gst_caffe_classify_finalize;
  gst_caffe_classify_options_install (object_class);

  /**
   * GstCaffeClassify::reload:
   *
   * Applies the model's properties as they are now, and reads any of its files that have changed.
   * The model is loaded on the calling thread while the old one carries on, and takes over between
   * two frames. If it cannot be loaded, the old one stays and a warning says why.
   */
  g_signal_new_class_handler ("reload", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_caffe_classify_reload), NULL, NULL, NULL,
      G_TYPE_NONE, 0);

  GST_DEBUG_CATEGORY_INIT (caffe_classify_debug, "caffeclassify", 0, "Classification");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Image classifier",
      "Filter/Analyzer/Video",
      "Names what frames or their regions show, with a Caffe or ONNX model", GST_OCL_VISION_AUTHOR);

  analyser_class->plans_at_start = TRUE;
  analyser_class->open = gst_caffe_classify_open;
  analyser_class->close = gst_caffe_classify_close;
  analyser_class->plan = gst_caffe_classify_plan;
  analyser_class->release = gst_caffe_classify_release;
  analyser_class->analyse = gst_caffe_classify_analyse;
  analyser_class->reset = gst_caffe_classify_reset;
  analyser_class->add_stats = gst_caffe_classify_add_stats;
}
