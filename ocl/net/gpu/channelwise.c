/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/channelwise.h"

/* Small enough that a 7x7 map still spreads over a large GPU. */
#define GROUP_SIZE 128
#define MIN_GROUP_SIZE 32

static guint
get_group_size (const OclNetTarget *target)
{
  return MIN (GROUP_SIZE, ocl_gpu_get_group_limit (target->device));
}

gboolean
ocl_channelwise_accepts (const OclStep *step, const OclNetTarget *target)
{
  return ocl_gpu_view_is_aligned (&step->inputs[0], 4) &&
      ocl_gpu_view_is_aligned (&step->output, 4) && get_group_size (target) >= MIN_GROUP_SIZE &&
      target->device->local_memory >= sizeof (gfloat) * 4 * get_group_size (target);
}

gboolean
ocl_channelwise_add_kernel (OclTask *task, OclKernelDesc desc, guint slices, GError **error)
{
  const OclStep *step = task->step;
  guint group_size = get_group_size (task->target);
  g_autofree gchar *defines = g_strdup_printf (
      "-DNVIDIA_CAPABILITY=%u -DINPUT_HALF=%d -DWINDOW_HEIGHT=%d -DWINDOW_WIDTH=%d "
      "-DGROUP_SIZE=%u -DSLICES=%u -DACTIVATION=%d",
      task->target->device->nvidia_capability, step->inputs[0].is_half, step->window.height,
      step->window.width, group_size, slices, ocl_gpu_prefer_clip (step->activation).kind);

  desc.defines = defines;
  desc.group[0] = group_size;
  desc.group[1] = desc.group[2] = 1;
  return ocl_task_add_kernel (task, &desc, error);
}

NetChannelwise
ocl_channelwise_describe (const OclStep *step, guint batch)
{
  NetMap output = ocl_view_get_map (&step->output, batch);

  return (NetChannelwise){
    .input = ocl_view_get_map (&step->inputs[0], batch),
    .output = output,
    .window = step->window,
    .quads = output.images * output.height * output.width * (output.channels / 4),
    .pixel_quads = ocl_gpu_divisor (output.channels / 4),
    .output_width = ocl_gpu_divisor (output.width),
    .output_height = ocl_gpu_divisor (output.height),
  };
}
