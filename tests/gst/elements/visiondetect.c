/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* visiondetect in pipelines, with a detector that finds patches of colour. */
#include "tests/support/chain.h"
#include "tests/support/models.h"
#include "tests/support/results.h"

#define WIDTH 192
#define HEIGHT 128

/* In frame @index the red patch has moved right by twice that. */
static const GstVideoRectangle red = { 20, 30, 40, 50 }, blue = { 140, 80, 30, 20 };

static GstBuffer *
new_frame (const GstVideoInfo *info, guint index)
{
  GstBuffer *buffer = test_frame_new_plain (info, 0);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  for (gint i = 0; i < red.w * red.h; i++)
    map.data[(red.y + i / red.w) * info->stride[0] + 4 * (red.x + 2 * (gint) index + i % red.w)] =
        255;
  for (gint i = 0; i < blue.w * blue.h; i++)
    map.data[(blue.y + i / blue.w) * info->stride[0] + 4 * (blue.x + i % blue.w) + 2] = 255;
  gst_buffer_unmap (buffer, &map);
  GST_BUFFER_PTS (buffer) = index * TEST_SCENE_INTERVAL;
  GST_BUFFER_DURATION (buffer) = TEST_SCENE_INTERVAL;
  return buffer;
}

/* @rest follows the element's name: its properties, and then any further elements. */
static TestRig *
start (const gchar *rest)
{
  g_autofree gchar *description = g_strdup_printf (
      "visiondetect name=detect model-file=\"%s\" %s", test_chain_get_detector (), rest);

  return test_rig_new_started (description, GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT);
}

static GstBuffer *
push (TestRig *rig, guint index)
{
  GstBuffer *out = test_rig_push (rig, new_frame (&rig->info, index));

  if (out == NULL)
    fail ("%s", test_rig_take_complaints (rig));
  return out;
}

/* Takes @buffer. @expected begins with a "!" if the detector has run. */
static void
check_objects (GstBuffer *buffer, const gchar *expected)
{
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  g_autoptr (GString) text =
      g_string_new (gst_buffer_get_ocl_vision_detection_meta (buffer, 0) != NULL ? "!" : "");

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];

    g_string_append_printf (
        text, " %s %d,%d,%d,%d", object->label, object->x, object->y, object->w, object->h);
  }
  gst_buffer_unref (buffer);
  fail_unless_equals_string (text->str, expected);
}

#define BOTH "! red 20,30,40,50 blue 140,80,30,20"

GST_START_TEST (json_has_type_index_score_and_says_where_the_detector_ran)
{
  g_autoptr (TestRig) rig = start ("inference-interval=2 classes=blue ! visionjsonenc");

  for (guint i = 0; i < 4; i++) {
    g_autofree gchar *line = test_buffer_take_text (push (rig, i));
    g_autoptr (JsonObject) root = test_json_parse (line);

    fail_unless_equals_int (json_object_has_member (root, "detected"), i % 2 == 0);
    fail_unless_equals_int (json_object_has_member (root, "regions"), i % 2 == 0);
    if (i % 2 != 0)
      continue;

    JsonObject *region =
        json_array_get_object_element (json_object_get_array_member (root, "regions"), 0);

    fail_unless_equals_string (json_object_get_string_member (region, "type"), "blue");
    fail_unless_equals_int (json_object_get_int_member (region, "index"), 2);
    fail_unless_near (json_object_get_double_member (region, "score"),
        0.5 + 0.5 * blue.w * blue.h / (WIDTH * HEIGHT), 1e-3);
  }
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "inferences"), 2);
}
GST_END_TEST

GST_START_TEST (what_is_reported_changes_while_playing)
{
  g_autoptr (TestRig) rig = start ("");
  GstChildProxy *bin = GST_CHILD_PROXY (rig->bin);

  check_objects (push (rig, 0), BOTH);
  gst_child_proxy_set (bin, "detect::threshold", 0.9f, NULL);
  check_objects (push (rig, 0), "!");
  gst_child_proxy_set (bin, "detect::threshold", 0.1f, "detect::max-detections", 1, NULL);
  check_objects (push (rig, 0), "! red 20,30,40,50");
  gst_child_proxy_set (bin, "detect::classes", "blue,pink", NULL);
  check_objects (push (rig, 0), "! blue 140,80,30,20");

  g_autofree gchar *complaints = test_rig_take_complaints (rig);

  fail_unless (g_str_has_prefix (complaints, "warning: "));
  fail_unless_says (complaints, "no class \"pink\"");

  guint64 before = test_get_stat (rig->bin, "detect", "inferences");

  gst_child_proxy_set (bin, "detect::classes", "", "detect::tiles", "3x2", NULL);
  gst_buffer_unref (push (rig, 0));
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "inferences"), before + 7);
}
GST_END_TEST

GST_START_TEST (a_wrong_value_while_playing_is_one_warning_and_the_old_one_stays)
{
  g_autoptr (TestRig) rig = start ("classes=blue");
  GstChildProxy *bin = GST_CHILD_PROXY (rig->bin);

  check_objects (push (rig, 0), "! blue 140,80,30,20");
  gst_child_proxy_set (bin, "detect::classes", " ,", "detect::threshold", 0.9f, NULL);
  check_objects (push (rig, 0), "!");
  gst_child_proxy_set (bin, "detect::threshold", 0.1f, NULL);
  check_objects (push (rig, 0), "! blue 140,80,30,20");

  g_autofree gchar *complaints = test_rig_take_complaints (rig);

  fail_unless (g_str_has_prefix (complaints, "warning: The old value stays"), "%s", complaints);
  fail_unless_says (complaints, "classes cannot be \" ,\": it takes names with commas between");
  fail_unless_equals_int (test_count_text (complaints, "warning: "), 1);
  gst_child_proxy_set (bin, "detect::classes", "red", NULL);
  check_objects (push (rig, 0), "! red 20,30,40,50");
}
GST_END_TEST

GST_START_TEST (an_unknown_class_prevents_the_start)
{
  g_autoptr (TestRig) rig =
      test_rig_new ("visiondetect model-file=\"%s\" classes=pink", test_chain_get_detector ());

  fail_if (test_rig_start (rig, GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT));

  g_autofree gchar *complaints = test_rig_take_complaints (rig);

  fail_unless_says (complaints, "red, green, blue");
}
GST_END_TEST

GST_START_TEST (a_frame_without_regions_costs_nothing)
{
  g_autoptr (TestRig) rig = start ("inference-region=roi roi-type=motion");

  for (guint i = 0; i < 3; i++)
    check_objects (push (rig, i), "");
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "inferences"), 0);
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "uploads"), 0);

  GstBuffer *moved = new_frame (&rig->info, 0);

  gst_buffer_add_video_region_of_interest_meta (moved, "motion", 150, 85, 10, 10);
  gst_buffer_add_video_region_of_interest_meta (moved, "other", 30, 40, 10, 10);
  check_objects (
      test_rig_push (rig, moved), "! motion 150,85,10,10 other 30,40,10,10 blue 140,80,30,20");
  check_objects (push (rig, 0), "");
  fail_unless_equals_int (test_get_stat (rig->bin, "detect", "inferences"), 1);
}
GST_END_TEST

GST_START_TEST (with_no_block_a_result_says_which_frame_it_is_of)
{
  g_autoptr (TestRig) rig = start ("no-block=true classes=red");

  for (guint i = 0, n_results = 0; n_results < 5; i++) {
    g_autoptr (GstBuffer) out = push (rig, i % 20);
    g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (out);
    const GstOclVisionDetectionMeta *meta = gst_buffer_get_ocl_vision_detection_meta (out, 0);

    n_results += meta != NULL;
    fail_unless_equals_int (objects->len, n_results > 0);
    if (n_results == 0)
      continue;

    const GstOclVisionObject *object = objects->pdata[0];
    guint source = (i - object->detection_age) % 20;

    fail_unless (object->detection_age > 0 && (meta == NULL || meta->age == object->detection_age));
    fail_unless_equals_uint64 (object->detection_pts, source * TEST_SCENE_INTERVAL);
    fail_unless_equals_int (object->x, red.x + 2 * (gint) source);
  }
}
GST_END_TEST

GST_START_TEST (the_raw_outputs_are_attached_by_name)
{
  g_autoptr (TestRig) rig = start ("attach-tensor=true");
  g_autoptr (GstBuffer) out = push (rig, 0);
  const guint *dims = NULL;
  guint n_dims = 0;
  g_autoptr (GBytes) tensor = gst_ocl_vision_detection_meta_get_tensor (
      gst_buffer_get_ocl_vision_detection_meta (out, 0), "output", &dims, &n_dims);

  fail_unless (tensor != NULL && n_dims == 3 && dims[1] == 3 && dims[2] == 6);
  fail_unless_near (((const gfloat *) g_bytes_get_data (tensor, NULL))[2 * 6], blue.x / 2.0, 1e-3);
}
GST_END_TEST

GST_START_TEST (boxes_travel_through_scale_flip_and_crop)
{
  static const gchar *const cases[][2] = {
    { "! videoscale ! capsfilter caps=video/x-raw,width=96,height=64",
        "! red 10,15,20,25 blue 70,40,15,10" },
    { "! videoconvert ! capsfilter caps=video/x-raw,format=I420", BOTH },
  /* Older releases tell no meta how they flip or crop. */
#if GST_CHECK_VERSION(1, 28, 0)
    { "! videocrop left=10 top=20", "! red 10,10,40,50 blue 130,60,30,20" },
#endif
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRig) rig = start (cases[i][0]);
    GstBuffer *out = push (rig, 0);

    check_objects (out, cases[i][1]);
  }

#if GST_CHECK_VERSION(1, 28, 0)
  g_autoptr (TestRig) rig = start ("classes=red ! videoflip video-direction=horiz");
  g_autoptr (GstBuffer) out = push (rig, 0);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (out);

  fail_unless_equals_int (objects->len, 1);

  const GstOclVisionObject *object = objects->pdata[0];

  /* videoflip mirrors pixel numbers and not edges, which moves a region meta by one. */
  fail_unless_near (object->x, WIDTH - red.x - red.w, 1);
  fail_unless (object->y == red.y && object->w == red.w && object->h == red.h);
#endif
}
GST_END_TEST

GST_START_TEST (a_classifier_refines_the_objects_of_one_type)
{
  g_autofree gchar *folder = test_folder_new ();

  test_model_write (folder, 8);

  g_autofree gchar *rest = g_strdup_printf (
      "! caffeclassify model-file=\"%s\" inference-region=roi roi-type=blue ! classifyoverlay",
      folder);
  g_autoptr (TestRig) rig = start (rest);
  g_autoptr (GstBuffer) out = push (rig, 0);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (out);
  g_autofree guint32 *colors = test_frame_get_colors (&rig->info, out);
  const gchar *label = NULL;

  fail_unless_equals_int (objects->len, 2);
  fail_unless (gst_ocl_vision_object_get_class_meta (objects->pdata[0], 0) == NULL);
  fail_unless (gst_ocl_vision_class_meta_get_class (
      gst_ocl_vision_object_get_class_meta (objects->pdata[1], 0), 0, NULL, &label, NULL));
  fail_unless_equals_string (label, "blue");
  /* The lower edge of each box is drawn. */
  fail_if (colors[(red.y + red.h - 1) * WIDTH + red.x + red.w / 2] == 0xff0000);
  fail_if (colors[(blue.y + blue.h - 1) * WIDTH + blue.x + blue.w / 2] == 0x0000ff);
  test_folder_remove (folder);
}
GST_END_TEST

GST_START_TEST (gstreamers_own_tracker_and_overlay_take_the_objects)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("ioutracker");

  if (factory == NULL) {
    test_skip ("this GStreamer has no ioutracker");
    return;
  }

  g_autoptr (GstElementFactory) overlay = gst_element_factory_find ("objectdetectionoverlay");
  g_autoptr (TestRig) rig =
      start (overlay != NULL ? "classes=red ! ioutracker ! objectdetectionoverlay"
                             : "classes=red ! ioutracker");
  gint id = 0;

  if (overlay == NULL)
    test_skip ("this GStreamer has no objectdetectionoverlay");
  for (guint i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) plain = new_frame (&rig->info, i);
    g_autoptr (GstBuffer) out = push (rig, i);
    g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (out);

    fail_unless_equals_int (objects->len, 1);

    const GstOclVisionObject *object = objects->pdata[0];

    fail_unless (object->is_tracked && (i == 0 || object->id == id));
    id = object->id;
    fail_unless_equals_int (test_buffers_are_equal (out, plain), overlay == NULL);
  }
}
GST_END_TEST

TEST_GST_MAIN (visiondetect, json_has_type_index_score_and_says_where_the_detector_ran,
    what_is_reported_changes_while_playing,
    a_wrong_value_while_playing_is_one_warning_and_the_old_one_stays,
    an_unknown_class_prevents_the_start, a_frame_without_regions_costs_nothing,
    with_no_block_a_result_says_which_frame_it_is_of, the_raw_outputs_are_attached_by_name,
    boxes_travel_through_scale_flip_and_crop, a_classifier_refines_the_objects_of_one_type,
    gstreamers_own_tracker_and_overlay_take_the_objects)
