#include "gst/oclvision/gstoclvisionwire.h"

#include "gst/oclvision/gstoclvisiongeometry.h"

void
gst_ocl_vision_wire_data (GstOclVisionWire *wire, gpointer data, gsize size)
{
  if (wire->failed || size == 0)
    return;

#if GST_CHECK_VERSION(1, 24, 0)
  if (wire->output != NULL) {
    wire->failed = !gst_byte_array_interface_append_data (wire->output, data, size);
    return;
  }
#endif
  wire->failed = size > wire->remaining;
  if (!wire->failed) {
    memcpy (data, wire->input, size);
    wire->input += size;
    wire->remaining -= size;
  }
}

void
gst_ocl_vision_wire_size (GstOclVisionWire *wire, guint *width, guint *height)
{
  GST_OCL_VISION_WIRE_VALUE (wire, *width);
  GST_OCL_VISION_WIRE_VALUE (wire, *height);
  if (MIN (*width, *height) == 0 || MAX (*width, *height) > G_MAXINT)
    wire->failed = TRUE;
}

gint
gst_ocl_vision_wire_enum (GstOclVisionWire *wire, gint value, GType type)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  GST_OCL_VISION_WIRE_VALUE (wire, value);
  if (g_enum_get_value (values, value) == NULL)
    wire->failed = TRUE;
  return value;
}

/* Writes @data after its size, or returns a copy of what was so written, with a zero after it. */
static gpointer
transfer_block (GstOclVisionWire *wire, gconstpointer data, gsize *size)
{
  guint64 length = *size;

  GST_OCL_VISION_WIRE_VALUE (wire, length);
  if (wire->output != NULL) {
    gst_ocl_vision_wire_data (wire, (gpointer) data, *size);
    return NULL;
  }
  if (wire->failed || length == 0)
    return NULL;

  *size = (gsize) length;
  guint8 *block = length <= wire->remaining ? g_try_malloc (*size + 1) : NULL;
  wire->failed = block == NULL;
  if (block != NULL) {
    gst_ocl_vision_wire_data (wire, block, *size);
    block[*size] = 0;
  }
  return block;
}

void
gst_ocl_vision_wire_bytes (GstOclVisionWire *wire, GBytes **bytes)
{
  gsize size = 0;
  gconstpointer data = *bytes != NULL ? g_bytes_get_data (*bytes, &size) : NULL;
  gpointer block = transfer_block (wire, data, &size);

  if (block != NULL)
    *bytes = g_bytes_new_take (block, size);
}

static gchar *
transfer_string (GstOclVisionWire *wire, const gchar *string)
{
  gsize size = string != NULL ? strlen (string) : 0;
  return transfer_block (wire, string, &size);
}

void
gst_ocl_vision_wire_string (GstOclVisionWire *wire, gchar **string)
{
  gchar *read = transfer_string (wire, *string);

  if (read != NULL)
    *string = read;
}

void
gst_ocl_vision_wire_quark (GstOclVisionWire *wire, GQuark *quark)
{
  g_autofree gchar *read = transfer_string (wire, g_quark_to_string (*quark));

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
#define WIRE_VERSION (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 0 : 1)

static GQuark
meta_class_quark (void)
{
  return g_quark_from_static_string ("gst-ocl-vision-meta-class");
}

static gboolean
serialize (const GstMeta *meta, GstByteArrayInterface *data, guint8 *version)
{
  GstOclVisionMetaClass *meta_class = g_type_get_qdata (meta->info->api, meta_class_quark ());
  GstOclVisionWire wire = { .output = data };

  *version = WIRE_VERSION;
  meta_class->write (&wire, meta);
  return !wire.failed;
}

static GstMeta *
deserialize (
    const GstMetaInfo *info, GstBuffer *buffer, const guint8 *data, gsize size, guint8 version)
{
  GstOclVisionMetaClass *meta_class = g_type_get_qdata (info->api, meta_class_quark ());
  GstOclVisionWire wire = { .input = data, .remaining = size };

  return version == WIRE_VERSION ? meta_class->read (&wire, buffer) : NULL;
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
