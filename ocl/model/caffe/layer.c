/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/layer.h"

#include "ocl/model/caffe/weights.h"

/* What may stand in any layer, in V1 files and in NVCaffe's, besides blocks of parameters. */
#define COMMON_FIELDS \
  "name type bottom top phase include exclude param blobs loss_weight propagate_down blobs_lr " \
  "weight_decay blob_share_mode engine forward_type backward_type forward_math backward_math " \
  "cudnn_math_override debug"

gboolean
ocl_caffe_type_equal (const gchar *a, const gchar *b)
{
  for (;; a++, b++) {
    a += strspn (a, "_");
    b += strspn (b, "_");
    if (g_ascii_tolower (*a) != g_ascii_tolower (*b))
      return FALSE;
    if (*a == '\0')
      return TRUE;
  }
}

const OclCaffeLayerType *const ocl_caffe_layer_tables[] = {
  ocl_caffe_filter_layers,
  ocl_caffe_value_layers,
  ocl_caffe_shape_layers,
  ocl_caffe_detection_layers,
  NULL,
};

const OclCaffeLayerType *
ocl_caffe_find_layer_type (const gchar *type)
{
  for (gsize i = 0; ocl_caffe_layer_tables[i] != NULL; i++)
    for (const OclCaffeLayerType *row = ocl_caffe_layer_tables[i]; row->type != NULL; row++)
      if (ocl_caffe_type_equal (row->type, type))
        return row;
  return NULL;
}

static OclShape
drop_ones (const OclShape *shape, gboolean leading_only)
{
  OclShape result = { .rank = 0 };

  for (guint i = 0; i < shape->rank; i++)
    if (shape->dims[i] != 1 || (leading_only && result.rank > 0))
      result.dims[result.rank++] = shape->dims[i];
  return result;
}

/* Old files pad every shape to four axes with leading ones. Converters also write vectors and
 * matrices with trailing ones, which is just as plain; in a filter, 1x7 is not 7x1. */
static gboolean
blob_fits (const OclShape *stored, const OclShape *wanted)
{
  OclShape a = drop_ones (stored, wanted->rank > 2), b = drop_ones (wanted, wanted->rank > 2);

  return ocl_shape_equal (&a, &b);
}

OclTensor *
ocl_caffe_layer_take_blob (OclCaffeLayer *layer, const OclShape *shape)
{
  OclBuilder *builder = layer->builder;

  if (builder->error != NULL || !ocl_shape_check (shape, &builder->error))
    return NULL;

  guint index = layer->n_blobs_taken++, n_blobs = layer->blobs != NULL ? layer->blobs->len : 0;
  const OclCaffeBlob *blob =
      index < n_blobs ? &g_array_index (layer->blobs, OclCaffeBlob, index) : NULL;
  if (blob != NULL && blob_fits (&blob->shape, shape))
    return ocl_builder_constant (builder, shape, blob->values);

  g_autofree gchar *wanted = ocl_shape_to_string (shape);
  if (layer->weights_path == NULL)
    return ocl_builder_fail (builder, OCL_ERROR_SETTINGS,
        "it needs weights of shape %s; set weights-file to the net's .caffemodel", wanted);

  g_autofree gchar *stored = blob != NULL ? ocl_shape_to_string (&blob->shape) : g_strdup ("none");
  return ocl_builder_fail (builder, OCL_ERROR_FORMAT,
      "it needs weights of shape %s as its blob %u, but \"%s\" has %s%s; use the weights and the "
      "input size that this net was trained with",
      wanted, index, layer->weights_path, stored,
      n_blobs == 0 ? " for a layer of that name, or is truncated" : "");
}

OclTensor *
ocl_caffe_layer_take_vector (OclCaffeLayer *layer, gint length)
{
  return ocl_caffe_layer_take_blob (layer, &(OclShape){ 1, { length } });
}

guint
ocl_caffe_layer_get_axis (OclCaffeLayer *layer, const gchar *name, gint fallback)
{
  return ocl_builder_axis (
      layer->builder, layer->bottoms[0], ocl_fields_get_int (layer->params, name, fallback));
}

gint
ocl_caffe_layer_get_channels (OclCaffeLayer *layer)
{
  const OclTensor *x = layer->bottoms[0];

  return MAX (x->shape.dims[ocl_builder_axis (layer->builder, x, 1)], 1);
}

/* A field that is passed over could change the result, so only known ones may be there. */
static void
check_fields (OclCaffeLayer *layer, const OclCaffeLayerType *type, const OclTextField *definition)
{
  for (const OclTextField *field = definition->children; field != NULL; field = field->next)
    if (!g_str_has_suffix (field->name, "_param") &&
        ocl_words_find (COMMON_FIELDS, field->name) < 0)
      ocl_field_refuse (layer->builder, field);

  if (layer->params.block == NULL)
    return;
  for (const OclTextField *field = layer->params.block->children; field; field = field->next)
    if (!g_str_has_suffix (field->name, "filler") && !g_str_equal (field->name, "engine") &&
        ocl_words_find (type->fields, field->name) < 0)
      ocl_field_refuse (layer->builder, field);
}

void
ocl_caffe_layer_build (
    OclCaffeLayer *layer, const OclCaffeLayerType *type, const OclTextField *definition)
{
  OclBuilder *builder = layer->builder;

  layer->params = (OclFields){ .builder = builder };
  if (type->block != NULL)
    layer->params = ocl_fields_get_block ((OclFields){ builder, definition }, type->block);
  check_fields (layer, type, definition);

  if (layer->n_bottoms < MAX (type->min_bottoms, 1) ||
      layer->n_bottoms > MAX (type->max_bottoms, 1))
    ocl_builder_fail (builder, OCL_ERROR_FORMAT, "it cannot have %u bottoms", layer->n_bottoms);
  if (layer->n_tops > MAX (type->max_tops, 1))
    ocl_builder_fail (builder, OCL_ERROR_FORMAT, "it cannot have %u tops", layer->n_tops);
  if (builder->error != NULL)
    return;

  layer->tops[0] = type->build (layer, layer->bottoms[0]);

  if (layer->n_blobs_taken > 0 && layer->blobs != NULL &&
      layer->blobs->len > layer->n_blobs_taken) {
    g_autofree gchar *shape = ocl_shape_to_string (
        &g_array_index (layer->blobs, OclCaffeBlob, layer->n_blobs_taken).shape);
    ocl_builder_fail (builder, OCL_ERROR_FORMAT,
        "it takes %u blobs, but its weights have %u, the next of shape %s; check bias_term, and "
        "that the weights belong to this net",
        layer->n_blobs_taken, layer->blobs->len, shape);
  }
}
