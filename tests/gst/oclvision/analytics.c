/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regions and classes as GstAnalytics metadata, from the real elements. */
#include "config.h"

#include "tests/support/crossing.h"
#include "tests/support/models.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>

static void
check_best_class (GstAnalyticsClsMtd *classes, const gchar *label)
{
  fail_unless_equals_string (
      g_quark_to_string (gst_analytics_cls_mtd_get_quark (classes, 0)), label);
  fail_unless (gst_analytics_cls_mtd_get_level (classes, 0) > 0.25f);
}

GST_START_TEST (mirror_our_metas)
{
  const TestCrossing scene = { .things = { { 40, 100, 8, 0, TEST_THING_RED } } };
  g_autofree gchar *model = test_folder_new ();
  g_autoptr (GstBuffer) buffer = NULL;

  test_model_write (model, 10);
  g_autoptr (TestRig) rig = test_rig_new ("motionregions ! caffeclassify model-file=%s "
                                          "inference-region=roi ! caffeclassify model-file=%s",
      model, model);
  fail_unless (
      test_rig_start (rig, GST_VIDEO_FORMAT_I420, TEST_CROSSING_WIDTH, TEST_CROSSING_HEIGHT));
  for (guint i = 0; i < 5; i++) {
    gst_clear_buffer (&buffer);
    buffer = test_rig_push (rig, test_crossing_new_frame (&scene, &rig->info, i, TRUE));
  }

  GstAnalyticsRelationMeta *relations = gst_buffer_get_analytics_relation_meta (buffer);
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta_id (buffer, 1);
  GstAnalyticsMtd detection, track, classes;
  GstClockTime begin, last;
  gpointer state = NULL;
  gint x, y, w, h;
  guint64 id;
  gboolean lost;

  fail_unless (relations != NULL && region != NULL);
  fail_unless_equals_int (gst_analytics_relation_get_length (relations), 4);
  fail_unless (gst_analytics_relation_meta_iterate (
      relations, &state, gst_analytics_od_mtd_get_mtd_type (), &detection));
  fail_unless (gst_analytics_od_mtd_get_location (&detection, &x, &y, &w, &h, NULL));
  fail_unless (x == (gint) region->x && y == (gint) region->y && w == (gint) region->w &&
      h == (gint) region->h);
  fail_unless_equals_int (gst_analytics_od_mtd_get_obj_type (&detection), region->roi_type);

  fail_unless (gst_analytics_relation_meta_get_direct_related (relations, detection.id,
      GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type (), NULL, &track));
  fail_unless (gst_analytics_tracking_mtd_get_info (&track, &id, &begin, &last, &lost));
  fail_unless (id == 1 && begin == TEST_SCENE_INTERVAL && last == GST_BUFFER_PTS (buffer));

  fail_unless (gst_analytics_relation_meta_get_direct_related (relations, detection.id,
      GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type (), NULL, &classes));
  check_best_class (&classes, "red");

  const gchar *label;
  fail_unless (gst_ocl_vision_class_meta_get_class (
      gst_buffer_get_ocl_vision_class_meta (buffer), 0, NULL, &label, NULL));
  fail_unless (gst_analytics_relation_meta_get_cls_mtd (relations, 3, &classes));
  check_best_class (&classes, label);
  test_folder_remove (model);
}
GST_END_TEST

TEST_GST_MAIN (analytics, mirror_our_metas)

#else

int
main (void)
{
  return test_skip ("this build has no GstAnalytics");
}

#endif
