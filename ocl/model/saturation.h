/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is left of quantised activations. They are computed in float and not rounded, so of each
 * quantiser only the clamp to its range remains, as a CLIP with a step. Most of these clamps change
 * next to nothing and would keep layers from fusing. But a quantiser also deletes a ReLU or a clip
 * whose work its clamp does, and those must stay. */
#pragma once

#include "ocl/model/graph.h"

/* Removes each such clamp from a pruned @graph, unless it may stand for a deleted activation or a
 * convolution can do it for nothing. */
void ocl_saturations_thin_out (OclGraph *graph);
