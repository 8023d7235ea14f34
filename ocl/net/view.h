/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A view is where a tensor's elements lie in a block of device memory. Transposes, slices, most
 * reshapes and the parts of a concatenation are only other views of the same block. */
#pragma once

#include "kernels/net/layout.h"
#include "ocl/model/graph.h"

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

/* Views without gaps from the start of a block: row-major, in the usual order (channels last at
 * rank 4, else row-major), and with the axes in the order in which @model, of that rank, has them.
 */
OclView ocl_view_row_major (const OclShape *shape);
OclView ocl_view_usual (const OclShape *shape);
OclView ocl_view_like (const OclShape *shape, const OclView *model);

/* Whether both views put every element in the same place. */
gboolean ocl_view_equal (const OclView *a, const OclView *b);

/* Output axis i is axis @order[i] of @view. */
OclView ocl_view_transpose (const OclView *view, const guint *order);

/* Index i of @axis is @view's index @start + i * @step. */
OclView ocl_view_slice (const OclView *view, guint axis, gint start, gint step, gint count);

/* Repeats @view to fill @shape, as numpy does. */
OclView ocl_view_broadcast (const OclView *view, const OclShape *shape);

/* FALSE where no strides give the same elements, in row-major order, the new @shape. */
gboolean ocl_view_reshape (const OclView *view, const OclShape *shape, OclView *result);

/* The shortest loop nest over @batch items of the first of @views, following its order in memory,
 * and where each of @views lies along it. They differ in shape only where the first has size 1. */
NetExtent ocl_view_get_loops (
    const OclView *views, guint n_views, guint batch, NetStrides *strides);

/* The product of @extent's sizes from @first_axis outwards. */
gsize ocl_extent_get_count (const NetExtent *extent, guint first_axis);
