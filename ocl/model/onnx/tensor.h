/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's stored tensors as constants of the graph. Integers and booleans become floats too: they
 * only ever describe shapes, and a float is exact up to 2^24. */
#pragma once

#include "ocl/model/builder.h"
#include "ocl/model/onnx/document.h"

#define OCL_ONNX_TYPE_BOOL 9

/* Whether an element type is supported, and whether it is a whole number or a boolean. */
gboolean ocl_onnx_type_is_known (gint64 type);
gboolean ocl_onnx_type_is_integer (gint64 type);

/* Takes the values out of @message, or reads them from their file. Returns NULL, with no error in
 * @builder, for a tensor without elements. */
OclTensor *ocl_onnx_tensor_take (
    OclBuilder *builder, OclOnnxDocument *document, OnnxTensor *message);
