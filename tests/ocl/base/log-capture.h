/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects what GST_DEBUG=oclvision*:5 would show of the engine's log, in a test with one thread.
 */
#pragma once

#include "ocl/base/log.h"
#include "tests/support/suite.h"

static GString *captured_log;

static gboolean
log_capture_is_enabled (OclLogCategory category, OclLogLevel level)
{
  return level <= OCL_LOG_LEVEL_DEBUG;
}

static void
log_capture_write (OclLogCategory category, OclLogLevel level, const gchar *file,
    const gchar *function, gint line, const gchar *message)
{
  static const gchar *const levels[] = { "WARN", "INFO", "DEBUG" };

  g_string_append_printf (
      captured_log, "%s %s %s\n", levels[level], ocl_log_category_get_name (category), message);
}

static inline void
log_capture_start (void)
{
  static const OclLogSink sink = { log_capture_is_enabled, log_capture_write };

  captured_log = g_string_new (NULL);
  ocl_log_set_sink (&sink);
}

static inline void
log_capture_stop (void)
{
  ocl_log_set_sink (NULL);
  g_string_free (g_steal_pointer (&captured_log), TRUE);
}

/* Fails unless a line of the form "LEVEL category message" matches the regular expression. */
#define ck_assert_logged(pattern) \
  ck_assert_msg (g_regex_match_simple ((pattern), captured_log->str, 0, 0), \
      "nothing matches \"%s\" in:\n%.3000s", (pattern), captured_log->str)
