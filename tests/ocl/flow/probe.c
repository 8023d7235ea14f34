/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that samples a frame's result for the host, against plain C. */
#include "kernels/flow/grid.h"
#include "ocl/image/field.h"
#include "tests/support/suite.h"

/* Fewer cells and values than there are probes, and more. */
static const struct
{
  OclFlowGrid grid;
  gint n_lengths, n_costs;
  OclFlowOverview overview;
} shapes[] = {
  { { 1, 1 }, 1, 5, { 1, 1, 4 } },
  { { 53, 19 }, 2 * OCL_FLOW_PROBES + 11, OCL_FLOW_PROBES - 1, { 17, 6, 3 } },
  { { 53, 19 }, 1, 1, { 53, 19, 1 } },
};

static OclBuffer *
upload (OclStream *stream, gconstpointer data, gsize size)
{
  g_autoptr (GError) error = NULL;
  OclBuffer *buffer = ocl_buffer_new (ocl_stream_get_account (stream), "test", size, data, &error);

  ck_assert_no_error (error);
  return buffer;
}

static OclArg
whole (OclBuffer *buffer)
{
  return OCL_BUFFER (buffer, ocl_buffer_get_size (buffer));
}

static gfloat
sum_share (const gfloat *values, gint count, gint probe)
{
  gfloat sum = 0;

  for (gint i = 0; i < count; i++)
    sum += i % OCL_FLOW_PROBES == probe ? values[i] : 0;
  return sum;
}

START_TEST (probes_sample_the_grid_and_share_the_sums)
{
  const OclFlowGrid grid = shapes[_i].grid;
  const gint n_lengths = shapes[_i].n_lengths, n_costs = shapes[_i].n_costs;
  const gsize cells = (gsize) grid.width * grid.height;
  g_autofree gfloat *vectors = test_random_floats (1, 2 * cells, -9, 9);
  g_autofree gfloat *confidence = test_random_floats (2, cells, 0, 1);
  g_autofree gfloat *lengths = test_random_floats (3, n_lengths, 0, 9);
  g_autofree gfloat *costs = test_random_floats (4, n_costs, 0, 9);
  const OclFlowOverview overview = shapes[_i].overview;
  const gsize n_coarse = (gsize) overview.width * overview.height;
  g_autofree gfloat *coarse = g_new (gfloat, 3 * n_coarse);
  OclFlowProbe probes[OCL_FLOW_PROBES];
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclKernel) kernel = ocl_kernel_new (
      context, &(OclKernelDesc){ .program = "flow/probe", .name = "flow_probe" }, &error);
  ck_assert_no_error (error);
  g_autoptr (OclBuffer) vector_buffer = upload (stream, vectors, 2 * cells * sizeof (gfloat));
  g_autoptr (OclBuffer) confidence_buffer = upload (stream, confidence, cells * sizeof (gfloat));
  g_autoptr (OclBuffer) length_buffer = upload (stream, lengths, n_lengths * sizeof (gfloat));
  g_autoptr (OclBuffer) cost_buffer = upload (stream, costs, n_costs * sizeof (gfloat));
  g_autoptr (OclBuffer) probe_buffer = upload (stream, NULL, sizeof probes);
  g_autoptr (OclBuffer) coarse_buffer = upload (stream, NULL, 3 * n_coarse * sizeof (gfloat));

  ocl_launch (stream, kernel, OCL_RANGE (MAX (OCL_FLOW_PROBES, n_coarse) + 1),
      whole (vector_buffer), whole (confidence_buffer), whole (length_buffer), OCL_INT (n_lengths),
      whole (cost_buffer), OCL_INT (n_costs), whole (probe_buffer), OCL_STRUCT (grid),
      whole (coarse_buffer), OCL_STRUCT (overview));
  ocl_stream_read (stream, coarse_buffer, 0, coarse, 3 * n_coarse * sizeof (gfloat));
  ocl_stream_read (stream, probe_buffer, 0, probes, sizeof probes);
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);

  for (gint i = 0; i < OCL_FLOW_PROBES; i++) {
    const gint across = i % OCL_FLOW_PROBE_COLUMNS, down = i / OCL_FLOW_PROBE_COLUMNS;
    const gint column = (gint) ((across + 0.5) * grid.width / OCL_FLOW_PROBE_COLUMNS);
    const gint row = (gint) ((down + 0.5) * grid.height / OCL_FLOW_PROBE_ROWS);
    const gsize cell = (gsize) row * grid.width + column;

    ck_assert_int_eq (probes[i].column, column);
    ck_assert_int_eq (probes[i].row, row);
    ck_assert_float_eq (probes[i].u, vectors[2 * cell]);
    ck_assert_float_eq (probes[i].v, vectors[2 * cell + 1]);
    ck_assert_float_eq (probes[i].confidence, confidence[cell]);
    ck_assert_float_eq (probes[i].length, sum_share (lengths, n_lengths, i));
    ck_assert_float_eq (probes[i].cost, sum_share (costs, n_costs, i));
  }
  for (gsize i = 0; i < n_coarse; i++) {
    const gsize column =
        MIN (overview.step / 2 + (gint) i % overview.width * overview.step, grid.width - 1);
    const gsize row =
        MIN (overview.step / 2 + (gint) i / overview.width * overview.step, grid.height - 1);

    ck_assert_mem_eq (
        &coarse[2 * i], &vectors[2 * (row * grid.width + column)], 2 * sizeof (gfloat));
    ck_assert_float_eq (coarse[2 * n_coarse + i], confidence[row * grid.width + column]);
  }
}
END_TEST

START_TEST (an_overviews_cell_is_centred_on_the_cell_that_it_copies)
{
  /* 1080p at grid sizes 4 and 2 */
  const gint size = _i == 0 ? 4 : 2, step = _i == 0 ? 3 : 5;
  OclField field = { .grid_width = 1920 / size,
    .grid_height = 1080 / size,
    .cell_width = (gfloat) size,
    .cell_height = (gfloat) size };
  const gint tenth = step / 2 + 10 * step;

  ck_assert_int_eq (ocl_field_get_overview_step (field.grid_width, field.grid_height), step);
  ocl_field_use_overview_grid (&field);
  ck_assert_int_eq (field.grid_width, 1920 / size / step);
  ck_assert_float_eq (field.grid_x + 10.5f * field.cell_width, (tenth + 0.5f) * size);
  ck_assert_float_eq (field.grid_y + 10.5f * field.cell_height, (tenth + 0.5f) * size);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("probe");

  tcase_add_loop_test (cases, probes_sample_the_grid_and_share_the_sums, 0, G_N_ELEMENTS (shapes));
  tcase_add_loop_test (cases, an_overviews_cell_is_centred_on_the_cell_that_it_copies, 0, 2);
  return test_run ("flow-probe", cases);
}
