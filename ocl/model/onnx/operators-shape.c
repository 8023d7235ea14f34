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
    node->output_traits[i].type = node->type;
    if (count > 0)
      node->outputs[i] = ocl_builder_slice (node->builder, x, axis, (gint) start, (gint) count, 1);
    start = count >= 0 && start + count <= size ? start + count : -1;
  }
  if (start != size)
    return ocl_builder_fail (
        node->builder, OCL_ERROR_FORMAT, "its parts do not add up to the axis of %d", (gint) size);
  return node->outputs[0];
}

/* PyTorch writes split() and chunk() as a sequence where their sizes are computed. */
static OclTensor *
build_split_to_sequence (OclOnnxNode *node, OclTensor *x)
{
  OclOnnxTraits *traits = &node->output_traits[0];
  gsize count;

  traits->sequence.is_split = TRUE;
  traits->sequence.axis = ocl_builder_axis (node->builder, x, ocl_onnx_get_int (node, "axis", 0));
  if (ocl_onnx_get_constant (node, 1, &count) != NULL)
    traits->sequence.sizes = node->inputs[1];
  traits->sequence.keeps_axis = count > 0 || ocl_onnx_get_int (node, "keepdims", 1);
  return x;
}

static OclTensor *
build_sequence_at (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  const OclOnnxTraits *traits = &node->input_traits[0];
  const OclTensor *sizes = traits->sequence.sizes;
  const gfloat *values = sizes != NULL ? g_bytes_get_data (sizes->data, NULL) : NULL;
  gboolean is_listed = values != NULL && sizes->shape.rank > 0;
  guint axis = traits->sequence.axis;
  gint64 length = x->shape.dims[axis],
         size = values != NULL ? MAX (ocl_onnx_to_int (values[0]), 1) : 1;
  gint64 count = is_listed ? sizes->shape.dims[0] : (length + size - 1) / size;
  gint64 index = ocl_onnx_to_int (ocl_onnx_get_scalar (node, NULL, 1, 0));

  if (!traits->sequence.is_split || index < -count || index >= count)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its input has no part %d", (gint) index);

  index += index < 0 ? count : 0;
  gint64 start = is_listed ? 0 : index * size;
  if (is_listed && ocl_builder_spend (builder, (guint64) index)) {
    for (gint64 i = 0; i < index; i++)
      start += MAX (ocl_onnx_to_int (values[i]), 0);
    size = ocl_onnx_to_int (values[index]);
  }

  start = MIN (start, length);
  x = ocl_builder_slice (builder, x, axis, (gint) start, (gint) MIN (size, length - start), 1);
  return traits->sequence.keeps_axis ? x : ocl_lower_squeeze (builder, x, 1u << axis);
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
  return ocl_builder_expand (builder, x, &shape);
}

static gboolean
has_channels_outermost (OclOnnxNode *node)
{
  return ocl_onnx_get_choice (node, "mode", "DCR CRD") == 1;
}

/* Blocks of 2 as YOLO's Focus layer writes them, which a convolution can take in. */
static OclTensor *
join_quarters (OclBuilder *builder, OclTensor *x)
{
  OclTensor *parts[4];

  for (gint i = 0; i < 4; i++) {
    OclTensor *rows = ocl_builder_slice (builder, x, 2, i / 2, x->shape.dims[2] / 2, 2);
    parts[i] = ocl_builder_slice (builder, rows, 3, i % 2, x->shape.dims[3] / 2, 2);
  }
  return ocl_builder_concat (builder, parts, 4, 1);
}

static OclTensor *
build_space_to_depth (OclOnnxNode *node, OclTensor *x)
{
  static const gint64 orders[][6] = { { 0, 3, 5, 1, 2, 4 }, { 0, 1, 3, 5, 2, 4 } };
  OclBuilder *builder = node->builder;
  gint64 block = ocl_onnx_get_int (node, "blocksize", 0);
  const gint *in = x->shape.dims;

  if (x->shape.rank != 4 || block < 1 || in[2] % block != 0 || in[3] % block != 0)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "it needs a feature map that divides into blocks of %d", (gint) block);

  if (block == 2 && !has_channels_outermost (node))
    return join_quarters (builder, x);

  gint64 height = in[2] / block, width = in[3] / block;
  x = ocl_lower_reshape (builder, x, (gint64[]){ in[0], in[1], height, block, width, block }, 6);
  x = ocl_builder_transpose (builder, x, orders[has_channels_outermost (node)], 6);
  return ocl_lower_flatten (builder, x, 1, 4);
}

static OclTensor *
build_depth_to_space (OclOnnxNode *node, OclTensor *x)
{
  gint64 block = ocl_onnx_get_int (node, "blocksize", 0);

  if (x->shape.rank != 4 || block < 1 || x->shape.dims[1] % (block * block) != 0)
    return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT,
        "it needs a feature map whose channels divide into blocks of %d", (gint) block);
  return ocl_lower_depth_to_space (
      node->builder, x, (gint) block, (gint) block, has_channels_outermost (node));
}

#define MOVES OCL_ONNX_MOVES_LEVELS

const OclOnnxOperator ocl_onnx_shape_operators[] = {
  { "Reshape", build_reshape, 1, "allowzero", .reach = MOVES },
  { "Flatten", build_flatten, 1, "axis", .reach = MOVES },
  { "Squeeze", build_squeeze, 1, "axes", .reach = MOVES },
  { "Unsqueeze", build_unsqueeze, 1, "axes", .reach = MOVES },
  { "Transpose", build_transpose, 1, "perm", .reach = MOVES },
  { "Concat", build_concat, 0, "axis" },
  { "Split", build_split, 1, "axis split num_outputs", .reach = MOVES },
  { "SplitToSequence", build_split_to_sequence, 1, "axis keepdims" },
  { "SequenceAt", build_sequence_at, 2 },
  { "Slice", build_slice, 1, "starts ends axes", .reach = MOVES },
  { "Pad", build_pad, 1, "mode pads value" },
  { "Tile", build_tile, 2, .reach = MOVES },
  { "Expand", build_expand, 1, .reach = MOVES },
  { "SpaceToDepth", build_space_to_depth, 1, "blocksize mode", .reach = MOVES },
  { "DepthToSpace", build_depth_to_space, 1, "blocksize mode", .reach = MOVES },
  { NULL },
};
