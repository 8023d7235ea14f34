/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model that caffeclassify has loaded, with word of its progress on the bus. */
#pragma once

#include "gst/base/gstoclvisionanalyser.h"
#include "ocl/inference/worker.h"

/* Exactly one of @classifier and @worker is set. */
typedef struct
{
  OclLoadedModel *loaded;
  OclClassifier *classifier;
  OclClassifierWorker *worker;
  OclContext *context;
  OclInferenceRegion region; /* what its batch was sized for */
} GstCaffeClassifyModel;

/* Loads for @stream, or for a worker of its own on @context if @stream is NULL. The files are not
 * read again if there is an @original on that context. */
GstCaffeClassifyModel *gst_caffe_classify_model_new (GstOclVisionAnalyser *element,
    OclContext *context, OclStream *stream, const GstCaffeClassifyModel *original,
    const OclClassifierSettings *settings, GError **error);
void gst_caffe_classify_model_free (GstCaffeClassifyModel *self);

/* Whether it can run on @context in the way that @settings ask. */
gboolean gst_caffe_classify_model_suits (
    const GstCaffeClassifyModel *self, OclContext *context, const OclClassifierSettings *settings);

void gst_caffe_classify_model_post_warnings (
    const GstCaffeClassifyModel *self, GstOclVisionAnalyser *element);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCaffeClassifyModel, gst_caffe_classify_model_free)
