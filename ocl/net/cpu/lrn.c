/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Local response normalisation across channels. */
#include "ocl/net/cpu/cpu.h"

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
      task, &(OclKernelDesc){ "net/cpu/lrn.cpu", "normalize_response" }, error);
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
