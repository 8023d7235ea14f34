/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSD. Caffe's DetectionOutput is read as a row for each prior: the corners as shares of the input,
 * and the class scores. A converted net may give that layer's own list instead, [1, 1, N, 7], with
 * the image, the class, the score and the corners. */
#include "ocl/inference/decoders/detector.h"

#define N_LIST_COLUMNS 7

static const OclUsualInput vgg_input = { OCL_CHANNEL_ORDER_BGR, { 3, { 104, 117, 123 } } };
/* OpenCV's face detector, by far the most common SSD with one class */
static const OclUsualInput face_input = { OCL_CHANNEL_ORDER_BGR, { 3, { 104, 177, 123 } } };
static const OclUsualInput mobilenet_input = { OCL_CHANNEL_ORDER_BGR, { 1, { 127.5f } },
  { 1, { 1 / 127.5f } } };

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclSharedNet *net = facts->net;
  const OclSuppression *own = &net->model->suppression;
  OclHead *head = &layout->heads[layout->n_heads++];
  OclTable table;

  if (ocl_net_get_n_outputs (net->net) != 1 || !ocl_table_read (net, 0, FALSE, &table))
    return OCL_FIT_NONE;

  head->locate = ocl_locate_corners;
  layout->input = net->has_depthwise ? &mobilenet_input : &vgg_input;
  layout->threshold = 0.5f; /* a softmax gives higher scores than YOLO's sigmoids */
  if (own->cut == OCL_CUT_AT_DETECTION_OUTPUT && table.n_columns > 4) {
    head->box = ocl_table_slice (table, 0, 4);
    head->classes = ocl_table_slice (table, 4, -1);
    layout->are_shares = layout->is_multi_label = TRUE;
    layout->has_background = own->background >= 0 && own->background < head->classes.n_columns;
    layout->background = own->background;
    if (head->classes.n_columns == 2 && !net->has_depthwise) {
      layout->input = &face_input;
      layout->only_label = "face";
    }
    return OCL_FIT_CERTAIN;
  }
  if (table.n_columns != N_LIST_COLUMNS)
    return OCL_FIT_NONE;

  head->class_ids = ocl_table_slice (table, 1, 1);
  head->classes = ocl_table_slice (table, 2, 1);
  head->box = ocl_table_slice (table, 3, 4);
  layout->may_be_normalised = TRUE;
  layout->iou_threshold = 1;
  return ocl_net_get_output (net->net, 0).shape.rank == 4 ? OCL_FIT_LIKELY : OCL_FIT_POSSIBLE;
}

const OclDecoder ocl_ssd_decoder = OCL_DETECTOR_DECODER ("ssd", describe);
