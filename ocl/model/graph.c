/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building and pruning a graph. The rules for shapes are in graph-shape.c. */
#include "ocl/model/graph.h"

#include "ocl/base/error.h"

static void
tensor_free (gpointer data)
{
  OclTensor *tensor = data;

  g_free (tensor->name);
  g_clear_pointer (&tensor->data, g_bytes_unref);
  g_free (tensor);
}

static void
node_free (gpointer data)
{
  OclNode *node = data;

  g_free (node->name);
  g_free ((gpointer) node->inputs);
  g_free (node);
}

static void
output_clear (gpointer data)
{
  g_free (((OclGraphOutput *) data)->name);
}

OclGraph *
ocl_graph_new (void)
{
  OclGraph *graph = g_new0 (OclGraph, 1);

  graph->tensors = g_ptr_array_new_with_free_func (tensor_free);
  graph->nodes = g_ptr_array_new_with_free_func (node_free);
  graph->inputs = g_ptr_array_new ();
  graph->outputs = g_array_new (FALSE, FALSE, sizeof (OclGraphOutput));
  g_array_set_clear_func (graph->outputs, output_clear);
  return graph;
}

void
ocl_graph_free (OclGraph *graph)
{
  if (graph == NULL)
    return;

  g_array_unref (graph->outputs);
  g_ptr_array_unref (graph->inputs);
  g_ptr_array_unref (graph->nodes);
  g_ptr_array_unref (graph->tensors);
  g_free (graph);
}

static OclTensor *
add_tensor (OclGraph *graph, const gchar *name, const OclShape *shape, GError **error)
{
  if (!ocl_shape_check (shape, error))
    return NULL;

  if (graph->tensors->len >= OCL_MAX_TENSORS) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "the net has more than %d tensors, which is the limit; use a smaller model",
        OCL_MAX_TENSORS);
    return NULL;
  }

  OclTensor *tensor = g_new0 (OclTensor, 1);
  tensor->id = graph->tensors->len;
  tensor->name = g_strdup (name);
  tensor->shape = *shape;
  g_ptr_array_add (graph->tensors, tensor);
  return tensor;
}

OclTensor *
ocl_graph_add_input (OclGraph *graph, const gchar *name, const OclShape *shape, GError **error)
{
  OclTensor *tensor = add_tensor (graph, name, shape, error);

  if (tensor != NULL)
    g_ptr_array_add (graph->inputs, tensor);
  return tensor;
}

OclTensor *
ocl_graph_add_constant (
    OclGraph *graph, const gchar *name, const OclShape *shape, GBytes *data, GError **error)
{
  gsize size = g_bytes_get_size (data);

  if (!ocl_shape_check (shape, error))
    return NULL;

  if (size != ocl_shape_get_count (shape) * sizeof (gfloat)) {
    g_autofree gchar *text = ocl_shape_to_string (shape);
    g_set_error (error, OCL_ERROR, OCL_ERROR_FORMAT,
        "\"%s\" has the shape %s but holds %" G_GSIZE_FORMAT " values", name, text,
        size / sizeof (gfloat));
    return NULL;
  }

  if (graph->constant_bytes + size > OCL_MAX_CONSTANT_BYTES) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "the net's weights take more than %u MiB, which is the limit; use a smaller model",
        (guint) (OCL_MAX_CONSTANT_BYTES >> 20));
    return NULL;
  }

  OclTensor *tensor = add_tensor (graph, name, shape, error);
  if (tensor != NULL) {
    tensor->data = g_bytes_ref (data);
    graph->constant_bytes += size;
  }
  return tensor;
}

OclTensor *
ocl_graph_add_node (OclGraph *graph, const gchar *name, const OclOperation *operation,
    OclTensor *const *inputs, guint n_inputs, GError **error)
{
  OclShape shape;

  if (!ocl_operation_infer_shape (operation, inputs, n_inputs, &shape, error))
    return NULL;

  OclTensor *output = add_tensor (graph, name, &shape, error);
  if (output == NULL)
    return NULL;

  OclNode *node = g_new0 (OclNode, 1);
  node->name = g_strdup (name);
  node->operation = *operation;
  node->n_inputs = n_inputs;
  node->inputs = (OclTensor **) g_memdup2 ((gconstpointer) inputs, n_inputs * sizeof (OclTensor *));
  node->output = output;
  output->producer = node;
  g_ptr_array_add (graph->nodes, node);
  return output;
}

gboolean
ocl_graph_add_output (OclGraph *graph, const gchar *name, OclTensor *tensor, GError **error)
{
  if (graph->outputs->len >= OCL_MAX_OUTPUTS) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "the net has more than %d outputs, which is the limit; name those that are needed",
        OCL_MAX_OUTPUTS);
    return FALSE;
  }

  OclGraphOutput output = { g_strdup (name), tensor };
  g_array_append_val (graph->outputs, output);
  return TRUE;
}

void
ocl_graph_prune (OclGraph *graph)
{
  g_return_if_fail (graph->outputs->len > 0);

  gsize n_nodes, n_tensors;
  g_autofree gpointer *nodes = g_ptr_array_steal (graph->nodes, &n_nodes);
  g_autofree gpointer *tensors = g_ptr_array_steal (graph->tensors, &n_tensors);
  g_autofree gboolean *needed = g_new0 (gboolean, n_tensors);

  for (gsize i = 0; i < n_tensors; i++)
    ((OclTensor *) tensors[i])->id = (guint) i;

  for (guint i = 0; i < graph->outputs->len; i++)
    needed[ocl_graph_get_output (graph, i)->id] = TRUE;
  for (guint i = 0; i < graph->inputs->len; i++)
    needed[ocl_graph_get_input (graph, i)->id] = TRUE;
  for (gsize i = n_nodes; i-- > 0;) {
    const OclNode *node = nodes[i];
    for (guint k = 0; needed[node->output->id] && k < node->n_inputs; k++)
      needed[node->inputs[k]->id] = TRUE;
  }

  for (gsize i = 0; i < n_nodes; i++) {
    OclNode *node = nodes[i];
    if (needed[node->output->id])
      g_ptr_array_add (graph->nodes, node);
    else
      node_free (node);
  }

  graph->constant_bytes = 0;
  for (gsize i = 0; i < n_tensors; i++) {
    OclTensor *tensor = tensors[i];
    if (!needed[i]) {
      tensor_free (tensor);
      continue;
    }
    tensor->id = graph->tensors->len;
    g_ptr_array_add (graph->tensors, tensor);
    if (tensor->data != NULL)
      graph->constant_bytes += g_bytes_get_size (tensor->data);
  }
}
