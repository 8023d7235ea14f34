/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling, a vector of channels at a time. */
#include "ocl/net/cpu/cpu.h"

static gboolean
accepts_pool (const OclStep *step, const OclNetTarget *target)
{
  return step->output.shape.dims[1] >= ocl_cpu_get_lanes (target) && step->window.dilation_y == 1 &&
      step->window.dilation_x == 1;
}

static gboolean
prepare_pool (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/pool.cpu", "pool" }, error);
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
