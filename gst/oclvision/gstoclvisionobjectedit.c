/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds objects to a buffer and takes them off it, in all the forms that they have there. */
#include "gst/oclvision/gstoclvisionanalytics.h"
#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionobject-private.h"
#include "gst/oclvision/gstoclvisionobjectmeta.h"
#include "gst/oclvision/gstoclvisionregionmeta.h"

typedef struct
{
  GstBuffer *buffer;
  guint width, height, left, top;
  GstMeta *relations;
} Frame;

static guint
count_classes (const GstOclVisionObject *object)
{
  const GArray *classes = GST_OCL_VISION_OBJECT_IMPL (object)->classes;
  return classes != NULL ? classes->len : 0;
}

static void
add_motion (const Frame *frame, const GstVideoRegionOfInterestMeta *region,
    const GstOclVisionObject *object, guint analytics_id)
{
  GstOclVisionRegionMeta *motion =
      gst_buffer_add_ocl_vision_region_meta (frame->buffer, frame->width, frame->height, region);

  motion->velocity_x = object->velocity_x;
  motion->velocity_y = object->velocity_y;
  motion->relative_velocity_x = object->relative_velocity_x;
  motion->relative_velocity_y = object->relative_velocity_y;
  motion->age = object->age;
  motion->first_pts = object->first_pts;
  gst_ocl_vision_analytics_add_track (frame->relations, analytics_id, object->id, object->first_pts,
      GST_BUFFER_PTS (frame->buffer));
}

static void
add_classes (const Frame *frame, const GstVideoRegionOfInterestMeta *region,
    const GstOclVisionClassMeta *from, guint analytics_id)
{
  GstOclVisionClassMeta *to =
      gst_buffer_add_ocl_vision_class_meta (frame->buffer, frame->width, frame->height, region);
  const gchar *label;
  gfloat score;
  guint index;

  to->classifier = from->classifier;
  to->age = from->age;
  to->source_pts = from->source_pts;
  to->tensor = gst_ocl_vision_class_meta_get_tensor (from);
  for (guint rank = 0; gst_ocl_vision_class_meta_get_class (from, rank, &index, &label, &score);
       rank++)
    gst_ocl_vision_class_meta_add_class (to, index, label, score);
  gst_ocl_vision_analytics_add_classes (frame->relations, analytics_id, to);
}

/* @number is the id for an object that has none in another way. */
static void
add_object (const Frame *frame, const GstOclVisionObject *object, guint number)
{
  const GQuark type = g_quark_from_string (object->label);
  const guint analytics_id = gst_ocl_vision_analytics_add_object (
      frame->relations, type, gst_ocl_vision_object_get_box (object), object->score);
  GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta_id (
      frame->buffer, type, object->x, object->y, object->w, object->h);

  /* DL Streamer takes a region and an analytics object with the same id for one thing. */
  if (analytics_id != GST_OCL_VISION_NO_ANALYTICS_ID)
    number = analytics_id;
  region->id = object->is_tracked ? object->id : (gint) number;

  gst_ocl_vision_object_meta_attach (frame->buffer,
      &(GstOclVisionObjectMeta){
          .width = frame->width,
          .height = frame->height,
          .left = frame->left,
          .top = frame->top,
          .region_id = region->id,
          .region_type = type,
          .box = gst_ocl_vision_geometry_get_box (region),
          .index = object->index,
          .score = object->score,
          .is_stationary = object->is_stationary,
          .detection_age = object->detection_age,
          .detection_pts = object->detection_pts,
          .landmarks = GST_OCL_VISION_OBJECT_IMPL (object)->landmarks,
      });
  if (object->is_tracked)
    add_motion (frame, region, object, analytics_id);
  for (guint nth = 0; nth < count_classes (object); nth++)
    add_classes (frame, region, gst_ocl_vision_object_get_class_meta (object, nth), analytics_id);
}

/**
 * gst_buffer_add_ocl_vision_objects:
 * @buffer: a writable #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @objects: (element-type GstOclVisionObject): objects, which are copied
 *
 * Attaches each object as a #GstVideoRegionOfInterestMeta whose type is its label, with its index,
 * score, landmarks and classes, and as a GstAnalytics object where the build has that. A tracked
 * one keeps its id and gets a #GstOclVisionRegionMeta; the others are numbered.
 *
 * Add all of a frame's objects in one call: GstAnalytics is slow to make room for one at a time.
 */
void
gst_buffer_add_ocl_vision_objects (
    GstBuffer *buffer, guint width, guint height, const GPtrArray *objects)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));
  g_return_if_fail (width > 0 && height > 0 && objects != NULL);

  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  Frame frame = { buffer, width, height, crop != NULL ? crop->x : 0, crop != NULL ? crop->y : 0 };
  const guint first = gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
  guint n_entries = 0;

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];
    n_entries += (object->is_tracked ? 2 : 1) + count_classes (object);
  }
  frame.relations = gst_ocl_vision_analytics_reserve (buffer, n_entries);
  for (guint i = 0; i < objects->len; i++)
    add_object (&frame, objects->pdata[i], first + i);
}

static gboolean
remove_if_listed (GstBuffer *buffer, GstMeta **meta, gpointer seqnums)
{
  const guint64 seqnum = gst_meta_get_seqnum (*meta);

  if (g_hash_table_contains (seqnums, &seqnum) &&
      !GST_META_FLAG_IS_SET (*meta, GST_META_FLAG_LOCKED))
    *meta = NULL;
  return TRUE;
}

/**
 * gst_buffer_remove_ocl_vision_objects:
 * @buffer: a writable #GstBuffer
 * @objects: (element-type GstOclVisionObject): objects that were listed from this very buffer,
 *   since objects were last added or removed
 *
 * Takes the objects off the buffer, with their classes and their GstAnalytics entries. To replace
 * an object, as a tracker does, remove it and add a changed copy, which brings the classes back.
 */
void
gst_buffer_remove_ocl_vision_objects (GstBuffer *buffer, const GPtrArray *objects)
{
  g_return_if_fail (gst_buffer_is_writable (buffer) && objects != NULL);

  g_autoptr (GHashTable) seqnums = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < objects->len; i++) {
    GstOclVisionObjectImpl *impl = objects->pdata[i];

    for (guint n = 0; n < impl->n_seqnums; n++)
      g_hash_table_add (seqnums, &impl->seqnums[n]);
    for (guint n = 0; n < count_classes (&impl->object); n++)
      g_hash_table_add (
          seqnums, &g_array_index (impl->classes, GstOclVisionObjectClasses, n).seqnum);
  }
  gst_buffer_foreach_meta (buffer, remove_if_listed, seqnums);
  gst_ocl_vision_analytics_remove (buffer, objects);
}

/* GstAnalytics for metas that were added one by one */

static guint
ensure_analytics_object (GstMeta *relations, GstOclVisionObjectImpl *impl)
{
  if (impl->analytics_id == GST_OCL_VISION_NO_ANALYTICS_ID)
    impl->analytics_id = gst_ocl_vision_analytics_add_object (
        relations, g_quark_from_string (impl->object.label), impl->stored_box, impl->object.score);
  return impl->analytics_id;
}

/**
 * gst_buffer_export_ocl_vision_classes:
 * @buffer: a writable #GstBuffer
 * @metas: (element-type GstOclVisionClassMeta): class metas of @buffer, with all their classes
 *
 * Does gst_ocl_vision_class_meta_export_analytics() for many metas, in little more time than one
 * takes.
 */
void
gst_buffer_export_ocl_vision_classes (GstBuffer *buffer, const GPtrArray *metas)
{
  g_return_if_fail (gst_buffer_is_writable (buffer) && metas != NULL);

  if (!gst_ocl_vision_analytics_is_available () || metas->len == 0)
    return;

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  g_autoptr (GHashTable) owners = g_hash_table_new (g_int64_hash, g_int64_equal);
  guint n_entries = metas->len;

  for (guint i = 0; i < objects->len; i++) {
    GstOclVisionObjectImpl *impl = objects->pdata[i];

    if (impl->classes == NULL)
      continue;
    n_entries += impl->analytics_id == GST_OCL_VISION_NO_ANALYTICS_ID;
    for (guint n = 0; n < impl->classes->len; n++)
      g_hash_table_insert (
          owners, &g_array_index (impl->classes, GstOclVisionObjectClasses, n).seqnum, impl);
  }

  GstMeta *relations = gst_ocl_vision_analytics_reserve (buffer, n_entries);
  for (guint i = 0; i < metas->len; i++) {
    const GstOclVisionClassMeta *meta = metas->pdata[i];
    const guint64 seqnum = gst_meta_get_seqnum (&meta->meta);
    GstOclVisionObjectImpl *owner = g_hash_table_lookup (owners, &seqnum);
    guint analytics_id = GST_OCL_VISION_NO_ANALYTICS_ID;

    if (gst_ocl_vision_class_meta_get_n_classes (meta) == 0)
      continue;
    if (owner != NULL)
      analytics_id = ensure_analytics_object (relations, owner);
    else if (meta->has_region)
      analytics_id = gst_ocl_vision_analytics_add_object (
          relations, 0, (OclRect){ meta->box.x, meta->box.y, meta->box.w, meta->box.h }, -1);
    gst_ocl_vision_analytics_add_classes (relations, analytics_id, meta);
  }
}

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
  g_return_if_fail (meta != NULL);

  g_autoptr (GPtrArray) metas = g_ptr_array_new ();
  g_ptr_array_add (metas, (gpointer) meta);
  gst_buffer_export_ocl_vision_classes (buffer, metas);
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

  const OclRect box = { meta->box.x, meta->box.y, meta->box.w, meta->box.h };
  GstMeta *relations = gst_ocl_vision_analytics_reserve (buffer, 2);
  guint id = gst_ocl_vision_analytics_find_object (buffer, box);

  if (id == GST_OCL_VISION_NO_ANALYTICS_ID)
    id = gst_ocl_vision_analytics_add_object (relations, meta->region_type, box, -1);
  gst_ocl_vision_analytics_add_track (
      relations, id, meta->region_id, meta->first_pts, GST_BUFFER_PTS (buffer));
}
