/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DETR and other set predictors. Each query has the logits of the classes, and a box's centre and
 * size as shares of the input. DETR itself takes a softmax, with a last class for "no object"; its
 * successors take sigmoids. Ultralytics' RT-DETR joins the boxes and the scores in one output. */
#include "ocl/inference/decoders/detector.h"

/* The nets that take sigmoids have at least this many queries, and those with a softmax 100. */
#define MANY_QUERIES 300
#define COCO_CATEGORY_IDS 91
#define RT_DETR_SIZE 640

static gboolean
takes_softmax (const OclModelFacts *facts, const OclHead *head)
{
  const OclTable *logits = &head->classes;
  gint n_columns = logits->n_columns;

  if (facts->settings->softmax != OCL_SOFTMAX_AUTO)
    return facts->settings->softmax == OCL_SOFTMAX_ON && n_columns > 1;
  /* These are RF-DETR's names. It takes sigmoids, yet has a column more than it has classes. */
  if (ocl_table_is_named (facts->net, &head->box, "dets") &&
      ocl_table_is_named (facts->net, logits, "labels"))
    return FALSE;
  if (facts->n_labels > 0 && facts->n_labels == (gsize) n_columns - 1)
    return TRUE;
  if (n_columns == COCO_CATEGORY_IDS + 1)
    return TRUE;
  return facts->n_labels == 0 && logits->n_rows < MANY_QUERIES && n_columns > 1 &&
      n_columns != COCO_CATEGORY_IDS && n_columns != OCL_COCO_CLASSES;
}

static gboolean
ends_in_sigmoid (const OclSharedNet *net, const OclTable *table, gint column)
{
  return ocl_table_trace (net, table, column)->ending == OCL_NET_ENDS_IN_SIGMOID;
}

/* Ultralytics' RT-DETR can have the shape of a YOLO's end-to-end list. But no YOLO's boxes end in a
 * sigmoid, and Ultralytics' lists never have seven columns. */
static gboolean
is_rt_detr (const OclModelFacts *facts, const OclTable *table)
{
  const OclSharedNet *net = facts->net;

  if (g_strcmp0 (ocl_shared_net_get_metadata (net, "head"), "RTDETRDecoder") == 0)
    return TRUE;
  return ocl_is_ultralytics (net) && table->n_rows == MANY_QUERIES &&
      (ends_in_sigmoid (net, table, 0) || (table->n_columns == 7 && facts->n_labels == 3));
}

static OclFit
describe_joined (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  OclTable table;

  if (!ocl_table_read (facts->net, 0, FALSE, &table) || table.n_columns <= 4)
    return OCL_FIT_NONE;

  OclHead *head = ocl_layout_add_yolo_head (layout, table, FALSE, ocl_locate_centre);

  layout->input = &ocl_unit_input;
  if (ocl_has_other_task (facts))
    return OCL_FIT_POSSIBLE;
  if (is_rt_detr (facts, &table)) {
    /* Its newer exports give a score and a class in place of every class's score. */
    if (table.n_columns == 6 && !ends_in_sigmoid (facts->net, &table, 5)) {
      head->classes = ocl_table_slice (table, 4, 1);
      head->class_ids = ocl_table_slice (table, 5, 1);
    }
    return OCL_FIT_CERTAIN;
  }
  return table.n_rows == MANY_QUERIES && table.n_columns != 6 &&
          ocl_model_facts_suggest_classes (facts, table.n_columns - 4)
      ? OCL_FIT_PLAUSIBLE
      : OCL_FIT_POSSIBLE;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  OclHead *head = &layout->heads[0];

  layout->are_shares = TRUE;
  layout->threshold = 0.5f;
  if (ocl_net_get_n_outputs (net->net) == 1)
    return describe_joined (facts, layout);
  if (!ocl_head_find_box_and_classes (head, net) || ocl_table_is_transposed (&head->classes))
    return OCL_FIT_NONE;

  OclNetEnding ending = ocl_table_trace (net, &head->classes, 0)->ending;
  gboolean is_softmax = ending == OCL_NET_ENDS_IN_SOFTMAX ||
      (ending == OCL_NET_ENDS_OTHERWISE && takes_softmax (facts, head));

  layout->n_heads = 1;
  head->locate = ocl_locate_centre;
  if (ending == OCL_NET_ENDS_OTHERWISE)
    layout->scoring = is_softmax ? DETECT_SOFTMAX : DETECT_SIGMOID;
  layout->has_background = is_softmax && head->classes.n_columns > 1;
  layout->background = head->classes.n_columns - 1;
  /* A softmax over so few rivals is sure of much that is not there. */
  layout->threshold = is_softmax ? 0.7f : 0.5f;
  /* RT-DETR and D-FINE leave the normalisation out. */
  layout->input = !is_softmax && net->width == RT_DETR_SIZE && net->height == RT_DETR_SIZE &&
          head->classes.n_columns != COCO_CATEGORY_IDS
      ? &ocl_unit_input
      : &ocl_imagenet_input;

  if (net->model->suppression.cut != OCL_CUT_NOWHERE)
    return OCL_FIT_POSSIBLE;
  if (ocl_table_is_named (net, &head->classes, "logits") ||
      ocl_table_trace (net, &head->box, 0)->ending == OCL_NET_ENDS_IN_SIGMOID)
    return OCL_FIT_CERTAIN;
  return head->box.n_rows <= OCL_MAX_LISTED_ROWS && ending == OCL_NET_ENDS_OTHERWISE &&
          head->classes.n_columns > 1 && !ocl_table_is_named (net, &head->classes, "score") &&
          !ocl_table_is_named (net, &head->classes, "conf")
      ? OCL_FIT_LIKELY
      : OCL_FIT_POSSIBLE;
}

const OclDecoder ocl_detr_decoder = OCL_DETECTOR_DECODER ("detr", describe);
