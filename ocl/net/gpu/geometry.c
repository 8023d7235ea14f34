/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/gpu/geometry.h"

#include <math.h>

/* A driver takes some local memory for itself: 16 bytes on NVIDIA. */
#define DRIVER_LOCAL_BYTES 256

/* Granlund and Montgomery, "Division by invariant integers using multiplication". */
NetDivisor
ocl_gpu_divisor (gint value)
{
  guint shift = value > 1 ? g_bit_storage ((gulong) value - 1) : 0;
  guint64 excess = (G_GUINT64_CONSTANT (1) << shift) - (guint64) value;

  return (
      NetDivisor){ value, (gint) (guint32) ((excess << 32) / (guint64) value + 1), (gint) shift };
}

gboolean
ocl_gpu_view_is_aligned (const OclView *view, gint unit)
{
  NetMap map = ocl_view_get_map (view, 1);

  return map.offset % unit == 0 && map.pixel_stride % unit == 0 && map.channels % unit == 0;
}

/* Every discrete GPU takes 256. Those that share the host's memory, such as Mali and Adreno, lower
 * a kernel's limit as its registers grow; NVIDIA's have as many registers as its cards. */
guint
ocl_gpu_get_group_limit (const OclDevice *device)
{
  guint limit = device->unified_memory && device->nvidia_capability == 0 ? 128 : 256;

  while (limit > device->max_group_size)
    limit /= 2;
  return limit;
}

NetActivation
ocl_gpu_prefer_clip (NetActivation activation)
{
  if (activation.kind == NET_ACTIVATION_NONE)
    return (NetActivation){ NET_ACTIVATION_CLIP, -INFINITY, INFINITY };
  return activation;
}

gboolean
ocl_gpu_group_fits (const OclDevice *device, guint group_size, guint64 local_bytes)
{
  return group_size <= ocl_gpu_get_group_limit (device) &&
      local_bytes + DRIVER_LOCAL_BYTES <= device->local_memory;
}

gboolean
ocl_gpu_add_kernel (OclTask *task, const gchar *program, const gchar *name, guint group_size,
    GError **error, const gchar *format, ...)
{
  g_autoptr (GString) defines = g_string_new (NULL);
  va_list arguments;

  g_string_printf (defines, "-DNVIDIA_CAPABILITY=%u -DGROUP_SIZE=%u ",
      task->target->device->nvidia_capability, group_size);
  va_start (arguments, format);
  g_string_append_vprintf (defines, format, arguments);
  va_end (arguments);
  return ocl_task_add_kernel (
      task, &(OclKernelDesc){ program, name, defines->str, { group_size, 1, 1 }, TRUE }, error);
}
