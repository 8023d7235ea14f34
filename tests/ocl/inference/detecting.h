/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of a detector, as the element does it. */
#pragma once

#include "ocl/inference/predictor.h"
#include "ocl/inference/search.h"
#include "tests/ocl/inference/options.h"
#include "tests/support/detectors.h"
#include "tests/support/frames.h"
#include "tests/support/models.h"

typedef struct
{
  OclStream *stream;
  const gchar *folder, *options; /* as for test_resolve() */
  TestFrame *frame;
  const OclRoi *rois;
  guint n_rois;
  const gchar *decoder; /* set to the one that was chosen */
} TestDetection;

static inline OclDetections *
test_detect (TestDetection *job, GError **error)
{
  g_autoptr (OclSettings) given =
      test_resolve_for (OCL_INFERENCE_DETECT, job->folder, "$", job->options, error);
  g_autoptr (OclInferenceModel) model = given != NULL
      ? ocl_inference_model_new (ocl_stream_get_context (job->stream), given, error)
      : NULL;

  if (model == NULL || !ocl_inference_model_check (model, model->settings, error))
    return NULL;
  job->decoder = model->decoder->name;

  const OclSharedNet *net = ocl_shared_get (model->net);
  g_autoptr (OclPredictor) predictor =
      ocl_predictor_new (job->stream, model, model->settings, NULL, NULL, error);

  if (predictor == NULL)
    return NULL;

  OclFrame frame = test_frame_upload (job->frame, job->stream);
  g_autoptr (OclSearch) search =
      ocl_search_new (&(OclSearchParams){ model->settings, frame.layout.width, frame.layout.height,
          frame.view, net->width, net->height, job->rois, job->n_rois });
  const GArray *crops = ocl_search_get_crops (search);
  g_autoptr (GPtrArray) results = ocl_predictor_run (
      predictor, &frame, (const OclRect *) crops->data, crops->len, model->settings, error);

  return results != NULL ? (OclDetections *) ocl_search_merge (search, results) : NULL;
}

/* The confident objects, such as "car 0.90 8,4,24,20; 3 0.50 0,0,5,5", with whole edges. */
static inline gchar *
test_describe_detections (const OclDetections *found)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < found->n_confident; i++) {
    const OclDetection *object = &g_array_index (found->objects, OclDetection, i);

    g_string_append_printf (text, "%s%s %.2f %.0f,%.0f,%.0f,%.0f", i > 0 ? "; " : "",
        g_quark_to_string (object->label), object->score, object->box.left, object->box.top,
        object->box.right, object->box.bottom);
    for (guint k = 0; k < object->n_landmarks; k++)
      g_string_append_printf (text, " %.0f,%.0f", object->landmarks[k].x, object->landmarks[k].y);
  }
  return g_string_free (text, FALSE);
}
