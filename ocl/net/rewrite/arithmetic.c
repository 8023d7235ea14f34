/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rules for arithmetic on single elements. GELU alone has a dozen spellings, so the activations are
 * recognised by what a group of nodes computes, not by its form. */
#include <math.h>

#include "ocl/net/rewrite/rule.h"

/* The tanh form of GELU, written out with x * x * x, is this many nodes deep. */
#define MAX_DEPTH 9

/* x is a factor of the product: x * gate, or with a constant around it or beside it. */
#define MAX_FACTOR_DEPTH 2

/* Bounds the search among a tensor's readers. DETR adds the same two tensors in six layers. */
#define MAX_READERS 64

#define TERMS 4

/* Coefficients of x, from the constant to the cube. */
typedef struct
{
  gdouble terms[TERMS];
} Polynomial;

/* plain (x) + gated (x) * gate (argument (x)), where the gate is erf or the sigmoid. */
typedef struct
{
  Polynomial plain, gated, argument;
  gboolean has_gate;
  OclUnary gate;
} Formula;

OclTensor *
ocl_rule_share_arithmetic (OclRewriter *self, const OclNode *node)
{
  if (node->operation.op != OCL_OP_BINARY)
    return NULL;

  const GPtrArray *readers = ocl_rewriter_get_readers (self, node->inputs[0]);
  for (guint i = 0; i < MIN (readers->len, MAX_READERS); i++) {
    const OclNode *other = readers->pdata[i];

    if (other == node)
      break;
    if (other != NULL && other->output->id < node->output->id &&
        ocl_match_binary (other->output, node->operation.binary.kind) != NULL &&
        other->inputs[0] == node->inputs[0] && other->inputs[1] == node->inputs[1])
      return other->output;
  }
  return NULL;
}

/* Adds @a * @b to @sum. FALSE if that has higher powers. */
static gboolean
add_product (Polynomial *sum, Polynomial a, Polynomial b)
{
  for (guint i = 0; i < TERMS; i++) {
    for (guint j = 0; j < TERMS; j++) {
      if (i + j < TERMS)
        sum->terms[i + j] += a.terms[i] * b.terms[j];
      else if (a.terms[i] * b.terms[j] != 0)
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
multiply (Formula a, Formula b, Formula *result)
{
  const Formula *gated = a.has_gate ? &a : &b, *other = a.has_gate ? &b : &a;

  *result =
      (Formula){ .argument = gated->argument, .has_gate = gated->has_gate, .gate = gated->gate };
  return !other->has_gate && add_product (&result->plain, a.plain, b.plain) &&
      add_product (&result->gated, gated->gated, other->plain);
}

static gboolean
add (Formula a, Formula b, Formula *result)
{
  *result = a.has_gate ? a : b;
  return !(a.has_gate && b.has_gate) &&
      add_product (&result->plain, a.has_gate ? b.plain : a.plain, (Polynomial){ { 1 } });
}

static gboolean
apply_unary (const OclOperation *operation, Formula a, Formula *result)
{
  Formula square;

  if (a.has_gate)
    return FALSE;

  switch (operation->unary.kind) {
    case OCL_UNARY_ERF:
    case OCL_UNARY_SIGMOID:
      *result = (Formula){ { { 0 } }, { { 1 } }, a.plain, TRUE, operation->unary.kind };
      return TRUE;
    case OCL_UNARY_TANH: /* 2 sigmoid (2 a) - 1 */
      *result = (Formula){ { { -1 } }, { { 2 } }, { { 0 } }, TRUE, OCL_UNARY_SIGMOID };
      return add_product (&result->argument, a.plain, (Polynomial){ { 2 } });
    case OCL_UNARY_POWER:
      return operation->unary.alpha == 3 && multiply (a, a, &square) &&
          multiply (square, a, result);
    default:
      return FALSE;
  }
}

/* Whether @tensor is a Formula of @x, in @depth nodes at most. */
static gboolean
/* NOLINTNEXTLINE(misc-no-recursion) */
describe (const OclTensor *tensor, const OclTensor *x, guint depth, Formula *result)
{
  const OclNode *node = tensor->producer;
  gfloat value = 0;
  Formula a, b;

  if (tensor == x || ocl_match_scalar (tensor, &value)) {
    *result = (Formula){ .plain = { { value, tensor == x } } };
    return TRUE;
  }
  if (depth == 0 || node == NULL ||
      (node->operation.op != OCL_OP_UNARY && node->operation.op != OCL_OP_BINARY) ||
      !describe (node->inputs[0], x, depth - 1, &a))
    return FALSE;
  if (node->operation.op == OCL_OP_UNARY)
    return apply_unary (&node->operation, a, result);

  switch (node->operation.binary.kind) {
    case OCL_BINARY_ADD:
      return describe (node->inputs[1], x, depth - 1, &b) && add (a, b, result);
    case OCL_BINARY_MUL:
      return describe (node->inputs[1], x, depth - 1, &b) && multiply (a, b, result);
    case OCL_BINARY_DIV:
      return ocl_match_scalar (node->inputs[1], &value) && value != 0 &&
          multiply (a, (Formula){ .plain = { { 1.0 / value } } }, result);
    default:
      return FALSE;
  }
}

/* Whether @polynomial is @factor * x, but for the rounding of a float or two. */
static gboolean
is_multiple (Polynomial polynomial, gdouble factor)
{
  const gdouble *terms = polynomial.terms;

  return terms[0] == 0 && fabs (terms[1] - factor) <= 3e-7 * factor && terms[2] == 0 &&
      terms[3] == 0;
}

static OclTensor *
build_activation (OclRewriter *self, const Formula *formula, OclTensor *x)
{
  const gdouble *argument = formula->argument.terms;

  if (formula->gate == OCL_UNARY_ERF) {
    if (!is_multiple (formula->plain, 0.5) || !is_multiple (formula->gated, 0.5) ||
        !is_multiple (formula->argument, M_SQRT1_2))
      return NULL;
    return ocl_builder_unary (&self->builder, OCL_UNARY_GELU, x, 0, 0);
  }

  if (!is_multiple (formula->plain, 0) || !is_multiple (formula->gated, 1) || argument[0] != 0 ||
      argument[2] != 0)
    return NULL;
  if (is_multiple (formula->argument, 1))
    return ocl_builder_unary (&self->builder, OCL_UNARY_SWISH, x, 0, 0);
  return ocl_builder_unary (
      &self->builder, OCL_UNARY_GELU_SIGMOID, x, (gfloat) argument[1], (gfloat) argument[3]);
}

/* Tries each factor of @product for x. */
static OclTensor *
/* NOLINTNEXTLINE(misc-no-recursion) */
try_factors (OclRewriter *self, const OclTensor *result, const OclTensor *product, guint depth)
{
  const OclNode *node = ocl_match_binary (product, OCL_BINARY_MUL);
  OclTensor *activation = NULL;

  if (node == NULL)
    node = ocl_match_binary (product, OCL_BINARY_DIV);
  for (guint i = 0; node != NULL && depth > 0 && i < 2 && activation == NULL; i++) {
    OclTensor *x = node->inputs[i];
    Formula formula;

    if (x->data == NULL && ocl_shape_equal (&x->shape, &result->shape) &&
        describe (result, x, MAX_DEPTH, &formula) && formula.has_gate)
      activation = build_activation (self, &formula, x);
    if (activation == NULL)
      activation = try_factors (self, result, x, depth - 1);
  }
  return activation;
}

OclTensor *
ocl_rule_gated_activation (OclRewriter *self, const OclNode *node)
{
  return try_factors (self, node->output, node->output, MAX_FACTOR_DEPTH);
}
