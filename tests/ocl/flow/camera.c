/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whose motion is the camera's: the fit and its memory of rest, on points with known causes. */
#include "ocl/flow/camera-rest.h"

#include "tests/support/suite.h"

#define WIDTH 640
#define HEIGHT 360
#define COLUMNS 24
#define ROWS 16

#define SURE 0.9f
#define FAINT 0.38f

/* All motion is to the right. Zeros leave things out. */
typedef struct
{
  gfloat pan;
  gint sky; /* rows at the top whose faint texture stands */
  gboolean is_foggy; /* all texture is faint */
  gint caption; /* rows at the bottom that stand */
  gfloat thing_left, thing_right, thing_speed;
} View;

/* The camera's motion at the centre. */
static gfloat
look (OclCameraRest *rest, View view)
{
  OclCameraPoint points[COLUMNS * ROWS];
  gfloat camera[6];

  for (gint i = 0; i < COLUMNS * ROWS; i++) {
    const gint column = i % COLUMNS, row = i / COLUMNS;
    OclCameraPoint *point = &points[i];

    *point = (OclCameraPoint){ ((gfloat) column + 0.5f) * WIDTH / COLUMNS,
      ((gfloat) row + 0.5f) * HEIGHT / ROWS, view.pan, 0, view.is_foggy ? FAINT : SURE };
    if (row >= ROWS - view.caption) {
      point->u = 0;
    } else if (point->x >= view.thing_left && point->x < view.thing_right) {
      point->u = view.thing_speed;
      point->confidence = SURE;
    } else if (row < view.sky) {
      point->u = 0;
      point->confidence = FAINT;
    }
  }
  ocl_camera_fit (points, COLUMNS * ROWS, WIDTH, HEIGHT, camera);
  ocl_camera_rest_update (rest, points, COLUMNS * ROWS, WIDTH, HEIGHT, camera);
  return (camera[0] - 1) * WIDTH / 2 + camera[1] * HEIGHT / 2 + camera[2];
}

#define assert_pan(rest, expected, ...) \
  ck_assert_float_eq_tol (look (rest, (View){ __VA_ARGS__ }), expected, 0.02f)

static OclCameraRest
stand (void)
{
  OclCameraRest rest = { 0 };

  for (guint i = 0; i < 10; i++)
    assert_pan (&rest, 0, .pan = 0);
  return rest;
}

START_TEST (faint_texture_votes_little)
{
  assert_pan (&(OclCameraRest){ 0 }, 7, .pan = 7, .sky = 12);
  assert_pan (&(OclCameraRest){ 0 }, 7, .pan = 7, .is_foggy = TRUE);
  assert_pan (&(OclCameraRest){ 0 }, 0, .sky = ROWS, .thing_left = 290, .thing_right = 350,
      .thing_speed = 5);
}
END_TEST

START_TEST (a_lorry_may_fill_the_view)
{
  static const gfloat speeds[] = { 5, 20, 90 };
  const gfloat speed = speeds[_i];
  OclCameraRest rest = stand ();

  for (gint frame = 0; (gfloat) frame * speed < 2 * WIDTH + 100; frame++) {
    const gfloat front = (gfloat) frame * speed;

    assert_pan (
        &rest, 0, .thing_left = front - WIDTH - 100, .thing_right = front, .thing_speed = speed);
    if (frame % 5 == 0)
      assert_pan (&rest, 0, .pan = 0); /* a repeated frame */
  }
  assert_pan (&rest, 0, .pan = 0);
}
END_TEST

START_TEST (a_bus_that_stood_in_view_may_leave)
{
  OclCameraRest rest = stand ();

  assert_pan (&rest, 0, .thing_left = 100, .thing_right = 520, .thing_speed = 3);
}
END_TEST

START_TEST (a_camera_that_starts_to_pan_is_believed_at_once)
{
  static const gfloat speeds[] = { 0.3f, 2, 100 };
  OclCameraRest rest = stand ();

  assert_pan (&rest, speeds[_i], .pan = speeds[_i], .caption = _i > 0 ? 3 : 0);
}
END_TEST

START_TEST (a_pan_that_began_behind_a_lorry_is_believed_in_the_end)
{
  OclCameraRest rest = stand ();

  for (gint front = 0; front < WIDTH; front += 10)
    assert_pan (&rest, 0, .thing_right = (gfloat) front, .thing_speed = 10);
  for (guint i = 0; i < 90; i++)
    look (&rest, (View){ .pan = 4, .caption = 1 });
  assert_pan (&rest, 4, .pan = 4, .caption = 1);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("camera");

  tcase_add_test (cases, faint_texture_votes_little);
  tcase_add_loop_test (cases, a_lorry_may_fill_the_view, 0, 3);
  tcase_add_test (cases, a_bus_that_stood_in_view_may_leave);
  tcase_add_loop_test (cases, a_camera_that_starts_to_pan_is_believed_at_once, 0, 3);
  tcase_add_test (cases, a_pan_that_began_behind_a_lorry_is_believed_in_the_end);
  return test_run ("flow-camera", cases);
}
