/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ONNX reader. */
#pragma once

#include "ocl/model/file.h"
#include "ocl/model/description.h"

/* Fills @model from the ONNX model in @file. */
gboolean ocl_onnx_read (
    const OclFile *file, const OclModelSource *source, OclModel *model, GError **error);
