/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/rewrite/rule.h"

#include <math.h>

const OclNode *
ocl_match_op (const OclTensor *tensor, OclOp op)
{
  const OclNode *node = tensor != NULL ? tensor->producer : NULL;

  return node != NULL && node->operation.op == op ? node : NULL;
}

const OclNode *
ocl_match_unary (const OclTensor *tensor, OclUnary kind)
{
  const OclNode *node = ocl_match_op (tensor, OCL_OP_UNARY);

  return node != NULL && node->operation.unary.kind == kind ? node : NULL;
}

const OclNode *
ocl_match_binary (const OclTensor *tensor, OclBinary kind)
{
  const OclNode *node = ocl_match_op (tensor, OCL_OP_BINARY);

  return node != NULL && node->operation.binary.kind == kind ? node : NULL;
}

gboolean
ocl_match_scalar (const OclTensor *tensor, gfloat *value)
{
  if (tensor->data == NULL || ocl_shape_get_count (&tensor->shape) != 1)
    return FALSE;
  *value = *ocl_constant_get_values (tensor);
  return isfinite (*value);
}

OclTensor *
ocl_match_with_constant (const OclTensor *tensor, OclBinary kind, OclTensor **constant)
{
  const OclNode *node = ocl_match_binary (tensor, kind);

  if (node == NULL)
    return NULL;

  guint side = node->inputs[1]->data != NULL ? 1 : 0;
  OclTensor *operand = node->inputs[1 - side];
  *constant = node->inputs[side];
  if ((*constant)->data == NULL || !ocl_shape_equal (&operand->shape, &tensor->shape))
    return NULL;
  return operand;
}

gboolean
ocl_match_vector (const OclTensor *constant, guint rank, guint axis)
{
  guint added = rank - constant->shape.rank;

  for (guint i = 0; i < constant->shape.rank; i++) {
    if (constant->shape.dims[i] != 1 && i + added != axis)
      return FALSE;
  }
  return TRUE;
}

OclTensor *
ocl_rewriter_fill (OclRewriter *self, const OclShape *shape, gfloat value)
{
  gfloat *values;
  OclTensor *constant = ocl_builder_allocate (&self->builder, shape, &values);

  for (gsize i = constant != NULL ? ocl_shape_get_count (shape) : 0; i-- > 0;)
    values[i] = value;
  return constant;
}

OclTensor *
ocl_rewriter_flatten (OclRewriter *self, OclTensor *constant)
{
  return ocl_builder_reshape (&self->builder, constant,
      &(OclShape){ 1, { (gint) ocl_shape_get_count (&constant->shape) } });
}
