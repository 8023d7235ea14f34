/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a protocol buffer from a file, one record at a time. protobuf-c copies all that it
 * unpacks, so handing it one layer or tensor, not the whole file, halves the memory that a load
 * needs. It also recurses without a limit, so no schema here has a message that can hold itself. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "ocl/model/file.h"

/* Of the outer messages; a net has about three for each layer. */
#define OCL_MAX_PROTOBUF_FIELDS 200000

typedef struct
{
  guint64 number;
  gboolean is_record; /* a message, a string or a packed array, not a number */
  guint64 offset, size; /* of its payload, in the file */
} OclProtobufField;

/* Reads the header of the field at @offset. Its payload may reach past the end of the file. */
gboolean ocl_protobuf_peek (const OclFile *file, guint64 offset, OclProtobufField *field);

typedef struct
{
  const OclFile *file;
  guint n_fields;
  guint64 bytes_left; /* that unpacking may still allocate */
} OclProtobufReader;

typedef gboolean (*OclProtobufFunc) (
    OclProtobufReader *reader, const OclProtobufField *field, gpointer user_data, GError **error);

/* Checks the file's size, and sets @whole to all of it. */
gboolean ocl_protobuf_reader_init (
    OclProtobufReader *reader, const OclFile *file, OclProtobufField *whole, GError **error);

/* Checks that all the fields of @message lie inside it, and then calls @func, which may be NULL,
 * for each record. */
gboolean ocl_protobuf_for_each (OclProtobufReader *reader, const OclProtobufField *message,
    OclProtobufFunc func, gpointer user_data, GError **error);

/* Returns a message of @descriptor's type. */
gpointer ocl_protobuf_unpack (OclProtobufReader *reader, const OclProtobufField *field,
    const ProtobufCMessageDescriptor *descriptor, GError **error);

/* The same for a message that a schema declares as bytes, somewhere in the record at @offset. */
gpointer ocl_protobuf_unpack_bytes (OclProtobufReader *reader, ProtobufCBinaryData bytes,
    guint64 offset, const ProtobufCMessageDescriptor *descriptor, GError **error);

void ocl_protobuf_free (gpointer message);

/* Moves an array out of a message without copying it. */
#define ocl_protobuf_steal_array(message, member) \
  g_bytes_new_take ( \
      g_steal_pointer (&(message)->member), (message)->n_##member * sizeof *(message)->member)
GBytes *ocl_protobuf_steal_bytes (ProtobufCBinaryData *bytes);
