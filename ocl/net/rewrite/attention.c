/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule that finds attention: softmax (queries * keys * scale + bias) * values, with the scale
 * anywhere, any number of biases and masks, and reshapes that only regroup the heads. */
#include <math.h>

#include "ocl/net/rewrite/rule.h"

/* Swin has five nodes between the product and the softmax. */
#define MAX_CHAIN 12

static gint
get_dim_from_end (const OclTensor *tensor, guint back)
{
  return tensor->shape.rank >= back ? tensor->shape.dims[tensor->shape.rank - back] : 0;
}

/* The input of a reshape that leaves the matrices as they are. */
static OclTensor *
match_regrouping (const OclTensor *tensor)
{
  const OclNode *node = ocl_match_op (tensor, OCL_OP_RESHAPE);

  for (guint back = 1; node != NULL && back <= 2; back++) {
    if (get_dim_from_end (node->inputs[0], back) != get_dim_from_end (tensor, back))
      return NULL;
  }
  return node != NULL ? node->inputs[0] : NULL;
}

/* If @tensor is another times a number: that other, with @scale multiplied by the number. */
static OclTensor *
match_scaling (const OclTensor *tensor, gfloat *scale)
{
  OclTensor *constant = NULL, *x = ocl_match_with_constant (tensor, OCL_BINARY_MUL, &constant);
  gfloat value;

  if (x != NULL && ocl_match_scalar (constant, &value)) {
    *scale *= value;
    return x;
  }
  x = ocl_match_with_constant (tensor, OCL_BINARY_DIV, &constant);
  if (x == NULL || x != tensor->producer->inputs[0] || !ocl_match_scalar (constant, &value) ||
      !isfinite (1 / value))
    return NULL;
  *scale /= value;
  return x;
}

/* @tensor without a factor that stands before or among the views that it ends in. */
static OclTensor *
/* NOLINTNEXTLINE(misc-no-recursion) */
strip_scaling (OclRewriter *self, OclTensor *tensor, guint depth, gfloat *scale)
{
  OclTensor *x = match_scaling (tensor, scale);

  if (x != NULL)
    return x;
  if (depth == 0 ||
      (!ocl_match_op (tensor, OCL_OP_RESHAPE) && !ocl_match_op (tensor, OCL_OP_TRANSPOSE)))
    return tensor;

  const OclNode *view = tensor->producer;
  x = strip_scaling (self, view->inputs[0], depth - 1, scale);
  return x == view->inputs[0] ? tensor : ocl_builder_add (&self->builder, &view->operation, &x, 1);
}

/* The nodes from a product up to some scores, last first. */
typedef struct
{
  const OclNode *nodes[MAX_CHAIN];
  guint sides[MAX_CHAIN]; /* the input by which the scores come */
  guint length;
  const OclNode *product;
} Chain;

/* Follows @scores back to a product that nothing else reads. */
static gboolean
/* NOLINTNEXTLINE(misc-no-recursion) */
find_chain (OclRewriter *self, const OclTensor *scores, guint length, Chain *chain)
{
  const OclNode *node = scores->producer;
  gfloat scale = 1;

  if (length == MAX_CHAIN || ocl_rewriter_get_only_reader (self, scores) == NULL)
    return FALSE;
  chain->length = length;
  chain->product = ocl_match_op (scores, OCL_OP_MATMUL);
  if (chain->product != NULL)
    return TRUE;

  const OclTensor *source = match_regrouping (scores);
  if (source == NULL)
    source = match_scaling (scores, &scale);

  for (guint side = 0; node != NULL && side < MIN (node->n_inputs, 2); side++) {
    const OclTensor *input = node->inputs[side];
    gboolean is_term = ocl_match_binary (scores, OCL_BINARY_ADD) != NULL &&
        ocl_shape_equal (&input->shape, &scores->shape);

    chain->nodes[length] = node;
    chain->sides[length] = side;
    if ((input == source || is_term) && find_chain (self, input, length + 1, chain))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_all_zeros (const OclTensor *tensor)
{
  if (tensor->data == NULL)
    return FALSE;

  const gfloat *values = ocl_constant_get_values (tensor);
  for (gsize i = ocl_shape_get_count (&tensor->shape); i-- > 0;) {
    if (values[i] != 0)
      return FALSE;
  }
  return TRUE;
}

/* Turns a @bias for scores of the shape @from into one for the same scores in the shape @to. */
static OclTensor *
regroup_bias (OclRewriter *self, OclTensor *bias, const OclShape *from, const OclShape *to)
{
  if (bias == NULL || bias->shape.rank <= 2 || ocl_shape_equal (from, to))
    return bias;

  OclShape heads = *from, result = *to;
  for (guint back = 1; back <= 2; back++) {
    heads.dims[heads.rank - back] = 1;
    result.dims[result.rank - back] = get_dim_from_end (bias, back);
  }
  bias = ocl_builder_add (&self->builder,
      &(OclOperation){ .op = OCL_OP_BINARY, .binary = { OCL_BINARY_ADD } },
      (OclTensor *[]){ bias, ocl_rewriter_fill (self, &heads, 0) }, 2);
  return ocl_builder_reshape (&self->builder, bias, &result);
}

/* All that @chain adds to its product, in that product's shape, or NULL; and in @scale all that it
 * multiplies the product by. */
static OclTensor *
build_bias (OclRewriter *self, const Chain *chain, gfloat *scale)
{
  OclBuilder *builder = &self->builder;
  const OclShape *shape = &chain->product->output->shape;
  OclTensor *bias = NULL;

  for (guint i = chain->length; i-- > 0;) {
    const OclNode *node = chain->nodes[i];
    gfloat factor = 1;

    if (match_scaling (node->output, &factor) != NULL) {
      *scale *= factor;
      if (bias != NULL)
        bias = ocl_builder_binary (
            builder, OCL_BINARY_MUL, bias, ocl_builder_scalar (builder, factor));
    } else if (node->operation.op == OCL_OP_BINARY &&
        !is_all_zeros (node->inputs[1 - chain->sides[i]])) {
      OclTensor *term =
          regroup_bias (self, node->inputs[1 - chain->sides[i]], &node->output->shape, shape);
      bias = bias != NULL ? ocl_builder_binary (builder, OCL_BINARY_ADD, bias, term) : term;
    }
  }
  return bias;
}

OclTensor *
ocl_rule_attention (OclRewriter *self, const OclNode *node)
{
  if (node->operation.op != OCL_OP_MATMUL)
    return NULL;

  const OclTensor *weights = node->inputs[0];
  while (ocl_rewriter_get_only_reader (self, weights) != NULL && match_regrouping (weights) != NULL)
    weights = match_regrouping (weights);

  const OclNode *softmax = ocl_match_op (weights, OCL_OP_SOFTMAX);
  Chain chain;
  if (softmax == NULL || softmax->operation.softmax.axis != weights->shape.rank - 1 ||
      ocl_rewriter_get_only_reader (self, weights) == NULL ||
      !find_chain (self, softmax->inputs[0], 0, &chain))
    return NULL;

  OclOperation operation = { .op = OCL_OP_ATTENTION, .attention = { 1 } };
  OclTensor *inputs[] = { chain.product->inputs[0], chain.product->inputs[1], node->inputs[1],
    NULL };
  if (!ocl_shape_equal (&node->inputs[0]->shape, &chain.product->output->shape))
    return NULL;

  inputs[3] = build_bias (self, &chain, &operation.attention.scale);
  for (guint i = 0; i < 2; i++)
    inputs[i] = strip_scaling (self, inputs[i], MAX_CHAIN, &operation.attention.scale);
  return ocl_builder_add (&self->builder, &operation, inputs, inputs[3] != NULL ? 4 : 3);
}
