/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/native/native.h"

#include <time.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "config.h"
#include "ocl/base/error.h"
#include "ocl/base/host.h"
#include "ocl/base/log.h"
#include "ocl/base/workers.h"
#include "ocl/runtime/native/targets.h"

/* OclMemory is the memory itself, OclProgram an OclProgramSource and OclEntry an OclNativeFunc in
 * the embedded table. */
struct _OclSession
{
  OclNativeTarget target;
  OclWorkers *workers;
};

struct _OclQueue
{
  OclWorkers *workers;
  GArray *times; /* NULL unless profiling */
};

OclDevice *
ocl_native_device_new (void)
{
  OclNativeTarget target;

  if (!ocl_native_choose_target (G_MAXUINT, &target))
    return NULL;

  OclDevice *device = g_new0 (OclDevice, 1);
  device->kind = OCL_DEVICE_NATIVE;
  device->api = OCL_API_NATIVE;
  device->name = g_strdup_printf ("native CPU (%s)", target.name);
  device->vendor = g_strdup (PACKAGE);
  device->platform = g_strdup ("built in");
  device->driver = g_strdup (PACKAGE_VERSION);
  device->version = 120;
  device->unified_memory = device->wraps_host_memory = TRUE;
  device->compute_units = ocl_host_get_cpu_count (OCL_HOST_ROOT);
  device->vector_width = target.vector_width;
  device->max_group_size = 1;
  device->max_argument_bytes = 4096;
  device->global_memory = MIN (ocl_host_get_total_memory (), G_MAXSIZE);
  device->max_allocation = MIN (device->global_memory, G_MAXINT32); /* kernels index with int */
  return device;
}

static OclSession *
session_open (const OclDevice *device, gpointer foreign, GError **error)
{
  OclNativeTarget target;

  if (!ocl_native_choose_target (device->vector_width, &target) ||
      target.vector_width != device->vector_width) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "This build has no native kernels for vector-width=%u.", device->vector_width);
    return NULL;
  }

  OclSession *session = g_new (OclSession, 1);
  session->target = target;
  session->workers = ocl_workers_acquire (device->compute_units);
  return session;
}

static void
session_close (OclSession *session)
{
  ocl_workers_release (session->workers);
  g_free (session);
}

static gpointer
get_session_handle (OclSession *session)
{
  return NULL;
}

static OclMemory *
memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error)
{
  gpointer memory = ocl_host_allocate (size);

  if (memory == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_MEMORY_REFUSED, "the system refused the memory");
    return NULL;
  }
  ocl_workers_copy (session->workers, memory, data, size);
  return memory;
}

static void
memory_free (OclMemory *memory)
{
  ocl_host_release (memory);
}

static OclMemory *
memory_wrap (OclSession *session, gpointer handle, gsize size, GError **error)
{
  return handle;
}

static gpointer
get_memory_handle (OclMemory *memory)
{
  return NULL;
}

static OclProgram *
program_new (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error)
{
  if (source->family == OCL_FAMILY_GPU) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_BUILD, "GPU programs need an OpenCL driver");
    return NULL;
  }
  OCL_INFO (OCL_LOG_PROGRAM, "using the built-in %s for %s", source->name, session->target.name);
  return (OclProgram *) source;
}

static void
program_free (OclProgram *program)
{
}

static OclEntry *
entry_new (OclSession *session, OclProgram *program, const OclSignature *signature,
    OclEntryLimits *limits, GError **error)
{
  *limits = (OclEntryLimits){ .max_group = { 1, 1, 1 }, .max_group_size = 1 };
  return (OclEntry *) &signature->native[session->target.index];
}

static void
entry_free (OclEntry *entry)
{
}

static OclQueue *
queue_new (OclSession *session, gboolean profile, GError **error)
{
  OclQueue *queue = g_new (OclQueue, 1);

  queue->workers = session->workers;
  queue->times = profile ? g_array_new (FALSE, FALSE, sizeof (guint64)) : NULL;
  return queue;
}

static void
queue_free (OclQueue *queue)
{
  g_clear_pointer (&queue->times, g_array_unref);
  g_free (queue);
}

/* Nanoseconds, if the queue is profiling. */
static guint64
read_clock (const OclQueue *queue)
{
  struct timespec now;

  if (queue->times == NULL || clock_gettime (CLOCK_MONOTONIC, &now) != 0)
    return 0;
  return (guint64) now.tv_sec * 1000000000 + now.tv_nsec;
}

static void
book_time (OclQueue *queue, guint64 start)
{
  guint64 duration = read_clock (queue) - start;

  if (queue->times != NULL)
    g_array_append_val (queue->times, duration);
}

typedef struct
{
  OclNativeFunc func;
  gconstpointer args[OCL_MAX_PARAMETERS];
  guint32 width, height;
} Run;

/* Work-items are numbered along x first, and the kernel is called once for each row. */
static void
run_items (gconstpointer data, guint64 first, guint64 end)
{
  const Run *run = data;
  guint32 x = first % run->width;
  guint32 y = first / run->width % run->height;
  guint32 z = first / run->width / run->height;

#ifdef __x86_64__
  /* Denormals count as zero, as in the OpenCL builds: each one would cost about 150 cycles. */
  const guint flush_and_ignore_denormals = 0x8040;
  guint control = _mm_getcsr ();
  _mm_setcsr (control | flush_and_ignore_denormals);
#endif
  while (first < end) {
    guint32 count = MIN (run->width - x, end - first);

    run->func (run->args, x, x + count, y, z);
    first += count;
    x = 0;
    if (++y == run->height) {
      y = 0;
      z++;
    }
  }
#ifdef __x86_64__
  _mm_setcsr (control);
#endif
}

static void
run_launch (OclQueue *queue, const OclLaunch *launch)
{
  Run run = {
    .func = *(OclNativeFunc *) launch->entry, .width = launch->range[0], .height = launch->range[1]
  };

  for (guint i = 0; i < launch->n_args; i++)
    run.args[i] = launch->args[i].data;
  ocl_workers_run (
      queue->workers, run_items, &run, (guint64) run.width * run.height * launch->range[2]);
}

static void
run_transfer (OclQueue *queue, const OclCommand *command)
{
  gpointer to = command->kind == OCL_COMMAND_READ ? command->to_data
                                                  : (guint8 *) command->to + command->to_offset;
  gconstpointer from = command->kind == OCL_COMMAND_WRITE
      ? command->from_data
      : (guint8 *) command->from + command->from_offset;

  ocl_workers_copy (queue->workers, to, from, command->size);
}

/* The caller's thread is one of the workers, so commands run as they are queued. */
static guint
queue_enqueue (OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error)
{
  for (guint i = 0; i < n_commands; i++) {
    guint64 start = read_clock (queue);

    if (commands[i].kind == OCL_COMMAND_LAUNCH)
      run_launch (queue, &commands[i].launch);
    else
      run_transfer (queue, &commands[i]);
    book_time (queue, start);
  }
  return n_commands;
}

static gboolean
queue_flush (OclQueue *queue, GError **error)
{
  return TRUE;
}

static gboolean
queue_finish (OclQueue *queue, GArray *times, GError **error)
{
  if (queue->times != NULL) {
    g_array_append_vals (times, queue->times->data, queue->times->len);
    g_array_set_size (queue->times, 0);
  }
  return TRUE;
}

const OclBackend ocl_native_backend = {
  .open = session_open,
  .close = session_close,
  .get_session_handle = get_session_handle,
  .memory_new = memory_new,
  .memory_free = memory_free,
  .memory_wrap = memory_wrap,
  .get_memory_handle = get_memory_handle,
  .program_new = program_new,
  .program_free = program_free,
  .entry_new = entry_new,
  .entry_free = entry_free,
  .queue_new = queue_new,
  .queue_free = queue_free,
  .enqueue = queue_enqueue,
  .flush = queue_flush,
  .finish = queue_finish,
};
