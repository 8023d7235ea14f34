/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/check.h"

#include <math.h>

gint
ocl_check_get_define (const gchar *defines, const gchar *name, gint fallback)
{
  g_autofree gchar *prefix = g_strconcat ("-D", name, "=", NULL);
  const gchar *found = strstr (defines, prefix);

  return found != NULL ? (gint) g_ascii_strtoll (found + strlen (prefix), NULL, 10) : fallback;
}

gboolean
ocl_check_value (
    gdouble value, gdouble expected, gdouble tolerance, GError **error, const gchar *format, ...)
{
  if (value == expected || fabs (value - expected) <= tolerance)
    return TRUE;

  va_list args;
  va_start (args, format);
  g_autofree gchar *what = g_strdup_vprintf (format, args);
  va_end (args);
  g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_ANSWER, "it gave %g for %s, where %g is right",
      value, what, expected);
  return FALSE;
}
