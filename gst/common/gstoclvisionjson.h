/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A report as JSON. json-glib's generator is not used: it writes NaN as a bare word, and a float
 * with all 17 digits of a double. */
#pragma once

#include <gst/gst.h>

/* Appends @structure as one object, on one line, whatever the locale. Its fields are structures,
 * GstValueArrays, strings, gints, guint64s, and gdoubles that hold a float. A number that is not
 * finite becomes null, and bytes that are not UTF-8 become U+FFFD. */
void gst_ocl_vision_json_append (GString *json, const GstStructure *structure);
