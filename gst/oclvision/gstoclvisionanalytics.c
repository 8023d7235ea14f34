/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our results once more as GstAnalytics metadata, for elements that know only that. */
#include "config.h"

#include "gst/oclvision/gstoclvisionclassmeta.h"
#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionregionmeta.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>

static GstAnalyticsRelationMeta *
ensure_relations (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  return relations != NULL ? relations : gst_buffer_add_analytics_relation_meta (buffer);
}

/* Finds the detection of @box, or adds one. */
static gboolean
ensure_detection (GstAnalyticsRelationMeta *relations, GQuark type, const GstVideoRectangle *box,
    GstAnalyticsODMtd *detection)
{
  /* A scaled box may be rounded differently from ours, by a pixel on each of its four numbers. */
  const gdouble rounding = 4;
  gpointer state = NULL;

  while (gst_analytics_relation_meta_iterate (
      relations, &state, gst_analytics_od_mtd_get_mtd_type (), detection)) {
    GstVideoRectangle other;
    gfloat confidence;
    if (gst_analytics_od_mtd_get_location (
            detection, &other.x, &other.y, &other.w, &other.h, &confidence) &&
        gst_ocl_vision_geometry_get_distance (box, &other) <= rounding)
      return TRUE;
  }
  return gst_analytics_relation_meta_add_od_mtd (
      relations, type, box->x, box->y, box->w, box->h, 1, detection);
}

static void
export_classes (const GstOclVisionClassMeta *meta, GstBuffer *buffer)
{
  guint count = gst_ocl_vision_class_meta_get_n_classes (meta);
  if (count == 0)
    return;

  g_autofree gfloat *scores = g_new (gfloat, count);
  g_autofree GQuark *labels = g_new (GQuark, count);
  for (guint rank = 0; rank < count; rank++) {
    const gchar *label;
    gst_ocl_vision_class_meta_get_class (meta, rank, NULL, &label, &scores[rank]);
    labels[rank] = g_quark_from_string (label);
  }

  GstAnalyticsRelationMeta *relations = ensure_relations (buffer);
  GstAnalyticsClsMtd classes;
  if (!gst_analytics_relation_meta_add_cls_mtd (relations, count, scores, labels, &classes) ||
      !meta->has_region)
    return;

  GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta_id (buffer, meta->region_id);
  GstAnalyticsODMtd detection;
  if (ensure_detection (relations, region != NULL ? region->roi_type : 0, &meta->box, &detection))
    gst_analytics_relation_meta_set_relation (
        relations, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, classes.id);
}

static void
export_region (const GstOclVisionRegionMeta *meta, GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *relations = ensure_relations (buffer);
  GstAnalyticsTrackingMtd track;
  GstAnalyticsODMtd detection;

  if (!ensure_detection (relations, meta->region_type, &meta->box, &detection) ||
      !gst_analytics_relation_meta_add_tracking_mtd (
          relations, (guint) meta->region_id, meta->first_pts, &track))
    return;

  gst_analytics_tracking_mtd_update_last_seen (&track, GST_BUFFER_PTS (buffer));
  gst_analytics_relation_meta_set_relation (
      relations, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, track.id);
}
#endif

/**
 * gst_ocl_vision_class_meta_export_analytics:
 * @meta: a class meta with all its classes
 * @buffer: the writable buffer that has it
 *
 * Adds the classes to the buffer's `GstAnalyticsRelationMeta`, related to the region's object
 * detection if they are a region's. Does nothing in a build without GstAnalytics.
 */
void
gst_ocl_vision_class_meta_export_analytics (const GstOclVisionClassMeta *meta, GstBuffer *buffer)
{
  g_return_if_fail (meta != NULL && gst_buffer_is_writable (buffer));

#ifdef HAVE_ANALYTICS
  export_classes (meta, buffer);
#endif
}

/**
 * gst_ocl_vision_region_meta_export_analytics:
 * @meta: a region meta
 * @buffer: the writable buffer that has it
 *
 * Adds the region to the buffer's `GstAnalyticsRelationMeta`, as an object detection related to a
 * track. Does nothing in a build without GstAnalytics.
 */
void
gst_ocl_vision_region_meta_export_analytics (const GstOclVisionRegionMeta *meta, GstBuffer *buffer)
{
  g_return_if_fail (meta != NULL && gst_buffer_is_writable (buffer));

#ifdef HAVE_ANALYTICS
  export_region (meta, buffer);
#endif
}
