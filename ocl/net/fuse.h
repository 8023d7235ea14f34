/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Groups a graph's nodes into layers that each take one pass over memory. */
#pragma once

#include "kernels/net/layout.h"
#include "ocl/model/graph.h"

/* output = activation (node (input, ...) * scale + shift + residual). Only CONV and DENSE take all
 * of these. A UNARY is its @activation alone, and a BINARY with @scale is input * scale + shift. */
typedef struct
{
  const OclNode *node;
  const OclTensor *input; /* the node's first, or the one before a Pad that @window took in */
  const OclTensor *residual; /* or NULL */
  const OclTensor *output;
  OclWindow window; /* CONV, DENSE, POOL */
  gfloat *scale, *shift; /* one per channel, or both NULL */
  NetActivation activation;
} OclFusedLayer;

/* The OclFusedLayer of @graph, which they point into, each after those that it reads from. */
GPtrArray *ocl_fuse (const OclGraph *graph);

/* The axis along which @layer's scale and shift run. */
guint ocl_fused_layer_get_channel_axis (const OclFusedLayer *layer);
