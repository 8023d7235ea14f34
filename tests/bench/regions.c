/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a 1080p frame costs with many regions whose ids are all 0, as a foreign detector makes them.
 *
 *   bench-regions MODEL REGIONS...
 *
 * Each column is the thread's CPU time in one element, for the quickest frame. The classifier runs
 * on the first frame only, so its column is the matching of regions, without inference. */
#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <time.h>

#define WIDTH 1920
#define HEIGHT 1080
#define FRAMES 4
#define N_STAGES 3

static gdouble
get_milliseconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (gdouble) now.tv_sec * 1e3 + (gdouble) now.tv_nsec / 1e6;
}

static GstBuffer *
new_frame (const GstVideoInfo *info, guint index, guint count)
{
  GstBuffer *frame = gst_buffer_new_allocate (NULL, info->size, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  gst_buffer_memset (frame, 0, 128, info->size);
  for (guint i = 0; i < count; i++) {
    const guint x = g_rand_int_range (random, 0, WIDTH - 64);
    const guint y = g_rand_int_range (random, 0, HEIGHT - 64);

    gst_buffer_add_video_region_of_interest_meta (frame, "thing", x + index, y, 32, 48);
  }
  return frame;
}

static gboolean
measure (const gchar *model, guint count)
{
  g_autofree gchar *classify = g_strdup_printf (
      "caffeclassify model-file=\"%s\" inference-region=roi inference-interval=100", model);
  const gchar *descriptions[N_STAGES] = { classify, "classifyoverlay", "visionjsonenc" };
  gdouble least[N_STAGES] = { G_MAXDOUBLE, G_MAXDOUBLE, G_MAXDOUBLE };
  GstHarness *stages[N_STAGES];
  gboolean has_failed = FALSE;
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  for (guint s = 0; s < N_STAGES; s++) {
    stages[s] = gst_harness_new_parse (descriptions[s]);
    gst_harness_set_src_caps (stages[s], gst_video_info_to_caps (&info));
  }
  for (guint i = 0; i < FRAMES && !has_failed; i++) {
    g_autoptr (GstBuffer) frame = new_frame (&info, i, count);

    for (guint s = 0; s < N_STAGES && frame != NULL; s++) {
      const gdouble start = get_milliseconds ();

      gst_harness_push (stages[s], frame);
      frame = gst_harness_try_pull (stages[s]);

      const gdouble time = get_milliseconds () - start;
      least[s] = i > 0 ? MIN (least[s], time) : least[s];
    }
    has_failed = frame == NULL;
  }
  for (guint s = 0; s < N_STAGES; s++)
    gst_harness_teardown (stages[s]);
  if (!has_failed)
    g_print ("%7u %10.1f %10.1f %10.1f\n", count, least[0], least[1], least[2]);
  return !has_failed;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc < 3) {
    g_printerr ("Usage: %s MODEL REGIONS...\n", argv[0]);
    return 2;
  }
  g_print ("%7s %10s %10s %10s\n", "regions", "classify", "overlay", "JSON");
  for (gint i = 2; i < argc; i++) {
    if (!measure (argv[1], (guint) g_ascii_strtoull (argv[i], NULL, 10))) {
      g_printerr ("An element failed. GST_DEBUG=2 shows why.\n");
      return 1;
    }
  }
  return 0;
}
