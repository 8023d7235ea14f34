/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisiondebug.h"

#include "ocl/base/log.h"

#ifndef GST_DISABLE_GST_DEBUG

static GstDebugCategory *categories[OCL_N_LOG_CATEGORIES];

static const GstDebugLevel levels[] = {
  [OCL_LOG_LEVEL_WARNING] = GST_LEVEL_WARNING,
  [OCL_LOG_LEVEL_INFO] = GST_LEVEL_INFO,
  [OCL_LOG_LEVEL_DEBUG] = GST_LEVEL_DEBUG,
  [OCL_LOG_LEVEL_LOG] = GST_LEVEL_LOG,
};

static gboolean
is_enabled (OclLogCategory category, OclLogLevel level)
{
  return levels[level] <= gst_debug_category_get_threshold (categories[category]);
}

static void
write_message (OclLogCategory category, OclLogLevel level, const gchar *file, const gchar *function,
    gint line, const gchar *message)
{
  gst_debug_log_literal (categories[category], levels[level], file, function, line, NULL, message);
}

#endif

void
gst_ocl_vision_debug_init (void)
{
#ifndef GST_DISABLE_GST_DEBUG
  static const OclLogSink sink = { is_enabled, write_message };

  for (OclLogCategory i = 0; i < OCL_N_LOG_CATEGORIES; i++)
    GST_DEBUG_CATEGORY_INIT (
        categories[i], ocl_log_category_get_name (i), 0, ocl_log_category_get_description (i));
  ocl_log_set_sink (&sink);
#endif
}
