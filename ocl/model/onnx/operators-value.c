/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that work value by value: activations and arithmetic. */
#include "ocl/model/onnx/node.h"

#include <math.h>

static OclTensor *
apply (OclOnnxNode *node, OclUnary kind, OclTensor *x, gfloat alpha, gfloat beta)
{
  return ocl_builder_unary (node->builder, kind, x, alpha, beta);
}

static OclTensor *
multiply (OclOnnxNode *node, OclTensor *a, OclTensor *b)
{
  return ocl_builder_binary (node->builder, OCL_BINARY_MUL, a, b);
}

static OclTensor *
build_unary (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, (OclUnary) node->variant, x, 0, 0);
}

static OclTensor *
build_leaky_relu (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, OCL_UNARY_RELU, x, ocl_onnx_get_float (node, "alpha", 0.01F), 0);
}

static OclTensor *
build_elu (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, OCL_UNARY_ELU, x, ocl_onnx_get_float (node, "alpha", 1), 0);
}

static OclTensor *
build_selu (OclOnnxNode *node, OclTensor *x)
{
  x = apply (node, OCL_UNARY_ELU, x, ocl_onnx_get_float (node, "alpha", 1.67326324F), 0);
  return ocl_lower_affine (node->builder, x, ocl_onnx_get_float (node, "gamma", 1.05070099F), 0);
}

static OclTensor *
build_hard_sigmoid (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, OCL_UNARY_HARD_SIGMOID, x, ocl_onnx_get_float (node, "alpha", 0.2F),
      ocl_onnx_get_float (node, "beta", 0.5F));
}

static OclTensor *
build_clip (OclOnnxNode *node, OclTensor *x)
{
  gfloat low = ocl_onnx_get_scalar (node, "min", 1, -G_MAXFLOAT);
  gfloat high = ocl_onnx_get_scalar (node, "max", 2, G_MAXFLOAT);

  return apply (node, OCL_UNARY_CLIP, x, fminf (low, high), high);
}

static OclTensor *
build_softplus (OclOnnxNode *node, OclTensor *x)
{
  return ocl_lower_softplus (node->builder, x);
}

static OclTensor *
build_mish (OclOnnxNode *node, OclTensor *x)
{
  return multiply (node, x, apply (node, OCL_UNARY_TANH, build_softplus (node, x), 0, 0));
}

static OclTensor *
build_gelu (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *gate;

  if (ocl_onnx_get_choice (node, "approximate", "none tanh") == 0) {
    gate = apply (node, OCL_UNARY_ERF, ocl_lower_affine (builder, x, (gfloat) M_SQRT1_2, 0), 0, 0);
  } else {
    gfloat factor = (gfloat) sqrt (M_2_PI);
    gate = ocl_lower_affine (builder, multiply (node, x, x), 0.044715F * factor, factor);
    gate = apply (node, OCL_UNARY_TANH, multiply (node, x, gate), 0, 0);
  }
  return multiply (node, x, ocl_lower_affine (builder, gate, 0.5F, 0.5F));
}

static OclTensor *
build_neg (OclOnnxNode *node, OclTensor *x)
{
  return ocl_lower_affine (node->builder, x, -1, 0);
}

static OclTensor *
build_reciprocal (OclOnnxNode *node, OclTensor *x)
{
  return ocl_builder_binary (
      node->builder, OCL_BINARY_DIV, ocl_builder_scalar (node->builder, 1), x);
}

/* Combines all the inputs, of which some operators take any number. */
static OclTensor *
build_binary (OclOnnxNode *node, OclTensor *x)
{
  for (guint i = 1; i < node->n_inputs; i++) {
    if (node->inputs[i] == NULL)
      return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its input %u is empty", i);
    x = ocl_builder_binary (node->builder, (OclBinary) node->variant, x, node->inputs[i]);
  }
  return x;
}

/* Division and powers of integers give integers. */
static OclTensor *
build_truncating (OclOnnxNode *node, OclTensor *x)
{
  x = build_binary (node, x);
  return node->is_integer ? ocl_onnx_truncate (node, x) : x;
}

static OclTensor *
build_pow (OclOnnxNode *node, OclTensor *x)
{
  const OclTensor *exponent = node->inputs[1];

  if (node->is_integer || exponent->data == NULL || exponent->shape.rank > x->shape.rank ||
      ocl_shape_get_count (&exponent->shape) > 1)
    return build_truncating (node, x);

  gfloat power = ocl_onnx_get_scalar (node, NULL, 1, 1);
  return power == 2 ? multiply (node, x, x) : apply (node, OCL_UNARY_POWER, x, power, 0);
}

static OclTensor *
build_mean (OclOnnxNode *node, OclTensor *x)
{
  return ocl_lower_affine (node->builder, build_binary (node, x), 1 / (gfloat) node->n_inputs, 0);
}

static OclTensor *
build_prelu (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *slopes = node->inputs[1];

  /* Before opset 7 there was no broadcasting, and a vector of slopes ran along the channels. */
  if (node->opset < 7 && slopes->shape.rank == 1)
    slopes = ocl_lower_align (node->builder, slopes, x, 1);
  return ocl_builder_binary (node->builder, OCL_BINARY_PRELU, x, slopes);
}

static OclTensor *
build_identity (OclOnnxNode *node, OclTensor *x)
{
  return x;
}

static OclTensor *
build_dropout (OclOnnxNode *node, OclTensor *x)
{
  if (ocl_onnx_get_scalar (node, NULL, 2, 0) != 0)
    return ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "it is in training mode; export the model for inference");
  return x;
}

const OclOnnxOperator ocl_onnx_value_operators[] = {
  { "Relu", build_unary, 1, NULL, OCL_UNARY_RELU },
  { "Sigmoid", build_unary, 1, NULL, OCL_UNARY_SIGMOID },
  { "HardSwish", build_unary, 1, NULL, OCL_UNARY_HARD_SWISH },
  { "Tanh", build_unary, 1, NULL, OCL_UNARY_TANH },
  { "Erf", build_unary, 1, NULL, OCL_UNARY_ERF },
  { "Abs", build_unary, 1, NULL, OCL_UNARY_ABS },
  { "Exp", build_unary, 1, NULL, OCL_UNARY_EXP },
  { "Log", build_unary, 1, NULL, OCL_UNARY_LOG },
  { "Sqrt", build_unary, 1, NULL, OCL_UNARY_SQRT },
  { "LeakyRelu", build_leaky_relu, 1, "alpha" },
  { "PRelu", build_prelu, 2 },
  { "Elu", build_elu, 1, "alpha" },
  { "Selu", build_selu, 1, "alpha gamma" },
  { "HardSigmoid", build_hard_sigmoid, 1, "alpha beta" },
  { "Clip", build_clip, 1, "min max" },
  { "Softplus", build_softplus, 1 },
  { "Mish", build_mish, 1 },
  { "Gelu", build_gelu, 1, "approximate" },
  { "Neg", build_neg, 1 },
  { "Reciprocal", build_reciprocal, 1 },
  { "Add", build_binary, 2, "broadcast", OCL_BINARY_ADD },
  { "Sub", build_binary, 2, "broadcast", OCL_BINARY_SUB },
  { "Mul", build_binary, 2, "broadcast", OCL_BINARY_MUL },
  { "Div", build_truncating, 2, "broadcast", OCL_BINARY_DIV },
  { "Pow", build_pow, 2, "broadcast", OCL_BINARY_POW },
  { "Sum", build_binary, 1, NULL, OCL_BINARY_ADD },
  { "Mean", build_mean, 1, NULL, OCL_BINARY_ADD },
  { "Max", build_binary, 1, NULL, OCL_BINARY_MAX },
  { "Min", build_binary, 1, NULL, OCL_BINARY_MIN },
  { "Identity", build_identity, 0 },
  { "Dropout", build_dropout, 1, "ratio seed is_test" },
  { NULL },
};
