/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionfilepattern.h"

#include "ocl/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* In bytes. A label and a zone together leave room within a file name's 255. */
#define MAX_WORD 64
#define MAX_DIGITS 20

static void
append_word (GString *name, const gchar *word)
{
  g_autofree gchar *valid = g_utf8_make_valid (word != NULL && *word != '\0' ? word : "none", -1);
  const gsize start = name->len;

  for (const gchar *next = valid; *next != '\0' && name->len - start < MAX_WORD;
       next = g_utf8_next_char (next)) {
    const gunichar character = g_utf8_get_char (next);
    const gboolean is_safe = g_unichar_isalnum (character) || (character == '-' && next != valid);

    g_string_append_unichar (name, is_safe ? character : '_');
  }
}

static void
append_time (GString *name, gint64 time, const gchar *format)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (time / G_USEC_PER_SEC);
  g_autofree gchar *text = g_date_time_format (date, format);

  g_string_append (name, text);
}

/* Returns the length of the field at @field, or 0 if there is none. */
static gsize
append_field (GString *name, const gchar *field, const GstOclVisionFileValues *values)
{
  if (g_str_has_prefix (field, "%%") || g_str_has_prefix (field, "{{")) {
    g_string_append_c (name, *field);
    return 2;
  }
  if (*field == '%') {
    gchar *end = (gchar *) field + 1;
    const guint64 digits = g_ascii_isdigit (*end) ? g_ascii_strtoull (field + 1, &end, 10) : 0;

    if (*end != 'd' || digits > MAX_DIGITS)
      return 0;
    g_string_append_printf (name, "%0*d", (gint) digits, values->number);
    return (gsize) (end + 1 - field);
  }

  if (g_str_has_prefix (field, "{id}"))
    g_string_append_printf (name, "%d", values->number);
  else if (g_str_has_prefix (field, "{type}"))
    append_word (name, values->type);
  else if (g_str_has_prefix (field, "{zone}"))
    append_word (name, values->zone);
  else if (g_str_has_prefix (field, "{date}"))
    append_time (name, values->time, "%Y-%m-%d");
  else if (g_str_has_prefix (field, "{time}"))
    append_time (name, values->time, "%Y%m%dT%H%M%SZ");
  else
    return 0;
  return strcspn (field, "}") + 1;
}

gchar *
gst_ocl_vision_file_pattern_expand (const gchar *property, const gchar *pattern,
    const GstOclVisionFileValues *values, GError **error)
{
  const GstOclVisionFileValues none = { 0 };
  g_autoptr (GString) name = g_string_new (NULL);

  for (const gchar *next = pattern; *next != '\0';) {
    if (*next != '%' && *next != '{') {
      g_string_append_c (name, *next++);
      continue;
    }

    const gsize length = append_field (name, next, values != NULL ? values : &none);

    if (length == 0) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
          "%s has an unknown field, marked here: %.*s>>>%s. The fields are {id}, %%d, %%05d, "
          "{type}, {zone}, {date} and {time}; %%%% and {{ stand for %% and {.",
          property, (gint) (next - pattern), pattern, next);
      return NULL;
    }
    next += length;
  }
  if (name->len == 0 || G_IS_DIR_SEPARATOR (name->str[name->len - 1])) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "%s must end with the name of a file, and is \"%s\".", property, pattern);
    return NULL;
  }
  return g_string_free (g_steal_pointer (&name), FALSE);
}

static gchar *
get_numbered (const gchar *name, guint number)
{
  const gchar *dot = strrchr (name, '.');
  const gchar *end = dot != NULL && strchr (dot, '/') == NULL ? dot : name + strlen (name);

  return number <= 1 ? g_strdup (name)
                     : g_strdup_printf ("%.*s-%u%s", (gint) (end - name), name, number, end);
}

static gboolean
is_taken (const gchar *name, guint number)
{
  g_autofree gchar *path = get_numbered (name, number);
  GStatBuf status;

  return g_lstat (path, &status) == 0;
}

/* By bisection, as a pattern without fields gathers a great many. */
static guint
find_free_number (const gchar *name)
{
  guint taken = 0, vacant = 1;

  for (; vacant < G_MAXINT && is_taken (name, vacant); vacant *= 2)
    taken = vacant;
  while (vacant - taken > 1) {
    const guint middle = taken + (vacant - taken) / 2;

    if (is_taken (name, middle))
      taken = middle;
    else
      vacant = middle;
  }
  return vacant;
}

gint
gst_ocl_vision_file_create (const gchar *name, gchar **path)
{
  g_autofree gchar *folder = g_path_get_dirname (name);
  gint descriptor;

  *path = g_strdup (name);
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return -1;

  /* Another process may be quicker. */
  guint number = find_free_number (name);
  do {
    g_free (*path);
    *path = get_numbered (name, number++);
    descriptor = g_open (*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor < 0 && errno == EEXIST);
  return descriptor;
}
