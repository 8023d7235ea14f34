/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's settings, written as a user would. */
#pragma once

#include "ocl/inference/resolve.h"

/* Resolves @model with @options, which are key=value with a bar between them. In both, each $
 * stands for @folder. */
static inline OclSettings *
test_resolve_for (OclInferenceTask task, const gchar *folder, const gchar *model,
    const gchar *options, GError **error)
{
  g_autoptr (OclSettings) given = ocl_settings_new (task);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "model-file=%s|%s", model, options);
  g_string_replace (text, "$", folder, 0);

  g_auto (GStrv) pairs = g_strsplit (text->str, "|", -1);

  for (gchar **pair = pairs; *pair != NULL && **pair != '\0'; pair++) {
    gchar *equals = strchr (*pair, '=');

    *equals = '\0';
    if (!ocl_settings_parse (given, *pair, equals + 1, OCL_ORIGIN_ELEMENT, error))
      return NULL;
  }
  return ocl_settings_resolve (given, error);
}

/* The same for a classifier. */
static inline OclSettings *
test_resolve (const gchar *folder, const gchar *model, const gchar *options, GError **error)
{
  return test_resolve_for (OCL_INFERENCE_CLASSIFY, folder, model, options, error);
}
