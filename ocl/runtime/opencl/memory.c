/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers that are really there once they have been made, and page-locked host memory. */
#include "ocl/base/lock.h"
#include "ocl/runtime/opencl/session.h"

/* What one work-item clears: much on a CPU, where each is a group, and little on a GPU. */
#define CPU_CLEAR_CHUNK (256 * 1024)
#define GPU_CLEAR_CHUNK 1024
#define CLEAR_BLOCK 64

#define PROBE_BYTES 64

static gint n_frees; /* atomic */

static gboolean
prepare_queue (OclSession *session, GError **error)
{
  if (session->service == NULL)
    session->service = ocl_opencl_queue_new (session, FALSE, error);
  return session->service != NULL;
}

static gboolean
prepare_kernel (OclSession *session, GError **error)
{
  static const OclSignature signature = { .name = "clear" };
  const OclProgramSource *source = ocl_program_find ("runtime/service");
  OclEntryLimits limits;

  if (session->clear != NULL)
    return TRUE;

  if (session->service_program == NULL)
    session->service_program = ocl_opencl_program_new (session, source, NULL, error);
  if (session->service_program != NULL)
    session->clear =
        ocl_opencl_entry_new (session, session->service_program, &signature, &limits, error);
  return session->clear != NULL;
}

/* Fills the buffer and has a kernel use it, which is when a lazy driver finds out if it has room.
 */
static gboolean
commit (OclSession *session, OclMemory *memory, gsize size, gconstpointer data, GError **error)
{
  guint32 chunk = session->device->kind == OCL_DEVICE_GPU ? GPU_CLEAR_CHUNK : CPU_CLEAR_CHUNK;
  gsize cleared = data == NULL ? size : 0;
  guint32 blocks = cleared / CLEAR_BLOCK, rest = cleared % CLEAR_BLOCK;
  OclValue args[] = { { &memory, sizeof (cl_mem) }, { &blocks, sizeof (blocks) },
    { &rest, sizeof (rest) }, { &chunk, sizeof (chunk) } };
  const OclCommand commands[] = {
    { OCL_COMMAND_WRITE, .to = memory, .from_data = data, .size = size },
    { OCL_COMMAND_LAUNCH,
        .launch = { .entry = session->clear,
            .range = { cleared / chunk + 1, 1, 1 },
            .group = { 1, 1, 1 },
            .n_args = G_N_ELEMENTS (args),
            .args = args,
            .changed = OCL_ALL_ARGUMENTS } },
  };
  guint first = data != NULL ? 0 : 1, count = G_N_ELEMENTS (commands) - first;

  gboolean queued = ocl_opencl_enqueue (session->service, commands + first, count, error) == count;
  return ocl_opencl_finish (session->service, NULL, queued ? error : NULL) && queued;
}

static OclMemory *
create_committed (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error)
{
  cl_mem_flags flags = CL_MEM_READ_WRITE | (host_backed ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int status;
  OclMemory *memory = (OclMemory *) clCreateBuffer (session->context, flags, size, NULL, &status);

  if (!ocl_opencl_check (status, "clCreateBuffer", error))
    return NULL;
  if (!commit (session, memory, size, data, error))
    g_clear_pointer (&memory, ocl_opencl_memory_free);
  return memory;
}

/* Drivers say "out of resources" both when they are full and when the context is ruined, from any
 * call. One that is only full can still use a tiny buffer in the host's memory. */
static gboolean
is_only_full (OclSession *session)
{
  OclMemory *probe = create_committed (session, PROBE_BYTES, NULL, TRUE, NULL);

  if (probe != NULL)
    ocl_opencl_memory_free (probe);
  return probe != NULL;
}

OclMemory *
ocl_opencl_memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error)
{
  GError *failure = NULL;

  OCL_SCOPED_LOCK (&session->service_lock);
  if (!prepare_queue (session, &failure) || !prepare_kernel (session, &failure)) {
    if (failure->code != OCL_ERROR_BUILD && failure->code != OCL_ERROR_UNFIT &&
        failure->code != OCL_ERROR_NO_MEMORY)
      failure->code = OCL_ERROR_DEVICE_LOST;
    g_propagate_error (error, failure);
    return NULL;
  }

  OclMemory *memory = create_committed (session, size, data, host_backed, &failure);
  if (memory == NULL) {
    if (failure->code != OCL_ERROR_UNFIT)
      failure->code = is_only_full (session) ? OCL_ERROR_MEMORY_REFUSED : OCL_ERROR_DEVICE_LOST;
    g_propagate_error (error, failure);
  }
  return memory;
}

void
ocl_opencl_memory_free (OclMemory *memory)
{
  g_atomic_int_inc (&n_frees);
  clReleaseMemObject ((cl_mem) memory);
}

gint
ocl_opencl_count_frees (void)
{
  return g_atomic_int_get (&n_frees);
}

OclMemory *
ocl_opencl_pin (OclSession *session, gsize size, gpointer *data)
{
  cl_int status;

  OCL_SCOPED_LOCK (&session->service_lock);
  if (!prepare_queue (session, NULL))
    return NULL;

  cl_mem memory = clCreateBuffer (
      session->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
  if (status != CL_SUCCESS)
    return NULL;

  *data = clEnqueueMapBuffer (ocl_opencl_queue_get_handle (session->service), memory, CL_TRUE,
      CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
  if (status == CL_SUCCESS)
    return (OclMemory *) memory;
  clReleaseMemObject (memory);
  return NULL;
}

void
ocl_opencl_unpin (OclSession *session, OclMemory *memory, gpointer data)
{
  OCL_SCOPED_LOCK (&session->service_lock);
  cl_command_queue queue = ocl_opencl_queue_get_handle (session->service);

  if (clEnqueueUnmapMemObject (queue, (cl_mem) memory, data, 0, NULL, NULL) == CL_SUCCESS)
    clFinish (queue);
  clReleaseMemObject ((cl_mem) memory);
}
