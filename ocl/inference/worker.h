/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A predictor with a stream and a thread of its own, for a caller that must not wait. It takes one
 * job at a time, and is called from one thread at a time. */
#pragma once

#include "ocl/inference/predictor.h"

typedef struct _OclInferenceWorker OclInferenceWorker;

/* Plans on the calling thread, as ocl_predictor_new() does. @owner names the stream. */
OclInferenceWorker *ocl_inference_worker_new (OclContext *context, const gchar *owner,
    OclInferenceModel *model, const OclSettings *settings, OclProgressFunc progress,
    gpointer progress_data, GError **error);

/* Waits for a job that is running. */
void ocl_inference_worker_free (OclInferenceWorker *worker);

OclAccount *ocl_inference_worker_get_account (OclInferenceWorker *worker);

/* Whether a job has been started and not yet collected. */
gboolean ocl_inference_worker_is_busy (OclInferenceWorker *worker);

/* Starts ocl_predictor_run() on a worker that is not busy, for a frame whose upload has
 * finished. The job holds references to the frame's buffer, to @regions, of OclRect, and to
 * @settings. */
void ocl_inference_worker_start (
    OclInferenceWorker *worker, const OclFrame *frame, GArray *regions, OclSettings *settings);

/* Never waits. Sets @results to those of a job that has ended, or to NULL; FALSE if it failed. */
gboolean ocl_inference_worker_collect (
    OclInferenceWorker *worker, GPtrArray **results, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclInferenceWorker, ocl_inference_worker_free)
