/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/worker.h"

#include "ocl/base/lock.h"

typedef enum
{
  JOB_NONE,
  JOB_RUNNING, /* the thread owns the job's members */
  JOB_ENDED,
} JobState;

struct _OclInferenceWorker
{
  OclStream *stream;
  OclPredictor *predictor;
  GThread *thread;

  GMutex lock;
  GCond wake;
  JobState state;
  gboolean quit;

  OclFrame frame;
  GArray *regions;
  OclSettings *settings;
  GPtrArray *results;
  GError *failure;
};

/* FALSE once the worker is to end. */
static gboolean
wait_for_job (OclInferenceWorker *worker)
{
  OCL_SCOPED_LOCK (&worker->lock);

  while (worker->state != JOB_RUNNING && !worker->quit)
    g_cond_wait (&worker->wake, &worker->lock);
  return worker->state == JOB_RUNNING;
}

static void
set_state (OclInferenceWorker *worker, JobState state)
{
  g_mutex_lock (&worker->lock);
  worker->state = state;
  g_cond_signal (&worker->wake);
  g_mutex_unlock (&worker->lock);
}

static JobState
get_state (OclInferenceWorker *worker)
{
  OCL_SCOPED_LOCK (&worker->lock);

  return worker->state;
}

static gpointer
run_jobs (gpointer data)
{
  OclInferenceWorker *worker = data;

  while (wait_for_job (worker)) {
    worker->results = ocl_predictor_run (worker->predictor, &worker->frame,
        (const OclRect *) worker->regions->data, worker->regions->len, worker->settings,
        &worker->failure);
    g_clear_pointer (&worker->frame.buffer, ocl_buffer_unref);
    g_clear_pointer (&worker->regions, g_array_unref);
    g_clear_pointer (&worker->settings, ocl_settings_unref);
    set_state (worker, JOB_ENDED);
  }
  return NULL;
}

OclInferenceWorker *
ocl_inference_worker_new (OclContext *context, const gchar *owner, OclInferenceModel *model,
    const OclSettings *settings, OclProgressFunc progress, gpointer progress_data, GError **error)
{
  g_autoptr (OclInferenceWorker) worker = g_new0 (OclInferenceWorker, 1);

  g_mutex_init (&worker->lock);
  g_cond_init (&worker->wake);
  worker->stream = ocl_stream_new (context, owner, OCL_STREAM_DEFAULT, error);
  if (worker->stream == NULL)
    return NULL;
  worker->predictor =
      ocl_predictor_new (worker->stream, model, settings, progress, progress_data, error);
  if (worker->predictor == NULL)
    return NULL;
  worker->thread = g_thread_try_new ("oclv-inference", run_jobs, worker, error);
  return worker->thread != NULL ? g_steal_pointer (&worker) : NULL;
}

void
ocl_inference_worker_free (OclInferenceWorker *worker)
{
  g_mutex_lock (&worker->lock);
  worker->quit = TRUE;
  g_cond_signal (&worker->wake);
  g_mutex_unlock (&worker->lock);
  g_clear_pointer (&worker->thread, g_thread_join);

  g_clear_pointer (&worker->results, g_ptr_array_unref);
  g_clear_error (&worker->failure);
  g_clear_pointer (&worker->predictor, ocl_predictor_free);
  g_clear_pointer (&worker->stream, ocl_stream_free);
  g_cond_clear (&worker->wake);
  g_mutex_clear (&worker->lock);
  g_free (worker);
}

OclAccount *
ocl_inference_worker_get_account (OclInferenceWorker *worker)
{
  return ocl_stream_get_account (worker->stream);
}

gboolean
ocl_inference_worker_is_busy (OclInferenceWorker *worker)
{
  return get_state (worker) != JOB_NONE;
}

void
ocl_inference_worker_start (
    OclInferenceWorker *worker, const OclFrame *frame, GArray *regions, OclSettings *settings)
{
  worker->frame = (OclFrame){ ocl_buffer_ref (frame->buffer), frame->layout };
  worker->regions = g_array_ref (regions);
  worker->settings = ocl_settings_ref (settings);
  set_state (worker, JOB_RUNNING);
}

gboolean
ocl_inference_worker_collect (OclInferenceWorker *worker, GPtrArray **results, GError **error)
{
  *results = NULL;
  if (get_state (worker) != JOB_ENDED)
    return TRUE;
  set_state (worker, JOB_NONE);
  *results = g_steal_pointer (&worker->results);
  if (*results == NULL)
    g_propagate_error (error, g_steal_pointer (&worker->failure));
  return *results != NULL;
}
