/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Still parts of a scene sleep, and nothing is lost by that. The yardstick is a second flow that is
 * reset before every pair, so that it never sleeps. */
#include "tests/ocl/flow/scene.h"

#include <math.h>

#include "ocl/base/geometry.h"

#define WIDTH 256
#define HEIGHT 192
#define GRID 4
#define WALL 64
#define NOISE 2
/* Frames after which a still scene has fallen asleep. */
#define SETTLING 6

static const OclRect whole = { 0, 0, WIDTH, HEIGHT }, wall = { 0, 0, WALL - 24, HEIGHT },
                     texture = { WALL + 16, 0, WIDTH - WALL - 16, HEIGHT };

typedef struct
{
  Viewer *sleeping, *waking;
  TestFrame *reference;
  guint n_frames;
} Pair;

/* Means over an area. */
typedef struct
{
  gdouble u, confidence;
  gdouble asleep; /* the share of vectors that are exactly zero */
} Summary;

static void
pair_clear (Pair *pair)
{
  viewer_free (pair->sleeping);
  viewer_free (pair->waking);
  test_frame_free (pair->reference);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

/* With fresh noise. */
static void
show (Pair *pair, Scene scene)
{
  scene.noise_seed = pair->n_frames++;

  g_autofree guint8 *pixels = scene_draw (&scene, WIDTH, HEIGHT);
  g_autoptr (TestFrame) frame = test_frame_new_from_grey (&pair->sleeping->frame, pixels);
  viewer_show_frame (pair->sleeping, frame);
  if (pair->reference != NULL) {
    ocl_flow_reset (pair->waking->flow);
    viewer_show_frame (pair->waking, pair->reference);
    viewer_show_frame (pair->waking, frame);
  }
  if (pair->reference == NULL || pair->sleeping->params.reference == OCL_FLOW_REFERENCE_PREVIOUS) {
    g_clear_pointer (&pair->reference, test_frame_free);
    pair->reference = g_steal_pointer (&frame);
  }
}

static Summary
summarise (const Viewer *viewer, OclRect area)
{
  gint columns = area.width / GRID, count = columns * (area.height / GRID);
  Summary mean = { 0 };

  ck_assert_int_eq (viewer->result.status, OCL_FLOW_STATUS_OK);
  for (gint i = 0; i < count; i++) {
    gsize cell = (area.y / GRID + i / columns) * (WIDTH / GRID) + area.x / GRID + i % columns;
    const gfloat *vector = viewer->vectors + 2 * cell;

    mean.u += vector[0] / count;
    mean.confidence += viewer->confidence[cell] / count;
    mean.asleep += (gdouble) (vector[0] == 0 && vector[1] == 0) / count;
  }
  return mean;
}

static Pair
fall_asleep (Scene scene, OclFlowQuality quality, OclFlowReference reference)
{
  OclFlowParams params = { WIDTH, HEIGHT, .quality = quality, .anchor = OCL_FLOW_ANCHOR_PREVIOUS,
    .reference = reference, .grid_size = GRID,
    .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD };
  Pair pair = { viewer_new (NULL, params), viewer_new (NULL, params) };

  for (guint i = 0; i < SETTLING; i++)
    show (&pair, scene);
  ck_assert_double_gt (summarise (pair.sleeping, whole).asleep, 0.85);
  return pair;
}

static Pair
settle (Scene scene)
{
  return fall_asleep (scene, OCL_FLOW_QUALITY_BALANCED, OCL_FLOW_REFERENCE_PREVIOUS);
}

static void
assert_same_confidence (const Pair *pair, OclRect area)
{
  ck_assert_double_eq_tol (
      summarise (pair->sleeping, area).confidence, summarise (pair->waking, area).confidence, 0.07);
}

START_TEST (a_sleeping_scene_keeps_all_its_results)
{
  g_auto (Pair) pair =
      fall_asleep ((Scene){ .wall = WALL, .noise = NOISE }, _i, OCL_FLOW_REFERENCE_PREVIOUS);
  const OclFlowResult *result = &pair.sleeping->result;

  assert_same_confidence (&pair, texture);
  ck_assert_double_gt (summarise (pair.sleeping, texture).confidence, 0.6);
  assert_same_confidence (&pair, wall);
  ck_assert_float_eq_tol (
      result->match_cost, pair.waking->result.match_cost, 0.15f * result->match_cost);
  ck_assert_float_lt (hypotf (result->camera[2], result->camera[5]), 0.02f);

  show (&pair, (Scene){ .seed = 1, .wall = WALL, .noise = NOISE });
  ck_assert_int_eq (result->status, OCL_FLOW_STATUS_SCENE_CUT);
}
END_TEST

START_TEST (motion_is_seen_in_its_first_frame)
{
  static const struct
  {
    Scene before;
    gdouble pan;
    gint step;
    OclRect area;
  } starts[] = {
    { { .thing_x = 100, .thing_y = 60, .thing_size = 64 }, .step = 5, .area = { 108, 68, 48, 48 } },
    /* A small thing, a faint one, and a faint one without noise. */
    { { .thing_x = 122, .thing_y = 58, .thing_size = 12 }, .step = 1, .area = { 124, 60, 8, 8 } },
    { { .haze = 0.85, .thing_x = 100, .thing_y = 60, .thing_size = 64 }, .step = 2,
        .area = { 108, 68, 48, 48 } },
    { { .haze = 0.92, .noise = -NOISE, .thing_x = 100, .thing_y = 60, .thing_size = 64 }, .step = 1,
        .area = { 108, 68, 48, 48 } },
    /* A slow pan, and a blank wall that only its surroundings show to move. */
    { { 0 }, .pan = 0.1, .area = { 0, 0, WIDTH, HEIGHT } },
    { { .wall = WALL }, .pan = 9, .area = { 0, 0, WALL - 24, HEIGHT } },
  };
  Scene scene = starts[_i].before;

  scene.noise += NOISE;
  g_auto (Pair) pair = settle (scene);
  scene.x += starts[_i].pan;
  scene.thing_x += starts[_i].step;
  show (&pair, scene);

  gdouble speed = starts[_i].pan + starts[_i].step,
          awake = summarise (pair.waking, starts[_i].area).u;
  ck_assert_double_gt (awake, 0.2 * speed);
  ck_assert_double_eq_tol (summarise (pair.sleeping, starts[_i].area).u, awake, 0.15 * speed);
}
END_TEST

START_TEST (slow_motion_adds_up)
{
  static const struct
  {
    gdouble haze, pan, shift;
    guint repeats;
  } cases[] = { { 0, .shift = 0.05 }, { 0.7, .shift = 0.1 }, { 0.7, .pan = 0.1 },
    { 0.7, .shift = 0.1, .repeats = 5 } };
  const OclRect thing = { 108, 68, 48, 48 };
  Scene scene = { .haze = cases[_i].haze,
    .noise = NOISE,
    .thing_x = 100,
    .thing_y = 60,
    .thing_size = cases[_i].shift > 0 ? 64 : 0 };
  g_auto (Pair) pair = settle (scene);
  gdouble sum = 0, awake_sum = 0;

  for (guint i = 0; i < 30; i++) {
    scene.x += cases[_i].pan;
    scene.thing_shift += cases[_i].shift;
    show (&pair, scene);
    sum += summarise (pair.sleeping, thing).u;
    awake_sum += summarise (pair.waking, thing).u;
    for (guint repeat = 0; repeat < cases[_i].repeats; repeat++) {
      viewer_show_frame (pair.sleeping, pair.reference);
      ck_assert_float_eq (pair.sleeping->result.mean_motion, 0);
    }
  }
  ck_assert_double_gt (awake_sum, 0.5 * (scene.x + scene.thing_shift));
  ck_assert_double_gt (sum, 0.75 * awake_sum);
}
END_TEST

START_TEST (a_creeping_thing_is_measured_from_the_first_frame)
{
  Scene scene = { .haze = 0.5, .noise = NOISE, .thing_x = 100, .thing_y = 60, .thing_size = 64 };
  g_auto (Pair) pair = fall_asleep (scene, OCL_FLOW_QUALITY_BALANCED, OCL_FLOW_REFERENCE_FIRST);
  const OclRect thing = { 108, 68, 48, 48 };

  for (guint i = 0; i < 16; i++) {
    scene.thing_shift += i < 10 ? 0.05 : 0;
    show (&pair, scene);
    ck_assert_double_eq_tol (
        summarise (pair.sleeping, thing).u, summarise (pair.waking, thing).u, 0.1);
  }
  ck_assert_double_eq_tol (summarise (pair.sleeping, thing).u, scene.thing_shift, 0.15);
}
END_TEST

START_TEST (drifting_exposure_wakes_little)
{
  Scene scene = { .wall = WALL, .noise = NOISE };
  g_auto (Pair) pair = settle (scene);

  for (guint i = 0; i < 12; i++) {
    scene.gain += 0.003;
    show (&pair, scene);
    ck_assert_double_gt (summarise (pair.sleeping, whole).asleep, 0.75);
  }
}
END_TEST

START_TEST (confidence_follows_a_scene_that_fades)
{
  Scene scene = { .haze = 0.7, .noise = NOISE };
  g_auto (Pair) pair = settle (scene);
  gdouble before = summarise (pair.sleeping, whole).confidence;

  for (guint i = 0; i < 20; i++) {
    scene.haze += 0.014;
    show (&pair, scene);
  }
  ck_assert_double_lt (summarise (pair.sleeping, whole).confidence, before - 0.15);
  assert_same_confidence (&pair, whole);
}
END_TEST

START_TEST (a_thing_leaves_no_trace)
{
  Scene scene = { .noise = NOISE, .thing_x = 20, .thing_y = 60, .thing_size = 48 };
  g_auto (Pair) pair = settle (scene);
  const OclRect trail = { 20, 60, 96, 48 };

  for (guint i = 0; i < 14; i++) {
    scene.thing_x += 14;
    show (&pair, scene);
  }
  ck_assert_double_gt (summarise (pair.sleeping, trail).asleep, 0.8);
  assert_same_confidence (&pair, trail);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("still");

  tcase_add_loop_test (cases, a_sleeping_scene_keeps_all_its_results, 0, 3);
  tcase_add_loop_test (cases, motion_is_seen_in_its_first_frame, 0, 6);
  tcase_add_loop_test (cases, slow_motion_adds_up, 0, 4);
  tcase_add_test (cases, a_creeping_thing_is_measured_from_the_first_frame);
  tcase_add_test (cases, drifting_exposure_wakes_little);
  tcase_add_test (cases, confidence_follows_a_scene_that_fades);
  tcase_add_test (cases, a_thing_leaves_no_trace);
  return test_run ("flow-still", cases);
}
