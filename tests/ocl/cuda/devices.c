/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* device=cuda on a driver that is old, fails or runs out of memory. */
#include "ocl/runtime/device-list.h"
#include "ocl/runtime/trust.h"
#include "tests/ocl/runtime/job.h"
#include "tests/support/cuda/stand-in.h"
#include "tests/support/suite.h"

static OclContext *context;

static void
tear_down (void)
{
  g_clear_pointer (&context, ocl_context_unref);
  ck_assert_int_eq (test_cuda.n_objects, 0);
  ck_assert_uint_eq (test_cuda_get_depth (), 0);
}

static void
open_device (const gchar *selector)
{
  g_autoptr (GError) error = NULL;

  context = ocl_context_acquire (selector, &error);
  ck_assert_no_error (error);
  ck_assert_int_eq (ocl_context_get_device (context)->api, OCL_API_CUDA);
}

static void
assert_refusal (const gchar *text)
{
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_context_acquire ("cuda", &error));
  ck_assert_error_says (error, text);
}

static void
assert_job_recovers (const gchar *selector)
{
  g_autoptr (GError) error = NULL;

  job_run_with_recovery (&context, selector, &error);
  ck_assert_no_error (error);
}

static void
assert_warning (const gchar *text)
{
  g_autofree gchar *warning = ocl_context_pop_warning (context);

  ck_assert_msg (warning != NULL && strstr (warning, text) != NULL, "got: %s", warning);
}

static void
fail_call (const gchar *function, guint after, CUresult result)
{
  test_cuda.failing = function;
  test_cuda.fail_after = after;
  test_cuda.n_failures = 1;
  test_cuda.failure = result;
}

/* It comes first, since a driver that has once started is not started again. */
START_TEST (a_driver_that_does_not_start_is_explained)
{
  test_cuda.version = 11020;
  assert_refusal ("NVIDIA's driver is for CUDA 11.2, and device=cuda needs 11.4");

  test_cuda_reset ();
  test_cuda.start_result = CUDA_ERROR_NO_DEVICE;
  assert_refusal ("NVIDIA's driver finds no GPU");

  test_cuda.start_result = TEST_CUDA_ERROR_UNKNOWN;
  assert_refusal ("does not start: cuInit returned the unknown error 999");
  context = ocl_context_acquire ("auto", NULL);
  ck_assert_int_eq (ocl_context_get_device (context)->api, OCL_API_NATIVE);
  assert_warning ("CUDA driver does not start");
}
END_TEST

START_TEST (an_old_gpu_is_explained)
{
  test_cuda.capability = 35;
  assert_refusal ("has compute capability 3.5, and the least is 5.0");
}
END_TEST

START_TEST (it_is_taken_where_opencl_has_no_gpu)
{
  static const gchar *const selectors[] = { "auto", "gpu", "cuda", "stand-in" };

  open_device (selectors[_i]);
  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_GPU);
  ck_assert (ocl_context_matches (context, "cuda") && !ocl_context_matches (context, "cpu"));
  assert_job_recovers (selectors[_i]);
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}
END_TEST

START_TEST (each_gpu_has_a_context_of_its_own)
{
  test_cuda.n_devices = 2;
  open_device ("cuda");

  g_autoptr (OclDeviceList) list = ocl_device_list_new ();
  g_autofree gchar *last = g_strdup_printf ("%u", list->devices->len - 1);
  g_autoptr (OclContext) second = ocl_context_acquire (last, NULL);
  g_autoptr (OclContext) first = ocl_context_acquire ("gpu", NULL);

  ck_assert_ptr_eq (first, context);
  ck_assert_int_eq (ocl_context_get_cuda_device (first), 0);
  ck_assert_int_eq (ocl_context_get_cuda_device (second), 1);
}
END_TEST

START_TEST (no_handle_is_given_out_as_one_of_opencl)
{
  open_device ("cuda");

  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclBuffer) buffer =
      ocl_buffer_new (ocl_stream_get_account (stream), "a", 4, NULL, NULL);

  ck_assert_ptr_null (ocl_context_get_cl_context (context));
  ck_assert_ptr_null (ocl_context_get_cl_device (context));
  ck_assert_ptr_null (ocl_buffer_get_cl_mem (buffer));
  ck_assert_ptr_nonnull (ocl_context_get_cuda_context (context));
}
END_TEST

/* Whichever call fails, the job ends right or the error names the failure, and nothing leaks. */
START_TEST (any_call_may_fail)
{
  static const CUresult failures[] = { TEST_CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY };
  guint n = 0;

  do {
    g_autoptr (GError) error = NULL;

    test_cuda_reset ();
    fail_call (NULL, n++, failures[_i]);
    context = ocl_context_acquire ("cuda", &error);
    if (context == NULL)
      ck_assert_error_says (error, _i == 0 ? "error 999" : "CUDA_ERROR_OUT_OF_MEMORY");
    else
      assert_job_recovers ("cuda");
    tear_down ();
  } while (test_cuda.n_faults > 0);
  ck_assert_uint_gt (n, 80);
}
END_TEST

START_TEST (a_passing_failure_has_the_context_rebuilt)
{
  open_device ("cuda");
  fail_call ("cuLaunchKernel", 0, TEST_CUDA_ERROR_UNKNOWN);
  assert_job_recovers ("cuda");
  ck_assert_int_eq (ocl_context_get_device (context)->api, OCL_API_CUDA);
  assert_warning ("Its context has been rebuilt");
}
END_TEST

START_TEST (a_fault_in_a_kernel_moves_auto_to_the_cpu)
{
  open_device ("auto");
  fail_call ("cuLaunchKernel", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  assert_job_recovers ("auto");
  ck_assert_int_eq (ocl_context_get_device (context)->api, OCL_API_NATIVE);
  assert_warning ("CUDA_ERROR_ILLEGAL_ADDRESS");
}
END_TEST

START_TEST (a_fault_in_a_kernel_ends_cuda_with_a_remedy)
{
  g_autoptr (GError) error = NULL;

  open_device ("cuda");
  fail_call ("cuLaunchKernel", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  ck_assert (!job_run_with_recovery (&context, "cuda", &error));
  ck_assert_error_says (error, "CUDA works again only in a new process");
}
END_TEST

START_TEST (what_the_device_has_no_room_for_goes_to_the_host)
{
  open_device ("cuda");
  test_cuda.room = JOB_BYTES / 2;
  assert_job_recovers ("cuda");
  assert_warning ("is short of memory");
}
END_TEST

START_TEST (programs_are_built_once_and_a_failure_shows_the_log)
{
  g_autofree gchar *usual = g_strdup (g_getenv ("GST_OCLVISION_CACHE"));
  g_autofree gchar *folder = test_folder_new ();

  g_setenv ("GST_OCLVISION_CACHE", folder, TRUE);
  fail_call ("cuLinkAddData", 0, CUDA_ERROR_INVALID_PTX);
  assert_refusal ("the build log says:\nptxas fatal");

  for (guint start = 0; start < 2; start++) {
    open_device ("cuda");
    ck_assert_uint_eq (test_cuda.n_builds, 1);
    tear_down ();
  }
  fail_call ("cuModuleLoadData", 0, CUDA_ERROR_INVALID_IMAGE);
  open_device ("cuda");
  ck_assert_uint_eq (test_cuda.n_builds, 2);

  g_setenv ("GST_OCLVISION_CACHE", usual != NULL ? usual : "", TRUE);
  test_folder_remove (folder);
}
END_TEST

/* The stand-in refuses to launch the second. */
START_TEST (the_checker_gives_verdicts_on_it)
{
  open_device ("cuda");

  g_auto (OclVerdict) right = ocl_context_check_program (context, "image/pyramid", NULL);
  g_auto (OclVerdict) wrong = ocl_context_check_program (context, "net/gpu/softmax.gpu", NULL);

  ck_assert_msg (right.kind == OCL_VERDICT_PASSED, "%s", right.reason);
  ck_assert_msg (
      wrong.kind == OCL_VERDICT_FAILED && strstr (wrong.reason, "cuLaunchKernel") != NULL, "%s",
      wrong.reason);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("devices");

  /* The machine's own GPUs are to stay out of the choice. */
  g_unsetenv ("GST_OCLVISION_DEVICE");
  g_setenv ("OCL_ICD_VENDORS", "/nonexistent", TRUE);

  tcase_add_checked_fixture (cases, test_cuda_reset, tear_down);
  tcase_add_test (cases, a_driver_that_does_not_start_is_explained);
  tcase_add_test (cases, an_old_gpu_is_explained);
  tcase_add_loop_test (cases, it_is_taken_where_opencl_has_no_gpu, 0, 4);
  tcase_add_test (cases, each_gpu_has_a_context_of_its_own);
  tcase_add_test (cases, no_handle_is_given_out_as_one_of_opencl);
  tcase_add_loop_test (cases, any_call_may_fail, 0, 2);
  tcase_add_test (cases, a_passing_failure_has_the_context_rebuilt);
  tcase_add_test (cases, a_fault_in_a_kernel_moves_auto_to_the_cpu);
  tcase_add_test (cases, a_fault_in_a_kernel_ends_cuda_with_a_remedy);
  tcase_add_test (cases, what_the_device_has_no_room_for_goes_to_the_host);
  tcase_add_test (cases, programs_are_built_once_and_a_failure_shows_the_log);
  tcase_add_test (cases, the_checker_gives_verdicts_on_it);
  return test_run ("cuda-devices", cases);
}
