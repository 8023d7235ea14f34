/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An in-order command queue that notices a failed command and waits without spinning. */
#include "ocl/runtime/opencl/session.h"
#include "ocl/runtime/waiter.h"

/* How far the wait for the queued commands has come. */
typedef enum
{
  WAIT_OPEN,
  WAIT_SEALED, /* the last command has an event, and all are flushed */
  WAIT_OVER,
} Wait;

struct _OclQueue
{
  OclSession *session;
  cl_command_queue handle;
  gboolean profile;
  gboolean polls; /* as a GPU's driver spins in clFinish() */
  /* Only an event tells of a command that fails later. On NVIDIA an event per launch costs time and
   * tells nothing more, as a failure there fails every later command too. */
  gboolean watches_launches;

  GPtrArray *events; /* of the unfinished commands that have one */
  gboolean busy;
  gboolean last_is_watched;
  Wait wait;

  OclWaiter waiter;
};

static void
release_event (gpointer event)
{
  clReleaseEvent (event);
}

/* CL_COMPLETE, a positive state before that, or the error of the command or of the question. */
static cl_int
get_state (cl_event event)
{
  cl_int state = CL_COMPLETE;
  cl_int status =
      clGetEventInfo (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof (state), &state, NULL);

  return status != CL_SUCCESS ? status : state;
}

static gboolean
is_done (gpointer event)
{
  return get_state (event) <= CL_COMPLETE;
}

OclQueue *
ocl_opencl_queue_new (OclSession *session, gboolean profile, GError **error)
{
  cl_int status;
  cl_command_queue handle = clCreateCommandQueue (
      session->context, session->device->handle, profile ? CL_QUEUE_PROFILING_ENABLE : 0, &status);

  if (!ocl_opencl_check (status, "clCreateCommandQueue", error))
    return NULL;

  OclQueue *queue = g_new0 (OclQueue, 1);
  queue->session = session;
  queue->handle = handle;
  queue->profile = profile;
  queue->polls = session->device->kind == OCL_DEVICE_GPU;
  queue->waiter = (OclWaiter){ is_done, .n_busy_queues = &session->n_busy_queues };
  queue->watches_launches = profile || session->device->nvidia_capability == 0;
  queue->events = g_ptr_array_new_with_free_func (release_event);
  return queue;
}

void
ocl_opencl_queue_free (OclQueue *queue)
{
  ocl_opencl_finish (queue, NULL, NULL);
  clReleaseCommandQueue (queue->handle);
  g_ptr_array_unref (queue->events);
  g_free (queue);
}

cl_command_queue
ocl_opencl_queue_get_handle (OclQueue *queue)
{
  return queue->handle;
}

OclSession *
ocl_opencl_queue_get_session (OclQueue *queue)
{
  return queue->session;
}

gboolean
ocl_opencl_queue_note (
    OclQueue *queue, cl_int status, const gchar *call, cl_event event, GError **error)
{
  if (!ocl_opencl_check (status, call, error))
    return FALSE;
  if (event != NULL)
    g_ptr_array_add (queue->events, event);
  queue->last_is_watched = event != NULL;
  queue->wait = WAIT_OPEN;
  if (!queue->busy)
    g_atomic_int_inc (&queue->session->n_busy_queues);
  queue->busy = TRUE;
  return TRUE;
}

static gboolean
enqueue_transfer (OclQueue *queue, const OclCommand *command, GError **error)
{
  cl_mem to = (cl_mem) command->to, from = (cl_mem) command->from;
  cl_event event = NULL;
  const gchar *call;
  cl_int status;

  if (command->kind == OCL_COMMAND_WRITE) {
    call = "clEnqueueWriteBuffer";
    status = clEnqueueWriteBuffer (queue->handle, to, CL_FALSE, command->to_offset, command->size,
        command->from_data, 0, NULL, &event);
  } else if (command->kind == OCL_COMMAND_READ) {
    call = "clEnqueueReadBuffer";
    status = clEnqueueReadBuffer (queue->handle, from, CL_FALSE, command->from_offset,
        command->size, command->to_data, 0, NULL, &event);
  } else {
    call = "clEnqueueCopyBuffer";
    status = clEnqueueCopyBuffer (queue->handle, from, to, command->from_offset, command->to_offset,
        command->size, 0, NULL, &event);
  }
  return ocl_opencl_queue_note (queue, status, call, event, error);
}

gboolean
ocl_opencl_prepare_launch (const OclLaunch *launch, gsize range[3], GError **error)
{
  cl_kernel kernel = (cl_kernel) launch->entry;

  for (guint i = 0; i < launch->n_args; i++) {
    const OclValue *arg = &launch->args[i];

    if ((launch->changed >> i & 1) != 0 &&
        !ocl_opencl_check (
            clSetKernelArg (kernel, i, arg->size, arg->data), "clSetKernelArg", error))
      return FALSE;
  }
  for (guint i = 0; i < 3; i++)
    range[i] = (launch->range[i] + launch->group[i] - 1) / launch->group[i] * launch->group[i];
  return TRUE;
}

static gboolean
enqueue_launch (OclQueue *queue, const OclLaunch *launch, GError **error)
{
  cl_event event = NULL;
  gsize range[3];

  if (!ocl_opencl_prepare_launch (launch, range, error))
    return FALSE;

  cl_int status = clEnqueueNDRangeKernel (queue->handle, (cl_kernel) launch->entry, 3, NULL, range,
      launch->group, 0, NULL, queue->watches_launches ? &event : NULL);
  return ocl_opencl_queue_note (queue, status, "clEnqueueNDRangeKernel", event, error);
}

guint
ocl_opencl_enqueue (OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error)
{
  for (guint i = 0; i < n_commands; i++) {
    gboolean queued = commands[i].kind == OCL_COMMAND_LAUNCH
        ? enqueue_launch (queue, &commands[i].launch, error)
        : enqueue_transfer (queue, &commands[i], error);
    if (!queued)
      return i;
  }
  return n_commands;
}

gboolean
ocl_opencl_flush (OclQueue *queue, GError **error)
{
  return !queue->busy || ocl_opencl_check (clFlush (queue->handle), "clFlush", error);
}

static gboolean
seal (OclQueue *queue, GError **error)
{
  if (!queue->busy || queue->wait != WAIT_OPEN)
    return TRUE;
  if (!queue->last_is_watched) {
    cl_event marker = NULL;
    cl_int status = clEnqueueMarker (queue->handle, &marker);
    if (!ocl_opencl_queue_note (queue, status, "clEnqueueMarker", marker, error))
      return FALSE;
  }
  if (!ocl_opencl_flush (queue, error))
    return FALSE;
  queue->wait = WAIT_SEALED;
  return TRUE;
}

/* After a failure, ocl_opencl_finish() tries again. */
void
ocl_opencl_seal (OclQueue *queue)
{
  seal (queue, NULL);
}

void
ocl_opencl_await (OclQueue *queue)
{
  if (!queue->busy || queue->wait != WAIT_SEALED)
    return;
  ocl_waiter_wait (&queue->waiter, queue->events->pdata[queue->events->len - 1]);
  queue->wait = WAIT_OVER;
}

static gboolean
wait_until_idle (OclQueue *queue, GError **error)
{
  if (queue->polls && !seal (queue, error))
    return FALSE;
  ocl_opencl_await (queue);
  return ocl_opencl_check (clFinish (queue->handle), "clFinish", error);
}

static guint64
get_duration (cl_event event)
{
  cl_ulong start = 0, end = 0;

  clGetEventProfilingInfo (event, CL_PROFILING_COMMAND_START, sizeof (start), &start, NULL);
  clGetEventProfilingInfo (event, CL_PROFILING_COMMAND_END, sizeof (end), &end, NULL);
  return start != 0 && end > start ? end - start : 0;
}

gboolean
ocl_opencl_finish (OclQueue *queue, GArray *times, GError **error)
{
  if (!queue->busy)
    return TRUE;

  gboolean sound = wait_until_idle (queue, error);

  /* Commands may still be using the caller's memory, so wait in whatever way is left. */
  if (!sound && clFinish (queue->handle) != CL_SUCCESS && queue->events->len > 0)
    clWaitForEvents (queue->events->len, (const cl_event *) queue->events->pdata);

  for (guint i = 0; sound && i < queue->events->len; i++) {
    cl_int state = get_state (queue->events->pdata[i]);
    sound = ocl_opencl_check (MIN (state, CL_COMPLETE), "a queued command", error);
    if (queue->profile && times != NULL) {
      guint64 duration = get_duration (queue->events->pdata[i]);
      g_array_append_val (times, duration);
    }
  }
  g_ptr_array_set_size (queue->events, 0);
  g_atomic_int_add (&queue->session->n_busy_queues, -1);
  queue->busy = FALSE;
  return sound;
}
