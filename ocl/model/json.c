/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/json.h"

/* json-glib recurses, and takes some hundred bytes for each value. A Hugging Face configuration
 * has two values for each label, so this is ample for the most labels that are allowed. */
#define MAX_JSON_DEPTH 32
#define MAX_JSON_VALUES 800000

/* Copies the string that starts at @c in double quotes, and returns its last character. */
static const gchar *
copy_string (const gchar *c, GString *json)
{
  gchar quote = *c++;

  g_string_append_c (json, '"');
  for (; *c != quote; c++) {
    if (*c == '\0')
      return c - 1;
    if (*c == '\\' && c[1] == '\'')
      c++;
    else if (*c == '\\' && c[1] != '\0')
      g_string_append_c (json, *c++);
    else if (*c == '"')
      g_string_append_c (json, '\\');
    g_string_append_c (json, *c);
  }
  g_string_append_c (json, '"');
  return c;
}

/* Checks the limits, and makes JSON of a list or a dictionary that Python printed: that has single
 * quotes, numbers for keys, and perhaps a last comma. */
static gboolean
prepare_json (const OclFile *file, const gchar *text, GString *json, GError **error)
{
  gint depth = 0, values = 0;

  for (const gchar *c = text; *c != '\0'; c++) {
    gsize digits = strspn (c, "0123456789");

    depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
    values += *c == ',' || *c == '[' || *c == '{';
    if (depth > MAX_JSON_DEPTH || values > MAX_JSON_VALUES)
      return ocl_file_fail (file, error, OCL_ERROR_LIMIT,
          "is past the limits of %d values and %d levels of nesting. Check that it is the right "
          "file.",
          MAX_JSON_VALUES, MAX_JSON_DEPTH);

    /* json-glib reads on after the first value, and loses it. */
    if (depth <= 0 && strspn (c, "]}") > 0 && c[1 + strspn (c + 1, " \t\n")] != '\0')
      return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
          "is not valid JSON: more text follows its closing %c. Correct it.", *c);

    if (*c == '"' || *c == '\'') {
      c = copy_string (c, json);
    } else if (digits > 0) {
      g_string_append_printf (json, c[digits] == ':' ? "\"%.*s\"" : "%.*s", (gint) digits, c);
      c += digits - 1;
    } else if (*c == ',' && strspn (c + 1 + strspn (c + 1, " \t\n"), "]}") > 0) {
      g_string_append_c (json, ' ');
    } else {
      /* json-glib takes comments, which could hide brackets from the count above. */
      g_string_append_c (json, *c == '/' || *c == '#' ? '?' : *c);
    }
  }
  return TRUE;
}

JsonNode *
ocl_json_parse (const OclFile *file, const gchar *text, GError **error)
{
  g_autoptr (GString) json = g_string_new (NULL);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;

  if (strspn (text + strspn (text, " \t\n"), "[{") == 0) {
    ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "holds neither a JSON object nor a list. Check that it is the right file.");
    return NULL;
  }
  if (!prepare_json (file, text, json, error))
    return NULL;

  if (!json_parser_load_from_data (parser, json->str, -1, &cause)) {
    guint line = 0, column = 0;
    gchar *rest = strchr (cause->message, ':');
    /* The position is only to be had from the text: "<data>:LINE:COLUMN: ..." */
    if (rest != NULL)
      line = (guint) g_ascii_strtoull (rest + 1, &rest, 10);
    if (rest != NULL && *rest == ':')
      column = (guint) g_ascii_strtoull (rest + 1, &rest, 10);
    ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "is not valid JSON at line %u, column %u%s. Correct it, or download it again.", line,
        column, rest != NULL ? rest : "");
    return NULL;
  }

  return json_node_copy (json_parser_get_root (parser));
}

static gboolean
holds (JsonNode *node, GType type)
{
  return node != NULL && JSON_NODE_HOLDS_VALUE (node) && json_node_get_value_type (node) == type;
}

JsonNode *
ocl_json_get_member (JsonNode *node, const gchar *name)
{
  JsonNode *member = node != NULL && JSON_NODE_HOLDS_OBJECT (node)
      ? json_object_get_member (json_node_get_object (node), name)
      : NULL;

  return member != NULL && !JSON_NODE_HOLDS_NULL (member) ? member : NULL;
}

guint
ocl_json_get_length (JsonNode *node)
{
  return node != NULL && JSON_NODE_HOLDS_ARRAY (node)
      ? json_array_get_length (json_node_get_array (node))
      : 0;
}

JsonNode *
ocl_json_get_element (JsonNode *node, guint index)
{
  return index < ocl_json_get_length (node)
      ? json_array_get_element (json_node_get_array (node), index)
      : NULL;
}

const gchar *
ocl_json_get_string (JsonNode *node)
{
  return holds (node, G_TYPE_STRING) ? json_node_get_string (node) : NULL;
}

gdouble
ocl_json_get_number (JsonNode *node, gdouble otherwise)
{
  return holds (node, G_TYPE_DOUBLE) || holds (node, G_TYPE_INT64) ? json_node_get_double (node)
                                                                   : otherwise;
}

gboolean
ocl_json_get_boolean (JsonNode *node, gboolean otherwise)
{
  return holds (node, G_TYPE_BOOLEAN) ? json_node_get_boolean (node) : otherwise;
}

gboolean
ocl_json_is_integer (JsonNode *node)
{
  return holds (node, G_TYPE_INT64);
}
