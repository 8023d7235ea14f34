/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both modes share: checking the settings, and which frame is the reference. */
#include "ocl/flow/flow.h"

#include "ocl/flow/matcher.h"

struct _OclFlow
{
  OclStream *stream;
  OclFlowParams params;
  OclMatcher *matcher;
  OclFlowOutput *output;
  guint reference; /* its slot */
  gboolean has_reference;
  gboolean has_history;
};

static gboolean
check_params (const OclFlowParams *params, GError **error)
{
  guint grid = params->grid_size;

  if (MIN (params->width, params->height) < 1 ||
      MAX (params->width, params->height) > OCL_FLOW_MAX_SIZE) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "Frames of %dx%d cannot be matched: each side must be 1 to %d pixels. Scale the video "
        "first.",
        params->width, params->height, OCL_FLOW_MAX_SIZE);
  } else if (grid != 1 && grid != 2 && grid != 4 && grid != 8) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS, "grid-size is %u; use 1, 2, 4 or 8.", grid);
  } else if (params->patch_size > OCL_FLOW_MAX_PATCH_SIZE) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "patch-size is %u; use at most %d, or 0 to let quality choose.", params->patch_size,
        OCL_FLOW_MAX_PATCH_SIZE);
  } else if (params->iterations > OCL_FLOW_MAX_ITERATIONS) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "iterations is %u; use at most %d, or 0 to let quality choose.", params->iterations,
        OCL_FLOW_MAX_ITERATIONS);
  } else if (!(params->scene_cut_threshold >= 0 && params->scene_cut_threshold <= 1)) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "scene-cut-threshold is %g; use a value up to 1, or 0 to turn the detection off.",
        params->scene_cut_threshold);
  } else if ((guint) params->quality > OCL_FLOW_QUALITY_BEST) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS, "quality is %d; use fast, balanced or best.",
        params->quality);
  } else {
    return TRUE;
  }
  return FALSE;
}

/* Runs every launch once, on a black frame whose rows are all the same memory. */
static gboolean
warm_up (OclFlow *flow, GError **error)
{
  const OclComponentLayout row = { .step = 1 };
  OclFrame frame = { .layout = { .width = flow->params.width,
                         .height = flow->params.height,
                         .is_yuv = TRUE,
                         .component = { row, row, row } } };
  g_autoptr (OclBuffer) black = ocl_buffer_new (ocl_stream_get_account (flow->stream),
      "blank frame", ocl_frame_layout_get_reach (&frame.layout), NULL, error);

  if (black == NULL)
    return FALSE;

  frame.buffer = black;
  for (guint i = 0; i < 2; i++) {
    g_auto (OclFlowResult) result = { 0 };
    if (!ocl_flow_process (flow, &frame, &result, error))
      return FALSE;
  }
  ocl_flow_reset (flow);
  return TRUE;
}

OclFlow *
ocl_flow_new (OclStream *stream, const OclFlowParams *params, GError **error)
{
  OclFamily family = ocl_context_get_family (ocl_stream_get_context (stream));

  if (!check_params (params, error))
    return NULL;

  g_autoptr (OclFlow) flow = g_new0 (OclFlow, 1);
  flow->stream = stream;
  flow->params = *params;
  flow->matcher = params->mode == OCL_FLOW_MODE_NNF
      ? ocl_nnf_matcher_new (stream, family, params, error)
      : ocl_motion_matcher_new (stream, family, params, error);
  if (flow->matcher == NULL)
    return NULL;

  flow->output = ocl_flow_output_new (stream, family, params, &flow->matcher->shape, error);
  if (flow->output == NULL || !warm_up (flow, error))
    return NULL;
  return g_steal_pointer (&flow);
}

void
ocl_flow_free (OclFlow *flow)
{
  if (flow == NULL)
    return;
  g_clear_pointer (&flow->output, ocl_flow_output_free);
  g_clear_pointer (&flow->matcher, ocl_matcher_free);
  g_free (flow);
}

void
ocl_flow_reset (OclFlow *flow)
{
  flow->has_reference = FALSE;
  flow->has_history = FALSE;
}

static gboolean
queue_frame (OclFlow *flow, const OclFrame *frame, GError **error)
{
  const OclFlowParams *params = &flow->params;
  guint current = 1 - flow->reference;

  if (frame->layout.width != params->width || frame->layout.height != params->height) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "A frame of %dx%d reached a flow that was planned for %dx%d. Plan again when the size "
        "changes.",
        frame->layout.width, frame->layout.height, params->width, params->height);
    return FALSE;
  }

  flow->matcher->load (flow->matcher, current, frame);
  if (!flow->has_reference)
    return TRUE;

  const OclFlowTarget *target = ocl_flow_output_begin (flow->output, error);
  if (target == NULL)
    return FALSE;

  OclMatchStep step = {
    .source = params->anchor == OCL_FLOW_ANCHOR_CURRENT ? current : flow->reference,
    .has_history = flow->has_history,
  };
  flow->matcher->match (flow->matcher, &step, flow->output, target);
  ocl_flow_output_download (flow->output);
  return TRUE;
}

static OclFlowStatus
get_status (OclFlow *flow)
{
  gfloat threshold = flow->params.scene_cut_threshold;

  if (!flow->has_reference)
    return OCL_FLOW_STATUS_NO_REFERENCE;
  if (threshold > 0 && flow->matcher->get_cut_score != NULL &&
      flow->matcher->get_cut_score (flow->matcher) > threshold)
    return OCL_FLOW_STATUS_SCENE_CUT;
  return OCL_FLOW_STATUS_OK;
}

gboolean
ocl_flow_process (OclFlow *flow, const OclFrame *frame, OclFlowResult *result, GError **error)
{
  *result = (OclFlowResult){ .status = OCL_FLOW_STATUS_NO_REFERENCE };

  /* The reference is only ever read, so it outlives a failure. */
  gboolean queued = queue_frame (flow, frame, error);
  if (!ocl_stream_finish (flow->stream, queued ? error : NULL) || !queued) {
    ocl_flow_output_end (flow->output, NULL);
    flow->has_history = FALSE;
    return FALSE;
  }

  result->status = get_status (flow);
  flow->has_history = result->status == OCL_FLOW_STATUS_OK;
  ocl_flow_output_end (flow->output, result->status == OCL_FLOW_STATUS_OK ? result : NULL);
  if (!flow->has_reference || flow->params.reference == OCL_FLOW_REFERENCE_PREVIOUS)
    flow->reference = 1 - flow->reference;
  flow->has_reference = TRUE;
  return TRUE;
}

void
ocl_flow_result_clear (OclFlowResult *result)
{
  g_clear_pointer (&result->vectors, g_bytes_unref);
  g_clear_pointer (&result->confidence, g_bytes_unref);
  g_clear_pointer (&result->device_vectors, ocl_buffer_unref);
  g_clear_pointer (&result->iteration_costs, g_array_unref);
}
