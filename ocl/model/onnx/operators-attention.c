/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's Attention and RotaryEmbedding, written out as exporters write them for older opsets, so
 * that one set of patterns fuses both. */
#include "ocl/model/onnx/node.h"

#include <math.h>

enum
{
  INPUT_MASK = 3,
  INPUT_PAST_KEYS,
  INPUT_PAST_VALUES,
  INPUT_KEY_COUNTS,
};

static OclTensor *
swap_heads_and_tokens (OclBuilder *builder, OclTensor *x)
{
  return ocl_builder_transpose (builder, x, (gint64[]){ 0, 2, 1, 3 }, 4);
}

/* @x as [batch, heads, tokens, depth]. With three axes, the attribute @name counts its heads. */
static OclTensor *
split_heads (OclOnnxNode *node, OclTensor *x, const gchar *name)
{
  gint64 dims[] = { x->shape.dims[0], x->shape.dims[1], ocl_onnx_get_int (node, name, 0), -1 };

  if (x->shape.rank == 4)
    return x;
  if (x->shape.rank != 3 || dims[2] < 1)
    return ocl_builder_fail (
        node->builder, OCL_ERROR_FORMAT, "its inputs need four axes, or three and %s", name);
  return swap_heads_and_tokens (node->builder, ocl_lower_reshape (node->builder, x, dims, 4));
}

static OclTensor *
join_heads (OclOnnxNode *node, OclTensor *x)
{
  if (node->inputs[0]->shape.rank == 4)
    return x;
  return ocl_lower_flatten (node->builder, swap_heads_and_tokens (node->builder, x), 2, 4);
}

/* The keys or the values: input @index after the past ones, which is also output @index. Each head
 * is then repeated for the queries' heads that share it. */
static OclTensor *
get_memory (OclOnnxNode *node, guint index, const OclTensor *queries)
{
  OclBuilder *builder = node->builder;
  OclTensor *past = ocl_onnx_get_input (node, INPUT_PAST_KEYS + index - 1);
  OclTensor *x = split_heads (node, node->inputs[index], "kv_num_heads");

  if (past != NULL)
    x = ocl_builder_concat (builder, (OclTensor *[]){ past, x }, 2, 2);
  if (index < node->n_outputs)
    node->outputs[index] = x;
  if (builder->error != NULL)
    return NULL;

  gint sharers = queries->shape.dims[1] / x->shape.dims[1];
  if (sharers <= 1)
    return x;
  x = ocl_lower_tile (builder, ocl_lower_flatten (builder, x, 2, 2), 2, sharers);
  return ocl_lower_flatten (builder, x, 1, 3);
}

/* Adds to @bias, which may be NULL, minus infinity where @visible is 0. */
static OclTensor *
hide (OclBuilder *builder, OclTensor *bias, OclTensor *visible)
{
  return ocl_builder_select (builder, visible,
      bias != NULL ? bias : ocl_builder_scalar (builder, 0),
      ocl_builder_scalar (builder, -INFINITY));
}

/* The mask as a term of the scores, or NULL. Keys that it does not reach are hidden. */
static OclTensor *
read_mask (OclOnnxNode *node, gint n_keys)
{
  OclTensor *mask = ocl_onnx_get_input (node, INPUT_MASK);
  OclOperation pad = { .op = OCL_OP_PAD, .pad.value = -INFINITY };

  if (mask != NULL && node->input_traits[INPUT_MASK].type == OCL_ONNX_TYPE_BOOL)
    mask = hide (node->builder, NULL, mask);
  if (mask == NULL || mask->shape.rank == 0 || node->opset < 24 ||
      mask->shape.dims[mask->shape.rank - 1] >= n_keys)
    return mask;

  pad.pad.after[mask->shape.rank - 1] = n_keys - mask->shape.dims[mask->shape.rank - 1];
  return ocl_builder_add (node->builder, &pad, &mask, 1);
}

/* All that hides keys from queries, as one term of the @scores; or NULL. */
static OclTensor *
make_bias (OclOnnxNode *node, const OclShape *scores)
{
  OclBuilder *builder = node->builder;
  OclTensor *past = ocl_onnx_get_input (node, INPUT_PAST_KEYS);
  OclTensor *counts = ocl_onnx_get_input (node, INPUT_KEY_COUNTS);
  OclTensor *bias = read_mask (node, scores->dims[3]);
  OclTensor *key = ocl_lower_count (builder, 4, 3, scores->dims[3]);
  OclTensor *query = ocl_lower_count (builder, 4, 2, scores->dims[2]);
  gint64 back = ocl_onnx_get_int (node, "left_window_size", -1);
  gint64 ahead = ocl_onnx_get_int (node, "is_causal", 0)
      ? 0
      : ocl_onnx_get_int (node, "right_window_size", -1);

  /* The queries are the last tokens among the keys that count. */
  if (past != NULL) {
    query = ocl_lower_affine (builder, query, 1, (gfloat) past->shape.dims[2]);
  } else if (counts != NULL) {
    counts = ocl_lower_reshape (builder, counts, (gint64[]){ -1, 1, 1, 1 }, 4);
    query = ocl_builder_binary (builder, OCL_BINARY_ADD, query,
        ocl_lower_affine (builder, counts, 1, (gfloat) -scores->dims[2]));
    bias = hide (builder, bias, ocl_builder_binary (builder, OCL_BINARY_LESS, key, counts));
  }

  if (ahead >= 0)
    bias = hide (builder, bias,
        ocl_builder_binary (builder, OCL_BINARY_LESS_EQUAL, key,
            ocl_lower_affine (builder, query, 1, (gfloat) ahead)));
  if (back >= 0)
    bias = hide (builder, bias,
        ocl_builder_binary (builder, OCL_BINARY_LESS_EQUAL, query,
            ocl_lower_affine (builder, key, 1, (gfloat) back)));
  return bias;
}

static OclTensor *
build_attention (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *queries = split_heads (node, x, "q_num_heads");
  OclTensor *keys = get_memory (node, 1, queries), *values = get_memory (node, 2, queries);
  OclTensor *product = ocl_lower_matmul (
      builder, queries, ocl_builder_transpose (builder, keys, (gint64[]){ 0, 1, 3, 2 }, 4));

  if (builder->error != NULL)
    return NULL;

  gfloat scale = ocl_onnx_get_float (node, "scale", 1 / sqrtf ((gfloat) queries->shape.dims[3]));
  gfloat cap = ocl_onnx_get_float (node, "softcap", 0);
  OclTensor *bias = make_bias (node, &product->shape);
  OclTensor *stages[4]; /* in the order of qk_matmul_output_mode */

  stages[0] = stages[1] = ocl_lower_affine (builder, product, scale, 0);
  if (cap > 0) {
    x = ocl_lower_affine (builder, product, scale / cap, 0);
    stages[1] =
        ocl_lower_affine (builder, ocl_builder_unary (builder, OCL_UNARY_TANH, x, 0, 0), cap, 0);
  }
  stages[2] =
      bias != NULL ? ocl_builder_binary (builder, OCL_BINARY_ADD, stages[1], bias) : stages[1];
  stages[3] = ocl_builder_softmax (builder, stages[2], -1);
  if (bias != NULL)
    stages[3] = ocl_lower_zero_masked_rows (builder, stages[3]);

  if (node->n_outputs > 3)
    node->outputs[3] = stages[ocl_onnx_get_int (node, "qk_matmul_output_mode", 0) & 3];
  return join_heads (node, ocl_lower_matmul (builder, stages[3], values));
}

/* The cosines or sines in input @index, as [batch, 1, tokens, pairs]. */
static OclTensor *
get_rotation (OclOnnxNode *node, guint index)
{
  OclTensor *table = node->inputs[index], *positions = ocl_onnx_get_input (node, 3);

  if (positions != NULL)
    table = ocl_onnx_node_build_as (node, "Gather", (OclTensor *[]){ table, positions }, 2);
  if (table != NULL && table->shape.rank != 3)
    return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its tables do not match its input");
  return ocl_lower_flatten (node->builder, table, 1, 1);
}

static OclTensor *
build_rotary_embedding (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *cosines = get_rotation (node, 1), *sines = get_rotation (node, 2);
  gboolean interleaved = ocl_onnx_get_int (node, "interleaved", 0) != 0;

  x = split_heads (node, x, "num_heads");
  if (builder->error != NULL)
    return NULL;

  gint depth = x->shape.dims[3], turned = (gint) ocl_onnx_get_int (node, "rotary_embedding_dim", 0);
  gint pairs = (turned > 0 ? turned : depth) / 2, step = interleaved ? 2 : 1;
  OclTensor *a = ocl_builder_slice (builder, x, 3, 0, pairs, step);
  OclTensor *b = ocl_builder_slice (builder, x, 3, interleaved ? 1 : pairs, pairs, step);
  guint pair_axis = interleaved ? 4 : 3;
  OclTensor *parts[2];

  for (guint i = 0; i < 2; i++) {
    parts[i] = ocl_builder_binary (builder, i == 0 ? OCL_BINARY_SUB : OCL_BINARY_ADD,
        ocl_builder_binary (builder, OCL_BINARY_MUL, i == 0 ? a : b, cosines),
        ocl_builder_binary (builder, OCL_BINARY_MUL, i == 0 ? b : a, sines));
    parts[i] = ocl_lower_flatten (builder, parts[i], pair_axis, pair_axis);
  }
  parts[0] = ocl_lower_flatten (builder, ocl_builder_concat (builder, parts, 2, pair_axis), 3, 5);
  if (2 * pairs < depth)
    parts[1] = ocl_builder_slice (builder, x, 3, 2 * pairs, depth - 2 * pairs, 1);
  return join_heads (node, ocl_builder_concat (builder, parts, 2 * pairs < depth ? 2 : 1, 3));
}

const OclOnnxOperator ocl_onnx_attention_operators[] = {
  { "Attention", build_attention, 3,
      "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision "
      "left_window_size right_window_size" },
  { "RotaryEmbedding", build_rotary_embedding, 3, "interleaved num_heads rotary_embedding_dim" },
  { NULL },
};
