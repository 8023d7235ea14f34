/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the executor makes of whole graphs: fusion, views, memory, split weights and batches. */
#include "tests/ocl/net/builder.h"
#include "tests/support/suite.h"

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

/* Ends @graph as a classifier does, with one more step and no copy, and counts the steps before. */
static guint
check_and_count_steps (OclGraph *graph)
{
  NODE (graph, INPUTS (ocl_graph_get_output (graph, 0)), OCL_OP_REDUCE,
      .reduce = { OCL_REDUCE_MEAN, 0xc });
  g_autoptr (OclNet) net = check_graph (context, graph, (TestRun){ .batch = 2 });

  return ocl_net_get_n_steps (net) - 1;
}

static OclTensor *
build_residual_block (OclGraph *graph, OclTensor *x)
{
  OclTensor *y = build_conv (graph, x, (TestConv){ x->shape.dims[1], 3, .pad = 1 });

  return build_relu (graph, build_binary (graph, OCL_BINARY_ADD, x, build_batch_norm (graph, y)));
}

START_TEST (batch_norm_residual_and_activation_join_the_convolution)
{
  OclGraph *graph = build_graph (SHAPE (1, 8, 5, 5));
  OclTensor *x = build_residual_block (graph, ocl_graph_get_input (graph, 0));
  OclTensor *first = build_batch_norm (graph, build_conv (graph, x, (TestConv){ 6 }));
  OclTensor *second = build_batch_norm (graph, build_conv (graph, x, (TestConv){ 6 }));

  build_relu (graph, build_binary (graph, OCL_BINARY_ADD, first, second));
  ck_assert_uint_eq (check_and_count_steps (graph), 3);
}
END_TEST

START_TEST (a_tensor_with_two_readers_is_kept)
{
  OclGraph *graph = build_graph (SHAPE (1, 3, 4, 4));
  OclTensor *x = build_conv (graph, ocl_graph_get_input (graph, 0), (TestConv){ 5 });

  build_binary (graph, OCL_BINARY_SUB, build_relu (graph, build_batch_norm (graph, x)), x);
  ck_assert_uint_eq (check_and_count_steps (graph), 3);
}
END_TEST

START_TEST (padding_and_gates_join_the_convolution)
{
  OclGraph *graph = build_graph (SHAPE (1, 3, 6, 5));
  OclTensor *x = NODE (graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_PAD,
      .pad = { { 0, 0, 0, 2 }, { 0, 0, 1, 1 } });

  x = build_conv (graph, x, (TestConv){ 5, 3, .stride = 2 });
  x = build_binary (graph, OCL_BINARY_SUB, build_constant (graph, SHAPE (1), 1.0f, 2.0f), x);
  build_binary (graph, OCL_BINARY_MUL, x,
      NODE (graph, INPUTS (x), OCL_OP_UNARY,
          .unary = { _i == 0 ? OCL_UNARY_SIGMOID : OCL_UNARY_HARD_SIGMOID,
              _i == 1 ? 1.0f / 6 : 0.2f, 0.5f }));
  ck_assert_uint_eq (check_and_count_steps (graph), _i < 2 ? 1 : 3);
}
END_TEST

START_TEST (nested_concatenations_copy_nothing)
{
  OclGraph *graph = build_graph (SHAPE (1, 3, 4, 5));
  OclTensor *x = build_conv (graph, ocl_graph_get_input (graph, 0), (TestConv){ 17 });

  for (guint i = 0; i < 3; i++) {
    OclTensor *y =
        build_conv (graph, build_relu (graph, build_batch_norm (graph, x)), (TestConv){ 5 });
    x = NODE (graph, INPUTS (x, y), OCL_OP_CONCAT, .concat = { 1 });
  }
  ck_assert_uint_eq (check_and_count_steps (graph), 7);
}
END_TEST

START_TEST (transposes_around_layers_cancel)
{
  OclGraph *graph = build_graph (SHAPE (1, 6, 5, 3));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  for (guint i = 0; i < 2; i++) {
    x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 3, 1, 2 } });
    x = build_conv (graph, x, (TestConv){ 7 });
    if (i == 0) {
      x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 3, 1 } });
      x = build_relu (graph, x);
    }
  }
  ck_assert_uint_eq (check_and_count_steps (graph), 3);
}
END_TEST

START_TEST (a_channel_shuffle_is_one_copy)
{
  OclGraph *graph = build_graph (SHAPE (1, 12, 3, 5));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  x = NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *SHAPE (1, 3, 4, 3, 5) });
  x = NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1, 3, 4 } });
  x = NODE (
      graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { ocl_graph_get_input (graph, 0)->shape });
  build_conv (graph, x, (TestConv){ 4 });
  ck_assert_uint_eq (check_and_count_steps (graph), 2);
}
END_TEST

START_TEST (a_graph_without_nodes_returns_its_input)
{
  ocl_net_free (check_graph (context, build_graph (SHAPE (1, 3, 2, 2)), (TestRun){ .batch = 2 }));
  ocl_net_free (check_graph (context, build_graph (SHAPE (5)), (TestRun){ .batch = 2 }));
}
END_TEST

static OclGraph *
build_deep_graph (void)
{
  OclGraph *graph = build_graph (SHAPE (1, 32, 16, 16));

  for (guint i = 0; i < 8; i++)
    build_residual_block (graph, ocl_graph_get_output (graph, 0));
  return graph;
}

static void
record_progress (gdouble fraction, gpointer user_data)
{
  g_array_append_val (user_data, fraction);
}

START_TEST (a_runner_shares_buffers_reports_progress_and_checks_the_batch)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) portable = test_context_new_for_family (OCL_FAMILY_PORTABLE);
  g_autoptr (GArray) progress = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (OclNet) net = check_graph (portable, build_deep_graph (), (TestRun){ 0 });
  g_autoptr (OclStream) stream = ocl_stream_new (portable, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 1, record_progress, progress }, NULL);

  /* The input, and two maps that take turns. */
  OclUsage usage = ocl_account_get_usage (ocl_stream_get_account (stream));
  ck_assert_uint_eq (usage.bytes_in_use, sizeof (gfloat) * 3 * 32 * 16 * 16);

  ck_assert_uint_gt (progress->len, 2);
  for (guint i = 1; i < progress->len; i++)
    ck_assert (g_array_index (progress, gdouble, i) > g_array_index (progress, gdouble, i - 1));
  ck_assert (g_array_index (progress, gdouble, progress->len - 1) == 1.0);

  ck_assert (!ocl_net_runner_run (runner, 2, &error));
  ck_assert_error_says (error, "batch of 2");
}
END_TEST

static void
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
}

START_TEST (the_hosts_constants_are_released)
{
  static const gfloat ones[] = { 1.0f, 1.0f, 1.0f, 1.0f };
  gboolean released = FALSE;
  GBytes *data = g_bytes_new_with_free_func (ones, sizeof ones, set_flag, &released);
  OclGraph *graph = build_graph (SHAPE (2, 2));
  OclTensor *constant = ocl_graph_add_constant (graph, "ones", SHAPE (2, 2), data, NULL);

  g_bytes_unref (data);
  build_binary (graph, OCL_BINARY_MUL,
      NODE (graph, INPUTS (ocl_graph_get_input (graph, 0), constant), OCL_OP_DENSE), constant);
  g_autoptr (OclNet) net = check_graph (context, graph, (TestRun){ 0 });
  ck_assert (net != NULL && released);
}
END_TEST

START_TEST (a_tight_budget_keeps_weights_at_their_own_size)
{
  if (!test_device_runs_family (OCL_FAMILY_CPU))
    return;

  g_autoptr (OclContext) cpu = test_context_new_for_family (OCL_FAMILY_CPU);
  g_autoptr (OclNet) roomy = check_graph (cpu, build_deep_graph (), (TestRun){ 0 });
  OclGraph *graph = build_deep_graph ();
  guint64 weights = graph->constant_bytes;

  ocl_context_request_limit (cpu, graph, 16 << 20);
  g_autoptr (OclNet) tight = check_graph (cpu, graph, (TestRun){ 0 });
  ck_assert_uint_gt (ocl_net_get_usage (roomy).bytes_in_use, weights);
  ck_assert_uint_le (ocl_net_get_usage (tight).bytes_in_use, weights);
}
END_TEST

START_TEST (weights_and_batches_are_split_to_fit_the_largest_allocation)
{
  if (!test_device_runs_family (_i))
    return;

  g_autofree gchar *limits =
      g_strdup_printf ("family=%s,max-allocation=65536", ocl_family_get_name (_i));
  g_autoptr (OclContext) small = test_context_new (limits);
  OclGraph *graph = build_graph (SHAPE (1, 8, 7, 7));
  OclTensor *x = build_conv (graph, ocl_graph_get_input (graph, 0), (TestConv){ 96 });

  x = build_residual_block (graph, x);
  x = build_batch_norm (
      graph, build_conv (graph, x, (TestConv){ 210, 3, .stride = 2, .groups = 3 }));
  x = NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *SHAPE (1, 210 * 9) });
  build_dense (graph, x, 37);

  g_autoptr (OclNet) net = check_graph (small, graph, (TestRun){ .batch = 5 });
  ck_assert_uint_gt (ocl_net_get_n_steps (net), 12);
}
END_TEST

START_TEST (activations_past_the_largest_allocation_are_an_error)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) small = test_context_new ("max-allocation=65536");
  g_autoptr (OclNet) net =
      ocl_net_new (small, build_graph (SHAPE (20000)), &(OclNetParams){ "test" }, NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (small, "test", OCL_STREAM_DEFAULT, NULL);

  ck_assert_ptr_null (ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 0 }, &error));
  ck_assert_error_says (error, "80000 bytes");
}
END_TEST

START_TEST (portable_kernels_read_and_write_half)
{
  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return;

  g_autoptr (OclContext) gpu = test_context_new_for_family (OCL_FAMILY_GPU);
  OclGraph *graph = build_graph (SHAPE (1, 3, 4, 4));
  OclTensor *x = build_relu (graph, build_batch_norm (graph, ocl_graph_get_input (graph, 0)));

  x = NODE (graph, INPUTS (x), OCL_OP_LRN, .lrn = { 3, 0.5f, 0.75f, 1.0f, TRUE });
  x = NODE (graph, INPUTS (x, x), OCL_OP_MATMUL);
  NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_SUM, 0x4 });

  g_autoptr (OclNet) net = check_graph (gpu, graph, (TestRun){ 2, OCL_PRECISION_FP16 });
  ck_assert_uint_eq (ocl_net_describe_step (net, 1).activation_bytes, 2 * 48 * 2);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("planning");

  tcase_add_unchecked_fixture (cases, setup, teardown);
  tcase_add_test (cases, batch_norm_residual_and_activation_join_the_convolution);
  tcase_add_test (cases, a_tensor_with_two_readers_is_kept);
  tcase_add_loop_test (cases, padding_and_gates_join_the_convolution, 0, 3);
  tcase_add_test (cases, nested_concatenations_copy_nothing);
  tcase_add_test (cases, transposes_around_layers_cancel);
  tcase_add_test (cases, a_channel_shuffle_is_one_copy);
  tcase_add_test (cases, a_graph_without_nodes_returns_its_input);
  tcase_add_test (cases, a_runner_shares_buffers_reports_progress_and_checks_the_batch);
  tcase_add_test (cases, the_hosts_constants_are_released);
  tcase_add_test (cases, a_tight_budget_keeps_weights_at_their_own_size);
  tcase_add_loop_test (
      cases, weights_and_batches_are_split_to_fit_the_largest_allocation, 0, OCL_N_FAMILIES);
  tcase_add_test (cases, activations_past_the_largest_allocation_are_an_error);
  tcase_add_test (cases, portable_kernels_read_and_write_half);
  return test_run ("net-planning", cases);
}
