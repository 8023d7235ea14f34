/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/log.h"

static const struct
{
  const gchar *name, *description;
} categories[OCL_N_LOG_CATEGORIES] = {
  [OCL_LOG_DEVICE] = { "oclvisiondevice", "Device choice, failures and recovery" },
  [OCL_LOG_PROGRAM] = { "oclvisionprogram", "Program builds, their cache and recorded launches" },
  [OCL_LOG_MEMORY] = { "oclvisionmemory", "Allocations, the memory budget and transfers" },
  [OCL_LOG_MODEL] = { "oclvisionmodel", "Model files and the settings in effect" },
  [OCL_LOG_NET] = { "oclvisionnet", "A net's layers and the method of each" },
  [OCL_LOG_FLOW] = { "oclvisionflow", "Flow plans and scene cuts" },
  [OCL_LOG_TRACK] = { "oclvisiontrack", "Regions and tracks" },
};

static const OclLogSink *current_sink;

void
ocl_log_set_sink (const OclLogSink *sink)
{
  g_atomic_pointer_set (&current_sink, sink);
}

const gchar *
ocl_log_category_get_name (OclLogCategory category)
{
  return categories[category].name;
}

const gchar *
ocl_log_category_get_description (OclLogCategory category)
{
  return categories[category].description;
}

gboolean
ocl_log_is_enabled (OclLogCategory category, OclLogLevel level)
{
  const OclLogSink *sink = g_atomic_pointer_get (&current_sink);

  return sink != NULL && sink->is_enabled (category, level);
}

void
ocl_log_write (OclLogCategory category, OclLogLevel level, const gchar *file, const gchar *function,
    gint line, const gchar *format, ...)
{
  const OclLogSink *sink = g_atomic_pointer_get (&current_sink);
  va_list values;

  if (sink == NULL)
    return;

  va_start (values, format);
  g_autofree gchar *message = g_strdup_vprintf (format, values);
  va_end (values);
  sink->write (category, level, file, function, line, message);
}
