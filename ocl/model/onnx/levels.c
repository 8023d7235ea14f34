/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/levels.h"

#include <math.h>

#include "ocl/model/fold.h"

OclOnnxScaling
ocl_onnx_get_scaling (const OclOnnxNode *node, guint index, gint64 axis)
{
  return (OclOnnxScaling){ ocl_onnx_get_input (node, index), ocl_onnx_get_input (node, index + 1),
    axis };
}

/* A scale or a zero point in a shape that broadcasts to that of @x. */
static OclTensor *
spread (OclBuilder *builder, OclTensor *parameter, gfloat fallback, const OclTensor *x,
    const OclOnnxScaling *scaling)
{
  if (parameter == NULL)
    return ocl_builder_scalar (builder, fallback);
  if (ocl_shape_get_count (&parameter->shape) == 1)
    return ocl_builder_reshape (builder, parameter, &(OclShape){ .rank = 0 });

  guint axis = ocl_builder_axis (builder, x, scaling->axis);
  if (scaling->block <= 0)
    return ocl_lower_align (builder, parameter, x, parameter->shape.rank == 1 ? axis : 0);

  OclTensor *blocks = ocl_builder_binary (builder, OCL_BINARY_DIV,
      ocl_lower_count (builder, x->shape.rank, axis, x->shape.dims[axis]),
      ocl_builder_scalar (builder, (gfloat) scaling->block));
  blocks = ocl_builder_unary (builder, OCL_UNARY_FLOOR, blocks, 0, 0);
  return ocl_lower_align (
      builder, ocl_builder_gather (builder, parameter, axis, blocks, NULL, 1), x, 0);
}

static gboolean
spread_both (OclBuilder *builder, OclOnnxScaling *scaling, const OclTensor *x)
{
  scaling->scale = spread (builder, scaling->scale, 1, x, scaling);
  scaling->zero_point = spread (builder, scaling->zero_point, 0, x, scaling);
  return builder->error == NULL;
}

static gboolean
is_constant (const OclOnnxScaling *scaling)
{
  return scaling->scale->data != NULL && scaling->zero_point->data != NULL;
}

static gboolean
get_numbers (const OclOnnxScaling *scaling, gfloat *scale, gfloat *zero_point)
{
  return scaling->scale->shape.rank == 0 && scaling->zero_point->shape.rank == 0 &&
      ocl_fold_is_uniform (scaling->scale, scale) &&
      ocl_fold_is_uniform (scaling->zero_point, zero_point);
}

/* Dequantises weights, or with a @range of levels quantises them. Folding each operation would
 * keep a copy of them for each. */
static OclTensor *
convert_constant (
    OclBuilder *builder, const OclTensor *x, const OclOnnxScaling *scaling, const gfloat *range)
{
  const gfloat *from = g_bytes_get_data (x->data, NULL);
  gfloat *to = NULL;
  OclTensor *result = ocl_builder_allocate (builder, &x->shape, &to);
  gsize count = result != NULL ? ocl_shape_get_count (&x->shape) : 0, run = 1;
  const OclShape *scales = &scaling->scale->shape, *zero_points = &scaling->zero_point->shape;

  /* The last axes share their parameters. Those have no axes, or all. */
  for (guint axis = x->shape.rank;
       axis-- > 0 && scales->dims[axis] <= 1 && zero_points->dims[axis] <= 1;)
    run *= x->shape.dims[axis];

  for (gsize first = 0; first < count; first += run) {
    gfloat scale = ocl_fold_read_broadcast (scaling->scale, &x->shape, first);
    gfloat zero_point = ocl_fold_read_broadcast (scaling->zero_point, &x->shape, first);

    for (gsize i = first; i < first + run; i++)
      to[i] = range == NULL
          ? (from[i] - zero_point) * scale
          : fminf (fmaxf (nearbyintf (from[i] / scale) + zero_point, range[0]), range[1]);
  }
  return result;
}

OclTensor *
ocl_onnx_dequantize (OclOnnxNode *node, guint index, OclOnnxScaling scaling)
{
  OclBuilder *builder = node->builder;
  OclTensor *levels = ocl_onnx_get_input (node, index);
  gfloat scale, zero_point;

  if (levels == NULL)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its input %u is missing or empty", index);
  if (!spread_both (builder, &scaling, levels))
    return NULL;

  const OclOnnxTraits *traits = &node->input_traits[index];
  if (get_numbers (&scaling, &scale, &zero_point)) {
    if (traits->real != NULL && zero_point == traits->zero_point)
      return ocl_lower_affine (builder, traits->real, scale / traits->scale, 0);
    if (scale == 1 && zero_point == 0)
      return levels;
  }
  if (levels->data != NULL && is_constant (&scaling))
    return convert_constant (builder, levels, &scaling, NULL);
  return ocl_builder_binary (builder, OCL_BINARY_MUL,
      ocl_builder_binary (builder, OCL_BINARY_SUB, levels, scaling.zero_point), scaling.scale);
}

OclTensor *
ocl_onnx_quantize (OclOnnxNode *node, OclTensor *x, OclOnnxScaling scaling, gint type)
{
  OclBuilder *builder = node->builder;
  OclOnnxTraits *traits = &node->output_traits[0];
  gfloat range[2], scale, zero_point;

  node->type = type;
  if (!ocl_onnx_type_get_range (type, &range[0], &range[1]))
    return ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "it quantises to ONNX type %d; only integers of up to 16 bits are supported", type);
  if (builder->error != NULL || !spread_both (builder, &scaling, x))
    return NULL;
  if (x->data != NULL && is_constant (&scaling))
    return convert_constant (builder, x, &scaling, range);

  if (get_numbers (&scaling, &scale, &zero_point) && isnormal (scale) && scale > 0) {
    OclOperation saturation = { .op = OCL_OP_UNARY,
      .unary = { OCL_UNARY_CLIP, (range[0] - zero_point) * scale, (range[1] - zero_point) * scale,
          scale } };

    traits->real = ocl_builder_add (builder, &saturation, &x, 1);
    traits->scale = scale;
    traits->zero_point = zero_point;
  }

  x = ocl_builder_binary (builder, OCL_BINARY_DIV, x, scaling.scale);
  x = ocl_builder_binary (builder, OCL_BINARY_ADD,
      ocl_builder_unary (builder, OCL_UNARY_ROUND, x, 0, 0), scaling.zero_point);
  return ocl_builder_unary (builder, OCL_UNARY_CLIP, x, range[0], range[1]);
}
