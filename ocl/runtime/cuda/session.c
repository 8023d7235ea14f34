/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/cuda/session.h"

void
ocl_cuda_leave (const gboolean *has_entered)
{
  CUcontext context;

  if (*has_entered)
    ocl_cuda.cuCtxPopCurrent (&context);
}

/* Whether @result is that of a kernel which faulted or hung. The driver then gives it for every
 * call of the process, on new contexts too. */
static gboolean
is_sticky (CUresult result)
{
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
      (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

/* It is not the device's primary context, whose flags are the application's to set. A decoder that
 * is lent this one waits without spinning too. */
static OclSession *
session_open (const OclDevice *device, gpointer foreign, GError **error)
{
  g_autoptr (GError) failure = NULL;
  CUcontext context;
  CUresult result =
      ocl_cuda.cuCtxCreate (&context, CU_CTX_SCHED_BLOCKING_SYNC, device->cuda_device);

  if (!ocl_cuda_check (result, "cuCtxCreate", &failure)) {
    g_set_error (error, OCL_ERROR, is_sticky (result) ? OCL_ERROR_UNFIT : failure->code,
        "Device '%s' cannot be opened: %s%s", device->name, failure->message,
        is_sticky (result) ? ". After such a fault, CUDA works again only in a new process" : "");
    return NULL;
  }
  ocl_cuda.cuCtxPopCurrent (&context);

  OclSession *session = g_new0 (OclSession, 1);
  session->device = device;
  session->context = context;
  session->overlaps = device->nvidia_capability >= 90 && ocl_cuda.cuGraphAddDependencies != NULL;
  g_mutex_init (&session->service_lock);
  return session;
}

static void
session_close (OclSession *session)
{
  g_clear_pointer (&session->service, ocl_cuda_queue_free);
  ocl_cuda.cuCtxDestroy (session->context);
  g_mutex_clear (&session->service_lock);
  g_free (session);
}

static gpointer
get_session_handle (OclSession *session)
{
  return session->context;
}

/* The runtime hands this out as a cl_mem. */
static gpointer
get_memory_handle (OclMemory *memory)
{
  return NULL;
}

/* Every driver has graphs, and saying so has them tested. */
static gboolean
has_sequences (OclSession *session)
{
  return TRUE;
}

const OclBackend ocl_cuda_backend = {
  .open = session_open,
  .close = session_close,
  .get_session_handle = get_session_handle,
  .memory_new = ocl_cuda_memory_new,
  .memory_free = ocl_cuda_memory_free,
  .get_memory_handle = get_memory_handle,
  .memory_wrap = ocl_cuda_memory_wrap,
  .memory_unwrap = ocl_cuda_memory_free,
  .pin = ocl_cuda_pin,
  .unpin = ocl_cuda_unpin,
  .get_program_key = ocl_cuda_get_program_key,
  .program_new = ocl_cuda_program_new,
  .program_free = ocl_cuda_program_free,
  .entry_new = ocl_cuda_entry_new,
  .entry_free = ocl_cuda_entry_free,
  .queue_new = ocl_cuda_queue_new,
  .queue_free = ocl_cuda_queue_free,
  .enqueue = ocl_cuda_enqueue,
  .has_sequences = has_sequences,
  .sequence_new = ocl_cuda_sequence_new,
  .sequence_enqueue = ocl_cuda_sequence_enqueue,
  .sequence_free = ocl_cuda_sequence_free,
  .flush = ocl_cuda_flush,
  .finish = ocl_cuda_finish,
};
