/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/caffe/input.h"

#include "ocl/model/mean.h"

enum
{
  BATCH,
  CHANNELS,
  HEIGHT,
  WIDTH,
  IMAGE_RANK,
};

/* Reads the shape of input @index from a list of shapes, where one alone serves for all. */
static guint
get_listed_shape (OclFields fields, const gchar *name, guint index, gint64 *dims)
{
  const OclTextField *shape = ocl_text_find (fields.block, name);

  if (ocl_text_count (fields.block, name) > 1)
    for (guint i = 0; i < index && shape != NULL; i++)
      shape = ocl_text_find_next (shape);
  return ocl_fields_get_ints ((OclFields){ fields.builder, shape }, "dim", dims, OCL_MAX_RANK);
}

/* Returns the rank, or 0 if the file gives no shape. */
static guint
get_declared_shape (OclFields stage, guint index, gint64 *dims)
{
  guint place = 0, rank = 0;

  if (ocl_fields_has (stage, "input_shape"))
    return get_listed_shape (stage, "input_shape", index, dims);
  if (ocl_fields_has (stage, "input_param"))
    return get_listed_shape (ocl_fields_get_block (stage, "input_param"), "shape", index, dims);
  if (ocl_fields_has (stage, "dummy_data_param"))
    return get_listed_shape (
        ocl_fields_get_block (stage, "dummy_data_param"), "shape", index, dims);

  OCL_TEXT_FOR_EACH (field, stage.block, "input_dim")
    if (place++ / IMAGE_RANK == index)
      dims[rank++] = ocl_field_to_int (stage.builder, field);
  if (place % IMAGE_RANK != 0)
    ocl_builder_fail (stage.builder, OCL_ERROR_FORMAT,
        "there are %u input_dim lines, and each input needs four", place);
  return rank;
}

static void
read_transform (OclFields transform, OclModel *model, gint64 *dims)
{
  guint n_means = ocl_text_count (transform.block, "mean_value");
  const gchar *mean_file = ocl_fields_get_string (transform, "mean_file", NULL);
  gint crop = ocl_fields_get_int (transform, "crop_size", 0);

  if (n_means > G_N_ELEMENTS (model->means)) {
    ocl_builder_fail (transform.builder, OCL_ERROR_UNSUPPORTED,
        "it has %u mean values, and a frame has at most 3 channels", n_means);
  } else if (n_means > 0) {
    model->n_means = 0;
    OCL_TEXT_FOR_EACH (field, transform.block, "mean_value")
      model->means[model->n_means++] = ocl_field_to_float (transform.builder, field);
  }

  model->scale = ocl_fields_get_float (transform, "scale", model->scale);
  if (mean_file != NULL) {
    g_free (model->mean_file);
    model->mean_file = g_strdup (mean_file);
  }

  if (crop > 0)
    dims[HEIGHT] = dims[WIDTH] = crop;
  dims[HEIGHT] = ocl_fields_get_int (transform, "crop_h", (gint) dims[HEIGHT]);
  dims[WIDTH] = ocl_fields_get_int (transform, "crop_w", (gint) dims[WIDTH]);
  if (ocl_fields_get_boolean (transform, "force_gray", FALSE))
    dims[CHANNELS] = 1;
}

/* Fills in what a data layer says of its images; sizes that it leaves to its database stay 0. */
static void
read_data_layer (OclFields layer, OclModel *model, gint64 *dims)
{
  OclFields memory = ocl_fields_get_block (layer, "memory_data_param");
  OclFields images = ocl_fields_get_block (layer, "image_data_param");
  OclFields data = ocl_fields_get_block (layer, "data_param");

  dims[BATCH] = ocl_fields_get_int (memory, "batch_size",
      ocl_fields_get_int (images, "batch_size", ocl_fields_get_int (data, "batch_size", 1)));
  dims[CHANNELS] = ocl_fields_get_int (memory, "channels", 0);
  dims[HEIGHT] =
      ocl_fields_get_int (memory, "height", ocl_fields_get_int (images, "new_height", 0));
  dims[WIDTH] = ocl_fields_get_int (memory, "width", ocl_fields_get_int (images, "new_width", 0));
  if (!ocl_fields_get_boolean (images, "is_color", TRUE))
    dims[CHANNELS] = 1;

  /* V1 files have the transform among the data's parameters. */
  read_transform (data, model, dims);
  read_transform (images, model, dims);
  read_transform (ocl_fields_get_block (layer, "transform_param"), model, dims);
}

/* Caffe requires an uncropped image to have the size of its mean. */
static void
take_size_from_mean (const OclModelSource *source, const OclModel *model, gint64 *dims)
{
  g_autofree gchar *folder = g_path_get_dirname (source->model_file);
  g_autofree gchar *name = model->mean_file ? g_path_get_basename (model->mean_file) : NULL;
  g_autofree gchar *beside = name != NULL ? g_build_filename (folder, name, NULL) : NULL;
  const gchar *path = source->mean_file != NULL ? source->mean_file : beside;
  gint size[3];

  if (path != NULL && ocl_mean_get_size (path, size, NULL) && size[1] * size[2] > 1) {
    dims[HEIGHT] = size[1];
    dims[WIDTH] = size[2];
  }
}

OclTensor *
ocl_caffe_build_input (OclBuilder *builder, const OclCaffeTop *top, const OclModelSource *source,
    gint channels, OclModel *model)
{
  OclFields stage = { builder, top->producer->block };
  gint64 dims[OCL_MAX_RANK] = { 0 };
  guint rank = get_declared_shape (stage, top->index, dims);

  if (rank == 0) {
    rank = IMAGE_RANK;
    read_data_layer (stage, model, dims);
    if (dims[CHANNELS] == 0)
      dims[CHANNELS] = channels > 0 ? channels : model->n_means == 1 ? 1 : 3;
    if (dims[HEIGHT] == 0 || dims[WIDTH] == 0)
      take_size_from_mean (source, model, dims);
  }

  if (rank == IMAGE_RANK && source->input_width > 0 && !source->size_is_fallback &&
      builder->graph->inputs->len == 0) {
    dims[HEIGHT] = source->input_height;
    dims[WIDTH] = source->input_width;
  }
  if (rank == IMAGE_RANK && (dims[HEIGHT] <= 0 || dims[WIDTH] <= 0))
    return ocl_builder_fail (builder, OCL_ERROR_SETTINGS,
        "it does not give the size of its images; set input-size to the size that the net was "
        "trained at, such as 224x224");
  return ocl_builder_input (builder, dims, rank, source->keep_batch);
}
