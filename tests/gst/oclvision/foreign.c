/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Other plugins' objects through the classifier, the overlay and JSON, also behind videocrop. */
#include "config.h"

#include "tests/support/models.h"
#include "tests/support/results.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 320
#define HEIGHT 240
#define BLUE 0x0000ff
#define LEFT 100
#define TOP 60
#define CROP "videocrop left=" G_STRINGIFY (LEFT) " top=" G_STRINGIFY (TOP)

/* The one red thing in a blue frame. Without the crop's offset, this box is in view and blue. */
static const GstVideoRectangle thing = { 140, 110, 40, 40 };

static GstBuffer *
new_frame (const GstVideoInfo *info)
{
  GstBuffer *frame = test_frame_new_plain (info, BLUE);

  for (gint i = 0; i < thing.w * thing.h; i++)
    gst_buffer_fill (frame,
        (gsize) (thing.y + i / thing.w) * info->stride[0] + (gsize) (thing.x + i % thing.w) * 3,
        (guint8[]){ 255, 0, 0 }, 3);
  return frame;
}

static GstBuffer *
add_region (GstBuffer *frame)
{
  gst_buffer_add_video_region_of_interest_meta (frame, "thing", thing.x, thing.y, thing.w, thing.h);
  return frame;
}

/* Its sink takes crop meta, so a videocrop in it works in place. */
static TestRig *
start_rig (const gchar *first, const gchar *last)
{
  g_autofree gchar *model = test_folder_new ();

  test_model_write (model, 10);

  TestRig *rig = test_rig_new ("%s ! caffeclassify model-file=%s inference-region=roi "
                               "inference-interval=2 ! %s",
      first, model, last);
  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT));
  gst_harness_add_propose_allocation_meta (rig->harness, GST_VIDEO_META_API_TYPE, NULL);
  gst_harness_add_propose_allocation_meta (rig->harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  gst_harness_push_upstream_event (rig->harness, gst_event_new_reconfigure ());
  test_folder_remove (model);
  return rig;
}

/* The thing is listed at @x and @y, is called red, and has an outline in the whole frame. */
static void
check_thing (TestRig *rig, GstBuffer *buffer, gint x, gint y)
{
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (objects->len, 1);

  const GstOclVisionObject *object = objects->pdata[0];
  const gchar *label;

  fail_unless (object->x == x && object->y == y && object->w == thing.w);
  fail_unless (gst_ocl_vision_class_meta_get_class (
      gst_ocl_vision_object_get_class_meta (object, 0), 0, NULL, &label, NULL));
  fail_unless_equals_string (label, "red");

  g_autofree guint32 *colors = test_frame_get_colors (&rig->info, buffer);
  const guint32 *row = colors + (gsize) (thing.y + thing.h / 2) * WIDTH + thing.x;

  fail_unless (row[-1] == BLUE && row[thing.w] == BLUE && row[thing.w / 2] == 0xff0000);
  fail_unless (test_color_distance (row[0], 0xff0000) > 100 && row[0] == row[thing.w - 1]);
}

GST_START_TEST (the_right_pixels_are_used_after_a_crop_in_place)
{
  for (guint is_ours = 0; is_ours < 2; is_ours++) {
    g_autoptr (TestRig) rig = start_rig (CROP, "classifyoverlay");
    GstBuffer *frame = new_frame (&rig->info);

    if (is_ours)
      test_add_region (frame, &rig->info, 1, thing, 0, 0);
    else
      add_region (frame);

    g_autoptr (GstBuffer) buffer = test_rig_push (rig, frame);
    g_autofree gchar *complaints = test_rig_take_complaints (rig);

    fail_unless (gst_buffer_get_video_crop_meta (buffer) != NULL, "the crop was not in place");
    check_thing (rig, buffer, thing.x - LEFT, thing.y - TOP);
    fail_unless_equals_string (complaints, "");
  }
}
GST_END_TEST

/* Behind a decoder that sets a crop meta, nothing says whether a region is older than the crop. */
GST_START_TEST (each_element_warns_once_of_a_doubtful_region)
{
  g_autoptr (TestRig) rig = start_rig (CROP, "flowtrack");
  g_autoptr (TestRig) drawing = start_rig (CROP, "classifyoverlay");
  TestRig *rigs[] = { rig, drawing };

  for (guint r = 0; r < G_N_ELEMENTS (rigs); r++) {
    for (guint i = 0; i < 3; i++) {
      GstBuffer *frame = new_frame (&rig->info);
      GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);

      *crop = (GstVideoCropMeta){ crop->meta, 0, 0, WIDTH, HEIGHT };
      gst_buffer_unref (test_rig_push (rigs[r], add_region (frame)));
    }

    g_autofree gchar *complaints = test_rig_take_complaints (rigs[r]);
    fail_unless (test_count_text (complaints, "cropped in place at 100,60") == 2, "%s", complaints);
  }
}
GST_END_TEST

/* The regions come in another order on the second frame, which takes its classes from the first. */
GST_START_TEST (thousands_with_one_id_keep_their_classes_between_runs)
{
  const guint count = 3000;
  g_autoptr (TestRig) rig = start_rig ("identity", "identity");
  g_autoptr (GstBuffer) buffer = NULL;

  for (guint pass = 0; pass < 2; pass++) {
    GstBuffer *frame = new_frame (&rig->info);

    for (guint i = 0; i < count; i++) {
      const guint n = pass == 0 ? i : count - 1 - i;
      gst_buffer_add_video_region_of_interest_meta (
          frame, "thing", 50 + n % 50 * 5 + pass, n / 50 * 4, 4, 2);
    }
    gst_clear_buffer (&buffer);
    buffer = test_rig_push (rig, frame);
  }

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (objects->len, count);
  for (guint i = 0; i < count; i++) {
    const GstOclVisionObject *object = objects->pdata[i];
    const GstOclVisionClassMeta *meta = gst_ocl_vision_object_get_class_meta (object, 0);
    const gboolean is_red = object->x > thing.x && object->x < thing.x + thing.w &&
        object->y >= thing.y && object->y < thing.y + thing.h;
    const gchar *label;

    fail_unless (gst_ocl_vision_class_meta_get_class (meta, 0, NULL, &label, NULL));
    fail_unless_equals_string (label, is_red ? "red" : "blue");
    fail_unless_equals_int (meta->age, 1);
  }
}
GST_END_TEST

#ifdef HAVE_ANALYTICS

static GstBuffer *
add_detection (GstBuffer *frame)
{
  GstAnalyticsODMtd detection;

  gst_analytics_relation_meta_add_od_mtd (gst_buffer_add_analytics_relation_meta (frame),
      g_quark_from_static_string ("car"), thing.x, thing.y, thing.w, thing.h, 0.5f, &detection);
  return frame;
}

GST_START_TEST (analytics_objects_are_classified_drawn_and_written)
{
  g_autoptr (TestRig) rig = start_rig ("identity", "classifyoverlay");
  g_autoptr (GstBuffer) buffer = test_rig_push (rig, add_detection (new_frame (&rig->info)));

  check_thing (rig, buffer, thing.x, thing.y);
  fail_unless_equals_int (
      gst_analytics_relation_get_length (gst_buffer_get_analytics_relation_meta (buffer)), 2);

  g_autoptr (TestRig) cropping = start_rig (CROP, "classifyoverlay");
  g_autoptr (GstBuffer) cropped = test_rig_push (cropping, add_detection (new_frame (&rig->info)));
  check_thing (cropping, cropped, thing.x - LEFT, thing.y - TOP);

  g_autoptr (TestRig) writing = start_rig ("identity", "visionjsonenc");
  g_autofree gchar *line =
      test_buffer_take_text (test_rig_push (writing, add_detection (new_frame (&rig->info))));
  fail_unless_says (line, "\"x\": 140, \"y\": 110, \"w\": 40, \"h\": 40, \"type\": \"car\"");
  fail_unless_says (line, "\"score\": 0.5,");
  fail_unless_says (line, "\"label\": \"red\"");
}
GST_END_TEST

#define ANALYTICS_CASES , analytics_objects_are_classified_drawn_and_written
#else
#define ANALYTICS_CASES
#endif

#define MAIN(...) TEST_GST_MAIN (foreign, __VA_ARGS__)
MAIN (the_right_pixels_are_used_after_a_crop_in_place, each_element_warns_once_of_a_doubtful_region,
    thousands_with_one_id_keep_their_classes_between_runs ANALYTICS_CASES)
