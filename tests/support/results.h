/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up results to put on frames, and ways to look at what elements make of them. */
#pragma once

#include <json-glib/json-glib.h>

#include "tests/support/rig.h"

#define TEST_N_VIDEO_FORMATS 38

/* Every format that the elements take. */
extern const GstVideoFormat test_video_formats[TEST_N_VIDEO_FORMATS];

/* Gives the vector for a cell's centre, which counts from the frame's corner. */
typedef void (*TestMotionFunc) (gfloat x, gfloat y, gfloat *vector, gconstpointer data);

/* The same motion everywhere; @data is two floats. */
void test_motion_uniform (gfloat x, gfloat y, gfloat *vector, gconstpointer data);

/* A flow meta whose confidence is 1. */
GstOclVisionFlowMeta *test_add_flow (GstBuffer *buffer, const GstVideoInfo *info, guint grid_size,
    TestMotionFunc motion, gconstpointer data);

/* A class meta with one class, of index 7. @region may be NULL. */
GstOclVisionClassMeta *test_add_class (GstBuffer *buffer, const GstVideoInfo *info,
    const GstVideoRegionOfInterestMeta *region, const gchar *label, gfloat score);

/* A region of type `motion`, with its region meta. */
GstVideoRegionOfInterestMeta *test_add_region (GstBuffer *buffer, const GstVideoInfo *info, gint id,
    GstVideoRectangle box, gfloat velocity_x, gfloat velocity_y);

guint test_count_regions (GstBuffer *buffer);

/* A frame of one colour, 0xRRGGBB. */
GstBuffer *test_frame_new_plain (const GstVideoInfo *info, guint32 color);

/* The frame's pixels as 0xRRGGBB, row by row, by GStreamer's own conversion. Free with g_free(). */
guint32 *test_frame_get_colors (const GstVideoInfo *info, GstBuffer *buffer);

/* The largest difference in any channel. */
gint test_color_distance (guint32 first, guint32 second);

gboolean test_buffers_are_equal (GstBuffer *first, GstBuffer *second);

/* The text of @buffer, which is taken. */
gchar *test_buffer_take_text (GstBuffer *buffer);

/* Fails the test unless @line is one JSON object. */
JsonObject *test_json_parse (const gchar *line);

#define fail_unless_near(value, expected, tolerance) \
  fail_unless (ABS ((gdouble) (value) - (expected)) <= (tolerance), "%s is %g, not %g", #value, \
      (gdouble) (value), (gdouble) (expected))
