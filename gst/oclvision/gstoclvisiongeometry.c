/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisiongeometry.h"

#include <math.h>

/* With these three, elements that move pixels transform the meta or drop it. With fewer they would
 * copy it unchanged, and with `colorspace` or `memory` videoconvert would drop it. */
const gchar **
gst_ocl_vision_geometry_get_tags (void)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, NULL };
  return tags;
}

static gboolean
has_size (const GstVideoInfo *info, guint width, guint height)
{
  return (guint) info->width == width && (guint) info->height == height;
}

static void
init_scale (
    GstOclVisionGeometry *geometry, guint width, guint height, gint to_width, gint to_height)
{
  *geometry = (GstOclVisionGeometry){
    .scale = { (gdouble) to_width / width, (gdouble) to_height / height },
    .width = to_width,
    .height = to_height,
    .visible = { 0, 0, to_width, to_height },
  };
}

#if GST_CHECK_VERSION(1, 28, 0)
static gboolean
parse_matrix (GstOclVisionGeometry *geometry, const GstVideoMetaTransformMatrix *transform)
{
  const gfloat (*matrix)[3] = transform->matrix;
  const gint from[2] = { transform->in_rectangle.x, transform->in_rectangle.y };
  const gint to[2] = { transform->out_rectangle.x, transform->out_rectangle.y };
  const gint size[2] = { transform->out_rectangle.w, transform->out_rectangle.h };
  const gint swap = matrix[0][0] == 0;

  if (matrix[2][0] != 0 || matrix[2][1] != 0 || matrix[2][2] != 1)
    return FALSE;

  for (gint axis = 0; axis < 2; axis++) {
    gint source = axis ^ swap;
    if (!isnormal (matrix[axis][source]) || matrix[axis][!source] != 0)
      return FALSE;

    /* videoflip mirrors pixel numbers, 0 to size - 1, where we mirror edges, 0 to size. */
    gdouble shift = matrix[axis][2];
    if (matrix[axis][source] < 0 && shift == size[axis] - 1)
      shift = size[axis];

    geometry->scale[axis] = matrix[axis][source];
    geometry->offset[axis] = to[axis] + shift - geometry->scale[axis] * from[source];
  }
  geometry->swaps_axes = swap;
  geometry->width = transform->out_info->width;
  geometry->height = transform->out_info->height;
  geometry->visible = transform->out_rectangle;
  return TRUE;
}
#endif

gboolean
gst_ocl_vision_geometry_parse (
    GstOclVisionGeometry *geometry, GQuark type, gconstpointer data, guint width, guint height)
{
  if (GST_META_TRANSFORM_IS_COPY (type)) {
    init_scale (geometry, width, height, (gint) width, (gint) height);
    return TRUE;
  }

  /* A meta of another size than the element's input has passed something that ignored it. */
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE (type)) {
    const GstVideoMetaTransform *transform = data;
    init_scale (geometry, width, height, transform->out_info->width, transform->out_info->height);
    return has_size (transform->in_info, width, height);
  }
#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type)) {
    const GstVideoMetaTransformMatrix *transform = data;
    return has_size (transform->in_info, width, height) && parse_matrix (geometry, transform);
  }
#endif
  return FALSE;
}

void
gst_ocl_vision_geometry_map_vector (const GstOclVisionGeometry *geometry, gfloat *x, gfloat *y)
{
  const gfloat old[2] = { *x, *y };

  *x = (gfloat) (old[geometry->swaps_axes] * geometry->scale[0]);
  *y = (gfloat) (old[!geometry->swaps_axes] * geometry->scale[1]);
}

GBytes *
gst_ocl_vision_geometry_map_points (const GstOclVisionGeometry *geometry, GBytes *points)
{
  if (points == NULL)
    return NULL;

  const gsize size = g_bytes_get_size (points);
  gfloat *values = g_memdup2 (g_bytes_get_data (points, NULL), size);

  for (gsize i = 0; i + 1 < size / sizeof (gfloat); i += 2) {
    gst_ocl_vision_geometry_map_vector (geometry, &values[i], &values[i + 1]);
    values[i] += (gfloat) geometry->offset[0];
    values[i + 1] += (gfloat) geometry->offset[1];
  }
  return g_bytes_new_take (values, size);
}

static gboolean
map_span (const GstOclVisionGeometry *geometry, gint axis, gint *start, gint *length)
{
  const GstVideoRectangle *visible = &geometry->visible;
  gdouble low = axis == 0 ? visible->x : visible->y;
  gdouble high = low + (axis == 0 ? visible->w : visible->h);
  gdouble first = *start * geometry->scale[axis] + geometry->offset[axis];
  gdouble second = first + *length * geometry->scale[axis];

  low = MAX (low, MIN (first, second));
  high = MIN (high, MAX (first, second));
  if (high <= low)
    return FALSE;

  *start = (gint) lround (low);
  *length = MAX (1, (gint) lround (high) - *start);
  return TRUE;
}

gboolean
gst_ocl_vision_geometry_map_box (const GstOclVisionGeometry *geometry, GstVideoRectangle *box)
{
  if (geometry->swaps_axes)
    *box = (GstVideoRectangle){ box->y, box->x, box->h, box->w };
  return map_span (geometry, 0, &box->x, &box->w) && map_span (geometry, 1, &box->y, &box->h);
}

gboolean
gst_ocl_vision_geometry_is_identity (
    const GstOclVisionGeometry *geometry, guint width, guint height)
{
  return !geometry->swaps_axes && geometry->scale[0] == 1 && geometry->scale[1] == 1 &&
      geometry->offset[0] == 0 && geometry->offset[1] == 0 && geometry->width == width &&
      geometry->height == height;
}

GstVideoRectangle
gst_ocl_vision_geometry_get_box (const GstVideoRegionOfInterestMeta *region)
{
  return (
      GstVideoRectangle){ (gint) region->x, (gint) region->y, (gint) region->w, (gint) region->h };
}

gdouble
gst_ocl_vision_geometry_get_distance (
    const GstVideoRectangle *first, const GstVideoRectangle *second)
{
  return fabs ((gdouble) first->x - second->x) + fabs ((gdouble) first->y - second->y) +
      fabs ((gdouble) first->w - second->w) + fabs ((gdouble) first->h - second->h);
}

gboolean
gst_ocl_vision_geometry_is_nearest_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *region, const GstVideoRectangle *box)
{
  GstVideoRectangle own = gst_ocl_vision_geometry_get_box (region);
  gdouble distance = gst_ocl_vision_geometry_get_distance (&own, box);
  gpointer state = NULL;
  GstMeta *meta;

  while (distance > 0 &&
      (meta = gst_buffer_iterate_meta_filtered (
           buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *other = (GstVideoRegionOfInterestMeta *) meta;
    GstVideoRectangle others = gst_ocl_vision_geometry_get_box (other);
    if (other->id == region->id && gst_ocl_vision_geometry_get_distance (&others, box) < distance)
      return FALSE;
  }
  return TRUE;
}
