/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "tests/support/driver.h"

#include <dlfcn.h>

#include "ocl/base/lock.h"
#include "tests/support/spoil.h"

/* Fails a run of events: after @skip, the next @count. */
typedef struct
{
  guint skip, count;
} Run;

typedef struct
{
  const gchar *function;
  Run calls, commands;
  cl_int status;
  guint64 memory_limit;
  gboolean lazy;
  gsize buffer_limit, group_limit;
  const gchar *refused_text;
  gboolean corrupts;
  const gchar *gpu_version;
  gboolean hides_devices;
  guint n_calls, n_commands, n_faults;
  guint64 written_bytes;
} Script;

static GMutex lock;
static Script script;
static gint n_objects;
static guint64 memory_in_use;
static GHashTable *calls; /* function -> count */
static GHashTable *buffers; /* all that exist */
static GHashTable *sizes; /* buffer on the device -> size */
static GHashTable *doomed; /* buffers, programs and events that fail when they are used */
static GHashTable *doomed_arguments; /* kernel -> a bit for each argument that is such a buffer */

__attribute__ ((constructor)) static void
create_tables (void)
{
  calls = g_hash_table_new (g_str_hash, g_str_equal);
  buffers = g_hash_table_new (NULL, NULL);
  sizes = g_hash_table_new (NULL, NULL);
  doomed = g_hash_table_new (NULL, NULL);
  doomed_arguments = g_hash_table_new (NULL, NULL);
}

void
test_driver_reset (void)
{
  OCL_SCOPED_LOCK (&lock);
  script = (Script){ 0 };
  g_hash_table_remove_all (calls);
  test_spoil_reset ();
}

void
test_driver_fail_calls (const gchar *function, guint skip, guint count, cl_int status)
{
  OCL_SCOPED_LOCK (&lock);
  script.function = function;
  script.calls = (Run){ skip, count };
  script.status = status;
}

void
test_driver_fail_commands (guint skip, guint count)
{
  OCL_SCOPED_LOCK (&lock);
  script.commands = (Run){ skip, count };
}

void
test_driver_limit_memory (guint64 bytes, gboolean lazy)
{
  OCL_SCOPED_LOCK (&lock);
  script.memory_limit = MAX (bytes, 1);
  script.lazy = lazy;
}

void
test_driver_limit_buffers (gsize size)
{
  OCL_SCOPED_LOCK (&lock);
  script.buffer_limit = size;
}

void
test_driver_limit_groups (gsize size)
{
  OCL_SCOPED_LOCK (&lock);
  script.group_limit = size;
}

void
test_driver_refuse_programs (const gchar *text)
{
  OCL_SCOPED_LOCK (&lock);
  script.refused_text = text;
}

void
test_driver_corrupt_reads (void)
{
  OCL_SCOPED_LOCK (&lock);
  script.corrupts = TRUE;
}

void
test_driver_pose_as_gpu (const gchar *version)
{
  OCL_SCOPED_LOCK (&lock);
  script.gpu_version = version;
}

void
test_driver_hide_devices (void)
{
  OCL_SCOPED_LOCK (&lock);
  script.hides_devices = TRUE;
}

static Script
get_script (void)
{
  OCL_SCOPED_LOCK (&lock);
  return script;
}

guint
test_driver_count_calls (const gchar *function)
{
  OCL_SCOPED_LOCK (&lock);
  return function != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (calls, function))
                          : script.n_calls;
}

guint
test_driver_count_commands (void)
{
  return get_script ().n_commands;
}

guint
test_driver_count_faults (void)
{
  return get_script ().n_faults;
}

guint64
test_driver_count_written_bytes (void)
{
  return get_script ().written_bytes;
}

gint
test_driver_count_objects (void)
{
  return g_atomic_int_get (&n_objects);
}

static gboolean
is_due_locked (Run *run)
{
  if (run->skip > 0) {
    run->skip--;
    return FALSE;
  }
  if (run->count == 0)
    return FALSE;
  run->count--;
  script.n_faults++;
  return TRUE;
}

/* Counts a call, and returns the status that it is to fail with, or CL_SUCCESS. */
static cl_int
enter (const gchar *function)
{
  OCL_SCOPED_LOCK (&lock);
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (calls, function));

  g_hash_table_insert (calls, (gpointer) function, GUINT_TO_POINTER (count + 1));
  script.n_calls++;
  if (script.function != NULL && !g_str_equal (script.function, function))
    return CL_SUCCESS;
  return is_due_locked (&script.calls) ? script.status : CL_SUCCESS;
}

static cl_int
inject (cl_int status)
{
  OCL_SCOPED_LOCK (&lock);
  script.n_faults++;
  return status;
}

static void
doom (gpointer object)
{
  OCL_SCOPED_LOCK (&lock);
  g_hash_table_add (doomed, object);
}

static gboolean
is_doomed (gconstpointer object)
{
  OCL_SCOPED_LOCK (&lock);
  return g_hash_table_contains (doomed, object);
}

static gpointer
created (gpointer object)
{
  if (object != NULL)
    g_atomic_int_inc (&n_objects);
  return object;
}

static void
forget (gpointer object)
{
  OCL_SCOPED_LOCK (&lock);
  g_atomic_int_add (&n_objects, -1);
  memory_in_use -= GPOINTER_TO_SIZE (g_hash_table_lookup (sizes, object));
  test_spoil_forget (object);
  g_hash_table_remove (buffers, object);
  g_hash_table_remove (sizes, object);
  g_hash_table_remove (doomed, object);
  g_hash_table_remove (doomed_arguments, object);
}

/* The first lines of a function that returns a status, and of one that returns an object. */
#define ENTER() \
  G_STMT_START \
  { \
    cl_int fault = enter (__func__); \
    if (fault != CL_SUCCESS) \
      return fault; \
  } \
  G_STMT_END
#define ENTER_CREATING(status) \
  G_STMT_START \
  { \
    cl_int fault = enter (__func__); \
    if (fault != CL_SUCCESS) { \
      if ((status) != NULL) \
        *(status) = fault; \
      return NULL; \
    } \
  } \
  G_STMT_END

#define DEFINE_RELEASE(name, type) \
  cl_int name (type object) \
  { \
    cl_int fault = enter (#name); \
    forget (object); \
    cl_int status = REAL (name) (object); \
    return fault != CL_SUCCESS ? fault : status; \
  }

DEFINE_RELEASE (clReleaseCommandQueue, cl_command_queue)
DEFINE_RELEASE (clReleaseContext, cl_context)
DEFINE_RELEASE (clReleaseEvent, cl_event)
DEFINE_RELEASE (clReleaseKernel, cl_kernel)
DEFINE_RELEASE (clReleaseMemObject, cl_mem)
DEFINE_RELEASE (clReleaseProgram, cl_program)

#define DEFINE_QUESTION(name, type) \
  cl_int name (type object, cl_uint what, size_t room, void *value, size_t *size) \
  { \
    ENTER (); \
    return REAL (name) (object, what, room, value, size); \
  }

DEFINE_QUESTION (clGetContextInfo, cl_context)
DEFINE_QUESTION (clGetEventProfilingInfo, cl_event)
DEFINE_QUESTION (clGetPlatformInfo, cl_platform_id)
DEFINE_QUESTION (clGetProgramInfo, cl_program)

cl_int
clGetPlatformIDs (cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
  ENTER ();
  return REAL (clGetPlatformIDs) (room, platforms, count);
}

cl_int
clGetDeviceIDs (
    cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count)
{
  ENTER ();
  if (get_script ().hides_devices)
    return CL_DEVICE_NOT_FOUND;
  return REAL (clGetDeviceIDs) (platform, type, room, ids, count);
}

static cl_int
answer (gconstpointer data, size_t length, size_t room, void *value, size_t *size)
{
  if (value != NULL && room < length)
    return CL_INVALID_VALUE;
  if (value != NULL)
    memcpy (value, data, length);
  if (size != NULL)
    *size = length;
  return CL_SUCCESS;
}

cl_int
clGetDeviceInfo (cl_device_id id, cl_device_info what, size_t room, void *value, size_t *size)
{
  static const cl_device_type type = CL_DEVICE_TYPE_GPU;
  static const cl_bool unified = CL_FALSE;
  const gchar *version = get_script ().gpu_version;

  ENTER ();
  switch (version != NULL ? what : 0) {
    case CL_DEVICE_TYPE:
      return answer (&type, sizeof (type), room, value, size);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return answer (&unified, sizeof (unified), room, value, size);
    case CL_DEVICE_NAME:
      return answer ("Mock GPU", sizeof ("Mock GPU"), room, value, size);
    case CL_DRIVER_VERSION:
      return answer (version, strlen (version) + 1, room, value, size);
    default:
      return REAL (clGetDeviceInfo) (id, what, room, value, size);
  }
}

cl_context
clCreateContext (const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
    void (CL_CALLBACK *notify) (const char *, const void *, size_t, void *), void *data,
    cl_int *status)
{
  ENTER_CREATING (status);
  return created (REAL (clCreateContext) (properties, count, ids, notify, data, status));
}

cl_int
clRetainContext (cl_context context)
{
  ENTER ();
  return REAL (clRetainContext) (created (context));
}

cl_command_queue
clCreateCommandQueue (
    cl_context context, cl_device_id id, cl_command_queue_properties properties, cl_int *status)
{
  ENTER_CREATING (status);
  return created (REAL (clCreateCommandQueue) (context, id, properties, status));
}

cl_mem
clCreateBuffer (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
  gsize limit = get_script ().buffer_limit;

  ENTER_CREATING (status);
  if (limit != 0 && size > limit) {
    *status = inject (CL_OUT_OF_HOST_MEMORY);
    return NULL;
  }

  cl_mem memory = created (REAL (clCreateBuffer) (context, flags, size, host, status));

  g_mutex_lock (&lock);
  g_hash_table_add (buffers, memory);
  g_mutex_unlock (&lock);
  if (memory == NULL || (flags & CL_MEM_ALLOC_HOST_PTR) != 0)
    return memory;

  g_mutex_lock (&lock);
  gboolean fits = script.memory_limit == 0 || memory_in_use + size <= script.memory_limit;
  gboolean lazy = script.lazy;
  if (fits) {
    memory_in_use += size;
    g_hash_table_insert (sizes, memory, GSIZE_TO_POINTER (size));
  }
  g_mutex_unlock (&lock);

  if (!fits && lazy) {
    doom (memory);
  } else if (!fits) {
    forget (memory);
    REAL (clReleaseMemObject) (g_steal_pointer (&memory));
    *status = inject (CL_MEM_OBJECT_ALLOCATION_FAILURE);
  }
  return memory;
}

cl_program
clCreateProgramWithSource (
    cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status)
{
  const gchar *refused = get_script ().refused_text;

  ENTER_CREATING (status);
  if (refused != NULL && strstr (texts[0], refused) != NULL) {
    static const char *broken = "#error this compiler refuses the program";
    inject (CL_BUILD_PROGRAM_FAILURE);
    return created (REAL (clCreateProgramWithSource) (context, 1, &broken, NULL, status));
  }
  return created (REAL (clCreateProgramWithSource) (context, count, texts, lengths, status));
}

cl_program
clCreateProgramWithBinary (cl_context context, cl_uint count, const cl_device_id *ids,
    const size_t *lengths, const unsigned char **binaries, cl_int *statuses, cl_int *status)
{
  ENTER_CREATING (status);
  if (get_script ().refused_text != NULL || test_spoil_is_scripted ()) {
    *status = CL_INVALID_BINARY;
    return NULL;
  }
  return created (
      REAL (clCreateProgramWithBinary) (context, count, ids, lengths, binaries, statuses, status));
}

cl_int
clBuildProgram (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
    void (CL_CALLBACK *notify) (cl_program, void *), void *data)
{
  ENTER ();
  return REAL (clBuildProgram) (program, count, ids, options, notify, data);
}

cl_int
clGetProgramBuildInfo (cl_program program, cl_device_id id, cl_program_build_info what, size_t room,
    void *value, size_t *size)
{
  ENTER ();
  return REAL (clGetProgramBuildInfo) (program, id, what, room, value, size);
}

cl_kernel
clCreateKernel (cl_program program, const char *name, cl_int *status)
{
  ENTER_CREATING (status);
  return created (REAL (clCreateKernel) (program, name, status));
}

cl_int
clGetKernelWorkGroupInfo (cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info what,
    size_t room, void *value, size_t *size)
{
  ENTER ();
  return REAL (clGetKernelWorkGroupInfo) (kernel, id, what, room, value, size);
}

cl_int
clSetKernelArg (cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
  gpointer object = NULL;

  ENTER ();
  if (size == sizeof (cl_mem) && value != NULL)
    memcpy (&object, value, sizeof (object));

  g_mutex_lock (&lock);
  guint bits = GPOINTER_TO_UINT (g_hash_table_lookup (doomed_arguments, kernel)) & ~(1u << index);
  bits |= g_hash_table_contains (doomed, object) ? 1u << index : 0;
  g_hash_table_insert (doomed_arguments, kernel, GUINT_TO_POINTER (bits));
  test_spoil_note_argument (kernel, index, g_hash_table_contains (buffers, object) ? object : NULL);
  g_mutex_unlock (&lock);
  return REAL (clSetKernelArg) (kernel, index, size, value);
}

/* TRUE if this command is one that is accepted and then fails. A marker then takes its place. */
static gboolean
swallow_command (cl_command_queue queue, cl_event *event)
{
  g_mutex_lock (&lock);
  script.n_commands++;
  gboolean due = is_due_locked (&script.commands);
  g_mutex_unlock (&lock);

  if (due && event != NULL && REAL (clEnqueueMarker) (queue, event) == CL_SUCCESS)
    doom (created (*event));
  return due;
}

static cl_int
queued (cl_int status, cl_event *event)
{
  if (status == CL_SUCCESS && event != NULL)
    created (*event);
  return status;
}

cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint rank,
    const size_t *offset, const size_t *range, const size_t *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  gsize limit = get_script ().group_limit, items = 1;

  ENTER ();
  for (guint i = 0; group != NULL && i < rank; i++)
    items *= group[i];
  if (limit != 0 && items > limit)
    return inject (CL_INVALID_WORK_GROUP_SIZE);

  g_mutex_lock (&lock);
  gboolean has_no_room = g_hash_table_lookup (doomed_arguments, kernel) != NULL;
  g_mutex_unlock (&lock);
  if (has_no_room)
    return inject (CL_MEM_OBJECT_ALLOCATION_FAILURE);
  if (swallow_command (queue, event))
    return CL_SUCCESS;

  TestLaunch *spoilt = test_spoil_begin (queue, kernel);
  cl_int status = REAL (clEnqueueNDRangeKernel) (
      queue, kernel, rank, offset, range, group, n_waits, waits, event);
  if (spoilt != NULL)
    test_spoil_end (spoilt);
  return queued (status, event);
}

cl_int
clEnqueueWriteBuffer (cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
    size_t size, const void *data, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  ENTER ();
  if (swallow_command (queue, event))
    return CL_SUCCESS;
  g_mutex_lock (&lock);
  script.written_bytes += size;
  g_mutex_unlock (&lock);
  return queued (REAL (clEnqueueWriteBuffer) (
                     queue, memory, blocking, offset, size, data, n_waits, waits, event),
      event);
}

cl_int
clEnqueueReadBuffer (cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
    size_t size, void *data, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  ENTER ();
  if (swallow_command (queue, event))
    return CL_SUCCESS;
  if (get_script ().corrupts) {
    memset (data, 0x42, size);
    return queued (REAL (clEnqueueMarker) (queue, event), event);
  }
  return queued (REAL (clEnqueueReadBuffer) (
                     queue, memory, blocking, offset, size, data, n_waits, waits, event),
      event);
}

cl_int
clEnqueueCopyBuffer (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
    size_t to_offset, size_t size, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  ENTER ();
  if (swallow_command (queue, event))
    return CL_SUCCESS;
  return queued (REAL (clEnqueueCopyBuffer) (
                     queue, from, to, from_offset, to_offset, size, n_waits, waits, event),
      event);
}

void *
clEnqueueMapBuffer (cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
    size_t offset, size_t size, cl_uint n_waits, const cl_event *waits, cl_event *event,
    cl_int *status)
{
  ENTER_CREATING (status);
  return REAL (clEnqueueMapBuffer) (
      queue, memory, blocking, flags, offset, size, n_waits, waits, event, status);
}

cl_int
clEnqueueUnmapMemObject (cl_command_queue queue, cl_mem memory, void *data, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  cl_int fault = enter (__func__);
  cl_int status = REAL (clEnqueueUnmapMemObject) (queue, memory, data, n_waits, waits, event);

  return fault != CL_SUCCESS ? fault : status;
}

cl_int
clEnqueueMarker (cl_command_queue queue, cl_event *event)
{
  ENTER ();
  return queued (REAL (clEnqueueMarker) (queue, event), event);
}

cl_int
clGetEventInfo (cl_event event, cl_event_info what, size_t room, void *value, size_t *size)
{
  static const cl_int failed = CL_OUT_OF_RESOURCES;

  ENTER ();
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && is_doomed (event))
    return answer (&failed, sizeof (failed), room, value, size);
  return REAL (clGetEventInfo) (event, what, room, value, size);
}

cl_int
clFlush (cl_command_queue queue)
{
  ENTER ();
  return REAL (clFlush) (queue);
}

cl_int
clFinish (cl_command_queue queue)
{
  ENTER ();
  return REAL (clFinish) (queue);
}

cl_int
clWaitForEvents (cl_uint count, const cl_event *events)
{
  ENTER ();
  return REAL (clWaitForEvents) (count, events);
}
