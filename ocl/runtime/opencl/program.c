/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds programs, from the cache where it can, and makes their kernels. */
#include "ocl/base/host.h"
#include "ocl/base/log.h"
#include "ocl/runtime/cache.h"
#include "ocl/runtime/opencl/session.h"

/* Enough of a build log to show the first errors. */
#define MAX_LOG_BYTES 4000

/* What PoCL's compiler takes of the host at its first build, and keeps. */
#define POCL_COMPILER_BYTES ((guint64) 128 << 20)

struct _OclProgram
{
  cl_program handle;
  gchar *pending_key; /* the cache entry to write when the program is freed, or NULL */
};

static gchar *
make_options (const OclDevice *device, const gchar *defines)
{
  /* -w: drivers print their warnings. Denormals are slow on CPUs, and no result here needs them. */
  return g_strdup_printf ("-w -cl-denorms-are-zero -cl-std=CL%s -DOCL_VECTOR_WIDTH=%u %s",
      device->version < 120 ? "1.1" : "1.2", device->vector_width, defines != NULL ? defines : "");
}

static void
append_build_log (OclSession *session, cl_program program, GError *error)
{
  cl_device_id id = session->device->handle;
  gsize size = 0;

  if (clGetProgramBuildInfo (program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
    return;

  g_autofree gchar *log = g_try_malloc0 (size + 1);
  if (log == NULL ||
      clGetProgramBuildInfo (program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL) != CL_SUCCESS)
    return;

  log[MIN (size, MAX_LOG_BYTES)] = '\0';
  g_autofree gchar *text = g_utf8_make_valid (g_strstrip (log), -1);
  g_autofree gchar *summary = error->message;
  error->message = g_strdup_printf ("%s; the build log says:\n%s", summary, text);
}

/* Takes @program, and returns it if it builds. */
static cl_program
build (OclSession *session, cl_program program, const gchar *options, GError **error)
{
  cl_device_id id = session->device->handle;
  GError *failure = NULL;

  if (ocl_opencl_check (
          clBuildProgram (program, 1, &id, options, NULL, NULL), "clBuildProgram", &failure))
    return program;

  g_prefix_error (&failure, "the build failed: ");
  append_build_log (session, program, failure);
  g_propagate_error (error, failure);
  clReleaseProgram (program);
  return NULL;
}

static cl_program
load_cached (OclSession *session, const gchar *key, const gchar *options)
{
  g_autoptr (GBytes) entry = ocl_cache_load (key);
  cl_device_id id = session->device->handle;
  cl_int status;
  gsize size;

  if (entry == NULL)
    return NULL;

  const guchar *binary = g_bytes_get_data (entry, &size);
  cl_program program =
      clCreateProgramWithBinary (session->context, 1, &id, &size, &binary, NULL, &status);
  return status == CL_SUCCESS ? build (session, program, options, NULL) : NULL;
}

static void
store_cached (cl_program program, const gchar *key)
{
  gsize size = 0;

  /* In an application's context of several devices there is more than one size, and this fails. */
  if (!ocl_cache_is_writable () ||
      clGetProgramInfo (program, CL_PROGRAM_BINARY_SIZES, sizeof (size), &size, NULL) != CL_SUCCESS)
    return;

  g_autofree guchar *binary = g_try_malloc (size);
  if (binary != NULL &&
      clGetProgramInfo (program, CL_PROGRAM_BINARIES, sizeof (binary), &binary, NULL) == CL_SUCCESS)
    ocl_cache_store (key, binary, size);
}

static gboolean
is_pocl (const OclDevice *device)
{
  return g_str_equal (device->platform, OCL_POCL_PLATFORM);
}

static cl_program
compile (OclSession *session, const gchar *text, const gchar *options, GError **error)
{
  static gint pocl_has_compiled;
  guint64 claimed =
      is_pocl (session->device) && !g_atomic_int_get (&pocl_has_compiled) ? POCL_COMPILER_BYTES : 0;
  cl_int status;

  if (claimed > 0 && !ocl_host_claim (claimed, "PoCL's compiler", error))
    return NULL;

  cl_program program = clCreateProgramWithSource (session->context, 1, &text, NULL, &status);
  program = ocl_opencl_check (status, "clCreateProgramWithSource", error)
      ? build (session, program, options, error)
      : NULL;
  ocl_host_settle (claimed);
  if (claimed > 0)
    g_atomic_int_set (&pocl_has_compiled, TRUE);
  return program;
}

gchar *
ocl_opencl_get_program_key (
    OclSession *session, const OclProgramSource *source, const gchar *defines)
{
  g_autofree gchar *options = make_options (session->device, defines);

  return ocl_cache_make_key (session->cache_identity, options, source->source);
}

OclProgram *
ocl_opencl_program_new (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error)
{
  gint64 start = g_get_monotonic_time ();
  g_autofree gchar *options = make_options (session->device, defines);
  g_autofree gchar *key = ocl_opencl_get_program_key (session, source, defines);
  OclProgram program = { .handle = load_cached (session, key, options) };
  gboolean was_cached = program.handle != NULL;

  if (!was_cached) {
    /* Said beforehand too, for the log of a compiler that hangs or crashes. */
    OCL_DEBUG (OCL_LOG_PROGRAM, "building %s with %s", source->name, options);
    program.handle = compile (session, source->source, options, error);
    if (program.handle == NULL)
      return NULL;

    /* To hand out a binary, PoCL compiles every kernel once more, which would nearly double the
     * first start. At the end it delays no frame, and the binary holds what the launches compiled.
     */
    if (is_pocl (session->device))
      program.pending_key = g_steal_pointer (&key);
    else
      store_cached (program.handle, key);
  }
  OCL_INFO (OCL_LOG_PROGRAM, "%s %s%s%s in %.1f ms", was_cached ? "loaded the cached" : "built",
      source->name, defines != NULL ? " " : "", defines != NULL ? defines : "",
      ocl_log_get_ms_since (start));
  return g_memdup2 (&program, sizeof (program));
}

void
ocl_opencl_program_free (OclProgram *program)
{
  if (program->pending_key != NULL)
    store_cached (program->handle, program->pending_key);
  clReleaseProgram (program->handle);
  g_free (program->pending_key);
  g_free (program);
}

OclEntry *
ocl_opencl_entry_new (OclSession *session, OclProgram *program, const OclSignature *signature,
    OclEntryLimits *limits, GError **error)
{
  cl_device_id id = session->device->handle;
  cl_ulong local_memory = 0;
  cl_int status;
  cl_kernel kernel = clCreateKernel (program->handle, signature->name, &status);

  if (!ocl_opencl_check (status, "clCreateKernel", error))
    return NULL;

  /* A kernel that needs many registers allows smaller groups than its device does. */
  status = clGetKernelWorkGroupInfo (kernel, id, CL_KERNEL_WORK_GROUP_SIZE,
      sizeof (limits->max_group_size), &limits->max_group_size, NULL);
  if (status == CL_SUCCESS) {
    status = clGetKernelWorkGroupInfo (
        kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof (local_memory), &local_memory, NULL);
  }
  if (!ocl_opencl_check (status, "clGetKernelWorkGroupInfo", error)) {
    clReleaseKernel (kernel);
    return NULL;
  }

  /* NVIDIA's driver says 256 for every kernel, and launches whatever the registers allow. */
  if (session->device->nvidia_capability != 0)
    limits->max_group_size = session->device->max_group_size;
  limits->local_memory = local_memory;
  memcpy (limits->max_group, session->max_group, sizeof (limits->max_group));
  return (OclEntry *) kernel;
}

void
ocl_opencl_entry_free (OclEntry *entry)
{
  clReleaseKernel ((cl_kernel) entry);
}
