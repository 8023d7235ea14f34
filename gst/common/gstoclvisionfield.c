/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionfield.h"

#include "gst/oclvision/gstoclvisionflowmeta-private.h"

void
gst_ocl_vision_get_visible_size (
    const GstVideoInfo *info, GstBuffer *buffer, guint *width, guint *height)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  *width = crop != NULL ? crop->width : (guint) info->width;
  *height = crop != NULL ? crop->height : (guint) info->height;
}

static gboolean
init (GstOclVisionField *self, const GstVideoInfo *info, GstBuffer *buffer, gboolean may_be_coarse)
{
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (buffer);
  guint width, height;

  *self = (GstOclVisionField){ 0 };
  gst_ocl_vision_get_visible_size (info, buffer, &width, &height);
  if (meta == NULL || meta->width != width || meta->height != height)
    return FALSE;

  GBytes *overview = may_be_coarse ? GST_OCL_VISION_FLOW_META_OVERVIEW (meta) : NULL;

  self->meta = meta;
  if (meta->status == GST_OCL_VISION_FLOW_STATUS_OK)
    self->vectors =
        overview != NULL ? g_bytes_ref (overview) : gst_ocl_vision_flow_meta_get_vectors (meta);
  if (self->vectors == NULL)
    return FALSE;

  self->field = (OclField){
    .width = (gint) width,
    .height = (gint) height,
    .grid_width = (gint) meta->grid_width,
    .grid_height = (gint) meta->grid_height,
    .grid_x = meta->grid_x,
    .grid_y = meta->grid_y,
    .cell_width = meta->cell_width,
    .cell_height = meta->cell_height,
    .vectors = g_bytes_get_data (self->vectors, NULL),
    .confidence = meta->confidence != NULL ? g_bytes_get_data (meta->confidence, NULL) : NULL,
    .on_reference = meta->anchor == GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS,
    .is_smooth = meta->mode == GST_OCL_VISION_FLOW_MODE_FLOW,
  };
  memcpy (self->field.camera, meta->camera, sizeof meta->camera);
  if (overview != NULL) {
    OclField *field = &self->field;

    ocl_field_use_overview_grid (field);
    field->confidence = field->vectors + (gsize) 2 * field->grid_width * field->grid_height;
  }
  return TRUE;
}

gboolean
gst_ocl_vision_field_init (GstOclVisionField *self, const GstVideoInfo *info, GstBuffer *buffer)
{
  return init (self, info, buffer, FALSE);
}

gboolean
gst_ocl_vision_field_init_coarse (
    GstOclVisionField *self, const GstVideoInfo *info, GstBuffer *buffer)
{
  return init (self, info, buffer, TRUE);
}

void
gst_ocl_vision_field_clear (GstOclVisionField *self)
{
  g_clear_pointer (&self->vectors, g_bytes_unref);
}
