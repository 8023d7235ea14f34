/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax along adjacent elements. */
#include "ocl/net/cpu/cpu.h"

static gboolean
prepare_softmax (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/softmax.cpu", "softmax" }, error);
}

const OclMethod ocl_cpu_softmax = { "cpu softmax", OCL_STEP_SOFTMAX, ocl_cpu_has_lines_of_vectors,
  .prepare = prepare_softmax, .launch = ocl_task_launch_softmax };
