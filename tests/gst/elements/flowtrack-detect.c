/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* visiondetect and flowtrack together, with a detector that finds patches of colour. */
#include "tests/support/chain.h"
#include "tests/support/own-log.h"
#include "tests/support/results.h"

#define WIDTH 384
#define HEIGHT 128
#define SIDE 48
#define TOP 40

/* A textured red square on a textured, dim ground; no square if @left is negative. */
static GstBuffer *
create_frame (const TestRig *rig, guint index, gint left)
{
  GstBuffer *buffer = test_frame_new_plain (&rig->info, 0);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      const gboolean is_square =
          left >= 0 && x >= left && x < left + SIDE && y >= TOP && y < TOP + SIDE;
      const guint cell = (guint) ((is_square ? x - left : x) / 4 * 97 + y / 4);
      const guint8 grey = (guint8) ((cell * cell * 2654435761U >> 16) % 150);
      guint8 *pixel = map.data + (gsize) 4 * (y * WIDTH + x);

      pixel[0] = is_square ? 255 : grey;
      pixel[1] = pixel[2] = grey;
    }
  }
  gst_buffer_unmap (buffer, &map);
  GST_BUFFER_PTS (buffer) = index * TEST_SCENE_INTERVAL;
  return buffer;
}

static TestRig *
start (const gchar *before, const gchar *after)
{
  g_autofree gchar *description =
      g_strdup_printf ("%s visiondetect name=detect model-file=\"%s\" %s", before,
          test_chain_get_detector (), after);

  return test_rig_new_started (description, GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT);
}

typedef struct
{
  gboolean is_detected;
  gint id, x; /* of the only object; 0 if there is none */
} Outcome;

static Outcome
push (TestRig *rig, guint index, gint left)
{
  g_autoptr (GstBuffer) output = test_rig_push (rig, create_frame (rig, index, left));
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (output);
  Outcome outcome = { gst_buffer_get_ocl_vision_detection_meta (output, 0) != NULL };

  fail_unless (objects->len <= 1);
  if (objects->len == 1) {
    const GstOclVisionObject *object = objects->pdata[0];

    outcome.id = object->id;
    outcome.x = object->x;
  }
  return outcome;
}

GST_START_TEST (a_detector_alone_adapts_to_motion)
{
  for (guint has_flow = 0; has_flow < 2; has_flow++) {
    g_autoptr (TestRig) rig = start (has_flow ? "patchmatchflow !" : "", "inference-interval=0");

    for (guint i = 0; i < 60; i++)
      fail_unless_equals_int (push (rig, i, 20).is_detected, i == 0);
    for (guint i = 0; i < 30; i++)
      fail_unless_equals_int (push (rig, 60 + i, 23 + 3 * (gint) i).is_detected, i % 5 == 0);
  }
}
GST_END_TEST

GST_START_TEST (a_tracker_spares_the_detector_until_it_loses_an_object)
{
  g_autoptr (TestRig) rig = start ("patchmatchflow !", "inference-interval=0 ! flowtrack");
  guint frame = 0, runs = 0;

  /* It ends on a detection, so that the next one is not due for a second. */
  for (Outcome outcome = { 0 }; frame < 120 || !outcome.is_detected; frame++) {
    outcome = push (rig, frame, 10 + 2 * (gint) frame);
    runs += frame >= 50 && frame < 120 && outcome.is_detected;
    fail_unless_equals_int (outcome.id, 1);
    fail_unless_near (outcome.x, 10 + 2 * frame, 8);
  }
  fail_unless (runs <= 6, "the detector ran %u times in 70 frames", runs);

  runs = 0;
  for (guint i = 0; i < 10; i++)
    runs += push (rig, frame + i, -1).is_detected;
  fail_unless (runs >= 2, "the detector ran %u times after the loss", runs);
}
GST_END_TEST

static void
count_downloads (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer count)
{
  *(guint *) count += g_str_has_prefix (gst_debug_message_get (message), "downloading");
}

GST_START_TEST (vectors_on_the_device_are_downloaded_only_for_a_reader)
{
  g_autoptr (TestRig) rig =
      start ("patchmatchflow output=device grid-size=1 !", "inference-interval=20 ! flowtrack");
  guint downloads = 0;

  IGNORING_LEAKS (gst_debug_add_log_function (count_downloads, &downloads, NULL));
  gst_debug_set_threshold_from_string ("oclvision*:LOG", FALSE);

  /* It turns back between detections, which only the flow can tell. */
  for (gint frame = 0; frame < 19; frame++) {
    const gint left = 100 - 3 * ABS (frame - 8);

    fail_unless_near (push (rig, (guint) frame, left).x, left, 8);
  }

  g_autoptr (GstBuffer) last = test_rig_push (rig, create_frame (rig, 19, 67));
  gfloat u, v;

  g_clear_pointer (&rig, test_rig_free);
  fail_unless_equals_int (downloads, 0);
  for (guint i = 0; i < 2; i++) {
    fail_unless (gst_ocl_vision_flow_meta_get_vector_at (
        gst_buffer_get_ocl_vision_flow_meta (last), 90, TOP + 24, &u, &v));
    fail_unless_near (u, -3, 0.3);
  }
  fail_unless_equals_int (downloads, 1);
  gst_debug_set_threshold_from_string ("oclvision*:NONE", FALSE);
  IGNORING_LEAKS (gst_debug_remove_log_function (count_downloads));
}
GST_END_TEST

GST_START_TEST (detections_under_the_threshold_reach_the_tracker)
{
  g_autoptr (TestRig) rig =
      start ("", "! videoconvert ! video/x-raw,format=I420 ! flowtrack forget-time=0");
  g_autoptr (GstElement) detector = gst_bin_get_by_name (GST_BIN (rig->bin), "detect");
  guint frame = 0;

  for (; frame < 20; frame++)
    push (rig, frame, 10 + 3 * (gint) frame);
  g_object_set (detector, "threshold", 1.0, NULL);
  for (; frame < 30; frame++)
    fail_unless_equals_int (push (rig, frame, 10 + 3 * (gint) frame).id, 1);
  fail_unless_equals_int (push (rig, frame, -1).id, 0);
  fail_unless_equals_int (push (rig, frame + 1, 100).id, 0);
}
GST_END_TEST

/* The square stands while the detector is drawn to the far end of the frame. */
GST_START_TEST (an_object_is_missed_only_where_the_detector_has_looked)
{
  g_autoptr (TestRig) rig = start (
      "", "inference-region=roi roi-type=motion ! flowtrack forget-time=0 stationary-time=0.1");

  for (guint i = 0; i < 90; i++) {
    const gboolean is_near = i < 10 || i >= 70;
    GstBuffer *frame = create_frame (rig, i, i < 70 ? 30 : -1);

    test_add_region (frame, &rig->info, 900,
        (GstVideoRectangle){ is_near ? 50 : 340, TOP + SIDE / 2 - 4, 8, 8 }, 1, 0);

    g_autoptr (GstBuffer) output = test_rig_push (rig, frame);

    if (i < 70 || i == 89)
      fail_unless (test_count_regions (output) == 1 + (i < 70), "frame %u", i);
  }
}
GST_END_TEST

/* How late the results are is up to the machine; the boxes must fit whatever it is. */
GST_START_TEST (boxes_keep_up_with_no_block)
{
  g_autoptr (TestRig) rig =
      start ("patchmatchflow !", "no-block=true inference-interval=10 ! flowtrack");
  guint frame = 0;

  while (push (rig, frame++, 10).id == 0) {
    fail_unless (frame < 3000);
    g_usleep (10000);
  }
  for (gint left = 14; left < 300; left += 4) {
    const Outcome outcome = push (rig, frame++, left);

    fail_unless_equals_int (outcome.id, 1);
    fail_unless_near (outcome.x, left, 12);
  }
}
GST_END_TEST

TEST_GST_MAIN (flowtrack_detect, a_detector_alone_adapts_to_motion,
    a_tracker_spares_the_detector_until_it_loses_an_object,
    vectors_on_the_device_are_downloaded_only_for_a_reader,
    detections_under_the_threshold_reach_the_tracker,
    an_object_is_missed_only_where_the_detector_has_looked, boxes_keep_up_with_no_block)
