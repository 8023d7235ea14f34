/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionjson.h"

#include <math.h>

static void
append_string (GString *json, const gchar *string)
{
  g_autofree gchar *valid = g_utf8_make_valid (string, -1);

  g_string_append_c (json, '"');
  for (const gchar *next = valid; *next != '\0'; next = g_utf8_next_char (next)) {
    gunichar character = g_utf8_get_char (next);

    /* Some readers end a line at U+0085, U+2028 and U+2029. */
    if (g_unichar_iscntrl (character) || character == 0x2028 || character == 0x2029) {
      g_string_append_printf (json, "\\u%04x", character);
      continue;
    }
    if (character == '"' || character == '\\')
      g_string_append_c (json, '\\');
    g_string_append_unichar (json, character);
  }
  g_string_append_c (json, '"');
}

/* With the fewest digits that read back as the same float; nine always do. */
static void
append_float (GString *json, gfloat value)
{
  static const gchar *const formats[] = { "%.6g", "%.7g", "%.8g", "%.9g" };
  gchar text[G_ASCII_DTOSTR_BUF_SIZE] = "null";

  for (guint i = 0; isfinite (value) && i < G_N_ELEMENTS (formats); i++) {
    g_ascii_formatd (text, sizeof text, formats[i], value);
    if ((gfloat) g_ascii_strtod (text, NULL) == value)
      break;
  }
  g_string_append (json, text);

  /* Typed readers then see the same type on every line, and -0 keeps its sign. */
  if (isfinite (value) && strpbrk (text, ".e") == NULL)
    g_string_append (json, ".0");
}

static void
append_value (GString *json, const GValue *value)
{
  if (GST_VALUE_HOLDS_STRUCTURE (value)) {
    gst_ocl_vision_json_append (json, gst_value_get_structure (value));
  } else if (GST_VALUE_HOLDS_ARRAY (value)) {
    g_string_append_c (json, '[');
    for (guint i = 0; i < gst_value_array_get_size (value); i++) {
      g_string_append (json, i > 0 ? ", " : "");
      append_value (json, gst_value_array_get_value (value, i));
    }
    g_string_append_c (json, ']');
  } else if (G_VALUE_HOLDS_STRING (value)) {
    append_string (json, g_value_get_string (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    append_float (json, (gfloat) g_value_get_double (value));
  } else if (G_VALUE_HOLDS_BOOLEAN (value)) {
    g_string_append (json, g_value_get_boolean (value) ? "true" : "false");
  } else if (G_VALUE_HOLDS_UINT64 (value)) {
    g_string_append_printf (json, "%" G_GUINT64_FORMAT, g_value_get_uint64 (value));
  } else {
    g_string_append_printf (json, "%d", g_value_get_int (value));
  }
}

void
gst_ocl_vision_json_append (GString *json, const GstStructure *structure)
{
  g_string_append_c (json, '{');
  for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
    const gchar *name = gst_structure_nth_field_name (structure, i);

    g_string_append (json, i > 0 ? ", " : "");
    append_string (json, name);
    g_string_append (json, ": ");
    append_value (json, gst_structure_get_value (structure, name));
  }
  g_string_append_c (json, '}');
}
