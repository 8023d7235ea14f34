/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the user's JSON within limits, and its values whatever their types turn out to be. */
#pragma once

#include <json-glib/json-glib.h>

#include "ocl/model/file.h"

/* Parses @text, which is from @file, into an object or an array. It may be as Python prints one. */
JsonNode *ocl_json_parse (const OclFile *file, const gchar *text, GError **error);

/* In all of these @node may be NULL or of another type, which gives NULL, 0 or @otherwise. */

JsonNode *ocl_json_get_member (JsonNode *node, const gchar *name);
guint ocl_json_get_length (JsonNode *node);
JsonNode *ocl_json_get_element (JsonNode *node, guint index);
const gchar *ocl_json_get_string (JsonNode *node);
gdouble ocl_json_get_number (JsonNode *node, gdouble otherwise);
gboolean ocl_json_get_boolean (JsonNode *node, gboolean otherwise);
gboolean ocl_json_is_integer (JsonNode *node);
