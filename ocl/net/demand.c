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
    gboolean is_view = op == OCL_OP_RESHAPE || op == OCL_OP_TRANSPOSE || op == OCL_OP_SLICE;

    /* Rounding a logit of 20 to half would move its probability by 1%. */
    if (op == OCL_OP_SOFTMAX || (is_view && demands[node->output->id].needs_float))
      demands[node->inputs[0]->id].needs_float = TRUE;
    if (is_view && demands[node->output->id].reaches_output)
      demands[node->inputs[0]->id].reaches_output = TRUE;

    /* Inside a concatenation of halves, an output would be rounded. */
    if (half && demands[node->output->id].reaches_output)
      demands[node->output->id].home = NULL;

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
  follow_readers (demands, graph, half);
  return demands;
}
