/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log tells how flow was planned and where it saw a cut. */
#include "tests/ocl/base/log-capture.h"
#include "tests/ocl/flow/scene.h"

START_TEST (a_plan_and_a_cut_are_logged_and_an_ordinary_frame_is_not)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL,
      (OclFlowParams){ 96, 64, .quality = OCL_FLOW_QUALITY_BEST, .scene_cut_threshold = 0.5f });

  ck_assert_logged ("INFO oclvisionflow planned flow mode for 96x64 in [0-9.]+ ms: quality best");
  ck_assert_logged ("DEBUG oclvisionflow matching levels 1 to 0");
  ck_assert_logged ("DEBUG oclvisionprogram recorded 'flow match': [1-9][0-9]+ launches");

  for (gint i = 0; i < 4; i++) {
    g_string_truncate (captured_log, 0);
    viewer_show (viewer, (Scene){ .x = i });
    ck_assert_ptr_null (strstr (captured_log->str, "oclvisionflow"));
    ck_assert_ptr_null (strstr (captured_log->str, "recorded"));
  }
  viewer_show (viewer, (Scene){ .seed = 1 });
  ck_assert_logged ("DEBUG oclvisionflow scene cut: the score of [0-9.]+ is above 0.500");
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("flow-log");

  tcase_add_checked_fixture (cases, log_capture_start, log_capture_stop);
  tcase_add_test (cases, a_plan_and_a_cut_are_logged_and_an_ordinary_frame_is_not);
  return test_run ("flow-log", cases);
}
