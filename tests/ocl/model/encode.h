/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes binary Caffe and ONNX files from text, so that a test shows what is in them. Field names
 * are those of the readers' schemas; bytes are written in hexadecimal. */
#pragma once

#include "tests/support/protobuf.h"

/* `layer { name: ... blobs { ... } }`, or `layers { ... }` for V1 */
GByteArray *encode_caffemodel (const gchar *text);

/* The fields of one blob */
GByteArray *encode_binaryproto (const gchar *text);

/* The fields of a model */
GByteArray *encode_onnx (const gchar *text);

GByteArray *encode_from_hex (const gchar *hex);
