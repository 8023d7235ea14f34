/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects on a buffer: added, listed, replaced, and carried through other people's elements. */
#include "config.h"

#include "tests/support/results.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 320
#define HEIGHT 240

static GPtrArray *
list_of (GstOclVisionObject *object)
{
  GPtrArray *objects = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  g_ptr_array_add (objects, object);
  return objects;
}

static void
classify (GstBuffer *buffer, const GstVideoRegionOfInterestMeta *region, guint index)
{
  gst_ocl_vision_class_meta_add_class (
      gst_buffer_add_ocl_vision_class_meta (buffer, WIDTH, HEIGHT, region), index, NULL, 0.5f);
}

static guint
get_class (const GstOclVisionObject *object)
{
  guint index;

  fail_unless (gst_ocl_vision_object_get_class_meta (object, 1) == NULL);
  fail_unless (gst_ocl_vision_class_meta_get_class (
      gst_ocl_vision_object_get_class_meta (object, 0), 0, &index, NULL, NULL));
  return index;
}

/* A late result: one face, which a classifier has put in class 9. */
static GstBuffer *
add_face (GstBuffer *buffer)
{
  GstOclVisionObject *face = gst_ocl_vision_object_new ("face", 100, 60, 40, 20);
  g_autoptr (GPtrArray) objects = list_of (face);
  g_autoptr (GBytes) values = g_bytes_new ((gfloat[]){ 3, 4 }, 2 * sizeof (gfloat));
  GstOclVisionDetectionMeta *detection = gst_buffer_add_ocl_vision_detection_meta (buffer);

  detection->age = face->detection_age = 2;
  gst_ocl_vision_detection_meta_add_tensor (detection, buffer, "out", (guint[]){ 1, 2 }, 2, values);
  face->index = 3;
  face->score = 0.75f;
  gst_ocl_vision_object_set_landmarks (face, (gfloat[]){ 110, 70 }, 2);
  gst_buffer_add_ocl_vision_objects (buffer, WIDTH, HEIGHT, objects);
  classify (buffer, gst_buffer_get_video_region_of_interest_meta_id (buffer, 0), 9);
  return buffer;
}

static void
check_face (GstBuffer *buffer, gint x, gint y, gfloat landmark_x, gfloat landmark_y)
{
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (objects->len, 1);

  const GstOclVisionObject *face = objects->pdata[0];
  const guint *dims;
  guint count;
  const gfloat *landmarks = gst_ocl_vision_object_get_landmarks (face, &count);

  fail_unless_equals_string (face->label, "face");
  fail_unless (face->x == x && face->y == y && !face->origin_is_assumed);
  fail_unless (face->index == 3 && face->score == 0.75f && face->detection_age == 2);
  fail_unless (count == 2 && landmarks[0] == landmark_x && landmarks[1] == landmark_y);
  fail_unless_equals_int (get_class (face), 9);

  g_autoptr (GBytes) values = gst_ocl_vision_detection_meta_get_tensor (
      gst_buffer_get_ocl_vision_detection_meta (buffer, 0), "out", &dims, &count);
  fail_unless (count == 2 && dims[1] == 2);
  fail_unless (((const gfloat *) g_bytes_get_data (values, NULL))[1] == 4);
}

static GstBuffer *
pass_face_through (const gchar *description)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);

  return test_rig_push (rig, add_face (test_scene_new_frame (&rig->info, 0)));
}

GST_START_TEST (survive_converting_and_scaling)
{
  g_autoptr (GstBuffer) buffer =
      pass_face_through ("videoconvert ! video/x-raw,format=RGB ! videoscale ! "
                         "capsfilter caps=video/x-raw,width=160,height=120");

  check_face (buffer, 50, 30, 55, 35);
}
GST_END_TEST

/* Before 1.28 these elements do not tell a meta what they did. The box is that of GStreamer's
 * region meta, which a flip leaves one pixel off. */
static void
check_face_after (const gchar *description, gint x, gint y, gfloat landmark_x, gfloat landmark_y)
{
  g_autoptr (GstBuffer) buffer = pass_face_through (description);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);

  if (GST_CHECK_VERSION (1, 28, 0) || objects->len > 0) {
    fail_unless_equals_int (objects->len, 1);

    const GstOclVisionObject *face = objects->pdata[0];
    fail_unless_near (face->x, x, g_str_has_prefix (description, "videoflip") ? 1 : 0);
    check_face (buffer, face->x, y, landmark_x, landmark_y);
  }
}

GST_START_TEST (follow_flips_and_copying_crops_or_go)
{
  check_face_after ("videoflip video-direction=horiz", 180, 60, 210, 70);
  check_face_after ("videoflip video-direction=90r", 160, 100, 170, 110);
  check_face_after ("videocrop left=30 top=10", 70, 50, 80, 60);
}
GST_END_TEST

GST_START_TEST (are_written_as_json)
{
  g_autofree gchar *line = test_buffer_take_text (pass_face_through ("visionjsonenc"));

  fail_unless (strstr (line, "\"detected\": true, \"detected_age\": 2"), "%s", line);
  fail_unless (strstr (line, "{\"name\": \"out\", \"shape\": [1, 2], \"values\": [3.0, 4.0]}"));
  fail_unless (strstr (line, "\"index\": 3, \"score\": 0.75, \"landmarks\": [[110.0, 70.0]]"));
}
GST_END_TEST

static void
crop_in_place (GstBuffer *buffer, guint left, guint top)
{
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  *crop = (GstVideoCropMeta){ crop->meta, left, top, WIDTH - left, HEIGHT - top };
}

GST_START_TEST (follow_a_crop_in_place)
{
  g_autoptr (GstBuffer) ours = add_face (gst_buffer_new ());
  g_autoptr (GstBuffer) foreign = gst_buffer_new ();

  crop_in_place (ours, 30, 10);
  check_face (ours, 70, 50, 80, 60);

  gst_buffer_add_video_region_of_interest_meta (foreign, "hidden", 0, 0, 20, 20);
  gst_buffer_add_video_region_of_interest_meta (foreign, "before", 20, 20, 40, 40);
  crop_in_place (foreign, 30, 10);
  gst_buffer_add_video_region_of_interest_meta (foreign, "after", 20, 20, 40, 40);

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (foreign);
  fail_unless_equals_int (objects->len, 2);

  const GstOclVisionObject *before = objects->pdata[0], *after = objects->pdata[1];
  fail_unless (before->x == 0 && before->y == 10 && before->w == 30 && !before->origin_is_assumed);
  fail_unless (after->x == 20 && after->y == 20 && after->origin_is_assumed);
}
GST_END_TEST

GST_START_TEST (are_replaced_by_tracks)
{
  g_autoptr (GstBuffer) buffer = add_face (gst_buffer_new ());
  g_autoptr (GPtrArray) detections = gst_buffer_list_ocl_vision_objects (buffer);
  GstOclVisionObject *track = gst_ocl_vision_object_copy (detections->pdata[0]);
  g_autoptr (GPtrArray) tracks = list_of (track);

  track->x = 150;
  track->id = 7;
  track->is_tracked = track->is_stationary = TRUE;
  track->velocity_x = 2;
  gst_buffer_remove_ocl_vision_objects (buffer, detections);
  gst_buffer_add_ocl_vision_objects (buffer, WIDTH, HEIGHT, tracks);
  check_face (buffer, 150, 60, 110, 70);

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  const GstOclVisionObject *listed = objects->pdata[0];
  fail_unless (listed->id == 7 && listed->is_stationary && listed->velocity_x == 2);
#ifdef HAVE_ANALYTICS
  fail_unless_equals_int (
      gst_analytics_relation_get_length (gst_buffer_get_analytics_relation_meta (buffer)), 3);
#endif
}
GST_END_TEST

/* Some of the boxes are equal, and all have moved a little since they were classified. */
GST_START_TEST (thousands_with_one_id_keep_their_own_classes)
{
  const guint count = 3000;
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  for (guint i = 0; i < count; i++) {
    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
        buffer, "thing", i % 50 * 4, i / 50 % 50 * 4, 8, 8);
    classify (buffer, region, i);
    region->x++;
  }

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (objects->len, count);
  for (guint i = 0; i < count; i++)
    fail_unless_equals_int (get_class (objects->pdata[i]), i);
}
GST_END_TEST

#ifdef HAVE_ANALYTICS

GST_START_TEST (include_those_of_analytics_alone)
{
  g_autoptr (GstBuffer) buffer = add_face (gst_buffer_new ());
  GstAnalyticsODMtd detection;

  gst_analytics_relation_meta_add_od_mtd (gst_buffer_get_analytics_relation_meta (buffer),
      g_quark_from_static_string ("car"), 5, 6, 30, 20, 0.5f, &detection);

  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (objects->len, 2);

  const GstOclVisionObject *car = objects->pdata[1];
  fail_unless (g_str_equal (car->label, "car") && car->x == 5 && car->score == 0.5f);

  g_ptr_array_remove_index (objects, 1);
  gst_buffer_remove_ocl_vision_objects (buffer, objects);

  g_autoptr (GPtrArray) left = gst_buffer_list_ocl_vision_objects (buffer);
  fail_unless_equals_int (left->len, 1);
  fail_unless_equals_string (((GstOclVisionObject *) left->pdata[0])->label, "car");
}
GST_END_TEST

GST_START_TEST (tensors_are_also_a_tensor_meta)
{
#if GST_CHECK_VERSION(1, 26, 0)
  g_autoptr (GstBuffer) buffer = add_face (gst_buffer_new ());
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta (buffer);
  fail_unless (meta != NULL && meta->num_tensors == 1);

  const GstTensor *tensor = meta->tensors[0];
  fail_unless_equals_string (g_quark_to_string (tensor->id), "out");
  fail_unless (tensor->data_type == GST_TENSOR_DATA_TYPE_FLOAT32 &&
      tensor->dims_order == GST_TENSOR_DIM_ORDER_ROW_MAJOR);
  fail_unless (tensor->num_dims == 2 && tensor->dims[0] == 1 && tensor->dims[1] == 2);
  gst_check_buffer_data (tensor->data, ((gfloat[]){ 3, 4 }), 2 * sizeof (gfloat));
#else
  test_skip ("GstTensorMeta exists from GStreamer 1.26 on");
#endif
}
GST_END_TEST

/* Takes @sent. */
static GstBuffer *
serialise (GstBuffer *sent)
{
  GstBuffer *received = gst_buffer_new ();
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (sent, &state))) {
    g_autoptr (GByteArray) bytes = g_byte_array_new ();
    guint32 used;

    if (gst_meta_serialize_simple (meta, bytes))
      fail_unless (gst_meta_deserialize (received, bytes->data, bytes->len, &used) != NULL);
  }
  gst_buffer_unref (sent);
  return received;
}

GST_START_TEST (are_serialised)
{
  g_autoptr (GstBuffer) face = serialise (add_face (gst_buffer_new ()));
  check_face (face, 100, 60, 110, 70);

  /* Each track has two metas that need its region. */
  GstBuffer *sent = gst_buffer_new ();
  g_autoptr (GPtrArray) tracks =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_object_free);

  for (gint i = 0; i < 300; i++) {
    GstOclVisionObject *track = gst_ocl_vision_object_new ("ant", i, 0, 4, 4);

    track->id = i;
    track->is_tracked = TRUE;
    g_ptr_array_add (tracks, track);
  }
  gst_buffer_add_ocl_vision_objects (sent, WIDTH, HEIGHT, tracks);

  g_autoptr (GstBuffer) received = serialise (sent);
  g_autoptr (GstBuffer) copy = gst_buffer_copy (received);
  fail_unless_equals_int (test_count_regions (copy), tracks->len);
}
GST_END_TEST

#define ANALYTICS_CASES \
  , include_those_of_analytics_alone, tensors_are_also_a_tensor_meta, are_serialised
#else
#define ANALYTICS_CASES
#endif

#define MAIN(...) TEST_GST_MAIN (objects, __VA_ARGS__)
MAIN (survive_converting_and_scaling, follow_flips_and_copying_crops_or_go, are_written_as_json,
    follow_a_crop_in_place, are_replaced_by_tracks,
    thousands_with_one_id_keep_their_own_classes ANALYTICS_CASES)
