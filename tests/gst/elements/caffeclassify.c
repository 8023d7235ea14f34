/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* caffeclassify on a generated model that names colours. */
#include "tests/support/models.h"
#include "tests/support/rig.h"

#define WIDTH 64
#define HEIGHT 16
#define STRIPE_WIDTH 16

static const gchar *const colours[TEST_MODEL_CLASSES] = { "red", "green", "blue", "dark" };

typedef struct
{
  gchar *folder;
  TestRig *rig;
  GstElement *element;
  guint frame;
} Fixture;

static void
fixture_clear (Fixture *fixture)
{
  g_autofree gchar *unexpected = test_rig_take_complaints (fixture->rig);

  fail_unless_equals_string (unexpected, "");
  gst_object_unref (fixture->element);
  test_rig_free (fixture->rig);
  test_folder_remove (fixture->folder);
  g_free (fixture->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, fixture_clear)

static Fixture
prepare (const gchar *properties)
{
  Fixture fixture = { test_folder_new () };

  test_model_write (fixture.folder, 8);
  fixture.rig =
      test_rig_new ("caffeclassify name=namer model-file=\"%s\" %s", fixture.folder, properties);
  fixture.element = gst_bin_get_by_name (GST_BIN (fixture.rig->bin), "namer");
  return fixture;
}

static gboolean
try_start (Fixture *fixture)
{
  return test_rig_start (fixture->rig, GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
}

static Fixture
start (const gchar *properties)
{
  Fixture fixture = prepare (properties);

  fail_unless (try_start (&fixture));
  return fixture;
}

static void
expect_complaint (Fixture *fixture, const gchar *start_text, const gchar *part)
{
  g_autofree gchar *text = test_rig_take_complaints (fixture->rig);

  fail_unless (g_str_has_prefix (text, start_text), "%s", text);
  fail_unless_says (text, part);
  fail_unless_equals_int (test_count_text (text, start_text), 1);
}

/* Upright stripes, each the colour with the initial that @stripes has for it. */
static GstBuffer *
new_frame (Fixture *fixture, const gchar *stripes)
{
  guint8 pixels[HEIGHT][WIDTH][3];

  for (guint y = 0; y < HEIGHT; y++) {
    for (guint x = 0; x < WIDTH; x++) {
      for (guint c = 0; c < 3; c++)
        pixels[y][x][c] = stripes[x / STRIPE_WIDTH] == colours[c][0] ? 255 : 0;
    }
  }

  GstBuffer *buffer = gst_buffer_new_memdup (pixels, sizeof (pixels));

  GST_BUFFER_PTS (buffer) = fixture->frame++ * TEST_SCENE_INTERVAL;
  return buffer;
}

static void
add_region (GstBuffer *buffer, const gchar *type, gint id, gint x, gint width)
{
  gst_buffer_add_video_region_of_interest_meta (buffer, type, x, 2, width, HEIGHT - 4)->id = id;
}

/* Pushes @input, and describes each class meta of the output as "[id:]label@age". */
static gchar *
describe_push (Fixture *fixture, GstBuffer *input)
{
  g_autoptr (GstBuffer) output = test_rig_push (fixture->rig, input);
  GString *text = g_string_new (NULL);
  gpointer state = NULL;

  fail_unless (output != NULL);
  for (GstMeta *any; (any = gst_buffer_iterate_meta_filtered (
                          output, &state, GST_OCL_VISION_CLASS_META_API_TYPE)) != NULL;) {
    const GstOclVisionClassMeta *meta = (GstOclVisionClassMeta *) any;
    const gchar *label = NULL;

    gst_ocl_vision_class_meta_get_class (meta, 0, NULL, &label, NULL);
    if (meta->has_region)
      g_string_append_printf (text, "%d:", meta->region_id);
    g_string_append_printf (text, "%s@%u ", label != NULL ? label : "", meta->age);
    fail_unless_equals_uint64 (
        meta->source_pts, GST_BUFFER_PTS (output) - meta->age * TEST_SCENE_INTERVAL);
  }
  return g_strchomp (g_string_free (text, FALSE));
}

#define expect_push(fixture, input, expected) \
  G_STMT_START \
  { \
    g_autofree gchar *found = describe_push ((fixture), (input)); \
    fail_unless_equals_string (found, (expected)); \
  } \
  G_STMT_END

#define expect_frame(fixture, stripes, expected) \
  expect_push ((fixture), new_frame ((fixture), (stripes)), (expected))

/* Pushes frames until a result that begins with @expected comes, and checks that it is not fresh.
 */
static void
await_result (Fixture *fixture, const gchar *stripes, const gchar *expected)
{
  for (gint64 end = g_get_monotonic_time () + 60 * G_TIME_SPAN_SECOND;; g_usleep (1000)) {
    g_autofree gchar *found = describe_push (fixture, new_frame (fixture, stripes));

    fail_if (g_str_has_suffix (found, "@0"));
    if (g_str_has_prefix (found, expected))
      return;
    fail_unless (g_get_monotonic_time () < end, "no %s came, only %s", expected, found);
  }
}

GST_START_TEST (frames_of_every_format_are_named)
{
  g_autoptr (GstElement) probe = gst_element_factory_make ("caffeclassify", NULL);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (probe, "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad);
  const GValue *formats = gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");
  g_auto (Fixture) fixture = start ("");
  GstVideoInfo rgb = fixture.rig->info;

  fail_unless (gst_value_list_get_size (formats) >= 20);
  for (guint i = 0; i < gst_value_list_get_size (formats); i++) {
    const gchar *name = g_value_get_string (gst_value_list_get_value (formats, i));

    test_rig_set_format (fixture.rig, gst_video_format_from_string (name), 37, 11);

    g_autoptr (GstBuffer) picture = new_frame (&fixture, i % 2 ? "rrrg" : "bbbr");
    GstBuffer *input = gst_buffer_new_allocate (NULL, fixture.rig->info.size, NULL);
    GstVideoConverter *converter = gst_video_converter_new (&rgb, &fixture.rig->info, NULL);
    GstVideoFrame from, to;

    fail_unless (gst_video_frame_map (&from, &rgb, picture, GST_MAP_READ));
    fail_unless (gst_video_frame_map (&to, &fixture.rig->info, input, GST_MAP_WRITE));
    gst_video_converter_frame (converter, &from, &to);
    gst_video_frame_unmap (&from);
    gst_video_frame_unmap (&to);
    gst_video_converter_free (converter);
    GST_BUFFER_PTS (input) = GST_BUFFER_PTS (picture);
    expect_push (&fixture, input,
        g_str_equal (name, "GRAY8") ? "dark@0"
            : i % 2                 ? "red@0"
                                    : "blue@0");
  }
}
GST_END_TEST;

static void
expect_report (Fixture *fixture, guint n_classes, gsize tensor_size)
{
  g_autoptr (GstBuffer) output = test_rig_push (fixture->rig, new_frame (fixture, "gggb"));
  const GstOclVisionClassMeta *meta = gst_buffer_get_ocl_vision_class_meta (output);
  guint index = 0;
  gfloat score = 0;

  fail_unless_equals_int (gst_ocl_vision_class_meta_get_n_classes (meta), n_classes);
  fail_unless_equals_string (g_quark_to_string (meta->classifier), "namer");
  fail_unless (gst_ocl_vision_class_meta_get_class (meta, 0, &index, NULL, &score));
  /* The softmax of 0, 6, 2 and 4. */
  fail_unless (index == 1 && G_APPROX_VALUE (score, 0.864955f, 1e-4f), "%u: %f", index, score);
  fail_unless_equals_int (meta->tensor != NULL ? g_bytes_get_size (meta->tensor) : 0, tensor_size);
  if (meta->tensor != NULL)
    fail_unless (((const gfloat *) g_bytes_get_data (meta->tensor, NULL))[index] == score);
}

GST_START_TEST (what_is_reported_changes_while_playing)
{
  g_auto (Fixture) fixture = start ("");

  expect_report (&fixture, TEST_MODEL_CLASSES, 0);
  guint64 allocations = test_get_stat (fixture.rig->bin, "namer", "allocations");

  g_object_set (fixture.element, "top-k", 3, "attach-tensor", TRUE, NULL);
  expect_report (&fixture, 3, TEST_MODEL_CLASSES * sizeof (gfloat));
  g_object_set (fixture.element, "threshold", 0.1, "attach-tensor", FALSE, NULL);
  expect_report (&fixture, 2, 0);
  g_object_set (fixture.element, "threshold", 0.9, NULL);
  expect_frame (&fixture, "gggb", "@0");
  fail_unless_equals_uint64 (test_get_stat (fixture.rig->bin, "namer", "allocations"), allocations);
}
GST_END_TEST;

/* A property that had no key of the same name and values would make the start fail. */
GST_START_TEST (every_property_is_a_setting_and_wins_over_model_ini)
{
  g_auto (Fixture) fixture = prepare ("");
  guint count = 0;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (fixture.element), &count);

  test_model_write_file (fixture.folder, "model.ini",
      "[model]\nweights-file=weights.caffemodel\nlabels-file=labels.txt\nscale=1/255\n"
      "channel-order=rgb\ninference-region=roi\n",
      -1);
  for (guint i = 0; i < count; i++) {
    if (specs[i]->owner_type == G_OBJECT_TYPE (fixture.element) &&
        !g_str_equal (specs[i]->name, "model-file"))
      g_object_set_property (
          G_OBJECT (fixture.element), specs[i]->name, g_param_spec_get_default_value (specs[i]));
  }
  fail_unless (try_start (&fixture));
  expect_frame (&fixture, "rrrr", "blue@0");
}
GST_END_TEST;

GST_START_TEST (crop_meta_and_resize_mode_choose_the_pixels)
{
  g_auto (Fixture) fixture = start ("resize-mode=crop");
  GstBuffer *cropped = new_frame (&fixture, "rggb");
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (cropped);

  crop->x = 3 * STRIPE_WIDTH;
  crop->width = STRIPE_WIDTH;
  crop->height = HEIGHT;
  expect_push (&fixture, cropped, "blue@0");
  expect_frame (&fixture, "rggr", "green@0");

  gst_util_set_object_arg (G_OBJECT (fixture.element), "resize-mode", "letterbox");
  g_signal_emit_by_name (fixture.element, "reload");
  expect_frame (&fixture, "gggg", "dark@0");
}
GST_END_TEST;

GST_START_TEST (results_age_between_intervals_and_end_at_a_seek)
{
  g_auto (Fixture) fixture = start ("inference-interval=3");

  expect_frame (&fixture, "rrrr", "red@0");
  expect_frame (&fixture, "gggg", "red@1");
  expect_frame (&fixture, "gggg", "red@2");
  expect_frame (&fixture, "gggg", "green@0");
  test_rig_flush (fixture.rig);
  expect_frame (&fixture, "bbbb", "blue@0");
  expect_frame (&fixture, "rrrr", "blue@1");
  fail_unless_equals_uint64 (test_get_stat (fixture.rig->bin, "namer", "inferences"), 3);
  fail_unless_equals_uint64 (test_get_stat (fixture.rig->bin, "namer", "uploads"), 3);
}
GST_END_TEST;

static GstBuffer *
new_frame_with_regions (Fixture *fixture, const gchar *stripes)
{
  GstBuffer *buffer = new_frame (fixture, stripes);

  add_region (buffer, "face", 1, -5, 20);
  add_region (buffer, "car", 2, 18, 10);
  add_region (buffer, "face", 3, 33, 1);
  add_region (buffer, "face", 4, WIDTH, 10);
  add_region (buffer, "face", 5, 20, 0);
  add_region (buffer, "dog", 6, 50, G_MAXINT);
  return buffer;
}

GST_START_TEST (regions_are_clipped_filtered_and_batched)
{
  g_auto (Fixture) fixture = start ("inference-region=roi batch-size=3");

  expect_frame (&fixture, "rgbd", "");
  expect_push (
      &fixture, new_frame_with_regions (&fixture, "rgbd"), "1:red@0 2:green@0 3:blue@0 6:dark@0");
  g_object_set (fixture.element, "roi-type", "dog, car", NULL);
  expect_push (&fixture, new_frame_with_regions (&fixture, "rbbg"), "2:blue@0 6:green@0");
  gst_util_set_object_arg (G_OBJECT (fixture.element), "inference-region", "frame");
  expect_push (&fixture, new_frame_with_regions (&fixture, "rrrg"), "red@0");
}
GST_END_TEST;

GST_START_TEST (a_list_of_no_types_matches_no_region)
{
  g_auto (Fixture) fixture = start ("inference-region=roi roi-type=\",\"");

  expect_push (&fixture, new_frame_with_regions (&fixture, "rgbd"), "");
  g_object_set (fixture.element, "roi-type", "dog", NULL);
  expect_push (&fixture, new_frame_with_regions (&fixture, "rgbd"), "6:dark@0");
}
GST_END_TEST;

/* This scale takes a bright pixel past the largest float. The softmax makes NaN of that. */
GST_START_TEST (a_score_that_is_not_finite_is_an_error)
{
  static const gchar *const cases[] = { "scale=3e38",
    "scale=3e38 output-name=colour softmax=off labels-file=\"\"" };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Fixture) fixture = start (cases[i]);

    gst_buffer_unref (test_rig_push (fixture.rig, new_frame (&fixture, "dddd")));
    fail_unless (test_rig_push (fixture.rig, new_frame (&fixture, "rrrr")) == NULL);
    expect_complaint (&fixture, "error: ", "is not finite");
  }
}
GST_END_TEST;

GST_START_TEST (properties_read_back_as_they_were_set)
{
  g_auto (Fixture) fixture =
      prepare ("scale=1/255 labels-file=a.txt top-k=3 threshold=0.25 softmax=off no-block=true");
  g_autofree gchar *scale = NULL, *labels = NULL, *mean = NULL;
  guint top_k, interval;
  gint softmax;
  gfloat threshold;
  gboolean no_block;

  g_object_get (fixture.element, "scale", &scale, "labels-file", &labels, "mean", &mean, "top-k",
      &top_k, "inference-interval", &interval, "softmax", &softmax, "threshold", &threshold,
      "no-block", &no_block, NULL);
  fail_unless_equals_string (scale, "1/255");
  fail_unless_equals_string (labels, "a.txt");
  fail_unless (mean == NULL && top_k == 3 && interval == 1);
  fail_unless (softmax == 2 && threshold == 0.25f && no_block);
}
GST_END_TEST;

GST_START_TEST (a_region_keeps_its_class_between_intervals)
{
  static const gchar *const expected[] = { "7:red@0", "7:red@1 8:blue@0", "7:red@2 8:blue@1",
    "7:green@0 8:blue@0" };
  g_auto (Fixture) fixture = start ("inference-region=roi inference-interval=3");

  for (guint i = 0; i < G_N_ELEMENTS (expected); i++) {
    GstBuffer *buffer = new_frame (&fixture, "rgbd");

    add_region (buffer, "motion", 7, 6 * (gint) i, 10);
    if (i > 0)
      add_region (buffer, "motion", 8, 34, 10);
    expect_push (&fixture, buffer, expected[i]);
  }
}
GST_END_TEST;

GST_START_TEST (no_block_attaches_the_newest_finished_result)
{
  g_auto (Fixture) fixture = start ("no-block=true");

  expect_frame (&fixture, "rrrr", "");
  await_result (&fixture, "rrrr", "red@");
  await_result (&fixture, "gggg", "green@");
  fail_unless (gst_base_transform_is_qos_enabled (GST_BASE_TRANSFORM (fixture.element)));

  /* The job that is under way belongs to the time before the seek. */
  test_rig_flush (fixture.rig);
  g_usleep (20000);
  expect_frame (&fixture, "bbbb", "");
  await_result (&fixture, "bbbb", "blue@");

  g_object_set (fixture.element, "channel-order", 1, NULL);
  g_signal_emit_by_name (fixture.element, "reload");
  await_result (&fixture, "bbbb", "red@");

  g_object_set (fixture.element, "no-block", FALSE, NULL);
  expect_frame (&fixture, "gggg", "green@0");
  fail_unless (gst_base_transform_is_qos_enabled (GST_BASE_TRANSFORM (fixture.element)));
}
GST_END_TEST;

GST_START_TEST (no_block_drops_no_late_frame)
{
  for (guint no_block = 0; no_block < 2; no_block++) {
    g_auto (Fixture) fixture = start (no_block ? "no-block=true" : "");
    GstHarness *harness = fixture.rig->harness;

    gst_harness_push (harness, new_frame (&fixture, "rrrr"));
    gst_harness_push_upstream_event (
        harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, GST_SECOND));
    gst_harness_push (harness, new_frame (&fixture, "rrrr"));
    fail_unless_equals_uint64 (test_get_stat (fixture.rig->bin, "namer", "dropped"), !no_block);
  }
}
GST_END_TEST;

GST_START_TEST (reload_applies_changes_together_or_not_at_all)
{
  g_auto (Fixture) fixture = start ("inference-interval=10");
  g_autofree gchar *labels = g_build_filename (fixture.folder, "german.txt", NULL);

  test_model_write_file (fixture.folder, "german.txt", "rot\ngr\303\274n\nblau\ndunkel\n", -1);
  gst_util_set_object_arg (G_OBJECT (fixture.element), "channel-order", "bgr");
  g_object_set (fixture.element, "labels-file", labels, NULL);
  expect_frame (&fixture, "rrrr", "red@0");
  g_signal_emit_by_name (fixture.element, "reload");
  expect_frame (&fixture, "rrrr", "blau@0");

  test_model_write_file (fixture.folder, "weights.caffemodel", "<!DOCTYPE html><html>", -1);
  g_object_set (fixture.element, "labels-file", NULL, NULL);
  g_signal_emit_by_name (fixture.element, "reload");
  expect_complaint (&fixture, "warning: The old model stays", "weights.caffemodel");
  expect_frame (&fixture, "rrrr", "blau@1");

  /* The same paths, with weights that turn the ranking over. */
  test_model_write (fixture.folder, -8);
  g_signal_emit_by_name (fixture.element, "reload");
  expect_frame (&fixture, "rrgg", "red@0");
}
GST_END_TEST;

GST_START_TEST (changed_files_wait_for_a_reload)
{
  g_auto (Fixture) fixture = start ("no-block=true");

  test_model_write_file (fixture.folder, "weights.caffemodel", "<!DOCTYPE html><html>", -1);
  test_model_write_file (fixture.folder, "labels.txt", "one\ntwo\nthree\nfour\n", -1);
  g_object_set (fixture.element, "no-block", FALSE, NULL);
  expect_frame (&fixture, "rrrr", "red@0");

  /* A reload takes the files as they are then, not as they are at the next frame. */
  test_model_write (fixture.folder, -8);
  g_signal_emit_by_name (fixture.element, "reload");
  test_model_write_file (fixture.folder, "weights.caffemodel", "", -1);
  expect_frame (&fixture, "rrgg", "blue@0");
}
GST_END_TEST;

static gpointer
reload_often (gpointer element)
{
  for (guint i = 0; i < 10; i++) {
    g_object_set (element, "top-k", 1 + i % 3, "no-block", i % 4 == 1, NULL);
    g_signal_emit_by_name (element, "reload");
  }
  return NULL;
}

GST_START_TEST (reload_is_safe_beside_frames_and_a_stop)
{
  g_auto (Fixture) fixture = start ("");
  GThread *thread = g_thread_new ("reload", reload_often, fixture.element);

  for (guint i = 0; i < 40; i++) {
    g_autofree gchar *found = describe_push (&fixture, new_frame (&fixture, "gggg"));

    fail_unless (found[0] == '\0' || g_str_has_prefix (found, "green@"), "%s", found);
  }
  g_thread_join (thread);
  thread = g_thread_new ("reload", reload_often, fixture.element);
  g_usleep (2000);
  gst_element_set_state (fixture.element, GST_STATE_READY);
  g_thread_join (thread);
}
GST_END_TEST;

GST_START_TEST (the_model_is_ready_before_caps_with_progress)
{
  g_auto (Fixture) fixture = prepare ("");
  g_autoptr (GString) types = g_string_new (NULL);

  fail_if (gst_element_set_state (fixture.rig->bin, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE);
  for (GstMessage *message;
       (message = gst_bus_pop_filtered (fixture.rig->bus, GST_MESSAGE_PROGRESS)) != NULL;) {
    GstProgressType type;

    gst_message_parse_progress (message, &type, NULL, NULL);
    if (type != GST_PROGRESS_TYPE_CONTINUE)
      g_string_append_printf (types, "%d", type);
    gst_message_unref (message);
  }
  fail_unless_equals_string (types->str, "02"); /* START, COMPLETE */

  fail_unless (try_start (&fixture));
  expect_frame (&fixture, "rrrr", "red@0");
  fail_unless (gst_bus_pop_filtered (fixture.rig->bus, GST_MESSAGE_PROGRESS) == NULL);
}
GST_END_TEST;

GST_START_TEST (a_bad_model_is_one_error_that_names_the_cause)
{
  static const gchar *const cases[][2] = {
    { "model-file=\"\"", "Set model-file" },
    { "model-file=/no/such/net.onnx", "/no/such/net.onnx" },
    { "weights-file=/no/such/100%s", "/no/such/100%s" },
    { "mean=1,2", "mean cannot be" },
    { "output-name=fc9", "fc9" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (Fixture) fixture = prepare (cases[i][0]);

    fail_if (try_start (&fixture));
    expect_complaint (&fixture, "error: ", cases[i][1]);
  }
}
GST_END_TEST;

GST_START_TEST (passthrough_lasts_until_a_good_reload)
{
  g_auto (Fixture) fixture = start ("on-error=passthrough weights-file=/no/such/file");

  expect_frame (&fixture, "rrrr", "");
  expect_complaint (&fixture, "warning: ", "/no/such/file");
  g_object_set (fixture.element, "weights-file", NULL, NULL);
  g_signal_emit_by_name (fixture.element, "reload");
  expect_frame (&fixture, "rrrr", "red@0");
}
GST_END_TEST;

GST_START_TEST (missing_preprocessing_is_one_warning)
{
  g_auto (Fixture) fixture = prepare ("");

  test_model_write_file (fixture.folder, "model.ini", "[model]\n", -1);
  fail_unless (try_start (&fixture));
  expect_frame (&fixture, "rrrr", "2@0");
  expect_complaint (&fixture, "warning: ", "Set preprocess");
}
GST_END_TEST;

TEST_GST_MAIN (caffeclassify, frames_of_every_format_are_named,
    what_is_reported_changes_while_playing, every_property_is_a_setting_and_wins_over_model_ini,
    crop_meta_and_resize_mode_choose_the_pixels, results_age_between_intervals_and_end_at_a_seek,
    regions_are_clipped_filtered_and_batched, a_region_keeps_its_class_between_intervals,
    a_list_of_no_types_matches_no_region, a_score_that_is_not_finite_is_an_error,
    properties_read_back_as_they_were_set, no_block_attaches_the_newest_finished_result,
    no_block_drops_no_late_frame, reload_applies_changes_together_or_not_at_all,
    changed_files_wait_for_a_reload, reload_is_safe_beside_frames_and_a_stop,
    the_model_is_ready_before_caps_with_progress, a_bad_model_is_one_error_that_names_the_cause,
    passthrough_lasts_until_a_good_reload, missing_preprocessing_is_one_warning)
