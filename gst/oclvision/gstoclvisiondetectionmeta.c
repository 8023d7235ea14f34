/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisiondetectionmeta
 * @title: GstOclVisionDetectionMeta
 * @short_description: That a detector has reported on a frame
 *
 * It tells "nothing there" from "not looked", and holds the net's raw outputs where they were asked
 * for. gst_buffer_list_ocl_vision_objects() gives what was found.
 */
#include "gst/oclvision/gstoclvisiondetectionmeta.h"

#include "gst/oclvision/gstoclvisionanalytics.h"
#include "gst/oclvision/gstoclvisionserializer.h"

typedef struct
{
  GQuark name;
  GBytes *dims; /* guint */
  GBytes *values; /* gfloat */
} Tensor;

static void
tensor_clear (gpointer data)
{
  Tensor *tensor = data;

  g_clear_pointer (&tensor->dims, g_bytes_unref);
  g_clear_pointer (&tensor->values, g_bytes_unref);
}

static gboolean
tensor_is_consistent (const Tensor *tensor)
{
  gsize size, expected = sizeof (gfloat);
  const guint *dims = g_bytes_get_data (tensor->dims, &size);

  for (gsize i = 0; i < size / sizeof (guint); i++) {
    if (!g_size_checked_mul (&expected, expected, dims[i]))
      return FALSE;
  }
  return tensor->name != 0 && size % sizeof (guint) == 0 &&
      expected == g_bytes_get_size (tensor->values);
}

static gboolean
detection_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  GstOclVisionDetectionMeta *self = (GstOclVisionDetectionMeta *) meta;

  *self = (GstOclVisionDetectionMeta){
    .meta = *meta,
    .source_pts = GST_BUFFER_PTS (buffer),
    .tensors = g_array_new (FALSE, FALSE, sizeof (Tensor)),
  };
  g_array_set_clear_func (self->tensors, tensor_clear);
  return TRUE;
}

static void
detection_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((GstOclVisionDetectionMeta *) meta)->tensors, g_array_unref);
}

static GstOclVisionDetectionMeta *
add_empty (GstBuffer *buffer)
{
  return (GstOclVisionDetectionMeta *) gst_buffer_add_meta (
      buffer, GST_OCL_VISION_DETECTION_META_INFO, NULL);
}

/* Nothing in it depends on the frame's geometry. */
static gboolean
detection_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  const GstOclVisionDetectionMeta *from = (GstOclVisionDetectionMeta *) meta;
  GstOclVisionDetectionMeta *to = add_empty (target);

  if (to == NULL)
    return FALSE;

  to->detector = from->detector;
  to->age = from->age;
  to->source_pts = from->source_pts;
  for (guint i = 0; i < from->tensors->len; i++) {
    Tensor tensor = g_array_index (from->tensors, Tensor, i);
    g_bytes_ref (tensor.dims);
    g_bytes_ref (tensor.values);
    g_array_append_val (to->tensors, tensor);
  }
  return TRUE;
}

static void
transfer_members (GstOclVisionSerializer *serializer, GstOclVisionDetectionMeta *self, guint *count)
{
  gst_ocl_vision_serializer_quark (serializer, &self->detector);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->age);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->source_pts);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *count);
}

static void
transfer_tensor (GstOclVisionSerializer *serializer, Tensor *tensor)
{
  gst_ocl_vision_serializer_quark (serializer, &tensor->name);
  gst_ocl_vision_serializer_bytes (serializer, &tensor->dims);
  gst_ocl_vision_serializer_bytes (serializer, &tensor->values);
}

static void
detection_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionDetectionMeta *self = (GstOclVisionDetectionMeta *) meta;
  guint count = self->tensors->len;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count; i++)
    transfer_tensor (serializer, &g_array_index (self->tensors, Tensor, i));
}

static GstMeta *
detection_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionDetectionMeta *self = add_empty (buffer);
  guint count = 0;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count && !serializer->failed; i++) {
    Tensor tensor = { 0 };

    transfer_tensor (serializer, &tensor);
    tensor.dims = tensor.dims != NULL ? tensor.dims : g_bytes_new (NULL, 0);
    tensor.values = tensor.values != NULL ? tensor.values : g_bytes_new (NULL, 0);
    serializer->failed |= !tensor_is_consistent (&tensor);
    g_array_append_val (self->tensors, tensor);
  }

  if (serializer->failed) {
    gst_buffer_remove_meta (buffer, &self->meta);
    return NULL;
  }
  return &self->meta;
}

/* Without tags every element copies it. */
GType
gst_ocl_vision_detection_meta_api_get_type (void)
{
  static const gchar *tags[] = { NULL };
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, gst_meta_api_type_register ("GstOclVisionDetectionMetaAPI", tags));
  return type;
}

/**
 * gst_ocl_vision_detection_meta_get_info:
 *
 * Returns: (transfer none): the #GstMetaInfo of #GstOclVisionDetectionMeta
 */
const GstMetaInfo *
gst_ocl_vision_detection_meta_get_info (void)
{
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionDetectionMeta",
    .size = sizeof (GstOclVisionDetectionMeta),
    .init = detection_meta_init,
    .free = detection_meta_free,
    .transform = detection_meta_transform,
    .write = detection_meta_write,
    .read = detection_meta_read,
  };
  return gst_ocl_vision_meta_register (&meta_class, GST_OCL_VISION_DETECTION_META_API_TYPE);
}

/**
 * gst_buffer_add_ocl_vision_detection_meta:
 * @buffer: a writable #GstBuffer
 *
 * Records that a detector ran on this very frame.
 *
 * Returns: (transfer none): the new meta
 */
GstOclVisionDetectionMeta *
gst_buffer_add_ocl_vision_detection_meta (GstBuffer *buffer)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer), NULL);

  return add_empty (buffer);
}

/**
 * gst_buffer_get_ocl_vision_detection_meta:
 * @buffer: a #GstBuffer
 * @nth: which detector's, from 0, in pipeline order
 *
 * Returns: (transfer none) (nullable): the meta
 */
GstOclVisionDetectionMeta *
gst_buffer_get_ocl_vision_detection_meta (GstBuffer *buffer, guint nth)
{
  gpointer state = NULL;
  GstMeta *meta;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  do
    meta =
        gst_buffer_iterate_meta_filtered (buffer, &state, GST_OCL_VISION_DETECTION_META_API_TYPE);
  while (meta != NULL && nth-- > 0);
  return (GstOclVisionDetectionMeta *) meta;
}

/**
 * gst_ocl_vision_detection_meta_add_tensor:
 * @meta: a detection meta
 * @buffer: the writable buffer that has it
 * @name: the name of one of the net's outputs
 * @dims: (array length=n_dims): its shape, outermost first
 * @n_dims: the number of dimensions
 * @values: as many floats as the shape holds; they are referenced
 *
 * Appends a raw output, and adds it to the buffer's `GstTensorMeta` where the build has that.
 */
void
gst_ocl_vision_detection_meta_add_tensor (GstOclVisionDetectionMeta *meta, GstBuffer *buffer,
    const gchar *name, const guint *dims, guint n_dims, GBytes *values)
{
  g_return_if_fail (meta != NULL && gst_buffer_is_writable (buffer) && values != NULL);

  g_autoptr (GBytes) shape = g_bytes_new (dims, n_dims * sizeof (guint));
  Tensor tensor = { g_quark_from_string (name), shape, values };

  g_return_if_fail (tensor_is_consistent (&tensor));
  g_bytes_ref (shape);
  g_bytes_ref (values);
  g_array_append_val (meta->tensors, tensor);
  gst_ocl_vision_analytics_add_tensor (buffer, name, dims, n_dims, values);
}

/**
 * gst_ocl_vision_detection_meta_get_tensor_name:
 * @meta: a detection meta
 * @nth: which of its raw outputs, from 0
 *
 * Returns: (nullable): the output's name, or %NULL if there are no more
 */
const gchar *
gst_ocl_vision_detection_meta_get_tensor_name (const GstOclVisionDetectionMeta *meta, guint nth)
{
  g_return_val_if_fail (meta != NULL, NULL);

  return nth < meta->tensors->len
      ? g_quark_to_string (g_array_index (meta->tensors, Tensor, nth).name)
      : NULL;
}

/**
 * gst_ocl_vision_detection_meta_get_tensor:
 * @meta: a detection meta
 * @name: the name of one of the net's outputs
 * @dims: (out) (array length=n_dims) (transfer none): its shape, outermost first
 * @n_dims: (out): the number of dimensions
 *
 * Returns: (transfer full) (nullable): the output as floats, if it was attached
 */
GBytes *
gst_ocl_vision_detection_meta_get_tensor (
    const GstOclVisionDetectionMeta *meta, const gchar *name, const guint **dims, guint *n_dims)
{
  g_return_val_if_fail (meta != NULL && dims != NULL && n_dims != NULL, NULL);

  *dims = NULL;
  *n_dims = 0;
  for (guint i = 0; i < meta->tensors->len; i++) {
    const Tensor *tensor = &g_array_index (meta->tensors, Tensor, i);

    if (tensor->name == g_quark_try_string (name)) {
      *dims = g_bytes_get_data (tensor->dims, NULL);
      *n_dims = (guint) (g_bytes_get_size (tensor->dims) / sizeof (guint));
      return g_bytes_ref (tensor->values);
    }
  }
  return NULL;
}
