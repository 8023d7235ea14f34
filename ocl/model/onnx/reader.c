/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/onnx/reader.h"

#include "ocl/model/hints/hints.h"
#include <math.h>

#include "ocl/model/fold.h"
#include "ocl/model/onnx/links.h"

/* Integers are held as floats. Between these two a float rounds a size or an index; above them an
 * integer only ever means "to the end". */
#define FIRST_INEXACT_INTEGER 0x1p24F
#define FIRST_ENDLESS_INTEGER 0x1p29F

typedef struct
{
  const OclModelSource *source;
  OclModel *model;
  OclBuilder *builder;
  OclOnnxDocument *document;
  OclOnnxLinks *links;
  const gchar *culprit, *culprit_type; /* what an error is about, or NULL */
} Reader;

static void
begin (Reader *self, const gchar *name, const gchar *type)
{
  self->culprit = name;
  self->culprit_type = type;
  ocl_builder_set_name (self->builder, name);
}

/* Refuses too many weights by their declared shapes, before any is converted or read from a file.
 */
static void
check_total_size (Reader *self)
{
  gdouble total = 0;

  for (guint i = 0; i < self->links->values->len; i++) {
    const OclOnnxValue *value = g_ptr_array_index (self->links->values, i);
    if (!value->needed || value->initializer == NULL)
      continue;

    gdouble bytes = sizeof (gfloat);
    for (gsize k = 0; k < value->initializer->n_dims; k++)
      bytes *= (gdouble) MAX (value->initializer->dims[k], 0);
    total += bytes;
  }

  if (total > OCL_MAX_CONSTANT_BYTES)
    ocl_builder_fail (self->builder, OCL_ERROR_LIMIT,
        "its weights take %.0f MiB as floats, and the limit is %u MiB; use a smaller model",
        total / (1 << 20), (guint) (OCL_MAX_CONSTANT_BYTES >> 20));
}

static gboolean
is_channel_count (gint64 size)
{
  return size == 1 || size == 3 || size == 4;
}

/* Settles the layout and the open sizes of an image; @dims holds 0 for those. */
static void
complete_image (Reader *self, gint64 *dims, gboolean has_channels)
{
  gboolean last = has_channels && !is_channel_count (dims[1]) && is_channel_count (dims[3]);
  gint64 *size = dims + (has_channels && !last ? 2 : 1);

  self->model->channels_last = last;
  if (has_channels && !last && dims[1] == 0)
    dims[1] = 3;

  OclHints usual = { .width = self->source->input_width, .height = self->source->input_height };
  gboolean is_forced = usual.width > 0 && !self->source->size_is_fallback;

  if (usual.width == 0)
    ocl_hints_read_metadata_size (&usual, self->model->metadata);
  if (is_forced || size[0] == 0)
    size[0] = usual.height;
  if (is_forced || size[1] == 0)
    size[1] = usual.width;
  if (size[0] == 0 || size[1] == 0)
    ocl_builder_fail (self->builder, OCL_ERROR_SETTINGS,
        "its size is left open; set input-size to the size that the net was trained at, such as "
        "224x224");
}

/* An input beside the image, such as its mask, shares the image's size where it leaves that open.
 */
static void
complete_beside_image (Reader *self, gint64 *dims, gsize rank)
{
  const OclShape *image = &ocl_graph_get_input (self->builder->graph, 0)->shape;
  const gint *size = image->dims + (image->rank == 4 && !self->model->channels_last ? 2 : 1);
  gint64 *own = dims + (rank == 4 && !self->model->channels_last ? 2 : 1);

  if ((rank == 3 || rank == 4) && image->rank >= 3 && own[0] == 0 && own[1] == 0) {
    own[0] = size[0];
    own[1] = size[1];
  }
  for (gsize axis = 1; axis < MIN (rank, OCL_MAX_RANK); axis++) {
    if (dims[axis] == 0)
      ocl_builder_fail (self->builder, OCL_ERROR_UNSUPPORTED,
          "its size along axis %u is left open; export the model with a fixed one", (guint) axis);
  }
}

/* An input that declares no shape is taken for an image. */
static gsize
get_rank (const OnnxPort *port)
{
  const Ocl__Onnx__TensorType *type = port->type != NULL ? port->type->tensor : NULL;

  return type != NULL && type->shape != NULL ? type->shape->n_dim : 4;
}

static void
build_input (Reader *self, OclOnnxValue *value)
{
  OclBuilder *builder = self->builder;
  const Ocl__Onnx__TensorType *type = value->port->type ? value->port->type->tensor : NULL;
  gint64 dims[OCL_MAX_RANK] = { 0 };
  gsize rank = get_rank (value->port);
  gboolean is_image = builder->graph->inputs->len == 0;

  begin (self, value->name, "input");
  if (!is_image && !self->source->several_inputs) {
    ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "it is a second input beside \"%s\", and only a frame can be fed; export the model with "
        "one input, and with its weights",
        ocl_graph_get_input (builder->graph, 0)->name);
    return;
  }
  if (type == NULL || !ocl_onnx_type_is_known (type->element)) {
    ocl_builder_fail (builder, OCL_ERROR_UNSUPPORTED,
        "it is not a tensor of numbers; export the model with an image as its input");
    return;
  }

  for (gsize i = 0; type->shape != NULL && i < MIN (rank, OCL_MAX_RANK); i++)
    dims[i] = MAX (type->shape->dim[i]->size, 0);
  if (!is_image)
    complete_beside_image (self, dims, rank);
  else if (rank == 3 || rank == 4)
    complete_image (self, dims, rank == 4);
  dims[0] = MAX (dims[0], 1);

  value->traits.type = type->element;
  value->tensor = ocl_builder_input (builder, dims, rank, self->source->keep_batch);
}

static void
check_exact (Reader *self, const OclOnnxValue *value)
{
  gfloat low, high;

  /* A quantised bias may be rounded, and smaller levels cannot be. */
  if (value->traits.read_as_levels || ocl_onnx_type_get_range (value->traits.type, &low, &high))
    return;
  if (!ocl_onnx_type_is_integer (value->traits.type) || value->tensor == NULL ||
      value->tensor->data == NULL)
    return;

  const gfloat *numbers = g_bytes_get_data (value->tensor->data, NULL);
  gsize count = ocl_shape_get_count (&value->tensor->shape);
  for (gsize i = 0; i < count; i++)
    if (fabsf (numbers[i]) >= FIRST_INEXACT_INTEGER && fabsf (numbers[i]) < FIRST_ENDLESS_INTEGER)
      ocl_builder_fail (self->builder, OCL_ERROR_LIMIT,
          "the integer %.0f is past the limit of %.0f for sizes and indices; use a smaller model "
          "or input size",
          numbers[i], FIRST_INEXACT_INTEGER - 1);
}

/* The first needed input of rank 4, else of rank 3; or NULL. */
static OclOnnxValue *
find_image (const OclOnnxLinks *links)
{
  for (gsize rank = 4; rank >= 3; rank--) {
    for (guint i = 0; i < links->values->len; i++) {
      OclOnnxValue *value = g_ptr_array_index (links->values, i);
      if (value->needed && value->port != NULL && get_rank (value->port) == rank)
        return value;
    }
  }
  return NULL;
}

static void
build_sources (Reader *self)
{
  OclOnnxValue *image = self->source->several_inputs ? find_image (self->links) : NULL;

  if (image != NULL && self->builder->error == NULL)
    build_input (self, image);
  for (guint i = 0; i < self->links->values->len && self->builder->error == NULL; i++) {
    OclOnnxValue *value = g_ptr_array_index (self->links->values, i);

    if (value->needed && value->port != NULL && value != image) {
      build_input (self, value);
    } else if (value->needed && value->initializer != NULL) {
      begin (self, value->name, "weight");
      value->traits.type = value->initializer->type;
      value->tensor = ocl_onnx_tensor_take (self->builder, self->document, value->initializer);
      check_exact (self, value);
    }
  }
}

/* A condition that is not known counts as false; its If then refuses it. */
static gboolean
is_taken (const OclOnnxBranch *branch)
{
  for (; branch != NULL; branch = branch->parent) {
    const OclTensor *condition = branch->condition->tensor;
    if (condition == NULL || condition->data == NULL ||
        (ocl_fold_read_broadcast (condition, &condition->shape, 0) != 0) != branch->when)
      return FALSE;
  }
  return TRUE;
}

static void
build_step (Reader *self, const OclOnnxStep *step)
{
  g_autofree OclTensor **inputs = g_new0 (OclTensor *, step->inputs->len);
  g_autofree OclOnnxTraits *input_traits = g_new0 (OclOnnxTraits, step->inputs->len);
  g_autofree OclOnnxTraits *output_traits = g_new0 (OclOnnxTraits, step->outputs->len);
  g_autofree OclTensor **outputs = g_new0 (OclTensor *, step->outputs->len);
  guint first_new_id = self->builder->graph->tensors->len;
  OclOnnxNode node = {
    .builder = self->builder,
    .document = self->document,
    .message = step->message,
    .opset = self->document->opset,
    .inputs = inputs,
    .input_traits = input_traits,
    .output_traits = output_traits,
    .outputs = outputs,
    .n_inputs = step->inputs->len,
    .n_outputs = step->outputs->len,
  };

  for (guint i = 0; i < node.n_inputs; i++) {
    const OclOnnxValue *value = g_ptr_array_index (step->inputs, i);
    inputs[i] = value != NULL ? value->tensor : NULL;
    if (value != NULL)
      input_traits[i] = value->traits;
  }
  for (guint i = 0; i < node.n_outputs; i++)
    output_traits[i] = ((const OclOnnxValue *) g_ptr_array_index (step->outputs, i))->traits;

  begin (self, step->name, step->type);
  ocl_onnx_node_build (&node, step->row);

  for (guint i = 0; i < node.n_outputs && self->builder->error == NULL; i++) {
    OclOnnxValue *value = g_ptr_array_index (step->outputs, i);

    value->tensor = outputs[i];
    value->traits = output_traits[i];
    if (value->traits.type == 0)
      value->traits.type = node.type;
    if (i > 0 && value->needed && value->tensor == NULL && output_traits[i].type == 0)
      ocl_builder_fail (self->builder, OCL_ERROR_UNSUPPORTED,
          "its output %u is not supported; export the model for inference", i);
    if (value->tensor != NULL && value->tensor->id >= first_new_id)
      check_exact (self, value);
  }
}

static void
build_steps (Reader *self)
{
  for (guint i = 0; i < self->links->steps->len && self->builder->error == NULL; i++) {
    const OclOnnxStep *step = g_ptr_array_index (self->links->steps, i);
    if (step->needed && is_taken (step->branch))
      build_step (self, step);
  }
}

/* Some outputs may be constants, such as a detector's anchors, but not all. */
static void
build_outputs (Reader *self)
{
  const GPtrArray *outputs = self->links->outputs;
  gboolean any_varies = FALSE;

  for (guint i = 0; i < outputs->len && self->builder->error == NULL; i++) {
    const OclOnnxValue *output = g_ptr_array_index (outputs, i);

    begin (self, output->name, "output");
    any_varies |= output->tensor != NULL && output->tensor->data == NULL && output->varies;
    if (output->tensor == NULL || (!any_varies && i + 1 == outputs->len))
      ocl_builder_fail (self->builder, OCL_ERROR_FORMAT,
          "it does not depend on the frame; set output-name to a blob that does");
    if (ocl_model_source_names_outputs (self->source))
      ocl_builder_set_name (self->builder, self->source->output_names[i]);
    else if (self->links->cut == OCL_CUT_AT_BOXES)
      ocl_builder_set_name (self->builder, i == 0 ? "boxes" : "scores");
    ocl_builder_output (self->builder, output->tensor);
  }
}

/* The number that a constant input of @step starts with, else 0. */
static gfloat
read_setting (const OclOnnxStep *step, guint index)
{
  const OclOnnxValue *value = index < step->inputs->len ? step->inputs->pdata[index] : NULL;

  if (value == NULL || value->tensor == NULL || value->tensor->data == NULL)
    return 0;
  return ocl_fold_read_broadcast (value->tensor, &value->tensor->shape, 0);
}

static void
describe_cut (const OclOnnxLinks *links, OclSuppression *suppression)
{
  suppression->cut = links->cut;
  suppression->centered = links->centered;
  suppression->max_per_class =
      (gint) MAX (ocl_onnx_to_int (read_setting (links->suppression, 2)), 0);
  suppression->iou_threshold = fminf (fmaxf (read_setting (links->suppression, 3), 0), 1);
  suppression->score_threshold = fminf (fmaxf (read_setting (links->suppression, 4), 0), 1);
}

/* The names with which a ZipMap pairs the first output's scores, or NULL. */
static GStrv
copy_class_names (const OclOnnxLinks *links)
{
  const OclOnnxValue *output = g_ptr_array_index (links->outputs, 0);

  for (guint i = 0; i < links->steps->len; i++) {
    const OclOnnxStep *step = g_ptr_array_index (links->steps, i);
    const OnnxAttribute *names = ocl_onnx_find_attribute (step->message, "classlabels_strings");
    const OclOnnxValue *scores = step->inputs->len > 0 ? step->inputs->pdata[0] : NULL;

    if (names == NULL || scores == NULL || scores->tensor != output->tensor ||
        names->n_texts != ocl_shape_get_count (&output->tensor->shape))
      continue;

    GStrv copy = g_new0 (gchar *, names->n_texts + 1);
    for (gsize k = 0; k < names->n_texts; k++)
      copy[k] = g_utf8_make_valid (names->texts[k], -1);
    return copy;
  }
  return NULL;
}

static gboolean
report (const OclFile *file, const Reader *self, GError **error)
{
  const GError *cause = self->builder->error;
  g_autoptr (GString) text = g_string_new (cause->message);

  /* An error about another file is complete as it is. */
  if (g_str_has_suffix (text->str, "."))
    g_string_truncate (text, text->len - 1);
  if (self->builder->replaced_batch > 0 && cause->code == OCL_ERROR_FORMAT)
    g_string_append_printf (text,
        ". If its batch of %d is built into the net, export it with a batch of 1",
        self->builder->replaced_batch);
  else if (self->source->input_width > 0 && !self->source->size_is_fallback &&
      cause->code == OCL_ERROR_FORMAT)
    g_string_append (text, ". Check that the net allows this input-size");

  if (self->culprit == NULL)
    return ocl_file_fail (file, error, cause->code, "cannot be used: %s.", text->str);
  return ocl_file_fail (file, error, cause->code, "cannot be used: %.60s \"%.100s\": %s.",
      self->culprit_type, self->culprit, text->str);
}

static void
copy_metadata (const OclOnnxDocument *document, OclModel *model)
{
  for (guint i = 0; i < document->metadata->len; i++) {
    const Ocl__Onnx__Setting *entry = g_ptr_array_index (document->metadata, i);

    if (entry->key != NULL && entry->value != NULL)
      g_hash_table_replace (model->metadata, g_utf8_make_valid (entry->key, -1),
          g_utf8_make_valid (entry->value, -1));
  }
}

gboolean
ocl_onnx_read (const OclFile *file, const OclModelSource *source, OclModel *model, GError **error)
{
  if (source->weights_file != NULL)
    return ocl_file_fail (file, error, OCL_ERROR_SETTINGS,
        "is an ONNX model, which holds or names its own weights, but weights-file is \"%s\". Leave "
        "that unset.",
        source->weights_file);

  g_autoptr (OclOnnxDocument) document = ocl_onnx_document_read (file, error);
  if (document == NULL)
    return FALSE;

  copy_metadata (document, model);

  g_auto (OclBuilder) builder = { NULL };
  g_auto (OclOnnxLinks) links = { NULL };
  Reader reader = { source, model, &builder, document, &links };

  ocl_builder_init (&builder);
  ocl_onnx_links_init (&links, &builder, document, source);
  check_total_size (&reader);
  build_sources (&reader);
  build_steps (&reader);
  build_outputs (&reader);
  if (builder.error != NULL)
    return report (file, &reader, error);

  if (links.cut != OCL_CUT_NOWHERE)
    describe_cut (&links, &model->suppression);
  model->class_names = copy_class_names (&links);
  model->graph = ocl_builder_finish (&builder);
  if (document->external_files->len > 0) {
    g_ptr_array_add (document->external_files, NULL);
    model->external_files = (GStrv) g_ptr_array_steal (document->external_files, NULL);
  }
  return TRUE;
}
