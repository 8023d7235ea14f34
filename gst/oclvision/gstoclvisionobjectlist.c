/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a buffer's objects together from its metas.
 *
 * Ids do not say which metas belong together, as many detectors leave them all at 0. Among the
 * regions with its id, a meta belongs to the one whose box is nearest to its own. */
#include "gst/oclvision/gstoclvisionanalytics.h"
#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionobject-private.h"
#include "gst/oclvision/gstoclvisionobjectmeta.h"
#include "gst/oclvision/gstoclvisionregionmeta.h"
#include "ocl/base/box-index.h"

typedef struct
{
  GstBuffer *buffer;
  const GstVideoCropMeta *crop; /* or NULL */
  OclRect visible; /* in the whole frame; of size 0 if that is unknown */
  GArray *views; /* OclRect: parts that may have been the visible one before a crop in place */
  GPtrArray *objects;
} Listing;

static OclRect
to_rect (const GstVideoRectangle *box)
{
  return (OclRect){ box->x, box->y, box->w, box->h };
}

/* Crops in place */

/* A crop only ever shrinks the visible part, so the size of an earlier one tells which it was.
 * NULL if a meta of this size has passed something else that ignored it. */
static const OclRect *
find_view (const Listing *listing, guint width, guint height)
{
  const OclRect *visible = &listing->visible;

  if (visible->width == 0 || ((guint) visible->width == width && (guint) visible->height == height))
    return visible;

  for (guint i = 0; i < listing->views->len; i++) {
    const OclRect *view = &g_array_index (listing->views, OclRect, i);
    if ((guint) view->width == width && (guint) view->height == height)
      return view;
  }
  return NULL;
}

static void
add_view (Listing *listing, guint left, guint top, guint width, guint height)
{
  const GstVideoCropMeta *crop = listing->crop;
  const OclRect view = { (gint) left, (gint) top, (gint) width, (gint) height };

  if (crop != NULL && find_view (listing, width, height) == NULL && left <= crop->x &&
      top <= crop->y && (guint64) left + width >= (guint64) crop->x + crop->width &&
      (guint64) top + height >= (guint64) crop->y + crop->height)
    g_array_append_val (listing->views, view);
}

static gboolean
move_span (gint *start, gint *size, gint64 shift, gint limit)
{
  gint64 from = *start + shift, to = from + *size;

  *start = (gint) CLAMP (from, 0, limit);
  *size = (gint) CLAMP (to, 0, limit) - *start;
  return *size > 0;
}

/* Takes @box from @view to the visible part. FALSE if nothing of it is there. */
static gboolean
move_box (const Listing *listing, const OclRect *view, OclRect *box)
{
  const OclRect *visible = &listing->visible;

  return view == visible ||
      (view != NULL &&
          move_span (&box->x, &box->width, (gint64) view->x - visible->x, visible->width) &&
          move_span (&box->y, &box->height, (gint64) view->y - visible->y, visible->height));
}

static void
place_object (const Listing *listing, GstOclVisionObjectImpl *impl, const OclRect *view)
{
  OclRect box = impl->stored_box;

  impl->is_hidden = !move_box (listing, view, &box);
  impl->object.x = box.x;
  impl->object.y = box.y;
  impl->object.w = box.width;
  impl->object.h = box.height;
  impl->object.origin_is_assumed = FALSE;
}

/* Other plugins' metas do not say which frame they describe. But one that is older than the crop
 * meta was made when all of the frame was visible. */
static void
place_foreign_object (const Listing *listing, GstOclVisionObjectImpl *impl, const GstMeta *meta)
{
  static const OclRect whole_frame = { 0 };
  const GstVideoCropMeta *crop = listing->crop;

  if (crop != NULL && gst_meta_compare_seqnum (meta, &crop->meta) < 0)
    place_object (listing, impl, &whole_frame);
  else
    impl->object.origin_is_assumed = crop != NULL && (crop->x != 0 || crop->y != 0);
}

/* Metas */

/* Detectors that know only region metas put these in a parameter. */
static void
read_detection_parameter (GstVideoRegionOfInterestMeta *region, GstOclVisionObject *object)
{
  const GstStructure *detection = gst_video_region_of_interest_meta_get_param (region, "detection");
  gdouble confidence;

  if (detection == NULL)
    return;
  gst_structure_get_int (detection, "label_id", &object->index);
  if (gst_structure_get_double (detection, "confidence", &confidence) && confidence >= 0)
    object->score = (gfloat) MIN (confidence, 1);
}

static void
read_regions (Listing *listing)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              listing->buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;
    const GstVideoRectangle box = gst_ocl_vision_geometry_get_box (region);
    GstOclVisionObject *object = gst_ocl_vision_object_new (
        g_quark_to_string (region->roi_type), box.x, box.y, box.w, box.h);
    GstOclVisionObjectImpl *impl = GST_OCL_VISION_OBJECT_IMPL (object);

    object->id = object->region_id = region->id;
    read_detection_parameter (region, object);
    impl->stored_box = to_rect (&box);
    impl->seqnums[impl->n_seqnums++] = gst_meta_get_seqnum (meta);
    place_foreign_object (listing, impl, meta);
    g_ptr_array_add (listing->objects, object);
  }
}

static OclBoxIndex *
index_regions (const Listing *listing)
{
  OclBoxIndex *index = ocl_box_index_new ();

  for (guint i = 0; i < listing->objects->len; i++) {
    GstOclVisionObjectImpl *impl = listing->objects->pdata[i];
    ocl_box_index_add (index,
        ocl_box_key (g_quark_try_string (impl->object.label), impl->object.region_id),
        impl->stored_box, impl);
  }
  return index;
}

/* The object that one of our metas describes, or NULL. */
static GstOclVisionObjectImpl *
claim_region (
    OclBoxIndex *regions, const GstMeta *meta, GQuark type, gint id, const GstVideoRectangle *box)
{
  GstOclVisionObjectImpl *impl =
      ocl_box_index_take (regions, ocl_box_key (type, id), to_rect (box), OCL_ANY_DISTANCE);

  if (impl != NULL) {
    impl->seqnums[impl->n_seqnums++] = gst_meta_get_seqnum (meta);
    impl->is_ours = TRUE;
  }
  return impl;
}

static void
read_object_metas (Listing *listing)
{
  g_autoptr (OclBoxIndex) regions = index_regions (listing);
  const GType api = gst_ocl_vision_object_meta_get_info ()->api;
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (listing->buffer, &state, api))) {
    const GstOclVisionObjectMeta *own = (GstOclVisionObjectMeta *) meta;
    GstOclVisionObjectImpl *impl =
        claim_region (regions, meta, own->region_type, own->region_id, &own->box);
    if (impl == NULL)
      continue;

    add_view (listing, own->left, own->top, own->width, own->height);

    const OclRect *view = find_view (listing, own->width, own->height);
    place_object (listing, impl, view);
    if (impl->is_hidden)
      continue;

    const GstOclVisionGeometry shift = { .scale = { 1, 1 },
      .offset = {
          (gdouble) view->x - listing->visible.x, (gdouble) view->y - listing->visible.y } };
    impl->landmarks = gst_ocl_vision_geometry_map_points (&shift, own->landmarks);
    impl->object.index = own->index;
    impl->object.score = own->score;
    impl->object.is_stationary = own->is_stationary;
    impl->object.detection_age = own->detection_age;
    impl->object.detection_pts = own->detection_pts;
  }
}

static void
read_motion_metas (Listing *listing)
{
  g_autoptr (OclBoxIndex) regions = index_regions (listing);
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              listing->buffer, &state, GST_OCL_VISION_REGION_META_API_TYPE))) {
    const GstOclVisionRegionMeta *motion = (GstOclVisionRegionMeta *) meta;
    GstOclVisionObjectImpl *impl =
        claim_region (regions, meta, motion->region_type, motion->region_id, &motion->box);
    if (impl == NULL)
      continue;

    GstOclVisionObject *object = &impl->object;
    place_object (listing, impl, find_view (listing, motion->width, motion->height));
    object->is_tracked = object->has_velocity = TRUE;
    object->velocity_x = motion->velocity_x;
    object->velocity_y = motion->velocity_y;
    object->relative_velocity_x = motion->relative_velocity_x;
    object->relative_velocity_y = motion->relative_velocity_y;
    object->age = motion->age;
    object->first_pts = motion->first_pts;
  }
}

static void
read_analytics (Listing *listing)
{
  const guint n_regions = listing->objects->len;
  const GstMeta *meta = gst_ocl_vision_analytics_read (listing->buffer, listing->objects);

  for (guint i = n_regions; i < listing->objects->len; i++)
    place_foreign_object (listing, listing->objects->pdata[i], meta);
}

static void
read_class_metas (Listing *listing)
{
  g_autoptr (OclBoxIndex) index = ocl_box_index_new ();
  gpointer state = NULL;
  GstMeta *meta;

  for (guint i = 0; i < listing->objects->len; i++) {
    GstOclVisionObject *object = listing->objects->pdata[i];
    ocl_box_index_add (index, object->region_id, gst_ocl_vision_object_get_box (object), object);
  }

  while ((meta = gst_buffer_iterate_meta_filtered (
              listing->buffer, &state, GST_OCL_VISION_CLASS_META_API_TYPE))) {
    const GstOclVisionClassMeta *classes = (GstOclVisionClassMeta *) meta;
    OclRect box = to_rect (&classes->box);

    if (!classes->has_region ||
        !move_box (listing, find_view (listing, classes->width, classes->height), &box))
      continue;

    GstOclVisionObject *object =
        ocl_box_index_find (index, classes->region_id, box, OCL_ANY_DISTANCE);
    if (object != NULL)
      gst_ocl_vision_object_add_classes (object, classes, gst_meta_get_seqnum (meta));
  }
}

static void
drop_hidden (GPtrArray *objects)
{
  guint count = 0;

  for (guint i = 0; i < objects->len; i++) {
    GstOclVisionObjectImpl *impl = g_steal_pointer (&objects->pdata[i]);

    if (impl->is_hidden)
      gst_ocl_vision_object_free (&impl->object);
    else
      objects->pdata[count++] = impl;
  }
  g_ptr_array_set_size (objects, (gint) count);
}

/**
 * gst_buffer_list_ocl_vision_objects_full:
 * @buffer: a #GstBuffer
 * @width: the width of its frame, after any crop meta, or 0 if that is unknown
 * @height: the height
 *
 * As gst_buffer_list_ocl_vision_objects(). With the size it also leaves out objects that have
 * passed an element which changed the frame's size and copied their metas as they were.
 *
 * Returns: (transfer container) (element-type GstOclVisionObject): the objects, which the array
 *   frees
 */
GPtrArray *
gst_buffer_list_ocl_vision_objects_full (GstBuffer *buffer, guint width, guint height)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  const GstVideoMeta *whole = gst_buffer_get_video_meta (buffer);
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (OclRect));
  Listing listing = { buffer, crop, { 0, 0, (gint) width, (gint) height }, views,
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free) };

  if (crop != NULL)
    listing.visible = (OclRect){ (gint) crop->x, (gint) crop->y, (gint) MIN (crop->width, G_MAXINT),
      (gint) MIN (crop->height, G_MAXINT) };
  if (whole != NULL)
    add_view (&listing, 0, 0, whole->width, whole->height);

  read_regions (&listing);
  read_object_metas (&listing);
  read_motion_metas (&listing);
  read_analytics (&listing);
  drop_hidden (listing.objects);
  read_class_metas (&listing);
  return listing.objects;
}

/**
 * gst_buffer_list_ocl_vision_objects:
 * @buffer: a #GstBuffer
 *
 * Lists each thing in the frame once: the regions of interest in their order, whoever made them,
 * and then the GstAnalytics objects that are not also such a region. Boxes count from the corner of
 * the visible frame, also where a crop meta was set after they were made.
 *
 * Returns: (transfer container) (element-type GstOclVisionObject): the objects, which the array
 *   frees
 */
GPtrArray *
gst_buffer_list_ocl_vision_objects (GstBuffer *buffer)
{
  return gst_buffer_list_ocl_vision_objects_full (buffer, 0, 0);
}
