/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A child that is forked while the engine is in use gets an error or `native`, and never hangs. */
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "tests/ocl/runtime/job.h"
#include "tests/support/suite.h"

#define N_FORKS 20

/* Far more than a child needs; it only ends one that hangs. */
#define PATIENCE 60

static gint stopping;

/* Takes the engine's locks and keeps its threads busy, over and over. */
static gpointer
keep_busy (gpointer data)
{
  while (!g_atomic_int_get (&stopping)) {
    g_autoptr (OclContext) context = ocl_context_acquire ("auto", NULL);

    job_run (context, NULL);
  }
  return NULL;
}

static gboolean
run_child (OclContext *inherited)
{
  gboolean had_opencl = ocl_context_get_device (inherited)->kind != OCL_DEVICE_NATIVE;
  g_autoptr (GError) error = NULL;

  if (job_run (inherited, NULL))
    return FALSE;
  if (had_opencl &&
      (ocl_context_acquire ("opencl-cpu", &error) != NULL ||
          strstr (error->message, "forked") == NULL))
    return FALSE;

  g_unsetenv ("GST_OCLVISION_DEVICE");
  gboolean runs = job_run_with_recovery (&inherited, "auto", NULL);
  ocl_context_unref (inherited);
#ifdef HAVE_NATIVE
  return runs;
#else
  return !runs;
#endif
}

START_TEST (a_forked_child_does_not_hang)
{
  g_autoptr (OclContext) context = ocl_context_acquire ("auto", NULL);

  ck_assert (job_run (context, NULL));
  GThread *thread = g_thread_new (NULL, keep_busy, NULL);
  for (guint i = 0; i < N_FORKS; i++) {
    gint status = -1;
    pid_t child = fork ();

    if (child == 0) {
      signal (SIGALRM, SIG_DFL);
      alarm (PATIENCE);
      _exit (run_child (context) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    waitpid (child, &status, 0);
    ck_assert_int_eq (status, 0);
  }
  g_atomic_int_set (&stopping, TRUE);
  g_thread_join (thread);
  ck_assert (job_run (context, NULL));
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("fork");

  tcase_add_test (cases, a_forked_child_does_not_hang);
  return test_run ("fork", cases);
}
