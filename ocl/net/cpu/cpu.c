#include "ocl/net/cpu/cpu.h"

#include <math.h>

#include "ocl/net/methods.h"

/* With this many work-items each, the cores finish within a few percent of one another. */
#define ITEMS_PER_CORE 8

const OclMethod *const ocl_cpu_methods[] = {
  &ocl_cpu_dense,
  &ocl_cpu_depthwise,
  &ocl_cpu_winograd,
  &ocl_cpu_conv,
  &ocl_cpu_pool,
  &ocl_cpu_lrn,
  &ocl_cpu_elementwise,
  NULL,
};

NetActivation
ocl_cpu_get_activation (const OclStep *step)
{
  if (step->activation.kind == NET_ACTIVATION_NONE)
    return (NetActivation){ NET_ACTIVATION_CLIP, -INFINITY, INFINITY };
  return step->activation;
}

NetConv
ocl_cpu_get_conv (const OclStep *step, guint batch)
{
  NetConv conv = ocl_step_get_conv (step, batch);

  conv.activation = ocl_cpu_get_activation (step);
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
      (guint64) (ocl_cpu_divide_up (step->output.shape.dims[1] / step->groups, lanes) * lanes);
}

gint
ocl_cpu_count_panels (const OclStep *step, const OclNetTarget *target)
{
  return step->groups *
      ocl_cpu_divide_up (step->output.shape.dims[1] / step->groups, 2 * ocl_cpu_get_lanes (target));
}

/* Evens out the runs of at most *@length into which @count is cut, and returns their number. */
static gint
cut (gint count, gint *length)
{
  gint runs = ocl_cpu_divide_up (count, CLAMP (*length, 1, count));

  *length = ocl_cpu_divide_up (count, runs);
  return runs;
}

void
ocl_cpu_deal (NetShares *shares, const OclNetTarget *target)
{
  gint wanted = (gint) target->device->compute_units * ITEMS_PER_CORE;

  for (;;) {
    shares->tile_runs = cut (shares->tiles, &shares->tiles_per_item);
    shares->panel_runs = cut (shares->panels, &shares->panels_per_item);
    if ((gint64) shares->tile_runs * shares->panel_runs >= wanted)
      return;

    if (shares->panels_per_item > 1 && (shares->tiles_first || shares->tiles_per_item == 1))
      shares->panels_per_item /= 2;
    else if (shares->tiles_per_item > 1)
      shares->tiles_per_item = ocl_cpu_divide_up (shares->tiles_per_item, 2);
    else
      return;
  }
}

void
ocl_cpu_launch_conv (const OclTask *task, guint batch, OclRange range)
{
  NetConv conv = ocl_cpu_get_conv (task->step, batch);

  ocl_launch (task->stream, task->kernels[0], range, ocl_task_input (task, 0, batch),
      ocl_task_input (task, 1, batch), ocl_task_weights (task), ocl_task_output (task, batch),
      OCL_STRUCT (conv));
}
