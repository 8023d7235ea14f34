/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelinstance.h"

/* Often enough for a progress bar; a start from a warm cache posts no steps at all. */
#define PROGRESS_PERIOD (G_USEC_PER_SEC / 2)

typedef struct
{
  GstElement *element;
  const gchar *device;
  gint64 last_post;
} Progress;

G_GNUC_PRINTF (4, 5)
static void
post_progress (Progress *progress, GstProgressType type, gint percent, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  GstMessage *message =
      gst_message_new_progress (GST_OBJECT (progress->element), type, "load-model", valid);

  gst_structure_set (
      gst_message_writable_structure (message), "percent", G_TYPE_INT, percent, NULL);
  gst_element_post_message (progress->element, message);
  progress->last_post = g_get_monotonic_time ();
}

static void
post_step (gdouble fraction, gpointer user_data)
{
  Progress *progress = user_data;
  gint percent = (gint) (100 * fraction);

  if (g_get_monotonic_time () - progress->last_post >= PROGRESS_PERIOD)
    post_progress (progress, GST_PROGRESS_TYPE_CONTINUE, percent, "Preparing kernels for %s: %d%%",
        progress->device, percent);
}

GstOclVisionModelInstance *
gst_ocl_vision_model_instance_new (GstOclVisionAnalyser *element, OclContext *context,
    OclStream *stream, const GstOclVisionModelInstance *original, const OclSettings *settings,
    GError **error)
{
  g_autoptr (GstOclVisionModelInstance) self = g_new0 (GstOclVisionModelInstance, 1);
  g_autofree gchar *name = gst_object_get_name (GST_OBJECT (element));
  Progress progress = { GST_ELEMENT (element), ocl_context_get_device (context)->name };

  self->context = ocl_context_ref (context);
  self->max_regions = ocl_predictor_get_max_regions (settings);

  post_progress (&progress, GST_PROGRESS_TYPE_START, 0, "Loading %s", settings->model_file);
  self->model = original != NULL && original->context == context
      ? ocl_inference_model_ref (original->model)
      : ocl_inference_model_new (context, settings, error);
  if (self->model != NULL && stream != NULL)
    self->predictor =
        ocl_predictor_new (stream, self->model, settings, post_step, &progress, error);
  else if (self->model != NULL)
    self->worker = ocl_inference_worker_new (
        context, name, self->model, settings, post_step, &progress, error);
  if (self->predictor == NULL && self->worker == NULL) {
    post_progress (
        &progress, GST_PROGRESS_TYPE_ERROR, 100, "Could not load %s", settings->model_file);
    return NULL;
  }
  post_progress (&progress, GST_PROGRESS_TYPE_COMPLETE, 100, "Ready on %s", progress.device);
  return g_steal_pointer (&self);
}

void
gst_ocl_vision_model_instance_free (GstOclVisionModelInstance *self)
{
  g_clear_pointer (&self->worker, ocl_inference_worker_free);
  g_clear_pointer (&self->predictor, ocl_predictor_free);
  g_clear_pointer (&self->model, ocl_inference_model_unref);
  ocl_context_unref (self->context);
  g_free (self);
}

gboolean
gst_ocl_vision_model_instance_suits (
    const GstOclVisionModelInstance *self, OclContext *context, const OclSettings *settings)
{
  return self->context == context &&
      self->max_regions == ocl_predictor_get_max_regions (settings) &&
      (self->worker != NULL) == (settings->no_block != FALSE);
}

void
gst_ocl_vision_model_instance_post_warnings (
    const GstOclVisionModelInstance *self, GstOclVisionAnalyser *element)
{
  const GPtrArray *texts = self->model->warnings;

  for (guint i = 0; i < texts->len; i++) {
    g_autoptr (GError) warning =
        g_error_new_literal (OCL_ERROR, OCL_ERROR_SETTINGS, texts->pdata[i]);

    gst_ocl_vision_analyser_post_warning (element, warning);
  }
}
