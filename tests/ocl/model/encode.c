/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/model/encode.h"

#include "ocl/model/caffe/prototxt.h"
#include "ocl/model/caffe/schema.pb-c.h"
#include "ocl/model/caffe/weights.h"
#include "ocl/model/onnx/schema.pb-c.h"

GByteArray *
encode_from_hex (const gchar *hex)
{
  GByteArray *bytes = g_byte_array_new ();

  for (; *(hex += strspn (hex, " ")) != '\0'; hex += 2) {
    guint8 byte = g_ascii_xdigit_value (hex[0]) * 16 + g_ascii_xdigit_value (hex[1]);
    g_byte_array_append (bytes, &byte, 1);
  }
  return bytes;
}

static void
append_number (GByteArray *message, const ProtobufCFieldDescriptor *field, const gchar *text)
{
  gdouble wide = g_ascii_strtod (text, NULL);
  gfloat narrow = (gfloat) wide;

  if (field->type == PROTOBUF_C_TYPE_FLOAT)
    test_proto_add_fixed (message, field->id, &narrow, sizeof narrow);
  else if (field->type == PROTOBUF_C_TYPE_DOUBLE)
    test_proto_add_fixed (message, field->id, &wide, sizeof wide);
  else
    test_proto_add_number (message, field->id, (guint64) g_ascii_strtoll (text, NULL, 0));
}

static GByteArray *
encode (const OclTextField *block, const ProtobufCMessageDescriptor *descriptor)
{
  GByteArray *message = g_byte_array_new ();

  for (const OclTextField *item = block->children; item != NULL; item = item->next) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name (descriptor, item->name);
    g_autoptr (GByteArray) inner = NULL;

    if (field == NULL)
      g_error ("%s has no field %s", descriptor->name, item->name);
    else if (item->value == NULL)
      inner = encode (item, field->descriptor ? field->descriptor : &ocl__onnx__graph__descriptor);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
      inner = encode_from_hex (item->value);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
      test_proto_add_text (message, field->id, item->value);
    else
      append_number (message, field, item->value);

    if (inner != NULL)
      test_proto_add_bytes (message, field->id, inner->data, inner->len);
  }
  return message;
}

static OclPrototxt *
parse (const gchar *text)
{
  g_autoptr (GError) error = NULL;
  OclPrototxt *parsed = ocl_prototxt_parse (text, &error);

  g_assert_no_error (error);
  return parsed;
}

GByteArray *
encode_caffemodel (const gchar *text)
{
  g_autoptr (OclPrototxt) parsed = parse (text);
  GByteArray *file = g_byte_array_new ();

  test_proto_add_text (file, 1, "net");
  for (const OclTextField *item = parsed->root.children; item != NULL; item = item->next) {
    gboolean old = g_str_equal (item->name, "layers");
    g_autoptr (GByteArray) layer =
        encode (item, old ? &ocl__caffe__layer_v1__descriptor : &ocl__caffe__layer__descriptor);
    test_proto_add_bytes (
        file, old ? OCL_CAFFE_FIELD_LAYER_V1 : OCL_CAFFE_FIELD_LAYER, layer->data, layer->len);
  }
  return file;
}

GByteArray *
encode_binaryproto (const gchar *text)
{
  g_autoptr (OclPrototxt) parsed = parse (text);

  return encode (&parsed->root, &ocl__caffe__blob__descriptor);
}

GByteArray *
encode_onnx (const gchar *text)
{
  g_autoptr (OclPrototxt) parsed = parse (text);

  return encode (&parsed->root, &ocl__onnx__model__descriptor);
}
