/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionregionmeta
 * @title: GstOclVisionRegionMeta
 * @short_description: How a tracked region moves
 *
 * A tracker attaches one beside each #GstVideoRegionOfInterestMeta that it makes. That meta's
 * own parameters would not do: `videoconvert` loses them.
 */
#include "gst/oclvision/gstoclvisionregionmeta.h"

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionrestore.h"
#include "gst/oclvision/gstoclvisionserializer.h"

static gboolean
region_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  GstOclVisionRegionMeta value = { .first_pts = GST_CLOCK_TIME_NONE };

  if (params != NULL)
    value = *(const GstOclVisionRegionMeta *) params;
  value.meta = *meta;
  *(GstOclVisionRegionMeta *) meta = value;
  return TRUE;
}

static GstMeta *
attach (GstBuffer *buffer, GstOclVisionRegionMeta *value)
{
  return gst_buffer_add_meta (buffer, GST_OCL_VISION_REGION_META_INFO, value);
}

static gboolean
region_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  GstOclVisionRegionMeta value = *(GstOclVisionRegionMeta *) meta;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, value.width, value.height) ||
      !gst_ocl_vision_geometry_map_box (&geometry, &value.box))
    return FALSE;

  value.width = geometry.width;
  value.height = geometry.height;
  gst_ocl_vision_geometry_map_vector (&geometry, &value.velocity_x, &value.velocity_y);
  gst_ocl_vision_geometry_map_vector (
      &geometry, &value.relative_velocity_x, &value.relative_velocity_y);
  return attach (target, &value) != NULL;
}

static void
region_meta_transfer (GstOclVisionSerializer *serializer, GstOclVisionRegionMeta *self)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->region_id);
  gst_ocl_vision_serializer_quark (serializer, &self->region_type);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->box);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->velocity_x);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->velocity_y);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->relative_velocity_x);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->relative_velocity_y);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->age);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->first_pts);
}

static void
region_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  region_meta_transfer (serializer, (GstOclVisionRegionMeta *) meta);
}

static GstMeta *
region_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionRegionMeta value = { 0 };

  region_meta_transfer (serializer, &value);
  if (serializer->failed)
    return NULL;

  gst_ocl_vision_meta_restore_region (buffer, value.region_type, value.region_id, &value.box);
  return attach (buffer, &value);
}

GType
gst_ocl_vision_region_meta_api_get_type (void)
{
  static gsize type;
  return gst_ocl_vision_meta_register_api (&type, "GstOclVisionRegionMetaAPI");
}

/**
 * gst_ocl_vision_region_meta_get_info:
 *
 * Returns: (transfer none): the #GstMetaInfo of #GstOclVisionRegionMeta
 */
const GstMetaInfo *
gst_ocl_vision_region_meta_get_info (void)
{
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionRegionMeta",
    .size = sizeof (GstOclVisionRegionMeta),
    .init = region_meta_init,
    .transform = region_meta_transform,
    .write = region_meta_write,
    .read = region_meta_read,
  };
  return gst_ocl_vision_meta_register (&meta_class, GST_OCL_VISION_REGION_META_API_TYPE);
}

/**
 * gst_buffer_add_ocl_vision_region_meta:
 * @buffer: a writable #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @region: one of its regions, with an id of its own
 *
 * Attaches a meta for a region that is new in this frame and stands still.
 *
 * Returns: (transfer none): the new meta
 */
GstOclVisionRegionMeta *
gst_buffer_add_ocl_vision_region_meta (
    GstBuffer *buffer, guint width, guint height, const GstVideoRegionOfInterestMeta *region)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer), NULL);
  g_return_val_if_fail (width > 0 && height > 0 && region != NULL, NULL);

  GstOclVisionRegionMeta value = {
    .width = width,
    .height = height,
    .region_id = region->id,
    .region_type = region->roi_type,
    .box = gst_ocl_vision_geometry_get_box (region),
    .first_pts = GST_BUFFER_PTS (buffer),
  };
  return (GstOclVisionRegionMeta *) attach (buffer, &value);
}

/**
 * gst_buffer_get_ocl_vision_region_meta:
 * @buffer: a #GstBuffer
 * @region_id: the id of one of its regions
 *
 * Returns: (transfer none) (nullable): that region's motion
 */
GstOclVisionRegionMeta *
gst_buffer_get_ocl_vision_region_meta (GstBuffer *buffer, gint region_id)
{
  gpointer state = NULL;
  GstMeta *meta;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_OCL_VISION_REGION_META_API_TYPE))) {
    if (((GstOclVisionRegionMeta *) meta)->region_id == region_id)
      return (GstOclVisionRegionMeta *) meta;
  }
  return NULL;
}
