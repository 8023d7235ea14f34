/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* flowtrack on true flow: what it takes from detectors, what it gives, and what ends its tracks. */
#include "config.h"

#include "gst/oclvision/gstoclvisionweakmeta-private.h"
#include "tests/support/crossing.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 480
#define HEIGHT 240

static const TestCrossing passer = { .pan_x = -1, .things = { { 10, 40, 3, 0, TEST_THING_RED } } };

static TestRig *
start (const gchar *description)
{
  return test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
}

static GstBuffer *
create_frame (const TestRig *rig, guint index)
{
  return test_crossing_new_frame (&passer, &rig->info, index, TRUE);
}

static GstVideoRectangle
get_box (guint index)
{
  return test_thing_get_box (&passer.things[0], index);
}

/* As another plugin's detector would. */
static GstVideoRegionOfInterestMeta *
add_region (GstBuffer *buffer, GstVideoRectangle box)
{
  return gst_buffer_add_video_region_of_interest_meta (buffer, "crate", box.x, box.y, box.w, box.h);
}

/* As visiondetect would, for the frame that is @age before frame @index. */
static GstBuffer *
add_result (const TestRig *rig, GstBuffer *buffer, guint index, guint age, gboolean is_news)
{
  const GstVideoRectangle box = get_box (index - age);
  GstOclVisionObject *object = gst_ocl_vision_object_new ("crate", box.x, box.y, box.w, box.h);
  const gfloat landmark[] = { (gfloat) box.x + 40, (gfloat) box.y + 20 };
  g_autoptr (GPtrArray) objects =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  object->score = 0.75f;
  object->index = 4;
  object->detection_age = age;
  object->detection_pts = (index - age) * TEST_SCENE_INTERVAL;
  gst_ocl_vision_object_set_landmarks (object, landmark, 2);
  g_ptr_array_add (objects, object);
  gst_buffer_add_ocl_vision_objects (buffer, rig->info.width, rig->info.height, objects);
  if (is_news) {
    GstOclVisionDetectionMeta *meta = gst_buffer_add_ocl_vision_detection_meta (buffer);

    meta->age = age;
    meta->source_pts = object->detection_pts;
  }
  return buffer;
}

static GstBuffer *
create_detected_frame (const TestRig *rig, guint index)
{
  return add_result (rig, create_frame (rig, index), index, 0, TRUE);
}

/* Pushes @buffer, and checks that the one object is the thing of frame @index. */
static GstOclVisionObject *
push_and_check (TestRig *rig, GstBuffer *buffer, guint index, gint id)
{
  g_autoptr (GstBuffer) output = test_rig_push (rig, buffer);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (output);

  fail_unless (objects->len == 1, "frame %u has %u objects", index, objects->len);

  GstOclVisionObject *object = g_ptr_array_steal_index (objects, 0);

  fail_unless (object->is_tracked);
  fail_unless_equals_int (object->id, id);
  fail_unless_equals_string (object->label, "crate");
  fail_unless_near (object->x, get_box (index).x, 6);
  fail_unless_near (object->y, get_box (index).y, 6);
  fail_unless_near (object->w, TEST_THING_SIDE, 6);
  return object;
}

#define check_frame(...) gst_ocl_vision_object_free (push_and_check (__VA_ARGS__))

typedef struct
{
  guint scene, shown, hidden;
} Census;

static Census
push_and_count (TestRig *rig, GstBuffer *buffer)
{
  g_autoptr (GstBuffer) output = test_rig_push (rig, buffer);
  const GstOclVisionTracksMeta *meta = gst_buffer_get_ocl_vision_tracks_meta (output);
  Census census = { meta->scene, test_count_regions (output) };

  gst_ocl_vision_tracks_meta_get_hidden_ids (meta, &census.hidden);
  return census;
}

GST_START_TEST (gives_one_object_on_every_frame_with_its_classes)
{
  g_autoptr (TestRig) rig = start ("flowtrack");

  for (guint i = 0; i < 25; i++) {
    GstBuffer *buffer = i % 10 == 0 ? create_detected_frame (rig, i) : create_frame (rig, i);
    guint count;

    if (i % 10 == 0)
      test_add_class (buffer, &rig->info,
          gst_buffer_get_video_region_of_interest_meta_id (buffer, 0), "red", 1);

    g_autoptr (GstOclVisionObject) object = push_and_check (rig, buffer, i, 1);

    fail_unless_equals_int (object->index, 4);
    fail_unless_equals_int (object->age, i);
    fail_unless_equals_uint64 (object->first_pts, 0);
    fail_unless_near (object->score, 0.75, 1e-6);
    fail_unless_near (object->velocity_x, i > 0 ? 3 : 0, 0.2);
    fail_unless_near (object->relative_velocity_x, i > 0 ? 4 : 0, 0.2);
    fail_unless_near (gst_ocl_vision_object_get_landmarks (object, &count)[0], object->x + 40, 2);
    fail_unless_equals_int (gst_ocl_vision_object_get_class_meta (object, 0)->age, i % 10);
  }
}
GST_END_TEST

GST_START_TEST (takes_every_format)
{
  for (guint f = 0; f < TEST_N_VIDEO_FORMATS; f++) {
    g_autoptr (TestRig) rig =
        test_rig_new_started ("flowtrack forget-time=0.01", test_video_formats[f], 161, 121);
    /* Any plain frame of 16-bit grey is stretched to the same level. */
    const gboolean has_fixed_range =
        !GST_VIDEO_INFO_IS_GRAY (&rig->info) || GST_VIDEO_INFO_COMP_DEPTH (&rig->info, 0) == 8;

    /* What stands is kept for as long as its pixels look the same. */
    for (guint i = 0; i < 90; i++) {
      GstBuffer *buffer = test_frame_new_plain (&rig->info, i < 80 ? 0xc0d020 : 0x102060);

      GST_BUFFER_PTS (buffer) = i * TEST_SCENE_INTERVAL;
      gst_buffer_add_ocl_vision_detection_meta (buffer);
      if (i < 60)
        add_region (buffer, (GstVideoRectangle){ 101, 61, 60, 60 });

      const Census census = push_and_count (rig, buffer);

      if (i < 80 || (i > 87 && has_fixed_range))
        fail_unless (census.shown == (i < 80) && census.hidden == 0, "format %u, frame %u", f, i);
    }
  }
}
GST_END_TEST

/* They mark no frames, and may give no scores. */
GST_START_TEST (follows_other_plugins_regions_and_notices_their_end)
{
  for (guint has_score = 0; has_score < 2; has_score++) {
    g_autoptr (TestRig) rig = start ("flowtrack forget-time=0.4");
    Census census = { 0 };

    for (guint i = 0; i < 40; i++) {
      GstBuffer *buffer = create_frame (rig, i);
      GstVideoRegionOfInterestMeta *region = i % 8 == 0 ? add_region (buffer, get_box (i)) : NULL;

      if (region != NULL && has_score)
        gst_video_region_of_interest_meta_add_param (
            region, gst_structure_new ("detection", "confidence", G_TYPE_DOUBLE, 0.7, NULL));

      g_autoptr (GstOclVisionObject) object = push_and_check (rig, buffer, i, 1);

      fail_unless_near (object->score, has_score ? 0.7 : -1, 1e-6);
    }
    for (guint i = 40; i < 60; i++)
      census = push_and_count (rig, create_frame (rig, i));
    fail_unless_equals_int (census.shown + census.hidden, 0);
  }
}
GST_END_TEST

GST_START_TEST (follows_analytics_objects)
{
#ifdef HAVE_ANALYTICS
  g_autoptr (TestRig) rig = start ("flowtrack");

  for (guint i = 0; i < 20; i++) {
    GstBuffer *buffer = create_frame (rig, i);
    const GstVideoRectangle box = get_box (i);
    GstAnalyticsODMtd detection;

    if (i % 5 == 0)
      fail_unless (
          gst_analytics_relation_meta_add_od_mtd (gst_buffer_add_analytics_relation_meta (buffer),
              g_quark_from_string ("crate"), box.x, box.y, box.w, box.h, 0.7f, &detection));

    g_autoptr (GstOclVisionObject) object = push_and_check (rig, buffer, i, 1);

    fail_unless_near (object->score, 0.7, 1e-6);
  }
#else
  test_skip ("this build has no GstAnalytics");
#endif
}
GST_END_TEST

GST_START_TEST (tracks_without_flow)
{
  g_autoptr (TestRig) rig = start ("flowtrack");

  for (guint i = 0; i < 40; i++) {
    GstBuffer *buffer = test_crossing_new_frame (&passer, &rig->info, i, FALSE);

    check_frame (rig, i < 5 || i % 5 == 0 ? add_result (rig, buffer, i, 0, TRUE) : buffer, i, 1);
  }

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_string (complaints, "");
}
GST_END_TEST

GST_START_TEST (leaves_motion_regions_alone)
{
  g_autoptr (TestRig) rig = start ("flowtrack");
  GstBuffer *buffer = create_frame (rig, 0);

  test_add_region (buffer, &rig->info, 9, get_box (0), 1, 0);

  g_autoptr (GstBuffer) output = test_rig_push (rig, buffer);

  fail_unless_equals_int (test_count_regions (output), 1);
  fail_unless (gst_buffer_get_ocl_vision_region_meta (output, 9) != NULL);
}
GST_END_TEST

/* Each result is half a second old, and is repeated until the next. */
GST_START_TEST (carries_late_results_forward)
{
  g_autoptr (TestRig) rig = start ("flowtrack");

  for (guint i = 0; i < 12; i++)
    fail_unless_equals_int (push_and_count (rig, create_frame (rig, i)).shown, 0);
  for (guint i = 12; i < 50; i++)
    check_frame (rig, add_result (rig, create_frame (rig, i), i, 12 + i % 12, i % 12 == 0), i, 1);
}
GST_END_TEST

GST_START_TEST (bridges_frames_that_are_lost_after_the_flow)
{
  g_autoptr (TestRig) rig = start ("flowtrack");

  for (guint i = 0; i < 60; i += i < 5 ? 1 : 4) {
    GstBuffer *buffer = i == 0 ? create_detected_frame (rig, i) : create_frame (rig, i);

    check_frame (rig, buffer, i, 1);
  }
}
GST_END_TEST

GST_START_TEST (weak_objects_keep_a_track_and_its_loss_hides_it)
{
  g_autoptr (TestRig) rig = start ("flowtrack forget-time=1.5");

  check_frame (rig, create_detected_frame (rig, 0), 0, 1);
  for (guint i = 1; i < 90; i++) {
    GstBuffer *buffer = create_frame (rig, i);
    const GstOclVisionWeakObject weak = { get_box (i), g_quark_from_string ("crate"), 4, 0.15f };

    gst_buffer_add_ocl_vision_detection_meta (buffer);
    if (i < 45) {
      g_array_append_val (
          _gst_buffer_add_ocl_vision_weak_meta (buffer, WIDTH, HEIGHT, 0)->objects, weak);
      check_frame (rig, buffer, i, 1);
      continue;
    }

    const Census census = push_and_count (rig, buffer);

    fail_unless_equals_int (census.shown, i < 45 + 25);
    fail_unless_equals_int (census.shown + census.hidden, i < 45 + 38);
  }
}
GST_END_TEST

GST_START_TEST (breaks_end_all_tracks)
{
  enum
  {
    CUT,
    SEEK,
    NEW_STREAM,
    NEW_SIZE,
    PAUSE,
    JUMP_BACK,
    N_BREAKS
  };

  for (guint kind = 0; kind < N_BREAKS; kind++) {
    g_autoptr (TestRig) rig = start ("flowtrack");
    const GstClockTimeDiff shift = (kind == PAUSE ? 10 : kind == JUMP_BACK ? -1 : 0) * GST_SECOND;

    for (guint i = 30; i < 33; i++)
      check_frame (rig, create_detected_frame (rig, i), i, 1);
    if (kind == SEEK)
      test_rig_flush (rig);
    if (kind == NEW_STREAM)
      fail_unless (gst_harness_push_event (rig->harness, gst_event_new_stream_start ("again")));
    if (kind == NEW_SIZE)
      test_rig_set_format (rig, GST_VIDEO_FORMAT_I420, WIDTH + 16, HEIGHT);

    GstBuffer *first = create_frame (rig, 33), *second = create_detected_frame (rig, 34);

    GST_BUFFER_PTS (first) += shift;
    GST_BUFFER_PTS (second) += shift;
    if (kind == CUT)
      gst_buffer_get_ocl_vision_flow_meta (first)->status = GST_OCL_VISION_FLOW_STATUS_SCENE_CUT;

    const Census census = push_and_count (rig, first);

    fail_unless (census.scene == 1 && census.shown + census.hidden == 0, "break %u", kind);
    check_frame (rig, second, 34, 2);
  }
}
GST_END_TEST

GST_START_TEST (says_in_json_that_an_object_stands)
{
  const TestCrossing stander = { .pan_x = 1, .things = { { 10, 40, 1, 0, TEST_THING_RED } } };
  g_autoptr (TestRig) rig = start ("flowtrack stationary-time=0.5 ! visionjsonenc");

  for (guint i = 0; i < 45; i++) {
    GstBuffer *buffer = test_crossing_new_frame (&stander, &rig->info, i, TRUE);

    add_region (buffer, test_thing_get_box (&stander.things[0], i));

    g_autofree gchar *line = test_buffer_take_text (test_rig_push (rig, buffer));
    g_autoptr (JsonObject) json = test_json_parse (line);
    JsonObject *region =
        json_array_get_object_element (json_object_get_array_member (json, "regions"), 0);

    fail_unless_equals_int (json_object_get_int_member (region, "id"), 1);
    fail_unless_equals_int (
        json_object_get_boolean_member_with_default (region, "stationary", FALSE), i >= 12);
  }
}
GST_END_TEST

GST_START_TEST (copes_without_timestamps_and_with_tiny_frames)
{
  g_autoptr (TestRig) rig = test_rig_new_started ("flowtrack", GST_VIDEO_FORMAT_RGB, 1, 1);

  for (guint i = 0; i < 10; i++) {
    GstBuffer *buffer = test_frame_new_plain (&rig->info, 0);

    GST_BUFFER_PTS (buffer) = GST_CLOCK_TIME_NONE;
    add_region (buffer, (GstVideoRectangle){ 0, 0, G_MAXINT, G_MAXINT });
    add_region (buffer, (GstVideoRectangle){ 5, 5, 0, 0 });

    const Census census = push_and_count (rig, buffer);

    fail_unless (census.scene == 0 && census.shown == 1 && census.hidden == 0);
  }
}
GST_END_TEST

TEST_GST_MAIN (flowtrack, gives_one_object_on_every_frame_with_its_classes, takes_every_format,
    follows_other_plugins_regions_and_notices_their_end, follows_analytics_objects,
    tracks_without_flow, leaves_motion_regions_alone, carries_late_results_forward,
    bridges_frames_that_are_lost_after_the_flow, weak_objects_keep_a_track_and_its_loss_hides_it,
    breaks_end_all_tracks, says_in_json_that_an_object_stands,
    copes_without_timestamps_and_with_tiny_frames)
