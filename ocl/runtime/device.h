/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a device is and can do. */
#pragma once

#include <glib.h>

typedef enum
{
  OCL_DEVICE_GPU,
  OCL_DEVICE_OPENCL_CPU,
  OCL_DEVICE_NATIVE, /* the kernels compiled at build time, on a thread pool */
  OCL_DEVICE_OTHER, /* accelerators and simulators */
} OclDeviceKind;

/* How a device is driven. */
typedef enum
{
  OCL_API_OPENCL,
  OCL_API_NATIVE,
  OCL_API_CUDA,
} OclApi;

/* The set of kernels that a plan draws on. Every family may also use the portable kernels. */
typedef enum
{
  OCL_FAMILY_PORTABLE, /* NAME.cl */
  OCL_FAMILY_CPU, /* NAME.cpu.cl */
  OCL_FAMILY_GPU, /* NAME.gpu.cl */
} OclFamily;

#define OCL_N_FAMILIES 3

/* Immutable. Limits are those in force, after GST_OCLVISION_LIMITS. */
typedef struct
{
  OclDeviceKind kind;
  gchar *name;
  gchar *vendor;
  gchar *platform;
  gchar *driver;
  guint version; /* of OpenCL C, as 110, 120, ... */
  gboolean embedded; /* the embedded profile */
  gboolean unified_memory; /* device memory is the host's */
  gboolean wraps_host_memory; /* ocl_buffer_wrap() takes any of the host's addresses */
  gboolean has_half; /* `half` arithmetic builds */
  gboolean many_registers; /* a work-item may hold over 200 floats at little cost; else about 100 */
  gboolean cheap_launches; /* those of a command list cost the host next to nothing */
  guint nvidia_capability; /* 90 for compute capability 9.0; 0 where inline PTX does not build */
  guint compute_units;
  guint vector_width; /* floats in a CPU's register: 4, 8 or 16. OCL_VECTOR_WIDTH in kernels. */
  gsize max_group_size;
  gsize max_argument_bytes;
  guint64 global_memory;
  guint64 max_allocation;
  guint64 local_memory;
  guint64 constant_memory;
  OclApi api;
  gpointer handle; /* tells devices apart: the cl_device_id on OpenCL, and NULL on `native` */
  gint cuda_device; /* the CUdevice on CUDA */
} OclDevice;

#define OCL_POCL_PLATFORM "Portable Computing Language"
#define OCL_CUDA_PLATFORM "CUDA driver API"

/* What the backends found on this machine. device-list.h makes and searches it. */
typedef struct
{
  /* OclDevice, in the order that `device=N` counts: OpenCL's, `native`, then CUDA's */
  GPtrArray *devices;
  guint n_drivers; /* registered with the loader, working or not; counted only if there is no GPU */
  guint n_platforms;
  GPtrArray *empty_platforms; /* the names of those that list no device */
  GPtrArray *faults; /* sentences on drivers, platforms and devices that did not answer */
  gchar *forbidden_gpu; /* a GPU's device node that this user may not open, or NULL */
  gchar *cuda_absence; /* why CUDA is not on this machine, as a clause, or NULL */
  gboolean is_forked; /* from a process that had used OpenCL, so no driver was asked */
} OclDeviceList;

OclDevice *ocl_device_copy (const OclDevice *device);
void ocl_device_free (OclDevice *device);

/* Lowers max_group_size where a driver is known to report more than its kernels get. */
void ocl_device_correct_group_size (OclDevice *device);

/* The family that suits @device best. */
OclFamily ocl_device_get_family (const OclDevice *device);

/* Whether @device is Mesa's software renderer, which may also pose as a GPU. */
gboolean ocl_device_is_llvmpipe (const OclDevice *device);

/* Whether `mma.sync` on halves runs on tensor cores. */
gboolean ocl_device_has_tensor_cores (const OclDevice *device);

/* Whether @device can build the GPU program @name with @defines. CUDA has only the variants that
 * were compiled with the plugin, so a method that could ask for others asks this first. */
gboolean ocl_device_has_variant (const OclDevice *device, const gchar *name, const gchar *defines);

/* The word by which the `device` property asks for such a device. */
const gchar *ocl_device_get_kind_name (const OclDevice *device);
const gchar *ocl_family_get_name (OclFamily family);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclDevice, ocl_device_free)
