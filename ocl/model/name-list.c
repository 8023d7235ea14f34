/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/name-list.h"

/* More than there are layer types and operators, so only a damaged file is cut short. */
#define MAX_NAMES 256
#define MAX_USERS_SHOWN 8
#define MAX_OUTPUTS_SHOWN 12

typedef struct
{
  const gchar *name;
  guint n_users;
  const gchar *users[MAX_USERS_SHOWN];
} Entry;

struct _OclNameList
{
  guint length;
  gboolean has_weights; /* a layer with weights came before the first name */
  const gchar *tail_input; /* the blob before the first name, while no such layer has followed */
  Entry entries[MAX_NAMES];
};

OclNameList *
ocl_name_list_new (void)
{
  return g_new0 (OclNameList, 1);
}

void
ocl_name_list_free (OclNameList *list)
{
  g_free (list);
}

void
ocl_name_list_add (OclNameList *list, const gchar *name, const gchar *user)
{
  guint place = 0;

  while (place < list->length && !g_str_equal (list->entries[place].name, name))
    place++;
  if (place == MAX_NAMES)
    return;

  Entry *entry = &list->entries[place];
  list->length = MAX (list->length, place + 1);
  entry->name = name;
  if (user != NULL && entry->n_users++ < MAX_USERS_SHOWN)
    entry->users[entry->n_users - 1] = user;
}

static gchar *
to_string (const OclNameList *list, guint max_names)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < MIN (list->length, max_names); i++) {
    const Entry *entry = &list->entries[i];

    g_string_append_printf (text, "%s%.100s", i > 0 ? ", " : "", entry->name);
    for (guint k = 0; k < MIN (entry->n_users, MAX_USERS_SHOWN); k++)
      g_string_append_printf (text, "%s\"%.100s\"", k > 0 ? ", " : " (", entry->users[k]);
    if (entry->n_users > MAX_USERS_SHOWN)
      g_string_append_printf (text, " and %u more", entry->n_users - MAX_USERS_SHOWN);
    if (entry->n_users > 0)
      g_string_append_c (text, ')');
  }
  return g_string_free (text, FALSE);
}

void
ocl_name_list_add_unsupported (
    OclNameList *list, const gchar *type, const gchar *user, const gchar *input)
{
  if (list->length == 0 && list->has_weights)
    list->tail_input = input;
  ocl_name_list_add (list, type, user);
}

void
ocl_name_list_pass_weights (OclNameList *list)
{
  list->has_weights = TRUE;
  list->tail_input = NULL;
}

void
ocl_name_list_refuse_unsupported (const OclNameList *list, OclBuilder *builder, const gchar *things)
{
  g_autofree gchar *text = to_string (list, MAX_NAMES);

  if (list->tail_input != NULL)
    ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "these %s are not supported: %s. They follow the last layer with weights, so set "
        "output-name to \"%.100s\" or an earlier blob, or use a model without them",
        things, text, list->tail_input);
  else if (list->length > 0)
    ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "these %s are not supported: %s. Use a model without them", things, text);
}

void
ocl_name_list_refuse_output (const OclNameList *list, OclBuilder *builder, const gchar *name)
{
  g_autofree gchar *text = to_string (list, MAX_OUTPUTS_SHOWN);

  ocl_builder_fail (builder, OCL_ERROR_SETTINGS,
      "it has no blob \"%s\". Set output-name to one of its own; from the end, they are %s%s", name,
      text, list->length > MAX_OUTPUTS_SHOWN ? " and more" : "");
}

gint
ocl_words_find (const gchar *words, const gchar *word)
{
  for (gint place = 0; *words != '\0'; place++) {
    gsize length = strcspn (words, " ");
    if (strncmp (words, word, length) == 0 && word[length] == '\0')
      return place;
    words += length + (words[length] == ' ');
  }
  return -1;
}
