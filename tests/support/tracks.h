/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes with ids on the frames of a clip, as they are marked or as a tracker finds them. */
#pragma once

#include "ocl/base/geometry.h"

#define TEST_MAX_FRAMES 800
#define TEST_MAX_TRUE_IDS 32
#define TEST_MAX_IDS 256
#define TEST_MAX_BOXES 32

typedef struct
{
  guint count;
  gint ids[TEST_MAX_BOXES];
  OclBounds boxes[TEST_MAX_BOXES];
} TestBoxes;

typedef struct
{
  TestBoxes frames[TEST_MAX_FRAMES];
  guint n_frames, n_boxes, n_detected;
  guint lengths[TEST_MAX_IDS];
} TestTracks;

void test_tracks_add (
    TestTracks *tracks, guint index, gint id, gdouble x, gdouble y, gdouble w, gdouble h);

/* The true boxes of tracks/@clip in OCLVISION_TEST_DATA. Free with g_free(). */
TestTracks *test_tracks_read (const gchar *clip);
