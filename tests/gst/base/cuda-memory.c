/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in CUDA memory. They come from GStreamer's own libgstcuda, on the stand-in driver. */
#include <dlfcn.h>

#include "tests/support/chain.h"
#include "tests/support/crossing.h"
#include "tests/support/cuda/stand-in.h"

#define CONTEXT_TYPE "gst.cuda.context"
#define CUDA_CAPS "video/x-raw(memory:CUDAMemory)"
#define N_FRAMES 5

/* Fewer than the frames, so a memory that is not given back stalls or shows as a new one. */
#define POOL_SIZE 2

static struct
{
  gboolean (*load_library) (void);
  void (*memory_init_once) (void);
  GstObject *(*context_new) (guint device);
  GstBufferPool *(*buffer_pool_new) (GstObject *context);
} gst_cuda;

static gboolean
load_gst_cuda (void)
{
  gpointer library = dlopen ("libgstcuda-1.0.so.0", RTLD_NOW | RTLD_NODELETE);

  if (library == NULL) {
    test_skip ("this GStreamer has no libgstcuda");
    return FALSE;
  }
  gst_cuda.load_library = dlsym (library, "gst_cuda_load_library");
  gst_cuda.memory_init_once = dlsym (library, "gst_cuda_memory_init_once");
  gst_cuda.context_new = dlsym (library, "gst_cuda_context_new");
  gst_cuda.buffer_pool_new = dlsym (library, "gst_cuda_buffer_pool_new");
  dlclose (library);
  test_cuda_reset ();
  fail_unless (gst_cuda.load_library ());
  gst_cuda.memory_init_once ();
  return TRUE;
}

/* What a decoder does. */
typedef struct
{
  TestRig *rig;
  GstBufferPool *pool;
  guint n_memories; /* that the pool has made */
} Decoder;

static GstObject *
take_context (GstContext *offer)
{
  fail_unless (offer != NULL);
  return g_value_dup_object (
      gst_structure_get_value (gst_context_get_structure (offer), CONTEXT_TYPE));
}

static GstObject *
ask_downstream (TestRig *rig)
{
  g_autoptr (GstQuery) query = gst_query_new_context (CONTEXT_TYPE);
  GstContext *offer = NULL;

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_context (query, &offer);
  return take_context (offer);
}

/* Takes @rig, which has started, and @context. */
static Decoder
decoder_start (TestRig *rig, GstObject *context)
{
  Decoder self = { rig, gst_cuda.buffer_pool_new (context) };
  GstCaps *caps = gst_video_info_to_caps (&rig->info);
  GstStructure *config = gst_buffer_pool_get_config (self.pool);

  gst_object_unref (context);
  gst_caps_set_features (caps, 0, gst_caps_features_from_string ("memory:CUDAMemory"));
  gst_buffer_pool_config_set_params (config, caps, (guint) rig->info.size, POOL_SIZE, POOL_SIZE);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  fail_unless (gst_buffer_pool_set_config (self.pool, config));
  fail_unless (gst_buffer_pool_set_active (self.pool, TRUE));
  gst_harness_set_src_caps (rig->harness, caps);
  return self;
}

static void
decoder_clear (Decoder *self)
{
  test_rig_free (self->rig);
  gst_buffer_pool_set_active (self->pool, FALSE);
  gst_object_unref (self->pool);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Decoder, decoder_clear)

/* A frame with the @taken pixels, valid on the device alone. */
static GstBuffer *
decode_pixels (Decoder *self, GstBuffer *taken)
{
  const GstVideoInfo *info = &self->rig->info;
  g_autoptr (GstBuffer) pixels = taken;
  GstBufferPoolAcquireParams no_wait = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };
  GstVideoFrame from, to;
  GstBuffer *frame;

  fail_unless_equals_int (
      gst_buffer_pool_acquire_buffer (self->pool, &frame, &no_wait), GST_FLOW_OK);
  fail_unless (gst_video_frame_map (&from, info, pixels, GST_MAP_READ));
  fail_unless (gst_video_frame_map (&to, info, frame, GST_MAP_WRITE | GST_MAP_FLAG_LAST << 1));
  fail_unless (GST_VIDEO_FRAME_PLANE_STRIDE (&to, 0) >= 512);
  gst_video_frame_copy (&to, &from);
  gst_video_frame_unmap (&to);
  gst_video_frame_unmap (&from);
  gst_buffer_copy_into (frame, pixels, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);

  GstMiniObject *memory = GST_MINI_OBJECT (gst_buffer_peek_memory (frame, 0));
  GQuark mark = g_quark_from_static_string ("seen");

  self->n_memories += gst_mini_object_get_qdata (memory, mark) == NULL;
  gst_mini_object_set_qdata (memory, mark, self, NULL);
  return frame;
}

static GstBuffer *
decode (Decoder *self, guint index)
{
  return decode_pixels (self, test_scene_new_frame (&self->rig->info, index));
}

/* The results are those of frames on the host, and the memory is passed on and comes back. */
static void
check_chain (Decoder *decoder, GPtrArray *expected)
{
  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *frame = decode (decoder, i);
    GstMemory *memory = gst_buffer_peek_memory (frame, 0);
    g_autoptr (GstBuffer) out = test_rig_push (decoder->rig, frame);

    if (out == NULL)
      fail ("%s", test_rig_take_complaints (decoder->rig));
    fail_unless (gst_buffer_peek_memory (out, 0) == memory);
    fail_unless (test_flow_is_identical (out, expected->pdata[i]));
    fail_unless (test_chain_get_score_error (out, expected->pdata[i]) < 1e-4);
  }
  fail_unless (decoder->n_memories <= POOL_SIZE);
}

static guint64
count_uploads (TestRig *rig)
{
  return test_get_stat (rig->bin, "flow", "uploads") +
      test_get_stat (rig->bin, "detect", "uploads") +
      test_get_stat (rig->bin, "classify", "uploads");
}

GST_START_TEST (frames_of_any_cuda_context_stay_on_the_device)
{
  if (!load_gst_cuda ())
    return;

  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);
  guint64 allocations[2];

  for (guint is_ours = 0; is_ours < 2; is_ours++) {
    TestRig *rig = test_chain_start ("", "");
    g_auto (Decoder) decoder =
        decoder_start (rig, is_ours ? ask_downstream (rig) : gst_cuda.context_new (0));

    check_chain (&decoder, expected);
    fail_unless_equals_uint64 (count_uploads (rig), 0);
    allocations[is_ours] = test_get_stat (rig->bin, "flow", "allocations");
  }
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);

  /* In our context the flow has no copy of its own. */
  fail_unless_equals_uint64 (allocations[TRUE], allocations[FALSE] - 1);
}
GST_END_TEST

GST_START_TEST (rows_that_fill_their_pitch_are_not_read_past)
{
  if (!load_gst_cuda ())
    return;

  TestRig *rig = test_rig_new_started ("patchmatchflow name=flow", GST_VIDEO_FORMAT_RGBA, 128, 48);
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

  for (guint i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) out = test_rig_push (rig, decode (&decoder, i));

    fail_unless (i == 0 || test_scene_get_error (out, 1) < 0.2);
  }
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);
}
GST_END_TEST

GST_START_TEST (another_device_downloads_once_and_prefers_system_memory)
{
  if (!load_gst_cuda ())
    return;

  g_autoptr (GPtrArray) expected = test_chain_run_alone (N_FRAMES);
  g_autoptr (GstCaps) either = gst_caps_from_string (CUDA_CAPS "; video/x-raw");
  g_autoptr (GstCaps) only = gst_caps_from_string (CUDA_CAPS);
  g_autoptr (TestRig) on_cuda = test_chain_start ("", "");
  TestRig *rig = test_chain_start ("device=native", "device=native");
  g_autoptr (GstCaps) of_cuda = gst_pad_peer_query_caps (on_cuda->harness->srcpad, either);
  g_autoptr (GstCaps) of_native = gst_pad_peer_query_caps (rig->harness->srcpad, either);
  g_autoptr (GstCaps) forced = gst_pad_peer_query_caps (rig->harness->srcpad, only);
  g_auto (Decoder) decoder = decoder_start (rig, gst_cuda.context_new (0));

  fail_unless (gst_caps_can_intersect (of_cuda, only));
  fail_if (gst_caps_can_intersect (of_native, only) || gst_caps_is_empty (of_native));
  fail_if (gst_caps_is_empty (forced));
  check_chain (&decoder, expected);
  fail_unless_equals_uint64 (count_uploads (rig), N_FRAMES);
  fail_unless_equals_int (test_cuda.n_frame_downloads, N_FRAMES);
}
GST_END_TEST

GST_START_TEST (a_worker_does_not_keep_the_decoders_memory)
{
  if (!load_gst_cuda ())
    return;

  TestRig *rig = test_chain_start ("", "no-block=true");
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

  for (guint i = 0; test_get_stat (rig->bin, "classify", "inferences") < N_FRAMES; i++)
    gst_buffer_unref (test_rig_push (rig, decode (&decoder, i)));
  fail_unless (decoder.n_memories <= POOL_SIZE);
}
GST_END_TEST

GST_START_TEST (tracks_events_and_json_take_such_frames)
{
  if (!load_gst_cuda ())
    return;

  g_autofree gchar *description =
      g_strdup_printf ("patchmatchflow output=device ! visiondetect model-file=%s "
                       "inference-interval=2 ! flowtrack ! visionevents ! visionjsonenc",
          test_chain_get_detector ());
  TestRig *rig = test_rig_new_started (
      description, GST_VIDEO_FORMAT_NV12, TEST_CHAIN_WIDTH, TEST_CHAIN_HEIGHT);
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstBuffer) line = test_rig_push (rig, decode (&decoder, i));

    fail_unless (line != NULL && gst_buffer_memcmp (line, 0, "{", 1) == 0);
  }
  fail_unless (decoder.n_memories <= POOL_SIZE);
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);
}
GST_END_TEST

GST_START_TEST (regions_are_found_without_the_frame_or_the_field)
{
  static const TestCrossing scene = { .things = { { 20, 40, 4, 0, TEST_THING_RED } } };

  if (!load_gst_cuda ())
    return;

  TestRig *rig = test_rig_new_started (
      "patchmatchflow quality=fast output=device ! motionregions", GST_VIDEO_FORMAT_I420, 320, 240);
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstBuffer) out = test_rig_push (
        rig, decode_pixels (&decoder, test_crossing_new_frame (&scene, &rig->info, i, FALSE)));

    fail_unless (i + 1 < N_FRAMES || test_count_regions (out) == 1);
  }
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);
}
GST_END_TEST

GST_START_TEST (an_adaptive_interval_sees_motion_without_a_download)
{
  static const TestCrossing scene = { .things = { { 20, 40, 6, 0, TEST_THING_RED } } };
  const guint n_frames = 12;

  if (!load_gst_cuda ())
    return;

  g_autofree gchar *description = g_strdup_printf (
      "visiondetect name=detect model-file=%s inference-interval=0", test_chain_get_detector ());

  for (guint moves = 0; moves < 2; moves++) {
    g_autoptr (TestRig) host = test_rig_new_started (description, GST_VIDEO_FORMAT_I420, 320, 240);
    TestRig *rig = test_rig_new_started (description, GST_VIDEO_FORMAT_I420, 320, 240);
    g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

    for (guint i = 0; i < n_frames; i++) {
      GstBuffer *frame = test_crossing_new_frame (&scene, &rig->info, moves * i, FALSE);

      GST_BUFFER_PTS (frame) = i * TEST_SCENE_INTERVAL;
      gst_buffer_unref (test_rig_push (host, gst_buffer_ref (frame)));
      gst_buffer_unref (test_rig_push (rig, decode_pixels (&decoder, frame)));
    }

    guint64 runs = test_get_stat (rig->bin, "detect", "inferences");

    fail_unless (moves ? runs > 1 && runs < n_frames : runs == 1);
    fail_unless_equals_uint64 (runs, test_get_stat (host->bin, "detect", "inferences"));
  }
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);
}
GST_END_TEST

/* The caps go from CUDA memory to system memory and back. */
GST_START_TEST (overlays_draw_the_same_from_either_memory)
{
  static const TestCrossing scene = { .things = { { 20, 40, 4, 0, TEST_THING_RED } } };

  if (!load_gst_cuda ())
    return;

  g_autofree gchar *chain = g_strdup_printf (
      "patchmatchflow quality=fast ! visiondetect model-file=%s ! flowoverlay ! classifyoverlay",
      test_chain_get_detector ());
  g_autoptr (TestRig) host = test_rig_new_started (chain, GST_VIDEO_FORMAT_I420, 320, 240);
  TestRig *rig = test_rig_new_started (chain, GST_VIDEO_FORMAT_I420, 320, 240);
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));
  g_autoptr (GstCaps) in_cuda = gst_pad_get_current_caps (rig->harness->srcpad);
  g_autoptr (GstCaps) on_host = gst_video_info_to_caps (&rig->info);
  const guint host_frame = 2;

  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *frame = test_crossing_new_frame (&scene, &rig->info, i, FALSE);
    g_autoptr (GstBuffer) expected = test_rig_push (host, gst_buffer_copy_deep (frame));

    gst_pad_set_caps (rig->harness->srcpad, i == host_frame ? on_host : in_cuda);

    g_autoptr (GstBuffer) out =
        test_rig_push (rig, i == host_frame ? frame : decode_pixels (&decoder, frame));
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
    GstMapInfo map;

    fail_unless (gst_caps_is_equal (caps, on_host));
    fail_unless (test_flow_is_identical (out, expected));
    fail_unless (test_count_regions (out) > 0);
    fail_unless (gst_buffer_map (expected, &map, GST_MAP_READ));
    fail_unless (gst_buffer_memcmp (out, 0, map.data, map.size) == 0, "frame %u", i);
    gst_buffer_unmap (expected, &map);
  }
  fail_unless_equals_int (test_cuda.n_frame_downloads, N_FRAMES - 1);
}
GST_END_TEST

GST_START_TEST (frames_and_metas_outlive_the_pipeline)
{
  if (!load_gst_cuda ())
    return;

  gint n_objects = test_cuda.n_objects;
  GPtrArray *expected = test_chain_run_alone (2);
  TestRig *rig = test_chain_start ("output=device", "");
  Decoder decoder = decoder_start (rig, ask_downstream (rig));

  gst_buffer_unref (test_rig_push (rig, decode (&decoder, 0)));

  GstBuffer *out = test_rig_push (rig, decode (&decoder, 1));
  GBytes *wanted = gst_buffer_get_ocl_vision_flow_meta (expected->pdata[1])->vectors;
  GstMemory *vectors = gst_buffer_get_ocl_vision_flow_meta (out)->device_vectors;
  GstMapInfo map;

  decoder_clear (&decoder);
  fail_unless (test_chain_get_score_error (out, expected->pdata[1]) < 1e-4);
  fail_unless (gst_memory_map (vectors, &map, GST_MAP_READ));
  fail_unless_equals_uint64 (map.size, g_bytes_get_size (wanted));
  fail_unless (memcmp (map.data, g_bytes_get_data (wanted, NULL), map.size) == 0);
  gst_memory_unmap (vectors, &map);
  fail_unless (gst_buffer_map (out, &map, GST_MAP_READ));
  gst_buffer_unmap (out, &map);
  gst_buffer_unref (out);
  g_ptr_array_unref (expected);
  fail_unless_equals_int (test_cuda.n_objects, n_objects);
}
GST_END_TEST

/* The decoder stays on the context that it was lent. */
GST_START_TEST (frames_go_on_after_the_context_is_rebuilt)
{
  if (!load_gst_cuda ())
    return;

  TestRig *rig = test_chain_start ("", "");
  g_auto (Decoder) decoder = decoder_start (rig, ask_downstream (rig));

  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *frame = decode (&decoder, i);

    test_cuda.failing = "cuEventRecord";
    test_cuda.failure = TEST_CUDA_ERROR_UNKNOWN;
    test_cuda.n_failures = i == 2;

    g_autoptr (GstBuffer) out = test_rig_push (rig, frame);

    fail_unless (out != NULL && (i <= 2 || test_scene_get_error (out, 1) < 0.2));
  }

  g_autofree gchar *complaints = test_rig_take_complaints (rig);

  fail_unless_says (complaints, "has been rebuilt");
  fail_unless_equals_int (test_cuda.n_frame_downloads, 0);
  fail_unless (decoder.n_memories <= POOL_SIZE);
}
GST_END_TEST

/* A decoder in a decodebin starts before it is linked, and asks its bins. */
GST_START_TEST (pipelines_offer_one_context_until_they_stop)
{
  if (!load_gst_cuda ())
    return;

  gint n_objects = test_cuda.n_objects;
  GstElement *pipelines[2];
  GstObject *contexts[2];

  for (guint i = 0; i < 2; i++) {
    pipelines[i] = test_pipeline_new ("patchmatchflow ! fakesink");
    gst_element_set_state (pipelines[i], GST_STATE_READY);

    g_autoptr (GstContext) offer = gst_element_get_context (pipelines[i], CONTEXT_TYPE);
    contexts[i] = take_context (offer);
  }
  fail_unless (contexts[0] == contexts[1]);
  for (guint i = 0; i < 2; i++) {
    gst_object_unref (contexts[i]);
    gst_element_set_state (pipelines[i], GST_STATE_NULL);
  }
  fail_unless_equals_int (test_cuda.n_objects, n_objects);
  for (guint i = 0; i < 2; i++)
    gst_object_unref (pipelines[i]);
}
GST_END_TEST

TEST_GST_MAIN (cuda_memory, frames_of_any_cuda_context_stay_on_the_device,
    rows_that_fill_their_pitch_are_not_read_past,
    another_device_downloads_once_and_prefers_system_memory,
    a_worker_does_not_keep_the_decoders_memory, tracks_events_and_json_take_such_frames,
    regions_are_found_without_the_frame_or_the_field,
    an_adaptive_interval_sees_motion_without_a_download, overlays_draw_the_same_from_either_memory,
    frames_and_metas_outlive_the_pipeline, frames_go_on_after_the_context_is_rebuilt,
    pipelines_offer_one_context_until_they_stop)
