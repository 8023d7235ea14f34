/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* visionevents on made-up tracks: its metas, messages, JSON, counts and snapshots. */
#include "tests/support/results.h"

#include <glib/gstdio.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#define WIDTH 320
#define HEIGHT 240
#define GATE "lines=\"gate:50%,0 50%,100%\""
#define YARD "zones=\"yard:50%,0 100%,0 100%,100% 50%,100%\""

typedef struct
{
  gint id; /* 0 for nobody */
  gint x;
  gfloat score;
  const gchar *label;
  guint32 color;
  guint scene;
  gboolean is_hidden, is_stationary;
} Shot;

static guint frame_count;

static TestRig *
start (const gchar *description)
{
  TestRig *rig = test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);

  gst_harness_set_live (rig->harness, FALSE);
  frame_count = 0;
  return rig;
}

static GstBuffer *
push (TestRig *rig, Shot shot)
{
  GstBuffer *buffer = test_frame_new_plain (&rig->info, shot.color);
  g_autoptr (GstOclVisionObject) object =
      gst_ocl_vision_object_new (shot.label != NULL ? shot.label : "person", shot.x, 50, 30, 80);
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();

  GST_BUFFER_PTS (buffer) = frame_count++ * GST_SECOND / 2;
  object->id = shot.id;
  object->score = shot.score;
  object->is_tracked = TRUE;
  object->is_stationary = shot.is_stationary;
  if (shot.id != 0 && !shot.is_hidden)
    g_ptr_array_add (objects, object);
  gst_buffer_add_ocl_vision_objects (buffer, rig->info.width, rig->info.height, objects);
  gst_buffer_add_ocl_vision_tracks_meta (buffer, shot.scene, &shot.id, shot.is_hidden ? 1 : 0);
  return test_rig_push (rig, buffer);
}

static GPtrArray *
get_events (TestRig *rig, Shot shot)
{
  g_autoptr (GstBuffer) buffer = push (rig, shot);

  fail_unless (buffer != NULL);
  return gst_buffer_list_ocl_vision_events (buffer);
}

/* The frame's metas and the bus must both have @expected. */
static void
expect (TestRig *rig, Shot shot, const gchar *expected)
{
  g_autoptr (GPtrArray) events = get_events (rig, shot);
  g_autoptr (GString) heard = g_string_new (NULL);

  for (guint i = 0; i < events->len; i++) {
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
    g_autoptr (GstStructure) fields = gst_structure_new_empty ("visionevents");

    gst_ocl_vision_event_describe (events->pdata[i], fields);
    fail_unless (gst_structure_is_subset (gst_message_get_structure (message), fields));
    g_string_append_printf (
        heard, "%s%s", i > 0 ? " " : "", gst_structure_get_string (fields, "event"));
  }
  fail_unless_equals_string (heard->str, expected);
}

static void
set_property (TestRig *rig, const gchar *name, const gchar *value)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->bin), "events");

  g_object_set (element, name, value, NULL);
}

GST_START_TEST (json_tells_a_visit_to_its_end)
{
  g_autoptr (TestRig) rig =
      start ("visionevents name=events " GATE " " YARD " ! visionjsonenc only-events=true");
  g_autofree gchar *arrival = test_buffer_take_text (push (rig, (Shot){ 7, 20, 0.5f }));

  fail_unless_says (
      arrival, "\"events\": [{\"event\": \"appear\", \"id\": 7, \"type\": \"person\"}]");
  fail_unless (push (rig, (Shot){ 7, 60, 0.75f }) == NULL && rig->flow == GST_FLOW_OK);

  g_autofree gchar *third = test_buffer_take_text (push (rig, (Shot){ 7, 200, 0.5f }));
  fail_unless_says (third, "{\"frame\": 2,");
  fail_unless_says (third,
      "[{\"event\": \"enter\", \"zone\": \"yard\", \"id\": 7, \"type\": \"person\", \"inside\": "
      "1}, "
      "{\"event\": \"cross\", \"line\": \"gate\", \"direction\": \"left\", \"id\": 7, "
      "\"type\": \"person\"}]");

  fail_unless (push (rig, (Shot){ 7, 210, 0.5f }) == NULL);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_autofree gchar *last = test_buffer_take_text (gst_harness_try_pull (rig->harness));
  fail_unless_equals_string (last,
      "{\"frame\": 4, \"pts\": 1500000000, \"width\": 320, \"height\": 240, \"events\": ["
      "{\"event\": \"exit\", \"zone\": \"yard\", \"id\": 7, \"type\": \"person\", \"inside\": 0, "
      "\"duration\": 0.5}, {\"event\": \"leave\", \"id\": 7, \"type\": \"person\", "
      "\"duration\": 1.5, \"zones\": [\"yard\"], \"score\": 0.75}], \"end\": true}\n");

  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->bin), "events");
  g_autoptr (GstStructure) counts = NULL;
  g_autoptr (GstStructure) expected = gst_structure_new_from_string (
      "counts, zones=<[count, zone=yard, entered=(guint64)1, inside=(guint64)0, type=person]>, "
      "lines=<[count, line=gate, left=(guint64)1, right=(guint64)0, type=person]>, "
      "types=<[count, appeared=(guint64)1, present=(guint64)0, type=person]>");

  gst_element_set_state (rig->bin, GST_STATE_READY);
  g_object_get (element, "counts", &counts, NULL);
  fail_unless (gst_structure_is_equal (counts, expected), "%s", gst_structure_to_string (counts));
}
GST_END_TEST

GST_START_TEST (each_object_appears_and_leaves_once)
{
  g_autoptr (TestRig) rig = start ("visionevents " GATE);

  expect (rig, (Shot){ 1, 20 }, "appear");
  for (guint i = 0; i < 20; i++)
    expect (rig, (Shot){ 1, .is_hidden = TRUE }, "");
  expect (rig, (Shot){ 1, 20, .is_stationary = TRUE }, "stop");
  expect (rig, (Shot){ 1, 20, .label = "dog", .is_stationary = TRUE }, "");
  expect (rig, (Shot){ 1, 120 }, "move");

  /* The frame shrinks after the tracker, which puts the object on the line's other side. */
  test_rig_set_format (rig, GST_VIDEO_FORMAT_I420, WIDTH / 2, HEIGHT);
  expect (rig, (Shot){ 1, 120 }, "");
  expect (rig, (Shot){ 1, 20, .scene = 1 }, "leave appear");
  test_rig_flush (rig);
  expect (rig, (Shot){ 1, 120, .scene = 1 }, "leave appear");
  expect (rig, (Shot){ 2, 20, .scene = 1 }, "appear leave");

  gst_element_set_state (rig->bin, GST_STATE_READY);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
  fail_unless_equals_string (
      gst_structure_get_string (gst_message_get_structure (message), "event"), "leave");
}
GST_END_TEST

static guint
count_events (TestRig *rig, GstBuffer *frame)
{
  GST_BUFFER_PTS (frame) = frame_count++ * TEST_SCENE_INTERVAL;

  g_autoptr (GstBuffer) result = test_rig_push (rig, frame);
  g_autoptr (GPtrArray) events = gst_buffer_list_ocl_vision_events (result);

  return events->len;
}

GST_START_TEST (motion_beside_a_track_does_not_count)
{
  for (guint has_tracker = 0; has_tracker < 2; has_tracker++) {
    g_autoptr (TestRig) rig = start (has_tracker ? "flowtrack ! visionevents" : "visionevents");
    GstBuffer *frame = test_frame_new_plain (&rig->info, 0);

    test_add_region (frame, &rig->info, 9, (GstVideoRectangle){ 20, 50, 30, 80 }, 1, 0);
    gst_buffer_add_video_region_of_interest_meta (frame, "person", 20, 50, 30, 80);
    fail_unless_equals_int (count_events (rig, frame), 1);
  }
}
GST_END_TEST

static gboolean
remove_region (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if ((*meta)->info->api != GST_OCL_VISION_TRACKS_META_API_TYPE)
    *meta = NULL;
  return TRUE;
}

/* Whether videocrop does this depends on its version. */
static GstPadProbeReturn
cut_off_objects (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (frame_count % 4 == 0)
    gst_buffer_foreach_meta (GST_PAD_PROBE_INFO_BUFFER (info), remove_region, NULL);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (an_object_that_is_cropped_away_has_not_left)
{
  g_autoptr (TestRig) rig = start ("flowtrack name=track ! visionevents");
  g_autoptr (GstElement) tracker = gst_bin_get_by_name (GST_BIN (rig->bin), "track");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (tracker, "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, cut_off_objects, NULL, NULL);
  for (guint i = 0; i < 10; i++) {
    GstBuffer *frame = test_frame_new_plain (&rig->info, 0);

    gst_buffer_add_video_region_of_interest_meta (frame, "person", 20, 50, 30, 80);
    fail_unless_equals_int (count_events (rig, frame), i == 0);
  }
}
GST_END_TEST

GST_START_TEST (plain_regions_need_trust)
{
  for (gboolean trust = FALSE; trust <= TRUE; trust++) {
    g_autoptr (TestRig) rig = start (trust ? "visionevents trust-ids=true" : "visionevents");
    guint n_events = 0;

    for (guint i = 0; i < 20; i++) {
      GstBuffer *frame = test_rig_push_scene (rig, 0);

      frame = gst_buffer_make_writable (frame);
      gst_buffer_add_video_region_of_interest_meta (frame, "car", 10 * i, 9, 20, 20)->id = 5;
      g_autoptr (GstBuffer) result = test_rig_push (rig, frame);
      g_autoptr (GPtrArray) events = gst_buffer_list_ocl_vision_events (result);
      n_events += events->len;
    }

    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_equals_int (n_events, trust);
    fail_unless_equals_int (test_count_text (complaints, "no tracker"), !trust);
  }
}
GST_END_TEST

GST_START_TEST (wrong_settings_are_errors_at_first_and_warnings_later)
{
  static const gchar *const wrong[][2] = {
    { "zones=\"a:1,1 2,x\"", "2,>>>x" },
    { "snapshot-location=a%s.jpg", "a>>>%s.jpg" },
    { "snapshot-location={name}.jpg", ">>>{name}" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (wrong); i++) {
    g_autoptr (TestRig) rig = test_rig_new ("visionevents %s", wrong[i][0]);

    fail_if (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_says (complaints, wrong[i][1]);
  }

  g_autoptr (TestRig) rig = start ("visionevents name=events " GATE);
  expect (rig, (Shot){ 1, 20 }, "appear");
  set_property (rig, "lines", "gate:1,1");
  set_property (rig, "zones", "far:1000,0 2000,0 2000,50");

  g_autoptr (GPtrArray) events = get_events (rig, (Shot){ 1, 200 });
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (events->len, 1);
  fail_unless_says (complaints, "warning: lines is wrong at character 9");
  fail_unless_says (complaints, "warning: \"far\" lies outside");
  set_property (rig, "zones", "all:0,0 100%,0 100%,100% 0,100%");
  expect (rig, (Shot){ 1, 200 }, "enter");
}
GST_END_TEST

GST_START_TEST (places_follow_the_frame_or_go)
{
  static const struct
  {
    const gchar *elements;
    guint width;
    gboolean is_kept;
    gfloat points[4];
  } cases[] = {
    { "videoscale add-borders=false ! capsfilter caps=video/x-raw,width=160,height=240", 160, TRUE,
        { 50, 10, 50, 200 } },
    { "videoflip video-direction=horiz", WIDTH, GST_CHECK_VERSION (1, 28, 0),
        { 220, 200, 220, 10 } },
    { "videocrop left=40", WIDTH - 40, GST_CHECK_VERSION (1, 28, 0), { 60, 10, 60, 200 } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *description =
        g_strconcat ("visionevents lines=\"gate:100,10 100,200\" ! ", cases[i].elements, NULL);
    g_autoptr (TestRig) rig = start (description);

    expect (rig, (Shot){ 1, 20 }, "appear");
    g_autoptr (GstBuffer) buffer = push (rig, (Shot){ 1, 200 });
    g_autoptr (GPtrArray) places =
        gst_buffer_list_ocl_vision_places (buffer, cases[i].width, HEIGHT);
    g_autoptr (GPtrArray) events = gst_buffer_list_ocl_vision_events (buffer);

    fail_unless_equals_int (events->len, 1);
    fail_unless_equals_int (places->len, cases[i].is_kept);
    for (guint j = 0, n_values; j < 4 * places->len; j++) {
      const GstOclVisionPlace *gate = places->pdata[0];

      fail_unless (gate->is_line && gate->left == 1 && gate->right == 0);
      fail_unless_near (
          gst_ocl_vision_place_get_points (gate, &n_values)[j], cases[i].points[j], 0.01);
    }
  }
}
GST_END_TEST

GST_START_TEST (metas_are_serialised)
{
#if GST_CHECK_VERSION(1, 24, 0)
  g_autoptr (TestRig) rig = start ("visionevents " YARD);
  g_autoptr (GstBuffer) received = gst_buffer_new ();
  gpointer state = NULL;

  expect (rig, (Shot){ 1, 200, 0.5f }, "appear enter");
  g_autoptr (GstBuffer) sent = push (rig, (Shot){ 0 });
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (sent, &state)) != NULL;) {
    g_autoptr (GByteArray) bytes = g_byte_array_new ();
    guint32 used;

    if (gst_meta_serialize_simple (meta, bytes))
      fail_unless (gst_meta_deserialize (received, bytes->data, bytes->len, &used) != NULL);
  }

  g_autoptr (GstStructure) before = gst_structure_new_empty ("results");
  g_autoptr (GstStructure) after = gst_structure_new_empty ("results");
  g_autoptr (GPtrArray) places = gst_buffer_list_ocl_vision_places (received, WIDTH, HEIGHT);
  gst_ocl_vision_describe_results (sent, WIDTH, HEIGHT, before);
  gst_ocl_vision_describe_results (received, WIDTH, HEIGHT, after);
  fail_unless (gst_structure_has_field (after, "events") && gst_structure_is_equal (before, after));
  fail_unless (places->len == 1 && ((GstOclVisionPlace *) places->pdata[0])->entered == 1);
#else
  test_skip ("metas are serialised from GStreamer 1.24 on");
#endif
}
GST_END_TEST

/* Ends the visit, and returns the file that its `leave` names, or NULL. */
static gchar *
get_snapshot (TestRig *rig)
{
  g_autoptr (GPtrArray) events = get_events (rig, (Shot){ 0 });

  fail_unless_equals_int (events->len, 1);
  return g_strdup (((GstOclVisionEvent *) events->pdata[0])->snapshot);
}

static void
visit (TestRig *rig, Shot shot)
{
  g_ptr_array_unref (get_events (rig, shot));
}

/* Also removes the file. */
static guint32
read_middle_color (const gchar *path, GstVideoInfo *info)
{
  g_autofree gchar *description = g_strdup_printf (
      "filesrc location=\"%s\" ! jpegdec ! videoconvert ! capsfilter caps=video/x-raw,format=RGB",
      path);
  GstHarness *harness = gst_harness_new_parse (description);

  gst_harness_play (harness);
  g_autoptr (GstBuffer) picture = gst_harness_pull (harness);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  fail_unless (gst_video_info_from_caps (info, caps));
  g_autofree guint32 *colors = test_frame_get_colors (info, picture);

  gst_harness_teardown (harness);
  g_unlink (path);
  return colors[info->height / 2 * info->width + info->width / 2];
}

static TestRig *
start_with_snapshots (const gchar *folder, const gchar *pattern)
{
  g_autofree gchar *description =
      g_strdup_printf ("visionevents snapshot-location=\"%s/%s\"", folder, pattern);

  return start (description);
}

GST_START_TEST (the_best_picture_is_kept_in_every_format)
{
  g_autofree gchar *folder = g_dir_make_tmp ("snapshots-XXXXXX", NULL);
  g_autoptr (TestRig) rig = start_with_snapshots (folder, "%03d.jpg");

  for (guint i = 0; i < TEST_N_VIDEO_FORMATS; i++) {
    GstVideoInfo info;

    test_rig_set_format (rig, test_video_formats[i], 161, 141);
    visit (rig, (Shot){ 1, 0, 0.95f, .color = 0x2020c0 });
    visit (rig, (Shot){ 1, 61, 0.9f, .color = 0xc04020 });
    visit (rig, (Shot){ 1, 81, 0.6f, .color = 0x20c020 });

    g_autofree gchar *path = get_snapshot (rig);
    fail_unless (g_str_has_suffix (path, "/001.jpg"));
    const guint32 color = read_middle_color (path, &info);
    fail_unless (info.width == 64 && info.height == 112);
    fail_unless (GST_VIDEO_INFO_IS_GRAY (&rig->info) || test_color_distance (color, 0xc04020) < 8,
        "%s gives %06x", GST_VIDEO_INFO_NAME (&rig->info), color);
  }
  fail_unless (g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (labels_are_no_syntax_and_no_file_is_replaced)
{
  static const gchar *const cases[][2] = {
    { "../../%s%n{id}", "_______s_n_id_%.jpg" },
    { "-rf \xff"
      "é",
        "_rf__é%.jpg" },
    { "cat", "cat%.jpg" },
    { "cat", "cat%-2.jpg" },
    { "cat", "cat%-3.jpg" },
  };
  g_autofree gchar *folder = g_dir_make_tmp ("snapshots-XXXXXX", NULL);
  g_autoptr (TestRig) rig = start_with_snapshots (folder, "{type}%%.jpg");
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *expected = g_build_filename (folder, cases[i][1], NULL);

    visit (rig, (Shot){ 1, 50, .label = cases[i][0] });
    g_ptr_array_add (paths, get_snapshot (rig));
    fail_unless_equals_string (paths->pdata[i], expected);
  }
  for (guint i = 0; i < paths->len; i++)
    fail_unless (g_unlink (paths->pdata[i]) == 0);
  fail_unless (g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (a_live_stream_names_a_snapshot_once_it_is_written)
{
  g_autofree gchar *folder = g_dir_make_tmp ("snapshots-XXXXXX", NULL);
  g_autoptr (TestRig) rig = start_with_snapshots (folder, "{id}.jpg");
  g_autofree gchar *path = NULL;
  GstVideoInfo info;

  gst_harness_set_live (rig->harness, TRUE);
  visit (rig, (Shot){ 1, 50, .color = 0xc04020 });
  for (guint i = 0; path == NULL && i < 10000; i++) {
    g_autoptr (GPtrArray) events = get_events (rig, (Shot){ 0 });

    if (events->len > 0)
      path = g_strdup (((GstOclVisionEvent *) events->pdata[0])->snapshot);
    else
      g_usleep (2000);
  }
  fail_unless (path != NULL && test_color_distance (read_middle_color (path, &info), 0xc04020) < 8);
  fail_unless (g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (a_full_disk_warns_once_and_loses_no_event)
{
  g_autofree gchar *folder = g_dir_make_tmp ("snapshots-XXXXXX", NULL);
  g_autoptr (TestRig) rig = start_with_snapshots (folder, "{id}.jpg");
  struct rlimit usual;

  signal (SIGXFSZ, SIG_IGN);
  getrlimit (RLIMIT_FSIZE, &usual);
  for (gint id = 1; id <= 4; id++) {
    const gboolean is_full = id < 4;

    visit (rig, (Shot){ id, 50 });
    /* The limit also holds for the test's own files, so nothing is asserted meanwhile. */
    GstBuffer *empty = test_frame_new_plain (&rig->info, 0);
    setrlimit (RLIMIT_FSIZE, &(struct rlimit){ is_full ? 100 : usual.rlim_cur, usual.rlim_max });
    g_autoptr (GstBuffer) result = test_rig_push (rig, empty);
    setrlimit (RLIMIT_FSIZE, &usual);

    g_autoptr (GPtrArray) events = gst_buffer_list_ocl_vision_events (result);
    fail_unless_equals_int (events->len, 1);
    const gchar *path = ((GstOclVisionEvent *) events->pdata[0])->snapshot;
    fail_unless (is_full ? path == NULL : g_unlink (path) == 0);
  }

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "\n"), 1);
  fail_unless_says (complaints, "warning: The snapshot");
  fail_unless (g_rmdir (folder) == 0);
}
GST_END_TEST

GST_START_TEST (memory_is_flat)
{
  g_autoptr (TestRig) rig = start ("visionevents " GATE " " YARD);
  gsize used = 0;

  test_rig_set_format (rig, GST_VIDEO_FORMAT_GRAY8, 64, 64);
  gst_bus_set_flushing (rig->bus, TRUE);
  for (gint i = 0; i < 4000; i++) {
    if (i == 1000)
      used = mallinfo2 ().uordblks;
    visit (rig, (Shot){ 1 + i / 2, i % 2 * 33 });
  }
  fail_unless (mallinfo2 ().uordblks < used + 20000);
}
GST_END_TEST

TEST_GST_MAIN (visionevents, json_tells_a_visit_to_its_end, each_object_appears_and_leaves_once,
    motion_beside_a_track_does_not_count, an_object_that_is_cropped_away_has_not_left,
    plain_regions_need_trust, wrong_settings_are_errors_at_first_and_warnings_later,
    places_follow_the_frame_or_go, metas_are_serialised, the_best_picture_is_kept_in_every_format,
    labels_are_no_syntax_and_no_file_is_replaced, a_live_stream_names_a_snapshot_once_it_is_written,
    a_full_disk_warns_once_and_loses_no_event, memory_is_flat)
