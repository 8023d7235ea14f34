/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What GST_DEBUG tells a user. */
#include "tests/support/rig.h"
#include "tests/support/own-log.h"

static void
collect (GstDebugCategory *category, GstDebugLevel level, const gchar *file, const gchar *function,
    gint line, GObject *object, GstDebugMessage *message, gpointer log)
{
  static GMutex lock;

  g_mutex_lock (&lock);
  g_string_append_printf (
      log, "\n%s: %s", gst_debug_category_get_name (category), gst_debug_message_get (message));
  g_mutex_unlock (&lock);
}

static GString *
start_log (const gchar *thresholds)
{
  GString *log = g_string_new (NULL);

  IGNORING_LEAKS (gst_debug_add_log_function (collect, log, NULL));
  gst_debug_set_threshold_from_string (thresholds, TRUE);
  return log;
}

static gchar *
end_log (GString *log)
{
  gst_debug_set_threshold_from_string ("0", TRUE);
  IGNORING_LEAKS (gst_debug_remove_log_function (collect));
  return g_string_free (log, FALSE);
}

static gint
compare_name (gconstpointer category, gconstpointer name)
{
  return strcmp (gst_debug_category_get_name ((GstDebugCategory *) category), name);
}

GST_START_TEST (every_element_has_a_category_of_its_name)
{
  GList *factories = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "oclvision");

  fail_unless (factories != NULL);
  for (GList *item = factories; item != NULL; item = item->next) {
    const gchar *name = GST_OBJECT_NAME (item->data);

    gst_object_unref (gst_object_ref_sink (gst_element_factory_make (name, NULL)));
    g_autoptr (GSList) categories = gst_debug_get_all_categories ();
    fail_unless (g_slist_find_custom (categories, name, compare_name) != NULL, "%s has none", name);
  }
  gst_plugin_feature_list_free (factories);
}
GST_END_TEST

GST_START_TEST (the_log_follows_a_frame)
{
  GString *log = start_log ("oclvision*:6,patchmatchflow:6,motionregions:6,*overlay:6,floenc:6");
  TestRig *rig = test_rig_new_started (
      "patchmatchflow ! patchmatchflow ! motionregions ! flowoverlay ! classifyoverlay ! floenc",
      GST_VIDEO_FORMAT_NV12, 64, 48);

  gst_buffer_unref (test_rig_push_scene (rig, 0));
  test_rig_free (rig);

  g_autofree gchar *text = end_log (log);
  static const gchar *const parts[] = { "opened by this element", "' from downstream",
    "oclvision: planned for 64x48", "oclvisionupload: uploading", "is on the device already",
    "\npatchmatchflow: ", "\nmotionregions: ", "\nflowoverlay: ", "\nclassifyoverlay: ",
    "\nfloenc: " };
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    fail_unless (strstr (text, parts[i]) != NULL, "the log lacks \"%s\"", parts[i]);
}
GST_END_TEST

GST_START_TEST (a_dropped_frame_is_explained)
{
  g_autoptr (TestRig) rig = test_rig_new_started ("patchmatchflow", GST_VIDEO_FORMAT_NV12, 64, 48);
  GString *log = start_log ("oclvisionqos:4");

  gst_harness_push_upstream_event (
      rig->harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  fail_unless (test_rig_push_scene (rig, 1) == NULL);

  g_autofree gchar *text = end_log (log);
  fail_unless_says (text, "dropped the frame at 0:00:00.040000000: the sink's QoS");
}
GST_END_TEST

TEST_GST_MAIN (debug, every_element_has_a_category_of_its_name, the_log_follows_a_frame,
    a_dropped_frame_is_explained)
