/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The portable methods for layer normalisation and attention. */
#include "ocl/net/matrices.h"
#include "ocl/net/methods.h"

static gboolean
prepare_layer_norm (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/transformer", "layer_norm" }, error);
}

static void
launch_layer_norm (const OclTask *task, guint batch)
{
  NetLines args = ocl_step_get_lines (task->step, batch);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (ocl_extent_get_count (&args.lines, 0)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_STRUCT (task->step->layer_norm));
}

const OclMethod ocl_portable_layer_norm = { "portable layer norm", OCL_STEP_LAYER_NORM,
  .prepare = prepare_layer_norm, .launch = launch_layer_norm };

static gboolean
prepare_attention (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/transformer", "attend", .group = { 64, 1, 1 } }, error);
}

static void
launch_attention (const OclTask *task, guint batch)
{
  NetAttention args = ocl_step_get_attention (task->step, batch);

  ocl_task_launch_attention (task, batch, &args,
      OCL_RANGE ((gsize) args.n_queries * ocl_stack_get_count (&args.stack),
          (gsize) (args.width + 7) / 8));
}

const OclMethod ocl_portable_attention = { "portable attention", OCL_STEP_ATTENTION,
  .prepare = prepare_attention, .launch = launch_attention };
