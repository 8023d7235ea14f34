/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode on what real cameras do, at each quality. */
#include "tests/ocl/flow/scene.h"

#include <math.h>

#define WIDTH 320
#define HEIGHT 240
#define N_QUALITIES 3

static OclFlowParams
usual_params (gint quality)
{
  return (OclFlowParams){ WIDTH, HEIGHT, .quality = quality, .anchor = OCL_FLOW_ANCHOR_PREVIOUS,
    .grid_size = 4, .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD };
}

/* A viewer that has seen the picture at rest. */
static Viewer *
start (OclFlowParams params)
{
  Viewer *viewer = viewer_new (NULL, params);

  ck_assert_int_eq (viewer_show (viewer, (Scene){ 0 }), OCL_FLOW_STATUS_NO_REFERENCE);
  ck_assert_ptr_null (viewer->vectors);
  return viewer;
}

static void
assert_camera (const Viewer *viewer, gdouble x, gdouble y, gdouble zoom)
{
  const gfloat *camera = viewer->result.camera;

  for (gint corner = 0; corner < 4; corner++) {
    gdouble from_x = corner & 1 ? WIDTH : 0, from_y = corner & 2 ? HEIGHT : 0;

    ck_assert_double_lt (
        hypot (camera[0] * from_x + camera[1] * from_y + camera[2] - (from_x * (1 + zoom) + x),
            camera[3] * from_x + camera[4] * from_y + camera[5] - (from_y * (1 + zoom) + y)),
        0.2);
  }
}

START_TEST (identical_frames_give_exactly_zero)
{
  g_autoptr (Viewer) viewer = start (usual_params (_i));
  Scene scene = { .x = 9, .wall = 70, .noise = 4 };

  /* Straight after motion, so nothing may trail. */
  viewer_show (viewer, scene);
  viewer_show (viewer, scene);
  ck_assert_double_eq (viewer_get_error (viewer, 0, 0, 0, 0, WIDTH, HEIGHT), 0);
  ck_assert_float_eq (viewer->result.match_cost, 0);
  ck_assert_float_eq (viewer->result.mean_motion, 0);
  assert_camera (viewer, 0, 0, 0);
}
END_TEST

START_TEST (noise_does_not_stir_a_still_scene)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL, usual_params (_i));

  /* Ever more of the picture is wall, evenly lit and then shaded. */
  for (guint trial = 0; trial < 10; trial++) {
    Scene scene = { .wall = (gint) trial % 5 * WIDTH / 4,
      .shade = trial < 5 ? 0 : 140,
      .noise = 4,
      .noise_seed = 2 * trial };
    guint count = WIDTH * HEIGHT / 16, moving = 0;

    ocl_flow_reset (viewer->flow);
    viewer_show (viewer, scene);
    scene.noise_seed++;
    ck_assert_int_eq (viewer_show (viewer, scene), OCL_FLOW_STATUS_OK);
    for (gsize i = 0; i < count; i++)
      moving += hypotf (viewer->vectors[2 * i], viewer->vectors[2 * i + 1]) > 0.5f;
    ck_assert_uint_lt (moving, count / 100);
  }
}
END_TEST

START_TEST (a_plain_square_moves_as_a_whole)
{
  for (gint step = 2; step <= 8; step *= 2) {
    g_autoptr (Viewer) viewer = viewer_new (NULL, usual_params (_i));

    for (gint left = 70; left <= 70 + step; left += step) {
      g_autofree guint8 *pixels = g_malloc0_n (WIDTH, HEIGHT);

      for (gsize y = 90; y < 150; y++)
        memset (pixels + y * WIDTH + left, 80, 60);

      g_autoptr (TestFrame) frame = test_frame_new_from_grey (&viewer->frame, pixels);
      viewer_show_frame (viewer, frame);
    }
    ck_assert_double_lt (viewer_get_error (viewer, step, 0, 70, 90, 130, 150), 0.4);
  }
}
END_TEST

START_TEST (exposure_steps_and_flashes_are_followed)
{
  static const gdouble gains[] = { 0.3, -0.3, 1 };

  for (guint i = 0; i < G_N_ELEMENTS (gains); i++) {
    g_autoptr (Viewer) viewer = start (usual_params (_i));

    ck_assert_int_eq (
        viewer_show (viewer, (Scene){ .x = 3.4, .y = 1.7, .gain = gains[i] }), OCL_FLOW_STATUS_OK);
    if (gains[i] < 1)
      ck_assert_double_lt (viewer_get_error (viewer, 3.4, 1.7, 0, 0, WIDTH - 4, HEIGHT - 2), 0.3);
  }
}
END_TEST

START_TEST (a_pan_of_a_quarter_frame_is_followed)
{
  g_autoptr (Viewer) viewer = start (usual_params (_i));

  viewer_show (viewer, (Scene){ .x = 80, .y = -60 });
  ck_assert_double_lt (viewer_get_error (viewer, 80, -60, 0, 60, WIDTH - 80, HEIGHT), 0.3);
  ck_assert_double_eq_tol (viewer->result.mean_motion, 100, 1);
  assert_camera (viewer, 80, -60, 0);
}
END_TEST

START_TEST (a_cut_has_no_vectors_and_becomes_the_reference)
{
  OclFlowParams params = usual_params (_i);
  g_autoptr (Viewer) viewer = start (params);

  ck_assert_int_eq (viewer_show (viewer, (Scene){ .seed = 1 }), OCL_FLOW_STATUS_SCENE_CUT);
  ck_assert_ptr_null (viewer->vectors);
  viewer_show (viewer, (Scene){ .seed = 1, .x = 2 });
  ck_assert_double_lt (viewer_get_error (viewer, 2, 0, 0, 0, WIDTH, HEIGHT), 0.1);
  ck_assert_int_eq (viewer_show (viewer, (Scene){ .wall = WIDTH }), OCL_FLOW_STATUS_SCENE_CUT);

  params.scene_cut_threshold = 0;
  g_autoptr (Viewer) trusting = start (params);
  ck_assert_int_eq (viewer_show (trusting, (Scene){ .seed = 1 }), OCL_FLOW_STATUS_OK);
  ck_assert_float_gt (trusting->result.match_cost, 0.02f);
}
END_TEST

START_TEST (moving_things_do_not_drag_the_camera)
{
  for (OclFlowAnchor anchor = 0; anchor <= OCL_FLOW_ANCHOR_PREVIOUS; anchor++) {
    OclFlowParams params = usual_params (_i);
    params.anchor = anchor;
    g_autoptr (Viewer) viewer = viewer_new (NULL, params);

    viewer_show (viewer, (Scene){ .thing_x = 30, .thing_y = 40, .thing_size = 150 });
    viewer_show (viewer,
        (Scene){
            .x = -5.3, .y = 2.5, .zoom = 0.03, .thing_x = 42, .thing_y = 34, .thing_size = 150 });
    assert_camera (viewer, -5.3, 2.5, 0.03);
    ck_assert_double_lt (viewer_get_error (viewer, 12, -6, 55, 55, 165, 170), 0.2);

    ocl_flow_reset (viewer->flow);
    viewer_show (viewer, (Scene){ .wall = WIDTH, .thing_x = 90, .thing_y = 70, .thing_size = 50 });
    viewer_show (viewer, (Scene){ .wall = WIDTH, .thing_x = 96, .thing_y = 74, .thing_size = 50 });
    assert_camera (viewer, 0, 0, 0);
  }
}
END_TEST

START_TEST (the_anchor_says_whose_pixels_the_vectors_belong_to)
{
  OclFlowParams params = usual_params (OCL_FLOW_QUALITY_BALANCED);
  params.anchor = _i;
  g_autoptr (Viewer) viewer = viewer_new (NULL, params);
  gint left = params.anchor == OCL_FLOW_ANCHOR_CURRENT ? 140 : 100, hidden = 240 - left;

  viewer_show (viewer, (Scene){ .thing_x = 100, .thing_y = 80, .thing_size = 80 });
  viewer_show (viewer, (Scene){ .thing_x = 140, .thing_y = 80, .thing_size = 80 });
  ck_assert_double_lt (viewer_get_error (viewer, 40, 0, left + 8, 88, left + 72, 152), 0.3);

  /* What the thing covers in the other frame has no match, and the confidence says so. */
  const gfloat *row = viewer->confidence + (gsize) 30 * viewer->result.grid_width;
  ck_assert_float_lt (row[(hidden + (hidden > left ? 60 : 20)) / 4], 0.4f);
  ck_assert_float_gt (row[(left + 40) / 4], 0.7f);
  ck_assert_float_gt (row[10], 0.7f);
}
END_TEST

/* The frames in which a thing is found that moves by nearly its own size. */
static guint
count_sightings (Viewer *viewer, gboolean remembers)
{
  guint found = 0;

  for (guint seed = 0; seed < 4; seed++) {
    Scene scene = { .seed = seed, .thing_y = 100, .thing_size = 40 };

    for (gint from = 0; from + 72 <= WIDTH; from += 32) {
      if (from == 0 || !remembers) {
        ocl_flow_reset (viewer->flow);
        viewer_show (viewer, scene);
      }
      scene.thing_x = from + 32;
      viewer_show (viewer, scene);
      found += viewer_get_error (viewer, 32, 0, from + 12, 112, from + 28, 128) < 1;
    }
  }
  return found;
}

START_TEST (the_last_field_helps_with_a_small_fast_thing)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL, usual_params (OCL_FLOW_QUALITY_BALANCED));

  ck_assert_uint_gt (count_sightings (viewer, TRUE), count_sightings (viewer, FALSE));
}
END_TEST

START_TEST (settings_change_the_work_but_not_the_answer)
{
  static const OclFlowParams changes[] = { { .patch_size = 1 }, { .patch_size = 12 },
    { .patch_size = 32 }, { .iterations = 1 }, { .seed = 5 }, { .max_size = 100 } };
  OclFlowParams params = usual_params (OCL_FLOW_QUALITY_BALANCED);
  Scene moved = { .x = 6.5, .y = 3.2, .noise = 3, .thing_size = 72 };
  g_autoptr (Viewer) usual = start (params);

  params.patch_size = changes[_i].patch_size;
  params.iterations = changes[_i].iterations;
  params.seed = changes[_i].seed;
  params.max_size = changes[_i].max_size;
  g_autoptr (Viewer) changed = start (params);
  viewer_show (usual, moved);
  viewer_show (changed, moved);
  ck_assert_double_lt (viewer_get_error (changed, 6.5, 3.2, 80, 80, WIDTH - 8, HEIGHT - 4), 0.3);
  ck_assert (!g_bytes_equal (usual->result.vectors, changed->result.vectors));
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("motion");

  tcase_add_loop_test (cases, identical_frames_give_exactly_zero, 0, N_QUALITIES);
  tcase_add_loop_test (cases, noise_does_not_stir_a_still_scene, 0, N_QUALITIES);
  tcase_add_loop_test (cases, a_plain_square_moves_as_a_whole, 0, N_QUALITIES);
  tcase_add_loop_test (cases, exposure_steps_and_flashes_are_followed, 0, N_QUALITIES);
  tcase_add_loop_test (cases, a_pan_of_a_quarter_frame_is_followed, 0, N_QUALITIES);
  tcase_add_loop_test (cases, a_cut_has_no_vectors_and_becomes_the_reference, 0, N_QUALITIES);
  tcase_add_loop_test (cases, moving_things_do_not_drag_the_camera, 0, N_QUALITIES);
  tcase_add_loop_test (cases, the_anchor_says_whose_pixels_the_vectors_belong_to, 0, 2);
  tcase_add_test (cases, the_last_field_helps_with_a_small_fast_thing);
  tcase_add_loop_test (cases, settings_change_the_work_but_not_the_answer, 0, 6);
  return test_run ("flow-motion", cases);
}
