/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the base class gives every analyser: contexts, errors, messages, latency and limits. */
#include "tests/support/chain.h"

#define WIDTH 64
#define HEIGHT 48

static GstOclVisionContext *
query_context (GstElement *bin, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (bin), name);
  g_autoptr (GstQuery) query = gst_query_new_context (GST_OCL_VISION_CONTEXT_TYPE_NAME);
  GstContext *context = NULL;

  fail_unless (gst_pad_query (element->srcpads->data, query));
  gst_query_parse_context (query, &context);
  return gst_ocl_vision_context_from_gst_context (context);
}

static guint
count_messages (GstBus *bus, GstMessageType type)
{
  guint count = 0;

  for (GstMessage *message; (message = gst_bus_pop_filtered (bus, type)) != NULL; count++)
    gst_message_unref (message);
  return count;
}

GST_START_TEST (neighbours_share_one_context)
{
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  g_autoptr (GstOclVisionContext) one = query_context (rig->bin, "flow");
  g_autoptr (GstOclVisionContext) two = query_context (rig->bin, "classify");

  fail_unless (one != NULL && one == two);
  fail_unless_equals_int (count_messages (rig->bus, GST_MESSAGE_HAVE_CONTEXT), 1);
}
GST_END_TEST

static GstBusSyncReply
give_context (GstBus *bus, GstMessage *message, gpointer context)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_NEED_CONTEXT)
    gst_element_set_context (GST_ELEMENT (message->src), context);
  return GST_BUS_PASS;
}

GST_START_TEST (the_applications_context_is_taken)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_context_new (NULL, NULL);
  g_autoptr (GstContext) offer = gst_ocl_vision_context_to_gst_context (context);

  for (guint on_request = 0; on_request < 2; on_request++) {
    g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow name=flow");

    if (on_request)
      gst_bus_set_sync_handler (rig->bus, give_context, offer, NULL);
    else
      gst_element_set_context (rig->bin, offer);
    fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));

    g_autoptr (GstOclVisionContext) taken = query_context (rig->bin, "flow");
    fail_unless (taken == context);
    fail_unless_equals_int (count_messages (rig->bus, GST_MESSAGE_HAVE_CONTEXT), 0);
  }

  g_autoptr (GstContext) empty = gst_context_new (GST_OCL_VISION_CONTEXT_TYPE_NAME, TRUE);
  fail_unless (gst_ocl_vision_context_from_gst_context (empty) == NULL);
}
GST_END_TEST

GST_START_TEST (a_missing_device_is_one_error)
{
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow name=flow device=abacus");

  fail_if (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "error: "), 1);
  fail_unless_says (complaints, "abacus");

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::device", NULL, NULL);
  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
  test_rig_get_status (rig, 0);
}
GST_END_TEST

GST_START_TEST (passthrough_warns_once_and_resumes_when_it_can)
{
  g_autoptr (TestRig) rig =
      test_rig_new ("patchmatchflow name=flow device=abacus on-error=passthrough");

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
  for (guint i = 0; i < 10; i++) {
    g_autoptr (GstBuffer) out = test_rig_push_scene (rig, i);

    fail_unless (out != NULL && gst_buffer_get_ocl_vision_flow_meta (out) == NULL);
  }
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "error: "), 0);
  fail_unless_equals_int (test_count_text (complaints, "warning: "), 1);
  fail_unless_says (complaints, "abacus");
  fail_unless_equals_int (test_get_stat (rig->bin, "flow", "failed"), 10);

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::device", "auto", NULL);
  for (guint i = 10; i < 30; i++)
    gst_buffer_unref (test_rig_push_scene (rig, i));
  fail_unless_equals_int (test_rig_get_status (rig, 30), GST_OCL_VISION_FLOW_STATUS_OK);
}
GST_END_TEST

GST_START_TEST (a_short_buffer_costs_only_its_own_results)
{
  for (guint passes = 0; passes < 2; passes++) {
    g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow on-error=%u", passes);

    fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
    test_rig_get_status (rig, 0);
    g_autoptr (GstBuffer) out = test_rig_push (rig, gst_buffer_new ());
    fail_unless_equals_int (out != NULL, passes);
    fail_unless_equals_int (rig->flow, passes ? GST_FLOW_OK : GST_FLOW_ERROR);

    g_autofree gchar *complaints = test_rig_take_complaints (rig);
    fail_unless_says (complaints, passes ? "warning: A buffer has 0" : "error: A buffer has 0");
    g_autoptr (GstBuffer) next = test_rig_push_scene (rig, 2);
    fail_unless (test_scene_get_error (next, 2) < 0.2);
  }
}
GST_END_TEST

GST_START_TEST (an_empty_gap_passes_quietly)
{
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  GstBuffer *gap = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  g_autoptr (GstBuffer) out = test_rig_push (rig, gap);
  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless (out != NULL);
  fail_unless_equals_int (test_get_stat (rig->bin, "flow", "failed"), 0);
  fail_unless_equals_string (complaints, "");
}
GST_END_TEST

GST_START_TEST (messages_carry_the_results)
{
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow name=flow");
  guint64 frame, pts;

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
  test_rig_get_status (rig, 0);
  fail_unless_equals_int (count_messages (rig->bus, GST_MESSAGE_ELEMENT), 0);

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::post-messages", TRUE, NULL);
  test_rig_get_status (rig, 2);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);
  g_autoptr (GstStructure) flow = NULL;

  fail_unless (gst_message_has_name (message, "patchmatchflow"));
  fail_unless (gst_structure_get (gst_message_get_structure (message), "frame", G_TYPE_UINT64,
      &frame, "pts", G_TYPE_UINT64, &pts, "flow", GST_TYPE_STRUCTURE, &flow, NULL));
  fail_unless_equals_int (frame, 1);
  fail_unless_equals_uint64 (pts, 2 * TEST_SCENE_INTERVAL);
  fail_unless_equals_string (gst_structure_get_string (flow, "status"), "ok");
}
GST_END_TEST

GST_START_TEST (latency_is_the_time_that_frames_take)
{
  g_autoptr (TestRig) rig = test_rig_new ("patchmatchflow name=flow");

  fail_unless (test_rig_start (rig, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT));
  gst_harness_set_upstream_latency (rig->harness, GST_SECOND);
  fail_unless_equals_uint64 (gst_harness_query_latency (rig->harness), GST_SECOND);

  test_rig_get_status (rig, 0);
  GstClockTime time = test_get_stat (rig->bin, "flow", "max-time");
  GstClockTime latency = gst_harness_query_latency (rig->harness) - GST_SECOND;
  fail_unless (time > 0 && latency >= time && latency <= 2 * time);
  fail_unless_equals_int (count_messages (rig->bus, GST_MESSAGE_LATENCY), 1);
}
GST_END_TEST

GST_START_TEST (a_memory_limit_warns_once_and_changes_no_result)
{
  g_autoptr (GPtrArray) expected = test_chain_run_alone (4);
  g_autoptr (TestRig) rig = test_chain_start ("memory-limit=4096", "memory-limit=1000000");

  test_chain_check (rig, expected);
  fail_unless (test_get_stat (rig->bin, "flow", "bytes-spilled") > 0);
  fail_unless (test_get_stat (rig->bin, "classify", "bytes-in-use") <= 4096);

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "error: "), 0);
  fail_unless (test_count_text (complaints, "warning: ") == 1, "%s", complaints);
  fail_unless_says (complaints, "speed may drop");
}
GST_END_TEST

GST_START_TEST (a_limit_ends_with_its_element)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_context_new (NULL, NULL);

  fail_unless (context != NULL);
  test_rig_free (test_chain_start ("memory-limit=4096", ""));
  g_autoptr (TestRig) rig = test_chain_start ("", "");
  test_rig_get_status (rig, 0);
  fail_unless_equals_int (test_get_stat (rig->bin, "flow", "bytes-spilled"), 0);
}
GST_END_TEST

TEST_GST_MAIN (analyser, neighbours_share_one_context, the_applications_context_is_taken,
    a_missing_device_is_one_error, passthrough_warns_once_and_resumes_when_it_can,
    a_short_buffer_costs_only_its_own_results, an_empty_gap_passes_quietly,
    messages_carry_the_results, latency_is_the_time_that_frames_take,
    a_memory_limit_warns_once_and_changes_no_result, a_limit_ends_with_its_element)
