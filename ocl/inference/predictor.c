/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/predictor.h"

#include <math.h>

#include "ocl/base/log.h"
#include "ocl/inference/preprocess.h"
#include "ocl/inference/search.h"

/* One region leaves most of a GPU idle. A CPU is busy with one, and a batch would only push the
 * activations out of its cache. */
#define GPU_BATCH_SIZE 16

/* The share of the progress that reading and uploading the weights stands for. */
#define LOADING_SHARE 0.2

typedef struct
{
  OclRect regions[OCL_MAX_BATCH_SIZE];
  guint n_regions;
  const OclSettings *settings;
  OclView view;
} Batch;

struct _OclPredictor
{
  OclStream *stream;
  OclInferenceModel *model;
  OclNetRunner *runner;
  OclTensorConverter *converter;
  gpointer decoder_state;
  guint max_batch;
  Batch queued;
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

guint
ocl_predictor_get_max_regions (const OclSettings *settings)
{
  if (settings->task == OCL_INFERENCE_DETECT)
    return ocl_search_get_max_crops (settings);
  return settings->inference_region == OCL_INFERENCE_FRAME ? 1 : G_MAXUINT;
}

static guint
choose_batch_size (OclContext *context, const OclSettings *settings)
{
  guint usual = ocl_context_get_family (context) == OCL_FAMILY_GPU ? GPU_BATCH_SIZE : 1;

  return MIN (settings->batch_size > 0 ? settings->batch_size : usual,
      ocl_predictor_get_max_regions (settings));
}

/* A batch is only for speed, so it shrinks until its activations fit. */
static gboolean
plan_runner (OclPredictor *predictor, Progress *progress, GError **error)
{
  const OclSharedNet *net = ocl_shared_get (predictor->model->net);

  for (;; predictor->max_batch /= 2) {
    g_autoptr (GError) failure = NULL;
    OclNetRunnerParams params = {
      .max_batch = predictor->max_batch,
      .progress = report_planning,
      .progress_data = progress,
      .device_outputs = predictor->model->decoder->queue != NULL,
    };

    predictor->runner = ocl_net_runner_new (net->net, predictor->stream, &params, &failure);
    if (predictor->runner != NULL)
      return TRUE;
    if (predictor->max_batch == 1 ||
        !(g_error_matches (failure, OCL_ERROR, OCL_ERROR_LIMIT) ||
            g_error_matches (failure, OCL_ERROR, OCL_ERROR_NO_MEMORY))) {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
    OCL_INFO (OCL_LOG_MODEL, "halving the batch of %u: %s", predictor->max_batch, failure->message);
  }
}

static OclChannels
get_channels (const OclSharedNet *net, const OclSettings *settings)
{
  if (net->channels == 1)
    return OCL_CHANNELS_GREY;
  return settings->channel_order == OCL_CHANNEL_ORDER_BGR ? OCL_CHANNELS_BGR : OCL_CHANNELS_RGB;
}

static gboolean
plan_converter (OclPredictor *predictor, GError **error)
{
  const OclInferenceModel *model = predictor->model;
  const OclSettings *settings = model->settings;
  const OclSharedNet *net = ocl_shared_get (model->net);
  const OclSharedMean *mean = model->mean != NULL ? ocl_shared_get (model->mean) : NULL;
  const OclNetTensor *input = ocl_net_runner_get_input (predictor->runner, 0);
  OclTensorParams params = {
    .width = net->width,
    .height = net->height,
    .channels = get_channels (net, settings),
    .resize_mode = settings->resize_mode,
    .alignment = settings->alignment,
    .mean_image = mean != NULL ? mean->image : NULL,
    .max_batch = predictor->max_batch,
    .target = input->buffer,
    .offset = input->offset,
    .batch_stride = input->batch_stride,
    .channel_stride = input->strides[net->channel_axis],
    .row_stride = input->strides[net->row_axis],
    .column_stride = input->strides[net->column_axis],
  };

  for (guint c = 0; c < 3; c++) {
    params.mean[c] =
        mean != NULL ? mean->values[c] : ocl_channel_values_get (&settings->mean, c, 0);
    params.padding[c] = ocl_channel_values_get (&settings->padding, c, 0);
    params.scale[c] = ocl_channel_values_get (&settings->scale, c, 1);
  }
  predictor->converter = ocl_tensor_converter_new (predictor->stream, &params, error);
  return predictor->converter != NULL;
}

static gboolean
plan_decoder (OclPredictor *predictor, GError **error)
{
  const OclInferenceModel *model = predictor->model;
  OclDecoderParams params = {
    .decoder = model->decoder,
    .net = ocl_shared_get (model->net),
    .settings = model->settings,
    .labels = model->labels,
    .stream = predictor->stream,
    .runner = predictor->runner,
    .max_batch = predictor->max_batch,
  };

  predictor->decoder_state = model->decoder->create (&params, error);
  return predictor->decoder_state != NULL;
}

OclPredictor *
ocl_predictor_new (OclStream *stream, OclInferenceModel *model, const OclSettings *settings,
    OclProgressFunc progress, gpointer progress_data, GError **error)
{
  g_autoptr (OclPredictor) predictor = g_new0 (OclPredictor, 1);
  Progress reporter = { progress, progress_data };

  predictor->stream = stream;
  predictor->model = ocl_inference_model_ref (model);
  predictor->max_batch = choose_batch_size (ocl_stream_get_context (stream), settings);

  report_planning (0, &reporter);
  if (!plan_runner (predictor, &reporter, error) || !plan_converter (predictor, error) ||
      !plan_decoder (predictor, error))
    return NULL;
  return g_steal_pointer (&predictor);
}

void
ocl_predictor_free (OclPredictor *predictor)
{
  if (predictor->decoder_state != NULL)
    predictor->model->decoder->destroy (predictor->decoder_state);
  g_clear_pointer (&predictor->converter, ocl_tensor_converter_free);
  g_clear_pointer (&predictor->runner, ocl_net_runner_free);
  ocl_inference_model_unref (predictor->model);
  g_free (predictor);
}

static OclRect
keep_centre (OclRect region, const OclSettings *settings)
{
  gdouble cut = settings->task == OCL_INFERENCE_CLASSIFY ? (1 - settings->crop_fraction) / 2 : 0;
  gint x = MIN ((gint) lround (cut * region.width), (region.width - 1) / 2);
  gint y = MIN ((gint) lround (cut * region.height), (region.height - 1) / 2);

  return (OclRect){ region.x + x, region.y + y, region.width - 2 * x, region.height - 2 * y };
}

guint
ocl_predictor_queue (OclPredictor *predictor, const OclFrame *frame, const OclRect *regions,
    guint n_regions, const OclSettings *settings)
{
  const OclDecoder *decoder = predictor->model->decoder;
  guint batch = MIN (n_regions, predictor->max_batch);

  for (guint i = 0; i < batch; i++)
    predictor->queued.regions[i] = keep_centre (regions[i], predictor->model->settings);
  ocl_tensor_converter_queue (predictor->converter, frame, predictor->queued.regions, batch);
  ocl_net_runner_queue (predictor->runner, batch);
  if (decoder->queue != NULL)
    decoder->queue (predictor->decoder_state, batch, settings);

  predictor->queued.n_regions = batch;
  predictor->queued.view = frame->view;
  predictor->queued.settings = settings;
  return batch;
}

gboolean
ocl_predictor_wait (OclPredictor *predictor, GPtrArray *results, GError **error)
{
  const Batch *batch = &predictor->queued;

  if (!ocl_net_runner_wait (predictor->runner, error)) {
    ocl_tensor_converter_reset (predictor->converter);
    return FALSE;
  }
  for (guint i = 0; i < batch->n_regions; i++) {
    OclDecoderItem item = { i,
      ocl_tensor_converter_get_mapping (predictor->converter, &batch->view, &batch->regions[i]) };
    OclResult *result =
        predictor->model->decoder->decode (predictor->decoder_state, &item, batch->settings, error);

    if (result == NULL)
      return FALSE;
    g_ptr_array_add (results, result);
  }
  return TRUE;
}

GPtrArray *
ocl_predictor_run (OclPredictor *predictor, const OclFrame *frame, const OclRect *regions,
    guint n_regions, const OclSettings *settings, GError **error)
{
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_full (n_regions, (GDestroyNotify) ocl_result_unref);

  if (n_regions == 0 && !ocl_stream_finish (predictor->stream, error))
    return NULL;
  while (results->len < n_regions) {
    ocl_predictor_queue (
        predictor, frame, regions + results->len, n_regions - results->len, settings);
    if (!ocl_predictor_wait (predictor, results, error))
      return NULL;
  }
  return g_steal_pointer (&results);
}
