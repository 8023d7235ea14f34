/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the analysers that run a model.
 *
 * It owns the model's properties and `reload`, loading with progress messages, regions, intervals
 * and `no-block`. A subclass names its task, which selects the properties and the decoders, and
 * turns the decoders' results into metas. */
#pragma once

#include "gst/base/gstoclvisionanalyser.h"
#include "ocl/inference/result.h"
#include "ocl/inference/setting.h"

#define GST_TYPE_OCL_VISION_MODEL_RUNNER (gst_ocl_vision_model_runner_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstOclVisionModelRunner, gst_ocl_vision_model_runner, GST,
    OCL_VISION_MODEL_RUNNER, GstOclVisionAnalyser)

/* The newest result for the frame, or for one of its regions. A detector has one for the frame,
 * wherever it looked. */
typedef struct
{
  const OclResult *result; /* the struct of the subclass's task */
  GstVideoRegionOfInterestMeta *region; /* NULL for the frame */
  guint age; /* how many frames ago the model ran; 0 for this one */
  GstClockTime source_pts; /* of the frame that it ran on */
} GstOclVisionPrediction;

/* What there is for one buffer. A region whose first result is still to come is left out. */
typedef struct
{
  GQuark source; /* the element's name */
  gint width, height; /* of the frame's visible part */
  const GstOclVisionPrediction *items;
  guint n_items;
  gboolean has_news; /* a run of the model has ended since the last buffer */
  gboolean is_background; /* it runs beside the stream, with no-block */
} GstOclVisionPredictions;

struct _GstOclVisionModelRunnerClass
{
  GstOclVisionAnalyserClass parent_class;

  /* Adds the metas to @buffer, which is writable. It is called for every frame, also where the
   * model did not run. */
  void (*attach) (
      GstOclVisionModelRunner *self, GstBuffer *buffer, const GstOclVisionPredictions *predictions);

  /* private */
  OclInferenceTask task;
  GstDebugCategory *category;
};

/* For a subclass's class_init. Installs the properties of @task, and takes over set_property and
 * get_property. The base class logs under @category, so that one name shows all of an element. */
void gst_ocl_vision_model_runner_class_set_task (
    GstOclVisionModelRunnerClass *klass, OclInferenceTask task, GstDebugCategory *category);
