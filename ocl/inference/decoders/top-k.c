/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classifiers: one output with a score for each class, of which the best are reported. */
#include <math.h>

#include "ocl/inference/classification.h"
#include "ocl/inference/decoders/decoder.h"

typedef void (*ScoreFunc) (const gfloat *from, gfloat *to, gsize count);

typedef struct
{
  OclNetRunner *runner;
  GPtrArray *labels;
  gsize n_scores;
  ScoreFunc add; /* or NULL */
  gfloat *probabilities; /* scratch for that */
  OclHostPool *tensors;
} TopK;

static gsize
count_scores (const OclSharedNet *net)
{
  OclNetPort output = ocl_net_get_output (net->net, 0);

  return ocl_shape_get_count (&output.shape);
}

static OclFit
recognise (const OclDecoder *self, const OclModelFacts *facts)
{
  return ocl_net_get_n_outputs (facts->net->net) == 1 ? OCL_FIT_PLAUSIBLE : OCL_FIT_NONE;
}

static gsize
configure (
    const OclDecoder *self, const OclModelFacts *facts, OclSettings *settings, GPtrArray *warnings)
{
  const OclSharedNet *net = facts->net;
  gsize n_scores = count_scores (net);
  gboolean gives_features = ocl_shared_net_gives_features (net);

  if (settings->softmax != OCL_SOFTMAX_AUTO)
    return n_scores;

  gboolean adds = net->endings[0] == OCL_NET_ENDS_OTHERWISE && n_scores > 1 && !gives_features &&
      !settings->sigmoid && settings->output_name == NULL;

  settings->softmax = adds ? OCL_SOFTMAX_ON : OCL_SOFTMAX_OFF;
  ocl_settings_set_origin (settings, &settings->softmax, OCL_ORIGIN_DECODER);
  if (gives_features && !settings->attach_tensor)
    g_ptr_array_add (warnings,
        g_strdup_printf ("The output \"%s\" of %s holds features, not the scores of classes. Set "
                         "attach-tensor=true to get them; output-name=pooler_output, if the model "
                         "has it, gives one vector for the picture.",
            ocl_net_get_output (net->net, 0).name, settings->model_file));
  return n_scores;
}

/* The net's own function is never doubled. */
static ScoreFunc
choose_function (const OclSettings *settings, OclNetEnding ending)
{
  if (settings->softmax == OCL_SOFTMAX_ON)
    return ending != OCL_NET_ENDS_IN_SOFTMAX ? ocl_scores_softmax : NULL;
  return settings->sigmoid && ending == OCL_NET_ENDS_OTHERWISE ? ocl_scores_sigmoid : NULL;
}

static void
destroy (gpointer state)
{
  TopK *self = state;

  ocl_host_pool_free (self->tensors);
  g_free (self->probabilities);
  g_free (self);
}

static gpointer
create (const OclDecoderParams *params, GError **error)
{
  gsize n_scores = count_scores (params->net);
  gfloat *probabilities = g_try_new (gfloat, n_scores);

  if (probabilities == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "There is no memory for the %" G_GSIZE_FORMAT " outputs of %s. Free some, or choose a "
        "smaller output with output-name.",
        n_scores, params->settings->model_file);
    return NULL;
  }

  TopK self = {
    .runner = params->runner,
    .labels = params->labels,
    .n_scores = n_scores,
    .add = choose_function (params->settings, params->net->endings[0]),
    .probabilities = probabilities,
    .tensors = ocl_host_pool_new (NULL, n_scores * sizeof (gfloat)),
  };

  return g_memdup2 (&self, sizeof (self));
}

/* The kernels have given known answers, so the model is the first suspect, and no other device is
 * tried. Minus infinity is a sound logit. */
static gboolean
check_scores (const gfloat *scores, gsize count, const OclSettings *settings, GError **error)
{
  for (gsize i = 0; i < count; i++) {
    if (!(scores[i] < INFINITY)) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_WRONG_ANSWER,
          "Score %" G_GSIZE_FORMAT
          " of %s is not finite. Check its weights, mean and scale, and try "
          "precision=fp32. If device=native gives numbers, the driver is at fault.",
          i, settings->model_file);
      return FALSE;
    }
  }
  return TRUE;
}

static OclResult *
decode (gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error)
{
  TopK *self = state;
  gsize count = self->n_scores;
  const gfloat *scores = ocl_net_runner_get_result (self->runner, 0) + item->index * count;
  guint top_k = (guint) MIN (settings->top_k, count);
  g_autoptr (OclClassification) result = ocl_classification_new (top_k, self->labels);

  if (self->add != NULL) {
    self->add (scores, self->probabilities, count);
    scores = self->probabilities;
  }
  if (!check_scores (scores, count, settings, error))
    return NULL;
  result->n_classes =
      ocl_scores_select (scores, count, top_k, settings->threshold, result->classes);
  if (settings->attach_tensor) {
    g_autoptr (OclHostBlock) block = ocl_host_pool_acquire (self->tensors, error);

    if (block == NULL)
      return NULL;
    memcpy (block->data, scores, count * sizeof (gfloat));
    result->tensor = ocl_host_block_to_bytes (block, 0, count * sizeof (gfloat));
  }
  return (OclResult *) g_steal_pointer (&result);
}

const OclDecoder ocl_top_k_decoder = {
  .name = "top-k",
  .task = OCL_INFERENCE_CLASSIFY,
  .recognise = recognise,
  .configure = configure,
  .create = create,
  .destroy = destroy,
  .decode = decode,
};
