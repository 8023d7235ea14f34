/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runtime on a driver that fails, lies or runs out of memory. */
#include "config.h"
#include "ocl/runtime/context-private.h"
#include "tests/ocl/runtime/job.h"
#include "tests/support/driver.h"
#include "tests/support/suite.h"

/* A job's earlier commands commit its buffers, and are simply tried again. */
#define FIRST_STREAM_COMMAND 2

#define PLATFORM_NOT_FOUND (-1001)

static OclContext *context;

static void
set_up (void)
{
  g_unsetenv ("GST_OCLVISION_DEVICE");
  test_driver_reset ();
  test_driver_pose_as_gpu ("1");
}

static void
tear_down (void)
{
  g_clear_pointer (&context, ocl_context_unref);
  ck_assert_int_eq (test_driver_count_objects (), 0);
}

static void
open_gpu (void)
{
  g_autoptr (GError) error = NULL;

  context = ocl_context_acquire ("gpu", &error);
  ck_assert_no_error (error);
}

static void
assert_job_recovers (const gchar *selector)
{
  g_autoptr (GError) error = NULL;

  job_run_with_recovery (&context, selector, &error);
  ck_assert_no_error (error);
}

static void
assert_one_warning (const gchar *text)
{
  g_autofree gchar *warning = ocl_context_pop_warning (context);

  ck_assert_msg (warning != NULL && strstr (warning, text) != NULL, "got: %s", warning);
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}

START_TEST (any_call_may_fail_while_opening)
{
  for (guint n = 0;; n++) {
    g_autoptr (GError) error = NULL;

    set_up ();
    test_driver_fail_calls (NULL, n, 1, CL_OUT_OF_HOST_MEMORY);
    context = ocl_context_acquire ("gpu", &error);
    if (context == NULL)
      ck_assert_error_says (error, "CL_OUT_OF_HOST_MEMORY");
    tear_down ();
    if (test_driver_count_faults () == 0) {
      ck_assert_uint_gt (n, 50);
      break;
    }
  }
}
END_TEST

START_TEST (any_call_may_fail_while_running)
{
  static const cl_int statuses[] = { CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE };

  /* On the CPU device, where nothing polls, every run makes the same calls. */
  for (guint n = 0;; n++) {
    test_driver_reset ();
    context = ocl_context_acquire ("opencl-cpu", NULL);
    test_driver_fail_calls (NULL, n, 1, statuses[_i]);
    assert_job_recovers ("opencl-cpu");
    tear_down ();
    if (test_driver_count_faults () == 0) {
      ck_assert_uint_gt (n, 40);
      break;
    }
  }
}
END_TEST

START_TEST (the_calls_that_only_a_gpu_sees_may_fail)
{
  static const gchar *const functions[] = { "clEnqueueMapBuffer", "clEnqueueUnmapMemObject",
    "clFlush", "clGetEventInfo" };

  open_gpu ();
  test_driver_fail_calls (functions[_i], 0, 1, CL_OUT_OF_RESOURCES);
  assert_job_recovers ("gpu");
  ck_assert_uint_eq (test_driver_count_faults (), 1);
}
END_TEST

/* The dispatcher flushes and finishes for a stream. The test itself counts as another at work. */
START_TEST (the_calls_that_end_a_dispatched_frame_may_fail)
{
  static const gchar *const functions[] = { "clFlush", "clGetEventInfo", "clFinish" };

  for (guint n = 0;; n++) {
    set_up ();
    open_gpu ();

    OclContext *crowded = ocl_context_ref (context);
    crowded->dispatcher = ocl_dispatcher_new ();
    ocl_dispatcher_enter (crowded->dispatcher);
    test_driver_fail_calls (functions[_i], n, 1, CL_OUT_OF_RESOURCES);
    assert_job_recovers ("gpu");
    ocl_dispatcher_leave (crowded->dispatcher);
    ocl_context_unref (crowded);
    tear_down ();
    if (test_driver_count_faults () == 0) {
      ck_assert_uint_gt (n, 0);
      break;
    }
  }
}
END_TEST

START_TEST (any_command_may_fail_after_it_was_queued)
{
  for (guint n = 0;; n++) {
    set_up ();
    open_gpu ();
    test_driver_fail_commands (n, 1);
    assert_job_recovers ("gpu");
    if (test_driver_count_faults () == 0) {
      ck_assert_uint_eq (n, 6);
      break;
    }
    if (n < FIRST_STREAM_COMMAND)
      ck_assert_ptr_null (ocl_context_pop_warning (context));
    else
      assert_one_warning (
          "a queued command gave CL_OUT_OF_RESOURCES (-5). Its context has been rebuilt");
    tear_down ();
  }
}
END_TEST

START_TEST (a_driver_without_room_makes_buffers_spill)
{
  open_gpu ();
  test_driver_limit_memory (JOB_BYTES - 1, _i);
  ck_assert (job_run (context, NULL));
  assert_one_warning ("320000 bytes are needed and 160000 are available (the driver refused more)");
}
END_TEST

START_TEST (a_refusal_in_mid_frame_lowers_the_budget)
{
  open_gpu ();
  test_driver_fail_calls ("clEnqueueNDRangeKernel", 2, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  assert_job_recovers ("gpu");
  assert_one_warning ("160000 are available");
}
END_TEST

START_TEST (streams_that_are_refused_together_lower_the_budget_once)
{
  gint32 value = 0;

  open_gpu ();
  g_autoptr (OclAccount) account = ocl_account_new (context, "frames");
  OclBuffer *buffer = ocl_buffer_new (account, "frame", 4000000, NULL, NULL);

  test_driver_fail_calls ("clEnqueueWriteBuffer", 0, G_MAXUINT, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  for (guint i = 0; i < 4; i++) {
    g_autoptr (OclStream) stream = ocl_stream_new (context, "camera", OCL_STREAM_DEFAULT, NULL);
    ocl_stream_write (stream, buffer, 0, &value, sizeof (value));
    ck_assert (!ocl_stream_finish (stream, NULL));
  }
  ocl_buffer_unref (buffer);
  ck_assert_uint_eq (ocl_context_get_headroom (context), 2000000);
}
END_TEST

START_TEST (out_of_resources_at_the_first_write_makes_a_buffer_spill)
{
  static const gchar weights[] = "weights";

  open_gpu ();
  test_driver_fail_calls ("clEnqueueWriteBuffer", 0, 2, CL_OUT_OF_RESOURCES);
  g_autoptr (OclAccount) account = ocl_account_new (context, "model");
  g_autoptr (OclBuffer) buffer = ocl_buffer_new (account, "fc6", sizeof (weights), weights, NULL);

  ck_assert_ptr_nonnull (buffer);
  ck_assert_uint_eq (ocl_account_get_usage (account).bytes_spilled, sizeof (weights));
}
END_TEST

START_TEST (a_loss_that_an_allocation_meets_is_not_taken_for_a_shortage)
{
  open_gpu ();
  test_driver_fail_calls ("clCreateBuffer", 0, 3, CL_OUT_OF_RESOURCES);
  assert_job_recovers ("gpu");
  assert_one_warning ("clCreateBuffer gave CL_OUT_OF_RESOURCES (-5). Its context has been rebuilt");
}
END_TEST

START_TEST (no_room_anywhere_is_an_error)
{
  g_autoptr (GError) error = NULL;

  open_gpu ();
  test_driver_limit_buffers (1000);
  ck_assert (!job_run_with_recovery (&context, "gpu", &error));
  ck_assert_error_says (error, "Neither device 'Mock GPU' nor the host has room for the 160000");
}
END_TEST

START_TEST (refused_groups_are_made_smaller)
{
  open_gpu ();
  test_driver_limit_groups (8);
  ck_assert (job_run (context, NULL));
  ck_assert_uint_eq (test_driver_count_faults (), 4); /* 128, 64, 32 and 16 */
}
END_TEST

/* Replays @list with @source, and returns how many arguments that set. */
static guint
count_arguments_set (OclStream *stream, OclCommandList *list, OclBuffer *source)
{
  test_driver_reset ();
  ocl_stream_replay (stream, list, &OCL_BIND_BUFFER (source, 0), 1);
  ck_assert_uint_eq (test_driver_count_calls ("clFlush"), 0);
  ocl_stream_flush (stream);
  ck_assert_uint_eq (test_driver_count_calls ("clFlush"), 1);
  ck_assert_uint_eq (test_driver_count_calls ("clEnqueueNDRangeKernel"), 2);
  ck_assert_uint_eq (
      test_driver_count_calls (NULL), 3 + test_driver_count_calls ("clSetKernelArg"));
  ck_assert (ocl_stream_finish (stream, NULL));
  return test_driver_count_calls ("clSetKernelArg");
}

START_TEST (a_replay_sets_only_the_arguments_that_changed)
{
  static const OclKernelDesc desc = { .program = "runtime/service", .name = "scale_reversed" };

  open_gpu ();
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclKernel) kernel = ocl_kernel_new (context, &desc, NULL);
  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclBuffer) source = ocl_buffer_new (account, "source", 4, NULL, NULL);
  g_autoptr (OclBuffer) target = ocl_buffer_new (account, "target", 4, NULL, NULL);

  ocl_stream_begin_recording (stream, "test", &OCL_BIND_BUFFER (source, 0), 1);
  for (gint gain = 1; gain <= 2; gain++) {
    ocl_launch (stream, kernel, OCL_RANGE (1), OCL_BUFFER (source, 4), OCL_BUFFER (target, 4),
        OCL_INT (1), OCL_FLOAT (gain));
  }
  g_autoptr (OclCommandList) list = ocl_stream_end_recording (stream, NULL);
  ck_assert_uint_eq (count_arguments_set (stream, list, source), 8);
  ck_assert_uint_eq (count_arguments_set (stream, list, source), 0);

  /* The driver may give the new buffer the handle of the old one. */
  ocl_buffer_unref (source);
  source = ocl_buffer_new (account, "source", 4, NULL, NULL);
  ck_assert_uint_eq (count_arguments_set (stream, list, source), 2);
}
END_TEST

START_TEST (a_failed_tuned_kernel_lowers_the_family)
{
  g_autoptr (GError) failure = g_error_new (OCL_ERROR, OCL_ERROR_KERNEL, "too large");

  open_gpu ();
  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_GPU);
  g_autoptr (OclContext) next = ocl_context_recover (context, "gpu", failure, NULL);
  ck_assert_ptr_eq (next, context);
  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_PORTABLE);
  assert_one_warning ("portable kernels");
}
END_TEST

START_TEST (an_error_that_a_rebuild_cannot_cure_is_not_retried)
{
  static const cl_int statuses[] = { CL_INVALID_ARG_SIZE, CL_INVALID_KERNEL_ARGS };
  g_autoptr (GError) error = NULL;

  open_gpu ();
  test_driver_fail_calls (_i == 0 ? "clSetKernelArg" : "clEnqueueNDRangeKernel", _i == 0 ? 8 : 2,
      G_MAXUINT, statuses[_i]);
  ck_assert (!job_run_with_recovery (&context, "gpu", &error));
  ck_assert_error_says (error, "Device 'Mock GPU' cannot run kernel 'scale_reversed'");
  ck_assert_uint_eq (test_driver_count_calls ("clCreateContext"), 1);
}
END_TEST

START_TEST (bad_input_is_not_recovered_from)
{
  g_autoptr (GError) failure = g_error_new (OCL_ERROR, OCL_ERROR_FORMAT, "bad file");
  g_autoptr (GError) error = NULL;

  open_gpu ();
  ck_assert_ptr_null (ocl_context_recover (context, "auto", failure, &error));
  ck_assert_str_eq (error->message, "bad file");
}
END_TEST

START_TEST (streams_that_fail_together_share_the_new_context)
{
  open_gpu ();
  g_autoptr (OclContext) lost = ocl_context_ref (context);
  g_autoptr (OclContext) neighbour = ocl_context_ref (context);

  test_driver_fail_commands (FIRST_STREAM_COMMAND, 1);
  assert_job_recovers ("gpu");
  ck_assert (ocl_context_is_lost (lost));
  ck_assert (job_run_with_recovery (&neighbour, "gpu", NULL));
  ck_assert_ptr_eq (neighbour, context);
  ck_assert_ptr_ne (context, lost);
}
END_TEST

START_TEST (rebuilding_is_bounded)
{
  g_autoptr (GError) error = NULL;

  open_gpu ();
  test_driver_fail_commands (0, G_MAXUINT);
  ck_assert (!job_run_with_recovery (&context, "gpu", &error));
  ck_assert_error_says (error, "Device 'Mock GPU' kept failing after 3 rebuilds");
  ck_assert_uint_eq (test_driver_count_calls ("clCreateContext"), 4);
}
END_TEST

/* As when an application keeps a frame's results from before the loss. */
START_TEST (a_lost_context_that_is_still_held_does_not_use_up_the_rebuilds)
{
  open_gpu ();
  g_autoptr (OclContext) lost = ocl_context_ref (context);

  test_driver_fail_commands (FIRST_STREAM_COMMAND, 1);
  assert_job_recovers ("gpu");
  ck_assert (ocl_context_is_lost (lost));
  for (guint i = 0; i < 5; i++) {
    g_clear_pointer (&context, ocl_context_unref);
    open_gpu ();
  }
}
END_TEST

START_TEST (a_named_device_that_does_not_build_gives_the_log)
{
  g_autoptr (GError) error = NULL;

  test_driver_refuse_programs ("runtime/service");
  ck_assert_ptr_null (ocl_context_acquire ("mock", &error));
  ck_assert_int_eq (error->code, OCL_ERROR_BUILD);
  ck_assert_error_says (error, "this compiler refuses the program");
  ck_assert_error_says (error, "Devices here: 0 'Mock GPU' (gpu)");
}
END_TEST

START_TEST (a_platform_without_devices_is_named)
{
  g_autoptr (GError) error = NULL;

  test_driver_hide_devices ();
  ck_assert_ptr_null (ocl_context_acquire ("opencl-cpu", &error));
  ck_assert_int_eq (error->code, OCL_ERROR_NO_DEVICE);
  ck_assert_error_says (error, "lists no device");
  ck_assert_error_says (error, "set POCL_CACHE_DIR");
}
END_TEST

START_TEST (no_platform_is_told_apart)
{
  g_autoptr (GError) error = NULL;

  test_driver_fail_calls ("clGetPlatformIDs", 0, G_MAXUINT, PLATFORM_NOT_FOUND);
  ck_assert_ptr_null (ocl_context_acquire ("opencl-cpu", &error));
  ck_assert_int_eq (error->code, OCL_ERROR_NO_PLATFORM);
  ck_assert_error_says (error, "no OpenCL platform is installed");
  ck_assert_error_says (error, "Install pocl-opencl-icd");
}
END_TEST

START_TEST (a_driver_that_cannot_be_loaded_is_named)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *vendors = test_folder_new ();
  g_autofree gchar *path = g_build_filename (vendors, "mali.icd", NULL);

  /* The real loader has read its folder by then, and does not look again. */
  open_gpu ();
  ck_assert (g_file_set_contents (path, "libabsent-driver.so\n", -1, NULL));
  g_auto (GStrv) environment = g_get_environ ();
  const gchar *original = g_environ_getenv (environment, "OCL_ICD_VENDORS");

  g_setenv ("OCL_ICD_VENDORS", vendors, TRUE);
  test_driver_fail_calls ("clGetPlatformIDs", 0, G_MAXUINT, PLATFORM_NOT_FOUND);
  ck_assert_ptr_null (ocl_context_acquire ("gpu", &error));
  g_setenv ("OCL_ICD_VENDORS", original != NULL ? original : "", TRUE);
  test_folder_remove (vendors);

  ck_assert_error_says (error, "an OpenCL driver is installed but offers no platform");
  ck_assert_error_says (error, "mali.icd names cannot be loaded (libabsent-driver.so");
}
END_TEST

START_TEST (auto_takes_a_working_gpu)
{
  context = ocl_context_acquire ("auto", NULL);
  ck_assert_int_eq (ocl_context_get_device (context)->kind, OCL_DEVICE_GPU);
  ck_assert_ptr_null (ocl_context_pop_warning (context));
}
END_TEST

#ifdef HAVE_NATIVE
START_TEST (auto_passes_over_a_gpu_that_computes_wrongly)
{
  test_driver_corrupt_reads ();
  context = ocl_context_acquire ("auto", NULL);
  g_autoptr (OclContext) again = ocl_context_acquire ("auto", NULL);

  ck_assert_ptr_eq (again, context);
  ck_assert_int_eq (ocl_context_get_device (context)->kind, OCL_DEVICE_NATIVE);
  assert_one_warning ("Device 'Mock GPU' failed its self-test");
}
END_TEST

START_TEST (auto_moves_on_from_a_gpu_that_keeps_failing)
{
  open_gpu ();
  test_driver_fail_commands (0, G_MAXUINT);
  assert_job_recovers ("auto");
  ck_assert_int_eq (ocl_context_get_device (context)->kind, OCL_DEVICE_NATIVE);
  assert_one_warning ("kept failing after 3 rebuilds. Using 'native CPU");
}
END_TEST

START_TEST (native_makes_no_opencl_call)
{
  context = ocl_context_acquire ("native", NULL);
  ck_assert (job_run (context, NULL));
  ck_assert_uint_eq (test_driver_count_calls (NULL), 0);
}
END_TEST
#endif

int
main (void)
{
  TCase *cases = tcase_create ("faults");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, any_call_may_fail_while_opening);
  tcase_add_loop_test (cases, any_call_may_fail_while_running, 0, 2);
  tcase_add_loop_test (cases, the_calls_that_only_a_gpu_sees_may_fail, 0, 4);
  tcase_add_loop_test (cases, the_calls_that_end_a_dispatched_frame_may_fail, 0, 3);
  tcase_add_test (cases, any_command_may_fail_after_it_was_queued);
  tcase_add_loop_test (cases, a_driver_without_room_makes_buffers_spill, FALSE, TRUE + 1);
  tcase_add_test (cases, a_refusal_in_mid_frame_lowers_the_budget);
  tcase_add_test (cases, streams_that_are_refused_together_lower_the_budget_once);
  tcase_add_test (cases, out_of_resources_at_the_first_write_makes_a_buffer_spill);
  tcase_add_test (cases, a_loss_that_an_allocation_meets_is_not_taken_for_a_shortage);
  tcase_add_test (cases, no_room_anywhere_is_an_error);
  tcase_add_test (cases, refused_groups_are_made_smaller);
  tcase_add_test (cases, a_replay_sets_only_the_arguments_that_changed);
  tcase_add_test (cases, a_failed_tuned_kernel_lowers_the_family);
  tcase_add_loop_test (cases, an_error_that_a_rebuild_cannot_cure_is_not_retried, 0, 2);
  tcase_add_test (cases, bad_input_is_not_recovered_from);
  tcase_add_test (cases, streams_that_fail_together_share_the_new_context);
  tcase_add_test (cases, rebuilding_is_bounded);
  tcase_add_test (cases, a_lost_context_that_is_still_held_does_not_use_up_the_rebuilds);
  tcase_add_test (cases, a_named_device_that_does_not_build_gives_the_log);
  tcase_add_test (cases, a_platform_without_devices_is_named);
  tcase_add_test (cases, no_platform_is_told_apart);
  tcase_add_test (cases, a_driver_that_cannot_be_loaded_is_named);
  tcase_add_test (cases, auto_takes_a_working_gpu);
#ifdef HAVE_NATIVE
  tcase_add_test (cases, auto_passes_over_a_gpu_that_computes_wrongly);
  tcase_add_test (cases, auto_moves_on_from_a_gpu_that_keeps_failing);
  tcase_add_test (cases, native_makes_no_opencl_call);
#endif
  return test_run ("faults", cases);
}
