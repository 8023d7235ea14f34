/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that pick, place and rank values by index, and its running sum. */
#include "ocl/model/onnx/node.h"

/* Up to this many slices are cheaper than a gather, as a single one costs nothing. */
#define MAX_SLICES 4

static guint
get_axis (OclOnnxNode *node, const OclTensor *x, gint fallback)
{
  return ocl_builder_axis (node->builder, x, ocl_onnx_get_int (node, "axis", fallback));
}

static OclTensor *
reshape (OclBuilder *builder, OclTensor *x, const gint64 *dims, gsize rank)
{
  OclShape shape;

  if (builder->error != NULL || !ocl_shape_init (&shape, dims, rank, &builder->error))
    return NULL;
  return ocl_builder_reshape (builder, x, &shape);
}

/* Appends the axes of @shape from @first up to @end to the @rank that @dims has, and counts them.
 */
static gsize
append_axes (gint64 *dims, gsize rank, const OclShape *shape, guint first, guint end)
{
  for (guint i = first; i < end; i++)
    dims[rank++] = shape->dims[i];
  return rank;
}

static gint
multiply_axes (const OclShape *shape, guint first, guint end)
{
  gint count = 1;

  for (guint i = first; i < end; i++)
    count *= shape->dims[i];
  return count;
}

static gint
to_index (gfloat value, gint size)
{
  gint index = (gint) ocl_onnx_to_int (value);

  return index < 0 ? index + size : index;
}

/* A slice that is one part of a short concatenation is that part, so that reordering the parts only
 * gives another concatenation. */
static OclTensor *
take_run (OclBuilder *builder, OclTensor *x, guint axis, gint first, gint length, gint step)
{
  const OclNode *node = x->producer;
  gboolean has_parts = node != NULL && node->operation.op == OCL_OP_CONCAT &&
      node->operation.concat.axis == axis && node->n_inputs <= MAX_SLICES;
  gint start = 0;

  for (guint i = 0; has_parts && step == 1 && i < node->n_inputs; i++) {
    if (start == first && node->inputs[i]->shape.dims[axis] == length)
      return node->inputs[i];
    start += node->inputs[i]->shape.dims[axis];
  }
  return ocl_builder_slice (builder, x, axis, first, length, step);
}

/* Each run of evenly spaced indices is one slice. NULL if there are too many. */
static OclTensor *
gather_by_slices (OclBuilder *builder, OclTensor *x, guint axis, const OclTensor *constant)
{
  const gfloat *indices = g_bytes_get_data (constant->data, NULL);
  gsize count = ocl_shape_get_count (&constant->shape);
  gint size = x->shape.dims[axis];
  OclTensor *parts[MAX_SLICES];
  guint n_parts = 0;

  for (gsize i = 0, length; i < count; i += length) {
    gint first = to_index (indices[i], size);
    gint step = i + 1 < count ? to_index (indices[i + 1], size) - first : 0;

    if (n_parts == (x->data != NULL ? 1 : MAX_SLICES))
      return NULL;
    for (length = 1; step != 0 && i + length < count; length++)
      if (to_index (indices[i + length], size) != first + (gint) length * step)
        break;
    parts[n_parts++] = take_run (builder, x, axis, first, (gint) length, step);
  }
  return n_parts > 0 ? ocl_builder_concat (builder, parts, n_parts, axis) : NULL;
}

static OclTensor *
build_gather (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *indices = ocl_onnx_get_input (node, 1);
  guint axis = get_axis (node, x, 0);
  gint64 dims[2 * OCL_MAX_RANK];

  if (indices == NULL)
    return NULL;
  ocl_onnx_check_indices (node, indices, x->shape.dims[axis]);
  if (builder->error != NULL)
    return NULL;

  gsize rank = append_axes (dims, 0, &x->shape, 0, axis);
  rank = append_axes (dims, rank, &indices->shape, 0, indices->shape.rank);
  rank = append_axes (dims, rank, &x->shape, axis + 1, x->shape.rank);

  OclTensor *result = indices->data != NULL ? gather_by_slices (builder, x, axis, indices) : NULL;
  if (result == NULL) {
    OclShape line = { x->shape.rank, { 1, 1, 1, 1, 1, 1 } };

    line.dims[axis] = (gint) ocl_shape_get_count (&indices->shape);
    result = ocl_builder_gather (
        builder, x, axis, ocl_builder_reshape (builder, indices, &line), NULL, 1);
  }
  return reshape (builder, result, dims, rank);
}

/* The part of @x that @indices cover along the axes other than @axis. */
static OclTensor *
crop_to_indices (OclOnnxNode *node, OclTensor *x, guint axis, const OclTensor *indices)
{
  if (indices->shape.rank != x->shape.rank)
    return ocl_builder_fail (
        node->builder, OCL_ERROR_FORMAT, "its indices need %u axes", x->shape.rank);

  ocl_onnx_check_indices (node, indices, x->shape.dims[axis]);
  for (guint i = 0; i < indices->shape.rank; i++)
    if (i != axis)
      x = ocl_builder_slice (node->builder, x, i, 0, indices->shape.dims[i], 1);
  return x;
}

static OclTensor *
build_gather_elements (OclOnnxNode *node, OclTensor *x)
{
  guint axis = get_axis (node, x, 0);

  return ocl_builder_gather (node->builder, crop_to_indices (node, x, axis, node->inputs[1]), axis,
      node->inputs[1], NULL, 1);
}

/* The length of the tuples in input 1, which index the axes of @x from @first on; 0 on error. */
static guint
get_tuple_length (OclOnnxNode *node, const OclTensor *x, gint64 first)
{
  const OclShape *shape = &node->inputs[1]->shape;

  if (first >= 0 && first < shape->rank && first + shape->dims[shape->rank - 1] <= x->shape.rank)
    return (guint) shape->dims[shape->rank - 1];
  ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its indices do not match its input");
  return 0;
}

/* Turns each tuple into one index into those @length axes, flattened. The last axis stays. */
static OclTensor *
flatten_tuples (OclOnnxNode *node, const OclTensor *x, guint first, guint length)
{
  OclBuilder *builder = node->builder;
  OclTensor *tuples = node->inputs[1], *zero = ocl_builder_scalar (builder, 0), *flat = NULL;

  for (guint i = 0; i < length; i++) {
    OclTensor *index = ocl_builder_slice (builder, tuples, tuples->shape.rank - 1, (gint) i, 1, 1);
    gint size = x->shape.dims[first + i];

    ocl_onnx_check_indices (node, index, size);
    if (flat == NULL) {
      flat = index; /* negative, it counts from the end of the flattened axes too */
      continue;
    }
    index = ocl_builder_binary (builder, OCL_BINARY_ADD, index,
        ocl_lower_affine (
            builder, ocl_builder_binary (builder, OCL_BINARY_LESS, index, zero), (gfloat) size, 0));
    flat = ocl_builder_binary (
        builder, OCL_BINARY_ADD, ocl_lower_affine (builder, flat, (gfloat) size, 0), index);
  }
  return flat;
}

static OclTensor *
build_gather_nd (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  const OclShape *in = &x->shape, *tuples = &node->inputs[1]->shape;
  gint64 n_batch = ocl_onnx_get_int (node, "batch_dims", 0), dims[2 * OCL_MAX_RANK];
  guint length = get_tuple_length (node, x, n_batch);

  if (length == 0)
    return NULL;

  guint first = (guint) n_batch, end = first + length;
  OclShape rows = { 3,
    { multiply_axes (in, 0, first), multiply_axes (in, first, end),
        multiply_axes (in, end, in->rank) } };
  OclShape picks = { 3,
    { multiply_axes (tuples, 0, first), multiply_axes (tuples, first, tuples->rank - 1), 1 } };
  OclTensor *indices =
      ocl_builder_reshape (builder, flatten_tuples (node, x, first, length), &picks);
  gsize rank = append_axes (dims, 0, tuples, 0, tuples->rank - 1);

  x = ocl_builder_gather (builder, ocl_builder_reshape (builder, x, &rows), 1, indices, NULL, 1);
  return reshape (builder, x, dims, append_axes (dims, rank, in, end, in->rank));
}

/* The choices of a reduction are those of OclScatter, and then this. */
#define SCATTER_MEAN (OCL_SCATTER_MIN + 1)

static gint
get_reduction (OclOnnxNode *node)
{
  return ocl_onnx_get_choice (node, "reduction", "none add mul max min mean");
}

static OclTensor *
scatter (OclOnnxNode *node, OclTensor *x, guint axis, OclTensor *indices, OclTensor *updates)
{
  OclBuilder *builder = node->builder;
  gint reduction = get_reduction (node);
  OclOperation operation = { .op = OCL_OP_SCATTER,
    .scatter = { axis, reduction == SCATTER_MEAN ? OCL_SCATTER_ADD : (OclScatter) reduction } };
  OclTensor *result =
      ocl_builder_add (builder, &operation, (OclTensor *[]){ x, indices, updates }, 3);

  if (reduction != SCATTER_MEAN || result == NULL)
    return result;

  OclTensor *one = ocl_builder_scalar (builder, 1);
  OclTensor *ones[] = { ocl_builder_expand (builder, one, &x->shape), indices,
    ocl_builder_expand (builder, one, &updates->shape) };
  result = ocl_builder_binary (
      builder, OCL_BINARY_DIV, result, ocl_builder_add (builder, &operation, ones, 3));
  return ocl_onnx_type_is_integer (node->type)
      ? ocl_builder_unary (builder, OCL_UNARY_FLOOR, result, 0, 0)
      : result;
}

/* Assigning to a slice is exported as a scatter with constant indices. Each row then has a known
 * source, so all rows can be gathered at once, from the old ones followed by the updates. */
static OclTensor *
replace_rows (OclOnnxNode *node, OclTensor *rows, OclTensor *indices, OclTensor *updates)
{
  OclBuilder *builder = node->builder;
  gint n_rows = rows->shape.dims[0];
  OclTensor *sources = scatter (node, ocl_lower_count (builder, 2, 0, n_rows), 0, indices,
      ocl_lower_affine (
          builder, ocl_lower_count (builder, 2, 0, updates->shape.dims[0]), 1, (gfloat) n_rows));

  return ocl_builder_gather (builder,
      ocl_builder_concat (builder, (OclTensor *[]){ rows, updates }, 2, 0), 0, sources, NULL, 1);
}

static OclTensor *
build_scatter_nd (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  const OclShape *in = &x->shape, *tuples = &node->inputs[1]->shape;
  guint length = get_tuple_length (node, x, 0);

  if (length == 0)
    return NULL;

  gint64 count = multiply_axes (tuples, 0, tuples->rank - 1);
  gint64 width = multiply_axes (in, length, in->rank);
  OclTensor *indices =
      reshape (builder, flatten_tuples (node, x, 0, length), (gint64[]){ count, 1 }, 2);
  OclTensor *updates = reshape (builder, node->inputs[2], (gint64[]){ count, width }, 2);
  OclTensor *rows = reshape (builder, x, (gint64[]){ multiply_axes (in, 0, length), width }, 2);

  if (builder->error == NULL && indices->data != NULL &&
      get_reduction (node) == OCL_SCATTER_REPLACE && (rows->data == NULL || updates->data == NULL))
    rows = replace_rows (node, rows, indices, updates);
  else
    rows = scatter (node, rows, 0, indices, updates);
  return ocl_builder_reshape (builder, rows, in);
}

static OclTensor *
build_scatter_elements (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axis = get_axis (node, x, 0);
  OclTensor *indices = node->inputs[1];
  OclTensor *result =
      scatter (node, crop_to_indices (node, x, axis, indices), axis, indices, node->inputs[2]);

  /* What the indices do not cover is put back, one axis at a time. */
  for (guint i = 0; result != NULL && i < x->shape.rank; i++) {
    gint covered = result->shape.dims[i], left = x->shape.dims[i] - covered;
    if (left <= 0)
      continue;

    OclTensor *rest = ocl_builder_slice (builder, x, i, covered, left, 1);
    for (guint k = i + 1; k < x->shape.rank; k++)
      rest = ocl_builder_slice (builder, rest, k, 0, result->shape.dims[k], 1);
    result = ocl_builder_concat (builder, (OclTensor *[]){ result, rest }, 2, i);
  }
  return result;
}

static OclTensor *
rank_values (OclBuilder *builder, OclTensor *x, guint axis, gint count, gboolean largest)
{
  OclOperation operation = { .op = OCL_OP_TOP_K, .top_k = { axis, count } };

  x = ocl_lower_affine (builder, x, largest ? 1 : -1, 0);
  return ocl_builder_add (builder, &operation, &x, 1);
}

static OclTensor *
reverse (OclBuilder *builder, OclTensor *x, guint axis)
{
  if (builder->error != NULL)
    return NULL;
  return ocl_builder_slice (builder, x, axis, x->shape.dims[axis] - 1, x->shape.dims[axis], -1);
}

static OclTensor *
build_top_k (OclOnnxNode *node, OclTensor *x)
{
  guint axis = get_axis (node, x, -1);
  gint64 count = ocl_onnx_get_int (node, "k", 0);

  ocl_onnx_get_ints (node, NULL, 1, &count, 1);
  OclTensor *indices = rank_values (
      node->builder, x, axis, (gint) count, ocl_onnx_get_int (node, "largest", 1) != 0);
  if (node->n_outputs > 1) {
    node->outputs[1] = indices;
    node->output_traits[1].type = OCL_ONNX_TYPE_INT64;
  }
  return ocl_builder_gather (node->builder, x, axis, indices, NULL, 1);
}

/* The variant is whether it seeks the largest. */
static OclTensor *
build_arg_extreme (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axis = get_axis (node, x, 0);
  gboolean from_end = ocl_onnx_get_int (node, "select_last_index", 0) != 0;
  OclTensor *index =
      rank_values (builder, from_end ? reverse (builder, x, axis) : x, axis, 1, node->variant);

  node->type = OCL_ONNX_TYPE_INT64;
  if (from_end)
    index = ocl_lower_affine (builder, index, -1, (gfloat) (x->shape.dims[axis] - 1));
  if (ocl_onnx_get_int (node, "keepdims", 1))
    return index;
  return ocl_lower_squeeze (builder, index, 1u << axis);
}

static OclTensor *
build_cumsum (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint axis =
      ocl_builder_axis (builder, x, ocl_onnx_to_int (ocl_onnx_get_scalar (node, NULL, 1, 0)));
  gboolean backwards = ocl_onnx_get_int (node, "reverse", 0) != 0;
  gint length = x->shape.dims[axis];

  if (backwards)
    x = reverse (builder, x, axis);
  if (ocl_onnx_get_int (node, "exclusive", 0)) {
    OclOperation shift = { .op = OCL_OP_PAD };

    shift.pad.before[axis] = 1;
    x = ocl_builder_slice (builder, ocl_builder_add (builder, &shift, &x, 1), axis, 0, length, 1);
  }
  x = ocl_builder_add (builder, &(OclOperation){ .op = OCL_OP_CUMSUM, .cumsum = { axis } }, &x, 1);
  return backwards ? reverse (builder, x, axis) : x;
}

static OclTensor *
build_trilu (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  guint columns = ocl_builder_axis (builder, x, -1), rows = ocl_builder_axis (builder, x, -2);
  OclTensor *diagonal =
      ocl_lower_affine (builder, ocl_lower_count (builder, 2, 0, x->shape.dims[rows]), 1,
          ocl_onnx_get_scalar (node, NULL, 1, 0));
  OclTensor *column = ocl_lower_count (builder, 2, 1, x->shape.dims[columns]);
  OclTensor *kept = ocl_onnx_get_int (node, "upper", 1)
      ? ocl_builder_binary (builder, OCL_BINARY_LESS_EQUAL, diagonal, column)
      : ocl_builder_binary (builder, OCL_BINARY_LESS_EQUAL, column, diagonal);

  return ocl_builder_select (builder, kept, x, ocl_builder_scalar (builder, 0));
}

#define ARG_ATTRIBUTES "axis keepdims select_last_index"

const OclOnnxOperator ocl_onnx_indexing_operators[] = {
  { "Gather", build_gather, 1, "axis", .reach = OCL_ONNX_MOVES_LEVELS },
  { "GatherElements", build_gather_elements, 2, "axis" },
  { "GatherND", build_gather_nd, 2, "batch_dims" },
  { "ScatterND", build_scatter_nd, 3, "reduction" },
  { "ScatterElements", build_scatter_elements, 3, "axis reduction" },
  { "TopK", build_top_k, 1, "axis k largest sorted" },
  { "ArgMax", build_arg_extreme, 1, ARG_ATTRIBUTES, TRUE },
  { "ArgMin", build_arg_extreme, 1, ARG_ATTRIBUTES, FALSE },
  { "CumSum", build_cumsum, 2, "exclusive reverse" },
  { "Trilu", build_trilu, 1, "upper" },
  { NULL },
};
