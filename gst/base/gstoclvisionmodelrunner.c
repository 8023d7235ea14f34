/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelrunner.h"

#include "gst/base/gstoclvisionmodelinstance.h"
#include "gst/base/gstoclvisionmodelinterval.h"
#include "gst/base/gstoclvisionmodelproperties.h"
#include "gst/base/gstoclvisionmodelregions.h"
#include "gst/common/gstoclvisioncrop.h"
#include "ocl/inference/search.h"

/* The subclass's category. Wherever this file logs, `self` is the element. */
#define GST_CAT_DEFAULT (GST_OCL_VISION_MODEL_RUNNER_GET_CLASS (self)->category)
#define LOG_FRAME(self, buffer, format, ...) \
  GST_LOG_OBJECT ((self), "frame %" GST_TIME_FORMAT ": " format, \
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), ##__VA_ARGS__)

#define OLD_MODEL_STAYS "The old model stays, as the new one cannot be loaded."

/* What `reload` has prepared. */
typedef struct
{
  OclSettings *settings;
  GstOclVisionModelInstance *instance; /* on a worker; NULL if there was no device to try it on */
} Successor;

typedef struct
{
  GstOclVisionModelProperties *properties;

  /* For the base class's calls only */
  OclStream *stream;
  OclSettings *settings; /* resolved, to load the model with */
  OclSettings *effective; /* what frames go by; replaced, never changed, as a job may hold them */
  GstOclVisionModelInstance *instance;
  OclSchedule *schedule;
  GstOclVisionModelInterval *adaptive; /* for inference-interval=0 */
  GstOclVisionModelRegions regions;
  OclSearch *search; /* a detector's, for the job that is under way */
  gboolean has_news;
  GArray *predictions; /* GstOclVisionPrediction */
  GQuark name;
  gboolean has_warned; /* about these settings */
  gboolean has_started;
  gboolean plan_awaits_worker;

  /* Under the object lock */
  gboolean is_open;
  OclContext *context;
  Successor successor;
  guint64 inferences;
} GstOclVisionModelRunnerPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionModelRunner, gst_ocl_vision_model_runner, GST_TYPE_OCL_VISION_ANALYSER)

static GstOclVisionModelRunnerPrivate *
get_private (gpointer self)
{
  return gst_ocl_vision_model_runner_get_instance_private (self);
}

/* Says that the element carries on in spite of @failure, and how. */
static void
warn (GstOclVisionModelRunner *self, const gchar *outcome, const GError *failure)
{
  g_autoptr (GError) warning =
      g_error_new (failure->domain, failure->code, "%s %s", outcome, failure->message);

  GST_WARNING_OBJECT (self, "%s", warning->message);
  gst_ocl_vision_analyser_post_warning (GST_OCL_VISION_ANALYSER (self), warning);
}

/* Reloading */

static void
successor_clear (Successor *successor)
{
  g_clear_pointer (&successor->instance, gst_ocl_vision_model_instance_free);
  g_clear_pointer (&successor->settings, ocl_settings_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Successor, successor_clear)

/* Returns the successor that @next displaces, or @next itself if the element has stopped. */
static Successor
exchange_successor (GstOclVisionModelRunner *self, Successor next)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  Successor displaced = next;

  GST_OBJECT_LOCK (self);
  if (priv->is_open || next.settings == NULL) {
    displaced = priv->successor;
    priv->successor = next;
  }
  GST_OBJECT_UNLOCK (self);
  return displaced;
}

static void
gst_ocl_vision_model_runner_reload (GstOclVisionModelRunner *self)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  GstOclVisionAnalyser *analyser = GST_OCL_VISION_ANALYSER (self);
  g_autoptr (GError) failure = NULL;

  GST_OBJECT_LOCK (self);
  gboolean is_open = priv->is_open;
  g_autoptr (OclContext) context = priv->context != NULL ? ocl_context_ref (priv->context) : NULL;
  GST_OBJECT_UNLOCK (self);

  if (is_open) {
    GST_INFO_OBJECT (self, "reloading; the old model runs meanwhile");

    Successor next = { gst_ocl_vision_model_properties_resolve (priv->properties, &failure) };

    if (next.settings != NULL && context != NULL)
      next.instance = gst_ocl_vision_model_instance_new (
          analyser, context, NULL, NULL, next.settings, &failure);
    if (failure == NULL)
      next = exchange_successor (self, next);
    else
      warn (self, OLD_MODEL_STAYS, failure);
    successor_clear (&next);
  }
  gst_ocl_vision_analyser_invalidate (analyser);
}

/* Planning */

static void
refresh_settings (GstOclVisionModelRunner *self, OclSettings *settings)
{
  g_autoptr (GPtrArray) errors =
      gst_ocl_vision_model_properties_refresh (get_private (self)->properties, settings);

  for (guint i = 0; i < errors->len; i++)
    warn (self, "The old value stays.", errors->pdata[i]);
}

/* Puts an instance for @settings in place: @original if that suits, else one made from it, so that
 * files which have changed since it was loaded do not matter. @original may point to NULL. */
static gboolean
install_instance (GstOclVisionModelRunner *self, const OclSettings *settings,
    GstOclVisionModelInstance **original, GError **error)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  GstOclVisionAnalyser *analyser = GST_OCL_VISION_ANALYSER (self);
  OclContext *context = ocl_stream_get_context (priv->stream);
  GstOclVisionModelInstance *instance =
      *original != NULL && gst_ocl_vision_model_instance_suits (*original, context, settings)
      ? g_steal_pointer (original)
      : gst_ocl_vision_model_instance_new (analyser, context,
            settings->no_block ? NULL : priv->stream, *original, settings, error);

  if (instance == NULL)
    return FALSE;
  g_clear_pointer (&priv->instance, gst_ocl_vision_model_instance_free);
  g_clear_pointer (&priv->effective, ocl_settings_unref);
  priv->instance = instance;
  ocl_schedule_reset (priv->schedule);
  if (instance->worker != NULL)
    gst_ocl_vision_analyser_add_account (
        analyser, ocl_inference_worker_get_account (instance->worker));
  GST_INFO_OBJECT (self, "%s is ready on %s, with the decoder %s, and runs on %s",
      settings->model_file, ocl_context_get_device (context)->name, instance->model->decoder->name,
      instance->worker != NULL ? "a worker thread" : "the streaming thread");
  return TRUE;
}

static void
install_successor (GstOclVisionModelRunner *self)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  g_auto (Successor) next = exchange_successor (self, (Successor){ NULL });
  g_autoptr (GError) failure = NULL;

  if (next.settings == NULL)
    return;
  refresh_settings (self, next.settings);
  if (!install_instance (self, next.settings, &next.instance, &failure)) {
    warn (self, OLD_MODEL_STAYS, failure);
    return;
  }
  GST_INFO_OBJECT (self, "the reloaded model takes over");
  ocl_settings_unref (priv->settings);
  priv->settings = g_steal_pointer (&next.settings);
  priv->has_warned = FALSE;
}

/* A setting that does not suit the model prevents a start, but does not stop a running stream. */
static gboolean
check_settings (GstOclVisionModelRunner *self, GError **error)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  g_autoptr (GError) failure = NULL;

  if (!ocl_inference_model_check (
          priv->instance->model, priv->settings, priv->has_started ? &failure : error) &&
      failure == NULL)
    return FALSE;
  if (failure != NULL)
    warn (self, "A part of a setting has no effect.", failure);
  priv->has_started = TRUE;
  return TRUE;
}

static gboolean
update_instance (GstOclVisionModelRunner *self, GError **error)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  GstOclVisionAnalyser *analyser = GST_OCL_VISION_ANALYSER (self);
  OclContext *context = ocl_stream_get_context (priv->stream);

  install_successor (self);
  if ((priv->instance == NULL ||
          !gst_ocl_vision_model_instance_suits (priv->instance, context, priv->settings)) &&
      !install_instance (self, priv->settings, &priv->instance, error))
    return FALSE;
  if (!check_settings (self, error))
    return FALSE;
  if (!priv->has_warned)
    gst_ocl_vision_model_instance_post_warnings (priv->instance, analyser);
  priv->has_warned = TRUE;
  /* With no-block a frame costs next to nothing here, so dropping one would gain nothing. */
  gst_ocl_vision_analyser_set_never_drops (analyser, priv->settings->no_block);
  return TRUE;
}

/* The model's settings, with the live ones as they are by now. */
static void
update_effective_settings (GstOclVisionModelRunner *self)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  const OclSettings *at_load = priv->instance->model->settings;
  g_autoptr (OclSettings) previous = priv->effective;

  priv->effective = ocl_settings_copy (at_load);
  ocl_settings_override_live (priv->effective, priv->settings);
  ocl_settings_log (priv->effective, previous != NULL ? previous : at_load);
}

static void
set_context (GstOclVisionModelRunner *self, OclContext *context)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  GST_OBJECT_LOCK (self);
  g_autoptr (OclContext) previous G_GNUC_UNUSED = priv->context;
  priv->context = context != NULL ? ocl_context_ref (context) : NULL;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gst_ocl_vision_model_runner_plan (
    GstOclVisionAnalyser *analyser, OclStream *stream, gint width, gint height, GError **error)
{
  GstOclVisionModelRunner *self = GST_OCL_VISION_MODEL_RUNNER (analyser);
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  if (width != priv->regions.width || height != priv->regions.height)
    ocl_schedule_reset (priv->schedule);
  gst_ocl_vision_model_interval_release (priv->adaptive);
  priv->regions.width = width;
  priv->regions.height = height;
  priv->stream = stream;
  set_context (self, ocl_stream_get_context (stream));
  refresh_settings (self, priv->settings);

  /* Replacing a busy worker would hold the stream up. */
  priv->plan_awaits_worker = priv->instance != NULL && priv->instance->worker != NULL &&
      priv->settings->no_block && ocl_inference_worker_is_busy (priv->instance->worker);
  if (priv->plan_awaits_worker)
    GST_DEBUG_OBJECT (self, "the rest of the plan waits for the worker's job to end");
  else if (!update_instance (self, error))
    return FALSE;
  update_effective_settings (self);
  return TRUE;
}

static void
gst_ocl_vision_model_runner_release (GstOclVisionAnalyser *analyser)
{
  GstOclVisionModelRunner *self = GST_OCL_VISION_MODEL_RUNNER (analyser);
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  set_context (self, NULL);
  gst_ocl_vision_model_interval_release (priv->adaptive);
  g_clear_pointer (&priv->instance, gst_ocl_vision_model_instance_free);
  g_clear_pointer (&priv->effective, ocl_settings_unref);

  /* A successor's settings outlive the context; its instance does not. */
  GST_OBJECT_LOCK (self);
  g_autoptr (GstOclVisionModelInstance) waiting G_GNUC_UNUSED =
      g_steal_pointer (&priv->successor.instance);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
gst_ocl_vision_model_runner_open (GstOclVisionAnalyser *analyser, GError **error)
{
  GstOclVisionModelRunner *self = GST_OCL_VISION_MODEL_RUNNER (analyser);
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  priv->settings = gst_ocl_vision_model_properties_resolve (priv->properties, error);
  priv->has_warned = priv->has_started = FALSE;
  if (priv->settings != NULL)
    GST_INFO_OBJECT (self, "loading %s", priv->settings->model_file);

  GST_OBJECT_LOCK (self);
  priv->name = g_quark_from_string (GST_OBJECT_NAME (self));
  priv->is_open = priv->settings != NULL;
  priv->inferences = 0;
  GST_OBJECT_UNLOCK (self);
  return priv->settings != NULL;
}

static void
gst_ocl_vision_model_runner_close (GstOclVisionAnalyser *analyser)
{
  GstOclVisionModelRunner *self = GST_OCL_VISION_MODEL_RUNNER (analyser);
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  GST_OBJECT_LOCK (self);
  priv->is_open = FALSE;
  GST_OBJECT_UNLOCK (self);

  Successor unused = exchange_successor (self, (Successor){ NULL });

  successor_clear (&unused);
  ocl_schedule_reset (priv->schedule);
  g_clear_pointer (&priv->search, ocl_search_free);
  g_clear_pointer (&priv->settings, ocl_settings_unref);
}

/* Frames */

static gboolean
detects (GstOclVisionModelRunner *self)
{
  return GST_OCL_VISION_MODEL_RUNNER_GET_CLASS (self)->task == OCL_INFERENCE_DETECT;
}

static void
complete_job (GstOclVisionModelRunner *self, const GPtrArray *results)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  g_autoptr (GPtrArray) merged = NULL;

  if (priv->search != NULL) {
    merged = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_result_unref);
    g_ptr_array_add (merged, ocl_search_merge (priv->search, results));
  }
  ocl_schedule_complete_job (priv->schedule, merged != NULL ? merged : results);
  priv->has_news = TRUE;
  GST_OBJECT_LOCK (self);
  priv->inferences += results->len;
  GST_OBJECT_UNLOCK (self);
}

/* A detector's job is the frame. This turns it into the crops that the net is to run on. */
static void
start_search (GstOclVisionModelRunner *self, const OclFrame *frame, GArray **job)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  const OclSharedNet *net = ocl_shared_get (priv->instance->model->net);
  const GArray *rois = priv->regions.rois;

  g_clear_pointer (&priv->search, ocl_search_free);
  priv->search = ocl_search_new (
      &(OclSearchParams){ priv->effective, priv->regions.width, priv->regions.height, frame->view,
          net->width, net->height, (const OclRoi *) rois->data, rois->len });
  g_array_unref (*job);
  *job = g_array_ref (ocl_search_get_crops (priv->search));
}

/* Runs what is due on this frame, or hands it to the worker. */
static gboolean
start_job (GstOclVisionModelRunner *self, GstBuffer *buffer, guint interval, GError **error)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  OclSettings *settings = priv->effective;
  g_autoptr (GArray) job = priv->regions.rois->len > 0 || !detects (self)
      ? ocl_schedule_take_job (priv->schedule, interval)
      : NULL;
  OclFrame frame;

  if (job == NULL) {
    LOG_FRAME (self, buffer, "skipped: none of %u regions is due at inference-interval=%u",
        priv->regions.rois->len, settings->inference_interval);
    return TRUE;
  }
  if (!(priv->instance->worker != NULL ? gst_ocl_vision_analyser_get_lasting_frame
                                       : gst_ocl_vision_analyser_get_frame) (
          GST_OCL_VISION_ANALYSER (self), buffer, &frame, error))
    return FALSE;
  if (detects (self))
    start_search (self, &frame, &job);
  gst_ocl_vision_model_interval_note_run (priv->adaptive);

  if (priv->instance->worker != NULL) {
    if (!ocl_stream_finish (priv->stream, error))
      return FALSE;
    LOG_FRAME (self, buffer, "handing %u regions to the worker", job->len);
    ocl_inference_worker_start (priv->instance->worker, &frame, job, settings);
    return TRUE;
  }

  LOG_FRAME (self, buffer, "running on %u of %u regions", job->len, priv->regions.rois->len);

  g_autoptr (GPtrArray) results = ocl_predictor_run (
      priv->instance->predictor, &frame, (const OclRect *) job->data, job->len, settings, error);

  if (results != NULL)
    complete_job (self, results);
  return results != NULL;
}

static void
attach_predictions (GstOclVisionModelRunner *self, GstBuffer *buffer)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  const GstOclVisionModelRegions *regions = &priv->regions;
  GArray *items = g_array_set_size (priv->predictions, 0);
  guint count = detects (self) ? regions->rois->len > 0 || priv->has_news : regions->rois->len;

  for (guint i = 0; i < count; i++) {
    OclScheduledResult newest = ocl_schedule_get_result (priv->schedule, i);
    GstOclVisionPrediction item = { newest.result, detects (self) ? NULL : regions->metas->pdata[i],
      newest.age, newest.timestamp };

    if (item.result != NULL)
      g_array_append_val (items, item);
  }

  GstOclVisionPredictions predictions = { priv->name, regions->width, regions->height,
    (const GstOclVisionPrediction *) items->data, items->len, priv->has_news,
    priv->effective->no_block };

  GST_OCL_VISION_MODEL_RUNNER_GET_CLASS (self)->attach (self, buffer, &predictions);
}

static gboolean
gst_ocl_vision_model_runner_analyse (
    GstOclVisionAnalyser *analyser, GstBuffer *buffer, GError **error)
{
  GstOclVisionModelRunner *self = GST_OCL_VISION_MODEL_RUNNER (analyser);
  GstOclVisionModelRunnerPrivate *priv = get_private (self);
  OclInferenceWorker *worker = priv->instance->worker;
  g_autoptr (GPtrArray) finished = NULL;

  priv->has_news = FALSE;
  if (worker != NULL && !ocl_inference_worker_collect (worker, &finished, error))
    return FALSE;
  if (finished != NULL) {
    LOG_FRAME (self, buffer, "taking %u results from the worker", finished->len);
    complete_job (self, finished);
  }

  if (priv->effective->inference_region != OCL_INFERENCE_FRAME)
    gst_ocl_vision_warn_of_assumed_origin (GST_ELEMENT (self), buffer);
  gst_ocl_vision_model_regions_collect (&priv->regions, buffer, priv->effective);
  if (detects (self))
    ocl_schedule_advance (priv->schedule,
        &(OclRoi){ .box = { 0, 0, priv->regions.width, priv->regions.height } }, 1,
        GST_BUFFER_PTS (buffer));
  else
    ocl_schedule_advance (priv->schedule, (const OclRoi *) priv->regions.rois->data,
        priv->regions.rois->len, GST_BUFFER_PTS (buffer));

  guint interval = priv->effective->inference_interval;
  gboolean is_due = TRUE;

  if (interval == 0 &&
      !gst_ocl_vision_model_interval_advance (
          priv->adaptive, analyser, priv->stream, buffer, &is_due, error))
    return FALSE;
  if (worker != NULL && ocl_inference_worker_is_busy (worker))
    LOG_FRAME (self, buffer, "skipped: the worker is busy");
  else if (priv->plan_awaits_worker)
    gst_ocl_vision_analyser_invalidate (analyser);
  else if (!start_job (self, buffer, is_due ? interval : G_MAXUINT, error))
    return FALSE;
  attach_predictions (self, buffer);
  return TRUE;
}

static void
gst_ocl_vision_model_runner_reset (GstOclVisionAnalyser *analyser)
{
  ocl_schedule_reset (get_private (analyser)->schedule);
  gst_ocl_vision_model_interval_reset (get_private (analyser)->adaptive);
}

static gboolean
gst_ocl_vision_model_runner_src_event (GstBaseTransform *base, GstEvent *event)
{
  gst_ocl_vision_model_interval_watch_event (get_private (base)->adaptive, event);
  return GST_BASE_TRANSFORM_CLASS (gst_ocl_vision_model_runner_parent_class)
      ->src_event (base, event);
}

static void
gst_ocl_vision_model_runner_add_stats (GstOclVisionAnalyser *analyser, GstStructure *stats)
{
  GST_OBJECT_LOCK (analyser);
  gst_structure_set (stats, "inferences", G_TYPE_UINT64, get_private (analyser)->inferences, NULL);
  GST_OBJECT_UNLOCK (analyser);
}

/* The object */

static void
gst_ocl_vision_model_runner_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  gst_ocl_vision_model_properties_set (get_private (object)->properties, id, value);
  if (spec->flags & GST_PARAM_MUTABLE_PLAYING)
    gst_ocl_vision_analyser_invalidate (GST_OCL_VISION_ANALYSER (object));
}

static void
gst_ocl_vision_model_runner_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  gst_ocl_vision_model_properties_get (get_private (object)->properties, id, value);
}

/* The task is the subclass's, and is not known yet in this class's init. */
static void
gst_ocl_vision_model_runner_constructed (GObject *object)
{
  get_private (object)->properties =
      gst_ocl_vision_model_properties_new (GST_OCL_VISION_MODEL_RUNNER_GET_CLASS (object)->task);
  G_OBJECT_CLASS (gst_ocl_vision_model_runner_parent_class)->constructed (object);
}

static void
gst_ocl_vision_model_runner_finalize (GObject *object)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (object);

  gst_ocl_vision_model_regions_clear (&priv->regions);
  g_array_unref (priv->predictions);
  ocl_schedule_free (priv->schedule);
  gst_ocl_vision_model_interval_free (priv->adaptive);
  gst_ocl_vision_model_properties_free (priv->properties);
  G_OBJECT_CLASS (gst_ocl_vision_model_runner_parent_class)->finalize (object);
}

static void
gst_ocl_vision_model_runner_init (GstOclVisionModelRunner *self)
{
  GstOclVisionModelRunnerPrivate *priv = get_private (self);

  priv->schedule = ocl_schedule_new ();
  priv->adaptive = gst_ocl_vision_model_interval_new ();
  priv->predictions = g_array_new (FALSE, FALSE, sizeof (GstOclVisionPrediction));
  gst_ocl_vision_model_regions_init (&priv->regions);
}

static void
gst_ocl_vision_model_runner_class_init (GstOclVisionModelRunnerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstOclVisionAnalyserClass *analyser_class = GST_OCL_VISION_ANALYSER_CLASS (klass);

  object_class->constructed = gst_ocl_vision_model_runner_constructed;
  object_class->finalize = gst_ocl_vision_model_runner_finalize;

  /**
   * GstOclVisionModelRunner::reload:
   *
   * Applies the model's properties as they are now, and reads any of its files that have changed.
   * The model is loaded on the calling thread while the old one carries on, and takes over between
   * two frames. If it cannot be loaded, the old one stays and a warning says why.
   */
  g_signal_new_class_handler ("reload", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_ocl_vision_model_runner_reload), NULL,
      NULL, NULL, G_TYPE_NONE, 0);

  GST_BASE_TRANSFORM_CLASS (klass)->src_event = gst_ocl_vision_model_runner_src_event;
  analyser_class->plans_at_start = TRUE;
  analyser_class->open = gst_ocl_vision_model_runner_open;
  analyser_class->close = gst_ocl_vision_model_runner_close;
  analyser_class->plan = gst_ocl_vision_model_runner_plan;
  analyser_class->release = gst_ocl_vision_model_runner_release;
  analyser_class->analyse = gst_ocl_vision_model_runner_analyse;
  analyser_class->reset = gst_ocl_vision_model_runner_reset;
  analyser_class->add_stats = gst_ocl_vision_model_runner_add_stats;
  gst_type_mark_as_plugin_api (GST_TYPE_OCL_VISION_MODEL_RUNNER, 0);
}

void
gst_ocl_vision_model_runner_class_set_task (
    GstOclVisionModelRunnerClass *klass, OclInferenceTask task, GstDebugCategory *category)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  klass->task = task;
  klass->category = category;
  object_class->set_property = gst_ocl_vision_model_runner_set_property;
  object_class->get_property = gst_ocl_vision_model_runner_get_property;
  gst_ocl_vision_model_properties_install (object_class, task);
}
