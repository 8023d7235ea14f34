/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YuNet, a face detector. Each grid has four outputs: the class score, the objectness, a box coded
 * as in YOLOX, and five landmarks. */
#include "ocl/inference/decoders/detector.h"
#include "ocl/inference/detection.h"

static const OclUsualInput yunet_input = { OCL_CHANNEL_ORDER_BGR,
  .resize_mode = OCL_RESIZE_LETTERBOX, .alignment = OCL_ALIGN_TOP_LEFT };

/* The two scores are multiplied, so it does not matter which is which. */
static OclTable *
find_part (OclHead *head, gint n_columns)
{
  if (n_columns == 1)
    return head->classes.n_columns == 0 ? &head->classes : &head->objectness;
  if (n_columns == 4)
    return &head->box;
  return n_columns == 2 * OCL_MAX_LANDMARKS ? &head->landmarks : NULL;
}

static OclFit
describe (const OclModelFacts *facts, OclDetectorLayout *layout)
{
  OclTable levels[OCL_MAX_LEVELS][OCL_MAX_PARTS];

  layout->n_heads = ocl_table_read_levels (facts->net, 4, levels);
  for (guint i = 0; i < layout->n_heads; i++) {
    OclHead *head = &layout->heads[i];

    for (guint k = 0; k < 4; k++) {
      OclTable *part = find_part (head, levels[i][k].n_columns);

      if (part == NULL || part->n_columns > 0)
        return OCL_FIT_NONE;
      *part = levels[i][k];
    }
    head->locate = ocl_locate_in_cell;
    head->stride = head->box.stride;
  }
  layout->scoring = DETECT_GEOMETRIC_MEAN;
  layout->input = &yunet_input;
  /* The square root lifts weak scores, and faces hardly overlap. */
  layout->threshold = 0.6f;
  layout->iou_threshold = 0.3f;
  layout->only_label = "face";
  return layout->n_heads > 0 ? OCL_FIT_CERTAIN : OCL_FIT_NONE;
}

const OclDecoder ocl_yunet_decoder = OCL_DETECTOR_DECODER ("yunet", describe);
