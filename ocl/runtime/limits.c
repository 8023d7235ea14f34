/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/limits.h"

#include "ocl/base/error.h"

/* The least that OpenCL 1.1 asks of an embedded device, but for its groups: the specification
 * allows 1, which `max-group-size` can still ask for. */
static void
shrink_to_embedded (OclDevice *device)
{
  device->embedded = TRUE;
  device->version = MIN (device->version, 110);
  device->has_half = FALSE;
  if (device->api != OCL_API_CUDA)
    device->nvidia_capability = 0;
  device->local_memory = MIN (device->local_memory, 1024);
  device->constant_memory = MIN (device->constant_memory, 1024);
  device->max_argument_bytes = MIN (device->max_argument_bytes, 256);
  device->max_group_size = MIN (device->max_group_size, 16);
}

static gboolean
apply_number (OclDevice *device, const gchar *key, const gchar *text)
{
  guint64 value;

  if (!g_ascii_string_to_unsigned (text, 10, 1, G_MAXUINT64, &value, NULL))
    return FALSE;

  if (g_str_equal (key, "max-allocation"))
    device->max_allocation = MIN (device->max_allocation, value);
  else if (g_str_equal (key, "global-memory"))
    device->global_memory = MIN (device->global_memory, value);
  else if (g_str_equal (key, "local-memory"))
    device->local_memory = MIN (device->local_memory, value);
  else if (g_str_equal (key, "constant-memory"))
    device->constant_memory = MIN (device->constant_memory, value);
  else if (g_str_equal (key, "max-group-size"))
    device->max_group_size = MIN (device->max_group_size, value);
  else if (g_str_equal (key, "vector-width") && (value == 4 || value == 8 || value == 16))
    device->vector_width = MIN (device->vector_width, value);
  else
    return FALSE;
  return TRUE;
}

static gboolean
apply_pair (OclDevice *device, const gchar *pair, gint *forced_family)
{
  g_auto (GStrv) parts = g_strsplit (pair, "=", 2);

  if (g_strv_length (parts) != 2)
    return FALSE;

  const gchar *key = g_strstrip (parts[0]);
  const gchar *value = g_strstrip (parts[1]);

  if (g_str_equal (key, "profile") && g_str_equal (value, "embedded")) {
    shrink_to_embedded (device);
    return TRUE;
  }
  if (g_str_equal (key, "registers") && g_str_equal (value, "few")) {
    device->many_registers = FALSE;
    return TRUE;
  }
  for (gint family = 0; g_str_equal (key, "family") && family < OCL_N_FAMILIES; family++) {
    if (g_str_equal (value, ocl_family_get_name (family))) {
      *forced_family = family;
      return TRUE;
    }
  }
  return apply_number (device, key, value);
}

gboolean
ocl_device_apply_limits (OclDevice *device, const gchar *limits, OclFamily *family, GError **error)
{
  g_auto (GStrv) pairs = g_strsplit (limits != NULL ? limits : "", ",", -1);
  gint forced_family = -1;

  for (gchar **pair = pairs; *pair != NULL; pair++) {
    if (**pair != '\0' && !apply_pair (device, *pair, &forced_family)) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
          "GST_OCLVISION_LIMITS cannot hold '%s'. Use family=portable|cpu|gpu, profile=embedded, "
          "registers=few, vector-width=4|8|16, or a positive number for max-allocation, "
          "global-memory, local-memory, constant-memory or max-group-size.",
          *pair);
      return FALSE;
    }
  }
  *family = forced_family >= 0 ? (OclFamily) forced_family : ocl_device_get_family (device);
  return TRUE;
}
