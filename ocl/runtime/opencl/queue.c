/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An in-order command queue that notices a failed command and waits without spinning. */
#include "ocl/runtime/opencl/session.h"

/* A GPU's driver spins in clFinish(), so we poll. A sleep overshoots by about the kernel's timer
 * slack of 50 us, which is much for a short frame; so we sleep until the work is nearly due, poll
 * closely for a moment, and if it is late go back to sleeping, ever longer. In microseconds: */
#define WAKE_MARGIN 120
#define CLOSE_POLLING 300
#define SHORTEST_SLEEP 20
#define LONGEST_SLEEP 1000
#define WAIT_HISTORY 8

/* Polling takes the driver's lock from those who are launching. So with more busy queues than one
 * pipeline has, waits are coarse. */
#define CROWD 3
#define CROWDED_SLEEP 1500

struct _OclQueue
{
  OclSession *session;
  cl_command_queue handle;
  gboolean profile;
  gboolean polls;
  /* Only an event tells of a command that fails later. On NVIDIA an event per launch costs time and
   * tells nothing more, as a failure there fails every later command too. */
  gboolean watches_launches;

  GPtrArray *events; /* of the unfinished commands that have one */
  gboolean busy;
  gboolean last_is_watched;

  gint64 waits[WAIT_HISTORY];
  guint n_waits;
};

static void
release_event (gpointer event)
{
  clReleaseEvent (event);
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

/* CL_COMPLETE, a positive state before that, or the error of the command or of the question. */
static cl_int
get_state (cl_event event)
{
  cl_int state = CL_COMPLETE;
  cl_int status =
      clGetEventInfo (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof (state), &state, NULL);

  return status != CL_SUCCESS ? status : state;
}

/* The shortest recent wait: sleeping for that long is rarely too long. */
static gint64
predict_wait (const OclQueue *queue)
{
  gint64 shortest = queue->waits[0];

  for (guint i = 1; i < WAIT_HISTORY; i++)
    shortest = MIN (shortest, queue->waits[i]);
  return shortest;
}

static void
poll_until_done (OclQueue *queue, cl_event event)
{
  gint64 start = g_get_monotonic_time ();
  gint64 due = MAX (predict_wait (queue) * 7 / 8 - WAKE_MARGIN, 0);
  gint64 busy_until = 0; /* a lower bound, so that oversleeping does not feed the next prediction */
  gint64 close_from = MAX (predict_wait (queue) - WAKE_MARGIN, 0);

  for (gint64 elapsed = 0; get_state (event) > CL_COMPLETE;) {
    busy_until = elapsed;
    if (elapsed < due)
      g_usleep (due - elapsed);
    else if (g_atomic_int_get (&queue->session->n_busy_queues) >= CROWD)
      g_usleep (CROWDED_SLEEP);
    else if (elapsed < close_from)
      g_usleep (CLAMP ((close_from - elapsed) / 2, SHORTEST_SLEEP, LONGEST_SLEEP));
    else if (elapsed < close_from + CLOSE_POLLING)
      g_thread_yield ();
    else
      g_usleep (CLAMP (elapsed / 32, SHORTEST_SLEEP, LONGEST_SLEEP));
    elapsed = g_get_monotonic_time () - start;
  }
  queue->waits[queue->n_waits++ % WAIT_HISTORY] = busy_until;
}

static gboolean
wait_until_idle (OclQueue *queue, GError **error)
{
  if (queue->polls) {
    if (!queue->last_is_watched) {
      cl_event marker = NULL;
      cl_int status = clEnqueueMarker (queue->handle, &marker);
      if (!ocl_opencl_queue_note (queue, status, "clEnqueueMarker", marker, error))
        return FALSE;
    }
    if (!ocl_opencl_flush (queue, error))
      return FALSE;
    poll_until_done (queue, queue->events->pdata[queue->events->len - 1]);
  }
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
