/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/labels.h"

#include "ocl/model/json.h"
#include "ocl/model/text-file.h"

#define ROLE "labels file"
#define SYNSET_LENGTH 9 /* n01440764 */
#define CELL_SEPARATORS "\t;," /* the comma last, as it may be a decimal one */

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

/* Reads a whole number as a spreadsheet may format it: 2.0, 2,0 or 2E+00, perhaps in quotes. */
static gboolean
read_formatted_number (const gchar *start, const gchar *end, gint64 *number)
{
  g_autofree gchar *cell = g_strndup (start, (gsize) (end - start));
  gchar *text = g_strdelimit (unquote (g_strstrip (cell)), ",", '.'), *rest = NULL;
  gdouble value = g_ascii_strtod (text, &rest);

  if (!g_ascii_isdigit (*text) || *rest != '\0' || strpbrk (text, ".+") == NULL ||
      value > G_MAXINT || value != (gint) value)
    return FALSE;
  *number = (gint) value;
  return TRUE;
}

/* Reads "12: cat". Returns where the label starts, or NULL. */
static const gchar *
split_number (const gchar *line, gint64 *number, gchar *separator)
{
  gsize digits = strspn (line, "0123456789");
  const gchar *rest = line + digits;

  for (const gchar *c = CELL_SEPARATORS; *c != '\0'; c++) {
    const gchar *end = strchr (line, *c);

    if (end != NULL && end[1] != '\0' && read_formatted_number (line, end, number)) {
      *separator = *c;
      return end + 1 + strspn (end + 1, " \t");
    }
  }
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
static gboolean
take_leading_numbers (GArray *entries)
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
  return numbered;
}

/* Reads "cat 12". Returns the length of the label, or 0. */
static gsize
split_last_number (const gchar *line, gint64 *number)
{
  gsize length = strlen (line), digits = length;

  for (const gchar *c = CELL_SEPARATORS; *c != '\0'; c++) {
    const gchar *end = strrchr (line, *c);

    if (end != NULL && read_formatted_number (end + 1, line + length, number)) {
      while (end > line && g_ascii_isspace (end[-1]))
        end--;
      return (gsize) (end - line);
    }
  }
  while (digits > 0 && g_ascii_isdigit (line[digits - 1]))
    digits--;

  gsize end = digits;

  while (end > 0 && g_ascii_isspace (line[end - 1]))
    end--;
  if (end > 0 && (strchr (",;:=", line[end - 1]) != NULL || (line[end - 1] == '-' && end < digits)))
    end--;
  while (end > 0 && g_ascii_isspace (line[end - 1]))
    end--;
  if (digits == length || length - digits > 9 || end == digits)
    return 0;
  *number = g_ascii_strtoll (line + digits, NULL, 10);
  return end;
}

/* Numbers belong to the labels, as in "level 1", unless they count the lines and the labels differ
 * without them. A few may be equal: ImageNet has two cranes. */
static gboolean
take_trailing_numbers (GArray *entries)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gboolean numbered = entries->len > 1;
  gint64 base = 0;

  for (guint i = 0; numbered && i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);
    gsize length = split_last_number (entry->text, &entry->number);

    numbered = length > 0;
    g_hash_table_add (names, g_strndup (entry->text, length));
  }
  numbered = numbered && find_gap (entries, &base) < 0 &&
      g_hash_table_size (names) >= entries->len - entries->len / 10;
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);
    if (numbered)
      entry->text[split_last_number (entry->text, &entry->number)] = '\0';
    else
      entry->number = -1;
  }
  return numbered;
}

/* Spreadsheets may quote every cell. Blanks the quotes of a number in the first or the last one. */
static void
unquote_number (gchar *line)
{
  gchar *after = line[0] == '"' ? line + 1 + strspn (line + 1, "0123456789") : line;
  gchar *last = line + strlen (line) - 1, *before = last;

  while (before > line && g_ascii_isdigit (before[-1]))
    before--;
  if (after > line + 1 && *after == '"' && strspn (after + 1, ",;\t") == 1 && after[2] == '"')
    *line = *after = ' ';
  else if (*last == '"' && before < last && before - line > 3 && before[-1] == '"' &&
      strchr (",;\t", before[-2]) != NULL && before[-3] == '"')
    before[-1] = *last = ' ';
  g_strstrip (line);
}

static gboolean
take_numbers (GArray *entries)
{
  return take_leading_numbers (entries) || take_trailing_numbers (entries);
}

/* A table's first line may name its columns, as "id,name" does above numbered lines. */
static void
take_numbers_below_heading (GArray *entries)
{
  Entry *first = &g_array_index (entries, Entry, 0);
  const gchar *separator = strpbrk (first->text, ",;\t");

  if (entries->len < 3 || separator == NULL || strchr (first[1].text, *separator) == NULL)
    return;

  Entry heading = { -1, g_steal_pointer (&first->text) };

  g_array_remove_index (entries, 0);
  if (take_numbers (entries))
    g_free (heading.text);
  else
    g_array_prepend_val (entries, heading);
}

static gboolean
is_empty_row (const gchar *line, const gchar *separator)
{
  return strstr (line, separator) != NULL && line[strspn (line, CELL_SEPARATORS "\" ")] == '\0';
}

/* Only a table has empty rows. In a list of characters, a comma is a label. */
static void
drop_empty_rows (GArray *entries, const gchar *separator)
{
  Entry *all = (Entry *) entries->data;
  guint n_kept = 0;

  for (guint i = 0; i < entries->len; i++) {
    if (strstr (all[i].text, separator) == NULL)
      return;
  }
  for (guint i = 0; i < entries->len; i++) {
    gchar *text = g_steal_pointer (&all[i].text);

    if (is_empty_row (text, separator))
      g_free (text);
    else
      all[n_kept++].text = text;
  }
  g_array_set_size (entries, n_kept);
}

/* Takes off the semicolon or comma that ends each line of a list, but perhaps the last. */
static void
drop_terminators (GArray *entries)
{
  const gchar *first = g_array_index (entries, Entry, 0).text;
  const gchar terminator[] = { first[strlen (first) - 1], '\0' };

  if (entries->len < 2 || strchr (";,", terminator[0]) == NULL)
    return;
  for (guint i = 0; i + 1 < entries->len; i++) {
    const gchar *text = g_array_index (entries, Entry, i).text;
    if (!g_str_has_suffix (text, terminator) || text[1] == '\0')
      return;
  }
  for (guint i = 0; i < entries->len; i++) {
    gchar *text = g_array_index (entries, Entry, i).text;
    if (g_str_has_suffix (text, terminator) && text[1] != '\0') {
      text[strlen (text) - 1] = '\0';
      g_strchomp (text);
    }
  }
}

/* Makes lines of a list on one line. Commas come last, as they also stand between synonyms. */
static void
split_only_line (gchar *line)
{
  const gchar *separator = ";\t|,";
  gchar quote = '\0';

  while (*separator != '\0' && strchr (line, *separator) == NULL)
    separator++;
  for (gchar *c = line, *start = line; *c != '\0'; c++) {
    if (quote != '\0') {
      quote = *c == quote ? '\0' : quote;
    } else if (*c == *separator) {
      *c = '\n';
      start = c + 1;
    } else if (c == start && *c == ' ') {
      start++;
    } else if (c == start && (*c == '"' || *c == '\'')) {
      quote = *c;
    }
  }
}

static void
read_lines (gchar *text, gboolean has_one_class, GArray *entries)
{
  if (!has_one_class && strchr (text, '\n') == NULL)
    split_only_line (text);
  for (gchar *line; entries->len <= OCL_MAX_LABELS && (line = strsep (&text, "\n")) != NULL;)
    if (*g_strstrip (line) != '\0')
      add_entry (entries, -1, line);
  /* Reading stops at the limit, and what is cut short must not slip under it. */
  if (entries->len <= OCL_MAX_LABELS) {
    drop_empty_rows (entries, ",");
    drop_empty_rows (entries, ";");
  }
  if (entries->len == 0)
    return;

  drop_terminators (entries);
  for (guint i = 0; i < entries->len; i++)
    unquote_number (g_array_index (entries, Entry, i).text);
  if (!take_numbers (entries))
    take_numbers_below_heading (entries);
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

/* A label is a string, an integer, or Keras's pair of a synset id and a name. */
static gboolean
add_json_label (GArray *entries, gint64 number, JsonNode *node)
{
  if (ocl_json_get_length (node) == 2)
    node = ocl_json_get_element (node, 1);

  if (ocl_json_is_integer (node)) {
    g_autofree gchar *text = g_strdup_printf ("%" G_GINT64_FORMAT, json_node_get_int (node));
    add_entry (entries, number, text);
    return TRUE;
  }
  if (ocl_json_get_string (node) == NULL)
    return FALSE;
  add_entry (entries, number, json_node_get_string (node));
  return TRUE;
}

static gboolean
add_json_member (GArray *entries, const gchar *key, JsonNode *value)
{
  gint64 number;

  if (ocl_json_is_integer (value)) {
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

/* Both */

static GArray *
entries_new (void)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  g_array_set_clear_func (entries, entry_clear);
  return entries;
}

/* Gives an empty label to each class below the highest that has none. */
static void
fill_gaps (GArray *entries)
{
  g_autofree guint8 *seen = g_new0 (guint8, OCL_MAX_LABELS);
  gint64 highest = 0, base = 0;

  if (find_gap (entries, &base) < 0)
    return;
  for (guint i = 0; i < entries->len; i++) {
    gint64 number = g_array_index (entries, Entry, i).number;
    if (number < 0 || number >= OCL_MAX_LABELS)
      return;
    seen[number] = TRUE;
    highest = MAX (highest, number);
  }
  for (gint64 number = 0; number < highest; number++)
    if (!seen[number])
      add_entry (entries, number, "");
}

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
ocl_labels_from_json (const OclFile *file, JsonNode *root, GError **error)
{
  g_autoptr (GArray) entries = entries_new ();

  if (!add_json_labels (entries, root)) {
    ocl_file_fail (file, error, OCL_ERROR_FORMAT,
        "is JSON, but not of labels. Give a list of names, a map between class numbers and "
        "names, or a configuration with \"id2label\".");
    return NULL;
  }
  /* Its keys are the net's own indices, and data sets such as COCO leave some unused. */
  if (ocl_json_get_member (root, "id2label") != NULL)
    fill_gaps (entries);
  return put_in_order (file, entries, error);
}

GStrv
ocl_labels_parse (const OclFile *file, const gchar *content, gboolean has_one_class, GError **error)
{
  g_autofree gchar *text = g_strdup (content);

  blank_wrapping (text);

  gchar *start = text + strspn (text, " \t\n");

  if (*start != '\0' && looks_like_json (start)) {
    g_autoptr (JsonNode) root = ocl_json_parse (file, text, error);

    return root != NULL ? ocl_labels_from_json (file, root, error) : NULL;
  }

  g_autoptr (GArray) entries = entries_new ();

  read_lines (start, has_one_class, entries);
  return put_in_order (file, entries, error);
}

GStrv
ocl_labels_load (const gchar *path, gboolean has_one_class, GError **error)
{
  g_autofree gchar *text = ocl_file_read_text (path, ROLE, error);
  const OclFile file = { .path = (gchar *) path, .role = ROLE };

  return text != NULL ? ocl_labels_parse (&file, text, has_one_class, error) : NULL;
}

gboolean
ocl_labels_check_count (
    const gchar *const *labels, const gchar *path, gsize n_outputs, GError **error)
{
  const OclFile file = { .path = (gchar *) path, .role = ROLE };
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
