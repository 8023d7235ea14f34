/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/weights.h"

#include "ocl/model/caffe/hdf5.h"
#include "ocl/model/caffe/schema.pb-c.h"
#include "ocl/model/file-kind.h"
#include "ocl/model/numbers.h"
#include "ocl/model/protobuf.h"

static void
blob_clear (gpointer data)
{
  g_clear_pointer (&((OclCaffeBlob *) data)->values, g_bytes_unref);
}

GArray *
ocl_caffe_blobs_new (void)
{
  GArray *blobs = g_array_new (FALSE, TRUE, sizeof (OclCaffeBlob));

  g_array_set_clear_func (blobs, blob_clear);
  return blobs;
}

static gboolean
get_shape (const Ocl__Caffe__Blob *message, OclShape *shape, GError **error)
{
  const gint64 legacy[] = { message->num, message->channels, message->height, message->width };

  if (message->shape != NULL)
    return ocl_shape_init (shape, message->shape->dims, message->shape->n_dims, error);
  return ocl_shape_init (shape, legacy, message->has_num ? G_N_ELEMENTS (legacy) : 0, error);
}

static GBytes *
take_values (Ocl__Caffe__Blob *message, GError **error)
{
  static const OclNumberType raw_types[] = { OCL_NUMBER_DOUBLE, OCL_NUMBER_FLOAT, OCL_NUMBER_HALF };
  g_autoptr (GBytes) bytes = NULL;

  if (message->n_doubles > 0) {
    bytes = ocl_protobuf_steal_array (message, doubles);
    return ocl_floats_convert (bytes, OCL_NUMBER_DOUBLE, 0, error);
  }
  if (message->n_floats > 0 || !message->has_raw)
    return ocl_protobuf_steal_array (message, floats);

  if ((guint) message->raw_type >= G_N_ELEMENTS (raw_types)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_UNSUPPORTED,
        "its values are of NVCaffe's type %d, not floats", message->raw_type);
    return NULL;
  }
  bytes = ocl_protobuf_steal_bytes (&message->raw);
  return ocl_floats_convert (bytes, raw_types[message->raw_type], 0, error);
}

static gboolean
take_blob (Ocl__Caffe__Blob *message, OclCaffeBlob *blob, GError **error)
{
  if (!get_shape (message, &blob->shape, error))
    return FALSE;

  g_autoptr (GBytes) values = take_values (message, error);
  if (values == NULL)
    return FALSE;

  if (g_bytes_get_size (values) != ocl_shape_get_count (&blob->shape) * sizeof (gfloat)) {
    g_autofree gchar *shape = ocl_shape_to_string (&blob->shape);
    g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT,
        "a blob of shape %s holds %" G_GSIZE_FORMAT " values, so it is truncated or damaged", shape,
        g_bytes_get_size (values) / sizeof (gfloat));
    return FALSE;
  }
  blob->values = g_steal_pointer (&values);
  return TRUE;
}

typedef struct
{
  GHashTable *layers;
  guint64 bytes;
} Weights;

static gboolean
add_layer (const OclFile *file, Weights *weights, const gchar *name, Ocl__Caffe__Blob **messages,
    gsize count, GError **error)
{
  g_autoptr (GArray) blobs = ocl_caffe_blobs_new ();
  g_autoptr (GError) cause = NULL;

  if (name == NULL || count == 0)
    return TRUE;

  for (gsize i = 0; i < count; i++) {
    OclCaffeBlob blob;
    if (!take_blob (messages[i], &blob, &cause))
      return ocl_file_fail (file, error, cause->code,
          "cannot be used: in layer \"%.100s\", %s. Download or save it again.", name,
          cause->message);
    g_array_append_val (blobs, blob);

    weights->bytes += g_bytes_get_size (blob.values);
    if (weights->bytes > OCL_MAX_CONSTANT_BYTES)
      return ocl_file_fail (file, error, OCL_ERROR_LIMIT,
          "holds more than %u MiB as floats, which is the limit. Use a smaller model.",
          (guint) (OCL_MAX_CONSTANT_BYTES >> 20));
  }
  g_hash_table_replace (weights->layers, g_strdup (name), g_steal_pointer (&blobs));
  return TRUE;
}

static gboolean
read_layer (
    OclProtobufReader *reader, const OclProtobufField *field, gpointer weights, GError **error)
{
  gboolean ok = TRUE;

  if (field->number == OCL_CAFFE_FIELD_LAYER) {
    Ocl__Caffe__Layer *layer =
        ocl_protobuf_unpack (reader, field, &ocl__caffe__layer__descriptor, error);
    ok = layer != NULL &&
        add_layer (reader->file, weights, layer->name, layer->blobs, layer->n_blobs, error);
    ocl_protobuf_free (layer);
  } else if (field->number == OCL_CAFFE_FIELD_LAYER_V1) {
    Ocl__Caffe__LayerV1 *layer =
        ocl_protobuf_unpack (reader, field, &ocl__caffe__layer_v1__descriptor, error);
    const Ocl__Caffe__LayerV0 *inner = layer != NULL ? layer->inner : NULL;
    ok = layer != NULL &&
        add_layer (reader->file, weights, layer->name, layer->blobs, layer->n_blobs, error) &&
        (inner == NULL ||
            add_layer (reader->file, weights, inner->name, inner->blobs, inner->n_blobs, error));
    ocl_protobuf_free (layer);
  }
  return ok;
}

GHashTable *
ocl_caffe_weights_load (const gchar *path, GError **error)
{
  g_autoptr (OclFile) file = ocl_file_open (path, "weights file", error);
  g_autoptr (GHashTable) weights =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  OclProtobufReader reader;
  OclProtobufField whole;
  OclFileKind kind;

  if (file == NULL || !ocl_file_expect (file, OCL_FILE_CAFFEMODEL | OCL_FILE_HDF5, &kind, error))
    return NULL;
  if (kind == OCL_FILE_HDF5 && !ocl_caffe_convert_hdf5 (file, error))
    return NULL;
  if (!ocl_protobuf_reader_init (&reader, file, &whole, error) ||
      !ocl_protobuf_for_each (&reader, &whole, read_layer, &(Weights){ .layers = weights }, error))
    return NULL;
  return g_steal_pointer (&weights);
}

gboolean
ocl_caffe_blob_read (const OclFile *file, OclCaffeBlob *blob, GError **error)
{
  g_autoptr (GError) cause = NULL;
  OclProtobufReader reader;
  OclProtobufField whole;

  /* The walk over the records tells a truncated file from a damaged one. */
  if (!ocl_protobuf_reader_init (&reader, file, &whole, error) ||
      !ocl_protobuf_for_each (&reader, &whole, NULL, NULL, error))
    return FALSE;

  Ocl__Caffe__Blob *message =
      ocl_protobuf_unpack (&reader, &whole, &ocl__caffe__blob__descriptor, error);
  if (message == NULL)
    return FALSE;

  gboolean ok = take_blob (message, blob, &cause);
  ocl_protobuf_free (message);
  return ok ||
      ocl_file_fail (file, error, cause->code, "cannot be used: %s. Download or save it again.",
          cause->message);
}
