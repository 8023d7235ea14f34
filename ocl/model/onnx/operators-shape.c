/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that only move values. */
#include "ocl/model/onnx/node.h"

static OclTensor *
build_reshape (OclOnnxNode *node, OclTensor *x)
{
  gint64 dims[OCL_MAX_RANK];
  guint rank = ocl_onnx_get_ints (node, NULL, 1, dims, OCL_MAX_RANK);

  for (guint i = 0; i < MIN (rank, x->shape.rank); i++)
    if (dims[i] == 0 && !ocl_onnx_get_int (node, "allowzero", 0))
      dims[i] = x->shape.dims[i];
  return ocl_lower_reshape (node->builder, x, dims, rank);
}

static OclTensor *
build_flatten (OclOnnxNode *node, OclTensor *x)
{
  gint64 given = ocl_onnx_get_int (node, "axis", 1);
  guint axis = given == x->shape.rank ? x->shape.rank : ocl_builder_axis (node->builder, x, given);
  OclShape shape = { 2, { 1, 1 } };

  for (guint i = 0; i < x->shape.rank; i++)
    shape.dims[i >= axis] *= x->shape.dims[i];
  return ocl_builder_reshape (node->builder, x, &shape);
}

static OclTensor *
build_squeeze (OclOnnxNode *node, OclTensor *x)
{
  gint64 axes[OCL_MAX_RANK];
  guint count = ocl_onnx_get_ints (node, "axes", 1, axes, OCL_MAX_RANK), mask = 0;

  for (guint i = 0; i < count; i++)
    mask |= 1u << ocl_builder_axis (node->builder, x, axes[i]);
  for (guint i = 0; count == 0 && i < x->shape.rank; i++)
    mask |= (guint) (x->shape.dims[i] == 1) << i;
  return ocl_lower_squeeze (node->builder, x, mask);
}

static OclTensor *
build_unsqueeze (OclOnnxNode *node, OclTensor *x)
{
  gint64 axes[OCL_MAX_RANK], dims[2 * OCL_MAX_RANK] = { 0 };
  guint count = ocl_onnx_get_ints (node, "axes", 1, axes, OCL_MAX_RANK);
  gint64 rank = x->shape.rank + count;

  for (guint i = 0; i < count; i++) {
    gint64 axis = axes[i] < 0 ? axes[i] + rank : axes[i];
    if (axis < 0 || axis >= rank || dims[axis] != 0)
      return ocl_builder_fail (
          node->builder, OCL_ERROR_FORMAT, "it cannot add an axis at %d", (gint) axes[i]);
    dims[axis] = 1;
  }
  for (gint64 i = 0, taken = 0; i < rank; i++)
    if (dims[i] == 0)
      dims[i] = x->shape.dims[taken++];
  return ocl_lower_reshape (node->builder, x, dims, (gsize) rank);
}

static OclTensor *
build_transpose (OclOnnxNode *node, OclTensor *x)
{
  gint64 order[OCL_MAX_RANK];
  guint rank = ocl_onnx_get_ints (node, "perm", OCL_ONNX_NO_INPUT, order, OCL_MAX_RANK);

  if (rank == 0)
    for (; rank < x->shape.rank; rank++)
      order[rank] = x->shape.rank - 1 - rank;
  return ocl_builder_transpose (node->builder, x, order, rank);
}

static OclTensor *
build_concat (OclOnnxNode *node, OclTensor *x)
{
  g_autofree OclTensor **parts = g_new (OclTensor *, node->n_inputs);
  guint count = 0;

  for (guint i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL)
      parts[count++] = node->inputs[i];
  if (count == 0)
    return NULL;
  return ocl_builder_concat (node->builder, parts, count, ocl_onnx_get_int (node, "axis", 1));
}

static OclTensor *
build_split (OclOnnxNode *node, OclTensor *x)
{
  guint axis = ocl_builder_axis (node->builder, x, ocl_onnx_get_int (node, "axis", 0));
  g_autofree gint64 *sizes = g_new (gint64, node->n_outputs);
  guint n_sizes = ocl_onnx_get_ints (node, "split", 1, sizes, node->n_outputs);
  gint64 size = x->shape.dims[axis], start = 0;
  gint64 share = (size + node->n_outputs - 1) / node->n_outputs;

  for (guint i = 0; i < node->n_outputs && start >= 0; i++) {
    gint64 count = i < n_sizes ? sizes[i] : MIN (share, size - start);
    if (count > 0)
      node->outputs[i] = ocl_builder_slice (node->builder, x, axis, (gint) start, (gint) count, 1);
    start = count >= 0 && start + count <= size ? start + count : -1;
  }
  if (start != size)
    return ocl_builder_fail (
        node->builder, OCL_ERROR_FORMAT, "its parts do not add up to the axis of %d", (gint) size);
  return node->outputs[0];
}

/* Slices as Python does; NULL if nothing is left. */
static OclTensor *
slice_axis (OclBuilder *builder, OclTensor *x, guint axis, gint64 start, gint64 end, gint64 step)
{
  gint64 size = x->shape.dims[axis], backwards = step < 0;

  if (step == 0)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its step is 0");

  start = CLAMP (start < 0 ? start + size : start, 0, size - backwards);
  end = CLAMP (end < 0 ? end + size : end, -backwards, size - backwards);

  gint64 count = (end - start + step + (backwards ? 1 : -1)) / step;
  if (count <= 0)
    return NULL;
  return ocl_builder_slice (builder, x, axis, (gint) start, (gint) count, (gint) step);
}

static OclTensor *
build_slice (OclOnnxNode *node, OclTensor *x)
{
  gint64 starts[OCL_MAX_RANK], ends[OCL_MAX_RANK], axes[OCL_MAX_RANK], steps[OCL_MAX_RANK];

  for (guint i = 0; i < OCL_MAX_RANK; i++) {
    axes[i] = i;
    steps[i] = 1;
  }

  guint count = ocl_onnx_get_ints (node, "starts", 1, starts, OCL_MAX_RANK);
  if (ocl_onnx_get_ints (node, "ends", 2, ends, OCL_MAX_RANK) != count)
    return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "it needs as many ends as starts");
  ocl_onnx_get_ints (node, "axes", 3, axes, count);
  ocl_onnx_get_ints (node, NULL, 4, steps, count);

  for (guint i = 0; i < count && x != NULL; i++)
    x = slice_axis (node->builder, x, ocl_builder_axis (node->builder, x, axes[i]), starts[i],
        ends[i], steps[i]);
  return x;
}

static gint
get_index (OclBuilder *builder, gfloat value, gint size)
{
  gint64 index = ocl_onnx_to_int (value);

  if (index >= -size && index < size)
    return (gint) (index < 0 ? index + size : index);
  ocl_builder_fail (
      builder, OCL_ERROR_FORMAT, "its index %d is outside an axis of %d", (gint) index, size);
  return 0;
}

/* Each run of evenly spaced indices is one slice. */
static OclTensor *
gather_by_slices (OclBuilder *builder, OclTensor *x, guint axis, const gfloat *indices, gsize count)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new ();
  gint size = x->shape.dims[axis];

  for (gsize i = 0, length; i < count && builder->error == NULL; i += length) {
    gint first = get_index (builder, indices[i], size);
    gint step = i + 1 < count ? get_index (builder, indices[i + 1], size) - first : 0;

    for (length = 1; step != 0 && i + length < count; length++)
      if (get_index (builder, indices[i + length], size) != first + (gint) length * step)
        break;
    g_ptr_array_add (parts, ocl_builder_slice (builder, x, axis, first, (gint) length, step));
  }
  if (builder->error != NULL)
    return NULL;
  return ocl_builder_concat (builder, (OclTensor **) parts->pdata, parts->len, axis);
}

static OclTensor *
build_gather (OclOnnxNode *node, OclTensor *x)
{
  guint axis = ocl_builder_axis (node->builder, x, ocl_onnx_get_int (node, "axis", 0));
  gsize count, rank = 0;
  const gfloat *indices = ocl_onnx_get_constant (node, 1, &count);
  gint64 dims[2 * OCL_MAX_RANK];
  OclShape shape;

  if (indices == NULL || node->builder->error != NULL)
    return NULL;

  for (guint i = 0; i < x->shape.rank; i++) {
    const OclShape *picked = &node->inputs[1]->shape;
    for (guint k = 0; k < (i == axis ? picked->rank : 1); k++)
      dims[rank++] = i == axis ? picked->dims[k] : x->shape.dims[i];
  }
  if (!ocl_shape_init (&shape, dims, rank, &node->builder->error))
    return NULL;
  return ocl_builder_reshape (
      node->builder, gather_by_slices (node->builder, x, axis, indices, count), &shape);
}

enum
{
  PAD_CONSTANT,
  PAD_REFLECT,
  PAD_EDGE,
  PAD_WRAP,
};

/* The @width values that pad one end of @axis with the tensor's own. */
static OclTensor *
make_border (OclBuilder *builder, OclTensor *x, guint axis, gint mode, gint width, gboolean at_end)
{
  gint size = x->shape.dims[axis];

  if (mode == PAD_REFLECT)
    return ocl_builder_slice (builder, x, axis, at_end ? size - 2 : width, width, -1);
  if (mode == PAD_WRAP)
    return ocl_builder_slice (builder, x, axis, at_end ? 0 : size - width, width, 1);
  return ocl_lower_tile (
      builder, ocl_builder_slice (builder, x, axis, at_end ? size - 1 : 0, 1, 1), axis, width);
}

static OclTensor *
add_borders (OclBuilder *builder, OclTensor *x, guint axis, gint mode, gint before, gint after)
{
  OclTensor *parts[3];
  guint count = 0;

  if (before > 0)
    parts[count++] = make_border (builder, x, axis, mode, before, FALSE);
  parts[count++] = x;
  if (after > 0)
    parts[count++] = make_border (builder, x, axis, mode, after, TRUE);
  return ocl_builder_concat (builder, parts, count, axis);
}

static OclTensor *
build_pad (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  gint mode = ocl_onnx_get_choice (node, "mode", "constant reflect edge wrap");
  OclOperation pad = { .op = OCL_OP_PAD, .pad.value = ocl_onnx_get_scalar (node, "value", 2, 0) };
  gint64 pads[2 * OCL_MAX_RANK], axes[OCL_MAX_RANK];
  guint n_axes = ocl_onnx_get_ints (node, NULL, 3, axes, OCL_MAX_RANK);
  gboolean grows = FALSE;

  if (n_axes == 0)
    for (; n_axes < x->shape.rank; n_axes++)
      axes[n_axes] = n_axes;
  if (ocl_onnx_get_ints (node, "pads", 1, pads, G_N_ELEMENTS (pads)) != 2 * n_axes)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "it needs %u pads", 2 * n_axes);

  for (guint i = 0; i < n_axes && x != NULL; i++) {
    guint axis = ocl_builder_axis (builder, x, axes[i]);
    gint64 before = pads[i], after = pads[n_axes + i];
    gint64 kept = x->shape.dims[axis] + MIN (before, 0) + MIN (after, 0);

    /* A negative pad crops. */
    x = ocl_builder_slice (builder, x, axis, (gint) -MIN (before, 0), (gint) MAX (kept, 0), 1);
    pad.pad.before[axis] = (gint) MAX (before, 0);
    pad.pad.after[axis] = (gint) MAX (after, 0);
    grows |= before > 0 || after > 0;
    if (mode != PAD_CONSTANT && x != NULL)
      x = add_borders (builder, x, axis, mode, pad.pad.before[axis], pad.pad.after[axis]);
  }
  return mode == PAD_CONSTANT && grows ? ocl_builder_add (builder, &pad, &x, 1) : x;
}

static OclTensor *
build_tile (OclOnnxNode *node, OclTensor *x)
{
  gint64 repeats[OCL_MAX_RANK];
  guint count = ocl_onnx_get_ints (node, NULL, 1, repeats, x->shape.rank);

  for (guint axis = 0; axis < count; axis++)
    x = ocl_lower_tile (node->builder, x, axis, repeats[axis]);
  return x;
}

static OclTensor *
build_expand (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  gint64 dims[OCL_MAX_RANK];
  guint rank = ocl_onnx_get_ints (node, NULL, 1, dims, OCL_MAX_RANK);
  OclShape shape;

  if (builder->error != NULL || !ocl_shape_init (&shape, dims, rank, &builder->error))
    return NULL;
  if (!ocl_shape_broadcast (&x->shape, &shape, &shape))
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its input does not match its shape");

  while (x != NULL && x->shape.rank < shape.rank)
    x = ocl_lower_flatten (builder, x, 0, 0);
  for (guint axis = 0; x != NULL && axis < shape.rank; axis++)
    x = ocl_lower_tile (builder, x, axis, shape.dims[axis] / x->shape.dims[axis]);
  return x;
}

static OclTensor *
build_space_to_depth (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  gint64 block = ocl_onnx_get_int (node, "blocksize", 0);
  const gint *in = x->shape.dims;

  if (x->shape.rank != 4 || block < 1 || in[2] % block != 0 || in[3] % block != 0)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "it needs a feature map that divides into blocks of %d", (gint) block);

  gint64 height = in[2] / block, width = in[3] / block;
  x = ocl_lower_reshape (builder, x, (gint64[]){ in[0], in[1], height, block, width, block }, 6);
  x = ocl_builder_transpose (builder, x, (gint64[]){ 0, 3, 5, 1, 2, 4 }, 6);
  return ocl_lower_flatten (builder, x, 1, 4);
}

const OclOnnxOperator ocl_onnx_shape_operators[] = {
  { "Reshape", build_reshape, 1, "allowzero" },
  { "Flatten", build_flatten, 1, "axis" },
  { "Squeeze", build_squeeze, 1, "axes" },
  { "Unsqueeze", build_unsqueeze, 1, "axes" },
  { "Transpose", build_transpose, 1, "perm" },
  { "Concat", build_concat, 0, "axis" },
  { "Split", build_split, 1, "axis split num_outputs" },
  { "Slice", build_slice, 1, "starts ends axes" },
  { "Gather", build_gather, 1, "axis" },
  { "Pad", build_pad, 1, "mode pads value" },
  { "Tile", build_tile, 2 },
  { "Expand", build_expand, 1 },
  { "SpaceToDepth", build_space_to_depth, 1, "blocksize" },
  { NULL },
};
