/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both modes promise: any size and layout, the same output every time, and clear refusals.
 * Looped tests run once for each mode. */
#include "tests/ocl/flow/scene.h"

#include <math.h>

#define N_MODES 2

static void
assert_sound (const Viewer *viewer)
{
  const OclFlowResult *result = &viewer->result;
  gint size = (gint) viewer->params.grid_size;
  gsize count = (gsize) result->grid_width * result->grid_height;
  gdouble length = 0;
  gboolean in_range = TRUE;

  ck_assert_int_eq (result->status, OCL_FLOW_STATUS_OK);
  ck_assert_int_eq (result->grid_width, (viewer->params.width + size - 1) / size);
  ck_assert_int_eq (result->grid_height, (viewer->params.height + size - 1) / size);
  ck_assert_uint_eq (g_bytes_get_size (result->vectors), 2 * count * sizeof (gfloat));
  for (gsize i = 0; i < count; i++) {
    length += hypotf (viewer->vectors[2 * i], viewer->vectors[2 * i + 1]) / (gdouble) count;
    in_range &= viewer->confidence[i] >= 0 && viewer->confidence[i] <= 1;
  }
  ck_assert (in_range);
  ck_assert_double_eq_tol (result->mean_motion, length, 1e-4 * (1 + length));
  for (guint i = 0; i < G_N_ELEMENTS (result->camera); i++)
    ck_assert (isfinite (result->camera[i]));
  ck_assert (isfinite (result->match_cost));
}

START_TEST (every_size_works_in_every_layout)
{
  static const gint sizes[][2] = { { 1, 1 }, { 1, 9 }, { 2, 2 }, { 7, 1 }, { 3, 5 }, { 8, 8 },
    { 15, 17 }, { 16, 33 }, { 65, 9 }, { 17, 130 }, { 129, 131 }, { OCL_FLOW_MAX_SIZE, 2 },
    { 1, OCL_FLOW_MAX_SIZE } };

  for (gint i = 0; i < 2 * TEST_N_FORMATS; i++) {
    const gint *size = sizes[i % G_N_ELEMENTS (sizes)];
    g_autoptr (Viewer) viewer = viewer_new (NULL,
        (OclFlowParams){ size[0], size[1], _i, i % 3, i % 2, .grid_size = 1 << i % 4,
            .max_size = i % 5 == 4 ? 6 : 0, .patch_size = i % 7 == 6 ? 32 : 0, .iterations = 2 });

    viewer->frame =
        (TestFrameParams){ i / 2, size[0], size[1], .left = i % 3, .top = i % 2, .padding = i };
    for (guint32 seed = 0; seed < 2; seed++) {
      g_autoptr (TestFrame) frame = test_frame_new_random (&viewer->frame, seed);

      if (viewer_show_frame (viewer, frame) != OCL_FLOW_STATUS_NO_REFERENCE)
        assert_sound (viewer);
      viewer_show_frame (viewer, frame);
      assert_sound (viewer);
      ck_assert_float_eq (viewer->result.mean_motion, 0);
    }
  }
}
END_TEST

START_TEST (every_layout_gives_the_same_motion)
{
  g_autoptr (Viewer) viewer =
      viewer_new (NULL, (OclFlowParams){ 71, 53, _i, OCL_FLOW_QUALITY_BALANCED });

  for (gint format = 0; format < TEST_N_FORMATS; format++) {
    /* The crop and the stride may change from frame to frame. */
    viewer->frame = (TestFrameParams){ format, 71, 53, .left = format % 3, .top = format % 2,
      .padding = format };
    viewer_show (viewer, (Scene){ .x = 3 * format, .y = -2 * format });
    if (format > 0)
      ck_assert_double_lt (viewer_get_error (viewer, 3, -2, 8, 4, 66, 46), 0.05);
  }
}
END_TEST

static void
show_three_frames (Viewer *viewer)
{
  ocl_flow_reset (viewer->flow);
  for (gint i = 0; i < 3; i++)
    viewer_show (viewer,
        (Scene){
            .x = 2.3 * i, .noise = 3, .noise_seed = i, .thing_x = 30 - 6 * i, .thing_size = 20 });
  assert_sound (viewer);
}

static void
assert_same_output (const Viewer *viewer, const Viewer *first)
{
  ck_assert (g_bytes_equal (viewer->result.vectors, first->result.vectors));
  ck_assert_double_lt (test_relative_error (viewer->confidence, first->confidence,
                           g_bytes_get_size (first->result.confidence) / sizeof (gfloat)),
      1e-6);
  ck_assert_float_eq_tol (
      viewer->result.match_cost, first->result.match_cost, 1e-5f * first->result.match_cost);
}

START_TEST (a_hundred_runs_are_identical)
{
  OclFlowParams params = { 67, 35, _i, OCL_FLOW_QUALITY_FAST, .grid_size = 2 };
  g_autoptr (Viewer) first = viewer_new (NULL, params);
  g_autoptr (Viewer) viewer = viewer_new (NULL, params);

  show_three_frames (first);
  for (guint run = 0; run < 100; run++) {
    show_three_frames (viewer);
    assert_same_output (viewer, first);
    ck_assert_mem_eq (viewer->result.camera, first->result.camera, sizeof first->result.camera);
  }
}
END_TEST

/* Then the camera stops, so that all but the thing falls asleep. */
static void
show_moving_and_still (Viewer *viewer)
{
  show_three_frames (viewer);
  for (gint i = 3; viewer->params.mode == OCL_FLOW_MODE_FLOW && i < 9; i++)
    viewer_show (viewer,
        (Scene){ .x = 4.6, .noise = 3, .noise_seed = i, .thing_x = 12 + 3 * i, .thing_size = 20 });
}

START_TEST (every_family_and_the_smallest_device_agree_to_the_bit)
{
  static const gchar *const limits[] = { "family=portable", "family=cpu", "family=gpu",
    "family=gpu,registers=few", "family=gpu,registers=few,max-group-size=64", "profile=embedded" };
  OclFlowParams params = { 131, 67, _i, OCL_FLOW_QUALITY_BALANCED, .iterations = 2 };
  g_autoptr (Viewer) first = viewer_new (NULL, params);

  show_moving_and_still (first);
  for (guint i = 0; i < G_N_ELEMENTS (limits); i++) {
    if (!g_str_has_prefix (limits[i], "family") ||
        (test_device_runs_family (MIN (i, OCL_FAMILY_GPU)) &&
            (i <= OCL_FAMILY_GPU || test_device_imitates_gpus ()))) {
      g_autoptr (Viewer) viewer = viewer_new (limits[i], params);
      show_moving_and_still (viewer);
      assert_same_output (viewer, first);
    }
  }
}
END_TEST

/* A cell can fall asleep between two visits to its level, while its neighbours take over its match.
 * The families go through the cells in different orders, which must not matter. */
START_TEST (repeat_visits_with_sleeping_cells_agree_to_the_bit)
{
  static const gchar *const limits[] = { "family=portable", "family=gpu" };
  OclFlowParams params = { 320, 180, .quality = OCL_FLOW_QUALITY_BEST };

  if (_i > 0 && !test_device_runs_family (OCL_FAMILY_GPU))
    return;

  g_autoptr (Viewer) first = viewer_new (NULL, params);
  g_autoptr (Viewer) viewer = viewer_new (limits[_i], params);

  for (gint i = 0; i < 7; i++) {
    const Scene scene = { .noise = 2,
      .noise_seed = i,
      .wall = 120,
      .thing_x = 40 + 5 * i,
      .thing_y = 50,
      .thing_size = 60 };

    viewer_show (first, scene);
    viewer_show (viewer, scene);
    if (i > 0) {
      assert_sound (viewer);
      assert_same_output (viewer, first);
    }
  }
}
END_TEST

static guint64
get_own_bytes (const Viewer *viewer)
{
  return ocl_account_get_usage (ocl_stream_get_account (viewer->stream)).bytes_in_use;
}

START_TEST (a_gpu_takes_memory_for_speed_only_while_it_has_plenty)
{
  const OclFlowParams params = { 131, 67, .quality = OCL_FLOW_QUALITY_BEST, .iterations = 2 };

  if (!test_device_runs_family (OCL_FAMILY_GPU))
    return;

  g_autoptr (Viewer) roomy = viewer_new ("family=gpu", params);
  g_autofree gchar *limits =
      g_strdup_printf ("family=gpu,global-memory=%" G_GUINT64_FORMAT, 3 * get_own_bytes (roomy));
  g_autoptr (Viewer) tight = viewer_new (limits, params);

  /* The system and the warped picture have eight floats for each pixel. */
  ck_assert_uint_ge (get_own_bytes (roomy),
      get_own_bytes (tight) + sizeof (gfloat) * 8 * params.width * params.height);
  ck_assert_uint_eq (ocl_context_get_usage (tight->context).bytes_spilled, 0);
  show_three_frames (roomy);
  show_three_frames (tight);
  assert_same_output (tight, roomy);
}
END_TEST

START_TEST (the_first_frame_can_stay_the_reference)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL,
      (OclFlowParams){ 96, 64, _i, OCL_FLOW_QUALITY_BALANCED, .reference = OCL_FLOW_REFERENCE_FIRST,
          .scene_cut_threshold = 0.5f });

  viewer_show (viewer, (Scene){ 0 });
  for (gint i = 1; i < 4; i++) {
    viewer_show (viewer, (Scene){ .x = 4 * i });
    ck_assert_double_lt (viewer_get_error (viewer, 4 * i, 0, 16, 0, 96, 64), 0.05);
    ck_assert_int_eq (viewer_show (viewer, (Scene){ .seed = i }),
        _i == OCL_FLOW_MODE_NNF ? OCL_FLOW_STATUS_OK : OCL_FLOW_STATUS_SCENE_CUT);
  }
  ocl_flow_reset (viewer->flow);
  ck_assert_int_eq (viewer_show (viewer, (Scene){ 0 }), OCL_FLOW_STATUS_NO_REFERENCE);
}
END_TEST

START_TEST (memory_grows_with_the_pixels)
{
  gdouble per_pixel[2];

  for (gint i = 0; i < 2; i++) {
    gint width = 256 << i, height = 192 << i;
    g_autoptr (Viewer) viewer =
        viewer_new (NULL, (OclFlowParams){ width, height, _i, .grid_size = 4, .iterations = 1 });

    per_pixel[i] = (gdouble) get_own_bytes (viewer) / width / height;
  }
  ck_assert_double_lt (per_pixel[1], per_pixel[0]);
  ck_assert_double_lt (per_pixel[1], 32);
}
END_TEST

START_TEST (wrong_settings_and_frames_are_named)
{
  static const struct
  {
    OclFlowParams params;
    const gchar *text;
  } refusals[] = {
    { { OCL_FLOW_MAX_SIZE + 1, 8, .grid_size = 1 }, "8193x8" },
    { { 8, 0, .grid_size = 1 }, "8x0" },
    { { 8, 8, .grid_size = 3 }, "grid-size is 3" },
    { { 8, 8, .grid_size = 1, .patch_size = 33 }, "patch-size is 33" },
    { { 8, 8, .grid_size = 1, .iterations = 101 }, "iterations is 101" },
    { { 8, 8, .grid_size = 1, .scene_cut_threshold = 2 }, "scene-cut-threshold is 2" },
  };
  g_autoptr (Viewer) viewer = viewer_new (NULL, (OclFlowParams){ 40, 30 });
  g_autoptr (TestFrame) small =
      test_frame_new_random (&(TestFrameParams){ .width = 8, .height = 9 }, 1);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++) {
    ck_assert_ptr_null (ocl_flow_new (viewer->stream, &refusals[i].params, &error));
    ck_assert_error_says (error, refusals[i].text);
    g_clear_error (&error);
  }

  viewer_show (viewer, (Scene){ 0 });
  OclFrame frame = test_frame_upload (small, viewer->stream);
  ck_assert (!ocl_flow_process (viewer->flow, &frame, &viewer->result, &error));
  ck_assert_error_says (error, "8x9");
  /* The reference is not lost. */
  viewer_show (viewer, (Scene){ .x = 1 });
  ck_assert_double_lt (viewer_get_error (viewer, 1, 0, 0, 0, 40, 30), 0.1);
}
END_TEST

START_TEST (a_frame_whose_layout_passes_its_buffer_is_refused)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL, (OclFlowParams){ 40, 30, _i });
  g_autoptr (TestFrame) picture = test_frame_new_random (&viewer->frame, 1);
  g_autoptr (GError) error = NULL;
  OclFrame frame = test_frame_upload (picture, viewer->stream);

  frame.layout.component[0].stride *= 2;
  ck_assert (!ocl_flow_process (viewer->flow, &frame, &viewer->result, &error));
  ck_assert_error_says (error, "'flow input' were not replayed: binding 0 is too small");
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("flow");

  tcase_add_loop_test (cases, every_size_works_in_every_layout, 0, N_MODES);
  tcase_add_loop_test (cases, every_layout_gives_the_same_motion, 0, N_MODES);
  tcase_add_loop_test (cases, a_hundred_runs_are_identical, 0, N_MODES);
  tcase_add_loop_test (cases, every_family_and_the_smallest_device_agree_to_the_bit, 0, N_MODES);
  tcase_add_loop_test (cases, repeat_visits_with_sleeping_cells_agree_to_the_bit, 0, 2);
  tcase_add_test (cases, a_gpu_takes_memory_for_speed_only_while_it_has_plenty);
  tcase_add_loop_test (cases, the_first_frame_can_stay_the_reference, 0, N_MODES);
  tcase_add_loop_test (cases, memory_grows_with_the_pixels, 0, N_MODES);
  tcase_add_test (cases, wrong_settings_and_frames_are_named);
  tcase_add_loop_test (cases, a_frame_whose_layout_passes_its_buffer_is_refused, 0, N_MODES);
  return test_run ("flow", cases);
}
