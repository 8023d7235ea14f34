/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods that run anywhere, and accept every step. */
#include "ocl/net/methods.h"

G_STATIC_ASSERT (NET_MAX_AXES == OCL_MAX_RANK + 1);
G_STATIC_ASSERT ((int) NET_POOL_AVERAGE == OCL_POOL_AVERAGE &&
    (int) NET_POOL_AVERAGE_PADDED == OCL_POOL_AVERAGE_PADDED);
G_STATIC_ASSERT ((int) NET_REDUCE_SUM == OCL_REDUCE_SUM && (int) NET_REDUCE_MAX == OCL_REDUCE_MAX);

static gboolean
prepare (OclTask *task, GError **error)
{
  /* A work-item here is too little work to be a group of its own, which is a CPU's default. */
  static const OclKernelDesc kernels[] = {
    [OCL_STEP_CONV] = { "net/maps", "convolve", .group = { 16, 4, 1 } },
    [OCL_STEP_POOL] = { "net/maps", "pool", .group = { 16, 4, 1 } },
    [OCL_STEP_LRN] = { "net/maps", "normalize_response", .group = { 16, 4, 1 } },
    [OCL_STEP_ELEMENTWISE] = { "net/tensors", "elementwise", .group = { 64, 1, 1 } },
    [OCL_STEP_REDUCE] = { "net/tensors", "reduce" },
    [OCL_STEP_SOFTMAX] = { "net/tensors", "softmax" },
    [OCL_STEP_MATMUL] = { "net/tensors", "multiply_matrices", .group = { 64, 1, 1 } },
  };

  return ocl_task_add_kernel (task, &kernels[task->step->kind], error);
}

static OclRange
get_map_range (const NetMap *map)
{
  return OCL_RANGE (
      (gsize) map->channels, (gsize) map->images * (gsize) map->height * (gsize) map->width);
}

static guint64
get_conv_size (const OclStep *step, const OclNetTarget *target)
{
  return ocl_step_get_plain_size (step, target) + 3 * sizeof (gfloat);
}

static void
launch_conv (const OclTask *task, guint batch)
{
  NetConv conv = ocl_step_get_conv (task->step, batch);
  const NetMap *map = &conv.output;
  gsize fours = (gsize) conv.groups * (gsize) ((map->channels / conv.groups + 3) / 4);
  gsize spans = (gsize) map->images * (gsize) map->height * (gsize) ((map->width + 3) / 4);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (fours, spans),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch), ocl_task_weights (task),
      ocl_task_output (task, batch), OCL_STRUCT (conv));
}

static void
launch_pool (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  NetMap from = ocl_view_get_map (&step->inputs[0], batch);
  NetMap to = ocl_view_get_map (&step->output, batch);

  ocl_launch (task->stream, task->kernels[0], get_map_range (&to), ocl_task_input (task, 0, batch),
      ocl_task_output (task, batch), OCL_STRUCT (from), OCL_STRUCT (to), OCL_STRUCT (step->window),
      OCL_INT (step->operation));
}

static void
launch_lrn (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  NetMap from = ocl_view_get_map (&step->inputs[0], batch);
  NetMap to = ocl_view_get_map (&step->output, batch);

  ocl_launch (task->stream, task->kernels[0], get_map_range (&to), ocl_task_input (task, 0, batch),
      ocl_task_output (task, batch), OCL_STRUCT (from), OCL_STRUCT (to), OCL_STRUCT (step->lrn));
}

static void
launch_elementwise (const OclTask *task, guint batch)
{
  NetElementwise step = ocl_step_get_elementwise (task->step, batch);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&step.extent, 0)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (step));
}

static void
launch_reduce (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  OclView views[] = { step->output, step->inputs[0] };
  OclView reduced = step->inputs[0];
  NetStrides strides[2], term;

  reduced.offset = 0;
  for (guint axis = 0; axis < reduced.shape.rank; axis++) {
    if ((step->axes & (1u << axis)) == 0)
      reduced.shape.dims[axis] = 1;
  }
  NetExtent kept = ocl_view_get_loops (views, 2, batch, strides);
  NetExtent terms = ocl_view_get_loops (&reduced, 1, 1, &term);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&kept, 0)),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (kept),
      OCL_STRUCT (strides[1]), OCL_STRUCT (strides[0]), OCL_STRUCT (terms), OCL_STRUCT (term),
      OCL_INT (step->operation));
}

static void
launch_matmul (const OclTask *task, guint batch)
{
  const OclView *a = &task->step->inputs[0], *b = &task->step->inputs[1];
  guint rows = a->shape.rank - 2, columns = a->shape.rank - 1;
  OclView views[] = { task->step->output, *a, *b };
  NetStrides strides[3];

  views[1].strides[columns] = 0;
  views[2].strides[rows] = 0;
  NetExtent extent = ocl_view_get_loops (views, 3, batch, strides);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&extent, 0)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_output (task, batch), OCL_STRUCT (extent), OCL_STRUCT (strides[1]),
      OCL_STRUCT (strides[2]), OCL_STRUCT (strides[0]), OCL_INT (a->shape.dims[columns]),
      OCL_INT (a->strides[columns]), OCL_INT (b->strides[rows]));
}

const OclMethod *const ocl_portable_methods[] = {
  &(const OclMethod){ "portable conv", OCL_STEP_CONV, .get_packed_size = get_conv_size,
      .pack = ocl_step_pack_plain, .prepare = prepare, .launch = launch_conv },
  &(const OclMethod){ "portable pool", OCL_STEP_POOL, .prepare = prepare, .launch = launch_pool },
  &(const OclMethod){ "portable lrn", OCL_STEP_LRN, .prepare = prepare, .launch = launch_lrn },
  &(const OclMethod){ "portable elementwise", OCL_STEP_ELEMENTWISE, .prepare = prepare,
      .launch = launch_elementwise },
  &(const OclMethod){
      "portable reduce", OCL_STEP_REDUCE, .prepare = prepare, .launch = launch_reduce },
  &(const OclMethod){
      "portable softmax", OCL_STEP_SOFTMAX, .prepare = prepare, .launch = ocl_task_launch_softmax },
  &(const OclMethod){
      "portable matmul", OCL_STEP_MATMUL, .prepare = prepare, .launch = launch_matmul },
  &ocl_portable_gather,
  &ocl_portable_scatter,
  &ocl_portable_top_k,
  &ocl_portable_cumsum,
  &ocl_portable_layer_norm,
  &ocl_portable_attention,
  NULL,
};
