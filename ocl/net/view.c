/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/view.h"

/* Strides along axes of size 1 mean nothing, so the innermost axis that is longer decides. */
static gint
get_pixel_stride (const OclView *view)
{
  static const guint pixel_axes[] = { 3, 2, 0 };

  for (guint i = 0; i < G_N_ELEMENTS (pixel_axes); i++) {
    if (view->shape.dims[pixel_axes[i]] > 1)
      return view->strides[pixel_axes[i]];
  }
  return view->batch_stride;
}

gboolean
ocl_view_is_map (const OclView *view)
{
  if (view->shape.rank != 4)
    return FALSE;

  const gint *dims = view->shape.dims;
  gint64 pixel = get_pixel_stride (view);
  gint64 row = pixel * dims[3], image = row * dims[2];
  return pixel >= dims[1] && (dims[1] == 1 || view->strides[1] == 1) &&
      (dims[2] == 1 || view->strides[2] == row) && (dims[0] == 1 || view->strides[0] == image) &&
      view->batch_stride == image * dims[0];
}

NetMap
ocl_view_get_map (const OclView *view, guint batch)
{
  return (NetMap){
    .offset = view->offset,
    .pixel_stride = get_pixel_stride (view),
    .images = view->shape.dims[0] * (gint) batch,
    .height = view->shape.dims[2],
    .width = view->shape.dims[3],
    .channels = view->shape.dims[1],
    .is_half = view->is_half,
  };
}

gsize
ocl_view_get_reach (const OclView *view, guint batch)
{
  gsize last = (gsize) view->offset + (gsize) view->batch_stride * (batch - 1);

  for (guint axis = 0; axis < view->shape.rank; axis++)
    last += (gsize) MAX (view->strides[axis], 0) * (gsize) (view->shape.dims[axis] - 1);
  return (last + 1) * (view->is_half ? 2 : 4);
}

/* @order lists the axes from the outermost. */
static OclView
lay_out (const OclShape *shape, const guint *order)
{
  OclView view = { .shape = *shape, .batch_stride = 1 };

  for (guint i = shape->rank; i-- > 0;) {
    view.strides[order[i]] = view.batch_stride;
    view.batch_stride *= shape->dims[order[i]];
  }
  return view;
}

static void
get_order (const OclView *view, guint order[OCL_MAX_RANK])
{
  for (guint axis = 0; axis < view->shape.rank; axis++) {
    guint place = axis;
    for (; place > 0 && ABS (view->strides[order[place - 1]]) < ABS (view->strides[axis]); place--)
      order[place] = order[place - 1];
    order[place] = axis;
  }
}

OclView
ocl_view_row_major (const OclShape *shape)
{
  return lay_out (shape, (const guint[OCL_MAX_RANK]){ 0, 1, 2, 3, 4, 5 });
}

OclView
ocl_view_usual (const OclShape *shape)
{
  if (shape->rank != 4)
    return ocl_view_row_major (shape);
  return lay_out (shape, (const guint[OCL_MAX_RANK]){ 0, 2, 3, 1 });
}

OclView
ocl_view_like (const OclShape *shape, const OclView *model)
{
  guint order[OCL_MAX_RANK] = { 0 };

  get_order (model, order);
  return lay_out (shape, order);
}

gboolean
ocl_view_equal (const OclView *a, const OclView *b)
{
  if (a->block != b->block || a->is_half != b->is_half || a->offset != b->offset ||
      a->batch_stride != b->batch_stride || !ocl_shape_equal (&a->shape, &b->shape))
    return FALSE;

  for (guint axis = 0; axis < a->shape.rank; axis++) {
    if (a->shape.dims[axis] > 1 && a->strides[axis] != b->strides[axis])
      return FALSE;
  }
  return TRUE;
}

OclView
ocl_view_transpose (const OclView *view, const guint *order)
{
  OclView result = *view;

  for (guint axis = 0; axis < view->shape.rank; axis++) {
    result.shape.dims[axis] = view->shape.dims[order[axis]];
    result.strides[axis] = view->strides[order[axis]];
  }
  return result;
}

OclView
ocl_view_slice (const OclView *view, guint axis, gint start, gint step, gint count)
{
  OclView result = *view;

  result.offset += start * view->strides[axis];
  result.shape.dims[axis] = count;
  if (count > 1)
    result.strides[axis] *= step;
  return result;
}

OclView
ocl_view_broadcast (const OclView *view, const OclShape *shape)
{
  OclView result = *view;
  guint added = shape->rank - view->shape.rank;

  result.shape = *shape;
  for (guint axis = 0; axis < shape->rank; axis++) {
    gboolean repeats = axis < added || view->shape.dims[axis - added] != shape->dims[axis];
    result.strides[axis] = repeats ? 0 : view->strides[axis - added];
  }
  return result;
}

gboolean
ocl_view_reshape (const OclView *view, const OclShape *shape, OclView *result)
{
  OclView reshaped = *view;
  guint old_axis = view->shape.rank;
  /* The evenly spaced elements that the old axes taken so far have left to hand out. */
  gint64 run_length = 1, run_stride = 1;

  reshaped.shape = *shape;
  for (guint axis = shape->rank; axis-- > 0;) {
    while (run_length % shape->dims[axis] != 0) {
      old_axis--;
      if (view->shape.dims[old_axis] == 1)
        continue;
      if (run_length == 1)
        run_stride = view->strides[old_axis];
      else if (view->strides[old_axis] != run_stride * run_length)
        return FALSE;
      run_length *= view->shape.dims[old_axis];
    }
    reshaped.strides[axis] = shape->dims[axis] > 1 ? (gint) run_stride : 0;
    run_stride *= shape->dims[axis];
    run_length /= shape->dims[axis];
  }
  *result = reshaped;
  return TRUE;
}

/* Axis OCL_MAX_RANK is the batch. */
static gint
get_stride (const OclView *view, guint axis)
{
  return axis == OCL_MAX_RANK ? view->batch_stride : view->strides[axis];
}

NetExtent
ocl_view_get_loops (const OclView *views, guint n_views, guint batch, NetStrides *strides)
{
  NetExtent extent = { { 1, 1, 1, 1, 1, 1, 1 } };
  guint order[NET_MAX_AXES] = { OCL_MAX_RANK };
  guint n_loops = 0;

  get_order (&views[0], order + 1);
  for (guint v = 0; v < n_views; v++)
    strides[v] = (NetStrides){ .offset = views[v].offset, .is_half = views[v].is_half };

  for (guint i = views[0].shape.rank + 1; i-- > 0;) {
    guint axis = order[i];
    gint size = axis == OCL_MAX_RANK ? (gint) batch : views[0].shape.dims[axis];
    if (size == 1)
      continue;

    gboolean continues = n_loops > 0;
    for (guint v = 0; continues && v < n_views; v++) {
      continues = get_stride (&views[v], axis) ==
          (gint64) strides[v].strides[n_loops - 1] * extent.sizes[n_loops - 1];
    }
    if (!continues) {
      for (guint v = 0; v < n_views; v++)
        strides[v].strides[n_loops] = get_stride (&views[v], axis);
      n_loops++;
    }
    extent.sizes[n_loops - 1] *= size;
  }
  return extent;
}

gsize
ocl_extent_get_count (const NetExtent *extent, guint first_axis)
{
  gsize count = 1;

  for (guint axis = first_axis; axis < NET_MAX_AXES; axis++)
    count *= (gsize) extent->sizes[axis];
  return count;
}
