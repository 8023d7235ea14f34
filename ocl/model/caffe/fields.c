/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/fields.h"

static void
fail_expecting (OclBuilder *builder, const OclTextField *field, const gchar *expected)
{
  ocl_builder_fail (builder, OCL_ERROR_FORMAT,
      "\"%s\" at line %u, column %u must be %s, not \"%.40s\"", field->name, field->line,
      field->column, expected, field->value != NULL ? field->value : "{...}");
}

void
ocl_field_refuse (OclBuilder *builder, const OclTextField *field)
{
  ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
      "\"%.60s\" at line %u, column %u is misspelt or not supported; correct it, or remove it if "
      "it does not change the result",
      field->name, field->line, field->column);
}

const gchar *
ocl_field_to_string (OclBuilder *builder, const OclTextField *field)
{
  if (field->value != NULL)
    return field->value;
  fail_expecting (builder, field, "a value");
  return "";
}

gint
ocl_field_to_int (OclBuilder *builder, const OclTextField *field)
{
  const gchar *text = ocl_field_to_string (builder, field);
  gchar *end;
  gint64 value = g_ascii_strtoll (text, &end, 0);

  if (end != text && *end == '\0' && value >= -G_MAXINT && value <= G_MAXINT)
    return (gint) value;
  fail_expecting (builder, field, "a whole number of 32 bits");
  return 0;
}

gfloat
ocl_field_to_float (OclBuilder *builder, const OclTextField *field)
{
  const gchar *text = ocl_field_to_string (builder, field);
  gchar *end;
  gdouble value = g_ascii_strtod (text, &end);

  if (end != text && (*end == '\0' || g_ascii_strcasecmp (end, "f") == 0))
    return (gfloat) value;
  fail_expecting (builder, field, "a number");
  return 0;
}

static const OclTextField *
find_single (OclFields self, const gchar *name)
{
  const OclTextField *field = ocl_text_find (self.block, name);
  const OclTextField *second = field != NULL ? ocl_text_find_next (field) : NULL;

  if (second != NULL && (field->value == NULL || g_strcmp0 (field->value, second->value) != 0))
    ocl_builder_fail (self.builder, OCL_ERROR_FORMAT,
        "\"%s\" is given at line %u and again at line %u, column %u; remove one", name, field->line,
        second->line, second->column);
  return field;
}

OclFields
ocl_fields_get_block (OclFields self, const gchar *name)
{
  const OclTextField *field = find_single (self, name);

  if (field != NULL && field->value != NULL)
    fail_expecting (self.builder, field, "a block in braces");
  return (OclFields){ self.builder, field };
}

gboolean
ocl_fields_has (OclFields self, const gchar *name)
{
  return ocl_text_find (self.block, name) != NULL;
}

const gchar *
ocl_fields_get_string (OclFields self, const gchar *name, const gchar *fallback)
{
  const OclTextField *field = find_single (self, name);

  return field != NULL ? ocl_field_to_string (self.builder, field) : fallback;
}

gint
ocl_fields_get_int (OclFields self, const gchar *name, gint fallback)
{
  const OclTextField *field = find_single (self, name);

  return field != NULL ? ocl_field_to_int (self.builder, field) : fallback;
}

gfloat
ocl_fields_get_float (OclFields self, const gchar *name, gfloat fallback)
{
  const OclTextField *field = find_single (self, name);

  return field != NULL ? ocl_field_to_float (self.builder, field) : fallback;
}

gboolean
ocl_fields_get_boolean (OclFields self, const gchar *name, gboolean fallback)
{
  const OclTextField *field = find_single (self, name);

  if (field == NULL)
    return fallback;

  const gchar *text = ocl_field_to_string (self.builder, field);
  if (ocl_words_find ("true True t 1", text) >= 0)
    return TRUE;
  if (ocl_words_find ("false False f 0", text) < 0)
    fail_expecting (self.builder, field, "true or false");
  return FALSE;
}

gint
ocl_fields_get_enum (OclFields self, const gchar *name, const gchar *choices, gint fallback)
{
  const OclTextField *field = find_single (self, name);

  if (field == NULL)
    return fallback;

  const gchar *text = ocl_field_to_string (self.builder, field);
  g_auto (GStrv) words = g_strsplit (choices, " ", -1);
  gint64 place = ocl_words_find (choices, text);
  if (place >= 0 || g_ascii_string_to_signed (text, 10, 0, g_strv_length (words) - 1, &place, NULL))
    return (gint) place;

  g_autofree gchar *expected = g_strjoinv (" or ", words);
  fail_expecting (self.builder, field, expected);
  return fallback;
}

guint
ocl_fields_get_ints (OclFields self, const gchar *name, gint64 *values, guint capacity)
{
  guint count = 0;

  OCL_TEXT_FOR_EACH (field, self.block, name) {
    if (count == capacity) {
      ocl_builder_fail (self.builder, OCL_ERROR_UNSUPPORTED,
          "\"%s\" at line %u, column %u has more values than the %u that are supported", name,
          field->line, field->column, capacity);
      break;
    }
    values[count++] = ocl_field_to_int (self.builder, field);
  }
  return count;
}
