/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/shaky.h"

#include <math.h>

#define WIDTH TEST_SHAKY_WIDTH
#define HEIGHT TEST_SHAKY_HEIGHT
#define PLANE ((gsize) WIDTH * HEIGHT)
#define CODES_PER_PIXEL 8.0
#define MIDDLE 2048
#define MOVER_WORLD 99

gdouble
test_shaky_get_noise (guint index, guint which)
{
  guint32 bits = index * 0x9e3779b1u + which * 0x85ebca6bu;

  bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
  bits = (bits ^ bits >> 12) * 0x297a2d39u;
  return (bits ^ bits >> 15) / 2147483648.0 - 1;
}

static gdouble
get_octave (gdouble x, gdouble y, guint seed)
{
  guint column = (guint) (x + 512), row = (guint) (y + 512);
  gdouble u = x + 512 - column, v = y + 512 - row, sum = 0;

  u *= u * (3 - 2 * u);
  v *= v * (3 - 2 * v);
  for (guint i = 0; i < 4; i++)
    sum += (i % 2 ? u : 1 - u) * (i / 2 ? v : 1 - v) *
        test_shaky_get_noise ((row + i / 2) * 1024 + column + i % 2, seed);
  return sum;
}

static gdouble
get_texture (gdouble x, gdouble y, guint world)
{
  return 900 * get_octave (x / 5, y / 5, 2 * world) +
      700 * get_octave (x / 17, y / 17, 2 * world + 1);
}

GstBuffer *
test_shaky_new_frame (const TestShot *shot, guint index)
{
  guint16 *codes = g_new (guint16, 3 * PLANE);
  gdouble along = (1 + shot->growth) * cos (shot->turn),
          across = (1 + shot->growth) * sin (shot->turn);

  for (gint row = 0; row < HEIGHT; row++) {
    gdouble v = row - (HEIGHT - 1) / 2.0, aside = shot->wobble * sin (G_PI * row / HEIGHT);

    for (gint column = 0; column < WIDTH; column++) {
      gdouble u = column - (WIDTH - 1) / 2.0;
      gdouble x = shot->x + along * u - across * v + aside, y = shot->y + across * u + along * v;
      gdouble luma = x + WIDTH / 2.0 < shot->mover && shot->mover > 0
          ? get_texture (x - shot->mover, y, MOVER_WORLD)
          : get_texture (x, y, shot->world + (row < shot->next_world * HEIGHT));
      /* Dither, so that a mean over pixels is finer than a code. */
      gdouble dither = 0.5 + ((column * 3 + row * 5) % 8 - 3.5) / 8;
      guint16 *at = codes + (gsize) row * WIDTH + column;

      at[0] = GUINT16_TO_LE ((guint16) (MIDDLE + luma * (1 - shot->darkness)));
      at[PLANE] = GUINT16_TO_LE ((guint16) (MIDDLE + CODES_PER_PIXEL * x + dither));
      at[2 * PLANE] = GUINT16_TO_LE ((guint16) (MIDDLE + CODES_PER_PIXEL * y + dither));
    }
  }

  GstBuffer *buffer = gst_buffer_new_wrapped (codes, 3 * PLANE * sizeof (guint16));
  GST_BUFFER_PTS (buffer) = index * (shot->is_time_lapse ? GST_SECOND : TEST_SCENE_INTERVAL);
  GST_BUFFER_DURATION (buffer) = TEST_SCENE_INTERVAL;
  return buffer;
}

static gdouble
get_mean_place (GstBuffer *frame, gint x, gint y, gint width, gint height, gint axis)
{
  GstMapInfo map;
  gdouble sum = 0;

  fail_unless (gst_buffer_map (frame, &map, GST_MAP_READ));
  for (gint i = 0; i < width * height; i++)
    sum += GST_READ_UINT16_LE (
        map.data + 2 * ((1 + axis) * PLANE + (gsize) (y + i / width) * WIDTH + x + i % width));
  gst_buffer_unmap (frame, &map);
  return (sum / (width * height) - MIDDLE) / CODES_PER_PIXEL;
}

gdouble
test_shaky_locate (GstBuffer *frame, gint x, gint y, gint axis)
{
  return get_mean_place (frame, x, y, 8, 8, axis);
}

gboolean
test_shaky_shows_border (GstBuffer *frame)
{
  gdouble least = 1;

  for (gint side = 0; side < 2; side++) {
    for (gint end = 0; end < 3; end++) {
      gint x = side * (WIDTH - 2), y = end * (HEIGHT - 8) / 2;

      least = fmin (
          least, get_mean_place (frame, x + 1, y, 1, 8, 0) - get_mean_place (frame, x, y, 1, 8, 0));
      x = end * (WIDTH - 8) / 2;
      y = side * (HEIGHT - 2);
      least = fmin (
          least, get_mean_place (frame, x, y + 1, 8, 1, 1) - get_mean_place (frame, x, y, 8, 1, 1));
    }
  }
  return least < 0.5;
}

void
test_shaky_collect (TestRig *rig, GPtrArray *frames)
{
  for (GstBuffer *frame; (frame = gst_harness_try_pull (rig->harness)) != NULL;)
    g_ptr_array_add (frames, frame);
}

GPtrArray *
test_shaky_run (const gchar *properties, TestShot (*get_shot) (guint index), guint count)
{
  g_autofree gchar *description = g_strconcat ("flowstabilize ", properties, NULL);
  g_autoptr (TestRig) rig = test_rig_new_started (description, TEST_SHAKY_FORMAT, WIDTH, HEIGHT);
  GPtrArray *frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);

  for (guint i = 0; i < count; i++) {
    TestShot shot = get_shot (i);

    fail_unless_equals_int (
        gst_harness_push (rig->harness, test_shaky_new_frame (&shot, i)), GST_FLOW_OK);
  }
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  test_shaky_collect (rig, frames);
  fail_unless_equals_int (frames->len, count);
  return frames;
}
