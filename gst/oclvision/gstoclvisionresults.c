/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionresults
 * @title: Results
 * @short_description: All of a buffer's results as one structure
 *
 * Bus messages and the lines of `visionjsonenc` are both made from this structure.
 */
#include "gst/oclvision/gstoclvisionresults.h"

#include "gst/oclvision/gstoclvisionclassmeta.h"
#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "gst/oclvision/gstoclvisionregionmeta.h"

typedef struct
{
  GstBuffer *buffer;
  guint width, height;
} Frame;

/* An in-place crop changes the frame and leaves its metas as they were. */
#define DESCRIBES(meta, frame) \
  ((meta)->width == (frame)->width && (meta)->height == (frame)->height)

static void
set_floats (GstStructure *structure, const gchar *field, const gfloat *values, gsize count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, (guint) count);
  for (gsize i = 0; i < count; i++) {
    GValue item = G_VALUE_INIT;
    g_value_set_double (g_value_init (&item, G_TYPE_DOUBLE), values[i]);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_take_value (structure, field, &array);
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
    if (name_classifier && meta->classifier != 0) {
      g_autofree gchar *name = g_utf8_make_valid (g_quark_to_string (meta->classifier), -1);
      gst_structure_set (entry, "classifier", G_TYPE_STRING, name, NULL);
    }
    append_structure (classes, entry);
  }
}

/* A region always has the field `classes`; the frame only if it was classified. */
static void
describe_classes (
    const Frame *frame, const GstVideoRegionOfInterestMeta *region, GstStructure *structure)
{
  gboolean several =
      gst_buffer_get_ocl_vision_class_meta_for_region (frame->buffer, region, 1) != NULL;
  gboolean wanted = region != NULL;
  g_auto (GValue) classes = G_VALUE_INIT;
  const GstOclVisionClassMeta *meta;
  GBytes *tensor = NULL;
  guint age = 0;

  gst_value_array_init (&classes, 0);
  for (guint i = 0;
       (meta = gst_buffer_get_ocl_vision_class_meta_for_region (frame->buffer, region, i)); i++) {
    if (!DESCRIBES (meta, frame))
      continue;
    append_classes (&classes, meta, several);
    wanted = TRUE;
    age = MAX (age, meta->age);
    tensor = meta->tensor != NULL ? meta->tensor : tensor;
  }

  if (wanted)
    gst_structure_set_value (structure, "classes", &classes);
  if (age > 0)
    gst_structure_set (structure, "classes_age", G_TYPE_INT, (gint) MIN (age, G_MAXINT), NULL);
  if (tensor != NULL)
    set_floats (structure, "tensor", g_bytes_get_data (tensor, NULL),
        g_bytes_get_size (tensor) / sizeof (gfloat));
}

static GstStructure *
describe_region (const Frame *frame, const GstVideoRegionOfInterestMeta *region,
    const GstOclVisionRegionMeta *motion)
{
  GstStructure *entry = gst_structure_new ("region", "id", G_TYPE_INT, region->id, "x", G_TYPE_INT,
      (gint) region->x, "y", G_TYPE_INT, (gint) region->y, "w", G_TYPE_INT, (gint) region->w, "h",
      G_TYPE_INT, (gint) region->h, NULL);

  if (region->roi_type != 0) {
    g_autofree gchar *type = g_utf8_make_valid (g_quark_to_string (region->roi_type), -1);
    gst_structure_set (entry, "type", G_TYPE_STRING, type, NULL);
  }
  if (motion != NULL) {
    set_floats (entry, "velocity", (gfloat[]){ motion->velocity_x, motion->velocity_y }, 2);
    set_floats (entry, "relative_velocity",
        (gfloat[]){ motion->relative_velocity_x, motion->relative_velocity_y }, 2);
    gst_structure_set (entry, "age", G_TYPE_INT, (gint) MIN (motion->age, G_MAXINT), NULL);
  }
  describe_classes (frame, region, entry);
  return entry;
}

static void
describe_regions (const Frame *frame, GstStructure *results)
{
  g_auto (GValue) regions = G_VALUE_INIT;
  gpointer state = NULL;
  GstMeta *meta;

  gst_value_array_init (&regions, 0);
  while ((meta = gst_buffer_iterate_meta_filtered (
              frame->buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;
    const GstOclVisionRegionMeta *motion =
        gst_buffer_get_ocl_vision_region_meta (frame->buffer, region->id);

    if (motion != NULL && motion->region_type != region->roi_type)
      motion = NULL;
    if (motion == NULL || DESCRIBES (motion, frame))
      append_structure (&regions, describe_region (frame, region, motion));
  }

  if (gst_value_array_get_size (&regions) > 0)
    gst_structure_set_value (results, "regions", &regions);
}

/**
 * gst_ocl_vision_describe_results:
 * @buffer: a #GstBuffer
 * @width: the width of its frame, after any crop meta
 * @height: the height
 * @structure: a writable #GstStructure
 *
 * Sets the fields `width` and `height`, and those of `flow`, `classes`, `classes_age`, `tensor` and
 * `regions` for which @buffer has results, as in a line of `visionjsonenc`. An object is a
 * #GstStructure, an array a #GstValueArray, a timestamp a #guint64, another whole number a #gint
 * and any other number a #gdouble. Results made for a frame of another size are left out.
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
  describe_regions (&frame, structure);
}
