/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tiles and crops around regions, with a detector that finds patches of colour. */
#include <math.h>

#include "tests/ocl/inference/detecting.h"
#include "tests/support/suite.h"

#define WIDTH 768
#define HEIGHT 512

static OclContext *context;
static OclStream *stream;
static gchar *folder;

/* A red, a green and a blue rectangle on black; an empty one is left out. */
static TestFrame *
draw (const OclRect patches[3])
{
  g_autofree guint8 *rgb = g_malloc0 ((gsize) 3 * WIDTH * HEIGHT);

  for (gint c = 0; c < 3; c++) {
    for (gint y = patches[c].y; y < patches[c].y + patches[c].height; y++) {
      for (gint x = patches[c].x; x < patches[c].x + patches[c].width; x++)
        rgb[3 * (y * WIDTH + x) + c] = 255;
    }
  }
  return test_frame_new_from_rgb (&(TestFrameParams){ TEST_FORMAT_RGB, WIDTH, HEIGHT }, rgb);
}

static OclDetections *
detect (TestFrame *frame, const gchar *options, const OclRoi *rois, guint n_rois)
{
  g_autoptr (GError) error = NULL;
  OclDetections *found =
      test_detect (&(TestDetection){ stream, folder, options, frame, rois, n_rois }, &error);

  ck_assert_no_error (error);
  return found;
}

/* Each patch is found once. */
static void
check_patches (const OclDetections *found, const OclRect patches[3], gfloat tolerance)
{
  g_autofree gchar *text = test_describe_detections (found);
  guint counts[3] = { 0 };

  for (guint i = 0; i < found->objects->len; i++) {
    const OclDetection *object = &g_array_index (found->objects, OclDetection, i);
    OclBounds box = object->box, truth = ocl_bounds_from_rect (patches[object->index]);

    counts[object->index]++;
    ck_assert_msg (fabsf (box.left - truth.left) <= tolerance &&
            fabsf (box.top - truth.top) <= tolerance &&
            fabsf (box.right - truth.right) <= tolerance &&
            fabsf (box.bottom - truth.bottom) <= tolerance,
        "patch %u is off: %s", object->index, text);
  }
  for (guint c = 0; c < 3; c++)
    ck_assert_msg (counts[c] == (patches[c].width > 0), "patch %u: %s", c, text);
}

/* The tiles of 4x4 are 226x151, and begin at 0, 180, 361, 542 and at 0, 120, 240, 361. */
static const OclRect scenes[][3] = {
  /* Too small for the whole frame: inside a tile, where four overlap, and in a corner */
  { { 60, 60, 5, 5 }, { 200, 130, 5, 5 }, { 763, 507, 5, 5 } },
  /* Thin lines across one seam, across several, and just over a tile's edge */
  { { 150, 60, 110, 5 }, { 300, 20, 5, 450 }, { 215, 300, 14, 5 } },
  /* Larger than a tile, nearly the frame, and about a tile */
  { { 100, 80, 400, 300 }, { 16, 16, 730, 480 }, { 170, 110, 240, 170 } },
};

START_TEST (tiles_find_each_object_once_and_whole)
{
  g_autoptr (TestFrame) frame = draw (scenes[_i / 2]);
  g_autoptr (OclDetections) plain = detect (frame, "", NULL, 0);
  g_autoptr (OclDetections) tiled =
      detect (frame, _i % 2 == 0 ? "tiles=4x4" : "tiles=4x4|batch-size=5", NULL, 0);

  ck_assert_uint_eq (plain->objects->len, _i / 2 == 2 ? 3 : 0);
  ck_assert_uint_eq (tiled->areas->len, 17);
  check_patches (tiled, scenes[_i / 2], _i / 2 == 2 ? 8 : 2.5f);
}
END_TEST

/* The scores of someone in front and of someone behind, in the whole frame and in the last tile */
static const struct
{
  gfloat scores[2][2];
  guint expected;
} pairs[] = {
  { { { 0.9f, 0.6f }, { 0.8f, 0.7f } }, 2 },
  { { { 0.8f, 0.7f }, { 0.9f, 0.6f } }, 2 },
  { { { 0.7f, 0.8f }, { 0.6f, 0.9f } }, 2 },
  { { { 0.9f, 0 }, { 0.8f, 0.7f } }, 2 },
  { { { 0.9f, 0 }, { 0, 0.7f } }, 1 },
};

START_TEST (a_box_inside_another_stays_if_one_crop_reports_both)
{
  static const OclBounds boxes[] = { { 740, 490, 760, 510 }, { 742, 492, 750, 502 } };
  g_autoptr (OclSettings) settings = ocl_settings_new (OCL_INFERENCE_DETECT);
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_detections_unref);

  settings->tiles = (OclInputSize){ OCL_MAX_TILES, OCL_MAX_TILES };

  g_autoptr (OclSearch) search =
      ocl_search_new (&(OclSearchParams){ settings, WIDTH, HEIGHT, { 0 }, 96, 64 });
  const GArray *crops = ocl_search_get_crops (search);

  for (guint i = 0; i < crops->len; i++) {
    OclDetections *found = ocl_detections_new (0.5f);
    const gfloat *scores = pairs[_i].scores[i > 0];

    g_array_append_val (found->areas, g_array_index (crops, OclRect, i));
    for (guint k = 0; k < 2 && (i == 0 || i == crops->len - 1); k++) {
      guint who = k ^ (scores[1] > scores[0]);

      if (scores[who] > 0)
        ocl_detections_add (found, &(OclDetection){ boxes[who], scores[who] });
    }
    g_ptr_array_add (results, found);
  }

  g_autoptr (OclDetections) merged = (OclDetections *) ocl_search_merge (search, results);

  ck_assert_uint_eq (merged->n_confident, pairs[_i].expected);
}
END_TEST

START_TEST (a_turned_frame_has_its_boxes_in_stored_pixels)
{
  g_autoptr (TestFrame) frame = draw (scenes[2]);

  frame->view.orientation = (OclOrientation) _i;

  g_autoptr (OclDetections) found = detect (frame, "tiles=2x3", NULL, 0);

  check_patches (found, scenes[2], 12);
}
END_TEST

START_TEST (only_the_surroundings_of_regions_are_searched)
{
  const OclRect patches[3] = { { 60, 60, 4, 4 }, { 700, 400, 20, 30 }, { 400, 250, 40, 40 } };
  const OclRoi rois[] = { { { 50, 50, 8, 8 } }, { { 705, 420, 10, 10 } }, { { 70, 70, 8, 8 } } };
  g_autoptr (TestFrame) frame = draw (patches);
  g_autoptr (OclDetections) found = detect (frame, "inference-region=roi", rois, 3);

  check_patches (found, (const OclRect[3]){ patches[0], patches[1] }, 0.01f);
  ck_assert_uint_eq (found->areas->len, 2);
  for (guint i = 0; i < 2; i++) {
    ck_assert_int_eq (g_array_index (found->areas, OclRect, i).width, TEST_DETECTOR_WIDTH);
    ck_assert_int_eq (g_array_index (found->areas, OclRect, i).height, TEST_DETECTOR_HEIGHT);
  }
}
END_TEST

START_TEST (a_bystander_that_a_crop_cuts_is_left_out)
{
  const OclRect patches[3] = { { 300, 300, 10, 10 }, { 340, 290, 60, 30 } };
  g_autoptr (TestFrame) frame = draw (patches);
  g_autoptr (OclDetections) found =
      detect (frame, "inference-region=roi", &(OclRoi){ patches[0] }, 1);

  check_patches (found, (const OclRect[3]){ patches[0] }, 0.01f);
}
END_TEST

START_TEST (a_few_crops_hold_any_number_of_regions)
{
  g_autoptr (OclSettings) settings = ocl_settings_new (OCL_INFERENCE_DETECT);
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) _i);
  guint n_rois = 1 + (guint) (_i * _i);
  g_autofree OclRoi *rois = g_new0 (OclRoi, n_rois);

  for (guint i = 0; i < n_rois; i++) {
    OclRect *box = &rois[i].box;

    box->width = g_rand_int_range (random, 1, 300);
    box->height = g_rand_int_range (random, 1, 300);
    box->x = g_rand_int_range (random, 0, 3841 - box->width);
    box->y = g_rand_int_range (random, 0, 2161 - box->height);
  }
  settings->inference_region = OCL_INFERENCE_ROI;

  g_autoptr (OclSearch) search =
      ocl_search_new (&(OclSearchParams){ settings, 3840, 2160, { 0 }, 416, 416, rois, n_rois });
  const GArray *crops = ocl_search_get_crops (search);

  ck_assert_uint_le (crops->len, ocl_search_get_max_crops (settings));
  for (guint i = 0; i < n_rois; i++) {
    OclBounds region = ocl_bounds_from_rect (rois[i].box);
    gboolean is_held = FALSE;

    for (guint k = 0; k < crops->len; k++) {
      OclBounds crop = ocl_bounds_from_rect (g_array_index (crops, OclRect, k));

      ck_assert (crop.left >= 0 && crop.top >= 0 && crop.right <= 3840 && crop.bottom <= 2160);
      is_held |=
          ocl_bounds_get_area (ocl_bounds_intersect (region, crop)) == ocl_bounds_get_area (region);
    }
    ck_assert (is_held);
  }
}
END_TEST

int
main (void)
{
  TCase *all = tcase_create ("search");

  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  folder = test_folder_new ();
  test_detector_write_colours (folder);
  tcase_add_loop_test (all, tiles_find_each_object_once_and_whole, 0, 2 * G_N_ELEMENTS (scenes));
  tcase_add_loop_test (all, a_turned_frame_has_its_boxes_in_stored_pixels, 0, OCL_N_ORIENTATIONS);
  tcase_add_loop_test (
      all, a_box_inside_another_stays_if_one_crop_reports_both, 0, G_N_ELEMENTS (pairs));
  tcase_add_test (all, only_the_surroundings_of_regions_are_searched);
  tcase_add_test (all, a_bystander_that_a_crop_cuts_is_left_out);
  tcase_add_loop_test (all, a_few_crops_hold_any_number_of_regions, 0, 30);

  int status = test_run ("search", all);

  test_folder_remove (folder);
  g_free (folder);
  ocl_stream_free (stream);
  ocl_context_unref (context);
  return status;
}
