/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the settings of the model that a user names, in every place that can be read without
 * loading it. ocl_inference_model_new() adds what the model's file and its decoder say. */
#pragma once

#include "ocl/inference/settings.h"

/* The model-file of @given is a model, a model.ini, or a folder that holds either; its other values
 * win over the model.ini's. In the result, model_file is the prototxt or ONNX file, and every path
 * is absolute. */
OclSettings *ocl_settings_resolve (const OclSettings *given, GError **error);
