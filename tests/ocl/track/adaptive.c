/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a detector with inference-interval=0 runs. Each case runs with flow and with pixels only. */
#include "ocl/inference/adaptive-interval.h"
#include "tests/ocl/track/world.h"
#include "tests/support/suite.h"

static const TestActor walker = { { 20, 20, 50, 100 }, { 1, 0 }, 0, { 20, 20, 20 } };

static guint
count_runs (OclAdaptiveInterval *interval, TestWorld *world, guint frames, OclTrackerNews news)
{
  guint runs = 0;

  while (frames-- > 0) {
    test_world_step (world);
    if (ocl_adaptive_interval_advance (
            interval, 0.04f, world->has_no_flow ? NULL : &world->field, &world->picture, news)) {
      ocl_adaptive_interval_note_run (interval);
      runs++;
    }
  }
  return runs;
}

START_TEST (runs_rarely_while_still_and_at_once_on_new_motion)
{
  g_autoptr (OclAdaptiveInterval) interval = ocl_adaptive_interval_new ();
  g_auto (TestWorld) world = { .has_no_flow = _i };

  ck_assert_uint_eq (count_runs (interval, &world, 1, OCL_TRACKER_SILENT), 1);
  ck_assert_uint_eq (count_runs (interval, &world, 520, OCL_TRACKER_SILENT), 4);
  world.actors[0] = walker;
  ck_assert_uint_eq (count_runs (interval, &world, 1, OCL_TRACKER_SILENT), 1);
  ck_assert_uint_eq (count_runs (interval, &world, 100, OCL_TRACKER_SILENT), 20);
}
END_TEST

START_TEST (leaves_known_motion_to_a_tracker)
{
  g_autoptr (OclAdaptiveInterval) interval = ocl_adaptive_interval_new ();
  g_auto (TestWorld) world = { .actors = { walker }, .has_no_flow = _i };

  count_runs (interval, &world, 50, OCL_TRACKER_CONTENT);
  ck_assert_uint_eq (count_runs (interval, &world, 100, OCL_TRACKER_CONTENT), 4);

  while (count_runs (interval, &world, 1, OCL_TRACKER_CONTENT) == 0)
    continue;
  ck_assert_uint_eq (count_runs (interval, &world, 4, OCL_TRACKER_CONTENT), 0);
  ck_assert_uint_eq (count_runs (interval, &world, 1, OCL_TRACKER_WANTS_DETECTION), 1);
  ck_assert_uint_eq (count_runs (interval, &world, 4, OCL_TRACKER_CONTENT), 0);

  world.actors[1] = walker;
  world.actors[1].box = ocl_bounds_move (walker.box, 0, 130);
  ck_assert_uint_eq (count_runs (interval, &world, 1, OCL_TRACKER_CONTENT), 1);
}
END_TEST

START_TEST (keeps_looking_while_the_camera_pans)
{
  g_autoptr (OclAdaptiveInterval) interval = ocl_adaptive_interval_new ();
  g_auto (TestWorld) world = { .pan = { 3, 0 } };

  ck_assert_uint_eq (count_runs (interval, &world, 100, OCL_TRACKER_CONTENT), 8);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("adaptive");

  tcase_add_loop_test (cases, runs_rarely_while_still_and_at_once_on_new_motion, 0, 2);
  tcase_add_loop_test (cases, leaves_known_motion_to_a_tracker, 0, 2);
  tcase_add_test (cases, keeps_looking_while_the_camera_pans);
  return test_run ("track-adaptive", cases);
}
