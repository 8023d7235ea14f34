/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic and activations, element by element. */
#include "ocl/net/cpu/cpu.h"

/* Elements per work-item: a few microseconds' work. */
#define ELEMENTWISE_ITEM 4096

static gboolean
goes_by_vectors (const NetElementwise *args, const OclNetTarget *target)
{
  return args->extent.sizes[0] >= ocl_cpu_get_lanes (target) && args->output.strides[0] == 1 &&
      (guint) args->a.strides[0] <= 1 && (guint) args->b.strides[0] <= 1 &&
      (guint) args->c.strides[0] <= 1;
}

static gboolean
accepts_elementwise (const OclStep *step, const OclNetTarget *target)
{
  gint kind = step->activation.kind;

  if (step->operation > NET_COMBINE_MUL_ADD ||
      (kind >= NET_ACTIVATION_SIN && kind <= NET_ACTIVATION_IS_NAN))
    return FALSE;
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
  NetElementwise args = ocl_step_get_elementwise (task->step, batch);
  gboolean by_vectors = goes_by_vectors (&args, task->target);
  gint elements = by_vectors ? ELEMENTWISE_ITEM : NET_CPU_GATHERED;
  gint piece = MIN (args.extent.sizes[0], elements), run = elements / piece;

  args.activation = ocl_cpu_get_activation (task->step->activation);
  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) (args.extent.sizes[0] / piece),
          (gsize) ocl_divide_up (args.extent.sizes[1], run),
          ocl_extent_get_count (&args.extent, 2)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_INT (piece), OCL_INT (run), OCL_INT (by_vectors));
}

const OclMethod ocl_cpu_elementwise = { "cpu elementwise", OCL_STEP_ELEMENTWISE,
  accepts_elementwise, .prepare = prepare_elementwise, .launch = launch_elementwise };

static gboolean
is_block_copy (const NetElementwise *args, const OclNetTarget *target)
{
  const gint *sizes = args->extent.sizes, *from = args->a.strides, *to = args->output.strides;
  gint lanes = ocl_cpu_get_lanes (target);

  if (args->combine != NET_COMBINE_COPY || args->activation.kind != NET_ACTIVATION_NONE ||
      to[0] != 1 || sizes[2] == 1 || (gint64) sizes[0] * sizes[1] > ELEMENTWISE_ITEM / 2)
    return FALSE;
  if (sizes[0] == 2)
    return sizes[1] >= lanes && from[1] == 1 && to[1] == 2;
  return sizes[0] >= lanes && from[0] == 1;
}

/* With a third loop, the first two are the same for any batch. */
static gboolean
accepts_copy (const OclStep *step, const OclNetTarget *target)
{
  NetElementwise args = ocl_step_get_elementwise (step, 1);

  return is_block_copy (&args, target);
}

static gboolean
prepare_copy (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/elementwise.cpu", "copy_blocks" }, error);
}

static void
launch_copy (const OclTask *task, guint batch)
{
  NetElementwise args = ocl_step_get_elementwise (task->step, batch);
  gint run = 2 * ELEMENTWISE_ITEM / (args.extent.sizes[0] * args.extent.sizes[1]);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) ocl_divide_up (args.extent.sizes[2], run),
          ocl_extent_get_count (&args.extent, 3)),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_INT (run));
}

const OclMethod ocl_cpu_copy = { "cpu copy", OCL_STEP_ELEMENTWISE, accepts_copy,
  .prepare = prepare_copy, .launch = launch_copy };
