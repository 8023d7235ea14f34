/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's .modelinfo: a key file with a group for each of the model's inputs and outputs. */
#include "ocl/model/hints/hints.h"
#include "ocl/model/text-file.h"

#define ROLE "model description"

static gchar *
get_value (GKeyFile *keys, const gchar *group, const gchar *key)
{
  gchar *value = g_key_file_get_value (keys, group, key, NULL);

  return value != NULL ? g_strstrip (value) : g_strdup ("");
}

/* Reads exactly @count numbers with commas between. */
static gboolean
parse_numbers (const gchar *text, gdouble *numbers, guint count)
{
  for (guint i = 0; i < count; i++) {
    gchar *end = NULL;

    numbers[i] = g_ascii_strtod (text, &end);
    if (end == text || end[strspn (end, " \t")] != (i + 1 < count ? ',' : '\0'))
      return FALSE;
    text = end + strspn (end, " \t") + 1;
  }
  return TRUE;
}

/* What the pixels 0 and 255 become: "min,max" for all channels, or for each with ";" between. */
static gboolean
read_ranges (OclHints *hints, const gchar *text)
{
  g_auto (GStrv) ranges = g_strsplit (text, ";", 5);
  guint count = g_strv_length (ranges);

  if (*g_strstrip (ranges[count - 1]) == '\0')
    count--;
  for (guint c = 0; c < 3; c++) {
    gdouble ends[2];

    if ((count != 1 && count != 3) || !parse_numbers (ranges[c % count], ends, 2) ||
        !ocl_hints_set_channel (hints, c, (ends[1] - ends[0]) / 255, ends[0]))
      return FALSE;
  }
  return TRUE;
}

static void
read_size (OclHints *hints, const gchar *text)
{
  gdouble dims[4];

  if (!parse_numbers (text, dims, 4))
    return;
  if (dims[1] == 1 || dims[1] == 3)
    ocl_hints_set_size (hints, dims[3], dims[2]);
  else
    ocl_hints_set_size (hints, dims[2], dims[1]);
}

gboolean
ocl_hints_read_modelinfo (OclHints *hints, const gchar *path, GError **error)
{
  const OclFile file = { .path = (gchar *) path, .role = ROLE };
  g_autofree gchar *text = ocl_file_read_text (path, ROLE, error);
  g_autoptr (GKeyFile) keys = g_key_file_new ();

  if (text == NULL)
    return FALSE;
  if (!g_key_file_load_from_data (keys, text, -1, G_KEY_FILE_NONE, NULL))
    return ocl_file_fail (&file, error, OCL_ERROR_FORMAT,
        "is not a key file. It should hold a line [NAME] for each tensor, and lines of key=value.");

  g_autofree gchar *version = get_value (keys, "modelinfo", "version");
  g_auto (GStrv) groups = g_key_file_get_groups (keys, NULL);

  if (*version != '\0' && g_ascii_strtoll (version, NULL, 10) != 1)
    return ocl_file_fail (&file, error, OCL_ERROR_UNSUPPORTED,
        "is not of version 1, the only one that is known. Set mean and scale by hand.");

  for (gchar **group = groups; *group != NULL; group++) {
    g_autofree gchar *direction = get_value (keys, *group, "dir");
    g_autofree gchar *id = get_value (keys, *group, "id");
    g_autofree gchar *dims = get_value (keys, *group, "dims");
    g_autofree gchar *ranges = get_value (keys, *group, "ranges");

    if (g_str_equal (direction, "output")) {
      if (g_str_equal (id, "classification-generic-softmaxed-out"))
        hints->scoring = OCL_HINT_AS_IT_IS;
    } else if (!hints->has_normalisation) {
      read_size (hints, dims);
      if (*ranges != '\0' && !read_ranges (hints, ranges))
        return ocl_file_fail (&file, error, OCL_ERROR_FORMAT,
            "has ranges that cannot be used. Give one or three, as in 0.0,1.0;0.0,1.0;0.0,1.0.");
    }
  }
  return TRUE;
}
