/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists whose launches the driver replays as one: on the real driver, and on one that lets us down.
 *
 * With OCLVISION_TEST_SEQUENCES set, the real driver must be one that replays. */
#include "ocl/runtime/context-private.h"
#include "ocl/runtime/self-test.h"
#include "tests/support/suite.h"

#define COUNT 67
#define BYTES (COUNT * sizeof (gint32))
#define N_REPLAYS 24

typedef enum
{
  DRIVER_REAL,
  DRIVER_CANNOT_RECORD,
  DRIVER_FAILS_LATER,
  DRIVER_DOES_NOTHING,
} Driver;

static OclContext *context;
static const OclBackend *real;
static OclBackend watched;
static Driver driver;
static guint n_sequences, n_replays;

static OclSequence *
sequence_new (OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error)
{
  OclSequence *sequence = NULL;

  if (driver == DRIVER_CANNOT_RECORD)
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_KERNEL, "No.");
  else if (driver != DRIVER_REAL)
    sequence = g_malloc (1);
  else if (real->sequence_new != NULL)
    sequence = real->sequence_new (queue, launches, n_launches, error);
  n_sequences += sequence != NULL;
  return sequence;
}

static gboolean
sequence_enqueue (OclQueue *queue, OclSequence *sequence, const OclCommand *launches,
    guint n_launches, GError **error)
{
  n_replays++;
  if (driver == DRIVER_REAL)
    return real->sequence_enqueue (queue, sequence, launches, n_launches, error);
  if (driver == DRIVER_DOES_NOTHING)
    return TRUE;
  if (n_replays == 1)
    return real->enqueue (queue, launches, n_launches, error) == n_launches;
  g_set_error_literal (error, OCL_ERROR, OCL_ERROR_KERNEL, "No more.");
  return FALSE;
}

static void
sequence_free (OclSequence *sequence)
{
  n_sequences--;
  if (driver == DRIVER_REAL)
    real->sequence_free (sequence);
  else
    g_free (sequence);
}

static gboolean
has_sequences (OclSession *session)
{
  return TRUE;
}

static void
set_up (void)
{
  context = test_context_new (NULL);
  real = context->backend;
  watched = *real;
  watched.sequence_new = sequence_new;
  watched.sequence_enqueue = sequence_enqueue;
  watched.sequence_free = sequence_free;
  watched.has_sequences = has_sequences;
  context->backend = &watched;
  n_replays = 0;
}

static void
tear_down (void)
{
  ck_assert_uint_eq (n_sequences, 0);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 0);
  g_clear_pointer (&context, ocl_context_unref);
}

static OclBuffer *
source_new (OclStream *stream, gint first)
{
  gint32 values[COUNT];

  for (gint i = 0; i < COUNT; i++)
    values[i] = first + i;
  return ocl_buffer_new (ocl_stream_get_account (stream), "counting", BYTES, values, NULL);
}

/* Two runs of two launches, each followed by a read. The gains are 2 and 3. */
static OclCommandList *
record (OclStream *stream)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "scale_reversed" };
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, NULL);
  g_autoptr (OclBuffer) source = source_new (stream, 0);
  g_autoptr (OclBuffer) target = source_new (stream, 0);
  gfloat results[2][COUNT];
  const OclBinding placeholders[] = { OCL_BIND_BUFFER (source, 0),
    OCL_BIND_MEMORY (results, sizeof (results)) };

  ocl_stream_begin_recording (stream, "scaling", placeholders, G_N_ELEMENTS (placeholders));
  for (gint i = 0; i < 4; i++) {
    ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, BYTES),
        OCL_BUFFER (target, BYTES), OCL_INT (COUNT), OCL_FLOAT (i % 2 == 0 ? -1 : 2 + (i >> 1)));
    if (i % 2 == 1)
      ocl_stream_read (stream, target, 0, results[i / 2], BYTES);
  }
  return ocl_stream_end_recording (stream, NULL);
}

/* The device is waited for after every @stride replays. With @n_sources that many buffers take
 * turns; with 0 each replay has a new one. */
static void
check_replays (gint stride, gint n_sources)
{
  g_autoptr (GPtrArray) sources =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclCommandList) list = record (stream);
  gfloat results[N_REPLAYS][2][COUNT] = { 0 };

  for (gint i = 0; i < N_REPLAYS; i++) {
    if (i < n_sources)
      g_ptr_array_add (sources, source_new (stream, 100 * i));

    g_autoptr (OclBuffer) source = n_sources > 0 ? ocl_buffer_ref (sources->pdata[i % n_sources])
                                                 : source_new (stream, 100 * i);
    const OclBinding bindings[] = { OCL_BIND_BUFFER (source, 0),
      OCL_BIND_MEMORY (results[i], sizeof (results[i])) };

    ocl_stream_replay (stream, list, bindings, G_N_ELEMENTS (bindings));
    ck_assert ((i + 1) % stride != 0 || ocl_stream_finish (stream, NULL));
  }
  for (gint i = 0; i < N_REPLAYS; i++) {
    gint first = 100 * (n_sources > 0 ? i % n_sources : i);

    for (gint j = 0; j < COUNT; j++) {
      ck_assert_float_eq (results[i][0][COUNT - 1 - j], (gfloat) (2 * (first + j)));
      ck_assert_float_eq (results[i][1][COUNT - 1 - j], (gfloat) (3 * (first + j)));
    }
  }
  ck_assert_uint_eq (ocl_account_take_launches (ocl_stream_get_account (stream)), 4 * N_REPLAYS);
}

START_TEST (each_replay_has_its_own_bindings)
{
  driver = DRIVER_REAL;
  check_replays (1, 3);
  check_replays (4, 3);
  if (n_replays > 0 || g_getenv ("OCLVISION_TEST_SEQUENCES") != NULL)
    ck_assert_uint_eq (n_replays, 2 * 2 * (N_REPLAYS - 1));
}
END_TEST

START_TEST (buffers_that_never_repeat_are_bound_too)
{
  driver = DRIVER_REAL;
  check_replays (1, 0);
  check_replays (4, 0);
}
END_TEST

START_TEST (launches_go_singly_where_the_driver_cannot_record)
{
  driver = DRIVER_CANNOT_RECORD;
  check_replays (1, 3);
  ck_assert_uint_eq (n_replays, 0);
}
END_TEST

START_TEST (a_sequence_that_fails_is_not_tried_again)
{
  driver = DRIVER_FAILS_LATER;
  check_replays (2, 3);
  ck_assert_uint_eq (n_replays, 3);
}
END_TEST

START_TEST (the_self_test_finds_a_driver_that_replays_wrongly)
{
  driver = DRIVER_DOES_NOTHING;
  ck_assert (ocl_context_self_test (context, NULL));
  ck_assert_uint_eq (n_replays, 1);
  check_replays (1, 3);
  ck_assert_uint_eq (n_replays, 1);
}
END_TEST

START_TEST (the_environment_turns_sequences_off)
{
  driver = DRIVER_DOES_NOTHING;
  g_setenv ("GST_OCLVISION_REPLAY", "off", TRUE);
  ck_assert (ocl_context_self_test (context, NULL));
  g_unsetenv ("GST_OCLVISION_REPLAY");
  check_replays (1, 3);
  ck_assert_uint_eq (n_replays, 0);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("sequences");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, each_replay_has_its_own_bindings);
  tcase_add_test (cases, buffers_that_never_repeat_are_bound_too);
  tcase_add_test (cases, launches_go_singly_where_the_driver_cannot_record);
  tcase_add_test (cases, a_sequence_that_fails_is_not_tried_again);
  tcase_add_test (cases, the_self_test_finds_a_driver_that_replays_wrongly);
  tcase_add_test (cases, the_environment_turns_sequences_off);
  return test_run ("sequences", cases);
}
