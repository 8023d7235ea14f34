/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/lower.h"

#include <math.h>

OclTensor *
ocl_lower_affine (OclBuilder *builder, OclTensor *x, gfloat scale, gfloat shift)
{
  if (scale != 1)
    x = ocl_builder_binary (builder, OCL_BINARY_MUL, x, ocl_builder_scalar (builder, scale));
  if (shift != 0)
    x = ocl_builder_binary (builder, OCL_BINARY_ADD, x, ocl_builder_scalar (builder, shift));
  return builder->error == NULL ? x : NULL;
}

OclTensor *
ocl_lower_softplus (OclBuilder *builder, OclTensor *x)
{
  /* As max (x, 0) - log (sigmoid (|x|)), which cannot overflow. */
  OclTensor *tail = ocl_builder_unary (builder, OCL_UNARY_ABS, x, 0, 0);

  tail = ocl_builder_unary (builder, OCL_UNARY_SIGMOID, tail, 0, 0);
  tail = ocl_builder_unary (builder, OCL_UNARY_LOG, tail, 0, 0);
  return ocl_builder_binary (
      builder, OCL_BINARY_SUB, ocl_builder_unary (builder, OCL_UNARY_RELU, x, 0, 0), tail);
}

OclTensor *
ocl_lower_reshape (OclBuilder *builder, OclTensor *x, const gint64 *dims, gsize rank)
{
  gint64 sizes[OCL_MAX_RANK] = { 0 };
  gdouble known = 1; /* exact as far as the limit on tensors, and cannot overflow */
  gint open_axis = -1;
  OclShape shape;

  if (builder->error != NULL)
    return NULL;

  for (guint i = 0; i < MIN (rank, OCL_MAX_RANK); i++) {
    sizes[i] = dims[i];
    if (dims[i] == -1 && open_axis < 0)
      open_axis = (gint) i;
    else
      known *= (gdouble) dims[i];
  }

  gdouble count = (gdouble) ocl_shape_get_count (&x->shape);
  gint batch = x->data == NULL && rank > 0 ? builder->replaced_batch : 0;
  if (batch > 0 && sizes[0] % batch == 0 &&
      (open_axis < 0 ? known == count * batch : sizes[0] == batch && x->shape.dims[0] == 1)) {
    sizes[0] /= batch;
    known /= batch;
  }

  if (open_axis >= 0 && known >= 1) {
    if (fmod (count, known) != 0) {
      g_autofree gchar *text = ocl_shape_to_string (&x->shape);
      return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
          "its input of shape %s does not divide into parts of %.0f values", text, known);
    }
    sizes[open_axis] = (gint64) (count / known);
  }

  if (!ocl_shape_init (&shape, sizes, rank, &builder->error))
    return NULL;
  return ocl_builder_reshape (builder, x, &shape);
}

OclTensor *
ocl_lower_flatten (OclBuilder *builder, OclTensor *x, guint first, guint end)
{
  gint64 dims[OCL_MAX_RANK + 1];
  gsize rank = 0;

  if (builder->error != NULL)
    return NULL;

  for (guint i = 0; i < first; i++)
    dims[rank++] = x->shape.dims[i];
  dims[rank] = 1;
  for (guint i = first; i < end; i++)
    dims[rank] *= x->shape.dims[i];
  rank++;
  for (guint i = end; i < x->shape.rank; i++)
    dims[rank++] = x->shape.dims[i];
  return ocl_lower_reshape (builder, x, dims, rank);
}

OclTensor *
ocl_lower_squeeze (OclBuilder *builder, OclTensor *x, guint axes)
{
  OclShape shape = { .rank = 0 };

  if (builder->error != NULL)
    return NULL;

  for (guint i = 0; i < x->shape.rank; i++)
    if (!(axes & 1u << i))
      shape.dims[shape.rank++] = x->shape.dims[i];
  return ocl_builder_reshape (builder, x, &shape);
}

OclTensor *
ocl_lower_align (OclBuilder *builder, OclTensor *operand, const OclTensor *x, guint axis)
{
  if (builder->error != NULL)
    return NULL;
  if (operand->shape.rank == 0)
    return operand;

  OclShape shape = { .rank = x->shape.rank };
  gboolean fits = axis < shape.rank;

  for (guint i = 0; i < shape.rank; i++)
    shape.dims[i] = 1;
  for (guint i = 0; fits && i < operand->shape.rank; i++) {
    gint size = operand->shape.dims[i];
    if (size == 1)
      continue;
    fits = axis + i < shape.rank && size == x->shape.dims[axis + i];
    if (fits)
      shape.dims[axis + i] = size;
  }
  if (fits)
    return ocl_builder_reshape (builder, operand, &shape);

  g_autofree gchar *small = ocl_shape_to_string (&operand->shape);
  g_autofree gchar *large = ocl_shape_to_string (&x->shape);
  return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
      "an operand of shape %s does not match its input of shape %s from axis %u on", small, large,
      axis);
}

guint
ocl_lower_axes_from (const OclTensor *x, guint first)
{
  return ((1u << x->shape.rank) - 1) >> first << first;
}

OclTensor *
ocl_lower_center (OclBuilder *builder, OclTensor *x, guint axes, OclTensor **variance)
{
  OclTensor *mean = ocl_builder_reduce (builder, OCL_REDUCE_MEAN, x, axes);
  OclTensor *centered = ocl_builder_binary (builder, OCL_BINARY_SUB, x, mean);

  if (variance != NULL) {
    OclTensor *squares = ocl_builder_binary (builder, OCL_BINARY_MUL, centered, centered);
    *variance = ocl_builder_reduce (builder, OCL_REDUCE_MEAN, squares, axes);
  }
  return centered;
}

static OclTensor *
get_deviation (OclBuilder *builder, OclTensor *variance, gfloat epsilon)
{
  return ocl_builder_unary (
      builder, OCL_UNARY_SQRT, ocl_lower_affine (builder, variance, 1, epsilon), 0, 0);
}

OclTensor *
ocl_lower_length (OclBuilder *builder, OclTensor *x, guint axes, gfloat epsilon)
{
  OclTensor *squares = ocl_builder_binary (builder, OCL_BINARY_MUL, x, x);

  return get_deviation (
      builder, ocl_builder_reduce (builder, OCL_REDUCE_SUM, squares, axes), epsilon);
}

OclTensor *
ocl_lower_standardize (OclBuilder *builder, OclTensor *x, guint axes, gfloat epsilon)
{
  OclTensor *variance;
  OclTensor *centered = ocl_lower_center (builder, x, axes, &variance);

  return ocl_builder_binary (
      builder, OCL_BINARY_DIV, centered, get_deviation (builder, variance, epsilon));
}

OclTensor *
ocl_lower_scale_channels (OclBuilder *builder, OclTensor *x, OclTensor *scale, OclTensor *shift)
{
  if (scale != NULL)
    x = ocl_builder_binary (builder, OCL_BINARY_MUL, x, ocl_lower_align (builder, scale, x, 1));
  if (shift != NULL)
    x = ocl_builder_binary (builder, OCL_BINARY_ADD, x, ocl_lower_align (builder, shift, x, 1));
  return x;
}

OclTensor *
ocl_lower_batch_norm (OclBuilder *builder, OclTensor *x, const OclBatchNorm *norm)
{
  OclTensor *gain = norm->scale != NULL ? norm->scale : ocl_builder_scalar (builder, 1);
  OclTensor *offset = norm->shift != NULL ? norm->shift : ocl_builder_scalar (builder, 0);

  gain = ocl_builder_binary (
      builder, OCL_BINARY_DIV, gain, get_deviation (builder, norm->variance, norm->epsilon));
  offset = ocl_builder_binary (builder, OCL_BINARY_SUB, offset,
      ocl_builder_binary (builder, OCL_BINARY_MUL, norm->mean, gain));
  return ocl_lower_scale_channels (builder, x, gain, offset);
}

OclTensor *
ocl_lower_tile (OclBuilder *builder, OclTensor *x, guint axis, gint64 times)
{
  if (times < 1 || times > OCL_MAX_TENSOR_ELEMENTS)
    return ocl_builder_fail (
        builder, OCL_ERROR_FORMAT, "it cannot repeat its input %" G_GINT64_FORMAT " times", times);

  /* Doubling, so that the number of nodes grows with the logarithm. */
  OclTensor *result = x;
  for (guint bit = g_bit_storage ((gulong) times) - 1; bit-- > 0;)
    result = ocl_builder_concat (
        builder, (OclTensor *[]){ result, result, x }, times >> bit & 1 ? 3 : 2, axis);
  return result;
}
