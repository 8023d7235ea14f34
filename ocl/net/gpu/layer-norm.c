/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layer normalisation with a group for each line. */
#include "ocl/net/gpu/geometry.h"
#include "ocl/net/gpu/methods.h"

/* What every GPU takes, and few enough that the sums across a group are quick. */
#define MIN_GROUP_SIZE 64

/* A work-item holds three times this in registers. */
#define MAX_QUADS 4

static guint
get_group_size (const NetLines *args)
{
  guint size = MIN_GROUP_SIZE;

  while (size * MAX_QUADS * 4 < (guint) args->length)
    size *= 2;
  return size;
}

static gboolean
is_aligned (const NetStrides *lines)
{
  return (lines->offset | lines->strides[0] | lines->strides[1]) % 4 == 0;
}

static gboolean
accepts (const OclStep *step, const OclNetTarget *target)
{
  NetLines args = ocl_step_get_lines (step, 2);
  guint group_size = get_group_size (&args);

  return args.length % 4 == 0 && args.from_step == 1 && args.to_step == 1 &&
      ocl_extent_get_count (&args.lines, 2) == 1 && is_aligned (&args.from) &&
      is_aligned (&args.to) &&
      ocl_gpu_group_fits (
          target->device, group_size, (group_size + NET_REDUCTION_FAN) * sizeof (gfloat));
}

static gboolean
prepare (OclTask *task, GError **error)
{
  NetLines args = ocl_step_get_lines (task->step, 1);
  guint group_size = get_group_size (&args);

  return ocl_gpu_add_kernel (task, "net/gpu/layer-norm.gpu", "layer_norm", group_size, error,
      "-DQUADS=%u -DINPUT_HALF=%d", (guint) ocl_gpu_divide_up (args.length / 4, group_size),
      args.from.is_half);
}

static void
launch (const OclTask *task, guint batch)
{
  NetLines args = ocl_step_get_lines (task->step, batch);

  ocl_launch (task->stream, task->kernels[0],
      OCL_RANGE (ocl_extent_get_count (&args.lines, 0) * get_group_size (&args)),
      ocl_task_input (task, 0, batch), ocl_task_input (task, 1, batch),
      ocl_task_input (task, 2, batch), ocl_task_output (task, batch), OCL_STRUCT (args),
      OCL_STRUCT (task->step->layer_norm));
}

const OclMethod ocl_gpu_layer_norm_method = {
  .name = "layer norm",
  .kind = OCL_STEP_LAYER_NORM,
  .accepts = accepts,
  .prepare = prepare,
  .launch = launch,
};
