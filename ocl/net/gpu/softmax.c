/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax with a group for each row of scores. */
#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/methods.h"

/* A view of one row for each batch item, as a map of 1x1 images. */
static NetMap
get_rows (const OclView *view, guint batch)
{
  return (NetMap){
    .offset = view->offset,
    .pixel_stride = view->batch_stride,
    .images = (gint) batch,
    .height = 1,
    .width = 1,
    .channels = (gint) ocl_shape_get_count (&view->shape),
    .is_half = view->is_half,
  };
}

static gboolean
accepts (const OclStep *step, const OclNetTarget *target)
{
  gint axis = g_bit_nth_lsf (step->axes, -1);
  guint group_size = ocl_gpu_get_group_limit (target->device);

  return ocl_shape_get_count (&step->output.shape) == (gsize) step->output.shape.dims[axis] &&
      step->inputs[0].strides[axis] == 1 && step->output.strides[axis] == 1 &&
      group_size >= NET_REDUCTION_FAN &&
      target->device->local_memory >= (group_size + NET_REDUCTION_FAN) * sizeof (gfloat);
}

static gboolean
prepare (OclTask *task, GError **error)
{
  return ocl_gpu_add_kernel (task, "net/gpu/softmax.gpu", "softmax",
      ocl_gpu_get_group_limit (task->target->device), error, "%s", "");
}

static void
launch (const OclTask *task, guint batch)
{
  NetMap from = get_rows (&task->step->inputs[0], batch);
  NetMap to = get_rows (&task->step->output, batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE ((gsize) batch * ocl_gpu_get_group_limit (task->target->device)),
      ocl_task_input (task, 0, batch), ocl_task_output (task, batch), OCL_STRUCT (from),
      OCL_STRUCT (to));
}

const OclMethod ocl_gpu_softmax_method = {
  .name = "softmax",
  .kind = OCL_STEP_SOFTMAX,
  .accepts = accepts,
  .prepare = prepare,
  .launch = launch,
};
