/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/node.h"

#include <math.h>

#include "ocl/model/name-list.h"

const OclOnnxOperator *const ocl_onnx_operator_tables[] = {
  ocl_onnx_filter_operators,
  ocl_onnx_resize_operators,
  ocl_onnx_value_operators,
  ocl_onnx_shape_operators,
  ocl_onnx_constant_operators,
  ocl_onnx_statistics_operators,
  ocl_onnx_attention_operators,
  ocl_onnx_indexing_operators,
  ocl_onnx_logic_operators,
  ocl_onnx_product_operators,
  ocl_onnx_quantized_operators,
  ocl_onnx_sampling_operators,
  NULL,
};

const OclOnnxOperator *
ocl_onnx_find_operator (const gchar *name)
{
  for (gsize i = 0; ocl_onnx_operator_tables[i] != NULL; i++)
    for (const OclOnnxOperator *row = ocl_onnx_operator_tables[i]; row->name != NULL; row++)
      if (g_str_equal (row->name, name))
        return row;
  return NULL;
}

/* Builds the node once more, on what its levels stand for. The graph keeps whichever is used. */
static void
move_real_values (OclOnnxNode *node, const OclOnnxOperator *row)
{
  if (node->n_inputs == 0 || node->input_traits[0].real == NULL)
    return;

  const OclOnnxTraits *from = &node->input_traits[0];
  g_autofree OclTensor **inputs = g_new (OclTensor *, node->n_inputs);
  g_autofree OclTensor **outputs = g_new0 (OclTensor *, node->n_outputs);
  OclOnnxNode twin = *node;

  for (guint i = 0; i < node->n_inputs; i++)
    inputs[i] = i == 0 ? from->real : node->inputs[i];
  twin.inputs = inputs;
  twin.outputs = outputs;
  twin.type = OCL_ONNX_TYPE_FLOAT;
  outputs[0] = row->build (&twin, from->real);

  for (guint i = 0; i < node->n_outputs; i++) {
    node->output_traits[i].real = outputs[i];
    node->output_traits[i].scale = from->scale;
    node->output_traits[i].zero_point = from->zero_point;
  }
}

void
ocl_onnx_node_build (OclOnnxNode *node, const OclOnnxOperator *row)
{
  /* An attribute that is passed over could change the result. */
  for (gsize i = 0; i < node->message->n_attribute; i++) {
    const gchar *name = node->message->attribute[i]->name;
    if (name != NULL && (row->attributes == NULL || ocl_words_find (row->attributes, name) < 0))
      ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
          "its attribute \"%.60s\" (opset %d) is not supported; export the model with one of "
          "the " OCL_ONNX_OPSETS,
          name, (gint) node->opset);
  }

  node->variant = row->variant;
  node->type = node->n_inputs > 0 ? node->input_traits[0].type : OCL_ONNX_TYPE_FLOAT;

  /* Moving no values gives none, as with the register tokens of a transformer that has none. */
  if (row->reach == OCL_ONNX_MOVES_LEVELS && node->n_inputs > 0 && node->inputs[0] == NULL &&
      node->type != 0)
    return;

  for (guint i = 0; i < row->n_required; i++)
    if (ocl_onnx_get_input (node, i) == NULL)
      ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its input %u is missing or empty", i);

  if (node->builder->error == NULL)
    node->outputs[0] = row->build (node, ocl_onnx_get_input (node, 0));
  if (node->builder->error == NULL && row->reach == OCL_ONNX_MOVES_LEVELS)
    move_real_values (node, row);
}

OclTensor *
ocl_onnx_node_build_as (
    const OclOnnxNode *node, const gchar *name, OclTensor **inputs, guint n_inputs)
{
  const OclOnnxOperator *row = ocl_onnx_find_operator (name);
  g_autofree OclOnnxTraits *traits = g_new0 (OclOnnxTraits, n_inputs);
  OclOnnxNode other = *node;

  other.variant = row->variant;
  other.inputs = inputs;
  other.input_traits = traits;
  other.n_inputs = n_inputs;
  other.type = OCL_ONNX_TYPE_FLOAT;
  return node->builder->error == NULL ? row->build (&other, inputs[0]) : NULL;
}

gint64
ocl_onnx_get_int (const OclOnnxNode *node, const gchar *name, gint64 fallback)
{
  const OnnxAttribute *attribute = ocl_onnx_find_attribute (node->message, name);

  return attribute != NULL ? CLAMP (attribute->integer, -G_MAXINT, G_MAXINT) : fallback;
}

gfloat
ocl_onnx_get_float (const OclOnnxNode *node, const gchar *name, gfloat fallback)
{
  const OnnxAttribute *attribute = ocl_onnx_find_attribute (node->message, name);

  return attribute != NULL ? attribute->real : fallback;
}

gint
ocl_onnx_get_choice (const OclOnnxNode *node, const gchar *name, const gchar *choices)
{
  const OnnxAttribute *attribute = ocl_onnx_find_attribute (node->message, name);

  if (attribute == NULL || attribute->text == NULL || *attribute->text == '\0')
    return 0;

  gint place = ocl_words_find (choices, attribute->text);
  if (place < 0)
    ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "its %s \"%.60s\" is not one of the supported: %s", name, attribute->text, choices);
  return MAX (place, 0);
}

OclTensor *
ocl_onnx_get_input (const OclOnnxNode *node, guint index)
{
  return index < node->n_inputs ? node->inputs[index] : NULL;
}

const gfloat *
ocl_onnx_get_constant (const OclOnnxNode *node, guint index, gsize *count)
{
  const OclTensor *input = ocl_onnx_get_input (node, index);

  *count = 0;
  if (input == NULL)
    return NULL;
  if (input->data == NULL) {
    ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "its input %u must be known when the model is loaded, but it is computed for each frame; "
        "export the model with constant folding",
        index);
    return NULL;
  }
  *count = ocl_shape_get_count (&input->shape);
  return g_bytes_get_data (input->data, NULL);
}

gint64
ocl_onnx_to_int (gfloat value)
{
  return isnan (value) ? 0 : (gint64) CLAMP ((gdouble) value, -G_MAXINT, G_MAXINT);
}

guint
ocl_onnx_get_ints (
    const OclOnnxNode *node, const gchar *name, guint index, gint64 *values, guint capacity)
{
  const OnnxAttribute *attribute = name ? ocl_onnx_find_attribute (node->message, name) : NULL;
  gsize count = attribute != NULL ? attribute->n_integers : 0;
  const gfloat *floats = attribute == NULL ? ocl_onnx_get_constant (node, index, &count) : NULL;

  if (count > capacity) {
    ocl_builder_fail (node->builder, OCL_ERROR_UNSUPPORTED,
        "its %s has %" G_GSIZE_FORMAT " values, and at most %u are supported",
        name != NULL ? name : "list of axes or sizes", count, capacity);
    return 0;
  }

  for (gsize i = 0; i < count; i++)
    values[i] = attribute != NULL ? CLAMP (attribute->integers[i], -G_MAXINT, G_MAXINT)
                                  : ocl_onnx_to_int (floats[i]);
  return (guint) count;
}

gfloat
ocl_onnx_get_scalar (const OclOnnxNode *node, const gchar *name, guint index, gfloat fallback)
{
  gsize count;
  const gfloat *values = ocl_onnx_get_constant (node, index, &count);

  if (count > 1)
    ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its input %u must be one number", index);
  if (values != NULL)
    return values[0];
  return name != NULL ? ocl_onnx_get_float (node, name, fallback) : fallback;
}

void
ocl_onnx_check_indices (const OclOnnxNode *node, const OclTensor *indices, gint size)
{
  if (node->builder->error != NULL || indices->data == NULL)
    return;

  const gfloat *values = g_bytes_get_data (indices->data, NULL);
  gsize count = ocl_shape_get_count (&indices->shape);

  ocl_builder_spend (node->builder, count);
  for (gsize i = 0; i < count && node->builder->error == NULL; i++) {
    gint64 index = ocl_onnx_to_int (values[i]);
    if (index < -size || index >= size)
      ocl_builder_fail (node->builder, OCL_ERROR_FORMAT, "its index %d is outside an axis of %d",
          (gint) index, size);
  }
}
