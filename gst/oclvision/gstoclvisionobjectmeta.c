/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisionobjectmeta.h"

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionrestore.h"
#include "gst/oclvision/gstoclvisionserializer.h"

static gboolean
object_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  GstOclVisionObjectMeta value = { 0 };

  if (params != NULL)
    value = *(const GstOclVisionObjectMeta *) params;
  if (value.landmarks != NULL)
    g_bytes_ref (value.landmarks);
  value.meta = *meta;
  *(GstOclVisionObjectMeta *) meta = value;
  return TRUE;
}

static void
object_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((GstOclVisionObjectMeta *) meta)->landmarks, g_bytes_unref);
}

GstMeta *
gst_ocl_vision_object_meta_attach (GstBuffer *buffer, const GstOclVisionObjectMeta *value)
{
  return gst_buffer_add_meta (buffer, gst_ocl_vision_object_meta_get_info (), (gpointer) value);
}

static gboolean
object_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  GstOclVisionObjectMeta value = *(GstOclVisionObjectMeta *) meta;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, value.width, value.height) ||
      !gst_ocl_vision_geometry_map_box (&geometry, &value.box))
    return FALSE;

  g_autoptr (GBytes) landmarks = gst_ocl_vision_geometry_map_points (&geometry, value.landmarks);
  if (!gst_ocl_vision_geometry_is_identity (&geometry, value.width, value.height))
    value.left = value.top = 0;
  value.width = geometry.width;
  value.height = geometry.height;
  value.landmarks = landmarks;
  return gst_ocl_vision_object_meta_attach (target, &value) != NULL;
}

static void
object_meta_transfer (GstOclVisionSerializer *serializer, GstOclVisionObjectMeta *self)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->left);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->top);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->region_id);
  gst_ocl_vision_serializer_quark (serializer, &self->region_type);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->box);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->index);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->score);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->is_stationary);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->detection_age);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->detection_pts);
  gst_ocl_vision_serializer_bytes (serializer, &self->landmarks);
}

static void
object_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  object_meta_transfer (serializer, (GstOclVisionObjectMeta *) meta);
}

static GstMeta *
object_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionObjectMeta value = { 0 };

  object_meta_transfer (serializer, &value);

  g_autoptr (GBytes) landmarks = value.landmarks;
  if (serializer->failed ||
      (landmarks != NULL && g_bytes_get_size (landmarks) % (2 * sizeof (gfloat)) != 0))
    return NULL;

  gst_ocl_vision_meta_restore_region (buffer, value.region_type, value.region_id, &value.box);
  return gst_ocl_vision_object_meta_attach (buffer, &value);
}

/**
 * gst_ocl_vision_object_meta_get_info:
 *
 * Registers the meta that holds an object's index, score and landmarks, as a process must before it
 * receives serialised ones. Read them with gst_buffer_list_ocl_vision_objects().
 *
 * Returns: (transfer none): its #GstMetaInfo
 */
const GstMetaInfo *
gst_ocl_vision_object_meta_get_info (void)
{
  static gsize api;
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionObjectMeta",
    .size = sizeof (GstOclVisionObjectMeta),
    .init = object_meta_init,
    .free = object_meta_free,
    .transform = object_meta_transform,
    .write = object_meta_write,
    .read = object_meta_read,
  };
  return gst_ocl_vision_meta_register (
      &meta_class, gst_ocl_vision_meta_register_api (&api, "GstOclVisionObjectMetaAPI"));
}
