/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs two levels of flow mode one kernel at a time, in each family, and checks each kernel against
 * plain C on the planes that the device had. */
#include "ocl/flow/stages.h"
#include "tests/ocl/flow/scene.h"
#include "tests/reference/flow.h"

#include <math.h>

/* Weights come from rough inverses, which are up to 1.5% low. */
#define ROUGH 0.03
#define EXACT 1e-4

typedef struct
{
  gint width, height, patch, grid_size;
} Shape;

/* Oclgrind runs the first few. The last has several tiles of the solver each way. */
static const Shape shapes[] = { { 21, 10, 8, 1 }, { 1, 1, 8, 1 }, { 3, 9, 5, 2 }, { 67, 45, 13, 8 },
  { 64, 7, 32, 4 }, { 339, 54, 8, 4 } };
#define N_SMALL_SHAPES 3

typedef struct
{
  OclStream *stream;
  OclFamily family;
  OclFlowStages *stages;
  OclFlowBuffers buffers;
  ReferenceFlow host;
  GPtrArray *copies, *owned;
} Bench;

typedef void (*Reference) (const ReferenceFlow *flow, gint x, gint row, gdouble *channels);

static OclBuffer *
make_buffer (Bench *bench, gsize size)
{
  g_autoptr (GError) error = NULL;
  OclBuffer *buffer =
      ocl_buffer_new (ocl_stream_get_account (bench->stream), "test", size, NULL, &error);

  ck_assert_no_error (error);
  g_ptr_array_add (bench->owned, buffer);
  return buffer;
}

static gconstpointer
download (Bench *bench, OclBuffer *buffer)
{
  g_autoptr (GError) error = NULL;
  gpointer data = g_malloc (ocl_buffer_get_size (buffer));

  g_ptr_array_add (bench->copies, data);
  ocl_stream_read (bench->stream, buffer, 0, data, ocl_buffer_get_size (buffer));
  ocl_stream_finish (bench->stream, &error);
  ck_assert_no_error (error);
  return data;
}

/* Each value must be within @tolerance, as a share of its own size plus the channel's mean. */
static void
compare (const Bench *bench, const gchar *stage, const gfloat *ours, Reference reference,
    OclPlane plane, gint channels, gdouble tolerance)
{
  gint count = plane.width * plane.height;
  g_autofree gdouble *expected = g_new (gdouble, (gsize) count * channels);

  for (gint i = 0; i < count; i++)
    reference (&bench->host, i % plane.width, i / plane.width, expected + (gsize) i * channels);
  for (gint c = 0; c < channels; c++) {
    gdouble mean = 1e-3;

    for (gint i = 0; i < count; i++)
      mean += fabs (expected[i * channels + c]) / count;
    for (gint i = 0; i < count; i++) {
      gdouble value = ours[reference_index (plane, channels, c, i % plane.width, i / plane.width)],
              wanted = expected[i * channels + c];

      if (!(fabs (value - wanted) <= tolerance * (fabs (wanted) + mean)))
        ck_abort_msg ("%s %s, channel %d at %d,%d of %dx%d: %g, not %g",
            ocl_family_get_name (bench->family), stage, c, i % plane.width, i / plane.width,
            plane.width, plane.height, value, wanted);
    }
  }
}

static OclPlane
both_directions (OclPlane cells)
{
  cells.height *= OCL_FLOW_DIRECTIONS;
  return cells;
}

static void
check_pass (Bench *bench, const OclFlowPass *pass)
{
  OclPlane cells = both_directions (bench->host.level.cells);

  ocl_flow_stages_match (bench->stages, &bench->buffers, pass);
  bench->host.samples = download (bench, bench->buffers.samples);

  const gint32 *matches = download (bench, bench->buffers.matches[0]);
  for (gint i = 0; i < cells.width * cells.height; i++) {
    gint32 expected[OCL_MATCH_CHANNELS];

    reference_flow_match (&bench->host, pass, i % cells.width, i / cells.width, expected);
    for (gint c = 0; c < OCL_MATCH_CHANNELS; c++)
      ck_assert_int_eq (
          matches[reference_index (cells, OCL_MATCH_CHANNELS, c, i % cells.width, i / cells.width)],
          expected[c]);
  }
  bench->host.matches = matches;
}

static void
check_cells (Bench *bench, gboolean has_history)
{
  OclPlane cells = both_directions (bench->host.level.cells);

  for (gint i = 0; i < 2; i++)
    check_pass (bench, &(OclFlowPass){ i, has_history ? 8 : 3, 16, 77 + i, has_history });

  ocl_flow_stages_check (bench->stages, &bench->buffers);
  bench->host.samples = download (bench, bench->buffers.samples);
  compare (
      bench, "check", bench->host.samples, reference_flow_check, cells, OCL_SAMPLE_CHANNELS, EXACT);

  ocl_flow_stages_fit (bench->stages, &bench->buffers);
  bench->host.fit = download (bench, bench->buffers.fit);
  compare (bench, "fit", bench->host.fit, reference_flow_fit, cells, OCL_FIT_CHANNELS, 2 * ROUGH);
}

static void
get_field (const ReferenceFlow *flow, gint x, gint y, gdouble *vector)
{
  for (gint c = 0; c < OCL_FIELD_CHANNELS; c++)
    vector[c] = flow->field[reference_index (flow->level.pixels, OCL_FIELD_CHANNELS, c, x, y)];
}

static void
check_pixels (Bench *bench)
{
  OclFlowBuffers *buffers = &bench->buffers;
  ReferenceFlow *host = &bench->host;
  OclPlane pixels = buffers->level.pixels;

  ocl_flow_stages_densify (bench->stages, buffers);
  host->field = download (bench, buffers->fields[0]);
  compare (
      bench, "densify", host->field, reference_flow_densify, pixels, OCL_FIELD_CHANNELS, EXACT);

  ocl_flow_stages_warp (bench->stages, buffers);
  host->warped = download (bench, buffers->warped);
  compare (bench, "warp", host->warped, reference_flow_warp, pixels, 1, EXACT);

  ocl_flow_stages_linearise (bench->stages, buffers);
  host->system = download (bench, buffers->system);
  compare (bench, "linearise", host->system, reference_flow_linearise, pixels, OCL_SYSTEM_CHANNELS,
      ROUGH);

  ocl_flow_stages_solve (bench->stages, buffers);
  gfloat *expected = reference_flow_solve (host);
  g_ptr_array_add (bench->copies, expected);
  host->field = expected;
  const gfloat *solved = download (bench, buffers->fields[0]);
  compare (bench, "solve", solved, get_field, pixels, OCL_FIELD_CHANNELS, EXACT);
  host->field = solved;

  ocl_flow_stages_median (bench->stages, buffers);
  const gfloat *filtered = download (bench, buffers->fields[0]);
  compare (bench, "median", filtered, reference_flow_median, pixels, OCL_FIELD_CHANNELS, ROUGH);
  host->field = filtered;
}

static gdouble
add_up (Bench *bench, OclArg partial_sums)
{
  const gfloat *values = download (bench, partial_sums.buffer);
  gdouble sum = 0;

  for (gsize i = 0; i < partial_sums.size / sizeof (gfloat); i++)
    sum += values[i];
  return sum;
}

static OclArg
make_floats (Bench *bench, gsize count)
{
  return OCL_BUFFER (make_buffer (bench, count * sizeof (gfloat)), count * sizeof (gfloat));
}

static void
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

  ocl_flow_stages_assess (bench->stages, buffers, buffers->source, buffers->target, &target);
  bench->host.doubts = download (bench, buffers->doubts);
  compare (bench, "assess", bench->host.doubts, reference_flow_doubt, cells, 1, EXACT);
  ck_assert_double_eq_tol (add_up (bench, target.costs), reference_flow_cost (&bench->host),
      1e-3 * cells.width * cells.height);

  ocl_flow_stages_output (bench->stages, buffers, &target);
  const gfloat *vectors = download (bench, target.vectors.buffer),
               *confidence = download (bench, target.confidence.buffer);
  gdouble length = 0;
  for (gint i = 0; i < (gint) count; i++, vectors += 2) {
    gdouble cell[3];

    reference_flow_output (&bench->host, &grid, i % grid.width, i / grid.width, cell);
    ck_assert_double_lt (
        fabs (vectors[0] - cell[0]) + fabs (vectors[1] - cell[1]) + fabs (confidence[i] - cell[2]),
        EXACT);
    length += hypot (cell[0], cell[1]);
  }
  ck_assert_double_eq_tol (add_up (bench, target.lengths), length, EXACT * (length + 1));
}

static OclPyramid *
make_pyramid (Bench *bench, const Shape *shape, Scene scene)
{
  g_autoptr (GError) error = NULL;
  g_autofree guint8 *pixels = scene_draw (&scene, shape->width, shape->height);
  g_autoptr (TestFrame) frame = test_frame_new_from_grey (
      &(TestFrameParams){ .width = shape->width, .height = shape->height }, pixels);
  OclPyramidParams params = { bench->family, shape->width, shape->height, 2, 0,
    shape->patch + OCL_FLOW_CELL };
  OclPyramid *pyramid = ocl_pyramid_new (bench->stream, &params, &error);

  ck_assert_no_error (error);
  OclFrame uploaded = test_frame_upload (frame, bench->stream);
  ocl_pyramid_build (pyramid, &uploaded);
  return pyramid;
}

/* Gives the level buffers of exactly its size, and makes the last level the coarse one. */
static void
enter_level (Bench *bench, OclPyramid *source, OclPyramid *target, guint index, gint patch)
{
  OclFlowBuffers coarse = bench->buffers, *buffers = &bench->buffers;
  ReferenceFlow *host = &bench->host;

  buffers->source = ocl_pyramid_get_level (source, index);
  buffers->target = ocl_pyramid_get_level (target, index);
  buffers->level = ocl_flow_level_make (buffers->source, coarse.source, patch);

  OclPlane pixels = buffers->level.pixels, cells = buffers->level.cells;
  for (guint i = 0; i < 2; i++) {
    buffers->matches[i] = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_MATCH_CHANNELS));
    buffers->fields[i] = make_buffer (bench, ocl_flow_get_pixels_size (pixels, OCL_FIELD_CHANNELS));
    host->luma[i] = download (bench, (i == 0 ? buffers->source : buffers->target)->luma);
    host->features[i] = download (bench, (i == 0 ? buffers->source : buffers->target)->features);
  }
  buffers->samples = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_SAMPLE_CHANNELS));
  buffers->fit = make_buffer (bench, ocl_flow_get_cells_size (cells, OCL_FIT_CHANNELS));
  buffers->warped = make_buffer (bench, ocl_flow_get_pixels_size (pixels, 1));
  buffers->system = make_buffer (bench, ocl_flow_get_pixels_size (pixels, OCL_SYSTEM_CHANNELS));
  buffers->doubts = make_buffer (bench, ocl_flow_get_pixels_size (cells, 1));
  buffers->coarse_samples = coarse.source != NULL ? coarse.samples : buffers->warped;
  buffers->coarse_fit = coarse.source != NULL ? coarse.fit : buffers->warped;
  buffers->coarse_field = coarse.source != NULL ? coarse.fields[0] : buffers->warped;

  host->level = buffers->level;
  host->coarse_samples = host->samples;
  host->coarse_fit = host->fit;
  host->coarse_field = host->field;
}

static void
check_shape (OclStream *stream, OclFamily family, OclFlowStages *stages, const Shape *shape)
{
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  Bench bench = {
    .stream = stream, .family = family, .stages = stages, .copies = copies, .owned = owned
  };
  /* Something for every branch: a wall at rest, a pan out of view, and a thing that goes its own
   * way. */
  Scene first = { .wall = shape->width / 5,
    .thing_x = shape->width / 2,
    .thing_y = 5,
    .thing_size = shape->height * 2 / 3 };
  Scene second = first;
  second.x = 2.6;
  second.y = -1.3;
  second.gain = 0.1;
  second.noise = 2;
  second.thing_x -= 5;
  g_autoptr (OclPyramid) source = make_pyramid (&bench, shape, first);
  g_autoptr (OclPyramid) target = make_pyramid (&bench, shape, second);

  for (guint index = 2; index-- > 0;) {
    enter_level (&bench, source, target, index, shape->patch);
    check_cells (&bench, FALSE);
    if (index == 0)
      check_cells (&bench, TRUE);
    check_pixels (&bench);
  }
  check_result (&bench, shape->grid_size);
}

/* After each family as it comes, the GPU's as Intel and AMD get it, and as a Mali does. */
static const gchar *const lesser_gpus[] = { "family=gpu,registers=few",
  "family=gpu,registers=few,max-group-size=64" };

START_TEST (each_kernel_agrees_with_plain_c)
{
  OclFamily family = MIN (_i, OCL_FAMILY_GPU);

  if (!test_device_runs_family (family))
    return;

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = _i < OCL_N_FAMILIES
      ? test_context_new_for_family (family)
      : test_context_new (lesser_gpus[_i - OCL_N_FAMILIES]);

  g_autoptr (OclStream) stream = ocl_stream_new (context, "stages", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclFlowStages) stages = ocl_flow_stages_new (stream, family, &error);
  ck_assert_no_error (error);

  for (guint i = 0; i < (test_wants_small_sizes () ? N_SMALL_SHAPES : G_N_ELEMENTS (shapes)); i++)
    check_shape (stream, family, stages, &shapes[i]);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("stages");

  tcase_add_loop_test (
      cases, each_kernel_agrees_with_plain_c, 0, OCL_N_FAMILIES + G_N_ELEMENTS (lesser_gpus));
  return test_run ("flow-stages", cases);
}
