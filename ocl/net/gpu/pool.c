/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling. */
#include "ocl/net/gpu/channelwise.h"
#include "ocl/net/gpu/methods.h"

/* Past a 5x5 window, this many work-items share one output. */
#define MAX_UNSLICED_TAPS 25
#define POOL_SLICES 8

static guint
count_slices (const OclStep *step)
{
  return ocl_channelwise_count_taps (step) > MAX_UNSLICED_TAPS ? POOL_SLICES : 1;
}

static gboolean
prepare_pool (OclTask *task, GError **error)
{
  return ocl_channelwise_add_kernel (task,
      (OclKernelDesc){ "net/gpu/pool.gpu", "pool", .fixed_group = TRUE }, count_slices (task->step),
      error);
}

static void
launch_pool (const OclTask *task, guint batch)
{
  NetChannelwise layer = ocl_channelwise_describe (task->step, batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) layer.quads * count_slices (task->step)), ocl_task_input (task, 0, batch),
      ocl_task_output (task, batch), OCL_STRUCT (layer), OCL_INT (task->step->operation));
}

const OclMethod ocl_gpu_pool_method = {
  .name = "pool",
  .kind = OCL_STEP_POOL,
  .accepts = ocl_channelwise_accepts,
  .prepare = prepare_pool,
  .launch = launch_pool,
};
