/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolutions that use their weights as they are: the general one, inner products and depthwise.
 */
#include "ocl/net/cpu/cpu.h"

/* A work-item's weights stay in any second-level cache, beside the next ones and its pixels. */
#define RUN_WEIGHT_BYTES (136 << 10)
#define RUN_TILES 16

static guint64
get_panels_size (const OclStep *step, const OclNetTarget *target)
{
  return (1 + (guint64) ocl_step_get_filter_length (step)) * ocl_cpu_count_columns (step, target) *
      sizeof (gfloat);
}

static void
pack_panels (const OclStep *step, const OclNetTarget *target, const OclConvWeights *from,
    gsize width, gfloat *packed)
{
  gsize rows = 1 + ocl_step_get_filter_length (step);

  for (OclCpuPanel panel = { 0 }; ocl_cpu_next_panel (step, target, width, &panel);)
    ocl_step_pack_panel (
        step, from, panel.first, panel.count, panel.width, packed + panel.column * rows);
}

static guint64
get_conv_size (const OclStep *step, const OclNetTarget *target)
{
  return get_panels_size (step, target) +
      (guint64) (step->inputs[0].shape.dims[1] / step->groups) * sizeof (gfloat);
}

static void
pack_conv (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  pack_panels (step, target, from, 2 * (gsize) ocl_cpu_get_lanes (target), packed);
}

static gboolean
is_plain_product (const OclStep *step)
{
  return ocl_step_is_pointwise (step) && step->groups == 1;
}

static gboolean
prepare_conv (OclTask *task, GError **error)
{
  const gchar *program =
      is_plain_product (task->step) ? "net/cpu/pointwise.cpu" : "net/cpu/conv.cpu";

  return ocl_task_add_kernel (task, &(OclKernelDesc){ program, "convolve" }, error);
}

static void
launch_conv (const OclTask *task, guint batch)
{
  NetConv conv = ocl_cpu_get_conv (task->step, batch);
  gint pixels = conv.output.images * conv.output.height * conv.output.width;
  OclCpuGemm gemm = {
    .tiles = ocl_divide_up (pixels, ocl_cpu_get_tile_rows (task->target)),
    .panels = ocl_cpu_count_panels (task->step, task->target),
    .most_tiles = RUN_TILES,
    .weight_bytes = get_panels_size (task->step, task->target),
  };
  OclRange range;

  gemm.most_panels = (gint) (RUN_WEIGHT_BYTES * (guint64) gemm.panels / gemm.weight_bytes);
  NetShares shares = ocl_cpu_deal (&gemm, task->target, &range);

  if (is_plain_product (task->step)) {
    ocl_launch (task->stream, task->kernels[0], range, ocl_task_input (task, 0, batch),
        ocl_task_input (task, 1, batch), ocl_task_weights (task), ocl_task_output (task, batch),
        OCL_STRUCT (conv), OCL_STRUCT (shares));
    return;
  }

  /* As one long row, no tile straddles a row's end. */
  if (ocl_step_is_pointwise (task->step)) {
    conv.input.images = conv.input.height = conv.output.images = conv.output.height = 1;
    conv.input.width = conv.output.width = pixels;
  }

  ocl_launch (task->stream, task->kernels[0], range, ocl_task_input (task, 0, batch),
      ocl_task_input (task, 1, batch), ocl_task_weights (task), ocl_task_output (task, batch),
      OCL_STRUCT (conv), OCL_STRUCT (shares), OCL_INT (gemm.weight_bytes / sizeof (gfloat)));
}

const OclMethod ocl_cpu_conv = { "cpu conv", OCL_STEP_CONV, ocl_cpu_can_index_padding,
  get_conv_size, pack_conv, .prepare = prepare_conv, .launch = launch_conv };

static gboolean
accepts_dense (const OclStep *step, const OclNetTarget *target)
{
  const gint *dims = step->output.shape.dims;

  return is_plain_product (step) && dims[0] < ocl_cpu_get_tile_rows (target) && dims[2] == 1 &&
      dims[3] == 1;
}

static void
pack_dense (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  pack_panels (step, target, from, NET_CPU_DENSE_PANEL, packed);
}

static gboolean
prepare_dense (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ "net/cpu/dense.cpu", "inner_product" }, error);
}

static void
launch_dense (const OclTask *task, guint batch)
{
  NetMap map = ocl_view_get_map (&task->step->output, batch);

  ocl_cpu_launch_conv (task, batch,
      OCL_RANGE ((gsize) ocl_divide_up (map.channels, NET_CPU_DENSE_PANEL),
          (gsize) ocl_divide_up (map.images, NET_CPU_DENSE_ROWS)));
}

const OclMethod ocl_cpu_dense = { "cpu dense", OCL_STEP_CONV, accepts_dense, get_panels_size,
  pack_dense, .prepare = prepare_dense, .launch = launch_dense };

static gboolean
accepts_depthwise (const OclStep *step, const OclNetTarget *target)
{
  return ocl_step_is_depthwise (step) && step->groups >= ocl_cpu_get_lanes (target);
}

static gboolean
prepare_depthwise (OclTask *task, GError **error)
{
  const NetWindow *window = &task->step->window;
  gboolean slides = window->height == 3 && window->width == 3 && window->stride_x <= 2 &&
      window->dilation_y == 1 && window->dilation_x == 1 && task->step->n_inputs == 1;

  return ocl_task_add_kernel (task,
      &(OclKernelDesc){ "net/cpu/depthwise.cpu", slides ? "filter_3x3" : "filter_any" }, error);
}

static void
launch_depthwise (const OclTask *task, guint batch)
{
  NetMap map = ocl_view_get_map (&task->step->output, batch);

  ocl_cpu_launch_conv (task, batch, OCL_RANGE ((gsize) map.images * (gsize) map.height));
}

const OclMethod ocl_cpu_depthwise = { "cpu depthwise", OCL_STEP_CONV, accepts_depthwise,
  ocl_step_get_plain_size, ocl_step_pack_plain, .prepare = prepare_depthwise,
  .launch = launch_depthwise };
