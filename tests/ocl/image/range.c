/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The range of 16-bit grey, on what a thermal camera sees, in hundredths of a kelvin. */
#include "ocl/image/range.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#define WIDTH 81
#define HEIGHT 61
#define ROOM 29300

typedef struct
{
  gint level, slope; /* of the left edge, and from there to the right one */
  gdouble noise; /* its standard deviation */
  gint stove_rows; /* at the top, 300 K hotter */
  gboolean is_faulty;
} Scene;

static gint
get_pixel (Scene scene, gint x, gint y, GRand *random)
{
  gdouble noise = -2;

  for (guint i = 0; i < 4; i++)
    noise += g_rand_double (random);
  if (scene.is_faulty && (x == 20 || y == 30 || g_rand_int_range (random, 0, 50) == 0))
    return (x + y) % 2 ? 0 : 65535;
  return scene.level + scene.slope * x / WIDTH + (y < scene.stove_rows ? 30000 : 0) +
      (gint) (noise * 1.732 * scene.noise + 1000.5) - 1000;
}

/* The byte order, the crop and the stride change with every frame. */
static OclGreyRange
show (OclRangeFollower *follower, Scene scene)
{
  static guint32 seed;
  g_autoptr (GRand) random = g_rand_new_with_seed (++seed);
  TestFrameParams params = { seed % 2 ? TEST_FORMAT_GRAY16_LE : TEST_FORMAT_GRAY16_BE, WIDTH,
    HEIGHT, .left = (gint) seed % 7, .top = (gint) seed % 5, .padding = (gint) seed % 3 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&params, seed);

  for (gint y = 0; y < HEIGHT; y++) {
    guint8 *row = frame->data + (gsize) (y + params.top) * frame->layout.component[0].stride;

    for (gint x = 0; x < WIDTH; x++)
      ocl_sample_store (row + 2 * (gsize) (x + params.left), frame->layout.sample,
          get_pixel (scene, x, y, random));
  }
  ocl_range_follower_update (follower, frame->data, &frame->layout);
  return follower->range;
}

static gint
get_span (OclGreyRange range)
{
  return range.white - range.black;
}

static gdouble
get_level (OclGreyRange range, gint value)
{
  return 255.0 * (value - range.black) / get_span (range);
}

static void
assert_fits (OclGreyRange range, Scene scene)
{
  ck_assert_int_le (range.black, scene.level + scene.slope / 20);
  ck_assert_int_ge (range.white, scene.level + scene.slope - scene.slope / 20);
  ck_assert_int_le (get_span (range), 2 * (gint64) scene.slope);
}

START_TEST (a_still_scene_keeps_one_range_despite_faulty_pixels)
{
  const Scene scene = { ROOM, 2000, 5, .is_faulty = _i };
  OclRangeFollower follower = { 0 };
  const OclGreyRange first = show (&follower, scene);

  assert_fits (first, scene);
  for (guint i = 0; i < 30; i++) {
    OclGreyRange range = show (&follower, scene);
    ck_assert (range.black == first.black && range.white == first.white);
  }
}
END_TEST

START_TEST (noise_on_a_flat_scene_stays_faint)
{
  static const gdouble noises[] = { 0, 1, 2.5, 5, 40 };
  OclRangeFollower follower = { 0 };
  const Scene scene = { ROOM, 0, noises[_i] };
  const OclGreyRange first = show (&follower, scene);

  ck_assert_double_lt (scene.noise * 255 / get_span (first), 2);
  ck_assert_double_le (get_span (first), MAX (256, 255 * scene.noise));
  for (guint i = 0; i < 30; i++)
    ck_assert_int_eq (show (&follower, scene).black, first.black);
}
END_TEST

START_TEST (something_hot_moves_the_range_slowly_and_leaves_no_trace)
{
  const Scene room = { ROOM, 2000, 5 }, stove = { ROOM, 2000, 5, .stove_rows = _i ? 25 : 3 };
  OclRangeFollower follower = { 0 };
  const OclGreyRange first = show (&follower, room);
  OclGreyRange last = first;

  for (guint i = 0; i < 200; i++) {
    OclGreyRange range = show (&follower, i < 100 ? stove : room);

    for (gint value = ROOM; value <= ROOM + room.slope; value += room.slope)
      ck_assert_double_le (
          ABS (get_level (range, value) - get_level (last, value)), i < 10 ? 0 : 12);
    if (stove.stove_rows < HEIGHT / 10)
      ck_assert_int_le (get_span (range), 3 * (gint64) get_span (first));
    if (i == 99)
      ck_assert_int_gt (range.white, first.white + room.slope);
    last = range;
  }
  assert_fits (last, room);
}
END_TEST

START_TEST (a_large_fire_leaves_the_room_some_contrast)
{
  OclRangeFollower follower = { 0 };
  const OclGreyRange range = show (&follower, (Scene){ ROOM, 500, 5, .stove_rows = 25 });

  ck_assert_double_gt (get_level (range, ROOM + 500) - get_level (range, ROOM), 10);
}
END_TEST

START_TEST (a_recalibration_is_followed_at_once_and_a_drift_in_time)
{
  Scene scene = { ROOM, 2000, 5 };
  OclRangeFollower follower = { 0 };
  const OclGreyRange first = show (&follower, scene);

  scene.level -= 700;
  OclGreyRange range = show (&follower, scene);
  ck_assert_int_le (ABS (range.black - (first.black - 700)), 10);
  ck_assert_int_eq (get_span (range), get_span (first));

  for (guint i = 0; i < 150; i++) {
    scene.level += i < 120 ? 15 : 0;
    range = show (&follower, scene);
  }
  assert_fits (range, scene);
}
END_TEST

START_TEST (the_first_picture_after_blank_frames_is_seen)
{
  const Scene scene = { ROOM, 2000, 5 };
  OclRangeFollower follower = { 0 };
  const OclGreyRange blank = show (&follower, (Scene){ _i ? 65535 : 0 });

  ck_assert (blank.black >= 0 && blank.white <= 65535 && get_span (blank) == 256);
  assert_fits (show (&follower, scene), scene);
}
END_TEST

START_TEST (the_range_spans_the_levels_at_any_size)
{
  TestFrameParams params = { TEST_FORMAT_GRAY16_BE, 1 + _i % 3, 1 + _i / 3 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&params, _i);
  OclRangeFollower follower = { 0 };

  ocl_range_follower_update (&follower, frame->data, &frame->layout);
  ocl_grey_range_apply (follower.range, &frame->layout);
  ocl_sample_store (frame->data, frame->layout.sample, follower.range.black + 1);
  ck_assert_float_eq_tol (
      test_frame_get_luma (frame, 0, 0), 255.0f / get_span (follower.range), 0.01f);
  ocl_sample_store (frame->data, frame->layout.sample, follower.range.white);
  ck_assert_float_eq_tol (test_frame_get_luma (frame, 0, 0), 255, 0.01f);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("range");

  tcase_add_loop_test (cases, a_still_scene_keeps_one_range_despite_faulty_pixels, 0, 2);
  tcase_add_loop_test (cases, noise_on_a_flat_scene_stays_faint, 0, 5);
  tcase_add_loop_test (cases, something_hot_moves_the_range_slowly_and_leaves_no_trace, 0, 2);
  tcase_add_test (cases, a_large_fire_leaves_the_room_some_contrast);
  tcase_add_test (cases, a_recalibration_is_followed_at_once_and_a_drift_in_time);
  tcase_add_loop_test (cases, the_first_picture_after_blank_frames_is_seen, 0, 2);
  tcase_add_loop_test (cases, the_range_spans_the_levels_at_any_size, 0, 9);
  return test_run ("range", cases);
}
