/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks the drivers what devices there are and what they can do. */
#include <dlfcn.h>
#include <glib/gstdio.h>

#include "ocl/base/fork.h"
#include "ocl/runtime/opencl/session.h"
#include "ocl/runtime/opencl/vendors.h"

#include <CL/cl_ext.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64

#define FORKED_AFTER_USE \
  "OpenCL cannot be used in a process that was forked after its parent had used it: fork first, " \
  "or start the child with exec."

/* One more than the generation of the process that loaded the drivers, or 0. Atomic. */
static gint loaded_by;

/* A driver's threads and locks do not survive a fork, and calls to it then hang. */
static gboolean
claim_drivers (void)
{
  gint process = (gint) ocl_fork_get_generation () + 1;

  g_atomic_int_compare_and_exchange (&loaded_by, 0, process);
  return g_atomic_int_get (&loaded_by) == process;
}

/* Asks about one device, and keeps the first failure. */
typedef struct
{
  cl_device_id id;
  cl_int status;
} Query;

static void
ask (Query *query, cl_device_info what, gpointer value, gsize size)
{
  if (query->status == CL_SUCCESS)
    query->status = clGetDeviceInfo (query->id, what, size, value, NULL);
}

static guint
ask_uint (Query *query, cl_device_info what)
{
  cl_uint value = 0;

  ask (query, what, &value, sizeof (value));
  return value;
}

static guint64
ask_ulong (Query *query, cl_device_info what)
{
  cl_ulong value = 0;

  ask (query, what, &value, sizeof (value));
  return value;
}

static gsize
ask_size (Query *query, cl_device_info what)
{
  gsize value = 0;

  ask (query, what, &value, sizeof (value));
  return value;
}

static gchar *
ask_text (Query *query, cl_device_info what)
{
  gsize size = 0;

  if (query->status == CL_SUCCESS)
    query->status = clGetDeviceInfo (query->id, what, 0, NULL, &size);

  g_autofree gchar *text = g_malloc0 (size + 1);
  ask (query, what, text, size);
  return g_utf8_make_valid (g_strstrip (text), -1);
}

static gchar *
get_platform_text (cl_platform_id platform, cl_platform_info what)
{
  gchar text[1024] = "";

  if (clGetPlatformInfo (platform, what, sizeof (text) - 1, text, NULL) != CL_SUCCESS)
    return g_strdup ("unknown");
  return g_utf8_make_valid (g_strstrip (text), -1);
}

static OclDeviceKind
get_kind (cl_device_type type)
{
  /* A simulator claims to be every type at once. */
  switch (type & ~CL_DEVICE_TYPE_DEFAULT) {
    case CL_DEVICE_TYPE_GPU:
      return OCL_DEVICE_GPU;
    case CL_DEVICE_TYPE_CPU:
      return OCL_DEVICE_OPENCL_CPU;
    default:
      return OCL_DEVICE_OTHER;
  }
}

/* "OpenCL C 1.2 anything" is 120. */
static guint
parse_version (const gchar *text)
{
  const gchar *digits = text + strcspn (text, "0123456789");

  if (digits[0] == '\0' || digits[1] != '.' || !g_ascii_isdigit (digits[2]))
    return 110;
  return (digits[0] - '0') * 100 + (digits[2] - '0') * 10;
}

static void
ask_features (Query *query, OclDevice *device)
{
  g_autofree gchar *profile = ask_text (query, CL_DEVICE_PROFILE);
  g_autofree gchar *version = ask_text (query, CL_DEVICE_OPENCL_C_VERSION);
  g_autofree gchar *extensions = ask_text (query, CL_DEVICE_EXTENSIONS);
  guint width = ask_uint (query, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);

  device->embedded = g_str_equal (profile, "EMBEDDED_PROFILE");
  device->version = parse_version (version);
  device->vector_width = width >= 16 ? 16 : width >= 8 ? 8 : 4;
  device->unified_memory = ask_uint (query, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  if (strstr (extensions, "cl_nv_device_attribute_query") != NULL &&
      strstr (device->platform, "NVIDIA") != NULL) {
    device->nvidia_capability = ask_uint (query, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10;
    device->nvidia_capability += ask_uint (query, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  }
  /* NVIDIA's compiler takes `half` without listing the extension; from Volta on it is fast. */
  device->has_half = strstr (extensions, "cl_khr_fp16") != NULL || device->nvidia_capability >= 70;
  /* What a CPU spills stays in its first cache. */
  device->many_registers = device->nvidia_capability != 0 || device->kind != OCL_DEVICE_GPU;
  ocl_device_correct_group_size (device);
}

static OclDevice *
describe (cl_device_id id, GError **error)
{
  g_autoptr (OclDevice) device = g_new0 (OclDevice, 1);
  Query query = { id, CL_SUCCESS };
  cl_platform_id platform = NULL;

  ask (&query, CL_DEVICE_PLATFORM, &platform, sizeof (cl_platform_id));
  device->handle = id;
  device->name = ask_text (&query, CL_DEVICE_NAME);
  device->vendor = ask_text (&query, CL_DEVICE_VENDOR);
  device->driver = ask_text (&query, CL_DRIVER_VERSION);
  device->platform =
      platform != NULL ? get_platform_text (platform, CL_PLATFORM_NAME) : g_strdup ("");
  device->kind = get_kind (ask_ulong (&query, CL_DEVICE_TYPE));
  device->compute_units = ask_uint (&query, CL_DEVICE_MAX_COMPUTE_UNITS);
  device->max_group_size = ask_size (&query, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  device->max_argument_bytes = ask_size (&query, CL_DEVICE_MAX_PARAMETER_SIZE);
  device->global_memory = ask_ulong (&query, CL_DEVICE_GLOBAL_MEM_SIZE);
  device->max_allocation = ask_ulong (&query, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device->local_memory = ask_ulong (&query, CL_DEVICE_LOCAL_MEM_SIZE);
  device->constant_memory = ask_ulong (&query, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  ask_features (&query, device);

  if (!ocl_opencl_check (query.status, "clGetDeviceInfo", error))
    return NULL;
  device->compute_units = MAX (device->compute_units, 1);
  device->max_group_size = MAX (device->max_group_size, 1);
  return g_steal_pointer (&device);
}

static void
list_platform (OclDeviceList *list, cl_platform_id platform)
{
  g_autofree gchar *name = get_platform_text (platform, CL_PLATFORM_NAME);
  cl_device_id ids[MAX_DEVICES];
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count);

  if (status == CL_DEVICE_NOT_FOUND || (status == CL_SUCCESS && count == 0)) {
    g_ptr_array_add (list->empty_platforms, g_steal_pointer (&name));
    return;
  }
  if (status != CL_SUCCESS) {
    g_ptr_array_add (list->faults,
        g_strdup_printf ("Platform '%s' cannot list its devices: %s.", name,
            ocl_opencl_status_get_name (status)));
    return;
  }

  for (guint i = 0; i < MIN (count, MAX_DEVICES); i++) {
    g_autoptr (GError) error = NULL;
    OclDevice *device = describe (ids[i], &error);

    if (device != NULL) {
      g_ptr_array_add (list->devices, device);
    } else {
      g_ptr_array_add (list->faults,
          g_strdup_printf ("A device of platform '%s' does not answer: %s.", name, error->message));
    }
  }
}

static gboolean
has_only_cpus (const OclDeviceList *list)
{
  for (guint i = 0; i < list->devices->len; i++) {
    if (((OclDevice *) list->devices->pdata[i])->kind != OCL_DEVICE_OPENCL_CPU)
      return FALSE;
  }
  return TRUE;
}

void
ocl_opencl_list_devices (OclDeviceList *list)
{
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;

  list->is_forked = !claim_drivers ();
  if (list->is_forked) {
    g_ptr_array_add (list->faults, g_strdup (FORKED_AFTER_USE));
    return;
  }

  cl_int status = clGetPlatformIDs (MAX_PLATFORMS, platforms, &count);
  if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR) {
    g_ptr_array_add (list->faults,
        g_strdup_printf ("The OpenCL loader cannot list the platforms: %s.",
            ocl_opencl_status_get_name (status)));
  }
  list->n_platforms = status == CL_SUCCESS ? MIN (count, MAX_PLATFORMS) : 0;
  for (guint i = 0; i < list->n_platforms; i++)
    list_platform (list, platforms[i]);

  /* A simulator or a vendor's own library takes the loader's place, and may clash with drivers. */
  if (has_only_cpus (list))
    list->n_drivers = ocl_opencl_check_vendors (list->faults);
}

OclDevice *
ocl_opencl_describe_foreign (gpointer cl_context, gpointer cl_device, GError **error)
{
  cl_device_id ids[MAX_DEVICES];
  gsize size = 0;

  if (!claim_drivers ()) {
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_NO_PLATFORM, FORKED_AFTER_USE);
    return NULL;
  }

  cl_int status = clGetContextInfo (cl_context, CL_CONTEXT_DEVICES, sizeof (ids), ids, &size);
  for (guint i = 0; status == CL_SUCCESS && i < size / sizeof (cl_device_id); i++) {
    if (cl_device == NULL || cl_device == ids[i])
      return describe (ids[i], error);
  }
  g_set_error (error, OCL_ERROR, OCL_ERROR_NO_DEVICE,
      "Cannot use the application's cl_context: %s.",
      status != CL_SUCCESS ? ocl_opencl_status_get_name (status)
                           : "the given cl_device_id is not one of its devices");
  return NULL;
}

/* Some drivers keep their version string across updates, so this also holds the size and date of
 * the driver's library. An ICD's handles begin with a pointer to a table of that library's
 * functions. */
gchar *
ocl_opencl_get_cache_identity (const OclDevice *device)
{
  Query query = { device->handle, CL_SUCCESS };
  g_autofree gchar *version = ask_text (&query, CL_DEVICE_VERSION);
  gpointer *const *functions = device->handle;
  GStatBuf file = { 0 };
  Dl_info library;

  /* The second entry, clGetPlatformInfo, is one that every driver fills. */
  if (dladdr ((*functions)[1], &library) != 0 && g_stat (library.dli_fname, &file) != 0)
    memset (&file, 0, sizeof (file));
  return g_strdup_printf ("%s\n%s\n%s\n%s\n%s\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
      device->platform, device->vendor, device->name, device->driver, version,
      (gint64) file.st_size, (gint64) file.st_mtime);
}
