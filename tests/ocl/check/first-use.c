/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A program's first use, on a driver that is wrong, crashes or hangs in the checker. */
#include <glib/gstdio.h>

#include "config.h"
#include "ocl/check/picture.h"
#include "ocl/flow/flow.h"
#include "ocl/runtime/cache.h"
#include "tests/ocl/net/builder.h"
#include "tests/support/driver.h"
#include "tests/support/suite.h"

static const OclKernelDesc tuned = { "net/cpu/softmax.cpu", "softmax" };
static const OclKernelDesc portable = { "image/tensor", "frame_to_tensor" };

static gchar *folder;
static OclContext *context;

static void
set_in_folder (const gchar *variable, const gchar *name)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);

  g_setenv (variable, path, TRUE);
}

static void
set_up (void)
{
  folder = test_folder_new ();
  set_in_folder ("GST_OCLVISION_CACHE", "cache");
  set_in_folder ("OCLVISION_TEST_STARTS", "starts");
  g_setenv ("GST_OCLVISION_CHECKER", FAULTY_CHECKER, TRUE);
  g_unsetenv ("GST_OCLVISION_CHECKS");
  g_unsetenv ("GST_OCLVISION_CHECK_TIME");
  g_unsetenv ("GST_OCLVISION_DEVICE");
  g_unsetenv ("OCLVISION_TEST_FAULT");
  g_unsetenv ("OCLVISION_TEST_GPU");
  test_driver_reset ();
}

static void
tear_down (void)
{
  /* PoCL would compile everything once more for the cache. */
  g_setenv ("GST_OCLVISION_CACHE", "/dev/null/cache", TRUE);
  g_clear_pointer (&context, ocl_context_unref);
  test_folder_remove (folder);
  g_free (folder);
}

static void
spoil_in_checker (const OclKernelDesc *kernel, TestSpoil how)
{
  g_autofree gchar *script = g_strdup_printf ("%s %s %d", kernel->program, kernel->name, how);

  g_setenv ("OCLVISION_TEST_FAULT", script, TRUE);
}

static gsize
count_starts (void)
{
  GStatBuf file = { 0 };

  g_stat (g_getenv ("OCLVISION_TEST_STARTS"), &file);
  return (gsize) file.st_size;
}

/* As a new run of the application does. */
static void
reopen (const gchar *selector)
{
  g_autoptr (GError) error = NULL;

  g_clear_pointer (&context, ocl_context_unref);
  context = ocl_context_new (selector, NULL, &error);
  ck_assert_no_error (error);
}

static GError *
use (const OclKernelDesc *desc)
{
  GError *error = NULL;

  ocl_kernel_free (ocl_kernel_new (context, desc, &error));
  return error;
}

static void
assert_usable (const OclKernelDesc *desc)
{
  g_autoptr (GError) error = use (desc);

  ck_assert_no_error (error);
}

static void
assert_one_warning (const gchar *text)
{
  g_autofree gchar *warning = ocl_context_pop_warning (context);

  ck_assert_msg (warning != NULL && strstr (warning, text) != NULL, "got: %s", warning);
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}

START_TEST (a_verdict_lasts_until_the_driver_changes)
{
  g_setenv ("OCLVISION_TEST_GPU", "1", TRUE);
  test_driver_pose_as_gpu ("1");
  for (guint run = 0; run < 2; run++) {
    gsize starts = count_starts ();

    reopen ("gpu");
    ck_assert_int_eq (count_starts () > starts, run == 0);
    ck_assert_ptr_null (ocl_context_pop_warning (context));
  }

  /* The checker still poses as the old driver, so it is asked and cannot help. */
  test_driver_pose_as_gpu ("2");
  reopen ("gpu");
  assert_one_warning ("the checker does not find the device");
}
END_TEST

static const struct
{
  TestSpoil how;
  const gchar *says;
} faults[] = {
  { TEST_SPOIL_NAN, "net/cpu/softmax.cpu: it gave nan for element 0 of the output of softmax" },
  { TEST_SPOIL_CRASH, "the driver crashed while running kernel 'softmax' (Aborted)" },
  { TEST_SPOIL_HANG, "the driver had not finished running kernel 'softmax' after 3 s" },
};

START_TEST (a_tuned_program_that_fails_is_refused_from_then_on)
{
  gsize starts = 0;

  g_setenv ("GST_OCLVISION_CHECK_TIME", "3", TRUE);
  spoil_in_checker (&tuned, faults[_i].how);
  for (guint run = 0; run < 2; run++) {
    reopen ("opencl-cpu");

    g_autoptr (GError) error = use (&tuned);
    ck_assert (g_error_matches (error, OCL_ERROR, OCL_ERROR_REFUSED));
    assert_one_warning (faults[_i].says);
    ck_assert (run == 0 || count_starts () == starts);
    starts = count_starts ();
  }
}
END_TEST

/* Moves each cached verdict back in time. */
static void
pass_hours (gint64 hours)
{
  g_autoptr (GDir) dir = g_dir_open (g_getenv ("GST_OCLVISION_CACHE"), 0, NULL);
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter iter;

  for (const gchar *name; (name = g_dir_read_name (dir)) != NULL;)
    g_hash_table_add (keys, g_strndup (name, strcspn (name, ".")));
  g_hash_table_iter_init (&iter, keys);
  for (gpointer key; g_hash_table_iter_next (&iter, &key, NULL);) {
    g_autoptr (GBytes) bytes = ocl_cache_load (key);

    if (bytes == NULL || !g_ascii_isdigit (*(const gchar *) g_bytes_get_data (bytes, NULL)))
      continue;

    g_autofree gchar *text = g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
    gchar *rest;
    gint64 first = g_ascii_strtoll (text, &rest, 10), latest = g_ascii_strtoll (rest, &rest, 10);
    g_autofree gchar *older = g_strdup_printf ("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "%s",
        first - hours * 3600, latest - hours * 3600, rest);

    ocl_cache_store (key, older, strlen (older));
  }
}

START_TEST (a_failure_is_checked_again_ever_more_rarely)
{
  static const struct
  {
    gint hours;
    gboolean is_faulty, is_checked, is_usable;
  } runs[] = {
    { 0, TRUE, TRUE, FALSE },
    { 5, TRUE, TRUE, FALSE },
    { 4, FALSE, FALSE, FALSE },
    { 2, FALSE, TRUE, TRUE },
    { 1000, FALSE, FALSE, TRUE },
  };

  reopen ("opencl-cpu");
  for (guint i = 0; i < G_N_ELEMENTS (runs); i++) {
    gsize starts = count_starts ();

    g_unsetenv ("OCLVISION_TEST_FAULT");
    if (runs[i].is_faulty)
      spoil_in_checker (&tuned, TEST_SPOIL_CRASH);
    pass_hours (runs[i].hours);
    reopen ("opencl-cpu");

    g_autoptr (GError) error = use (&tuned);
    ck_assert_int_eq (error == NULL, runs[i].is_usable);
    ck_assert_int_eq (count_starts () > starts, runs[i].is_checked);
  }
}
END_TEST

static OclGraph *
build_classifier (void)
{
  OclGraph *graph = build_graph (SHAPE (1, 40, 3, 3));
  const OclWindow window = { { 3, 3 }, { 1, 1 }, { 1, 1 } };
  OclTensor *pooled =
      NODE (graph, INPUTS (ocl_graph_get_input (graph, 0)), OCL_OP_POOL, .pool = { window });

  NODE (graph, INPUTS (pooled), OCL_OP_SOFTMAX, .softmax = { 1 });
  return graph;
}

START_TEST (a_net_keeps_its_other_tuned_methods)
{
  g_autoptr (GError) failure = NULL;

  spoil_in_checker (&tuned, TEST_SPOIL_EXCESS);
  reopen ("opencl-cpu");

  OclGraph *graph = build_classifier ();
  ocl_graph_add_output (graph, "scores", graph->tensors->pdata[graph->tensors->len - 1], NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclNet) first = ocl_net_new (context, graph, &(OclNetParams){ "test" }, NULL);
  ck_assert_ptr_null (ocl_net_runner_new (first, stream, &(OclNetRunnerParams){ 0 }, &failure));
  g_autoptr (OclContext) next = ocl_context_recover (context, "opencl-cpu", failure, NULL);
  ck_assert_ptr_eq (next, context);

  g_autoptr (OclNet) net = check_graph (context, build_classifier (), (TestRun){ 0 });
  ck_assert_uint_eq (count_methods (net, "portable softmax"), 1);
  ck_assert_uint_eq (count_methods (net, "cpu pool"), 1);
  assert_one_warning ("Portable kernels");
}
END_TEST

static gdouble
paint_stripes (gdouble x, gdouble y, guint c, gconstpointer shift)
{
  return ((gint) (x + y) + GPOINTER_TO_INT (shift)) % 16 * 15;
}

static gboolean
match_two_frames (OclStream *stream, GError **error)
{
  const OclFlowParams params = { .width = 40, .height = 24, .grid_size = 4 };
  g_autoptr (OclFlow) flow = ocl_flow_new (stream, &params, error);
  gboolean works = flow != NULL;

  for (gint i = 0; works && i < 2; i++) {
    g_auto (OclFlowResult) result = { 0 };
    OclFrame frame;
    G_GNUC_UNUSED g_autoptr (OclBuffer) pixels = ocl_check_paint (stream, &frame, OCL_PICTURE_NV12,
        params.width, params.height, paint_stripes, GINT_TO_POINTER (i), NULL);

    works = ocl_flow_process (flow, &frame, &result, error);
    ck_assert_int_eq (result.status == OCL_FLOW_STATUS_OK, works && i == 1);
  }
  return works;
}

/* Recovers as an element does. */
static void
run_flow (void)
{
  for (;;) {
    g_autoptr (GError) failure = NULL;
    g_autoptr (GError) error = NULL;
    g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);

    if (match_two_frames (stream, &failure))
      return;

    g_autoptr (OclContext) next = ocl_context_recover (context, "opencl-cpu", failure, &error);
    ck_assert_no_error (error);
    ck_assert_ptr_eq (next, context);
  }
}

/* The check of flow/motion.cpu uses the pyramid's program too. */
START_TEST (a_fault_is_laid_at_the_right_door)
{
  spoil_in_checker (&(OclKernelDesc){ "image/pyramid.cpu", "pyramid_step" },
      _i == 0 ? TEST_SPOIL_LOST : TEST_SPOIL_CRASH);
  reopen ("opencl-cpu");
  assert_usable (&(OclKernelDesc){ "flow/motion.cpu", "flow_refine" });
  run_flow ();
  ck_assert_uint_eq (ocl_context_count_refusals (context), 1);
  assert_one_warning ("image/pyramid.cpu");
}
END_TEST

START_TEST (flow_that_is_not_finite_is_a_failure)
{
  g_setenv ("GST_OCLVISION_CHECKS", "off", TRUE);
  test_driver_spoil_kernel ("flow/motion.cpu", "flow_output", TEST_SPOIL_NAN);
  reopen ("opencl-cpu");
  run_flow ();
  assert_one_warning ("flow/motion.cpu: it gave results that are not finite");
}
END_TEST

START_TEST (a_portable_program_that_fails_ends_the_device)
{
  g_autoptr (GError) error = NULL;

  g_setenv ("OCLVISION_TEST_GPU", "1", TRUE);
  test_driver_pose_as_gpu ("1");
  spoil_in_checker (&portable, TEST_SPOIL_LOST);
  reopen ("auto");

  g_autoptr (GError) failure = use (&portable);
  ck_assert_ptr_null (ocl_context_recover (context, "gpu", failure, &error));
  ck_assert_error_says (error, "Device 'Mock GPU' cannot be trusted with image/tensor: it gave");
  ck_assert_uint_eq (test_driver_count_calls ("clCreateContext"), 1);

#ifdef HAVE_NATIVE
  g_autoptr (OclContext) gpu = context;
  context = ocl_context_recover (gpu, "auto", failure, NULL);
  assert_one_warning ("Using 'native CPU");
#endif
}
END_TEST

START_TEST (a_checker_that_is_killed_or_missing_gives_no_verdict)
{
  if (_i == 0)
    spoil_in_checker (&tuned, TEST_SPOIL_KILL);
  else
    set_in_folder ("GST_OCLVISION_CHECKER", "absent");
  reopen ("opencl-cpu");
  assert_usable (&tuned);
  assert_one_warning (_i == 0 ? "ended from outside" : "did not start");

  g_setenv ("GST_OCLVISION_CHECKER", FAULTY_CHECKER, TRUE);
  spoil_in_checker (&tuned, TEST_SPOIL_LOST);
  reopen ("opencl-cpu");
  g_autoptr (GError) error = use (&tuned);
  ck_assert_error_says (error, "cannot be trusted");
}
END_TEST

START_TEST (programs_are_checked_without_a_cache)
{
  g_setenv ("GST_OCLVISION_CACHE", "/dev/null/cache", TRUE);
  spoil_in_checker (&tuned, TEST_SPOIL_LOST);
  reopen ("opencl-cpu");
  g_autoptr (GError) error = use (&tuned);
  ck_assert_error_says (error, "cannot be trusted");
}
END_TEST

static gpointer
use_on_own_context (gpointer data)
{
  g_autoptr (OclContext) own = data;

  ocl_kernel_free (ocl_kernel_new (own, &tuned, NULL));
  return NULL;
}

/* Contexts that are not shared meet only in the cache, as processes do. */
START_TEST (those_who_start_together_check_once)
{
  OclContext *contexts[3];
  GThread *threads[G_N_ELEMENTS (contexts)];

  reopen ("opencl-cpu");
  for (guint i = 0; i < G_N_ELEMENTS (contexts); i++)
    contexts[i] = ocl_context_new ("opencl-cpu", NULL, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (contexts); i++)
    threads[i] = g_thread_new (NULL, use_on_own_context, contexts[i]);
  for (guint i = 0; i < G_N_ELEMENTS (contexts); i++)
    g_thread_join (threads[i]);
  ck_assert_uint_eq (count_starts (), 1 + 1);
}
END_TEST

START_TEST (an_applications_context_is_checked_too)
{
  g_autoptr (OclContext) theirs = ocl_context_new ("opencl-cpu", NULL, NULL);

  spoil_in_checker (&tuned, TEST_SPOIL_CRASH);
  context = ocl_context_new_wrapped (ocl_context_get_cl_context (theirs), NULL, NULL);
  g_autoptr (GError) error = use (&tuned);
  ck_assert_error_says (error, "the driver crashed");
}
END_TEST

START_TEST (the_report_does_not_say_passed)
{
  const gchar *argv[] = { INFO_TOOL, "--device", "opencl-cpu", NULL };
  g_autofree gchar *report = NULL;
  gint status;

  g_setenv ("GST_OCLVISION_LIMITS", "family=portable", TRUE);
  spoil_in_checker (&portable, TEST_SPOIL_CRASH);
  g_spawn_sync (NULL, (gchar **) argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &report, NULL,
      &status, NULL);
  g_unsetenv ("GST_OCLVISION_LIMITS");

  ck_assert (WIFEXITED (status) && WEXITSTATUS (status) == 1);
  ck_assert_msg (strstr (report, "passed") == NULL &&
          g_regex_match_simple ("image/tensor +FAILED: the driver crashed.*net/maps +right", report,
              G_REGEX_DOTALL, 0),
      "%.3000s", report);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("first-use");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, a_verdict_lasts_until_the_driver_changes);
  tcase_add_loop_test (
      cases, a_tuned_program_that_fails_is_refused_from_then_on, 0, G_N_ELEMENTS (faults));
  tcase_add_test (cases, a_failure_is_checked_again_ever_more_rarely);
  tcase_add_test (cases, a_net_keeps_its_other_tuned_methods);
  tcase_add_loop_test (cases, a_fault_is_laid_at_the_right_door, 0, 2);
  tcase_add_test (cases, flow_that_is_not_finite_is_a_failure);
  tcase_add_test (cases, a_portable_program_that_fails_ends_the_device);
  tcase_add_loop_test (cases, a_checker_that_is_killed_or_missing_gives_no_verdict, 0, 2);
  tcase_add_test (cases, programs_are_checked_without_a_cache);
  tcase_add_test (cases, those_who_start_together_check_once);
  tcase_add_test (cases, an_applications_context_is_checked_too);
  tcase_add_test (cases, the_report_does_not_say_passed);
  return test_run ("first-use", cases);
}
