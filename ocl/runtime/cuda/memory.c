/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory on the device, and page-locked memory of the host, which kernels can use as well. */
#include "ocl/base/lock.h"
#include "ocl/runtime/cuda/session.h"

static OclMemory *
allocate (OclSession *session, gsize size, gboolean on_host, GError **error)
{
  g_autofree OclMemory *memory = g_new0 (OclMemory, 1);
  OCL_CUDA_ENTER (session);

  memory->session = session;
  if (!on_host)
    return OCL_CUDA_TRY (error, cuMemAlloc, &memory->address, size) ? g_steal_pointer (&memory)
                                                                    : NULL;

  if (!OCL_CUDA_TRY (error, cuMemHostAlloc, &memory->host, size,
          CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
    return NULL;
  if (!OCL_CUDA_TRY (error, cuMemHostGetDevicePointer, &memory->address, memory->host, 0)) {
    ocl_cuda.cuMemFreeHost (memory->host);
    return NULL;
  }
  return g_steal_pointer (&memory);
}

static gboolean
fill_device (OclMemory *memory, gsize size, gconstpointer data, GError **error)
{
  OclSession *session = memory->session;

  OCL_SCOPED_LOCK (&session->service_lock);
  if (session->service == NULL)
    session->service = ocl_cuda_queue_new (session, FALSE, error);
  if (session->service == NULL)
    return FALSE;

  OCL_CUDA_ENTER (session);
  CUstream stream = ocl_cuda_queue_use (session->service);
  gboolean queued = data != NULL
      ? OCL_CUDA_TRY (error, cuMemcpyAsync, memory->address, (guintptr) data, size, stream)
      : OCL_CUDA_TRY (error, cuMemsetD8Async, memory->address, 0, size, stream);
  return ocl_cuda_finish (session->service, NULL, queued ? error : NULL) && queued;
}

OclMemory *
ocl_cuda_memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error)
{
  OclMemory *memory = allocate (session, size, host_backed, error);

  if (memory == NULL)
    return NULL;
  if (host_backed && data != NULL)
    memcpy (memory->host, data, size);
  else if (host_backed)
    memset (memory->host, 0, size);
  else if (!fill_device (memory, size, data, error))
    g_clear_pointer (&memory, ocl_cuda_memory_free);
  return memory;
}

OclMemory *
ocl_cuda_memory_wrap (OclSession *session, gpointer handle, gsize size, GError **error)
{
  OclMemory memory = { session, (guintptr) handle, .is_foreign = TRUE };

  return g_memdup2 (&memory, sizeof (memory));
}

void
ocl_cuda_memory_free (OclMemory *memory)
{
  if (!memory->is_foreign) {
    OCL_CUDA_ENTER (memory->session);

    if (memory->host != NULL)
      ocl_cuda.cuMemFreeHost (memory->host);
    else
      ocl_cuda.cuMemFree (memory->address);
  }
  g_free (memory);
}

OclMemory *
ocl_cuda_pin (OclSession *session, gsize size, gpointer *data)
{
  OclMemory *memory = allocate (session, size, TRUE, NULL);

  if (memory != NULL)
    *data = memory->host;
  return memory;
}

void
ocl_cuda_unpin (OclSession *session, OclMemory *memory, gpointer data)
{
  ocl_cuda_memory_free (memory);
}
