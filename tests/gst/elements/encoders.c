/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* floenc and visionjsonenc, and the bus messages that say the same. */
#include <locale.h>
#include <math.h>

#include "tests/support/chain.h"
#include "tests/support/models.h"
#include "tests/support/results.h"

static TestRig *
start (const gchar *description)
{
  TestRig *rig = test_rig_new_started (description, GST_VIDEO_FORMAT_NV12, 33, 17);

  gst_harness_set_live (rig->harness, FALSE);
  return rig;
}

static void
get_position (gfloat x, gfloat y, gfloat *vector, gconstpointer data)
{
  vector[0] = x;
  vector[1] = -y;
}

/* Checks the header, and the vector of the last cell. */
static void
check_flo (GstBuffer *buffer, guint columns, guint rows, gfloat x, gfloat y)
{
  const gsize size = 12 + (gsize) 8 * columns * rows;

  fail_unless_equals_int (gst_buffer_get_size (buffer), size);
  g_autofree gchar *data = test_buffer_take_text (buffer);
  fail_unless (GST_READ_FLOAT_LE ((guint8 *) data) == 202021.25f);
  fail_unless (GST_READ_UINT32_LE (data + 4) == columns && GST_READ_UINT32_LE (data + 8) == rows);
  fail_unless_near (GST_READ_FLOAT_LE ((guint8 *) data + size - 8), x, 0);
  fail_unless_near (GST_READ_FLOAT_LE ((guint8 *) data + size - 4), y, 0);
}

GST_START_TEST (flo_holds_the_grid)
{
  g_autoptr (TestRig) rig = start ("floenc");
  GstBuffer *frame = test_scene_new_frame (&rig->info, 1);

  test_add_flow (frame, &rig->info, 4, get_position, NULL);
  check_flo (test_rig_push (rig, frame), 9, 5, 34, -18);
  check_flo (test_rig_push_scene (rig, 2), 9, 5, 1e10f, 1e10f);

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_says (complaints, "warning: A frame has no flow");
}
GST_END_TEST

GST_START_TEST (flo_is_unknown_without_a_reference)
{
  g_autoptr (TestRig) rig = start ("patchmatchflow grid-size=2 ! floenc");

  check_flo (test_rig_push_scene (rig, 0), 17, 9, 1e10f, 1e10f);
  check_flo (test_rig_push_scene (rig, 0), 17, 9, 0, 0);
}
GST_END_TEST

static void
check_whole_line (void)
{
  g_autoptr (TestRig) rig = start ("visionjsonenc source=yard");
  g_autofree gchar *bare = test_buffer_take_text (test_rig_push_scene (rig, 0));
  GstBuffer *frame = test_scene_new_frame (&rig->info, 1);
  GstOclVisionFlowMeta *flow = test_add_flow (frame, &rig->info, 4, get_position, NULL);
  GstVideoRegionOfInterestMeta *region =
      test_add_region (frame, &rig->info, 3, (GstVideoRectangle){ 4, 6, 12, 10 }, 4, 0.5f);

  flow->mean_motion = 3.1f;
  flow->match_cost = 0.04f;
  flow->camera[2] = 1234.5f;
  flow->reference_pts = 0;
  test_add_class (frame, &rig->info, NULL, "cockatoo", 0.93f)->tensor =
      g_bytes_new ((gfloat[]){ 1e-4f, NAN, -INFINITY }, 12);
  test_add_class (frame, &rig->info, region, "dog", NAN)->age = 2;

  g_autofree gchar *full = test_buffer_take_text (test_rig_push (rig, frame));
  fail_unless_equals_string (
      bare, "{\"frame\": 0, \"pts\": 0, \"width\": 33, \"height\": 17, \"source\": \"yard\"}\n");
  fail_unless_equals_string (full,
      "{\"frame\": 1, \"pts\": 40000000, \"width\": 33, \"height\": 17, "
      "\"flow\": {\"status\": \"ok\", \"mean_motion\": 3.1, \"match_cost\": 0.04, "
      "\"camera\": [1.0, 0.0, 1234.5, 0.0, 1.0, 0.0], \"reference_pts\": 0}, "
      "\"classes\": [{\"index\": 7, \"label\": \"cockatoo\", \"score\": 0.93}], "
      "\"tensor\": [0.0001, null, null], "
      "\"regions\": [{\"id\": 3, \"x\": 4, \"y\": 6, \"w\": 12, \"h\": 10, \"type\": \"motion\", "
      "\"velocity\": [4.0, 0.5], \"relative_velocity\": [4.0, 0.5], \"age\": 0, "
      "\"classes\": [{\"index\": 7, \"label\": \"dog\", \"score\": null}], \"classes_age\": 2}], "
      "\"source\": \"yard\"}\n");
}

GST_START_TEST (json_has_every_result)
{
  check_whole_line ();
}
GST_END_TEST

/* The system need not have such a locale, so one is compiled here. */
GST_START_TEST (json_ignores_a_decimal_comma)
{
  g_autofree gchar *folder = test_folder_new ();
  const gchar *command[] = { "localedef", "-c", "-f", "./charmap", "-i", "./source", "./comma",
    NULL };
  gchar text[8];

  test_model_write_file (
      folder, "charmap", "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n", -1);
  test_model_write_file (folder, "source",
      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n", -1);
  fail_unless (g_spawn_sync (folder, (gchar **) command, NULL,
      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL, NULL));
  g_setenv ("LOCPATH", folder, TRUE);
  fail_unless (setlocale (LC_NUMERIC, "comma") != NULL);
  g_unsetenv ("LOCPATH");
  g_snprintf (text, sizeof text, "%.1f", 0.5);
  fail_unless_equals_string (text, "0,5");

  check_whole_line ();
  fail_unless (setlocale (LC_NUMERIC, "C") != NULL);
  test_folder_remove (folder);
}
GST_END_TEST

GST_START_TEST (json_floats_round_trip)
{
  g_autoptr (TestRig) rig = start ("visionjsonenc");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GstBuffer *frame = test_scene_new_frame (&rig->info, 0);
  gfloat values[4000] = { -0.0f, G_MAXFLOAT, G_MINFLOAT, 1e-45f, 16777216, 0.1f };

  for (guint i = 6; i < G_N_ELEMENTS (values); i++) {
    guint32 bits = g_rand_int (random);
    memcpy (&values[i], &bits, sizeof bits);
    values[i] = isfinite (values[i]) ? values[i] : 1;
  }
  test_add_class (frame, &rig->info, NULL, "any", 1)->tensor = g_bytes_new (values, sizeof values);

  g_autofree gchar *line = test_buffer_take_text (test_rig_push (rig, frame));
  g_autoptr (JsonObject) object = test_json_parse (line);
  JsonArray *tensor = json_object_get_array_member (object, "tensor");
  fail_unless_equals_int (json_array_get_length (tensor), G_N_ELEMENTS (values));
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    fail_unless_near ((gfloat) json_array_get_double_element (tensor, i), values[i], 0);
}
GST_END_TEST

GST_START_TEST (labels_are_data)
{
  const gchar *labels[][2] = {
    { "<b>a</b> &amp; \"b\" \\ 'c' 100%s%n", NULL },
    { "tab\tnew\nline\x01\x7f\xe2\x80\xa8", NULL },
    { "猫 قطة 🐈", NULL },
    { "caf\xe9 \xff", "caf\xef\xbf\xbd \xef\xbf\xbd" },
  };
  g_autoptr (TestRig) rig = start ("motionregions post-messages=true ! visionjsonenc");

  for (guint i = 0; i < G_N_ELEMENTS (labels); i++) {
    const gchar *expected = labels[i][1] != NULL ? labels[i][1] : labels[i][0];
    GstBuffer *frame = test_scene_new_frame (&rig->info, i);

    test_add_class (frame, &rig->info, NULL, labels[i][0], 1);
    g_autofree gchar *line = test_buffer_take_text (test_rig_push (rig, frame));
    g_autoptr (JsonObject) object = test_json_parse (line);
    JsonObject *best =
        json_array_get_object_element (json_object_get_array_member (object, "classes"), 0);
    fail_unless_equals_string (json_object_get_string_member (best, "label"), expected);
    fail_unless (strpbrk (line, "\t\x01") == NULL && test_count_text (line, "\n") == 1);

    g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
    const GValue *classes =
        gst_structure_get_value (gst_message_get_structure (message), "classes");
    fail_unless_equals_string (
        gst_structure_get_string (
            gst_value_get_structure (gst_value_array_get_value (classes, 0)), "label"),
        expected);
  }
}
GST_END_TEST

static void
check_same (const GValue *value, JsonNode *node)
{
  if (GST_VALUE_HOLDS_STRUCTURE (value)) {
    const GstStructure *structure = gst_value_get_structure (value);
    JsonObject *object = json_node_get_object (node);

    fail_unless_equals_int (gst_structure_n_fields (structure), json_object_get_size (object));
    for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
      const gchar *name = gst_structure_nth_field_name (structure, i);
      check_same (gst_structure_get_value (structure, name), json_object_get_member (object, name));
    }
  } else if (GST_VALUE_HOLDS_ARRAY (value)) {
    JsonArray *array = json_node_get_array (node);

    fail_unless_equals_int (gst_value_array_get_size (value), json_array_get_length (array));
    for (guint i = 0; i < json_array_get_length (array); i++)
      check_same (gst_value_array_get_value (value, i), json_array_get_element (array, i));
  } else if (G_VALUE_HOLDS_STRING (value)) {
    fail_unless_equals_string (g_value_get_string (value), json_node_get_string (node));
  } else if (G_VALUE_HOLDS_BOOLEAN (value)) {
    fail_unless_equals_int (g_value_get_boolean (value), json_node_get_boolean (node));
  } else {
    g_auto (GValue) number = G_VALUE_INIT;

    fail_unless (g_value_transform (value, g_value_init (&number, G_TYPE_FLOAT)));
    fail_unless_near (g_value_get_float (&number), (gfloat) json_node_get_double (node), 0);
  }
}

GST_START_TEST (messages_carry_what_json_does)
{
  g_autofree gchar *chain =
      test_chain_new ("", "post-messages=true attach-tensor=true inference-interval=2");
  g_autoptr (TestRig) rig = test_rig_new ("%s ! visionjsonenc", chain);

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "detect::post-messages", FALSE, NULL);
  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_NV12, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT));
  gst_harness_set_live (rig->harness, FALSE);
  for (guint i = 0; i < 3; i++) {
    g_autofree gchar *line = test_buffer_take_text (test_rig_push_scene (rig, i));
    g_autoptr (JsonNode) node = json_from_string (line, NULL);
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
    g_auto (GValue) report = G_VALUE_INIT;

    fail_unless_says (line, "\"tensor\"");
    fail_unless (gst_message_has_name (message, "caffeclassify"));
    gst_value_set_structure (
        g_value_init (&report, GST_TYPE_STRUCTURE), gst_message_get_structure (message));
    check_same (&report, node);
  }
}
GST_END_TEST

GST_START_TEST (utc_is_the_senders_time)
{
  g_autoptr (TestRig) rig = start ("visionjsonenc");
  g_autoptr (GstCaps) ntp = gst_caps_new_empty_simple ("timestamp/x-ntp");
  GstBuffer *frame = test_scene_new_frame (&rig->info, 0);

  gst_buffer_add_reference_timestamp_meta (frame, ntp,
      G_GUINT64_CONSTANT (3913056000) * GST_SECOND + 250 * GST_MSECOND, GST_CLOCK_TIME_NONE);
  g_autofree gchar *line = test_buffer_take_text (test_rig_push (rig, frame));
  fail_unless_says (line, "\"utc\": \"2024-01-01T00:00:00.250000Z\"");
}
GST_END_TEST

/* The last line from a source whose frames are held up on their way. */
static JsonObject *
get_late_line (gboolean is_live)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("videotestsrc is-live=%d num-buffers=2 ! identity sleep-time=100000 ! "
                         "visionjsonenc ! fakesink name=sink",
          is_live);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstSample) sample = NULL;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  test_pipeline_wait_for_end (pipeline);
  g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  g_autofree gchar *line = test_buffer_take_text (gst_buffer_ref (gst_sample_get_buffer (sample)));
  return test_json_parse (line);
}

GST_START_TEST (utc_is_when_a_live_source_captured)
{
  g_autoptr (GDateTime) before = g_date_time_new_now_utc ();
  g_autoptr (JsonObject) live = get_late_line (TRUE);
  g_autoptr (GDateTime) after = g_date_time_new_now_utc ();
  g_autoptr (GDateTime) captured =
      g_date_time_new_from_iso8601 (json_object_get_string_member (live, "utc"), NULL);
  g_autoptr (JsonObject) recorded = get_late_line (FALSE);

  fail_unless (g_date_time_difference (captured, before) >= 0);
  fail_unless (g_date_time_difference (after, captured) >= 100000);
  fail_if (json_object_has_member (recorded, "utc"));
}
GST_END_TEST

static void
refuse_our_key (GQuark key, gpointer data, gpointer unused)
{
  fail_if (strstr (g_quark_to_string (key), "ocl") != NULL, "found %s", g_quark_to_string (key));
}

GST_START_TEST (elements_agree_on_utc_and_leave_the_clock_alone)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc is-live=true num-buffers=1 ! video/x-raw,width=64,height=48 ! tee name=t "
      "t. ! queue ! visionjsonenc ! fakesink name=a t. ! queue ! visionjsonenc ! fakesink name=b");
  g_autoptr (GstClock) clock = gst_object_ref_sink (g_object_new (GST_TYPE_SYSTEM_CLOCK, NULL));
  g_auto (GStrv) lines = g_new0 (gchar *, 3);

  gst_pipeline_use_clock (GST_PIPELINE (pipeline), clock);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  test_pipeline_wait_for_end (pipeline);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstSample) sample = NULL;

    gst_child_proxy_get (
        GST_CHILD_PROXY (pipeline), i ? "a::last-sample" : "b::last-sample", &sample, NULL);
    lines[i] = test_buffer_take_text (gst_buffer_ref (gst_sample_get_buffer (sample)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);

  fail_unless_says (lines[0], "\"utc\"");
  fail_unless_equals_string (lines[0], lines[1]);
  g_datalist_foreach (&G_OBJECT (clock)->qdata, refuse_our_key, NULL);
}
GST_END_TEST

TEST_GST_MAIN (encoders, elements_agree_on_utc_and_leave_the_clock_alone, flo_holds_the_grid,
    flo_is_unknown_without_a_reference, json_has_every_result, json_ignores_a_decimal_comma,
    json_floats_round_trip, labels_are_data, messages_carry_what_json_does, utc_is_the_senders_time,
    utc_is_when_a_live_source_captured)
