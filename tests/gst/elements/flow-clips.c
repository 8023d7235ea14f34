/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* patchmatchflow on footage whose codec left faint texture standing. Needs clips/ of
 * OCLVISION_TEST_DATA, and python3-imageio. */
#include <math.h>

#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "tests/support/chain.h"

#define COCKATOO "/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"

/* The first @count frames of a clip, with their flow. */
static GPtrArray *
analyse (const gchar *path, const gchar *size, guint count)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("filesrc location=\"%s\" ! decodebin ! videoscale ! video/x-raw,%s ! "
                         "patchmatchflow ! appsink name=sink sync=false max-buffers=1",
          path, size);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GPtrArray *frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (frames->len < count) {
    g_autoptr (GstSample) sample = NULL;

    g_signal_emit_by_name (sink, "try-pull-sample", 60 * GST_SECOND, &sample);
    fail_unless (sample != NULL);
    g_ptr_array_add (frames, gst_buffer_copy_deep (gst_sample_get_buffer (sample)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return frames;
}

GST_START_TEST (a_standing_sky_does_not_hold_the_camera)
{
  /* The motion at (320, 250), as OpenCV's feature tracker measures it. */
  static const struct
  {
    guint frame;
    gfloat u, v;
  } shakes[] = { { 26, -0.1f, -6 }, { 42, 5.8f, 1.9f }, { 57, 8.6f, 0.6f }, { 82, -9.6f, 1 },
    { 96, 13.8f, 0.2f }, { 100, -13.7f, -3.2f }, { 113, 13.5f, 1.1f }, { 118, -10.6f, 3.2f } };
  g_autofree gchar *path = test_data_path ("clips/shaky-1.mp4");
  g_autoptr (GPtrArray) frames = analyse (path, "width=640,height=360", 119);

  for (guint i = 0; i < G_N_ELEMENTS (shakes); i++) {
    const gfloat *camera =
        gst_buffer_get_ocl_vision_flow_meta (frames->pdata[shakes[i].frame])->camera;

    fail_unless (hypotf ((camera[0] - 1) * 320 + camera[1] * 250 + camera[2] - shakes[i].u,
                     camera[3] * 320 + (camera[4] - 1) * 250 + camera[5] - shakes[i].v) < 0.7f);
  }
}
GST_END_TEST

static gfloat
get_mean_confidence (const GstOclVisionFlowMeta *meta, guint left, guint top, guint side)
{
  const gfloat *confidence = g_bytes_get_data (meta->confidence, NULL);
  gfloat sum = 0;

  for (guint i = 0; i < side * side; i++)
    sum += confidence[(top + i / side) * meta->grid_width + left + i % side];
  return sum / (gfloat) (side * side);
}

GST_START_TEST (a_blank_wall_is_not_confidently_still)
{
  g_autoptr (GPtrArray) frames = analyse (COCKATOO, "width=856,height=480", 26);
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (frames->pdata[25]);

  fail_unless (get_mean_confidence (meta, 2, 20, 40) <= 0.4f);
  /* The beak */
  fail_unless (get_mean_confidence (meta, 105, 45, 20) > 0.6f);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  const TFun functions[] = { a_standing_sky_does_not_hold_the_camera,
    a_blank_wall_is_not_confidently_still };

  g_free (test_data_path ("clips"));
  gst_check_init (&argc, &argv);

  g_autoptr (GstElementFactory) decoder = gst_element_factory_find ("avdec_h264");

  if (decoder == NULL)
    return test_skip ("this GStreamer has no avdec_h264");
  if (!g_file_test (COCKATOO, G_FILE_TEST_EXISTS))
    return test_skip ("python3-imageio is not installed");
  return test_gst_run ("flow-clips", functions,
      "a_standing_sky_does_not_hold_the_camera, a_blank_wall_is_not_confidently_still");
}
