/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/links.h"

#include "ocl/model/name-list.h"
#include "ocl/model/onnx/suppression.h"

typedef struct
{
  OclOnnxLinks *links;
  OclBuilder *builder;
  OclOnnxDocument *document;
  GHashTable *names; /* the newest OclOnnxValue of each name */
} Linker;

static const gchar *
or_empty (const gchar *text)
{
  return text != NULL ? text : "";
}

static void
step_free (gpointer data)
{
  OclOnnxStep *step = data;

  g_ptr_array_unref (step->inputs);
  g_ptr_array_unref (step->outputs);
  g_free (step);
}

static gpointer
keep (Linker *self, gpointer memory)
{
  g_ptr_array_add (self->links->owned, memory);
  return memory;
}

static OclOnnxValue *
add_value (Linker *self, const gchar *name)
{
  OclOnnxValue *value = g_new0 (OclOnnxValue, 1);

  value->name = or_empty (name);
  g_ptr_array_add (self->links->values, value);
  g_hash_table_replace (self->names, (gpointer) value->name, value);
  if (self->links->values->len > OCL_MAX_TENSORS)
    ocl_builder_fail (self->builder, OCL_ERROR_LIMIT,
        "the net has more than %d tensors, which is the limit; use a smaller model",
        OCL_MAX_TENSORS);
  return value;
}

static OclOnnxValue *
find_value (Linker *self, const gchar *name)
{
  OclOnnxValue *value = g_hash_table_lookup (self->names, or_empty (name));

  if (value == NULL)
    ocl_builder_fail (self->builder, OCL_ERROR_FORMAT,
        "\"%.100s\" is used, but no input, weight or earlier node has that name; export the model "
        "again",
        or_empty (name));
  return value;
}

static gboolean
result_varies (const OclOnnxStep *step)
{
  OclOnnxReach reach = step->row != NULL ? step->row->reach : OCL_ONNX_ANY_DATA;
  guint count = reach == OCL_ONNX_READS_SHAPE ? 0 : reach == OCL_ONNX_READS_TYPE ? 1 : G_MAXUINT;

  for (guint i = 0; i < MIN (count, step->inputs->len); i++) {
    const OclOnnxValue *input = g_ptr_array_index (step->inputs, i);
    if (input != NULL && input->varies)
      return TRUE;
  }
  return FALSE;
}

static void link_graph (
    Linker *self, const OnnxGraph *graph, const OclOnnxBranch *branch, guint depth);

/* NOLINTBEGIN(misc-no-recursion): OCL_ONNX_MAX_BRANCH_DEPTH bounds it */

static void
link_branch (Linker *self, OclOnnxStep *step, gboolean when, guint depth)
{
  const OnnxAttribute *attribute =
      ocl_onnx_find_attribute (step->message, when ? "then_branch" : "else_branch");
  OclOnnxBranch *branch = keep (self, g_new0 (OclOnnxBranch, 1));
  const OnnxGraph *graph = NULL;

  if (depth == OCL_ONNX_MAX_BRANCH_DEPTH)
    ocl_builder_fail (self->builder, OCL_ERROR_LIMIT,
        "its If nodes are nested more than %d deep, which is the limit", OCL_ONNX_MAX_BRANCH_DEPTH);
  if (attribute != NULL && self->builder->error == NULL)
    graph = ocl_onnx_document_get_subgraph (self->document, attribute, &self->builder->error);
  if (graph == NULL || graph->n_output != step->message->n_output || step->message->n_input != 1 ||
      g_ptr_array_index (step->inputs, 0) == NULL) {
    ocl_builder_fail (self->builder, OCL_ERROR_FORMAT,
        "the If \"%.100s\" needs one condition, and two branches with its outputs", step->name);
    return;
  }

  *branch = (OclOnnxBranch){ g_ptr_array_index (step->inputs, 0), when, step->branch };
  link_graph (self, graph, branch, depth + 1);
  for (gsize i = 0; i < graph->n_output; i++)
    g_ptr_array_add (step->inputs, find_value (self, graph->output[i]->name));
}

static void
link_node (Linker *self, const OnnxNode *message, const OclOnnxBranch *branch, guint depth)
{
  OclOnnxStep *step = g_new0 (OclOnnxStep, 1);

  step->message = message;
  step->branch = branch;
  step->inputs = g_ptr_array_new ();
  step->outputs = g_ptr_array_new ();
  step->name = or_empty (message->name);
  if (*step->name == '\0' && message->n_output > 0)
    step->name = message->output[0];

  step->type = or_empty (message->op);
  if (!ocl_onnx_is_standard_domain (message->domain))
    step->type = keep (self, g_strdup_printf ("%.60s.%.60s", message->domain, step->type));
  step->row = ocl_onnx_find_operator (step->type);

  for (gsize i = 0; i < message->n_input; i++)
    g_ptr_array_add (
        step->inputs, *message->input[i] != '\0' ? find_value (self, message->input[i]) : NULL);
  if (step->row != NULL && g_str_equal (step->type, "If")) {
    link_branch (self, step, TRUE, depth);
    link_branch (self, step, FALSE, depth);
  }

  gboolean varies = result_varies (step);
  if (varies && step->row != NULL && step->row->reach == OCL_ONNX_CONSTANTS_ONLY) {
    step->type = keep (self, g_strconcat (step->type, " of a frame's values", NULL));
    step->row = NULL;
  }

  for (gsize i = 0; i < message->n_output && self->builder->error == NULL; i++) {
    OclOnnxValue *output = add_value (self, message->output[i]);
    output->producer = step;
    output->varies = varies;
    g_ptr_array_add (step->outputs, output);
  }
  g_ptr_array_add (self->links->steps, step);
}

static void
link_graph (Linker *self, const OnnxGraph *graph, const OclOnnxBranch *branch, guint depth)
{
  for (gsize i = 0; i < graph->n_input && self->builder->error == NULL; i++) {
    OclOnnxValue *value = add_value (self, graph->input[i]->name);
    value->port = graph->input[i];
    value->varies = TRUE;
  }
  /* Old files list their weights among the inputs as well. */
  for (gsize i = 0; i < graph->n_initializer && self->builder->error == NULL; i++)
    add_value (self, graph->initializer[i]->name)->initializer = graph->initializer[i];
  for (gsize i = 0; i < graph->n_node && self->builder->error == NULL; i++)
    if (graph->node[i]->n_output > 0)
      link_node (self, graph->node[i], branch, depth);
}

/* NOLINTEND(misc-no-recursion) */

static gint
get_element_type (const OnnxPort *port)
{
  return port->type != NULL && port->type->tensor != NULL ? port->type->tensor->element : 0;
}

/* The first output that holds floats: some exporters put the top class's index or name before the
 * scores, and some pair the scores with names. */
static OclOnnxValue *
find_default_output (Linker *self, const OnnxGraph *graph)
{
  for (gsize i = 0; i < graph->n_output; i++) {
    gint type = get_element_type (graph->output[i]);
    const OclOnnxValue *value =
        g_hash_table_lookup (self->names, or_empty (graph->output[i]->name));

    if ((ocl_onnx_type_is_known (type) && !ocl_onnx_type_is_integer (type)) ||
        (value != NULL && value->producer != NULL &&
            g_str_equal (value->producer->type, "ai.onnx.ml.ZipMap")))
      return find_value (self, graph->output[i]->name);
  }
  return find_value (self, graph->output[0]->name);
}

/* A value of that name, or else the first output of a node of that name. */
static OclOnnxValue *
find_named_output (Linker *self, const gchar *name)
{
  OclOnnxValue *found = g_hash_table_lookup (self->names, name);
  g_autoptr (OclNameList) choices = ocl_name_list_new ();

  if (found != NULL)
    return found;

  for (guint i = self->links->steps->len; i-- > 0;) {
    const OclOnnxStep *step = g_ptr_array_index (self->links->steps, i);
    OclOnnxValue *output = g_ptr_array_index (step->outputs, 0);
    if (g_str_equal (step->name, name))
      return output;
    if (output->varies)
      ocl_name_list_add (choices, output->name, NULL);
  }

  ocl_name_list_refuse_output (choices, self->builder, name);
  return NULL;
}

static void
choose_outputs (Linker *self, const OclModelSource *source)
{
  const OnnxGraph *graph = &self->document->graph;
  GPtrArray *outputs = self->links->outputs;

  if (ocl_model_source_names_outputs (source)) {
    for (const gchar *const *name = source->output_names; *name != NULL; name++)
      g_ptr_array_add (outputs, find_named_output (self, *name));
  } else if (graph->n_output == 0) {
    ocl_builder_fail (self->builder, OCL_ERROR_FORMAT, "it has no output; export the model again");
  } else if (source->all_outputs) {
    for (gsize i = 0; i < graph->n_output; i++)
      if (get_element_type (graph->output[i]) != OCL_ONNX_TYPE_STRING)
        g_ptr_array_add (outputs, find_value (self, graph->output[i]->name));
  }
  if (outputs->len == 0 && graph->n_output > 0)
    g_ptr_array_add (outputs, find_default_output (self, graph));
}

static void
need (OclOnnxValue *value, OclOnnxReach reach)
{
  if (value == NULL)
    return;

  value->needed = TRUE;
  value->traits.read_as_levels |= reach == OCL_ONNX_READS_LEVELS;
  value->traits.read_as_numbers |= reach != OCL_ONNX_READS_LEVELS && reach != OCL_ONNX_READS_SHAPE;
  if (value->producer != NULL)
    value->producer->needed = TRUE;
}

static void
mark_needed (OclOnnxLinks *self)
{
  for (guint i = 0; i < self->outputs->len; i++)
    need (g_ptr_array_index (self->outputs, i), OCL_ONNX_ANY_DATA);
  for (guint i = self->steps->len; i-- > 0;) {
    const OclOnnxStep *step = g_ptr_array_index (self->steps, i);
    for (guint k = 0; step->needed && k < step->inputs->len; k++)
      need (g_ptr_array_index (step->inputs, k),
          step->row != NULL ? step->row->reach : OCL_ONNX_ANY_DATA);
  }
}

static void
cut_before_suppression (OclOnnxLinks *self)
{
  OclOnnxCut cut = ocl_onnx_find_cut (self->steps, self->outputs);

  if (cut.kind == OCL_CUT_NOWHERE)
    return;

  self->cut = cut.kind;
  self->centered = cut.centered;
  self->suppression = cut.suppression;
  g_ptr_array_set_size (self->outputs, 0);
  for (guint i = 0; i < G_N_ELEMENTS (cut.outputs) && cut.outputs[i] != NULL; i++)
    g_ptr_array_add (self->outputs, cut.outputs[i]);

  for (guint i = 0; i < self->values->len; i++) {
    OclOnnxValue *value = g_ptr_array_index (self->values, i);
    value->needed = FALSE;
    if (value->producer != NULL)
      value->producer->needed = FALSE;
  }
  /* Its thresholds, where they are stored as they are */
  for (guint i = 2; i < MIN (cut.suppression->inputs->len, 5); i++) {
    OclOnnxValue *setting = g_ptr_array_index (cut.suppression->inputs, i);
    if (ocl_onnx_value_is_stored (setting))
      need (setting, OCL_ONNX_ANY_DATA);
  }
  mark_needed (self);
}

static const gchar *
find_varying_input (const OclOnnxStep *step)
{
  for (guint i = 0; i < step->inputs->len; i++) {
    const OclOnnxValue *input = g_ptr_array_index (step->inputs, i);
    if (input != NULL && input->varies)
      return input->name;
  }
  return NULL;
}

static void
refuse_unsupported (const OclOnnxLinks *self, OclBuilder *builder)
{
  g_autoptr (OclNameList) unsupported = ocl_name_list_new ();

  for (guint i = 0; i < self->steps->len; i++) {
    const OclOnnxStep *step = g_ptr_array_index (self->steps, i);

    if (step->needed && step->row == NULL)
      ocl_name_list_add_unsupported (
          unsupported, step->type, step->name, find_varying_input (step));
    else if (step->needed && ocl_onnx_step_has_weights (step))
      ocl_name_list_pass_weights (unsupported);
  }
  ocl_name_list_refuse_unsupported (unsupported, builder, "operators");
}

void
ocl_onnx_links_init (OclOnnxLinks *self, OclBuilder *builder, OclOnnxDocument *document,
    const OclModelSource *source)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  Linker linker = { self, builder, document, names };

  *self = (OclOnnxLinks){
    .values = g_ptr_array_new_with_free_func (g_free),
    .steps = g_ptr_array_new_with_free_func (step_free),
    .owned = g_ptr_array_new_with_free_func (g_free),
    .outputs = g_ptr_array_new (),
  };

  link_graph (&linker, &document->graph, NULL, 0);
  if (builder->error != NULL)
    return;

  choose_outputs (&linker, source);
  if (builder->error != NULL)
    return;

  mark_needed (self);
  if (source->all_outputs && !ocl_model_source_names_outputs (source))
    cut_before_suppression (self);
  refuse_unsupported (self, builder);
}

void
ocl_onnx_links_clear (OclOnnxLinks *self)
{
  g_clear_pointer (&self->values, g_ptr_array_unref);
  g_clear_pointer (&self->steps, g_ptr_array_unref);
  g_clear_pointer (&self->outputs, g_ptr_array_unref);
  g_clear_pointer (&self->owned, g_ptr_array_unref);
}
