/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classifier's options, written as a user would. */
#pragma once

#include "ocl/inference/settings.h"

/* Resolves @model with @options, which are key=value with a bar between them. In both, each $
 * stands for @folder. */
static inline OclClassifierSettings *
test_resolve (const gchar *folder, const gchar *model, const gchar *options, GError **error)
{
  g_autoptr (GHashTable) table = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "model-file=%s|%s", model, options);
  g_string_replace (text, "$", folder, 0);

  g_auto (GStrv) pairs = g_strsplit (text->str, "|", -1);

  for (gchar **pair = pairs; *pair != NULL && **pair != '\0'; pair++) {
    gchar *equals = strchr (*pair, '=');

    *equals = '\0';
    g_hash_table_insert (table, *pair, equals + 1);
  }
  return ocl_classifier_settings_resolve (table, error);
}
