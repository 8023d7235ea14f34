/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What flowstabilize makes of cameras whose motion is known. */
#include <math.h>

#include "tests/support/shaky.h"

#define N_FRAMES 60
#define CUT 25

/* Blocks near the corners, and amid the left side. */
static const gint probes[][2] = { { 16, 12 }, { 168, 12 }, { 16, 124 }, { 168, 124 }, { 16, 68 } };

static gdouble
locate (GPtrArray *frames, guint index, guint probe, gint axis)
{
  return test_shaky_locate (frames->pdata[index], probes[probe][0], probes[probe][1], axis);
}

/* The root mean square change of the motion. Fails if a border shows. */
static gdouble
get_jitter (GPtrArray *frames)
{
  const guint count = 2 * G_N_ELEMENTS (probes);
  gdouble sum = 0;

  for (guint i = 0; i < frames->len; i++) {
    fail_if (test_shaky_shows_border (frames->pdata[i]), "frame %u shows a border", i);
    for (guint k = 0; i >= 2 && k < count; k++)
      sum += pow (locate (frames, i, k / 2, k % 2) - 2 * locate (frames, i - 1, k / 2, k % 2) +
              locate (frames, i - 2, k / 2, k % 2),
          2);
  }
  return sqrt (2 * sum / count / (frames->len - 2));
}

/* How far any probe gets from where it is in the first frame. */
static gdouble
get_excursion (GPtrArray *frames, guint first)
{
  gdouble worst = 0;

  for (guint i = first; i < frames->len; i++) {
    for (guint p = 0; p < G_N_ELEMENTS (probes); p++)
      worst = fmax (worst,
          hypot (locate (frames, i, p, 0) - locate (frames, first, p, 0),
              locate (frames, i, p, 1) - locate (frames, first, p, 1)));
  }
  return worst;
}

#define assert_below(value, limit) \
  G_STMT_START \
  { \
    gdouble measured = (value); \
    g_print ("%s: %s is %.3f\n", G_STRFUNC, #value, measured); \
    fail_unless (measured < (limit), "%s is %g", #value, measured); \
  } \
  G_STMT_END

/* Its jitter is about 6 pixels. */
static TestShot
shake (guint i)
{
  return (TestShot){ 3 * test_shaky_get_noise (i, 0), 3 * test_shaky_get_noise (i, 1),
    0.01 * test_shaky_get_noise (i, 2) };
}

GST_START_TEST (shake_is_removed)
{
  g_autoptr (GPtrArray) planned = test_shaky_run ("", shake, N_FRAMES);
  g_autoptr (GPtrArray) live = test_shaky_run ("lookahead=0", shake, N_FRAMES);

  assert_below (get_jitter (planned), 0.15);
  assert_below (get_jitter (live), 1.0);
}
GST_END_TEST

static TestShot
shake_wildly (guint i)
{
  return (TestShot){ 15 * test_shaky_get_noise (i, 0), 12 * sin (i), 0.08 * sin (0.7 * i),
    0.03 * test_shaky_get_noise (i, 1), 3 * test_shaky_get_noise (i, 2) };
}

GST_START_TEST (no_border_shows_when_the_room_runs_out)
{
  static const gchar *const settings[] = { "zoom=1.05", "zoom=1.05 lookahead=0",
    "zoom=1.05 mode=lock" };

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autoptr (GPtrArray) frames = test_shaky_run (settings[i], shake_wildly, 16);

    fail_unless (get_jitter (frames) > 1);
  }
}
GST_END_TEST

static TestShot
pan_and_zoom (guint i)
{
  TestShot shot = shake (i);

  shot.x += 3.0 * i - 90;
  shot.growth = -0.003 * i;
  return shot;
}

GST_START_TEST (pans_and_zooms_are_kept)
{
  g_autoptr (GPtrArray) frames = test_shaky_run ("zoom=1.15", pan_and_zoom, N_FRAMES);
  const guint last = N_FRAMES - 1;
  gdouble travel = 0;

  for (guint p = 0; p < 4; p++)
    travel += (locate (frames, last, p, 0) - locate (frames, 0, p, 0)) / 4;

  gdouble growth = (locate (frames, last, 1, 0) - locate (frames, last, 0, 0)) /
      (locate (frames, 0, 1, 0) - locate (frames, 0, 0, 0));
  assert_below (fabs (travel - 3.0 * last), 4);
  assert_below (fabs (growth - (1 - 0.003 * last)), 0.01);
  assert_below (get_jitter (frames), 0.15);
}
GST_END_TEST

/* It ends up filling four fifths of the view. */
static TestShot
meet_mover (guint i)
{
  TestShot shot = shake (i);

  shot.mover = MAX (3.0 * i - 24, 0);
  return shot;
}

GST_START_TEST (a_large_mover_does_not_drag_the_picture)
{
  g_autoptr (GPtrArray) smooth = test_shaky_run ("zoom=1.15", meet_mover, N_FRAMES);
  g_autoptr (GPtrArray) locked = test_shaky_run ("zoom=1.15 mode=lock", meet_mover, N_FRAMES);

  assert_below (get_excursion (smooth, 0), 3);
  assert_below (get_jitter (smooth), 0.3);
  assert_below (get_excursion (locked, 0), 0.3);
}
GST_END_TEST

/* Something near passes, until none of what was the background is left. */
static TestShot
pass_wall (guint i)
{
  TestShot shot = shake (i);

  shot.mover = MAX (5.0 * i - 25, 0);
  return shot;
}

GST_START_TEST (parallax_causes_no_jolt)
{
  g_autoptr (GPtrArray) frames = test_shaky_run ("zoom=1.15", pass_wall, N_FRAMES);

  assert_below (get_jitter (frames), 0.3);
}
GST_END_TEST

/* The wobble alone has a jitter of about 1.2 pixels. */
static TestShot
wobble (guint i)
{
  TestShot shot = shake (i);

  shot.wobble = 1.5 * test_shaky_get_noise (i, 3);
  return shot;
}

GST_START_TEST (a_rolling_shutter_is_straightened)
{
  g_autoptr (GPtrArray) frames = test_shaky_run ("zoom=1.15", wobble, 40);

  assert_below (get_jitter (frames), 0.3);
}
GST_END_TEST

static TestShot
second_shot (guint i)
{
  TestShot shot = pan_and_zoom (i + CUT);

  shot.world = 5;
  return shot;
}

static TestShot
two_shots (guint i)
{
  return i < CUT ? shake (i) : second_shot (i - CUT);
}

GST_START_TEST (a_cut_starts_afresh)
{
  static const gchar *const settings[] = { "", "lookahead=0", "mode=lock" };

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autoptr (GPtrArray) both = test_shaky_run (settings[i], two_shots, CUT + 10);
    g_autoptr (GPtrArray) alone = test_shaky_run (settings[i], second_shot, 10);

    for (guint k = 0; k < 20; k++)
      fail_unless (
          fabs (locate (both, CUT + k / 2, 3, k % 2) - locate (alone, k / 2, 3, k % 2)) < 0.05,
          "with '%s', frame %u after the cut differs", settings[i], k / 2);
  }
}
GST_END_TEST

static TestShot
sway (guint i)
{
  return (TestShot){ 4 * cos (0.21 * i), 3 * sin (0.33 * i), 0.01 * sin (0.13 * i) };
}

/* Dusk falls, and every 100 seconds all of the scene has been replaced. */
static TestShot
sway_as_the_scene_changes (guint i)
{
  TestShot shot = sway (i);

  shot.is_time_lapse = TRUE;
  shot.darkness = i / 400.0;
  shot.world = i / 100;
  shot.next_world = i % 100 / 100.0;
  return shot;
}

GST_START_TEST (a_lock_holds_without_drift)
{
  g_autoptr (GPtrArray) steady = test_shaky_run ("mode=lock", sway, N_FRAMES);
  g_autoptr (GPtrArray) changing = test_shaky_run ("mode=lock", sway_as_the_scene_changes, 200);

  assert_below (get_excursion (steady, 0), 0.15);
  assert_below (get_excursion (changing, 0), 0.3);
}
GST_END_TEST

static TestShot
aim_elsewhere (guint i)
{
  TestShot shot = sway (i);

  shot.x += 4.0 * CLAMP (i, 5, 15);
  return shot;
}

GST_START_TEST (a_lock_takes_a_new_view_when_the_camera_is_moved)
{
  g_autoptr (GPtrArray) frames =
      test_shaky_run ("mode=lock lookahead=0 zoom=1.2", aim_elsewhere, 160);

  assert_below (get_excursion (frames, 140), 0.15);
}
GST_END_TEST

TEST_GST_MAIN (flowstabilize_motion, shake_is_removed, no_border_shows_when_the_room_runs_out,
    pans_and_zooms_are_kept, a_large_mover_does_not_drag_the_picture, parallax_causes_no_jolt,
    a_rolling_shutter_is_straightened, a_cut_starts_afresh, a_lock_holds_without_drift,
    a_lock_takes_a_new_view_when_the_camera_is_moved)
