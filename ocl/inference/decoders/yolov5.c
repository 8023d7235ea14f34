/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YOLOv5, v6 and v7. A row holds a box, the objectness and the class scores. Usually the net
 * decodes the boxes and joins the rows, three for each cell (one in v6). Exports for accelerators
 * end earlier, in a map of logits for each grid. */
#include <math.h>

#include "ocl/inference/decoders/detector.h"

#define N_LEADING 5 /* the columns before the classes */
#define N_ANCHORS 3

/* The sizes that YOLOv5 was trained with on COCO, for three grids and for four. */
static const OclPoint anchors[2][4][N_ANCHORS] = {
  {
      { { 10, 13 }, { 16, 30 }, { 33, 23 } },
      { { 30, 61 }, { 62, 45 }, { 59, 119 } },
      { { 116, 90 }, { 156, 198 }, { 373, 326 } },
  },
  {
      { { 19, 27 }, { 44, 40 }, { 38, 94 } },
      { { 96, 68 }, { 86, 152 }, { 180, 137 } },
      { { 140, 301 }, { 303, 264 }, { 238, 542 } },
      { { 436, 615 }, { 739, 380 }, { 925, 792 } },
  },
};

static OclBounds
locate_activated (const OclHead *head, OclCell cell, const gfloat *values)
{
  gfloat decoded[] = { (cell.x + 2 * values[0] - 0.5f) * cell.stride,
    (cell.y + 2 * values[1] - 0.5f) * cell.stride, 4 * values[2] * values[2] * head->anchor.x,
    4 * values[3] * values[3] * head->anchor.y };

  return ocl_locate_centre (head, cell, decoded);
}

static OclBounds
locate_logits (const OclHead *head, OclCell cell, const gfloat *values)
{
  gfloat activated[4];

  for (guint i = 0; i < 4; i++)
    activated[i] = 1 / (1 + expf (-values[i]));
  return locate_activated (head, cell, activated);
}

/* One anchor's part of the grid with @stride: of [1, 3, H, W, columns] or [1, 3 * columns, H, W].
 */
static gboolean
read_anchor (const OclSharedNet *net, gint stride, gint anchor, OclTable *table)
{
  gint width = ocl_divide_up (net->width, stride), height = ocl_divide_up (net->height, stride);

  for (guint i = 0; i < ocl_net_get_n_outputs (net->net); i++) {
    OclShape shape = ocl_net_get_output (net->net, i).shape;

    if (ocl_shape_equal (
            &shape, &(OclShape){ 5, { 1, N_ANCHORS, height, width, shape.dims[4] } })) {
      *table = (OclTable){ i, width * height, 0, shape.dims[4], 3, 4, width, anchor, stride };
      return TRUE;
    }
    if (ocl_table_read_level (net, i, table) && table->stride == stride &&
        table->n_columns % N_ANCHORS == 0) {
      gint n_columns = table->n_columns / N_ANCHORS;

      *table = ocl_table_slice (*table, anchor * n_columns, n_columns);
      return TRUE;
    }
  }
  return FALSE;
}

static OclFit
describe_maps (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  gint n_levels = (gint) ocl_net_get_n_outputs (facts->net->net);
  OclTable table;

  if (n_levels != 3 && n_levels != 4)
    return OCL_FIT_NONE;
  for (gint i = 0; i < n_levels * N_ANCHORS; i++) {
    if (!read_anchor (facts->net, 8 << (i / N_ANCHORS), i % N_ANCHORS, &table) ||
        table.n_columns <= N_LEADING ||
        (i > 0 && table.n_columns != N_LEADING + layout->heads[0].classes.n_columns))
      return OCL_FIT_NONE;
    layout->scoring = ocl_table_get_raw_scoring (facts->net, &table);

    OclHead *head = ocl_layout_add_yolo_head (
        layout, table, TRUE, layout->scoring == DETECT_SIGMOID ? locate_logits : locate_activated);

    head->anchor = anchors[n_levels - 3][i / N_ANCHORS][i % N_ANCHORS];
  }
  layout->warning =
      "the export does not hold its anchors, so YOLOv5's usual ones are taken. If the "
      "boxes have wrong sizes, export the model with its decoding.";
  return table.column_axis == 4 ||
          ocl_model_facts_suggest_classes (facts, table.n_columns - N_LEADING)
      ? OCL_FIT_LIKELY
      : OCL_FIT_POSSIBLE;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  guint n_outputs = ocl_net_get_n_outputs (net->net);
  OclTable table;

  if (ocl_is_end_to_end (facts))
    return MIN (ocl_describe_boxes (facts, layout), OCL_FIT_POSSIBLE);

  layout->input = &ocl_yolo_input;
  /* Older exports have the maps as well, before or after the joined rows. */
  for (guint i = 0; i < n_outputs; i++) {
    if (!ocl_table_read_cells (net, i, N_ANCHORS, &table) || table.n_columns <= N_LEADING ||
        (n_outputs > 1 && table.stride == 0))
      continue;

    const OclProvenance *size = ocl_table_trace (net, &table, 2);
    gboolean is_v6 = ocl_find_pyramid (net, table.n_rows) > 0 && size->is_scaled &&
        !size->has_exp && ocl_table_has_objectness (net, &table);

    ocl_layout_add_yolo_head (layout, table, TRUE, ocl_get_decoded_locator (net))->stride = 0;
    layout->may_be_normalised = TRUE;
    if (ocl_has_other_task (facts) || ocl_table_is_mixed (net, &layout->heads[0].classes))
      return OCL_FIT_POSSIBLE;
    if (table.stride > 0 || is_v6)
      return OCL_FIT_CERTAIN;
    return table.n_rows > OCL_MAX_LISTED_ROWS && table.n_columns > N_LEADING + 1 &&
            ocl_model_facts_suggest_classes (facts, table.n_columns - N_LEADING)
        ? OCL_FIT_PLAUSIBLE
        : OCL_FIT_POSSIBLE;
  }
  return describe_maps (facts, layout);
}

const OclDecoder ocl_yolov5_decoder = OCL_DETECTOR_DECODER ("yolov5", describe);
