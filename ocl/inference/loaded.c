/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/loaded.h"

#include "ocl/model/labels.h"

static gboolean
load_labels (OclLoadedModel *model, const OclClassifierSettings *settings, GError **error)
{
  g_auto (GStrv) labels = ocl_labels_load (settings->labels_file, error);
  g_autoptr (GError) mismatch = NULL;

  if (labels == NULL)
    return FALSE;
  if (ocl_labels_check_count (
          (const gchar *const *) labels, settings->labels_file, model->n_outputs, &mismatch)) {
    model->labels = g_ptr_array_new_full (model->n_outputs, g_free);
    for (gsize i = 0; i < model->n_outputs; i++)
      g_ptr_array_add (model->labels, g_steal_pointer (&labels[i]));
    return TRUE;
  }
  if (settings->output_name == NULL) {
    g_propagate_error (error, g_steal_pointer (&mismatch));
    return FALSE;
  }
  /* The features of an inner layer are wanted, from a model that comes with its classes' names. */
  g_ptr_array_add (model->warnings,
      g_strdup_printf ("The output \"%s\" is reported without labels: it has %" G_GSIZE_FORMAT
                       " values, and %s has %u labels. Set labels-file to this output's, or to "
                       "\"\" if it has none.",
          settings->output_name, model->n_outputs, settings->labels_file, g_strv_length (labels)));
  return TRUE;
}

static gboolean
describe_output (OclLoadedModel *model, const OclClassifierSettings *settings, GError **error)
{
  const OclSharedNet *net = ocl_shared_get (model->net);
  gboolean is_auto = settings->softmax == OCL_SOFTMAX_AUTO;

  const OclNetPort output = ocl_net_get_output (net->net, 0);

  model->n_outputs = ocl_shape_get_count (&output.shape);
  model->add_softmax = net->ending != OCL_NET_ENDS_IN_SOFTMAX &&
      (is_auto ? settings->output_name == NULL : settings->softmax == OCL_SOFTMAX_ON);
  if (model->add_softmax && is_auto &&
      (model->n_outputs == 1 || net->ending == OCL_NET_ENDS_IN_SIGMOID))
    g_ptr_array_add (model->warnings,
        g_strdup_printf ("A softmax is added to %s, which %s. Set softmax=off for its own values.",
            settings->model_file,
            model->n_outputs == 1 ? "has one output" : "already ends in a sigmoid"));

  return settings->labels_file == NULL || load_labels (model, settings, error);
}

static gboolean
describe_input (OclLoadedModel *model, OclContext *context, const OclClassifierSettings *settings,
    GError **error)
{
  const OclSharedNet *net = ocl_shared_get (model->net);

  if (!ocl_preprocessing_choose (&model->preprocessing, settings, net, error))
    return FALSE;
  if (model->preprocessing.is_guess)
    g_ptr_array_add (model->warnings,
        g_strdup_printf (
            "Nothing says how pixels are normalised for %s, so it gets them in 0...255 "
            "and its classes may be wrong. Set preprocess (imagenet, caffe, inception "
            "or none), or mean and scale.",
            settings->model_file));
  if (model->preprocessing.mean_file == NULL)
    return TRUE;
  model->mean = ocl_shared_mean_acquire (context, model->preprocessing.mean_file, net, error);
  return model->mean != NULL;
}

OclLoadedModel *
ocl_loaded_model_new (OclContext *context, const OclClassifierSettings *settings, GError **error)
{
  g_autoptr (OclLoadedModel) model = g_atomic_rc_box_new0 (OclLoadedModel);

  model->warnings = g_ptr_array_new_with_free_func (g_free);
  model->net = ocl_shared_net_acquire (context, settings, error);
  if (model->net == NULL || !describe_output (model, settings, error) ||
      !describe_input (model, context, settings, error))
    return NULL;
  return g_steal_pointer (&model);
}

OclLoadedModel *
ocl_loaded_model_ref (OclLoadedModel *model)
{
  return g_atomic_rc_box_acquire (model);
}

static void
clear_model (gpointer data)
{
  OclLoadedModel *model = data;

  ocl_preprocessing_clear (&model->preprocessing);
  g_clear_pointer (&model->mean, ocl_shared_release);
  g_clear_pointer (&model->net, ocl_shared_release);
  g_clear_pointer (&model->labels, g_ptr_array_unref);
  g_ptr_array_unref (model->warnings);
}

void
ocl_loaded_model_unref (OclLoadedModel *model)
{
  g_atomic_rc_box_release_full (model, clear_model);
}
