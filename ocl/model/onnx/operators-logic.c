/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's comparisons, truths, rounding and casts. A truth is 1 or 0, and a whole number a float. */
#include "ocl/model/onnx/node.h"

#include <math.h>

#include "ocl/model/fold.h"

static OclTensor *
apply (OclOnnxNode *node, OclUnary kind, OclTensor *x)
{
  return ocl_builder_unary (node->builder, kind, x, 0, 0);
}

static OclTensor *
combine (OclOnnxNode *node, OclBinary kind, OclTensor *a, OclTensor *b)
{
  return ocl_builder_binary (node->builder, kind, a, b);
}

static OclTensor *
number (OclOnnxNode *node, gfloat value)
{
  return ocl_builder_scalar (node->builder, value);
}

static OclTensor *
build_test (OclOnnxNode *node, OclTensor *x)
{
  node->type = OCL_ONNX_TYPE_BOOL;
  return combine (node, (OclBinary) node->variant, x, node->inputs[1]);
}

static OclTensor *
build_swapped_test (OclOnnxNode *node, OclTensor *x)
{
  node->type = OCL_ONNX_TYPE_BOOL;
  return combine (node, (OclBinary) node->variant, node->inputs[1], x);
}

static OclTensor *
build_not (OclOnnxNode *node, OclTensor *x)
{
  return ocl_lower_not (node->builder, x);
}

static OclTensor *
build_xor (OclOnnxNode *node, OclTensor *x)
{
  return build_not (node, build_test (node, x));
}

static OclTensor *
build_is_nan (OclOnnxNode *node, OclTensor *x)
{
  node->type = OCL_ONNX_TYPE_BOOL;
  return apply (node, OCL_UNARY_IS_NAN, x);
}

static OclTensor *
build_is_inf (OclOnnxNode *node, OclTensor *x)
{
  gfloat high = ocl_onnx_get_int (node, "detect_positive", 1) ? INFINITY : NAN;
  gfloat low = ocl_onnx_get_int (node, "detect_negative", 1) ? -INFINITY : NAN;

  node->type = OCL_ONNX_TYPE_BOOL;
  return combine (node, OCL_BINARY_ADD, combine (node, OCL_BINARY_EQUAL, x, number (node, high)),
      combine (node, OCL_BINARY_EQUAL, x, number (node, low)));
}

static OclTensor *
build_where (OclOnnxNode *node, OclTensor *condition)
{
  OclTensor *a = node->inputs[1], *b = node->inputs[2];
  const OclNode *test = condition->producer;
  gfloat value;

  node->type = node->input_traits[2].type;

  /* PyTorch follows each attention's softmax with this. */
  if (test != NULL && test->operation.op == OCL_OP_UNARY &&
      test->operation.unary.kind == OCL_UNARY_IS_NAN && test->inputs[0] == b &&
      a->shape.rank <= b->shape.rank && ocl_shape_get_count (&a->shape) == 1 &&
      ocl_fold_is_uniform (a, &value) && value == 0)
    return ocl_lower_zero_masked_rows (node->builder, b);
  return ocl_builder_select (node->builder, condition, a, b);
}

static OclTensor *
build_rounding (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, (OclUnary) node->variant, x);
}

static OclTensor *
build_ceil (OclOnnxNode *node, OclTensor *x)
{
  x = apply (node, OCL_UNARY_FLOOR, ocl_lower_affine (node->builder, x, -1, 0));
  return ocl_lower_affine (node->builder, x, -1, 0);
}

static OclTensor *
build_sign (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *zero = number (node, 0);

  return combine (node, OCL_BINARY_SUB, combine (node, OCL_BINARY_LESS, zero, x),
      combine (node, OCL_BINARY_LESS, x, zero));
}

static OclTensor *
build_mod (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *divisor = node->inputs[1];
  OclTensor *rest = combine (node, OCL_BINARY_REMAINDER, x, divisor);

  if (ocl_onnx_get_int (node, "fmod", 0))
    return rest;

  OclTensor *signs_differ = combine (
      node, OCL_BINARY_LESS, combine (node, OCL_BINARY_MUL, rest, divisor), number (node, 0));
  return ocl_builder_select (
      node->builder, signs_differ, combine (node, OCL_BINARY_ADD, rest, divisor), rest);
}

/* Every floating-point type is computed as float32, so a cast between them changes nothing. */
static OclTensor *
convert (OclOnnxNode *node, OclTensor *x, gint64 type)
{
  gint from = node->type;

  if (!ocl_onnx_type_is_known (type) || ocl_onnx_type_is_packed (type))
    return ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "a cast to ONNX type %d is not supported", (gint) type);

  node->type = (gint) type;
  if (x == NULL || type == from || !ocl_onnx_type_is_integer (type))
    return x;
  if (type == OCL_ONNX_TYPE_BOOL)
    return build_not (node, build_not (node, x));
  return ocl_onnx_type_is_integer (from) ? x : apply (node, OCL_UNARY_TRUNCATE, x);
}

static OclTensor *
build_cast (OclOnnxNode *node, OclTensor *x)
{
  return convert (node, x, ocl_onnx_get_int (node, "to", 0));
}

static OclTensor *
build_cast_like (OclOnnxNode *node, OclTensor *x)
{
  return convert (node, x, node->n_inputs > 1 ? node->input_traits[1].type : 0);
}

const OclOnnxOperator ocl_onnx_logic_operators[] = {
  { "Equal", build_test, 2, NULL, OCL_BINARY_EQUAL },
  { "Less", build_test, 2, NULL, OCL_BINARY_LESS },
  { "LessOrEqual", build_test, 2, NULL, OCL_BINARY_LESS_EQUAL },
  { "Greater", build_swapped_test, 2, NULL, OCL_BINARY_LESS },
  { "GreaterOrEqual", build_swapped_test, 2, NULL, OCL_BINARY_LESS_EQUAL },
  { "And", build_test, 2, NULL, OCL_BINARY_MUL },
  { "Or", build_test, 2, NULL, OCL_BINARY_MAX },
  { "Xor", build_xor, 2, NULL, OCL_BINARY_EQUAL },
  { "Not", build_not, 1 },
  { "IsNaN", build_is_nan, 1 },
  { "IsInf", build_is_inf, 1, "detect_negative detect_positive" },
  { "Where", build_where, 3 },
  { "Floor", build_rounding, 1, NULL, OCL_UNARY_FLOOR },
  { "Round", build_rounding, 1, NULL, OCL_UNARY_ROUND },
  { "Ceil", build_ceil, 1 },
  { "Sign", build_sign, 1 },
  { "Mod", build_mod, 2, "fmod" },
  { "Cast", build_cast, 0, "to saturate round_mode" },
  { "CastLike", build_cast_like, 0, "saturate round_mode", .reach = OCL_ONNX_READS_TYPE },
  { NULL },
};
