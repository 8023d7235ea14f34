/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/matrices.h"

G_STATIC_ASSERT (NET_MAX_HEAD_SIZE == OCL_MAX_HEAD_SIZE);

/* The batch is the outermost axis. */
static NetStack
get_stack (const OclView *view, guint batch)
{
  NetStack stack = { { 1, 1, 1, 1 } };
  guint leading = view->shape.rank - 2;

  for (guint i = 0; i < leading; i++)
    stack.sizes[i] = view->shape.dims[leading - 1 - i];
  stack.sizes[leading] = (gint) batch;
  return stack;
}

/* Strides along axes of size 1 mean nothing, and become 0. */
static NetMatrices
get_matrices (const OclView *view)
{
  guint leading = view->shape.rank - 2;
  gint strides[OCL_MAX_RANK] = { 0 };

  for (guint axis = 0; axis < view->shape.rank; axis++)
    strides[axis] = view->shape.dims[axis] > 1 ? view->strides[axis] : 0;

  NetMatrices matrices = { view->offset, strides[leading], strides[leading + 1],
    .is_half = view->is_half };
  for (guint i = 0; i < leading; i++)
    matrices.strides[i] = strides[leading - 1 - i];
  matrices.strides[leading] = view->batch_stride;
  return matrices;
}

static gint
count_rows (const OclView *view)
{
  return view->shape.dims[view->shape.rank - 2];
}

static gint
count_columns (const OclView *view)
{
  return view->shape.dims[view->shape.rank - 1];
}

NetProduct
ocl_step_get_product (const OclStep *step, guint batch)
{
  return (NetProduct){
    .stack = get_stack (&step->output, batch),
    .a = get_matrices (&step->inputs[0]),
    .b = get_matrices (&step->inputs[1]),
    .output = get_matrices (&step->output),
    .rows = count_rows (&step->output),
    .columns = count_columns (&step->output),
    .depth = count_columns (&step->inputs[0]),
  };
}

NetAttention
ocl_step_get_attention (const OclStep *step, guint batch)
{
  gboolean has_bias = step->n_inputs > 3;

  return (NetAttention){
    .stack = get_stack (&step->output, batch),
    .queries = get_matrices (&step->inputs[0]),
    .keys = get_matrices (&step->inputs[1]),
    .values = get_matrices (&step->inputs[2]),
    .bias = has_bias ? get_matrices (&step->inputs[3]) : (NetMatrices){ 0 },
    .output = get_matrices (&step->output),
    .n_queries = count_rows (&step->output),
    .n_keys = count_rows (&step->inputs[2]),
    .depth = count_columns (&step->inputs[0]),
    .width = count_columns (&step->output),
    .scale = step->scale,
    .has_bias = has_bias,
  };
}

void
ocl_task_launch_attention (
    const OclTask *task, guint batch, const NetAttention *args, OclRange range)
{
  NetAttention step = *args;

  ocl_launch (task->stream, task->kernels[0], range, ocl_task_input (task, 0, batch),
      ocl_task_input (task, 1, batch), ocl_task_input (task, 2, batch),
      ocl_task_input (task, 3, batch), ocl_task_output (task, batch), OCL_STRUCT (step));
}
