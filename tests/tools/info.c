/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-oclvision-info, run as a user runs it. */
#include "tests/support/models.h"
#include "tests/support/suite.h"

static gchar *folder, *out, *err;

static void
set_up (void)
{
  folder = test_folder_new ();
  test_model_write (folder, 4);
}

static void
tear_down (void)
{
  test_folder_remove (folder);
  g_clear_pointer (&folder, g_free);
  g_clear_pointer (&out, g_free);
  g_clear_pointer (&err, g_free);
}

static gint
run (const gchar *first, const gchar *second)
{
  const gchar *argv[] = { INFO_TOOL, first, second, NULL };
  gint status;

  ck_assert (g_spawn_sync (NULL, (gchar **) argv, NULL, 0, NULL, NULL, &out, &err, &status, NULL));
  ck_assert (WIFEXITED (status));
  return WEXITSTATUS (status);
}

static void
assert_matches (const gchar *text, const gchar *pattern)
{
  ck_assert_msg (
      g_regex_match_simple (pattern, text, G_REGEX_MULTILINE, 0), "no /%s/ in:\n%s", pattern, text);
}

START_TEST (it_lists_devices_and_the_choice)
{
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autofree gchar *choice =
      g_strdup_printf ("^device=auto takes: \\Q%s\\E", ocl_context_get_device (context)->name);

  ck_assert_int_eq (run (NULL, NULL), 0);
  assert_matches (out, "^Device 0: ");
  assert_matches (out, "^  largest allocation +[0-9]");
  assert_matches (out, "^    net/maps +right");
  assert_matches (out, "^  self-test +passed$");
  assert_matches (out, choice);
}
END_TEST

START_TEST (it_fails_for_a_device_that_is_not_there)
{
  ck_assert_int_eq (run ("--device", "abacus"), 1);
  assert_matches (err, "Cannot use device=abacus");
}
END_TEST

START_TEST (it_prints_a_models_layers)
{
  ck_assert_int_eq (run (folder, "top-k=1"), 0);
  assert_matches (out, "^Input:  8x6, colour$");
  assert_matches (out, "^  top-k=1 \\(element\\)$");
  assert_matches (out, "^  channel-order=rgb \\(model.ini\\)$");
  assert_matches (out, "^colour +1x3x6x8 +1x3x1x1 ");
  assert_matches (out, "^prob +1x4");
  assert_matches (out, "^Memory: ");
}
END_TEST

START_TEST (it_says_why_a_model_cannot_load)
{
  ck_assert_int_eq (run (folder, "weights-file=/nowhere/w.caffemodel"), 1);
  assert_matches (err, "/nowhere/w.caffemodel");
}
END_TEST

START_TEST (it_explains_wrong_usage)
{
  ck_assert_int_eq (run (folder, "w.caffemodel"), 2);
  assert_matches (err, "KEY=VALUE");
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("info");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, it_lists_devices_and_the_choice);
  tcase_add_test (cases, it_fails_for_a_device_that_is_not_there);
  tcase_add_test (cases, it_prints_a_models_layers);
  tcase_add_test (cases, it_says_why_a_model_cannot_load);
  tcase_add_test (cases, it_explains_wrong_usage);
  return test_run ("info", cases);
}
