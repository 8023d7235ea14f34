/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionresults
 * @title: Results
 * @short_description: All of a buffer's results as one structure
 *
 * Bus messages and the lines of `visionjsonenc` are both made from this structure.
 */
#include "gst/oclvision/gstoclvisionresults.h"

#include "gst/oclvision/gstoclvisiondetectionmeta.h"
#include "gst/oclvision/gstoclvisionevent.h"
#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "gst/oclvision/gstoclvisionobject.h"

typedef struct
{
  GstBuffer *buffer;
  guint width, height;
} Frame;

/* An in-place crop changes the frame and leaves its metas as they were. */
#define DESCRIBES(meta, frame) \
  ((meta)->width == (frame)->width && (meta)->height == (frame)->height)

static GValue
make_floats (const gfloat *values, gsize count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, (guint) count);
  for (gsize i = 0; i < count; i++) {
    GValue item = G_VALUE_INIT;
    g_value_set_double (g_value_init (&item, G_TYPE_DOUBLE), values[i]);
    gst_value_array_append_and_take_value (&array, &item);
  }
  return array;
}

static void
set_floats (GstStructure *structure, const gchar *field, const gfloat *values, gsize count)
{
  GValue array = make_floats (values, count);

  gst_structure_take_value (structure, field, &array);
}

static void
set_count (GstStructure *structure, const gchar *field, guint count)
{
  gst_structure_set (structure, field, G_TYPE_INT, (gint) MIN (count, G_MAXINT), NULL);
}

static void
set_text (GstStructure *structure, const gchar *field, const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);

  gst_structure_set (structure, field, G_TYPE_STRING, valid, NULL);
}

/* Takes @array, and leaves the field out if that is empty. */
static void
take_list (GstStructure *structure, const gchar *field, GValue *array)
{
  if (gst_value_array_get_size (array) > 0)
    gst_structure_take_value (structure, field, array);
  else
    g_value_unset (array);
}

static void
append_structure (GValue *array, GstStructure *structure)
{
  GValue item = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value (array, &item);
}

static void
describe_flow (const GstOclVisionFlowMeta *meta, GstStructure *results)
{
  g_autoptr (GEnumClass) statuses = g_type_class_ref (GST_TYPE_OCL_VISION_FLOW_STATUS);
  g_autoptr (GstStructure) flow = gst_structure_new (
      "flow", "status", G_TYPE_STRING, g_enum_get_value (statuses, meta->status)->value_nick, NULL);

  if (meta->status == GST_OCL_VISION_FLOW_STATUS_OK) {
    gst_structure_set (flow, "mean_motion", G_TYPE_DOUBLE, (gdouble) meta->mean_motion,
        "match_cost", G_TYPE_DOUBLE, (gdouble) meta->match_cost, NULL);
    set_floats (flow, "camera", meta->camera, G_N_ELEMENTS (meta->camera));
    if (GST_CLOCK_TIME_IS_VALID (meta->reference_pts))
      gst_structure_set (flow, "reference_pts", G_TYPE_UINT64, meta->reference_pts, NULL);
  }
  gst_structure_set (results, "flow", GST_TYPE_STRUCTURE, flow, NULL);
}

static void
append_classes (GValue *classes, const GstOclVisionClassMeta *meta, gboolean name_classifier)
{
  const gchar *label;
  gfloat score;
  guint index;

  for (guint rank = 0; gst_ocl_vision_class_meta_get_class (meta, rank, &index, &label, &score);
       rank++) {
    GstStructure *entry = gst_structure_new ("class", "index", G_TYPE_INT, (gint) index, "label",
        G_TYPE_STRING, label, "score", G_TYPE_DOUBLE, (gdouble) score, NULL);
    if (name_classifier && meta->classifier != 0)
      set_text (entry, "classifier", g_quark_to_string (meta->classifier));
    append_structure (classes, entry);
  }
}

/* The classes of @object, or of the whole frame. */
static const GstOclVisionClassMeta *
get_classes (const Frame *frame, const GstOclVisionObject *object, guint nth)
{
  return object != NULL
      ? gst_ocl_vision_object_get_class_meta (object, nth)
      : gst_buffer_get_ocl_vision_class_meta_for_region (frame->buffer, NULL, nth);
}

/* An object always has the field `classes`; the frame only if it was classified. */
static void
describe_classes (const Frame *frame, const GstOclVisionObject *object, GstStructure *structure)
{
  gboolean several = get_classes (frame, object, 1) != NULL;
  gboolean wanted = object != NULL;
  g_auto (GValue) classes = G_VALUE_INIT;
  const GstOclVisionClassMeta *meta;
  GBytes *tensor = NULL;
  guint age = 0;

  gst_value_array_init (&classes, 0);
  for (guint i = 0; (meta = get_classes (frame, object, i)); i++) {
    if (object == NULL && !DESCRIBES (meta, frame))
      continue;
    append_classes (&classes, meta, several);
    wanted = TRUE;
    age = MAX (age, meta->age);
    tensor = meta->tensor != NULL ? meta->tensor : tensor;
  }

  if (wanted)
    gst_structure_set_value (structure, "classes", &classes);
  if (age > 0)
    set_count (structure, "classes_age", age);
  if (tensor != NULL)
    set_floats (structure, "tensor", g_bytes_get_data (tensor, NULL),
        g_bytes_get_size (tensor) / sizeof (gfloat));
}

static void
describe_landmarks (const GstOclVisionObject *object, GstStructure *entry)
{
  GValue points = G_VALUE_INIT;
  guint n_values;
  const gfloat *values = gst_ocl_vision_object_get_landmarks (object, &n_values);

  gst_value_array_init (&points, n_values / 2);
  for (guint i = 0; i < n_values; i += 2) {
    GValue point = make_floats (values + i, 2);
    gst_value_array_append_and_take_value (&points, &point);
  }
  take_list (entry, "landmarks", &points);
}

static GstStructure *
describe_object (const Frame *frame, const GstOclVisionObject *object)
{
  GstStructure *entry =
      gst_structure_new ("region", "id", G_TYPE_INT, object->id, "x", G_TYPE_INT, object->x, "y",
          G_TYPE_INT, object->y, "w", G_TYPE_INT, object->w, "h", G_TYPE_INT, object->h, NULL);

  if (object->label != NULL)
    set_text (entry, "type", object->label);
  if (object->index >= 0)
    set_count (entry, "index", (guint) object->index);
  if (object->score >= 0)
    gst_structure_set (entry, "score", G_TYPE_DOUBLE, (gdouble) object->score, NULL);
  describe_landmarks (object, entry);
  if (object->has_velocity) {
    set_floats (entry, "velocity", (gfloat[]){ object->velocity_x, object->velocity_y }, 2);
    set_floats (entry, "relative_velocity",
        (gfloat[]){ object->relative_velocity_x, object->relative_velocity_y }, 2);
    set_count (entry, "age", object->age);
  }
  if (object->is_stationary)
    gst_structure_set (entry, "stationary", G_TYPE_BOOLEAN, TRUE, NULL);
  describe_classes (frame, object, entry);
  return entry;
}

static void
describe_objects (const Frame *frame, GstStructure *results)
{
  g_autoptr (GPtrArray) objects =
      gst_buffer_list_ocl_vision_objects_full (frame->buffer, frame->width, frame->height);
  GValue regions = G_VALUE_INIT;

  gst_value_array_init (&regions, objects->len);
  for (guint i = 0; i < objects->len; i++)
    append_structure (&regions, describe_object (frame, objects->pdata[i]));
  take_list (results, "regions", &regions);
}

static GstStructure *
describe_tensor (const GstOclVisionDetectionMeta *meta, const gchar *name)
{
  GstStructure *entry = gst_structure_new_empty ("tensor");
  GValue shape = G_VALUE_INIT;
  const guint *dims;
  guint n_dims;
  g_autoptr (GBytes) values = gst_ocl_vision_detection_meta_get_tensor (meta, name, &dims, &n_dims);

  gst_value_array_init (&shape, n_dims);
  for (guint i = 0; i < n_dims; i++) {
    GValue size = G_VALUE_INIT;
    g_value_set_int (g_value_init (&size, G_TYPE_INT), (gint) MIN (dims[i], G_MAXINT));
    gst_value_array_append_and_take_value (&shape, &size);
  }
  set_text (entry, "name", name);
  gst_structure_take_value (entry, "shape", &shape);
  set_floats (entry, "values", g_bytes_get_data (values, NULL),
      g_bytes_get_size (values) / sizeof (gfloat));
  return entry;
}

static void
describe_detections (const Frame *frame, GstStructure *results)
{
  const GstOclVisionDetectionMeta *meta, *oldest = NULL;
  GValue tensors = G_VALUE_INIT;
  const gchar *name;

  gst_value_array_init (&tensors, 0);
  for (guint i = 0; (meta = gst_buffer_get_ocl_vision_detection_meta (frame->buffer, i)); i++) {
    oldest = oldest == NULL || meta->age > oldest->age ? meta : oldest;
    for (guint nth = 0; (name = gst_ocl_vision_detection_meta_get_tensor_name (meta, nth)); nth++)
      append_structure (&tensors, describe_tensor (meta, name));
  }

  if (oldest != NULL)
    gst_structure_set (results, "detected", G_TYPE_BOOLEAN, TRUE, NULL);
  if (oldest != NULL && oldest->age > 0) {
    set_count (results, "detected_age", oldest->age);
    if (GST_CLOCK_TIME_IS_VALID (oldest->source_pts))
      gst_structure_set (results, "detected_pts", G_TYPE_UINT64, oldest->source_pts, NULL);
  }
  take_list (results, "tensors", &tensors);
}

static void
describe_events (const Frame *frame, GstStructure *results)
{
  g_autoptr (GPtrArray) events = gst_buffer_list_ocl_vision_events (frame->buffer);
  GValue entries = G_VALUE_INIT;

  gst_value_array_init (&entries, events->len);
  for (guint i = 0; i < events->len; i++) {
    GstStructure *entry = gst_structure_new_empty ("event");

    gst_ocl_vision_event_describe (events->pdata[i], entry);
    append_structure (&entries, entry);
  }
  take_list (results, "events", &entries);
}

/**
 * gst_ocl_vision_describe_results:
 * @buffer: a #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @structure: a writable #GstStructure
 *
 * Sets the fields `width` and `height`, and those for which @buffer has results, as in a line of
 * `visionjsonenc`. An object is a #GstStructure, an array a #GstValueArray, `true` a #gboolean, a
 * timestamp a #guint64, another whole number a #gint and any other number a #gdouble. Flow and the
 * whole frame's classes are left out if they were made for a frame of another size.
 */
void
gst_ocl_vision_describe_results (
    GstBuffer *buffer, guint width, guint height, GstStructure *structure)
{
  g_return_if_fail (GST_IS_BUFFER (buffer) && structure != NULL);

  const Frame frame = { buffer, width, height };
  const GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (buffer);

  gst_structure_set (
      structure, "width", G_TYPE_INT, (gint) width, "height", G_TYPE_INT, (gint) height, NULL);
  if (flow != NULL && DESCRIBES (flow, &frame))
    describe_flow (flow, structure);
  describe_classes (&frame, NULL, structure);
  describe_detections (&frame, structure);
  describe_objects (&frame, structure);
  describe_events (&frame, structure);
}
