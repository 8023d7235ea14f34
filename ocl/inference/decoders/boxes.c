/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nets that decode their boxes into corners, in pixels or as shares of the input. Some give every
 * class's score for each box, as UltraFace does, and any net that is cut before its own
 * suppression. Others are end to end, and give a short list with the class that they have chosen.
 */
#include "ocl/inference/decoders/detector.h"

static const OclUsualInput ultraface_input = { OCL_CHANNEL_ORDER_RGB, { 1, { 127 } },
  { 1, { 1 / 128.0f } } };

/* Where the parts of a list's row begin. */
typedef struct
{
  gint n_columns, box, score, class_id;
} RowFormat;

static const RowFormat ultralytics_row = { 6, 0, 4, 5 };
static const RowFormat paddle_row = { 6, 2, 1, 0 };
static const RowFormat yolov7_row = { 7, 1, 6, 5 };

static gboolean
is_paddle (const OclSharedNet *net)
{
  return ocl_has_input (net, "scale_factor") || ocl_has_input (net, "image");
}

/* Any other output may only be the number of rows. */
static gboolean
read_list (const OclSharedNet *net, OclHead *head)
{
  guint n_outputs = ocl_net_get_n_outputs (net->net);
  OclTable table, count;

  if (!ocl_table_read (net, 0, FALSE, &table) || n_outputs > 2 ||
      (n_outputs == 2 &&
          !(ocl_table_read (net, 1, FALSE, &count) && count.n_rows * count.n_columns == 1)))
    return FALSE;

  const RowFormat *format = table.n_columns == yolov7_row.n_columns ? &yolov7_row
      : n_outputs == 2 && is_paddle (net)                           ? &paddle_row
                                                                    : &ultralytics_row;

  if (table.n_columns != format->n_columns)
    return FALSE;
  head->box = ocl_table_slice (table, format->box, 4);
  head->classes = ocl_table_slice (table, format->score, 1);
  head->class_ids = ocl_table_slice (table, format->class_id, 1);
  return TRUE;
}

/* Boxes, scores and classes in an output each, or with the scores behind the boxes. */
static gboolean
read_separate_lists (const OclSharedNet *net, OclHead *head)
{
  OclTable box = { 0 }, vectors[3];
  guint n_outputs = ocl_net_get_n_outputs (net->net), n_vectors = 0;

  for (guint i = 0; i < n_outputs && box.n_columns == 0; i++) {
    if (!ocl_table_read (net, i, FALSE, &box) || (box.n_columns != 4 && box.n_columns != 5) ||
        box.n_rows == 1)
      box.n_columns = 0;
  }
  if (box.n_columns == 0)
    return FALSE;
  if (box.n_columns == 5)
    vectors[n_vectors++] = ocl_table_slice (box, 4, 1);
  for (guint i = 0; i < n_outputs && n_vectors < G_N_ELEMENTS (vectors); i++) {
    if (ocl_table_read_rows (net, i, box.n_rows, &vectors[n_vectors]) &&
        vectors[n_vectors].n_columns == 1)
      n_vectors++;
  }
  if (n_vectors != 2)
    return FALSE;

  guint score = box.n_columns == 4 &&
      (ocl_table_is_named (net, &vectors[1], "score") ||
          ocl_table_is_named (net, &vectors[0], "label") ||
          ocl_table_is_named (net, &vectors[0], "class"));

  head->box = ocl_table_slice (box, 0, 4);
  head->classes = vectors[score];
  head->class_ids = vectors[1 - score];
  return TRUE;
}

static const OclUsualInput *
guess_input (const OclSharedNet *net, const OclHead *head)
{
  if (is_paddle (net))
    return &ocl_imagenet_input;
  if (ocl_has_input (net, "orig_target_sizes"))
    return &ocl_unit_input;
  return ocl_table_trace (net, &head->box, 2)->has_exp ? &ocl_yolox_input : &ocl_yolo_input;
}

/* Whether the scores are a softmax whose first class is the background, as in an SSD. */
static gboolean
has_background (const OclModelFacts *facts, const OclTable *classes)
{
  OclNetEnding ending = ocl_table_trace (facts->net, classes, 0)->ending;

  if (ending != OCL_NET_ENDS_OTHERWISE || classes->n_columns == 1)
    return ending == OCL_NET_ENDS_IN_SOFTMAX && classes->n_columns > 1;
  if (facts->n_labels > 0)
    return facts->n_labels == (gsize) classes->n_columns - 1;
  return classes->n_columns == 2 && !ocl_table_is_transposed (classes);
}

OclFit
ocl_describe_boxes (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  const OclSuppression *own = &net->model->suppression;
  OclHead *head = &layout->heads[layout->n_heads++];

  head->locate = own->centered ? ocl_locate_centre : ocl_locate_corners;
  layout->may_be_normalised = TRUE;
  if (read_list (net, head) || read_separate_lists (net, head)) {
    layout->input = guess_input (net, head);
    /* A short list has been through the net's own selection. */
    layout->iou_threshold = head->box.n_rows <= OCL_MAX_LISTED_ROWS ? 1 : 0;
    if (!ocl_is_end_to_end (facts))
      return OCL_FIT_PLAUSIBLE;
    /* A list of rotated boxes has as many columns as YOLOv7's. */
    return ocl_has_other_task (facts) ? OCL_FIT_POSSIBLE : OCL_FIT_LIKELY;
  }
  if (!ocl_head_find_box_and_classes (head, net))
    return OCL_FIT_NONE;

  layout->input = guess_input (net, head);
  layout->is_multi_label = own->cut == OCL_CUT_AT_BOXES;
  layout->has_background = has_background (facts, &head->classes);
  if (layout->has_background) {
    layout->input = &ultraface_input;
    /* Those of UltraFace's makers */
    layout->threshold = 0.7f;
    layout->iou_threshold = 0.3f;
    layout->only_label = "face";
  }
  return own->cut == OCL_CUT_AT_BOXES ? OCL_FIT_CERTAIN : OCL_FIT_PLAUSIBLE;
}

const OclDecoder ocl_boxes_decoder = OCL_DETECTOR_DECODER ("boxes", ocl_describe_boxes);
