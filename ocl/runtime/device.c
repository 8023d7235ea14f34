/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/device.h"

#include <string.h>

#include "config.h"
#include "ocl/runtime/cuda/ptx.h"

/* What the tiled GPU kernels count on. A GPU with less runs the portable ones. */
#define TILED_MIN_LOCAL_MEMORY (16 * 1024)
#define TILED_MIN_GROUP_SIZE 64

#define CUDA_MIN_GROUP_SIZE 1024
#define MALI_GROUP_SIZE 64
#define OLD_RUSTICL_GROUP_SIZE 32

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

void
ocl_device_correct_group_size (OclDevice *device)
{
  /* A Mali reports its limit for kernels with few registers, and promises only this for all. */
  if (strstr (device->name, "Mali") != NULL)
    device->max_group_size = MIN (device->max_group_size, MALI_GROUP_SIZE);
  /* Rusticl 22 reports 1024 for the device, and then this for every kernel. */
  if (g_str_equal (device->platform, "rusticl") && g_str_has_prefix (device->driver, "22."))
    device->max_group_size = MIN (device->max_group_size, OLD_RUSTICL_GROUP_SIZE);
}

gboolean
ocl_device_is_llvmpipe (const OclDevice *device)
{
  return g_str_has_prefix (device->name, "llvmpipe");
}

OclFamily
ocl_device_get_family (const OclDevice *device)
{
  if (device->embedded || device->version < 120)
    return OCL_FAMILY_PORTABLE;
  /* CUDA's variants of the GPU programs are for its real limits, which a user may have lowered. */
  if (device->api == OCL_API_CUDA &&
      (device->max_group_size < CUDA_MIN_GROUP_SIZE || !device->many_registers))
    return OCL_FAMILY_PORTABLE;
  /* llvmpipe runs work-items in the lanes of a vector, as a GPU does, and splits the CPU kernels'
   * own vectors into more code than it compiles in minutes. */
  if (device->kind == OCL_DEVICE_OPENCL_CPU && ocl_device_is_llvmpipe (device))
    return OCL_FAMILY_PORTABLE;
  if (device->kind == OCL_DEVICE_OPENCL_CPU || device->kind == OCL_DEVICE_NATIVE)
    return OCL_FAMILY_CPU;
  if (device->kind == OCL_DEVICE_GPU && device->local_memory >= TILED_MIN_LOCAL_MEMORY &&
      device->max_group_size >= TILED_MIN_GROUP_SIZE)
    return OCL_FAMILY_GPU;
  return OCL_FAMILY_PORTABLE;
}

/* Capability 7.5 is also that of the chips TU116 and TU117, which have none: GTX 16, MX450, MX550,
 * T400 to T2000 and CMP 30HX. Only the name tells, and a card that is not known goes without. */
gboolean
ocl_device_has_tensor_cores (const OclDevice *device)
{
  if (device->nvidia_capability != 75)
    return device->nvidia_capability > 75;
  return g_regex_match_simple ("RTX|\\b(T4G?|T10|T40|[45]0HX)\\b", device->name, 0, 0);
}

gboolean
ocl_device_has_variant (const OclDevice *device, const gchar *name, const gchar *defines)
{
#ifdef HAVE_CUDA
  if (device->api == OCL_API_CUDA)
    return ocl_ptx_find (name, defines, device->nvidia_capability) != NULL;
#endif
  return TRUE;
}

const gchar *
ocl_device_get_kind_name (const OclDevice *device)
{
  static const gchar *const names[] = {
    [OCL_DEVICE_GPU] = "gpu",
    [OCL_DEVICE_OPENCL_CPU] = "opencl-cpu",
    [OCL_DEVICE_NATIVE] = "native",
    [OCL_DEVICE_OTHER] = "other",
  };

  return device->api == OCL_API_CUDA ? "cuda" : names[device->kind];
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
