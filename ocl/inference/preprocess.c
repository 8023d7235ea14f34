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

static OclChannelOrder
choose_order (const OclClassifierSettings *settings, const OclModel *model)
{
  if (settings->channel_order != OCL_CHANNEL_ORDER_AUTO)
    return settings->channel_order;
  if (settings->preprocess != OCL_PREPROCESS_NONE)
    return presets[settings->preprocess].order;
  return model->format == OCL_MODEL_CAFFE ? OCL_CHANNEL_ORDER_BGR : OCL_CHANNEL_ORDER_RGB;
}

/* A preset's values belong to colours, so they follow them into the other order. */
static OclChannelValues
reorder (OclChannelValues given, gboolean reverse)
{
  if (!reverse || given.count != 3)
    return given;
  return (OclChannelValues){ 3, { given.values[2], given.values[1], given.values[0] } };
}

/* Where a mean or a scale can come from; the first that gives one wins. */
typedef enum
{
  FROM_SETTING,
  FROM_PRESET,
  FROM_MODEL,
  FROM_DEFAULT,
  N_ORIGINS,
} Origin;

/* Spreads the winner of @choices over the channels. */
static gboolean
choose_values (const OclChannelValues choices[N_ORIGINS], const gchar *key, const OclSharedNet *net,
    gfloat values[3], GError **error)
{
  Origin origin = FROM_SETTING;

  while (origin < FROM_DEFAULT && choices[origin].count == 0)
    origin++;
  for (guint c = 0; c < 3; c++)
    values[c] = choices[origin].values[choices[origin].count == 3 ? c : 0];
  if (net->channels == 3 || (values[0] == values[1] && values[0] == values[2]))
    return TRUE;
  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "The %s has 3 different values (%g, %g, %g), but the model takes 1 channel. Set %s to one "
      "number%s.",
      key, values[0], values[1], values[2], key,
      origin == FROM_PRESET ? ", or leave out preprocess, which gives these for colour" : "");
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

gboolean
ocl_preprocessing_choose (OclPreprocessing *preprocessing, const OclClassifierSettings *settings,
    const OclSharedNet *net, GError **error)
{
  const OclModel *model = net->model;
  const Preset *preset = &presets[settings->preprocess];
  OclChannelOrder order = choose_order (settings, model);
  const OclChannelValues means[N_ORIGINS] = {
    settings->mean,
    reorder (preset->mean, order != preset->order),
    { model->n_means, { model->means[0], model->means[1], model->means[2] } },
    { 1, { 0 } },
  };
  const OclChannelValues scales[N_ORIGINS] = {
    settings->scale,
    reorder (preset->scale, order != preset->order),
    { model->scale != 0 ? 1 : 0, { model->scale } },
    { 1, { 1 } },
  };

  *preprocessing = (OclPreprocessing){ .channels = OCL_CHANNELS_GREY };
  if (net->channels == 3)
    preprocessing->channels = order == OCL_CHANNEL_ORDER_BGR ? OCL_CHANNELS_BGR : OCL_CHANNELS_RGB;

  if (settings->mean_file != NULL) {
    preprocessing->mean_file = g_strdup (settings->mean_file);
  } else if (model->mean_file != NULL && settings->mean.count == 0 && preset->mean.count == 0) {
    preprocessing->mean_file = find_training_mean (model->mean_file, settings->model_file, error);
    if (preprocessing->mean_file == NULL)
      return FALSE;
  } else if (!choose_values (means, "mean", net, preprocessing->mean, error)) {
    return FALSE;
  }

  preprocessing->is_guess = net->channels == 3 && !settings->preprocess_given &&
      settings->channel_order == OCL_CHANNEL_ORDER_AUTO && preprocessing->mean_file == NULL &&
      settings->mean.count == 0 && settings->scale.count == 0 && model->n_means == 0 &&
      model->scale == 0;
  return choose_values (scales, "scale", net, preprocessing->scale, error);
}

void
ocl_preprocessing_clear (OclPreprocessing *preprocessing)
{
  g_clear_pointer (&preprocessing->mean_file, g_free);
}
