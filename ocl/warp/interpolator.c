/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the luma and motion of the last four frames, and replays the stages on them. */
#include "ocl/warp/interpolator.h"

#include "ocl/flow/flow.h"
#include "ocl/warp/interpolation-stages.h"

#define N_FRAMES 4
#define N_INTERVALS 3
#define N_INTERVAL_BINDINGS (N_FRAMES + N_INTERVALS)
#define N_RENDER_BINDINGS (N_INTERVAL_BINDINGS + 1 + 3 * OCL_TEXEL_FRAME_BINDINGS)

struct _OclInterpolator
{
  OclStream *stream;
  OclFlow *flow;
  OclInterpolationStages *stages;
  OclInterpolationGrid grid;
  OclInterpolationSizes sizes;
  GPtrArray *buffers; /* owns those of the window */
  OclInterval window; /* its frames and intervals move on by one with each frame */
  gdouble lengths[N_INTERVALS]; /* 0 where the motion is not known */
  const OclBuffer *prepared; /* the motion for which the repairs and the overlay hold */
  OclCommandList *load, *keep, *prepare, *render;
};

static void
get_load_bindings (
    const OclInterpolator *self, const OclFrame *frame, OclBinding bindings[OCL_FRAME_BINDINGS + 1])
{
  ocl_frame_get_bindings (frame, bindings);
  bindings[OCL_FRAME_BINDINGS] =
      OCL_BIND_BUFFER (self->window.lumas[N_FRAMES - 1], self->sizes.luma);
}

static void
get_keep_bindings (const OclInterpolator *self, OclBuffer *vectors, OclBinding bindings[2])
{
  bindings[0] = OCL_BIND_BUFFER (vectors, self->sizes.vectors);
  bindings[1] = OCL_BIND_BUFFER (self->window.motions[N_INTERVALS - 1], self->sizes.motion);
}

static void
get_interval_bindings (const OclInterpolator *self, const OclInterval *interval,
    OclBinding bindings[N_INTERVAL_BINDINGS])
{
  for (guint i = 0; i < G_N_ELEMENTS (interval->lumas); i++)
    *bindings++ = OCL_BIND_BUFFER (interval->lumas[i], self->sizes.luma);
  for (guint i = 0; i < G_N_ELEMENTS (interval->motions); i++)
    *bindings++ = OCL_BIND_BUFFER (interval->motions[i], self->sizes.motion);
}

/* @frames are the earlier, the later and the target. */
static void
get_render_bindings (const OclInterpolator *self, const OclInterval *interval,
    const OclInterpolationTime *time, const OclTexelFrame *const frames[3],
    OclBinding bindings[N_RENDER_BINDINGS])
{
  get_interval_bindings (self, interval, bindings);
  bindings += N_INTERVAL_BINDINGS;
  *bindings++ = OCL_BIND_MEMORY (time, sizeof (*time));
  for (gsize i = 0; i < 3; i++)
    ocl_texel_frame_get_bindings (frames[i], bindings + i * OCL_TEXEL_FRAME_BINDINGS);
}

/* Interval @index of the window, which is not the first. A neighbour that is missing is stood in
 * for by the interval's own arrays. */
static OclInterval
get_interval (const OclInterpolator *self, guint index, gboolean has_before, gboolean has_after)
{
  const OclInterval *window = &self->window;
  OclInterval interval = *window;

  interval.lumas[0] = window->lumas[index - has_before];
  interval.lumas[1] = window->lumas[index];
  interval.lumas[2] = window->lumas[index + 1];
  interval.lumas[3] = window->lumas[index + 1 + has_after];
  interval.motions[0] = window->motions[index - has_before];
  interval.motions[1] = window->motions[index];
  interval.motions[2] = window->motions[index + has_after];
  return interval;
}

/* Records the lists and runs each once, on @frames, which are blank. */
static gboolean
record (OclInterpolator *self, const OclTexelFrame *const frames[3], GError **error)
{
  OclStream *stream = self->stream;
  const OclComponentLayout row = { .step = 1 };
  const OclFrame frame = { frames[0]->buffer,
    { .width = self->grid.width,
        .height = self->grid.height,
        .is_yuv = TRUE,
        .component = { row, row, row } } };
  const OclInterval interval = self->window;
  const OclInterpolationTime time = ocl_interpolation_time_make (0.5, 1, 1);
  const OclFlowFit fit = ocl_flow_get_fit (self->flow);
  OclBuffer *vectors = self->window.motions[0];
  OclBinding load[OCL_FRAME_BINDINGS + 1], keep[2], render[N_RENDER_BINDINGS];

  get_load_bindings (self, &frame, load);
  ocl_stream_begin_recording (stream, "interpolation input", load, G_N_ELEMENTS (load));
  ocl_interpolation_stages_luma (self->stages, &frame, self->window.lumas[N_FRAMES - 1]);
  self->load = ocl_stream_end_recording (stream, error);
  if (self->load == NULL)
    return FALSE;

  get_keep_bindings (self, vectors, keep);
  ocl_stream_begin_recording (stream, "interpolation motion", keep, G_N_ELEMENTS (keep));
  ocl_interpolation_stages_motion (
      self->stages, vectors, &fit, self->window.motions[N_INTERVALS - 1]);
  self->keep = ocl_stream_end_recording (stream, error);
  if (self->keep == NULL)
    return FALSE;

  get_render_bindings (self, &interval, &time, frames, render);
  ocl_stream_begin_recording (stream, "interpolation interval", render, N_INTERVAL_BINDINGS);
  ocl_interpolation_stages_repair (self->stages, &interval);
  ocl_interpolation_stages_overlay (self->stages, &interval);
  self->prepare = ocl_stream_end_recording (stream, error);
  if (self->prepare == NULL)
    return FALSE;

  ocl_stream_begin_recording (stream, "interpolation output", render, N_RENDER_BINDINGS);
  ocl_interpolation_stages_hypotheses (self->stages, &interval, &time);
  ocl_interpolation_stages_compensate (
      self->stages, &interval, &time, frames[0], frames[1], frames[2]);
  self->render = ocl_stream_end_recording (stream, error);
  if (self->render == NULL)
    return FALSE;

  ocl_stream_replay (stream, self->load, load, G_N_ELEMENTS (load));
  ocl_stream_replay (stream, self->keep, keep, G_N_ELEMENTS (keep));
  ocl_stream_replay (stream, self->prepare, render, N_INTERVAL_BINDINGS);
  ocl_stream_replay (stream, self->render, render, N_RENDER_BINDINGS);
  return ocl_stream_finish (stream, error);
}

static gboolean
record_on_blanks (OclInterpolator *self, const OclTexelFrame *shape, GError **error)
{
  g_autoptr (GPtrArray) buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  OclTexelFrame blanks[3];

  for (guint i = 0; i < G_N_ELEMENTS (blanks); i++) {
    OclBuffer *buffer = ocl_texel_frame_new_blank (&blanks[i], shape, self->stream, error);

    if (buffer == NULL)
      return FALSE;
    g_ptr_array_add (buffers, buffer);
  }
  return record (self, (const OclTexelFrame *[]){ &blanks[0], &blanks[1], &blanks[2] }, error);
}

OclInterpolator *
ocl_interpolator_new (
    OclStream *stream, const OclTexelFrame *shape, OclFlowQuality quality, GError **error)
{
  const OclFlowParams params = {
    .width = shape->planes[0].width,
    .height = shape->planes[0].height,
    .quality = quality,
    .anchor = OCL_FLOW_ANCHOR_CURRENT,
    .grid_size = OCL_MOTION_CELL,
    .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD,
    .device_output = TRUE,
    .skip_download = TRUE,
  };
  g_autoptr (OclInterpolator) self = g_new0 (OclInterpolator, 1);

  self->stream = stream;
  self->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  self->flow = ocl_flow_new (stream, &params, error);
  if (self->flow == NULL)
    return NULL;

  self->grid = ocl_interpolation_grid_make (params.width, params.height);
  self->sizes = ocl_interpolation_grid_get_sizes (&self->grid);
  self->stages = ocl_interpolation_stages_new (stream, &self->grid, error);
  if (self->stages == NULL ||
      !ocl_interval_allocate (&self->window, stream, &self->sizes, self->buffers, error) ||
      !record_on_blanks (self, shape, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
ocl_interpolator_free (OclInterpolator *self)
{
  ocl_command_list_unref (self->load);
  ocl_command_list_unref (self->keep);
  ocl_command_list_unref (self->prepare);
  ocl_command_list_unref (self->render);
  g_clear_pointer (&self->stages, ocl_interpolation_stages_free);
  g_clear_pointer (&self->flow, ocl_flow_free);
  g_ptr_array_unref (self->buffers);
  g_free (self);
}

/* Makes the oldest of @count buffers the newest. */
static void
rotate (OclBuffer **buffers, guint count)
{
  OclBuffer *oldest = buffers[0];

  for (guint i = 1; i < count; i++)
    buffers[i - 1] = buffers[i];
  buffers[count - 1] = oldest;
}

gboolean
ocl_interpolator_add (
    OclInterpolator *self, const OclFrame *frame, gdouble interval, GError **error)
{
  g_auto (OclFlowResult) result = { 0 };
  OclBinding load[OCL_FRAME_BINDINGS + 1], keep[2];

  rotate (self->window.lumas, N_FRAMES);
  rotate (self->window.motions, N_INTERVALS);
  memmove (self->lengths, self->lengths + 1, sizeof (gdouble) * (N_INTERVALS - 1));
  self->lengths[N_INTERVALS - 1] = 0;
  self->prepared = NULL;
  if (interval <= 0)
    ocl_flow_reset (self->flow);

  get_load_bindings (self, frame, load);
  ocl_stream_replay (self->stream, self->load, load, G_N_ELEMENTS (load));
  if (!ocl_flow_process (self->flow, frame, &result, error))
    return FALSE;
  if (result.status == OCL_FLOW_STATUS_OK) {
    get_keep_bindings (self, result.device_vectors, keep);
    ocl_stream_replay (self->stream, self->keep, keep, G_N_ELEMENTS (keep));
    self->lengths[N_INTERVALS - 1] = interval;
  }
  return TRUE;
}

void
ocl_interpolator_queue (OclInterpolator *self, const OclTexelFrame *earlier,
    const OclTexelFrame *later, gboolean has_next, gdouble phase, const OclTexelFrame *target)
{
  guint index = has_next ? N_INTERVALS - 2 : N_INTERVALS - 1;
  gdouble length = self->lengths[index];
  gdouble before = self->lengths[index - 1], after = has_next ? self->lengths[index + 1] : 0;
  const OclInterval interval = get_interval (self, index, before > 0, after > 0);
  const OclInterpolationTime time = length > 0
      ? ocl_interpolation_time_make (phase, before / length, after / length)
      : (OclInterpolationTime){ .phase = phase > 0.5 ? 1 : 0, .is_still = TRUE };
  OclBinding bindings[N_RENDER_BINDINGS];

  get_render_bindings (
      self, &interval, &time, (const OclTexelFrame *[]){ earlier, later, target }, bindings);
  if (!time.is_still && self->prepared != interval.motions[1]) {
    ocl_stream_replay (self->stream, self->prepare, bindings, N_INTERVAL_BINDINGS);
    self->prepared = interval.motions[1];
  }
  ocl_stream_replay (self->stream, self->render, bindings, N_RENDER_BINDINGS);
}
