/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/opencl/session.h"

static cl_context
create_context (const OclDevice *device, GError **error)
{
  cl_device_id id = device->handle;
  cl_platform_id platform;
  cl_int status =
      clGetDeviceInfo (id, CL_DEVICE_PLATFORM, sizeof (cl_platform_id), &platform, NULL);

  if (!ocl_opencl_check (status, "clGetDeviceInfo", error))
    return NULL;

  const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
    (cl_context_properties) platform, 0 };
  cl_context context = clCreateContext (properties, 1, &id, NULL, NULL, &status);
  return ocl_opencl_check (status, "clCreateContext", error) ? context : NULL;
}

static OclSession *
session_open (const OclDevice *device, gpointer foreign, GError **error)
{
  gsize max_group[16] = { 0 };
  cl_context context = NULL;
  cl_int status = clGetDeviceInfo (
      device->handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof (max_group), max_group, NULL);

  if (ocl_opencl_check (status, "clGetDeviceInfo", error)) {
    if (foreign == NULL)
      context = create_context (device, error);
    else if (ocl_opencl_check (clRetainContext (foreign), "clRetainContext", error))
      context = foreign;
  }
  if (context == NULL) {
    g_prefix_error (error, "Device '%s' cannot be opened: ", device->name);
    return NULL;
  }

  OclSession *session = g_new0 (OclSession, 1);
  session->device = device;
  session->context = context;
  session->cache_identity = ocl_opencl_get_cache_identity (device);
  memcpy (session->max_group, max_group, sizeof (session->max_group));
  session->command_buffers = ocl_opencl_find_command_buffers (device->handle);
  g_mutex_init (&session->service_lock);
  return session;
}

static void
session_close (OclSession *session)
{
  g_clear_pointer (&session->service, ocl_opencl_queue_free);
  g_clear_pointer (&session->clear, ocl_opencl_entry_free);
  g_clear_pointer (&session->service_program, ocl_opencl_program_free);
  clReleaseContext (session->context);
  g_mutex_clear (&session->service_lock);
  g_free (session->cache_identity);
  g_free (session->command_buffers);
  g_free (session);
}

static gpointer
get_session_handle (OclSession *session)
{
  return session->context;
}

static gpointer
get_memory_handle (OclMemory *memory)
{
  return memory;
}

const OclBackend ocl_opencl_backend = {
  .open = session_open,
  .close = session_close,
  .get_session_handle = get_session_handle,
  .memory_new = ocl_opencl_memory_new,
  .memory_free = ocl_opencl_memory_free,
  .get_memory_handle = get_memory_handle,
  .pin = ocl_opencl_pin,
  .unpin = ocl_opencl_unpin,
  .get_program_key = ocl_opencl_get_program_key,
  .program_new = ocl_opencl_program_new,
  .program_free = ocl_opencl_program_free,
  .entry_new = ocl_opencl_entry_new,
  .entry_free = ocl_opencl_entry_free,
  .queue_new = ocl_opencl_queue_new,
  .queue_free = ocl_opencl_queue_free,
  .enqueue = ocl_opencl_enqueue,
  .sequence_new = ocl_opencl_sequence_new,
  .sequence_enqueue = ocl_opencl_sequence_enqueue,
  .sequence_free = ocl_opencl_sequence_free,
  .has_sequences = ocl_opencl_has_sequences,
  .flush = ocl_opencl_flush,
  .seal = ocl_opencl_seal,
  .await = ocl_opencl_await,
  .finish = ocl_opencl_finish,
};
