/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The keys of the JSON lines and of `stats`, and the public structs' layout, are a promise. */
#include "tests/support/chain.h"
#include "tests/support/results.h"

static void
collect_keys (JsonNode *node, const gchar *path, GHashTable *keys)
{
  if (JSON_NODE_HOLDS_ARRAY (node)) {
    JsonArray *array = json_node_get_array (node);

    for (guint i = 0; i < json_array_get_length (array); i++)
      collect_keys (json_array_get_element (array, i), path, keys);
  } else if (JSON_NODE_HOLDS_OBJECT (node)) {
    JsonObjectIter members;
    const gchar *name;
    JsonNode *member;

    json_object_iter_init (&members, json_node_get_object (node));
    while (json_object_iter_next (&members, &name, &member)) {
      g_autofree gchar *longer = g_strconcat (path, ".", name, NULL);

      collect_keys (member, longer, keys);
    }
  } else {
    g_hash_table_add (keys, g_strdup (path + 1));
  }
}

static void
check_keys (GHashTable *keys, const gchar *promised)
{
  g_auto (GStrv) names = g_strsplit (promised, " ", -1);
  GHashTableIter rest;
  gpointer extra = NULL;

  for (guint i = 0; names[i] != NULL; i++)
    fail_unless (g_hash_table_remove (keys, names[i]), "%s is gone", names[i]);
  g_hash_table_iter_init (&rest, keys);
  fail_if (g_hash_table_iter_next (&rest, &extra, NULL), "%s is new", (gchar *) extra);
}

/* A frame with a tracked region and the time of its capture. */
static GstBuffer *
new_rich_frame (const GstVideoInfo *info, guint index)
{
  g_autoptr (GstCaps) unix_time = gst_caps_new_empty_simple ("timestamp/x-unix");
  GstBuffer *buffer = test_scene_new_frame (info, index);

  test_add_region (buffer, info, 1, (GstVideoRectangle){ 8, 8, 32, 24 }, 0, 0);
  gst_buffer_add_reference_timestamp_meta (buffer, unix_time, GST_SECOND, GST_CLOCK_TIME_NONE);
  return buffer;
}

GST_START_TEST (json_keys)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *classify =
      g_strdup_printf ("caffeclassify model-file=\"%s\" attach-tensor=true inference-interval=2",
          test_chain_get_model ());
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow ! %s ! %s ! %s inference-region=roi ! "
                                          "%s inference-region=roi ! visionjsonenc source=yard",
      classify, classify, classify, classify);

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT));
  for (guint i = 0; i < 2; i++) {
    g_autofree gchar *line =
        test_buffer_take_text (test_rig_push (rig, new_rich_frame (&rig->info, i)));
    g_autoptr (JsonNode) root = json_from_string (line, NULL);
    collect_keys (root, "", keys);
  }
  check_keys (keys,
      "frame pts utc source width height "
      "flow.status flow.mean_motion flow.match_cost flow.camera flow.reference_pts "
      "classes.index classes.label classes.score classes.classifier classes_age tensor "
      "regions.id regions.type regions.x regions.y regions.w regions.h regions.age "
      "regions.velocity regions.relative_velocity regions.classes_age regions.tensor "
      "regions.classes.index regions.classes.label regions.classes.score "
      "regions.classes.classifier");
}
GST_END_TEST

GST_START_TEST (json_keys_of_detections)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (TestRig) rig = test_rig_new_started (
      "visionjsonenc", GST_VIDEO_FORMAT_I420, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
  g_autoptr (GstOclVisionObject) face = gst_ocl_vision_object_new ("face", 8, 8, 32, 24);
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();
  g_autoptr (GBytes) values = g_bytes_new ((gfloat[]){ 3, 4 }, 2 * sizeof (gfloat));
  GstBuffer *frame = test_scene_new_frame (&rig->info, 2);
  GstOclVisionDetectionMeta *detection = gst_buffer_add_ocl_vision_detection_meta (frame);

  detection->age = 2;
  detection->source_pts = 0;
  gst_ocl_vision_detection_meta_add_tensor (detection, frame, "out", (guint[]){ 2 }, 1, values);
  face->index = 0;
  face->score = 0.5f;
  face->is_stationary = TRUE;
  gst_ocl_vision_object_set_landmarks (face, (gfloat[]){ 10, 10 }, 2);
  g_ptr_array_add (objects, face);
  gst_buffer_add_ocl_vision_objects (frame, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT, objects);

  g_autofree gchar *line = test_buffer_take_text (test_rig_push (rig, frame));
  g_autoptr (JsonNode) root = json_from_string (line, NULL);

  collect_keys (root, "", keys);
  check_keys (keys,
      "frame pts utc width height detected detected_age detected_pts "
      "tensors.name tensors.shape tensors.values "
      "regions.id regions.type regions.x regions.y regions.w regions.h "
      "regions.index regions.score regions.landmarks regions.stationary");
}
GST_END_TEST

static void
check_stats (const gchar *factory, const gchar *promised)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (factory, NULL));
  g_autoptr (GstStructure) stats = NULL;

  g_object_get (element, "stats", &stats, NULL);
  for (gint i = 0; i < gst_structure_n_fields (stats); i++)
    g_hash_table_add (keys, g_strdup (gst_structure_nth_field_name (stats, (guint) i)));
  check_keys (keys, promised);
}

GST_START_TEST (stats_fields)
{
#define FIELDS \
  "device frames dropped missed failed recoveries uploads launches allocations own-bytes " \
  "bytes-in-use bytes-spilled bytes-by-owner plan-time mean-time max-time"
  check_stats ("patchmatchflow", FIELDS);
  check_stats ("caffeclassify", FIELDS " inferences");
}
GST_END_TEST

/* New members take the place of padding. The figures are those of 64-bit machines. */
GST_START_TEST (struct_layouts)
{
  if (sizeof (gpointer) != 8) {
    test_skip ("the layouts are those of 64-bit machines");
    return;
  }
  fail_unless_equals_int (sizeof (GstOclVisionFlowMeta), 160);
  fail_unless_equals_int (offsetof (GstOclVisionFlowMeta, vectors), 72);
  fail_unless_equals_int (sizeof (GstOclVisionClassMeta), 112);
  fail_unless_equals_int (offsetof (GstOclVisionClassMeta, tensor), 64);
  fail_unless_equals_int (sizeof (GstOclVisionRegionMeta), 112);
  fail_unless_equals_int (offsetof (GstOclVisionRegionMeta, velocity_x), 48);
  fail_unless_equals_int (sizeof (GstOclVisionObject), 136);
  fail_unless_equals_int (offsetof (GstOclVisionObject, velocity_x), 52);
}
GST_END_TEST

TEST_GST_MAIN (keys, json_keys, json_keys_of_detections, stats_fields, struct_layouts)
