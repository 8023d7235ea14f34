/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many streams in one process. */
#include "tests/support/chain.h"

#define N_STREAMS 8
#define N_FRAMES 5

static gpointer
run_stream (gpointer data)
{
  g_autoptr (GPtrArray) expected = data;
  g_autoptr (TestRig) rig = test_chain_start ("", "");

  test_chain_check (rig, expected);
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_string (complaints, "");
  return NULL;
}

/* Streams that start and stop, fail to start, and fail on the way. */
static gpointer
disturb (gpointer unused)
{
  for (guint i = 0; i < 3; i++) {
    g_autoptr (TestRig) no_model = test_rig_new ("caffeclassify model-file=/no/such/model");
    g_autoptr (TestRig) no_pixels = test_chain_start ("", "");

    fail_if (test_rig_start (no_model, GST_VIDEO_FORMAT_I420, 16, 16));
    test_rig_get_status (no_pixels, 0);
    fail_unless (test_rig_push (no_pixels, gst_buffer_new ()) == NULL);
    fail_unless_equals_int (no_pixels->flow, GST_FLOW_ERROR);
  }
  return NULL;
}

GST_START_TEST (eight_streams_give_the_results_of_one_while_others_fail)
{
  GPtrArray *expected[N_STREAMS + 1] = { NULL };
  GThread *threads[N_STREAMS + 1];

  /* Each sees other pictures, so that one stream's data would show in another. */
  for (guint i = 0; i < N_STREAMS; i++)
    expected[i] = test_chain_run_alone_from (i * N_FRAMES, N_FRAMES);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("stream", i < N_STREAMS ? run_stream : disturb, expected[i]);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}
GST_END_TEST

GST_START_TEST (a_worker_shares_the_upload_of_the_element_before)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);
  g_autoptr (TestRig) rig = test_chain_start ("", "no-block=true");

  /* The frame that it works on must not be overwritten by those that follow. */
  for (guint i = 0, checked = 0; checked < 20; i++) {
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, i % N_FRAMES);
    const GstOclVisionClassMeta *meta = gst_buffer_get_ocl_vision_class_meta (out);

    if (meta == NULL)
      continue;
    GstBuffer *source = expected->pdata[meta->source_pts / TEST_SCENE_INTERVAL];
    fail_unless (test_chain_get_class_error (out, source) < 1e-4);
    checked++;
  }
  fail_unless_equals_int (test_get_stat (rig->bin, "classify", "uploads"), 0);
}
GST_END_TEST

static guint64
get_own_bytes (TestRig *rig)
{
  return test_get_stat (rig->bin, "flow", "own-bytes") +
      test_get_stat (rig->bin, "detect", "own-bytes") +
      test_get_stat (rig->bin, "classify", "own-bytes");
}

GST_START_TEST (a_second_stream_adds_no_weights_and_outlives_the_first)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);
  TestRig *one = test_chain_start ("", "");

  test_chain_check (one, expected);
  guint64 weights = test_get_stat (one->bin, "flow", "bytes-in-use") - get_own_bytes (one);
  fail_unless (weights > 0);

  g_autoptr (TestRig) two = test_chain_start ("", "");
  test_chain_check (two, expected);
  fail_unless_equals_uint64 (test_get_stat (one->bin, "flow", "bytes-in-use"),
      weights + get_own_bytes (one) + get_own_bytes (two));

  test_rig_free (one);
  fail_unless_equals_uint64 (
      test_get_stat (two->bin, "flow", "bytes-in-use"), weights + get_own_bytes (two));
  test_rig_flush (two);
  test_chain_check (two, expected);
}
GST_END_TEST

typedef struct
{
  GstElement *bin;
  gint stop;
} Meddler;

static gpointer
meddle (gpointer data)
{
  Meddler *meddler = data;

  for (guint i = 0; !g_atomic_int_get (&meddler->stop); i++) {
    test_get_stat (meddler->bin, i % 2 ? "flow" : "classify", "frames");
    gst_child_proxy_set (GST_CHILD_PROXY (meddler->bin), "flow::seed", i, "flow::memory-limit",
        (guint64) (i % 2) << 30, "classify::top-k", 1 + i % 3, "detect::classes",
        i % 2 ? "red" : NULL, "detect::tiles", i % 3 ? "2x1" : NULL, NULL);
    g_usleep (2000);
  }
  return NULL;
}

GST_START_TEST (properties_and_stats_from_another_thread)
{
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  Meddler meddler = { rig->bin };
  GThread *thread = g_thread_new ("meddler", meddle, &meddler);

  test_rig_get_status (rig, 0);
  for (guint i = 1; i < 12; i++) {
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, i);

    fail_unless (test_scene_get_error (out, 1) < 0.2);
  }
  g_atomic_int_set (&meddler.stop, TRUE);
  g_thread_join (thread);
}
GST_END_TEST

static gpointer
read_and_drop (gpointer data)
{
  g_autoptr (GPtrArray) held = data;

  for (guint i = 1; i < held->len; i++) {
    GstBuffer *buffer = g_ptr_array_index (held, i);
    GstMapInfo map;

    fail_unless (test_scene_get_error (buffer, 1) < 0.2);
    fail_unless (gst_buffer_get_ocl_vision_class_meta (buffer)->tensor != NULL);
    fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
    fail_unless (map.data[0] >= 20);
    gst_buffer_unmap (buffer, &map);
  }
  return NULL;
}

GST_START_TEST (results_outlive_the_pipeline_in_any_thread)
{
  for (guint on_device = 0; on_device < 2; on_device++) {
    GPtrArray *held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
    TestRig *rig = test_chain_start (on_device ? "output=both" : "", "");
    GThread *threads[3];

    for (guint i = 0; i < 40; i++)
      g_ptr_array_add (held, test_rig_push_scene (rig, i));
    test_rig_free (rig);

    for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
      threads[i] = g_thread_new ("reader", read_and_drop, g_ptr_array_ref (held));
    for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
      g_thread_join (threads[i]);
    g_ptr_array_unref (held);
  }
}
GST_END_TEST

GST_START_TEST (held_frames_hold_no_device_memory)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  guint64 bytes = 0;

  for (guint i = 0; i < 20; i++) {
    g_ptr_array_add (held, test_rig_push_scene (rig, i));
    if (i == 2)
      bytes = test_get_stat (rig->bin, "flow", "bytes-in-use");
  }
  fail_unless_equals_uint64 (test_get_stat (rig->bin, "flow", "bytes-in-use"), bytes);
}
GST_END_TEST

TEST_GST_MAIN (streams, eight_streams_give_the_results_of_one_while_others_fail,
    a_worker_shares_the_upload_of_the_element_before,
    a_second_stream_adds_no_weights_and_outlives_the_first,
    properties_and_stats_from_another_thread, results_outlive_the_pipeline_in_any_thread,
    held_frames_hold_no_device_memory)
