/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of a classifier's outputs. */
#pragma once

#include "ocl/model/file.h"

typedef struct _JsonNode JsonNode; /* json-glib stays private to the engine */

#define OCL_MAX_LABELS 200000

/* Reads one label per line (plain, with its number first or last, or after a synset id), a list on
 * one line unless the model @has_one_class, or JSON (a list, a map, or a configuration with
 * `id2label`). Returns at least one label, as valid UTF-8; that of a class without one is empty. */
GStrv ocl_labels_load (const gchar *path, gboolean has_one_class, GError **error);

/* The same for a text or for JSON that is part of @file. */
GStrv ocl_labels_parse (
    const OclFile *file, const gchar *content, gboolean has_one_class, GError **error);
GStrv ocl_labels_from_json (const OclFile *file, JsonNode *root, GError **error);

/* Fails, giving both numbers, unless there is one label for each of @n_outputs. */
gboolean ocl_labels_check_count (
    const gchar *const *labels, const gchar *path, gsize n_outputs, GError **error);
