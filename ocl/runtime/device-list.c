/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/device-list.h"

#include "config.h"
#include "ocl/base/error.h"
#include "ocl/base/host.h"
#include "ocl/runtime/cuda/cuda.h"
#include "ocl/runtime/native/native.h"
#include "ocl/runtime/opencl/opencl.h"

#define GPU_DRIVERS \
  "the GPU's OpenCL driver (nvidia-opencl-icd, intel-opencl-icd, mesa-opencl-icd or the board " \
  "maker's)"
#define CPU_DRIVER "pocl-opencl-icd"

static OclDeviceList *
device_list_new (gboolean with_opencl, gboolean with_cuda)
{
  OclDeviceList *list = g_new0 (OclDeviceList, 1);

  list->devices = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_device_free);
  list->empty_platforms = g_ptr_array_new_with_free_func (g_free);
  list->faults = g_ptr_array_new_with_free_func (g_free);
#ifdef HAVE_OPENCL
  if (with_opencl) {
    ocl_opencl_list_devices (list);
    list->forbidden_gpu = ocl_host_find_forbidden_gpu (OCL_HOST_ROOT);
  }
#endif
#ifdef HAVE_NATIVE
  OclDevice *native = ocl_native_device_new ();
  if (native != NULL)
    g_ptr_array_add (list->devices, native);
#endif
#ifdef HAVE_CUDA
  if (with_cuda)
    ocl_cuda_list_devices (list);
#else
  list->cuda_absence = g_strdup ("this build has no CUDA support");
#endif
  return list;
}

OclDeviceList *
ocl_device_list_new (void)
{
  return device_list_new (TRUE, TRUE);
}

static gboolean
is (const gchar *selector, const gchar *word)
{
  return g_ascii_strcasecmp (selector, word) == 0;
}

OclDeviceList *
ocl_device_list_new_for (const gchar *selector)
{
#ifdef HAVE_NATIVE
  if (is (selector, "native"))
    return device_list_new (FALSE, FALSE);
#endif
  return device_list_new (
      !is (selector, "cuda"), !is (selector, "cpu") && !is (selector, "opencl-cpu"));
}

void
ocl_device_list_free (OclDeviceList *list)
{
  g_ptr_array_unref (list->devices);
  g_ptr_array_unref (list->empty_platforms);
  g_ptr_array_unref (list->faults);
  g_free (list->forbidden_gpu);
  g_free (list->cuda_absence);
  g_free (list);
}

static gboolean
is_automatic (const gchar *selector)
{
  return selector == NULL || *selector == '\0' || is (selector, "auto");
}

const gchar *
ocl_selector_resolve (const gchar *selector)
{
  if (is_automatic (selector))
    selector = g_getenv ("GST_OCLVISION_DEVICE");
  return is_automatic (selector) ? "auto" : selector;
}

/* A discrete GPU, an integrated one, CUDA's, then the CPU paths, of which `native` benchmarks
 * faster. OpenCL goes before CUDA because applications use its context. */
static guint
get_rank (const OclDevice *device)
{
  switch (device->kind) {
    case OCL_DEVICE_GPU:
      return device->api == OCL_API_CUDA ? 2 : device->unified_memory ? 1 : 0;
    case OCL_DEVICE_NATIVE:
      return 3;
    case OCL_DEVICE_OPENCL_CPU:
      return 4;
    default:
      return 5;
  }
}

#define N_RANKS 6

static gboolean
contains_ignoring_case (const gchar *text, const gchar *part)
{
  g_autofree gchar *lower_text = g_ascii_strdown (text, -1);
  g_autofree gchar *lower_part = g_ascii_strdown (part, -1);

  return strstr (lower_text, lower_part) != NULL;
}

static gboolean
selects (const OclDeviceList *list, const gchar *selector, guint index)
{
  const OclDevice *device = list->devices->pdata[index];
  guint64 number;

  if (is (selector, "auto"))
    return TRUE;
  if (is (selector, "cpu"))
    return device->kind == OCL_DEVICE_NATIVE || device->kind == OCL_DEVICE_OPENCL_CPU;
  if (is (selector, "gpu"))
    return device->kind == OCL_DEVICE_GPU;
  if (is (selector, "cuda") || is (selector, "opencl-cpu") || is (selector, "native"))
    return is (selector, ocl_device_get_kind_name (device));
  /* A longer number is part of a name, as in 4090. */
  if (g_ascii_string_to_unsigned (selector, 10, 0, 99, &number, NULL))
    return number == index;
  return contains_ignoring_case (device->name, selector);
}

GPtrArray *
ocl_device_list_select (const OclDeviceList *list, const gchar *selector)
{
  GPtrArray *selected = g_ptr_array_new ();

  for (guint rank = 0; rank < N_RANKS; rank++) {
    for (guint i = 0; i < list->devices->len; i++) {
      if (get_rank (list->devices->pdata[i]) == rank && selects (list, selector, i))
        g_ptr_array_add (selected, list->devices->pdata[i]);
    }
  }
  return selected;
}

gchar *
ocl_device_list_describe (const OclDeviceList *list)
{
  GString *text = g_string_new (list->devices->len > 0 ? "Devices here:" : "Devices here: none");

  for (guint i = 0; i < list->devices->len; i++) {
    const OclDevice *device = list->devices->pdata[i];
    g_string_append_printf (text, "%s %u '%s' (%s)", i > 0 ? "," : "", i, device->name,
        ocl_device_get_kind_name (device));
  }
  for (guint i = 0; i < list->empty_platforms->len; i++) {
    g_string_append_printf (
        text, "; platform '%s' lists no device", (gchar *) list->empty_platforms->pdata[i]);
  }
  g_string_append_c (text, '.');
  return g_string_free (text, FALSE);
}

static gboolean
has_gpu (const OclDeviceList *list)
{
  g_autoptr (GPtrArray) gpus = ocl_device_list_select (list, "gpu");

  return gpus->len > 0;
}

gchar *
ocl_device_list_describe_hidden_gpus (const OclDeviceList *list)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < list->faults->len; i++)
    g_string_append_printf (text, "%s ", (gchar *) list->faults->pdata[i]);
  if (list->forbidden_gpu != NULL && !has_gpu (list)) {
    g_string_append_printf (text,
        "This user has no permission to open %s: add the user to the group that owns it (often "
        "'render' or 'video') and log in again.",
        list->forbidden_gpu);
  }

  gchar *sentences = g_string_free (text, text->len == 0);
  return sentences != NULL ? g_strchomp (sentences) : NULL;
}

typedef struct
{
  OclError code;
  const gchar *cause, *remedy;
} Absence;

static Absence
diagnose (const OclDeviceList *list, const gchar *selector)
{
  gboolean wants_cpu = is (selector, "cpu") || is (selector, "opencl-cpu");
  gboolean wants_gpu = is (selector, "gpu");
  const gchar *install = wants_cpu ? "Install " CPU_DRIVER
      : wants_gpu                  ? "Install " GPU_DRIVERS
                                   : "Install " GPU_DRIVERS ", or " CPU_DRIVER " for the CPU";

  if (is (selector, "native")) {
    return (Absence){ OCL_ERROR_NO_DEVICE, "this build has no native kernels for this CPU",
      "Build with clang installed and -Dnative=enabled" };
  }
  if (is (selector, "cuda")) {
#ifdef HAVE_CUDA
    return (Absence){ OCL_ERROR_NO_DEVICE,
      list->cuda_absence != NULL ? list->cuda_absence : "CUDA offers no GPU",
      "Use an NVIDIA GPU with driver 470 or later (libcuda1)" };
#else
    return (Absence){ OCL_ERROR_NO_DEVICE, list->cuda_absence,
      "Build with clang installed and -Dcuda=enabled" };
#endif
  }
  if (list->is_forked)
    return (Absence){ OCL_ERROR_NO_PLATFORM, "this process is a fork", "Do one of those" };
  /* Some drivers offer no platform at all to a user who may not open the GPU. */
  if (!wants_cpu && list->forbidden_gpu != NULL && !has_gpu (list) &&
      list->n_platforms + list->n_drivers > 0)
    return (Absence){ OCL_ERROR_NO_PERMISSION, "no permission to use the GPU",
      "Grant that permission" };
  if (list->n_platforms == 0 && list->n_drivers > 0 && !wants_cpu) {
    return (Absence){ OCL_ERROR_NO_PLATFORM, "an OpenCL driver is installed but offers no platform",
      "Check that it suits the GPU and its kernel module, and install it again" };
  }
  if (list->n_platforms == 0) {
#ifdef HAVE_OPENCL
    return (Absence){ OCL_ERROR_NO_PLATFORM, "no OpenCL platform is installed", install };
#else
    return (Absence){ OCL_ERROR_NO_PLATFORM, "this build has no OpenCL support",
      "Build with ocl-icd-opencl-dev installed and -Dopencl=enabled" };
#endif
  }
  if (wants_cpu &&
      g_ptr_array_find_with_equal_func (
          list->empty_platforms, OCL_POCL_PLATFORM, g_str_equal, NULL)) {
    return (Absence){ OCL_ERROR_NO_DEVICE, "no device matches",
      "PoCL does so when it cannot write its cache: set POCL_CACHE_DIR to a writable folder" };
  }
  return (Absence){ OCL_ERROR_NO_DEVICE, "no device matches",
    wants_cpu || wants_gpu || list->devices->len == 0
        ? install
        : "Give the number or part of the name of one of these" };
}

void
ocl_device_list_explain_absence (const OclDeviceList *list, const gchar *selector, GError **error)
{
  g_autofree gchar *devices = ocl_device_list_describe (list);
  g_autofree gchar *hidden = ocl_device_list_describe_hidden_gpus (list);
  Absence absence = diagnose (list, selector);

  g_set_error (error, OCL_ERROR, absence.code, "Cannot use device=%s: %s. %s%s%s %s%s.", selector,
      absence.cause, hidden != NULL ? hidden : "", hidden != NULL ? " " : "", devices,
      absence.remedy, list->devices->len > 0 ? ", or set device=auto" : "");
}
