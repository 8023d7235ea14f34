/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA stream that waits without spinning.
 *
 * The driver would also spin through a read into pageable memory, until all earlier work is done.
 * So such reads go to page-locked memory of the queue's own, and on from there after the wait. */
#include "ocl/runtime/cuda/session.h"
#include "ocl/runtime/waiter.h"

/* A net's results take a few kilobytes. A read past the upper bound keeps the host busy for so long
 * that it may as well be direct. */
#define MIN_STAGING ((gsize) 64 << 10)
#define MAX_STAGING ((gsize) 4 << 20)

/* A read that is on its way through the staging memory. */
typedef struct
{
  guint8 *data;
  gsize offset, size;
} StagedRead;

struct _OclQueue
{
  OclSession *session;
  CUstream stream;
  CUevent done;
  gboolean busy;
  OclWaiter waiter;
  CUresult state; /* of @done, when it was last asked */

  guint8 *staging;
  gsize staging_size, staged_bytes;
  GArray *staged; /* StagedRead */

  /* NULL unless profiling. Each command takes the next two events, and they are used again. */
  GPtrArray *clocks;
  guint n_timed;
};

static void
destroy_event (gpointer event)
{
  ocl_cuda.cuEventDestroy (event);
}

static gboolean
is_done (gpointer data)
{
  OclQueue *queue = data;

  queue->state = ocl_cuda.cuEventQuery (queue->done);
  return queue->state != CUDA_ERROR_NOT_READY;
}

static void
block (gpointer data)
{
  OclQueue *queue = data;

  queue->state = ocl_cuda.cuEventSynchronize (queue->done);
}

OclQueue *
ocl_cuda_queue_new (OclSession *session, gboolean profile, GError **error)
{
  OclQueue *queue = g_new0 (OclQueue, 1);
  OCL_CUDA_ENTER (session);

  queue->session = session;
  queue->waiter = (OclWaiter){ is_done, block, &session->n_busy_queues };
  queue->staged = g_array_new (FALSE, FALSE, sizeof (StagedRead));
  queue->clocks = profile ? g_ptr_array_new_with_free_func (destroy_event) : NULL;
  /* Non-blocking, or it would wait for a decoder's work on the default stream. */
  if (!OCL_CUDA_TRY (error, cuStreamCreate, &queue->stream, CU_STREAM_NON_BLOCKING) ||
      !OCL_CUDA_TRY (
          error, cuEventCreate, &queue->done, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
    g_clear_pointer (&queue, ocl_cuda_queue_free);
  return queue;
}

void
ocl_cuda_queue_free (OclQueue *queue)
{
  OCL_CUDA_ENTER (queue->session);

  ocl_cuda_finish (queue, NULL, NULL);
  g_clear_pointer (&queue->clocks, g_ptr_array_unref);
  g_clear_pointer (&queue->done, destroy_event);
  if (queue->staging != NULL)
    ocl_cuda.cuMemFreeHost (queue->staging);
  if (queue->stream != NULL)
    ocl_cuda.cuStreamDestroy (queue->stream);
  g_array_unref (queue->staged);
  g_free (queue);
}

OclSession *
ocl_cuda_queue_get_session (OclQueue *queue)
{
  return queue->session;
}

CUstream
ocl_cuda_queue_use (OclQueue *queue)
{
  if (!queue->busy)
    g_atomic_int_inc (&queue->session->n_busy_queues);
  queue->busy = TRUE;
  return queue->stream;
}

/* Waits for all that is queued, and delivers the staged reads. */
static gboolean
drain (OclQueue *queue, GError **error)
{
  gboolean sound = OCL_CUDA_TRY (error, cuEventRecord, queue->done, queue->stream);

  if (sound) {
    ocl_waiter_wait (&queue->waiter, queue);
    sound = ocl_cuda_check (queue->state, "a queued command", error);
  }

  /* Commands may still be using the caller's memory, so wait in whatever way is left. */
  if (!sound)
    ocl_cuda.cuStreamSynchronize (queue->stream);

  for (guint i = 0; sound && i < queue->staged->len; i++) {
    const StagedRead *read = &g_array_index (queue->staged, StagedRead, i);

    memcpy (read->data, queue->staging + read->offset, read->size);
  }
  g_array_set_size (queue->staged, 0);
  queue->staged_bytes = 0;
  return sound;
}

static gboolean
is_pageable (gconstpointer data)
{
  gint attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  guint type = 0;

  ocl_cuda.cuPointerGetAttributes (1, &attribute, (gpointer[]){ &type }, (guintptr) data);
  return type == 0;
}

/* Replaces the idle staging memory with at least @size bytes, if the host has them. */
static void
grow_staging (OclQueue *queue, gsize size)
{
  gsize grown = MAX (queue->staging_size, MIN_STAGING);
  gpointer staging;

  while (grown < MIN (size, MAX_STAGING))
    grown *= 2;
  if (grown == queue->staging_size ||
      ocl_cuda.cuMemHostAlloc (&staging, grown, CU_MEMHOSTALLOC_PORTABLE) != CUDA_SUCCESS)
    return;
  if (queue->staging != NULL)
    ocl_cuda.cuMemFreeHost (queue->staging);
  queue->staging = staging;
  queue->staging_size = grown;
}

static gboolean
copy (OclQueue *queue, CUdeviceptr to, CUdeviceptr from, gsize size, GError **error)
{
  return OCL_CUDA_TRY (error, cuMemcpyAsync, to, from, size, ocl_cuda_queue_use (queue));
}

static gboolean
enqueue_read (OclQueue *queue, guint8 *data, CUdeviceptr from, gsize size, GError **error)
{
  gsize needed = queue->staged_bytes + size;

  if (!is_pageable (data))
    return copy (queue, (guintptr) data, from, size, error);

  if (needed > queue->staging_size) {
    if (!drain (queue, error))
      return FALSE;
    if (size <= MAX_STAGING)
      grow_staging (queue, needed);
    if (size > queue->staging_size)
      return copy (queue, (guintptr) data, from, size, error);
  }

  StagedRead read = { data, queue->staged_bytes, size };
  if (!copy (queue, (guintptr) (queue->staging + read.offset), from, size, error))
    return FALSE;
  g_array_append_val (queue->staged, read);
  queue->staged_bytes += size;
  return TRUE;
}

/* Whether an earlier read has yet to fill some of these bytes. */
static gboolean
is_awaited (const OclQueue *queue, gconstpointer data, gsize size)
{
  for (guint i = 0; i < queue->staged->len; i++) {
    const StagedRead *read = &g_array_index (queue->staged, StagedRead, i);

    if ((guintptr) data < (guintptr) read->data + read->size &&
        (guintptr) read->data < (guintptr) data + size)
      return TRUE;
  }
  return FALSE;
}

static gboolean
enqueue_launch (OclQueue *queue, const OclLaunch *launch, GError **error)
{
  OclCudaLaunch translated;
  const CUDA_KERNEL_NODE_PARAMS *params = &translated.params;

  ocl_cuda_launch_init (&translated, launch);
  for (; translated.band.first < params->grid[1]; translated.band.first += OCL_CUDA_MAX_BAND) {
    if (!OCL_CUDA_TRY (error, cuLaunchKernel, params->function, params->grid[0],
            MIN (params->grid[1] - translated.band.first, OCL_CUDA_MAX_BAND), params->grid[2],
            params->block[0], params->block[1], params->block[2], 0, ocl_cuda_queue_use (queue),
            params->arguments, NULL))
      return FALSE;
  }
  return TRUE;
}

static gboolean
enqueue_command (OclQueue *queue, const OclCommand *command, GError **error)
{
  CUdeviceptr to = command->to != NULL ? command->to->address + command->to_offset : 0;
  CUdeviceptr from = command->from != NULL ? command->from->address + command->from_offset : 0;

  switch (command->kind) {
    case OCL_COMMAND_WRITE:
      return (!is_awaited (queue, command->from_data, command->size) || drain (queue, error)) &&
          copy (queue, to, (guintptr) command->from_data, command->size, error);
    case OCL_COMMAND_READ:
      return enqueue_read (queue, command->to_data, from, command->size, error);
    case OCL_COMMAND_COPY:
      return copy (queue, to, from, command->size, error);
    default:
      return enqueue_launch (queue, &command->launch, error);
  }
}

static gboolean
record_clock (OclQueue *queue, guint index, GError **error)
{
  if (index == queue->clocks->len) {
    CUevent event;

    if (!OCL_CUDA_TRY (error, cuEventCreate, &event, 0))
      return FALSE;
    g_ptr_array_add (queue->clocks, event);
  }
  return OCL_CUDA_TRY (error, cuEventRecord, queue->clocks->pdata[index], queue->stream);
}

static gboolean
enqueue_timed (OclQueue *queue, const OclCommand *command, GError **error)
{
  if (!record_clock (queue, 2 * queue->n_timed, error) ||
      !enqueue_command (queue, command, error) ||
      !record_clock (queue, 2 * queue->n_timed + 1, error))
    return FALSE;
  queue->n_timed++;
  return TRUE;
}

guint
ocl_cuda_enqueue (OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error)
{
  OCL_CUDA_ENTER (queue->session);

  for (guint i = 0; i < n_commands; i++) {
    if (!(queue->clocks != NULL ? enqueue_timed : enqueue_command) (queue, &commands[i], error))
      return i;
  }
  return n_commands;
}

/* The driver starts on each command as it comes. */
gboolean
ocl_cuda_flush (OclQueue *queue, GError **error)
{
  return TRUE;
}

gboolean
ocl_cuda_finish (OclQueue *queue, GArray *times, GError **error)
{
  if (!queue->busy)
    return TRUE;

  OCL_CUDA_ENTER (queue->session);
  gboolean sound = drain (queue, error);

  for (gsize i = 0; sound && times != NULL && i < queue->n_timed; i++) {
    gfloat ms = 0;

    ocl_cuda.cuEventElapsedTime (&ms, queue->clocks->pdata[2 * i], queue->clocks->pdata[2 * i + 1]);
    guint64 nanoseconds = (guint64) (MAX (ms, 0) * 1e6);
    g_array_append_val (times, nanoseconds);
  }
  queue->n_timed = 0;
  queue->busy = FALSE;
  g_atomic_int_add (&queue->session->n_busy_queues, -1);
  return sound;
}
