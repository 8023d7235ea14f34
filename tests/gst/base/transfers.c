/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which bytes of a frame go to a discrete GPU, and from what memory. The CPU poses as one. */
#include "gst/oclvision/gstoclvisionmemory-private.h"
#include "tests/support/chain.h"
#include "tests/support/driver.h"

#define LUMA ((gsize) TEST_CHAIN_WIDTH * TEST_CHAIN_HEIGHT)
#define WHOLE (LUMA * 3 / 2)
#define N_FRAMES 9
#define WARM_UP 3

static void
pose_as_gpu (void)
{
  test_driver_reset ();
  test_driver_pose_as_gpu ("1");
  g_setenv ("GST_OCLVISION_LIMITS", "family=portable", TRUE);
  g_unsetenv ("GST_OCLVISION_DEVICE");
}

static TestRig *
start (const gchar *description, GstVideoFormat format)
{
  return test_rig_new_started (description, format, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
}

/* The scene, with colours that differ from frame to frame. */
static GstBuffer *
push_coloured (TestRig *rig, guint index)
{
  GstBuffer *frame = test_scene_new_frame (&rig->info, index);
  gsize luma = (gsize) rig->info.width * rig->info.height;

  gst_buffer_memset (frame, luma, (guint8) (25 * index), (rig->info.size - luma) / 2);
  return test_rig_push (rig, frame);
}

GST_START_TEST (flow_gets_only_luma)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YV12,
    GST_VIDEO_FORMAT_Y444 };

  pose_as_gpu ();
  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autoptr (TestRig) rig = start ("patchmatchflow device=gpu ! patchmatchflow", formats[f]);

    for (guint i = 0; i <= WARM_UP; i++) {
      guint64 before = test_driver_count_written_bytes ();
      g_autoptr (GstBuffer) out = push_coloured (rig, i);

      fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.5);
      if (i == WARM_UP)
        fail_unless_equals_uint64 (test_driver_count_written_bytes () - before, LUMA);
    }
  }
}
GST_END_TEST

static void
check_model_after_flow (guint interval)
{
  g_autofree gchar *model =
      g_strdup_printf ("caffeclassify name=model model-file=%s inference-interval=%u "
                       "attach-tensor=true device=gpu",
          test_chain_get_model (), interval);
  g_autofree gchar *chain = g_strconcat ("patchmatchflow name=flow ! ", model, NULL);
  g_autoptr (TestRig) alone = start (model, GST_VIDEO_FORMAT_NV12);
  g_autoptr (TestRig) rig = start (chain, GST_VIDEO_FORMAT_NV12);

  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstBuffer) expected = push_coloured (alone, i);
    guint64 before = test_driver_count_written_bytes ();
    g_autoptr (GstBuffer) out = push_coloured (rig, i);

    fail_unless (test_chain_get_class_error (out, expected) == 0);
    if (i >= WARM_UP)
      fail_unless_equals_uint64 (
          test_driver_count_written_bytes () - before, i % interval == 0 ? WHOLE : LUMA);
  }
  fail_unless_equals_int (test_get_stat (rig->bin, "flow", "uploads"), N_FRAMES);
  fail_unless_equals_int (test_get_stat (rig->bin, "model", "uploads"), 0);
}

GST_START_TEST (a_later_model_gets_chroma_once_and_only_when_it_runs)
{
  pose_as_gpu ();
  check_model_after_flow (1);
  check_model_after_flow (3);
}
GST_END_TEST

/* Other threads help with the luma of such frames, and the chroma is staged after the launches. */
GST_START_TEST (large_frames_arrive_whole)
{
  g_autofree gchar *description = g_strdup_printf (
      "patchmatchflow device=gpu max-size=128 ! caffeclassify model-file=%s attach-tensor=true",
      test_chain_get_model ());

  pose_as_gpu ();
  g_autoptr (TestRig) rig = test_rig_new_started (description, GST_VIDEO_FORMAT_NV12, 1280, 832);
  g_autofree gchar *on_host =
      g_strconcat (strstr (description, "caffeclassify"), " device=opencl-cpu", NULL);

  test_driver_reset ();
  g_autoptr (TestRig) other = test_rig_new_started (on_host, GST_VIDEO_FORMAT_NV12, 1280, 832);

  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) out = push_coloured (rig, i);
    g_autoptr (GstBuffer) expected = push_coloured (other, i);

    fail_unless (test_chain_get_class_error (out, expected) < 1e-4);
  }
}
GST_END_TEST

GST_START_TEST (launches_are_those_that_the_driver_got)
{
  static const gchar *const names[] = { "flow", "detect", "classify" };

  pose_as_gpu ();
  g_autoptr (TestRig) rig = test_chain_start ("device=gpu", "");
  gint64 difference[2];

  for (guint round = 0; round < 2; round++) {
    for (guint i = 0; i < WARM_UP; i++)
      test_rig_get_status (rig, round * WARM_UP + i);
    difference[round] = test_driver_count_calls ("clEnqueueNDRangeKernel");
    for (guint i = 0; i < G_N_ELEMENTS (names); i++)
      difference[round] -= (gint64) test_get_stat (rig->bin, names[i], "launches");
  }
  fail_unless (test_get_stat (rig->bin, "flow", "launches") > 0);
  fail_unless_equals_int64 (difference[1], difference[0]);
}
GST_END_TEST

typedef struct
{
  guint pinned, padded;
} Arrivals;

static GstPadProbeReturn
note_arrival (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (probe->data);
  Arrivals *arrivals = data;

  arrivals->pinned += _gst_ocl_vision_memory_is_pinned (gst_buffer_peek_memory (probe->data, 0));
  arrivals->padded += meta != NULL && meta->offset[1] > LUMA;
  return GST_PAD_PROBE_OK;
}

static Arrivals
decode (const gchar *codec, const gchar *rest)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc num-buffers=%d ! video/x-raw,format=I420,width=%d,height=%d ! %s ! queue "
      "! videoconvert ! patchmatchflow name=flow device=gpu ! %s ! fakesink",
      N_FRAMES, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT, codec, rest);
  g_autoptr (GstElement) flow = gst_bin_get_by_name (GST_BIN (pipeline), "flow");
  Arrivals arrivals = { 0 };

  gst_pad_add_probe (
      flow->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_arrival, &arrivals, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  test_pipeline_wait_for_end (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return arrivals;
}

/* FFmpeg has begun its first pictures before it asks for a pool. Those that it decodes in place
 * have the margins that it needs. */
GST_START_TEST (decoders_write_into_page_locked_memory)
{
  static const gchar *const rests[] = { "flowtrack ! visionjsonenc",
    "flowoverlay ! videoconvert ! video/x-raw,format=BGRx" };

  pose_as_gpu ();
  for (guint i = 0; i < G_N_ELEMENTS (rests); i++) {
    Arrivals arrivals = decode ("avenc_mpeg4 ! avdec_mpeg4 max-threads=1", rests[i]);

    fail_unless_equals_int (arrivals.pinned, N_FRAMES);
    fail_unless (arrivals.padded >= N_FRAMES - 2);
    fail_unless_equals_int (decode ("jpegenc ! jpegdec", rests[i]).pinned, N_FRAMES);
  }
}
GST_END_TEST

GST_START_TEST (a_copy_of_a_page_locked_frame_is_its_own)
{
  pose_as_gpu ();
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_context_new ("gpu", NULL);
  g_autoptr (GstBufferPool) pool = gst_ocl_vision_buffer_pool_new (context);
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-raw,format=GRAY8,width=4,height=1");
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstBuffer *frame;
  GstMapInfo map;

  gst_buffer_pool_config_set_params (config, caps, 4, 0, 0);
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &frame, NULL), GST_FLOW_OK);
  fail_unless (gst_buffer_map (frame, &map, GST_MAP_READWRITE));
  memcpy (map.data, "old", 4);

  g_autoptr (GstBuffer) copy = gst_buffer_copy (frame);

  memcpy (map.data, "new", 4);
  gst_buffer_unmap (frame, &map);
  gst_buffer_unref (frame);
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
  fail_unless (_gst_ocl_vision_memory_is_pinned (gst_buffer_peek_memory (copy, 0)));
  fail_unless (gst_buffer_memcmp (copy, 0, "old", 4) == 0);
}
GST_END_TEST

TEST_GST_MAIN (transfers, flow_gets_only_luma, large_frames_arrive_whole,
    a_later_model_gets_chroma_once_and_only_when_it_runs, launches_are_those_that_the_driver_got,
    decoders_write_into_page_locked_memory, a_copy_of_a_page_locked_frame_is_its_own)
