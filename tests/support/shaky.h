/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames from a camera that the test moves over a flat, textured world. Their U and V hold the
 * place in the world of each pixel. Stabilising goes by luma alone, so its output tells exactly
 * what part of the world it shows. */
#pragma once

#include "tests/support/rig.h"

#define TEST_SHAKY_FORMAT GST_VIDEO_FORMAT_Y444_12LE
#define TEST_SHAKY_WIDTH 192
#define TEST_SHAKY_HEIGHT 144

/* All zeros is a camera at rest in the middle of the world, which reaches 160 pixels further. */
typedef struct
{
  gdouble x, y, turn;
  gdouble growth; /* the view's size, less 1 */
  gdouble wobble; /* how far the middle row is moved aside from the top and bottom rows */
  guint world; /* which texture */
  gdouble next_world; /* the share of the rows that show the next one */
  gdouble darkness; /* 0...1 */
  gdouble mover; /* how far a thing with its own texture has come in from the left */
  gboolean is_time_lapse; /* frames are a second apart */
} TestShot;

/* Frame @index, with its timestamp. */
GstBuffer *test_shaky_new_frame (const TestShot *shot, guint index);

/* Noise in -1...1 that depends only on its arguments. */
gdouble test_shaky_get_noise (guint index, guint which);

/* The place in the world that the 8x8 pixels from @x, @y show, along @axis. */
gdouble test_shaky_locate (GstBuffer *frame, gint x, gint y, gint axis);

/* Whether any pixel at the edge repeats its neighbour, as it would outside the source. */
gboolean test_shaky_shows_border (GstBuffer *frame);

/* Takes what the elements have put out. */
void test_shaky_collect (TestRig *rig, GPtrArray *frames);

/* What flowstabilize with @properties makes of @count frames, up to the end of the stream. */
GPtrArray *test_shaky_run (
    const gchar *properties, TestShot (*get_shot) (guint index), guint count);
