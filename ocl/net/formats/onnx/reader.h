/* The ONNX reader. */
#pragma once

#include "ocl/net/formats/file.h"
#include "ocl/net/formats/model.h"

/* Fills @model from the ONNX model in @file. */
gboolean ocl_onnx_read (
    const OclFile *file, const OclModelSource *source, OclModel *model, GError **error);
