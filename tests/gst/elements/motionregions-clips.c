/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* patchmatchflow and motionregions on real footage, with things that change their shape. Needs
 * tracks/ and clips/ of OCLVISION_TEST_DATA. */
#include <gst/app/gstappsink.h>

#include "tests/support/chain.h"
#include "tests/support/results.h"
#include "tests/support/tracks.h"

typedef struct
{
  guint n_frames;
  guint n_right; /* true boxes that a region fits with an IoU of a half */
  guint n_stray; /* regions that touch no true box */
  gint n_ids;
} Score;

static void
score_frame (Score *score, GstBuffer *buffer, const TestBoxes *truth)
{
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  gboolean is_found[TEST_MAX_BOXES] = { 0 };

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];
    const OclBounds box =
        ocl_bounds_from_rect ((OclRect){ object->x, object->y, object->w, object->h });
    gfloat best = 0;

    for (guint t = 0; t < truth->count; t++) {
      const gfloat iou = ocl_bounds_get_iou (box, truth->boxes[t]);

      score->n_right += iou >= 0.5f && !is_found[t];
      is_found[t] |= iou >= 0.5f;
      best = MAX (best, iou);
    }
    score->n_stray += best == 0;
    score->n_ids = MAX (score->n_ids, object->id);
  }
  score->n_frames++;
}

/* Scores @count frames of @video after @filter. @truth may be NULL if nothing moves. */
static Score
run (const gchar *video, const gchar *filter, guint count, const TestTracks *truth, guint rate)
{
  g_autofree gchar *path = test_data_path (video);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "filesrc location=\"%s\" ! decodebin ! %s ! patchmatchflow ! motionregions ! "
      "appsink name=sink sync=false max-buffers=1",
      path, filter);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  const TestBoxes nothing = { 0 };
  GstClockTime start = 0;
  Score score = { 0 };

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint i = 0; i < count; i++) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND);

    fail_unless (sample != NULL, "%s ends after %u frames", video, i);

    GstBuffer *buffer = gst_sample_get_buffer (sample);

    start = i == 0 ? GST_BUFFER_PTS (buffer) : start;
    score_frame (&score, buffer,
        truth != NULL ? &truth->frames[gst_util_uint64_scale_round (
                            GST_BUFFER_PTS (buffer) - start, rate, GST_SECOND)]
                      : &nothing);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_print ("%s, %s: %u right and %u stray boxes in %u frames, %d ids\n", video, filter,
      score.n_right, score.n_stray, score.n_frames, score.n_ids);
  return score;
}

static Score
run_with_truth (const gchar *clip, guint rate, const gchar *filter, guint count)
{
  g_autofree gchar *video = g_strdup_printf ("tracks/%s/video.mp4", clip);
  g_autofree TestTracks *truth = test_tracks_read (clip);

  return run (video, filter, count, truth, rate);
}

GST_START_TEST (follows_a_runner_and_a_car_with_the_camera)
{
  const Score runner = run_with_truth ("davis-parkour", 24, "identity", 100);
  const Score car = run_with_truth ("davis-car-roundabout", 24, "identity", 25);

  fail_unless (runner.n_right >= 70 && runner.n_ids <= 5 && runner.n_stray <= 50);
  fail_unless (car.n_right >= 20 && car.n_ids <= 2);
}
GST_END_TEST

GST_START_TEST (walkers_are_found_in_a_thinned_and_in_a_padded_stream)
{
  const Score thinned =
      run_with_truth ("TUD-Campus", 25, "videorate ! video/x-raw,framerate=5/1", 13);
  const Score padded =
      run_with_truth ("TUD-Campus", 25, "videorate ! video/x-raw,framerate=60/1", 50);

  /* People overlap here, and those who walk one behind another are one region. */
  fail_unless (
      thinned.n_right >= 10 && 2 * thinned.n_stray <= thinned.n_right && thinned.n_ids <= 8);
  fail_unless (padded.n_right >= padded.n_frames && padded.n_stray <= 10 && padded.n_ids <= 5);
}
GST_END_TEST

/* The car's flow spreads over the asphalt, and shrinks with it as if the camera backed away. */
GST_START_TEST (a_car_on_plain_ground_is_whole)
{
  g_autofree TestTracks *truth = g_new0 (TestTracks, 1);
  const OclBounds boxes[] = { { 272, 122, 457, 425 }, { 268, 67, 441, 335 },
    { 272, 18, 425, 257 } };

  /* Frames 75, 80 and 85, counted at twice the clip's rate. */
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++) {
    truth->frames[150 + 10 * i].boxes[0] = boxes[i];
    truth->frames[150 + 10 * i].count = 1;
  }

  const Score car = run ("clips/cars-overhead.mp4", "identity", 86, truth, 25);

  fail_unless (car.n_right == G_N_ELEMENTS (boxes) && car.n_ids == 1);
}
GST_END_TEST

GST_START_TEST (trees_beside_a_road_are_nothing)
{
  g_autofree TestTracks *truth = g_new0 (TestTracks, 1);
  const guint count = 200;

  /* The lanes in which cars overtake */
  for (guint i = 0; i < count; i++) {
    truth->frames[i].boxes[0] = (OclBounds){ 0, 290, 300, 380 };
    truth->frames[i].count = 1;
  }

  const Score drive = run ("clips/dashcam-day.mp4", "identity", count, truth, 25);

  fail_unless (drive.n_ids >= 1 && drive.n_stray <= 10);
}
GST_END_TEST

GST_START_TEST (a_shaking_camera_is_nothing)
{
  fail_unless (run ("clips/shaky-2.mp4", "identity", 50, NULL, 0).n_stray <= 5);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  const TFun functions[] = { follows_a_runner_and_a_car_with_the_camera,
    walkers_are_found_in_a_thinned_and_in_a_padded_stream, a_car_on_plain_ground_is_whole,
    trees_beside_a_road_are_nothing, a_shaking_camera_is_nothing };

  g_free (test_data_path ("tracks"));
  gst_check_init (&argc, &argv);

  g_autoptr (GstElementFactory) decoder = gst_element_factory_find ("avdec_h264");

  if (decoder == NULL)
    return test_skip ("this GStreamer has no avdec_h264");
  return test_gst_run ("motionregions-clips", functions,
      "follows_a_runner_and_a_car_with_the_camera, "
      "walkers_are_found_in_a_thinned_and_in_a_padded_stream, a_car_on_plain_ground_is_whole, "
      "trees_beside_a_road_are_nothing, a_shaking_camera_is_nothing");
}
