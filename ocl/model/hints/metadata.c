/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata that exporters write into an ONNX file: Ultralytics', the image metadata of ONNX
 * itself that Windows ML reads, and class names under their usual keys. */
#include "ocl/model/hints/hints.h"
#include "ocl/model/labels.h"
#include "ocl/model/text-file.h"

/* ONNX compares the keys and values of its image metadata in either case. */
static const gchar *
look_up (GHashTable *metadata, const gchar *wanted)
{
  GHashTableIter iterator;
  gpointer key = NULL, value = NULL;

  g_hash_table_iter_init (&iterator, metadata);
  while (g_hash_table_iter_next (&iterator, &key, &value)) {
    if (g_ascii_strcasecmp (key, wanted) == 0)
      return value;
  }
  return "";
}

static void
set_range (OclHints *hints, gdouble black, gdouble white)
{
  for (guint c = 0; c < 3; c++)
    ocl_hints_set_channel (hints, c, (white - black) / 255, black);
}

static void
read_image_metadata (OclHints *hints, GHashTable *metadata)
{
  static const struct
  {
    const gchar *name;
    gdouble black, white;
  } ranges[] = {
    { "NominalRange_0_255", 0, 255 },
    { "Normalized_0_1", 0, 1 },
    { "Normalized_1_1", -1, 1 },
    { "NominalRange_16_235", 16, 235 },
  };
  const gchar *format = look_up (metadata, "Image.BitmapPixelFormat");
  const gchar *range = look_up (metadata, "Image.NominalPixelRange");

  if (g_ascii_strncasecmp (format, "Bgr", 3) == 0)
    hints->order = OCL_HINT_BGR;
  else if (g_ascii_strncasecmp (format, "Rgb", 3) == 0)
    hints->order = OCL_HINT_RGB;
  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++) {
    if (g_ascii_strcasecmp (range, ranges[i].name) == 0)
      set_range (hints, ranges[i].black, ranges[i].white);
  }
}

/* Its detectors get their input from their decoders. */
static void
read_ultralytics (OclHints *hints, GHashTable *metadata)
{
  if (!g_str_equal (look_up (metadata, "task"), "classify") ||
      (!g_str_equal (look_up (metadata, "author"), "Ultralytics") &&
          *look_up (metadata, "imgsz") == '\0'))
    return;
  set_range (hints, 0, 1);
  hints->order = OCL_HINT_RGB;
  hints->fit = OCL_HINT_CROP;
}

void
ocl_hints_read_metadata_size (OclHints *hints, GHashTable *metadata)
{
  /* Ultralytics' "[height, width]", or one number */
  const gchar *text = look_up (metadata, "imgsz");
  gchar *rest = NULL;
  gdouble height = g_ascii_strtod (text + strspn (text, "[( "), &rest);

  ocl_hints_set_size (hints, *rest == ',' ? g_ascii_strtod (rest + 1, NULL) : height, height);
}

gboolean
ocl_hints_read_metadata (OclHints *hints, GHashTable *metadata, const gchar *path, GError **error)
{
  static const gchar *const label_keys[] = { "names", "id2label", "class_names", "labels",
    "classes" };
  const OclFile file = { .path = (gchar *) path, .role = "list of class names in" };

  ocl_hints_read_metadata_size (hints, metadata);
  read_ultralytics (hints, metadata);
  read_image_metadata (hints, metadata);
  for (guint i = 0; i < G_N_ELEMENTS (label_keys); i++) {
    const gchar *text = look_up (metadata, label_keys[i]);

    /* A number alone says how many classes there are. */
    if (text[strspn (text, "0123456789")] == '\0')
      continue;
    if (strlen (text) > OCL_MAX_TEXT_FILE_BYTES)
      return ocl_file_fail (&file, error, OCL_ERROR_LIMIT, "is too long. Set labels-file.");
    hints->labels = ocl_labels_parse (&file, text, FALSE, error);
    return hints->labels != NULL;
  }
  return TRUE;
}
