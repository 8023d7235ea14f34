/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/protobuf.h"

#include "ocl/model/graph.h"
#include "ocl/base/host.h"

/* Two bytes of a file can unpack to a structure of a hundred. Real files grow most where half
 * floats are stored as integers: one byte becomes four. The fixed part is for the nodes of a large
 * net. */
#define UNPACKED_GROWTH 4
#define UNPACKED_ALLOWANCE (32 << 20)

/* The largest tensor, with its name and its layer's bias */
#define MAX_RECORD_BYTES (OCL_MAX_TENSOR_ELEMENTS * sizeof (gfloat) + (16 << 20))

/* A larger record is looked over in the file first, so that a damaged one is refused unread. */
#define MAX_UNCHECKED_BYTES (16 << 20)

#define MAX_VARINT_BYTES 10

static gboolean
read_varint (const guint8 *data, gsize size, gsize *position, guint64 *value)
{
  *value = 0;
  for (guint i = 0; i < MAX_VARINT_BYTES && *position < size; i++) {
    guint8 byte = data[(*position)++];
    *value |= (guint64) (byte & 0x7f) << (7 * i);
    if (byte < 0x80)
      return TRUE;
  }
  return FALSE;
}

gboolean
ocl_protobuf_peek (const OclFile *file, guint64 offset, OclProtobufField *field)
{
  /* Past the end of the file come ones, so that a cut header reads as a field that is too long. */
  guint8 header[2 * MAX_VARINT_BYTES];
  gsize position = 0;
  guint64 tag, value;

  memset (header, 1, sizeof header);
  if (!ocl_file_read_into (
          file, offset, (gsize) MIN (sizeof header, file->size - offset), header, NULL) ||
      !read_varint (header, sizeof header, &position, &tag) || tag >> 3 == 0)
    return FALSE;

  *field = (OclProtobufField){ .number = tag >> 3, .offset = offset + position };
  switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
      if (!read_varint (header, sizeof header, &position, &value))
        return FALSE;
      field->size = offset + position - field->offset;
      return TRUE;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
      field->size = 4;
      return TRUE;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
      field->size = 8;
      return TRUE;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
      if (!read_varint (header, sizeof header, &position, &field->size))
        return FALSE;
      field->is_record = TRUE;
      field->offset = offset + position;
      return field->size <= G_MAXUINT32;
    default:
      return FALSE;
  }
}

static gboolean
fail_as_damaged (const OclFile *file, guint64 offset, GError **error)
{
  return ocl_file_fail (file, error, OCL_ERROR_FORMAT,
      "is damaged: the record at byte %" G_GUINT64_FORMAT
      " cannot be read. Download or copy it again, in binary mode.",
      offset);
}

gboolean
ocl_protobuf_reader_init (
    OclProtobufReader *reader, const OclFile *file, OclProtobufField *whole, GError **error)
{
  *reader = (OclProtobufReader){
    .file = file,
    .bytes_left = UNPACKED_ALLOWANCE + UNPACKED_GROWTH * file->size,
  };
  *whole = (OclProtobufField){ .is_record = TRUE, .size = file->size };
  return ocl_file_check_size (file, OCL_MAX_BINARY_FILE_BYTES, error);
}

gboolean
ocl_protobuf_for_each (OclProtobufReader *reader, const OclProtobufField *message,
    OclProtobufFunc func, gpointer user_data, GError **error)
{
  g_autoptr (GArray) records = g_array_new (FALSE, FALSE, sizeof (OclProtobufField));
  guint64 end = message->offset + message->size;

  for (guint64 offset = message->offset; offset < end;) {
    OclProtobufField field;

    if (++reader->n_fields > OCL_MAX_PROTOBUF_FIELDS)
      return ocl_file_fail (reader->file, error, OCL_ERROR_LIMIT,
          "has more than %d records, which is the limit. Check that it is the right file.",
          OCL_MAX_PROTOBUF_FIELDS);
    if (!ocl_protobuf_peek (reader->file, offset, &field))
      return fail_as_damaged (reader->file, offset, error);
    if (!ocl_file_check_range (reader->file, field.offset, field.size, error))
      return FALSE;
    if (field.offset + field.size > end)
      return fail_as_damaged (reader->file, offset, error);

    if (field.is_record)
      g_array_append_val (records, field);
    offset = field.offset + field.size;
  }

  for (guint i = 0; func != NULL && i < records->len; i++)
    if (!func (reader, &g_array_index (records, OclProtobufField, i), user_data, error))
      return FALSE;
  return TRUE;
}

typedef struct
{
  guint64 *bytes_left;
  gboolean over_limit, out_of_memory;
} Account;

static void *
allocate (void *data, size_t size)
{
  Account *account = data;

  if (size > *account->bytes_left) {
    account->over_limit = TRUE;
    return NULL;
  }
  *account->bytes_left -= size;

  gpointer memory = ocl_host_try_malloc (size, "a record", NULL);
  account->out_of_memory |= memory == NULL;
  return memory;
}

static void
release (void *data, void *memory)
{
  g_free (memory);
}

gpointer
ocl_protobuf_unpack_bytes (OclProtobufReader *reader, ProtobufCBinaryData bytes, guint64 offset,
    const ProtobufCMessageDescriptor *descriptor, GError **error)
{
  Account account = { .bytes_left = &reader->bytes_left };
  ProtobufCAllocator allocator = { .alloc = allocate, .free = release, .allocator_data = &account };
  ProtobufCMessage *message =
      protobuf_c_message_unpack (descriptor, &allocator, bytes.len, bytes.data);

  if (message != NULL)
    return message;

  if (account.over_limit)
    ocl_file_fail (reader->file, error, OCL_ERROR_LIMIT,
        "unpacks to more than %d times its size, which is the limit. Check that it is the right "
        "file.",
        UNPACKED_GROWTH);
  else if (account.out_of_memory)
    ocl_file_fail (reader->file, error, OCL_ERROR_NO_MEMORY,
        "does not fit in memory. Free some, or use a smaller model.");
  else
    fail_as_damaged (reader->file, offset, error);
  return NULL;
}

gpointer
ocl_protobuf_unpack (OclProtobufReader *reader, const OclProtobufField *field,
    const ProtobufCMessageDescriptor *descriptor, GError **error)
{
  if (field->size > MAX_RECORD_BYTES) {
    ocl_file_fail (reader->file, error, OCL_ERROR_LIMIT,
        "has a layer of %u MiB, and the limit for a tensor is %u MiB. Use a smaller model.",
        (guint) (field->size >> 20), (guint) (OCL_MAX_TENSOR_ELEMENTS * sizeof (gfloat) >> 20));
    return NULL;
  }
  if (field->size > MAX_UNCHECKED_BYTES &&
      !ocl_protobuf_for_each (reader, field, NULL, NULL, error))
    return NULL;

  g_autoptr (GBytes) bytes = ocl_file_read (reader->file, field->offset, field->size, error);
  if (bytes == NULL)
    return NULL;

  ProtobufCBinaryData data = { g_bytes_get_size (bytes),
    (guint8 *) g_bytes_get_data (bytes, NULL) };
  return ocl_protobuf_unpack_bytes (reader, data, field->offset, descriptor, error);
}

void
ocl_protobuf_free (gpointer message)
{
  ProtobufCAllocator allocator = { .free = release };

  protobuf_c_message_free_unpacked (message, &allocator);
}

GBytes *
ocl_protobuf_steal_bytes (ProtobufCBinaryData *bytes)
{
  gsize size = bytes->len;

  bytes->len = 0;
  return g_bytes_new_take (g_steal_pointer (&bytes->data), size);
}
