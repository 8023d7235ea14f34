/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionobject
 * @title: GstOclVisionObject
 * @short_description: The things in a frame
 *
 * |[<!-- language="C" -->
 * g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
 *
 * for (guint i = 0; i < objects->len; i++) {
 *   const GstOclVisionObject *object = objects->pdata[i];
 *   g_print ("%s %d at %d,%d\n", object->label, object->id, object->x, object->y);
 * }
 * ]|
 */
#include "gst/oclvision/gstoclvisionobject-private.h"

G_DEFINE_BOXED_TYPE (GstOclVisionObject, gst_ocl_vision_object, gst_ocl_vision_object_copy,
    gst_ocl_vision_object_free)

/**
 * gst_ocl_vision_object_new:
 * @label: (nullable): what it is
 * @x: the box's left edge
 * @y: its upper edge
 * @w: its width
 * @h: its height
 *
 * Returns: (transfer full): an object that is not tracked, and has no index and no score
 */
GstOclVisionObject *
gst_ocl_vision_object_new (const gchar *label, gint x, gint y, gint w, gint h)
{
  GstOclVisionObjectImpl *impl = g_new0 (GstOclVisionObjectImpl, 1);

  impl->object = (GstOclVisionObject){
    .x = x,
    .y = y,
    .w = w,
    .h = h,
    .label = g_intern_string (label),
    .index = -1,
    .score = -1,
    .region_id = -1,
    .first_pts = GST_CLOCK_TIME_NONE,
    .detection_pts = GST_CLOCK_TIME_NONE,
  };
  impl->analytics_id = GST_OCL_VISION_NO_ANALYTICS_ID;
  return &impl->object;
}

/**
 * gst_ocl_vision_object_copy:
 * @object: an object
 *
 * Returns: (transfer full): a copy, with the same landmarks and classes
 */
GstOclVisionObject *
gst_ocl_vision_object_copy (const GstOclVisionObject *object)
{
  g_return_val_if_fail (object != NULL, NULL);

  GstOclVisionObjectImpl *impl = g_memdup2 (object, sizeof *impl);
  if (impl->landmarks != NULL)
    g_bytes_ref (impl->landmarks);
  if (impl->classes != NULL)
    g_array_ref (impl->classes);
  return &impl->object;
}

/**
 * gst_ocl_vision_object_free:
 * @object: (transfer full) (nullable): an object
 */
void
gst_ocl_vision_object_free (GstOclVisionObject *object)
{
  GstOclVisionObjectImpl *impl = GST_OCL_VISION_OBJECT_IMPL (object);

  if (impl == NULL)
    return;
  g_clear_pointer (&impl->landmarks, g_bytes_unref);
  g_clear_pointer (&impl->classes, g_array_unref);
  g_free (impl);
}

/**
 * gst_ocl_vision_object_get_landmarks:
 * @object: an object
 * @n_values: (out): twice the number of landmarks
 *
 * Landmarks are points such as the eyes of a face, in the detector's order and in pixels of the
 * visible frame. They may lie outside it.
 *
 * Returns: (array length=n_values) (transfer none) (nullable): x and y of each landmark
 */
const gfloat *
gst_ocl_vision_object_get_landmarks (const GstOclVisionObject *object, guint *n_values)
{
  g_return_val_if_fail (object != NULL && n_values != NULL, NULL);

  GBytes *landmarks = GST_OCL_VISION_OBJECT_IMPL (object)->landmarks;
  gsize size = 0;
  const gfloat *values = landmarks != NULL ? g_bytes_get_data (landmarks, &size) : NULL;

  *n_values = (guint) (size / sizeof (gfloat));
  return values;
}

/**
 * gst_ocl_vision_object_set_landmarks:
 * @object: an object
 * @values: (array length=n_values) (nullable): x and y of each landmark; they are copied
 * @n_values: twice the number of landmarks
 */
void
gst_ocl_vision_object_set_landmarks (
    GstOclVisionObject *object, const gfloat *values, guint n_values)
{
  g_return_if_fail (object != NULL && n_values % 2 == 0 && (values != NULL || n_values == 0));

  GstOclVisionObjectImpl *impl = GST_OCL_VISION_OBJECT_IMPL (object);
  g_autoptr (GBytes) previous G_GNUC_UNUSED = impl->landmarks;

  impl->landmarks = n_values > 0 ? g_bytes_new (values, n_values * sizeof (gfloat)) : NULL;
}

/**
 * gst_ocl_vision_object_get_class_meta:
 * @object: an object
 * @nth: which classifier's result, from 0, in pipeline order
 *
 * Returns: (transfer none) (nullable): what a classifier saw in the object. The meta belongs to
 *   @object, and is on no buffer.
 */
const GstOclVisionClassMeta *
gst_ocl_vision_object_get_class_meta (const GstOclVisionObject *object, guint nth)
{
  g_return_val_if_fail (object != NULL, NULL);

  const GArray *classes = GST_OCL_VISION_OBJECT_IMPL (object)->classes;
  return classes != NULL && nth < classes->len
      ? &g_array_index (classes, GstOclVisionObjectClasses, nth).meta
      : NULL;
}

static void
classes_clear (gpointer data)
{
  GstOclVisionClassMeta *meta = &((GstOclVisionObjectClasses *) data)->meta;

  g_array_unref (meta->classes);
  g_clear_pointer (&meta->tensor, g_bytes_unref);
}

void
gst_ocl_vision_object_add_classes (
    GstOclVisionObject *object, const GstOclVisionClassMeta *meta, guint64 seqnum)
{
  GstOclVisionObjectImpl *impl = GST_OCL_VISION_OBJECT_IMPL (object);
  GstOclVisionObjectClasses entry = { *meta, seqnum };

  if (impl->classes == NULL) {
    impl->classes = g_array_new (FALSE, FALSE, sizeof entry);
    g_array_set_clear_func (impl->classes, classes_clear);
  }
  entry.meta.classes = g_array_ref (meta->classes);
  entry.meta.tensor = gst_ocl_vision_class_meta_get_tensor (meta);
  g_array_append_val (impl->classes, entry);
}
