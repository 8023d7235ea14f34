/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/tensor.h"

#include <stdlib.h>

#include "ocl/model/file-kind.h"
#include "ocl/model/numbers.h"

static const struct
{
  gboolean known, integer;
  OclNumberType number; /* as it is stored */
  guint bits; /* of a type that values are quantised to */
  gboolean is_signed;
} types[] = {
  [1] = { TRUE, FALSE, OCL_NUMBER_FLOAT },
  [2] = { TRUE, TRUE, OCL_NUMBER_UINT8, 8 },
  [3] = { TRUE, TRUE, OCL_NUMBER_INT8, 8, TRUE },
  [4] = { TRUE, TRUE, OCL_NUMBER_UINT16, 16 },
  [5] = { TRUE, TRUE, OCL_NUMBER_INT16, 16, TRUE },
  [6] = { TRUE, TRUE, OCL_NUMBER_INT32 },
  [7] = { TRUE, TRUE, OCL_NUMBER_INT64 },
  [OCL_ONNX_TYPE_BOOL] = { TRUE, TRUE, OCL_NUMBER_UINT8 },
  [10] = { TRUE, FALSE, OCL_NUMBER_HALF },
  [11] = { TRUE, FALSE, OCL_NUMBER_DOUBLE },
  [12] = { TRUE, TRUE, OCL_NUMBER_UINT32 },
  [13] = { TRUE, TRUE, OCL_NUMBER_UINT64 },
  [16] = { TRUE, FALSE, OCL_NUMBER_BFLOAT },
  [21] = { TRUE, TRUE, OCL_NUMBER_UINT8, 4 },
  [22] = { TRUE, TRUE, OCL_NUMBER_UINT8, 4, TRUE },
  [25] = { TRUE, TRUE, OCL_NUMBER_UINT8, 2 },
  [26] = { TRUE, TRUE, OCL_NUMBER_UINT8, 2, TRUE },
};

gboolean
ocl_onnx_type_is_known (gint64 type)
{
  return (guint64) type < G_N_ELEMENTS (types) && types[type].known;
}

gboolean
ocl_onnx_type_is_integer (gint64 type)
{
  return ocl_onnx_type_is_known (type) && types[type].integer;
}

gboolean
ocl_onnx_type_is_packed (gint64 type)
{
  return ocl_onnx_type_is_known (type) && types[type].bits % 8 != 0;
}

gboolean
ocl_onnx_type_get_range (gint64 type, gfloat *low, gfloat *high)
{
  if (!ocl_onnx_type_is_known (type) || types[type].bits == 0)
    return FALSE;

  gfloat count = (gfloat) (1u << types[type].bits);
  *low = types[type].is_signed ? -count / 2 : 0;
  *high = *low + count - 1;
  return TRUE;
}

guint
ocl_onnx_unpack (const gfloat *bytes, gsize index, guint bits)
{
  gfloat byte = bytes[index * bits / 8];

  return (byte > 0 ? (guint) MIN (byte, 255) : 0) >> (index * bits % 8) & ((1u << bits) - 1);
}

static GBytes *
unpack_all (OclBuilder *builder, GBytes *bytes, gint type, gsize count)
{
  guint bits = types[type].bits, sign = types[type].is_signed ? 1u << (bits - 1) : 0;

  if (g_bytes_get_size (bytes) / sizeof (gfloat) != (count * bits + 7) / 8) {
    ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its shape does not match its number of values");
    return NULL;
  }

  const gfloat *packed = g_bytes_get_data (bytes, NULL);
  gfloat *values = ocl_floats_new (count, &builder->error);
  if (values == NULL)
    return NULL;
  for (gsize i = 0; i < count; i++)
    values[i] = (gfloat) (ocl_onnx_unpack (packed, i, bits) ^ sign) - (gfloat) sign;
  return g_bytes_new_take (values, count * sizeof (gfloat));
}

static const gchar *
find_setting (const OnnxTensor *message, const gchar *key, const gchar *fallback)
{
  for (gsize i = 0; i < message->n_external; i++)
    if (g_strcmp0 (message->external[i]->key, key) == 0 && message->external[i]->value != NULL)
      return message->external[i]->value;
  return fallback;
}

/* As realpath(), in GLib's memory. */
static gchar *
resolve (const gchar *path)
{
  gchar *resolved = realpath (path, NULL), *copy = g_strdup (resolved);

  free (resolved);
  return copy;
}

static gboolean
is_inside (const gchar *path, const gchar *folder)
{
  return folder != NULL && g_str_has_prefix (path, folder) &&
      (path[strlen (folder)] == G_DIR_SEPARATOR || g_str_equal (folder, G_DIR_SEPARATOR_S));
}

/* A model must not be able to read the user's other files. Download caches link both the model and
 * its weights into a store, so the folder that the model really lies in counts as well. */
static gchar *
locate (OclBuilder *builder, const gchar *model_path, const gchar *location)
{
  g_autofree gchar *folder = g_path_get_dirname (model_path);
  g_autofree gchar *path = g_build_filename (folder, location, NULL);
  g_autofree gchar *real_path = resolve (path);
  g_autofree gchar *real_folder = resolve (folder);
  g_autofree gchar *real_model = resolve (model_path);
  g_autofree gchar *store = real_model != NULL ? g_path_get_dirname (real_model) : NULL;
  g_autofree gchar *framed = g_strconcat ("/", location, "/", NULL);

  if (!g_path_is_absolute (location) && strstr (framed, "/../") == NULL &&
      (real_path == NULL || is_inside (real_path, real_folder) || is_inside (real_path, store)))
    return g_steal_pointer (&path);

  ocl_builder_fail (builder, OCL_ERROR_FORMAT,
      "its external weights \"%.200s\" lie outside the model's folder, which is not allowed; save "
      "them beside the model",
      location);
  return NULL;
}

static GBytes *
read_external (
    OclBuilder *builder, OclOnnxDocument *document, const OnnxTensor *message, guint64 size)
{
  const gchar *length = find_setting (message, "length", NULL);
  guint64 offset;

  if (!g_ascii_string_to_unsigned (
          find_setting (message, "offset", "0"), 10, 0, G_MAXINT64, &offset, NULL) ||
      (length != NULL && !g_ascii_string_to_unsigned (length, 10, size, size, NULL, NULL))) {
    ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "the offset or length of its external weights does not suit their %" G_GUINT64_FORMAT
        " bytes; export the model again",
        size);
    return NULL;
  }

  g_autofree gchar *path =
      locate (builder, document->reader.file->path, find_setting (message, "location", ""));
  if (path == NULL)
    return NULL;

  g_autoptr (OclFile) file = ocl_file_open (path, "external weights file", &builder->error);
  if (file == NULL || !ocl_file_refuse_stand_in (file, &builder->error))
    return NULL;

  GPtrArray *paths = document->external_files;
  if (paths->len == 0 || !g_str_equal (g_ptr_array_index (paths, paths->len - 1), path))
    g_ptr_array_add (paths, g_steal_pointer (&path));
  return ocl_file_read (file, offset, size, &builder->error);
}

/* Also gives the bytes that each number takes, where that is more than its own size. */
static GBytes *
take_bytes (OnnxTensor *message, OclNumberType type, gsize *stride)
{
  if (message->has_raw && message->raw.len > 0)
    return ocl_protobuf_steal_bytes (&message->raw);

  switch (type) {
    case OCL_NUMBER_FLOAT:
      return ocl_protobuf_steal_array (message, floats);
    case OCL_NUMBER_DOUBLE:
      return ocl_protobuf_steal_array (message, doubles);
    case OCL_NUMBER_INT64:
      return ocl_protobuf_steal_array (message, int64s);
    case OCL_NUMBER_UINT32:
    case OCL_NUMBER_UINT64:
      *stride = sizeof (guint64);
      return ocl_protobuf_steal_array (message, uint64s);
    default:
      *stride = sizeof (gint32);
      return ocl_protobuf_steal_array (message, int32s);
  }
}

OclTensor *
ocl_onnx_tensor_take (OclBuilder *builder, OclOnnxDocument *document, OnnxTensor *message)
{
  OclShape shape;

  for (gsize i = 0; i < message->n_dims; i++)
    if (message->dims[i] == 0)
      return NULL;

  if (!ocl_onnx_type_is_known (message->type))
    return ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "its elements are of ONNX type %d, which is not supported; export the model in float32 or "
        "float16",
        message->type);
  if (builder->error != NULL ||
      !ocl_shape_init (&shape, message->dims, message->n_dims, &builder->error))
    return NULL;

  OclNumberType type = types[message->type].number;
  gsize stride = ocl_number_get_size (type);
  guint64 count = ocl_shape_get_count (&shape);
  gboolean is_packed = ocl_onnx_type_is_packed (message->type);
  guint64 size = is_packed ? (count * types[message->type].bits + 7) / 8 : count * stride;
  g_autoptr (GBytes) bytes = message->is_external ? read_external (builder, document, message, size)
                                                  : take_bytes (message, type, &stride);
  if (bytes == NULL)
    return NULL;

  g_autoptr (GBytes) values = ocl_floats_convert (bytes, type, stride, &builder->error);
  g_autoptr (GBytes) unpacked =
      is_packed && values != NULL ? unpack_all (builder, values, message->type, count) : NULL;
  return ocl_builder_constant (builder, &shape, is_packed ? unpacked : values);
}
