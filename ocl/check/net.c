/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/net.h"

#include <math.h>

#include "ocl/check/reference/net.h"
#include "ocl/net/runner.h"

/* Shares of a value plus its output's root mean square. Winograd's method and TF32 triples are off
 * by about 1e-5, and sums in half by about 3e-3. */
#define FLOAT_TOLERANCE 1e-3
#define HALF_TOLERANCE 3e-2

static gboolean
is_half (const OclCheckNet *net)
{
  return strstr (net->defines, "_HALF=1") != NULL ||
      strstr (net->defines, "QUERIES_HALF") != NULL /* its keys are halves in every variant */;
}

static void
fill (OclCheckNet *net, gfloat *values, gsize count, gfloat scale)
{
  for (gsize i = 0; i < count; i++)
    values[i] = (gfloat) g_rand_double_range (net->random, -scale, scale);
}

static void
name_next (OclCheckNet *net, const gchar *what)
{
  g_autofree gchar *name = g_strdup_printf ("%s %u", what, net->builder.graph->tensors->len);

  ocl_builder_set_name (&net->builder, name);
}

static OclTensor *
add_input (OclCheckNet *net, const OclShape *shape)
{
  gint64 dims[OCL_MAX_RANK];

  for (guint axis = 0; axis < shape->rank; axis++)
    dims[axis] = shape->dims[axis];
  name_next (net, "input");
  return ocl_builder_input (&net->builder, dims, shape->rank, TRUE);
}

/* A net's own inputs and outputs are floats, so in fp16 a step that cannot be fused goes between.
 */
static OclTensor *
separate (OclCheckNet *net, OclTensor *x)
{
  if (x == NULL || !is_half (net))
    return x;
  return ocl_builder_binary (&net->builder, OCL_BINARY_SUB, add_input (net, &x->shape), x);
}

OclTensor *
ocl_check_net_input (OclCheckNet *net, OclShape shape)
{
  return separate (net, add_input (net, &shape));
}

OclTensor *
ocl_check_net_input_as (OclCheckNet *net, OclShape shape, const gchar *define)
{
  OclTensor *input = add_input (net, &shape);

  return ocl_check_get_define (net->defines, define, FALSE) ? separate (net, input) : input;
}

OclTensor *
ocl_check_net_constant (OclCheckNet *net, OclShape shape, gfloat scale)
{
  gfloat *values;
  OclTensor *constant = ocl_builder_allocate (&net->builder, &shape, &values);

  if (constant != NULL)
    fill (net, values, ocl_shape_get_count (&shape), scale);
  return constant;
}

void
ocl_check_net_output (OclCheckNet *net, OclTensor *tensor)
{
  if (tensor == NULL)
    return;

  g_autofree gchar *what = g_strconcat ("the output of ",
      tensor->producer != NULL ? ocl_op_get_name (tensor->producer->operation.op) : "input", NULL);
  tensor = separate (net, tensor);
  name_next (net, what);
  ocl_builder_output (&net->builder, tensor);
}

OclWindow
ocl_check_window (gint height, gint width, gint stride)
{
  gint pad_y = (height - 1) / 2, pad_x = (width - 1) / 2;

  return (OclWindow){ { height, width }, { stride, stride }, { 1, 1 }, { pad_y, pad_x },
    { pad_y, pad_x } };
}

OclTensor *
ocl_check_net_conv (OclCheckNet *net, OclTensor *x, gint channels, OclWindow window, gint groups)
{
  if (x == NULL)
    return NULL;

  gint depth = x->shape.dims[1] / groups, height = window.kernel[0], width = window.kernel[1];
  OclTensor *inputs[] = { x, NULL, NULL };

  inputs[1] = ocl_check_net_constant (net, OCL_SHAPE (channels, depth, height, width),
      3 / sqrtf ((gfloat) (depth * height * width)));
  inputs[2] = ocl_check_net_constant (net, OCL_SHAPE (channels), 1);
  return ocl_builder_add (
      &net->builder, &(OclOperation){ OCL_OP_CONV, .conv = { window, groups } }, inputs, 3);
}

OclTensor *
ocl_check_net_pool (OclCheckNet *net, OclTensor *x, OclPool kind, OclWindow window)
{
  return ocl_builder_add (
      &net->builder, &(OclOperation){ OCL_OP_POOL, .pool = { window, kind } }, &x, 1);
}

OclTensor *
ocl_check_net_layer_norm (OclCheckNet *net, gint length, gboolean centers)
{
  const OclOperation norm = { OCL_OP_LAYER_NORM, .layer_norm = { 2, 1e-5f, centers } };
  OclTensor *inputs[3];

  inputs[0] = ocl_check_net_input (net, OCL_SHAPE (1, 5, length));
  inputs[1] = ocl_check_net_constant (net, OCL_SHAPE (length), 1);
  inputs[2] = ocl_check_net_constant (net, OCL_SHAPE (length), 1);
  return ocl_builder_add (&net->builder, &norm, inputs, 3);
}

OclTensor *
ocl_check_net_attention (OclCheckNet *net, gint depth, gint width, gboolean has_bias)
{
  /* Several tiles of queries and of keys, and a part of one. */
  const gint heads = 2, queries = 37, keys = 149;
  const OclOperation attention = { OCL_OP_ATTENTION, .attention = { 2 / sqrtf ((gfloat) depth) } };
  OclTensor *inputs[4];

  inputs[0] = ocl_check_net_input_as (net, OCL_SHAPE (heads, queries, depth), "QUERIES_HALF");
  inputs[1] = ocl_builder_transpose (&net->builder,
      ocl_check_net_input (net, OCL_SHAPE (heads, keys, depth)), (const gint64[]){ 0, 2, 1 }, 3);
  inputs[2] = ocl_check_net_input (net, OCL_SHAPE (heads, keys, width));
  if (has_bias)
    inputs[3] = ocl_check_net_input_as (net, OCL_SHAPE (heads, queries, keys), "BIAS_HALF");
  return ocl_builder_add (&net->builder, &attention, inputs, has_bias ? 4 : 3);
}

gboolean
ocl_check_write_input (const OclNetTensor *input, const gfloat *values, GError **error)
{
  g_autofree gfloat *stored = g_new0 (gfloat, input->batch_stride);

  for (gsize i = 0; i < ocl_shape_get_count (&input->shape); i++) {
    gsize place = 0, rest = i;

    for (guint axis = input->shape.rank; axis-- > 0; rest /= (gsize) input->shape.dims[axis])
      place += rest % (gsize) input->shape.dims[axis] * input->strides[axis];
    stored[place] = values[i];
  }
  return ocl_buffer_write (input->buffer, input->offset * sizeof (gfloat), stored,
      input->batch_stride * sizeof (gfloat), error);
}

static gboolean
compare (
    OclNetPort port, const gfloat *values, const gfloat *expected, gdouble share, GError **error)
{
  gsize count = ocl_shape_get_count (&port.shape);
  gdouble squares = 0;
  gboolean passes = TRUE;

  for (gsize i = 0; i < count; i++)
    squares += (gdouble) expected[i] * expected[i];

  gdouble typical = sqrt (squares / (gdouble) count);
  for (gsize i = 0; passes && i < count; i++) {
    passes = ocl_check_value (values[i], expected[i], share * (typical + fabsf (expected[i])),
        error, "element %" G_GSIZE_FORMAT " of %s", i, port.name);
  }
  return passes;
}

static gboolean
run_graph (OclCheckNet *self, OclGraph *graph, OclStream *stream, GError **error)
{
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < graph->inputs->len; i++) {
    gsize count = ocl_shape_get_count (&ocl_graph_get_input (graph, i)->shape);

    g_ptr_array_add (inputs, g_new (gfloat, count));
    fill (self, inputs->pdata[i], count, 1);
  }

  g_autoptr (GPtrArray) expected =
      reference_net_run_outputs (graph, (const gfloat **) inputs->pdata);
  const OclNetParams params = { .name = "check",
    .precision = is_half (self) ? OCL_PRECISION_FP16 : OCL_PRECISION_FP32,
    .variant = self->defines };
  g_autoptr (OclNet) net = ocl_net_new (ocl_stream_get_context (stream), graph, &params, error);
  g_autoptr (OclNetRunner) runner =
      net != NULL ? ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 0 }, error) : NULL;
  gboolean passes = runner != NULL;

  for (guint i = 0; passes && i < inputs->len; i++)
    passes = ocl_check_write_input (ocl_net_runner_get_input (runner, i), inputs->pdata[i], error);
  passes = passes && ocl_net_runner_run (runner, 1, error);
  for (guint i = 0; passes && i < expected->len; i++) {
    passes = compare (ocl_net_get_output (net, i), ocl_net_runner_get_result (runner, i),
        expected->pdata[i], is_half (self) ? HALF_TOLERANCE : FLOAT_TOLERANCE, error);
  }
  return passes;
}

gboolean
ocl_check_net_run (const OclCheck *check, OclStream *stream, const gchar *defines, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  OclCheckNet net = { .device = ocl_context_get_device (ocl_stream_get_context (stream)),
    .defines = defines,
    .random = random };

  ocl_builder_init (&net.builder);
  check->build (&net);

  OclGraph *graph = net.builder.error == NULL ? ocl_builder_finish (&net.builder) : NULL;
  if (graph == NULL)
    g_propagate_error (error, g_steal_pointer (&net.builder.error));
  ocl_builder_clear (&net.builder);
  return graph != NULL && run_graph (&net, graph, stream, error);
}
