/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/inference.h"

/* Where the element lies that row-major items, one after another, have at @index. */
static gsize
find_place (const OclNetTensor *tensor, gsize index)
{
  gsize count = ocl_shape_get_count (&tensor->shape);
  gsize place = index / count * tensor->batch_stride, rest = index % count;

  for (guint axis = tensor->shape.rank; axis-- > 0; rest /= (gsize) tensor->shape.dims[axis])
    place += rest % (gsize) tensor->shape.dims[axis] * tensor->strides[axis];
  return place;
}

gboolean
test_write_net_input (const OclNetTensor *input, const gfloat *values, guint batch, GError **error)
{
  gsize count = ocl_shape_get_count (&input->shape), size = input->batch_stride * batch;
  g_autofree gfloat *stored = g_new0 (gfloat, size);

  for (gsize i = 0; i < count * batch; i++)
    stored[find_place (input, i)] = values[i];
  return ocl_buffer_write (
      input->buffer, input->offset * sizeof (gfloat), stored, size * sizeof (gfloat), error);
}

gfloat *
test_read_net_output (const OclNetTensor *output, guint batch, GError **error)
{
  gsize count = ocl_shape_get_count (&output->shape), size = output->batch_stride * batch;
  g_autofree gfloat *stored = g_new (gfloat, size);

  if (!ocl_buffer_read (
          output->buffer, output->offset * sizeof (gfloat), stored, size * sizeof (gfloat), error))
    return NULL;

  gfloat *values = g_new (gfloat, count * batch);
  for (gsize i = 0; i < count * batch; i++)
    values[i] = stored[find_place (output, i)];
  return values;
}

gfloat *
test_run_graph (OclContext *context, OclGraph *graph, const gfloat *input, GError **error)
{
  g_autoptr (OclNet) net = ocl_net_new (context, graph, &(OclNetParams){ .name = "test" }, error);
  if (net == NULL)
    return NULL;

  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, error);
  if (stream == NULL)
    return NULL;

  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .max_batch = 1 }, error);
  if (runner == NULL ||
      !test_write_net_input (ocl_net_runner_get_input (runner, 0), input, 1, error))
    return NULL;

  if (!ocl_net_runner_run (runner, 1, error))
    return NULL;

  const OclNetPort output = ocl_net_get_output (net, 0);
  return g_memdup2 (
      ocl_net_runner_get_result (runner, 0), ocl_shape_get_count (&output.shape) * sizeof (gfloat));
}
