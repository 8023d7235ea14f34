/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers are recognised however they are spelled, and what only resembles them is left alone. Each
 * graph is also compared with the reference, which computes it as it is written. */
#include <math.h>

#include "ocl/check/reference/net.h"
#include "ocl/net/rewrite/rewrite.h"
#include "tests/ocl/net/blocks.h"
#include "tests/support/suite.h"

#define ADD(a, b) build_binary (graph, OCL_BINARY_ADD, a, b)
#define MUL(a, b) build_binary (graph, OCL_BINARY_MUL, a, b)
#define PLUS(x, value) build_with_scalar (graph, OCL_BINARY_ADD, x, value)
#define TIMES(x, value) build_with_scalar (graph, OCL_BINARY_MUL, x, value)
#define UNARY(kind, x) build_unary (graph, OCL_UNARY_##kind, x)
#define POWER(x, value) NODE (graph, INPUTS (x), OCL_OP_UNARY, .unary = { OCL_UNARY_POWER, value })
#define MEAN(x, axes) NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_MEAN, axes })
#define MATMUL(a, b) NODE (graph, INPUTS (a, b), OCL_OP_MATMUL)
#define SOFTMAX(x, axis) NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { axis })

static OclContext *context;

static void
setup (void)
{
  context = test_context_new (NULL);
}

static void
teardown (void)
{
  ocl_context_unref (context);
}

static guint
count_steps (OclGraph *graph)
{
  g_autoptr (OclNet) net = check_graph (context, graph, (TestRun){ .batch = 2 });

  return ocl_net_get_n_steps (net);
}

static guint
count_uses (OclGraph *graph, const gchar *method)
{
  g_autoptr (OclNet) net = check_graph (context, graph, (TestRun){ .batch = 2 });

  return count_methods (net, method);
}

#define N_ACTIVATIONS 7

static OclTensor *
spell_activation (OclGraph *graph, OclTensor *x, gint index)
{
  const gfloat root = (gfloat) M_SQRT1_2, factor = (gfloat) sqrt (M_2_PI);

  switch (index) {
    case 0:
      return build_gelu (graph, x);
    case 1:
      return MUL (TIMES (x, 0.5f), PLUS (UNARY (ERF, TIMES (x, root)), 1));
    case 2:
      return MUL (PLUS (TIMES (UNARY (ERF, TIMES (x, root)), 0.5f), 0.5f), x);
    case 3:
      return MUL (TIMES (x, 0.5f),
          PLUS (UNARY (TANH, TIMES (ADD (x, TIMES (POWER (x, 3), 0.044715f)), factor)), 1));
    case 4:
      return MUL (x,
          TIMES (
              PLUS (UNARY (TANH, MUL (x, PLUS (TIMES (MUL (x, x), 0.0357f), factor))), 1), 0.5f));
    case 5:
      return MUL (x, UNARY (SIGMOID, TIMES (x, 1.702f)));
    case 6:
      return build_silu (graph, x);
    /* The rest are no activations that a kernel has. */
    case 7:
      return MUL (TIMES (x, 0.5f), PLUS (UNARY (ERF, TIMES (x, 0.7f)), 1));
    case 8:
      return MUL (TIMES (x, 0.5f), PLUS (UNARY (ERF, TIMES (x, root)), 1.01f));
    case 9:
      return MUL (x, UNARY (SIGMOID, PLUS (x, 0.1f)));
    default:
      return MUL (MUL (x, UNARY (SIGMOID, x)), UNARY (SIGMOID, x));
  }
}

/* Over a range that reaches far into both tails. */
START_TEST (activations_join_their_layer)
{
  OclGraph *graph = build_graph (SHAPE (1, 13, 8));
  OclTensor *x = TIMES (build_dense (graph, ocl_graph_get_input (graph, 0), 35), 3);

  spell_activation (graph, x, _i);
  ck_assert_int_eq (count_steps (graph) == 1, _i < N_ACTIVATIONS);
}
END_TEST

#define N_NORMS 3

START_TEST (layer_norms_are_found)
{
  OclGraph *graph = build_graph (SHAPE (1, 6, 6));
  OclTensor *x = ocl_graph_get_input (graph, 0), *mean = MEAN (x, _i == 3 ? 2 : 4);
  OclTensor *centered = build_binary (graph, OCL_BINARY_SUB, x, mean);
  OclTensor *again = build_binary (graph, OCL_BINARY_SUB, x, mean);
  OclTensor *radicand = PLUS (MEAN (MUL (again, _i == 4 ? x : again), _i == 5 ? 6 : 4), 0.1f);

  if (_i == 1)
    x = MUL (POWER (radicand, -0.5f), centered);
  else if (_i == 2)
    x = MUL (centered,
        build_binary (graph, OCL_BINARY_DIV, build_scalar (graph, 1), UNARY (SQRT, radicand)));
  else
    x = build_binary (graph, OCL_BINARY_DIV, centered, UNARY (SQRT, radicand));

  /* In any order, and only along the normalised axis. */
  x = MUL (PLUS (x, 0.3f), build_constant (graph, SHAPE (6), 0.5f, 1.5f));
  MUL (x, build_constant (graph, SHAPE (6, 1), 0.5f, 1.5f));
  ck_assert_int_eq (count_steps (graph) == 2, _i < N_NORMS);
}
END_TEST

#define N_ATTENTIONS 4

START_TEST (attention_is_found)
{
  OclGraph *graph = build_graph (SHAPE (4, 3, 5, 8));
  OclTensor *x = ocl_graph_get_input (graph, 0), *keys = _i == 0 ? TIMES (x, 0.3f) : x;

  keys = NODE (graph, INPUTS (keys), OCL_OP_TRANSPOSE, .transpose = { { 0, 1, 3, 2 } });
  OclTensor *scores = MATMUL (_i == 0 ? TIMES (x, 0.4f) : x, keys);
  if (_i == 1) {
    /* A bias that is scaled too, and one that is computed. */
    scores = ADD (scores, build_constant (graph, SHAPE (5, 5), -1, 1));
    scores = build_with_scalar (graph, OCL_BINARY_DIV, scores, 3);
    scores = ADD (build_slice (graph, x, 3, 2, 1, 5), scores);
  } else if (_i == 2) {
    /* Swin: a bias for each head, and a mask for each window. */
    scores = ADD (scores, build_constant (graph, SHAPE (1, 3, 5, 5), -1, 1));
    scores = build_reshape (graph, scores, SHAPE (2, 2, 3, 5, 5));
    scores = ADD (scores, build_constant (graph, SHAPE (1, 2, 1, 5, 5), -9, 0));
    scores = build_reshape (graph, scores, SHAPE (4, 3, 5, 5));
  } else if (_i == 3) {
    scores = build_reshape (graph, scores, SHAPE (12, 5, 5));
    scores = ADD (scores, build_constant (graph, SHAPE (12, 1, 5), -1, 1));
  } else if (_i == 4) {
    scores = MUL (scores, build_constant (graph, SHAPE (5), 0.1f, 0.2f));
  }

  OclTensor *weights = SOFTMAX (scores, scores->shape.rank - (_i == 5 ? 2 : 1));
  if (_i == 6)
    build_output (graph, weights);
  MATMUL (_i == 3 ? build_reshape (graph, weights, SHAPE (4, 3, 5, 5)) : weights, x);
  ck_assert_uint_eq (count_uses (graph, "attention"), _i < N_ATTENTIONS);
}
END_TEST

/* The first step, one product for all three projections, attention, and the last product. */
START_TEST (attention_needs_no_copies)
{
  ck_assert_uint_eq (
      count_steps (build_attention_graph ((TestAttention){ 2, 7, 7, 8, 8, TEST_BIAS_MASK, 0.5f })),
      4);
}
END_TEST

/* The last case is not every second pixel, so the slices are copied. */
START_TEST (focus_is_one_convolution)
{
  OclGraph *graph = build_graph (SHAPE (1, 3, 8, _i == 2 ? 13 : 12));
  OclTensor *x = ocl_graph_get_input (graph, 0), *phases[5] = { NULL };

  for (gint i = 0; i < 4; i++)
    phases[i] = build_slice (graph, build_slice (graph, x, 2, i % 2, 2, 4), 3, i / 2, 2, 6);
  x = build_node (graph, phases, &(OclOperation){ OCL_OP_CONCAT, .concat = { 1 } });
  x = build_conv (graph, x,
      _i == 0 ? (TestConv){ 5, 3, .pad = 1 } : (TestConv){ 5, 1, 2, .stride = 2, .extra_pad = 1 });
  NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 3, 1 } });
  ck_assert_uint_eq (count_steps (graph), _i == 2 ? 5 : 1);
}
END_TEST

/* A cross-stage block: two convolutions of one input, of which one is refined, are concatenated. */
static OclGraph *
build_cross_stage (gint index)
{
  OclGraph *graph = build_graph (SHAPE (1, 4, 3, 5));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *first = build_silu (graph, build_conv (graph, x, (TestConv){ 8 }));
  OclTensor *second = build_conv (graph, x, (TestConv){ 16 });

  second = index == 2 ? build_relu (graph, second) : build_silu (graph, second);
  first = ADD (build_conv (graph, first, (TestConv){ 8, 3, .pad = 1 }), first);
  x = NODE (graph, index == 1 ? INPUTS (second, first) : INPUTS (first, second), OCL_OP_CONCAT,
      .concat = { 1 });
  x = build_conv (graph, x, (TestConv){ 5 });
  NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 3, 1 } });
  return graph;
}

/* They are joined only where that costs no copy, and the activations agree. */
START_TEST (convolutions_of_one_input_are_joined)
{
  g_autoptr (OclGraph) plain = build_cross_stage (_i);
  OclGraph *graph = build_cross_stage (_i);
  g_autofree gfloat *input = test_random_floats (1, 60, -2, 2);

  ocl_graph_prune (graph);
  ocl_rewrite (graph, TRUE);
  g_autofree gfloat *ours = reference_net_run (graph, input),
                    *expected = reference_net_run (plain, input);
  ck_assert_double_le (test_relative_error (ours, expected, 75), 1e-6);
  ck_assert_uint_eq (count_steps (graph), _i == 0 ? 3 : 4);
}
END_TEST

/* Two convolutions and their two copies, and none for the transposition. */
START_TEST (heads_are_joined_in_their_own_order)
{
  OclGraph *graph = build_graph (SHAPE (1, 4, 4, 6));
  OclTensor *x = ocl_graph_get_input (graph, 0);
  OclTensor *fine = build_reshape (graph, build_conv (graph, x, (TestConv){ 7 }), SHAPE (1, 7, 24));
  OclTensor *coarse =
      build_reshape (graph, build_conv (graph, x, (TestConv){ 7, .stride = 2 }), SHAPE (1, 7, 6));

  x = NODE (graph, INPUTS (fine, coarse), OCL_OP_CONCAT, .concat = { 2 });
  NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1 } });
  ck_assert_uint_eq (count_steps (graph), 4);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("rewriting");

  tcase_add_unchecked_fixture (cases, setup, teardown);
  tcase_add_loop_test (cases, activations_join_their_layer, 0, N_ACTIVATIONS + 4);
  tcase_add_loop_test (cases, layer_norms_are_found, 0, N_NORMS + 3);
  tcase_add_loop_test (cases, attention_is_found, 0, N_ATTENTIONS + 3);
  tcase_add_test (cases, attention_needs_no_copies);
  tcase_add_loop_test (cases, focus_is_one_convolution, 0, 3);
  tcase_add_loop_test (cases, convolutions_of_one_input_are_joined, 0, 3);
  tcase_add_test (cases, heads_are_joined_in_their_own_order);
  return test_run ("net-rewriting", cases);
}
