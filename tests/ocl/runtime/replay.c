/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recorded command lists, and the checks on what a replay binds. */
#include "tests/support/suite.h"

#define COUNT 67
#define BYTES (COUNT * sizeof (gint32))
/* What the output holds until a command writes it. */
#define UNTOUCHED (-1.0f)

static const OclKernelDesc scale_desc = { .program = "runtime/service", .name = "scale_reversed" };

static OclContext *context;
static OclStream *stream;
static OclCommandList *list;
static gfloat output[2 * COUNT];

/* A buffer of @size bytes that counts up from @first. */
static OclBuffer *
counting_buffer_new (OclAccount *account, gint first, gsize size)
{
  gint32 values[COUNT];

  for (gint i = 0; i < COUNT; i++)
    values[i] = first + i;
  return ocl_buffer_new (account, "counting", size, values, NULL);
}

static OclBuffer *
source_new (gint first)
{
  return counting_buffer_new (ocl_stream_get_account (stream), first, BYTES);
}

/* Records one kernel with two gains. Only the list is left to hold the kernel and its target. */
static void
set_up (void)
{
  g_autoptr (GError) error = NULL;
  gfloat halves[2][COUNT];

  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_PROFILE, NULL);

  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &scale_desc, NULL);
  g_autoptr (OclBuffer) source = source_new (0);
  g_autoptr (OclBuffer) target = source_new (0);
  const OclBinding placeholders[] = { OCL_BIND_BUFFER (source, 0),
    OCL_BIND_MEMORY (halves, sizeof (halves)) };

  ocl_stream_begin_recording (stream, "scaling", placeholders, G_N_ELEMENTS (placeholders));
  for (gint i = 0; i < 2; i++) {
    ocl_stream_set_label (stream, i == 0 ? "twice" : "thrice");
    ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, BYTES),
        OCL_BUFFER (target, BYTES), OCL_INT (COUNT), OCL_FLOAT (2 + i));
    ocl_stream_read (stream, target, 0, halves[i], BYTES);
  }
  list = ocl_stream_end_recording (stream, &error);
  ck_assert_no_error (error);
  output[0] = UNTOUCHED;
}

static void
tear_down (void)
{
  g_clear_pointer (&list, ocl_command_list_unref);
  g_clear_pointer (&stream, ocl_stream_free);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 0);
  g_clear_pointer (&context, ocl_context_unref);
}

static void
replay (OclBinding source, OclBinding results)
{
  const OclBinding bindings[] = { source, results };

  ocl_stream_replay (stream, list, bindings, G_N_ELEMENTS (bindings));
}

static void
replay_from (OclBuffer *source)
{
  replay (OCL_BIND_BUFFER (source, 0), OCL_BIND_MEMORY (output, sizeof (output)));
}

static void
assert_scaled (const gfloat *results, gint first)
{
  g_autoptr (GError) error = NULL;

  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
  for (gint i = 0; i < COUNT; i++) {
    ck_assert_float_eq (results[COUNT - 1 - i], 2.0f * (gfloat) (first + i));
    ck_assert_float_eq (results[2 * COUNT - 1 - i], 3.0f * (gfloat) (first + i));
  }
}

/* The stream reports @text, has run nothing, and replays the list afterwards. */
static void
assert_refused (const gchar *text)
{
  g_autoptr (GError) error = NULL;

  ck_assert (!ocl_stream_finish (stream, &error));
  ck_assert_int_eq (error->code, OCL_ERROR_INVALID_LAUNCH);
  ck_assert_error_says (error, text);
  ck_assert_float_eq (output[0], UNTOUCHED);

  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
  ck_assert_uint_eq (profile->len, 0);

  g_autoptr (OclBuffer) source = source_new (9);
  replay_from (source);
  assert_scaled (output, 9);
  g_array_unref (ocl_stream_take_profile (stream));
  output[0] = UNTOUCHED;
}

START_TEST (each_replay_uses_its_own_bindings)
{
  g_autoptr (OclBuffer) first = source_new (100);
  g_autoptr (OclBuffer) second = source_new (200);
  gfloat other[2 * COUNT];

  replay_from (first);
  replay (OCL_BIND_BUFFER (second, 0), OCL_BIND_MEMORY (other, sizeof (other)));
  assert_scaled (output, 100);
  assert_scaled (other, 200);
}
END_TEST

START_TEST (a_buffer_at_an_old_address_is_bound_anew)
{
  OclBuffer *old = source_new (0), *source;

  replay_from (old);
  assert_scaled (output, 0);
  ocl_buffer_unref (old);
  for (guint i = 0; (source = source_new (7)) != old; i++) {
    ck_assert_uint_lt (i, 1000);
    ocl_buffer_unref (source);
  }
  replay_from (source);
  ocl_buffer_unref (source);
  assert_scaled (output, 7);
}
END_TEST

START_TEST (a_binding_is_held_until_the_finish_and_no_longer)
{
  OclBuffer *source = source_new (5);

  replay_from (source);
  ocl_buffer_unref (source);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 2 * BYTES);
  assert_scaled (output, 5);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, BYTES);
}
END_TEST

START_TEST (a_missing_binding_is_refused)
{
  g_autoptr (OclBuffer) source = source_new (0);

  replay_from (NULL);
  assert_refused ("The commands of 'scaling' were not replayed: binding 0 is unset");
  replay (OCL_BIND_BUFFER (source, 0), OCL_BIND_MEMORY (NULL, sizeof (output)));
  assert_refused ("binding 1 is unset");
  ocl_stream_replay (stream, list, NULL, 0);
  assert_refused ("it takes 2 bindings and got 0");
  ocl_stream_replay (stream, NULL, NULL, 0);
  assert_refused ("it is unset");
}
END_TEST

START_TEST (a_short_binding_is_refused)
{
  g_autoptr (OclBuffer) small = counting_buffer_new (ocl_stream_get_account (stream), 0, BYTES - 1);
  g_autoptr (OclBuffer) source = source_new (0);

  replay_from (small);
  assert_refused ("binding 0 is too small: 'counting' has 267 bytes, and 268 are needed");
  replay (OCL_BIND_BUFFER (source, BYTES + 1), OCL_BIND_MEMORY (output, sizeof (output)));
  assert_refused ("has 268 bytes, and 269 are needed");
  replay (OCL_BIND_BUFFER (source, 0), OCL_BIND_MEMORY (output, sizeof (output) - 1));
  assert_refused ("binding 1 is too small: it has 535 bytes, and 536 are needed");
}
END_TEST

START_TEST (a_released_binding_is_refused)
{
  g_autoptr (OclBufferPool) pool =
      ocl_buffer_pool_new (ocl_stream_get_account (stream), "pooled", BYTES);
  OclBuffer *pooled = ocl_buffer_pool_acquire (pool, NULL), *freed = source_new (0);

  ocl_buffer_unref (pooled);
  ocl_buffer_unref (freed);
  replay_from (freed);
  assert_refused ("binding 0 has been released");
  replay_from (pooled);
  assert_refused ("binding 0 has been released");
}
END_TEST

START_TEST (another_context_is_refused)
{
  g_autoptr (OclContext) other = test_context_new (NULL);
  g_autoptr (OclStream) theirs = ocl_stream_new (other, "other", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclBuffer) source = counting_buffer_new (ocl_stream_get_account (theirs), 0, BYTES);
  g_autoptr (GError) error = NULL;

  replay_from (source);
  assert_refused ("binding 0 is 'counting', of another context");
  ocl_stream_replay (theirs, list, NULL, 0);
  ck_assert (!ocl_stream_finish (theirs, &error));
  ck_assert_error_says (error, "it belongs to another context");
}
END_TEST

START_TEST (a_bound_transfer_reaches_from_its_offset)
{
  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclBuffer) from = source_new (0);
  g_autoptr (OclBuffer) to = source_new (0);
  g_autoptr (OclBuffer) long_enough = counting_buffer_new (account, 40, 12);
  g_autoptr (OclBuffer) too_short = counting_buffer_new (account, 0, 11);
  gint32 copied = 0;

  ocl_stream_begin_recording (stream, "copy", &OCL_BIND_BUFFER (from, 0), 1);
  ocl_stream_copy (stream, to, 0, from, 8, 4);
  ocl_stream_read (stream, to, 0, &copied, 4);
  g_autoptr (OclCommandList) copy = ocl_stream_end_recording (stream, NULL);

  ocl_stream_replay (stream, copy, &OCL_BIND_BUFFER (too_short, 0), 1);
  assert_refused ("has 11 bytes, and 12 are needed");
  ocl_stream_replay (stream, copy, &OCL_BIND_BUFFER (long_enough, 0), 1);
  ck_assert (ocl_stream_finish (stream, NULL));
  ck_assert_int_eq (copied, 42);
}
END_TEST

START_TEST (a_recording_reports_its_first_failure_and_spares_the_stream)
{
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &scale_desc, NULL);
  g_autoptr (OclBuffer) source = source_new (3);
  g_autoptr (GError) error = NULL;

  replay_from (source);
  ocl_stream_begin_recording (stream, "faulty", NULL, 0);
  ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (source, BYTES + 1),
      OCL_BUFFER (source, BYTES), OCL_INT (COUNT), OCL_FLOAT (2));
  ocl_stream_read (stream, NULL, 0, output, 4);
  ck_assert_ptr_null (ocl_stream_end_recording (stream, &error));
  ck_assert_error_says (error, "argument 'input' is too small");
  assert_scaled (output, 3);

  g_clear_error (&error);
  ocl_stream_begin_recording (stream, "nested", NULL, 0);
  replay_from (source);
  ck_assert_ptr_null (ocl_stream_end_recording (stream, &error));
  ck_assert_error_says (error, "A recording cannot contain a replay");
}
END_TEST

START_TEST (the_profile_has_the_recorded_labels)
{
  g_autoptr (OclBuffer) source = source_new (0);

  for (guint i = 0; i < 3; i++)
    replay_from (source);
  assert_scaled (output, 0);

  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
  ck_assert_uint_eq (profile->len, 4);
  for (guint i = 0; i < profile->len; i++) {
    const OclProfileEntry *entry = &g_array_index (profile, OclProfileEntry, i);
    ck_assert_str_eq (entry->label, i < 2 ? "twice" : "thrice");
    ck_assert_str_eq (entry->kernel, i % 2 == 0 ? "scale_reversed" : "read");
    ck_assert_uint_eq (entry->count, 3);
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("replay");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, each_replay_uses_its_own_bindings);
  tcase_add_test (cases, a_buffer_at_an_old_address_is_bound_anew);
  tcase_add_test (cases, a_binding_is_held_until_the_finish_and_no_longer);
  tcase_add_test (cases, a_missing_binding_is_refused);
  tcase_add_test (cases, a_short_binding_is_refused);
  tcase_add_test (cases, a_released_binding_is_refused);
  tcase_add_test (cases, another_context_is_refused);
  tcase_add_test (cases, a_bound_transfer_reaches_from_its_offset);
  tcase_add_test (cases, a_recording_reports_its_first_failure_and_spares_the_stream);
  tcase_add_test (cases, the_profile_has_the_recorded_labels);
  return test_run ("replay", cases);
}
