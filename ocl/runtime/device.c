/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/device.h"

/* What the tiled GPU kernels count on. A GPU with less runs the portable ones. */
#define TILED_MIN_LOCAL_MEMORY (16 * 1024)
#define TILED_MIN_GROUP_SIZE 128

OclDevice *
ocl_device_copy (const OclDevice *device)
{
  OclDevice *copy = g_memdup2 (device, sizeof (*device));

  copy->name = g_strdup (device->name);
  copy->vendor = g_strdup (device->vendor);
  copy->platform = g_strdup (device->platform);
  copy->driver = g_strdup (device->driver);
  return copy;
}

void
ocl_device_free (OclDevice *device)
{
  if (device == NULL)
    return;
  g_free (device->name);
  g_free (device->vendor);
  g_free (device->platform);
  g_free (device->driver);
  g_free (device);
}

OclFamily
ocl_device_get_family (const OclDevice *device)
{
  if (device->embedded || device->version < 120)
    return OCL_FAMILY_PORTABLE;
  if (device->kind == OCL_DEVICE_OPENCL_CPU || device->kind == OCL_DEVICE_NATIVE)
    return OCL_FAMILY_CPU;
  if (device->kind == OCL_DEVICE_GPU && device->local_memory >= TILED_MIN_LOCAL_MEMORY &&
      device->max_group_size >= TILED_MIN_GROUP_SIZE)
    return OCL_FAMILY_GPU;
  return OCL_FAMILY_PORTABLE;
}

const gchar *
ocl_device_kind_get_name (OclDeviceKind kind)
{
  static const gchar *const names[] = {
    [OCL_DEVICE_GPU] = "gpu",
    [OCL_DEVICE_OPENCL_CPU] = "opencl-cpu",
    [OCL_DEVICE_NATIVE] = "native",
    [OCL_DEVICE_OTHER] = "other",
  };

  return names[kind];
}

const gchar *
ocl_family_get_name (OclFamily family)
{
  static const gchar *const names[] = {
    [OCL_FAMILY_PORTABLE] = "portable",
    [OCL_FAMILY_CPU] = "cpu",
    [OCL_FAMILY_GPU] = "gpu",
  };

  return names[family];
}
