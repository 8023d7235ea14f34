/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a classifier takes from a model's files, as they were when it was loaded. Classifiers
 * can be made from it again and again, whatever has become of the files. */
#pragma once

#include "ocl/inference/preprocess.h"

/* Immutable, and counted by reference. */
typedef struct
{
  OclShared *net; /* OclSharedNet */
  OclShared *mean; /* OclSharedMean, or NULL */
  OclPreprocessing preprocessing;
  gsize n_outputs;
  gboolean add_softmax;
  GPtrArray *labels; /* one for each output, or NULL */
  GPtrArray *warnings; /* the texts that the user should hear about these settings */
} OclLoadedModel;

/* @settings come from ocl_classifier_settings_resolve(). Weights that another stream of @context
 * has read are shared with it. */
OclLoadedModel *ocl_loaded_model_new (
    OclContext *context, const OclClassifierSettings *settings, GError **error);
OclLoadedModel *ocl_loaded_model_ref (OclLoadedModel *model);
void ocl_loaded_model_unref (OclLoadedModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclLoadedModel, ocl_loaded_model_unref)
