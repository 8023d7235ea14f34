/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/builder.h"

#include "ocl/model/fold.h"
#include "ocl/model/numbers.h"
#include "ocl/model/saturation.h"

/* A few bytes can ask for a constant of any size. Real nets pass over each weight a few times at
 * most, and the fixed part covers their masks and position tables. */
#define FOLD_ALLOWANCE (16 << 20)
#define FOLD_PASSES 8

/* Comparing a value takes no memory, and a fraction of the time of computing one. */
#define SCAN_DISCOUNT 16

void
ocl_builder_init (OclBuilder *self)
{
  *self = (OclBuilder){ .graph = ocl_graph_new (), .fold_budget = FOLD_ALLOWANCE };
}

void
ocl_builder_clear (OclBuilder *self)
{
  g_clear_pointer (&self->graph, ocl_graph_free);
  g_clear_error (&self->error);
}

void
ocl_builder_set_name (OclBuilder *self, const gchar *name)
{
  const gchar *end;

  g_strlcpy (self->name, name, sizeof self->name);
  while (!g_utf8_validate (self->name, -1, &end))
    self->name[end - self->name] = '?';
}

OclTensor *
ocl_builder_fail (OclBuilder *self, OclError code, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (self->error == NULL)
    self->error = g_error_new_valist (OCL_ERROR, code, format, arguments);
  va_end (arguments);
  return NULL;
}

OclTensor *
ocl_builder_input (OclBuilder *self, gint64 *dims, gsize rank, gboolean keep_batch)
{
  OclShape shape;

  if (!keep_batch && rank > 1) {
    gboolean is_first = self->graph->inputs->len == 0;

    if (is_first)
      self->replaced_batch = dims[0] > 1 && dims[0] <= G_MAXINT ? (gint) dims[0] : 0;
    if (is_first || dims[0] == self->replaced_batch)
      dims[0] = 1;
  }
  if (self->error != NULL || !ocl_shape_init (&shape, dims, rank, &self->error))
    return NULL;
  return ocl_graph_add_input (self->graph, self->name, &shape, &self->error);
}

void
ocl_builder_output (OclBuilder *self, OclTensor *tensor)
{
  if (self->error == NULL)
    ocl_graph_add_output (self->graph, self->name, tensor, &self->error);
}

OclGraph *
ocl_builder_finish (OclBuilder *self)
{
  ocl_graph_prune (self->graph);
  ocl_saturations_thin_out (self->graph);
  return g_steal_pointer (&self->graph);
}

static OclTensor *
add_constant (OclBuilder *self, const OclShape *shape, GBytes *data)
{
  if (self->error != NULL)
    return NULL;
  return ocl_graph_add_constant (self->graph, self->name, shape, data, &self->error);
}

OclTensor *
ocl_builder_constant (OclBuilder *self, const OclShape *shape, GBytes *data)
{
  OclTensor *tensor = add_constant (self, shape, data);

  if (tensor != NULL)
    self->fold_budget += (guint64) FOLD_PASSES * ocl_shape_get_count (shape);
  return tensor;
}

gboolean
ocl_builder_spend (OclBuilder *self, guint64 count)
{
  if (count > self->fold_budget)
    ocl_builder_fail (self, OCL_ERROR_LIMIT,
        "the constants that the net computes are past the limit of %d times its weights plus %d "
        "MiB; export it with constant folding",
        FOLD_PASSES, (gint) ((FOLD_ALLOWANCE >> 20) * sizeof (gfloat)));
  else
    self->fold_budget -= count;
  return self->error == NULL;
}

OclTensor *
ocl_builder_allocate (OclBuilder *self, const OclShape *shape, gfloat **values)
{
  if (self->error != NULL || !ocl_shape_check (shape, &self->error))
    return NULL;

  gsize count = ocl_shape_get_count (shape);
  if (!ocl_builder_spend (self, count))
    return NULL;

  *values = ocl_floats_new (count, &self->error);
  if (*values == NULL)
    return NULL;

  g_autoptr (GBytes) data = g_bytes_new_take (*values, count * sizeof (gfloat));
  return add_constant (self, shape, data);
}

OclTensor *
ocl_builder_scalar (OclBuilder *self, gfloat value)
{
  g_autoptr (GBytes) data = g_bytes_new (&value, sizeof value);

  return add_constant (self, &(OclShape){ .rank = 0 }, data);
}

guint
ocl_builder_axis (OclBuilder *self, const OclTensor *x, gint64 axis)
{
  if (self->error != NULL)
    return 0;

  gint64 rank = x->shape.rank;
  if (axis >= -rank && axis < rank)
    return (guint) (axis < 0 ? axis + rank : axis);

  g_autofree gchar *shape = ocl_shape_to_string (&x->shape);
  ocl_builder_fail (
      self, OCL_ERROR_FORMAT, "its input of shape %s has no axis %" G_GINT64_FORMAT, shape, axis);
  return 0;
}

OclTensor *
ocl_builder_add (
    OclBuilder *self, const OclOperation *operation, OclTensor *const *inputs, guint n_inputs)
{
  OclShape shape;
  gfloat *values = NULL;

  if (self->error != NULL ||
      !ocl_operation_infer_shape (operation, inputs, n_inputs, &shape, &self->error))
    return NULL;

  /* One list of indices can ask for any number of long concatenations. */
  if (operation->op == OCL_OP_CONCAT && !ocl_builder_spend (self, n_inputs * sizeof (gpointer)))
    return NULL;

  /* The device is the better place for a large product, constant though it is. */
  guint64 reads = ocl_fold_count_reads (operation, inputs, &shape);
  if (!ocl_fold_is_possible (operation, inputs, n_inputs) ||
      (operation->op == OCL_OP_DENSE && reads > self->fold_budget / FOLD_PASSES))
    return ocl_graph_add_node (self->graph, self->name, operation, inputs, n_inputs, &self->error);

  ocl_builder_spend (self, reads);
  OclTensor *result = ocl_builder_allocate (self, &shape, &values);
  if (result != NULL)
    ocl_fold (operation, inputs, n_inputs, &shape, values);
  return result;
}

OclTensor *
ocl_builder_dense (OclBuilder *self, OclTensor *x, OclTensor *weights, OclTensor *bias)
{
  return ocl_builder_add (self, &(OclOperation){ .op = OCL_OP_DENSE },
      (OclTensor *[]){ x, weights, bias }, bias != NULL ? 3 : 2);
}

OclTensor *
ocl_builder_unary (OclBuilder *self, OclUnary kind, OclTensor *x, gfloat alpha, gfloat beta)
{
  if (self->error == NULL && kind == OCL_UNARY_POWER && alpha == 1)
    return x;
  return ocl_builder_add (
      self, &(OclOperation){ .op = OCL_OP_UNARY, .unary = { kind, alpha, beta } }, &x, 1);
}

gboolean
ocl_builder_scan (OclBuilder *self, const OclTensor *constant)
{
  gsize cost = ocl_shape_get_count (&constant->shape) / SCAN_DISCOUNT;

  return cost <= self->fold_budget && ocl_builder_spend (self, cost);
}

static gboolean
is_uniform (OclBuilder *self, const OclTensor *tensor, gfloat *value)
{
  return tensor->data != NULL && ocl_builder_scan (self, tensor) &&
      ocl_fold_is_uniform (tensor, value);
}

/* Whether `a KIND b` is `a`. */
static gboolean
is_neutral (OclBuilder *self, OclBinary kind, const OclTensor *a, const OclTensor *b)
{
  OclShape shape;
  gfloat value;

  if (!ocl_shape_broadcast (&a->shape, &b->shape, &shape) || !ocl_shape_equal (&shape, &a->shape) ||
      !is_uniform (self, b, &value))
    return FALSE;
  if (kind == OCL_BINARY_ADD || kind == OCL_BINARY_SUB)
    return value == 0;
  return (kind == OCL_BINARY_MUL || kind == OCL_BINARY_DIV) && value == 1;
}

OclTensor *
ocl_builder_binary (OclBuilder *self, OclBinary kind, OclTensor *a, OclTensor *b)
{
  if (self->error == NULL && is_neutral (self, kind, a, b))
    return a;
  return ocl_builder_add (
      self, &(OclOperation){ .op = OCL_OP_BINARY, .binary = { kind } }, (OclTensor *[]){ a, b }, 2);
}

OclTensor *
ocl_builder_reduce (OclBuilder *self, OclReduce kind, OclTensor *x, guint axes)
{
  if (self->error != NULL)
    return NULL;
  if (axes == 0)
    return x;

  OclOperation operation = { .op = OCL_OP_REDUCE, .reduce = { kind, axes } };
  const gint *dims = x->shape.dims;

  /* Over a whole feature map it is global pooling, which has kernels of its own. */
  if (x->data == NULL && x->shape.rank == 4 && axes == (1 << 2 | 1 << 3) &&
      kind != OCL_REDUCE_SUM && MAX (dims[2], dims[3]) <= OCL_MAX_WINDOW)
    operation = (OclOperation){
      .op = OCL_OP_POOL,
      .pool.window = { .kernel = { dims[2], dims[3] }, .stride = { 1, 1 }, .dilation = { 1, 1 } },
      .pool.kind = kind == OCL_REDUCE_MAX ? OCL_POOL_MAX : OCL_POOL_AVERAGE,
    };
  return ocl_builder_add (self, &operation, &x, 1);
}

OclTensor *
ocl_builder_softmax (OclBuilder *self, OclTensor *x, gint64 axis)
{
  OclOperation operation = { .op = OCL_OP_SOFTMAX,
    .softmax = { ocl_builder_axis (self, x, axis) } };

  return ocl_builder_add (self, &operation, &x, 1);
}

OclTensor *
ocl_builder_concat (OclBuilder *self, OclTensor *const *parts, guint count, gint64 axis)
{
  OclOperation operation = {
    .op = OCL_OP_CONCAT,
    .concat = { ocl_builder_axis (self, parts[0], axis) },
  };

  if (self->error == NULL && count == 1)
    return parts[0];
  return ocl_builder_add (self, &operation, parts, count);
}

OclTensor *
ocl_builder_slice (OclBuilder *self, OclTensor *x, guint axis, gint start, gint count, gint step)
{
  OclOperation operation = { .op = OCL_OP_SLICE };

  if (self->error != NULL)
    return NULL;
  if (start == 0 && step == 1 && count == x->shape.dims[axis])
    return x;

  for (guint i = 0; i < x->shape.rank; i++) {
    operation.slice.start[i] = i == axis ? start : 0;
    operation.slice.step[i] = i == axis && count > 1 ? step : 1;
    operation.slice.count[i] = i == axis ? count : x->shape.dims[i];
  }
  return ocl_builder_add (self, &operation, &x, 1);
}

OclTensor *
ocl_builder_transpose (OclBuilder *self, OclTensor *x, const gint64 *order, gsize rank)
{
  OclOperation operation = { .op = OCL_OP_TRANSPOSE };
  gboolean moves = FALSE;

  if (self->error != NULL)
    return NULL;
  if (rank != x->shape.rank)
    return ocl_builder_fail (self, OCL_ERROR_FORMAT,
        "it orders %" G_GSIZE_FORMAT " axes, but its input has %u", rank, x->shape.rank);

  for (guint i = 0; i < rank; i++) {
    operation.transpose.order[i] = ocl_builder_axis (self, x, order[i]);
    moves |= operation.transpose.order[i] != i;
  }
  return moves || self->error != NULL ? ocl_builder_add (self, &operation, &x, 1) : x;
}

OclTensor *
ocl_builder_reshape (OclBuilder *self, OclTensor *x, const OclShape *shape)
{
  OclOperation operation = { .op = OCL_OP_RESHAPE, .reshape = { *shape } };
  OclShape checked;

  if (self->error != NULL || !ocl_operation_infer_shape (&operation, &x, 1, &checked, &self->error))
    return NULL;

  if (x->producer != NULL && x->producer->operation.op == OCL_OP_RESHAPE)
    x = x->producer->inputs[0];
  if (ocl_shape_equal (&x->shape, shape))
    return x;
  if (x->data != NULL)
    return add_constant (self, shape, x->data);
  return ocl_builder_add (self, &operation, &x, 1);
}

OclTensor *
ocl_builder_expand (OclBuilder *self, OclTensor *x, const OclShape *shape)
{
  OclOperation operation = { .op = OCL_OP_EXPAND, .expand = { *shape } };
  OclShape result;

  if (self->error != NULL || !ocl_operation_infer_shape (&operation, &x, 1, &result, &self->error))
    return NULL;
  if (ocl_shape_get_count (&result) == ocl_shape_get_count (&x->shape))
    return ocl_builder_reshape (self, x, &result);
  return ocl_builder_add (self, &operation, &x, 1);
}

OclTensor *
ocl_builder_select (OclBuilder *self, OclTensor *condition, OclTensor *a, OclTensor *b)
{
  OclOperation operation = { .op = OCL_OP_SELECT };
  OclTensor *inputs[] = { condition, a, b };
  OclShape shape;
  gfloat value;

  if (self->error != NULL ||
      !ocl_operation_infer_shape (&operation, inputs, 3, &shape, &self->error))
    return NULL;
  if (is_uniform (self, condition, &value))
    return ocl_builder_expand (self, value != 0 ? a : b, &shape);
  return ocl_builder_add (self, &operation, inputs, 3);
}

OclTensor *
ocl_builder_gather (
    OclBuilder *self, OclTensor *x, guint axis, OclTensor *indices, OclTensor *weights, gint taps)
{
  return ocl_builder_add (self, &(OclOperation){ .op = OCL_OP_GATHER, .gather = { axis, taps } },
      (OclTensor *[]){ x, indices, weights }, weights != NULL ? 3 : 2);
}
