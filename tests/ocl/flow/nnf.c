/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nnf mode against sums of squared differences and exhaustive search in plain C, in each family. */
#include "tests/ocl/flow/scene.h"

#include <math.h>

typedef struct
{
  gint width, height, patch;
  guint8 *rgb[2];
} Pair;

static gdouble
get_cost (const Pair *pair, gint left, gint top, gint to_left, gint to_top)
{
  gint sum = 0;

  for (gint y = 0; y < pair->patch; y++) {
    for (gint i = 0; i < 3 * pair->patch; i++) {
      gint difference = pair->rgb[0][3 * ((top + y) * pair->width + left) + i] -
          pair->rgb[1][3 * ((to_top + y) * pair->width + to_left) + i];
      sum += difference * difference;
    }
  }
  return sum / (255.0 * 255);
}

static gdouble
search_everywhere (const Pair *pair, gint left, gint top)
{
  gdouble least = INFINITY;

  for (gint y = 0; y + pair->patch <= pair->height; y++) {
    for (gint x = 0; x + pair->patch <= pair->width; x++)
      least = fmin (least, get_cost (pair, left, top, x, y));
  }
  return least;
}

/* Shows two unrelated colour pictures. */
static void
show_pair (Viewer *viewer, Pair *pair)
{
  viewer->frame.format = TEST_FORMAT_BGRX;
  for (guint i = 0; i < 2; i++) {
    pair->rgb[i] = g_malloc ((gsize) 3 * pair->width * pair->height);
    for (guint c = 0; c < 3; c++) {
      g_autofree guint8 *channel =
          scene_draw (&(Scene){ .seed = 3 * i + c }, pair->width, pair->height);
      for (gsize p = 0; p < (gsize) pair->width * pair->height; p++)
        pair->rgb[i][3 * p + c] = channel[p];
    }

    g_autoptr (TestFrame) frame = test_frame_new_from_rgb (&viewer->frame, pair->rgb[i]);
    viewer_show_frame (viewer, frame);
  }
}

static void
check_matches (const Viewer *viewer, const Pair *pair, gdouble slack)
{
  gint size = (gint) viewer->params.grid_size, columns = (gint) viewer->result.grid_width,
       count = 0;
  gint last_left = pair->width - pair->patch, last_top = pair->height - pair->patch;
  gdouble cost = 0, least = 0;

  for (gint i = 0; i < columns * (gint) viewer->result.grid_height; i++) {
    const gfloat *vector = viewer->vectors + (gsize) 2 * i;
    gint left = i % columns * size + size / 2 - pair->patch / 2,
         top = i / columns * size + size / 2 - pair->patch / 2;
    gint inner_left = CLAMP (left, 0, last_left), inner_top = CLAMP (top, 0, last_top);
    gint to_left = inner_left + (gint) vector[0], to_top = inner_top + (gint) vector[1];

    ck_assert (vector[0] == roundf (vector[0]) && vector[1] == roundf (vector[1]));
    ck_assert (to_left >= 0 && to_left <= last_left && to_top >= 0 && to_top <= last_top);
    if (left == inner_left && top == inner_top) {
      cost += get_cost (pair, left, top, to_left, to_top);
      least += search_everywhere (pair, left, top);
      count++;
    }
  }
  ck_assert_double_eq_tol (viewer->result.match_cost, cost / count, 1e-5 * cost / count);
  ck_assert_double_le (cost, least * slack);
}

START_TEST (matches_come_close_to_exhaustive_search)
{
  static const gint shapes[][2] = { { 5, 1 }, { 4, 2 }, { 7, 1 }, { 1, 1 },
    { 9, 4 } }; /* patch, grid */
  gboolean small = test_wants_small_sizes ();

  if (!test_device_runs_family (_i))
    return;

  g_autofree gchar *limits = g_strconcat ("family=", ocl_family_get_name (_i), NULL);
  for (guint i = 0; i < (small ? 1 : G_N_ELEMENTS (shapes)); i++) {
    Pair pair = { small ? 9 : 37, small ? 7 : 26, shapes[i][0] };
    guint iterations = small ? 2 : 20;
    g_autoptr (Viewer) viewer = viewer_new (limits,
        (OclFlowParams){ pair.width, pair.height, OCL_FLOW_MODE_NNF,
            .anchor = OCL_FLOW_ANCHOR_PREVIOUS, .grid_size = shapes[i][1], .patch_size = pair.patch,
            .iterations = iterations, .scene_cut_threshold = 0.01f, .trace_cost = TRUE });

    show_pair (viewer, &pair);
    ck_assert_int_eq (viewer->result.status, OCL_FLOW_STATUS_OK);
    check_matches (viewer, &pair, pair.patch == 1 ? 1.3 : 1.05);

    const GArray *costs = viewer->result.iteration_costs;
    ck_assert_uint_eq (costs->len, iterations);
    for (guint k = 1; k < iterations; k++)
      ck_assert_float_le (g_array_index (costs, gfloat, k), g_array_index (costs, gfloat, k - 1));
    ck_assert_float_eq (g_array_index (costs, gfloat, iterations - 1), viewer->result.match_cost);
    g_free (pair.rgb[0]);
    g_free (pair.rgb[1]);
  }
}
END_TEST

START_TEST (a_capped_size_still_gives_frame_pixels)
{
  g_autoptr (Viewer) viewer = viewer_new (NULL,
      (OclFlowParams){ 27, 17, OCL_FLOW_MODE_NNF, OCL_FLOW_QUALITY_FAST, .grid_size = 4,
          .patch_size = 3, .max_size = 14 });

  viewer_show (viewer, (Scene){ 0 });
  viewer_show (viewer, (Scene){ .x = 4, .y = 2 });
  ck_assert_double_eq (viewer_get_error (viewer, 4, 2, 8, 4, 20, 12), 0);
  ck_assert_float_eq_tol (viewer->confidence[viewer->result.grid_width + 3], 1, 1e-6f);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("nnf");

  tcase_add_loop_test (cases, matches_come_close_to_exhaustive_search, 0, OCL_N_FAMILIES);
  tcase_add_test (cases, a_capped_size_still_gives_frame_pixels);
  return test_run ("flow-nnf", cases);
}
