/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a model on regions of frames: preprocessing, the net and its decoder.
 *
 * A predictor belongs to one stream and is used by one thread at a time; its weights are shared
 * with the other streams of the context. The @settings of these calls are the model's, with any
 * live ones changed. */
#pragma once

#include "ocl/inference/model.h"

typedef struct _OclPredictor OclPredictor;

/* The most regions that a frame can have with @settings. A batch is planned for no more. */
guint ocl_predictor_get_max_regions (const OclSettings *settings);

/* Builds the programs and allocates all memory; reads none of the model's files. @model was loaded
 * on the context of @stream, which must outlive the result. @progress may be NULL. */
OclPredictor *ocl_predictor_new (OclStream *stream, OclInferenceModel *model,
    const OclSettings *settings, OclProgressFunc progress, gpointer progress_data, GError **error);
void ocl_predictor_free (OclPredictor *predictor);

/* Queues as many of @regions as make a batch, and returns how many that is. There is at least one,
 * and they lie inside @frame and are not empty. The frame's upload may still be queued. @settings
 * stay valid until ocl_predictor_wait(), which must come before the next batch. */
guint ocl_predictor_queue (OclPredictor *predictor, const OclFrame *frame, const OclRect *regions,
    guint n_regions, const OclSettings *settings);

/* Finishes the stream, and appends an OclResult to @results for each region that was queued. */
gboolean ocl_predictor_wait (OclPredictor *predictor, GPtrArray *results, GError **error);

/* Queues and waits, batch by batch, and returns an OclResult for each of @regions. It finishes the
 * stream also if there are none. */
GPtrArray *ocl_predictor_run (OclPredictor *predictor, const OclFrame *frame,
    const OclRect *regions, guint n_regions, const OclSettings *settings, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPredictor, ocl_predictor_free)
