/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a Caffe or ONNX model into a graph. Thread-safe, and knows no OpenCL. */
#pragma once

#include "ocl/model/description.h"

OclModel *ocl_model_load (const OclModelSource *source, GError **error);
void ocl_model_free (OclModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclModel, ocl_model_free)
