/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Going between real values and the integer levels of a quantised model.
 *
 * All arithmetic is in float. Weights are dequantised at load. An activation's levels are built
 * exactly, but whoever dequantises them is given the real values from before the rounding, so the
 * levels are computed only where something reads them as numbers. */
#pragma once

#include "ocl/model/onnx/node.h"

/* real = (level - zero_point) * scale. Either may be NULL, for 1 and 0. Each is one number, or runs
 * along @axis, or has the levels' rank and one value for each @block of that axis. */
typedef struct
{
  OclTensor *scale, *zero_point;
  gint64 axis, block;
} OclOnnxScaling;

/* The scale in input @index and the zero point in the next, along @axis. */
OclOnnxScaling ocl_onnx_get_scaling (const OclOnnxNode *node, guint index, gint64 axis);

/* The real values of input @index, with an error if it is left out. */
OclTensor *ocl_onnx_dequantize (OclOnnxNode *node, guint index, OclOnnxScaling scaling);

/* The levels of @x in the element @type, as the node's first output. */
OclTensor *ocl_onnx_quantize (OclOnnxNode *node, OclTensor *x, OclOnnxScaling scaling, gint type);
