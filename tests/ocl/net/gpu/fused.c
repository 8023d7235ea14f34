/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GPU's kernels for transformers and for separable convolutions against the reference, in fp32
 * (even cases) and fp16 (odd cases). */
#include "ocl/check/reference/net.h"
#include "ocl/net/gpu/methods.h"
#include "ocl/net/gpu/pack.h"
#include "tests/ocl/net/blocks.h"
#include "tests/ocl/net/gpu/maps.h"
#include "tests/support/suite.h"

static OclContext *context, *small_context;

static void
setup (void)
{
  context = test_context_new_for_family (OCL_FAMILY_GPU);
  small_context = test_context_new (
      test_device_imitates_gpus () ? "family=gpu,max-group-size=64" : "family=gpu");
}

static void
teardown (void)
{
  ocl_context_unref (context);
  ocl_context_unref (small_context);
}

/* Returns the number of steps. */
static guint
check_method (OclContext *on, OclGraph *graph, gint index, const gchar *method)
{
  g_autoptr (OclNet) net = check_graph (on, graph,
      (TestRun){ test_wants_small_sizes () ? 1 : 2,
          index % 2 ? OCL_PRECISION_FP16 : OCL_PRECISION_FP32, method });
  g_autofree gchar *portable = g_strconcat ("portable ", method, NULL);

  ck_assert_msg (count_methods (net, method) == 1 && count_methods (net, portable) == 0,
      "%s is not used", method);
  return ocl_net_get_n_steps (net);
}

static const TestAttention attentions[] = {
  { 2, 17, 35, 4, 12, TEST_BIAS_FULL, 0.5f },
  { 1, 3, 70, 4, 12, TEST_BIAS_MASK, 1 },
  { 2, 20, 150, 64, 64, TEST_BIAS_NONE, 0.25f },
};

START_TEST (attention)
{
  check_method (context, build_attention_graph (attentions[_i / 2]), _i, "attention");
}
END_TEST

static const gint norm_lengths[] = { 12, 388, 1100 };

START_TEST (layer_norm)
{
  OclGraph *graph = build_graph (SHAPE (1, 4, norm_lengths[_i / 2]));
  OclTensor *x = build_with_scalar (graph, OCL_BINARY_ADD, ocl_graph_get_input (graph, 0), 20);

  x = build_layer_norm (graph, build_slice (graph, x, 1, 1, 1, 3), 2, _i / 2 != 1);
  build_unary (graph, OCL_UNARY_ABS, x);
  check_method (context, graph, _i, "layer norm");
}
END_TEST

/* In fp16 the inner product normalises its own input, unless another layer reads that too. */
START_TEST (layer_norm_joins_inner_product)
{
  OclGraph *graph = build_graph (SHAPE (1, 37, 72));
  OclTensor *x = build_with_scalar (
      graph, OCL_BINARY_ADD, ocl_graph_get_input (graph, 0), _i == 1 ? 0.5f : 20);
  OclTensor *normalized = build_layer_norm (graph, x, 2, _i != 1);

  x = build_with_scalar (graph, OCL_BINARY_MUL, build_dense (graph, normalized, 72), 0.7f);
  if (_i == 2)
    build_binary (graph, OCL_BINARY_ADD, x, normalized);

  g_autoptr (OclNet) net = check_graph (
      context, graph, (TestRun){ test_wants_small_sizes () ? 1 : 2, OCL_PRECISION_FP16 });
  ck_assert_uint_eq (count_methods (net, "layer norm"), _i == 2);
}
END_TEST

/* Keys that lie the other way are copied. The values are the same for every head. */
START_TEST (attention_takes_any_layout)
{
  OclGraph *graph = build_graph (SHAPE (2, 5, 4));
  OclTensor *keys = build_input (graph, SHAPE (2, 4, 7)),
            *values = build_input (graph, SHAPE (7, 12));
  OclTensor *x = NODE (graph, INPUTS (ocl_graph_get_input (graph, 0), keys), OCL_OP_MATMUL);

  NODE (graph, INPUTS (NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { 2 }), values),
      OCL_OP_MATMUL);
  check_method (context, graph, 0, "attention");
}
END_TEST

START_TEST (product)
{
  check_method (small_context, build_product_graph (35, 19, 37, _i & 2, _i & 4), _i, "matmul");
}
END_TEST

static const struct
{
  gint inputs, outputs, height, width;
  TestConv window;
  gboolean is_gated, has_residual, small_groups;
} separables[] = {
  { 8, 12, 5, 7, { 0, 3, .pad = 1 }, TRUE, FALSE, TRUE },
  { 40, 40, 3, 5, { 0, 3, .pad = 1 }, FALSE, TRUE, FALSE },
  { 8, 8, 2, 5, { 0, 3, .pad = 1 }, TRUE, TRUE, TRUE },
  { 140, 72, 9, 8, { 0, 5, .stride = 2, .pad = 2 }, TRUE, FALSE, FALSE },
};

START_TEST (separable)
{
  const __typeof__ (*separables) *layer = &separables[_i / 2];
  OclGraph *graph = build_graph (SHAPE (1, layer->inputs, layer->height, layer->width));
  OclTensor *input = ocl_graph_get_input (graph, 0);
  OclTensor *residual = build_unary (graph, OCL_UNARY_TANH, input);
  TestConv depthwise = layer->window;

  depthwise.outputs = depthwise.groups = layer->inputs;
  OclTensor *x = build_batch_norm (graph, build_conv (graph, input, depthwise));
  x = layer->is_gated ? build_silu (graph, x) : build_relu (graph, x);
  x = build_conv (graph, x, (TestConv){ layer->outputs });
  if (layer->is_gated)
    x = build_gelu (graph, x);
  if (layer->has_residual)
    x = build_binary (graph, OCL_BINARY_ADD, x, residual);
  if (!layer->is_gated)
    x = build_relu (graph, x);
  build_binary (graph, OCL_BINARY_MUL, x, x);

  /* With the residual, the square, and the copy that makes it row-major. */
  ck_assert_uint_eq (
      check_method (layer->small_groups ? small_context : context, graph, _i, "separable"),
      3 + layer->has_residual);
}
END_TEST

START_TEST (pool_joins_pointwise)
{
  OclGraph *graph = build_graph (SHAPE (1, 40, 5, 7));
  OclTensor *x = build_unary (graph, OCL_UNARY_TANH, ocl_graph_get_input (graph, 0));
  OclWindow window = build_window ((TestConv){ 0, 3, .stride = 1 + _i, .pad = 1 });

  x = NODE (graph, INPUTS (x), OCL_OP_POOL, .pool = { window, OCL_POOL_MAX });
  x = build_relu (graph, build_conv (graph, x, (TestConv){ 12 }));
  build_binary (graph, OCL_BINARY_MUL, x, x);
  if (ocl_context_get_device (context)->api == OCL_API_CUDA)
    check_method (context, graph, _i, "pool");
  else
    check_method (_i ? small_context : context, graph, _i, "pool and pointwise");
}
END_TEST

/* A row-major operand of halves, whose values are also left in @values as the device has them. */
static OclBuffer *
upload_halves (OclStream *stream, OclView *view, const OclShape *shape, guint seed, gfloat **values)
{
  gsize count = ocl_shape_get_count (shape);
  g_autofree guint16 *halves = g_new (guint16, count);

  *view = ocl_view_row_major (shape);
  view->is_half = TRUE;
  *values = test_random_floats (seed, count, -1, 1);
  for (gsize i = 0; i < count; i++) {
    halves[i] = ocl_half_from_float ((*values)[i]);
    (*values)[i] = test_float_from_half (halves[i]);
  }
  return ocl_buffer_new (ocl_stream_get_account (stream), "operand", 2 * count, halves, NULL);
}

static gfloat *
attend_in_plain_c (TestAttention sizes, gfloat *const *operands)
{
  OclGraph *graph = build_graph (SHAPE (sizes.heads, sizes.queries, sizes.depth));
  OclTensor *keys = build_input (graph, SHAPE (sizes.heads, sizes.keys, sizes.depth));
  OclTensor *values = build_input (graph, SHAPE (sizes.heads, sizes.keys, sizes.width));
  OclTensor *bias = build_input (graph, SHAPE (sizes.heads, sizes.queries, sizes.keys));

  keys = NODE (graph, INPUTS (keys), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1 } });
  OclTensor *x = NODE (graph, INPUTS (ocl_graph_get_input (graph, 0), keys), OCL_OP_MATMUL);
  x = build_with_scalar (graph, OCL_BINARY_MUL, x, sizes.scale);
  if (sizes.bias != TEST_BIAS_NONE)
    x = build_binary (graph, OCL_BINARY_ADD, x, bias);
  x = NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { 2 });
  NODE (graph, INPUTS (x, values), OCL_OP_MATMUL);

  g_autoptr (GPtrArray) outputs = reference_net_run_outputs (graph, (const gfloat **) operands);
  ocl_graph_free (graph);
  return g_ptr_array_steal_index (outputs, 0);
}

static const TestAttention tensor_attentions[] = {
  { 1, 11, 37, 32, 32, TEST_BIAS_FULL, 1 },
  { 2, 19, 165, 64, 96, TEST_BIAS_NONE, 0.5f },
};

/* As a bare step, since a plan chooses this kernel only where there are tensor cores. */
START_TEST (tensor_core_attention)
{
  const TestAttention sizes = tensor_attentions[_i];
  const OclShape *shapes[] = { SHAPE (sizes.heads, sizes.queries, sizes.depth),
    SHAPE (sizes.heads, sizes.keys, sizes.depth), SHAPE (sizes.heads, sizes.keys, sizes.width),
    SHAPE (sizes.heads, sizes.queries, sizes.keys) };
  const OclNetTarget target = { ocl_context_get_device (context), OCL_FAMILY_GPU };
  OclStep step = { OCL_STEP_ATTENTION, .n_inputs = sizes.bias != TEST_BIAS_NONE ? 4 : 3,
    .output = ocl_view_row_major (SHAPE (sizes.heads, sizes.queries, sizes.width)),
    .scale = sizes.scale };
  gsize count = ocl_shape_get_count (&step.output.shape);
  g_autoptr (GError) error = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (GHashTable) kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) ocl_kernel_free);
  g_autoptr (OclBuffer) output =
      ocl_buffer_new (ocl_stream_get_account (stream), "output", 4 * count, NULL, NULL);
  OclTask task = { &step, &ocl_gpu_tensor_attention_method, &target, stream, 1, .output = output,
    .kernel_cache = kernels };
  g_autofree gfloat *ours = g_new (gfloat, count);
  gfloat *operands[4];

  for (guint i = 0; i < 4; i++)
    task.inputs[i] = upload_halves (stream, &step.inputs[i], shapes[i], i, &operands[i]);
  step.inputs[1] = ocl_view_transpose (&step.inputs[1], (const guint[]){ 0, 2, 1 });

  task.method->prepare (&task, &error);
  ck_assert_no_error (error);
  task.method->launch (&task, 1);
  ocl_stream_read (stream, output, 0, ours, 4 * count);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  g_autofree gfloat *expected = attend_in_plain_c (sizes, operands);
  ck_assert_double_le (test_relative_error (ours, expected, count), 5e-4);
  for (guint i = 0; i < 4; i++) {
    ocl_buffer_unref (task.inputs[i]);
    g_free (operands[i]);
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("fused");
  gint large = test_wants_small_sizes () ? 1 : 0;

  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return TEST_SKIP;

  tcase_add_unchecked_fixture (cases, setup, teardown);
  tcase_add_loop_test (cases, attention, 0, 2 * (G_N_ELEMENTS (attentions) - large));
  tcase_add_loop_test (cases, layer_norm, 0, 2 * (G_N_ELEMENTS (norm_lengths) - large));
  tcase_add_loop_test (cases, layer_norm_joins_inner_product, 0, 3);
  tcase_add_test (cases, attention_takes_any_layout);
  tcase_add_loop_test (cases, product, 0, 8);
  tcase_add_loop_test (cases, separable, 0, 2 * (G_N_ELEMENTS (separables) - large));
  tcase_add_loop_test (cases, pool_joins_pointwise, 0, 2);
  tcase_add_loop_test (cases, tensor_core_attention, 0, G_N_ELEMENTS (tensor_attentions) - large);
  return test_run ("gpu-fused", cases);
}
