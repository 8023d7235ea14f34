/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a whole graph, node by node; net.c says what each node means. */
#include "ocl/check/reference/net.h"

static gfloat *
copy_values (const OclTensor *tensor, gconstpointer values)
{
  return g_memdup2 (values, ocl_shape_get_count (&tensor->shape) * sizeof (gfloat));
}

/* The values of every tensor, by id. */
static GPtrArray *
run_nodes (const OclGraph *graph, const gfloat *const *graph_inputs)
{
  GPtrArray *values = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < graph->tensors->len; i++) {
    const OclTensor *tensor = g_ptr_array_index (graph->tensors, i);
    guint input;

    if (tensor->data != NULL)
      g_ptr_array_add (values, copy_values (tensor, g_bytes_get_data (tensor->data, NULL)));
    else if (g_ptr_array_find (graph->inputs, tensor, &input))
      g_ptr_array_add (values, copy_values (tensor, graph_inputs[input]));
    else
      g_ptr_array_add (values, g_new0 (gfloat, ocl_shape_get_count (&tensor->shape)));
  }

  for (guint i = 0; i < graph->nodes->len; i++) {
    const OclNode *node = g_ptr_array_index (graph->nodes, i);
    g_autofree const gfloat **inputs = g_new0 (const gfloat *, node->n_inputs);
    for (guint k = 0; k < node->n_inputs; k++)
      inputs[k] = g_ptr_array_index (values, node->inputs[k]->id);
    reference_net_run_node (node, inputs, g_ptr_array_index (values, node->output->id));
  }
  return values;
}

GPtrArray *
reference_net_run_outputs (const OclGraph *graph, const gfloat *const *inputs)
{
  g_autoptr (GPtrArray) values = run_nodes (graph, inputs);
  GPtrArray *outputs = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < graph->outputs->len; i++) {
    const OclTensor *output = ocl_graph_get_output (graph, i);
    g_ptr_array_add (outputs, copy_values (output, values->pdata[output->id]));
  }
  return outputs;
}

gfloat *
reference_net_run (const OclGraph *graph, const gfloat *input)
{
  g_assert_cmpuint (graph->inputs->len, ==, 1);
  g_autoptr (GPtrArray) outputs = reference_net_run_outputs (graph, &input);

  return g_ptr_array_steal_index_fast (outputs, 0);
}
