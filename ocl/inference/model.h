/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model on a context, with all that inference takes from its files, as they were when it was
 * loaded. Predictors can be made from it again and again, whatever has become of the files. */
#pragma once

#include "ocl/inference/decoders/decoder.h"

/* Immutable, and counted by reference. */
typedef struct
{
  OclShared *net; /* OclSharedNet */
  OclShared *mean; /* OclSharedMean, or NULL */
  const OclDecoder *decoder;
  OclSettings *settings; /* those in effect: the given ones, completed by decoder and model file */
  GPtrArray *labels; /* or NULL */
  GPtrArray *warnings; /* the texts that the user should hear about these settings */
} OclInferenceModel;

/* @settings come from ocl_settings_resolve(). Weights that another stream of @context has read are
 * shared with it. */
OclInferenceModel *ocl_inference_model_new (
    OclContext *context, const OclSettings *settings, GError **error);
OclInferenceModel *ocl_inference_model_ref (OclInferenceModel *model);
void ocl_inference_model_unref (OclInferenceModel *model);

/* Refuses live settings that do not suit the model, such as a class that it does not have. */
gboolean ocl_inference_model_check (
    const OclInferenceModel *model, const OclSettings *settings, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclInferenceModel, ocl_inference_model_unref)
