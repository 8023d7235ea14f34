/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionclassmeta
 * @title: GstOclVisionClassMeta
 * @short_description: What a classifier saw in a frame or in one of its regions
 *
 * |[<!-- language="C" -->
 * GstOclVisionClassMeta *meta = gst_buffer_get_ocl_vision_class_meta (buffer);
 * const gchar *label;
 * gfloat score;
 *
 * if (meta != NULL && gst_ocl_vision_class_meta_get_class (meta, 0, NULL, &label, &score))
 *   g_print ("%s %.2f\n", label, score);
 * ]|
 */
#include "gst/oclvision/gstoclvisionclassmeta.h"

#include <math.h>

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionserializer.h"

typedef struct
{
  guint index;
  gfloat score;
  gchar *label; /* a GRefString */
} Class;

static void
class_clear (gpointer data)
{
  g_ref_string_release (((Class *) data)->label);
}

static gboolean
class_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  GstOclVisionClassMeta *self = (GstOclVisionClassMeta *) meta;

  *self = (GstOclVisionClassMeta){
    .meta = *meta,
    .region_id = -1,
    .source_pts = GST_BUFFER_PTS (buffer),
    .classes = g_array_new (FALSE, FALSE, sizeof (Class)),
  };
  g_array_set_clear_func (self->classes, class_clear);
  return TRUE;
}

static void
class_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  GstOclVisionClassMeta *self = (GstOclVisionClassMeta *) meta;

  g_clear_pointer (&self->classes, g_array_unref);
  g_clear_pointer (&self->tensor, g_bytes_unref);
}

static GstOclVisionClassMeta *
add_empty (GstBuffer *buffer)
{
  return (GstOclVisionClassMeta *) gst_buffer_add_meta (
      buffer, GST_OCL_VISION_CLASS_META_INFO, NULL);
}

static gboolean
class_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  const GstOclVisionClassMeta *from = (GstOclVisionClassMeta *) meta;
  GstVideoRectangle box = from->box;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, from->width, from->height) ||
      !gst_ocl_vision_geometry_map_box (&geometry, &box))
    return FALSE;

  /* What a whole frame's classes name may be just what a crop took away. */
  gdouble area = fabs (from->box.w * geometry.scale[0] * from->box.h * geometry.scale[1]);
  if (!from->has_region && (box.w + 1.0) * (box.h + 1.0) < area)
    return FALSE;

  GstOclVisionClassMeta *to = add_empty (target);
  if (to == NULL)
    return FALSE;

  to->width = geometry.width;
  to->height = geometry.height;
  to->has_region = from->has_region;
  to->region_id = from->region_id;
  to->box = box;
  to->classifier = from->classifier;
  to->age = from->age;
  to->source_pts = from->source_pts;
  to->tensor = gst_ocl_vision_class_meta_get_tensor (from);
  for (guint i = 0; i < from->classes->len; i++) {
    Class entry = g_array_index (from->classes, Class, i);
    g_ref_string_acquire (entry.label);
    g_array_append_val (to->classes, entry);
  }
  return TRUE;
}

static void
transfer_members (GstOclVisionSerializer *serializer, GstOclVisionClassMeta *self, guint *count)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->has_region);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->region_id);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->box);
  gst_ocl_vision_serializer_quark (serializer, &self->classifier);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->age);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->source_pts);
  gst_ocl_vision_serializer_bytes (serializer, &self->tensor);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, *count);
}

static void
transfer_class (GstOclVisionSerializer *serializer, Class *entry)
{
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, entry->index);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, entry->score);
  gst_ocl_vision_serializer_string (serializer, &entry->label);
}

static void
class_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionClassMeta *self = (GstOclVisionClassMeta *) meta;
  guint count = self->classes->len;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count; i++)
    transfer_class (serializer, &g_array_index (self->classes, Class, i));
}

static GstMeta *
class_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionClassMeta *self = add_empty (buffer);
  guint count = 0;

  transfer_members (serializer, self, &count);
  for (guint i = 0; i < count && !serializer->failed; i++) {
    Class entry = { 0 };
    transfer_class (serializer, &entry);
    gst_ocl_vision_class_meta_add_class (self, entry.index, entry.label, entry.score);
    g_free (entry.label);
  }

  if (serializer->failed) {
    gst_buffer_remove_meta (buffer, &self->meta);
    return NULL;
  }
  return &self->meta;
}

GType
gst_ocl_vision_class_meta_api_get_type (void)
{
  static gsize type;
  return gst_ocl_vision_meta_register_api (&type, "GstOclVisionClassMetaAPI");
}

/**
 * gst_ocl_vision_class_meta_get_info:
 *
 * Returns: (transfer none): the #GstMetaInfo of #GstOclVisionClassMeta
 */
const GstMetaInfo *
gst_ocl_vision_class_meta_get_info (void)
{
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionClassMeta",
    .size = sizeof (GstOclVisionClassMeta),
    .init = class_meta_init,
    .free = class_meta_free,
    .transform = class_meta_transform,
    .write = class_meta_write,
    .read = class_meta_read,
  };
  return gst_ocl_vision_meta_register (&meta_class, GST_OCL_VISION_CLASS_META_API_TYPE);
}

/**
 * gst_buffer_add_ocl_vision_class_meta:
 * @buffer: a writable #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @region: (nullable): the region that was classified, or %NULL for the whole frame
 *
 * Attaches a meta without classes, as a result of this very frame.
 *
 * Returns: (transfer none): the new meta
 */
GstOclVisionClassMeta *
gst_buffer_add_ocl_vision_class_meta (
    GstBuffer *buffer, guint width, guint height, const GstVideoRegionOfInterestMeta *region)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer), NULL);
  g_return_val_if_fail (width > 0 && height > 0, NULL);

  GstOclVisionClassMeta *self = add_empty (buffer);
  self->width = width;
  self->height = height;
  self->box = (GstVideoRectangle){ 0, 0, (gint) width, (gint) height };
  if (region != NULL) {
    self->has_region = TRUE;
    self->region_id = region->id;
    self->box = gst_ocl_vision_geometry_get_box (region);
  }
  return self;
}

/**
 * gst_buffer_get_ocl_vision_class_meta:
 * @buffer: a #GstBuffer
 *
 * Returns: (transfer none) (nullable): the whole frame's classes, from the first classifier
 */
GstOclVisionClassMeta *
gst_buffer_get_ocl_vision_class_meta (GstBuffer *buffer)
{
  return gst_buffer_get_ocl_vision_class_meta_for_region (buffer, NULL, 0);
}

/**
 * gst_buffer_get_ocl_vision_class_meta_for_region:
 * @buffer: a #GstBuffer
 * @region: (nullable): one of its regions, or %NULL for the whole frame
 * @nth: which classifier's result, from 0, in pipeline order
 *
 * Finds a region's classes by its id. Many detectors leave all ids at 0: among regions with the
 * same id, classes belong to the one whose box is nearest to theirs.
 *
 * Returns: (transfer none) (nullable): the meta
 */
GstOclVisionClassMeta *
gst_buffer_get_ocl_vision_class_meta_for_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *region, guint nth)
{
  gpointer state = NULL;
  GstMeta *meta;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_OCL_VISION_CLASS_META_API_TYPE))) {
    GstOclVisionClassMeta *self = (GstOclVisionClassMeta *) meta;
    gboolean matches = region == NULL ? !self->has_region
                                      : self->has_region && self->region_id == region->id &&
            gst_ocl_vision_geometry_is_nearest_region (buffer, region, &self->box);
    if (matches && nth-- == 0)
      return self;
  }
  return NULL;
}

/**
 * gst_ocl_vision_class_meta_add_class:
 * @meta: the meta of a writable buffer
 * @index: the class's place in the net's output
 * @label: (nullable): its name, or %NULL for the index in digits. It is copied, and bytes that are
 *   not UTF-8 become U+FFFD.
 * @score: its score
 *
 * Appends a class. The best comes first.
 */
void
gst_ocl_vision_class_meta_add_class (
    GstOclVisionClassMeta *meta, guint index, const gchar *label, gfloat score)
{
  g_return_if_fail (meta != NULL);

  g_autofree gchar *text = label != NULL && label[0] != '\0' ? g_utf8_make_valid (label, -1)
                                                             : g_strdup_printf ("%u", index);
  Class entry = { .index = index, .score = score, .label = g_ref_string_new (text) };
  g_array_append_val (meta->classes, entry);
}

/**
 * gst_ocl_vision_class_meta_get_n_classes:
 * @meta: a class meta
 *
 * Returns: the number of classes; 0 if none reached the classifier's threshold
 */
guint
gst_ocl_vision_class_meta_get_n_classes (const GstOclVisionClassMeta *meta)
{
  g_return_val_if_fail (meta != NULL, 0);

  return meta->classes->len;
}

/**
 * gst_ocl_vision_class_meta_get_class:
 * @meta: a class meta
 * @rank: 0 for the best class, 1 for the next, and so on
 * @index: (out) (optional): the class's place in the net's output
 * @label: (out) (optional) (transfer none): its name, in UTF-8
 * @score: (out) (optional): its score
 *
 * Returns: %FALSE if the meta has no more than @rank classes
 */
gboolean
gst_ocl_vision_class_meta_get_class (
    const GstOclVisionClassMeta *meta, guint rank, guint *index, const gchar **label, gfloat *score)
{
  g_return_val_if_fail (meta != NULL, FALSE);

  gboolean found = rank < meta->classes->len;
  Class entry = found ? g_array_index (meta->classes, Class, rank) : (Class){ 0 };

  if (index != NULL)
    *index = entry.index;
  if (label != NULL)
    *label = entry.label;
  if (score != NULL)
    *score = entry.score;
  return found;
}

/**
 * gst_ocl_vision_class_meta_get_tensor:
 * @meta: a class meta
 *
 * Returns: (transfer full) (nullable): the net's whole output as floats, if it was attached
 */
GBytes *
gst_ocl_vision_class_meta_get_tensor (const GstOclVisionClassMeta *meta)
{
  g_return_val_if_fail (meta != NULL, NULL);

  return meta->tensor != NULL ? g_bytes_ref (meta->tensor) : NULL;
}
