/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods whose window slides over each channel on its own: depthwise convolution and pooling.
 */
#include <string.h>

#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/methods.h"

/* Small enough that a 7x7 map still spreads over a large GPU. */
#define GROUP_SIZE 128
#define MIN_GROUP_SIZE 32

/* Depthwise windows are unrolled, which past 7x7 costs more time to build than it saves. */
#define MAX_DEPTHWISE_TAPS 49

/* Past a 5x5 window, this many work-items share one output. */
#define MAX_UNSLICED_TAPS 25
#define POOL_SLICES 8

static guint
count_taps (const OclStep *step)
{
  return step->window.height * step->window.width;
}

static guint
get_group_size (const OclNetTarget *target)
{
  return MIN (GROUP_SIZE, ocl_gpu_get_group_limit (target->device));
}

static guint
count_slices (const OclStep *step)
{
  return step->kind == OCL_STEP_POOL && count_taps (step) > MAX_UNSLICED_TAPS ? POOL_SLICES : 1;
}

static gboolean
accepts_depthwise_shape (const OclStep *step, const OclNetTarget *target)
{
  return ocl_gpu_view_is_aligned (&step->inputs[0], 4) &&
      ocl_gpu_view_is_aligned (&step->output, 4) && get_group_size (target) >= MIN_GROUP_SIZE &&
      target->device->local_memory >= sizeof (gfloat) * 4 * get_group_size (target);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  const OclStep *step = task->step;
  gboolean pools = step->kind == OCL_STEP_POOL;
  guint group_size = get_group_size (task->target);
  g_autofree gchar *defines = g_strdup_printf (
      "-DNVIDIA_CAPABILITY=%u -DINPUT_HALF=%d -DWINDOW_HEIGHT=%d -DWINDOW_WIDTH=%d "
      "-DGROUP_SIZE=%u -DSLICES=%u",
      task->target->device->nvidia_capability, step->inputs[0].is_half, step->window.height,
      step->window.width, group_size, count_slices (step));
  OclKernelDesc desc = {
    .program = pools ? "net/gpu/pool.gpu" : "net/gpu/depthwise.gpu",
    .name = pools ? "pool" : "depthwise",
    .defines = defines,
    .group = { group_size, 1, 1 },
    .fixed_group = pools,
  };

  return ocl_task_add_kernel (task, &desc, error);
}

static NetDepthwise
describe_depthwise_shape (const OclStep *step, guint batch)
{
  NetMap output = ocl_view_get_map (&step->output, batch);

  return (NetDepthwise){
    .input = ocl_view_get_map (&step->inputs[0], batch),
    .output = output,
    .window = step->window,
    .quads = output.images * output.height * output.width * (output.channels / 4),
    .pixel_quads = ocl_gpu_divisor (output.channels / 4),
    .output_width = ocl_gpu_divisor (output.width),
    .output_height = ocl_gpu_divisor (output.height),
  };
}

static gboolean
accepts_depthwise (const OclStep *step, const OclNetTarget *target)
{
  return step->n_inputs == 1 && step->groups == step->inputs[0].shape.dims[1] &&
      step->groups == step->output.shape.dims[1] && count_taps (step) <= MAX_DEPTHWISE_TAPS &&
      accepts_depthwise_shape (step, target);
}

static guint64
get_depthwise_size (const OclStep *step, const OclNetTarget *target)
{
  return (guint64) step->groups * (count_taps (step) + 1) * sizeof (gfloat);
}

static void
pack_depthwise (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  const gsize channels = step->groups, taps = count_taps (step);
  gfloat *rows = packed;

  memcpy (rows, from->bias, channels * sizeof (gfloat));
  for (gsize channel = 0; channel < channels; channel++)
    for (gsize tap = 0; tap < taps; tap++)
      rows[(tap + 1) * channels + channel] = from->weights[channel * taps + tap];
}

static void
launch_depthwise (const OclTask *task, guint batch)
{
  NetDepthwise layer = describe_depthwise_shape (task->step, batch);
  NetActivation activation = ocl_gpu_prefer_clip (task->step->activation);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (layer.quads),
      ocl_task_input (task, 0, batch), ocl_task_weights (task), ocl_task_output (task, batch),
      OCL_STRUCT (layer), OCL_STRUCT (activation));
}

static void
launch_pool (const OclTask *task, guint batch)
{
  NetDepthwise layer = describe_depthwise_shape (task->step, batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) layer.quads * count_slices (task->step)), ocl_task_input (task, 0, batch),
      ocl_task_output (task, batch), OCL_STRUCT (layer), OCL_INT (task->step->operation));
}

const OclMethod ocl_gpu_depthwise_method = {
  .name = "depthwise",
  .kind = OCL_STEP_CONV,
  .accepts = accepts_depthwise,
  .get_packed_size = get_depthwise_size,
  .pack = pack_depthwise,
  .prepare = prepare,
  .launch = launch_depthwise,
};

const OclMethod ocl_gpu_pool_method = {
  .name = "pool",
  .kind = OCL_STEP_POOL,
  .accepts = accepts_depthwise_shape,
  .prepare = prepare,
  .launch = launch_pool,
};
