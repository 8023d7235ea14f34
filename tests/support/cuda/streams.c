/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's memory, streams and events. */
#include <stdlib.h>

#include "tests/support/cuda/internal.h"

#define ALIGNMENT 256
#define UNSET_BYTE 0xa5

#define MEMORY_TYPE_HOST 1
#define MEMORY_TYPE_DEVICE 2

typedef struct
{
  guint8 *data;
  gsize size;
  guint type;
} Allocation;

struct CUstream_st
{
  CUcontext context;
  GQueue work;
};

struct CUevent_st
{
  guint flags;
  CUstream stream;
  guint n_queries; /* since it was recorded */
};

typedef struct
{
  gpointer to;
  gconstpointer from; /* NULL fills with @value */
  gsize size;
  guint8 value;
} Copy;

static GSList *allocations, *streams;

static gpointer
to_pointer (CUdeviceptr address)
{
  return (gpointer) (guintptr) address; /* NOLINT(performance-no-int-to-ptr) */
}

static Allocation *
find_allocation (CUdeviceptr address)
{
  for (GSList *link = allocations; link != NULL; link = link->next) {
    Allocation *allocation = link->data;

    if (address - (guintptr) allocation->data < allocation->size)
      return allocation;
  }
  return NULL;
}

gboolean
stand_in_is_mapped (CUdeviceptr address)
{
  return find_allocation (address) != NULL;
}

static CUresult
perform (Work work)
{
  if (test_cuda.ruin == CUDA_SUCCESS)
    test_cuda.ruin = work.run (work.data);
  work.free (work.data);
  return test_cuda.ruin;
}

static CUresult
drain (CUstream stream)
{
  for (Work *work; (work = g_queue_pop_head (&stream->work)) != NULL; g_free (work))
    perform (*work);
  return test_cuda.ruin;
}

CUresult
stand_in_queue (CUstream stream, Work work)
{
  if (stream == NULL)
    return perform (work);
  g_assert_true (stream->context == stand_in_get_context ());
  g_queue_push_tail (&stream->work, g_memdup2 (&work, sizeof (work)));
  return CUDA_SUCCESS;
}

static gpointer
allocate (gsize size, guint type)
{
  Allocation *allocation = stand_in_new (sizeof (Allocation));
  gpointer data = NULL;

  g_assert_cmpint (posix_memalign (&data, ALIGNMENT, size), ==, 0);
  *allocation = (Allocation){ memset (data, UNSET_BYTE, size), size, type };
  allocations = g_slist_prepend (allocations, allocation);
  return data;
}

/* The real driver too first waits for every stream. */
static CUresult
release (CUdeviceptr address, guint type)
{
  LOCK ();
  Allocation *allocation = find_allocation (address);

  g_assert_true (allocation != NULL && allocation->type == type && stand_in_get_context () != NULL);
  for (GSList *link = streams; link != NULL; link = link->next)
    drain (link->data);
  if (type == MEMORY_TYPE_DEVICE)
    test_cuda.room += allocation->size;
  allocations = g_slist_remove (allocations, allocation);
  free (allocation->data);
  return stand_in_free (allocation);
}

CUresult
cuMemAlloc_v2 (CUdeviceptr *address, gsize size)
{
  ENTER ();
  if (size > test_cuda.room)
    return CUDA_ERROR_OUT_OF_MEMORY;
  test_cuda.room -= size;
  *address = (guintptr) allocate (size, MEMORY_TYPE_DEVICE);
  return CUDA_SUCCESS;
}

CUresult
cuMemFree_v2 (CUdeviceptr address)
{
  return release (address, MEMORY_TYPE_DEVICE);
}

CUresult
cuMemHostAlloc (gpointer *data, gsize size, guint flags)
{
  ENTER ();
  *data = allocate (size, MEMORY_TYPE_HOST);
  return CUDA_SUCCESS;
}

CUresult
cuMemHostGetDevicePointer_v2 (CUdeviceptr *address, gpointer data, guint flags)
{
  ENTER ();
  *address = (guintptr) data;
  return CUDA_SUCCESS;
}

CUresult
cuMemFreeHost (gpointer data)
{
  return release ((guintptr) data, MEMORY_TYPE_HOST);
}

CUresult
cuPointerGetAttributes (guint count, gint *attributes, gpointer *values, CUdeviceptr address)
{
  ENTER_IF (FALSE);
  const Allocation *allocation = find_allocation (address);

  g_assert_true (count == 1 && attributes[0] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  *(guint *) values[0] = allocation != NULL ? allocation->type : 0;
  return CUDA_SUCCESS;
}

static CUresult
run_copy (gpointer data)
{
  const Copy *copy = data;

  if (copy->from != NULL)
    memmove (copy->to, copy->from, copy->size);
  else
    memset (copy->to, copy->value, copy->size);
  return CUDA_SUCCESS;
}

/* Pageable memory is read at once, and written before the call returns. */
CUresult
cuMemcpyAsync (CUdeviceptr to, CUdeviceptr from, gsize size, CUstream stream)
{
  ENTER ();
  gsize kept = stand_in_is_mapped (from) ? 0 : size;
  Copy *copy = g_malloc (sizeof (Copy) + kept);

  *copy = (Copy){ to_pointer (to), to_pointer (from), size };
  if (kept > 0)
    copy->from = memcpy (copy + 1, copy->from, kept);
  stand_in_queue (stream, (Work){ run_copy, g_free, copy });
  if (stream == NULL || stand_in_is_mapped (to))
    return CUDA_SUCCESS;
  test_cuda.n_spins += stream->work.length > 1;
  return drain (stream);
}

CUresult
cuMemsetD8Async (CUdeviceptr to, guint8 value, gsize size, CUstream stream)
{
  Copy fill = { to_pointer (to), NULL, size, value };

  ENTER ();
  return stand_in_queue (stream, (Work){ run_copy, g_free, g_memdup2 (&fill, sizeof (fill)) });
}

CUresult
cuStreamCreate (CUstream *stream, guint flags)
{
  ENTER ();
  *stream = stand_in_new (sizeof (**stream));
  (*stream)->context = stand_in_get_context ();
  streams = g_slist_prepend (streams, *stream);
  return CUDA_SUCCESS;
}

CUresult
cuStreamDestroy_v2 (CUstream stream)
{
  LOCK ();
  drain (stream);
  streams = g_slist_remove (streams, stream);
  return stand_in_free (stream);
}

CUresult
cuStreamSynchronize (CUstream stream)
{
  LOCK ();
  return stream != NULL ? drain (stream) : CUDA_SUCCESS;
}

CUresult
cuEventCreate (CUevent *event, guint flags)
{
  ENTER ();
  *event = stand_in_new (sizeof (**event));
  (*event)->flags = flags;
  return CUDA_SUCCESS;
}

CUresult
cuEventDestroy_v2 (CUevent event)
{
  return stand_in_free (event);
}

CUresult
cuEventRecord (CUevent event, CUstream stream)
{
  ENTER ();
  event->stream = stream;
  event->n_queries = 0;
  return CUDA_SUCCESS;
}

CUresult
cuEventQuery (CUevent event)
{
  ENTER ();
  test_cuda.n_queries++;
  if (test_cuda.is_slow || event->n_queries++ == 0)
    return CUDA_ERROR_NOT_READY;
  return cuStreamSynchronize (event->stream);
}

CUresult
cuEventSynchronize (CUevent event)
{
  ENTER ();
  test_cuda.n_blocks++;
  test_cuda.n_spins += (event->flags & CU_EVENT_BLOCKING_SYNC) == 0;
  return cuStreamSynchronize (event->stream);
}

CUresult
cuEventElapsedTime (gfloat *ms, CUevent start, CUevent end)
{
  ENTER ();
  g_assert_false ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING);
  *ms = 0.25f;
  return CUDA_SUCCESS;
}
