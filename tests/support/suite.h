/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main() of an engine test program. GStreamer tests use TEST_GST_MAIN instead. */
#pragma once

#include <check.h>

#include "tests/support/launches.h"
#include "tests/support/support.h"

/* Fails the test with the error's text. */
#define ck_assert_no_error(error) \
  ck_assert_msg ((error) == NULL, "%s", (error) != NULL ? (error)->message : "")

/* Fails unless @error is set and its text holds @text. */
#define ck_assert_error_says(error, text) \
  ck_assert_msg ((error) != NULL && strstr ((error)->message, (text)) != NULL, \
      "expected an error with \"%s\", got: %s", (text), \
      (error) != NULL ? (error)->message : "none")

/* Runs one case as a suite of the same name and returns the exit status. The program also fails if
 * it leaves out a kernel that it claims. */
static inline int
test_run (const gchar *name, TCase *cases)
{
  Suite *suite = suite_create (name);
  suite_add_tcase (suite, cases);

  SRunner *runner = srunner_create (suite);
  srunner_set_fork_status (runner, CK_NOFORK);
  test_launches_watch ();
  srunner_run_all (runner, CK_ENV);
  int failed = srunner_ntests_failed (runner);
  srunner_free (runner);

  g_autofree gchar *missing = test_launches_find_missing ();
  g_printerr ("%s", missing);
  return failed == 0 && *missing == '\0' ? EXIT_SUCCESS : EXIT_FAILURE;
}
