/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/net/builder.h"

#include <math.h>

#include "ocl/check/reference/net.h"
#include "tests/support/inference.h"
#include "tests/support/suite.h"

OclGraph *
build_graph (const OclShape *input)
{
  OclGraph *graph = ocl_graph_new ();

  build_output (graph, build_input (graph, input));
  return graph;
}

OclTensor *
build_input (OclGraph *graph, const OclShape *shape)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *name = g_strdup_printf ("input%u", graph->inputs->len);
  OclTensor *input = ocl_graph_add_input (graph, name, shape, &error);

  ck_assert_no_error (error);
  return input;
}

void
build_output (OclGraph *graph, OclTensor *tensor)
{
  g_autofree gchar *name = g_strdup_printf ("output%u", graph->outputs->len);

  ck_assert (ocl_graph_add_output (graph, name, tensor, NULL));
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

  OclTensor *result = ocl_graph_add_node (graph, name, operation, inputs, n_inputs, &error);
  ck_assert_no_error (error);
  g_array_index (graph->outputs, OclGraphOutput, 0).tensor = result;
  return result;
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

/* For each of @graph's inputs, @batch items one after another. */
static GPtrArray *
make_inputs (const OclGraph *graph, guint batch)
{
  GPtrArray *inputs = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < graph->inputs->len; i++) {
    gsize count = ocl_shape_get_count (&ocl_graph_get_input (graph, i)->shape);
    g_ptr_array_add (inputs, test_random_floats (1234 + i, count * batch, -2.0f, 2.0f));
  }
  return inputs;
}

/* For each item, its outputs. */
static GPtrArray *
compute_expected (const OclGraph *graph, const GPtrArray *inputs, guint batch)
{
  GPtrArray *expected = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autofree const gfloat **values = g_new (const gfloat *, inputs->len);

  for (guint item = 0; item < batch; item++) {
    for (guint i = 0; i < inputs->len; i++) {
      values[i] = (const gfloat *) inputs->pdata[i] +
          item * ocl_shape_get_count (&ocl_graph_get_input (graph, i)->shape);
    }
    g_ptr_array_add (expected, reference_net_run_outputs (graph, values));
  }
  return expected;
}

static void
check_output (const gfloat *values, OclNetPort port, guint index, guint batch,
    const GPtrArray *expected, TestRun run)
{
  gsize count = ocl_shape_get_count (&port.shape);

  for (guint item = 0; item < batch; item++) {
    const GPtrArray *outputs = expected->pdata[item];
    gdouble difference = test_relative_error (values + item * count, outputs->pdata[index], count);

    ck_assert_msg (difference <= (run.precision == OCL_PRECISION_FP16 ? 5e-3 : 2e-5),
        "%s: %s of item %u of %u is off by %g", run.label != NULL ? run.label : "graph", port.name,
        item, batch, difference);
  }
}

static void
check_run (
    const OclNet *net, OclNetRunner *runner, guint batch, const GPtrArray *expected, TestRun run)
{
  g_autoptr (GError) error = NULL;

  ocl_net_runner_queue (runner, batch);
  for (guint i = 0; i < ocl_net_get_n_outputs (net); i++)
    ocl_net_runner_queue_read (runner, i);
  ocl_net_runner_wait (runner, &error);
  ck_assert_no_error (error);

  for (guint i = 0; i < ocl_net_get_n_outputs (net); i++) {
    OclNetPort port = ocl_net_get_output (net, i);

    check_output (ocl_net_runner_get_result (runner, i), port, i, batch, expected, run);
    if (run.device_outputs) {
      g_autofree gfloat *values =
          test_read_net_output (ocl_net_runner_get_output (runner, i), batch, &error);

      ck_assert_no_error (error);
      check_output (values, port, i, batch, expected, run);
    }
  }
}

OclNet *
check_graph (OclContext *context, OclGraph *graph, TestRun run)
{
  g_autoptr (GError) error = NULL;
  guint batch = MAX (run.batch, 1), n_outputs = graph->outputs->len;
  g_autoptr (GPtrArray) inputs = make_inputs (graph, batch);
  g_autoptr (GPtrArray) expected = compute_expected (graph, inputs, batch);

  OclNet *net = ocl_net_new (context, graph, &(OclNetParams){ "test", run.precision }, &error);
  ck_assert_no_error (error);
  ck_assert_uint_eq (ocl_net_get_n_outputs (net), n_outputs);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclNetRunner) runner = ocl_net_runner_new (net, stream,
      &(OclNetRunnerParams){ .max_batch = batch, .device_outputs = run.device_outputs }, &error);
  ck_assert_no_error (error);

  for (guint i = 0; i < inputs->len; i++) {
    test_write_net_input (ocl_net_runner_get_input (runner, i), inputs->pdata[i], batch, &error);
    ck_assert_no_error (error);
  }
  check_run (net, runner, batch, expected, run);
  if (batch > 1)
    check_run (net, runner, 1, expected, run);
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

GPtrArray *
make_cpu_contexts (void)
{
  static const gchar *const narrower[] = { "family=cpu,vector-width=8",
    "family=cpu,vector-width=4" };
  GPtrArray *contexts = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_context_unref);

  g_ptr_array_add (contexts, test_context_new ("profile=embedded"));
  if (test_device_runs_family (OCL_FAMILY_CPU))
    g_ptr_array_add (contexts, test_context_new_for_family (OCL_FAMILY_CPU));
  if (ocl_context_get_device (contexts->pdata[0])->kind == OCL_DEVICE_NATIVE) {
    /* A build has only the widths of its architecture. */
    for (guint i = 0; i < G_N_ELEMENTS (narrower); i++) {
      OclContext *context = ocl_context_new ("native", narrower[i], NULL);
      if (context != NULL)
        g_ptr_array_add (contexts, context);
      else
        test_skip ("this build lacks the narrower vector widths");
    }
  }
  return contexts;
}
