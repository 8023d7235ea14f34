/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisioncounts.h"

#include "gst/oclvision/gstoclvisionplace.h"

static void
append_row (GValue *rows, const OclCount *count, GstStructure *row)
{
  GValue item = G_VALUE_INIT;

  if (count->label != NULL) {
    g_autofree gchar *type = g_utf8_make_valid (count->label, -1);
    gst_structure_set (row, "type", G_TYPE_STRING, type, NULL);
  }
  g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), row);
  gst_value_array_append_and_take_value (rows, &item);
}

static void
append_places (GValue *rows, const OclMonitor *monitor, OclPlaceKind kind)
{
  const GArray *places = ocl_monitor_get_places (monitor, kind);

  for (guint i = 0; i < places->len; i++) {
    const gchar *name = g_array_index (places, OclPlace, i).name;
    const GArray *counts = ocl_monitor_get_counts (monitor, kind, i);

    for (guint j = 0; j < counts->len; j++) {
      const OclCount *count = &g_array_index (counts, OclCount, j);

      append_row (rows, count,
          kind == OCL_PLACE_LINE
              ? gst_structure_new ("count", "line", G_TYPE_STRING, name, "left", G_TYPE_UINT64,
                    count->left, "right", G_TYPE_UINT64, count->right, NULL)
              : gst_structure_new ("count", "zone", G_TYPE_STRING, name, "entered", G_TYPE_UINT64,
                    count->entered, "inside", G_TYPE_UINT64, (guint64) count->inside, NULL));
    }
  }
}

static void
append_totals (GValue *rows, const GArray *totals)
{
  for (guint i = 0; i < totals->len; i++) {
    const OclCount *count = &g_array_index (totals, OclCount, i);

    append_row (rows, count,
        gst_structure_new ("count", "appeared", G_TYPE_UINT64, count->entered, "present",
            G_TYPE_UINT64, (guint64) count->inside, NULL));
  }
}

GstStructure *
gst_ocl_vision_counts_describe (const OclMonitor *monitor)
{
  GstStructure *counts = gst_structure_new_empty ("counts");
  GValue zones = G_VALUE_INIT, lines = G_VALUE_INIT, types = G_VALUE_INIT;

  gst_value_array_init (&zones, 0);
  gst_value_array_init (&lines, 0);
  gst_value_array_init (&types, 0);
  append_places (&zones, monitor, OCL_PLACE_ZONE);
  append_places (&lines, monitor, OCL_PLACE_LINE);
  append_totals (&types, ocl_monitor_get_totals (monitor));
  gst_structure_take_value (counts, "zones", &zones);
  gst_structure_take_value (counts, "lines", &lines);
  gst_structure_take_value (counts, "types", &types);
  return counts;
}

void
gst_ocl_vision_counts_attach (
    const OclMonitor *monitor, GstBuffer *buffer, guint width, guint height)
{
  for (OclPlaceKind kind = 0; kind < OCL_N_PLACE_KINDS; kind++) {
    const GArray *places = ocl_monitor_get_places (monitor, kind);

    for (guint i = 0; i < places->len; i++) {
      const OclPlace *shape = &g_array_index (places, OclPlace, i);
      const GArray *counts = ocl_monitor_get_counts (monitor, kind, i);
      g_autoptr (GstOclVisionPlace) place = gst_ocl_vision_place_new (
          shape->name, (const gfloat *) shape->points->data, 2 * shape->points->len);

      for (guint j = 0; j < counts->len; j++) {
        const OclCount *count = &g_array_index (counts, OclCount, j);

        place->inside += count->inside;
        place->entered += count->entered;
        place->left += count->left;
        place->right += count->right;
      }
      gst_buffer_add_ocl_vision_place (buffer, width, height, place);
    }
  }
}
