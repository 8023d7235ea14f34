/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Accounts, the budget, spilling, pools and shared objects. */
#include "tests/support/suite.h"

#define KIB ((gsize) 1024)

static OclContext *context;
static OclAccount *account;

static void
set_up (void)
{
  context = test_context_new ("max-allocation=1048576");
  account = ocl_account_new (context, "camera");
}

static void
tear_down (void)
{
  g_clear_pointer (&account, ocl_account_unref);
  g_clear_pointer (&context, ocl_context_unref);
}

static OclBuffer *
allocate (const gchar *label, gsize size)
{
  g_autoptr (GError) error = NULL;
  OclBuffer *buffer = ocl_buffer_new (account, label, size, NULL, &error);

  ck_assert_no_error (error);
  return buffer;
}

START_TEST (memory_is_counted_by_owner)
{
  g_autoptr (OclAccount) other = ocl_account_new (context, "weights");
  g_autoptr (OclBuffer) theirs = ocl_buffer_new (other, "conv1", 300, NULL, NULL);
  OclBuffer *ours = allocate ("pyramid", 1000);
  g_autofree gchar *text = ocl_context_describe_usage (context);

  ck_assert_uint_eq (ocl_buffer_get_size (theirs), 300);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 1300);
  ck_assert_str_eq (text,
      "camera: 1000 bytes on the device, 0 spilled\n"
      "weights: 300 bytes on the device, 0 spilled\n");
  ocl_buffer_unref (ours);
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, 0);
  ck_assert_uint_eq (ocl_account_get_usage (account).allocations, 1);
}
END_TEST

START_TEST (the_smallest_limit_holds)
{
  /* Far less than any host has free, so the device's size alone sets the headroom. */
  g_autoptr (OclContext) small = test_context_new ("global-memory=1000000");
  const guint64 whole = 900000; /* a tenth is left to the driver */
  const gint first = 0, second = 0;

  ck_assert_uint_eq (ocl_context_get_headroom (small), whole);
  ocl_context_request_limit (small, &first, 5000);
  ocl_context_request_limit (small, &second, 3000);
  ck_assert_uint_eq (ocl_context_get_headroom (small), 3000);
  ocl_context_request_limit (small, &second, 0);
  ck_assert_uint_eq (ocl_context_get_headroom (small), 5000);
  ocl_context_request_limit (small, &first, 0);
  ck_assert_uint_eq (ocl_context_get_headroom (small), whole);
}
END_TEST

START_TEST (over_the_limit_buffers_spill_with_one_warning)
{
  const gchar text[] = "kept";
  gchar back[sizeof (text)];

  ocl_context_request_limit (context, account, 10000);
  g_autoptr (OclBuffer) fits = allocate ("fits", 8000);
  g_autoptr (OclBuffer) first = allocate ("first", 4000);
  g_autoptr (OclBuffer) second = allocate ("second", 3000);
  g_autofree gchar *warning = ocl_context_pop_warning (context);

  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, ocl_buffer_get_size (fits));
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_spilled,
      ocl_buffer_get_size (first) + ocl_buffer_get_size (second));
  ck_assert_ptr_nonnull (strstr (warning, "12000 bytes are needed and 10000 are available"));
  ck_assert_ptr_nonnull (strstr (warning, "speed may drop"));
  ck_assert_ptr_null (ocl_context_pop_warning (context));
  ck_assert (ocl_buffer_write (first, 7, text, sizeof (text), NULL));
  ck_assert (ocl_buffer_read (first, 7, back, sizeof (back), NULL));
  ck_assert_str_eq (back, text);
}
END_TEST

START_TEST (idle_buffers_go_before_anything_spills)
{
  g_autoptr (OclBufferPool) pool = ocl_buffer_pool_new (account, "frame", 6000);

  ocl_context_request_limit (context, account, 10000);
  ocl_buffer_unref (ocl_buffer_pool_acquire (pool, NULL));
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, 6000);

  g_autoptr (OclBuffer) buffer = allocate ("large", 9000);
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, ocl_buffer_get_size (buffer));
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}
END_TEST

START_TEST (a_buffer_past_the_largest_allocation_is_refused)
{
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_buffer_new (account, "fc6", 1024 * KIB + 1, NULL, &error));
  ck_assert_error_says (error, "'fc6' of camera needs 1048577 bytes in one piece");
}
END_TEST

START_TEST (a_pool_reuses_its_buffers_and_lets_them_outlive_it)
{
  OclBufferPool *pool = ocl_buffer_pool_new (account, "frame", KIB);

  for (guint i = 0; i < 10; i++)
    ocl_buffer_unref (ocl_buffer_pool_acquire (pool, NULL));
  OclBuffer *held = ocl_buffer_pool_acquire (pool, NULL);
  ocl_buffer_unref (ocl_buffer_pool_acquire (pool, NULL));
  ck_assert_uint_eq (ocl_account_get_usage (account).allocations, 2);

  ocl_buffer_pool_free (pool);
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, KIB);
  ocl_buffer_unref (held);
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_in_use, 0);
}
END_TEST

START_TEST (host_blocks_outlive_their_pool_and_context)
{
  OclHostPool *pool = ocl_host_pool_new (context, KIB);
  OclHostBlock *block = ocl_host_pool_acquire (pool, NULL);
  gpointer address = block->data;

  ocl_host_block_unref (block);
  block = ocl_host_pool_acquire (pool, NULL);
  ck_assert_ptr_eq (block->data, address);
  ck_assert_uint_eq ((guintptr) address % 64, 0);

  memcpy (block->data, "results", 8);
  g_autoptr (GBytes) bytes = ocl_host_block_to_bytes (block, 2, 6);
  ocl_host_block_unref (block);
  ocl_host_pool_free (pool);
  tear_down ();
  ck_assert_str_eq (g_bytes_get_data (bytes, NULL), "sults");
}
END_TEST

START_TEST (more_than_the_host_has_is_an_error)
{
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_host_try_malloc ((guint64) 1 << 50, "the weights", &error));
  ck_assert_int_eq (error->code, OCL_ERROR_NO_MEMORY);
  ck_assert_error_says (error, "no room for the weights: 1125899906842624 bytes are needed");
}
END_TEST

START_TEST (two_claims_cannot_count_on_the_same_memory)
{
  guint64 most = ocl_host_get_room () / 4 * 3;

  ck_assert (ocl_host_claim (most, "one model", NULL));
  ck_assert (!ocl_host_claim (most, "another", NULL));
  ocl_host_settle (most);
  ck_assert (ocl_host_claim (most, "another", NULL));
  ocl_host_settle (most);
}
END_TEST

static gint n_created, n_destroyed;

static gpointer
create_object (OclContext *owner, gpointer text, GError **error)
{
  if (text == NULL) {
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_FORMAT, "bad model");
    return NULL;
  }
  g_atomic_int_inc (&n_created);
  g_usleep (2000);
  return g_strdup (text);
}

static void
destroy_object (gpointer object)
{
  g_atomic_int_inc (&n_destroyed);
  g_free (object);
}

static gpointer
acquire_object (gpointer text)
{
  return ocl_shared_acquire (context, "model", create_object, destroy_object, text, NULL);
}

START_TEST (threads_share_one_object_until_the_last_lets_go)
{
  GThread *threads[8];
  OclShared *shares[G_N_ELEMENTS (threads)];

  ck_assert_ptr_null (acquire_object (NULL));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, acquire_object, (gpointer) "weights");
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    shares[i] = g_thread_join (threads[i]);
  ck_assert_int_eq (n_created, 1);

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++) {
    ck_assert_int_eq (n_destroyed, 0);
    ck_assert_str_eq (ocl_shared_get (shares[i]), "weights");
    ocl_shared_release (shares[i]);
  }
  ck_assert_int_eq (n_destroyed, 1);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("memory");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, memory_is_counted_by_owner);
  tcase_add_test (cases, the_smallest_limit_holds);
  tcase_add_test (cases, over_the_limit_buffers_spill_with_one_warning);
  tcase_add_test (cases, idle_buffers_go_before_anything_spills);
  tcase_add_test (cases, a_buffer_past_the_largest_allocation_is_refused);
  tcase_add_test (cases, a_pool_reuses_its_buffers_and_lets_them_outlive_it);
  tcase_add_test (cases, host_blocks_outlive_their_pool_and_context);
  tcase_add_test (cases, more_than_the_host_has_is_an_error);
  tcase_add_test (cases, two_claims_cannot_count_on_the_same_memory);
  tcase_add_test (cases, threads_share_one_object_until_the_last_lets_go);
  return test_run ("memory", cases);
}
