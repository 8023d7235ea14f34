/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/classifier.h"

#include "ocl/net/runner.h"

/* One region leaves most of a GPU idle. A CPU is busy with one, and a batch would only push the
 * activations out of its cache. */
#define GPU_BATCH_SIZE 16

/* The share of the progress that reading and uploading the weights stands for. */
#define LOADING_SHARE 0.2

struct _OclClassifier
{
  OclStream *stream;
  OclLoadedModel *model;
  OclNetRunner *runner;
  OclTensorConverter *converter;
  guint max_batch;

  gfloat *probabilities; /* scratch for the added softmax */
  OclHostPool *tensors;
};

typedef struct
{
  OclProgressFunc function;
  gpointer data;
} Progress;

static void
report_planning (gdouble fraction, gpointer user_data)
{
  const Progress *progress = user_data;

  if (progress->function != NULL)
    progress->function (LOADING_SHARE + (1 - LOADING_SHARE) * fraction, progress->data);
}

static gboolean
plan_output (OclClassifier *classifier, const OclClassifierSettings *settings, GError **error)
{
  gsize count = classifier->model->n_outputs;

  classifier->tensors = ocl_host_pool_new (NULL, count * sizeof (gfloat));
  classifier->probabilities = g_try_new (gfloat, count);
  if (classifier->probabilities == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "There is no memory for the %" G_GSIZE_FORMAT " outputs of %s. Free some, or choose a "
        "smaller output with output-name.",
        count, settings->model_file);
    return FALSE;
  }
  return TRUE;
}

static guint
choose_batch_size (OclContext *context, const OclClassifierSettings *settings)
{
  if (settings->inference_region == OCL_INFERENCE_FRAME)
    return 1;
  if (settings->batch_size > 0)
    return settings->batch_size;
  return ocl_context_get_family (context) == OCL_FAMILY_GPU ? GPU_BATCH_SIZE : 1;
}

/* A batch is only for speed, so it shrinks until its activations fit. */
static gboolean
plan_runner (OclClassifier *classifier, Progress *progress, GError **error)
{
  const OclSharedNet *net = ocl_shared_get (classifier->model->net);

  for (;; classifier->max_batch /= 2) {
    g_autoptr (GError) failure = NULL;

    classifier->runner = ocl_net_runner_new (net->net, classifier->stream,
        &(OclNetRunnerParams){ classifier->max_batch, report_planning, progress }, &failure);
    if (classifier->runner != NULL)
      return TRUE;
    if (classifier->max_batch == 1 ||
        !(g_error_matches (failure, OCL_ERROR, OCL_ERROR_LIMIT) ||
            g_error_matches (failure, OCL_ERROR, OCL_ERROR_NO_MEMORY))) {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  }
}

static gboolean
plan_converter (OclClassifier *classifier, OclResizeMode resize_mode, GError **error)
{
  const OclLoadedModel *model = classifier->model;
  const OclPreprocessing *preprocessing = &model->preprocessing;
  const OclSharedNet *net = ocl_shared_get (model->net);
  const OclSharedMean *mean = model->mean != NULL ? ocl_shared_get (model->mean) : NULL;
  const OclNetTensor *input = ocl_net_runner_get_input (classifier->runner, 0);
  OclTensorParams params = {
    .width = net->width,
    .height = net->height,
    .channels = preprocessing->channels,
    .resize_mode = resize_mode,
    .mean_image = mean != NULL ? mean->image : NULL,
    .max_batch = classifier->max_batch,
    .target = input->buffer,
    .offset = input->offset,
    .batch_stride = input->batch_stride,
    .channel_stride = input->strides[net->channel_axis],
    .row_stride = input->strides[net->row_axis],
    .column_stride = input->strides[net->column_axis],
  };

  memcpy (params.mean, mean != NULL ? mean->values : preprocessing->mean, sizeof (params.mean));
  memcpy (params.scale, preprocessing->scale, sizeof (params.scale));
  classifier->converter = ocl_tensor_converter_new (classifier->stream, &params, error);
  return classifier->converter != NULL;
}

OclClassifier *
ocl_classifier_new (OclStream *stream, OclLoadedModel *model, const OclClassifierSettings *settings,
    OclProgressFunc progress, gpointer progress_data, GError **error)
{
  g_autoptr (OclClassifier) classifier = g_new0 (OclClassifier, 1);
  Progress reporter = { progress, progress_data };

  classifier->stream = stream;
  classifier->model = ocl_loaded_model_ref (model);
  classifier->max_batch = choose_batch_size (ocl_stream_get_context (stream), settings);

  report_planning (0, &reporter);
  if (!plan_output (classifier, settings, error) || !plan_runner (classifier, &reporter, error) ||
      !plan_converter (classifier, settings->resize_mode, error))
    return NULL;
  return g_steal_pointer (&classifier);
}

void
ocl_classifier_free (OclClassifier *classifier)
{
  g_clear_pointer (&classifier->converter, ocl_tensor_converter_free);
  g_clear_pointer (&classifier->runner, ocl_net_runner_free);
  g_clear_pointer (&classifier->tensors, ocl_host_pool_free);
  ocl_loaded_model_unref (classifier->model);
  g_free (classifier->probabilities);
  g_free (classifier);
}

static OclClassification *
classify_output (OclClassifier *classifier, const gfloat *scores, const OclClassifierQuery *query,
    GError **error)
{
  const OclLoadedModel *model = classifier->model;
  gsize count = model->n_outputs;
  guint top_k = (guint) MIN (query->top_k, count);
  g_autoptr (OclClassification) result =
      g_atomic_rc_box_alloc0 (sizeof (OclClassification) + top_k * sizeof (OclScore));

  if (model->add_softmax) {
    ocl_scores_softmax (scores, classifier->probabilities, count);
    scores = classifier->probabilities;
  }
  result->n_classes = ocl_scores_select (scores, count, top_k, query->threshold, result->classes);
  result->labels = model->labels != NULL ? g_ptr_array_ref (model->labels) : NULL;
  if (query->attach_tensor) {
    g_autoptr (OclHostBlock) block = ocl_host_pool_acquire (classifier->tensors, error);

    if (block == NULL)
      return NULL;
    memcpy (block->data, scores, count * sizeof (gfloat));
    result->tensor = ocl_host_block_to_bytes (block, 0, count * sizeof (gfloat));
  }
  return g_steal_pointer (&result);
}

GPtrArray *
ocl_classifier_process (OclClassifier *classifier, const OclFrame *frame, const OclRect *regions,
    guint n_regions, const OclClassifierQuery *query, GError **error)
{
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_full (n_regions, (GDestroyNotify) ocl_classification_unref);

  if (n_regions == 0 && !ocl_stream_finish (classifier->stream, error))
    return NULL;
  while (results->len < n_regions) {
    guint batch = MIN (n_regions - results->len, classifier->max_batch);

    ocl_tensor_converter_queue (classifier->converter, frame, regions + results->len, batch);

    const gfloat *outputs = ocl_net_runner_get_result (classifier->runner, 0);

    if (!ocl_net_runner_run (classifier->runner, batch, error)) {
      ocl_tensor_converter_reset (classifier->converter);
      return NULL;
    }
    for (guint i = 0; i < batch; i++) {
      OclClassification *result =
          classify_output (classifier, outputs + i * classifier->model->n_outputs, query, error);

      if (result == NULL)
        return NULL;
      g_ptr_array_add (results, result);
    }
  }
  return g_steal_pointer (&results);
}

static void
clear_classification (gpointer data)
{
  OclClassification *classification = data;

  g_clear_pointer (&classification->tensor, g_bytes_unref);
  g_clear_pointer (&classification->labels, g_ptr_array_unref);
}

OclClassification *
ocl_classification_ref (OclClassification *classification)
{
  return g_atomic_rc_box_acquire (classification);
}

void
ocl_classification_unref (OclClassification *classification)
{
  g_atomic_rc_box_release_full (classification, clear_classification);
}

const gchar *
ocl_classification_get_label (const OclClassification *classification, guint rank)
{
  if (classification->labels == NULL)
    return NULL;
  return classification->labels->pdata[classification->classes[rank].index];
}
