/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's convolution, pooling and matrix products. */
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

static OclWindow
get_window (OclOnnxNode *node, const OclTensor *image, gint height, gint width)
{
  OclWindow window = { .kernel = { height, width }, .stride = { 1, 1 }, .dilation = { 1, 1 } };
  gint mode = ocl_onnx_get_choice (node, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");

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

static OclTensor *
transpose_matrix (OclBuilder *builder, OclTensor *matrix)
{
  return ocl_builder_transpose (builder, matrix, (gint64[]){ 1, 0 }, 2);
}

static OclTensor *
multiply (OclBuilder *builder, OclTensor *a, OclTensor *b)
{
  if (b != NULL && b->data != NULL && b->shape.rank == 2)
    return ocl_builder_dense (builder, a, transpose_matrix (builder, b), NULL);
  return ocl_builder_add (
      builder, &(OclOperation){ .op = OCL_OP_MATMUL }, (OclTensor *[]){ a, b }, 2);
}

static OclTensor *
build_gemm (OclOnnxNode *node, OclTensor *a)
{
  OclBuilder *builder = node->builder;
  OclTensor *b = node->inputs[1], *c = ocl_onnx_get_input (node, 2), *product;

  if (ocl_onnx_get_int (node, "transA", 0))
    a = transpose_matrix (builder, a);

  if (!ocl_onnx_get_int (node, "transB", 0))
    product = multiply (builder, a, b);
  else if (b->data != NULL)
    product = ocl_builder_dense (builder, a, b, NULL);
  else
    product = multiply (builder, a, transpose_matrix (builder, b));

  product = ocl_lower_affine (builder, product, ocl_onnx_get_float (node, "alpha", 1), 0);
  if (c == NULL)
    return product;
  return ocl_builder_binary (builder, OCL_BINARY_ADD, product,
      ocl_lower_affine (builder, c, ocl_onnx_get_float (node, "beta", 1), 0));
}

static OclTensor *
build_matmul (OclOnnxNode *node, OclTensor *a)
{
  OclBuilder *builder = node->builder;
  OclTensor *b = node->inputs[1];
  gboolean is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;

  /* A vector gains an axis for the product, which the result then loses. */
  OclTensor *product = multiply (builder, is_row ? ocl_lower_flatten (builder, a, 0, 0) : a,
      is_column ? ocl_lower_flatten (builder, b, 1, 1) : b);
  if (product == NULL)
    return NULL;

  OclShape shape = product->shape;
  if (is_row)
    shape.dims[shape.rank - 2] = shape.dims[shape.rank - 1];
  shape.rank -= is_row + is_column;
  return ocl_builder_reshape (builder, product, &shape);
}

const OclOnnxOperator ocl_onnx_filter_operators[] = {
  { "Conv", build_conv, 2, WINDOW_ATTRIBUTES " group" },
  { "MaxPool", build_pool, 1, WINDOW_ATTRIBUTES " ceil_mode storage_order", OCL_POOL_MAX },
  { "AveragePool", build_pool, 1, WINDOW_ATTRIBUTES " ceil_mode count_include_pad",
      OCL_POOL_AVERAGE },
  { "LRN", build_lrn, 1, "size alpha beta bias" },
  { "Gemm", build_gemm, 2, "alpha beta transA transB broadcast" },
  { "MatMul", build_matmul, 2 },
  { NULL },
};
