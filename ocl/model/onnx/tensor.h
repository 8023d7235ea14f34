/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's stored tensors as constants of the graph. Integers and booleans become floats too: they
 * describe shapes, indices and quantised levels, and a float is exact up to 2^24. */
#pragma once

#include "ocl/model/builder.h"
#include "ocl/model/onnx/document.h"

#define OCL_ONNX_TYPE_FLOAT 1
#define OCL_ONNX_TYPE_UINT8 2
#define OCL_ONNX_TYPE_INT32 6
#define OCL_ONNX_TYPE_INT64 7
#define OCL_ONNX_TYPE_STRING 8
#define OCL_ONNX_TYPE_BOOL 9

/* Whether an element type is supported, and whether it is a whole number or a boolean. */
gboolean ocl_onnx_type_is_known (gint64 type);
gboolean ocl_onnx_type_is_integer (gint64 type);

/* Whether several of its elements share a byte. */
gboolean ocl_onnx_type_is_packed (gint64 type);

/* The levels of a type that values are quantised to; FALSE for any other type. */
gboolean ocl_onnx_type_get_range (gint64 type, gfloat *low, gfloat *high);

/* Element @index of @bytes, which are held as floats, when they are cut into fields of @bits. */
guint ocl_onnx_unpack (const gfloat *bytes, gsize index, guint bits);

/* Takes the values out of @message, or reads them from their file. Returns NULL, with no error in
 * @builder, for a tensor without elements. */
OclTensor *ocl_onnx_tensor_take (
    OclBuilder *builder, OclOnnxDocument *document, OnnxTensor *message);
