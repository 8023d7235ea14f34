/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log explains what the runtime chose, and what went wrong. */
#include "config.h"
#include "tests/ocl/base/log-capture.h"
#include "tests/ocl/runtime/job.h"
#include "tests/support/driver.h"

static OclContext *context;

static void
set_up (void)
{
  g_unsetenv ("GST_OCLVISION_DEVICE");
  test_driver_reset ();
  test_driver_pose_as_gpu ("1");
  log_capture_start ();
}

static void
tear_down (void)
{
  g_clear_pointer (&context, ocl_context_unref);
  log_capture_stop ();
}

START_TEST (a_sound_run_tells_of_its_device_programs_and_memory)
{
  g_autofree gchar *folder = test_folder_new ();
  g_autofree gchar *cache = g_strdup (g_getenv ("GST_OCLVISION_CACHE"));

  g_setenv ("GST_OCLVISION_CACHE", folder, TRUE);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (OclContext) own = ocl_context_new ("gpu", NULL, NULL);
    ck_assert (job_run (own, NULL));
  }
  g_setenv ("GST_OCLVISION_CACHE", cache != NULL ? cache : "", TRUE);
  test_folder_remove (folder);

  ck_assert_logged ("DEBUG oclvisiondevice device 0, 'Mock GPU' .gpu., is choice 1 for device=gpu");
  ck_assert_logged ("INFO oclvisiondevice opening 'Mock GPU': .* driver 1, .* gpu kernels");
  ck_assert_logged ("INFO oclvisiondevice chose 'Mock GPU' for device=gpu: it is the only match");
  ck_assert_logged ("INFO oclvisionprogram built runtime/service in [0-9.]+ ms");
  ck_assert_logged ("INFO oclvisionprogram loaded the cached runtime/service in [0-9.]+ ms");
  ck_assert_logged ("DEBUG oclvisionprogram recorded 'job': 1 launches and 1 transfers");
  ck_assert_logged ("DEBUG oclvisionmemory allocated 160000 bytes for 'target' of job; 320000 are");
  ck_assert_logged ("DEBUG oclvisionmemory freeing the 160000 bytes of 'target' of job");
  ck_assert_ptr_null (strstr (captured_log->str, "WARN"));
}
END_TEST

START_TEST (a_spill_is_explained_by_the_budget)
{
  context = ocl_context_acquire ("gpu", NULL);
  ocl_context_request_limit (context, &context, 200000);
  ck_assert (job_run (context, NULL));
  ck_assert_logged (
      "INFO oclvisionmemory the budget goes from .* to 200000 bytes, as memory-limit");
  ck_assert_logged ("WARN oclvisionmemory spilled .* of 'target' of job .* over the budget");
}
END_TEST

START_TEST (a_refusal_of_memory_and_its_recovery_are_logged)
{
  context = ocl_context_acquire ("gpu", NULL);
  test_driver_fail_calls ("clEnqueueCopyBuffer", 0, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  ck_assert (job_run_with_recovery (&context, "gpu", NULL));
  ck_assert_logged ("the budget goes from .* to 160000 bytes, as the driver refused");
  ck_assert_logged (
      "WARN oclvisiondevice recovering .* a smaller budget, from: clEnqueueCopyBuffer");
}
END_TEST

START_TEST (every_rebuild_is_logged_and_so_is_giving_up)
{
  context = ocl_context_acquire ("gpu", NULL);
  test_driver_fail_calls ("clEnqueueCopyBuffer", 0, G_MAXUINT, CL_OUT_OF_RESOURCES);
  ck_assert (!job_run_with_recovery (&context, "gpu", NULL));
  ck_assert_logged ("WARN oclvisiondevice Device 'Mock GPU' failed: clEnqueueCopyBuffer gave");
  ck_assert_logged ("(?s)(recovering on a new context on 'Mock GPU'.*){3}cannot recover: ");
}
END_TEST

#ifdef HAVE_NATIVE
START_TEST (a_device_that_is_passed_over_comes_with_the_reason)
{
  test_driver_corrupt_reads ();
  context = ocl_context_acquire ("auto", NULL);
  ck_assert_logged ("WARN oclvisiondevice passed over 'Mock GPU': .* failed its self-test");
  ck_assert_logged ("chose 'native CPU.* for device=auto: those that rank higher failed");
}
END_TEST
#endif

int
main (void)
{
  TCase *cases = tcase_create ("log");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, a_sound_run_tells_of_its_device_programs_and_memory);
  tcase_add_test (cases, a_spill_is_explained_by_the_budget);
  tcase_add_test (cases, a_refusal_of_memory_and_its_recovery_are_logged);
  tcase_add_test (cases, every_rebuild_is_logged_and_so_is_giving_up);
#ifdef HAVE_NATIVE
  tcase_add_test (cases, a_device_that_is_passed_over_comes_with_the_reason);
#endif
  return test_run ("log", cases);
}
