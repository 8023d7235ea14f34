/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/demand.h"

#include "ocl/net/fuse.h"

/* Nets of depthwise layers amplify rounding: with half on either side of them, MobileNet's scores
 * are off by 4%. */
static void
keep_depthwise_exact (OclDemand *demands, const GPtrArray *layers)
{
  for (guint i = 0; i < layers->len; i++) {
    const OclFusedLayer *layer = layers->pdata[i];
    const OclOperation *operation = &layer->node->operation;

    if (operation->op == OCL_OP_CONV && operation->conv.groups > 1 &&
        operation->conv.groups == layer->input->shape.dims[1])
      demands[layer->input->id].needs_float = demands[layer->output->id].needs_float = TRUE;
  }
}

static gboolean
gives_whole_numbers (const OclOperation *operation)
{
  return operation->op == OCL_OP_TOP_K || operation->op == OCL_OP_CUMSUM ||
      (operation->op == OCL_OP_UNARY && operation->unary.kind >= OCL_UNARY_FLOOR &&
          operation->unary.kind <= OCL_UNARY_TRUNCATE);
}

/* Whether input @index of @node may be an index or a count if its output is, and the reverse. */
static gboolean
passes_indices (const OclNode *node, guint index)
{
  switch (node->operation.op) {
    case OCL_OP_GATHER:
      return index == 0;
    case OCL_OP_SCATTER:
      return index != 1;
    case OCL_OP_UNARY:
    case OCL_OP_BINARY:
    case OCL_OP_SELECT:
    case OCL_OP_REDUCE:
    case OCL_OP_CUMSUM:
    case OCL_OP_CONCAT:
    case OCL_OP_SLICE:
    case OCL_OP_PAD:
    case OCL_OP_RESHAPE:
    case OCL_OP_TRANSPOSE:
    case OCL_OP_EXPAND:
      return TRUE;
    default:
      return FALSE;
  }
}

/* Half holds whole numbers only up to 2048. So all that follows from one, and all that leads to an
 * index, is float as far as the next layer with weights. */
static void
keep_indices_exact (OclDemand *demands, const OclGraph *graph)
{
  for (guint n = 0; n < graph->nodes->len; n++) {
    const OclNode *node = graph->nodes->pdata[n];
    gboolean *is_index = &demands[node->output->id].is_index;

    *is_index = gives_whole_numbers (&node->operation);
    for (guint i = 0; i < node->n_inputs; i++)
      *is_index |= demands[node->inputs[i]->id].is_index && passes_indices (node, i);
  }

  for (guint n = graph->nodes->len; n-- > 0;) {
    const OclNode *node = graph->nodes->pdata[n];
    OclOp op = node->operation.op;
    OclDemand *demand = &demands[node->output->id];

    demand->needs_float |= demand->is_index;
    for (guint i = 0; i < node->n_inputs; i++)
      demands[node->inputs[i]->id].is_index |= (demand->is_index && passes_indices (node, i)) ||
          (i == 1 && (op == OCL_OP_GATHER || op == OCL_OP_SCATTER));
  }
}

/* If the first channels of a map are the last of a concatenation, the whole map goes there. */
static void
share_home (OclDemand *demands, const OclNode *slice)
{
  const OclDemand *part = &demands[slice->output->id];
  const OclTensor *map = slice->inputs[0];
  OclShape shape = slice->output->shape;
  gint channels = shape.dims[1];

  if (part->home == NULL || part->home->operation.concat.axis != 1 || shape.rank != 4 ||
      demands[map->id].home != NULL || map->producer == NULL ||
      slice->operation.slice.start[1] != 0)
    return;
  for (guint axis = 0; axis < shape.rank; axis++) {
    if (slice->operation.slice.step[axis] != 1)
      return;
  }

  const OclTensor *whole = part->home->output;
  shape.dims[1] = map->shape.dims[1];
  if (ocl_shape_equal (&shape, &map->shape) && demands[whole->id].home == NULL &&
      part->home_start + channels == whole->shape.dims[1]) {
    demands[map->id].home = part->home;
    demands[map->id].home_start = part->home_start;
    demands[whole->id].spare_channels = map->shape.dims[1] - channels;
  }
}

/* Works out, from the outputs backwards, what later nodes want of each tensor. */
static void
follow_readers (OclDemand *demands, const OclGraph *graph, gboolean half)
{
  for (guint i = 0; i < graph->outputs->len; i++) {
    OclDemand *demand = &demands[ocl_graph_get_output (graph, i)->id];
    demand->needs_float = demand->reaches_output = TRUE;
  }

  for (guint n = graph->nodes->len; n-- > 0;) {
    const OclNode *node = graph->nodes->pdata[n];
    OclOp op = node->operation.op;
    gboolean is_view =
        op == OCL_OP_RESHAPE || op == OCL_OP_TRANSPOSE || op == OCL_OP_SLICE || op == OCL_OP_EXPAND;

    /* Rounding a logit of 20 to half would move its probability by 1%. What a layer norm
     * reads is a sum over all earlier layers, whose roundings would add up. */
    if (op == OCL_OP_SOFTMAX || op == OCL_OP_LAYER_NORM ||
        (is_view && demands[node->output->id].needs_float))
      demands[node->inputs[0]->id].needs_float = TRUE;
    if (is_view && demands[node->output->id].reaches_output)
      demands[node->inputs[0]->id].reaches_output = TRUE;

    /* Inside a concatenation of halves, an output would be rounded. */
    if (half && demands[node->output->id].reaches_output)
      demands[node->output->id].home = NULL;

    if (op == OCL_OP_SLICE)
      share_home (demands, node);

    gint start = 0;
    for (guint i = 0; op == OCL_OP_CONCAT && i < node->n_inputs; i++) {
      demands[node->inputs[i]->id].home = node;
      demands[node->inputs[i]->id].home_start = start;
      start += node->inputs[i]->shape.dims[node->operation.concat.axis];
    }
  }
}

OclDemand *
ocl_demands_find (const OclGraph *graph, const GPtrArray *layers, gboolean half)
{
  OclDemand *demands = g_new0 (OclDemand, graph->tensors->len);

  keep_depthwise_exact (demands, layers);
  keep_indices_exact (demands, graph);
  follow_readers (demands, graph, half);
  return demands;
}
