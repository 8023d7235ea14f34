/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YOLOX. Each cell of each grid has a row: four numbers for the box, the objectness and the class
 * scores. The rows stand in one output, or in a map for each grid. */
#include "ocl/inference/decoders/detector.h"

#define N_LEADING 5 /* the columns before the classes */

/* As a logarithm this would be 3,000 cells, so a box this large on both sides is in pixels. */
#define SMALLEST_DECODED_SIZE 8

/* An export may have decoded the box in a way that tracing the net does not reveal. */
static OclBounds
locate (const OclHead *head, OclCell cell, const gfloat *values)
{
  gboolean is_decoded = values[2] > SMALLEST_DECODED_SIZE && values[3] > SMALLEST_DECODED_SIZE;

  return (is_decoded ? ocl_locate_centre : ocl_locate_in_cell) (head, cell, values);
}

static OclFit
describe_maps (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS];
  guint n_levels = ocl_table_read_levels (facts->net, 1, levels);

  if (n_levels == 0 || levels[0][0].n_columns <= N_LEADING)
    return OCL_FIT_NONE;
  for (guint i = 0; i < n_levels; i++)
    ocl_layout_add_yolo_head (layout, levels[i][0], TRUE, ocl_locate_in_cell);
  layout->scoring = ocl_table_get_raw_scoring (facts->net, &levels[0][0]);
  return n_levels > 1 && ocl_model_facts_suggest_classes (facts, levels[0][0].n_columns - N_LEADING)
      ? OCL_FIT_LIKELY
      : OCL_FIT_POSSIBLE;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  OclTable table;

  layout->input = &ocl_yolox_input;
  if (ocl_net_get_n_outputs (net->net) > 1)
    return describe_maps (facts, layout);
  if (!ocl_table_read_cells (net, 0, 1, &table) || table.n_columns <= N_LEADING)
    return OCL_FIT_NONE;

  const OclProvenance *size = ocl_table_trace (net, &table, 2);
  gboolean is_decoded = table.stride == 0 || size->has_exp || size->is_scaled;

  ocl_layout_add_yolo_head (
      layout, table, TRUE, is_decoded ? ocl_get_decoded_locator (net) : locate);
  if (ocl_table_trace (net, &table, table.n_columns - 1)->is_logit)
    layout->scoring = DETECT_SIGMOID;

  if (table.stride == 0 || (size->is_scaled && !size->has_exp) ||
      ocl_table_is_mixed (net, &layout->heads[0].classes))
    return OCL_FIT_POSSIBLE;
  if (size->has_exp || ocl_table_has_objectness (net, &table) ||
      facts->n_labels == (gsize) (table.n_columns - N_LEADING))
    return OCL_FIT_CERTAIN;
  return !ocl_table_is_transposed (&table) ||
          ocl_model_facts_suggest_classes (facts, table.n_columns - N_LEADING)
      ? OCL_FIT_PLAUSIBLE
      : OCL_FIT_POSSIBLE;
}

const OclDecoder ocl_yolox_decoder = OCL_DETECTOR_DECODER ("yolox", describe);
