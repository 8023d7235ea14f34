/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/gpus/workloads.h"

#include "ocl/flow/flow.h"
#include "tests/ocl/net/blocks.h"

static OclTensor *
build_pool (OclGraph *graph, OclTensor *x, OclPool kind, TestConv window)
{
  return NODE (graph, INPUTS (x), OCL_OP_POOL, .pool = { build_window (window), kind });
}

/* A classifier, whose maps go from large and shallow to small and deep. Every stage has a
 * convolution of each usual kind, and one of channels that are not aligned. */
static OclGraph *
build_classifier (void)
{
  OclGraph *graph = build_graph (SHAPE (1, 3, 112, 112));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  for (gint channels = 32; channels <= 256; channels *= 2) {
    gint window = channels == 256 ? 7 : channels == 128 ? 5 : 3;

    x = build_relu (graph, build_conv (graph, x, (TestConv){ channels, 3, .pad = 1 }));
    x = build_conv (
        graph, x, (TestConv){ channels, window, .groups = channels, .pad = window / 2 });
    x = build_conv (graph, x, (TestConv){ channels - 2 });
    x = build_conv (graph, x, (TestConv){ channels });
    x = build_pool (graph, x, OCL_POOL_MAX, (TestConv){ .height = 3, .stride = 2, .pad = 1 });
  }
  x = NODE (graph, INPUTS (x), OCL_OP_LRN, .lrn = { 5, 1e-4f, 0.75f, 1 });
  x = build_pool (graph, x, OCL_POOL_AVERAGE, (TestConv){ .height = 7 });
  x = NODE (graph, INPUTS (x), OCL_OP_RESHAPE, .reshape = { *SHAPE (1, 256) });
  x = build_dense (graph, build_dense (graph, build_dense (graph, x, 1022), 1024), 1000);
  NODE (graph, INPUTS (x), OCL_OP_SOFTMAX, .softmax = { 1 });
  return graph;
}

/* Attention with 6 heads over 197 tokens, and layers that exist only around it. */
static OclGraph *
build_transformer (void)
{
  OclGraph *graph =
      build_attention_graph ((TestAttention){ 6, 197, 197, 64, 64, TEST_BIAS_FULL, 1 });
  OclTensor *x = build_gelu (graph, build_dense (graph, ocl_graph_get_output (graph, 0), 768));

  x = build_dense (graph, build_layer_norm (graph, x, 2, TRUE), 16);
  x = build_layer_norm (graph, build_dense (graph, x, 768), 2, TRUE);
  x = NODE (graph,
      INPUTS (x, NODE (graph, INPUTS (x), OCL_OP_TRANSPOSE, .transpose = { { 0, 2, 1 } })),
      OCL_OP_MATMUL);
  NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_MEAN, 1 << 2 });
  return graph;
}

/* Separable convolutions that are small enough to be joined on any GPU. */
static OclGraph *
build_detector (void)
{
  OclGraph *graph = build_graph (SHAPE (1, 64, 8, 8));
  OclTensor *x = ocl_graph_get_input (graph, 0);

  for (gint window = 3; window <= 5; window += 2) {
    x = build_conv (graph, x, (TestConv){ 64, window, .groups = 64, .pad = window / 2 });
    x = build_silu (graph, build_conv (graph, build_silu (graph, x), (TestConv){ 64 }));
  }
  x = build_pool (graph, x, OCL_POOL_MAX, (TestConv){ 0, 3, .pad = 1 });
  build_relu (graph, build_conv (graph, x, (TestConv){ 16 }));
  return graph;
}

static void
plan_net (OclStream *stream, OclGraph *graph, OclPrecision precision)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclNet) net = ocl_net_new (
      ocl_stream_get_context (stream), graph, &(OclNetParams){ "net", precision }, &error);

  g_assert_no_error (error);
  ocl_net_runner_free (
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .max_batch = 16 }, &error));
  g_assert_no_error (error);
}

void
test_workloads_plan (OclContext *context)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclStream) stream = ocl_stream_new (context, "work", OCL_STREAM_DEFAULT, &error);

  g_assert_no_error (error);
  for (OclFlowMode mode = OCL_FLOW_MODE_FLOW; mode <= OCL_FLOW_MODE_NNF; mode++) {
    G_GNUC_UNUSED g_autoptr (OclFlow) flow =
        ocl_flow_new (stream, &(OclFlowParams){ 320, 240, mode, .grid_size = 4 }, &error);

    g_assert_no_error (error);
  }
  for (OclPrecision precision = OCL_PRECISION_FP32; precision <= OCL_PRECISION_FP16; precision++) {
    plan_net (stream, build_classifier (), precision);
    plan_net (stream, build_transformer (), precision);
    plan_net (stream, build_detector (), precision);
  }
}
