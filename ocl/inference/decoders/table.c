/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/table.h"

#include "ocl/inference/decoders/list.h"

#define DECLARE(name, blurb) extern const OclDecoder ocl_##name##_decoder;
#define ADDRESS(name, blurb) &ocl_##name##_decoder,

OCL_DETECTOR_DECODERS (DECLARE)
extern const OclDecoder ocl_top_k_decoder;

/* The detectors stand first, where the `decoder` setting counts them from 1. */
/* clang-format off */
static const OclDecoder *const decoders[] = {
  OCL_DETECTOR_DECODERS (ADDRESS)
  &ocl_top_k_decoder,
};
/* clang-format on */

static gchar *
describe_outputs (const OclNet *net)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < ocl_net_get_n_outputs (net); i++) {
    OclNetPort output = ocl_net_get_output (net, i);
    g_autofree gchar *shape = ocl_shape_to_string (&output.shape);

    g_string_append_printf (text, "%s\"%s\" (%s)", i > 0 ? ", " : "", output.name, shape);
  }
  return g_string_free (text, FALSE);
}

const OclDecoder *
ocl_decoder_find (const OclModelFacts *facts, GError **error)
{
  const OclSettings *settings = facts->settings;
  g_autoptr (GString) names = g_string_new (NULL);
  const OclDecoder *best = NULL, *named = NULL;
  OclFit best_fit = OCL_FIT_POSSIBLE;

  for (guint i = 0; i < G_N_ELEMENTS (decoders); i++) {
    if (decoders[i]->task != settings->task)
      continue;

    OclFit fit = decoders[i]->recognise (decoders[i], facts);

    if (i + 1 == settings->decoder) {
      named = decoders[i];
      if (fit != OCL_FIT_NONE)
        return named;
    } else if (fit > best_fit) {
      best = decoders[i];
      best_fit = fit;
    }
    g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", decoders[i]->name);
  }
  if (named == NULL && best != NULL)
    return best;

  g_autofree gchar *outputs = describe_outputs (facts->net->net);

  if (named != NULL)
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "The decoder %s cannot read the outputs of %s, which are %s. Set decoder to %s%s.",
        named->name, settings->model_file, outputs,
        best != NULL ? "" : "another of these: ", best != NULL ? best->name : names->str);
  else
    g_set_error (error, OCL_ERROR, OCL_ERROR_UNSUPPORTED,
        "No decoder knows the outputs of %s, which are %s. %s: %s.", settings->model_file, outputs,
        settings->task == OCL_INFERENCE_DETECT
            ? "Set decoder to the model's family, or use a model that one of these reads"
            : "Use a model that one of these reads",
        names->str);
  return NULL;
}
