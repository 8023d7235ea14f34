/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The keys, and how their texts become values. */
#include "ocl/inference/settings.h"

#include <math.h>

typedef struct _Key Key;

/* Stores @text in @field, or leaves it alone and returns FALSE. */
typedef gboolean (*ParseFunc) (const Key *key, const gchar *text, gpointer field);

struct _Key
{
  const gchar *name;
  gsize offset;
  ParseFunc parse;
  const gchar *takes; /* for errors; NULL where the choices or the range say it */
  const gchar *choices[5]; /* in the order of the field's enum */
  guint minimum, maximum;
  gboolean is_path;
};

static gboolean
parse_text (const Key *key, const gchar *text, gpointer field)
{
  gchar **value = field;

  g_free (*value);
  *value = text[0] != '\0' ? g_strdup (text) : NULL;
  return TRUE;
}

static gboolean
parse_choice (const Key *key, const gchar *text, gpointer field)
{
  for (guint i = 0; key->choices[i] != NULL; i++) {
    if (g_ascii_strcasecmp (text, key->choices[i]) == 0) {
      *(guint *) field = i;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
parse_boolean (const Key *key, const gchar *text, gpointer field)
{
  static const gchar *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

  for (guint i = 0; i < G_N_ELEMENTS (words); i++) {
    if (g_ascii_strcasecmp (text, words[i]) == 0) {
      *(gboolean *) field = i % 2 == 1;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
parse_count (const Key *key, const gchar *text, gpointer field)
{
  guint64 value = 0;

  if (!g_ascii_string_to_unsigned (text, 10, key->minimum, key->maximum, &value, NULL))
    return FALSE;
  *(guint *) field = (guint) value;
  return TRUE;
}

/* A finite number, or a fraction such as 1/255, in any locale. */
static gboolean
parse_number (const Key *key, const gchar *text, gpointer field)
{
  gchar *end = NULL;
  gdouble value = g_ascii_strtod (text, &end);

  if (end == text)
    return FALSE;
  end += strspn (end, " \t");
  if (*end == '/') {
    gdouble divisor = g_ascii_strtod (end + 1, &end);

    value = divisor != 0 ? value / divisor : NAN;
    end += strspn (end, " \t");
  }
  if (*end != '\0' || isnan (value) || fabs (value) > G_MAXFLOAT)
    return FALSE;
  *(gfloat *) field = (gfloat) value;
  return TRUE;
}

static gboolean
parse_channel_values (const Key *key, const gchar *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", 5);
  OclChannelValues parsed = { g_strv_length (parts) };

  if (parsed.count == 2 || parsed.count > 3)
    return FALSE;
  for (guint i = 0; i < parsed.count; i++) {
    if (!parse_number (key, parts[i], &parsed.values[i]))
      return FALSE;
  }
  *(OclChannelValues *) field = parsed;
  return TRUE;
}

/* A scale of zero blanks a channel, and is what "0,0039" with a decimal comma begins with. */
static gboolean
parse_scale (const Key *key, const gchar *text, gpointer field)
{
  OclChannelValues parsed;

  if (!parse_channel_values (key, text, &parsed))
    return FALSE;
  for (guint i = 0; i < parsed.count; i++) {
    if (parsed.values[i] == 0)
      return FALSE;
  }
  *(OclChannelValues *) field = parsed;
  return TRUE;
}

static gboolean
parse_size (const Key *key, const gchar *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit_set (text, "xX", 3);
  guint width = 0, height = 0;

  if (text[0] != '\0' &&
      (g_strv_length (parts) != 2 || !parse_count (key, g_strstrip (parts[0]), &width) ||
          !parse_count (key, g_strstrip (parts[1]), &height)))
    return FALSE;
  *(OclInputSize *) field = (OclInputSize){ (gint) width, (gint) height };
  return TRUE;
}

#define FIELD(name) G_STRUCT_OFFSET (OclClassifierSettings, name)

static const Key keys[] = {
  { "model-file", FIELD (model_file), parse_text, .is_path = TRUE },
  { "weights-file", FIELD (weights_file), parse_text, .is_path = TRUE },
  { "labels-file", FIELD (labels_file), parse_text, .is_path = TRUE },
  { "mean-file", FIELD (mean_file), parse_text, .is_path = TRUE },
  { "mean", FIELD (mean), parse_channel_values, "one number or three, such as 104,117,123" },
  { "scale", FIELD (scale), parse_scale,
      "one number or three that are not zero, such as 0.017 or 1/255" },
  { "preprocess", FIELD (preprocess), parse_choice,
      .choices = { "none", "imagenet", "caffe", "inception" } },
  { "channel-order", FIELD (channel_order), parse_choice, .choices = { "auto", "bgr", "rgb" } },
  { "resize-mode", FIELD (resize_mode), parse_choice,
      .choices = { "stretch", "crop", "letterbox" } },
  { "input-size", FIELD (input_size), parse_size,
      "a width and a height of 1 to " G_STRINGIFY (OCL_MAX_INPUT_SIZE) ", such as 224x224",
      .minimum = 1, .maximum = OCL_MAX_INPUT_SIZE },
  { "output-name", FIELD (output_name), parse_text },
  { "softmax", FIELD (softmax), parse_choice, .choices = { "auto", "on", "off" } },
  { "precision", FIELD (precision), parse_choice, .choices = { "fp32", "fp16" } },
  { "batch-size", FIELD (batch_size), parse_count, .maximum = OCL_MAX_BATCH_SIZE },
  { "top-k", FIELD (top_k), parse_count, .maximum = OCL_MAX_TOP_K },
  { "threshold", FIELD (threshold), parse_number, "a number, such as 0.25" },
  { "attach-tensor", FIELD (attach_tensor), parse_boolean, "true or false" },
  { "inference-interval", FIELD (inference_interval), parse_count, .minimum = 1,
      .maximum = G_MAXINT32 },
  { "inference-region", FIELD (inference_region), parse_choice, .choices = { "frame", "roi" } },
  { "roi-type", FIELD (roi_type), parse_text },
  { "no-block", FIELD (no_block), parse_boolean, "true or false" },
};

static const Key *
find_key (const gchar *name, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    if (g_str_equal (keys[i].name, name))
      return &keys[i];
  }

  g_autoptr (GString) known = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    g_string_append_printf (known, "%s%s", i > 0 ? ", " : "", keys[i].name);
  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "There is no setting \"%s\". The settings are: %s.", name, known->str);
  return NULL;
}

static gchar *
describe_values (const Key *key)
{
  if (key->takes != NULL)
    return g_strdup (key->takes);
  if (key->parse == parse_count)
    return g_strdup_printf ("a whole number from %u to %u", key->minimum, key->maximum);

  g_autofree gchar *choices = g_strjoinv (", ", (gchar **) key->choices);

  return g_strconcat ("one of ", choices, NULL);
}

OclClassifierSettings *
ocl_classifier_settings_new (void)
{
  OclClassifierSettings *settings = g_new0 (OclClassifierSettings, 1);

  settings->top_k = OCL_DEFAULT_TOP_K;
  settings->inference_interval = 1;
  return settings;
}

void
ocl_classifier_settings_free (OclClassifierSettings *settings)
{
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    if (keys[i].parse == parse_text)
      g_free (G_STRUCT_MEMBER (gchar *, settings, keys[i].offset));
  }
  g_free (settings);
}

/* Joined, not canonical: ".." after a symbolic link is for the file system to follow. */
static gchar *
make_absolute (const gchar *path, const gchar *folder)
{
  if (g_path_is_absolute (path))
    return g_strdup (path);
  /* No shell expands this in a model.ini, nor after `model-file=` in every shell. */
  if (g_str_has_prefix (path, "~/"))
    return g_build_filename (g_get_home_dir (), path + 2, NULL);

  g_autofree gchar *current = g_get_current_dir ();

  return g_build_filename (folder != NULL ? folder : current, path, NULL);
}

gboolean
ocl_classifier_settings_set (OclClassifierSettings *settings, const gchar *name, const gchar *text,
    const gchar *folder, GError **error)
{
  const Key *key = find_key (name, error);

  if (key == NULL)
    return FALSE;

  g_autofree gchar *path = key->is_path && text[0] != '\0' ? make_absolute (text, folder) : NULL;

  if (!key->parse (key, path != NULL ? path : text, G_STRUCT_MEMBER_P (settings, key->offset))) {
    g_autofree gchar *values = describe_values (key);
    g_autofree gchar *shown = g_utf8_make_valid (text, -1);

    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS, "%s cannot be \"%s\": it takes %s.", name,
        shown, values);
    return FALSE;
  }
  settings->preprocess_given |= key->offset == FIELD (preprocess);
  return TRUE;
}
