/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax along adjacent elements. */
#include "ocl/net/cpu/cpu.h"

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
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/softmax.cpu", "softmax" }, error);
}

const OclMethod ocl_cpu_softmax = { "cpu softmax", OCL_STEP_SOFTMAX, accepts_softmax,
  .prepare = prepare_softmax, .launch = ocl_task_launch_softmax };
