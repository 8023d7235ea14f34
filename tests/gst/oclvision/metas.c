/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metas on their way through other people's elements. */
#include <gst/allocators/allocators.h>
#include <gst/app/app.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/chain.h"
#include "tests/support/results.h"

/* No multiple of the grid, so that a flipped grid starts outside the frame. */
#define WIDTH 66
#define HEIGHT 50
#define REGION_ID 5

#define FOLLOWS_ALL_GEOMETRY GST_CHECK_VERSION (1, 28, 0)

static const GstVideoRectangle region_box = { 20, 10, 16, 24 };
static const gfloat zoom[6] = { 1.1f, 0.05f, 2, -0.02f, 0.9f, -1 };

/* The motion of that camera, for a grid on the reference. */
static void
get_zoom_motion (gfloat x, gfloat y, gfloat *vector, gconstpointer camera)
{
  const gfloat *map = camera;

  x -= 0.5f;
  y -= 0.5f;
  vector[0] = map[0] * x + map[1] * y + map[2] - x;
  vector[1] = map[3] * x + map[4] * y + map[5] - y;
}

static GstBuffer *
frame_new (const GstVideoInfo *info)
{
  GstBuffer *buffer = test_scene_new_frame (info, 1);
  GstOclVisionFlowMeta *flow = test_add_flow (buffer, info, 4, get_zoom_motion, zoom);
  GstVideoRegionOfInterestMeta *region =
      test_add_region (buffer, info, REGION_ID, region_box, 3, -1);

  flow->anchor = GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS;
  flow->reference_pts = 0;
  memcpy (flow->camera, zoom, sizeof zoom);
  test_add_class (buffer, info, NULL, "yard", 0.5f)->tensor = g_bytes_new (zoom, sizeof zoom);
  test_add_class (buffer, info, region, "dog", 0.75f)->age = 2;
  return buffer;
}

static GstBuffer *
pass_through (const gchar *description)
{
  g_autoptr (TestRig) rig =
      test_rig_new_started (description, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  GstBuffer *buffer = test_rig_push (rig, frame_new (&rig->info));
  return buffer != NULL ? buffer : gst_harness_pull (rig->harness);
}

/* @map takes a position, from the frame's corner, to the new frame. */
static void
check_flow (const GstOclVisionFlowMeta *meta, const gfloat *map)
{
  const gfloat *vector = g_bytes_get_data (meta->vectors, NULL);
  const gfloat determinant = map[0] * map[4] - map[1] * map[3];

  fail_unless_equals_int (
      g_bytes_get_size (meta->vectors), 8 * meta->grid_width * meta->grid_height);
  fail_unless_equals_int (
      g_bytes_get_size (meta->confidence), 4 * meta->grid_width * meta->grid_height);
  for (guint row = 0; row < meta->grid_height; row++) {
    for (guint column = 0; column < meta->grid_width; column++, vector += 2) {
      gfloat x = meta->grid_x + ((gfloat) column + 0.5f) * meta->cell_width;
      gfloat y = meta->grid_y + ((gfloat) row + 0.5f) * meta->cell_height;
      gfloat u = x - map[2], v = y - map[5], old[2], by_camera[2];

      get_zoom_motion ((map[4] * u - map[1] * v) / determinant,
          (map[0] * v - map[3] * u) / determinant, old, zoom);
      fail_unless_near (vector[0], map[0] * old[0] + map[1] * old[1], 1e-3);
      fail_unless_near (vector[1], map[3] * old[0] + map[4] * old[1], 1e-3);

      get_zoom_motion (x, y, by_camera, meta->camera);
      fail_unless_near (by_camera[0], vector[0], 1e-3);
      fail_unless_near (by_camera[1], vector[1], 1e-3);
    }
  }
}

static void
check_label (const GstOclVisionClassMeta *meta, const gchar *expected)
{
  const gchar *label;

  fail_unless (meta != NULL && gst_ocl_vision_class_meta_get_class (meta, 0, NULL, &label, NULL));
  fail_unless_equals_string (label, expected);
}

static void
check_results (GstBuffer *buffer, guint width, guint height, const gfloat *map)
{
  const GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (buffer);
  const GstOclVisionRegionMeta *motion = gst_buffer_get_ocl_vision_region_meta (buffer, REGION_ID);
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta_id (buffer, REGION_ID);
  const gfloat x = (gfloat) region_box.x + (gfloat) region_box.w / 2,
               y = (gfloat) region_box.y + (gfloat) region_box.h / 2;

  fail_unless (flow != NULL && motion != NULL && region != NULL);
  fail_unless (flow->width == width && flow->height == height && motion->width == width);
  check_flow (flow, map);

  fail_unless_near (motion->box.x + motion->box.w / 2.0, map[0] * x + map[1] * y + map[2], 0.5);
  fail_unless_near (motion->box.y + motion->box.h / 2.0, map[3] * x + map[4] * y + map[5], 0.5);
  fail_unless_near (region->x, motion->box.x, 1);
  fail_unless_near (region->h, motion->box.h, 1);
  fail_unless_near (motion->velocity_x, map[0] * 3 - map[1], 1e-4);
  fail_unless_near (motion->relative_velocity_y, map[3] * 3 - map[4], 1e-4);
  check_label (gst_buffer_get_ocl_vision_class_meta_for_region (buffer, region, 0), "dog");
}

static const gfloat identity[6] = { 1, 0, 0, 0, 1, 0 };

GST_START_TEST (survive_copies)
{
  const gchar *chains[] = { "queue",
    "tee name=t ! queue ! fakesink async=false t. ! videobalance brightness=0.2",
    "videoconvert ! capsfilter caps=video/x-raw,format=RGB" };

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (GstBuffer) buffer = pass_through (chains[i]);
    check_results (buffer, WIDTH, HEIGHT, identity);
    check_label (gst_buffer_get_ocl_vision_class_meta (buffer), "yard");
    fail_unless (gst_buffer_get_ocl_vision_class_meta (buffer)->tensor != NULL);
  }
}
GST_END_TEST

GST_START_TEST (follow_scaling)
{
  g_autoptr (GstBuffer) buffer = pass_through (
      "videoscale add-borders=false ! capsfilter caps=video/x-raw,width=132,height=25");

  check_results (buffer, 132, 25, (gfloat[]){ 2, 0, 0, 0, 0.5f, 0 });
  check_label (gst_buffer_get_ocl_vision_class_meta (buffer), "yard");
}
GST_END_TEST

GST_START_TEST (follow_flips_and_crops_or_go)
{
  const struct
  {
    const gchar *chain;
    guint width, height;
    gfloat map[6];
  } cases[] = {
    { "videoflip video-direction=horiz", WIDTH, HEIGHT, { -1, 0, WIDTH, 0, 1, 0 } },
    { "videoflip video-direction=vert", WIDTH, HEIGHT, { 1, 0, 0, 0, -1, HEIGHT } },
    { "videoflip video-direction=180", WIDTH, HEIGHT, { -1, 0, WIDTH, 0, -1, HEIGHT } },
    { "videoflip video-direction=90r", HEIGHT, WIDTH, { 0, -1, HEIGHT, 1, 0, 0 } },
    { "videoflip video-direction=90l", HEIGHT, WIDTH, { 0, 1, 0, -1, 0, WIDTH } },
    { "videoflip video-direction=ul-lr", HEIGHT, WIDTH, { 0, 1, 0, 1, 0, 0 } },
    { "videoflip video-direction=ur-ll", HEIGHT, WIDTH, { 0, -1, HEIGHT, -1, 0, WIDTH } },
    { "videocrop left=10 top=6 right=16 bottom=4", 40, 40, { 1, 0, -10, 0, 1, -6 } },
#if FOLLOWS_ALL_GEOMETRY
    { "videoscale ! capsfilter caps=video/x-raw,width=132,height=140,pixel-aspect-ratio=1/1", 132,
        140, { 2, 0, 0, 0, 2, 20 } },
#endif
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstBuffer) buffer = pass_through (cases[i].chain);

    GST_INFO ("checking %s", cases[i].chain);
    if (FOLLOWS_ALL_GEOMETRY || gst_buffer_get_ocl_vision_flow_meta (buffer) != NULL)
      check_results (buffer, cases[i].width, cases[i].height, cases[i].map);
    else
      fail_unless (gst_buffer_get_ocl_vision_region_meta (buffer, REGION_ID) == NULL);
    if (g_str_has_prefix (cases[i].chain, "videocrop"))
      fail_unless (gst_buffer_get_ocl_vision_class_meta (buffer) == NULL);
  }
}
GST_END_TEST

/* Where downstream takes crop meta, videocrop changes only that and leaves other metas alone. */
GST_START_TEST (are_not_reported_after_a_crop_in_place)
{
  g_autoptr (GstStructure) results = gst_structure_new_empty ("results");
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = frame_new (&info);
  gst_ocl_vision_describe_results (buffer, WIDTH - 10, HEIGHT, results);
  fail_unless_equals_int (gst_structure_n_fields (results), 2);
}
GST_END_TEST

GST_START_TEST (tell_regions_with_one_id_apart)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) buffer = test_scene_new_frame (&info, 0);
  GstVideoRegionOfInterestMeta *left =
      gst_buffer_add_video_region_of_interest_meta (buffer, "face", 0, 0, 9, 9);
  GstVideoRegionOfInterestMeta *right =
      gst_buffer_add_video_region_of_interest_meta (buffer, "face", 40, 0, 9, 9);

  test_add_class (buffer, &info, right, "right", 1);
  test_add_class (buffer, &info, left, "left", 1);
  test_add_class (buffer, &info, left, "second", 1);
  left->x++;
  check_label (gst_buffer_get_ocl_vision_class_meta_for_region (buffer, left, 0), "left");
  check_label (gst_buffer_get_ocl_vision_class_meta_for_region (buffer, left, 1), "second");
  check_label (gst_buffer_get_ocl_vision_class_meta_for_region (buffer, right, 0), "right");
  fail_unless (gst_buffer_get_ocl_vision_class_meta_for_region (buffer, right, 1) == NULL);
  fail_unless (gst_buffer_get_ocl_vision_class_meta (buffer) == NULL);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 24, 0)

static gchar *
describe (GstBuffer *buffer)
{
  g_autoptr (GstStructure) results = gst_structure_new_empty ("results");

  gst_ocl_vision_describe_results (buffer, WIDTH, HEIGHT, results);
  return gst_structure_to_string (results);
}

/* unixfdsink passes on descriptors, and not every build of it can make its own. */
static GstMemory *
shared_memory_new (gsize size)
{
  g_autoptr (GstAllocator) allocator = gst_fd_allocator_new ();
  gint descriptor = memfd_create ("frame", MFD_CLOEXEC);

  fail_unless (descriptor >= 0 && ftruncate (descriptor, (off_t) size) == 0);
  return gst_fd_allocator_alloc (allocator, descriptor, size, GST_FD_MEMORY_FLAG_NONE);
}

GST_START_TEST (cross_a_socket)
{
  g_autofree gchar *folder = test_folder_new ();
  g_autoptr (GstElement) sender =
      test_pipeline_new ("appsrc name=in format=time ! unixfdsink name=out socket-path=%s/socket "
                         "sync=false async=false",
          folder);
  g_autoptr (GstElement) receiver =
      test_pipeline_new ("unixfdsrc socket-path=%s/socket ! appsink name=out sync=false", folder);
  g_autoptr (GstElement) input = gst_bin_get_by_name (GST_BIN (sender), "in");
  g_autoptr (GstElement) output = gst_bin_get_by_name (GST_BIN (receiver), "out");
  g_autoptr (GstSample) sample = NULL;
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstBuffer) sent = frame_new (&info);
  gst_buffer_replace_all_memory (sent, shared_memory_new (info.size));
  gst_app_src_set_caps (GST_APP_SRC (input), caps);
  gst_element_set_state (sender, GST_STATE_PLAYING);
  gst_element_set_state (receiver, GST_STATE_PLAYING);

  /* Frames sent before the receiver is connected are lost. */
  for (guint i = 0; i < 6000 && sample == NULL; i++) {
    gst_app_src_push_buffer (GST_APP_SRC (input), gst_buffer_ref (sent));
    sample = gst_app_sink_try_pull_sample (GST_APP_SINK (output), 20 * GST_MSECOND);
  }
  gst_element_set_state (receiver, GST_STATE_NULL);
  gst_element_set_state (sender, GST_STATE_NULL);
  test_folder_remove (folder);
  fail_unless (sample != NULL);

  GstBuffer *received = gst_sample_get_buffer (sample);
  g_autofree gchar *expected = describe (sent), *description = describe (received);
  check_results (received, WIDTH, HEIGHT, identity);
  fail_unless (test_flow_is_identical (sent, received));
  fail_unless_equals_string (description, expected);
}
GST_END_TEST

GST_START_TEST (refuse_truncated_data)
{
  const GType types[] = { GST_OCL_VISION_FLOW_META_API_TYPE, GST_OCL_VISION_CLASS_META_API_TYPE,
    GST_OCL_VISION_REGION_META_API_TYPE };
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, 8, 8);
  g_autoptr (GstBuffer) whole = frame_new (&info);
  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    g_autoptr (GByteArray) bytes = g_byte_array_new ();
    fail_unless (gst_meta_serialize_simple (gst_buffer_get_meta (whole, types[i]), bytes));

    /* GStreamer's header has the total size, the name's size, the name, a zero and the version. */
    for (guint size = 10 + GST_READ_UINT32_LE (bytes->data + 4); size <= bytes->len; size++) {
      g_autoptr (GstBuffer) buffer = gst_buffer_new ();
      guint32 consumed;

      GST_WRITE_UINT32_LE (bytes->data, size);
      gst_meta_deserialize (buffer, bytes->data, size, &consumed);
      fail_unless_equals_int (gst_buffer_get_n_meta (buffer, types[i]), size == bytes->len);
    }
  }
}
GST_END_TEST

#define SERIALISATION_CASES , cross_a_socket, refuse_truncated_data
#else
GST_START_TEST (serialisation)
{
  test_skip ("metas are serialised from GStreamer 1.24 on");
}
GST_END_TEST

#define SERIALISATION_CASES , serialisation
#endif

/* One more step, so that the list is expanded before its names are taken. */
#define MAIN(...) TEST_GST_MAIN (metas, __VA_ARGS__)

MAIN (survive_copies, follow_scaling, follow_flips_and_crops_or_go,
    are_not_reported_after_a_crop_in_place, tell_regions_with_one_id_apart SERIALISATION_CASES)
