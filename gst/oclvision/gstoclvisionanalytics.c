/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisionanalytics.h"

#include <gst/analytics/analytics.h>

#include "ocl/base/box-index.h"

#define NO_ID GST_OCL_VISION_NO_ANALYTICS_ID

/* A scaled detection may be rounded differently from its region, by a pixel on each number. */
#define ROUNDING 4

/* The confidence that is written for an object without a score. */
#define NO_SCORE 1.0f

/* A relation meta grows by its first size, which is 5 by default, and each time copies a matrix of
 * all pairs of its entries. For more entries than this, one copy into a large meta is quicker. */
#define FEW_ENTRIES 32

/* Enough for a detection, a track or a classification of five classes. */
#define BYTES_PER_ENTRY 96

gboolean
gst_ocl_vision_analytics_is_available (void)
{
  return TRUE;
}

/* Reading */

static gboolean
next_detection (GstAnalyticsRelationMeta *relations, gpointer *state, GstAnalyticsODMtd *detection,
    OclRect *box, gfloat *confidence)
{
  return relations != NULL &&
      gst_analytics_relation_meta_iterate (
          relations, state, gst_analytics_od_mtd_get_mtd_type (), detection) &&
      gst_analytics_od_mtd_get_location (
          detection, &box->x, &box->y, &box->width, &box->height, confidence);
}

static void
read_track (GstAnalyticsRelationMeta *relations, guint detection, GstOclVisionObject *object)
{
  GstAnalyticsTrackingMtd track;
  GstClockTime last_pts;
  gboolean is_lost;
  guint64 id;

  if (gst_analytics_relation_meta_get_direct_related (relations, detection,
          GST_ANALYTICS_REL_TYPE_ANY, gst_analytics_tracking_mtd_get_mtd_type (), NULL, &track) &&
      gst_analytics_tracking_mtd_get_info (&track, &id, &object->first_pts, &last_pts, &is_lost)) {
    object->is_tracked = TRUE;
    object->id = (gint) (id & G_MAXINT);
  }
}

const GstMeta *
gst_ocl_vision_analytics_read (GstBuffer *buffer, GPtrArray *objects)
{
  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  if (relations == NULL)
    return NULL;

  g_autoptr (OclBoxIndex) regions = ocl_box_index_new ();
  for (guint i = 0; i < objects->len; i++) {
    GstOclVisionObjectImpl *impl = objects->pdata[i];
    ocl_box_index_add (regions, 0, impl->stored_box, impl);
  }

  GstAnalyticsMtd entry;
  gpointer state = NULL;
  gfloat confidence;
  OclRect box;
  const gboolean has_tracks = gst_analytics_relation_meta_iterate (
      relations, &state, gst_analytics_tracking_mtd_get_mtd_type (), &entry);

  for (state = NULL; next_detection (relations, &state, &entry, &box, &confidence);) {
    GstOclVisionObjectImpl *impl = ocl_box_index_take (regions, 0, box, ROUNDING);
    gboolean has_score = impl == NULL || (!impl->is_ours && confidence != NO_SCORE);

    if (impl == NULL) {
      impl = GST_OCL_VISION_OBJECT_IMPL (
          gst_ocl_vision_object_new (g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&entry)),
              box.x, box.y, box.width, box.height));
      impl->object.id = (gint) entry.id;
      impl->stored_box = box;
      g_ptr_array_add (objects, impl);
    }
    impl->analytics_id = entry.id;
    if (has_score && confidence >= 0)
      impl->object.score = MIN (confidence, 1);
    if (has_tracks && !impl->object.is_tracked)
      read_track (relations, entry.id, &impl->object);
  }
  return (const GstMeta *) relations;
}

guint
gst_ocl_vision_analytics_find_object (GstBuffer *buffer, OclRect box)
{
  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;
  gfloat confidence;
  OclRect other;

  while (next_detection (relations, &state, &detection, &other, &confidence)) {
    if (ABS ((gint64) box.x - other.x) + ABS ((gint64) box.y - other.y) +
            ABS ((gint64) box.width - other.width) + ABS ((gint64) box.height - other.height) <=
        ROUNDING)
      return detection.id;
  }
  return NO_ID;
}

/* Replacing the relation meta, which can neither shrink nor be told to grow */

static GstAnalyticsRelationMeta *
add_relations (GstBuffer *buffer, gsize n_entries)
{
  n_entries = MAX (n_entries, FEW_ENTRIES);

  GstAnalyticsRelationMetaInitParams params = { n_entries, n_entries * BYTES_PER_ENTRY };
  return (GstAnalyticsRelationMeta *) gst_buffer_add_meta (
      buffer, GST_ANALYTICS_RELATION_META_INFO, &params);
}

/* An entry of any type is copied as GstAnalytics does it: its bytes, then its own transform. */
static guint
copy_entry (GstBuffer *buffer, const GstAnalyticsMtd *entry, GstAnalyticsRelationMeta *to)
{
  const GstAnalyticsMtdImpl *type = GSIZE_TO_POINTER (gst_analytics_mtd_get_mtd_type (entry));
  const gsize size = gst_analytics_mtd_get_size (entry);
  GstMetaTransformCopy whole = { FALSE, 0, G_MAXSIZE };
  GstAnalyticsMtd copy;

  memcpy (gst_analytics_relation_meta_add_mtd (to, type, size, &copy),
      gst_analytics_relation_meta_get_mtd_data (entry->meta, entry->id), size);
  if (type->mtd_meta_transform != NULL)
    type->mtd_meta_transform (
        buffer, &copy, buffer, g_quark_from_static_string ("gst-copy"), &whole);
  return copy.id;
}

static gboolean
next_related (
    GstAnalyticsRelationMeta *relations, guint id, gpointer *state, GstAnalyticsMtd *other)
{
  return gst_analytics_relation_meta_get_direct_related (
      relations, id, GST_ANALYTICS_REL_TYPE_ANY, GST_ANALYTICS_MTD_TYPE_ANY, state, other);
}

/* Keeps the entries whose place in @ids is not NO_ID, with room for @extra more. */
static void
replace_relations (GstBuffer *buffer, GstAnalyticsRelationMeta *from, guint *ids, guint extra)
{
  const guint count = (guint) gst_analytics_relation_get_length (from);
  GstAnalyticsRelationMeta *to = NULL;
  GstAnalyticsMtd entry;

  for (guint id = 0; id < count; id++) {
    if (ids[id] == NO_ID ||
        !gst_analytics_relation_meta_get_mtd (from, id, GST_ANALYTICS_MTD_TYPE_ANY, &entry)) {
      ids[id] = NO_ID;
      continue;
    }
    if (to == NULL)
      to = add_relations (buffer, (gsize) count + extra);
    ids[id] = copy_entry (buffer, &entry, to);
  }
  for (guint id = 0; id < count; id++) {
    for (gpointer state = NULL; ids[id] != NO_ID && next_related (from, id, &state, &entry);) {
      if (ids[entry.id] != NO_ID)
        gst_analytics_relation_meta_set_relation (to,
            gst_analytics_relation_meta_get_relation (from, id, entry.id), ids[id], ids[entry.id]);
    }
  }
  gst_buffer_remove_meta (buffer, (GstMeta *) from);
}

/* A transform leaves a hole for each entry that it drops, and a copy would close them. */
static gboolean
has_holes (GstAnalyticsRelationMeta *relations)
{
  GstAnalyticsMtd entry;

  for (guint id = 0; id < gst_analytics_relation_get_length (relations); id++) {
    if (!gst_analytics_relation_meta_get_mtd (relations, id, GST_ANALYTICS_MTD_TYPE_ANY, &entry))
      return TRUE;
  }
  return FALSE;
}

GstMeta *
gst_ocl_vision_analytics_reserve (GstBuffer *buffer, guint count)
{
  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  /* A relation meta that is older than the crop meta tells by that how its boxes count. */
  if (relations != NULL && count > FEW_ENTRIES && !has_holes (relations) &&
      (crop == NULL || gst_meta_compare_seqnum ((GstMeta *) relations, &crop->meta) > 0)) {
    g_autofree guint *ids = g_new0 (guint, gst_analytics_relation_get_length (relations));
    replace_relations (buffer, relations, ids, count);
    relations = gst_buffer_get_analytics_relation_meta (buffer);
  }
  return (GstMeta *) (relations == NULL && count > 0 ? add_relations (buffer, count) : relations);
}

void
gst_ocl_vision_analytics_remove (GstBuffer *buffer, const GPtrArray *objects)
{
  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  if (relations == NULL || objects->len == 0)
    return;

  const gsize count = gst_analytics_relation_get_length (relations);
  g_autofree guint *ids = g_new0 (guint, count);
  GstAnalyticsMtd other;

  for (guint i = 0; i < objects->len; i++) {
    const guint id = GST_OCL_VISION_OBJECT_IMPL (objects->pdata[i])->analytics_id;
    if (id >= count)
      continue;

    ids[id] = NO_ID;
    for (gpointer state = NULL; next_related (relations, id, &state, &other);) {
      const GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type (&other);
      if (type == gst_analytics_tracking_mtd_get_mtd_type () ||
          type == gst_analytics_cls_mtd_get_mtd_type ())
        ids[other.id] = NO_ID;
    }
  }
  replace_relations (buffer, relations, ids, 0);
}

/* Adding */

static void
relate (GstAnalyticsRelationMeta *relations, guint detection, guint other)
{
  if (detection != NO_ID)
    gst_analytics_relation_meta_set_relation (
        relations, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection, other);
}

guint
gst_ocl_vision_analytics_add_object (GstMeta *to, GQuark type, OclRect box, gfloat score)
{
  GstAnalyticsODMtd detection;

  return gst_analytics_relation_meta_add_od_mtd ((GstAnalyticsRelationMeta *) to, type, box.x,
             box.y, box.width, box.height, score >= 0 ? score : NO_SCORE, &detection)
      ? detection.id
      : NO_ID;
}

void
gst_ocl_vision_analytics_add_track (
    GstMeta *to, guint id, gint track_id, GstClockTime first_pts, GstClockTime last_pts)
{
  GstAnalyticsRelationMeta *relations = (GstAnalyticsRelationMeta *) to;
  GstAnalyticsTrackingMtd track;

  if (!gst_analytics_relation_meta_add_tracking_mtd (
          relations, (guint) track_id, first_pts, &track))
    return;
  gst_analytics_tracking_mtd_update_last_seen (&track, last_pts);
  relate (relations, id, track.id);
}

void
gst_ocl_vision_analytics_add_classes (GstMeta *to, guint id, const GstOclVisionClassMeta *meta)
{
  const guint count = gst_ocl_vision_class_meta_get_n_classes (meta);
  if (count == 0)
    return;

  g_autofree gfloat *scores = g_new (gfloat, count);
  g_autofree GQuark *labels = g_new (GQuark, count);
  for (guint rank = 0; rank < count; rank++) {
    const gchar *label;
    gst_ocl_vision_class_meta_get_class (meta, rank, NULL, &label, &scores[rank]);
    labels[rank] = g_quark_from_string (label);
  }

  GstAnalyticsRelationMeta *relations = (GstAnalyticsRelationMeta *) to;
  GstAnalyticsClsMtd classes;
  if (gst_analytics_relation_meta_add_cls_mtd (relations, count, scores, labels, &classes))
    relate (relations, id, classes.id);
}

void
gst_ocl_vision_analytics_add_tensor (
    GstBuffer *buffer, const gchar *name, const guint *dims, guint n_dims, GBytes *values)
{
#if GST_CHECK_VERSION(1, 26, 0)
  GstTensorMeta *meta = gst_buffer_get_tensor_meta (buffer);
  GstTensor *tensor = gst_tensor_alloc (n_dims);

  tensor->id = g_quark_from_string (name);
  tensor->layout = GST_TENSOR_LAYOUT_CONTIGUOUS;
  tensor->data_type = GST_TENSOR_DATA_TYPE_FLOAT32;
  tensor->dims_order = GST_TENSOR_DIM_ORDER_ROW_MAJOR;
  tensor->data =
      g_bytes_get_size (values) > 0 ? gst_buffer_new_wrapped_bytes (values) : gst_buffer_new ();
  for (guint i = 0; i < n_dims; i++)
    tensor->dims[i] = dims[i];

  if (meta == NULL)
    meta = gst_buffer_add_tensor_meta (buffer);
  meta->tensors = g_renew (GstTensor *, meta->tensors, meta->num_tensors + 1);
  meta->tensors[meta->num_tensors++] = tensor;
#endif
}
