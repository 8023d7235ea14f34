/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each frame's vectors and classes from an appsink.
 *
 *   cc appsink.c -o appsink $(pkg-config --cflags --libs gstreamer-oclvision-1.0 gstreamer-app-1.0)
 *   ./appsink 'filesrc location=clip.mp4 ! decodebin' MODEL
 */
#include <gst/app/gstappsink.h>
#include <gst/oclvision/oclvision.h>

static void
print_results (GstBuffer *buffer)
{
  GstOclVisionFlowMeta *flow = gst_buffer_get_ocl_vision_flow_meta (buffer);
  GstOclVisionClassMeta *classes = gst_buffer_get_ocl_vision_class_meta (buffer);
  const gchar *label;
  gfloat score;

  if (flow != NULL && flow->status == GST_OCL_VISION_FLOW_STATUS_OK) {
    const gfloat *vectors = g_bytes_get_data (flow->vectors, NULL);
    gsize count = (gsize) flow->grid_width * flow->grid_height;
    gdouble x = 0, y = 0;

    for (gsize i = 0; i < count; i++) {
      x += vectors[2 * i];
      y += vectors[2 * i + 1];
    }
    g_print ("motion %+.1f %+.1f", x / (gdouble) count, y / (gdouble) count);
  } else {
    g_print ("no motion known");
  }
  if (classes != NULL && gst_ocl_vision_class_meta_get_class (classes, 0, NULL, &label, &score))
    g_print (", %s %.2f", label != NULL ? label : "unlabelled", score);
  g_print ("\n");
}

/* Returns when the stream has ended or failed. An error alone does not wake a waiting appsink. */
static void
read_frames (GstElement *pipeline, GstAppSink *sink, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (;;) {
    g_autoptr (GstSample) sample = gst_app_sink_try_pull_sample (sink, 100 * GST_MSECOND);
    g_autoptr (GstMessage) failure = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

    if (sample != NULL)
      print_results (gst_sample_get_buffer (sample));
    if (failure != NULL)
      gst_message_parse_error (failure, error, NULL);
    if (failure != NULL || (sample == NULL && gst_app_sink_is_eos (sink)))
      break;
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc != 3) {
    g_printerr ("Usage: %s SOURCE MODEL\n", argv[0]);
    return 2;
  }

  g_autoptr (GError) error = NULL;
  g_autofree gchar *description = g_strconcat (argv[1],
      " ! videoconvert ! patchmatchflow ! caffeclassify name=classify"
      " ! appsink name=sink sync=false max-buffers=2",
      NULL);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);

  if (error == NULL) {
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "classify::model-file", argv[2], NULL);
    read_frames (pipeline, GST_APP_SINK (sink), &error);
  }
  if (error != NULL)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
