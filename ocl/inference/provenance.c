/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/provenance.h"

/* Operations visited for one element. Decoding a box takes about twenty. */
#define MAX_STEPS 128

#define SMALLEST_STRIDE 4

/* Detectors start their classes' biases near -4.6, for a probability of 1%, and training leaves
 * them well below zero. */
#define HIGHEST_LOGIT_BIAS (-1)

typedef struct
{
  const OclTensor *tensor;
  gint index[OCL_MAX_RANK];
} Element;

static gsize
get_offset (const Element *element)
{
  const OclShape *shape = &element->tensor->shape;
  gsize offset = 0;

  for (guint axis = 0; axis < shape->rank; axis++)
    offset = offset * (gsize) shape->dims[axis] + (gsize) element->index[axis];
  return offset;
}

static gfloat
read_constant (const OclTensor *tensor, gsize offset)
{
  return ((const gfloat *) g_bytes_get_data (tensor->data, NULL))[offset];
}

/* Steps back over an operation that only moves values. FALSE if @element comes from another. */
static gboolean
step_over_movement (Element *element)
{
  const OclNode *node = element->tensor->producer;

  if (node == NULL)
    return FALSE;

  const OclOperation *operation = &node->operation;
  Element from = *element;

  from.tensor = node->inputs[0];
  if (operation->op == OCL_OP_RESHAPE) {
    gsize offset = get_offset (element);

    for (guint axis = from.tensor->shape.rank; axis-- > 0;) {
      from.index[axis] = (gint) (offset % (gsize) from.tensor->shape.dims[axis]);
      offset /= (gsize) from.tensor->shape.dims[axis];
    }
  } else if (operation->op == OCL_OP_TRANSPOSE) {
    for (guint axis = 0; axis < from.tensor->shape.rank; axis++)
      from.index[operation->transpose.order[axis]] = element->index[axis];
  } else if (operation->op == OCL_OP_SLICE) {
    for (guint axis = 0; axis < from.tensor->shape.rank; axis++)
      from.index[axis] =
          operation->slice.start[axis] + element->index[axis] * operation->slice.step[axis];
  } else if (operation->op == OCL_OP_CONCAT) {
    guint axis = operation->concat.axis;

    for (guint i = 1; from.index[axis] >= from.tensor->shape.dims[axis]; i++) {
      from.index[axis] -= from.tensor->shape.dims[axis];
      from.tensor = node->inputs[i];
    }
  } else if (operation->op == OCL_OP_GATHER &&
      from.tensor->shape.rank == element->tensor->shape.rank) {
    /* Which rows it picks depends on the frame, but they are all computed alike. */
    for (guint axis = 0; axis < from.tensor->shape.rank; axis++)
      from.index[axis] = MIN (from.index[axis], from.tensor->shape.dims[axis] - 1);
  } else {
    return FALSE;
  }
  *element = from;
  return TRUE;
}

/* The element of an operand that is broadcast to @result. */
static Element
get_operand (const Element *result, guint input)
{
  Element operand = { result->tensor->producer->inputs[input] };
  const OclShape *shape = &operand.tensor->shape;
  guint skipped = result->tensor->shape.rank - shape->rank;

  for (guint axis = 0; axis < shape->rank; axis++)
    operand.index[axis] = shape->dims[axis] > 1 ? result->index[skipped + axis] : 0;
  return operand;
}

static void
note_source (OclProvenance *self, const Element *element)
{
  const OclNode *node = element->tensor->producer;
  const OclOperation *operation = &node->operation;

  self->source = node;
  if (operation->op == OCL_OP_SOFTMAX)
    self->ending = OCL_NET_ENDS_IN_SOFTMAX;
  else if (operation->op == OCL_OP_UNARY && operation->unary.kind == OCL_UNARY_SIGMOID)
    self->ending = OCL_NET_ENDS_IN_SIGMOID;
  else if (operation->op == OCL_OP_CONV && node->n_inputs == 3)
    self->is_logit =
        read_constant (node->inputs[2], (gsize) element->index[1]) < HIGHEST_LOGIT_BIAS;
}

static gboolean
gives_learned_values (const OclNode *node)
{
  OclOp op = node->operation.op;

  /* The mean of an inner tensor is a global pooling. */
  if (op == OCL_OP_REDUCE)
    return node->operation.reduce.kind == OCL_REDUCE_MEAN && node->inputs[0]->producer != NULL;
  return op == OCL_OP_CONV || op == OCL_OP_DENSE || op == OCL_OP_MATMUL || op == OCL_OP_POOL;
}

static OclProvenance
trace (Element start)
{
  OclProvenance self = { NULL };
  Element pending[MAX_STEPS + 1];
  guint n_pending = 0;

  pending[n_pending++] = start;
  for (guint step = 0; step < MAX_STEPS && n_pending > 0; step++) {
    if (step_over_movement (&pending[n_pending - 1]))
      continue;

    Element element = pending[--n_pending];
    const OclNode *node = element.tensor->producer;

    if (node == NULL)
      continue;
    if (self.source == NULL)
      note_source (&self, &element);

    const OclOperation *operation = &node->operation;

    self.is_learned |= gives_learned_values (node);
    if (operation->op == OCL_OP_UNARY) {
      self.has_exp |= operation->unary.kind == OCL_UNARY_EXP;
      pending[n_pending++] = get_operand (&element, 0);
    }
    for (guint i = 0; operation->op == OCL_OP_BINARY && i < 2; i++) {
      Element operand = get_operand (&element, i);

      if (operand.tensor->data == NULL)
        pending[n_pending++] = operand;
      else if (operation->binary.kind == OCL_BINARY_MUL)
        self.is_scaled |= read_constant (operand.tensor, get_offset (&operand)) >= SMALLEST_STRIDE;
    }
  }
  return self;
}

void
ocl_output_provenance_init (OclOutputProvenance *self, const OclTensor *output)
{
  *self = (OclOutputProvenance){ 0 };
  for (guint axis = 0; axis < output->shape.rank; axis++) {
    gint last = output->shape.dims[axis] - 1;

    for (gint i = 0; i <= OCL_N_TRACED; i++) {
      Element element = { output };

      element.index[axis] = i < OCL_N_TRACED ? MIN (i, last) : last;
      self->along[axis][i] = trace (element);
    }
  }
}
