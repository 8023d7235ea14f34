/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that are computed at load: constants, shapes and branches. */
#include "ocl/model/onnx/node.h"

#include <math.h>

#include "ocl/model/fold.h"
#include "ocl/model/numbers.h"

/* A constant of @count numbers of @type, or NULL for none. A @rank of 0 makes a scalar. */
static OclTensor *
make_list (OclBuilder *builder, gconstpointer data, gsize count, OclNumberType type, guint rank)
{
  if (count == 0)
    return NULL;

  g_autoptr (GBytes) bytes = g_bytes_new (data, count * ocl_number_get_size (type));
  g_autoptr (GBytes) values = ocl_floats_convert (bytes, type, 0, &builder->error);
  return ocl_builder_constant (builder, &(OclShape){ rank, { (gint) count } }, values);
}

static OclTensor *
take_value (OclOnnxNode *node, OnnxTensor *message)
{
  node->type = message->type;
  return ocl_onnx_tensor_take (node->builder, node->document, message);
}

static OclTensor *
build_constant (OclOnnxNode *node, OclTensor *x)
{
  const OnnxAttribute *value = node->message->n_attribute > 0 ? node->message->attribute[0] : NULL;

  if (value == NULL || value->name == NULL)
    return ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "it has no value");
  if (value->tensor != NULL)
    return take_value (node, value->tensor);

  if (g_str_has_prefix (value->name, "value_int"))
    node->type = OCL_ONNX_TYPE_INT64;
  if (g_str_equal (value->name, "value_int"))
    return make_list (node->builder, &value->integer, 1, OCL_NUMBER_INT64, 0);
  if (g_str_equal (value->name, "value_ints"))
    return make_list (node->builder, value->integers, value->n_integers, OCL_NUMBER_INT64, 1);
  if (g_str_equal (value->name, "value_float"))
    return ocl_builder_scalar (node->builder, value->real);
  return make_list (node->builder, value->reals, value->n_reals, OCL_NUMBER_FLOAT, 1);
}

/* Fills a tensor of @dims with start, start + step and so on. */
static OclTensor *
make_series (OclBuilder *builder, const gint64 *dims, guint rank, gfloat start, gfloat step)
{
  OclShape shape;
  gfloat *values = NULL;

  for (guint i = 0; i < rank; i++)
    if (dims[i] == 0)
      return NULL;
  if (builder->error != NULL || !ocl_shape_init (&shape, dims, rank, &builder->error))
    return NULL;

  OclTensor *result = ocl_builder_allocate (builder, &shape, &values);
  gsize count = result != NULL ? ocl_shape_get_count (&shape) : 0;
  for (gsize i = 0; i < count; i++)
    values[i] = start + (gfloat) i * step;
  return result;
}

static OclTensor *
build_constant_of_shape (OclOnnxNode *node, OclTensor *x)
{
  const OnnxAttribute *attribute = ocl_onnx_find_attribute (node->message, "value");
  gint64 dims[OCL_MAX_RANK];
  guint rank = ocl_onnx_get_ints (node, NULL, 0, dims, OCL_MAX_RANK);

  node->type = OCL_ONNX_TYPE_FLOAT;
  const OclTensor *value =
      attribute != NULL && attribute->tensor != NULL ? take_value (node, attribute->tensor) : NULL;
  return make_series (node->builder, dims, rank,
      value != NULL ? ocl_fold_read_broadcast (value, &value->shape, 0) : 0, 0);
}

static OclTensor *
build_range (OclOnnxNode *node, OclTensor *x)
{
  gfloat start = ocl_onnx_get_scalar (node, NULL, 0, 0);
  gfloat limit = ocl_onnx_get_scalar (node, NULL, 1, 0);
  gfloat step = ocl_onnx_get_scalar (node, NULL, 2, 1);
  gint64 count = MAX (ocl_onnx_to_int (ceilf ((limit - start) / step)), 0);

  return make_series (node->builder, &count, 1, start, step);
}

static OclTensor *
build_shape (OclOnnxNode *node, OclTensor *x)
{
  gint64 rank = x->shape.rank;
  gint64 start = ocl_onnx_get_int (node, "start", 0), end = ocl_onnx_get_int (node, "end", rank);

  start = CLAMP (start < 0 ? start + rank : start, 0, rank);
  end = CLAMP (end < 0 ? end + rank : end, start, rank);
  node->type = OCL_ONNX_TYPE_INT64;
  return make_list (
      node->builder, x->shape.dims + start, (gsize) (end - start), OCL_NUMBER_INT32, 1);
}

static OclTensor *
build_size (OclOnnxNode *node, OclTensor *x)
{
  node->type = OCL_ONNX_TYPE_INT64;
  return ocl_builder_scalar (
      node->builder, x != NULL ? (gfloat) ocl_shape_get_count (&x->shape) : 0);
}

static OclTensor *
build_non_zero (OclOnnxNode *node, OclTensor *x)
{
  gsize count, n_found = 0;
  const gfloat *values = ocl_onnx_get_constant (node, 0, &count);
  gfloat *places = NULL;

  node->type = OCL_ONNX_TYPE_INT64;
  if (!ocl_builder_spend (node->builder, count))
    return NULL;
  for (gsize i = 0; i < count; i++)
    n_found += values[i] != 0;
  if (n_found == 0)
    return NULL;

  OclTensor *result = ocl_builder_allocate (
      node->builder, &(OclShape){ 2, { (gint) x->shape.rank, (gint) n_found } }, &places);
  for (gsize i = 0; result != NULL && i < count; i++) {
    gsize rest = i;
    for (guint axis = x->shape.rank; values[i] != 0 && axis-- > 0; rest /= x->shape.dims[axis])
      places[axis * n_found] = (gfloat) (rest % x->shape.dims[axis]);
    places += values[i] != 0;
  }
  return result;
}

/* Its inputs are the condition and then the outputs of both branches: see links.h. */
static OclTensor *
build_if (OclOnnxNode *node, OclTensor *condition)
{
  guint first = ocl_onnx_get_scalar (node, NULL, 0, 0) != 0 ? 1 : 1 + node->n_outputs;

  for (guint i = 0; i < node->n_outputs; i++) {
    node->outputs[i] = node->inputs[first + i];
    node->output_traits[i].type = node->input_traits[first + i].type;
  }
  return node->outputs[0];
}

#define AT_LOAD OCL_ONNX_CONSTANTS_ONLY

const OclOnnxOperator ocl_onnx_constant_operators[] = {
  { "Constant", build_constant, 0, "value value_float value_floats value_int value_ints" },
  { "Shape", build_shape, 1, "start end", .reach = OCL_ONNX_READS_SHAPE },
  { "Size", build_size, 0, .reach = OCL_ONNX_READS_SHAPE },
  { "If", build_if, 1, "then_branch else_branch" },
  { "ConstantOfShape", build_constant_of_shape, 0, "value", .reach = AT_LOAD },
  { "Range", build_range, 3, "stash_type", .reach = AT_LOAD },
  { "NonZero", build_non_zero, 1, .reach = AT_LOAD },
  { NULL },
};
