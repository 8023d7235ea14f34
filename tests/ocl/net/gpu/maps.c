/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/net/gpu/maps.h"

#include <math.h>

#include "ocl/net/gpu/pack.h"
#include "ocl/check/reference/net.h"
#include "tests/support/suite.h"

gfloat
test_float_from_half (guint16 half)
{
  gint exponent = half >> 10 & 31, fraction = half & 1023;
  gfloat magnitude = exponent == 31
      ? (fraction ? NAN : INFINITY)
      : ldexpf ((gfloat) (fraction + (exponent ? 1024 : 0)), MAX (exponent, 1) - 25);

  return half & 0x8000 ? -magnitude : magnitude;
}

/* Where the @index'th element, in row-major order, of a batch lies. */
static gsize
locate (const OclView *view, gsize index)
{
  gsize place = view->offset;

  for (guint axis = 4; axis-- > 1; index /= view->shape.dims[axis])
    place += index % view->shape.dims[axis] * view->strides[axis];
  return place + index * view->batch_stride;
}

gsize
test_map_count (const OclView *view)
{
  return TEST_BATCH * ocl_shape_get_count (&view->shape);
}

OclBuffer *
test_map_upload (OclStream *stream, const OclView *view, const gfloat *values)
{
  gsize size = ocl_view_get_reach (view, TEST_BATCH);
  g_autofree gpointer block = memset (g_malloc (size), 0xff, size);
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; values != NULL && i < test_map_count (view); i++) {
    if (view->is_half)
      ((guint16 *) block)[locate (view, i)] = ocl_half_from_float (values[i]);
    else
      ((gfloat *) block)[locate (view, i)] = values[i];
  }

  OclBuffer *buffer = ocl_buffer_new (ocl_stream_get_account (stream), "map", size, block, &error);
  ck_assert_no_error (error);
  return buffer;
}

gfloat *
test_map_download (OclBuffer *buffer, const OclView *view)
{
  gsize size = ocl_buffer_get_size (buffer), element = view->is_half ? 2 : 4, changed = 0;
  g_autofree gpointer block = g_malloc (size);
  gfloat *values = g_new (gfloat, test_map_count (view));

  ck_assert (ocl_buffer_read (buffer, 0, block, size, NULL));
  for (gsize i = 0; i < test_map_count (view); i++) {
    gsize place = locate (view, i);

    values[i] = view->is_half ? test_float_from_half (((guint16 *) block)[place])
                              : ((gfloat *) block)[place];
    memset ((guint8 *) block + place * element, 0xff, element);
  }
  for (gsize i = 0; i < size; i++)
    changed += ((guint8 *) block)[i] != 0xff;
  ck_assert_uint_eq (changed, 0);
  return values;
}

OclWindow
test_step_get_window (const OclStep *step)
{
  const NetWindow *window = &step->window;

  return (OclWindow){ { window->height, window->width }, { window->stride_y, window->stride_x },
    { window->dilation_y, window->dilation_x }, { window->pad_top, window->pad_left },
    { window->pad_bottom, window->pad_right } };
}

gfloat *
test_map_compute (const OclStep *step, const OclOperation *operation, const gfloat *input,
    const OclConvWeights *weights)
{
  const gint outputs = step->output.shape.dims[1];
  const gint group_inputs = step->inputs[0].shape.dims[1] / step->groups;
  OclTensor tensors[] = {
    { .shape = step->inputs[0].shape },
    { .shape = { 4, { outputs, group_inputs, step->window.height, step->window.width } } },
    { .shape = { 1, { outputs } } },
    { .shape = step->output.shape },
  };
  const OclNode node = {
    .operation = *operation,
    .n_inputs = weights != NULL ? 3 : 1,
    .inputs = (OclTensor *[]){ &tensors[0], &tensors[1], &tensors[2] },
    .output = &tensors[3],
  };
  const OclConvWeights constants = weights != NULL ? *weights : (OclConvWeights){ NULL };
  gfloat *output = g_new (gfloat, test_map_count (&step->output));

  tensors[0].shape.dims[0] = tensors[3].shape.dims[0] = TEST_BATCH;
  reference_net_run_node (
      &node, (const gfloat *[]){ input, constants.weights, constants.bias }, output);
  return output;
}

gfloat *
test_map_convolve (
    const OclStep *step, const OclConvWeights *weights, const gfloat *input, const gfloat *residual)
{
  const OclOperation conv = { OCL_OP_CONV, .conv = { test_step_get_window (step), step->groups } };
  gfloat *output = test_map_compute (step, &conv, input, weights);

  for (gsize i = 0; i < test_map_count (&step->output); i++) {
    output[i] += step->n_inputs > 1 ? residual[i] : 0;
    if (output[i] < 0 && step->activation.kind != NET_ACTIVATION_NONE)
      output[i] *= step->activation.alpha;
  }
  return output;
}
