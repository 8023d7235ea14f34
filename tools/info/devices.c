/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <sys/utsname.h>

#include "config.h"
#include "ocl/runtime/runtime.h"
#include "ocl/runtime/device-list.h"
#include "tools/info/info.h"

static void
print_size (const gchar *name, guint64 bytes)
{
  g_autofree gchar *text = g_format_size_full (bytes, G_FORMAT_SIZE_IEC_UNITS);

  g_print ("  %-20s %s\n", name, text);
}

static void
print_limits (const OclDevice *device)
{
  g_print ("  %-20s %s, %s\n", "platform, vendor", device->platform, device->vendor);
  g_print ("  %-20s %s\n", "driver", device->driver);
  g_print ("  %-20s %u\n", "compute units", device->compute_units);
  print_size (device->unified_memory ? "memory (the host's)" : "memory", device->global_memory);
  print_size ("largest allocation", device->max_allocation);
  if (device->kind != OCL_DEVICE_GPU)
    g_print ("  %-20s %u floats\n", "vectors", device->vector_width);
  if (device->kind == OCL_DEVICE_NATIVE)
    return;

  if (device->api == OCL_API_CUDA) {
    g_print ("  %-20s %u.%u\n", "compute capability", device->nvidia_capability / 10,
        device->nvidia_capability % 10);
  } else {
    g_print ("  %-20s %u.%u, %s profile\n", "OpenCL C", device->version / 100,
        device->version / 10 % 10, device->embedded ? "embedded" : "full");
  }
  print_size ("local memory", device->local_memory);
  print_size ("constant memory", device->constant_memory);
  g_print ("  %-20s %" G_GSIZE_FORMAT "\n", "largest group", device->max_group_size);
  g_print ("  %-20s %s\n", "half arithmetic", device->has_half ? "yes" : "no");
}

/* What a reader of a bug report would otherwise have to ask for. */
static void
print_system (void)
{
  static const gchar *const prefixes[] = { "GST_OCLVISION_", "CUDA_", "OCL_ICD_", "POCL_",
    "RUSTICL_" };
  g_autofree gchar *name = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  g_auto (GStrv) environment = g_get_environ ();
  struct utsname kernel = { 0 };

  uname (&kernel);
  g_print ("%s %s on %s, %s %s, %s\n", PACKAGE, PACKAGE_VERSION,
      name != NULL ? name : "an unknown system", kernel.sysname, kernel.release, kernel.machine);
  for (gchar **setting = environment; *setting != NULL; setting++) {
    for (guint i = 0; i < G_N_ELEMENTS (prefixes); i++) {
      if (g_str_has_prefix (*setting, prefixes[i]))
        g_print ("%s\n", *setting);
    }
  }
  g_print ("\n");
}

static InfoHealth
print_device (const OclDevice *device, guint index, gboolean checks)
{
  g_autoptr (GError) error = NULL;

  /* The heading goes first, so that a driver that crashes is seen for what it is. */
  g_print ("Device %u: %s (%s)\n", index, device->name, ocl_device_get_kind_name (device));

  g_autoptr (OclContext) context =
      ocl_context_new_untested (device, g_getenv ("GST_OCLVISION_LIMITS"), &error);
  print_limits (context != NULL ? ocl_context_get_device (context) : device);
  if (context == NULL) {
    g_print ("  %-20s FAILED. %s\n", "self-test", error->message);
    return INFO_HEALTH_UNFIT;
  }

  g_print ("  %-20s %s\n", "kernels", ocl_family_get_name (ocl_context_get_family (context)));
  if (checks)
    return info_print_checks (context);
  g_print ("  %-20s not run; --device %u runs it\n", "self-test", index);
  return INFO_HEALTH_USABLE;
}

static void
print_choice (OclContext *context, const gchar *selector, gboolean is_unfit)
{
  g_print ("device=%s takes: %s", selector, ocl_context_get_device (context)->name);
  if (!g_str_equal (ocl_selector_resolve (selector), selector))
    g_print (" (GST_OCLVISION_DEVICE is %s)", ocl_selector_resolve (selector));
  g_print ("%s\n", is_unfit ? ", until a pipeline needs a program that failed" : "");
}

gboolean
info_print_devices (const gchar *selector, GError **error)
{
  print_system ();

  g_autoptr (OclDeviceList) list = ocl_device_list_new ();
  g_autoptr (GPtrArray) selected = ocl_device_list_select (list, ocl_selector_resolve (selector));
  g_autoptr (GHashTable) unfit = g_hash_table_new (NULL, NULL); /* handles */
  g_autofree gchar *hidden = ocl_device_list_describe_hidden_gpus (list);
  gboolean has_usable = FALSE;

  for (guint i = 0; i < list->devices->len; i++) {
    OclDevice *device = list->devices->pdata[i];
    gboolean is_selected = g_ptr_array_find (selected, device, NULL);

    if (print_device (device, i, is_selected) == INFO_HEALTH_UNFIT)
      g_hash_table_add (unfit, device->handle);
    else
      has_usable |= is_selected;
    g_print ("\n");
  }
  if (list->n_platforms == 0)
    g_print ("No OpenCL platform was found.\n");
  for (guint i = 0; i < list->empty_platforms->len; i++)
    g_print ("Platform '%s' lists no device.\n", (gchar *) list->empty_platforms->pdata[i]);
  if (hidden != NULL)
    g_print ("%s\n", hidden);

  g_autoptr (OclContext) context = ocl_context_acquire (selector, error);
  if (context == NULL)
    return FALSE;

  print_choice (
      context, selector, g_hash_table_contains (unfit, ocl_context_get_device (context)->handle));
  if (!has_usable) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_UNFIT,
        "No device that device=%s allows can run every pipeline. Install a newer driver, or choose "
        "another device.",
        selector);
  }
  return has_usable;
}
