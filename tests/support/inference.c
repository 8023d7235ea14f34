/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/inference.h"

gboolean
test_write_net_input (const OclNetInput *input, const gfloat *values, guint batch, GError **error)
{
  gsize count = ocl_shape_get_count (&input->shape), size = input->batch_stride * batch;
  g_autofree gfloat *stored = g_new0 (gfloat, size);

  for (gsize i = 0; i < count * batch; i++) {
    gsize place = i / count * input->batch_stride, rest = i % count;
    for (guint axis = input->shape.rank; axis-- > 0; rest /= (gsize) input->shape.dims[axis])
      place += rest % (gsize) input->shape.dims[axis] * input->strides[axis];
    stored[place] = values[i];
  }
  return ocl_buffer_write (
      input->buffer, input->offset * sizeof (gfloat), stored, size * sizeof (gfloat), error);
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
  if (runner == NULL || !test_write_net_input (ocl_net_runner_get_input (runner), input, 1, error))
    return NULL;

  const gfloat *output = ocl_net_runner_run (runner, 1, error);
  return g_memdup2 (output, ocl_shape_get_count (ocl_net_get_output_shape (net)) * sizeof (gfloat));
}
