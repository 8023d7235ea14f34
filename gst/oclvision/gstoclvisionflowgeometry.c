/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* No vector is interpolated: the cells are stretched and reordered, and those out of view go. */
#include "gst/oclvision/gstoclvisionflowgeometry.h"

#include <math.h>

/* One axis of the new grid. Its cell i is the old grid's cell number first + i * step. */
typedef struct
{
  gssize first, step;
  guint count;
  gfloat origin, cell;
} Axis;

static Axis
map_axis (const GstOclVisionFlowMeta *from, const GstOclVisionGeometry *geometry, gint axis)
{
  const GstVideoRectangle *visible = &geometry->visible;
  const gboolean was_x = axis == geometry->swaps_axes;
  const gdouble scale = geometry->scale[axis];
  const gdouble count = was_x ? from->grid_width : from->grid_height;
  const gssize step = was_x ? 1 : (gssize) from->grid_width;
  const gdouble cell = fabs (scale) * (was_x ? from->cell_width : from->cell_height);
  const gdouble low = axis == 0 ? visible->x : visible->y;
  const gdouble high = low + (axis == 0 ? visible->w : visible->h);
  /* The scale is rounded; a cell that touches the view by less than this part of itself is out. */
  const gdouble slack = 1e-3;

  gdouble origin = (was_x ? from->grid_x : from->grid_y) * scale + geometry->offset[axis];
  if (scale < 0)
    origin -= count * cell;

  gdouble begin = CLAMP (floor ((low - origin) / cell + slack), 0, count);
  gdouble end = CLAMP (ceil ((high - origin) / cell - slack), begin, count);
  return (Axis){
    .first = step * (gssize) (scale < 0 ? count - 1 - begin : begin),
    .step = scale < 0 ? -step : step,
    .count = (guint) (end - begin),
    .origin = (gfloat) (origin + begin * cell),
    .cell = (gfloat) cell,
  };
}

/* A copy of @bytes, which has @depth floats per cell, in the new grid's order. */
static gfloat *
reorder (GBytes *bytes, guint depth, const Axis *across, const Axis *down)
{
  const gfloat *old = g_bytes_get_data (bytes, NULL);
  gfloat *values = g_try_new (gfloat, (gsize) across->count * down->count * depth);
  gfloat *next = values;

  for (gssize y = 0; values != NULL && y < (gssize) down->count; y++) {
    for (gssize x = 0; x < (gssize) across->count; x++) {
      gssize cell = down->first + y * down->step + across->first + x * across->step;
      for (guint i = 0; i < depth; i++)
        *next++ = old[cell * depth + i];
    }
  }
  return values;
}

/* With G as the geometry, the new map is G * camera * inverse (G). The camera counts from the first
 * pixel's centre and G from its corner. */
static void
map_camera (const gfloat *old, const GstOclVisionGeometry *geometry, gfloat *camera)
{
  const gdouble *scale = geometry->scale;
  const gint swap = geometry->swaps_axes;
  gdouble offset[2];

  for (gint axis = 0; axis < 2; axis++)
    offset[axis] = geometry->offset[axis] + 0.5 * scale[axis] - 0.5;

  for (gint row = 0; row < 2; row++) {
    gdouble shift = scale[row] * old[3 * (row ^ swap) + 2] + offset[row];
    for (gint column = 0; column < 2; column++) {
      gdouble value = old[3 * (row ^ swap) + (column ^ swap)] * scale[row] / scale[column];
      camera[3 * row + column] = (gfloat) value;
      shift -= value * offset[column];
    }
    camera[3 * row + 2] = (gfloat) shift;
  }
}

gboolean
gst_ocl_vision_flow_meta_map_field (const GstOclVisionFlowMeta *from,
    const GstOclVisionGeometry *geometry, GstOclVisionFlowMeta *to)
{
  if (from->grid_width == 0)
    return TRUE;

  const Axis across = map_axis (from, geometry, 0), down = map_axis (from, geometry, 1);
  const gsize cells = (gsize) across.count * down.count;

  to->grid_width = across.count;
  to->grid_height = down.count;
  to->grid_x = across.origin;
  to->grid_y = down.origin;
  to->cell_width = across.cell;
  to->cell_height = down.cell;
  if (from->status != GST_OCL_VISION_FLOW_STATUS_OK)
    return TRUE;

  g_autoptr (GBytes) old_vectors = gst_ocl_vision_flow_meta_get_vectors (from);
  gfloat *vectors = old_vectors != NULL ? reorder (old_vectors, 2, &across, &down) : NULL;
  if (vectors == NULL)
    return FALSE;

  gdouble total = 0;
  for (gfloat *v = vectors; v < vectors + 2 * cells; v += 2) {
    gst_ocl_vision_geometry_map_vector (geometry, &v[0], &v[1]);
    total += sqrtf (v[0] * v[0] + v[1] * v[1]);
  }
  to->vectors = g_bytes_new_take (vectors, 2 * cells * sizeof (gfloat));
  to->mean_motion = (gfloat) (total / (gdouble) cells);
  map_camera (from->camera, geometry, to->camera);

  if (from->confidence != NULL) {
    gfloat *confidence = reorder (from->confidence, 1, &across, &down);
    if (confidence == NULL)
      return FALSE;
    to->confidence = g_bytes_new_take (confidence, cells * sizeof (gfloat));
  }
  return TRUE;
}
