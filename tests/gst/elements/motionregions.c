/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* motionregions on true flow: its properties, messages and formats. */
#include <math.h>

#include "tests/support/crossing.h"

#define WIDTH 320
#define HEIGHT 240

static const TestCrossing passer = { .pan_x = -2, .things = { { 20, 40, 4, 0, TEST_THING_RED } } };

static TestRig *
start (const gchar *description)
{
  return test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
}

/* The first of @count frames that has a region, or -1. */
static gint
find_first_region (const gchar *description, guint count)
{
  g_autoptr (TestRig) rig = start (description);

  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) buffer =
        test_rig_push (rig, test_crossing_new_frame (&passer, &rig->info, i, TRUE));
    if (test_count_regions (buffer) > 0)
      return (gint) i;
  }
  return -1;
}

GST_START_TEST (obeys_its_thresholds)
{
  fail_unless_equals_int (find_first_region ("motionregions", 5), 3);
  fail_unless_equals_int (find_first_region ("motionregions confirm-frames=1", 5), 1);
  fail_unless_equals_int (find_first_region ("motionregions min-speed=5.5", 5), 3);
  fail_unless_equals_int (find_first_region ("motionregions min-speed=6.5", 5), -1);
  fail_unless_equals_int (find_first_region ("motionregions min-area=25000", 5), 3);
  fail_unless_equals_int (find_first_region ("motionregions min-area=26000", 5), -1);
  fail_unless_equals_int (find_first_region ("motionregions ignore=\"0,0,320,120\"", 5), 3);
  fail_unless_equals_int (
      find_first_region ("motionregions ignore=\"0,0,320,120; 0, 120, 250, 120\"", 5), -1);
}
GST_END_TEST

GST_START_TEST (names_a_malformed_area)
{
  const gchar *values[] = { "1,2,3", "0,0,0,5", "left", "0,0,5,5;-1,0,5,5" };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++) {
    g_autoptr (TestRig) rig = test_rig_new ("motionregions ignore=\"%s\"", values[i]);
    fail_if (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));

    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_says (complaints, values[i]);
    fail_unless_says (complaints, "x,y,width,height");
  }
}
GST_END_TEST

GST_START_TEST (warns_once_without_flow)
{
  g_autoptr (TestRig) rig = start ("motionregions");

  for (guint i = 0; i < 2; i++)
    gst_buffer_unref (test_rig_push (rig, test_crossing_new_frame (&passer, &rig->info, i, FALSE)));

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "warning: A frame has no motion"), 1);
}
GST_END_TEST

GST_START_TEST (reads_every_format)
{
  GstBuffer *frames[4];
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, WIDTH - 99, HEIGHT - 29);
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    frames[i] = test_crossing_new_frame (&passer, &info, i, TRUE);

  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    g_autoptr (TestRig) rig = test_rig_new ("videoconvert ! video/x-raw,format=%s ! motionregions",
        gst_video_format_to_string (test_video_formats[f]));
    g_autoptr (GstBuffer) buffer = NULL;

    fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, info.width, info.height));
    for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
      gst_clear_buffer (&buffer);
      buffer = test_rig_push (rig, gst_buffer_ref (frames[i]));
    }

    const GstOclVisionRegionMeta *region = gst_buffer_get_ocl_vision_region_meta (buffer, 1);
    fail_unless (test_count_regions (buffer) == 1 && region != NULL);
    fail_unless_near (region->box.x, 32, 4);
    fail_unless_near (region->box.h, TEST_THING_SIDE, 4);
    fail_unless_near (region->velocity_x, 4, 1e-3);
    fail_unless_near (region->relative_velocity_x, 6, 1e-3);
    fail_unless (region->age == 2 && region->first_pts == TEST_SCENE_INTERVAL);
  }
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    gst_buffer_unref (frames[i]);
}
GST_END_TEST

/* Vectors that the pixels do not bear out, and ones that are no numbers, at sizes down to 1x1. */
static void
get_false_motion (gfloat x, gfloat y, gfloat *vector, gconstpointer value)
{
  vector[0] = vector[1] = x < 100 ? *(const gfloat *) value : 0;
}

GST_START_TEST (disbelieves_false_flow)
{
  const gfloat values[] = { 3, NAN, INFINITY, -1e30f };
  const gint sizes[][2] = { { 161, 121 }, { 1, 1 }, { 9, 5 }, { 3000, 1 } };
  g_autoptr (TestRig) rig = start ("motionregions confirm-frames=1 min-area=1");

  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    test_rig_set_format (rig, GST_VIDEO_FORMAT_I420, sizes[s][0], sizes[s][1]);
    for (guint i = 0; i < 2 * G_N_ELEMENTS (values); i++) {
      GstBuffer *frame = test_scene_new_frame (&rig->info, 0);
      test_add_flow (frame, &rig->info, 1, get_false_motion, &values[i / 2]);

      g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
      fail_unless_equals_int (test_count_regions (buffer), 0);
    }
  }
}
GST_END_TEST

/* Pushes the scene's frame @index, as moving or as a repeat of it. Returns its region's id or 0. */
static gint
push_step (TestRig *rig, guint index, gboolean moves)
{
  GstBuffer *frame = test_crossing_new_frame (&passer, &rig->info, index, moves);

  if (!moves)
    test_add_flow (frame, &rig->info, 4, test_motion_uniform, (gfloat[]){ 0, 0 });

  g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
  GstMeta *meta = gst_buffer_get_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
  return meta != NULL ? ((GstVideoRegionOfInterestMeta *) meta)->id : 0;
}

static gchar *
take_events (TestRig *rig)
{
  GString *events = g_string_new (NULL);

  for (GstMessage *message; (message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT));) {
    const GstStructure *structure = gst_message_get_structure (message);
    guint64 frame;

    fail_unless (gst_structure_get_uint64 (structure, "frame", &frame));
    g_string_append_printf (events, "%s %u%s; ", gst_structure_get_name (structure), (guint) frame,
        gst_structure_has_field (structure, "regions") ? " with regions" : "");
    gst_message_unref (message);
  }
  return g_string_free (events, FALSE);
}

GST_START_TEST (remembers_then_forgets_and_says_so)
{
  /* Moving or still on each frame, and the id that it then has. */
  const gchar *moves = "mmmmm...mm.....mmm";
  const gchar *ids = "000111001110000002";
  g_autoptr (TestRig) rig = start ("motionregions forget-frames=3");
  gint index = -1;

  for (guint i = 0; moves[i] != '\0'; i++) {
    index += moves[i] == 'm';
    fail_unless_equals_int (push_step (rig, index, moves[i] == 'm'), ids[i] - '0');
  }
  gst_harness_push_event (rig->harness, gst_event_new_eos ());

  g_autofree gchar *events = take_events (rig);
  fail_unless_equals_string (events,
      "motion-start 3 with regions; motion-stop 13; motion-start 17 with regions; motion-stop "
      "17; ");
}
GST_END_TEST

GST_START_TEST (starts_over_after_a_seek)
{
  g_autoptr (TestRig) rig = start ("motionregions confirm-frames=1 post-messages=true");

  fail_unless_equals_int (push_step (rig, 0, TRUE), 0);
  fail_unless_equals_int (push_step (rig, 1, TRUE), 1);
  test_rig_flush (rig);
  fail_unless_equals_int (push_step (rig, 0, TRUE), 0);
  fail_unless_equals_int (push_step (rig, 1, TRUE), 2);

  g_autofree gchar *events = take_events (rig);
  fail_unless_says (events,
      "motionregions 0; motion-start 1 with regions; motionregions 1 with regions; motion-stop 1; "
      "motionregions 2; ");
}
GST_END_TEST

/* Squares of 16 pixels, 24 apart, that move right by 4 pixels a frame. */
static gboolean
is_in_crowd (gint x, gint y, gint index)
{
  return (x + 24 - 4 * index) % 24 < 16 && y % 24 < 16;
}

static void
get_crowd_motion (gfloat x, gfloat y, gfloat *vector, gconstpointer index)
{
  vector[0] = is_in_crowd ((gint) x, (gint) y, *(const gint *) index) ? 4 : 0;
  vector[1] = 0;
}

/* The regions on the last of a few frames of a crowd that is @rows deep and 16 wide. */
static guint
count_crowd (gint rows, guint *warnings)
{
  const gint width = 16 * 24, height = rows * 24;
  g_autoptr (TestRig) rig =
      test_rig_new_started ("motionregions min-area=100", GST_VIDEO_FORMAT_GRAY8, width, height);
  guint count = 0;

  for (gint index = 0; index < 6; index++) {
    guint8 *pixels = g_malloc (rig->info.size);
    GstBuffer *frame = gst_buffer_new_wrapped (pixels, rig->info.size);

    for (gint at = 0; at < width * height; at++)
      pixels[at] = is_in_crowd (at % width, at / width, index) ? 200 : 40;
    GST_BUFFER_PTS (frame) = index * TEST_SCENE_INTERVAL;
    test_add_flow (frame, &rig->info, 4, get_crowd_motion, &index);

    g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
    count = test_count_regions (buffer);
  }

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  *warnings = test_count_text (complaints, "warning: More than 128 things move");
  return count;
}

GST_START_TEST (follows_128_things_and_warns_once_of_more)
{
  guint warnings;

  fail_unless_equals_int (count_crowd (7, &warnings), 7 * 16);
  fail_unless_equals_int (warnings, 0);
  fail_unless_equals_int (count_crowd (20, &warnings), 128);
  fail_unless_equals_int (warnings, 1);
}
GST_END_TEST

TEST_GST_MAIN (motionregions, obeys_its_thresholds, names_a_malformed_area, warns_once_without_flow,
    reads_every_format, disbelieves_false_flow, remembers_then_forgets_and_says_so,
    starts_over_after_a_seek, follows_128_things_and_warns_once_of_more)
