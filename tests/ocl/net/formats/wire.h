/* Writes binary Caffe and ONNX files from text, so that a test shows what is in them. Field names
 * are those of the readers' schemas; bytes are written in hexadecimal. */
#pragma once

#include "tests/support/protobuf.h"

/* `layer { name: ... blobs { ... } }`, or `layers { ... }` for V1 */
GByteArray *wire_caffemodel (const gchar *text);

/* The fields of one blob */
GByteArray *wire_binaryproto (const gchar *text);

/* The fields of a model */
GByteArray *wire_onnx (const gchar *text);

GByteArray *wire_from_hex (const gchar *hex);
