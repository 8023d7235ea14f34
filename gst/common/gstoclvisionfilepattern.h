/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* New files whose names follow a user's pattern. No value can change the folder or be read as part
 * of the pattern, and no file is ever replaced. */
#pragma once

#include <glib.h>

typedef struct
{
  gint number; /* for {id}, %d and %05d */
  const gchar *type; /* for {type}; may be NULL */
  const gchar *zone; /* for {zone}; may be NULL */
  gint64 time; /* for {date} and {time}, in microseconds since 1970 */
} GstOclVisionFileValues;

/* The name for @values, or an error that calls the pattern @property and points at the mistake.
 * With NULL for @values it only checks. */
gchar *gst_ocl_vision_file_pattern_expand (const gchar *property, const gchar *pattern,
    const GstOclVisionFileValues *values, GError **error);

/* Makes the file @name and its folders, and returns its descriptor or -1. If the name is taken, a
 * number goes before the extension. @path is set to the name used, or tried last. */
gint gst_ocl_vision_file_create (const gchar *name, gchar **path);
