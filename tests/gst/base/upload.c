/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One upload per frame, whoever allocated it, and never a stale one. */
#include <gst/allocators/allocators.h>
#include <gst/app/app.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gst/oclvision/gstoclvisionmemory-private.h"
#include "tests/support/chain.h"

#define WIDTH 64
#define HEIGHT 48
#define N_FRAMES 12
#define WARM_UP 4

#define TWO_FLOWS "patchmatchflow name=flow ! identity name=between ! patchmatchflow name=classify"

static guint64
get_sum (GstElement *bin, const gchar *field)
{
  return test_get_stat (bin, "flow", field) + test_get_stat (bin, "classify", field);
}

typedef struct
{
  GstElement *pipeline;
  guint frames;
  guint64 warm_allocations;
} Watch;

static void
note_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, Watch *watch)
{
  fail_unless (gst_buffer_get_ocl_vision_flow_meta (buffer) != NULL);
  fail_unless (gst_buffer_get_ocl_vision_class_meta (buffer) != NULL);
  if (++watch->frames == WARM_UP)
    watch->warm_allocations = get_sum (watch->pipeline, "allocations");
}

static void
feed (GstElement *pipeline)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "app");
  GstVideoInfo info;

  if (source == NULL)
    return;
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  for (guint i = 0; i < N_FRAMES; i++)
    gst_app_src_push_buffer (GST_APP_SRC (source), test_scene_new_frame (&info, i));
  gst_app_src_end_of_stream (GST_APP_SRC (source));
}

GST_START_TEST (one_upload_and_no_allocation_behind_any_source)
{
#define CAMERA \
  "videotestsrc num-buffers=" G_STRINGIFY (N_FRAMES) " ! video/x-raw,width=64,height=48"
  static const gchar *const sources[] = { CAMERA, CAMERA ",format=I420 ! jpegenc ! jpegdec",
    CAMERA " ! tee name=t ! queue ! fakesink t. ! queue", "appsrc name=app format=time",
    "appsrc name=app ! rawvideoparse use-sink-caps=true" };

  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autofree gchar *chain = test_chain_new ("", "");
    g_autoptr (GstElement) pipeline =
        test_pipeline_new ("%s ! %s ! fakesink name=sink signal-handoffs=true", sources[i], chain);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
    Watch watch = { pipeline };

    g_signal_connect (sink, "handoff", G_CALLBACK (note_frame), &watch);
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    feed (pipeline);
    test_pipeline_wait_for_end (pipeline);

    fail_unless_equals_int (watch.frames, N_FRAMES);
    fail_unless_equals_int (get_sum (pipeline, "frames"), 2 * N_FRAMES);
    fail_unless_equals_int (get_sum (pipeline, "uploads"), N_FRAMES);
    fail_unless (watch.warm_allocations > 0);
    fail_unless_equals_int (get_sum (pipeline, "allocations"), watch.warm_allocations);
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST

GST_START_TEST (the_copy_crosses_a_queue_and_a_tee)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (CAMERA
      " ! patchmatchflow name=flow ! tee name=t ! queue ! patchmatchflow name=classify ! fakesink "
      "t. ! queue ! patchmatchflow name=third ! fakesink");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  test_pipeline_wait_for_end (pipeline);
  fail_unless_equals_int (test_get_stat (pipeline, "third", "frames"), N_FRAMES);
  fail_unless_equals_int (
      get_sum (pipeline, "uploads") + test_get_stat (pipeline, "third", "uploads"), N_FRAMES);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

static GstBuffer *
new_dmabuf_frame (const GstVideoInfo *info, guint index)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  g_autoptr (GstBuffer) pixels = test_scene_new_frame (info, index);
  GstBuffer *buffer = gst_buffer_new ();
  gint fd = memfd_create ("frame", 0);
  GstMapInfo map;

  fail_unless (gst_buffer_map (pixels, &map, GST_MAP_READ));
  fail_unless (write (fd, map.data, map.size) == (gssize) map.size);
  gst_buffer_unmap (pixels, &map);
  gst_buffer_append_memory (buffer, gst_dmabuf_allocator_alloc (allocator, fd, info->size));
  return buffer;
}

/* Each plane in a memory of its own. */
static GstBuffer *
new_split_frame (const GstVideoInfo *info, guint index)
{
  g_autoptr (GstBuffer) pixels = test_scene_new_frame (info, index);
  GstMemory *memory = gst_buffer_peek_memory (pixels, 0);
  GstBuffer *buffer = gst_buffer_new ();

  gst_buffer_append_memory (buffer, gst_memory_copy (memory, 0, (gssize) info->offset[1]));
  gst_buffer_append_memory (buffer, gst_memory_copy (memory, (gssize) info->offset[1], -1));
  return buffer;
}

static GstBuffer *(*const frame_makers[]) (
    const GstVideoInfo *, guint) = { test_scene_new_frame, new_dmabuf_frame, new_split_frame };

static TestRig *
start_two_flows (void)
{
  return test_rig_new_started (TWO_FLOWS, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
}

GST_START_TEST (any_memory_is_uploaded_once_and_keeps_its_kind)
{
  for (guint m = 0; m < G_N_ELEMENTS (frame_makers); m++) {
    g_autoptr (TestRig) rig = start_two_flows ();

    for (guint i = 0; i < 3; i++) {
      g_autoptr (GstBuffer) out = test_rig_push (rig, frame_makers[m](&rig->info, i));
      GstMemory *memory = gst_buffer_peek_memory (out, 0);

      fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.2);
      fail_unless_equals_int (
          gst_buffer_n_memory (out), frame_makers[m] == new_split_frame ? 2 : 1);
      fail_unless_equals_int (gst_is_dmabuf_memory (memory), frame_makers[m] == new_dmabuf_frame);
      fail_unless (!gst_is_dmabuf_memory (memory) || gst_memory_is_writable (memory));
    }
    fail_unless_equals_int (get_sum (rig->bin, "uploads"), 3);
  }
}
GST_END_TEST

/* Paints frame 2n of the scene over frame n. */
static GstPadProbeReturn
repaint (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const TestRig *rig = data;
  guint64 index = test_get_stat (rig->bin, "flow", "frames") - 1;
  g_autoptr (GstBuffer) pixels = test_scene_new_frame (&rig->info, 2 * (guint) index);
  GstBuffer *buffer = probe->data = gst_buffer_make_writable (probe->data);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  gst_buffer_extract (pixels, 0, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  return GST_PAD_PROBE_OK;
}

static void
repaint_between (TestRig *rig)
{
  g_autoptr (GstElement) between = gst_bin_get_by_name (GST_BIN (rig->bin), "between");

  gst_pad_add_probe (between->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, repaint, rig, NULL);
}

GST_START_TEST (a_write_between_analysers_is_seen)
{
  /* With reference=first the element shares no frame, so the write happens in place. */
  for (guint m = 0; m < 2 * G_N_ELEMENTS (frame_makers); m++) {
    g_autoptr (TestRig) rig = start_two_flows ();

    gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::reference", m % 2, NULL);
    repaint_between (rig);
    for (guint i = 0; i < 3; i++) {
      g_autoptr (GstBuffer) out = test_rig_push (rig, frame_makers[m / 2](&rig->info, i));

      fail_unless (i == 0 || test_scene_get_error (out, 2) < 0.2);
    }
    fail_unless (test_get_stat (rig->bin, "classify", "uploads") >= 2);
  }
}
GST_END_TEST

GST_START_TEST (a_write_never_reaches_the_producers_frame)
{
  g_autoptr (TestRig) rig = start_two_flows ();

  gst_child_proxy_set (GST_CHILD_PROXY (rig->bin), "flow::reference", 1, NULL);
  repaint_between (rig);
  test_rig_get_status (rig, 0);

  g_autoptr (GstBuffer) original = test_scene_new_frame (&rig->info, 1);
  g_autoptr (GstBuffer) expected = gst_buffer_copy_deep (original);
  g_autoptr (GstBuffer) out = test_rig_push (rig, gst_buffer_ref (original));
  GstMapInfo map;

  fail_unless (gst_buffer_map (expected, &map, GST_MAP_READ));
  fail_unless (gst_buffer_memcmp (original, 0, map.data, map.size) == 0);
  fail_unless (gst_buffer_memcmp (out, 0, map.data, map.size) != 0);
  gst_buffer_unmap (expected, &map);
}
GST_END_TEST

GST_START_TEST (a_frame_that_a_decoder_holds_is_not_copied)
{
  g_autoptr (TestRig) rig = start_two_flows ();
  g_autoptr (GstBuffer) held = test_scene_new_frame (&rig->info, 0);
  GstMapInfo decoder, ours;

  GST_BUFFER_FLAG_SET (held, GST_BUFFER_FLAG_MARKER);
  gst_buffer_add_video_meta (held, 0, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  fail_unless (gst_buffer_map (held, &decoder, GST_MAP_READWRITE));
  g_autoptr (GstBuffer) out = test_rig_push (rig, gst_buffer_ref (held));
  g_autoptr (GstBuffer) part = gst_buffer_copy_region (out, GST_BUFFER_COPY_MEMORY, 5, 9);

  fail_unless (gst_buffer_map (part, &ours, GST_MAP_READ));
  fail_unless (ours.data == decoder.data + 5 && ours.size == 9);
  gst_buffer_unmap (part, &ours);
  gst_buffer_unmap (held, &decoder);
  fail_unless (gst_buffer_get_video_meta (out) != NULL);
  fail_unless (GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_MARKER));
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (out), TEST_SCENE_INTERVAL);
}
GST_END_TEST

GST_START_TEST (the_offered_pool_recycles_its_frames)
{
  g_autoptr (TestRig) rig = start_two_flows ();
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;
  guint size, min;

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, NULL);
  fail_unless_equals_string (G_OBJECT_TYPE_NAME (pool), "GstOclVisionBufferPool");
  fail_unless_equals_int (size, rig->info.size);

  /* The least that was asked for is enough. */
  GstStructure *config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, size, min, min);
  fail_unless (gst_buffer_pool_set_config (pool, config));
  fail_unless (gst_buffer_pool_set_active (pool, TRUE));

  for (guint i = 0; i < N_FRAMES; i++) {
    GstBufferPoolAcquireParams no_wait = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };
    GstBuffer *buffer;

    fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, &no_wait), GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, (guint8) i, size);
    gst_buffer_unref (test_rig_push (rig, buffer));
  }
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
}
GST_END_TEST

GST_START_TEST (the_offered_pool_says_why_it_has_no_frame)
{
  g_autoptr (TestRig) rig = start_two_flows ();
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("video/x-raw,format=RGBA,width=8192,height=8192");
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);

  /* All but half a frame, so that other processes' comings and goings change nothing. */
  guint64 room = ocl_host_get_room ();
  guint64 claimed = room - MIN (room, (guint64) 128 << 20);
  fail_unless (ocl_host_claim (claimed, "the test", NULL));
  fail_if (gst_buffer_pool_set_active (pool, TRUE));
  ocl_host_settle (claimed);

  g_autofree gchar *complaints = test_rig_take_complaints (rig);
  fail_unless_equals_int (test_count_text (complaints, "\n"), 1);
  fail_unless_says (complaints, "error: The host has no room for a frame");
}
GST_END_TEST

static GstPadProbeReturn
count_query (GstPad *pad, GstPadProbeInfo *probe, gpointer count)
{
  (*(guint *) count)++;
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (frames_cause_no_queries)
{
  g_autoptr (TestRig) rig = start_two_flows ();
  guint queries = 0;

  test_rig_get_status (rig, 0);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstElement) flow = gst_bin_get_by_name (GST_BIN (rig->bin), i ? "flow" : "classify");

    gst_pad_add_probe (
        flow->srcpads->data, GST_PAD_PROBE_TYPE_QUERY_BOTH, count_query, &queries, NULL);
  }
  for (guint i = 1; i < N_FRAMES; i++)
    test_rig_get_status (rig, i);
  fail_unless_equals_int (queries, 0);
  fail_unless_equals_int (get_sum (rig->bin, "uploads"), N_FRAMES);
}
GST_END_TEST

/* One that stops is noticed at once, and one that is only unlinked after some frames. */
static void
join_and_leave (gboolean stops)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (TestRig) rig = test_rig_new_started (
      "patchmatchflow name=flow ! tee name=t ! identity", GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstElement) tee = gst_bin_get_by_name (GST_BIN (rig->bin), "t");
  GstElement *branch = gst_parse_bin_from_description (
      "patchmatchflow name=late ! fakesink async=false", TRUE, NULL);

  test_rig_get_status (rig, 0);
  gst_bin_add (GST_BIN (rig->bin), branch);
  gst_element_sync_state_with_parent (branch);
  fail_unless (gst_element_link (tee, branch));
  for (guint i = 1; i < 4; i++)
    test_rig_get_status (rig, i);
  fail_unless_equals_int (test_get_stat (rig->bin, "late", "frames"), 3);
  fail_unless_equals_int (test_get_stat (rig->bin, "late", "uploads"), 0);

  gst_element_unlink (tee, branch);
  if (stops)
    gst_element_set_state (branch, GST_STATE_NULL);
  for (guint i = 0; !stops && i < 40; i++)
    test_rig_get_status (rig, i);

  guint64 allocations = test_get_stat (rig->bin, "flow", "allocations");
  for (guint i = 4; i < N_FRAMES; i++)
    g_ptr_array_add (held, test_rig_push_scene (rig, i));
  fail_unless_equals_uint64 (test_get_stat (rig->bin, "flow", "allocations"), allocations);
}

GST_START_TEST (an_analyser_that_joins_or_leaves_is_noticed)
{
  join_and_leave (TRUE);
  join_and_leave (FALSE);
}
GST_END_TEST

static GstBuffer *
new_device_frame (GstBufferPool *pool, const GstVideoInfo *info, guint index)
{
  g_autoptr (GstBuffer) pixels = test_scene_new_frame (info, index);
  GstBuffer *frame;
  GstMapInfo host, device;

  fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &frame, NULL), GST_FLOW_OK);
  fail_unless (gst_buffer_map (pixels, &host, GST_MAP_READ));
  fail_unless (gst_buffer_map (frame, &device, GST_MAP_OCL_VISION_DEVICE | GST_MAP_WRITE));
  fail_unless (
      ocl_buffer_write (gst_ocl_vision_map_get_buffer (&device), 0, host.data, host.size, NULL));
  gst_buffer_unmap (frame, &device);
  gst_buffer_unmap (pixels, &host);
  return frame;
}

GST_START_TEST (a_frame_written_on_the_device_needs_no_upload)
{
  g_autoptr (TestRig) rig = start_two_flows ();
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  fail_unless (gst_buffer_pool_set_active (pool, TRUE));
  for (guint i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) expected = test_scene_new_frame (&rig->info, i);
    g_autoptr (GstBuffer) out = test_rig_push (rig, new_device_frame (pool, &rig->info, i));
    GstMapInfo map;

    fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.2);
    fail_unless (gst_buffer_map (out, &map, GST_MAP_READ));
    fail_unless (gst_buffer_memcmp (expected, 0, map.data, map.size) == 0);
    gst_buffer_unmap (out, &map);
  }
  fail_unless_equals_int (get_sum (rig->bin, "uploads"), 0);
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
}
GST_END_TEST

TEST_GST_MAIN (upload, a_frame_written_on_the_device_needs_no_upload, frames_cause_no_queries,
    an_analyser_that_joins_or_leaves_is_noticed, one_upload_and_no_allocation_behind_any_source,
    the_copy_crosses_a_queue_and_a_tee, any_memory_is_uploaded_once_and_keeps_its_kind,
    a_write_between_analysers_is_seen, a_write_never_reaches_the_producers_frame,
    a_frame_that_a_decoder_holds_is_not_copied, the_offered_pool_recycles_its_frames,
    the_offered_pool_says_why_it_has_no_frame)
