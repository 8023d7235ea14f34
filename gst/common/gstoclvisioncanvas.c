/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisioncanvas.h"

#include "gst/common/gstoclvisionlayout.h"
#include "gst/oclvision/gstoclvisionbufferpool.h"

struct _GstOclVisionCanvas
{
  GstOclVisionContext *context;
  GstOclVisionFrameMapper *mapper;
  GstVideoInfo info;
  GstBufferPool *pool;
  GstBuffer *frame; /* from begin to end */
};

GstOclVisionCanvas *
gst_ocl_vision_canvas_new (GstOclVisionBinding *binding, const GstVideoInfo *info)
{
  GstOclVisionCanvas *self = g_new0 (GstOclVisionCanvas, 1);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);

  self->context = gst_ocl_vision_binding_get_context (binding);
  self->mapper = gst_ocl_vision_binding_get_mapper (binding);
  self->info = *info;
  self->pool = gst_ocl_vision_buffer_pool_new (self->context);

  /* If this fails, so does acquiring a frame. */
  GstStructure *config = gst_buffer_pool_get_config (self->pool);
  gst_buffer_pool_config_set_params (config, caps, (guint) info->size, 0, 0);
  if (gst_buffer_pool_set_config (self->pool, config))
    gst_buffer_pool_set_active (self->pool, TRUE);
  return self;
}

void
gst_ocl_vision_canvas_free (GstOclVisionCanvas *self)
{
  gst_clear_buffer (&self->frame);
  gst_buffer_pool_set_active (self->pool, FALSE);
  gst_object_unref (self->pool);
  gst_object_unref (self->context);
  g_free (self);
}

static void
set_no_memory (const GstOclVisionCanvas *self, GError **error)
{
  g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
      "There is no memory for another frame of %dx%d. Scale the video down, or have fewer frames "
      "queued.",
      self->info.width, self->info.height);
}

gboolean
gst_ocl_vision_canvas_begin (
    GstOclVisionCanvas *self, gint width, gint height, OclTexelFrame *target, GError **error)
{
  OclFrame frame;

  if (gst_buffer_pool_acquire_buffer (self->pool, &self->frame, NULL) != GST_FLOW_OK) {
    set_no_memory (self, error);
    return FALSE;
  }
  if (width != self->info.width || height != self->info.height) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (self->frame);

    crop->x = crop->y = 0;
    crop->width = (guint) width;
    crop->height = (guint) height;
  }
  if (!gst_ocl_vision_frame_mapper_map (
          self->mapper, self->frame, &self->info, GST_MAP_WRITE, &frame, error))
    return FALSE;
  *target = gst_ocl_vision_get_texels (&self->info, &frame);
  return TRUE;
}

GstBuffer *
gst_ocl_vision_canvas_end (GstOclVisionCanvas *self, GstBuffer *keep_with, GError **error)
{
  GstMapInfo map;

  if (!gst_ocl_vision_frame_mapper_finish (self->mapper, keep_with, error))
    return NULL;
  if (gst_buffer_map (self->frame, &map, GST_MAP_READ)) {
    gst_buffer_unmap (self->frame, &map);
    return g_steal_pointer (&self->frame);
  }
  if (ocl_context_is_lost (self->context->engine))
    g_set_error (error, OCL_ERROR, OCL_ERROR_DEVICE_LOST,
        "'%s' failed while a frame was read back.",
        gst_ocl_vision_context_get_device_name (self->context));
  else
    set_no_memory (self, error);
  return NULL;
}
