/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/prototxt.h"

#include "ocl/base/error.h"

#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct
{
  const gchar *cursor;
  guint line, column; /* of the cursor, in characters, from 1 */
  guint n_fields;
  GStringChunk *strings;
  GString *scratch;
  GError **error;
} Parser;

static void
advance (Parser *self)
{
  if (*self->cursor++ == '\n') {
    self->line++;
    self->column = 1;
  } else if ((*self->cursor & 0xc0) != 0x80) {
    self->column++;
  }
}

/* Moves to the next token and returns its first character. */
static gchar
peek (Parser *self)
{
  for (;;) {
    if (*self->cursor == '#') {
      while (*self->cursor != '\n' && *self->cursor != '\0')
        advance (self);
    } else if (strncmp (self->cursor, NO_BREAK_SPACE, 2) == 0) {
      /* What indentation becomes when it is copied from a web page */
      advance (self);
      advance (self);
    } else if (g_ascii_isspace (*self->cursor)) {
      advance (self);
    } else {
      return *self->cursor;
    }
  }
}

static gboolean
consume (Parser *self, gchar c)
{
  if (peek (self) != c)
    return FALSE;
  advance (self);
  return TRUE;
}

static gboolean
fail_expecting (Parser *self, const gchar *expected)
{
  const gchar *at = self->cursor;
  g_autofree gchar *found = NULL;

  if (*at == '\0')
    found = g_strdup ("the file ends, so it may be truncated");
  else if (*at == '\n')
    found = g_strdup ("the line ends");
  else
    found = g_strdup_printf ("found \"%.*s\"", (gint) (g_utf8_next_char (at) - at), at);

  g_set_error (self->error, OCL_ERROR, OCL_ERROR_FORMAT, "line %u, column %u: expected %s, but %s",
      self->line, self->column, expected, found);
  return FALSE;
}

static gboolean
fail_at_limit (Parser *self, const gchar *what, gint limit)
{
  g_set_error (self->error, OCL_ERROR, OCL_ERROR_LIMIT,
      "line %u, column %u: it is past the limit of %d %s", self->line, self->column, limit, what);
  return FALSE;
}

/* Reads a name or a number; NULL if there is none. */
static const gchar *
read_word (Parser *self)
{
  peek (self);

  const gchar *start = self->cursor;
  while (
      g_ascii_isalnum (*self->cursor) || (*self->cursor != '\0' && strchr ("_.+-", *self->cursor)))
    advance (self);
  if (self->cursor == start)
    return NULL;
  return g_string_chunk_insert_len (self->strings, start, self->cursor - start);
}

static gchar
read_digits (Parser *self, gint base, guint max_digits)
{
  gint value = 0;

  for (guint i = 0; i < max_digits; i++) {
    gint digit = g_ascii_xdigit_value (*self->cursor);
    if (digit < 0 || digit >= base)
      break;
    value = value * base + digit;
    advance (self);
  }
  return (gchar) value;
}

/* Reads what follows a backslash. One that escapes nothing, as in a Windows path, stays. */
static gchar
read_escape (Parser *self)
{
  static const gchar letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
  gchar c = *self->cursor;
  const gchar *letter = c != '\0' ? strchr (letters, c) : NULL;

  if (letter != NULL) {
    advance (self);
    return meanings[letter - letters];
  }
  if (c >= '0' && c <= '7')
    return read_digits (self, 8, 3);
  if (c == 'x' && g_ascii_isxdigit (self->cursor[1])) {
    advance (self);
    return read_digits (self, 16, 2);
  }
  return '\\';
}

/* Reads a string, and any that follow it directly, as one. */
static const gchar *
read_string (Parser *self)
{
  g_string_truncate (self->scratch, 0);

  for (gchar quote; (quote = peek (self)) == '"' || quote == '\''; advance (self)) {
    advance (self);
    for (gchar c; (c = *self->cursor) != quote;) {
      if (c == '\0' || c == '\n') {
        fail_expecting (self, "a closing quote");
        return NULL;
      }
      advance (self);
      if (c == '\\')
        c = read_escape (self);
      g_string_append_c (self->scratch, c);
    }
  }
  return g_string_chunk_insert (self->strings, self->scratch->str);
}

static gboolean parse_block (Parser *self, OclTextField *block, gchar closer, guint depth);

/* NOLINTBEGIN(misc-no-recursion): OCL_MAX_PROTOTXT_DEPTH bounds it */

/* Appends a copy of @label, with the value at the cursor, at *@tail, and moves @tail on. */
static gboolean
parse_value (Parser *self, const OclTextField *label, OclTextField ***tail, guint depth)
{
  if (++self->n_fields > OCL_MAX_PROTOTXT_FIELDS)
    return fail_at_limit (self, "fields", OCL_MAX_PROTOTXT_FIELDS);

  OclTextField *field = g_memdup2 (label, sizeof *label);
  **tail = field;
  *tail = &field->next;

  if (consume (self, '{'))
    return parse_block (self, field, '}', depth + 1);
  if (consume (self, '<'))
    return parse_block (self, field, '>', depth + 1);

  if (peek (self) == '"' || peek (self) == '\'') {
    field->value = read_string (self);
    return field->value != NULL;
  }
  field->value = read_word (self);
  return field->value != NULL || fail_expecting (self, "a value");
}

static gboolean
parse_field (Parser *self, OclTextField ***tail, guint depth)
{
  OclTextField label = { .line = self->line, .column = self->column };

  label.name = read_word (self);
  if (!consume (self, ':') && peek (self) != '{' && peek (self) != '<' && peek (self) != '[')
    return fail_expecting (self, "\":\" or \"{\" after the field's name");

  if (!consume (self, '['))
    return parse_value (self, &label, tail, depth);
  if (consume (self, ']'))
    return TRUE;

  do {
    if (!parse_value (self, &label, tail, depth))
      return FALSE;
  } while (consume (self, ','));
  return consume (self, ']') || fail_expecting (self, "\",\" or \"]\"");
}

static gboolean
parse_block (Parser *self, OclTextField *block, gchar closer, guint depth)
{
  OclTextField **tail = &block->children;

  if (depth > OCL_MAX_PROTOTXT_DEPTH)
    return fail_at_limit (self, "levels of nesting", OCL_MAX_PROTOTXT_DEPTH);

  while (peek (self) != closer) {
    if (!g_ascii_isalpha (*self->cursor) && *self->cursor != '_') {
      g_autofree gchar *expected = closer == '\0'
          ? g_strdup ("a field's name")
          : g_strdup_printf ("a field's name, or the \"%c\" that closes \"%.40s\" of line %u",
                closer, block->name, block->line);
      return fail_expecting (self, expected);
    }
    if (!parse_field (self, &tail, depth))
      return FALSE;
    if (!consume (self, ';'))
      consume (self, ',');
  }

  if (closer != '\0')
    advance (self);
  return TRUE;
}

static void
free_fields (OclTextField *field)
{
  while (field != NULL) {
    OclTextField *next = field->next;
    free_fields (field->children);
    g_free (field);
    field = next;
  }
}

/* NOLINTEND(misc-no-recursion) */

OclPrototxt *
ocl_prototxt_parse (const gchar *text, GError **error)
{
  g_autoptr (OclPrototxt) prototxt = g_new0 (OclPrototxt, 1);
  g_autoptr (GString) scratch = g_string_new (NULL);

  prototxt->root.name = "";
  prototxt->strings = g_string_chunk_new (4096);

  Parser parser = {
    .cursor = text,
    .line = 1,
    .column = 1,
    .strings = prototxt->strings,
    .scratch = scratch,
    .error = error,
  };
  return parse_block (&parser, &prototxt->root, '\0', 0) ? g_steal_pointer (&prototxt) : NULL;
}

void
ocl_prototxt_free (OclPrototxt *prototxt)
{
  if (prototxt == NULL)
    return;

  free_fields (prototxt->root.children);
  g_string_chunk_free (prototxt->strings);
  g_free (prototxt);
}

static const OclTextField *
find_from (const OclTextField *field, const gchar *name)
{
  while (field != NULL && field->name != name && !g_str_equal (field->name, name))
    field = field->next;
  return field;
}

const OclTextField *
ocl_text_find (const OclTextField *block, const gchar *name)
{
  return block != NULL ? find_from (block->children, name) : NULL;
}

const OclTextField *
ocl_text_find_next (const OclTextField *field)
{
  return find_from (field->next, field->name);
}

guint
ocl_text_count (const OclTextField *block, const gchar *name)
{
  guint count = 0;

  OCL_TEXT_FOR_EACH (field, block, name)
    count++;
  return count;
}
