/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks the driver what GPUs there are and what they can do. */
#include "ocl/runtime/cuda/session.h"

#define MAX_DEVICES 64

/* That of build-aux/ptx.py: Maxwell. */
#define OLDEST_CAPABILITY 50

#define MAX_ARGUMENT_BYTES 4096

/* Their addresses are the devices' handles. */
static gchar identities[MAX_DEVICES];

/* Asks about one device, and keeps the first failure. */
typedef struct
{
  CUdevice id;
  GError *failure;
} Query;

static guint
ask (Query *query, gint attribute)
{
  gint value = 0;

  if (query->failure == NULL)
    OCL_CUDA_TRY (&query->failure, cuDeviceGetAttribute, &value, attribute, query->id);
  return MAX (value, 0);
}

static OclDevice *
describe (guint ordinal, GError **error)
{
  g_autoptr (OclDevice) device = g_new0 (OclDevice, 1);
  gchar name[256] = "";
  gsize memory = 0;
  Query query = { 0 };

  if (!OCL_CUDA_TRY (error, cuDeviceGet, &query.id, (gint) ordinal) ||
      !OCL_CUDA_TRY (error, cuDeviceGetName, name, sizeof (name) - 1, query.id) ||
      !OCL_CUDA_TRY (error, cuDeviceTotalMem, &memory, query.id))
    return NULL;

  device->kind = OCL_DEVICE_GPU;
  device->api = OCL_API_CUDA;
  device->handle = &identities[ordinal];
  device->cuda_device = query.id;
  device->name = g_utf8_make_valid (g_strstrip (name), -1);
  device->vendor = g_strdup ("NVIDIA Corporation");
  device->platform = g_strdup (OCL_CUDA_PLATFORM);
  device->driver = g_strdup (ocl_cuda.version);
  device->version = 120;
  device->vector_width = 4;
  device->many_registers = TRUE;
  device->cheap_launches = TRUE;
  device->max_argument_bytes = MAX_ARGUMENT_BYTES;
  device->global_memory = device->max_allocation = memory;
  device->unified_memory = ask (&query, CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  device->compute_units = ask (&query, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device->max_group_size = ask (&query, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  device->local_memory = ask (&query, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  device->constant_memory = ask (&query, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  device->nvidia_capability = ask (&query, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10;
  device->nvidia_capability += ask (&query, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device->has_half = device->nvidia_capability >= 70;

  if (query.failure != NULL) {
    g_propagate_error (error, query.failure);
    return NULL;
  }
  if (device->nvidia_capability < OLDEST_CAPABILITY) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_DEVICE,
        "'%s' has compute capability %u.%u, and the least is 5.0", device->name,
        device->nvidia_capability / 10, device->nvidia_capability % 10);
    return NULL;
  }
  return g_steal_pointer (&device);
}

void
ocl_cuda_list_devices (OclDeviceList *list)
{
  g_autoptr (GError) error = NULL;
  gint count = 0;

  if (!ocl_cuda_load_driver (&error)) {
    if (error->code == OCL_ERROR_NO_DEVICE)
      list->cuda_absence = g_strdup (error->message);
    else
      g_ptr_array_add (list->faults, g_strdup (error->message));
    return;
  }
  if (!OCL_CUDA_TRY (&error, cuDeviceGetCount, &count)) {
    g_ptr_array_add (
        list->faults, g_strdup_printf ("CUDA cannot list its devices: %s.", error->message));
    return;
  }

  for (gint i = 0; i < MIN (count, MAX_DEVICES); i++) {
    OclDevice *device = describe (i, &error);

    if (device != NULL) {
      g_ptr_array_add (list->devices, device);
    } else {
      g_ptr_array_add (
          list->faults, g_strdup_printf ("CUDA device %d cannot be used: %s.", i, error->message));
      g_clear_error (&error);
    }
  }
}
