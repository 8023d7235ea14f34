/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionplace
 * @title: GstOclVisionPlace
 * @short_description: A zone or a line, with its counts
 *
 * `visionevents` attaches each of its zones and lines to every frame, as one meta. The points
 * follow scaling, flipping and cropping, or the meta is dropped. Mirroring exchanges a line's two
 * points, so that its left and right still agree with its counts and with the events.
 */
#include "gst/oclvision/gstoclvisionplace.h"

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionserializer.h"

#include <math.h>

#define LINE_VALUES 4

typedef struct
{
  GstMeta meta;
  guint width, height;
  GstOclVisionPlace place;
} PlaceMeta;

G_DEFINE_BOXED_TYPE (
    GstOclVisionPlace, gst_ocl_vision_place, gst_ocl_vision_place_copy, gst_ocl_vision_place_free)

static gboolean
are_points (const gfloat *values, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++) {
    if (!isfinite (values[i]))
      return FALSE;
  }
  return n_values >= LINE_VALUES && n_values % 2 == 0;
}

/**
 * gst_ocl_vision_place_new:
 * @name: its name
 * @values: (array length=n_values): x and y of each point, in pixels
 * @n_values: 4 for a line, or more for a zone
 *
 * Returns: (transfer full): a place whose counts are 0
 */
GstOclVisionPlace *
gst_ocl_vision_place_new (const gchar *name, const gfloat *values, guint n_values)
{
  g_return_val_if_fail (name != NULL && are_points (values, n_values), NULL);

  GstOclVisionPlace *place = g_new0 (GstOclVisionPlace, 1);

  place->name = g_intern_string (name);
  place->is_line = n_values == LINE_VALUES;
  place->points = g_bytes_new (values, n_values * sizeof (gfloat));
  return place;
}

/**
 * gst_ocl_vision_place_copy:
 * @place: a place
 *
 * Returns: (transfer full): a copy
 */
GstOclVisionPlace *
gst_ocl_vision_place_copy (const GstOclVisionPlace *place)
{
  g_return_val_if_fail (place != NULL && place->points != NULL, NULL);

  g_bytes_ref (place->points);
  return g_memdup2 (place, sizeof *place);
}

/**
 * gst_ocl_vision_place_free:
 * @place: (transfer full): a place
 */
void
gst_ocl_vision_place_free (GstOclVisionPlace *place)
{
  g_return_if_fail (place != NULL);

  g_bytes_unref (place->points);
  g_free (place);
}

/**
 * gst_ocl_vision_place_get_points:
 * @place: a place
 * @n_values: (out): twice the number of points
 *
 * Returns: (array length=n_values) (transfer none): x and y of each point, in pixels of the visible
 *   frame. They may lie outside it.
 */
const gfloat *
gst_ocl_vision_place_get_points (const GstOclVisionPlace *place, guint *n_values)
{
  g_return_val_if_fail (place != NULL && place->points != NULL && n_values != NULL, NULL);

  *n_values = (guint) (g_bytes_get_size (place->points) / sizeof (gfloat));
  return g_bytes_get_data (place->points, NULL);
}

static gboolean
place_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  if (params == NULL)
    return FALSE;

  PlaceMeta value = *(const PlaceMeta *) params;

  value.meta = *meta;
  g_bytes_ref (value.place.points);
  *(PlaceMeta *) meta = value;
  return TRUE;
}

static void
place_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  g_bytes_unref (((PlaceMeta *) meta)->place.points);
}

static GBytes *
map_points (const GstOclVisionGeometry *geometry, const GstOclVisionPlace *place)
{
  g_autoptr (GBytes) points = gst_ocl_vision_geometry_map_points (geometry, place->points);
  const gboolean mirrors = (geometry->scale[0] * geometry->scale[1] < 0) != !!geometry->swaps_axes;
  const gfloat *ends = g_bytes_get_data (points, NULL);

  if (!place->is_line || !mirrors)
    return g_steal_pointer (&points);

  const gfloat reversed[LINE_VALUES] = { ends[2], ends[3], ends[0], ends[1] };
  return g_bytes_new (reversed, sizeof reversed);
}

static gboolean
place_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  PlaceMeta value = *(PlaceMeta *) meta;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, value.width, value.height))
    return FALSE;

  g_autoptr (GBytes) points = map_points (&geometry, &value.place);

  value.width = geometry.width;
  value.height = geometry.height;
  value.place.points = points;
  return gst_buffer_add_meta (target, meta->info, &value) != NULL;
}

static void
place_meta_transfer (GstOclVisionSerializer *serializer, PlaceMeta *self, GQuark *name)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  gst_ocl_vision_serializer_quark (serializer, name);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->place.inside);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->place.entered);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->place.left);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->place.right);
  gst_ocl_vision_serializer_bytes (serializer, &self->place.points);
}

static void
place_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  PlaceMeta value = *(const PlaceMeta *) meta;
  GQuark name = g_quark_from_string (value.place.name);

  place_meta_transfer (serializer, &value, &name);
}

static GstMeta *
place_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  PlaceMeta value = { 0 };
  GQuark name = 0;

  place_meta_transfer (serializer, &value, &name);

  g_autoptr (GBytes) points = value.place.points;
  if (serializer->failed || name == 0 || points == NULL)
    return NULL;

  const gsize size = g_bytes_get_size (points);
  if (size % sizeof (gfloat) != 0 ||
      !are_points (g_bytes_get_data (points, NULL), size / sizeof (gfloat)))
    return NULL;

  value.place.name = g_quark_to_string (name);
  value.place.is_line = size == LINE_VALUES * sizeof (gfloat);
  return gst_buffer_add_meta (buffer, gst_ocl_vision_place_meta_get_info (), &value);
}

/**
 * gst_ocl_vision_place_meta_get_info:
 *
 * Registers the meta that holds a place, as a process must before it receives serialised ones.
 *
 * Returns: (transfer none): its #GstMetaInfo
 */
const GstMetaInfo *
gst_ocl_vision_place_meta_get_info (void)
{
  static gsize api;
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionPlaceMeta",
    .size = sizeof (PlaceMeta),
    .init = place_meta_init,
    .free = place_meta_free,
    .transform = place_meta_transform,
    .write = place_meta_write,
    .read = place_meta_read,
  };
  return gst_ocl_vision_meta_register (
      &meta_class, gst_ocl_vision_meta_register_api (&api, "GstOclVisionPlaceMetaAPI"));
}

/**
 * gst_buffer_add_ocl_vision_place:
 * @buffer: a writable #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @place: a place, which is copied
 */
void
gst_buffer_add_ocl_vision_place (
    GstBuffer *buffer, guint width, guint height, const GstOclVisionPlace *place)
{
  g_return_if_fail (gst_buffer_is_writable (buffer) && width > 0 && height > 0);
  g_return_if_fail (place != NULL && place->points != NULL);

  PlaceMeta value = { .width = width, .height = height, .place = *place };

  gst_buffer_add_meta (buffer, gst_ocl_vision_place_meta_get_info (), &value);
}

/**
 * gst_buffer_list_ocl_vision_places:
 * @buffer: a #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 *
 * Places that were made for a frame of another size are left out, as after a crop in place.
 *
 * Returns: (transfer container) (element-type GstOclVisionPlace): copies of its zones and lines,
 *   which the array frees
 */
GPtrArray *
gst_buffer_list_ocl_vision_places (GstBuffer *buffer, guint width, guint height)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  GPtrArray *places = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_place_free);
  const GType api = gst_ocl_vision_place_meta_get_info ()->api;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;) {
    const PlaceMeta *self = (PlaceMeta *) meta;

    if (self->width == width && self->height == height)
      g_ptr_array_add (places, gst_ocl_vision_place_copy (&self->place));
  }
  return places;
}
