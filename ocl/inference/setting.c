/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/setting.h"

#include <math.h>

#include "ocl/base/error.h"

/* Each parser stores @text in @field, or leaves that alone and returns FALSE. */

static gboolean
parse_text (const OclSetting *setting, const gchar *text, gpointer field)
{
  gchar **value = field;

  g_free (*value);
  *value = text[0] != '\0' ? g_strdup (text) : NULL;
  return TRUE;
}

/* Text that is not empty must hold the setting's minimum of names. */
static gboolean
parse_names (const OclSetting *setting, const gchar *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  gboolean is_empty = text[0] == '\0';
  guint n_names = 0;

  for (gchar **part = parts; *part != NULL; part++)
    n_names += *g_strstrip (*part) != '\0';
  if (!is_empty && n_names < setting->minimum)
    return FALSE;
  g_strfreev (*(GStrv *) field);
  *(GStrv *) field = is_empty ? NULL : g_steal_pointer (&parts);
  return TRUE;
}

static gboolean
parse_choice (const OclSetting *setting, const gchar *text, gpointer field)
{
  for (guint i = 0; setting->choices[i].name != NULL; i++) {
    if (g_ascii_strcasecmp (text, setting->choices[i].name) == 0) {
      *(guint *) field = i;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
parse_boolean (const OclSetting *setting, const gchar *text, gpointer field)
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
parse_uint (const OclSetting *setting, const gchar *text, gpointer field)
{
  guint64 value = 0;

  if (!g_ascii_string_to_unsigned (
          text, 10, (guint64) setting->minimum, (guint64) setting->maximum, &value, NULL))
    return FALSE;
  *(guint *) field = (guint) value;
  return TRUE;
}

/* A finite number, or a fraction such as 1/255, in any locale. */
static gboolean
parse_number (const gchar *text, gfloat *number)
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
  *number = (gfloat) value;
  return TRUE;
}

static gboolean
parse_float (const OclSetting *setting, const gchar *text, gpointer field)
{
  gfloat value = 0;

  if (!parse_number (text, &value) || value < setting->minimum || value > setting->maximum)
    return FALSE;
  *(gfloat *) field = value;
  return TRUE;
}

static gboolean
parse_channel_values (const OclSetting *setting, const gchar *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", 5);
  OclChannelValues parsed = { g_strv_length (parts) };

  if (parsed.count == 2 || parsed.count > 3)
    return FALSE;
  for (guint i = 0; i < parsed.count; i++) {
    if (!parse_number (parts[i], &parsed.values[i]))
      return FALSE;
  }
  *(OclChannelValues *) field = parsed;
  return TRUE;
}

/* A scale of zero blanks a channel, and is what "0,0039" with a decimal comma begins with. */
static gboolean
parse_channel_factors (const OclSetting *setting, const gchar *text, gpointer field)
{
  OclChannelValues parsed;

  if (!parse_channel_values (setting, text, &parsed))
    return FALSE;
  for (guint i = 0; i < parsed.count; i++) {
    if (parsed.values[i] == 0)
      return FALSE;
  }
  *(OclChannelValues *) field = parsed;
  return TRUE;
}

static gboolean
parse_size (const OclSetting *setting, const gchar *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit_set (text, "xX", 3);
  guint width = 0, height = 0;

  if (text[0] != '\0' &&
      (g_strv_length (parts) != 2 || !parse_uint (setting, g_strstrip (parts[0]), &width) ||
          !parse_uint (setting, g_strstrip (parts[1]), &height)))
    return FALSE;
  *(OclInputSize *) field = (OclInputSize){ (gint) width, (gint) height };
  if (setting->type == OCL_SETTING_GRID && width == 0)
    *(OclInputSize *) field = (OclInputSize){ 1, 1 };
  return TRUE;
}

static const struct
{
  gsize size;
  gboolean (*parse) (const OclSetting *setting, const gchar *text, gpointer field);
  const gchar *takes; /* for errors, unless a range or choices say it */
} types[] = {
  [OCL_SETTING_BOOLEAN] = { sizeof (gboolean), parse_boolean, "true or false" },
  [OCL_SETTING_UINT] = { sizeof (guint), parse_uint },
  [OCL_SETTING_FLOAT] = { sizeof (gfloat), parse_float, "a number, such as 0.25" },
  [OCL_SETTING_CHOICE] = { sizeof (guint), parse_choice },
  [OCL_SETTING_TEXT] = { sizeof (gchar *), parse_text },
  [OCL_SETTING_PATH] = { sizeof (gchar *), parse_text },
  [OCL_SETTING_NAMES] = { sizeof (GStrv), parse_names,
      "names with commas between, such as person,car" },
  [OCL_SETTING_CHANNEL_VALUES] = { sizeof (OclChannelValues), parse_channel_values,
      "one number or three, such as 104,117,123" },
  [OCL_SETTING_CHANNEL_FACTORS] = { sizeof (OclChannelValues), parse_channel_factors,
      "one number or three that are not zero, such as 0.017 or 1/255" },
  [OCL_SETTING_SIZE] = { sizeof (OclInputSize), parse_size },
  [OCL_SETTING_GRID] = { sizeof (OclInputSize), parse_size },
};

static gchar *
describe_values (const OclSetting *setting)
{
  if (setting->type == OCL_SETTING_UINT)
    return g_strdup_printf ("a whole number from %.0f to %.0f", setting->minimum, setting->maximum);
  if (setting->type == OCL_SETTING_SIZE)
    return g_strdup_printf ("a width and a height of %.0f to %.0f, such as 224x224",
        setting->minimum, setting->maximum);
  if (setting->type == OCL_SETTING_GRID)
    return g_strdup_printf ("a number of columns and of rows of %.0f to %.0f, such as 3x2",
        setting->minimum, setting->maximum);
  if (setting->type == OCL_SETTING_FLOAT && setting->maximum < G_MAXFLOAT)
    return g_strdup_printf (
        "a number from %.0f to %.0f, such as 0.25", setting->minimum, setting->maximum);
  if (setting->type != OCL_SETTING_CHOICE)
    return g_strdup (types[setting->type].takes);

  GString *text = g_string_new ("one of ");

  for (guint i = 0; setting->choices[i].name != NULL; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", setting->choices[i].name);
  return g_string_free (text, FALSE);
}

gboolean
ocl_setting_parse (const OclSetting *setting, const gchar *text, gpointer value, GError **error)
{
  if (types[setting->type].parse (setting, text, value))
    return TRUE;

  g_autofree gchar *values = describe_values (setting);
  g_autofree gchar *shown = g_utf8_make_valid (text, -1);

  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS, "%s cannot be \"%s\": it takes %s.",
      setting->name, shown, values);
  return FALSE;
}

void
ocl_setting_copy (const OclSetting *setting, gpointer value, gconstpointer from)
{
  if (setting->type == OCL_SETTING_TEXT || setting->type == OCL_SETTING_PATH) {
    g_free (*(gchar **) value);
    *(gchar **) value = g_strdup (*(gchar *const *) from);
  } else if (setting->type == OCL_SETTING_NAMES) {
    g_strfreev (*(GStrv *) value);
    *(GStrv *) value = g_strdupv (*(const GStrv *) from);
  } else {
    memcpy (value, from, types[setting->type].size);
  }
}

void
ocl_setting_set_default (const OclSetting *setting, gpointer value)
{
  if (setting->type >= OCL_SETTING_TEXT)
    types[setting->type].parse (setting, "", value);
  else if (setting->type == OCL_SETTING_FLOAT)
    *(gfloat *) value = (gfloat) setting->default_value;
  else
    *(guint *) value = (guint) setting->default_value;
}

static gchar *
format_numbers (const gfloat *numbers, guint count)
{
  GString *text = g_string_new (NULL);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = 0; i < count; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? "," : "",
        g_ascii_formatd (digits, sizeof (digits), "%g", numbers[i]));
  return g_string_free (text, FALSE);
}

gchar *
ocl_setting_format (const OclSetting *setting, gconstpointer value)
{
  const OclChannelValues *channels = value;
  const OclInputSize *size = value;

  switch (setting->type) {
    case OCL_SETTING_BOOLEAN:
      return g_strdup (*(const gboolean *) value ? "true" : "false");
    case OCL_SETTING_UINT:
      return g_strdup_printf ("%u", *(const guint *) value);
    case OCL_SETTING_FLOAT:
      return format_numbers (value, 1);
    case OCL_SETTING_CHOICE:
      return g_strdup (setting->choices[*(const guint *) value].name);
    case OCL_SETTING_TEXT:
    case OCL_SETTING_PATH:
      if (*(gchar *const *) value != NULL)
        return g_strdup (*(gchar *const *) value);
      break;
    case OCL_SETTING_NAMES:
      if (*(const GStrv *) value != NULL)
        return g_strjoinv (",", *(const GStrv *) value);
      break;
    case OCL_SETTING_CHANNEL_VALUES:
    case OCL_SETTING_CHANNEL_FACTORS:
      return format_numbers (channels->values, channels->count);
    case OCL_SETTING_SIZE:
    case OCL_SETTING_GRID:
      if (size->width > 0)
        return g_strdup_printf ("%dx%d", size->width, size->height);
      break;
  }
  return g_strdup ("");
}
