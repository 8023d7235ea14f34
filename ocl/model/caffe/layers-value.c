/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe's layers that work value by value: activations and arithmetic. */
#include "ocl/model/caffe/layer.h"

#include <math.h>

static gfloat
get_float (OclCaffeLayer *layer, const gchar *name, gfloat fallback)
{
  return ocl_fields_get_float (layer->params, name, fallback);
}

static OclTensor *
build_relu (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (
      layer->builder, OCL_UNARY_RELU, x, get_float (layer, "negative_slope", 0), 0);
}

static OclTensor *
build_relu6 (OclCaffeLayer *layer, OclTensor *x)
{
  gboolean leaky = get_float (layer, "negative_slope", 0) != 0;

  return ocl_builder_unary (layer->builder, OCL_UNARY_CLIP, leaky ? build_relu (layer, x) : x,
      leaky ? -G_MAXFLOAT : 0, 6);
}

static OclTensor *
build_clip (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_CLIP, x,
      get_float (layer, "min", -G_MAXFLOAT), get_float (layer, "max", G_MAXFLOAT));
}

static OclTensor *
build_prelu (OclCaffeLayer *layer, OclTensor *x)
{
  gboolean shared = ocl_fields_get_boolean (layer->params, "channel_shared", FALSE);
  OclTensor *slopes =
      ocl_caffe_layer_take_vector (layer, shared ? 1 : ocl_caffe_layer_get_channels (layer));

  return ocl_builder_binary (
      layer->builder, OCL_BINARY_PRELU, x, ocl_lower_align (layer->builder, slopes, x, 1));
}

static OclTensor *
build_elu (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_ELU, x, get_float (layer, "alpha", 1), 0);
}

static OclTensor *
build_sigmoid (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_SIGMOID, x, 0, 0);
}

static OclTensor *
build_swish (OclCaffeLayer *layer, OclTensor *x)
{
  gfloat beta = get_float (layer, "beta", 1);

  if (beta == 1)
    return ocl_builder_unary (layer->builder, OCL_UNARY_SWISH, x, 0, 0);
  return ocl_builder_binary (layer->builder, OCL_BINARY_MUL, x,
      build_sigmoid (layer, ocl_lower_affine (layer->builder, x, beta, 0)));
}

static OclTensor *
build_tanh (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_TANH, x, 0, 0);
}

static OclTensor *
build_abs (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_ABS, x, 0, 0);
}

static OclTensor *
build_bnll (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_lower_softplus (layer->builder, x);
}

static OclTensor *
scale_and_shift (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_lower_affine (
      layer->builder, x, get_float (layer, "scale", 1), get_float (layer, "shift", 0));
}

static OclTensor *
build_power (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_builder_unary (layer->builder, OCL_UNARY_POWER, scale_and_shift (layer, x),
      get_float (layer, "power", 1), 0);
}

/* A base of -1 stands for e. */
static gfloat
get_log_of_base (OclCaffeLayer *layer)
{
  gfloat base = get_float (layer, "base", -1);

  return base == -1 ? 1 : logf (base);
}

static OclTensor *
build_exp (OclCaffeLayer *layer, OclTensor *x)
{
  x = ocl_lower_affine (layer->builder, scale_and_shift (layer, x), get_log_of_base (layer), 0);
  return ocl_builder_unary (layer->builder, OCL_UNARY_EXP, x, 0, 0);
}

static OclTensor *
build_log (OclCaffeLayer *layer, OclTensor *x)
{
  x = ocl_builder_unary (layer->builder, OCL_UNARY_LOG, scale_and_shift (layer, x), 0, 0);
  return ocl_lower_affine (layer->builder, x, 1 / get_log_of_base (layer), 0);
}

static OclTensor *
build_dropout (OclCaffeLayer *layer, OclTensor *x)
{
  /* The Faster R-CNN fork can scale at test time instead of in training. */
  if (ocl_fields_get_boolean (layer->params, "scale_train", TRUE))
    return x;
  return ocl_lower_affine (layer->builder, x, 1 - get_float (layer, "dropout_ratio", 0.5F), 0);
}

/* The operand of Scale and Bias: the second bottom, or else a blob that spans num_axes axes. */
static OclTensor *
get_operand (OclCaffeLayer *layer, const OclTensor *x, guint axis)
{
  gint n_axes = ocl_fields_get_int (layer->params, "num_axes", 1);
  gint available = (gint) (x->shape.rank - axis);

  if (layer->n_bottoms > 1)
    return layer->bottoms[1];
  if (n_axes < -1 || n_axes > available)
    return ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT,
        "its num_axes is %d, but its input has %d from axis %u on", n_axes, available, axis);

  OclShape shape = { .rank = n_axes < 0 ? available : n_axes };
  memcpy (shape.dims, x->shape.dims + axis, shape.rank * sizeof (gint));
  return ocl_caffe_layer_take_blob (layer, &shape);
}

static OclTensor *
apply_operand (OclCaffeLayer *layer, OclBinary kind, OclTensor *x, OclTensor *operand, guint axis)
{
  return ocl_builder_binary (
      layer->builder, kind, x, ocl_lower_align (layer->builder, operand, x, axis));
}

static OclTensor *
build_scale (OclCaffeLayer *layer, OclTensor *x)
{
  guint axis = ocl_caffe_layer_get_axis (layer, "axis", 1);
  OclTensor *scale = get_operand (layer, x, axis);

  x = apply_operand (layer, OCL_BINARY_MUL, x, scale, axis);
  if (x == NULL || !ocl_fields_get_boolean (layer->params, "bias_term", FALSE))
    return x;
  return apply_operand (
      layer, OCL_BINARY_ADD, x, ocl_caffe_layer_take_blob (layer, &scale->shape), axis);
}

static OclTensor *
build_bias (OclCaffeLayer *layer, OclTensor *x)
{
  guint axis = ocl_caffe_layer_get_axis (layer, "axis", 1);

  return apply_operand (layer, OCL_BINARY_ADD, x, get_operand (layer, x, axis), axis);
}

static OclTensor *
build_eltwise (OclCaffeLayer *layer, OclTensor *x)
{
  static const OclBinary kinds[] = { OCL_BINARY_MUL, OCL_BINARY_ADD, OCL_BINARY_MAX };
  OclBuilder *builder = layer->builder;
  OclBinary kind = kinds[ocl_fields_get_enum (layer->params, "operation", "PROD SUM MAX", 1)];
  guint n_coefficients = ocl_text_count (layer->params.block, "coeff");
  const OclTextField *coefficient = ocl_text_find (layer->params.block, "coeff");
  OclTensor *result = NULL;

  if (n_coefficients > 0 && n_coefficients != layer->n_bottoms)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "it has %u coefficients for %u bottoms",
        n_coefficients, layer->n_bottoms);

  for (guint i = 0; i < layer->n_bottoms; i++) {
    OclTensor *term = layer->bottoms[i];

    if (!ocl_shape_equal (&term->shape, &x->shape)) {
      g_autofree gchar *first = ocl_shape_to_string (&x->shape);
      g_autofree gchar *other = ocl_shape_to_string (&term->shape);
      return ocl_builder_fail (
          builder, OCL_ERROR_FORMAT, "its bottoms' shapes differ: %s and %s", first, other);
    }
    if (coefficient != NULL && kind == OCL_BINARY_ADD) {
      term = ocl_lower_affine (builder, term, ocl_field_to_float (builder, coefficient), 0);
      coefficient = ocl_text_find_next (coefficient);
    }
    result = i == 0 ? term : ocl_builder_binary (builder, kind, result, term);
  }
  return result;
}

/* a * x + y, with one factor for each channel */
static OclTensor *
build_axpy (OclCaffeLayer *layer, OclTensor *factors)
{
  OclTensor *product = apply_operand (layer, OCL_BINARY_MUL, layer->bottoms[1], factors, 0);

  return ocl_builder_binary (layer->builder, OCL_BINARY_ADD, product, layer->bottoms[2]);
}

const OclCaffeLayerType ocl_caffe_value_layers[] = {
  { "ReLU", build_relu, "relu_param", "negative_slope" },
  { "ReLU6", build_relu6, "relu6_param", "negative_slope" },
  { "Clip", build_clip, "clip_param", "min max" },
  { "PReLU", build_prelu, "prelu_param", "channel_shared" },
  { "ELU", build_elu, "elu_param", "alpha" },
  { "Sigmoid", build_sigmoid },
  { "SigmoidCrossEntropyLoss", build_sigmoid, .is_loss = TRUE },
  { "Swish", build_swish, "swish_param", "beta" },
  { "TanH", build_tanh },
  { "AbsVal", build_abs },
  { "BNLL", build_bnll },
  { "Power", build_power, "power_param", "power scale shift" },
  { "Exp", build_exp, "exp_param", "base scale shift" },
  { "Log", build_log, "log_param", "base scale shift" },
  { "Dropout", build_dropout, "dropout_param", "dropout_ratio scale_train random_seed" },
  { "Scale", build_scale, "scale_param", "axis num_axes bias_term", .max_bottoms = 2 },
  { "Bias", build_bias, "bias_param", "axis num_axes", .max_bottoms = 2 },
  { "Eltwise", build_eltwise, "eltwise_param", "operation coeff stable_prod_grad",
      .max_bottoms = OCL_CAFFE_MANY },
  { "Axpy", build_axpy, .min_bottoms = 3, .max_bottoms = 3 },
  { NULL },
};
