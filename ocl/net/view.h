/* A view is where a tensor's elements lie in a block of device memory. Transposes, slices, most
 * reshapes and the parts of a concatenation are only other views of the same block. */
#pragma once

#include "kernels/net/layout.h"
#include "ocl/net/graph.h"

/* Element (i0, i1, ...) of batch item b is at offset + b * batch_stride + i0 * strides[0] + ...,
 * counted in elements. A stride is 0 along an axis that is broadcast, and may be negative. */
typedef struct
{
  guint block; /* its index in the plan */
  gboolean is_half;
  OclShape shape;
  gint offset;
  gint strides[OCL_MAX_RANK];
  gint batch_stride; /* 0 for a constant */
} OclView;

/* Whether @view is [N,C,H,W] stored as NetMap describes, with batch items as further images. */
gboolean ocl_view_is_map (const OclView *view);

/* For a view that is a map. */
NetMap ocl_view_get_map (const OclView *view, guint batch);

/* The bytes from the start of the block to the end of the last element of @batch items. */
gsize ocl_view_get_reach (const OclView *view, guint batch);
