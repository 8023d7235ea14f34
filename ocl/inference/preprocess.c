/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/preprocess.h"

typedef struct
{
  OclChannelOrder order;
  OclChannelValues mean, scale; /* in that order */
} Preset;

static const Preset presets[] = {
  [OCL_PREPROCESS_NONE] = { OCL_CHANNEL_ORDER_AUTO },
  /* torchvision's mean and standard deviation, which are for pixels in 0...1 */
  [OCL_PREPROCESS_IMAGENET] = { OCL_CHANNEL_ORDER_RGB,
      { 3, { 255 * 0.485f, 255 * 0.456f, 255 * 0.406f } },
      { 3, { 1 / (255 * 0.229f), 1 / (255 * 0.224f), 1 / (255 * 0.225f) } } },
  [OCL_PREPROCESS_CAFFE] = { OCL_CHANNEL_ORDER_BGR, { 3, { 104, 117, 123 } }, { 1, { 1 } } },
  /* Pixels in -1...1 */
  [OCL_PREPROCESS_INCEPTION] = { OCL_CHANNEL_ORDER_RGB, { 1, { 127.5f } }, { 1, { 1 / 127.5f } } },
};

static void
complete_order (OclSettings *settings, const OclModel *model)
{
  gboolean has_preset = settings->preprocess != OCL_PREPROCESS_NONE;
  OclChannelOrder usual =
      model->format == OCL_MODEL_CAFFE ? OCL_CHANNEL_ORDER_BGR : OCL_CHANNEL_ORDER_RGB;

  if (settings->channel_order != OCL_CHANNEL_ORDER_AUTO &&
      (!has_preset ||
          ocl_settings_get_origin (settings, &settings->channel_order) > OCL_ORIGIN_PRESET))
    return;
  settings->channel_order = has_preset ? presets[settings->preprocess].order : usual;
  ocl_settings_set_origin (
      settings, &settings->channel_order, has_preset ? OCL_ORIGIN_PRESET : OCL_ORIGIN_MODEL_FILE);
}

/* A preset's values belong to colours, so they follow them into the other order. */
static OclChannelValues
reorder (OclChannelValues given, gboolean reverse)
{
  if (!reverse || given.count != 3)
    return given;
  return (OclChannelValues){ 3, { given.values[2], given.values[1], given.values[0] } };
}

/* Whether @origin has a say in @field, the mean or the scale. */
static gboolean
is_open_to (const OclSettings *settings, const OclChannelValues *field, OclOrigin origin)
{
  return field->count == 0 || ocl_settings_get_origin (settings, field) < origin;
}

static void
offer_values (
    OclSettings *settings, OclChannelValues *field, OclChannelValues values, OclOrigin origin)
{
  if (values.count == 0 || !is_open_to (settings, field, origin))
    return;
  *field = values;
  ocl_settings_set_origin (settings, field, origin);
}

static gboolean
check_channels (const OclSettings *settings, const OclChannelValues *field, const gchar *key,
    const OclSharedNet *net, GError **error)
{
  const gfloat *values = field->values;

  if (net->channels == 3 || field->count != 3 || (values[0] == values[1] && values[0] == values[2]))
    return TRUE;
  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "The %s has 3 different values (%g, %g, %g), but the model takes 1 channel. Set %s to one "
      "number%s.",
      key, values[0], values[1], values[2], key,
      ocl_settings_get_origin (settings, field) == OCL_ORIGIN_PRESET
          ? ", or leave out preprocess, which gives these for colour"
          : "");
  return FALSE;
}

/* A train_val file names its mean by a path on the machine that trained it. */
static gchar *
find_training_mean (const gchar *written, const gchar *model_file, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (model_file);
  g_autofree gchar *name = g_path_get_basename (written);
  g_autofree gchar *relative = g_build_filename (folder, written, NULL);
  g_autofree gchar *beside = g_build_filename (folder, name, NULL);
  const gchar *const places[] = { relative, beside, written };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    if (g_file_test (places[i], G_FILE_TEST_EXISTS))
      return g_strdup (places[i]);
  }
  g_set_error (error, OCL_ERROR, OCL_ERROR_NOT_FOUND,
      "%s was trained with the mean file %s, which is missing. Put it at %s, or set mean-file, "
      "mean or preprocess.",
      model_file, written, beside);
  return NULL;
}

static gboolean
complete_mean (
    OclSettings *settings, OclChannelValues preset, const OclModel *model, GError **error)
{
  if (settings->mean_file != NULL) {
    ocl_settings_reset (settings, &settings->mean);
    return TRUE;
  }
  offer_values (settings, &settings->mean, preset, OCL_ORIGIN_PRESET);
  if (model->mean_file != NULL && is_open_to (settings, &settings->mean, OCL_ORIGIN_MODEL_FILE)) {
    ocl_settings_reset (settings, &settings->mean);
    settings->mean_file = find_training_mean (model->mean_file, settings->model_file, error);
    ocl_settings_set_origin (settings, &settings->mean_file, OCL_ORIGIN_MODEL_FILE);
    return settings->mean_file != NULL;
  }
  offer_values (settings, &settings->mean,
      (OclChannelValues){ model->n_means, { model->means[0], model->means[1], model->means[2] } },
      OCL_ORIGIN_MODEL_FILE);
  return TRUE;
}

gboolean
ocl_preprocessing_is_unknown (const OclSettings *settings, const OclSharedNet *net)
{
  const OclModel *model = net->model;

  /* Even preprocess=none says something: that raw pixels are meant. */
  return net->channels == 3 &&
      ocl_settings_get_origin (settings, &settings->preprocess) == OCL_ORIGIN_DEFAULT &&
      settings->channel_order == OCL_CHANNEL_ORDER_AUTO && settings->mean_file == NULL &&
      settings->mean.count == 0 && settings->scale.count == 0 && model->mean_file == NULL &&
      model->n_means == 0 && model->scale == 0;
}

gboolean
ocl_preprocessing_complete (OclSettings *settings, const OclSharedNet *net, GError **error)
{
  const OclModel *model = net->model;
  const Preset *preset = &presets[settings->preprocess];

  complete_order (settings, model);

  gboolean reverse = settings->channel_order != preset->order;

  offer_values (settings, &settings->scale, reorder (preset->scale, reverse), OCL_ORIGIN_PRESET);
  offer_values (settings, &settings->scale,
      (OclChannelValues){ model->scale != 0 ? 1 : 0, { model->scale } }, OCL_ORIGIN_MODEL_FILE);
  return complete_mean (settings, reorder (preset->mean, reverse), model, error) &&
      check_channels (settings, &settings->mean, "mean", net, error) &&
      check_channels (settings, &settings->scale, "scale", net, error);
}
