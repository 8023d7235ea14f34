/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scene with known motion: textured squares that cross a textured, panning background. */
#pragma once

#include "tests/support/results.h"

#define TEST_CROSSING_WIDTH 640
#define TEST_CROSSING_HEIGHT 480
#define TEST_THING_SIDE 160

typedef enum
{
  TEST_THING_NONE,
  TEST_THING_RED,
  TEST_THING_BLUE,
} TestThingColor;

typedef struct
{
  gint x, y; /* in frame 0 */
  gint step_x, step_y; /* across the picture, per frame */
  TestThingColor color;
} TestThing;

typedef struct
{
  gint pan_x, pan_y; /* the background's motion per frame */
  TestThing things[2]; /* the second passes in front */
  gdouble noise; /* its standard deviation in grey levels */
  gdouble flicker; /* the share by which exposure swings up and down */
} TestCrossing;

/* Frame @index in I420; with @with_flow it carries its true flow. */
GstBuffer *test_crossing_new_frame (
    const TestCrossing *scene, const GstVideoInfo *info, guint index, gboolean with_flow);

GstVideoRectangle test_thing_get_box (const TestThing *thing, guint index);
