/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the overlays cost on 1080p frames, and what motionregions costs beside the flow.
 *
 *   bench-overlay CLIP [FORMAT...]
 *
 * The overlays get the clip's real flow, three classes and eight labelled regions, in frames that
 * are shared as behind a decoder or a tee: their times include the copy that this forces. */
#include <gst/app/gstappsink.h>
#include <gst/check/gstharness.h>
#include <gst/oclvision/oclvision.h>

#define OVERLAY_FRAMES 12
#define OVERLAY_ROUNDS 4
#define REGION_FRAMES 40
#define LABELLED_REGIONS 8

typedef struct
{
  GstCaps *caps;
  GPtrArray *frames;
} Clip;

static void
clip_clear (Clip *clip)
{
  gst_clear_caps (&clip->caps);
  g_clear_pointer (&clip->frames, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Clip, clip_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, gst_harness_teardown)

static gboolean
clip_read (Clip *clip, const gchar *path, const gchar *caps, guint count)
{
  g_autofree gchar *description =
      g_strdup_printf ("filesrc name=file ! decodebin ! videoconvertscale ! %s ! appsink name=sink "
                       "sync=0 max-buffers=1",
          caps);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, NULL);
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  clip->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_object_set (file, "location", path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (clip->frames->len < count) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 10 * GST_SECOND);
    if (sample == NULL)
      break;
    gst_caps_replace (&clip->caps, gst_sample_get_caps (sample));
    g_ptr_array_add (clip->frames, gst_buffer_copy_deep (gst_sample_get_buffer (sample)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (clip->frames->len < count)
    g_printerr ("Cannot read %u frames of %s as %s.\n", count, path, caps);
  return clip->frames->len == count;
}

static GstHarness *
harness_new (const Clip *clip, const gchar *description)
{
  GstHarness *harness = gst_harness_new_parse (description);

  gst_harness_set_src_caps (harness, gst_caps_ref (clip->caps));
  return harness;
}

static GstBuffer *
push_timed (GstHarness *harness, GstBuffer *buffer, gdouble *milliseconds)
{
  gint64 start = g_get_monotonic_time ();

  buffer = gst_harness_push_and_pull (harness, buffer);
  *milliseconds = (gdouble) (g_get_monotonic_time () - start) / 1000;
  return buffer;
}

static gint
compare_times (gconstpointer first, gconstpointer second)
{
  gdouble a = *(const gdouble *) first, b = *(const gdouble *) second;
  return (a > b) - (a < b);
}

static gdouble
get_median (gdouble *times, gsize count)
{
  qsort (times, count, sizeof *times, compare_times);
  return times[count / 2];
}

static void
add_labels (GstBuffer *buffer, guint frame)
{
  const gchar *names[] = { "sulphur-crested cockatoo", "African grey", "albatross" };
  GstOclVisionClassMeta *classes = gst_buffer_add_ocl_vision_class_meta (buffer, 1920, 1080, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    gst_ocl_vision_class_meta_add_class (
        classes, i, names[i], (gfloat) (80 - frame) / (gfloat) (100 << 2 * i));

  for (guint i = 0; i < LABELLED_REGIONS; i++) {
    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
        buffer, "motion", 100 + i % 4 * 440 + frame, 260 + i / 4 * 400, 240, 320);
    region->id = (gint) i + 1;
    gst_buffer_add_ocl_vision_region_meta (buffer, 1920, 1080, region)->relative_velocity_x = 3;
    gst_ocl_vision_class_meta_add_class (
        gst_buffer_add_ocl_vision_class_meta (buffer, 1920, 1080, region), i, names[i % 3],
        (gfloat) (50 + frame + i) / 100);
  }
}

static gboolean
measure_overlays (const gchar *path, const gchar *format)
{
  const gchar *modes[] = { "color", "arrows", "lines", "confidence", "warp" };
  g_autofree gchar *caps = g_strdup_printf ("video/x-raw,format=%s,width=1920,height=1080", format);
  gdouble times[OVERLAY_FRAMES * OVERLAY_ROUNDS];
  g_auto (Clip) clip = { 0 };

  if (!clip_read (&clip, path, caps, OVERLAY_FRAMES))
    return FALSE;

  g_autoptr (GstHarness) flow = harness_new (&clip, "patchmatchflow");
  for (guint i = 0; i < OVERLAY_FRAMES; i++) {
    GstBuffer *frame =
        gst_buffer_make_writable (gst_harness_push_and_pull (flow, clip.frames->pdata[i]));
    add_labels (frame, i);
    clip.frames->pdata[i] = frame;
  }

  g_print ("%-10s", format);
  for (guint m = 0; m < G_N_ELEMENTS (modes); m++) {
    g_autofree gchar *description =
        g_strdup_printf ("flowoverlay mode=%s ! classifyoverlay", modes[m]);
    g_autoptr (GstHarness) overlays = harness_new (&clip, description);

    for (guint i = 0; i < G_N_ELEMENTS (times); i++)
      gst_buffer_unref (push_timed (
          overlays, gst_buffer_ref (clip.frames->pdata[i % OVERLAY_FRAMES]), &times[i]));
    g_print ("  %s %.2f", modes[m], get_median (times, G_N_ELEMENTS (times)));
  }
  g_print ("\n");
  return TRUE;
}

static void
measure_regions (const Clip *clip, const gchar *quality)
{
  g_autofree gchar *description = g_strconcat ("patchmatchflow quality=", quality, NULL);
  g_autoptr (GstHarness) flow = harness_new (clip, description);
  g_autoptr (GstHarness) regions = harness_new (clip, "motionregions");
  gdouble flow_times[REGION_FRAMES], region_times[REGION_FRAMES];

  for (guint i = 0; i < REGION_FRAMES; i++) {
    GstBuffer *frame = push_timed (flow, gst_buffer_ref (clip->frames->pdata[i]), &flow_times[i]);
    gst_buffer_unref (push_timed (regions, frame, &region_times[i]));
  }

  g_autoptr (GstElement) element = gst_harness_find_element (flow, "patchmatchflow");
  g_autoptr (GstStructure) stats = NULL;
  gdouble ours = get_median (region_times, REGION_FRAMES),
          base = get_median (flow_times, REGION_FRAMES);
  g_object_get (element, "stats", &stats, NULL);
  g_print ("%-10s  regions %.2f  flow %.2f  ratio %.3f  on %s\n", quality, ours, base, ours / base,
      gst_structure_get_string (stats, "device"));
}

int
main (int argc, char **argv)
{
  g_auto (Clip) clip = { 0 };

  gst_init (&argc, &argv);
  if (argc < 2) {
    g_printerr ("usage: bench-overlay CLIP [FORMAT...]\n");
    return EXIT_FAILURE;
  }
  if (!clip_read (&clip, argv[1], "video/x-raw,format=NV12", REGION_FRAMES))
    return EXIT_FAILURE;

  g_print ("motionregions at the clip's size, median ms per frame\n");
  measure_regions (&clip, "fast");
  measure_regions (&clip, "balanced");

  if (argc > 2)
    g_print ("flowoverlay and classifyoverlay together at 1080p, median ms per frame\n");
  for (gint i = 2; i < argc; i++) {
    if (!measure_overlays (argv[1], argv[i]))
      return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
