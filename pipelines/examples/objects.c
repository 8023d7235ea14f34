/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists each frame's objects with box, label, score, id and velocity, from a pad probe.
 *
 *   cc objects.c -o objects $(pkg-config --cflags --libs gstreamer-oclvision-1.0)
 *   ./objects 'filesrc location=street.mp4 ! decodebin' DETECTOR
 */
#include <gst/oclvision/oclvision.h>

static GstPadProbeReturn
print_objects (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    const GstOclVisionObject *object = objects->pdata[i];

    g_print ("%.2f s: #%d %s %.2f at %d,%d size %dx%d velocity %+.1f %+.1f\n",
        (gdouble) GST_BUFFER_PTS (buffer) / GST_SECOND, object->id,
        object->label != NULL ? object->label : "unlabelled", object->score, object->x, object->y,
        object->w, object->h, object->velocity_x, object->velocity_y);
  }
  return GST_PAD_PROBE_OK;
}

static void
run (GstElement *pipeline, GError **error)
{
  g_autoptr (GstElement) tracker = gst_bin_get_by_name (GST_BIN (pipeline), "track");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (tracker, "src");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, print_objects, NULL, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, error, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc != 3) {
    g_printerr ("Usage: %s SOURCE DETECTOR\n", argv[0]);
    return 2;
  }

  g_autoptr (GError) error = NULL;
  g_autofree gchar *description = g_strconcat (argv[1],
      " ! videoconvert ! patchmatchflow ! visiondetect name=detect ! flowtrack name=track ! "
      "fakesink",
      NULL);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);

  if (error == NULL) {
    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "detect::model-file", argv[2], NULL);
    run (pipeline, &error);
  }
  if (error != NULL)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
