/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/fuse.h"

#include <math.h>

/* Who reads a tensor. No pattern here has more than two readers. */
typedef struct
{
  guint count;
  const OclNode *nodes[2];
  gboolean taken; /* its producer is part of an earlier layer */
  OclFusedLayer *layer; /* the one whose output it is */
} Uses;

static Uses *
find_uses (const OclGraph *graph)
{
  Uses *uses = g_new0 (Uses, graph->tensors->len);

  for (guint n = 0; n < graph->nodes->len; n++) {
    const OclNode *node = graph->nodes->pdata[n];
    for (guint i = 0; i < node->n_inputs; i++) {
      Uses *use = &uses[node->inputs[i]->id];
      if (use->count < G_N_ELEMENTS (use->nodes))
        use->nodes[use->count] = node;
      use->count++;
    }
  }
  /* An output must come into being whoever else reads it, so it gets more than any pattern has. */
  for (guint i = 0; i < graph->outputs->len; i++)
    uses[ocl_graph_get_output (graph, i)->id].count += G_N_ELEMENTS (uses->nodes) + 1;
  return uses;
}

static const OclNode *
get_only_reader (const Uses *uses, const OclTensor *tensor)
{
  const Uses *use = &uses[tensor->id];

  return use->count == 1 && !uses[use->nodes[0]->output->id].taken ? use->nodes[0] : NULL;
}

static void
take (Uses *uses, OclFusedLayer *layer, const OclNode *node)
{
  uses[node->output->id].taken = TRUE;
  layer->output = node->output;
}

static gboolean
is_binary (const OclNode *node, OclBinary kind)
{
  return node != NULL && node->operation.op == OCL_OP_BINARY && node->operation.binary.kind == kind;
}

static const OclTensor *
get_other_operand (const OclNode *node, const OclTensor *operand)
{
  return node->inputs[node->inputs[0] == operand ? 1 : 0];
}

guint
ocl_fused_layer_get_channel_axis (const OclFusedLayer *layer)
{
  return layer->node->operation.op == OCL_OP_DENSE ? layer->output->shape.rank - 1 : 1;
}

/* Whether @node is x * a + b, with constants a and b that vary along @axis at most. */
static gboolean
is_affine (const OclNode *node, const OclTensor *x, guint axis)
{
  if (!is_binary (node, OCL_BINARY_ADD) && !is_binary (node, OCL_BINARY_SUB) &&
      !is_binary (node, OCL_BINARY_MUL) &&
      !(is_binary (node, OCL_BINARY_DIV) && node->inputs[0] == x))
    return FALSE;

  const OclTensor *constant = get_other_operand (node, x);
  if (constant->data == NULL || axis >= x->shape.rank ||
      !ocl_shape_equal (&node->output->shape, &x->shape))
    return FALSE;

  guint added = x->shape.rank - constant->shape.rank;
  for (guint i = 0; i < constant->shape.rank; i++) {
    if (constant->shape.dims[i] != 1 && i + added != axis)
      return FALSE;
  }

  /* An infinite factor would not distribute over a sum. */
  const gfloat *values = g_bytes_get_data (constant->data, NULL);
  for (gsize i = 0; i < ocl_shape_get_count (&constant->shape); i++) {
    if (!isfinite (is_binary (node, OCL_BINARY_DIV) ? 1.0f / values[i] : values[i]))
      return FALSE;
  }
  return TRUE;
}

/* Applies @node, for which is_affine() holds on @layer's output, to @layer's scale and shift. */
static gboolean
fold_affine (OclFusedLayer *layer, const OclNode *node)
{
  gsize channels = (gsize) layer->output->shape.dims[ocl_fused_layer_get_channel_axis (layer)];
  const OclTensor *constant = get_other_operand (node, layer->output);
  const gfloat *values = g_bytes_get_data (constant->data, NULL);
  gsize step = ocl_shape_get_count (&constant->shape) > 1;

  if (layer->scale == NULL) {
    layer->scale = g_try_new0 (gfloat, 2 * channels);
    if (layer->scale == NULL)
      return FALSE;
    layer->shift = layer->scale + channels;
    for (gsize c = 0; c < channels; c++)
      layer->scale[c] = 1.0f;
  }

  for (gsize c = 0; c < channels; c++) {
    gfloat value = values[c * step], factor = 1.0f, term = 0.0f;
    if (is_binary (node, OCL_BINARY_MUL)) {
      factor = value;
    } else if (is_binary (node, OCL_BINARY_DIV)) {
      factor = 1.0f / value;
    } else if (is_binary (node, OCL_BINARY_ADD)) {
      term = value;
    } else if (node->inputs[1] == constant) {
      term = -value;
    } else {
      factor = -1.0f;
      term = value;
    }
    layer->scale[c] *= factor;
    layer->shift[c] = layer->shift[c] * factor + term;
  }
  return TRUE;
}

static void
take_affines (Uses *uses, OclFusedLayer *layer)
{
  const OclNode *node;

  while ((node = get_only_reader (uses, layer->output)) != NULL &&
      is_affine (node, layer->output, ocl_fused_layer_get_channel_axis (layer)) &&
      fold_affine (layer, node))
    take (uses, layer, node);
}

static void
take_residual (Uses *uses, OclFusedLayer *layer)
{
  const OclNode *node = get_only_reader (uses, layer->output);

  if (is_binary (node, OCL_BINARY_ADD) &&
      ocl_shape_equal (&node->inputs[0]->shape, &node->inputs[1]->shape)) {
    layer->residual = get_other_operand (node, layer->output);
    take (uses, layer, node);
  }
}

static NetActivation
get_activation (const OclNode *node)
{
  static const gint kinds[] = {
    [OCL_UNARY_RELU] = NET_ACTIVATION_LEAKY,
    [OCL_UNARY_CLIP] = NET_ACTIVATION_CLIP,
    [OCL_UNARY_ELU] = NET_ACTIVATION_ELU,
    [OCL_UNARY_SIGMOID] = NET_ACTIVATION_SIGMOID,
    [OCL_UNARY_HARD_SIGMOID] = NET_ACTIVATION_HARD_SIGMOID,
    [OCL_UNARY_HARD_SWISH] = NET_ACTIVATION_HARD_SWISH,
    [OCL_UNARY_SWISH] = NET_ACTIVATION_SWISH,
    [OCL_UNARY_GELU] = NET_ACTIVATION_GELU,
    [OCL_UNARY_GELU_SIGMOID] = NET_ACTIVATION_GELU_SIGMOID,
    [OCL_UNARY_TANH] = NET_ACTIVATION_TANH,
    [OCL_UNARY_ERF] = NET_ACTIVATION_ERF,
    [OCL_UNARY_ABS] = NET_ACTIVATION_ABS,
    [OCL_UNARY_EXP] = NET_ACTIVATION_EXP,
    [OCL_UNARY_LOG] = NET_ACTIVATION_LOG,
    [OCL_UNARY_SQRT] = NET_ACTIVATION_SQRT,
    [OCL_UNARY_POWER] = NET_ACTIVATION_POWER,
    [OCL_UNARY_SIN] = NET_ACTIVATION_SIN,
    [OCL_UNARY_COS] = NET_ACTIVATION_COS,
    [OCL_UNARY_ATAN] = NET_ACTIVATION_ATAN,
    [OCL_UNARY_FLOOR] = NET_ACTIVATION_FLOOR,
    [OCL_UNARY_ROUND] = NET_ACTIVATION_ROUND,
    [OCL_UNARY_TRUNCATE] = NET_ACTIVATION_TRUNCATE,
    [OCL_UNARY_IS_NAN] = NET_ACTIVATION_IS_NAN,
  };
  const OclOperation *operation = &node->operation;

  if (operation->unary.kind == OCL_UNARY_RELU && operation->unary.alpha == 0.0f)
    return (NetActivation){ NET_ACTIVATION_CLIP, 0.0f, INFINITY };
  return (
      NetActivation){ kinds[operation->unary.kind], operation->unary.alpha, operation->unary.beta };
}

/* Recognises x * hard_sigmoid (x), which exporters write as two nodes. */
static gboolean
take_gated (Uses *uses, OclFusedLayer *layer, const OclNode *gate)
{
  if (gate->operation.op != OCL_OP_UNARY)
    return FALSE;

  const OclNode *product = get_only_reader (uses, gate->output);
  if (!is_binary (product, OCL_BINARY_MUL) ||
      get_other_operand (product, gate->output) != gate->inputs[0])
    return FALSE;

  NetActivation activation = get_activation (gate);
  if (activation.kind != NET_ACTIVATION_HARD_SIGMOID || activation.beta != 0.5f ||
      !(fabsf (activation.alpha * 6.0f - 1.0f) < 1e-6f))
    return FALSE;

  layer->activation = (NetActivation){ NET_ACTIVATION_HARD_SWISH };
  take (uses, layer, gate);
  take (uses, layer, product);
  return TRUE;
}

static void
take_activation (Uses *uses, OclFusedLayer *layer, gint last_kind)
{
  const Uses *use = &uses[layer->output->id];
  const OclNode *node = get_only_reader (uses, layer->output);

  if (use->count == 2) {
    take_gated (uses, layer, use->nodes[0]);
  } else if (node != NULL && node->operation.op == OCL_OP_UNARY &&
      get_activation (node).kind <= last_kind) {
    layer->activation = get_activation (node);
    take (uses, layer, node);
  }
}

/* Zeros around the image become the convolution's own padding. */
static void
take_padding (Uses *uses, OclFusedLayer *layer)
{
  const OclNode *node = layer->input->producer;

  if (node == NULL || node->operation.op != OCL_OP_PAD || node->operation.pad.value != 0.0f ||
      uses[layer->input->id].count != 1)
    return;

  const gint *before = node->operation.pad.before, *after = node->operation.pad.after;
  for (guint axis = 0; axis < 4; axis++) {
    if (before[axis] < 0 || after[axis] < 0 || (axis < 2 && before[axis] + after[axis] > 0))
      return;
  }
  for (guint i = 0; i < 2; i++) {
    layer->window.pad_before[i] += before[2 + i];
    layer->window.pad_after[i] += after[2 + i];
  }
  g_clear_pointer (&uses[layer->input->id].layer, g_free);
  layer->input = node->inputs[0];
}

static void
fuse_binary (Uses *uses, OclFusedLayer *layer)
{
  const OclNode *node = layer->node;
  const OclTensor *x = node->inputs[node->inputs[0]->data != NULL ? 1 : 0];

  /* A lone one is as quick, and exact, as it stands. */
  if (is_affine (node, x, 1) && is_affine (get_only_reader (uses, node->output), node->output, 1)) {
    layer->output = x;
    if (fold_affine (layer, node))
      layer->input = x;
    layer->output = node->output;
    if (layer->scale != NULL)
      take_affines (uses, layer);
  }
  take_activation (uses, layer, NET_ACTIVATION_POWER);
}

static OclFusedLayer *
fuse_from (Uses *uses, const OclNode *node)
{
  static const OclWindow point = { .kernel = { 1, 1 }, .stride = { 1, 1 }, .dilation = { 1, 1 } };
  OclFusedLayer *layer = g_new0 (OclFusedLayer, 1);
  OclOp op = node->operation.op;

  *layer = (OclFusedLayer){ .node = node, .input = node->inputs[0], .output = node->output };
  if (op == OCL_OP_CONV || op == OCL_OP_DENSE) {
    layer->window = op == OCL_OP_CONV ? node->operation.conv.window : point;
    if (op == OCL_OP_CONV)
      take_padding (uses, layer);
    take_affines (uses, layer);
    take_residual (uses, layer);
    take_activation (uses, layer, NET_ACTIVATION_SWISH);
  } else if (op == OCL_OP_POOL) {
    layer->window = node->operation.pool.window;
  } else if (op == OCL_OP_BINARY) {
    fuse_binary (uses, layer);
  } else if (op == OCL_OP_UNARY && !take_gated (uses, layer, node)) {
    layer->activation = get_activation (node);
  }
  return layer;
}

static void
layer_free (gpointer data)
{
  OclFusedLayer *layer = data;

  g_free (layer->scale);
  g_free (layer);
}

GPtrArray *
ocl_fuse (const OclGraph *graph)
{
  g_autofree Uses *uses = find_uses (graph);
  GPtrArray *layers = g_ptr_array_new_with_free_func (layer_free);

  for (guint n = 0; n < graph->nodes->len; n++) {
    const OclNode *node = graph->nodes->pdata[n];
    if (!uses[node->output->id].taken) {
      OclFusedLayer *layer = fuse_from (uses, node);
      uses[layer->output->id].layer = layer;
    }
  }

  /* A layer runs where its last node stood, by when its residual is there. */
  for (guint n = 0; n < graph->nodes->len; n++) {
    const OclNode *node = graph->nodes->pdata[n];
    if (uses[node->output->id].layer != NULL)
      g_ptr_array_add (layers, uses[node->output->id].layer);
  }
  return layers;
}
