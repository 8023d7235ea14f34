/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams, transfers and checked launches. */
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#define COUNT 1001

static const OclKernelDesc scale_desc = { .program = "runtime/service", .name = "scale_reversed" };

static OclContext *context;
static OclStream *stream;
static OclKernel *kernel;
static OclBuffer *source, *target;
static gint32 input[COUNT];

static void
set_up (void)
{
  g_autoptr (GError) error = NULL;

  for (gint i = 0; i < COUNT; i++)
    input[i] = 3 * i - 7;
  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_PROFILE, &error);
  ck_assert_no_error (error);
  kernel = ocl_kernel_new (context, &scale_desc, &error);
  ck_assert_no_error (error);
  source =
      ocl_buffer_new (ocl_stream_get_account (stream), "source", sizeof (input), input, &error);
  ck_assert_no_error (error);
  target = ocl_buffer_new (ocl_stream_get_account (stream), "target", sizeof (input), NULL, &error);
  ck_assert_no_error (error);
}

static void
tear_down (void)
{
  g_clear_pointer (&source, ocl_buffer_unref);
  g_clear_pointer (&target, ocl_buffer_unref);
  g_clear_pointer (&kernel, ocl_kernel_free);
  g_clear_pointer (&stream, ocl_stream_free);
  g_clear_pointer (&context, ocl_context_unref);
}

static void
launch_scale (OclBuffer *from, gsize bytes)
{
  ocl_launch (stream, kernel, OCL_RANGE (COUNT), OCL_BUFFER (from, bytes),
      OCL_BUFFER (target, sizeof (input)), OCL_INT (COUNT), OCL_FLOAT (2));
}

static void
assert_scaled (void)
{
  g_autoptr (GError) error = NULL;
  gfloat output[COUNT];

  ocl_stream_read (stream, target, 0, output, sizeof (output));
  ocl_stream_finish (stream, &error);
  ck_assert_no_error (error);
  for (gint i = 0; i < COUNT; i++)
    ck_assert_float_eq (output[i], 2.0f * (gfloat) input[COUNT - 1 - i]);
}

/* The stream reports @text, and works again afterwards. */
static void
assert_refused (const gchar *text)
{
  g_autoptr (GError) error = NULL;

  ck_assert (!ocl_stream_finish (stream, &error));
  ck_assert_int_eq (error->code, OCL_ERROR_INVALID_LAUNCH);
  ck_assert_error_says (error, text);
  launch_scale (source, sizeof (input));
  assert_scaled ();
}

START_TEST (a_launch_computes_every_item)
{
  launch_scale (source, sizeof (input));
  assert_scaled ();
}
END_TEST

START_TEST (a_new_buffer_holds_zeros)
{
  static const gsize sizes[] = { 1, 63, 64, 65, 1024, 300 * 1024 + 7 };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autofree guint8 *content = memset (g_malloc (sizes[i]), 0xff, sizes[i]);
    g_autofree guint8 *zeros = g_malloc0 (sizes[i]);
    OclAccount *account = ocl_stream_get_account (stream);

    /* Leave dirty memory behind for the allocator to hand out again. */
    ocl_buffer_unref (ocl_buffer_new (account, "dirty", sizes[i], content, NULL));
    g_autoptr (OclBuffer) buffer = ocl_buffer_new (account, "clean", sizes[i], NULL, NULL);
    ck_assert (ocl_buffer_read (buffer, 0, content, sizes[i], NULL));
    ck_assert_mem_eq (content, zeros, sizes[i]);
  }
}
END_TEST

START_TEST (transfers_honour_offsets)
{
  const gint32 patch[] = { 11, 12 };
  const gint32 expected[] = { input[0], 11, 12, input[3] };
  gint32 output[G_N_ELEMENTS (expected)] = { 0 };

  ocl_stream_write (stream, source, sizeof (gint32), patch, sizeof (patch));
  ocl_stream_copy (stream, target, 8, source, 0, sizeof (output));
  ocl_stream_read (stream, target, 8, output, sizeof (output));
  ck_assert (ocl_stream_finish (stream, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (output); i++)
    ck_assert_int_eq (output[i], expected[i]);
}
END_TEST

START_TEST (an_unset_buffer_is_refused)
{
  launch_scale (NULL, 4);
  assert_refused ("Kernel 'scale_reversed' was not launched: argument 'input' is unset");
}
END_TEST

START_TEST (a_small_buffer_is_refused)
{
  launch_scale (source, sizeof (input) + 1);
  assert_refused ("argument 'input' is too small: 'source' has 4004 bytes, and 4005 are needed");
  ocl_stream_write (stream, source, 4001, input, 4);
  assert_refused ("target of a write is too small");
}
END_TEST

START_TEST (a_released_buffer_is_refused)
{
  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclBufferPool) pool = ocl_buffer_pool_new (account, "pooled", sizeof (input));
  OclBuffer *pooled = ocl_buffer_pool_acquire (pool, NULL);
  OclBuffer *freed = ocl_buffer_new (account, "freed", sizeof (input), NULL, NULL);

  ocl_buffer_unref (pooled);
  ocl_buffer_unref (freed);
  launch_scale (freed, 4);
  assert_refused ("argument 'input' has been released");
  launch_scale (pooled, 4);
  assert_refused ("argument 'input' has been released");
}
END_TEST

START_TEST (a_foreign_buffer_is_refused)
{
  g_autoptr (OclContext) other = test_context_new (NULL);
  g_autoptr (OclAccount) account = ocl_account_new (other, "other");
  g_autoptr (OclBuffer) buffer = ocl_buffer_new (account, "theirs", sizeof (input), NULL, NULL);

  launch_scale (buffer, 4);
  assert_refused ("argument 'input' is 'theirs', of another context");
}
END_TEST

START_TEST (wrong_arguments_are_refused)
{
  ocl_launch (stream, kernel, OCL_RANGE (1), OCL_BUFFER (source, 4));
  assert_refused ("it takes 4 arguments and got 1");
  ocl_launch (stream, kernel, OCL_RANGE (1), OCL_BUFFER (source, 4), OCL_BUFFER (target, 4),
      OCL_INT (1), OCL_INT (2));
  assert_refused ("argument 'gain' must be a float, not an int");
}
END_TEST

START_TEST (commands_after_a_failure_are_dropped)
{
  gint32 first = 5;

  launch_scale (NULL, 4);
  ocl_stream_write (stream, source, 0, &first, sizeof (first));
  assert_refused ("is unset");
}
END_TEST

START_TEST (a_queued_buffer_outlives_its_owner)
{
  launch_scale (source, sizeof (input));
  g_clear_pointer (&source, ocl_buffer_unref);
  assert_scaled ();
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, sizeof (input));
}
END_TEST

START_TEST (an_unknown_kernel_is_named)
{
  const OclKernelDesc desc = { .program = "runtime/service", .name = "missing" };
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_kernel_new (context, &desc, &error));
  ck_assert_error_says (error, "no kernel 'missing' in runtime/service");
}
END_TEST

START_TEST (the_profile_groups_by_label_and_kernel)
{
  ocl_stream_set_label (stream, "first");
  launch_scale (source, sizeof (input));
  launch_scale (source, sizeof (input));
  ocl_stream_set_label (stream, "second");
  assert_scaled ();

  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);
  const OclProfileEntry *entries = (const OclProfileEntry *) profile->data;
  ck_assert_uint_eq (profile->len, 2);
  ck_assert_str_eq (entries[0].label, "first");
  ck_assert_str_eq (entries[0].kernel, "scale_reversed");
  ck_assert_uint_eq (entries[0].count, 2);
  ck_assert_uint_gt (entries[0].nanoseconds, 0);
  ck_assert_str_eq (entries[1].label, "second");
  ck_assert_str_eq (entries[1].kernel, "read");
}
END_TEST

/* CUDA takes at most 65535 along y at once. The kernel copies a grey picture of one column. */
START_TEST (a_range_may_be_many_groups_high)
{
  const gint height = test_wants_small_sizes () ? 70 : 70000;
  g_autoptr (OclKernel) copy = ocl_kernel_new (context,
      &(OclKernelDesc){ "image/thumbnail", "image_thumbnail", .group = { 1, 1, 1 } }, NULL);
  g_autoptr (TestFrame) picture =
      test_frame_new_random (&(TestFrameParams){ TEST_FORMAT_GRAY8, 1, height }, 1);
  OclFrame frame = test_frame_upload (picture, stream);
  g_autoptr (OclBuffer) planes =
      ocl_buffer_new (ocl_stream_get_account (stream), "planes", 3 * (gsize) height, NULL, NULL);
  g_autofree guint8 *luma = g_malloc (height);

  ocl_launch (stream, copy, OCL_RANGE (1, height), OCL_BUFFER (frame.buffer, picture->size),
      OCL_STRUCT (frame.layout), OCL_BUFFER (planes, 3 * (gsize) height), OCL_INT (1),
      OCL_INT (height), OCL_INT (1));
  ocl_stream_read (stream, planes, 0, luma, height);
  ck_assert (ocl_stream_finish (stream, NULL));
  for (gint y = 0; y < height; y++) {
    if (luma[y] != test_frame_get_luma (picture, 0, y))
      ck_abort_msg ("row %d is wrong", y);
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("launch");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, a_launch_computes_every_item);
  tcase_add_test (cases, a_range_may_be_many_groups_high);
  tcase_add_test (cases, a_new_buffer_holds_zeros);
  tcase_add_test (cases, transfers_honour_offsets);
  tcase_add_test (cases, an_unset_buffer_is_refused);
  tcase_add_test (cases, a_small_buffer_is_refused);
  tcase_add_test (cases, a_released_buffer_is_refused);
  tcase_add_test (cases, a_foreign_buffer_is_refused);
  tcase_add_test (cases, wrong_arguments_are_refused);
  tcase_add_test (cases, commands_after_a_failure_are_dropped);
  tcase_add_test (cases, a_queued_buffer_outlives_its_owner);
  tcase_add_test (cases, an_unknown_kernel_is_named);
  tcase_add_test (cases, the_profile_groups_by_label_and_kernel);
  return test_run ("launch", cases);
}
