/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/model.h"

#include "ocl/base/log.h"
#include "ocl/inference/decoders/table.h"
#include "ocl/inference/preprocess.h"
#include "ocl/model/labels.h"

static gboolean
take_labels (OclInferenceModel *model, GStrv labels, gsize count, GError **error)
{
  const OclSettings *settings = model->settings;
  g_autoptr (GError) mismatch = NULL;

  if (ocl_labels_check_count (
          (const gchar *const *) labels, settings->labels_file, count, &mismatch)) {
    model->labels = g_ptr_array_new_full (count, g_free);
    for (gsize i = 0; i < count; i++)
      g_ptr_array_add (model->labels, g_steal_pointer (&labels[i]));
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
          settings->output_name, count, settings->labels_file, g_strv_length (labels)));
  return TRUE;
}

static gboolean
configure_output (OclInferenceModel *model, GError **error)
{
  g_auto (GStrv) labels = NULL;

  if (model->settings->labels_file != NULL) {
    labels = ocl_labels_load (model->settings->labels_file, error);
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

OclInferenceModel *
ocl_inference_model_new (OclContext *context, const OclSettings *settings, GError **error)
{
  g_autoptr (OclInferenceModel) model = g_atomic_rc_box_new0 (OclInferenceModel);

  model->settings = ocl_settings_copy (settings);
  model->warnings = g_ptr_array_new_with_free_func (g_free);
  model->net = ocl_shared_net_acquire (context, settings, error);

  gboolean is_loaded = model->net != NULL && configure_output (model, error) &&
      configure_input (model, context, error);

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
