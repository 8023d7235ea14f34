/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Depthwise convolution. */
#include <string.h>

#include "ocl/net/gpu/channelwise.h"
#include "ocl/net/gpu/methods.h"

/* Depthwise windows are unrolled, which past 7x7 costs more time to build than it saves. */
#define MAX_DEPTHWISE_TAPS 49

static gboolean
accepts_depthwise (const OclStep *step, const OclNetTarget *target)
{
  return step->n_inputs == 1 && ocl_step_is_depthwise (step) &&
      ocl_channelwise_count_taps (step) <= MAX_DEPTHWISE_TAPS &&
      ocl_channelwise_accepts (step, target);
}

static guint64
get_depthwise_size (const OclStep *step, const OclNetTarget *target)
{
  return (guint64) step->groups * (ocl_channelwise_count_taps (step) + 1) * sizeof (gfloat);
}

static void
pack_depthwise (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed)
{
  const gsize channels = step->groups, taps = ocl_channelwise_count_taps (step);
  gfloat *rows = packed;

  memcpy (rows, from->bias, channels * sizeof (gfloat));
  for (gsize channel = 0; channel < channels; channel++)
    for (gsize tap = 0; tap < taps; tap++)
      rows[(tap + 1) * channels + channel] = from->weights[channel * taps + tap];
}

static gboolean
prepare_depthwise (OclTask *task, GError **error)
{
  return ocl_channelwise_add_kernel (
      task, (OclKernelDesc){ "net/gpu/depthwise.gpu", "depthwise" }, 1, error);
}

static void
launch_depthwise (const OclTask *task, guint batch)
{
  NetChannelwise layer = ocl_channelwise_describe (task->step, batch);
  NetActivation activation = ocl_gpu_prefer_clip (task->step->activation);

  ocl_launch (task->stream, task->kernels[0], OCL_RANGE (layer.quads),
      ocl_task_input (task, 0, batch), ocl_task_weights (task), ocl_task_output (task, batch),
      OCL_STRUCT (layer), OCL_STRUCT (activation));
}

const OclMethod ocl_gpu_depthwise_method = {
  .name = "depthwise",
  .kind = OCL_STEP_CONV,
  .accepts = accepts_depthwise,
  .get_packed_size = get_depthwise_size,
  .pack = pack_depthwise,
  .prepare = prepare_depthwise,
  .launch = launch_depthwise,
};
