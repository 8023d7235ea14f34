/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes protocol buffers. Each function appends a field to @message and returns that. */
#pragma once

#include <glib.h>

GByteArray *test_proto_add_number (GByteArray *message, guint field, guint64 value);

/* A float or a double, by its @size. */
GByteArray *test_proto_add_fixed (GByteArray *message, guint field, gconstpointer data, gsize size);

GByteArray *test_proto_add_bytes (GByteArray *message, guint field, gconstpointer data, gsize size);
GByteArray *test_proto_add_text (GByteArray *message, guint field, const gchar *text);

/* Frees @part. */
GByteArray *test_proto_add_message (GByteArray *message, guint field, GByteArray *part);
