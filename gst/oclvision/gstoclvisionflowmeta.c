/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionflowmeta
 * @title: GstOclVisionFlowMeta
 * @short_description: The motion between a frame and its reference
 *
 * `patchmatchflow` attaches one to every frame. In Python the field becomes an array with
 *
 * |[<!-- language="Python" -->
 * meta = GstOclVision.buffer_get_ocl_vision_flow_meta(buffer)
 * field = numpy.frombuffer(meta.get_vectors().get_data(), numpy.float32)
 * field = field.reshape(meta.grid_height, meta.grid_width, 2)
 * ]|
 */
#include "gst/oclvision/gstoclvisionflowmeta-private.h"

#include <math.h>

#include "gst/oclvision/gstoclvisiongeometry.h"
#include "gst/oclvision/gstoclvisionserializer.h"

static GType
register_enum (gsize *type, const gchar *name, const GEnumValue *values)
{
  if (g_once_init_enter (type))
    g_once_init_leave (type, g_enum_register_static (name, values));
  return *type;
}

GType
gst_ocl_vision_flow_status_get_type (void)
{
  static gsize type;
  static const GEnumValue values[] = {
    { GST_OCL_VISION_FLOW_STATUS_OK, "The frame has vectors", "ok" },
    { GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE, "There was no frame to match", "no-reference" },
    { GST_OCL_VISION_FLOW_STATUS_SCENE_CUT, "The reference shows another scene", "scene-cut" },
    { 0 },
  };
  return register_enum (&type, "GstOclVisionFlowStatus", values);
}

GType
gst_ocl_vision_flow_mode_get_type (void)
{
  static gsize type;
  static const GEnumValue values[] = {
    { GST_OCL_VISION_FLOW_MODE_FLOW, "Smooth, sub-pixel motion", "flow" },
    { GST_OCL_VISION_FLOW_MODE_NNF, "Each patch's best match anywhere in the other frame", "nnf" },
    { 0 },
  };
  return register_enum (&type, "GstOclVisionFlowMode", values);
}

GType
gst_ocl_vision_flow_anchor_get_type (void)
{
  static gsize type;
  static const GEnumValue values[] = {
    { GST_OCL_VISION_FLOW_ANCHOR_CURRENT, "Pixel p of this frame was at p - v", "current" },
    { GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS, "Pixel p of the reference is now at p + v", "previous" },
    { 0 },
  };
  return register_enum (&type, "GstOclVisionFlowAnchor", values);
}

GType
gst_ocl_vision_flow_reference_get_type (void)
{
  static gsize type;
  static const GEnumValue values[] = {
    { GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS, "The frame before", "previous" },
    { GST_OCL_VISION_FLOW_REFERENCE_FIRST, "The stream's first frame", "first" },
    { 0 },
  };
  return register_enum (&type, "GstOclVisionFlowReference", values);
}

static gboolean
flow_meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  *(GstOclVisionFlowMeta *) meta = (GstOclVisionFlowMeta){
    .meta = *meta,
    .status = GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE,
    .reference_pts = GST_CLOCK_TIME_NONE,
    .camera = { 1, 0, 0, 0, 1, 0 },
  };
  return TRUE;
}

static void
flow_meta_free (GstMeta *meta, GstBuffer *buffer)
{
  GstOclVisionFlowMeta *self = (GstOclVisionFlowMeta *) meta;

  g_clear_pointer (&self->vectors, g_bytes_unref);
  g_clear_pointer (&self->confidence, g_bytes_unref);
  g_clear_pointer (&self->device_vectors, gst_memory_unref);
  gst_ocl_vision_flow_meta_set_overview (self, NULL);
}

/* Gives @buffer a meta with the members of @value, and with the references that it holds. */
static GstMeta *
attach (GstBuffer *buffer, GstOclVisionFlowMeta *value)
{
  GstMeta *meta = gst_buffer_add_meta (buffer, GST_OCL_VISION_FLOW_META_INFO, NULL);

  if (meta == NULL) {
    flow_meta_free (&value->meta, NULL);
    return NULL;
  }
  value->meta = *meta;
  *(GstOclVisionFlowMeta *) meta = *value;
  return meta;
}

/* One axis of a transformed grid. Its cell i is the old grid's cell number first + i * step: no
 * vector is interpolated, the cells are stretched and reordered, and those out of view go. */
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

/* Carries a field through a change of the frame's geometry: sets the grid, the payloads, the mean
 * motion and the camera of @to, which has no payloads yet. FALSE if no cell stays in view or there
 * is no memory. */
static gboolean
map_field (const GstOclVisionFlowMeta *from, const GstOclVisionGeometry *geometry,
    GstOclVisionFlowMeta *to)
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

static gboolean
flow_meta_transform (
    GstBuffer *target, GstMeta *meta, GstBuffer *buffer, GQuark type, gpointer data)
{
  const GstOclVisionFlowMeta *from = (GstOclVisionFlowMeta *) meta;
  GstOclVisionFlowMeta to = *from;
  GstOclVisionGeometry geometry;

  if (!gst_ocl_vision_geometry_parse (&geometry, type, data, from->width, from->height))
    return FALSE;

  to.width = geometry.width;
  to.height = geometry.height;
  to.vectors = to.confidence = NULL;
  to.device_vectors = NULL;
  GST_OCL_VISION_FLOW_META_OVERVIEW (&to) = NULL;

  if (gst_ocl_vision_geometry_is_identity (&geometry, from->width, from->height)) {
    to.vectors = from->vectors != NULL ? g_bytes_ref (from->vectors) : NULL;
    to.confidence = gst_ocl_vision_flow_meta_get_confidence (from);
    to.device_vectors = from->device_vectors != NULL ? gst_memory_ref (from->device_vectors) : NULL;
    gst_ocl_vision_flow_meta_set_overview (&to, GST_OCL_VISION_FLOW_META_OVERVIEW (from));
  } else if (!map_field (from, &geometry, &to)) {
    flow_meta_free (&to.meta, NULL);
    return FALSE;
  }
  return attach (target, &to) != NULL;
}

static gboolean
has_floats (GBytes *bytes, guint64 count)
{
  return g_bytes_get_size (bytes) / sizeof (gfloat) == count;
}

static void
flow_meta_transfer (GstOclVisionSerializer *serializer, GstOclVisionFlowMeta *self)
{
  gst_ocl_vision_serializer_size (serializer, &self->width, &self->height);
  self->status =
      gst_ocl_vision_serializer_enum (serializer, self->status, GST_TYPE_OCL_VISION_FLOW_STATUS);
  self->mode =
      gst_ocl_vision_serializer_enum (serializer, self->mode, GST_TYPE_OCL_VISION_FLOW_MODE);
  self->anchor =
      gst_ocl_vision_serializer_enum (serializer, self->anchor, GST_TYPE_OCL_VISION_FLOW_ANCHOR);
  self->reference = gst_ocl_vision_serializer_enum (
      serializer, self->reference, GST_TYPE_OCL_VISION_FLOW_REFERENCE);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->reference_pts);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->grid_width);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->grid_height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->grid_x);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->grid_y);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->cell_width);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->cell_height);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->match_cost);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->mean_motion);
  GST_OCL_VISION_SERIALIZER_VALUE (serializer, self->camera);
  gst_ocl_vision_serializer_bytes (serializer, &self->vectors);
  gst_ocl_vision_serializer_bytes (serializer, &self->confidence);
}

static void
flow_meta_write (GstOclVisionSerializer *serializer, const GstMeta *meta)
{
  GstOclVisionFlowMeta value = *(const GstOclVisionFlowMeta *) meta;
  g_autoptr (GBytes) vectors = gst_ocl_vision_flow_meta_get_vectors (&value);

  value.vectors = vectors;
  flow_meta_transfer (serializer, &value);
}

static gboolean
field_is_whole (const GstOclVisionFlowMeta *self)
{
  guint64 cells = (guint64) self->grid_width * self->grid_height;

  if (self->status != GST_OCL_VISION_FLOW_STATUS_OK)
    return cells <= G_MAXINT && self->vectors == NULL && self->confidence == NULL;
  return cells > 0 && cells <= G_MAXINT && isfinite (self->grid_x + self->grid_y) &&
      isnormal (self->cell_width * self->cell_height) && self->cell_width > 0 &&
      self->cell_height > 0 && self->vectors != NULL && has_floats (self->vectors, 2 * cells) &&
      (self->confidence == NULL || has_floats (self->confidence, cells));
}

static GstMeta *
flow_meta_read (GstOclVisionSerializer *serializer, GstBuffer *buffer)
{
  GstOclVisionFlowMeta value = { 0 };

  flow_meta_transfer (serializer, &value);
  if (!serializer->failed && field_is_whole (&value))
    return attach (buffer, &value);

  flow_meta_free (&value.meta, NULL);
  return NULL;
}

GType
gst_ocl_vision_flow_meta_api_get_type (void)
{
  static gsize type;
  return gst_ocl_vision_meta_register_api (&type, "GstOclVisionFlowMetaAPI");
}

/**
 * gst_ocl_vision_flow_meta_get_info:
 *
 * Returns: (transfer none): the #GstMetaInfo of #GstOclVisionFlowMeta
 */
const GstMetaInfo *
gst_ocl_vision_flow_meta_get_info (void)
{
  static GstOclVisionMetaClass meta_class = {
    .name = "GstOclVisionFlowMeta",
    .size = sizeof (GstOclVisionFlowMeta),
    .init = flow_meta_init,
    .free = flow_meta_free,
    .transform = flow_meta_transform,
    .write = flow_meta_write,
    .read = flow_meta_read,
  };
  return gst_ocl_vision_meta_register (&meta_class, GST_OCL_VISION_FLOW_META_API_TYPE);
}

/**
 * gst_buffer_add_ocl_vision_flow_meta:
 * @buffer: a writable #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 *
 * Attaches a meta with the status `no-reference` and a still camera.
 *
 * Returns: (transfer none): the new meta
 */
GstOclVisionFlowMeta *
gst_buffer_add_ocl_vision_flow_meta (GstBuffer *buffer, guint width, guint height)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer), NULL);
  g_return_val_if_fail (width > 0 && height > 0, NULL);

  GstOclVisionFlowMeta *self =
      (GstOclVisionFlowMeta *) gst_buffer_add_meta (buffer, GST_OCL_VISION_FLOW_META_INFO, NULL);
  self->width = width;
  self->height = height;
  return self;
}

/**
 * gst_buffer_get_ocl_vision_flow_meta:
 * @buffer: a #GstBuffer
 *
 * Returns: (transfer none) (nullable): the flow meta of @buffer; of several, the last attached
 */
GstOclVisionFlowMeta *
gst_buffer_get_ocl_vision_flow_meta (GstBuffer *buffer)
{
  GstMeta *meta, *last = NULL;
  gpointer state = NULL;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  while (
      (meta = gst_buffer_iterate_meta_filtered (buffer, &state, GST_OCL_VISION_FLOW_META_API_TYPE)))
    last = meta;
  return (GstOclVisionFlowMeta *) last;
}

/**
 * gst_ocl_vision_flow_meta_set_field:
 * @meta: the meta of a writable buffer
 * @grid_size: pixels per cell; the grid is the frame's size divided by this, rounded up
 * @vectors: (nullable) (transfer none): two floats for each cell
 * @confidence: (nullable) (transfer none): one float for each cell
 *
 * Sets the grid and its payloads, and the status to `ok`. A frame without vectors has a grid too:
 * pass %NULL for both, and set the status afterwards.
 */
void
gst_ocl_vision_flow_meta_set_field (
    GstOclVisionFlowMeta *meta, guint grid_size, GBytes *vectors, GBytes *confidence)
{
  g_return_if_fail (meta != NULL && grid_size > 0);

  guint columns = (meta->width - 1) / grid_size + 1, rows = (meta->height - 1) / grid_size + 1;
  g_return_if_fail (vectors == NULL || has_floats (vectors, (guint64) 2 * columns * rows));
  g_return_if_fail (confidence == NULL || has_floats (confidence, (guint64) columns * rows));

  g_autoptr (GBytes) old_vectors G_GNUC_UNUSED = meta->vectors;
  g_autoptr (GBytes) old_confidence G_GNUC_UNUSED = meta->confidence;
  meta->vectors = vectors != NULL ? g_bytes_ref (vectors) : NULL;
  meta->confidence = confidence != NULL ? g_bytes_ref (confidence) : NULL;
  gst_ocl_vision_flow_meta_set_overview (meta, NULL);
  meta->status = GST_OCL_VISION_FLOW_STATUS_OK;
  meta->grid_width = columns;
  meta->grid_height = rows;
  meta->grid_x = meta->grid_y = 0;
  meta->cell_width = meta->cell_height = (gfloat) grid_size;
}

/**
 * gst_ocl_vision_flow_meta_get_vectors:
 * @meta: a flow meta
 *
 * Gets floats x, y for each cell, row by row. Vectors that stayed on the device are downloaded.
 *
 * Returns: (transfer full) (nullable): the vectors, or %NULL if the frame has none
 */
GBytes *
gst_ocl_vision_flow_meta_get_vectors (const GstOclVisionFlowMeta *meta)
{
  GstMapInfo map;

  g_return_val_if_fail (meta != NULL, NULL);

  if (meta->vectors != NULL)
    return g_bytes_ref (meta->vectors);
  if (meta->device_vectors == NULL || !gst_memory_map (meta->device_vectors, &map, GST_MAP_READ))
    return NULL;

  gsize size = (gsize) meta->grid_width * meta->grid_height * 2 * sizeof (gfloat);
  gpointer copy = map.size >= size ? g_try_malloc (size) : NULL;
  if (copy != NULL)
    memcpy (copy, map.data, size);
  gst_memory_unmap (meta->device_vectors, &map);
  return copy != NULL ? g_bytes_new_take (copy, size) : NULL;
}

/**
 * gst_ocl_vision_flow_meta_get_confidence:
 * @meta: a flow meta
 *
 * Returns: (transfer full) (nullable): a float in 0...1 for each cell, row by row
 */
GBytes *
gst_ocl_vision_flow_meta_get_confidence (const GstOclVisionFlowMeta *meta)
{
  g_return_val_if_fail (meta != NULL, NULL);

  return meta->confidence != NULL ? g_bytes_ref (meta->confidence) : NULL;
}

/**
 * gst_ocl_vision_flow_meta_get_camera:
 * @meta: a flow meta
 *
 * Returns: (array fixed-size=6) (transfer none): the camera's motion a, b, c, d, e, f: background
 *   at pixel (x, y) of the reference is now at (a x + b y + c, d x + e y + f)
 */
const gfloat *
gst_ocl_vision_flow_meta_get_camera (const GstOclVisionFlowMeta *meta)
{
  g_return_val_if_fail (meta != NULL, NULL);

  return meta->camera;
}

/**
 * gst_ocl_vision_flow_meta_get_vector_at:
 * @meta: a flow meta
 * @x: a pixel's column in the anchor frame
 * @y: its row
 * @dx: (out): the motion to the right
 * @dy: (out): the motion downwards
 *
 * Gets the vector of the cell that holds a pixel. Vectors that stayed on the device are downloaded,
 * once for all calls.
 *
 * Returns: %FALSE if the pixel is outside the grid or there are no vectors
 */
gboolean
gst_ocl_vision_flow_meta_get_vector_at (
    const GstOclVisionFlowMeta *meta, gfloat x, gfloat y, gfloat *dx, gfloat *dy)
{
  g_return_val_if_fail (meta != NULL && dx != NULL && dy != NULL, FALSE);

  *dx = *dy = 0;
  if (meta->vectors == NULL && meta->device_vectors == NULL)
    return FALSE;

  gdouble column = (x + 0.5 - meta->grid_x) / meta->cell_width;
  gdouble row = (y + 0.5 - meta->grid_y) / meta->cell_height;
  if (!(column >= 0 && column < meta->grid_width && row >= 0 && row < meta->grid_height))
    return FALSE;

  GstMapInfo map = GST_MAP_INFO_INIT;
  if (meta->vectors == NULL && !gst_memory_map (meta->device_vectors, &map, GST_MAP_READ))
    return FALSE;

  const gfloat *vectors =
      meta->vectors != NULL ? g_bytes_get_data (meta->vectors, NULL) : (gconstpointer) map.data;
  gsize cell = (gsize) row * meta->grid_width + (gsize) column;
  *dx = vectors[2 * cell];
  *dy = vectors[2 * cell + 1];
  if (meta->vectors == NULL)
    gst_memory_unmap (meta->device_vectors, &map);
  return TRUE;
}
