/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NanoDet and PicoDet. Each cell has the class scores, and the distances to its box's four edges in
 * bins. They come in two outputs for each grid or in one, or all joined as in NanoDet-Plus. */
#include "ocl/inference/decoders/detector.h"

#define USUAL_BOX_COLUMNS 32

static const OclUsualInput nanodet_input = { OCL_CHANNEL_ORDER_BGR,
  { 3, { 103.53f, 116.28f, 123.675f } }, { 3, { 1 / 57.375f, 1 / 57.12f, 1 / 58.395f } },
  OCL_RESIZE_LETTERBOX, OCL_ALIGN_TOP_LEFT };

static void
add_head (const OclSharedNet *net, OclDetectorLayout *layout, OclTable classes, OclTable box,
    gfloat origin)
{
  layout->heads[layout->n_heads++] = (OclHead){ .classes = classes,
    .box = box,
    .locate = ocl_locate_distances,
    .stride = box.stride,
    .anchor = { origin, origin } };
  if (ocl_table_trace (net, &classes, 0)->is_logit)
    layout->scoring = DETECT_SIGMOID;
}

static void
add_joined_head (const OclSharedNet *net, OclDetectorLayout *layout, OclTable table, gfloat origin)
{
  gint n_classes = table.n_columns - USUAL_BOX_COLUMNS;

  add_head (net, layout, ocl_table_slice (table, 0, n_classes),
      ocl_table_slice (table, n_classes, -1), origin);
}

/* How much speaks for @table being the distances. */
static gint
rate_as_box (const OclSharedNet *net, const OclTable *table)
{
  if (table->n_columns % 4 != 0 || table->n_columns < 8 || table->n_columns > OCL_MAX_BOX_COLUMNS)
    return 0;
  return 1 + 2 * (ocl_table_trace (net, table, 0)->ending != OCL_NET_ENDS_IN_SIGMOID) +
      (table->n_columns == USUAL_BOX_COLUMNS) + !ocl_table_is_named (net, table, "cls");
}

static OclFit
describe_levels (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS];
  guint n_levels = ocl_table_read_levels (net, 2, levels);

  if (n_levels > 0) {
    guint box = rate_as_box (net, &levels[0][0]) > rate_as_box (net, &levels[0][1]) ? 0 : 1;

    if (rate_as_box (net, &levels[0][box]) == 0)
      return OCL_FIT_NONE;
    for (guint i = 0; i < n_levels; i++)
      add_head (net, layout, levels[i][1 - box], levels[i][box], 0.5f);
    if (n_levels == 1)
      return OCL_FIT_POSSIBLE;
    return levels[0][box].n_columns == USUAL_BOX_COLUMNS ? OCL_FIT_CERTAIN : OCL_FIT_PLAUSIBLE;
  }

  n_levels = ocl_table_read_levels (net, 1, levels);
  if (n_levels == 0 || levels[0][0].n_columns <= USUAL_BOX_COLUMNS)
    return OCL_FIT_NONE;
  for (guint i = 0; i < n_levels; i++)
    add_joined_head (net, layout, levels[i][0], 0.5f);
  return ocl_model_facts_suggest_classes (facts, layout->heads[0].classes.n_columns)
      ? OCL_FIT_LIKELY
      : OCL_FIT_POSSIBLE;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  OclTable table;

  /* PaddleDetection, which exports PicoDet, always names the input so. */
  layout->input = ocl_has_input (net, "image") ? &ocl_imagenet_input : &nanodet_input;
  /* Those of its makers' demo */
  layout->threshold = 0.35f;
  layout->iou_threshold = 0.6f;
  /* Its makers report every class of a cell that passes. Next to none has more than three. */
  layout->n_runners_up = 2;
  if (ocl_net_get_n_outputs (net->net) > 1)
    return describe_levels (facts, layout);
  if (!ocl_table_read_cells (net, 0, 1, &table) || table.stride == 0 ||
      table.n_columns <= USUAL_BOX_COLUMNS)
    return OCL_FIT_NONE;

  /* NanoDet-Plus measures from the corner of a cell. */
  add_joined_head (net, layout, table, 0);

  gint n_classes = table.n_columns - USUAL_BOX_COLUMNS;

  if (facts->n_labels == (gsize) n_classes ||
      (ocl_table_trace (net, &table, 0)->ending == OCL_NET_ENDS_IN_SIGMOID &&
          ocl_table_trace (net, &table, table.n_columns - 1)->ending != OCL_NET_ENDS_IN_SIGMOID))
    return OCL_FIT_CERTAIN;
  return ocl_model_facts_suggest_classes (facts, n_classes) ? OCL_FIT_LIKELY : OCL_FIT_POSSIBLE;
}

const OclDecoder ocl_nanodet_decoder = OCL_DETECTOR_DECODER ("nanodet", describe);
