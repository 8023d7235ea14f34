/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/definition.h"

enum
{
  PHASE_TRAIN,
  PHASE_TEST,
};

/* Each stage of each rule is looked up among the net's. */
#define MAX_NET_STAGES 64

typedef struct
{
  OclCaffeDefinition *definition;
  OclBuilder *builder;
  GHashTable *blobs; /* the newest OclCaffeTop of each name */
  OclCaffeTop *last; /* the first top of the last layer that is part of the answer */
  gint level;
  GPtrArray *state_stages;
} Linker;

static void
stage_free (gpointer data)
{
  OclCaffeStage *stage = data;

  g_ptr_array_unref (stage->bottoms);
  g_ptr_array_unref (stage->tops);
  g_free (stage);
}

static gboolean
is_in_stage (const Linker *self, const OclTextField *field)
{
  return g_ptr_array_find_with_equal_func (
      self->state_stages, ocl_field_to_string (self->builder, field), g_str_equal, NULL);
}

static gboolean
rule_holds (const Linker *self, const OclTextField *block)
{
  OclFields rule = { self->builder, block };
  gboolean holds = ocl_fields_get_enum (rule, "phase", "TRAIN TEST", PHASE_TEST) == PHASE_TEST &&
      self->level >= ocl_fields_get_int (rule, "min_level", G_MININT) &&
      self->level <= ocl_fields_get_int (rule, "max_level", G_MAXINT);

  OCL_TEXT_FOR_EACH (stage, block, "stage")
    holds = holds && is_in_stage (self, stage);
  OCL_TEXT_FOR_EACH (stage, block, "not_stage")
    holds = holds && !is_in_stage (self, stage);
  return holds;
}

static gboolean
runs_at_test_time (const Linker *self, const OclTextField *layer)
{
  OCL_TEXT_FOR_EACH (rule, layer, "exclude")
    if (rule_holds (self, rule))
      return FALSE;
  OCL_TEXT_FOR_EACH (rule, layer, "include")
    if (rule_holds (self, rule))
      return TRUE;
  return ocl_text_find (layer, "include") == NULL;
}

/* DIGITS writes one file for training, validation and use, and marks the last as "deploy". */
static gboolean
has_deploy_stage (const OclTextField *root)
{
  OCL_TEXT_FOR_EACH (layer, root, "layer")
    OCL_TEXT_FOR_EACH (rule, layer, "include")
      OCL_TEXT_FOR_EACH (stage, rule, "stage")
        if (g_strcmp0 (stage->value, "deploy") == 0)
          return TRUE;
  return FALSE;
}

static void
read_state (Linker *self, const OclTextField *root)
{
  OclFields state = ocl_fields_get_block ((OclFields){ self->builder, root }, "state");

  self->level = ocl_fields_get_int (state, "level", 0);
  OCL_TEXT_FOR_EACH (stage, state.block, "stage")
    g_ptr_array_add (self->state_stages, (gpointer) ocl_field_to_string (self->builder, stage));
  if (self->state_stages->len > MAX_NET_STAGES)
    ocl_builder_fail (
        self->builder, OCL_ERROR_LIMIT, "its state has more than %d stages", MAX_NET_STAGES);
  if (state.block == NULL && has_deploy_stage (root))
    g_ptr_array_add (self->state_stages, (gpointer) "deploy");
}

static OclCaffeStage *
add_stage (Linker *self, const OclTextField *block, const gchar *name, const gchar *type_name)
{
  OclCaffeStage *stage = g_new0 (OclCaffeStage, 1);

  stage->block = block;
  stage->name = name;
  stage->type_name = type_name;
  stage->bottoms = g_ptr_array_new ();
  stage->tops = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (self->definition->stages, stage);
  if (self->definition->stages->len > OCL_MAX_TENSORS)
    ocl_builder_fail (self->builder, OCL_ERROR_LIMIT,
        "the net has more than %d layers, which is the limit", OCL_MAX_TENSORS);
  return stage;
}

static void
add_top (Linker *self, OclCaffeStage *stage, const gchar *name, gboolean is_label)
{
  OclCaffeTop *top = g_new0 (OclCaffeTop, 1);

  top->name = name;
  top->producer = stage;
  top->index = stage->tops->len;
  top->is_label = is_label;
  g_ptr_array_add (stage->tops, top);
  g_hash_table_replace (self->blobs, (gpointer) name, top);
}

/* Whether a layer of this type measures the net's answer and is no part of it. */
static gboolean
is_metric (const gchar *type)
{
  return ocl_caffe_type_equal (type, "Accuracy") || ocl_caffe_type_equal (type, "ArgMax") ||
      g_str_has_suffix (type, "Loss") || g_str_has_suffix (type, "_LOSS");
}

/* Connects the bottoms, and returns whether one of them exists only in training. */
static gboolean
link_bottoms (Linker *self, OclCaffeStage *stage)
{
  gboolean uses_label = FALSE;

  OCL_TEXT_FOR_EACH (field, stage->block, "bottom") {
    const gchar *name = ocl_field_to_string (self->builder, field);
    OclCaffeTop *bottom = g_hash_table_lookup (self->blobs, name);

    /* People delete the data layer of a train_val file and leave its labels in use. */
    if (bottom == NULL && stage->bottoms->len > 0 && is_metric (stage->type_name))
      break;
    if (bottom == NULL) {
      ocl_builder_fail (self->builder, OCL_ERROR_FORMAT,
          "no input or earlier layer makes its bottom \"%.100s\"; check the name", name);
      break;
    }
    g_ptr_array_add (stage->bottoms, bottom);
    uses_label |= bottom->is_label;
    if (stage->type != NULL && stage->type->is_loss)
      break;
  }
  return uses_label;
}

static void
link_layer (Linker *self, const OclTextField *block)
{
  OclFields fields = { self->builder, block };
  OclCaffeStage *stage = add_stage (self, block, ocl_fields_get_string (fields, "name", ""),
      ocl_fields_get_string (fields, "type", ""));

  self->definition->culprit = stage;
  if (ocl_fields_has (fields, "layer"))
    ocl_builder_fail (self->builder, OCL_ERROR_UNSUPPORTED,
        "it is in Caffe's format of 2013; convert the file with Caffe's upgrade_net_proto_text");
  if (*stage->type_name == '\0')
    ocl_builder_fail (self->builder, OCL_ERROR_FORMAT, "it has no type");

  stage->type = ocl_caffe_find_layer_type (stage->type_name);
  stage->is_source = stage->type == NULL && !ocl_fields_has (fields, "bottom");

  gboolean is_label =
      link_bottoms (self, stage) || (stage->type == NULL && is_metric (stage->type_name));
  gboolean is_data_layer = stage->is_source && !ocl_caffe_type_equal (stage->type_name, "Input");

  OCL_TEXT_FOR_EACH (field, block, "top")
    add_top (self, stage, ocl_field_to_string (self->builder, field),
        is_label || (is_data_layer && stage->tops->len > 0));
  if (stage->tops->len == 0 && stage->type != NULL && stage->type->is_loss)
    add_top (self, stage, stage->name, is_label);

  for (guint i = 0; !is_label && i < stage->bottoms->len; i++)
    ((OclCaffeTop *) g_ptr_array_index (stage->bottoms, i))->is_consumed = TRUE;
  if (!stage->is_source && !is_label && stage->tops->len > 0)
    self->last = g_ptr_array_index (stage->tops, 0);
  if (self->builder->error == NULL)
    self->definition->culprit = NULL;
}

/* A blob of that name, or else the first top of a layer of that name. */
static OclCaffeTop *
find_output (Linker *self, const gchar *name)
{
  const GPtrArray *stages = self->definition->stages;
  OclCaffeTop *found = g_hash_table_lookup (self->blobs, name);
  g_autoptr (OclNameList) choices = ocl_name_list_new ();

  if (found != NULL && !found->is_label)
    return found;

  for (guint i = stages->len; i-- > 0;) {
    const OclCaffeStage *stage = g_ptr_array_index (stages, i);
    OclCaffeTop *top = stage->tops->len > 0 ? g_ptr_array_index (stage->tops, 0) : NULL;
    if (top == NULL || top->is_label)
      continue;
    if (g_str_equal (stage->name, name))
      return top;
    ocl_name_list_add (choices, top->name, NULL);
  }

  ocl_name_list_refuse_output (choices, self->builder, name);
  return NULL;
}

static void
add_unconsumed_tops (OclCaffeDefinition *self)
{
  for (guint i = 0; i < self->stages->len; i++) {
    const OclCaffeStage *stage = g_ptr_array_index (self->stages, i);

    for (guint k = 0; !stage->is_source && k < stage->tops->len; k++) {
      OclCaffeTop *top = g_ptr_array_index (stage->tops, k);
      if (!top->is_consumed && !top->is_label)
        g_ptr_array_add (self->outputs, top);
    }
  }
}

static void
choose_outputs (Linker *self, const OclModelSource *source)
{
  GPtrArray *outputs = self->definition->outputs;

  if (ocl_model_source_names_outputs (source)) {
    for (const gchar *const *name = source->output_names; *name != NULL; name++)
      g_ptr_array_add (outputs, find_output (self, *name));
  } else if (source->all_outputs) {
    add_unconsumed_tops (self->definition);
  }
  if (outputs->len == 0)
    g_ptr_array_add (outputs, self->last);
}

static void
mark_needed (OclCaffeDefinition *self, OclBuilder *builder)
{
  g_autoptr (OclNameList) unsupported = ocl_name_list_new ();

  for (guint i = 0; i < self->outputs->len; i++) {
    OclCaffeTop *output = g_ptr_array_index (self->outputs, i);
    output->needed = output->producer->needed = TRUE;
  }
  for (guint i = self->stages->len; i-- > 0;) {
    const OclCaffeStage *stage = g_ptr_array_index (self->stages, i);
    for (guint k = 0; stage->needed && k < stage->bottoms->len; k++) {
      OclCaffeTop *bottom = g_ptr_array_index (stage->bottoms, k);
      bottom->needed = bottom->producer->needed = TRUE;
    }
  }

  for (guint i = 0; i < self->stages->len; i++) {
    const OclCaffeStage *stage = g_ptr_array_index (self->stages, i);
    const OclCaffeTop *bottom = stage->bottoms->len > 0 ? stage->bottoms->pdata[0] : NULL;

    if (!stage->needed || stage->is_source)
      continue;
    if (stage->type == NULL)
      ocl_name_list_add_unsupported (
          unsupported, stage->type_name, stage->name, bottom != NULL ? bottom->name : NULL);
    else if (strstr (stage->type->type, "Convolution") != NULL ||
        g_str_equal (stage->type->type, "InnerProduct"))
      ocl_name_list_pass_weights (unsupported);
  }
  ocl_name_list_refuse_unsupported (unsupported, builder, "layers");
}

void
ocl_caffe_definition_init (OclCaffeDefinition *self, OclBuilder *builder, const OclTextField *root,
    const OclModelSource *source)
{
  g_autoptr (GHashTable) blobs = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) state_stages = g_ptr_array_new ();
  Linker linker = { self, builder, blobs, .state_stages = state_stages };

  *self = (OclCaffeDefinition){
    .stages = g_ptr_array_new_with_free_func (stage_free),
    .outputs = g_ptr_array_new (),
  };
  read_state (&linker, root);

  OclCaffeStage *inputs = add_stage (&linker, root, "input", "Input");
  inputs->is_source = TRUE;
  OCL_TEXT_FOR_EACH (field, root, "input")
    add_top (&linker, inputs, ocl_field_to_string (builder, field), FALSE);

  for (const OclTextField *field = root->children; field && !builder->error; field = field->next) {
    if (ocl_words_find ("layer layers", field->name) >= 0) {
      if (runs_at_test_time (&linker, field))
        link_layer (&linker, field);
    } else if (field->value == NULL && ocl_text_find (field, "bottom") != NULL) {
      ocl_field_refuse (builder, field);
    }
  }
  if (builder->error != NULL)
    return;

  if (linker.last == NULL)
    ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "it has no layers that compute anything, so it is truncated or not a net; use the deploy "
        "prototxt");
  else
    choose_outputs (&linker, source);
  if (builder->error == NULL)
    mark_needed (self, builder);
}

void
ocl_caffe_definition_clear (OclCaffeDefinition *self)
{
  g_clear_pointer (&self->outputs, g_ptr_array_unref);
  g_clear_pointer (&self->stages, g_ptr_array_unref);
}
