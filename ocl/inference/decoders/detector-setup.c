/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What detectors do when a model is loaded: their layout, and the settings that follow from it. */
#include "ocl/inference/decoders/detector.h"

OclFit
ocl_detector_describe (
    const OclDecoder *decoder, const OclModelFacts *facts, OclDetectorLayout *layout)
{
  const OclDetectorFamily *family = decoder->data;

  *layout = (OclDetectorLayout){ 0 };
  return family->describe (facts, layout);
}

OclFit
ocl_detector_recognise (const OclDecoder *self, const OclModelFacts *facts)
{
  OclDetectorLayout layout;

  return ocl_detector_describe (self, facts, &layout);
}

static void
offer_number (OclSettings *settings, gfloat *field, gfloat value, OclOrigin origin)
{
  if (value > 0 && ocl_settings_claim (settings, field, origin))
    *field = MIN (value, 1);
}

/* The values belong to colours, so they follow them into the other order. */
static void
offer_values (OclSettings *settings, OclChannelValues *field, OclChannelValues values,
    gboolean reverse, gint channels)
{
  if (values.count == 3 && reverse)
    values = (OclChannelValues){ 3, { values.values[2], values.values[1], values.values[0] } };
  if (values.count == 3 && channels == 1)
    values = (OclChannelValues){ 1, { values.values[1] } };
  if (values.count > 0 && ocl_settings_claim (settings, field, OCL_ORIGIN_DECODER))
    *field = values;
}

static void
offer_input (OclSettings *settings, const OclUsualInput *usual, const OclSharedNet *net)
{
  if (settings->channel_order == OCL_CHANNEL_ORDER_AUTO) {
    settings->channel_order = usual->channel_order;
    ocl_settings_set_origin (settings, &settings->channel_order, OCL_ORIGIN_DECODER);
  }
  /* Even preprocess=none says something: that raw pixels are meant. */
  if (ocl_settings_get_origin (settings, &settings->preprocess) == OCL_ORIGIN_DEFAULT) {
    gboolean reverse = settings->channel_order != usual->channel_order;

    offer_values (settings, &settings->mean, usual->mean, reverse, net->channels);
    offer_values (settings, &settings->scale, usual->scale, reverse, net->channels);
  }
  if (ocl_settings_claim (settings, &settings->resize_mode, OCL_ORIGIN_DECODER))
    settings->resize_mode = usual->resize_mode;
  if (ocl_settings_claim (settings, &settings->alignment, OCL_ORIGIN_DECODER))
    settings->alignment = usual->alignment;
  offer_values (
      settings, &settings->padding, (OclChannelValues){ 1, { usual->padding } }, FALSE, 1);
}

gsize
ocl_detector_configure (
    const OclDecoder *self, const OclModelFacts *facts, OclSettings *settings, GPtrArray *warnings)
{
  const OclSuppression *own = &facts->net->model->suppression;
  OclDetectorLayout layout;

  ocl_detector_describe (self, facts, &layout);
  offer_input (settings, layout.input, facts->net);
  offer_number (settings, &settings->iou_threshold, own->iou_threshold, OCL_ORIGIN_MODEL_FILE);
  offer_number (settings, &settings->iou_threshold, layout.iou_threshold, OCL_ORIGIN_DECODER);
  offer_number (settings, &settings->threshold, layout.threshold, OCL_ORIGIN_DECODER);
  if (own->max_total > 0 &&
      ocl_settings_claim (settings, &settings->max_detections, OCL_ORIGIN_MODEL_FILE))
    settings->max_detections = (guint) own->max_total;
  if (layout.warning != NULL)
    g_ptr_array_add (warnings, g_strdup_printf ("%s: %s", settings->model_file, layout.warning));

  const OclHead *head = &layout.heads[0];
  gsize n_classes = (gsize) head->classes.n_columns;

  /* A list of chosen classes does not say how many there are, and labels may omit the background.
   */
  if (head->class_ids.n_columns > 0 || (layout.has_background && facts->n_labels == n_classes - 1))
    return facts->n_labels;
  return n_classes;
}
