/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where to end a detector whose file goes on to a NonMaxSuppression. */
#pragma once

#include "ocl/model/description.h"
#include "ocl/model/onnx/step.h"

typedef struct
{
  OclCut kind;
  gboolean centered;
  const OclOnnxStep *suppression;
  OclOnnxValue *outputs[2]; /* the boxes and the scores, or the head and NULL */
} OclOnnxCut;

/* @steps are in order, and those that the values in @outputs need are marked. There is no cut if
 * they need no NonMaxSuppression, or several, or if a convolution follows it. */
OclOnnxCut ocl_onnx_find_cut (const GPtrArray *steps, const GPtrArray *outputs);
