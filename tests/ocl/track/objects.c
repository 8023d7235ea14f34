/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The object tracker on true flow. */
#include <math.h>

#include "tests/ocl/track/world.h"
#include "tests/support/suite.h"

#define RED \
  { \
    200, 30, 30 \
  }
#define BLUE \
  { \
    30, 30, 200 \
  }

static const TestActor walker = { { 20, 80, 50, 160 }, { 2, 0 }, 0, RED, 0.9f, 1 };

/* Runs @count frames, on each of which the actor must be covered by the object @id. */
static void
check_followed (TestWorld *world, guint count, guint actor, gint id, gfloat least_iou)
{
  while (count-- > 0) {
    gfloat iou;

    test_world_run (world, 1);

    const gint found = test_world_find (world, actor, &iou).id;

    ck_assert_msg (found == id && iou >= least_iou, "frame %u: the id is %d, with an IoU of %.2f",
        world->frame - 1, found, (gdouble) iou);
  }
}

START_TEST (carries_a_box_on_any_grid_and_anchor)
{
  g_auto (TestWorld) world = { .actors = { walker },
    .pan = { -1, 0.5f },
    .interval = 1000,
    .grid_size = 1 << (_i / 2),
    .on_reference = _i % 2 };

  for (guint i = 0; i < 50; i++) {
    world.actors[0].step = (OclPoint){ 3 + 2 * sinf ((gfloat) i / 5), cosf ((gfloat) i / 4) };
    check_followed (&world, 1, 0, 1, 0.75f);
  }
  check_followed (&world, 15, 0, 1, 0.75f);

  const OclTrackedObject object = test_world_find (&world, 0, NULL);

  ck_assert_float_eq_tol (object.relative_velocity.x, world.actors[0].step.x, 0.1);
  ck_assert_float_eq_tol (object.velocity.x, object.relative_velocity.x - 1, 0.01);
  ck_assert_uint_eq (object.age, 64);
}
END_TEST

START_TEST (scales_a_box)
{
  g_auto (TestWorld) world = { .interval = 1000,
    .actors = { { { 120, 100, 180, 140 }, { 0.5f, 0 }, 0.015f, RED, 0.9f, 1 } } };

  check_followed (&world, 50, 0, 1, 0.85f);
}
END_TEST

START_TEST (follows_a_sudden_stop_and_turn)
{
  g_auto (TestWorld) world = { .actors = { walker }, .interval = 1000 };
  const gfloat steps[] = { 6, 0, -5, 5 };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    world.actors[0].step.x = steps[i];
    check_followed (&world, 15, 0, 1, 0.7f);
  }
}
END_TEST

START_TEST (keeps_ids_through_a_crossing)
{
  const guint intervals[] = { 1, 5, 10 };
  g_auto (TestWorld) world = { .interval = intervals[_i / 2],
    .has_no_flow = _i % 2,
    .jitter = 1,
    .actors = { walker, { { 250, 84, 284, 170 }, { -2, 0 }, 0, RED, 0.9f, 1 } } };

  test_world_run (&world, 80);
  check_followed (&world, 10, 0, 1, 0.7f);
  check_followed (&world, 10, 1, 2, 0.7f);
  ck_assert_uint_eq (world.objects->len, 2);
}
END_TEST

/* Their motion says that they have crossed; only their colours say that both turned back. */
START_TEST (tells_objects_apart_by_colour)
{
  g_auto (TestWorld) world = { .actors = {
                                   { { 80, 80, 110, 160 }, { 1.5f, 0 }, 0, RED, 0.9f, 1 },
                                   { { 210, 80, 240, 160 }, { -1.5f, 0 }, 0, BLUE, 0.9f, 1 },
                                   { { 125, 0, 195, 240 }, { 0, 0 }, 0, { 0, 90, 0 } },
                               } };

  test_world_run (&world, 43);
  world.actors[0].step.x *= -1;
  world.actors[1].step.x *= -1;
  test_world_run (&world, 30);
  check_followed (&world, 5, 0, 1, 0.8f);
  check_followed (&world, 5, 1, 2, 0.8f);
}
END_TEST

START_TEST (does_not_stay_on_a_post)
{
  g_auto (TestWorld) world = { .interval = 1000,
    .actors = { walker, { { 100, 0, 136, 240 }, { 0, 0 }, 0, BLUE } } };

  check_followed (&world, 90, 0, 1, 0.5f);
}
END_TEST

START_TEST (hides_and_then_forgets_what_is_missing)
{
  const gfloat rates[] = { 5, 25, 120 };
  const guint second = (guint) rates[_i];
  g_auto (TestWorld) world = { .actors = { walker }, .rate = rates[_i] };

  world.actors[0].step.x = 40 / rates[_i];
  test_world_run (&world, second);
  world.actors[0].box = (OclBounds){ 0 };
  test_world_run (&world, 14 * second / 5);
  ck_assert_uint_eq (world.objects->len, 1);
  ck_assert (g_array_index (world.objects, OclTrackedObject, 0).is_hidden);
  test_world_run (&world, 3 * second / 5);
  ck_assert_uint_eq (world.objects->len, 0);
}
END_TEST

START_TEST (weak_detections_continue_a_track_and_start_none)
{
  g_auto (TestWorld) world = { .actors = { walker } };

  world.actors[0].score = 0.15f;
  test_world_run (&world, 10);
  ck_assert_uint_eq (world.objects->len, 0);
  world.actors[0].score = 0.9f;
  check_followed (&world, 1, 0, 1, 0.9f);
  world.actors[0].score = 0.15f;
  check_followed (&world, 110, 0, 1, 0.8f);
}
END_TEST

START_TEST (a_doubtful_object_must_move)
{
  g_auto (TestWorld) world = { .actors = { walker, { { 200, 10, 230, 60 }, .score = 0.5f } } };

  world.actors[0].score = 0.4f;
  test_world_run (&world, 2);
  ck_assert_uint_eq (world.objects->len, 0);
  test_world_run (&world, 10);
  check_followed (&world, 90, 0, 1, 0.8f);
  ck_assert_uint_eq (world.objects->len, 1);
  world.actors[1].score = 0.6f;
  test_world_run (&world, 1);
  ck_assert_int_eq (test_world_find (&world, 1, NULL).id, 2);
}
END_TEST

START_TEST (settles_the_label_by_vote)
{
  g_auto (TestWorld) world = { .actors = { walker } };

  for (guint i = 0; i < 60; i++) {
    world.actors[0].type = i % 4 == 0 ? 2 + i % 3 : 1;
    check_followed (&world, 1, 0, 1, 0.8f);
    if (i > 2)
      ck_assert_int_eq (test_world_find (&world, 0, NULL).index, 1);
  }
}
END_TEST

START_TEST (keeps_the_id_when_label_and_shape_change_at_once)
{
  g_auto (TestWorld) world = { .actors = { walker } };

  test_world_run (&world, 20);
  world.actors[0] = (TestActor){ world.actors[0].box, walker.step, 0, BLUE, 0.5f, 2 };
  world.actors[0].box.bottom += 60;
  check_followed (&world, 30, 0, 1, 0.5f);
  ck_assert_uint_eq (world.objects->len, 1);
}
END_TEST

START_TEST (smooths_the_box)
{
  g_auto (TestWorld) world = { .actors = { walker }, .jitter = 4 };
  gfloat squares = 0;

  test_world_run (&world, 10);
  for (guint i = 0; i < 100; i++) {
    test_world_run (&world, 1);
    squares += powf (test_world_find (&world, 0, NULL).box.left - world.actors[0].box.left, 2);
  }
  /* The detector's own deviation is 4 / sqrt (3). */
  ck_assert_float_lt (sqrtf (squares / 100), 0.65f * 4 / sqrtf (3));
}
END_TEST

/* Half a second late, and each result describes a place that the object has long left. */
START_TEST (carries_late_detections_forward)
{
  g_auto (TestWorld) world = { .actors = { walker }, .interval = 12, .lag = 12 };

  world.actors[0].step.x = 5;
  test_world_run (&world, 12);
  ck_assert_uint_eq (world.objects->len, 0);
  for (guint i = 0; i < 150; i++) {
    world.actors[0].step.x = 5 * cosf ((gfloat) i / 12);
    check_followed (&world, 1, 0, 1, 0.7f);
    ck_assert_uint_eq (world.objects->len, 1);
  }
}
END_TEST

START_TEST (ignores_a_late_result_from_before_a_reset)
{
  g_auto (TestWorld) world = { .actors = { walker }, .interval = 12, .lag = 12 };

  test_world_run (&world, 18);
  ocl_object_tracker_reset (world.tracker);
  test_world_run (&world, 18);
  ck_assert_uint_eq (world.objects->len, 0);
  check_followed (&world, 1, 0, 2, 0.7f);
}
END_TEST

START_TEST (a_parked_car_outlasts_a_bus_and_then_leaves)
{
  g_auto (TestWorld) world = { .interval = 1 + 4 * _i,
    .jitter = 1,
    .actors = { { { 120, 100, 200, 150 }, { 0, 0 }, 0, RED, 0.9f, 1 } } };

  test_world_run (&world, 45);
  ck_assert (!test_world_find (&world, 0, NULL).is_stationary);
  test_world_run (&world, 25 * 30);

  /* It is hidden for ten seconds. */
  world.actors[1] = (TestActor){ { -300, 60, 0, 180 }, { 1.2f, 0 }, 0, BLUE };
  for (guint i = 0; i < 520; i++) {
    test_world_run (&world, 1);
    ck_assert_uint_eq (world.objects->len, 1);
    ck_assert (g_array_index (world.objects, OclTrackedObject, 0).is_stationary);
  }
  check_followed (&world, 5, 0, 1, 0.85f);

  world.actors[0].step.x = -2;
  check_followed (&world, 25, 0, 1, 0.75f);
  ck_assert (!test_world_find (&world, 0, NULL).is_stationary);
}
END_TEST

START_TEST (forgets_a_false_detection_in_the_end)
{
  g_auto (TestWorld) world = { .rate = 5, .actors = { walker } };

  world.actors[0].step.x = 0;
  test_world_run (&world, 1);
  world.actors[0].score = 0;
  test_world_run (&world, 5 * 50);
  ck_assert_uint_eq (world.objects->len, 1);
  ck_assert (g_array_index (world.objects, OclTrackedObject, 0).is_hidden);
  test_world_run (&world, 5 * 80);
  ck_assert_uint_eq (world.objects->len, 0);
}
END_TEST

START_TEST (asks_for_a_detection_when_a_track_is_lost)
{
  g_auto (TestWorld) world = { .actors = { walker }, .interval = 20 };
  guint frames = 0;

  test_world_run (&world, 41);
  for (guint i = 0; i < 15; i++) {
    test_world_run (&world, 1);
    ck_assert (!ocl_object_tracker_wants_detection (world.tracker));
  }
  test_world_run (&world, 5);
  world.actors[0].box = (OclBounds){ 0 };
  for (; frames < 19 && !ocl_object_tracker_wants_detection (world.tracker); frames++)
    test_world_run (&world, 1);
  ck_assert_uint_le (frames, 8);
}
END_TEST

static gfloat
get_wild_number (GRand *random, gfloat usual)
{
  const gfloat wild[] = { NAN, INFINITY, -INFINITY, 1e30f, -1e30f, 0, 1e-30f, 1e5f };

  return g_rand_int_range (random, 0, 30) == 0
      ? wild[g_rand_int_range (random, 0, G_N_ELEMENTS (wild))]
      : (gfloat) g_rand_double_range (random, -0.1, 1.1) * usual;
}

START_TEST (gives_valid_boxes_for_wild_input)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (OclObjectTracker) tracker = ocl_object_tracker_new ();
  g_auto (TestWorld) world = { 0 };
  OclObservation seen[20];
  gfloat vectors[2 * 16];
  guint shown = 0;

  test_world_step (&world);
  for (guint frame = 0; frame < 1500; frame++) {
    OclField field = { 320, 240, 4, 4, 0, 0, 80, 60, vectors, NULL, { 1, 0, 0, 0, 1, 0 } };
    const gfloat elapsed = powf (10, (gfloat) g_rand_double_range (random, -4, 0.5));
    const OclTrackerInput input = { 320, 240, elapsed, frame, &world.picture, &field,
      elapsed / (gfloat) (1 + frame % 2), frame % 3 == 0, seen, G_N_ELEMENTS (seen),
      frame % 500 < 250 ? 0.5f : 0 };

    field.camera[frame % 6] += get_wild_number (random, 0.01f);
    for (guint i = 0; i < G_N_ELEMENTS (vectors); i++)
      vectors[i] = get_wild_number (random, 5);
    for (guint i = 0; i < G_N_ELEMENTS (seen); i++) {
      gfloat *edges = &seen[i].box.left;

      seen[i] = (OclObservation){ .score = get_wild_number (random, 1), .type = i % 5 };
      for (guint e = 0; e < 4; e++)
        edges[e] = get_wild_number (random, 300);
    }

    const GArray *objects =
        ocl_object_tracker_update (tracker, &input, &OCL_OBJECT_TRACKER_DEFAULTS);

    for (guint i = 0; i < objects->len; i++) {
      const OclTrackedObject *object = &g_array_index (objects, OclTrackedObject, i);
      const OclBounds box = object->box;

      ck_assert (isfinite (object->velocity.x + object->velocity.y + object->score));
      ck_assert (object->is_hidden ||
          (box.left >= 0 && box.top >= 0 && box.right <= 320 && box.bottom <= 240 &&
              box.left < box.right && box.top < box.bottom));
      shown += !object->is_hidden;
    }
  }
  ck_assert_uint_gt (shown, 1000);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("objects");

  tcase_add_loop_test (cases, carries_a_box_on_any_grid_and_anchor, 0, 8);
  tcase_add_test (cases, scales_a_box);
  tcase_add_test (cases, follows_a_sudden_stop_and_turn);
  tcase_add_loop_test (cases, keeps_ids_through_a_crossing, 0, 6);
  tcase_add_test (cases, tells_objects_apart_by_colour);
  tcase_add_test (cases, does_not_stay_on_a_post);
  tcase_add_loop_test (cases, hides_and_then_forgets_what_is_missing, 0, 3);
  tcase_add_test (cases, weak_detections_continue_a_track_and_start_none);
  tcase_add_test (cases, a_doubtful_object_must_move);
  tcase_add_test (cases, settles_the_label_by_vote);
  tcase_add_test (cases, keeps_the_id_when_label_and_shape_change_at_once);
  tcase_add_test (cases, smooths_the_box);
  tcase_add_test (cases, carries_late_detections_forward);
  tcase_add_test (cases, ignores_a_late_result_from_before_a_reset);
  tcase_add_loop_test (cases, a_parked_car_outlasts_a_bus_and_then_leaves, 0, 2);
  tcase_add_test (cases, forgets_a_false_detection_in_the_end);
  tcase_add_test (cases, asks_for_a_detection_when_a_track_is_lost);
  tcase_add_test (cases, gives_valid_boxes_for_wild_input);
  return test_run ("track-objects", cases);
}
