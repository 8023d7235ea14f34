/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The graphs that check a net's portable and CPU programs. Sizes leave a remainder after whole
 * vectors and tiles, except where a method takes none. */
#include "ocl/check/net.h"

static OclTensor *
relu (OclCheckNet *net, OclTensor *x)
{
  return ocl_builder_unary (&net->builder, OCL_UNARY_RELU, x, 0, 0);
}

static void
build_conv (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 6, 9, 11));
  OclTensor *y = relu (net, ocl_check_net_conv (net, x, 38, ocl_check_window (3, 3, 2), 2));
  OclTensor *z = ocl_check_net_conv (net, y, 38, ocl_check_window (1, 3, 1), 1);

  z = ocl_builder_binary (&net->builder, OCL_BINARY_ADD, z, y);
  ocl_check_net_output (net, ocl_builder_unary (&net->builder, OCL_UNARY_SWISH, z, 0, 0));
}

static void
build_dense (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 53, 1, 1));

  ocl_check_net_output (net, ocl_check_net_conv (net, x, 141, ocl_check_window (1, 1, 1), 1));
}

static void
build_depthwise (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 37, 7, 13));

  ocl_check_net_output (net, ocl_check_net_conv (net, x, 37, ocl_check_window (3, 3, 1), 37));
  ocl_check_net_output (net, ocl_check_net_conv (net, x, 37, ocl_check_window (3, 3, 2), 37));
  ocl_check_net_output (net, ocl_check_net_conv (net, x, 37, ocl_check_window (5, 5, 1), 37));
}

/* Large enough for the method to pay, with patches of both sizes. */
static void
build_winograd (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 64, 15, 23));
  OclTensor *y = ocl_check_net_input (net, OCL_SHAPE (1, 96, 6, 8));

  ocl_check_net_output (net, ocl_check_net_conv (net, x, 48, ocl_check_window (3, 3, 1), 1));
  ocl_check_net_output (net, ocl_check_net_conv (net, y, 96, ocl_check_window (3, 3, 1), 1));
}

static void
build_pool (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 37, 7, 9));

  ocl_check_net_output (net, ocl_check_net_pool (net, x, OCL_POOL_MAX, ocl_check_window (3, 3, 2)));
  ocl_check_net_output (
      net, ocl_check_net_pool (net, x, OCL_POOL_AVERAGE, ocl_check_window (5, 3, 1)));
}

static void
build_lrn (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 37, 3, 5));
  const OclOperation lrn = { OCL_OP_LRN,
    .lrn = { .size = 5, .alpha = 4, .beta = 0.75f, .bias = 1 } };

  ocl_check_net_output (net, ocl_builder_add (&net->builder, &lrn, &x, 1));
}

static void
build_elementwise (OclCheckNet *net)
{
  static const OclUnary functions[] = { OCL_UNARY_SIGMOID, OCL_UNARY_TANH, OCL_UNARY_ERF,
    OCL_UNARY_ELU, OCL_UNARY_HARD_SWISH };
  OclBuilder *builder = &net->builder;
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 37, 3, 5));
  OclTensor *y = ocl_check_net_input (net, OCL_SHAPE (1, 37, 1, 1));

  ocl_check_net_output (net, ocl_builder_binary (builder, OCL_BINARY_MUL, x, y));
  ocl_check_net_output (net, ocl_builder_binary (builder, OCL_BINARY_MAX, x, y));
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    ocl_check_net_output (net, ocl_builder_unary (builder, functions[i], x, 1, 0));
}

static void
build_softmax (OclCheckNet *net)
{
  ocl_check_net_output (
      net, ocl_builder_softmax (&net->builder, ocl_check_net_input (net, OCL_SHAPE (3, 101)), 1));
}

static void
build_reduce (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (3, 21, 5));

  ocl_check_net_output (net, ocl_builder_reduce (&net->builder, OCL_REDUCE_MEAN, x, 1 << 1));
  ocl_check_net_output (net, ocl_builder_reduce (&net->builder, OCL_REDUCE_MAX, x, 1 << 2));
}

static void
build_matmul (OclCheckNet *net)
{
  OclTensor *inputs[2];

  inputs[0] = ocl_check_net_input (net, OCL_SHAPE (2, 19, 21));
  inputs[1] = ocl_check_net_input (net, OCL_SHAPE (2, 21, 37));
  ocl_check_net_output (
      net, ocl_builder_add (&net->builder, &(OclOperation){ OCL_OP_MATMUL }, inputs, 2));
}

/* Some count from the end. */
static OclTensor *
add_indices (OclCheckNet *net, OclShape shape, gint length)
{
  OclTensor *values = ocl_check_net_constant (net, shape, (gfloat) length);

  return ocl_builder_unary (&net->builder, OCL_UNARY_FLOOR, values, 0, 0);
}

static void
build_indexing (OclCheckNet *net)
{
  OclBuilder *builder = &net->builder;
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 19, 7, 5));
  OclTensor *rows = add_indices (net, OCL_SHAPE (1, 1, 6, 1), 7);
  OclTensor *weights = ocl_check_net_constant (net, OCL_SHAPE (1, 1, 6, 1), 1);
  OclTensor *scattered[] = { x, rows, ocl_check_net_input (net, OCL_SHAPE (1, 19, 6, 5)) };
  const OclOperation scatter = { OCL_OP_SCATTER, .scatter = { 2, OCL_SCATTER_MIN } };

  ocl_check_net_output (net, ocl_builder_gather (builder, x, 2, rows, weights, 2));
  ocl_check_net_output (net, ocl_builder_add (builder, &scatter, scattered, 3));
  ocl_check_net_output (
      net, ocl_builder_add (builder, &(OclOperation){ OCL_OP_TOP_K, .top_k = { 1, 8 } }, &x, 1));
  ocl_check_net_output (
      net, ocl_builder_add (builder, &(OclOperation){ OCL_OP_CUMSUM, .cumsum = { 2 } }, &x, 1));
}

static void
build_pointwise (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 21, 5, 7));

  ocl_check_net_output (
      net, relu (net, ocl_check_net_conv (net, x, 38, ocl_check_window (1, 1, 1), 1)));
}

/* Rows that are long enough to be joined, in two bands, without and with a pooling. */
static void
build_rows (OclCheckNet *net)
{
  static const OclWindow halving = { { 2, 2 }, { 2, 2 }, { 1, 1 } };

  for (gint pools = 0; pools < 2; pools++) {
    OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, 5, 12, 46));

    x = ocl_check_net_conv (net, x, 48, ocl_check_window (1, 1, 1), 1);
    x = relu (net, ocl_check_net_conv (net, x, 48, ocl_check_window (3, 3, 1), 48));
    ocl_check_net_output (net, pools ? ocl_check_net_pool (net, x, OCL_POOL_MAX, halving) : x);
  }
}

/* Whole rows change places. */
static void
build_copy (OclCheckNet *net)
{
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (5, 7, 37));

  ocl_check_net_output (
      net, ocl_builder_transpose (&net->builder, x, (const gint64[]){ 1, 0, 2 }, 3));
}

static void
build_layer_norm (OclCheckNet *net)
{
  ocl_check_net_output (net, ocl_check_net_layer_norm (net, 77, TRUE));
  ocl_check_net_output (net, ocl_check_net_layer_norm (net, 40, FALSE));
}

static void
build_attention (OclCheckNet *net)
{
  ocl_check_net_output (net, ocl_check_net_attention (net, 20, 36, TRUE));
}

const OclCheck ocl_net_checks[] = {
  { "net/indexing", .build = build_indexing },
  { "net/maps", .build = build_conv },
  { "net/maps", .build = build_pool },
  { "net/maps", .build = build_lrn },
  { "net/tensors", .build = build_elementwise },
  { "net/tensors", .build = build_softmax },
  { "net/tensors", .build = build_reduce },
  { "net/tensors", .build = build_matmul },
  { "net/transformer", .build = build_attention },
  { "net/transformer", .build = build_layer_norm },
  { "net/cpu/conv", .build = build_conv },
  { "net/cpu/dense", .build = build_dense },
  { "net/cpu/depthwise", .build = build_depthwise },
  { "net/cpu/elementwise", .build = build_elementwise },
  { "net/cpu/elementwise", .build = build_copy },
  { "net/cpu/layer-norm", .build = build_layer_norm },
  { "net/cpu/lrn", .build = build_lrn },
  { "net/cpu/pointwise", .build = build_pointwise },
  { "net/cpu/pool", .build = build_pool },
  { "net/cpu/product", .build = build_attention },
  { "net/cpu/product", .build = build_matmul },
  { "net/cpu/rows", .build = build_rows },
  { "net/cpu/softmax", .build = build_softmax },
  { "net/cpu/winograd", .build = build_winograd },
  { NULL },
};
