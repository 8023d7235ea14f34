/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/published.h"

#include "ocl/model/hints/hints.h"

G_STATIC_ASSERT (OCL_MAX_HINTED_SIZE <= OCL_MAX_INPUT_SIZE);

/* In falling precedence */
enum
{
  HUB_PREPROCESSOR,
  HUB_CONFIG,
  MODELINFO,
  METADATA,
  N_SOURCES,
};

typedef struct
{
  OclOrigin origin;
  gchar *path;
  OclHints hints;
  GError *error;
} Source;

struct _OclPublished
{
  Source sources[N_SOURCES];
};

/* Finding the files */

/* Links are not followed: in the hub's cache they lead to blobs without names. */
static gchar *
find_hub_file (const gchar *model_file, const gchar *name)
{
  g_autofree gchar *folder = g_path_get_dirname (model_file);
  g_autofree gchar *folder_name = g_path_get_basename (folder);
  g_autofree gchar *beside = g_build_filename (folder, name, NULL);

  if (g_file_test (beside, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&beside);

  g_autofree gchar *above = g_build_filename (folder, "..", name, NULL);

  return g_str_equal (folder_name, "onnx") && g_file_test (above, G_FILE_TEST_EXISTS)
      ? g_steal_pointer (&above)
      : NULL;
}

/* As GStreamer does: after the model's whole name, or else in place of its extension. */
static gchar *
find_modelinfo (const gchar *model_file)
{
  const gchar *dot = strrchr (model_file, '.');
  const gchar *ends[] = { model_file + strlen (model_file), dot };

  for (guint i = 0; i < (dot != NULL && strchr (dot, G_DIR_SEPARATOR) == NULL ? 2 : 1); i++) {
    g_autofree gchar *path =
        g_strdup_printf ("%.*s.modelinfo", (gint) (ends[i] - model_file), model_file);

    if (g_file_test (path, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&path);
  }
  return NULL;
}

static void
read_source (Source *source, OclOrigin origin, gchar *path,
    gboolean (*read) (OclHints *hints, const gchar *path, GError **error))
{
  source->origin = origin;
  source->path = path;
  if (path != NULL && !read (&source->hints, path, &source->error))
    ocl_hints_clear (&source->hints);
}

OclPublished *
ocl_published_new (OclSettings *settings)
{
  OclPublished *published = g_new0 (OclPublished, 1);
  Source *sources = published->sources;
  const gchar *model = settings->model_file;

  read_source (&sources[HUB_PREPROCESSOR], OCL_ORIGIN_HUB_PREPROCESSOR,
      find_hub_file (model, "preprocessor_config.json"), ocl_hints_read_hub_preprocessor);
  read_source (&sources[HUB_CONFIG], OCL_ORIGIN_HUB_CONFIG, find_hub_file (model, "config.json"),
      ocl_hints_read_hub_config);
  read_source (
      &sources[MODELINFO], OCL_ORIGIN_MODELINFO, find_modelinfo (model), ocl_hints_read_modelinfo);

  for (const Source *source = sources; source < sources + N_SOURCES; source++) {
    if (source->hints.width > 0 &&
        ocl_settings_claim (settings, &settings->input_size, source->origin))
      settings->input_size = (OclInputSize){ source->hints.width, source->hints.height };
  }
  return published;
}

static void
clear_source (Source *source)
{
  g_clear_pointer (&source->path, g_free);
  g_clear_error (&source->error);
  ocl_hints_clear (&source->hints);
}

void
ocl_published_free (OclPublished *published)
{
  for (guint i = 0; i < N_SOURCES; i++)
    clear_source (&published->sources[i]);
  g_free (published);
}

/* From hints to settings */

static void
offer_values (OclSettings *settings, OclChannelValues *field, const gfloat values[3],
    gboolean reverse, const Source *source, const OclSharedNet *net)
{
  if (!ocl_settings_claim (settings, field, source->origin))
    return;
  if (net->channels == 1 || (values[0] == values[1] && values[0] == values[2]))
    *field = (OclChannelValues){ 1, { values[0] } };
  else
    *field =
        (OclChannelValues){ 3, { values[reverse ? 2 : 0], values[1], values[reverse ? 0 : 2] } };
}

static void
offer_pixels (OclSettings *settings, const Source *source, const OclSharedNet *net)
{
  const OclHints *hints = &source->hints;
  OclChannelOrder order =
      hints->order == OCL_HINT_BGR ? OCL_CHANNEL_ORDER_BGR : OCL_CHANNEL_ORDER_RGB;
  gboolean has_order = hints->order != OCL_HINT_ANY_ORDER;

  if (has_order && settings->channel_order == OCL_CHANNEL_ORDER_AUTO &&
      settings->preprocess == OCL_PREPROCESS_NONE) {
    settings->channel_order = order;
    ocl_settings_set_origin (settings, &settings->channel_order, source->origin);
  }
  /* Even preprocess=none says something: that raw pixels are meant. */
  if (!hints->has_normalisation ||
      ocl_settings_get_origin (settings, &settings->preprocess) != OCL_ORIGIN_DEFAULT)
    return;

  /* The values belong to colours, so they follow them into the other order. */
  gboolean reverse = has_order && settings->channel_order != order;

  offer_values (settings, &settings->mean, hints->mean, reverse, source, net);
  offer_values (settings, &settings->scale, hints->scale, reverse, source, net);
}

static void
offer_fit (OclSettings *settings, const Source *source)
{
  static const OclResizeMode modes[] = {
    [OCL_HINT_STRETCH] = OCL_RESIZE_STRETCH,
    [OCL_HINT_CROP] = OCL_RESIZE_CROP,
    [OCL_HINT_LETTERBOX] = OCL_RESIZE_LETTERBOX,
  };
  const OclHints *hints = &source->hints;
  gboolean classifies = settings->task == OCL_INFERENCE_CLASSIFY;

  /* A detector must see the whole picture. */
  if (hints->fit == OCL_HINT_ANY_FIT || (hints->fit == OCL_HINT_CROP && !classifies) ||
      !ocl_settings_claim (settings, &settings->resize_mode, source->origin))
    return;
  settings->resize_mode = modes[hints->fit];
  if (classifies && hints->crop_fraction > 0 &&
      ocl_settings_claim (settings, &settings->crop_fraction, source->origin))
    settings->crop_fraction = hints->crop_fraction;
}

static void
offer_scoring (OclSettings *settings, const Source *source)
{
  if (source->hints.scoring == OCL_HINT_ANY_SCORING || settings->task != OCL_INFERENCE_CLASSIFY ||
      settings->softmax != OCL_SOFTMAX_AUTO || settings->output_name != NULL)
    return;
  settings->softmax = OCL_SOFTMAX_OFF;
  ocl_settings_set_origin (settings, &settings->softmax, source->origin);
  if (source->hints.scoring == OCL_HINT_SIGMOID &&
      ocl_settings_claim (settings, &settings->sigmoid, source->origin))
    settings->sigmoid = TRUE;
}

static void
offer_query_scoring (OclSettings *settings, const Source *source)
{
  if (source->hints.queries == OCL_HINT_ANY_QUERIES || settings->task != OCL_INFERENCE_DETECT ||
      settings->softmax != OCL_SOFTMAX_AUTO)
    return;
  settings->softmax =
      source->hints.queries == OCL_HINT_SOFTMAX_QUERIES ? OCL_SOFTMAX_ON : OCL_SOFTMAX_OFF;
  ocl_settings_set_origin (settings, &settings->softmax, source->origin);
}

static void
read_model (Source *source, const OclModel *model, const gchar *path)
{
  source->origin = OCL_ORIGIN_METADATA;
  source->path = g_strdup (path);
  /* Only its labels can be at fault, so the rest stands. */
  ocl_hints_read_metadata (&source->hints, model->metadata, path, &source->error);
  if (source->hints.labels == NULL)
    source->hints.labels = g_strdupv (model->class_names);
}

void
ocl_published_apply (
    OclPublished *published, const OclSharedNet *net, OclSettings *settings, GPtrArray *warnings)
{
  if (!ocl_settings_is_from_user (settings, &settings->input_size) &&
      (settings->input_size.width != net->width || settings->input_size.height != net->height))
    ocl_settings_reset (settings, &settings->input_size);

  read_model (&published->sources[METADATA], net->model, settings->model_file);
  for (Source *source = published->sources; source < published->sources + N_SOURCES; source++) {
    /* None of these is written for a Caffe model. */
    if (net->model->format != OCL_MODEL_ONNX)
      clear_source (source);
    if (source->error != NULL)
      g_ptr_array_add (warnings, g_strdup_printf ("%s It is not used.", source->error->message));
    offer_pixels (settings, source, net);
    offer_fit (settings, source);
    offer_scoring (settings, source);
    offer_query_scoring (settings, source);
  }
}

GStrv
ocl_published_take_labels (OclPublished *published, OclSettings *settings)
{
  for (Source *source = published->sources; source < published->sources + N_SOURCES; source++) {
    if (source->hints.labels != NULL &&
        ocl_settings_claim (settings, &settings->labels_file, source->origin)) {
      settings->labels_file = g_strdup (source->path);
      return g_steal_pointer (&source->hints.labels);
    }
  }
  return NULL;
}
