/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/chain.h"

#include "tests/support/detectors.h"
#include "tests/support/models.h"

/* Long enough for a driver to build every program on a busy machine. */
#define STALL_TIME (120 * GST_SECOND)

static gchar *model_folder, *detector_folder;

static void
remove_model (void)
{
  test_folder_remove (model_folder);
  test_folder_remove (detector_folder);
}

static gpointer
write_model (gpointer unused)
{
  model_folder = test_folder_new ();
  detector_folder = test_folder_new ();
  atexit (remove_model);
  test_detector_write_colours (detector_folder);
  test_model_write_convolutional (model_folder);
  return model_folder;
}

const gchar *
test_chain_get_model (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, write_model, NULL);
}

const gchar *
test_chain_get_detector (void)
{
  test_chain_get_model ();
  return detector_folder;
}

gchar *
test_chain_new (const gchar *flow, const gchar *classify)
{
  return g_strdup_printf (
      "patchmatchflow name=flow %s ! "
      "visiondetect name=detect model-file=\"%s\" scale=1/200 %s no-block=false ! "
      "caffeclassify name=classify model-file=\"%s\" attach-tensor=true %s",
      flow, test_chain_get_detector (), classify, test_chain_get_model (), classify);
}

TestRig *
test_chain_start (const gchar *flow, const gchar *classify)
{
  g_autofree gchar *chain = test_chain_new (flow, classify);

  return test_rig_new_started (chain, GST_VIDEO_FORMAT_NV12, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
}

static gdouble
get_object_error (GstBuffer *ours, GstBuffer *expected)
{
  g_autoptr (GPtrArray) found = gst_buffer_list_ocl_vision_objects (ours);
  g_autoptr (GPtrArray) wanted = gst_buffer_list_ocl_vision_objects (expected);
  gdouble error = 0;

  fail_unless (gst_buffer_get_ocl_vision_detection_meta (ours, 0) != NULL);
  fail_unless (wanted->len > 0);
  fail_unless_equals_int (found->len, wanted->len);
  for (guint i = 0; i < found->len; i++) {
    const GstOclVisionObject *a = found->pdata[i], *b = wanted->pdata[i];

    /* On another device an edge may fall on the next pixel. */
    if (ABS (a->x - b->x) + ABS (a->y - b->y) + ABS (a->w - b->w) + ABS (a->h - b->h) > 2)
      return 1;
    error = MAX (error, test_relative_error (&a->score, &b->score, 1));
  }
  return error;
}

GPtrArray *
test_chain_run_alone (guint count)
{
  return test_chain_run_alone_from (0, count);
}

GPtrArray *
test_chain_run_alone_from (guint start, guint count)
{
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (TestRig) rig = test_chain_start ("", "");

  for (guint i = 0; i < count; i++) {
    GstBuffer *out = test_rig_push_scene (rig, start + i);

    if (out == NULL)
      fail ("%s", test_rig_take_complaints (rig));
    fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.2);
    /* A result that is a frame late would be noticed. */
    fail_unless (i == 0 || test_chain_get_class_error (out, results->pdata[i - 1]) > 1e-2);
    fail_unless (i == 0 || get_object_error (out, results->pdata[i - 1]) > 1e-4);
    g_ptr_array_add (results, out);
  }
  return results;
}

gdouble
test_chain_get_class_error (GstBuffer *ours, GstBuffer *expected)
{
  const GstOclVisionClassMeta *a = gst_buffer_get_ocl_vision_class_meta (ours);
  const GstOclVisionClassMeta *b = gst_buffer_get_ocl_vision_class_meta (expected);

  fail_unless (a != NULL && b != NULL);
  fail_unless_equals_int (g_bytes_get_size (a->tensor), g_bytes_get_size (b->tensor));
  return test_relative_error (g_bytes_get_data (a->tensor, NULL),
      g_bytes_get_data (b->tensor, NULL), g_bytes_get_size (b->tensor) / sizeof (gfloat));
}

gdouble
test_chain_get_score_error (GstBuffer *ours, GstBuffer *expected)
{
  gdouble of_classes = test_chain_get_class_error (ours, expected);
  gdouble of_objects = get_object_error (ours, expected);

  return MAX (of_classes, of_objects);
}

void
test_chain_check (TestRig *rig, GPtrArray *expected)
{
  for (guint i = 0; i < expected->len; i++) {
    guint index = (guint) (GST_BUFFER_PTS (expected->pdata[i]) / TEST_SCENE_INTERVAL);
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, index);

    if (out == NULL)
      fail ("%s", test_rig_take_complaints (rig));
    fail_unless (test_flow_is_identical (out, expected->pdata[i]), "frame %u", i);
    fail_unless (test_chain_get_score_error (out, expected->pdata[i]) < 1e-4, "frame %u", i);
  }
}

GstElement *
test_pipeline_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *description = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  GstElement *pipeline = gst_parse_launch (description, &error);
  fail_unless (error == NULL, "%s", error != NULL ? error->message : "");
  return gst_object_ref_sink (pipeline);
}

void
test_pipeline_wait_for_end (GstElement *pipeline)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), STALL_TIME, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  fail_unless (message != NULL, "the pipeline has stalled");
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  fail_unless (error == NULL, "%s", error != NULL ? error->message : "");
}
