/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/model.h"

#include "ocl/base/log.h"
#include "ocl/inference/decoders/table.h"
#include "ocl/inference/preprocess.h"
#include "ocl/inference/published.h"
#include "ocl/inference/wrong-task.h"
#include "ocl/model/labels.h"

/* A class without a name goes by its index. */
static GPtrArray *
copy_labels (GStrv labels, gsize count)
{
  GPtrArray *copy = g_ptr_array_new_full (count, g_free);
  guint n_labels = g_strv_length (labels);

  for (guint i = 0; i < count; i++)
    g_ptr_array_add (copy,
        i < n_labels && *labels[i] != '\0' ? g_strdup (labels[i]) : g_strdup_printf ("%u", i));
  return copy;
}

/* Labels that the user did not ask for must not keep a model from running. */
static void
drop_published_labels (OclInferenceModel *model, guint n_labels, gsize count)
{
  OclSettings *settings = model->settings;

  if (settings->output_name == NULL && !ocl_shared_net_gives_features (ocl_shared_get (model->net)))
    g_ptr_array_add (model->warnings,
        g_strdup_printf ("The %u labels in %s are not used, as the model has %" G_GSIZE_FORMAT
                         " classes. Set labels-file to its own, or to \"\" if it has none.",
            n_labels, settings->labels_file, count));
  ocl_settings_reset (settings, &settings->labels_file);
}

static gboolean
take_labels (OclInferenceModel *model, GStrv labels, gsize count, GError **error)
{
  const OclSettings *settings = model->settings;
  const gchar *const *texts = (const gchar *const *) labels;
  guint n_labels = g_strv_length (labels);
  gboolean is_published =
      ocl_settings_get_origin (settings, &settings->labels_file) < OCL_ORIGIN_FOLDER;
  g_autoptr (GError) mismatch = NULL;

  /* Labels that skip some classes may skip the last ones too. */
  if (ocl_labels_check_count (texts, settings->labels_file, count, &mismatch) ||
      (n_labels < count && count <= OCL_MAX_LABELS && g_strv_contains (texts, "") &&
          settings->output_name == NULL)) {
    model->labels = copy_labels (labels, count);
    return TRUE;
  }
  if (is_published) {
    drop_published_labels (model, n_labels, count);
    return TRUE;
  }
  if (settings->output_name == NULL || settings->task != OCL_INFERENCE_CLASSIFY) {
    g_propagate_error (error, g_steal_pointer (&mismatch));
    return FALSE;
  }
  /* The features of an inner layer are wanted, from a model that comes with its classes' names. */
  g_ptr_array_add (model->warnings,
      g_strdup_printf ("The output \"%s\" is reported without labels: it has %" G_GSIZE_FORMAT
                       " values, and %s has %u labels. Set labels-file to this output's, or to "
                       "\"\" if it has none.",
          settings->output_name, count, settings->labels_file, n_labels));
  return TRUE;
}

static gboolean
has_one_class (const OclInferenceModel *model)
{
  const OclSharedNet *net = ocl_shared_get (model->net);
  OclNetPort output = ocl_net_get_output (net->net, 0);

  return ocl_shape_get_count (&output.shape) == 1;
}

static gboolean
configure_output (OclInferenceModel *model, OclPublished *published, GError **error)
{
  g_auto (GStrv) labels = ocl_published_take_labels (published, model->settings);

  if (labels == NULL && model->settings->labels_file != NULL) {
    labels = ocl_labels_load (model->settings->labels_file, has_one_class (model), error);
    if (labels == NULL)
      return FALSE;
  }

  OclModelFacts facts = { ocl_shared_get (model->net), model->settings,
    labels != NULL ? g_strv_length (labels) : 0 };

  model->decoder = ocl_decoder_find (&facts, error);
  if (model->decoder == NULL)
    return FALSE;
  OCL_INFO (OCL_LOG_MODEL, "%s is read by the decoder %s", model->settings->model_file,
      model->decoder->name);

  gsize n_labels =
      model->decoder->configure (model->decoder, &facts, model->settings, model->warnings);

  return labels == NULL || take_labels (model, labels, n_labels, error);
}

gboolean
ocl_inference_model_check (
    const OclInferenceModel *model, const OclSettings *settings, GError **error)
{
  OclModelFacts facts = { ocl_shared_get (model->net), settings,
    model->labels != NULL ? model->labels->len : 0 };

  return model->decoder->check == NULL ||
      model->decoder->check (model->decoder, &facts, model->labels, error);
}

static gboolean
configure_input (OclInferenceModel *model, OclContext *context, GError **error)
{
  const OclSharedNet *net = ocl_shared_get (model->net);
  OclSettings *settings = model->settings;

  if (ocl_preprocessing_is_unknown (settings, net))
    g_ptr_array_add (model->warnings,
        g_strdup_printf (
            "Nothing says how pixels are normalised for %s, so it gets them in 0...255 "
            "and its classes may be wrong. Set preprocess (imagenet, caffe, inception "
            "or none), or mean and scale.",
            settings->model_file));
  if (!ocl_preprocessing_complete (settings, net, error))
    return FALSE;
  if (settings->mean_file == NULL)
    return TRUE;
  model->mean = ocl_shared_mean_acquire (context, settings->mean_file, net, error);
  return model->mean != NULL;
}

static gboolean
load (OclInferenceModel *model, OclContext *context, GError **error)
{
  OclSettings *settings = model->settings;
  g_autoptr (OclPublished) published = ocl_published_new (settings);
  g_autoptr (GError) failure = NULL;

  model->net = ocl_shared_net_acquire (context, settings, &failure);
  if (model->net == NULL) {
    /* A detector may have inputs and last layers that only its own task supports. */
    if (failure->code != OCL_ERROR_UNSUPPORTED || ocl_check_task (context, settings, NULL, error))
      g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }

  const OclSharedNet *net = ocl_shared_get (model->net);

  ocl_published_apply (published, net, settings, model->warnings);
  return ocl_check_task (context, settings, net, error) &&
      configure_output (model, published, error) && configure_input (model, context, error);
}

OclInferenceModel *
ocl_inference_model_new (OclContext *context, const OclSettings *settings, GError **error)
{
  g_autoptr (OclInferenceModel) model = g_atomic_rc_box_new0 (OclInferenceModel);

  model->settings = ocl_settings_copy (settings);
  model->warnings = g_ptr_array_new_with_free_func (g_free);

  gboolean is_loaded = load (model, context, error);

  /* After a failure too, which they may explain. */
  ocl_settings_log (model->settings, NULL);
  return is_loaded ? g_steal_pointer (&model) : NULL;
}

OclInferenceModel *
ocl_inference_model_ref (OclInferenceModel *model)
{
  return g_atomic_rc_box_acquire (model);
}

static void
clear_model (gpointer data)
{
  OclInferenceModel *model = data;

  ocl_settings_unref (model->settings);
  g_clear_pointer (&model->mean, ocl_shared_release);
  g_clear_pointer (&model->net, ocl_shared_release);
  g_clear_pointer (&model->labels, g_ptr_array_unref);
  g_ptr_array_unref (model->warnings);
}

void
ocl_inference_model_unref (OclInferenceModel *model)
{
  g_atomic_rc_box_release_full (model, clear_model);
}
