/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The object tracker over hours. */
#include <malloc.h>

#include "tests/ocl/track/world.h"
#include "tests/support/suite.h"

/* The detector wavers, and loses the object for minutes on end. */
START_TEST (a_stander_keeps_one_id_for_hours)
{
  g_auto (TestWorld) world = { .rate = 5,
    .interval = 5,
    .jitter = 2,
    .actors = { { { 100, 80, 130, 160 }, { 8, 0 }, 0, { 200, 30, 30 }, 0.9f, 1 } } };

  test_world_run (&world, 11);
  world.actors[0].step.x = 0;
  test_world_run (&world, 20);
  for (guint second = 0; second < 4 * 3600; second++) {
    gfloat iou;

    world.actors[0].score = second % 1800 > 1200 ? 0 : second % 7 == 0 ? 0.2f : 0.8f;
    test_world_run (&world, 5);

    const OclTrackedObject object = test_world_find (&world, 0, &iou);

    if (world.objects->len != 1 || object.id != 1 || !object.is_stationary || iou < 0.7f)
      ck_abort_msg (
          "second %u: the id is %d, with an IoU of %.2f", second, object.id, (gdouble) iou);
  }
}
END_TEST

static gssize
get_heap_size (void)
{
  const struct mallinfo2 info = mallinfo2 ();

  return (gssize) (info.uordblks + info.hblkhd);
}

/* Objects come and go all the time, and for a while the results are late. */
START_TEST (memory_is_flat_over_a_million_frames)
{
  g_autoptr (OclObjectTracker) tracker = ocl_object_tracker_new ();
  gssize settled = 0;
  gint last_id = 0;

  for (guint frame = 0; frame < 1000000; frame++) {
    const guint visitor = frame / 50;
    const gfloat x = (gfloat) (frame % 50), y = (gfloat) (visitor % 10 * 200);
    const OclObservation seen = { { x, y, x + 30, y + 60 }, 0.9f, visitor };
    const OclTrackerInput input = { 320, 2000, 0.04f, frame, .is_detected = frame % 5 == 0,
      .observations = &seen, .n_observations = 1, .lag = frame % 10000 < 2000 ? 0.2f : 0 };
    const GArray *objects =
        ocl_object_tracker_update (tracker, &input, &OCL_OBJECT_TRACKER_DEFAULTS);

    if (objects->len > 0)
      last_id = g_array_index (objects, OclTrackedObject, objects->len - 1).id;
    if (frame == 49999)
      settled = get_heap_size ();
  }
  ck_assert_int_le (get_heap_size () - settled, 4096);
  ck_assert_int_eq (last_id, 20000);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("endurance");

  tcase_add_test (cases, a_stander_keeps_one_id_for_hours);
  tcase_add_test (cases, memory_is_flat_over_a_million_frames);
  return test_run ("track-endurance", cases);
}
