/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every embedded kernel is claimed by a directed test, and a claim without a launch is noticed. */
#include "tests/support/suite.h"

START_TEST (every_kernel_has_a_directed_test)
{
  g_autofree gchar *faults = test_launches_find_unclaimed ();

  /* They are the other tests' to launch. */
  g_unsetenv ("OCLVISION_TEST_KERNELS");
  g_printerr ("%s", faults);
  ck_assert_msg (*faults == '\0', "See tests/meson.build for how a test claims kernels.");
}
END_TEST

START_TEST (gaps_are_noticed)
{
  g_setenv ("OCLVISION_TEST_KERNELS", "runtime/service:scale absent/", TRUE);
  g_autofree gchar *unclaimed = test_launches_find_unclaimed ();
  g_autofree gchar *missing = test_launches_find_missing ();
  g_unsetenv ("OCLVISION_TEST_KERNELS");

  ck_assert_ptr_nonnull (strstr (unclaimed, "No test has runtime/service:clear"));
  ck_assert_ptr_null (strstr (unclaimed, "scale_reversed"));
  ck_assert_ptr_nonnull (strstr (unclaimed, "starts with absent/"));
  ck_assert_ptr_nonnull (strstr (missing, "runtime/service:scale_reversed"));
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("table");

  tcase_add_test (cases, every_kernel_has_a_directed_test);
  tcase_add_test (cases, gaps_are_noticed);
  return test_run ("kernel-table", cases);
}
