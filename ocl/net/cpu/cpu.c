/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/cpu/cpu.h"

#include <math.h>

#include "ocl/net/methods.h"

/* With this many work-items each, the cores finish within a few percent of one another. */
#define ITEMS_PER_CORE 12

/* A band's pixels stay in the second-level cache while the panels go by. */
#define BAND_TILES 32

/* A layer this small is likely to be part of a net that stays in the last-level cache. */
#define CACHED_WEIGHT_BYTES (1200 << 10)

const OclMethod *const ocl_cpu_methods[] = {
  &ocl_cpu_dense,
  &ocl_cpu_depthwise,
  &ocl_cpu_winograd,
  &ocl_cpu_conv,
  &ocl_cpu_rows,
  &ocl_cpu_pool,
  &ocl_cpu_lrn,
  &ocl_cpu_softmax,
  &ocl_cpu_copy,
  &ocl_cpu_elementwise,
  &ocl_cpu_product,
  &ocl_cpu_attention,
  &ocl_cpu_layer_norm,
  NULL,
};

gboolean
ocl_cpu_can_index_padding (const OclStep *step, const OclNetTarget *target)
{
  const NetWindow *window = &step->window;
  NetMap map = ocl_view_get_map (&step->inputs[0], 1);
  gdouble rows = window->pad_top + window->pad_bottom,
          columns = window->pad_left + window->pad_right;

  return (rows * map.width + columns) * map.pixel_stride < G_MAXINT32 / 4.0;
}

gboolean
ocl_cpu_has_lines_of_vectors (const OclStep *step, const OclNetTarget *target)
{
  gint axis = g_bit_nth_lsf (step->axes, -1);

  return step->output.shape.dims[axis] >= ocl_cpu_get_lanes (target) &&
      step->inputs[0].strides[axis] == 1 && step->output.strides[axis] == 1;
}

NetActivation
ocl_cpu_get_activation (NetActivation activation)
{
  if (activation.kind == NET_ACTIVATION_NONE)
    return (NetActivation){ NET_ACTIVATION_CLIP, -INFINITY, INFINITY };
  return activation;
}

NetConv
ocl_cpu_get_conv (const OclStep *step, guint batch)
{
  NetConv conv = ocl_step_get_conv (step, batch);

  conv.activation = ocl_cpu_get_activation (step->activation);
  return conv;
}

gboolean
ocl_cpu_next_panel (
    const OclStep *step, const OclNetTarget *target, gsize width, OclCpuPanel *panel)
{
  gsize channels = (gsize) step->output.shape.dims[1], per_group = channels / (gsize) step->groups;
  gsize lanes = (gsize) ocl_cpu_get_lanes (target);

  panel->first += panel->count;
  panel->column += panel->width;
  panel->count = MIN (width, per_group - panel->first % per_group);
  panel->width = (panel->count + lanes - 1) / lanes * lanes;
  return panel->first < channels;
}

guint64
ocl_cpu_count_columns (const OclStep *step, const OclNetTarget *target)
{
  gint lanes = ocl_cpu_get_lanes (target);

  return (guint64) step->groups *
      (guint64) (ocl_divide_up (step->output.shape.dims[1] / step->groups, lanes) * lanes);
}

gint
ocl_cpu_count_panels (const OclStep *step, const OclNetTarget *target)
{
  return step->groups *
      ocl_divide_up (step->output.shape.dims[1] / step->groups, 2 * ocl_cpu_get_lanes (target));
}

/* A core is quickest on the pixels that it computed in the last layer, so each takes a band of them
 * and reads all the weights, as long as it has enough tiles to hide the reading. */
static gint
count_bands (const OclCpuGemm *gemm, gint cores)
{
  gint least_tiles = gemm->weight_bytes <= CACHED_WEIGHT_BYTES ? 3 : 7;

  if (gemm->tiles < cores * least_tiles)
    return MAX (gemm->tiles / least_tiles, 1);
  return cores * ocl_divide_up (gemm->tiles, cores * BAND_TILES);
}

NetShares
ocl_cpu_deal (const OclCpuGemm *gemm, const OclNetTarget *target, OclRange *range)
{
  gint cores = (gint) MAX (target->device->compute_units, 1), wanted = cores * ITEMS_PER_CORE;
  NetShares shares = { gemm->tiles, gemm->panels, count_bands (gemm, cores) };
  gint band_tiles = ocl_divide_up (shares.tiles, shares.bands);

  shares.runs_per_band = ocl_divide_up (band_tiles, gemm->most_tiles);
  shares.panel_runs = ocl_divide_up (shares.panels, CLAMP (gemm->most_panels, 1, shares.panels));

  /* Further cuts go across the tiles while a band has plenty. */
  gint runs = ocl_divide_up (ocl_divide_up (wanted, shares.bands), shares.panel_runs);
  shares.runs_per_band = MAX (shares.runs_per_band, MIN (runs, band_tiles / 2));
  runs = ocl_divide_up (wanted, shares.bands * shares.runs_per_band);
  shares.panel_runs = CLAMP (runs, shares.panel_runs, shares.panels);

  *range =
      OCL_RANGE ((gsize) shares.bands * (gsize) shares.runs_per_band * (gsize) shares.panel_runs);
  return shares;
}

void
ocl_cpu_launch_conv (const OclTask *task, guint batch, OclRange range)
{
  NetConv conv = ocl_cpu_get_conv (task->step, batch);

  ocl_launch (task->stream, task->kernels[0], range, ocl_task_input (task, 0, batch),
      ocl_task_input (task, 1, batch), ocl_task_weights (task), ocl_task_output (task, batch),
      OCL_STRUCT (conv));
}
