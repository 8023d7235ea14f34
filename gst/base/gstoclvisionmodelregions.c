/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelregions.h"

#include "gst/oclvision/oclvision.h"

void
gst_ocl_vision_model_regions_init (GstOclVisionModelRegions *self)
{
  self->rois = g_array_new (FALSE, FALSE, sizeof (OclRoi));
  self->metas = g_ptr_array_new ();
}

void
gst_ocl_vision_model_regions_clear (GstOclVisionModelRegions *self)
{
  g_clear_pointer (&self->rois, g_array_unref);
  g_clear_pointer (&self->metas, g_ptr_array_unref);
}

/* The part of a span that lies in [0, @limit). The meta's numbers are unsigned, so a box that a
 * detector begins left of the frame arrives as a huge one. */
static gboolean
clip_span (guint start, guint size, gint limit, gint *clipped_start, gint *clipped_size)
{
  gint64 from = (gint32) start, to = from + size;

  *clipped_start = (gint) CLAMP (from, 0, limit);
  *clipped_size = (gint) CLAMP (to, 0, limit) - *clipped_start;
  return *clipped_size > 0;
}

static gboolean
is_wanted (GStrv types, GQuark type)
{
  for (gchar **name = types; name != NULL && *name != NULL; name++) {
    if (g_strcmp0 (*name, g_quark_to_string (type)) == 0)
      return TRUE;
  }
  return types == NULL;
}

static void
add_region (GstOclVisionModelRegions *self, GstBuffer *buffer, GstVideoRegionOfInterestMeta *region)
{
  const GstOclVisionRegionMeta *track = gst_buffer_get_ocl_vision_region_meta (buffer, region->id);
  OclRoi roi = {
    .type = region->roi_type,
    .id = region->id,
    .is_tracked = track != NULL && track->region_type == region->roi_type,
  };

  if (clip_span (region->x, region->w, self->width, &roi.box.x, &roi.box.width) &&
      clip_span (region->y, region->h, self->height, &roi.box.y, &roi.box.height)) {
    g_array_append_val (self->rois, roi);
    g_ptr_array_add (self->metas, region);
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

  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) != NULL) {
    GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;

    if (is_wanted (settings->roi_type, region->roi_type))
      add_region (self, buffer, region);
  }
}
