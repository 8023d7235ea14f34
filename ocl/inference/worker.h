/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classifier with a stream and a thread of its own, for a caller that must not wait. It takes one
 * job at a time, and is called from one thread at a time. */
#pragma once

#include "ocl/inference/classifier.h"

typedef struct _OclClassifierWorker OclClassifierWorker;

/* Plans on the calling thread, as ocl_classifier_new() does. @owner names the stream. */
OclClassifierWorker *ocl_classifier_worker_new (OclContext *context, const gchar *owner,
    OclLoadedModel *model, const OclClassifierSettings *settings, OclProgressFunc progress,
    gpointer progress_data, GError **error);

/* Waits for a job that is running. */
void ocl_classifier_worker_free (OclClassifierWorker *worker);

OclAccount *ocl_classifier_worker_get_account (OclClassifierWorker *worker);

/* Whether a job has been started and not yet collected. */
gboolean ocl_classifier_worker_is_busy (OclClassifierWorker *worker);

/* Starts ocl_classifier_process() on a worker that is not busy, for a frame whose upload has
 * finished. The job holds references to the frame's buffer and to @regions, of OclRect. */
void ocl_classifier_worker_start (OclClassifierWorker *worker, const OclFrame *frame,
    GArray *regions, const OclClassifierQuery *query);

/* Never waits. Sets @results to those of a job that has ended, or to NULL; FALSE if it failed. */
gboolean ocl_classifier_worker_collect (
    OclClassifierWorker *worker, GPtrArray **results, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClassifierWorker, ocl_classifier_worker_free)
