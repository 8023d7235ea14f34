/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/protobuf.h"

typedef enum
{
  WIRE_VARINT = 0,
  WIRE_64_BITS = 1,
  WIRE_RECORD = 2,
  WIRE_32_BITS = 5,
} WireType;

static GByteArray *
add_varint (GByteArray *message, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_byte_array_append (message, &(guint8){ (guint8) (value | 0x80) }, 1);
  return g_byte_array_append (message, &(guint8){ (guint8) value }, 1);
}

static GByteArray *
add_key (GByteArray *message, guint field, WireType type)
{
  return add_varint (message, field << 3 | type);
}

GByteArray *
test_proto_add_number (GByteArray *message, guint field, guint64 value)
{
  return add_varint (add_key (message, field, WIRE_VARINT), value);
}

GByteArray *
test_proto_add_fixed (GByteArray *message, guint field, gconstpointer data, gsize size)
{
  add_key (message, field, size == sizeof (gfloat) ? WIRE_32_BITS : WIRE_64_BITS);
  return g_byte_array_append (message, data, size);
}

GByteArray *
test_proto_add_bytes (GByteArray *message, guint field, gconstpointer data, gsize size)
{
  add_varint (add_key (message, field, WIRE_RECORD), size);
  return g_byte_array_append (message, data, size);
}

GByteArray *
test_proto_add_text (GByteArray *message, guint field, const gchar *text)
{
  return test_proto_add_bytes (message, field, text, strlen (text));
}

GByteArray *
test_proto_add_message (GByteArray *message, guint field, GByteArray *part)
{
  test_proto_add_bytes (message, field, part->data, part->len);
  g_byte_array_unref (part);
  return message;
}
