/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/net/blocks.h"

#include <math.h>

#define FEATURES 8

OclTensor *
build_scalar (OclGraph *graph, gfloat value)
{
  g_autoptr (GBytes) data = g_bytes_new (&value, sizeof value);

  return ocl_graph_add_constant (graph, "scalar", &(OclShape){ 0 }, data, NULL);
}

OclTensor *
build_unary (OclGraph *graph, OclUnary kind, OclTensor *x)
{
  return NODE (graph, INPUTS (x), OCL_OP_UNARY, .unary = { kind });
}

OclTensor *
build_with_scalar (OclGraph *graph, OclBinary kind, OclTensor *x, gfloat value)
{
  return build_binary (graph, kind, x, build_scalar (graph, value));
}

OclTensor *
build_reshape (OclGraph *graph, OclTensor *x, const OclShape *shape)
{
  return NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *shape });
}

OclTensor *
build_slice (OclGraph *graph, OclTensor *x, guint axis, gint start, gint step, gint count)
{
  OclOperation operation = { .op = OCL_OP_SLICE };

  for (guint i = 0; i < x->shape.rank; i++) {
    operation.slice.start[i] = i == axis ? start : 0;
    operation.slice.step[i] = i == axis ? step : 1;
    operation.slice.count[i] = i == axis ? count : x->shape.dims[i];
  }
  return build_node (graph, INPUTS (x), &operation);
}

OclTensor *
build_gelu (OclGraph *graph, OclTensor *x)
{
  OclTensor *gate = build_with_scalar (graph, OCL_BINARY_DIV, x, (gfloat) M_SQRT2);

  gate = build_with_scalar (graph, OCL_BINARY_ADD, build_unary (graph, OCL_UNARY_ERF, gate), 1);
  return build_with_scalar (
      graph, OCL_BINARY_MUL, build_binary (graph, OCL_BINARY_MUL, x, gate), 0.5f);
}

OclTensor *
build_silu (OclGraph *graph, OclTensor *x)
{
  return build_binary (graph, OCL_BINARY_MUL, x, build_unary (graph, OCL_UNARY_SIGMOID, x));
}

static OclTensor *
build_mean (OclGraph *graph, OclTensor *x, guint axis)
{
  return NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_MEAN, 1u << axis });
}

OclTensor *
build_layer_norm (OclGraph *graph, OclTensor *x, guint axis, gboolean centers)
{
  OclShape line = { x->shape.rank - axis, { x->shape.dims[axis], 1, 1, 1, 1, 1 } };

  if (centers)
    x = build_binary (graph, OCL_BINARY_SUB, x, build_mean (graph, x, axis));

  OclTensor *variance = build_mean (graph, build_binary (graph, OCL_BINARY_MUL, x, x), axis);
  variance = build_with_scalar (graph, OCL_BINARY_ADD, variance, 0.05f);
  x = build_binary (graph, OCL_BINARY_DIV, x, build_unary (graph, OCL_UNARY_SQRT, variance));
  x = build_binary (graph, OCL_BINARY_MUL, x, build_constant (graph, &line, 0.5f, 1.5f));
  return build_binary (graph, OCL_BINARY_ADD, build_constant (graph, &line, -1, 1), x);
}

/* The first @count tokens of a projection, as [1, heads, count, size]. */
static OclTensor *
build_heads (OclGraph *graph, OclTensor *tokens, gint heads, gint count, gint size)
{
  OclTensor *x = build_dense (graph, tokens, heads * size);

  x = build_reshape (graph, x, SHAPE (1, tokens->shape.dims[1], heads, size));
  x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1, 3 } });
  return count < x->shape.dims[2] ? build_slice (graph, x, 2, 0, 1, count) : x;
}

static OclTensor *
build_mask (OclGraph *graph, gint keys)
{
  gfloat *values = g_new (gfloat, keys);

  for (gint i = 0; i < keys; i++)
    values[i] = i < keys - 3 ? -INFINITY : 0;

  g_autoptr (GBytes) data = g_bytes_new_take (values, keys * sizeof (gfloat));
  return ocl_graph_add_constant (graph, "mask", SHAPE (keys), data, NULL);
}

OclGraph *
build_attention_graph (TestAttention attention)
{
  const gint heads = attention.heads;
  OclGraph *graph = build_graph (SHAPE (1, MAX (attention.queries, attention.keys), FEATURES));
  OclTensor *tokens = build_unary (graph, OCL_UNARY_TANH, ocl_graph_get_input (graph, 0));
  OclTensor *queries = build_heads (graph, tokens, heads, attention.queries, attention.depth);
  OclTensor *keys = build_heads (graph, tokens, heads, attention.keys, attention.depth);
  OclTensor *values = build_heads (graph, tokens, heads, attention.keys, attention.width);

  keys = NODE (graph, INPUTS (keys), OCL_OP_TRANSPOSE, .transpose = { { 0, 1, 3, 2 } });
  queries = build_with_scalar (graph, OCL_BINARY_MUL, queries, attention.scale);

  OclTensor *x = NODE (graph, INPUTS (queries, keys), OCL_OP_MATMUL);
  if (attention.bias == TEST_BIAS_FULL)
    x = build_binary (graph, OCL_BINARY_ADD, x, build_constant (graph, &x->shape, -2, 2));
  else if (attention.bias == TEST_BIAS_MASK)
    x = build_binary (graph, OCL_BINARY_ADD, build_mask (graph, attention.keys), x);
  x = NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { 3 });
  x = NODE (graph, INPUTS (x, values), OCL_OP_MATMUL);
  x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1, 3 } });
  build_dense (graph,
      build_reshape (graph, x, SHAPE (1, attention.queries, heads * attention.width)), FEATURES);
  return graph;
}

static OclTensor *
build_operand (OclGraph *graph, gint stack, gint rows, gint columns, gboolean turned)
{
  OclTensor *x =
      build_input (graph, turned ? SHAPE (stack, columns, rows) : SHAPE (stack, rows, columns));

  x = build_unary (graph, OCL_UNARY_TANH, x);
  return turned ? NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1 } }) : x;
}

OclGraph *
build_product_graph (gint rows, gint depth, gint columns, gboolean turn_a, gboolean turn_b)
{
  OclGraph *graph = ocl_graph_new ();

  build_output (graph, build_scalar (graph, 0));
  OclTensor *a = build_operand (graph, 2, rows, depth, turn_a);
  OclTensor *b = build_operand (graph, 1, depth, columns, turn_b);
  NODE (graph, INPUTS (a, b), OCL_OP_MATMUL);
  return graph;
}
