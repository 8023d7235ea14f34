/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's convolutions and pooling. */
#include "ocl/model/onnx/node.h"

#define WINDOW_ATTRIBUTES "auto_pad dilations kernel_shape pads strides"

enum
{
  PAD_EXPLICIT,
  PAD_VALID,
  PAD_SAME_UPPER,
  PAD_SAME_LOWER,
};

/* A signal [N,C,L] is treated as the image [N,C,1,L]. */
static OclTensor *
to_image (OclOnnxNode *node, OclTensor *x)
{
  const gint *dims = x->shape.dims;

  if (x->shape.rank == 3)
    return ocl_builder_reshape (
        node->builder, x, &(OclShape){ 4, { dims[0], dims[1], 1, dims[2] } });
  if (x->shape.rank != 4)
    return ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "it has an operand with %u axes; only windows over one or two are supported",
        x->shape.rank);
  return x;
}

static OclTensor *
from_image (OclOnnxNode *node, OclTensor *image)
{
  return node->inputs[0]->shape.rank == 3 ? ocl_lower_flatten (node->builder, image, 2, 4) : image;
}

/* Reads @repeats values for each axis of the window, and leaves @pairs alone if there are none. */
static void
get_pairs (OclOnnxNode *node, const gchar *name, guint repeats, gint *const *pairs)
{
  guint n_axes = node->inputs[0]->shape.rank - 2;
  gint64 values[4];
  guint count = ocl_onnx_get_ints (node, name, OCL_ONNX_NO_INPUT, values, G_N_ELEMENTS (values));

  if (count != 0 && count != repeats * n_axes) {
    ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its %s has %u values, not %u", name, count,
        repeats * n_axes);
    return;
  }
  for (guint i = 0; i < count; i++)
    pairs[i / n_axes][2 - n_axes + i % n_axes] = (gint) values[i];
}

static gint
get_auto_pad (OclOnnxNode *node)
{
  return ocl_onnx_get_choice (node, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
}

static OclWindow
get_window (OclOnnxNode *node, const OclTensor *image, gint height, gint width)
{
  OclWindow window = { .kernel = { height, width }, .stride = { 1, 1 }, .dilation = { 1, 1 } };
  gint mode = get_auto_pad (node);

  get_pairs (node, "kernel_shape", 1, (gint *[]){ window.kernel });
  get_pairs (node, "strides", 1, (gint *[]){ window.stride });
  get_pairs (node, "dilations", 1, (gint *[]){ window.dilation });
  if (mode == PAD_EXPLICIT)
    get_pairs (node, "pads", 2, (gint *[]){ window.pad_before, window.pad_after });

  for (guint i = 0; i < 2 && mode >= PAD_SAME_UPPER && window.stride[i] > 0; i++) {
    gint64 size = image->shape.dims[2 + i], last = (size - 1) / window.stride[i];
    gint64 extent = ((gint64) window.kernel[i] - 1) * window.dilation[i] + 1;
    gint total = (gint) CLAMP (last * window.stride[i] + extent - size, 0, G_MAXINT);

    window.pad_before[i] = mode == PAD_SAME_UPPER ? total / 2 : total - total / 2;
    window.pad_after[i] = total - window.pad_before[i];
  }
  return window;
}

static OclTensor *
build_conv (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *image = to_image (node, x), *weights = to_image (node, node->inputs[1]);
  OclTensor *bias = ocl_onnx_get_input (node, 2);

  if (image == NULL || weights == NULL)
    return NULL;

  OclOperation operation = {
    .op = OCL_OP_CONV,
    .conv.window = get_window (node, image, weights->shape.dims[2], weights->shape.dims[3]),
    .conv.groups = (gint) ocl_onnx_get_int (node, "group", 1),
  };
  return from_image (node,
      ocl_builder_add (
          node->builder, &operation, (OclTensor *[]){ image, weights, bias }, bias ? 3 : 2));
}

/* A transposed convolution of stride s is an ordinary one with an output channel for each of the s
 * phases along each axis, which are then spread out and cropped. */
typedef struct
{
  OclWindow window; /* as the file gives it */
  gint groups;
  gint reach[2]; /* the ordinary window's size */
  gboolean channels_outermost; /* as in ocl_lower_depth_to_space(), which groups need */
} Transposed;

static OclTensor *
split_into_phases (OclBuilder *builder, const Transposed *self, const OclTensor *weights)
{
  const gint *in = weights->shape.dims, *stride = self->window.stride;
  gsize depth = (gsize) (in[0] / self->groups), outputs = (gsize) in[1] * self->groups;
  gsize phases = (gsize) stride[0] * stride[1];
  gint64 dims[] = { (gint64) outputs * (gint64) phases, (gint64) depth, self->reach[0],
    self->reach[1] };
  const gfloat *from = g_bytes_get_data (weights->data, NULL);
  gfloat *to = NULL;
  OclShape shape;

  if (!ocl_shape_init (&shape, dims, 4, &builder->error))
    return NULL;

  OclTensor *result = ocl_builder_allocate (builder, &shape, &to);
  if (result == NULL)
    return NULL;

  memset (to, 0, g_bytes_get_size (result->data));
  for (gsize filter = 0; filter < (gsize) in[0] * in[1]; filter++) {
    gsize input = filter / in[1], output = input / depth * in[1] + filter % in[1];

    for (gint tap = 0; tap < in[2] * in[3]; tap++) {
      gint y = tap / in[3] * self->window.dilation[0], x = tap % in[3] * self->window.dilation[1];
      gsize phase = (gsize) (y % stride[0]) * stride[1] + x % stride[1];
      gsize channel = self->channels_outermost ? output * phases + phase : phase * outputs + output;
      gsize row = (channel * depth + input % depth + 1) * self->reach[0] - 1 - y / stride[0];

      to[(row + 1) * self->reach[1] - 1 - x / stride[1]] = *from++;
    }
  }
  return result;
}

static OclTensor *
repeat_for_phases (OclBuilder *builder, const Transposed *self, OclTensor *bias)
{
  guint added = self->channels_outermost ? 1 : 0;

  bias = ocl_lower_flatten (
      builder, ocl_lower_flatten (builder, bias, 0, bias->shape.rank), added, added);
  bias = ocl_lower_tile (
      builder, bias, added, (gint64) self->window.stride[0] * self->window.stride[1]);
  return ocl_lower_flatten (builder, bias, 0, 2);
}

/* Gives the part of the whole result that is kept along each axis. */
static void
find_crop (OclOnnxNode *node, const OclTensor *image, const OclWindow *window, gint64 *start,
    gint64 *count)
{
  gint mode = get_auto_pad (node), extra[2] = { 0, 0 }, wanted[2] = { 0, 0 };

  get_pairs (node, "output_padding", 1, (gint *[]){ extra });
  get_pairs (node, "output_shape", 1, (gint *[]){ wanted });
  for (guint i = 0; i < 2; i++) {
    gint64 size = image->shape.dims[2 + i];
    gint64 whole = (size - 1) * window->stride[i] +
        (gint64) (window->kernel[i] - 1) * window->dilation[i] + 1 + extra[i];

    start[i] = window->pad_before[i];
    count[i] = whole - window->pad_before[i] - window->pad_after[i];
    if (wanted[i] > 0 || mode >= PAD_SAME_UPPER) {
      count[i] = wanted[i] > 0 ? wanted[i] : size * window->stride[i];
      start[i] = (MAX (whole - count[i], 0) + (mode != PAD_SAME_UPPER)) / 2;
    }
    if (start[i] < 0 || count[i] < 1 || start[i] + count[i] > OCL_MAX_TENSOR_ELEMENTS)
      ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its padding or its size is out of range");
  }
}

static OclTensor *
build_conv_transpose (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclTensor *image = to_image (node, x), *weights = to_image (node, node->inputs[1]);
  OclTensor *bias = ocl_onnx_get_input (node, 2);
  gint64 start[2], count[2];
  gsize n_weights;

  if (ocl_onnx_get_constant (node, 1, &n_weights) == NULL || image == NULL || weights == NULL)
    return NULL;

  const gint *filter = weights->shape.dims;
  Transposed self = {
    .window = get_window (node, image, filter[2], filter[3]),
    .groups = (gint) ocl_onnx_get_int (node, "group", 1),
  };
  const OclWindow *window = &self.window;
  OclOperation operation = { .op = OCL_OP_CONV, .conv.groups = self.groups };

  self.channels_outermost = self.groups > 1;
  if (self.groups < 1 || filter[0] % self.groups != 0)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "%d groups do not divide its %d input channels", self.groups, filter[0]);
  for (guint i = 0; i < 2; i++)
    if (window->kernel[i] != filter[2 + i] || MIN (window->stride[i], window->dilation[i]) < 1 ||
        MAX (MAX (window->stride[i], window->dilation[i]), window->kernel[i]) > OCL_MAX_WINDOW)
      return ocl_builder_fail (
          builder, OCL_ERROR_FORMAT, "its window is out of range, or does not match its weights");

  find_crop (node, image, window, start, count);
  if (builder->error != NULL)
    return NULL;

  /* Only the positions that reach into the crop are computed. */
  for (guint i = 0; i < 2; i++) {
    OclWindow *own = &operation.conv.window;
    gint stride = window->stride[i];
    gint reach = self.reach[i] = (window->kernel[i] - 1) * window->dilation[i] / stride + 1;
    gint skipped = (gint) MIN (start[i] / stride, reach - 1);
    gint end = (gint) ((start[i] + count[i] + stride - 1) / stride);

    own->kernel[i] = reach;
    own->stride[i] = own->dilation[i] = 1;
    own->pad_before[i] = reach - 1 - skipped;
    own->pad_after[i] = MAX (end - image->shape.dims[2 + i], 0);
    start[i] -= (gint64) skipped * stride;
  }

  OclTensor *inputs[] = { image, split_into_phases (builder, &self, weights), NULL };
  if (bias != NULL)
    inputs[2] = repeat_for_phases (builder, &self, bias);
  x = ocl_builder_add (builder, &operation, inputs, bias != NULL ? 3 : 2);
  x = ocl_lower_depth_to_space (
      builder, x, window->stride[0], window->stride[1], self.channels_outermost);
  for (guint i = 0; i < 2; i++)
    x = ocl_builder_slice (builder, x, 2 + i, (gint) start[i], (gint) count[i], 1);
  return from_image (node, x);
}

static OclTensor *
build_pool (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *image = to_image (node, x);

  if (image == NULL)
    return NULL;

  OclOperation operation = {
    .op = OCL_OP_POOL,
    .pool.window = get_window (node, image, 1, 0),
    .pool.kind = ocl_onnx_get_int (node, "count_include_pad", 0) ? OCL_POOL_AVERAGE_PADDED
                                                                 : (OclPool) node->variant,
    .pool.round_up = ocl_onnx_get_int (node, "ceil_mode", 0) != 0,
  };
  return from_image (node, ocl_builder_add (node->builder, &operation, &image, 1));
}

static OclTensor *
build_lrn (OclOnnxNode *node, OclTensor *x)
{
  OclOperation operation = {
    .op = OCL_OP_LRN,
    .lrn.size = (gint) ocl_onnx_get_int (node, "size", 0),
    .lrn.alpha = ocl_onnx_get_float (node, "alpha", 1e-4F),
    .lrn.beta = ocl_onnx_get_float (node, "beta", 0.75F),
    .lrn.bias = ocl_onnx_get_float (node, "bias", 1),
  };

  return ocl_builder_add (node->builder, &operation, &x, 1);
}

const OclOnnxOperator ocl_onnx_filter_operators[] = {
  { "Conv", build_conv, 2, WINDOW_ATTRIBUTES " group" },
  { "ConvTranspose", build_conv_transpose, 2,
      WINDOW_ATTRIBUTES " group output_padding output_shape" },
  { "MaxPool", build_pool, 1, WINDOW_ATTRIBUTES " ceil_mode storage_order", OCL_POOL_MAX,
      OCL_ONNX_MOVES_LEVELS },
  { "AveragePool", build_pool, 1, WINDOW_ATTRIBUTES " ceil_mode count_include_pad",
      OCL_POOL_AVERAGE },
  { "LRN", build_lrn, 1, "size alpha beta bias" },
  { NULL },
};
