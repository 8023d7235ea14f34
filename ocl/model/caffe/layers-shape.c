/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caffe's layers that only move values. */
#include "ocl/model/caffe/layer.h"

static OclTensor *
build_split (OclCaffeLayer *layer, OclTensor *x)
{
  for (guint i = 1; i < layer->n_tops; i++)
    layer->tops[i] = x;
  return x;
}

static OclTensor *
build_concat (OclCaffeLayer *layer, OclTensor *x)
{
  gint old_axis = ocl_fields_get_int (layer->params, "concat_dim", 1);

  return ocl_builder_concat (layer->builder, layer->bottoms, layer->n_bottoms,
      ocl_fields_get_int (layer->params, "axis", old_axis));
}

static OclTensor *
build_slice (OclCaffeLayer *layer, OclTensor *x)
{
  OclBuilder *builder = layer->builder;
  guint axis =
      ocl_caffe_layer_get_axis (layer, "axis", ocl_fields_get_int (layer->params, "slice_dim", 1));
  const OclTextField *point = ocl_text_find (layer->params.block, "slice_point");
  guint n_points = ocl_text_count (layer->params.block, "slice_point");
  gint size = x->shape.dims[axis], n_tops = (gint) layer->n_tops, start = 0;

  if (n_points > 0 ? n_points + 1 != layer->n_tops : size % n_tops != 0)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "it cannot cut an axis of %d into %d tops with %u slice points", size, n_tops, n_points);

  for (gint i = 0; i < n_tops; i++) {
    gint end = i + 1 < n_tops ? start + size / n_tops : size;
    if (point != NULL) {
      end = ocl_field_to_int (builder, point);
      point = ocl_text_find_next (point);
    }
    if (end <= start || end > size)
      return ocl_builder_fail (
          builder, OCL_ERROR_FORMAT, "its slice points must rise, inside the axis of %d", size);
    layer->tops[i] = ocl_builder_slice (builder, x, axis, start, end - start, 1);
    start = end;
  }
  return layer->tops[0];
}

static OclTensor *
build_crop (OclCaffeLayer *layer, OclTensor *x)
{
  const OclShape *model = &layer->bottoms[1]->shape;
  guint first = ocl_caffe_layer_get_axis (layer, "axis", 2), rank = x->shape.rank;
  gint64 offsets[OCL_MAX_RANK] = { 0 };
  guint n_offsets = ocl_fields_get_ints (layer->params, "offset", offsets, OCL_MAX_RANK);

  if (model->rank != rank || (n_offsets > 1 && n_offsets != rank - first))
    return ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT,
        "its bottoms of %u and %u axes and its %u offsets from axis %u do not agree", rank,
        model->rank, n_offsets, first);

  for (guint axis = first; axis < rank; axis++)
    x = ocl_builder_slice (layer->builder, x, axis,
        (gint) offsets[n_offsets > 1 ? axis - first : 0], model->dims[axis], 1);
  return x;
}

static OclTensor *
build_flatten (OclCaffeLayer *layer, OclTensor *x)
{
  guint first = ocl_caffe_layer_get_axis (layer, "axis", 1);
  guint last = ocl_caffe_layer_get_axis (layer, "end_axis", -1);

  if (last < first)
    return ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT, "its end_axis is before its axis");
  return ocl_lower_flatten (layer->builder, x, first, last + 1);
}

static OclTensor *
build_reshape (OclCaffeLayer *layer, OclTensor *x)
{
  gint64 rank = x->shape.rank, axis = ocl_fields_get_int (layer->params, "axis", 0);
  gint64 n_axes = ocl_fields_get_int (layer->params, "num_axes", -1);
  gint64 first = axis < 0 ? rank + axis + 1 : axis, end = n_axes == -1 ? rank : first + n_axes;
  gint64 dims[2 * OCL_MAX_RANK];

  if (first < 0 || end < first || end > rank)
    return ocl_builder_fail (
        layer->builder, OCL_ERROR_FORMAT, "its axis and num_axes reach outside its input");

  gint64 count = first +
      ocl_fields_get_ints (
          ocl_fields_get_block (layer->params, "shape"), "dim", dims + first, OCL_MAX_RANK);
  /* A size of 0 copies the input's. */
  for (gint64 i = 0; i < MIN (count, rank); i++)
    if (i < first || dims[i] == 0)
      dims[i] = x->shape.dims[i];
  for (gint64 i = end; i < rank; i++)
    dims[count++] = x->shape.dims[i];
  return ocl_lower_reshape (layer->builder, x, dims, (gsize) count);
}

static OclTensor *
build_permute (OclCaffeLayer *layer, OclTensor *x)
{
  gint64 order[2 * OCL_MAX_RANK];
  guint given = ocl_fields_get_ints (layer->params, "order", order, OCL_MAX_RANK), count = given;

  /* The axes that it leaves out follow, in their order. */
  for (guint axis = 0; axis < x->shape.rank; axis++) {
    gboolean named = FALSE;
    for (guint i = 0; i < given; i++)
      named |= order[i] == axis;
    if (!named)
      order[count++] = axis;
  }
  return ocl_builder_transpose (layer->builder, x, order, count);
}

static OclTensor *
build_shuffle_channel (OclCaffeLayer *layer, OclTensor *x)
{
  gint groups = ocl_fields_get_int (layer->params, "group", 1);
  gint channels = ocl_caffe_layer_get_channels (layer);
  const gint *dims = x->shape.dims;

  if (x->shape.rank != 4 || groups < 1 || channels % groups != 0)
    return ocl_builder_fail (layer->builder, OCL_ERROR_FORMAT,
        "it needs a feature map whose channels (%d) divide into its %d groups", channels, groups);

  OclTensor *grouped = ocl_builder_reshape (layer->builder, x,
      &(OclShape){ 5, { dims[0], groups, channels / groups, dims[2], dims[3] } });
  grouped = ocl_builder_transpose (layer->builder, grouped, (gint64[]){ 0, 2, 1, 3, 4 }, 5);
  return ocl_builder_reshape (layer->builder, grouped, &x->shape);
}

static OclTensor *
build_tile (OclCaffeLayer *layer, OclTensor *x)
{
  return ocl_lower_tile (layer->builder, x, ocl_caffe_layer_get_axis (layer, "axis", 1),
      ocl_fields_get_int (layer->params, "tiles", 1));
}

const OclCaffeLayerType ocl_caffe_shape_layers[] = {
  { "Split", build_split, .max_tops = OCL_CAFFE_MANY },
  { "Concat", build_concat, "concat_param", "axis concat_dim", .max_bottoms = OCL_CAFFE_MANY },
  { "Slice", build_slice, "slice_param", "axis slice_dim slice_point", .max_tops = OCL_CAFFE_MANY },
  { "Crop", build_crop, "crop_param", "axis offset", .min_bottoms = 2, .max_bottoms = 2 },
  { "Flatten", build_flatten, "flatten_param", "axis end_axis" },
  { "Reshape", build_reshape, "reshape_param", "shape axis num_axes" },
  { "Permute", build_permute, "permute_param", "order" },
  { "ShuffleChannel", build_shuffle_channel, "shuffle_channel_param", "group" },
  { "Tile", build_tile, "tile_param", "axis tiles" },
  { NULL },
};
