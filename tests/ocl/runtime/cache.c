/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program cache: whatever state it is in, it costs only time. */
#include <glib/gstdio.h>

#include "ocl/runtime/cache.h"
#include "tests/ocl/runtime/job.h"
#include "tests/support/driver.h"
#include "tests/support/suite.h"

static gchar *folder;

static void
set_up (void)
{
  folder = test_folder_new ();
  g_setenv ("GST_OCLVISION_CACHE", folder, TRUE);
}

static void
tear_down (void)
{
  test_folder_remove (folder);
  g_free (folder);
}

/* Runs a job in a new context, and says whether that took the compiler. */
static gboolean
run_compiles (const gchar *driver_version)
{
  test_driver_reset ();
  test_driver_pose_as_gpu (driver_version);

  g_autoptr (OclContext) context = ocl_context_new ("gpu", NULL, NULL);
  ck_assert (context != NULL && job_run (context, NULL));
  return test_driver_count_calls ("clCreateProgramWithSource") > 0;
}

static gchar *
get_only_entry (void)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  gchar *path = g_build_filename (folder, g_dir_read_name (dir), NULL);

  ck_assert_ptr_null (g_dir_read_name (dir));
  return path;
}

START_TEST (a_second_start_compiles_nothing_until_the_driver_changes)
{
  ck_assert (run_compiles ("1"));
  ck_assert (!run_compiles ("1"));
  ck_assert (run_compiles ("2"));
}
END_TEST

START_TEST (a_damaged_entry_is_replaced)
{
  ck_assert (run_compiles ("1"));

  g_autofree gchar *path = get_only_entry ();
  g_autofree gchar *entry = NULL;
  gsize size;
  ck_assert (g_file_get_contents (path, &entry, &size, NULL));

  const gsize lengths[] = { 0, size / 2, size };
  entry[size - 1] ^= 1;
  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++) {
    ck_assert (g_file_set_contents (path, entry, lengths[i], NULL));
    ck_assert (run_compiles ("1"));
  }
  ck_assert (!run_compiles ("1"));
}
END_TEST

START_TEST (an_entry_that_the_driver_refuses_is_replaced)
{
  ck_assert (run_compiles ("1"));

  g_autofree gchar *path = get_only_entry ();
  g_autofree gchar *key = g_path_get_basename (path);
  const gchar stale[256] = "a binary of an older driver";
  *strchr (key, '.') = '\0';
  ocl_cache_store (key, stale, sizeof (stale));

  ck_assert (run_compiles ("1"));
  ck_assert (!run_compiles ("1"));
}
END_TEST

START_TEST (an_unwritable_cache_is_no_error)
{
  /* A path through a file cannot be written, not even by root. */
  g_autofree gchar *file = g_build_filename (folder, "file", NULL);
  g_autofree gchar *below = g_build_filename (file, "cache", NULL);

  ck_assert (g_file_set_contents (file, "", 0, NULL));
  g_setenv ("GST_OCLVISION_CACHE", below, TRUE);
  ck_assert (run_compiles ("1"));
  ck_assert (run_compiles ("1"));
}
END_TEST

#define ENTRY_BYTES 100000

/* Returns how often it read back anything but one writer's whole entry. */
static gpointer
write_and_read (gpointer value)
{
  g_autofree guint8 *binary = memset (g_malloc (ENTRY_BYTES), GPOINTER_TO_INT (value), ENTRY_BYTES);
  guint torn = 0;

  for (guint i = 0; i < 10; i++) {
    ocl_cache_store ("key", binary, ENTRY_BYTES);

    g_autoptr (GBytes) entry = ocl_cache_load ("key");
    const guint8 *data = entry != NULL ? g_bytes_get_data (entry, NULL) : NULL;
    torn += data == NULL || g_bytes_get_size (entry) != ENTRY_BYTES ||
        memcmp (data, data + 1, ENTRY_BYTES - 1) != 0;
  }
  return GUINT_TO_POINTER (torn);
}

START_TEST (concurrent_writers_never_tear_an_entry)
{
  GThread *threads[4];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, write_and_read, GUINT_TO_POINTER (i));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    ck_assert_ptr_null (g_thread_join (threads[i]));
  g_free (get_only_entry ());
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("cache");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, a_second_start_compiles_nothing_until_the_driver_changes);
  tcase_add_test (cases, a_damaged_entry_is_replaced);
  tcase_add_test (cases, an_entry_that_the_driver_refuses_is_replaced);
  tcase_add_test (cases, an_unwritable_cache_is_no_error);
  tcase_add_test (cases, concurrent_writers_never_tear_an_entry);
  return test_run ("cache", cases);
}
