/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/wrong-task.h"

#include "ocl/inference/decoders/table.h"

/* A table with fewer values is taken for the scores of several small heads, unless it is a list. */
#define MIN_DETECTOR_VALUES 100

/* A list's row has a box and a score, and perhaps a class and an image's number. */
#define MIN_LIST_COLUMNS 5
#define MAX_LIST_COLUMNS 7

/* Whether the output is [1, C], or that with more axes of size 1. [1, N, 1] is not: it is how a
 * detector scores its one class. */
static gboolean
is_one_row (const OclShape *shape)
{
  if (shape->rank < 2)
    return TRUE;

  gsize count = ocl_shape_get_count (shape);

  return (gsize) shape->dims[shape->rank - 1] == count ||
      (shape->rank == 4 && (gsize) shape->dims[1] == count);
}

static gboolean
is_score (const OclProvenance *value)
{
  return value->ending != OCL_NET_ENDS_OTHERWISE || (value->is_learned && !value->is_scaled);
}

/* A classifier's rows are scores from end to end. A list's begin or end with something else. */
static gboolean
may_be_list (const OclSharedNet *net, const OclShape *shape)
{
  guint axis = shape->rank - 1;
  gint n_columns = shape->dims[axis];

  return n_columns >= MIN_LIST_COLUMNS && n_columns <= MAX_LIST_COLUMNS &&
      !(is_score (ocl_output_provenance_get (net->provenance, axis, 0)) &&
          is_score (ocl_output_provenance_get (net->provenance, axis, n_columns - 1)));
}

/* A classifier's net has only the file's first output, so this loads it again with all of them. */
static const OclDecoder *
find_detector_decoder (OclContext *context, const OclSettings *given)
{
  g_autoptr (OclSettings) settings = ocl_settings_new (OCL_INFERENCE_DETECT);

  settings->model_file = g_strdup (given->model_file);
  settings->weights_file = g_strdup (given->weights_file);
  settings->input_size = given->input_size;
  ocl_settings_set_origin (
      settings, &settings->input_size, ocl_settings_get_origin (given, &given->input_size));

  g_autoptr (OclShared) net = ocl_shared_net_acquire (context, settings, NULL);

  return net != NULL ? ocl_decoder_find (&(OclModelFacts){ ocl_shared_get (net), settings }, NULL)
                     : NULL;
}

static gboolean
check_classifier (
    OclContext *context, const OclSettings *settings, const OclSharedNet *net, GError **error)
{
  if (settings->output_name != NULL || ocl_settings_is_from_user (settings, &settings->softmax))
    return TRUE;
  if (net != NULL) {
    OclNetPort output = ocl_net_get_output (net->net, 0);

    if (is_one_row (&output.shape) || ocl_shared_net_gives_features (net) ||
        (ocl_shape_get_count (&output.shape) < MIN_DETECTOR_VALUES &&
            !may_be_list (net, &output.shape)))
      return TRUE;
  }

  const OclDecoder *decoder = find_detector_decoder (context, settings);

  if (decoder != NULL)
    g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_TASK,
        "%s looks like a detector (for the decoder %s), whose outputs are boxes and not classes. "
        "Use visiondetect in place of caffeclassify, or set softmax=off for its raw output.",
        settings->model_file, decoder->name);
  return decoder == NULL;
}

static gboolean
check_detector (const OclSettings *settings, const OclSharedNet *net, GError **error)
{
  if (net == NULL || settings->decoder != 0 || ocl_net_get_n_outputs (net->net) != 1)
    return TRUE;

  OclNetPort output = ocl_net_get_output (net->net, 0);

  /* [1, 1, 6] is a list of one object. */
  if (!is_one_row (&output.shape) || output.shape.rank == 3)
    return TRUE;
  g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_TASK,
      "%s looks like a classifier: its output \"%s\" is one row of %" G_GSIZE_FORMAT " scores, "
      "with no boxes. Use caffeclassify in place of visiondetect, or a detector such as that of "
      "\"gst-oclvision-get-model detector\".",
      settings->model_file, output.name, ocl_shape_get_count (&output.shape));
  return FALSE;
}

gboolean
ocl_check_task (
    OclContext *context, const OclSettings *settings, const OclSharedNet *net, GError **error)
{
  return settings->task == OCL_INFERENCE_CLASSIFY ? check_classifier (context, settings, net, error)
                                                  : check_detector (settings, net, error);
}
