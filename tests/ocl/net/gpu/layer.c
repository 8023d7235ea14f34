/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/ocl/net/gpu/layer.h"

static OclView
get_view (const TestLayer *layer, gint channels, gint height, gint width, gboolean is_half)
{
  gint pixel = channels + 2 * layer->margin;

  return (OclView){
    .is_half = is_half,
    .shape = { 4, { 1, channels, height, width } },
    .offset = layer->margin,
    .strides = { height * width * pixel, 1, width * pixel, pixel },
    .batch_stride = height * width * pixel,
  };
}

static gint
count_windows (const TestLayer *layer, gint size, gint kernel)
{
  return (size + 2 * layer->pad - (kernel - 1) * layer->dilation - 1) / layer->stride + 1;
}

OclStep
test_layer_get_step (const TestLayer *layer)
{
  gint height = count_windows (layer, layer->height, layer->kernel[0]);
  gint width = count_windows (layer, layer->width, layer->kernel[1]);

  return (OclStep) {
    .kind = OCL_STEP_CONV,
    .name = "layer",
    .n_inputs = layer->residual ? 2 : 1,
    .inputs = {
      get_view (layer, layer->inputs, layer->height, layer->width, layer->half_input),
      get_view (layer, layer->outputs, height, width, layer->half_output),
    },
    .output = get_view (layer, layer->outputs, height, width, layer->half_output),
    .window = { layer->kernel[0], layer->kernel[1], layer->stride, layer->stride, layer->dilation,
        layer->dilation, layer->pad, layer->pad, layer->pad, layer->pad },
    .activation = layer->activation,
    .groups = layer->groups,
  };
}
