/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisionweakmeta-private.h"

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionserializer.h"

static gboolean
weak_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  *(GstOclVisionWeakMeta *) meta = (GstOclVisionWeakMeta){
    .meta = *meta,
    .objects = g_array_new (FALSE, FALSE, sizeof (GstOclVisionWeakObject)),
    .areas = g_array_new (FALSE, FALSE, sizeof (GstVideoRectangle)),
  };
  return TRUE;
}

static void
weak_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  g_array_unref (((GstOclVisionWeakMeta *) meta)->objects);
  g_array_unref (((GstOclVisionWeakMeta *) meta)->areas);
}

static gboolean
weak_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  const GstOclVisionWeakMeta *from = (GstOclVisionWeakMeta *) meta;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, from->width, from->height))
    return FALSE;

  GstOclVisionWeakMeta *to =
      _gst_buffer_add_ocl_vision_weak_meta (target, geometry.width, geometry.height, from->age);

  if (to == NULL)
    return FALSE;
  for (guint i = 0; i < from->objects->len; i++) {
    GstOclVisionWeakObject object = g_array_index (from->objects, GstOclVisionWeakObject, i);

    if (gst_ocl_vision_geometry_map_box (&geometry, &object.box))
      g_array_append_val (to->objects, object);
  }
  to->is_partial = from->is_partial;
  for (guint i = 0; i < from->areas->len; i++) {
    GstVideoRectangle area = g_array_index (from->areas, GstVideoRectangle, i);

    if (gst_ocl_vision_geometry_map_box (&geometry, &area))
      g_array_append_val (to->areas, area);
  }
  return TRUE;
}

static void
transfer_members (GstOclVisionSerializer *serializer, GstOclVisionWeakMeta *self, guint *count)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->age);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *count);
}

static void
transfer_object (GstOclVisionSerializer *serializer, GstOclVisionWeakObject *object)
{
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, object->box);
  gst_ocl_vision_serializer_quark (serializer, &object->type);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, object->index);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, object->score);
}

static void
weak_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionWeakMeta *self = (GstOclVisionWeakMeta *) meta;
  guint count = self->objects->len;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count; i++)
    transfer_object (serializer, &g_array_index (self->objects, GstOclVisionWeakObject, i));

  count = self->areas->len;
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->is_partial);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, count);
  for (guint i = 0; i < count; i++)
    GST_OCL_VISION_SERIALIZER_VALUE (serializer, g_array_index (self->areas, GstVideoRectangle, i));
}

static GstMeta *
weak_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionWeakMeta *self = _gst_buffer_add_ocl_vision_weak_meta (buffer, 0, 0, 0);
  guint count = 0;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count && !serializer->failed; i++) {
    GstOclVisionWeakObject object = { 0 };

    transfer_object (serializer, &object);
    g_array_append_val (self->objects, object);
  }

  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->is_partial);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, count);
  for (guint i = 0; i < count && !serializer->failed; i++) {
    GstVideoRectangle area = { 0 };

    GST_OCL_VISION_SERIALIZER_VALUE (serializer, area);
    g_array_append_val (self->areas, area);
  }
  if (serializer->failed) {
    gst_buffer_remove_meta (buffer, &self->meta);
    return NULL;
  }
  return &self->meta;
}

const GstMetaInfo *
_gst_ocl_vision_weak_meta_get_info (void)
{
  static gsize api;
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionWeakMeta",
    .size = sizeof (GstOclVisionWeakMeta),
    .init = weak_meta_init,
    .free = weak_meta_free,
    .transform = weak_meta_transform,
    .write = weak_meta_write,
    .read = weak_meta_read,
  };
  return gst_ocl_vision_meta_register (
      &meta_class, gst_ocl_vision_meta_register_api (&api, "GstOclVisionWeakMetaAPI"));
}

GstOclVisionWeakMeta *
_gst_buffer_add_ocl_vision_weak_meta (GstBuffer *buffer, guint width, guint height, guint age)
{
  GstOclVisionWeakMeta *self = (GstOclVisionWeakMeta *) gst_buffer_add_meta (
      buffer, _gst_ocl_vision_weak_meta_get_info (), NULL);

  if (self != NULL) {
    self->width = width;
    self->height = height;
    self->age = age;
  }
  return self;
}
