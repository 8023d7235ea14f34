/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/reader.h"

#include "ocl/model/caffe/input.h"
#include "ocl/model/caffe/weights.h"
#include "ocl/model/text-file.h"

typedef struct
{
  const OclModelSource *source;
  OclModel *model;
  OclBuilder *builder;
  OclCaffeDefinition *definition;
  GHashTable *weights; /* NULL without a weights file */
} Reader;

/* Fixed weights may be written into the prototxt itself. */
static GArray *
read_inline_blobs (OclBuilder *builder, const OclTextField *layer)
{
  static const gchar *const legacy_axes[] = { "num", "channels", "height", "width" };
  GArray *blobs = ocl_caffe_blobs_new ();

  OCL_TEXT_FOR_EACH (block, layer, "blobs") {
    OclFields fields = { builder, block };
    gint64 dims[OCL_MAX_RANK];
    guint rank =
        ocl_fields_get_ints (ocl_fields_get_block (fields, "shape"), "dim", dims, OCL_MAX_RANK);
    OclCaffeBlob blob;

    if (!ocl_fields_has (fields, "shape"))
      for (rank = 0; rank < G_N_ELEMENTS (legacy_axes); rank++)
        dims[rank] = ocl_fields_get_int (fields, legacy_axes[rank], 1);
    if (builder->error != NULL || !ocl_shape_init (&blob.shape, dims, rank, &builder->error))
      break;

    gfloat *values = g_new (gfloat, ocl_text_count (block, "data"));
    gsize count = 0;
    OCL_TEXT_FOR_EACH (field, block, "data")
      values[count++] = ocl_field_to_float (builder, field);
    blob.values = g_bytes_new_take (values, count * sizeof (gfloat));
    g_array_append_val (blobs, blob);
  }
  return blobs;
}

static GArray *
find_blobs (const Reader *self, const OclCaffeStage *stage)
{
  return self->weights != NULL ? g_hash_table_lookup (self->weights, stage->name) : NULL;
}

/* A data layer does not say whether its images are grey, but the first filter's weights do. */
static gint
find_input_channels (const Reader *self)
{
  for (guint i = 0; i < self->definition->stages->len; i++) {
    const OclCaffeStage *stage = g_ptr_array_index (self->definition->stages, i);
    const GArray *blobs = find_blobs (self, stage);

    if (stage->needed && blobs != NULL && ocl_caffe_type_equal (stage->type_name, "Convolution")) {
      const OclShape *shape = &g_array_index (blobs, OclCaffeBlob, 0).shape;
      const OclTextField *params = ocl_text_find (stage->block, "convolution_param");
      gint groups = ocl_fields_get_int ((OclFields){ self->builder, params }, "group", 1);
      return shape->rank == 4 && groups == 1 ? shape->dims[1] : 0;
    }
  }
  return 0;
}

static void
build_source (Reader *self, const OclCaffeStage *stage)
{
  for (guint i = 0; i < stage->tops->len; i++) {
    OclCaffeTop *top = g_ptr_array_index (stage->tops, i);
    const OclGraph *graph = self->builder->graph;

    if (!top->needed || self->builder->error != NULL)
      continue;
    if (graph->inputs->len > 0 && !self->source->several_inputs) {
      ocl_builder_fail (self->builder, OCL_ERROR_UNSUPPORTED,
          "\"%.100s\" is a second input beside \"%s\", and only a frame can be fed; set "
          "output-name to a blob that needs one input",
          top->name, ocl_graph_get_input (graph, 0)->name);
      return;
    }
    ocl_builder_set_name (self->builder, top->name);
    top->tensor = ocl_caffe_build_input (
        self->builder, top, self->source, find_input_channels (self), self->model);
  }
}

static void
build_layer (Reader *self, const OclCaffeStage *stage)
{
  g_autofree OclTensor **bottoms = g_new0 (OclTensor *, stage->bottoms->len);
  g_autofree OclTensor **tops = g_new0 (OclTensor *, stage->tops->len);
  g_autoptr (GArray) inline_blobs = read_inline_blobs (self->builder, stage->block);
  OclCaffeLayer layer = {
    .builder = self->builder,
    .bottoms = bottoms,
    .tops = tops,
    .n_bottoms = stage->bottoms->len,
    /* A loss may have the probabilities as a second top. */
    .n_tops = stage->type->is_loss ? 1 : stage->tops->len,
    .blobs = find_blobs (self, stage),
    .weights_path = self->source->weights_file,
    .suppression = &self->model->suppression,
  };

  if (layer.blobs == NULL && inline_blobs->len > 0) {
    layer.blobs = inline_blobs;
    layer.weights_path = self->source->model_file;
  }
  for (guint i = 0; i < layer.n_bottoms; i++)
    bottoms[i] = ((OclCaffeTop *) g_ptr_array_index (stage->bottoms, i))->tensor;

  ocl_builder_set_name (self->builder, stage->name);
  ocl_caffe_layer_build (&layer, stage->type, stage->block);

  for (guint i = 0; i < stage->tops->len; i++)
    ((OclCaffeTop *) g_ptr_array_index (stage->tops, i))->tensor = tops[MIN (i, layer.n_tops - 1)];
}

static void
build_stages (Reader *self)
{
  for (guint i = 0; i < self->definition->stages->len && self->builder->error == NULL; i++) {
    const OclCaffeStage *stage = g_ptr_array_index (self->definition->stages, i);

    if (!stage->needed)
      continue;
    self->definition->culprit = stage;
    if (stage->is_source)
      build_source (self, stage);
    else
      build_layer (self, stage);
  }
}

static void
build_outputs (Reader *self)
{
  const GPtrArray *outputs = self->definition->outputs;
  gboolean is_named = ocl_model_source_names_outputs (self->source);

  for (guint i = 0; i < outputs->len && self->builder->error == NULL; i++) {
    const OclCaffeTop *top = g_ptr_array_index (outputs, i);

    self->definition->culprit = NULL;
    ocl_builder_set_name (self->builder, is_named ? self->source->output_names[i] : top->name);
    ocl_builder_output (self->builder, top->tensor);
  }
}

static gboolean
report (const OclFile *file, const Reader *self, GError **error)
{
  const OclCaffeStage *stage = self->definition->culprit;
  const GError *cause = self->builder->error;

  if (stage == NULL || stage->block->line == 0)
    return ocl_file_fail (file, error, cause->code, "cannot be used: %s.", cause->message);
  return ocl_file_fail (file, error, cause->code,
      "cannot be used: layer \"%.100s\" (%.60s, line %u): %s.", stage->name, stage->type_name,
      stage->block->line, cause->message);
}

static OclPrototxt *
parse (const OclFile *file, GError **error)
{
  g_autofree gchar *text = ocl_file_decode_text (file, error);
  g_autoptr (GError) cause = NULL;

  if (text == NULL)
    return NULL;

  OclPrototxt *prototxt = ocl_prototxt_parse (text, &cause);
  if (prototxt != NULL)
    return prototxt;

  if (strstr (text, "layer") == NULL && cause->code == OCL_ERROR_FORMAT)
    ocl_file_fail (file, error, cause->code,
        "is text, but not a Caffe net definition (%s). Give a prototxt or an ONNX file as "
        "model-file; are the arguments swapped?",
        cause->message);
  else
    ocl_file_fail (file, error, cause->code, "has %s at %s. Correct it, or download it again.",
        cause->code == OCL_ERROR_FORMAT ? "a syntax error" : "an error", cause->message);
  return NULL;
}

gboolean
ocl_caffe_read (const OclFile *file, const OclModelSource *source, OclModel *model, GError **error)
{
  g_autoptr (OclPrototxt) prototxt = parse (file, error);
  if (prototxt == NULL)
    return FALSE;

  g_auto (OclBuilder) builder = { NULL };
  g_auto (OclCaffeDefinition) definition = { NULL };
  g_autoptr (GHashTable) weights = NULL;
  Reader reader = { source, model, &builder, &definition };

  ocl_builder_init (&builder);
  ocl_caffe_definition_init (&definition, &builder, &prototxt->root, source);
  if (builder.error != NULL)
    return report (file, &reader, error);

  if (source->weights_file != NULL) {
    reader.weights = weights = ocl_caffe_weights_load (source->weights_file, error);
    if (weights == NULL)
      return FALSE;
  }

  build_stages (&reader);
  build_outputs (&reader);
  if (builder.error != NULL)
    return report (file, &reader, error);

  model->graph = ocl_builder_finish (&builder);
  return TRUE;
}
