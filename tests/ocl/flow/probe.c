/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that samples a frame's result for the host, against plain C. */
#include "kernels/flow/grid.h"
#include "tests/support/suite.h"

/* Fewer cells and values than there are probes, and more. */
static const struct
{
  OclFlowGrid grid;
  gint n_lengths, n_costs;
} shapes[] = {
  { { 1, 1 }, 1, 5 },
  { { 53, 19 }, 2 * OCL_FLOW_PROBES + 11, OCL_FLOW_PROBES - 1 },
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

  ocl_launch (stream, kernel, OCL_RANGE (OCL_FLOW_PROBES + 1), whole (vector_buffer),
      whole (confidence_buffer), whole (length_buffer), OCL_INT (n_lengths), whole (cost_buffer),
      OCL_INT (n_costs), whole (probe_buffer), OCL_STRUCT (grid));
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
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("probe");

  tcase_add_loop_test (cases, probes_sample_the_grid_and_share_the_sums, 0, G_N_ELEMENTS (shapes));
  return test_run ("flow-probe", cases);
}
