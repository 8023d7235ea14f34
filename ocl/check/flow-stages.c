/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/flow-stages.h"

#include <math.h>

#include "ocl/check/reference/flow.h"

/* Weights come from rough inverses, which are up to 1.5% low. */
#define ROUGH 0.03
#define EXACT 1e-4
/* What those errors can make of the solver's update. */
#define UPDATE 0.1

/* What a lenient check allows: this much in place of EXACT, and this share of any size. */
#define LENIENT 1e-3
#define LENIENT_OUTLIERS 0.005

/* Every function that takes this and fails has set @error. */
typedef struct
{
  OclStream *stream;
  OclFamily family;
  OclFlowStages *stages;
  const OclStageCheck *params;
  gdouble exact;
  OclFlowBuffers buffers;
  ReferenceFlow host;
  GPtrArray *copies, *owned;
  GError *error;
} Bench;

typedef void (*Reference) (const ReferenceFlow *flow, gint x, gint row, gdouble *channels);

static OclBuffer *
make_buffer (Bench *bench, gsize size)
{
  OclBuffer *buffer = bench->error == NULL
      ? ocl_buffer_new (ocl_stream_get_account (bench->stream), "plane", size, NULL, &bench->error)
      : NULL;

  if (buffer != NULL)
    g_ptr_array_add (bench->owned, buffer);
  return buffer;
}

/* NULL after any failure. */
static gconstpointer
download (Bench *bench, OclBuffer *buffer)
{
  if (bench->error != NULL)
    return NULL;

  gpointer data = g_malloc (ocl_buffer_get_size (buffer));
  g_ptr_array_add (bench->copies, data);
  ocl_stream_read (bench->stream, buffer, 0, data, ocl_buffer_get_size (buffer));
  return ocl_stream_finish (bench->stream, &bench->error) ? data : NULL;
}

static gint
count_outliers (const Bench *bench, gint count)
{
  return bench->params->is_lenient ? (gint) (LENIENT_OUTLIERS * count) : 0;
}

/* Fails for a value that is off, once the @outliers that are allowed have been used up. */
static gboolean
judge (Bench *bench, const gchar *stage, gint channel, gint index, gdouble value, gdouble wanted,
    gdouble tolerance, gint *outliers)
{
  if (isfinite (value) && (fabs (value - wanted) <= tolerance || (*outliers)-- > 0))
    return TRUE;
  return ocl_check_value (value, wanted, tolerance, &bench->error,
      "channel %d of element %d after flow's stage '%s'", channel, index, stage);
}

/* Each value must be within @tolerance, as a share of its own size plus the channel's mean. */
static gboolean
compare (Bench *bench, const gchar *stage, const gfloat *ours, Reference reference, OclPlane plane,
    gint channels, gdouble tolerance)
{
  gint count = plane.width * plane.height;
  g_autofree gdouble *expected = g_new (gdouble, (gsize) count * channels);
  gboolean passes = ours != NULL;

  for (gint i = 0; passes && i < count; i++)
    reference (&bench->host, i % plane.width, i / plane.width, expected + (gsize) i * channels);
  for (gint c = 0; passes && c < channels; c++) {
    gint outliers = count_outliers (bench, count);
    gdouble mean = 1e-3;

    for (gint i = 0; i < count; i++)
      mean += fabs (expected[i * channels + c]) / count;
    for (gint i = 0; passes && i < count; i++) {
      gdouble value = ours[reference_index (plane, channels, c, i % plane.width, i / plane.width)],
              wanted = expected[i * channels + c];

      passes =
          judge (bench, stage, c, i, value, wanted, tolerance * (fabs (wanted) + mean), &outliers);
    }
  }
  return passes;
}

static void
upload (Bench *bench, OclBuffer *buffer, gfloat *values)
{
  g_ptr_array_add (bench->copies, values);
  ocl_stream_write (bench->stream, buffer, 0, values, ocl_buffer_get_size (buffer));
}

/* A whole plane of the level's pixels, in plain C. */
static const gfloat *
expect_pixels (Bench *bench, Reference reference, gint channels)
{
  OclPlane pixels = bench->host.level.pixels;
  gfloat *plane = g_malloc0 (ocl_flow_get_pixels_size (pixels, channels));
  g_autofree gdouble *values = g_new (gdouble, channels);

  g_ptr_array_add (bench->copies, plane);
  for (gint i = 0; i < pixels.width * pixels.height; i++) {
    reference (&bench->host, i % pixels.width, i / pixels.width, values);
    for (gint c = 0; c < channels; c++)
      plane[reference_index (pixels, channels, c, i % pixels.width, i / pixels.width)] =
          (gfloat) values[c];
  }
  return plane;
}

static gboolean
get_kept (const ReferenceFlow *flow, gint x, gint row, gint channels, gdouble *values)
{
  OclPlane cells = flow->level.cells;

  for (gint c = 0; c < channels; c++)
    values[c] = flow->kept[reference_cell_index (
        cells, channels, c, row / cells.height, x, row % cells.height)];
  return !reference_is_awake (flow, x, row);
}

static void
expect_sample (const ReferenceFlow *flow, gint x, gint row, gdouble *sample)
{
  if (get_kept (flow, x, row, OCL_SAMPLE_CHANNELS, sample)) {
    sample[OCL_SAMPLE_U] = sample[OCL_SAMPLE_V] = 0;
    sample[OCL_SAMPLE_MATCHED_LUMA] = sample[OCL_SAMPLE_LUMA];
  } else {
    reference_flow_check (flow, x, row, sample);
  }
}

static void
expect_fit (const ReferenceFlow *flow, gint x, gint row, gdouble *fit)
{
  if (get_kept (flow, x, row, OCL_FIT_CHANNELS, fit))
    fit[OCL_FIT_U] = fit[OCL_FIT_V] = 0;
  else
    reference_flow_fit (flow, x, row, fit);
}

static void
expect_doubt (const ReferenceFlow *flow, gint x, gint y, gdouble *doubt)
{
  if (!get_kept (flow, x, y, 1, doubt))
    reference_flow_doubt (flow, x, y, doubt);
}

static void
expect_awake (const ReferenceFlow *flow, gint x, gint row, gdouble *awake)
{
  *awake = reference_flow_wake (flow, flow->pass, x, row);
}

static void
expect_block (const ReferenceFlow *flow, gint x, gint y, gdouble *block)
{
  reference_flow_watch (flow, flow->watch, x, y, block);
}

/* A picture with itself, which leaves no noise to hide a change; then with the other. */
static gboolean
check_watch (Bench *bench)
{
  OclFlowBuffers *buffers = &bench->buffers;
  ReferenceFlow *host = &bench->host;
  const guint16 *target_luma = host->luma[1];
  OclPlane pixels = buffers->level.pixels;
  OclFlowWatch watch = { pixels, ocl_flow_make_blocks (pixels), .memory = 0.75f,
    .max_noise = 1e4f };
  gboolean passes = TRUE;

  host->watch = &watch;
  for (guint i = 0; passes && i < 5; i++, watch.has_history = TRUE) {
    host->luma[1] = i < 2 ? host->luma[0] : target_luma;
    ocl_flow_stages_watch (bench->stages, buffers->source,
        i < 2 ? buffers->source : buffers->target, buffers->blocks, &watch);

    const gfloat *blocks = download (bench, buffers->blocks);
    passes =
        compare (bench, "watch", blocks, expect_block, watch.blocks, OCL_BLOCK_CHANNELS, LENIENT);
    host->blocks = blocks;
  }
  host->watch = NULL;
  return passes;
}

/* Makes it seem that few blocks have changed, and that most of the last frame was at rest. */
static void
lull (Bench *bench, OclFlowPass *pass)
{
  OclFlowBuffers *buffers = &bench->buffers;
  OclPlane cells = buffers->level.cells, blocks = ocl_flow_make_blocks (buffers->level.pixels);
  gfloat *holds = g_malloc0 (ocl_buffer_get_size (buffers->blocks));
  gfloat *fit = g_memdup2 (bench->host.fit, ocl_buffer_get_size (buffers->fit));

  pass->can_sleep = TRUE;
  pass->block_shift = bench->params->grid_size > 4 ? -1 : OCL_FLOW_BLOCK_SHIFT;
  pass->blocks = blocks;
  holds[reference_index (blocks, OCL_BLOCK_CHANNELS, OCL_BLOCK_HOLD, 1, 0)] = 1;
  for (gint row = 0; row < OCL_FLOW_DIRECTIONS * cells.height; row++) {
    gfloat *at = fit + OCL_PLANE_MARGIN + (gsize) row * OCL_FIT_CHANNELS * cells.pitch;

    for (gint x = -OCL_PLANE_APRON; row % 7 != 5 && x < cells.width + OCL_PLANE_APRON; x++)
      at[OCL_FIT_U * cells.pitch + x] = at[OCL_FIT_V * cells.pitch + x] = 0;
  }
  upload (bench, buffers->blocks, holds);
  upload (bench, buffers->fit, fit);
  bench->host.blocks = holds;
  bench->host.fit = fit;
}

static OclPlane
both_directions (OclPlane cells)
{
  cells.height *= OCL_FLOW_DIRECTIONS;
  return cells;
}

/* The matches after one more pass, in plain C. */
static const gint32 *
expect_pass (Bench *bench, const OclFlowPass *pass)
{
  OclPlane cells = both_directions (bench->host.level.cells);
  gint32 *matches = g_malloc0 (ocl_buffer_get_size (bench->buffers.matches[0]));

  g_ptr_array_add (bench->copies, matches);
  for (gint i = 0; i < cells.width * cells.height; i++) {
    gint32 match[OCL_MATCH_CHANNELS];
    gint x = i % cells.width, row = i / cells.width;

    reference_flow_match (&bench->host, pass, x, row, match);
    for (gint c = 0; c < OCL_MATCH_CHANNELS; c++)
      matches[reference_index (cells, OCL_MATCH_CHANNELS, c, x, row)] = match[c];
  }
  return matches;
}

static gboolean
check_passes (Bench *bench, OclFlowPass pass, guint n_passes)
{
  OclPlane cells = both_directions (bench->host.level.cells);
  gint count = cells.width * cells.height * OCL_MATCH_CHANNELS;
  gint outliers = count_outliers (bench, count);

  ocl_flow_stages_match (bench->stages, &bench->buffers, &pass, n_passes);
  bench->host.samples = download (bench, bench->buffers.samples);

  const gint32 *matches = download (bench, bench->buffers.matches[0]);
  bench->host.awake = download (bench, bench->buffers.awake);
  bench->host.pass = &pass;

  gboolean passes = compare (bench, "wake", bench->host.awake, expect_awake, cells, 1, 0);
  bench->host.pass = NULL;
  for (guint i = 0; passes && i < n_passes; i++, pass.index++)
    bench->host.matches = expect_pass (bench, &pass);
  for (gint i = 0; passes && i < count; i++) {
    gint cell = i / OCL_MATCH_CHANNELS, c = i % OCL_MATCH_CHANNELS;
    gsize index =
        reference_index (cells, OCL_MATCH_CHANNELS, c, cell % cells.width, cell / cells.width);

    passes =
        judge (bench, "match", c, cell, matches[index], bench->host.matches[index], 0, &outliers);
  }
  bench->host.matches = matches;
  return passes;
}

static gboolean
check_cells (Bench *bench, gboolean has_history)
{
  OclPlane cells = both_directions (bench->host.level.cells);
  ReferenceFlow *host = &bench->host;
  gboolean is_top = host->level.coarse_cells.width == 0;
  gboolean is_repeat = !is_top && host->level.coarse_shift == 0;
  OclFlowPass pass = { .tile_rows = is_top ? OCL_FLOW_TALL_TILE_ROWS : OCL_FLOW_TILE_ROWS,
    .radius = 16,
    .random = 77,
    .has_history = has_history };

  /* So a GPU's kernels meet each number of slices, and each stride of the fit both of its kernels.
   */
  bench->buffers.slices = has_history ? OCL_FLOW_MAX_SLICES : is_top ? 4 : is_repeat ? 2 : 1;
  /* With no coarser level, no motion is expected that would wake the cells. */
  if (is_top && has_history)
    lull (bench, &pass);

  /* A whole run and the start of the next, or a part of one. */
  if (!check_passes (bench, pass, has_history ? 2 : OCL_FLOW_RUN_PASSES + 1))
    return FALSE;

  host->kept = host->samples;
  ocl_flow_stages_check (bench->stages, &bench->buffers);
  host->samples = download (bench, bench->buffers.samples);
  if (!compare (
          bench, "check", host->samples, expect_sample, cells, OCL_SAMPLE_CHANNELS, bench->exact))
    return FALSE;

  host->kept = download (bench, bench->buffers.fit);
  ocl_flow_stages_fit (bench->stages, &bench->buffers);
  host->fit = download (bench, bench->buffers.fit);
  return compare (bench, "fit", host->fit, expect_fit, cells, OCL_FIT_CHANNELS, ROUGH);
}

static void
get_field (const ReferenceFlow *flow, gint x, gint y, gdouble *vector)
{
  for (gint c = 0; c < OCL_FIELD_CHANNELS; c++)
    vector[c] = flow->field[reference_index (flow->level.pixels, OCL_FIELD_CHANNELS, c, x, y)];
}

/* What refining has added to @before, as a new plane. */
static const gfloat *
get_update (Bench *bench, const gfloat *before, const gfloat *after)
{
  OclPlane pixels = bench->host.level.pixels;
  gfloat *update = g_malloc0 (ocl_flow_get_pixels_size (pixels, OCL_FIELD_CHANNELS));

  g_ptr_array_add (bench->copies, update);
  for (gint i = 0; i < OCL_FIELD_CHANNELS * pixels.width * pixels.height; i++) {
    gint pixel = i / OCL_FIELD_CHANNELS;
    gsize index = reference_index (pixels, OCL_FIELD_CHANNELS, i % OCL_FIELD_CHANNELS,
        pixel % pixels.width, pixel / pixels.width);

    update[index] = after[index] - before[index];
  }
  return update;
}

/* The update is compared, as the vectors themselves would hide its faults. */
static gboolean
check_refinement (Bench *bench)
{
  ReferenceFlow *host = &bench->host;
  OclPlane pixels = host->level.pixels;
  const gfloat *before = host->field;

  host->warped = expect_pixels (bench, reference_flow_warp, 1);
  host->system = expect_pixels (bench, reference_flow_linearise, OCL_SYSTEM_CHANNELS);

  g_autofree gfloat *solved = reference_flow_solve (host);
  const gfloat *expected = get_update (bench, before, solved);
  OclFlowSystemUse use = ocl_flow_stages_get_system_use (bench->stages);
  OclBuffer *system = bench->buffers.system;

  /* With the system's planes and, where they are optional, without: each time from a densified
   * field, and then densifying it again. */
  for (guint i = 0; i < (use == OCL_FLOW_SYSTEM_OPTIONAL ? 4 : 2); i++) {
    if (i == 2)
      ocl_flow_stages_densify (bench->stages, &bench->buffers);
    bench->buffers.system = i < 2 && use != OCL_FLOW_SYSTEM_UNUSED ? system : NULL;
    ocl_flow_stages_refine (bench->stages, &bench->buffers, i % 2);
    bench->buffers.system = system;
    host->misses = download (bench, bench->buffers.misses);

    const gfloat *after = download (bench, bench->buffers.fields[0]);
    host->field = expected;
    if (after == NULL ||
        !compare (bench, "warp", host->misses, reference_flow_miss, pixels, 1, LENIENT) ||
        !compare (bench, "refine", get_update (bench, before, after), get_field, pixels,
            OCL_FIELD_CHANNELS, UPDATE))
      return FALSE;
    host->field = after;
  }
  return TRUE;
}

static gboolean
check_pixels (Bench *bench)
{
  OclFlowBuffers *buffers = &bench->buffers;
  ReferenceFlow *host = &bench->host;
  OclPlane pixels = buffers->level.pixels;

  ocl_flow_stages_densify (bench->stages, buffers);
  host->field = download (bench, buffers->fields[0]);
  if (!compare (bench, "densify", host->field, reference_flow_densify, pixels, OCL_FIELD_CHANNELS,
          bench->exact))
    return FALSE;

  if (!check_refinement (bench))
    return FALSE;

  ocl_flow_stages_median (bench->stages, buffers);
  const gfloat *filtered = download (bench, buffers->fields[0]);
  gboolean passes =
      compare (bench, "median", filtered, reference_flow_median, pixels, OCL_FIELD_CHANNELS, ROUGH);
  host->field = filtered;
  return passes;
}

static gboolean
check_sum (Bench *bench, const gchar *what, OclArg partial_sums, gdouble wanted, gdouble tolerance)
{
  const gfloat *values = download (bench, partial_sums.buffer);
  gdouble sum = 0;

  for (gsize i = 0; values != NULL && i < partial_sums.size / sizeof (gfloat); i++)
    sum += values[i];
  return values != NULL &&
      ocl_check_value (sum, wanted, tolerance, &bench->error, "the sum of flow's %s", what);
}

static OclArg
make_floats (Bench *bench, gsize count)
{
  return OCL_BUFFER (make_buffer (bench, count * sizeof (gfloat)), count * sizeof (gfloat));
}

static gboolean
check_output (Bench *bench, const OclFlowTarget *target)
{
  const OclFlowGrid *grid = &target->grid;
  gint count = grid->width * grid->height, outliers = count_outliers (bench, count);
  gdouble length = 0;

  ocl_flow_stages_output (bench->stages, &bench->buffers, target);
  const gfloat *vectors = download (bench, target->vectors.buffer),
               *confidence = download (bench, target->confidence.buffer);
  gboolean passes = confidence != NULL;

  for (gint i = 0; passes && i < count; i++, vectors += 2) {
    gdouble cell[3];

    reference_flow_output (&bench->host, grid, i % grid->width, i / grid->width, cell);
    gdouble distance =
        fabs (vectors[0] - cell[0]) + fabs (vectors[1] - cell[1]) + fabs (confidence[i] - cell[2]);
    passes = judge (bench, "output", 0, i, distance, 0, bench->exact, &outliers);
    length += hypot (cell[0], cell[1]);
  }
  return passes &&
      check_sum (bench, "lengths", target->lengths, length, bench->exact * (length + 1));
}

static gboolean
check_result (Bench *bench, gint size)
{
  OclFlowBuffers *buffers = &bench->buffers;
  OclPlane pixels = buffers->level.pixels, cells = buffers->level.cells;
  OclFlowGrid grid = { (pixels.width + size - 1) / size, (pixels.height + size - 1) / size, size, 1,
    size > 2 };
  gsize count = (gsize) grid.width * grid.height;
  OclFlowTarget target = { grid, make_floats (bench, 2 * count), make_floats (bench, count),
    make_floats (bench, ocl_rows_count_spans (bench->family, grid.width, grid.height)),
    make_floats (bench, ocl_rows_count_spans (bench->family, cells.width, cells.height)) };
  OclFlowFit wide = { buffers->coarse_fit, buffers->level.coarse_cells, 2 };

  if (wide.cells.width == 0)
    wide = (OclFlowFit){ buffers->fit, cells, 1 };
  bench->host.kept = download (bench, buffers->doubts);
  ocl_flow_stages_assess (bench->stages, buffers, buffers->source, buffers->target, &wide, &target);
  bench->host.doubts = download (bench, buffers->doubts);
  return compare (bench, "assess", bench->host.doubts, expect_doubt, cells, 1, bench->exact) &&
      check_sum (bench, "costs", target.costs, reference_flow_cost (&bench->host),
          10 * bench->exact * cells.width * cells.height) &&
      check_output (bench, &target);
}

/* Gives the level buffers of exactly its size, and makes the last level the coarse one. */
static gboolean
enter_level (Bench *bench, OclPyramid *source, OclPyramid *target, guint index)
{
  OclFlowBuffers coarse = bench->buffers, *buffers = &bench->buffers;
  ReferenceFlow *host = &bench->host;

  buffers->source = ocl_pyramid_get_level (source, index);
  buffers->target = ocl_pyramid_get_level (target, index);
  buffers->level = ocl_flow_level_make (buffers->source, coarse.source, bench->params->patch);
  buffers->level.index = (gint) index;
  buffers->level.ray_stride = index == 0 ? 2 : 1;

  OclPlane pixels = buffers->level.pixels, cells = buffers->level.cells;
  for (guint i = 0; i < G_N_ELEMENTS (buffers->matches); i++)
    buffers->matches[i] = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_MATCH_CHANNELS));
  for (guint i = 0; i < 2; i++) {
    buffers->fields[i] = make_buffer (bench, ocl_flow_get_pixels_size (pixels, OCL_FIELD_CHANNELS));
    host->luma[i] = download (bench, (i == 0 ? buffers->source : buffers->target)->luma);
    host->features[i] = download (bench, (i == 0 ? buffers->source : buffers->target)->features);
  }
  buffers->samples = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_SAMPLE_CHANNELS));
  buffers->fit = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_FIT_CHANNELS));
  buffers->warped = make_buffer (bench, ocl_flow_get_pixels_size (pixels, 1));
  buffers->system = make_buffer (bench, ocl_flow_get_pixels_size (pixels, OCL_SYSTEM_CHANNELS));
  buffers->misses = make_buffer (bench, ocl_flow_get_pixels_size (pixels, 1));
  buffers->awake = make_buffer (bench, ocl_flow_get_cells_size (cells, 1));
  buffers->blocks = make_buffer (
      bench, ocl_flow_get_pixels_size (ocl_flow_make_blocks (pixels), OCL_BLOCK_CHANNELS));
  buffers->doubts = make_buffer (bench, ocl_flow_get_pixels_size (cells, 1));
  buffers->coarse_samples = coarse.source != NULL ? coarse.samples : buffers->warped;
  buffers->coarse_fit = coarse.source != NULL ? coarse.fit : buffers->warped;
  buffers->coarse_field = coarse.source != NULL ? coarse.fields[0] : buffers->warped;

  host->level = buffers->level;
  host->coarse_samples = host->samples;
  host->coarse_fit = host->fit;
  host->coarse_field = host->field;
  return bench->error == NULL;
}

static OclPyramid *
make_pyramid (Bench *bench, const OclFrame *frame)
{
  OclPyramidParams params = { ocl_context_get_family (ocl_stream_get_context (bench->stream)),
    frame->layout.width, frame->layout.height, 2, 0, OCL_FLOW_BORDER (bench->params->patch) };
  OclPyramid *pyramid = ocl_pyramid_new (bench->stream, &params, &bench->error);

  if (pyramid != NULL)
    ocl_pyramid_build (pyramid, frame);
  return pyramid;
}

gboolean
ocl_check_flow_stages (OclStream *stream, OclFamily family, OclFlowStages *stages,
    const OclFrame frames[2], const OclStageCheck *params, GError **error)
{
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  Bench bench = { stream, family, stages, params, params->is_lenient ? LENIENT : EXACT,
    .copies = copies, .owned = owned };
  g_autoptr (OclPyramid) source = make_pyramid (&bench, &frames[0]);
  g_autoptr (OclPyramid) target = source != NULL ? make_pyramid (&bench, &frames[1]) : NULL;
  gboolean passes = target != NULL;

  for (guint index = 2; passes && index-- > 0;) {
    passes = enter_level (&bench, source, target, index) && (index > 0 || check_watch (&bench)) &&
        check_cells (&bench, FALSE) && check_cells (&bench, TRUE) && check_pixels (&bench);
  }
  /* A repeat visit */
  passes = passes && enter_level (&bench, source, target, 0) && check_cells (&bench, FALSE) &&
      check_pixels (&bench);
  if (passes && check_result (&bench, params->grid_size))
    return TRUE;
  ocl_stream_finish (stream, NULL);
  g_propagate_error (error, bench.error);
  return FALSE;
}
