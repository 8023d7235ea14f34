/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/rewrite/rewrite.h"

#include "ocl/base/log.h"
#include "ocl/net/rewrite/rule.h"

/* Rules may build constants of this many values, and as many again as the graph has. */
#define CONSTANT_ALLOWANCE (16 << 20)

/* Each is one pass over the graph. */
static const struct
{
  const gchar *name;
  OclRule rule;
  gboolean only_saves_launches;
} rules[] = {
  { "repeated arithmetic", ocl_rule_share_arithmetic },
  { "gated activation", ocl_rule_gated_activation },
  { "layer norm", ocl_rule_layer_norm },
  { "layer norm's scale or shift", ocl_rule_layer_norm_affine },
  { "attention", ocl_rule_attention },
  { "inner product's bias", ocl_rule_dense_bias },
  { "projections of one input", ocl_rule_join_projections },
  { "convolution of a space-to-depth", ocl_rule_space_to_depth },
  { "convolutions of one input", ocl_rule_join_convolutions, TRUE },
};

static GPtrArray *
get_readers (OclRewriter *self, const OclTensor *tensor)
{
  while (self->readers->len <= tensor->id)
    g_ptr_array_add (self->readers, g_ptr_array_new ());
  return self->readers->pdata[tensor->id];
}

const GPtrArray *
ocl_rewriter_get_readers (OclRewriter *self, const OclTensor *tensor)
{
  return get_readers (self, tensor);
}

const OclNode *
ocl_rewriter_get_only_reader (OclRewriter *self, const OclTensor *tensor)
{
  const GPtrArray *readers = get_readers (self, tensor);

  return readers->len == 1 ? readers->pdata[0] : NULL;
}

void
ocl_rewriter_replace (OclRewriter *self, const OclTensor *tensor, OclTensor *replacement)
{
  self->replacements->pdata[tensor->id] = replacement;
  g_ptr_array_extend (get_readers (self, replacement), get_readers (self, tensor), NULL, NULL);
}

static OclTensor *
resolve (const OclRewriter *self, OclTensor *tensor)
{
  OclTensor *replacement = self->replacements->pdata[tensor->id];

  return replacement != NULL ? replacement : tensor;
}

static void
find_readers (OclRewriter *self, const OclGraph *graph)
{
  for (guint n = 0; n < graph->nodes->len; n++) {
    OclNode *node = graph->nodes->pdata[n];
    for (guint i = 0; i < node->n_inputs; i++)
      g_ptr_array_add (get_readers (self, node->inputs[i]), node);
  }
  for (guint i = 0; i < graph->outputs->len; i++)
    g_ptr_array_add (get_readers (self, ocl_graph_get_output (graph, i)), NULL);
}

/* The nodes are put back one by one, so that what @rule builds stands right after the node that it
 * replaces. Returns how many it replaced. */
static guint
apply (OclGraph *graph, OclRule rule)
{
  g_autoptr (GPtrArray) readers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) replacements = g_ptr_array_new ();
  OclRewriter self = {
    { graph, .fold_budget = CONSTANT_ALLOWANCE + graph->constant_bytes / sizeof (gfloat) },
    readers,
    replacements,
  };
  gsize n_nodes;
  guint count = 0;

  g_ptr_array_set_size (replacements, (gint) graph->tensors->len);
  find_readers (&self, graph);

  g_autofree gpointer *nodes = g_ptr_array_steal (graph->nodes, &n_nodes);
  for (gsize n = 0; n < n_nodes; n++) {
    OclNode *node = nodes[n];

    for (guint i = 0; i < node->n_inputs; i++)
      node->inputs[i] = resolve (&self, node->inputs[i]);
    g_ptr_array_add (graph->nodes, node);
    if (resolve (&self, node->output) != node->output)
      continue;

    ocl_builder_set_name (&self.builder, node->name);
    OclTensor *replacement = rule (&self, node);
    if (replacement != NULL && self.builder.error == NULL) {
      ocl_rewriter_replace (&self, node->output, replacement);
      count++;
    }
    g_clear_error (&self.builder.error);
  }

  for (guint i = 0; i < graph->outputs->len; i++) {
    OclGraphOutput *output = &g_array_index (graph->outputs, OclGraphOutput, i);
    output->tensor = resolve (&self, output->tensor);
  }
  ocl_graph_prune (graph);
  return count;
}

void
ocl_rewrite (OclGraph *graph, gboolean launches_are_dear)
{
  for (guint i = 0; i < G_N_ELEMENTS (rules); i++) {
    if (rules[i].only_saves_launches && !launches_are_dear)
      continue;

    guint count = apply (graph, rules[i].rule);
    if (count > 0)
      OCL_DEBUG (OCL_LOG_NET, "rewrote %u of: %s", count, rules[i].name);
  }
}
