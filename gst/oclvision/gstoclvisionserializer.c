/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisionserializer.h"

#include "gst/oclvision/gstoclvisiongeometry.h"

void
gst_ocl_vision_serializer_data (GstOclVisionSerializer *serializer, gpointer data, gsize size)
{
  if (serializer->failed || size == 0)
    return;

#if GST_CHECK_VERSION(1, 24, 0)
  if (serializer->output != NULL) {
    serializer->failed = !gst_byte_array_interface_append_data (serializer->output, data, size);
    return;
  }
#endif
  serializer->failed = size > serializer->remaining;
  if (!serializer->failed) {
    memcpy (data, serializer->input, size);
    serializer->input += size;
    serializer->remaining -= size;
  }
}

void
gst_ocl_vision_serializer_size (GstOclVisionSerializer *serializer, guint *width, guint *height)
{
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *width);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *height);
  if (MIN (*width, *height) == 0 || MAX (*width, *height) > G_MAXINT)
    serializer->failed = TRUE;
}

gint
gst_ocl_vision_serializer_enum (GstOclVisionSerializer *serializer, gint value, GType type)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, value);
  if (g_enum_get_value (values, value) == NULL)
    serializer->failed = TRUE;
  return value;
}

/* Writes @data after its size, or returns a copy of what was so written, with a zero after it. */
static gpointer
transfer_block (GstOclVisionSerializer *serializer, gconstpointer data, gsize *size)
{
  guint64 length = *size;

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, length);
  if (serializer->output != NULL) {
    gst_ocl_vision_serializer_data (serializer, (gpointer) data, *size);
    return NULL;
  }
  if (serializer->failed || length == 0)
    return NULL;

  *size = (gsize) length;
  guint8 *block = length <= serializer->remaining ? g_try_malloc (*size + 1) : NULL;
  serializer->failed = block == NULL;
  if (block != NULL) {
    gst_ocl_vision_serializer_data (serializer, block, *size);
    block[*size] = 0;
  }
  return block;
}

void
gst_ocl_vision_serializer_bytes (GstOclVisionSerializer *serializer, GBytes **bytes)
{
  gsize size = 0;
  gconstpointer data = *bytes != NULL ? g_bytes_get_data (*bytes, &size) : NULL;
  gpointer block = transfer_block (serializer, data, &size);

  if (block != NULL)
    *bytes = g_bytes_new_take (block, size);
}

static gchar *
transfer_string (GstOclVisionSerializer *serializer, const gchar *string)
{
  gsize size = string != NULL ? strlen (string) : 0;
  return transfer_block (serializer, string, &size);
}

void
gst_ocl_vision_serializer_string (GstOclVisionSerializer *serializer, gchar **string)
{
  gchar *read = transfer_string (serializer, *string);

  if (read != NULL)
    *string = read;
}

void
gst_ocl_vision_serializer_quark (GstOclVisionSerializer *serializer, GQuark *quark)
{
  g_autofree gchar *read = transfer_string (serializer, g_quark_to_string (*quark));

  if (read != NULL)
    *quark = g_quark_from_string (read);
}

GType
gst_ocl_vision_meta_register_api (gsize *type, const gchar *name)
{
  if (g_once_init_enter (type))
    g_once_init_leave (
        type, gst_meta_api_type_register (name, gst_ocl_vision_geometry_get_tags ()));
  return *type;
}

#if GST_CHECK_VERSION(1, 24, 0)

/* Later members are appended, and an older reader ignores them. Any other change needs new numbers
 * here. */
#define FORMAT_VERSION (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 0 : 1)

static GQuark
meta_class_quark (void)
{
  return g_quark_from_static_string ("gst-ocl-vision-meta-class");
}

static gboolean
serialize (const GstMeta *meta, GstByteArrayInterface *data, guint8 *version)
{
  GstOclVisionMetaClass *meta_class = g_type_get_qdata (meta->info->api, meta_class_quark ());
  GstOclVisionSerializer serializer = { .output = data };

  *version = FORMAT_VERSION;
  meta_class->write (&serializer, meta);
  return !serializer.failed;
}

static GstMeta *
deserialize (
    const GstMetaInfo *info, GstBuffer *buffer, const guint8 *data, gsize size, guint8 version)
{
  GstOclVisionMetaClass *meta_class = g_type_get_qdata (info->api, meta_class_quark ());
  GstOclVisionSerializer serializer = { .input = data, .remaining = size };

  return version == FORMAT_VERSION ? meta_class->read (&serializer, buffer) : NULL;
}

static const GstMetaInfo *
register_class (GstOclVisionMetaClass *meta_class, GType api)
{
  GstMetaInfo *info = gst_meta_info_new (api, meta_class->name, meta_class->size);

  g_type_set_qdata (api, meta_class_quark (), meta_class);
  info->init_func = meta_class->init;
  info->free_func = meta_class->free;
  info->transform_func = meta_class->transform;
  info->serialize_func = serialize;
  info->deserialize_func = deserialize;
  return gst_meta_info_register (info);
}

#else

static const GstMetaInfo *
register_class (GstOclVisionMetaClass *meta_class, GType api)
{
  return gst_meta_register (api, meta_class->name, meta_class->size, meta_class->init,
      meta_class->free, meta_class->transform);
}

#endif

const GstMetaInfo *
gst_ocl_vision_meta_register (GstOclVisionMetaClass *meta_class, GType api)
{
  if (g_once_init_enter (&meta_class->info))
    g_once_init_leave (&meta_class->info, register_class (meta_class, api));
  return meta_class->info;
}
