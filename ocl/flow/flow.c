/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both modes share: checking the settings, recording, and which frame is the reference. */
#include "ocl/flow/flow.h"

#include <math.h>

#include "ocl/base/log.h"
#include "ocl/flow/matcher.h"
#include "ocl/flow/stages.h"

struct _OclFlow
{
  OclStream *stream;
  OclFlowParams params;
  OclMatcher *matcher;
  const gchar *program; /* the matcher's */
  OclFlowOutput *output;
  /* The slots take turns. With a list for each case, a frame rebinds only its input and output. */
  OclCommandList *loads[2]; /* by slot */
  OclCommandList *matches[2][2]; /* by the source's slot, and by whether there is history */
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

static OclCommandList *
record_load (OclFlow *flow, guint slot, const OclFrame *frame, GError **error)
{
  OclBinding placeholders[OCL_FRAME_BINDINGS];

  ocl_frame_get_bindings (frame, placeholders);
  ocl_stream_begin_recording (flow->stream, "flow input", placeholders, OCL_FRAME_BINDINGS);
  flow->matcher->load (flow->matcher, slot, frame);
  return ocl_stream_end_recording (flow->stream, error);
}

static OclCommandList *
record_match (OclFlow *flow, const OclMatchStep *step, GError **error)
{
  const OclFlowTarget *target = ocl_flow_output_begin (flow->output, error);
  OclBinding placeholders[OCL_FLOW_OUTPUT_BINDINGS];
  OclCommandList *list = NULL;

  if (target != NULL) {
    ocl_flow_output_get_bindings (flow->output, placeholders);
    ocl_stream_begin_recording (flow->stream, "flow match", placeholders, OCL_FLOW_OUTPUT_BINDINGS);
    flow->matcher->match (flow->matcher, step, flow->output, target);
    /* Transfers come last, so that the driver can replay all launches as one. */
    ocl_flow_output_download (flow->output);
    if (flow->matcher->download != NULL)
      flow->matcher->download (flow->matcher);
    list = ocl_stream_end_recording (flow->stream, error);
  }
  ocl_flow_output_end (flow->output, NULL);
  return list;
}

static gboolean
record_slot (OclFlow *flow, guint slot, const OclFrame *frame, GError **error)
{
  OclCommandList **matches = flow->matches[slot];

  flow->loads[slot] = record_load (flow, slot, frame, error);
  if (flow->loads[slot] == NULL)
    return FALSE;
  matches[FALSE] = record_match (flow, &(OclMatchStep){ slot, .has_history = FALSE }, error);
  if (matches[FALSE] == NULL)
    return FALSE;
  matches[TRUE] = flow->matcher->uses_history
      ? record_match (flow, &(OclMatchStep){ slot, .has_history = TRUE }, error)
      : ocl_command_list_ref (matches[FALSE]);
  return matches[TRUE] != NULL;
}

/* Records the lists and runs every kernel once, on a black frame whose rows are all the same
 * memory. No frame of this size reaches less far into its buffer. */
static gboolean
record_and_warm_up (OclFlow *flow, GError **error)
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
  if (!record_slot (flow, 0, &frame, error) || !record_slot (flow, 1, &frame, error))
    return FALSE;
  for (guint i = 0; i < 2; i++) {
    g_auto (OclFlowResult) result = { 0 };
    if (!ocl_flow_process (flow, &frame, &result, error))
      return FALSE;
  }
  ocl_flow_reset (flow);
  return TRUE;
}

static void
log_plan (const OclFlow *flow, OclFamily family, gint64 start)
{
  static const gchar *const qualities[] = {
    [OCL_FLOW_QUALITY_FAST] = "fast",
    [OCL_FLOW_QUALITY_BALANCED] = "balanced",
    [OCL_FLOW_QUALITY_BEST] = "best",
  };
  const OclFlowParams *params = &flow->params;

  OCL_INFO (OCL_LOG_FLOW,
      "planned %s mode for %dx%d in %.1f ms: quality %s, grid-size %u, matched at 1/%d of the "
      "size, "
      "%s kernels",
      params->mode == OCL_FLOW_MODE_NNF ? "nnf" : "flow", params->width, params->height,
      ocl_log_get_ms_since (start), qualities[params->quality], params->grid_size,
      flow->matcher->shape.scale, ocl_family_get_name (family));
}

OclFlow *
ocl_flow_new (OclStream *stream, const OclFlowParams *params, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  const gchar *const *programs =
      params->mode == OCL_FLOW_MODE_NNF ? ocl_nnf_programs : ocl_motion_programs;
  OclFamily best = ocl_context_get_family (context);
  OclFamily family = ocl_context_choose_family (context, best, programs[best]);
  gint64 start = g_get_monotonic_time ();

  if (!check_params (params, error))
    return NULL;

  g_autoptr (OclFlow) flow = g_new0 (OclFlow, 1);
  flow->stream = stream;
  flow->params = *params;
  flow->program = programs[family];
  flow->matcher = params->mode == OCL_FLOW_MODE_NNF
      ? ocl_nnf_matcher_new (stream, family, params, error)
      : ocl_motion_matcher_new (stream, family, params, error);
  if (flow->matcher == NULL)
    return NULL;

  flow->output = ocl_flow_output_new (stream, family, params, &flow->matcher->shape, error);
  if (flow->output == NULL || !record_and_warm_up (flow, error))
    return NULL;
  log_plan (flow, family, start);
  return g_steal_pointer (&flow);
}

void
ocl_flow_free (OclFlow *flow)
{
  if (flow == NULL)
    return;
  for (guint slot = 0; slot < 2; slot++) {
    ocl_command_list_unref (flow->loads[slot]);
    ocl_command_list_unref (flow->matches[slot][FALSE]);
    ocl_command_list_unref (flow->matches[slot][TRUE]);
  }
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

OclFlowFit
ocl_flow_get_fit (const OclFlow *flow)
{
  return flow->matcher->fit;
}

static gboolean
queue_frame (OclFlow *flow, const OclFrame *frame, GError **error)
{
  const OclFlowParams *params = &flow->params;
  guint current = 1 - flow->reference;
  guint source = params->anchor == OCL_FLOW_ANCHOR_CURRENT ? current : flow->reference;
  OclBinding input[OCL_FRAME_BINDINGS], output[OCL_FLOW_OUTPUT_BINDINGS];

  if (frame->layout.width != params->width || frame->layout.height != params->height) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "A frame of %dx%d reached a flow that was planned for %dx%d. Plan again when the size "
        "changes.",
        frame->layout.width, frame->layout.height, params->width, params->height);
    return FALSE;
  }

  ocl_frame_get_bindings (frame, input);
  ocl_stream_replay (flow->stream, flow->loads[current], input, OCL_FRAME_BINDINGS);
  if (!flow->has_reference)
    return TRUE;

  if (ocl_flow_output_begin (flow->output, error) == NULL)
    return FALSE;
  ocl_flow_output_get_bindings (flow->output, output);
  ocl_stream_replay (
      flow->stream, flow->matches[source][flow->has_history], output, OCL_FLOW_OUTPUT_BINDINGS);
  return TRUE;
}

static OclFlowStatus
get_status (OclFlow *flow)
{
  gfloat threshold = flow->params.scene_cut_threshold;

  if (!flow->has_reference)
    return OCL_FLOW_STATUS_NO_REFERENCE;
  if (threshold == 0 || flow->matcher->get_cut_score == NULL)
    return OCL_FLOW_STATUS_OK;

  gfloat score = flow->matcher->get_cut_score (flow->matcher);
  if (score > threshold) {
    OCL_DEBUG (OCL_LOG_FLOW, "scene cut: the score of %.3f is above %.3f", score, threshold);
    return OCL_FLOW_STATUS_SCENE_CUT;
  }
  OCL_LOG (OCL_LOG_FLOW, "cut score %.3f", score);
  return OCL_FLOW_STATUS_OK;
}

/* The mean motion is a sum over all vectors, so it stands for them. */
static gboolean
is_finite (const OclFlowResult *result)
{
  const GArray *costs = result->iteration_costs;
  gdouble sum = (gdouble) result->mean_motion + result->match_cost;

  for (guint i = 0; i < G_N_ELEMENTS (result->camera); i++)
    sum += result->camera[i];
  for (guint i = 0; costs != NULL && i < costs->len; i++)
    sum += g_array_index (costs, gfloat, i);
  return isfinite (sum);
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
  if (!is_finite (result)) {
    ocl_flow_result_clear (result);
    result->status = OCL_FLOW_STATUS_NO_REFERENCE;
    flow->has_history = FALSE;
    ocl_context_distrust (ocl_stream_get_context (flow->stream), flow->program,
        "it gave results that are not finite", error);
    return FALSE;
  }
  if (!flow->has_reference || flow->params.reference == OCL_FLOW_REFERENCE_PREVIOUS)
    flow->reference = 1 - flow->reference;
  flow->has_reference = TRUE;
  return TRUE;
}
