/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/net/builder.h"

#include <math.h>

#include "tests/reference/net.h"
#include "tests/support/inference.h"
#include "tests/support/suite.h"

OclGraph *
build_graph (const OclShape *input)
{
  g_autoptr (GError) error = NULL;
  OclGraph *graph = ocl_graph_new ();

  graph->output = ocl_graph_add_input (graph, "input", input, &error);
  ck_assert_no_error (error);
  return graph;
}

OclTensor *
build_node (OclGraph *graph, OclTensor *const *inputs, const OclOperation *operation)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *name =
      g_strdup_printf ("%s%u", ocl_op_get_name (operation->op), graph->nodes->len);
  guint n_inputs = 0;

  while (inputs[n_inputs] != NULL)
    n_inputs++;
  graph->output = ocl_graph_add_node (graph, name, operation, inputs, n_inputs, &error);
  ck_assert_no_error (error);
  return graph->output;
}

OclTensor *
build_constant (OclGraph *graph, const OclShape *shape, gfloat low, gfloat high)
{
  g_autoptr (GError) error = NULL;
  gsize count = ocl_shape_get_count (shape);
  g_autoptr (GBytes) data = g_bytes_new_take (
      test_random_floats (graph->tensors->len, count, low, high), count * sizeof (gfloat));
  OclTensor *constant = ocl_graph_add_constant (graph, "constant", shape, data, &error);

  ck_assert_no_error (error);
  return constant;
}

OclWindow
build_window (TestConv conv)
{
  gint height = MAX (conv.height, 1), stride = MAX (conv.stride, 1);
  gint dilation = MAX (conv.dilation, 1), after = conv.pad + conv.extra_pad;

  return (OclWindow){ { height, conv.width > 0 ? conv.width : height }, { stride, stride },
    { dilation, dilation }, { conv.pad, conv.pad }, { after, after } };
}

/* Keeps the size of the values about the same from layer to layer. */
static OclTensor *
build_weights (OclGraph *graph, const OclShape *shape)
{
  gfloat limit = sqrtf (3.0f * (gfloat) shape->dims[0] / (gfloat) ocl_shape_get_count (shape));

  return build_constant (graph, shape, -limit, limit);
}

OclTensor *
build_conv (OclGraph *graph, OclTensor *x, TestConv conv)
{
  OclWindow window = build_window (conv);
  gint groups = MAX (conv.groups, 1);
  OclTensor *weights = build_weights (
      graph, SHAPE (conv.outputs, x->shape.dims[1] / groups, window.kernel[0], window.kernel[1]));
  OclTensor *bias = build_constant (graph, SHAPE (conv.outputs), -0.5f, 0.5f);

  return NODE (graph, INPUTS (x, weights, bias), OCL_OP_CONV, .conv = { window, groups });
}

OclTensor *
build_dense (OclGraph *graph, OclTensor *x, gint outputs)
{
  OclTensor *weights = build_weights (graph, SHAPE (outputs, x->shape.dims[x->shape.rank - 1]));
  OclTensor *bias = build_constant (graph, SHAPE (outputs), -0.5f, 0.5f);

  return NODE (graph, INPUTS (x, weights, bias), OCL_OP_DENSE);
}

OclTensor *
build_relu (OclGraph *graph, OclTensor *x)
{
  return NODE (graph, INPUTS (x), OCL_OP_UNARY, .unary = { OCL_UNARY_RELU });
}

OclTensor *
build_binary (OclGraph *graph, OclBinary kind, OclTensor *a, OclTensor *b)
{
  return NODE (graph, INPUTS (a, b), OCL_OP_BINARY, .binary = { kind });
}

OclTensor *
build_batch_norm (OclGraph *graph, OclTensor *x)
{
  static const OclBinary kinds[] = { OCL_BINARY_SUB, OCL_BINARY_DIV, OCL_BINARY_MUL,
    OCL_BINARY_ADD };

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++) {
    OclTensor *constant = build_constant (graph, SHAPE (x->shape.dims[1], 1, 1), 0.5f, 1.5f);
    x = build_binary (graph, kinds[i], x, constant);
  }
  return x;
}

static void
check_run (OclNetRunner *runner, guint batch, const GPtrArray *expected, gsize count, TestRun run)
{
  g_autoptr (GError) error = NULL;
  const gfloat *output = ocl_net_runner_run (runner, batch, &error);

  ck_assert_no_error (error);
  for (guint item = 0; item < batch; item++) {
    gdouble difference = test_relative_error (output + item * count, expected->pdata[item], count);
    ck_assert_msg (difference <= (run.precision == OCL_PRECISION_FP16 ? 5e-3 : 2e-5),
        "%s: item %u of %u is off by %g", run.label != NULL ? run.label : "graph", item, batch,
        difference);
  }
}

OclNet *
check_graph (OclContext *context, OclGraph *graph, TestRun run)
{
  g_autoptr (GError) error = NULL;
  guint batch = MAX (run.batch, 1);
  gsize inputs = ocl_shape_get_count (&graph->input->shape);
  gsize outputs = ocl_shape_get_count (&graph->output->shape);
  g_autofree gfloat *values = test_random_floats (1234, inputs * batch, -2.0f, 2.0f);
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func (g_free);

  for (guint item = 0; item < batch; item++)
    g_ptr_array_add (expected, reference_net_run (graph, values + item * inputs));

  OclNet *net = ocl_net_new (context, graph, &(OclNetParams){ "test", run.precision }, &error);
  ck_assert_no_error (error);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .max_batch = batch }, &error);
  ck_assert_no_error (error);

  test_write_net_input (ocl_net_runner_get_input (runner), values, batch, &error);
  ck_assert_no_error (error);
  check_run (runner, batch, expected, outputs, run);
  if (batch > 1)
    check_run (runner, 1, expected, outputs, run);
  return net;
}

guint
count_methods (const OclNet *net, const gchar *text)
{
  guint count = 0;

  for (guint i = 0; i < ocl_net_get_n_steps (net); i++)
    count += strstr (ocl_net_describe_step (net, i).method, text) != NULL;
  return count;
}
