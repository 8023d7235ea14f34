/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* flow mode: from the coarsest level to the finest, match cells in both directions, fit a motion to
 * the matches that agree, and refine it at every pixel. docs/flow.md tells the method. */
#include "kernels/flow/still.h"
#include "ocl/base/log.h"
#include "ocl/flow/cut.h"
#include "ocl/flow/matcher.h"
#include "ocl/flow/recipe.h"
#include "ocl/flow/stages.h"

/* Memory that is only for speed is taken while no more than this part of the budget is in use with
 * it. So it keeps few later streams off the device. */
#define SPARE_DIVISOR 4

typedef struct
{
  OclMatcher parent;
  OclStream *stream;
  OclFlowParams params;
  OclFlowRecipe recipe;
  OclPyramid *pyramids[2];
  OclFlowStages *stages;
  GPtrArray *buffers; /* owns all that follow */
  OclFlowBuffers scratch; /* the buffers that all levels share */
  OclBuffer *samples[OCL_PYRAMID_MAX_LEVELS], *fits[OCL_PYRAMID_MAX_LEVELS];
  OclHostBlock *cut_samples;
} Motion;

static OclFlowLevel
get_level (const Motion *motion, guint index)
{
  return ocl_flow_recipe_get_level (&motion->recipe, motion->pyramids[0], index, 0);
}

static OclFlowFit
get_fit (const Motion *motion, guint index)
{
  return (OclFlowFit){ motion->fits[index], get_level (motion, index).cells, 1 << index };
}

static void
motion_load (OclMatcher *matcher, guint slot, const OclFrame *frame)
{
  Motion *motion = (Motion *) matcher;

  ocl_stream_set_label (motion->stream, "pyramid");
  ocl_pyramid_build (motion->pyramids[slot], frame);
}

/* The level that is watched for change. Halving takes away most of a sensor's noise. */
static guint
get_watched_level (const Motion *motion)
{
  return MIN (MAX (motion->recipe.finest, 1), motion->recipe.top);
}

static OclPlane
get_blocks (const Motion *motion)
{
  return ocl_flow_make_blocks (get_level (motion, get_watched_level (motion)).pixels);
}

static void
watch_blocks (Motion *motion, const OclMatchStep *step)
{
  guint index = get_watched_level (motion);
  const OclPyramidLevel *source = ocl_pyramid_get_level (motion->pyramids[step->source], index);
  OclFlowWatch watch = {
    .pixels = source->plane,
    .blocks = get_blocks (motion),
    .has_history = step->has_history,
    /* The difference from a lasting reference is a sum over frames already. */
    .memory = motion->params.reference == OCL_FLOW_REFERENCE_PREVIOUS ? DRIFT_MEMORY : 0,
    .max_noise = index > 0 ? MAX_NOISE : MAX_FRAME_NOISE,
  };

  ocl_stream_set_label (motion->stream, "change");
  ocl_flow_stages_watch (motion->stages, source,
      ocl_pyramid_get_level (motion->pyramids[1 - step->source], index), motion->scratch.blocks,
      &watch);
}

static void
match_cells (Motion *motion, OclFlowBuffers *buffers, guint index, guint visit,
    const OclMatchStep *step, const OclFlowEffort *effort)
{
  gboolean searches_all_over = effort->radius >= buffers->level.pixels.width;
  OclFlowPass first = {
    .tile_rows = searches_all_over ? OCL_FLOW_TALL_TILE_ROWS : OCL_FLOW_TILE_ROWS,
    .radius = effort->radius,
    .random = ocl_matcher_mix_seed (motion->params.seed, index + visit * OCL_PYRAMID_MAX_LEVELS),
    .has_history = step->has_history && visit == 0,
    /* The top two levels cost little, and carry a new motion across blank areas at once. */
    .can_sleep = step->has_history && index + 1 < motion->recipe.top,
    .block_shift = OCL_FLOW_BLOCK_SHIFT + (gint) get_watched_level (motion) - (gint) index,
    .blocks = get_blocks (motion),
  };

  ocl_flow_stages_match (motion->stages, buffers, &first, effort->passes);
  ocl_flow_stages_check (motion->stages, buffers);
  ocl_flow_stages_fit (motion->stages, buffers);
}

static void
refine_pixels (Motion *motion, OclFlowBuffers *buffers, const OclFlowEffort *effort)
{
  if (effort->refinements == 0)
    ocl_flow_stages_densify (motion->stages, buffers);
  for (guint i = 0; i < effort->refinements; i++) {
    ocl_flow_stages_refine (motion->stages, buffers, i == 0);
    if (i < effort->medians)
      ocl_flow_stages_median (motion->stages, buffers);
  }
}

static void
visit_level (
    Motion *motion, OclFlowBuffers *buffers, const OclMatchStep *step, guint index, guint visit)
{
  guint coarse = visit > 0 ? index : MIN (index + 1, motion->recipe.top);

  buffers->level = ocl_flow_recipe_get_level (&motion->recipe, motion->pyramids[0], index, visit);
  buffers->slices = ocl_flow_stages_count_slices (motion->stages, &buffers->level);
  buffers->samples = motion->samples[index];
  buffers->fit = motion->fits[index];
  buffers->coarse_samples = motion->samples[coarse];
  buffers->coarse_fit = motion->fits[coarse];
  buffers->coarse_field = buffers->fields[0];
  buffers->fields[0] = buffers->fields[1];
  buffers->fields[1] = buffers->coarse_field;

  OclFlowEffort effort = ocl_flow_recipe_get_effort (&motion->recipe, &buffers->level, index);
  match_cells (motion, buffers, index, visit, step, &effort);
  refine_pixels (motion, buffers, &effort);
}

static void
motion_match (OclMatcher *matcher, const OclMatchStep *step, OclFlowOutput *output,
    const OclFlowTarget *target)
{
  Motion *motion = (Motion *) matcher;
  const OclPyramid *from = motion->pyramids[step->source], *to = motion->pyramids[1 - step->source];
  OclFlowBuffers buffers = motion->scratch;
  OclFlowFit wide = get_fit (motion, motion->recipe.wide_level);

  watch_blocks (motion, step);
  for (guint index = motion->recipe.top + 1; index-- > motion->recipe.finest;) {
    g_autofree gchar *label = g_strdup_printf ("level %u", index);

    ocl_stream_set_label (motion->stream, label);
    buffers.source = ocl_pyramid_get_level (from, index);
    buffers.target = ocl_pyramid_get_level (to, index);
    for (guint visit = 0; visit < ocl_flow_recipe_count_visits (&motion->recipe, index); visit++)
      visit_level (motion, &buffers, step, index, visit);
  }

  ocl_stream_set_label (motion->stream, "output");
  ocl_flow_stages_assess (motion->stages, &buffers, ocl_pyramid_get_level (from, 0),
      ocl_pyramid_get_level (to, 0), &wide, target);
  ocl_flow_stages_output (motion->stages, &buffers, target);
}

static void
motion_download (OclMatcher *matcher)
{
  Motion *motion = (Motion *) matcher;

  if (motion->cut_samples != NULL)
    ocl_stream_read (motion->stream, motion->samples[motion->recipe.cut_level], 0,
        motion->cut_samples->data, motion->cut_samples->size);
}

static gfloat
motion_get_cut_score (OclMatcher *matcher)
{
  Motion *motion = (Motion *) matcher;

  return ocl_cut_get_score (
      motion->cut_samples->data, get_level (motion, motion->recipe.cut_level).cells);
}

static void
motion_free (OclMatcher *matcher)
{
  Motion *motion = (Motion *) matcher;

  g_clear_pointer (&motion->pyramids[0], ocl_pyramid_free);
  g_clear_pointer (&motion->pyramids[1], ocl_pyramid_free);
  g_clear_pointer (&motion->stages, ocl_flow_stages_free);
  g_clear_pointer (&motion->cut_samples, ocl_host_block_unref);
  g_ptr_array_unref (motion->buffers);
  g_free (motion);
}

static gboolean
allocate (Motion *motion, OclBuffer **buffer, const gchar *label, gsize size, GError **error)
{
  *buffer = ocl_buffer_new (ocl_stream_get_account (motion->stream), label, size, NULL, error);
  if (*buffer != NULL)
    g_ptr_array_add (motion->buffers, *buffer);
  return *buffer != NULL;
}

static gboolean
allocate_buffers (Motion *motion, GError **error)
{
  OclFlowLevel finest = get_level (motion, motion->recipe.finest);
  OclFlowBuffers *scratch = &motion->scratch;

  for (guint i = motion->recipe.finest; i <= motion->recipe.top; i++) {
    OclPlane cells = get_level (motion, i).cells;
    if (!allocate (motion, &motion->samples[i], "samples",
            ocl_flow_get_cells_size (cells, OCL_SAMPLE_CHANNELS), error) ||
        !allocate (motion, &motion->fits[i], "fit",
            ocl_flow_get_cells_size (cells, OCL_FIT_CHANNELS), error))
      return FALSE;
  }
  for (guint i = 0; i < G_N_ELEMENTS (scratch->matches); i++) {
    if (!allocate (motion, &scratch->matches[i], "matches",
            ocl_flow_get_cells_size (finest.cells, OCL_MATCH_CHANNELS), error))
      return FALSE;
  }
  for (guint i = 0; i < G_N_ELEMENTS (scratch->fields); i++) {
    if (!allocate (motion, &scratch->fields[i], "field",
            ocl_flow_get_pixels_size (finest.pixels, OCL_FIELD_CHANNELS), error))
      return FALSE;
  }
  return allocate (motion, &scratch->blocks, "blocks",
             ocl_flow_get_pixels_size (get_blocks (motion), OCL_BLOCK_CHANNELS), error) &&
      allocate (
          motion, &scratch->awake, "awake", ocl_flow_get_cells_size (finest.cells, 1), error) &&
      allocate (
          motion, &scratch->misses, "misses", ocl_flow_get_pixels_size (finest.pixels, 1), error) &&
      allocate (
          motion, &scratch->doubts, "doubts", ocl_flow_get_pixels_size (finest.cells, 1), error);
}

/* Launches set the pace of many streams on OpenCL, so there only `best` can spare more. */
static gboolean
gains_from_system (const Motion *motion, gsize size)
{
  OclContext *context = ocl_stream_get_context (motion->stream);
  const OclDevice *device = ocl_context_get_device (context);
  guint64 used = ocl_context_get_usage (context).bytes_in_use;

  return (device->cheap_launches || motion->params.quality == OCL_FLOW_QUALITY_BEST) &&
      size <= device->max_allocation &&
      used + size <= (used + ocl_context_get_headroom (context)) / SPARE_DIVISOR;
}

static gboolean
allocate_system (Motion *motion, GError **error)
{
  OclFlowSystemUse use = ocl_flow_stages_get_system_use (motion->stages);
  OclPlane pixels = get_level (motion, motion->recipe.finest).pixels;
  gsize size = ocl_flow_get_pixels_size (pixels, OCL_SYSTEM_CHANNELS);

  if (use == OCL_FLOW_SYSTEM_UNUSED ||
      (use == OCL_FLOW_SYSTEM_OPTIONAL && !gains_from_system (motion, size)))
    return TRUE;
  return allocate (motion, &motion->scratch.warped, "warped luma",
             ocl_flow_get_pixels_size (pixels, 1), error) &&
      allocate (motion, &motion->scratch.system, "refinement", size, error);
}

static gboolean
allocate_cut_samples (Motion *motion, GError **error)
{
  g_autoptr (OclHostPool) pool = ocl_host_pool_new (ocl_stream_get_context (motion->stream),
      ocl_flow_get_cells_size (
          get_level (motion, motion->recipe.cut_level).cells, OCL_SAMPLE_CHANNELS));

  motion->cut_samples = ocl_host_pool_acquire (pool, error);
  return motion->cut_samples != NULL;
}

OclMatcher *
ocl_motion_matcher_new (
    OclStream *stream, OclFamily family, const OclFlowParams *params, GError **error)
{
  Motion *motion = g_new0 (Motion, 1);
  g_autoptr (OclMatcher) matcher = &motion->parent;

  motion->parent = (OclMatcher){ .uses_history = TRUE,
    .load = motion_load,
    .match = motion_match,
    .download = motion_download,
    .get_cut_score = motion_get_cut_score,
    .free = motion_free };
  motion->stream = stream;
  motion->params = *params;
  motion->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  motion->recipe = ocl_flow_recipe_make (params);

  OclPyramidParams pyramid = {
    .family = ocl_context_get_family (ocl_stream_get_context (stream)),
    .width = params->width,
    .height = params->height,
    .n_levels = motion->recipe.top + 1,
    .first_features = motion->recipe.finest,
    .border = OCL_FLOW_BORDER (motion->recipe.patch),
  };
  for (guint i = 0; i < 2; i++) {
    motion->pyramids[i] = ocl_pyramid_new (stream, &pyramid, error);
    if (motion->pyramids[i] == NULL)
      return NULL;
  }

  motion->stages = ocl_flow_stages_new (stream, family, error);
  if (motion->stages == NULL || !allocate_buffers (motion, error) ||
      !allocate_system (motion, error) ||
      (params->scene_cut_threshold > 0 && !allocate_cut_samples (motion, error)))
    return NULL;

  OclPlane cells = get_level (motion, motion->recipe.finest).cells;
  OCL_DEBUG (OCL_LOG_FLOW,
      "matching levels %u to %u with patches of %d; the finest has %dx%d cells, and cuts are "
      "judged "
      "on level %u",
      motion->recipe.top, motion->recipe.finest, motion->recipe.patch, cells.width, cells.height,
      motion->recipe.cut_level);
  motion->parent.shape = (OclFlowOutputShape){
    .scale = 1 << motion->recipe.finest,
    .n_costs = ocl_rows_count_spans (family, cells.width, cells.height),
    .cost_divisor = 255.0 * cells.width * cells.height,
  };
  motion->parent.fit = get_fit (motion, motion->recipe.finest);
  return g_steal_pointer (&matcher);
}
