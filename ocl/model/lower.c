/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/lower.h"

#include <math.h>

/* Scores pass a scale, a bias, a mask and a few reshapes on their way to a softmax. */
#define MAX_SCORE_STEPS 16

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
ocl_lower_not (OclBuilder *builder, OclTensor *x)
{
  return ocl_builder_binary (builder, OCL_BINARY_EQUAL, x, ocl_builder_scalar (builder, 0));
}

OclTensor *
ocl_lower_matmul (OclBuilder *builder, OclTensor *a, OclTensor *b)
{
  if (b != NULL && b->data != NULL && b->shape.rank == 2)
    return ocl_builder_dense (
        builder, a, ocl_builder_transpose (builder, b, (gint64[]){ 1, 0 }, 2), NULL);
  return ocl_builder_add (
      builder, &(OclOperation){ .op = OCL_OP_MATMUL }, (OclTensor *[]){ a, b }, 2);
}

OclTensor *
ocl_lower_count (OclBuilder *builder, guint rank, guint axis, gint length)
{
  OclShape shape = { rank, { 1, 1, 1, 1, 1, 1 } };
  gfloat *values = NULL;

  shape.dims[axis] = length;
  OclTensor *result = ocl_builder_allocate (builder, &shape, &values);
  for (gint i = 0; result != NULL && i < length; i++)
    values[i] = (gfloat) i;
  return result;
}

/* Whether a constant @mask hides a whole row, and whether it hides @anything. */
static gboolean
hides_row (OclBuilder *builder, const OclTensor *mask, gboolean *anything)
{
  const gfloat *values = g_bytes_get_data (mask->data, NULL);
  gsize count = ocl_shape_get_count (&mask->shape);
  gsize length = mask->shape.rank > 0 ? (gsize) mask->shape.dims[mask->shape.rank - 1] : 1;

  if (!ocl_builder_scan (builder, mask))
    return TRUE;
  for (gsize row = 0; row < count; row += length) {
    gsize hidden = 0;
    for (gsize i = 0; i < length; i++)
      hidden += !isfinite (values[row + i]);
    *anything |= hidden > 0;
    if (hidden == length)
      return TRUE;
  }
  return FALSE;
}

/* Follows @scores back to their product. Whatever is not understood may hide a row. */
static gboolean
may_hide_row (OclBuilder *builder, const OclTensor *scores)
{
  gint length = scores->shape.dims[scores->shape.rank - 1];
  guint n_masks = 0;

  for (guint i = 0; i < MAX_SCORE_STEPS && scores->producer != NULL; i++) {
    const OclNode *node = scores->producer;
    OclOp op = node->operation.op;
    guint varying = node->n_inputs == 2 && node->inputs[0]->data != NULL;
    gboolean masks = FALSE;

    if (op == OCL_OP_MATMUL || op == OCL_OP_DENSE)
      return n_masks > 1;
    if (op == OCL_OP_BINARY) {
      const OclTensor *other = node->inputs[1 - varying];
      if (node->operation.binary.kind > OCL_BINARY_DIV || other->data == NULL ||
          hides_row (builder, other, &masks))
        return TRUE;
    } else if (op != OCL_OP_RESHAPE) {
      return TRUE;
    }

    n_masks += masks;
    scores = node->inputs[varying];
    if (scores->shape.rank == 0 || scores->shape.dims[scores->shape.rank - 1] != length)
      return TRUE;
  }
  return TRUE;
}

OclTensor *
ocl_lower_zero_masked_rows (OclBuilder *builder, OclTensor *probabilities)
{
  const OclNode *node = builder->error == NULL ? probabilities->producer : NULL;

  if (node != NULL && node->operation.op == OCL_OP_SOFTMAX &&
      node->operation.softmax.axis + 1 == probabilities->shape.rank &&
      !may_hide_row (builder, node->inputs[0]))
    return probabilities;
  return ocl_builder_select (builder,
      ocl_builder_unary (builder, OCL_UNARY_IS_NAN, probabilities, 0, 0),
      ocl_builder_scalar (builder, 0), probabilities);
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

  if (builder->error == NULL && x->shape.dims[axis] == 1) {
    OclShape shape = x->shape;

    shape.dims[axis] = (gint) times;
    return ocl_builder_expand (builder, x, &shape);
  }

  /* Doubling, so that the number of nodes grows with the logarithm. */
  OclTensor *result = x;
  for (guint bit = g_bit_storage ((gulong) times) - 1; bit-- > 0;)
    result = ocl_builder_concat (
        builder, (OclTensor *[]){ result, result, x }, times >> bit & 1 ? 3 : 2, axis);
  return result;
}

OclTensor *
ocl_lower_depth_to_space (
    OclBuilder *builder, OclTensor *x, gint height, gint width, gboolean channels_outermost)
{
  if (builder->error != NULL)
    return NULL;

  const gint *in = x->shape.dims;
  gint depth = in[1] / height / width;
  const OclShape shapes[] = { { 6, { in[0], height, width, depth, in[2], in[3] } },
    { 6, { in[0], depth, height, width, in[2], in[3] } } };
  static const gint64 orders[][6] = { { 0, 3, 4, 1, 5, 2 }, { 0, 1, 4, 2, 5, 3 } };

  x = ocl_builder_reshape (builder, x, &shapes[channels_outermost]);
  x = ocl_builder_transpose (builder, x, orders[channels_outermost], 6);
  return ocl_builder_reshape (
      builder, x, &(OclShape){ 4, { in[0], depth, in[2] * height, in[3] * width } });
}
