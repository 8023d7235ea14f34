/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps on stacks of matrices, as kernels' arguments. */
#pragma once

#include "ocl/net/step.h"

/* Whether a NetStack has room for @step's leading axes and the batch. Attention always fits. */
static inline gboolean
ocl_step_fits_stack (const OclStep *step)
{
  return step->output.shape.rank - 1 <= NET_STACK_AXES;
}

static inline gsize
ocl_stack_get_count (const NetStack *stack)
{
  gsize count = 1;

  for (guint axis = 0; axis < NET_STACK_AXES; axis++)
    count *= (gsize) stack->sizes[axis];
  return count;
}

NetProduct ocl_step_get_product (const OclStep *step, guint batch);
NetAttention ocl_step_get_attention (const OclStep *step, guint batch);

/* Launches @task's one kernel with the arguments that all kernels for attention take. */
void ocl_task_launch_attention (
    const OclTask *task, guint batch, const NetAttention *args, OclRange range);
