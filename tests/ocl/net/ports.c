/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nets with several inputs and outputs, on the host and on the device, and runs that are queued and
 * waited for apart. */
#include "ocl/net/net-private.h"
#include "tests/ocl/net/builder.h"
#include "tests/support/inference.h"
#include "tests/support/suite.h"

/* Each of these tensors would be fused away, or have its memory used again, were it no output. */
static void
add_outputs_that_feed_layers (OclGraph *graph, OclTensor *x)
{
  OclTensor *padded =
      NODE (graph, INPUTS (x), OCL_OP_PAD, .pad = { { 0, 0, 1, 1 }, { 0, 0, 1, 1 } });
  OclTensor *conv = build_conv (graph, padded, (TestConv){ 8, 3 });
  OclTensor *gate = NODE (graph, INPUTS (conv), OCL_OP_UNARY, .unary = { OCL_UNARY_SIGMOID });

  build_output (graph, padded);
  build_output (graph, conv);
  build_output (graph, gate);
  x = build_binary (graph, OCL_BINARY_MUL, conv, gate);
  for (guint i = 0; i < 3; i++)
    x = build_conv (graph, x, (TestConv){ 8 });
}

static void
add_one_output_thrice (OclGraph *graph, OclTensor *x)
{
  x = build_conv (graph, x, (TestConv){ 8 });
  build_output (graph, x);
  build_output (graph, x);
}

static void
add_outputs_without_layers (OclGraph *graph, OclTensor *x)
{
  OclTensor *row = build_input (graph, SHAPE (1, 7));
  OclTensor *constant = build_constant (graph, SHAPE (3, 5), -1, 1);

  build_output (graph, x);
  build_output (graph, row);
  build_output (graph, constant);
  build_output (graph, NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 3, 1 } }));
  build_output (
      graph, NODE (graph, INPUTS (row), OCL_OP_SLICE, .slice = { { 0, 0 }, { 1, 1 }, { 1, 4 } }));
  NODE (graph, INPUTS (constant), OCL_OP_TRANSPOSE, .transpose = { { 1, 0 } });
}

static void
add_outputs_in_a_concatenation (OclGraph *graph, OclTensor *x)
{
  OclTensor *a = build_conv (graph, x, (TestConv){ 8 }),
            *b = build_conv (graph, x, (TestConv){ 8 });
  OclTensor *both = NODE (graph, INPUTS (a, b), OCL_OP_CONCAT, .concat = { 1 });

  build_output (graph, b);
  build_output (graph, both);
  build_conv (graph, both, (TestConv){ 8 });
}

static void
add_inputs (OclGraph *graph, OclTensor *x)
{
  OclTensor *residual = build_input (graph, &x->shape);

  build_input (graph, SHAPE (3)); /* which nothing reads */
  x = build_binary (graph, OCL_BINARY_ADD, build_conv (graph, x, (TestConv){ 8 }), residual);
  build_output (graph, x);
  build_binary (graph, OCL_BINARY_MUL, x, build_input (graph, SHAPE (1, 8, 1, 1)));
}

static void (*const cases[]) (OclGraph *graph, OclTensor *x) = { add_outputs_that_feed_layers,
  add_one_output_thrice, add_outputs_without_layers, add_outputs_in_a_concatenation, add_inputs };

static OclGraph *
build_case (guint index)
{
  OclGraph *graph = build_graph (SHAPE (1, 8, 12, 10));

  cases[index](graph, ocl_graph_get_input (graph, 0));
  return graph;
}

static void
check_cases (OclContext *context, TestRun run)
{
  for (guint i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *label = g_strdup_printf ("case %u", i / 2);

    run.label = label;
    run.device_outputs = i % 2;
    ocl_net_free (check_graph (context, build_case (i / 2), run));
  }
}

START_TEST (every_output_matches_the_reference)
{
  if (!test_device_runs_family (_i))
    return;

  g_autoptr (OclContext) context = test_context_new_for_family (_i);
  check_cases (context, (TestRun){ .batch = 3 });
  if (_i == OCL_FAMILY_GPU)
    check_cases (context, (TestRun){ 3, OCL_PRECISION_FP16 });
}
END_TEST

START_TEST (a_batch_of_several_passes_keeps_every_output)
{
  g_autoptr (OclContext) context = test_context_new ("family=portable,max-allocation=65536");
  OclGraph *graph = build_case (G_N_ELEMENTS (cases) - 1);

  /* Two items of this map fit in a buffer, and three do not. */
  build_conv (graph, build_conv (graph, ocl_graph_get_output (graph, 0), (TestConv){ 64 }),
      (TestConv){ 4 });
  ocl_net_free (check_graph (context, graph, (TestRun){ .batch = 5, .device_outputs = _i }));
}
END_TEST

START_TEST (ports_have_names_and_a_repeated_output_costs_nothing)
{
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclNet) net = check_graph (context, build_case (1), (TestRun){ 0 });
  OclNetPort input = ocl_net_get_input (net, 0);

  ck_assert_uint_eq (ocl_net_get_n_inputs (net), 1);
  ck_assert_str_eq (input.name, "input0");
  ck_assert (ocl_shape_equal (&input.shape, SHAPE (1, 8, 12, 10)));
  ck_assert_str_eq (ocl_net_get_output (net, 2).name, "output2");
  ck_assert_uint_eq (ocl_net_get_n_steps (net), 2);
}
END_TEST

/* Rounding to half would be an error of some 1e-4. */
START_TEST (an_output_is_not_rounded_to_half)
{
  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return;

  g_autoptr (OclContext) context = test_context_new_for_family (OCL_FAMILY_GPU);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autofree gfloat *values = test_random_floats (1, 16, 1, 2);
  OclGraph *graph = build_graph (SHAPE (1, 16));
  OclTensor *x = build_relu (graph, ocl_graph_get_input (graph, 0));

  build_output (graph, NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *SHAPE (4, 4) }));
  build_relu (graph, NODE (graph, INPUTS (x, x), OCL_OP_CONCAT, .concat = { 1 }));

  g_autoptr (OclNet) net =
      ocl_net_new (context, graph, &(OclNetParams){ "test", OCL_PRECISION_FP16 }, NULL);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 1 }, NULL);
  ck_assert (test_write_net_input (ocl_net_runner_get_input (runner, 0), values, 1, NULL));
  ck_assert (ocl_net_runner_run (runner, 1, NULL));
  ck_assert_double_gt (
      test_relative_error (ocl_net_runner_get_result (runner, 0), values, 16), 1e-5);
  ck_assert_double_eq (test_relative_error (ocl_net_runner_get_result (runner, 1), values, 16), 0);
}
END_TEST

START_TEST (later_commands_see_an_output_that_is_never_read_back)
{
  static const gfloat values[] = { -1, 2, -3, 4 }, expected[] = { 0, 2, 0, 4 };
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_PROFILE, NULL);
  g_autoptr (OclBuffer) copy =
      ocl_buffer_new (ocl_stream_get_account (stream), "copy", sizeof values, NULL, NULL);
  OclGraph *graph = build_graph (SHAPE (4));
  gfloat found[4];

  build_relu (graph, ocl_graph_get_input (graph, 0));
  g_autoptr (OclNet) net = ocl_net_new (context, graph, &(OclNetParams){ "test" }, NULL);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .device_outputs = TRUE }, NULL);

  ocl_stream_write (stream, ocl_net_runner_get_input (runner, 0)->buffer, 0, values, sizeof values);
  ocl_net_runner_queue (runner, 1);
  ocl_stream_copy (
      stream, copy, 0, ocl_net_runner_get_output (runner, 0)->buffer, 0, sizeof values);
  ck_assert (ocl_net_runner_wait (runner, NULL));
  ck_assert (ocl_buffer_read (copy, 0, found, sizeof found, NULL));
  ck_assert_double_eq (test_relative_error (found, expected, 4), 0);

  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
  ck_assert_uint_gt (profile->len, 0);
  for (guint i = 0; i < profile->len; i++)
    ck_assert_str_ne (g_array_index (profile, OclProfileEntry, i).kernel, "read");
}
END_TEST

static const OclMethod *counted_method;
static guint n_calls;

static void
count_launch (const OclTask *task, guint batch)
{
  n_calls++;
  counted_method->launch (task, batch);
}

START_TEST (each_batch_size_is_recorded_once)
{
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclNet) net = ocl_net_new (context, build_case (1), &(OclNetParams){ "test" }, NULL);
  OclMethod counting = *net->methods[0];

  counted_method = net->methods[0];
  counting.launch = count_launch;
  net->methods[0] = &counting;

  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 3 }, NULL);
  guint64 allocations = ocl_context_get_usage (context).allocations;

  /* A batch of one is recorded with the plan. */
  n_calls = 0;
  for (guint run = 0; run < 9; run++)
    ck_assert (ocl_net_runner_run (runner, 1 + run % 3, NULL));
  ck_assert_uint_eq (n_calls, 2);
  ck_assert_uint_eq (ocl_context_get_usage (context).allocations, allocations);
}
END_TEST

START_TEST (a_wait_reports_what_failed_before_the_run)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclNet) net = ocl_net_new (context, build_case (1), &(OclNetParams){ "test" }, NULL);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 2 }, NULL);

  /* One size has been recorded, and the other has not. */
  for (guint batch = 1; batch <= 2; batch++) {
    ocl_stream_copy (stream, ocl_net_runner_get_input (runner, 0)->buffer, 0, NULL, 0, 4);
    ocl_net_runner_queue (runner, batch);
    ck_assert (!ocl_net_runner_wait (runner, &error));
    ck_assert_error_says (error, "source of a copy");
    g_clear_error (&error);
    ck_assert (ocl_net_runner_run (runner, batch, NULL));
  }

  /* A runner may be freed in the middle of a run. */
  ocl_net_runner_queue (runner, 2);
}
END_TEST

int
main (void)
{
  TCase *tests = tcase_create ("ports");

  tcase_add_loop_test (tests, every_output_matches_the_reference, 0, OCL_N_FAMILIES);
  tcase_add_loop_test (tests, a_batch_of_several_passes_keeps_every_output, 0, 2);
  tcase_add_test (tests, ports_have_names_and_a_repeated_output_costs_nothing);
  tcase_add_test (tests, an_output_is_not_rounded_to_half);
  tcase_add_test (tests, later_commands_see_an_output_that_is_never_read_back);
  tcase_add_test (tests, each_batch_size_is_recorded_once);
  tcase_add_test (tests, a_wait_reports_what_failed_before_the_run);
  return test_run ("net-ports", tests);
}
