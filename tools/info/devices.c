/* SPDX-License-Identifier: LGPL-2.1-or-later */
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

  g_print ("  %-20s %u.%u, %s profile\n", "OpenCL C", device->version / 100,
      device->version / 10 % 10, device->embedded ? "embedded" : "full");
  print_size ("local memory", device->local_memory);
  print_size ("constant memory", device->constant_memory);
  g_print ("  %-20s %" G_GSIZE_FORMAT "\n", "largest group", device->max_group_size);
  g_print ("  %-20s %s\n", "half arithmetic", device->has_half ? "yes" : "no");
}

static void
print_device (const OclDevice *device, guint index)
{
  g_autofree gchar *selector = g_strdup_printf ("%u", index);
  g_autoptr (GError) error = NULL;

  /* The heading goes first, so that a driver that crashes is seen for what it is. */
  g_print ("Device %u: %s (%s)\n", index, device->name, ocl_device_kind_get_name (device->kind));

  g_autoptr (OclContext) context = ocl_context_new (selector, NULL, &error);
  print_limits (context != NULL ? ocl_context_get_device (context) : device);
  if (context != NULL)
    g_print ("  %-20s %s\n", "kernels", ocl_family_get_name (ocl_context_get_family (context)));
  g_print ("  %-20s %s%s\n\n", "self-test", context != NULL ? "passed" : "FAILED. ",
      context != NULL ? "" : error->message);
}

gboolean
info_print_devices (const gchar *selector, GError **error)
{
  g_autoptr (OclDeviceList) list = ocl_device_list_new ();
  g_autofree gchar *hidden = ocl_device_list_describe_hidden_gpus (list);

  for (guint i = 0; i < list->devices->len; i++)
    print_device (list->devices->pdata[i], i);
  if (list->n_platforms == 0)
    g_print ("No OpenCL platform was found.\n");
  for (guint i = 0; i < list->empty_platforms->len; i++)
    g_print ("Platform '%s' lists no device.\n", (gchar *) list->empty_platforms->pdata[i]);
  if (hidden != NULL)
    g_print ("%s\n", hidden);

  g_autoptr (OclContext) context = ocl_context_acquire (selector, error);
  if (context == NULL)
    return FALSE;

  g_print ("device=%s takes: %s", selector, ocl_context_get_device (context)->name);
  if (!g_str_equal (ocl_selector_resolve (selector), selector))
    g_print (" (GST_OCLVISION_DEVICE is %s)", ocl_selector_resolve (selector));
  g_print ("\n");
  return TRUE;
}
