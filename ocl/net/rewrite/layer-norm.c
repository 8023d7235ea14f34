/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rules that find layer and RMS normalisation along one axis. */
#include "ocl/net/rewrite/rule.h"

/* A line is not shared among cores. Longer ones, as in group normalisation, are too few for that.
 */
#define MAX_LENGTH 8192

/* What @tensor is the mean of, over @axes. If those are 0, any will do and they are set. */
static OclTensor *
match_mean (const OclTensor *tensor, guint *axes)
{
  const OclNode *node = ocl_match_op (tensor, OCL_OP_REDUCE);

  if (node == NULL || node->operation.reduce.kind != OCL_REDUCE_MEAN ||
      (*axes != 0 && node->operation.reduce.axes != *axes))
    return NULL;
  *axes = node->operation.reduce.axes;
  return node->inputs[0];
}

/* What @tensor is the square root of, or with @inverse one over the square root. */
static OclTensor *
match_root (const OclTensor *tensor, gboolean inverse)
{
  const OclNode *node = ocl_match_unary (tensor, OCL_UNARY_POWER);
  gfloat numerator;

  if (node != NULL && node->operation.unary.alpha == (inverse ? -0.5f : 0.5f))
    return node->inputs[0];
  if (inverse) {
    node = ocl_match_binary (tensor, OCL_BINARY_DIV);
    if (node == NULL || !ocl_match_scalar (node->inputs[0], &numerator) || numerator != 1)
      return NULL;
    tensor = node->inputs[1];
  }
  node = ocl_match_unary (tensor, OCL_UNARY_SQRT);
  return node != NULL ? node->inputs[0] : NULL;
}

/* @x / sqrt (@radicand), if that is the mean of x * x plus a little. */
static OclTensor *
build_norm (OclRewriter *self, OclTensor *x, const OclTensor *radicand)
{
  OclOperation operation = { .op = OCL_OP_LAYER_NORM };
  OclTensor *epsilon = NULL;
  guint axes = 0;
  const OclNode *square = ocl_match_binary (
      match_mean (ocl_match_with_constant (radicand, OCL_BINARY_ADD, &epsilon), &axes),
      OCL_BINARY_MUL);

  if (square == NULL || square->inputs[0] != x || square->inputs[1] != x ||
      !ocl_match_scalar (epsilon, &operation.layer_norm.epsilon) || axes == 0 ||
      (axes & (axes - 1)) != 0)
    return NULL;

  operation.layer_norm.axis = (guint) g_bit_nth_lsf (axes, -1);
  OclShape line = { 1, { x->shape.dims[operation.layer_norm.axis] } };
  if (line.dims[0] > MAX_LENGTH)
    return NULL;

  const OclNode *difference = ocl_match_binary (x, OCL_BINARY_SUB);
  if (difference != NULL && match_mean (difference->inputs[1], &axes) == difference->inputs[0]) {
    operation.layer_norm.centers = TRUE;
    x = difference->inputs[0];
  }

  OclTensor *scale = ocl_rewriter_fill (self, &line, 1),
            *shift = ocl_rewriter_fill (self, &line, 0);
  return ocl_builder_add (&self->builder, &operation, (OclTensor *[]){ x, scale, shift }, 3);
}

OclTensor *
ocl_rule_layer_norm (OclRewriter *self, const OclNode *node)
{
  OclTensor *norm = NULL;

  if (ocl_match_binary (node->output, OCL_BINARY_DIV) != NULL)
    return build_norm (self, node->inputs[0], match_root (node->inputs[1], FALSE));

  for (guint i = 0; i < 2 && norm == NULL && ocl_match_binary (node->output, OCL_BINARY_MUL); i++)
    norm = build_norm (self, node->inputs[i], match_root (node->inputs[1 - i], TRUE));
  return norm;
}

OclTensor *
ocl_rule_layer_norm_affine (OclRewriter *self, const OclNode *node)
{
  OclBinary kind =
      ocl_match_binary (node->output, OCL_BINARY_MUL) ? OCL_BINARY_MUL : OCL_BINARY_ADD;
  OclTensor *constant = NULL;
  const OclNode *norm =
      ocl_match_op (ocl_match_with_constant (node->output, kind, &constant), OCL_OP_LAYER_NORM);

  if (norm == NULL || ocl_rewriter_get_only_reader (self, norm->output) != node ||
      !ocl_match_vector (constant, node->output->shape.rank, norm->operation.layer_norm.axis))
    return NULL;

  OclTensor *inputs[] = { norm->inputs[0], norm->inputs[1], norm->inputs[2] };
  constant = ocl_rewriter_flatten (self, constant);
  for (guint i = kind == OCL_BINARY_MUL ? 1 : 2; i < 3; i++)
    inputs[i] = ocl_builder_binary (&self->builder, kind, inputs[i], constant);
  return ocl_builder_add (&self->builder, &norm->operation, inputs, 3);
}
