/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelregions.h"

#include "gst/oclvision/oclvision.h"

void
gst_ocl_vision_model_regions_init (GstOclVisionModelRegions *self)
{
  self->rois = g_array_new (FALSE, FALSE, sizeof (OclRoi));
  self->metas = g_ptr_array_new_with_free_func (g_free);
}

void
gst_ocl_vision_model_regions_clear (GstOclVisionModelRegions *self)
{
  g_clear_pointer (&self->rois, g_array_unref);
  g_clear_pointer (&self->metas, g_ptr_array_unref);
}

/* The part of a span that lies in [0, @limit). */
static gboolean
clip_span (gint start, gint size, gint limit, gint *clipped_start, gint *clipped_size)
{
  gint64 from = start, to = from + (guint) size;

  *clipped_start = (gint) CLAMP (from, 0, limit);
  *clipped_size = (gint) CLAMP (to, 0, limit) - *clipped_start;
  return *clipped_size > 0;
}

static gboolean
is_wanted (GStrv types, const gchar *label)
{
  for (gchar **name = types; name != NULL && *name != NULL; name++) {
    if (g_strcmp0 (*name, label) == 0)
      return TRUE;
  }
  return types == NULL;
}

static void
add_object (GstOclVisionModelRegions *self, const GstOclVisionObject *object)
{
  /* A detection's id only numbers it, so it says nothing about which earlier one it continues. */
  const gboolean is_detection = !object->is_tracked && object->score >= 0;
  OclRoi roi = {
    .type = g_quark_from_string (object->label),
    .id = is_detection ? 0 : object->id,
    .is_tracked = object->is_tracked,
  };
  const GstVideoRegionOfInterestMeta region = {
    .roi_type = roi.type,
    .id = object->region_id,
    .x = (guint) object->x,
    .y = (guint) object->y,
    .w = (guint) object->w,
    .h = (guint) object->h,
  };

  if (clip_span (object->x, object->w, self->width, &roi.box.x, &roi.box.width) &&
      clip_span (object->y, object->h, self->height, &roi.box.y, &roi.box.height)) {
    g_array_append_val (self->rois, roi);
    g_ptr_array_add (self->metas, g_memdup2 (&region, sizeof region));
  }
}

void
gst_ocl_vision_model_regions_collect (
    GstOclVisionModelRegions *self, GstBuffer *buffer, const OclSettings *settings)
{
  g_array_set_size (self->rois, 0);
  g_ptr_array_set_size (self->metas, 0);

  if (settings->inference_region == OCL_INFERENCE_FRAME) {
    OclRoi frame = { .box = { 0, 0, self->width, self->height } };

    g_array_append_val (self->rois, frame);
    g_ptr_array_add (self->metas, NULL);
    return;
  }

  g_autoptr (GPtrArray) objects =
      gst_buffer_list_ocl_vision_objects_full (buffer, self->width, self->height);

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];

    if (is_wanted (settings->roi_type, object->label))
      add_object (self, object);
  }
}
