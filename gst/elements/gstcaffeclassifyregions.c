/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/gstcaffeclassifyregions.h"

#include "gst/oclvision/oclvision.h"

void
gst_caffe_classify_regions_init (GstCaffeClassifyRegions *self)
{
  self->subjects = g_array_new (FALSE, FALSE, sizeof (OclSubject));
  self->regions = g_ptr_array_new ();
}

void
gst_caffe_classify_regions_clear (GstCaffeClassifyRegions *self)
{
  g_clear_pointer (&self->subjects, g_array_unref);
  g_clear_pointer (&self->regions, g_ptr_array_unref);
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
    if (g_strcmp0 (g_strstrip (*name), g_quark_to_string (type)) == 0)
      return TRUE;
  }
  return types == NULL;
}

static void
add_region (GstCaffeClassifyRegions *self, GstVideoRegionOfInterestMeta *region)
{
  const GstOclVisionRegionMeta *track =
      gst_buffer_get_ocl_vision_region_meta (self->buffer, region->id);
  OclSubject subject = {
    .type = region->roi_type,
    .id = region->id,
    .is_tracked = track != NULL && track->region_type == region->roi_type,
  };

  if (clip_span (region->x, region->w, self->width, &subject.box.x, &subject.box.width) &&
      clip_span (region->y, region->h, self->height, &subject.box.y, &subject.box.height)) {
    g_array_append_val (self->subjects, subject);
    g_ptr_array_add (self->regions, region);
  }
}

void
gst_caffe_classify_regions_collect (
    GstCaffeClassifyRegions *self, GstBuffer *buffer, const OclClassifierSettings *settings)
{
  self->buffer = buffer;
  g_array_set_size (self->subjects, 0);
  g_ptr_array_set_size (self->regions, 0);

  if (settings->inference_region == OCL_INFERENCE_FRAME) {
    OclSubject frame = { .box = { 0, 0, self->width, self->height } };

    g_array_append_val (self->subjects, frame);
    g_ptr_array_add (self->regions, NULL);
    return;
  }

  g_auto (GStrv) types =
      settings->roi_type != NULL ? g_strsplit (settings->roi_type, ",", -1) : NULL;
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) != NULL) {
    GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;

    if (is_wanted (types, region->roi_type))
      add_region (self, region);
  }
}

void
gst_caffe_classify_regions_attach (
    GstCaffeClassifyRegions *self, const OclSchedule *schedule, GQuark classifier)
{
  for (guint i = 0; i < self->subjects->len; i++) {
    OclScheduledResult verdict = ocl_schedule_get_result (schedule, i);
    const OclClassification *result = verdict.classification;

    if (result == NULL)
      continue;

    GstOclVisionClassMeta *meta = gst_buffer_add_ocl_vision_class_meta (
        self->buffer, self->width, self->height, self->regions->pdata[i]);

    meta->classifier = classifier;
    meta->age = verdict.age;
    meta->source_pts = verdict.timestamp;
    meta->tensor = result->tensor != NULL ? g_bytes_ref (result->tensor) : NULL;
    for (guint rank = 0; rank < result->n_classes; rank++)
      gst_ocl_vision_class_meta_add_class (meta, result->classes[rank].index,
          ocl_classification_get_label (result, rank), result->classes[rank].score);
    gst_ocl_vision_class_meta_export_analytics (meta, self->buffer);
  }
}
