/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/predictor.h"
#include "ocl/inference/resolve.h"
#include "tools/info/info.h"

#define MEGABYTE 1e6

static gdouble
get_milliseconds (GArray *profile, const gchar *label, guint runs)
{
  guint64 nanoseconds = 0;

  for (guint i = 0; i < profile->len; i++) {
    const OclProfileEntry *entry = &g_array_index (profile, OclProfileEntry, i);
    if (label == NULL || g_str_equal (entry->label, label))
      nanoseconds += entry->nanoseconds;
  }
  return (gdouble) nanoseconds / 1e6 / runs;
}

/* The steps from *@index on that belong to one layer, as one. Moves *@index past them. */
static OclNetStepInfo
take_layer (const OclNet *net, guint *index)
{
  OclNetStepInfo layer = ocl_net_describe_step (net, (*index)++);

  for (; *index < ocl_net_get_n_steps (net); (*index)++) {
    OclNetStepInfo step = ocl_net_describe_step (net, *index);
    if (!g_str_equal (step.name, layer.name))
      break;
    layer.flops += step.flops;
    layer.weight_bytes += step.weight_bytes;
    layer.activation_bytes += step.activation_bytes;
  }
  return layer;
}

static void
print_layers (const OclNet *net, GArray *profile, guint runs)
{
  gint name_width = (gint) strlen ("layer");
  guint64 flops = 0;

  for (guint i = 0; i < ocl_net_get_n_steps (net); i++)
    name_width = MAX (name_width, (gint) strlen (ocl_net_describe_step (net, i).name));

  g_print ("%-*s  %-16s %-16s %-26s %10s %10s %8s %8s\n", name_width, "layer", "input", "output",
      "method", "weights MB", "data MB", "ms", "GFLOP/s");
  for (guint i = 0; i < ocl_net_get_n_steps (net);) {
    OclNetStepInfo layer = take_layer (net, &i);
    g_autofree gchar *input = ocl_shape_to_string (&layer.input);
    g_autofree gchar *output = ocl_shape_to_string (&layer.output);
    gdouble milliseconds = get_milliseconds (profile, layer.name, runs);

    g_print ("%-*s  %-16s %-16s %-26s %10.3f %10.3f %8.3f %8.1f\n", name_width, layer.name, input,
        output, layer.method, (gdouble) layer.weight_bytes / MEGABYTE,
        (gdouble) layer.activation_bytes / MEGABYTE, milliseconds,
        milliseconds > 0 ? (gdouble) layer.flops / milliseconds / 1e6 : 0);
    flops += layer.flops;
  }
  g_print (
      "\nA layer includes what was fused into it. In all: %.3f GFLOP in %.3f ms on the device, "
      "the mean of %u runs.\n",
      (gdouble) flops / 1e9, get_milliseconds (profile, NULL, runs), runs);
}

static void
print_memory (const OclNet *net, OclStream *stream)
{
  OclUsage weights = ocl_net_get_usage (net);
  OclUsage own = ocl_account_get_usage (ocl_stream_get_account (stream));

  g_print ("Memory: %.1f MB of weights, which streams share, and %.1f MB for each stream.\n",
      (gdouble) (weights.bytes_in_use + weights.bytes_spilled) / MEGABYTE,
      (gdouble) (own.bytes_in_use + own.bytes_spilled) / MEGABYTE);
}

static gboolean
time_and_print (OclContext *context, const OclNet *net, guint runs, GError **error)
{
  const OclNetRunnerParams params = { .max_batch = 1 };
  g_autoptr (OclStream) stream = ocl_stream_new (context, "profile", OCL_STREAM_PROFILE, error);
  g_autoptr (OclNetRunner) runner =
      stream != NULL ? ocl_net_runner_new (net, stream, &params, error) : NULL;

  if (runner == NULL)
    return FALSE;

  g_array_unref (ocl_stream_take_profile (stream)); /* the warm-up */
  for (guint i = 0; i < runs; i++) {
    if (!ocl_net_runner_run (runner, 1, error))
      return FALSE;
  }

  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
  print_layers (net, profile, runs);
  print_memory (net, stream);
  return TRUE;
}

static void
print_settings (const OclInferenceModel *model)
{
  const OclSettings *settings = model->settings;
  const OclSetting *setting = NULL;

  if (settings->task == OCL_INFERENCE_DETECT)
    g_print ("Settings of visiondetect, with the decoder %s:\n", model->decoder->name);
  else
    g_print ("Settings of caffeclassify:\n");
  for (guint i = 0; (setting = ocl_settings_describe (settings->task, i)) != NULL; i++) {
    g_autofree gchar *text = ocl_settings_explain (settings, setting);

    g_print ("  %s\n", text);
  }
  g_print ("\n");
}

/* Loads the model as its element does, so that labels and means are checked too. */
static gboolean
report (OclContext *context, const OclSettings *settings, guint runs, GError **error)
{
  g_autoptr (OclStream) stream = ocl_stream_new (context, "predictor", OCL_STREAM_DEFAULT, error);
  g_autoptr (OclInferenceModel) model =
      stream != NULL ? ocl_inference_model_new (context, settings, error) : NULL;
  g_autoptr (OclPredictor) predictor =
      model != NULL ? ocl_predictor_new (stream, model, settings, NULL, NULL, error) : NULL;

  if (predictor == NULL)
    return FALSE;

  const OclSharedNet *net = ocl_shared_get (model->net);
  g_print ("Model:  %s\nInput:  %dx%d, %s\nDevice: %s\n\n", settings->model_file, net->width,
      net->height, net->channels == 1 ? "grey" : "colour", ocl_context_get_device (context)->name);
  print_settings (model);
  for (guint i = 0; i < model->warnings->len; i++)
    g_printerr ("Warning: %s\n", (const gchar *) model->warnings->pdata[i]);
  return time_and_print (context, net->net, runs, error);
}

static OclSettings *
resolve_options (OclInferenceTask task, GHashTable *options, GError **error)
{
  g_autoptr (OclSettings) given = ocl_settings_new (task);
  GHashTableIter iterator;
  gpointer name = NULL, text = NULL;

  g_hash_table_iter_init (&iterator, options);
  while (g_hash_table_iter_next (&iterator, &name, &text)) {
    if (!ocl_settings_parse (given, name, text, OCL_ORIGIN_ELEMENT, error))
      return NULL;
  }
  return ocl_settings_resolve (given, error);
}

static gboolean
report_on_device (const gchar *selector, const OclSettings *settings, guint runs, GError **error)
{
  g_autoptr (OclContext) context = ocl_context_acquire (selector, error);

  while (context != NULL) {
    g_autoptr (GError) failure = NULL;
    gboolean done = report (context, settings, runs, &failure);

    for (gchar *warning; (warning = ocl_context_pop_warning (context)) != NULL; g_free (warning))
      g_printerr ("Warning: %s\n", warning);
    if (done)
      return TRUE;

    g_autoptr (OclContext) failed = context;
    context = ocl_context_recover (failed, selector, failure, error);
  }
  return FALSE;
}

/* The model is a classifier, unless its outputs or its settings are a detector's. */
gboolean
info_print_model (const gchar *selector, GHashTable *options, guint runs, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (OclSettings) classifier = resolve_options (OCL_INFERENCE_CLASSIFY, options, &failure);

  if (classifier != NULL && report_on_device (selector, classifier, runs, &failure))
    return TRUE;

  gboolean is_detector = g_error_matches (failure, OCL_ERROR, OCL_ERROR_WRONG_TASK);

  if (classifier == NULL || is_detector) {
    g_autoptr (OclSettings) detector =
        resolve_options (OCL_INFERENCE_DETECT, options, is_detector ? error : NULL);

    if (detector != NULL || is_detector)
      return detector != NULL && report_on_device (selector, detector, runs, error);
  }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}
