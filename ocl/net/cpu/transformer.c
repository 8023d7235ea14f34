/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products between activations, attention and layer normalisation. */
#include "ocl/net/cpu/cpu.h"
#include "ocl/net/matrices.h"

/* Tiles of rows that share a work-item's copy of a panel, which then costs under a twentieth. */
#define PRODUCT_TILES 32

/* Elements per work-item of a normalisation: a few microseconds' work. */
#define LAYER_NORM_ITEM 8192

static gsize
count_panels (gint count, const OclNetTarget *target)
{
  return (gsize) ocl_divide_up (count, 2 * ocl_cpu_get_lanes (target));
}

static gboolean
accepts_product (const OclStep *step, const OclNetTarget *target)
{
  return ocl_step_fits_stack (step) && ocl_step_get_product (step, 1).output.column == 1;
}

static gboolean
prepare_product (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/product.cpu", "multiply_matrices" }, error);
}

static void
launch_product (const OclTask *task, guint batch)
{
  NetProduct args = ocl_step_get_product (task->step, batch);
  gint run = PRODUCT_TILES * ocl_cpu_get_tile_rows (task->target);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE (count_panels (args.columns, task->target), (gsize) ocl_divide_up (args.rows, run),
          ocl_stack_get_count (&args.stack)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_output (task, batch), OCL_STRUCT (args), OCL_INT (run));
}

const OclMethod ocl_cpu_product = { "cpu matmul", OCL_STEP_MATMUL, accepts_product,
  .prepare = prepare_product, .launch = launch_product };

static gboolean
prepare_attention (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/product.cpu", "attend" }, error);
}

static void
launch_attention (const OclTask *task, guint batch)
{
  NetAttention args = ocl_step_get_attention (task->step, batch);

  ocl_task_launch_attention (task, batch, &args,
      OCL_RANGE (count_panels (args.n_queries, task->target), ocl_stack_get_count (&args.stack)));
}

const OclMethod ocl_cpu_attention = { "cpu attention", OCL_STEP_ATTENTION,
  .prepare = prepare_attention, .launch = launch_attention };

static gboolean
prepare_layer_norm (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/layer-norm.cpu", "layer_norm" }, error);
}

static void
launch_layer_norm (const OclTask *task, guint batch)
{
  NetLines args = ocl_step_get_lines (task->step, batch);
  gsize run = (gsize) ocl_divide_up (LAYER_NORM_ITEM, args.length);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((ocl_extent_get_count (&args.lines, 0) + run - 1) / run),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_STRUCT (task->step->layer_norm), OCL_INT (run));
}

const OclMethod ocl_cpu_layer_norm = { "cpu layer norm", OCL_STEP_LAYER_NORM,
  ocl_cpu_has_lines_of_vectors, .prepare = prepare_layer_norm, .launch = launch_layer_norm };
