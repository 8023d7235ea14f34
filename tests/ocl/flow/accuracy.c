/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Accuracy on public pairs with true flow, and on the bike pair. Needs OCLVISION_TEST_DATA. */
#include "tests/ocl/flow/scene.h"

#include <math.h>
#include <png.h>

/* A figure may be this much worse than the measured one. The test prints them all; after a gain in
 * accuracy, write the new ones here. */
#define SLACK 1.03
#define PAIR_SLACK 1.045
#define N_QUALITIES 3

typedef struct
{
  const gchar *name;
  gdouble peer[2]; /* the mean end-point errors of OpenCV 4.6's DIS, fast and medium */
  gdouble ratio[N_QUALITIES]; /* ours relative to that, as measured */
} Pair;

static const Pair usual_pairs[] = {
  { "chairs-0", { 6.552, 8.619 }, { 0.538, 0.364, 0.334 } },
  { "kitti2012-000027", { 8.997, 10.432 }, { 0.808, 0.703, 0.735 } },
  { "kitti2012-000045", { 1.234, 1.180 }, { 0.750, 0.770, 0.712 } },
  { "kitti2012-000138", { 3.015, 2.604 }, { 0.644, 0.651, 0.463 } },
  { "middlebury-dimetrodon", { 0.296, 0.155 }, { 0.509, 0.782, 0.954 } },
  { "middlebury-grove2", { 0.407, 0.317 }, { 0.658, 0.767, 0.440 } },
  { "middlebury-rubberwhale", { 0.445, 0.222 }, { 0.464, 0.789, 0.395 } },
  { "middlebury-urban2", { 1.001, 0.650 }, { 0.434, 0.578, 0.374 } },
  { "sintel-alley1-clean-01", { 0.459, 0.296 }, { 0.513, 0.736, 0.397 } },
  { "sintel-alley1-clean-02", { 0.536, 0.340 }, { 0.464, 0.676, 0.382 } },
  { "sintel-cave2-clean-02", { 2.118, 1.588 }, { 0.560, 0.718, 0.516 } },
  { "sintel-market5-final-02", { 18.337, 17.387 }, { 0.582, 0.545, 0.425 } },
  { "sintel-shaman-final-42", { 0.361, 0.359 }, { 0.497, 0.458, 0.372 } },
};

static const Pair large_pairs[] = {
  { "kitti2012-000151", { 15.903, 17.062 }, { 0.407, 0.347, 0.368 } },
  { "sintel-ambush2-20", { 42.091, 40.747 }, { 0.627, 0.663, 0.562 } },
  { "sintel-ambush4-06", { 49.113, 51.026 }, { 0.879, 0.847, 0.848 } },
  { "sintel-market5-09", { 22.653, 23.369 }, { 0.784, 0.797, 0.811 } },
  { "stereo-motorcycle", { 3.203, 2.636 }, { 0.649, 0.720, 0.522 } },
  { "stereo-reindeer", { 15.247, 9.465 }, { 0.140, 0.212, 0.180 } },
};

static const struct
{
  const gchar *folder;
  const Pair *pairs;
  guint n_pairs;
  /* As measured: */
  gdouble ratio[N_QUALITIES]; /* the geometric mean over the pairs */
  gdouble confident_share[N_QUALITIES]; /* on Sintel, the most confident 80%'s error over all's */
} sets[] = {
  { "flow", usual_pairs, G_N_ELEMENTS (usual_pairs), { 0.561, 0.642, 0.475 },
      { 0.414, 0.395, 0.429 } },
  { "flow-large", large_pairs, G_N_ELEMENTS (large_pairs), { 0.502, 0.536, 0.487 },
      { 0.822, 0.803, 0.819 } },
};

typedef struct
{
  gfloat confidence, error;
} Judged;

static gpointer
read_png (const gchar *folder, const gchar *name, guint32 format, OclFlowParams *params)
{
  g_autofree gchar *relative = g_build_filename (folder, name, NULL);
  g_autofree gchar *path = test_data_path (relative);
  png_image image = { .version = PNG_IMAGE_VERSION };

  ck_assert_msg (png_image_begin_read_from_file (&image, path), "%s: %s", path, image.message);
  image.format = format;
  params->width = (gint) image.width;
  params->height = (gint) image.height;

  gpointer pixels = g_malloc_n ((gsize) image.width * image.height, 3 * sizeof (guint16));
  ck_assert (png_image_finish_read (&image, NULL, pixels, 0, NULL));
  return pixels;
}

static Viewer *
view_pair (const gchar *folder, const gchar *first, const gchar *second, OclFlowParams params)
{
  g_autofree guint8 *a = read_png (folder, first, PNG_FORMAT_RGB, &params);
  g_autofree guint8 *b = read_png (folder, second, PNG_FORMAT_RGB, &params);

  params.anchor = OCL_FLOW_ANCHOR_PREVIOUS;
  params.scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD;

  Viewer *viewer = viewer_new (NULL, params);
  viewer->frame.format = TEST_FORMAT_RGB;
  for (guint i = 0; i < 2; i++) {
    g_autoptr (TestFrame) frame = test_frame_new_from_rgb (&viewer->frame, i == 0 ? a : b);
    viewer_show_frame (viewer, frame);
  }
  ck_assert_int_eq (viewer->result.status, OCL_FLOW_STATUS_OK);
  return viewer;
}

/* The vectors that have a truth. */
static GArray *
judge_pair (const gchar *name, OclFlowQuality quality)
{
  OclFlowParams params = { .quality = quality };
  g_autofree guint16 *truth = read_png (name, "flow.png", PNG_FORMAT_LINEAR_RGB, &params);
  g_autoptr (Viewer) viewer = view_pair (name, "a.png", "b.png", params);
  GArray *vectors = g_array_new (FALSE, FALSE, sizeof (Judged));

  for (gsize i = 0; i < (gsize) params.width * params.height; i++) {
    Judged judged = { viewer->confidence[i],
      hypotf (viewer->vectors[2 * i] - (gfloat) (truth[3 * i] - 32768) / 64,
          viewer->vectors[2 * i + 1] - (gfloat) (truth[3 * i + 1] - 32768) / 64) };
    if (truth[3 * i + 2] != 0)
      g_array_append_val (vectors, judged);
  }
  return vectors;
}

static gdouble
get_mean_error (const GArray *vectors, guint first)
{
  gdouble sum = 0;

  for (guint i = first; i < vectors->len; i++)
    sum += g_array_index (vectors, Judged, i).error;
  return sum / (vectors->len - first);
}

static gint
compare_confidence (gconstpointer a, gconstpointer b)
{
  gfloat first = ((const Judged *) a)->confidence, second = ((const Judged *) b)->confidence;

  return (first > second) - (first < second);
}

START_TEST (errors_are_below_the_peers_and_confidence_finds_them)
{
  const guint set = _i / N_QUALITIES, quality = _i % N_QUALITIES, n_pairs = sets[set].n_pairs;
  const Pair *pairs = sets[set].pairs;
  const gchar *worse = NULL;
  gdouble log_sum = 0, sintel_error = 0, confident_error = 0;

  for (guint i = 0; i < n_pairs; i++) {
    g_autofree gchar *folder = g_build_filename (sets[set].folder, pairs[i].name, NULL);
    g_autoptr (GArray) vectors = judge_pair (folder, quality);
    gdouble error = get_mean_error (vectors, 0),
            ratio = error / pairs[i].peer[quality != OCL_FLOW_QUALITY_FAST];

    g_print ("%s: %.4f times the peer's error\n", pairs[i].name, ratio);
    if (ratio > pairs[i].ratio[quality] * PAIR_SLACK)
      worse = pairs[i].name;
    log_sum += log (ratio);
    if (g_str_has_prefix (pairs[i].name, "sintel")) {
      g_array_sort (vectors, compare_confidence);
      sintel_error += error;
      confident_error += get_mean_error (vectors, vectors->len / 5);
    }
  }
  g_print ("mean ratio %.4f; confident share %.4f\n", exp (log_sum / n_pairs),
      confident_error / sintel_error);
  ck_assert_msg (worse == NULL, "%s is worse than it was measured to be", worse);
  ck_assert_double_le (exp (log_sum / n_pairs), sets[set].ratio[quality] * SLACK);
  ck_assert_double_le (confident_error / sintel_error, sets[set].confident_share[quality] * SLACK);
}
END_TEST

START_TEST (unrelated_pictures_are_a_cut)
{
  static const gchar *const shots[] = { "flow-large/sintel-ambush2-20/a.png",
    "flow-large/sintel-ambush4-06/a.png", "flow-large/sintel-market5-09/a.png",
    "flow/sintel-cave2-clean-02/a.png", "flow/sintel-alley1-clean-01/a.png" };
  g_autoptr (Viewer) viewer = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (shots); i++) {
    OclFlowParams params = {
      .quality = _i, .grid_size = 8, .scene_cut_threshold = OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD
    };
    g_autofree guint8 *pixels = read_png (shots[i], NULL, PNG_FORMAT_RGB, &params);

    if (viewer == NULL)
      viewer = viewer_new (NULL, params);
    viewer->frame.format = TEST_FORMAT_RGB;

    g_autoptr (TestFrame) frame = test_frame_new_from_rgb (&viewer->frame, pixels);
    ck_assert_int_eq (viewer_show_frame (viewer, frame),
        i == 0 ? OCL_FLOW_STATUS_NO_REFERENCE : OCL_FLOW_STATUS_SCENE_CUT);
  }
}
END_TEST

START_TEST (correspondence_comes_close_to_exhaustive_search)
{
  g_autoptr (Viewer) viewer = view_pair ("flow/bike", "bike_a.png", "bike_b.png",
      (OclFlowParams){ .mode = OCL_FLOW_MODE_NNF, .patch_size = 7, .iterations = 20 });

  g_print ("match cost %.4f\n", viewer->result.match_cost);
  /* Exhaustive search gives 0.338, and 0.344 was measured. */
  ck_assert_float_ge (viewer->result.match_cost, 0.337f);
  ck_assert_float_le (viewer->result.match_cost, 0.350f);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("accuracy");

  tcase_add_loop_test (cases, errors_are_below_the_peers_and_confidence_finds_them, 0,
      G_N_ELEMENTS (sets) * N_QUALITIES);
  tcase_add_loop_test (cases, unrelated_pictures_are_a_cut, 0, N_QUALITIES);
  tcase_add_test (cases, correspondence_comes_close_to_exhaustive_search);
  return test_run ("flow-accuracy", cases);
}
