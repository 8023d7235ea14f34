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
  OclTensor *least = ocl_onnx_get_input (node, 1), *most = ocl_onnx_get_input (node, 2);

  if ((least != NULL && least->data == NULL) || (most != NULL && most->data == NULL)) {
    x = least != NULL ? ocl_builder_binary (node->builder, OCL_BINARY_MAX, x, least) : x;
    return most != NULL ? ocl_builder_binary (node->builder, OCL_BINARY_MIN, x, most) : x;
  }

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

/* The gate's input is scaled by an attribute, whose default in thousandths is the variant. */
static OclTensor *
build_swish (OclOnnxNode *node, OclTensor *x)
{
  gfloat alpha = ocl_onnx_get_float (node, "alpha", (gfloat) node->variant / 1000);

  return multiply (node, x,
      apply (node, OCL_UNARY_SIGMOID, ocl_lower_affine (node->builder, x, alpha, 0), 0, 0));
}

static OclTensor *
build_swiglu (OclOnnxNode *node, OclTensor *x)
{
  return multiply (node, build_swish (node, x), node->inputs[1]);
}

static OclTensor *
build_geglu (OclOnnxNode *node, OclTensor *x)
{
  return multiply (node, build_gelu (node, x), node->inputs[1]);
}

static OclTensor *
build_celu (OclOnnxNode *node, OclTensor *x)
{
  gfloat alpha = ocl_onnx_get_float (node, "alpha", 1);

  x = apply (node, OCL_UNARY_ELU, ocl_lower_affine (node->builder, x, 1 / alpha, 0), 1, 0);
  return ocl_lower_affine (node->builder, x, alpha, 0);
}

static OclTensor *
build_softsign (OclOnnxNode *node, OclTensor *x)
{
  return ocl_builder_binary (node->builder, OCL_BINARY_DIV, x,
      ocl_lower_affine (node->builder, apply (node, OCL_UNARY_ABS, x, 0, 0), 1, 1));
}

static OclTensor *
build_tan (OclOnnxNode *node, OclTensor *x)
{
  return ocl_builder_binary (node->builder, OCL_BINARY_DIV, apply (node, OCL_UNARY_SIN, x, 0, 0),
      apply (node, OCL_UNARY_COS, x, 0, 0));
}

static OclTensor *
build_log1p (OclOnnxNode *node, OclTensor *x)
{
  return apply (node, OCL_UNARY_LOG, ocl_lower_affine (node->builder, x, 1, 1), 0, 0);
}

static OclTensor *
build_expm1 (OclOnnxNode *node, OclTensor *x)
{
  return ocl_lower_affine (node->builder, apply (node, OCL_UNARY_EXP, x, 0, 0), 1, -1);
}

static OclTensor *
build_image_scaler (OclOnnxNode *node, OclTensor *x)
{
  const OnnxAttribute *bias = ocl_onnx_find_attribute (node->message, "bias");

  x = ocl_lower_affine (node->builder, x, ocl_onnx_get_float (node, "scale", 1), 0);
  if (bias == NULL || bias->n_reals == 0)
    return x;

  g_autoptr (GBytes) values = g_bytes_new (bias->reals, bias->n_reals * sizeof (gfloat));
  return ocl_lower_scale_channels (node->builder, x, NULL,
      ocl_builder_constant (node->builder, &(OclShape){ 1, { (gint) bias->n_reals } }, values));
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

/* A device's division may be off in its last bits, so whole numbers are divided without a rest. */
static OclTensor *
build_div (OclOnnxNode *node, OclTensor *x)
{
  if (!ocl_onnx_type_is_integer (node->type))
    return build_binary (node, x);

  OclTensor *rest = ocl_builder_binary (node->builder, OCL_BINARY_REMAINDER, x, node->inputs[1]);
  x = ocl_builder_binary (node->builder, OCL_BINARY_SUB, x, rest);
  return apply (node, OCL_UNARY_ROUND, build_binary (node, x), 0, 0);
}

static OclTensor *
build_pow (OclOnnxNode *node, OclTensor *x)
{
  const OclTensor *exponent = node->inputs[1];

  if (ocl_onnx_type_is_integer (node->type))
    return apply (node, OCL_UNARY_TRUNCATE, build_binary (node, x), 0, 0);
  if (exponent->data == NULL || exponent->shape.rank > x->shape.rank ||
      ocl_shape_get_count (&exponent->shape) > 1)
    return build_binary (node, x);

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
  { "Sin", build_unary, 1, NULL, OCL_UNARY_SIN },
  { "Cos", build_unary, 1, NULL, OCL_UNARY_COS },
  { "Atan", build_unary, 1, NULL, OCL_UNARY_ATAN },
  { "Tan", build_tan, 1 },
  { "Log1p", build_log1p, 1 },
  { "Expm1", build_expm1, 1 },
  { "LeakyRelu", build_leaky_relu, 1, "alpha" },
  { "PRelu", build_prelu, 2 },
  { "Elu", build_elu, 1, "alpha" },
  { "Selu", build_selu, 1, "alpha gamma" },
  { "HardSigmoid", build_hard_sigmoid, 1, "alpha beta" },
  { "Clip", build_clip, 1, "min max" },
  { "Softplus", build_softplus, 1 },
  { "Mish", build_mish, 1 },
  { "Gelu", build_gelu, 1, "approximate" },
  { "com.microsoft.Gelu", build_gelu, 1 },
  { "Swish", build_swish, 1, "alpha", 1000 },
  { "com.microsoft.QuickGelu", build_swish, 1, "alpha", 1702 },
  { "SwiGLU", build_swiglu, 2, "alpha", 1000 },
  { "GeGLU", build_geglu, 2, "approximate" },
  { "Celu", build_celu, 1, "alpha" },
  { "Softsign", build_softsign, 1 },
  { "ImageScaler", build_image_scaler, 1, "scale bias" },
  { "Neg", build_neg, 1 },
  { "Reciprocal", build_reciprocal, 1 },
  { "Add", build_binary, 2, "broadcast", OCL_BINARY_ADD },
  { "Sub", build_binary, 2, "broadcast", OCL_BINARY_SUB },
  { "Mul", build_binary, 2, "broadcast", OCL_BINARY_MUL },
  { "Div", build_div, 2, "broadcast", OCL_BINARY_DIV },
  { "Pow", build_pow, 2, "broadcast", OCL_BINARY_POW },
  { "Sum", build_binary, 1, NULL, OCL_BINARY_ADD },
  { "Mean", build_mean, 1, NULL, OCL_BINARY_ADD },
  { "Max", build_binary, 1, NULL, OCL_BINARY_MAX },
  { "Min", build_binary, 1, NULL, OCL_BINARY_MIN },
  { "Identity", build_identity, 0, .reach = OCL_ONNX_MOVES_LEVELS },
  { "ai.onnx.ml.ZipMap", build_identity, 1, "classlabels_strings classlabels_int64s" },
  { "Dropout", build_dropout, 1, "ratio seed is_test" },
  { NULL },
};
