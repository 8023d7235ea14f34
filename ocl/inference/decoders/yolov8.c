/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YOLOv8, YOLO11 and the others of Ultralytics' design. Each cell has a box and the class scores,
 * and no objectness. Usually the net decodes the boxes and joins the cells, as [1, 4 + classes,
 * cells]. Exports for accelerators end earlier, in maps with distances in 16 bins. */
#include "ocl/inference/decoders/detector.h"

#define N_BOX_COLUMNS 4
#define N_DISTANCE_COLUMNS 64

/* A grid has one map with the distances and then the classes, or a map of each; Rockchip's exports
 * add a third, with the sum of the scores. */
static OclFit
describe_maps (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS];
  guint n_levels = 0, n_parts = 0;

  while (n_levels < 2 && n_parts < 3)
    n_levels = ocl_table_read_levels (facts->net, ++n_parts, levels);
  if (n_levels < 2)
    return OCL_FIT_NONE;

  guint box = n_parts > 1 && levels[0][0].n_columns != N_DISTANCE_COLUMNS ? 1 : 0;

  if (n_parts == 1 ? levels[0][0].n_columns <= N_DISTANCE_COLUMNS
                   : levels[0][box].n_columns != N_DISTANCE_COLUMNS)
    return OCL_FIT_NONE;
  for (guint i = 0; i < n_levels; i++) {
    layout->heads[layout->n_heads++] = (OclHead){
      .box = ocl_table_slice (levels[i][box], 0, N_DISTANCE_COLUMNS),
      .classes =
          n_parts > 1 ? levels[i][1 - box] : ocl_table_slice (levels[i][0], N_DISTANCE_COLUMNS, -1),
      .locate = ocl_locate_distances,
      .stride = levels[i][0].stride,
      .anchor = { 0.5f, 0.5f },
    };
  }

  const OclTable *classes = &layout->heads[0].classes;

  layout->scoring = ocl_table_get_raw_scoring (facts->net, classes);
  if (ocl_model_facts_suggest_classes (facts, classes->n_columns))
    return OCL_FIT_LIKELY;
  return n_parts > 1 ? OCL_FIT_PLAUSIBLE : OCL_FIT_POSSIBLE;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  OclTable table;

  if (ocl_is_end_to_end (facts))
    return MIN (ocl_describe_boxes (facts, layout), OCL_FIT_POSSIBLE);

  layout->input = &ocl_yolo_input;
  layout->iou_threshold = 0.7f; /* Ultralytics' default */
  if (ocl_net_get_n_outputs (net->net) > 1)
    return describe_maps (facts, layout);
  if (!ocl_table_read_cells (net, 0, 1, &table) || table.n_columns <= N_BOX_COLUMNS)
    return OCL_FIT_NONE;

  const OclProvenance *size = ocl_table_trace (net, &table, 2);
  gint n_classes = table.n_columns - N_BOX_COLUMNS;

  ocl_layout_add_yolo_head (layout, table, FALSE, ocl_get_decoded_locator (net));
  layout->may_be_normalised = TRUE;
  if (ocl_has_other_task (facts) || ocl_table_is_mixed (net, &layout->heads[0].classes))
    return OCL_FIT_POSSIBLE;
  if (table.stride == 0)
    return table.n_rows > OCL_MAX_LISTED_ROWS && ocl_model_facts_suggest_classes (facts, n_classes)
        ? OCL_FIT_PLAUSIBLE
        : OCL_FIT_POSSIBLE;
  if (ocl_is_ultralytics (net) || facts->n_labels == (gsize) n_classes ||
      (size->is_scaled && !size->has_exp && !ocl_table_has_objectness (net, &table)))
    return OCL_FIT_CERTAIN;
  /* Of a transposed output that could as well have objectness, only COCO's size is in doubt. */
  if (ocl_model_facts_suggest_classes (facts, n_classes) ||
      (ocl_table_is_transposed (&table) && n_classes != OCL_COCO_CLASSES + 1))
    return OCL_FIT_LIKELY;
  return OCL_FIT_POSSIBLE;
}

const OclDecoder ocl_yolov8_decoder = OCL_DETECTOR_DECODER ("yolov8", describe);
