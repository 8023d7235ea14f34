/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pointwise and a depthwise convolution, row by row, without the map between them. */
#include "ocl/net/cpu/cpu.h"

/* A narrower map between the two stays in a core's cache anyway, as the maps of nets are about
 * square. In floats for each row. */
#define MIN_ROW_LENGTH 2048

/* The pointwise weights stay in the first-level cache. */
#define MAX_WEIGHTS 4096

/* Each band computes two rows of the pointwise convolution that its neighbours compute too. */
#define MIN_BAND 10
#define BANDS_PER_CORE 4

static gboolean
accepts (const OclStep *step, const OclNetTarget *target)
{
  static const NetWindow plain = { 3, 3, 1, 1, 1, 1, 1, 1, 1, 1 };
  gint64 channels = step->output.shape.dims[1], width = step->inputs[0].shape.dims[3];

  return memcmp (&step->window, &plain, sizeof plain) == 0 &&
      step->activation.kind <= NET_ACTIVATION_CLIP &&
      step->inner_activation.kind <= NET_ACTIVATION_CLIP &&
      channels % ocl_cpu_get_lanes (target) == 0 &&
      channels * step->inputs[0].shape.dims[1] <= MAX_WEIGHTS &&
      width >= ocl_cpu_get_tile_rows (target) && width * channels >= MIN_ROW_LENGTH &&
      3 * (width + 2) * channels <= NET_CPU_RING_FLOATS &&
      10 * channels * sizeof (gfloat) + MAX_WEIGHTS * sizeof (gfloat) <=
      ocl_net_target_get_buffer_limit (target);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  return ocl_task_add_kernel (task, &(OclKernelDesc){ "net/cpu/rows.cpu", "convolve" }, error);
}

static void
launch (const OclTask *task, guint batch)
{
  const OclStep *step = task->step;
  gint cores = (gint) MAX (task->target->device->compute_units, 1);
  NetRows args = {
    .input = ocl_view_get_map (&step->inputs[0], batch),
    .output = ocl_view_get_map (&step->output, batch),
    .inner_activation = ocl_cpu_get_activation (step->inner_activation),
    .activation = ocl_cpu_get_activation (step->activation),
    .pools = step->pools,
  };

  args.band = MAX (2 * ocl_divide_up (args.input.height, 2 * cores * BANDS_PER_CORE), MIN_BAND);
  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) ocl_divide_up (args.input.height, args.band), (gsize) args.input.images),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args));
}

const OclMethod ocl_cpu_rows = { "cpu pointwise depthwise", OCL_STEP_POINTWISE_DEPTHWISE, accepts,
  .prepare = prepare, .launch = launch };
