/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers without weights. */
#include "ocl/net/cpu/cpu.h"

/* Elements per work-item: a few microseconds' work. */
#define ELEMENTWISE_ITEM 4096

static gboolean
accepts_pool (const OclStep *step, const OclNetTarget *target)
{
  return step->output.shape.dims[1] >= ocl_cpu_get_lanes (target) && step->window.dilation_y == 1 &&
      step->window.dilation_x == 1;
}

static gboolean
prepare_pool (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/weightless.cpu", "pool" }, error);
}

static void
launch_pool (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  NetMap from = ocl_view_get_map (&step->inputs[0], batch);
  NetMap to = ocl_view_get_map (&step->output, batch);
  gint rows = to.images * to.height;
  /* Global pooling has too few rows to go round. */
  gint parts = MIN (ocl_divide_up ((gint) task->target->device->compute_units, rows),
      to.channels / ocl_cpu_get_lanes (task->target));

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE ((gsize) parts, (gsize) rows),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (from),
      OCL_STRUCT (to), OCL_STRUCT (step->window), OCL_INT (step->operation), OCL_INT (parts));
}

const OclMethod ocl_cpu_pool = { "cpu pool", OCL_STEP_POOL, accepts_pool, .prepare = prepare_pool,
  .launch = launch_pool };

static gboolean
accepts_lrn (const OclStep *step, const OclNetTarget *target)
{
  gint channels = step->output.shape.dims[1];

  return !step->lrn.within_channel && step->lrn.beta == 0.75f &&
      step->lrn.size <= NET_CPU_LRN_MAX_SIZE && channels >= ocl_cpu_get_lanes (target) &&
      channels <= NET_CPU_LRN_MAX_CHANNELS;
}

static gboolean
prepare_lrn (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/weightless.cpu", "normalize_response" }, error);
}

static void
launch_lrn (const OclTask *task, guint batch)
{
  NetMap from = ocl_view_get_map (&task->step->inputs[0], batch);
  NetMap to = ocl_view_get_map (&task->step->output, batch);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE ((gsize) to.images * (gsize) to.height),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (from),
      OCL_STRUCT (to), OCL_STRUCT (task->step->lrn));
}

const OclMethod ocl_cpu_lrn = { "cpu lrn", OCL_STEP_LRN, accepts_lrn, .prepare = prepare_lrn,
  .launch = launch_lrn };

static gboolean
accepts_softmax (const OclStep *step, const OclNetTarget *target)
{
  gint axis = g_bit_nth_lsf (step->axes, -1);

  return step->output.shape.dims[axis] >= ocl_cpu_get_lanes (target) &&
      step->inputs[0].strides[axis] == 1 && step->output.strides[axis] == 1;
}

static gboolean
prepare_softmax (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/weightless.cpu", "softmax" }, error);
}

const OclMethod ocl_cpu_softmax = { "cpu softmax", OCL_STEP_SOFTMAX, accepts_softmax,
  .prepare = prepare_softmax, .launch = ocl_task_launch_softmax };

static gboolean
goes_by_vectors (const NetElementwise *work, const OclNetTarget *target)
{
  return work->extent.sizes[0] >= ocl_cpu_get_lanes (target) && work->output.strides[0] == 1 &&
      (guint) work->a.strides[0] <= 1 && (guint) work->b.strides[0] <= 1 &&
      (guint) work->c.strides[0] <= 1;
}

static gboolean
accepts_elementwise (const OclStep *step, const OclNetTarget *target)
{
  gint kind = step->activation.kind;

  return step->operation != NET_COMBINE_POW && kind != NET_ACTIVATION_EXP &&
      kind != NET_ACTIVATION_LOG && kind != NET_ACTIVATION_POWER;
}

static gboolean
prepare_elementwise (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/elementwise.cpu", "elementwise" }, error);
}

static void
launch_elementwise (const OclTask *task, guint batch)
{
  NetElementwise work = ocl_step_get_elementwise (task->step, batch);
  gboolean by_vectors = goes_by_vectors (&work, task->target);
  gint elements = by_vectors ? ELEMENTWISE_ITEM : NET_CPU_GATHERED;
  gint piece = MIN (work.extent.sizes[0], elements), run = elements / piece;

  work.activation = ocl_cpu_get_activation (task->step);
  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) (work.extent.sizes[0] / piece),
          (gsize) ocl_divide_up (work.extent.sizes[1], run),
          ocl_extent_get_count (&work.extent, 2)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (work),
      OCL_INT (piece), OCL_INT (run), OCL_INT (by_vectors));
}

const OclMethod ocl_cpu_elementwise = { "cpu elementwise", OCL_STEP_ELEMENTWISE,
  accepts_elementwise, .prepare = prepare_elementwise, .launch = launch_elementwise };
