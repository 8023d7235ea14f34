/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How device=cuda replays, reads and waits, by the calls that reach the driver. */
#include "tests/support/cuda/stand-in.h"
#include "tests/support/suite.h"

#define COUNT 100
#define BYTES (COUNT * sizeof (gint32))
#define N_SOURCES 3
#define N_FRAMES 10

static OclContext *context;
static OclStream *stream;
static OclKernel *scale;
static OclBuffer *sources[N_SOURCES], *middle, *target;

static OclBuffer *
buffer_new (gsize size, gconstpointer data)
{
  return ocl_buffer_new (ocl_stream_get_account (stream), "test", size, data, NULL);
}

/* Source n holds n + i at i. */
static void
open_stream (void)
{
  context = ocl_context_new ("cuda", NULL, NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  scale = ocl_kernel_new (context, &(OclKernelDesc){ "runtime/service", "scale_reversed" }, NULL);
  for (gint n = 0; n < N_SOURCES; n++) {
    gint32 values[COUNT];

    for (gint i = 0; i < COUNT; i++)
      values[i] = n + i;
    sources[n] = buffer_new (BYTES, values);
  }
  middle = buffer_new (BYTES, NULL);
  target = buffer_new (BYTES, NULL);
  test_cuda_reset ();
}

static void
tear_down (void)
{
  for (guint n = 0; n < N_SOURCES; n++)
    ocl_buffer_unref (sources[n]);
  ocl_buffer_unref (middle);
  ocl_buffer_unref (target);
  ocl_kernel_free (scale);
  ocl_stream_free (stream);
  ocl_context_unref (context);
  ck_assert_uint_eq (test_cuda.n_spins, 0);
  ck_assert_int_eq (test_cuda.n_objects, 0);
}

static void
finish (void)
{
  g_autoptr (GError) error = NULL;

  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
}

static void
launch (OclBuffer *from, OclBuffer *to, gfloat gain)
{
  ocl_launch (stream, scale, OCL_RANGE (COUNT), OCL_BUFFER (from, BYTES), OCL_BUFFER (to, BYTES),
      OCL_INT (COUNT), OCL_FLOAT (gain));
}

/* Three launches, of which one takes the source that rotates. All frames are queued before any
 * runs.
 */
static void
replay_frames (void)
{
  gfloat results[N_FRAMES][COUNT];

  ocl_stream_begin_recording (stream, "frame", &OCL_BIND_BUFFER (sources[0], 0), 1);
  launch (sources[1], middle, 1);
  launch (sources[2], target, 5);
  launch (sources[0], target, 2);
  g_autoptr (OclCommandList) list = ocl_stream_end_recording (stream, NULL);

  for (guint frame = 0; frame < N_FRAMES; frame++) {
    ocl_stream_replay (stream, list, &OCL_BIND_BUFFER (sources[frame % N_SOURCES], 0), 1);
    ocl_stream_read (stream, target, 0, results[frame], BYTES);
  }
  finish ();
  for (guint frame = 0; frame < N_FRAMES; frame++)
    ck_assert_float_eq (results[frame][0], 2.0f * (gfloat) (frame % N_SOURCES + COUNT - 1));
}

START_TEST (a_list_becomes_one_graph_whose_nodes_are_updated)
{
  replay_frames ();
  ck_assert_uint_eq (test_cuda.n_launches, 3);
  ck_assert_uint_eq (test_cuda.n_instantiations, 1);
  ck_assert_uint_eq (test_cuda.n_graph_launches, N_FRAMES - 1);
  ck_assert_uint_eq (test_cuda.n_node_updates, N_FRAMES - 1);
}
END_TEST

/* The stand-in refuses an early start for a kernel that does not wait. */
START_TEST (kernels_start_early_from_capability_9)
{
  tear_down ();
  test_cuda.capability = _i == 0 ? 89 : 90;
  open_stream ();
  replay_frames ();
  ck_assert_uint_eq (test_cuda.n_graph_launches, N_FRAMES - 1);
  ck_assert_uint_eq (test_cuda.n_early_starts, _i == 0 ? 0 : 2);
}
END_TEST

START_TEST (launches_take_the_place_of_a_graph_that_fails)
{
  static const gchar *const functions[] = { "cuGraphCreate", "cuGraphAddKernelNode",
    "cuGraphAddDependencies", "cuGraphInstantiate", "cuGraphExecKernelNodeSetParams",
    "cuGraphLaunch" };

  test_cuda.failing = functions[_i];
  test_cuda.n_failures = 1;
  test_cuda.failure = CUDA_ERROR_OUT_OF_MEMORY;
  replay_frames ();
  ck_assert_uint_eq (test_cuda.n_faults, 1);
  ck_assert_uint_eq (test_cuda.n_launches, 3 * N_FRAMES);
}
END_TEST

/* From a few bytes to more than is ever staged, and then once more with the staging grown. */
START_TEST (reads_into_pageable_memory_do_not_spin)
{
  static const gsize sizes[] = { BYTES, 100 << 10, 3 << 20, 5 << 20, BYTES, 100 << 10 };
  g_autoptr (OclBuffer) large = buffer_new (5 << 20, NULL);
  gfloat *results[G_N_ELEMENTS (sizes)];

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    results[i] = g_malloc (sizes[i]);
    launch (sources[0], large, (gfloat) i + 1);
    ocl_stream_read (stream, large, 0, results[i], sizes[i]);
  }
  finish ();
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    ck_assert_float_eq (results[i][0], (gfloat) (i + 1) * (COUNT - 1));
    ck_assert_float_eq (results[i][sizes[i] / sizeof (gfloat) - 1], 0);
    g_free (results[i]);
  }
}
END_TEST

START_TEST (a_write_sees_what_an_earlier_read_brought)
{
  gint32 passed[COUNT] = { 0 }, result[COUNT];

  ocl_stream_read (stream, sources[2], 0, passed, BYTES);
  ocl_stream_write (stream, target, 0, passed + 1, sizeof (gint32));
  ocl_stream_read (stream, target, 0, result, BYTES);
  finish ();
  ck_assert_int_eq (result[0], 3);
}
END_TEST

START_TEST (a_long_wait_ends_up_blocked)
{
  test_cuda.is_slow = TRUE;
  launch (sources[0], target, 1);
  finish ();
  ck_assert_uint_eq (test_cuda.n_blocks, 1);
}
END_TEST

START_TEST (many_streams_block_without_polling)
{
  OclStream *others[3];

  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    others[i] = ocl_stream_new (context, "other", OCL_STREAM_DEFAULT, NULL);
    ocl_stream_copy (others[i], middle, 0, sources[0], 0, BYTES);
  }
  launch (sources[0], target, 1);
  finish ();
  ck_assert_uint_eq (test_cuda.n_queries, 1);
  ck_assert_uint_eq (test_cuda.n_blocks, 1);
  for (guint i = 0; i < G_N_ELEMENTS (others); i++)
    ocl_stream_free (others[i]);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("queue");

  tcase_add_checked_fixture (cases, open_stream, tear_down);
  tcase_add_test (cases, a_list_becomes_one_graph_whose_nodes_are_updated);
  tcase_add_loop_test (cases, launches_take_the_place_of_a_graph_that_fails, 0, 6);
  tcase_add_loop_test (cases, kernels_start_early_from_capability_9, 0, 2);
  tcase_add_test (cases, reads_into_pageable_memory_do_not_spin);
  tcase_add_test (cases, a_write_sees_what_an_earlier_read_brought);
  tcase_add_test (cases, a_long_wait_ends_up_blocked);
  tcase_add_test (cases, many_streams_block_without_polling);
  return test_run ("cuda-queue", cases);
}
