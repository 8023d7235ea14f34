/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/fold.h"

#include <math.h>

static const gfloat *
get_values (const OclTensor *tensor)
{
  return g_bytes_get_data (tensor->data, NULL);
}

static void
get_strides (const OclShape *shape, gssize *strides)
{
  gssize stride = 1;

  for (guint axis = shape->rank; axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape->dims[axis];
  }
}

/* Where offset @index of @shape lies in @small, which broadcasts to it. */
static gsize
get_broadcast_offset (const OclShape *small, const OclShape *shape, gsize index)
{
  gsize offset = 0, stride = 1;

  for (guint i = 1; i <= small->rank; i++) {
    gsize size = shape->dims[shape->rank - i];
    if (size == 1)
      continue;
    if (small->dims[small->rank - i] > 1) {
      offset += index % size * stride;
      stride *= size;
    }
    index /= size;
  }
  return offset;
}

gfloat
ocl_fold_read_broadcast (const OclTensor *tensor, const OclShape *shape, gsize index)
{
  return get_values (tensor)[get_broadcast_offset (&tensor->shape, shape, index)];
}

/* Fills @output, of @shape, from @input read with @strides. */
static void
gather (const gfloat *input, const gssize *strides, const OclShape *shape, gfloat *output)
{
  gint index[OCL_MAX_RANK] = { 0 };
  gsize count = ocl_shape_get_count (shape);
  gssize offset = 0;

  for (gsize i = 0; i < count; i++) {
    output[i] = input[offset];
    for (guint axis = shape->rank; axis-- > 0;) {
      if (++index[axis] < shape->dims[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (shape->dims[axis] - 1);
      index[axis] = 0;
    }
  }
}

typedef struct
{
  const OclOperation *operation;
  OclTensor *const *inputs;
  guint n_inputs;
  const OclShape *shape;
  gsize count;
  gfloat *output;
} Fold;

static void
fold_slice (const Fold *self)
{
  const gfloat *first = get_values (self->inputs[0]);
  gssize strides[OCL_MAX_RANK] = { 0 };

  get_strides (&self->inputs[0]->shape, strides);
  for (guint axis = 0; axis < self->shape->rank; axis++) {
    first += self->operation->slice.start[axis] * strides[axis];
    strides[axis] *= self->shape->dims[axis] > 1 ? self->operation->slice.step[axis] : 0;
  }
  gather (first, strides, self->shape, self->output);
}

static void
fold_transpose (const Fold *self)
{
  gssize before[OCL_MAX_RANK] = { 0 }, after[OCL_MAX_RANK] = { 0 };

  get_strides (&self->inputs[0]->shape, before);
  for (guint axis = 0; axis < self->shape->rank; axis++)
    after[axis] = before[self->operation->transpose.order[axis]];
  gather (get_values (self->inputs[0]), after, self->shape, self->output);
}

static void
fold_concat (const Fold *self)
{
  gfloat *output = self->output;
  gsize rounds = 1;

  for (guint axis = 0; axis < self->operation->concat.axis; axis++)
    rounds *= self->shape->dims[axis];

  for (gsize round = 0; round < rounds; round++)
    for (guint i = 0; i < self->n_inputs; i++) {
      gsize run = ocl_shape_get_count (&self->inputs[i]->shape) / rounds;
      memcpy (output, get_values (self->inputs[i]) + round * run, run * sizeof (gfloat));
      output += run;
    }
}

/* Returns FALSE for the activations, which no net applies to a constant. */
static gboolean
apply_unary (const OclOperation *operation, gfloat x, gfloat *result)
{
  switch (operation->unary.kind) {
    case OCL_UNARY_CLIP:
      *result = fminf (fmaxf (x, operation->unary.alpha), operation->unary.beta);
      return TRUE;
    case OCL_UNARY_ABS:
      *result = fabsf (x);
      return TRUE;
    case OCL_UNARY_SQRT:
      *result = sqrtf (x);
      return TRUE;
    case OCL_UNARY_POWER:
      *result = powf (x, operation->unary.alpha);
      return TRUE;
    default:
      return FALSE;
  }
}

static void
fold_unary (const Fold *self)
{
  const gfloat *input = get_values (self->inputs[0]);

  for (gsize i = 0; i < self->count; i++)
    apply_unary (self->operation, input[i], &self->output[i]);
}

static gfloat
apply_binary (OclBinary kind, gfloat a, gfloat b)
{
  switch (kind) {
    case OCL_BINARY_ADD:
      return a + b;
    case OCL_BINARY_SUB:
      return a - b;
    case OCL_BINARY_MUL:
      return a * b;
    case OCL_BINARY_DIV:
      return a / b;
    case OCL_BINARY_MAX:
      return fmaxf (a, b);
    case OCL_BINARY_MIN:
      return fminf (a, b);
    case OCL_BINARY_POW:
      return powf (a, b);
    case OCL_BINARY_PRELU:
      break;
  }
  return a < 0 ? a * b : a;
}

static void
fold_binary (const Fold *self)
{
  for (gsize i = 0; i < self->count; i++)
    self->output[i] = apply_binary (self->operation->binary.kind,
        ocl_fold_read_broadcast (self->inputs[0], self->shape, i),
        ocl_fold_read_broadcast (self->inputs[1], self->shape, i));
}

static void
fold_reduce (const Fold *self)
{
  const OclShape *shape = &self->inputs[0]->shape;
  const gfloat *input = get_values (self->inputs[0]);
  OclReduce kind = self->operation->reduce.kind;
  gsize count = ocl_shape_get_count (shape), per_output = count / self->count;

  for (gsize i = 0; i < self->count; i++)
    self->output[i] = kind == OCL_REDUCE_MAX ? -INFINITY : 0;
  for (gsize i = 0; i < count; i++) {
    gfloat *total = &self->output[get_broadcast_offset (self->shape, shape, i)];
    *total = kind == OCL_REDUCE_MAX ? fmaxf (*total, input[i]) : *total + input[i];
  }
  for (gsize i = 0; kind == OCL_REDUCE_MEAN && i < self->count; i++)
    self->output[i] /= (gfloat) per_output;
}

/* A reshaped constant shares its values, so the builder needs nothing from here for that. */
static void (*const folders[]) (const Fold *self) = {
  [OCL_OP_UNARY] = fold_unary,
  [OCL_OP_BINARY] = fold_binary,
  [OCL_OP_REDUCE] = fold_reduce,
  [OCL_OP_CONCAT] = fold_concat,
  [OCL_OP_SLICE] = fold_slice,
  [OCL_OP_TRANSPOSE] = fold_transpose,
};

gboolean
ocl_fold_is_possible (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs)
{
  gfloat unused;

  for (guint i = 0; i < n_inputs; i++)
    if (inputs[i]->data == NULL)
      return FALSE;
  if (operation->op == OCL_OP_UNARY)
    return apply_unary (operation, 1, &unused);
  return operation->op < G_N_ELEMENTS (folders) && folders[operation->op] != NULL;
}

void
ocl_fold (const OclOperation *operation, OclTensor *const *inputs, guint n_inputs,
    const OclShape *shape, gfloat *output)
{
  Fold fold = { operation, inputs, n_inputs, shape, ocl_shape_get_count (shape) };

  fold.output = output;
  folders[operation->op](&fold);
}
