/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that are computed at load: constants, shapes and the logic around them. */
#include "ocl/model/onnx/node.h"

#include <math.h>

#include "ocl/model/fold.h"
#include "ocl/model/numbers.h"

#define MAX_OPERANDS 3

typedef enum
{
  RULE_TRUNCATE,
  RULE_FLOOR,
  RULE_CEIL,
  RULE_MODULO, /* with the sign of the divisor */
  RULE_REMAINDER, /* with the sign of the dividend */
  RULE_WHERE,
  /* These give booleans. */
  RULE_TO_BOOL,
  RULE_NOT,
  RULE_AND,
  RULE_OR,
  RULE_EQUAL,
  RULE_LESS,
  RULE_LESS_OR_EQUAL,
  RULE_GREATER,
  RULE_GREATER_OR_EQUAL,
} Rule;

static gboolean
test (Rule rule, gfloat a, gfloat b)
{
  switch (rule) {
    case RULE_NOT:
      return a == 0;
    case RULE_AND:
      return a != 0 && b != 0;
    case RULE_OR:
      return a != 0 || b != 0;
    case RULE_EQUAL:
      return a == b;
    case RULE_LESS:
      return a < b;
    case RULE_LESS_OR_EQUAL:
      return a <= b;
    case RULE_GREATER:
      return a > b;
    case RULE_GREATER_OR_EQUAL:
      return a >= b;
    default:
      return a != 0;
  }
}

static gfloat
evaluate (Rule rule, gfloat a, gfloat b, gfloat c)
{
  switch (rule) {
    case RULE_TRUNCATE:
      return truncf (a);
    case RULE_FLOOR:
      return floorf (a);
    case RULE_CEIL:
      return ceilf (a);
    case RULE_MODULO:
      return a - b * floorf (a / b);
    case RULE_REMAINDER:
      return fmodf (a, b);
    case RULE_WHERE:
      return a != 0 ? b : c;
    default:
      return (gfloat) test (rule, a, b);
  }
}

/* Applies @rule to each element of constant operands, broadcast against each other. */
static OclTensor *
map (OclBuilder *builder, Rule rule, OclTensor *const *operands, guint n_operands)
{
  OclShape shape = { .rank = 0 };
  gfloat *values = NULL;

  for (guint k = 0; k < n_operands && builder->error == NULL; k++)
    if (operands[k] == NULL || operands[k]->data == NULL)
      ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
          "integers and booleans are supported for shapes and constants only; export the model in "
          "floating point, without quantisation");
    else if (!ocl_shape_broadcast (&shape, &operands[k]->shape, &shape))
      ocl_builder_fail (builder, OCL_ERROR_FORMAT, "its inputs' shapes do not match");

  OclTensor *result = ocl_builder_allocate (builder, &shape, &values);
  gsize count = result != NULL ? ocl_shape_get_count (&shape) : 0;
  for (gsize i = 0; i < count; i++) {
    gfloat taken[MAX_OPERANDS] = { 0 };
    for (guint k = 0; k < n_operands; k++)
      taken[k] = ocl_fold_read_broadcast (operands[k], &shape, i);
    values[i] = evaluate (rule, taken[0], taken[1], taken[2]);
  }
  return result;
}

OclTensor *
ocl_onnx_truncate (const OclOnnxNode *node, OclTensor *x)
{
  return map (node->builder, RULE_TRUNCATE, &x, 1);
}

static OclTensor *
build_rule (OclOnnxNode *node, OclTensor *x)
{
  Rule rule = ocl_onnx_get_int (node, "fmod", 0) ? RULE_REMAINDER : (Rule) node->variant;

  node->is_integer = rule >= RULE_TO_BOOL || node->input_is_integer[node->n_inputs - 1];
  return map (node->builder, rule, node->inputs, MIN (node->n_inputs, MAX_OPERANDS));
}

/* Every floating-point type is computed as float32, so a cast between them changes nothing. */
static OclTensor *
convert (OclOnnxNode *node, OclTensor *x, gboolean to_integer)
{
  gboolean truncates = x != NULL && to_integer && !node->is_integer;

  node->is_integer = to_integer;
  return truncates ? ocl_onnx_truncate (node, x) : x;
}

static OclTensor *
build_cast (OclOnnxNode *node, OclTensor *x)
{
  gint64 type = ocl_onnx_get_int (node, "to", 0);

  if (!ocl_onnx_type_is_known (type))
    return ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "a cast to ONNX type %d is not supported", (gint) type);
  if (type == OCL_ONNX_TYPE_BOOL && x != NULL)
    x = map (node->builder, RULE_TO_BOOL, &x, 1);
  return convert (node, x, ocl_onnx_type_is_integer (type));
}

static OclTensor *
build_cast_like (OclOnnxNode *node, OclTensor *x)
{
  return convert (node, x, node->n_inputs > 1 && node->input_is_integer[1]);
}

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
  node->is_integer = ocl_onnx_type_is_integer (message->type);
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

  node->is_integer = g_str_has_prefix (value->name, "value_int");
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

  node->is_integer = FALSE;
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
  node->is_integer = TRUE;
  return make_list (
      node->builder, x->shape.dims + start, (gsize) (end - start), OCL_NUMBER_INT32, 1);
}

static OclTensor *
build_size (OclOnnxNode *node, OclTensor *x)
{
  node->is_integer = TRUE;
  return ocl_builder_scalar (
      node->builder, x != NULL ? (gfloat) ocl_shape_get_count (&x->shape) : 0);
}

/* Its inputs are the condition and then the outputs of both branches: see links.h. */
static OclTensor *
build_if (OclOnnxNode *node, OclTensor *condition)
{
  guint first = ocl_onnx_get_scalar (node, NULL, 0, 0) != 0 ? 1 : 1 + node->n_outputs;

  for (guint i = 0; i < node->n_outputs; i++)
    node->outputs[i] = node->inputs[first + i];
  node->is_integer = node->input_is_integer[first];
  return node->outputs[0];
}

#define AT_LOAD OCL_ONNX_CONSTANTS_ONLY

const OclOnnxOperator ocl_onnx_constant_operators[] = {
  { "Constant", build_constant, 0, "value value_float value_floats value_int value_ints" },
  { "Shape", build_shape, 1, "start end", .reach = OCL_ONNX_READS_SHAPE },
  { "Size", build_size, 0, .reach = OCL_ONNX_READS_SHAPE },
  { "Cast", build_cast, 0, "to saturate round_mode" },
  { "CastLike", build_cast_like, 0, "saturate round_mode", .reach = OCL_ONNX_READS_TYPE },
  { "If", build_if, 1, "then_branch else_branch" },
  { "ConstantOfShape", build_constant_of_shape, 0, "value", .reach = AT_LOAD },
  { "Range", build_range, 3, .reach = AT_LOAD },
  { "Floor", build_rule, 1, NULL, RULE_FLOOR, AT_LOAD },
  { "Ceil", build_rule, 1, NULL, RULE_CEIL, AT_LOAD },
  { "Mod", build_rule, 2, "fmod", RULE_MODULO, AT_LOAD },
  { "Where", build_rule, 3, NULL, RULE_WHERE, AT_LOAD },
  { "Not", build_rule, 1, NULL, RULE_NOT, AT_LOAD },
  { "And", build_rule, 2, NULL, RULE_AND, AT_LOAD },
  { "Or", build_rule, 2, NULL, RULE_OR, AT_LOAD },
  { "Equal", build_rule, 2, NULL, RULE_EQUAL, AT_LOAD },
  { "Less", build_rule, 2, NULL, RULE_LESS, AT_LOAD },
  { "LessOrEqual", build_rule, 2, NULL, RULE_LESS_OR_EQUAL, AT_LOAD },
  { "Greater", build_rule, 2, NULL, RULE_GREATER, AT_LOAD },
  { "GreaterOrEqual", build_rule, 2, NULL, RULE_GREATER_OR_EQUAL, AT_LOAD },
  { NULL },
};
