/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operators of quantised models, ONNX's own and those that ONNX Runtime's quantiser writes.
 * Each dequantises its inputs, does what its float form does, and quantises the result: see
 * levels.h. */
#include "ocl/model/onnx/levels.h"

#define MICROSOFT "com.microsoft."

/* Input @index, whose scale and zero point are the next two. */
static OclTensor *
take (OclOnnxNode *node, guint index, gint64 axis)
{
  return ocl_onnx_dequantize (node, index, ocl_onnx_get_scaling (node, index + 1, axis));
}

/* Quantises @x with the scale in input @index and the zero point in the next. Without a zero point
 * its type is @fallback. */
static OclTensor *
give_as (OclOnnxNode *node, OclTensor *x, OclOnnxScaling scaling, guint index, gint fallback)
{
  return ocl_onnx_quantize (
      node, x, scaling, scaling.zero_point != NULL ? node->input_traits[index + 1].type : fallback);
}

static OclTensor *
give (OclOnnxNode *node, OclTensor *x, guint index)
{
  return give_as (node, x, ocl_onnx_get_scaling (node, index, 1), index, node->type);
}

static OclOnnxScaling
get_linear_scaling (OclOnnxNode *node)
{
  OclOnnxScaling scaling = ocl_onnx_get_scaling (node, 1, ocl_onnx_get_int (node, "axis", 1));

  scaling.block = ocl_onnx_get_int (node, "block_size", 0);
  return scaling;
}

static OclTensor *
build_quantize (OclOnnxNode *node, OclTensor *x)
{
  gint type = (gint) ocl_onnx_get_int (node, "output_dtype", 0);

  return give_as (node, x, get_linear_scaling (node), 1, type != 0 ? type : OCL_ONNX_TYPE_UINT8);
}

static OclTensor *
build_dequantize (OclOnnxNode *node, OclTensor *x)
{
  node->type = OCL_ONNX_TYPE_FLOAT;
  return ocl_onnx_dequantize (node, 0, get_linear_scaling (node));
}

/* The greatest of @sign * x over all its elements, and 0. */
static OclTensor *
find_extent (OclBuilder *builder, OclTensor *x, gfloat sign)
{
  OclTensor *largest = ocl_builder_reduce (
      builder, OCL_REDUCE_MAX, ocl_lower_affine (builder, x, sign, 0), ocl_lower_axes_from (x, 0));

  return ocl_builder_unary (builder, OCL_UNARY_RELU,
      ocl_builder_reshape (builder, largest, &(OclShape){ .rank = 0 }), 0, 0);
}

static OclTensor *
build_dynamic_quantize (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  OclOnnxTraits *traits = node->output_traits;

  if (node->n_outputs != 3)
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "it needs three outputs");

  traits[1].type = OCL_ONNX_TYPE_FLOAT;
  node->type = OCL_ONNX_TYPE_UINT8;

  /* Where the levels only go into products that are scaled back, any scale will do. With 1, and no
   * rounding, the arithmetic around those products folds into their weights. */
  if (traits[0].read_as_levels && !traits[0].read_as_numbers && !traits[2].read_as_numbers) {
    node->outputs[1] = ocl_builder_scalar (builder, 1);
    node->outputs[2] = ocl_builder_scalar (builder, 0);
    return x;
  }

  OclTensor *below = find_extent (builder, x, -1),
            *steps = ocl_builder_scalar (builder, G_MAXUINT8);
  OclTensor *width =
      ocl_builder_binary (builder, OCL_BINARY_ADD, below, find_extent (builder, x, 1));

  width = ocl_builder_select (builder, width, width, steps);
  node->outputs[1] = ocl_builder_binary (builder, OCL_BINARY_DIV, width, steps);
  node->outputs[2] = ocl_builder_unary (builder, OCL_UNARY_ROUND,
      ocl_builder_binary (builder, OCL_BINARY_DIV, below, node->outputs[1]), 0, 0);
  return ocl_onnx_quantize (
      node, x, (OclOnnxScaling){ node->outputs[1], node->outputs[2] }, OCL_ONNX_TYPE_UINT8);
}

/* Input @index less the zero point in input @zero_point, times the scale in input @scale. */
static OclTensor *
take_apart (OclOnnxNode *node, guint index, guint scale, guint zero_point, gint64 axis)
{
  return ocl_onnx_dequantize (node, index,
      (OclOnnxScaling){
          ocl_onnx_get_input (node, scale), ocl_onnx_get_input (node, zero_point), axis });
}

static OclTensor *
multiply (OclOnnxNode *node, OclTensor *a, OclTensor *b, guint bias_index)
{
  OclTensor *product = ocl_onnx_node_build_as (node, "MatMul", (OclTensor *[]){ a, b }, 2);
  OclTensor *bias = ocl_onnx_get_input (node, bias_index);

  return bias != NULL ? ocl_builder_binary (node->builder, OCL_BINARY_ADD, product, bias) : product;
}

static OclTensor *
build_conv_integer (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *inputs[] = { take_apart (node, 0, OCL_ONNX_NO_INPUT, 2, 1),
    take_apart (node, 1, OCL_ONNX_NO_INPUT, 3, 0) };

  node->type = OCL_ONNX_TYPE_INT32;
  return ocl_onnx_node_build_as (node, "Conv", inputs, 2);
}

static OclTensor *
build_matmul_integer (OclOnnxNode *node, OclTensor *x)
{
  x = take_apart (node, 0, OCL_ONNX_NO_INPUT, 2, -2);
  node->type = OCL_ONNX_TYPE_INT32;
  return multiply (node, x, take_apart (node, 1, OCL_ONNX_NO_INPUT, 3, -1), OCL_ONNX_NO_INPUT);
}

static OclTensor *
build_matmul_integer_to_float (OclOnnxNode *node, OclTensor *x)
{
  x = take_apart (node, 0, 2, 4, -2);
  node->type = OCL_ONNX_TYPE_FLOAT;
  return multiply (node, x, take_apart (node, 1, 3, 5, -1), 6);
}

static OclTensor *
build_dynamic_matmul (OclOnnxNode *node, OclTensor *x)
{
  return multiply (node, x, take (node, 1, -1), 4);
}

/* The bias in input @index is in units of the product of the scales in inputs 1 and 4. */
static OclTensor *
take_bias (OclOnnxNode *node, guint index, gfloat factor)
{
  OclTensor *bias = ocl_onnx_get_input (node, index);
  OclTensor *scale =
      ocl_builder_binary (node->builder, OCL_BINARY_MUL, node->inputs[1], node->inputs[4]);

  if (bias == NULL)
    return NULL;
  return ocl_builder_binary (
      node->builder, OCL_BINARY_MUL, bias, ocl_lower_affine (node->builder, scale, factor, 0));
}

static OclTensor *
build_qlinear_conv (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *inputs[] = { take (node, 0, 1), take (node, 3, 0), take_bias (node, 8, 1) };

  return give (node, ocl_onnx_node_build_as (node, "Conv", inputs, 3), 6);
}

static OclTensor *
build_qlinear_matmul (OclOnnxNode *node, OclTensor *x)
{
  x = take (node, 0, -2);
  return give (node, multiply (node, x, take (node, 3, -1), OCL_ONNX_NO_INPUT), 6);
}

static OclTensor *
build_qgemm (OclOnnxNode *node, OclTensor *x)
{
  OclTensor *inputs[] = { take (node, 0, 0),
    take (node, 3, ocl_onnx_get_int (node, "transB", 0) ? 0 : 1),
    take_bias (node, 6, ocl_onnx_get_float (node, "alpha", 1)) };

  x = ocl_onnx_node_build_as (node, "Gemm", inputs, 3);
  if (ocl_onnx_get_input (node, 7) != NULL)
    return give (node, x, 7);
  node->type = OCL_ONNX_TYPE_FLOAT;
  return x;
}

/* QLinearX is X on as many operands as the variant says. */
static OclTensor *
build_qlinear (OclOnnxNode *node, OclTensor *x)
{
  const gchar *name = strstr (node->message->op, "QLinear");
  gboolean channels_last = ocl_onnx_get_int (node, "channels_last", 0) != 0;
  guint count = (guint) node->variant;
  OclTensor *inputs[2] = { NULL };
  OclOnnxNode plain = *node;

  for (guint i = 0; i < count; i++)
    inputs[i] = take (node, 3 * i, 1);
  if (channels_last)
    inputs[0] = ocl_builder_transpose (node->builder, inputs[0], (gint64[]){ 0, 3, 1, 2 }, 4);

  plain.opset = ocl_onnx_get_int (node, "opset", node->opset);
  x = ocl_onnx_node_build_as (&plain, name + strlen ("QLinear"), inputs, count);
  if (channels_last)
    x = ocl_builder_transpose (node->builder, x, (gint64[]){ 0, 2, 3, 1 }, 4);
  return give (node, x, 3 * count);
}

static OclTensor *
build_qlinear_concat (OclOnnxNode *node, OclTensor *scale)
{
  guint count = node->n_inputs / 3;
  g_autofree OclTensor **parts = g_new (OclTensor *, count);

  for (guint i = 0; i < count; i++)
    parts[i] = take (node, 2 + 3 * i, 1);
  return give (node, ocl_onnx_node_build_as (node, "Concat", parts, count), 0);
}

static OclTensor *
build_qlinear_where (OclOnnxNode *node, OclTensor *condition)
{
  OclTensor *a = take (node, 1, 1), *b = take (node, 4, 1);

  return give (node, ocl_builder_select (node->builder, condition, a, b), 7);
}

/* Whether input @index is a constant of @count values. */
static gboolean
has_count (OclOnnxNode *node, guint index, gint64 count, const gfloat **values)
{
  gsize found;

  *values = ocl_onnx_get_constant (node, index, &found);
  return *values != NULL && (gint64) found == count;
}

/* Each of the N rows of K weights is packed in blocks, with a scale and a zero point for each. */
static OclTensor *
build_matmul_nbits (OclOnnxNode *node, OclTensor *x)
{
  OclBuilder *builder = node->builder;
  gint64 bits = ocl_onnx_get_int (node, "bits", 4),
         block = ocl_onnx_get_int (node, "block_size", 0);
  OclShape shape = { 2,
    { (gint) ocl_onnx_get_int (node, "N", 0), (gint) ocl_onnx_get_int (node, "K", 0) } };
  const gfloat *levels, *scales, *zero_points = NULL;
  gfloat *to = NULL;

  if ((bits != 2 && bits != 4 && bits != 8) || block < 8 || block % 8 != 0 ||
      ocl_onnx_get_input (node, 4) != NULL)
    return ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "only weights of 2, 4 or 8 bits in blocks of neighbours are supported");
  if (!ocl_shape_check (&shape, &builder->error))
    return NULL;

  gint64 rows = shape.dims[0], blocks = (shape.dims[1] + block - 1) / block;
  gboolean has_zero_points = ocl_onnx_get_input (node, 3) != NULL;
  gboolean packed = has_zero_points && ocl_onnx_type_is_integer (node->input_traits[3].type);
  gint64 row_zero_points = packed ? (blocks * bits + 7) / 8 : blocks;

  if (!has_count (node, 1, rows * blocks * (block * bits / 8), &levels) ||
      !has_count (node, 2, rows * blocks, &scales) ||
      (has_zero_points && !has_count (node, 3, rows * row_zero_points, &zero_points)))
    return ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its weights do not match its K and N");

  OclTensor *weights = ocl_builder_allocate (builder, &shape, &to);
  for (gint64 i = 0; weights != NULL && i < rows * blocks; i++) {
    const gfloat *own = has_zero_points ? zero_points + i / blocks * row_zero_points : NULL;
    gfloat zero_point = (gfloat) (1 << (bits - 1));

    if (own != NULL)
      zero_point =
          packed ? (gfloat) ocl_onnx_unpack (own, i % blocks, (guint) bits) : own[i % blocks];
    for (gint64 k = 0; k < MIN (block, shape.dims[1] - i % blocks * block); k++)
      *to++ =
          ((gfloat) ocl_onnx_unpack (levels, i * block + k, (guint) bits) - zero_point) * scales[i];
  }
  return ocl_builder_dense (builder, x, weights, ocl_onnx_get_input (node, 5));
}

#define LEVELS OCL_ONNX_READS_LEVELS
#define WINDOW "auto_pad dilations kernel_shape pads strides "

const OclOnnxOperator ocl_onnx_quantized_operators[] = {
  { "QuantizeLinear", build_quantize, 2, "axis block_size output_dtype precision saturate" },
  { "DequantizeLinear", build_dequantize, 2, "axis block_size output_dtype", 0, LEVELS },
  { "DynamicQuantizeLinear", build_dynamic_quantize, 1 },
  { "ConvInteger", build_conv_integer, 2, WINDOW "group", 0, LEVELS },
  { "MatMulInteger", build_matmul_integer, 2, NULL, 0, LEVELS },
  { "QLinearConv", build_qlinear_conv, 8, WINDOW "group", 0, LEVELS },
  { "QLinearMatMul", build_qlinear_matmul, 8, NULL, 0, LEVELS },
  { MICROSOFT "QuantizeLinear", build_quantize, 2, "axis" },
  { MICROSOFT "DequantizeLinear", build_dequantize, 2, "axis", 0, LEVELS },
  { MICROSOFT "QGemm", build_qgemm, 6, "alpha transA transB", 0, LEVELS },
  { MICROSOFT "QLinearAdd", build_qlinear, 2, NULL, 2, LEVELS },
  { MICROSOFT "QLinearMul", build_qlinear, 2, NULL, 2, LEVELS },
  { MICROSOFT "QLinearSigmoid", build_qlinear, 2, NULL, 1, LEVELS },
  { MICROSOFT "QLinearLeakyRelu", build_qlinear, 2, "alpha", 1, LEVELS },
  { MICROSOFT "QLinearSoftmax", build_qlinear, 2, "axis opset", 1, LEVELS },
  { MICROSOFT "QLinearGlobalAveragePool", build_qlinear, 2, "channels_last", 1, LEVELS },
  { MICROSOFT "QLinearAveragePool", build_qlinear, 2,
      WINDOW "ceil_mode count_include_pad channels_last", 1, LEVELS },
  { MICROSOFT "QLinearConcat", build_qlinear_concat, 5, "axis", 0, LEVELS },
  { MICROSOFT "QLinearWhere", build_qlinear_where, 9, NULL, 0, LEVELS },
  { MICROSOFT "DynamicQuantizeMatMul", build_dynamic_matmul, 3, NULL, 0, LEVELS },
  { MICROSOFT "MatMulIntegerToFloat", build_matmul_integer_to_float, 4, NULL, 0, LEVELS },
  { MICROSOFT "MatMulNBits", build_matmul_nbits, 3, "K N bits block_size accuracy_level" },
  { NULL },
};
