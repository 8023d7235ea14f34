/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements under test with a harness and a bus, and moving pictures to feed them. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>
#include <gst/oclvision/oclvision.h>
#include <gst/video/video.h>

#include "tests/support/support.h"

/* From one frame of the scene to the next. */
#define TEST_SCENE_STEP_X 2
#define TEST_SCENE_STEP_Y (-1)
#define TEST_SCENE_INTERVAL (GST_SECOND / 25)

/* Frame @index of a pan over a smooth texture, with its timestamp. */
GstBuffer *test_scene_new_frame (const GstVideoInfo *info, guint index);

/* The mean distance of the vectors from those of @steps frames of that pan, away from the edges. */
gdouble test_scene_get_error (GstBuffer *buffer, gint steps);

typedef struct
{
  GstElement *bin;
  GstBus *bus;
  GstHarness *harness; /* NULL until the start */
  GstVideoInfo info;
  GstFlowReturn flow; /* of the last push */
} TestRig;

/* A chain of elements in gst-launch's syntax, not yet started. */
TestRig *test_rig_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
void test_rig_free (TestRig *rig);

/* Plays, or plays again, and sends caps. FALSE if the elements refuse to start. */
gboolean test_rig_start (TestRig *rig, GstVideoFormat format, gint width, gint height);
void test_rig_set_format (TestRig *rig, GstVideoFormat format, gint width, gint height);

/* A rig that has started, or else the test fails with what the elements said. */
TestRig *test_rig_new_started (
    const gchar *description, GstVideoFormat format, gint width, gint height);

/* What comes out for @buffer, which is taken, or for a frame of the scene; NULL if nothing does. */
GstBuffer *test_rig_push (TestRig *rig, GstBuffer *buffer);
GstBuffer *test_rig_push_scene (TestRig *rig, guint index);

/* The flow status of that frame of the scene. */
GstOclVisionFlowStatus test_rig_get_status (TestRig *rig, guint index);

/* Sends a flush and a new segment, as a seek does. */
void test_rig_flush (TestRig *rig);

/* Empties the bus. Returns the texts of the errors and warnings, a line each, as "error: ..." and
 * "warning: ...". */
gchar *test_rig_take_complaints (TestRig *rig);

/* A number from the `stats` of the element called @name in @bin. */
guint64 test_get_stat (GstElement *bin, const gchar *name, const gchar *field);

/* How often @part occurs in @text. */
guint test_count_text (const gchar *text, const gchar *part);

/* Whether the flow metas have the same status and the very same vectors. */
gboolean test_flow_is_identical (GstBuffer *first, GstBuffer *second);

#define fail_unless_says(text, part) \
  fail_unless (strstr ((text), (part)) != NULL, "expected \"%s\" in: %s", (part), (text))

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestRig, test_rig_free)

/* The main() of a program whose cases are the arguments after its name. */
#define TEST_GST_MAIN(name, ...) \
  int main (int argc, char **argv) \
  { \
    const TFun functions[] = { __VA_ARGS__ }; \
    gst_check_init (&argc, &argv); \
    return test_gst_run (#name, functions, #__VA_ARGS__); \
  }

/* @names are those of @functions, with commas between them. GST_CHECKS selects among them.
 *
 * A failed case leaves its pipelines running, and GStreamer would wait for their threads for ever
 * when the program exits. So the first failure ends the process without cleaning up. */
int test_gst_run (const gchar *name, const TFun *functions, const gchar *names);
