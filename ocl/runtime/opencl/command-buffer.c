/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sequences of launches as command buffers, on drivers with cl_khr_command_buffer.
 *
 * The extension is provisional: its functions have changed their parameters under the same names,
 * and a system's headers describe any one version. So the few parts that we call are declared here,
 * and only used where the driver reports a version that has them in this form.
 *
 * A command buffer's arguments are fixed: drivers that offer updates, such as PoCL 7, may leave
 * arguments out of them. But the buffers that rotate come from pools and soon repeat, so a sequence
 * keeps a command buffer for each set of arguments that it has seen lately. */
#include <dlfcn.h>

#include "ocl/base/log.h"
#include "ocl/runtime/opencl/session.h"

#define VERSION(major, minor, patch) ((cl_uint) (major) << 22 | (minor) << 12 | (patch))

/* Early drivers such as PoCL 3 are incomplete, and later versions give up the flag below. */
#define FIRST_VERSION VERSION (0, 9, 5)
#define LAST_VERSION VERSION (0, 9, 7)

#define DEVICE_EXTENSIONS_WITH_VERSION 0x1060
#define DEVICE_CAPABILITIES 0x12A9
#define DEVICE_REQUIRED_QUEUE_PROPERTIES 0x12AA
#define CAPABILITY_SIMULTANEOUS_USE (1 << 2)
#define PROPERTY_FLAGS 0x1293
#define FLAG_SIMULTANEOUS_USE (1 << 0)

/* Enough for two pyramids that take turns and a few frames and results in flight. Arguments that
 * are new more often in a row than this are taken never to repeat. */
#define MAX_VARIANTS 16

typedef struct
{
  cl_uint version;
  gchar name[64];
} Extension;

/* clang-format off */
struct _OclCommandBufferApi
{
  gpointer (CL_API_CALL *create) (cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
  cl_int (CL_API_CALL *add_launch) (gpointer, cl_command_queue, const cl_ulong *, cl_kernel,
      cl_uint, const size_t *, const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *,
      gpointer *);
  cl_int (CL_API_CALL *finalize) (gpointer);
  cl_int (CL_API_CALL *enqueue) (cl_uint, cl_command_queue *, gpointer, cl_uint, const cl_event *,
      cl_event *);
  cl_int (CL_API_CALL *release) (gpointer);
};
/* clang-format on */

/* A command buffer with one set of arguments. */
typedef struct
{
  gpointer handle;
  GByteArray *arguments;
} Variant;

struct _OclSequence
{
  OclSession *session;
  GQueue variants; /* the one in use first, and then by their last use */
  gint n_frees; /* ocl_opencl_count_frees(), when the variants were last known to be of living
                   buffers */
  guint misses; /* in a row */
};

static cl_ulong
get_bits (cl_device_id device, cl_device_info what)
{
  cl_ulong bits = 0;

  clGetDeviceInfo (device, what, sizeof (bits), &bits, NULL);
  return bits;
}

/* 0 where the device has no such extension, or is from before extensions had versions. */
static cl_uint
get_version (cl_device_id device, const gchar *name)
{
  size_t size = 0;

  if (clGetDeviceInfo (device, DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &size) != CL_SUCCESS)
    return 0;

  g_autofree Extension *extensions = g_malloc0 (size);
  clGetDeviceInfo (device, DEVICE_EXTENSIONS_WITH_VERSION, size, extensions, NULL);
  for (gsize i = 0; i < size / sizeof (Extension); i++) {
    if (strncmp (extensions[i].name, name, sizeof (extensions[i].name)) == 0)
      return extensions[i].version;
  }
  return 0;
}

/* The loaders of OpenCL 1.1 do not have the function that finds the others. */
static gpointer
find_function (cl_device_id device, const gchar *name)
{
  gpointer (*find) (cl_platform_id, const gchar *) =
      dlsym (RTLD_DEFAULT, "clGetExtensionFunctionAddressForPlatform");
  cl_platform_id platform = NULL;

  clGetDeviceInfo (device, CL_DEVICE_PLATFORM, sizeof (cl_platform_id), &platform, NULL);
  return find != NULL && platform != NULL ? find (platform, name) : NULL;
}

/* Simultaneous use is a must: a list may be queued twice before a wait, and a driver may count a
 * replay as pending for a moment after it has finished. */
OclCommandBufferApi *
ocl_opencl_find_command_buffers (cl_device_id device)
{
  cl_uint version = get_version (device, "cl_khr_command_buffer");

  if (version == 0)
    return NULL;
  if (version < FIRST_VERSION || version > LAST_VERSION ||
      (get_bits (device, DEVICE_CAPABILITIES) & CAPABILITY_SIMULTANEOUS_USE) == 0 ||
      get_bits (device, DEVICE_REQUIRED_QUEUE_PROPERTIES) != 0) {
    OCL_INFO (OCL_LOG_PROGRAM, "the driver's cl_khr_command_buffer %u.%u.%u does not suit",
        version >> 22, version >> 12 & 0x3ff, version & 0xfff);
    return NULL;
  }

  OclCommandBufferApi api = {
    .create = find_function (device, "clCreateCommandBufferKHR"),
    .add_launch = find_function (device, "clCommandNDRangeKernelKHR"),
    .finalize = find_function (device, "clFinalizeCommandBufferKHR"),
    .enqueue = find_function (device, "clEnqueueCommandBufferKHR"),
    .release = find_function (device, "clReleaseCommandBufferKHR"),
  };
  if (api.create == NULL || api.add_launch == NULL || api.finalize == NULL || api.enqueue == NULL ||
      api.release == NULL)
    return NULL;
  return g_memdup2 (&api, sizeof (api));
}

gboolean
ocl_opencl_has_sequences (OclSession *session)
{
  return session->command_buffers != NULL;
}

static void
keep_variants (OclSequence *sequence, guint count)
{
  while (sequence->variants.length > count) {
    Variant *variant = g_queue_pop_tail (&sequence->variants);

    sequence->session->command_buffers->release (variant->handle);
    g_byte_array_unref (variant->arguments);
    g_free (variant);
  }
}

void
ocl_opencl_sequence_free (OclSequence *sequence)
{
  keep_variants (sequence, 0);
  g_free (sequence);
}

/* Each launch waits for the one before, as not every version keeps to the order of the queue. */
static gboolean
add_launches (const OclCommandBufferApi *api, gpointer handle, const OclCommand *launches,
    guint n_launches, GError **error)
{
  cl_uint point = 0;

  for (guint i = 0; i < n_launches; i++) {
    OclLaunch launch = launches[i].launch;
    cl_uint previous = point;
    gsize range[3];

    launch.changed = OCL_ALL_ARGUMENTS;
    if (!ocl_opencl_prepare_launch (&launch, range, error))
      return FALSE;

    cl_int status = api->add_launch (handle, NULL, NULL, (cl_kernel) launch.entry, 3, NULL, range,
        launch.group, i > 0, i > 0 ? &previous : NULL, &point, NULL);
    if (!ocl_opencl_check (status, "clCommandNDRangeKernelKHR", error))
      return FALSE;
  }
  return ocl_opencl_check (api->finalize (handle), "clFinalizeCommandBufferKHR", error);
}

static gpointer
record (OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error)
{
  static const cl_ulong properties[] = { PROPERTY_FLAGS, FLAG_SIMULTANEOUS_USE, 0 };
  const OclCommandBufferApi *api = ocl_opencl_queue_get_session (queue)->command_buffers;
  cl_command_queue queue_handle = ocl_opencl_queue_get_handle (queue);
  cl_int status;
  gpointer handle = api->create (1, &queue_handle, properties, &status);

  if (!ocl_opencl_check (status, "clCreateCommandBufferKHR", error))
    return NULL;
  if (add_launches (api, handle, launches, n_launches, error))
    return handle;
  api->release (handle);
  return NULL;
}

static GByteArray *
collect_arguments (const OclCommand *launches, guint n_launches)
{
  GByteArray *bytes = g_byte_array_new ();

  for (guint i = 0; i < n_launches; i++) {
    const OclLaunch *launch = &launches[i].launch;

    for (guint a = 0; a < launch->n_args; a++)
      g_byte_array_append (bytes, launch->args[a].data, (guint) launch->args[a].size);
  }
  return bytes;
}

static gint
compare_arguments (gconstpointer variant, gconstpointer arguments)
{
  const GByteArray *known = ((const Variant *) variant)->arguments;

  return memcmp (known->data, ((const GByteArray *) arguments)->data, known->len);
}

/* Puts the variant for @launches first. */
static gboolean
choose_variant (OclSequence *sequence, OclQueue *queue, const OclCommand *launches,
    guint n_launches, GError **error)
{
  g_autoptr (GByteArray) arguments = collect_arguments (launches, n_launches);
  gint n_frees = ocl_opencl_count_frees ();

  /* A variant may keep a freed buffer from the driver, or take a new one for it. */
  if (n_frees != sequence->n_frees)
    keep_variants (sequence, 0);
  sequence->n_frees = n_frees;

  GList *link = g_queue_find_custom (&sequence->variants, arguments, compare_arguments);
  if (link != NULL) {
    g_queue_unlink (&sequence->variants, link);
    g_queue_push_head_link (&sequence->variants, link);
    sequence->misses = 0;
    return TRUE;
  }
  if (++sequence->misses > MAX_VARIANTS) {
    keep_variants (sequence, 0);
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_LIMIT, "Its arguments do not repeat.");
    return FALSE;
  }

  Variant variant = { record (queue, launches, n_launches, error) };
  if (variant.handle == NULL)
    return FALSE;
  variant.arguments = g_steal_pointer (&arguments);
  keep_variants (sequence, MAX_VARIANTS - 1);
  g_queue_push_head (&sequence->variants, g_memdup2 (&variant, sizeof (variant)));
  return TRUE;
}

OclSequence *
ocl_opencl_sequence_new (
    OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error)
{
  OclSequence sequence = { ocl_opencl_queue_get_session (queue) };

  if (sequence.session->command_buffers == NULL ||
      !choose_variant (&sequence, queue, launches, n_launches, error))
    return NULL;
  return g_memdup2 (&sequence, sizeof (sequence));
}

gboolean
ocl_opencl_sequence_enqueue (OclQueue *queue, OclSequence *sequence, const OclCommand *launches,
    guint n_launches, GError **error)
{
  gboolean has_changed = FALSE;
  cl_event event = NULL;

  for (guint i = 0; i < n_launches; i++)
    has_changed |= launches[i].launch.changed != 0;
  if (has_changed && !choose_variant (sequence, queue, launches, n_launches, error))
    return FALSE;

  const Variant *variant = g_queue_peek_head (&sequence->variants);
  cl_int status =
      sequence->session->command_buffers->enqueue (0, NULL, variant->handle, 0, NULL, &event);
  return ocl_opencl_queue_note (queue, status, "clEnqueueCommandBufferKHR", event, error);
}
