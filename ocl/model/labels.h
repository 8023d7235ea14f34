/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of a classifier's outputs. */
#pragma once

#include <glib.h>

#define OCL_MAX_LABELS 200000

/* Reads one label per line (plain, numbered as in "0: cat", or after a synset id) or JSON (a list,
 * a map, or a configuration with `id2label`). Returns at least one label, as valid UTF-8. */
GStrv ocl_labels_load (const gchar *path, GError **error);

/* Fails, giving both numbers, unless there is one label for each of @n_outputs. */
gboolean ocl_labels_check_count (
    const gchar *const *labels, const gchar *path, gsize n_outputs, GError **error);
