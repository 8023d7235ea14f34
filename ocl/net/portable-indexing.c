/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods that pick, place, rank and accumulate values along one axis. */
#include "ocl/net/methods.h"

/* Elements that a CPU's work-item gathers, so that finding its place in the loops costs little. */
#define CPU_RUN 256

static gboolean
prepare (OclTask *task, GError **error)
{
  static const OclKernelDesc kernels[] = {
    [OCL_STEP_GATHER] = { "net/indexing", "gather_taps", .group = { 64, 1, 1 } },
    [OCL_STEP_SCATTER] = { "net/indexing", "scatter_lines" },
    [OCL_STEP_TOP_K] = { "net/indexing", "find_largest" },
    [OCL_STEP_CUMSUM] = { "net/indexing", "accumulate" },
  };

  return ocl_task_add_kernel (task, &kernels[task->step->kind], error);
}

/* The loops are over the output's elements if the step has @taps, else over its lines. */
static NetIndexing
get_arguments (const OclStep *step, guint batch, gint taps)
{
  gint axis = g_bit_nth_lsf (step->axes, -1);
  OclView views[] = { step->output, step->inputs[0], step->inputs[step->n_inputs > 1],
    step->inputs[step->n_inputs - 1] };
  NetStrides strides[G_N_ELEMENTS (views)];
  NetIndexing args = {
    .length = views[1].shape.dims[axis],
    .count = taps > 0 ? taps : views[step->n_inputs > 1 ? 2 : 0].shape.dims[axis],
    .output_step = views[0].strides[axis],
    .x_step = views[1].strides[axis],
    .index_step = views[2].strides[axis],
    .value_step = views[3].strides[axis],
  };

  if (taps == 0)
    views[0].shape.dims[axis] = 1;
  views[1].strides[axis] = 0;
  views[2].strides[axis] *= taps;
  views[3].strides[axis] *= taps;
  args.extent = ocl_view_get_loops (views, G_N_ELEMENTS (views), batch, strides);
  args.output = strides[0];
  args.x = strides[1];
  args.indices = strides[2];
  args.values = strides[3];
  return args;
}

static void
launch_gather (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  gint axis = g_bit_nth_lsf (step->axes, -1);
  NetIndexing args =
      get_arguments (step, batch, step->inputs[1].shape.dims[axis] / step->output.shape.dims[axis]);
  gint run = task->target->family == OCL_FAMILY_CPU ? CPU_RUN : 1;
  gsize runs = (gsize) ((args.extent.sizes[0] + run - 1) / run);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE (runs * ocl_extent_get_count (&args.extent, 1)), ocl_task_input (task, 0, batch),
      ocl_task_input (task, 1, batch), ocl_task_input (task, 2, batch),
      ocl_task_output (task, batch), OCL_STRUCT (args), OCL_INT (step->n_inputs > 2),
      OCL_INT (run));
}

static void
launch_scatter (const OclTask *task, guint batch)
{
  NetIndexing args = get_arguments (task->step, batch, 0);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&args.extent, 0)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_INT (task->step->operation));
}

static void
launch_lines (const OclTask *task, guint batch)
{
  NetIndexing args = get_arguments (task->step, batch, 0);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&args.extent, 0)),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (args));
}

const OclMethod ocl_portable_gather = { "portable gather", OCL_STEP_GATHER, .prepare = prepare,
  .launch = launch_gather };
const OclMethod ocl_portable_scatter = { "portable scatter", OCL_STEP_SCATTER, .prepare = prepare,
  .launch = launch_scatter };
const OclMethod ocl_portable_top_k = { "portable top-k", OCL_STEP_TOP_K, .prepare = prepare,
  .launch = launch_lines };
const OclMethod ocl_portable_cumsum = { "portable cumsum", OCL_STEP_CUMSUM, .prepare = prepare,
  .launch = launch_lines };
