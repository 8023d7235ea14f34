/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model made ready for one element to run, with progress messages on the bus meanwhile. */
#pragma once

#include "gst/base/gstoclvisionanalyser.h"
#include "ocl/inference/worker.h"

/* Exactly one of @predictor and @worker is set. */
typedef struct
{
  OclInferenceModel *model;
  OclPredictor *predictor;
  OclInferenceWorker *worker;
  OclContext *context;
  guint max_regions; /* what its batch was sized for */
} GstOclVisionModelInstance;

/* Loads for @stream, or for a worker of its own on @context if @stream is NULL. The files are not
 * read again if there is an @original on that context. */
GstOclVisionModelInstance *gst_ocl_vision_model_instance_new (GstOclVisionAnalyser *element,
    OclContext *context, OclStream *stream, const GstOclVisionModelInstance *original,
    const OclSettings *settings, GError **error);
void gst_ocl_vision_model_instance_free (GstOclVisionModelInstance *self);

/* Whether it can run on @context in the way that @settings ask. */
gboolean gst_ocl_vision_model_instance_suits (
    const GstOclVisionModelInstance *self, OclContext *context, const OclSettings *settings);

void gst_ocl_vision_model_instance_post_warnings (
    const GstOclVisionModelInstance *self, GstOclVisionAnalyser *element);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOclVisionModelInstance, gst_ocl_vision_model_instance_free)
