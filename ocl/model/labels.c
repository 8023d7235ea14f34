/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/labels.h"

#include <json-glib/json-glib.h>

#include "ocl/model/file-kind.h"
#include "ocl/model/text-file.h"

/* json-glib recurses, and takes some hundred bytes for each value. A Hugging Face configuration
 * has two values for each label. */
#define MAX_JSON_DEPTH 32
#define MAX_JSON_VALUES (4 * OCL_MAX_LABELS)

#define SYNSET_LENGTH 9 /* n01440764 */

typedef struct
{
  gint64 number; /* the class that the file gives it, or -1 */
  gchar *text;
} Entry;

static void
entry_clear (gpointer data)
{
  g_free (((Entry *) data)->text);
}

static gboolean
starts_with_synset (const gchar *text)
{
  return text[0] == 'n' && strspn (text + 1, "0123456789") == SYNSET_LENGTH - 1;
}

static void
add_entry (GArray *entries, gint64 number, const gchar *text)
{
  /* A JSON escape can give half of a surrogate pair. */
  Entry entry = { number, g_utf8_make_valid (text, -1) };

  g_array_append_val (entries, entry);
}

/* Returns the first of the classes 0 to n - 1, or else 1 to n, that has no entry; or -1, with
 * @base set, if the entries number them all. */
static gint64
find_gap (const GArray *entries, gint64 *base)
{
  g_autofree guint8 *seen = g_new0 (guint8, entries->len + 1);

  for (guint i = 0; i < entries->len; i++) {
    gint64 number = g_array_index (entries, Entry, i).number;
    if (number >= 0 && number <= entries->len)
      seen[number] = TRUE;
  }

  *base = seen[0] ? 0 : 1;
  for (gint64 i = *base; i < *base + entries->len; i++)
    if (!seen[i])
      return i;
  return -1;
}

/* Lines */

/* Takes the quotes off 'cat' and "cat", and a comma after them. */
static gchar *
unquote (gchar *text)
{
  gsize length = strlen (text);
  gchar quote = text[0];

  if (length > 2 && text[length - 1] == ',')
    length--;
  if (length < 2 || (quote != '"' && quote != '\'') || text[length - 1] != quote)
    return text;

  gchar *to = text;
  for (gsize i = 1; i < length - 1; i++) {
    if (i + 2 < length && text[i + 1] == quote && (text[i] == '\\' || text[i] == quote))
      i++;
    *to++ = text[i];
  }
  *to = '\0';
  return text;
}

/* Reads "12: cat". Returns where the label starts, or NULL. */
static const gchar *
split_number (const gchar *line, gint64 *number, gchar *separator)
{
  gsize digits = strspn (line, "0123456789");
  const gchar *rest = line + digits;

  if (digits == 0 || digits > 9)
    return NULL;

  rest += strspn (rest, " ");
  *separator = ' ';
  /* "1.5 litres" and "0 - 2" are labels as they stand, and "4:3" may be. */
  if (*rest == '-' && (rest == line + digits || g_ascii_isdigit (rest[1 + strspn (rest + 1, " ")])))
    return NULL;
  if (*rest == ':' && g_ascii_isdigit (rest[1]))
    rest++;
  else if (strspn (rest, "\t,;=:-") > 0 || (strspn (rest, ".)") > 0 && !g_ascii_isdigit (rest[1])))
    *separator = *rest++;
  else if (rest == line + digits)
    return NULL;

  rest += strspn (rest, " \t");
  *number = g_ascii_strtoll (line, NULL, 10);
  return *rest != '\0' ? rest : NULL;
}

/* Numbers belong to the labels, as in "5 euros", unless every line has one and they count the
 * lines. With a colon there is no doubt. */
static void
take_numbers (GArray *entries)
{
  gboolean all_colons = TRUE, all_spaces = TRUE, all_numbered = TRUE;
  gchar separator = 0;
  gint64 base = 0;

  for (guint i = 0; all_numbered && i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);
    all_numbered = split_number (entry->text, &entry->number, &separator) != NULL;
    all_colons &= separator == ':';
    all_spaces &= separator == ' ';
  }

  gboolean numbered =
      all_numbered && (all_colons || (find_gap (entries, &base) < 0 && !(all_spaces && base == 1)));
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);
    const gchar *rest = numbered ? split_number (entry->text, &entry->number, &separator) : NULL;
    if (rest != NULL)
      memmove (entry->text, rest, strlen (rest) + 1);
    else
      entry->number = -1;
  }
}

static void
read_lines (gchar *text, GArray *entries)
{
  for (gchar *line; entries->len <= OCL_MAX_LABELS && (line = strsep (&text, "\n")) != NULL;)
    if (*g_strstrip (line) != '\0')
      add_entry (entries, -1, line);

  take_numbers (entries);
  for (guint i = 0; i < entries->len; i++)
    unquote (g_array_index (entries, Entry, i).text);
}

/* JSON */

static gboolean
looks_like_json (const gchar *text)
{
  const gchar *next = text + 1 + strspn (text + 1, " \t\n");

  if (text[0] == '{')
    return strspn (next, "\"'}0123456789") > 0;
  if (text[0] != '[')
    return FALSE;
  /* "[0, 1, 2]" is a list, but the lines "[0, 2]" and "[4, 6]" are age groups. */
  return strspn (next, "\"'[]{") > 0 ||
      (g_ascii_isdigit (*next) && strchr (text, ']') == text + strlen (text) - 1);
}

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
          "is past the limits of %d labels and %d levels of nesting. Check that it is the right "
          "file.",
          OCL_MAX_LABELS, MAX_JSON_DEPTH);

    /* json-glib reads on after the first value, and loses it. */
    if (depth <= 0 && strspn (c, "]}") > 0 && c[1] != '\0')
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

static gboolean
holds (JsonNode *node, GType type)
{
  return JSON_NODE_HOLDS_VALUE (node) && json_node_get_value_type (node) == type;
}

/* A label is a string, an integer, or Keras's pair of a synset id and a name. */
static gboolean
add_json_label (GArray *entries, gint64 number, JsonNode *node)
{
  if (JSON_NODE_HOLDS_ARRAY (node) && json_array_get_length (json_node_get_array (node)) == 2)
    node = json_array_get_element (json_node_get_array (node), 1);

  if (holds (node, G_TYPE_INT64)) {
    g_autofree gchar *text = g_strdup_printf ("%" G_GINT64_FORMAT, json_node_get_int (node));
    add_entry (entries, number, text);
    return TRUE;
  }
  if (!holds (node, G_TYPE_STRING))
    return FALSE;
  add_entry (entries, number, json_node_get_string (node));
  return TRUE;
}

static gboolean
add_json_member (GArray *entries, const gchar *key, JsonNode *value)
{
  gint64 number;

  if (holds (value, G_TYPE_INT64)) {
    add_entry (entries, json_node_get_int (value), key);
    return json_node_get_int (value) >= 0;
  }
  if (g_ascii_string_to_signed (key, 10, 0, G_MAXINT, &number, NULL))
    return add_json_label (entries, number, value);
  return starts_with_synset (key) && add_json_label (entries, -1, value);
}

static gboolean
add_json_labels (GArray *entries, JsonNode *node)
{
  static const gchar *const wrappers[] = { "id2label", "labels", "label_names", "classes",
    "names" };

  for (gsize i = 0; i < G_N_ELEMENTS (wrappers) && JSON_NODE_HOLDS_OBJECT (node); i++) {
    JsonNode *inner = json_object_get_member (json_node_get_object (node), wrappers[i]);
    if (inner != NULL && (JSON_NODE_HOLDS_OBJECT (inner) || JSON_NODE_HOLDS_ARRAY (inner)))
      node = inner;
  }

  if (JSON_NODE_HOLDS_ARRAY (node)) {
    JsonArray *array = json_node_get_array (node);
    for (guint i = 0; i < json_array_get_length (array); i++)
      if (!add_json_label (entries, -1, json_array_get_element (array, i)))
        return FALSE;
    return TRUE;
  }

  JsonObject *object = json_node_get_object (node);
  g_autoptr (GList) keys = json_object_get_members (object);
  for (const GList *key = keys; key != NULL; key = key->next)
    if (!add_json_member (entries, key->data, json_object_get_member (object, key->data)))
      return FALSE;
  return TRUE;
}

static gboolean
read_json (const OclFile *file, const gchar *text, GArray *entries, GError **error)
{
  g_autoptr (GString) json = g_string_new (NULL);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;

  if (!prepare_json (file, text, json, error))
    return FALSE;

  if (!json_parser_load_from_data (parser, json->str, -1, &cause)) {
    guint line = 0, column = 0;
    gchar *rest = strchr (cause->message, ':');
    /* The position is only to be had from the text: "<data>:LINE:COLUMN: ..." */
    if (rest != NULL)
      line = (guint) g_ascii_strtoull (rest + 1, &rest, 10);
    if (rest != NULL && *rest == ':')
      column = (guint) g_ascii_strtoull (rest + 1, &rest, 10);
    return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "is not valid JSON at line %u, column %u%s. Correct it, or download it again.", line,
        column, rest != NULL ? rest : "");
  }

  JsonNode *root = json_parser_get_root (parser);
  return (root != NULL && (JSON_NODE_HOLDS_OBJECT (root) || JSON_NODE_HOLDS_ARRAY (root)) &&
             add_json_labels (entries, root)) ||
      ocl_file_fail (file, error, OCL_ERROR_FORMAT,
          "is JSON, but not of labels. Give a list of names, a map between class numbers and "
          "names, or a configuration with \"id2label\".");
}

/* Both */

static gchar *
copy_without_synset (const gchar *text)
{
  gsize gap = starts_with_synset (text) ? strspn (text + SYNSET_LENGTH, " \t,:;") : 0;

  if (gap == 0 || text[SYNSET_LENGTH + gap] == '\0')
    return g_strdup (text);
  return unquote (g_strdup (text + SYNSET_LENGTH + gap));
}

static GStrv
put_in_order (const OclFile *file, const GArray *entries, GError **error)
{
  if (entries->len == 0) {
    ocl_file_fail (file, error, OCL_ERROR_FORMAT, "holds no labels. Give one for each class.");
    return NULL;
  }
  if (entries->len > OCL_MAX_LABELS) {
    ocl_file_fail (file, error, OCL_ERROR_LIMIT,
        "has more than %d labels, which is the limit. Check that it is the right file.",
        OCL_MAX_LABELS);
    return NULL;
  }

  gboolean numbered = FALSE;
  for (guint i = 0; i < entries->len; i++)
    numbered |= g_array_index (entries, Entry, i).number >= 0;

  gint64 base = 0, gap = numbered ? find_gap (entries, &base) : -1;
  if (gap >= 0) {
    ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "numbers its %u labels, but has none for class %" G_GINT64_FORMAT
        ". Give each class one label.",
        entries->len, gap);
    return NULL;
  }

  GStrv labels = g_new0 (gchar *, entries->len + 1);
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index (entries, Entry, i);
    labels[numbered ? entry->number - base : i] = copy_without_synset (entry->text);
  }
  return labels;
}

/* Blanks the comments at the top and a Markdown code fence, so that lines keep their numbers. A "#"
 * alone is a label. */
static void
blank_wrapping (gchar *text)
{
  for (gchar *line = text;; line += strcspn (line, "\n")) {
    line += strspn (line, " \t\n");
    if (!g_str_has_prefix (line, "```") && !g_str_has_prefix (line, "// ") &&
        !(g_str_has_prefix (line, "# ") && line[strspn (line, "# ")] != '\n'))
      break;
    memset (line, ' ', strcspn (line, "\n"));
  }
  if (g_str_has_suffix (g_strchomp (text), "\n```"))
    *strrchr (text, '\n') = '\0';
  g_strchomp (text);
}

GStrv
ocl_labels_load (const gchar *path, GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (path, "labels file", error);
  OclFileKind kind;

  if (file == NULL || !ocl_file_expect (file, OCL_FILE_TEXT, &kind, error))
    return NULL;

  g_autofree gchar *text = ocl_file_decode_text (file, error);
  if (text == NULL)
    return NULL;

  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (entries, entry_clear);

  blank_wrapping (text);
  gchar *start = text + strspn (text, " \t\n");
  if (*start != '\0' && looks_like_json (start)) {
    if (!read_json (file, text, entries, error))
      return NULL;
  } else if (*start != '\0') {
    read_lines (start, entries);
  }
  return put_in_order (file, entries, error);
}

gboolean
ocl_labels_check_count (
    const gchar *const *labels, const gchar *path, gsize n_outputs, GError **error)
{
  const OclFile file = { .path = (gchar *) path, .role = "labels file" };
  gsize count = g_strv_length ((GStrv) labels);
  const gchar *remedy = "Use the labels that the model was trained with.";

  if (count + 1 == n_outputs)
    remedy = "If the model has a background class, add a first line for it.";
  else if (count == n_outputs + 1)
    remedy = "If the first line is a heading or a background class, remove it.";

  return count == n_outputs ||
      ocl_file_fail (&file, error, OCL_ERROR_SETTINGS,
          "has %" G_GSIZE_FORMAT " labels, but the model has %" G_GSIZE_FORMAT " outputs. %s",
          count, n_outputs, remedy);
}
