/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every portable and CPU kernel against the reference, at sizes that leave ragged edges. The
 * GPU's own kernels are tested in gpu/. */
#include "tests/ocl/net/builder.h"
#include "tests/support/suite.h"

static GPtrArray *contexts;

static void
setup (void)
{
  contexts = make_cpu_contexts ();
}

static void
teardown (void)
{
  g_ptr_array_unref (contexts);
}

typedef OclGraph *(*BuildFunc) (gint index);

/* @method, if not NULL, is one that the CPU family must use. */
static void
check_everywhere (BuildFunc build, gint index, const gchar *method)
{
  /* These cases are the largest, and show nothing new in the portable kernel. */
  guint first = test_wants_small_sizes () && g_strcmp0 (method, "cpu winograd") == 0;

  for (guint i = first; i < contexts->len; i++) {
    g_autofree gchar *label = g_strdup_printf ("case %d on context %u", index, i);
    g_autoptr (OclNet) net = check_graph (contexts->pdata[i], build (index),
        (TestRun){ .batch = test_wants_small_sizes () ? 1 : 3, .label = label });

    if (i == 0)
      ck_assert_uint_eq (count_methods (net, "portable"), ocl_net_get_n_steps (net));
    else if (method != NULL)
      ck_assert_msg (count_methods (net, method) > 0, "%s does not use %s", label, method);
  }
}

/* Drops a channel at either end, so that the pixels are neither adjacent nor aligned. */
static OclTensor *
build_inner_channels (OclGraph *graph, OclTensor *x)
{
  const gint *dims = x->shape.dims;

  return NODE (graph, INPUTS (x), OCL_OP_SLICE,
      .slice = { { 0, 1 }, { 1, 1, 1, 1 }, { dims[0], dims[1] - 2, dims[2], dims[3] } });
}

static const struct
{
  const gchar *method;
  gint channels, height, width;
  TestConv conv;
  gboolean residual, strided, large;
  OclUnary activation; /* with an alpha of 0 it is a plain ReLU */
  gfloat alpha;
} convs[] = {
  { "cpu conv", 1, 1, 2, { 1 } },
  { "cpu conv", 5, 3, 5, { 32 }, .residual = TRUE },
  { "cpu conv", 4, 3, 3, { 56 }, .residual = TRUE, .strided = TRUE },
  { "cpu conv", 7, 2, 7, { 47 }, .residual = TRUE, .activation = OCL_UNARY_GELU },
  { "cpu conv", 6, 2, 7, { 40 }, .residual = TRUE, .alpha = 0.1f },
  { "cpu conv", 3, 4, 4, { 21, .stride = 2 }, .alpha = 0.1f },
  { "cpu conv", 3, 5, 19, { 4, 3, .stride = 2 }, .activation = OCL_UNARY_SWISH },
  { "cpu conv", 2, 3, 9, { 17, 3, .pad = 1 }, .strided = TRUE, .activation = OCL_UNARY_HARD_SWISH },
  { "cpu conv", 2, 5, 6, { 3, 2, 3, .dilation = 2, .pad = 1, .extra_pad = 2 } },
  { "cpu conv", 6, 3, 4, { 15, 1, 3, .groups = 3, .pad = 1 }, .activation = OCL_UNARY_SIGMOID },
  { "cpu conv", 3, 3, 3, { 6, 3, .groups = 3, .pad = 1 } },
  { "cpu conv", 3, 61, 59, { 40, 11, .stride = 4, .pad = 2 }, .large = TRUE },
  { "cpu conv", 520, 3, 5, { 300 }, .residual = TRUE, .large = TRUE },
  { "portable conv", 200, 1, 1000, { 2, .stride = 16384, .pad = 16384 }, .large = TRUE },
  { "cpu dense", 13, 1, 1, { 21 }, .residual = TRUE, .strided = TRUE },
  { "cpu dense", 1100, 1, 1, { 530 }, .large = TRUE },
  { "cpu depthwise", 19, 3, 15, { 19, 3, .groups = 19, .pad = 1 }, .strided = TRUE },
  { "cpu depthwise", 16, 4, 6, { 16, 3, .stride = 2, .groups = 16, .extra_pad = 1 },
      .activation = OCL_UNARY_HARD_SIGMOID, .alpha = 0.2f },
  { "cpu depthwise", 16, 2, 15, { 16, 3, .groups = 16, .pad = 1 }, .activation = OCL_UNARY_SWISH },
  { "cpu depthwise", 17, 2, 8, { 17, 3, .dilation = 2, .groups = 17, .pad = 2 }, .residual = TRUE },
  { "cpu depthwise", 40, 17, 31, { 40, 5, .stride = 2, .groups = 40, .pad = 2 }, .large = TRUE },
  { "cpu winograd", 16, 8, 12, { 16, 3, .pad = 1 }, .residual = TRUE, .strided = TRUE },
  { "cpu winograd", 48, 6, 8, { 48, 3, .pad = 1 } },
  { "cpu winograd", 32, 27, 30, { 48, 3 }, .large = TRUE, .activation = OCL_UNARY_SWISH },
  { "cpu winograd", 128, 13, 13, { 160, 3, .groups = 2, .pad = 1 }, .large = TRUE },
  { "cpu winograd", 32, 13, 14, { 64, 5, .groups = 2, .pad = 2 }, .large = TRUE },
};

static OclGraph *
build_conv_case (gint index)
{
  gint margin = convs[index].strided ? 2 : 0;
  OclGraph *graph = build_graph (
      SHAPE (1, convs[index].channels + margin, convs[index].height, convs[index].width));
  OclTensor *x = margin > 0 ? build_inner_channels (graph, ocl_graph_get_input (graph, 0))
                            : ocl_graph_get_input (graph, 0);
  OclTensor *y = build_conv (graph, x, convs[index].conv);

  if (convs[index].residual)
    y = build_binary (graph, OCL_BINARY_ADD, y, build_constant (graph, &y->shape, -1.0f, 1.0f));
  y = NODE (graph, INPUTS (y), OCL_OP_UNARY,
      .unary = { convs[index].activation, convs[index].alpha, 0.5f });

  /* Channels that are written first, on either side, show a store that goes astray. */
  if (margin > 0) {
    OclShape shape = y->shape;
    shape.dims[1] = 1;
    OclTensor *side = build_constant (graph, &shape, 1.0f, 2.0f);
    OclTensor *before = build_relu (graph, side), *after = build_relu (graph, side);
    for (guint i = 0; i < 2; i++)
      g_ptr_array_insert (
          graph->nodes, 0, g_ptr_array_steal_index (graph->nodes, graph->nodes->len - 1));
    NODE (graph, INPUTS (before, y, after), OCL_OP_CONCAT, .concat = { 1 });
  }
  return graph;
}

START_TEST (convolutions)
{
  if (!convs[_i].large || !test_wants_small_sizes ())
    check_everywhere (build_conv_case, _i, convs[_i].method);
}
END_TEST

static OclGraph *
build_sparse_dense (gint index)
{
  OclGraph *graph = build_graph (SHAPE (2, 1, 2, 19));

  build_dense (graph, build_relu (graph, ocl_graph_get_input (graph, 0)), 9);
  return graph;
}

START_TEST (dense_with_zeros_and_leading_axes)
{
  check_everywhere (build_sparse_dense, 0, "cpu dense");
}
END_TEST

static const struct
{
  const gchar *method;
  gint channels;
  TestConv window;
  gboolean round_up;
} pools[] = {
  { "cpu pool", 17, { 0, 3, .stride = 2 }, TRUE },
  { "cpu pool", 16, { 0, 3, .stride = 2, .pad = 1 }, TRUE },
  { "cpu pool", 16, { 0, 2, 3, .stride = 3, .extra_pad = 1 } },
  { "cpu pool", 83, { 0, 4, 6 } },
  { NULL, 2, { 0, 2, .dilation = 2, .pad = 1 } },
};

static OclGraph *
build_pool_case (gint index)
{
  OclGraph *graph = build_graph (SHAPE (1, pools[index / 3].channels + 2, 4, 6));

  NODE (graph, INPUTS (build_inner_channels (graph, ocl_graph_get_input (graph, 0))), OCL_OP_POOL,
      .pool = { build_window (pools[index / 3].window), index % 3, pools[index / 3].round_up });
  return graph;
}

START_TEST (pooling)
{
  check_everywhere (build_pool_case, _i, pools[_i / 3].method);
}
END_TEST

static OclGraph *
build_lrn_case (gint index)
{
  OclGraph *graph = build_graph (SHAPE (2, 21, 2, 5));

  NODE (graph, INPUTS (build_inner_channels (graph, ocl_graph_get_input (graph, 0))), OCL_OP_LRN,
      .lrn = { index == 1 ? 4 : 5, 0.7f, index == 2 ? 0.6f : 0.75f, 1.5f, index == 3 });
  return graph;
}

START_TEST (response_normalization)
{
  check_everywhere (build_lrn_case, _i, _i < 2 ? "cpu lrn" : NULL);
}
END_TEST

static OclGraph *
build_unary_case (gint kind)
{
  OclGraph *graph = build_graph (SHAPE (3, 13));
  gboolean needs_positive =
      kind == OCL_UNARY_LOG || kind == OCL_UNARY_SQRT || kind == OCL_UNARY_POWER;
  /* Far past where exp() overflows. */
  gfloat range = kind == OCL_UNARY_SIGMOID || kind == OCL_UNARY_TANH ? 100.0f : 3.0f;
  OclTensor *x = build_binary (graph, needs_positive ? OCL_BINARY_MAX : OCL_BINARY_MUL,
      ocl_graph_get_input (graph, 0), build_constant (graph, SHAPE (3, 13), 0.01f, range));

  NODE (graph, INPUTS (x), OCL_OP_UNARY, .unary = { kind, 0.3f, 0.6f });
  return graph;
}

START_TEST (unary)
{
  check_everywhere (build_unary_case, _i, NULL);
}
END_TEST

static OclGraph *
build_binary_case (gint kind)
{
  OclGraph *graph = build_graph (SHAPE (2, 18, 1, 5));
  OclTensor *positive = build_constant (graph, SHAPE (18, 1, 1), 0.5f, 1.5f);
  OclTensor *x = kind == OCL_BINARY_POW
      ? build_binary (graph, kind, positive, ocl_graph_get_input (graph, 0))
      : build_binary (graph, kind, ocl_graph_get_input (graph, 0), positive);

  x = build_binary (graph, kind, x, build_constant (graph, &(OclShape){ 0 }, 0.5f, 1.5f));
  build_binary (graph, kind, x, build_constant (graph, SHAPE (2, 1, 1, 2, 1), 0.5f, 1.5f));
  return graph;
}

START_TEST (binary)
{
  check_everywhere (build_binary_case, _i, NULL);
}
END_TEST

static OclGraph *
build_long_line (gint index)
{
  OclGraph *graph = build_graph (SHAPE (3 * 4096 + 1023));
  OclTensor *reversed = NODE (graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_SLICE,
      .slice = { { 3 * 4096 + 1022 }, { -1 }, { 3 * 4096 + 1023 } });

  build_binary (
      graph, OCL_BINARY_SUB, build_relu (graph, ocl_graph_get_input (graph, 0)), reversed);
  return graph;
}

START_TEST (elementwise_in_pieces)
{
  if (!test_wants_small_sizes ())
    check_everywhere (build_long_line, 0, "cpu elementwise");
}
END_TEST

static OclGraph *
build_reduce_case (gint index)
{
  static const guint axes[] = { 0xc, 0x6, 0x5, 0xf };
  OclGraph *graph = build_graph (index / 3 == 1 ? SHAPE (2, 5, 2, 3) : SHAPE (2, 3, 2, 5));

  NODE (graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_REDUCE,
      .reduce = { index % 3, axes[index / 3] });
  return graph;
}

START_TEST (reduction)
{
  check_everywhere (build_reduce_case, _i, NULL);
}
END_TEST

static OclGraph *
build_softmax_case (gint axis)
{
  OclGraph *graph = build_graph (SHAPE (2, 19, 1, 5));
  OclTensor *x = build_binary (graph, OCL_BINARY_MUL, ocl_graph_get_input (graph, 0),
      build_constant (graph, SHAPE (5), 1.0f, 100.0f));

  NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { axis });
  return graph;
}

START_TEST (softmax)
{
  check_everywhere (build_softmax_case, _i, _i == 1 ? "cpu softmax" : NULL);
}
END_TEST

static OclGraph *
build_matmul_case (gint index)
{
  OclGraph *graph = build_graph (SHAPE (2, 1, 3, 5));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  if (index == 0)
    NODE (graph, INPUTS (x, build_constant (graph, SHAPE (3, 5, 2), -1.0f, 1.0f)), OCL_OP_MATMUL);
  else
    NODE (graph,
        INPUTS (x, NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 1, 0, 3, 2 } })),
        OCL_OP_MATMUL);
  return graph;
}

START_TEST (matrix_product)
{
  check_everywhere (build_matmul_case, _i, NULL);
}
END_TEST

static OclGraph *
build_moves (gint index)
{
  OclGraph *graph = build_graph (SHAPE (2, 1, 3, 2, 2, 3));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 5, 1, 0, 4, 2, 3 } });
  x = NODE (graph, INPUTS (x), OCL_OP_SLICE,
      .slice = { { 2, 0, 1 }, { -2, 1, -1, 1, 1, 1 }, { 2, 1, 2, 2, 3, 2 } });
  x = NODE (graph, INPUTS (x), OCL_OP_PAD, .pad = { { 0, 1 }, { 0, 0, 0, 0, 1 }, 0.25f });
  x = NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *SHAPE (2, 4, 2, 8) });
  NODE (graph, INPUTS (x, build_constant (graph, &x->shape, 0.0f, 1.0f), build_relu (graph, x), x),
      OCL_OP_CONCAT, .concat = { index });
  return graph;
}

START_TEST (moving_data)
{
  check_everywhere (build_moves, _i, NULL);
}
END_TEST

/* With more rows than one work-item takes, and in the second case a pooling. The last has a pooling
 * that stays apart, as its map has an odd width. */
static OclGraph *
build_pointwise_depthwise_case (gint index)
{
  gint height = test_wants_small_sizes () ? 2 : 12 + (index == 0);
  OclGraph *graph = build_graph (SHAPE (1, 5, height, index == 1 ? 46 : 45));
  OclTensor *x = build_inner_channels (graph, ocl_graph_get_input (graph, 0));

  x = build_conv (graph, x, (TestConv){ 48 });
  x = build_conv (
      graph, index == 0 ? build_relu (graph, x) : x, (TestConv){ 48, 3, .groups = 48, .pad = 1 });
  if (index > 0) {
    NODE (graph, INPUTS (build_relu (graph, x)), OCL_OP_POOL,
        .pool = { build_window ((TestConv){ 0, 2, .stride = 2 }), OCL_POOL_MAX });
  }
  return graph;
}

START_TEST (pointwise_and_depthwise)
{
  check_everywhere (build_pointwise_depthwise_case, _i, "cpu pointwise depthwise");
}
END_TEST

/* A channel shuffle, and an upsampling. */
static OclGraph *
build_block_copy_case (gint index)
{
  OclGraph *graph = build_graph (SHAPE (1, 38, 2, 5));
  OclTensor *x = NODE (graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_RESHAPE,
      .reshape = { index == 0 ? *SHAPE (1, 2, 19, 2, 5) : *SHAPE (1, 38, 2, 1, 5, 1) });

  if (index == 0)
    x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1, 3, 4 } });
  else
    x = NODE (graph, INPUTS (x), OCL_OP_EXPAND, .expand = { *SHAPE (1, 38, 2, 2, 5, 3) });
  x = NODE (graph, INPUTS (x), OCL_OP_RESHAPE,
      .reshape = { index == 0 ? *SHAPE (1, 38, 2, 5) : *SHAPE (1, 38, 4, 15) });
  build_conv (graph, x, (TestConv){ 4 });
  return graph;
}

START_TEST (copying_blocks)
{
  check_everywhere (build_block_copy_case, _i, "cpu copy");
}
END_TEST

static OclTensor *
build_step_on_halves (OclGraph *graph, OclTensor *x, gint index)
{
  switch (index) {
    case 0:
      return build_conv (graph, x, (TestConv){ 5, 3, .pad = 1 });
    case 1:
      return build_binary (graph, OCL_BINARY_ADD, build_conv (graph, x, (TestConv){ 5 }), x);
    case 2:
      return NODE (graph, INPUTS (x), OCL_OP_POOL,
          .pool = { build_window ((TestConv){ 0, 2, .pad = 1 }), OCL_POOL_AVERAGE });
    case 3:
      return NODE (graph, INPUTS (x), OCL_OP_LRN, .lrn = { 3, 0.7f, 0.75f, 1.5f, FALSE });
    case 4:
      return NODE (graph, INPUTS (x), OCL_OP_LRN, .lrn = { 3, 0.7f, 0.75f, 1.5f, TRUE });
    case 5:
      return build_binary (graph, OCL_BINARY_MUL, x, x);
    case 6:
      return NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_SUM, 0x4 });
    case 7:
      return NODE (graph, INPUTS (x, x), OCL_OP_MATMUL);
    default:
      return NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { 1 });
  }
}

/* A GPU runs the portable kernels for what its own do not take, with maps stored as half. A net's
 * input and output are float, so the step under test stands between two others. */
START_TEST (half_storage)
{
  /* Only OpenCL devices store halves. With these limits, none of the GPU's own kernels fits. */
  if (ocl_context_get_device (contexts->pdata[0])->kind == OCL_DEVICE_NATIVE) {
    test_skip ("native has no GPU kernels");
    return;
  }

  g_autoptr (OclContext) context = test_context_new ("profile=embedded,family=gpu");
  const OclShape *shape = SHAPE (1, 5, 3, 3);

  for (gint index = 0; index <= 8; index++) {
    g_autofree gchar *label = g_strdup_printf ("case %d in half", index);
    OclGraph *graph = build_graph (shape);
    OclTensor *x = NODE (
        graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_UNARY, .unary = { OCL_UNARY_TANH });
    OclTensor *y = build_step_on_halves (graph, x, index);

    build_binary (graph, OCL_BINARY_MUL, y, y);
    g_autoptr (OclNet) net = check_graph (
        context, graph, (TestRun){ .batch = 2, .precision = OCL_PRECISION_FP16, .label = label });
    ck_assert_uint_eq (count_methods (net, "portable"), ocl_net_get_n_steps (net));

    /* The layer is the graph's second, and its own step follows any copies that it needs. */
    OclNetStepInfo step = { 0 };
    for (guint i = 0; i < ocl_net_get_n_steps (net); i++) {
      if (g_str_has_suffix (ocl_net_describe_step (net, i).name, "1"))
        step = ocl_net_describe_step (net, i);
    }

    /* Each of its activations takes two bytes, but for a softmax's input, which stays float. */
    const gboolean reads_twice = index == 1 || index == 5 || index == 7;
    ck_assert_uint_eq (step.activation_bytes,
        2 * ocl_shape_get_count (&step.output) +
            (reads_twice || index == 8 ? 4 : 2) * ocl_shape_get_count (shape));
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("layers");

  tcase_add_unchecked_fixture (cases, setup, teardown);
  tcase_add_loop_test (cases, convolutions, 0, G_N_ELEMENTS (convs));
  tcase_add_test (cases, dense_with_zeros_and_leading_axes);
  tcase_add_loop_test (cases, pooling, 0, 3 * G_N_ELEMENTS (pools));
  tcase_add_loop_test (cases, response_normalization, 0, 4);
  tcase_add_loop_test (cases, unary, 0, OCL_UNARY_POWER + 1);
  tcase_add_loop_test (cases, binary, 0, OCL_BINARY_PRELU + 1);
  tcase_add_test (cases, elementwise_in_pieces);
  tcase_add_loop_test (cases, reduction, 0, 12);
  tcase_add_loop_test (cases, softmax, 0, 4);
  tcase_add_loop_test (cases, matrix_product, 0, 2);
  tcase_add_loop_test (cases, moving_data, 0, 4);
  tcase_add_loop_test (cases, pointwise_and_depthwise, 0, 3);
  tcase_add_loop_test (cases, copying_blocks, 0, 2);
  tcase_add_test (cases, half_storage);
  return test_run ("net-layers", cases);
}
