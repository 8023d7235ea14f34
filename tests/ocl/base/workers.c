/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pool of compute threads. */
#include "ocl/base/workers.h"
#include "tests/support/suite.h"

#define N_THREADS 5
#define MAX_ITEMS 700

static void
count_visits (gconstpointer data, guint64 first, guint64 end)
{
  for (guint64 i = first; i < end; i++)
    ((guint *) data)[i]++;
}

/* Returns how many items were not visited exactly once. */
static gpointer
run_many_jobs (gpointer unused)
{
  OclWorkers *workers = ocl_workers_acquire (N_THREADS);
  guint wrong = 0;

  for (guint count = 0; count < MAX_ITEMS; count += 1 + count / 16) {
    guint visits[MAX_ITEMS] = { 0 };

    ocl_workers_run (workers, count_visits, visits, count);
    for (guint i = 0; i < MAX_ITEMS; i++)
      wrong += visits[i] != (i < count);
  }
  ocl_workers_release (workers);
  return GUINT_TO_POINTER (wrong);
}

START_TEST (each_item_runs_once_whatever_the_number_of_callers)
{
  GThread *callers[20];

  ck_assert_ptr_null (run_many_jobs (NULL));
  for (guint i = 0; i < G_N_ELEMENTS (callers); i++)
    callers[i] = g_thread_new (NULL, run_many_jobs, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (callers); i++)
    ck_assert_ptr_null (g_thread_join (callers[i]));
}
END_TEST

static gint arrived;

/* Returns only once every thread is in here, which takes all the workers. */
static void
meet (gconstpointer data, guint64 first, guint64 end)
{
  g_atomic_int_inc (&arrived);
  while (g_atomic_int_get (&arrived) < N_THREADS)
    g_usleep (100);
}

static guint
count_workers (gboolean only_sleeping)
{
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);
  guint count = 0;

  for (const gchar *task; (task = g_dir_read_name (tasks)) != NULL;) {
    g_autofree gchar *path = g_build_filename ("/proc/self/task", task, "stat", NULL);
    g_autofree gchar *status = NULL;

    if (g_file_get_contents (path, &status, NULL, NULL))
      count += strstr (status, only_sleeping ? "(oclvision-cpu) S" : "(oclvision-cpu)") != NULL;
  }
  return count;
}

static gboolean
workers_fall_asleep (void)
{
  for (guint tries = 0; tries < 20000; tries++) {
    if (count_workers (TRUE) == N_THREADS - 1)
      return TRUE;
    g_usleep (1000);
  }
  return FALSE;
}

START_TEST (shared_workers_sleep_when_idle_and_wake_for_a_job)
{
  OclWorkers *first = ocl_workers_acquire (N_THREADS);
  OclWorkers *second = ocl_workers_acquire (N_THREADS);

  ck_assert (workers_fall_asleep ());
  ocl_workers_run (second, meet, NULL, N_THREADS);
  ck_assert_int_eq (arrived, N_THREADS);
  ck_assert (workers_fall_asleep ());
  ck_assert_uint_eq (count_workers (FALSE), N_THREADS - 1);
  ocl_workers_release (second);
  ocl_workers_release (first);
}
END_TEST

START_TEST (a_copy_reaches_every_byte_and_no_further)
{
  const gsize size = 1000003;
  OclWorkers *workers = ocl_workers_acquire (N_THREADS);
  g_autofree gfloat *from = test_random_floats (1, size / sizeof (gfloat) + 1, 1, 2);
  g_autofree guint8 *to = memset (g_malloc (size + 1), 7, size + 1);

  ocl_workers_copy (workers, to, from, size);
  ck_assert_mem_eq (to, from, size);
  ck_assert_uint_eq (to[size], 7);
  ocl_workers_release (workers);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("workers");

  tcase_add_test (cases, shared_workers_sleep_when_idle_and_wake_for_a_job);
  tcase_add_test (cases, each_item_runs_once_whatever_the_number_of_callers);
  tcase_add_test (cases, a_copy_reaches_every_byte_and_no_further);
  return test_run ("workers", cases);
}
