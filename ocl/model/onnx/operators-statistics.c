/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's reductions, and the normalisations that are made of them. */
#include "ocl/model/onnx/node.h"

#define REDUCE_ATTRIBUTES "axes keepdims noop_with_empty_axes"

static OclTensor *
build_global_pool (OclOnnxNode *node, OclTensor *x)
{
  return ocl_builder_reduce (
      node->builder, (OclReduce) node->variant, x, ocl_lower_axes_from (x, 2));
}

static guint
get_reduced_axes (OclOnnxNode *node, const OclTensor *x)
{
  gint64 axes[OCL_MAX_RANK];
  guint count = ocl_onnx_get_ints (node, "axes", 1, axes, OCL_MAX_RANK), mask = 0;

  if (count == 0 && !ocl_onnx_get_int (node, "noop_with_empty_axes", 0))
    return ocl_lower_axes_from (x, 0);
  for (guint i = 0; i < count; i++)
    mask |= 1u << ocl_builder_axis (node->builder, x, axes[i]);
  return mask;
}

static OclTensor *
finish_reduction (OclOnnxNode *node, OclTensor *reduced, guint axes)
{
  if (ocl_onnx_get_int (node, "keepdims", 1))
    return reduced;
  return ocl_lower_squeeze (node->builder, reduced, axes);
}

static OclTensor *
build_reduce (OclOnnxNode *node, OclTensor *x)
{
  guint axes = get_reduced_axes (node, x);

  return finish_reduction (
      node, ocl_builder_reduce (node->builder, (OclReduce) node->variant, x, axes), axes);
}

static OclTensor *
build_reduce_min (OclOnnxNode *node, OclTensor *x)
{
  guint axes = get_reduced_axes (node, x);

  x = ocl_builder_reduce (
      node->builder, OCL_REDUCE_MAX, ocl_lower_affine (node->builder, x, -1, 0), axes);
  return finish_reduction (node, ocl_lower_affine (node->builder, x, -1, 0), axes);
}

static OclTensor *
build_reduce_l2 (OclOnnxNode *node, OclTensor *x)
{
  guint axes = get_reduced_axes (node, x);

  return finish_reduction (node, ocl_lower_length (node->builder, x, axes, 0), axes);
}

static OclTensor *
apply (OclOnnxNode *node, OclUnary kind, OclTensor *x)
{
  return ocl_builder_unary (node->builder, kind, x, 0, 0);
}

static OclTensor *
build_reduce_l1 (OclOnnxNode *node, OclTensor *x)
{
  x = apply (node, OCL_UNARY_ABS, x);
  return x != NULL ? build_reduce (node, x) : NULL;
}

static OclTensor *
build_reduce_squares (OclOnnxNode *node, OclTensor *x)
{
  x = ocl_builder_binary (node->builder, OCL_BINARY_MUL, x, x);
  return x != NULL ? build_reduce (node, x) : NULL;
}

static OclTensor *
build_reduce_log_sum_exp (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axes = get_reduced_axes (node, x);
  OclTensor *largest = ocl_builder_unary (builder, OCL_UNARY_CLIP,
      ocl_builder_reduce (builder, OCL_REDUCE_MAX, x, axes), -G_MAXFLOAT, G_MAXFLOAT);

  x = apply (node, OCL_UNARY_EXP, ocl_builder_binary (builder, OCL_BINARY_SUB, x, largest));
  x = apply (node, OCL_UNARY_LOG, ocl_builder_reduce (builder, OCL_REDUCE_SUM, x, axes));
  return finish_reduction (node, ocl_builder_binary (builder, OCL_BINARY_ADD, x, largest), axes);
}

/* Nets use it on shapes and on the sides of boxes, whose few values are multiplied one by one. */
static OclTensor *
build_reduce_prod (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axes = get_reduced_axes (node, x);

  for (guint axis = 0; x != NULL && axis < x->shape.rank; axis++) {
    if (!(axes & 1u << axis))
      continue;
    OclTensor *product = ocl_builder_slice (builder, x, axis, 0, 1, 1);
    for (gint i = 1; product != NULL && i < x->shape.dims[axis]; i++)
      product = ocl_builder_binary (
          builder, OCL_BINARY_MUL, product, ocl_builder_slice (builder, x, axis, i, 1, 1));
    x = product;
  }
  return finish_reduction (node, x, axes);
}

/* Before opset 13, a softmax spans its axis and all that follow. */
static guint
get_softmax_axes (OclOnnxNode *node, const OclTensor *x, guint *first)
{
  *first = ocl_builder_axis (
      node->builder, x, ocl_onnx_get_int (node, "axis", node->opset < 13 ? 1 : -1));
  return node->opset < 13 ? ocl_lower_axes_from (x, *first) : 1u << *first;
}

static OclTensor *
build_softmax (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint first, axes = get_softmax_axes (node, x, &first);
  gboolean spans_several = FALSE;

  for (guint axis = first + 1; axis < x->shape.rank; axis++)
    spans_several |= (axes & 1u << axis) && x->shape.dims[axis] > 1;
  if (!spans_several)
    return ocl_builder_softmax (builder, x, first);

  OclTensor *rows = ocl_lower_flatten (builder, x, first, x->shape.rank);
  return ocl_builder_reshape (builder, ocl_builder_softmax (builder, rows, first), &x->shape);
}

static OclTensor *
build_log_softmax (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint first, axes = get_softmax_axes (node, x, &first);

  x = ocl_builder_binary (
      builder, OCL_BINARY_SUB, x, ocl_builder_reduce (builder, OCL_REDUCE_MAX, x, axes));

  OclTensor *total = ocl_builder_reduce (
      builder, OCL_REDUCE_SUM, ocl_builder_unary (builder, OCL_UNARY_EXP, x, 0, 0), axes);
  return ocl_builder_binary (
      builder, OCL_BINARY_SUB, x, ocl_builder_unary (builder, OCL_UNARY_LOG, total, 0, 0));
}

static gfloat
get_epsilon (const OclOnnxNode *node)
{
  return ocl_onnx_get_float (node, "epsilon", 1e-5F);
}

static OclTensor *
standardize_channels (OclOnnxNode *node, OclTensor *x, guint axes)
{
  x = ocl_lower_standardize (node->builder, x, axes, get_epsilon (node));
  return ocl_lower_scale_channels (node->builder, x, node->inputs[1], node->inputs[2]);
}

static OclTensor *
build_batch_norm (OclOnnxNode *node, OclTensor *x)
{
  OclBatchNorm norm = {
    .scale = node->inputs[1],
    .shift = node->inputs[2],
    .mean = node->inputs[3],
    .variance = node->inputs[4],
    .epsilon = get_epsilon (node),
  };

  /* PyTorch writes the standardisation of weights this way. */
  if (ocl_onnx_get_int (node, "training_mode", node->n_outputs > 1 && x->data != NULL))
    return standardize_channels (node, x, ocl_lower_axes_from (x, 0) & ~(1u << 1));
  return ocl_lower_batch_norm (node->builder, x, &norm);
}

static OclTensor *
build_instance_norm (OclOnnxNode *node, OclTensor *x)
{
  return standardize_channels (node, x, ocl_lower_axes_from (x, 2));
}

static OclTensor *
build_group_norm (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  gint64 dims[] = { x->shape.rank > 0 ? x->shape.dims[0] : 1,
    ocl_onnx_get_int (node, "num_groups", 0), -1 };
  OclTensor *groups = ocl_lower_reshape (builder, x, dims, G_N_ELEMENTS (dims));

  /* The scale and the shift are per group in opset 18, and per channel since 21. */
  if (ocl_shape_get_count (&node->inputs[1]->shape) == (gsize) dims[1])
    return ocl_builder_reshape (builder, standardize_channels (node, groups, 1 << 2), &x->shape);

  groups = ocl_lower_standardize (builder, groups, 1 << 2, get_epsilon (node));
  return ocl_lower_scale_channels (
      builder, ocl_builder_reshape (builder, groups, &x->shape), node->inputs[1], node->inputs[2]);
}

static OclTensor *
build_layer_norm (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint first = ocl_builder_axis (builder, x, ocl_onnx_get_int (node, "axis", -1));
  OclTensor *shift = ocl_onnx_get_input (node, 2);

  x = ocl_lower_standardize (builder, x, ocl_lower_axes_from (x, first), get_epsilon (node));
  x = ocl_builder_binary (builder, OCL_BINARY_MUL, x, node->inputs[1]);
  return shift != NULL ? ocl_builder_binary (builder, OCL_BINARY_ADD, x, shift) : x;
}

static OclTensor *
build_rms_norm (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint first = ocl_builder_axis (builder, x, ocl_onnx_get_int (node, "axis", -1));
  OclTensor *power = ocl_builder_reduce (builder, OCL_REDUCE_MEAN,
      ocl_builder_binary (builder, OCL_BINARY_MUL, x, x), ocl_lower_axes_from (x, first));

  x = ocl_builder_binary (builder, OCL_BINARY_DIV, x,
      apply (node, OCL_UNARY_SQRT, ocl_lower_affine (builder, power, 1, get_epsilon (node))));
  return ocl_builder_binary (builder, OCL_BINARY_MUL, x, node->inputs[1]);
}

static OclTensor *
build_lp_norm (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axes = 1u << ocl_builder_axis (builder, x, ocl_onnx_get_int (node, "axis", -1));
  OclTensor *length = ocl_onnx_get_int (node, "p", 2) == 1
      ? ocl_builder_reduce (builder, OCL_REDUCE_SUM, apply (node, OCL_UNARY_ABS, x), axes)
      : ocl_lower_length (builder, x, axes, 0);

  /* Zeros stay zeros. */
  return ocl_builder_binary (builder, OCL_BINARY_DIV, x,
      ocl_builder_unary (builder, OCL_UNARY_CLIP, length, G_MINFLOAT, G_MAXFLOAT));
}

const OclOnnxOperator ocl_onnx_statistics_operators[] = {
  { "GlobalAveragePool", build_global_pool, 1, NULL, OCL_REDUCE_MEAN },
  { "GlobalMaxPool", build_global_pool, 1, NULL, OCL_REDUCE_MAX },
  { "ReduceMean", build_reduce, 1, REDUCE_ATTRIBUTES, OCL_REDUCE_MEAN },
  { "ReduceSum", build_reduce, 1, REDUCE_ATTRIBUTES, OCL_REDUCE_SUM },
  { "ReduceMax", build_reduce, 1, REDUCE_ATTRIBUTES, OCL_REDUCE_MAX },
  { "ReduceMin", build_reduce_min, 1, REDUCE_ATTRIBUTES },
  { "ReduceL2", build_reduce_l2, 1, REDUCE_ATTRIBUTES },
  { "ReduceL1", build_reduce_l1, 1, REDUCE_ATTRIBUTES, OCL_REDUCE_SUM },
  { "ReduceSumSquare", build_reduce_squares, 1, REDUCE_ATTRIBUTES, OCL_REDUCE_SUM },
  { "ReduceLogSumExp", build_reduce_log_sum_exp, 1, REDUCE_ATTRIBUTES },
  { "ReduceProd", build_reduce_prod, 1, REDUCE_ATTRIBUTES },
  { "Softmax", build_softmax, 1, "axis" },
  { "LogSoftmax", build_log_softmax, 1, "axis" },
  { "BatchNormalization", build_batch_norm, 5, "epsilon momentum spatial training_mode is_test" },
  { "InstanceNormalization", build_instance_norm, 3, "epsilon" },
  { "GroupNormalization", build_group_norm, 3, "epsilon num_groups stash_type" },
  { "LayerNormalization", build_layer_norm, 2, "axis epsilon stash_type" },
  { "RMSNormalization", build_rms_norm, 2, "axis epsilon stash_type" },
  { "LpNormalization", build_lp_norm, 1, "axis p" },
  { NULL },
};
