/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The overlays where text cannot be drawn. Fontconfig starts once in a process, so MISSING in the
 * environment chooses one case. */
#include <sys/resource.h>

#include "tests/support/results.h"

#define WIDTH 640
#define HEIGHT 480

static const gchar *const overlays[] = { "classifyoverlay", "flowoverlay" };

static void
limit_addresses (rlim_t bytes)
{
  struct rlimit limit;

  fail_unless (getrlimit (RLIMIT_AS, &limit) == 0);
  limit.rlim_cur = MIN (bytes, limit.rlim_max);
  fail_unless (setrlimit (RLIMIT_AS, &limit) == 0);
}

static rlim_t
get_addresses_in_use (void)
{
  g_autofree gchar *pages = NULL;

  fail_unless (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL));
  return g_ascii_strtoull (pages, NULL, 10) * (rlim_t) sysconf (_SC_PAGESIZE);
}

/* Draws two frames with @megabytes of address space left, or with any for 0. Checks that something
 * is drawn, and returns the complaints. */
static gchar *
draw (const gchar *overlay, guint megabytes)
{
  g_autoptr (TestRig) rig = test_rig_new_started (overlay, GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) frame = test_frame_new_plain (&rig->info, 0);

  test_add_flow (frame, &rig->info, 8, test_motion_uniform, (gfloat[]){ 2, 1 });
  test_add_class (frame, &rig->info, NULL, "dog", 0.9f);
  test_add_region (frame, &rig->info, 1, (GstVideoRectangle){ 300, 200, 80, 80 }, 0, 0);
  if (megabytes > 0)
    limit_addresses (get_addresses_in_use () + ((rlim_t) megabytes << 20));
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) drawn = test_rig_push (rig, gst_buffer_ref (frame));
    fail_unless (drawn != NULL && !test_buffers_are_equal (drawn, frame));
  }
  limit_addresses (RLIM_INFINITY);
  return test_rig_take_complaints (rig);
}

static void
warn_without_fonts (void)
{
  g_autofree gchar *folder = test_folder_new ();
  g_autofree gchar *path = g_build_filename (folder, "fonts.conf", NULL);
  g_autofree gchar *config =
      g_strdup_printf ("<fontconfig><cachedir>%s</cachedir></fontconfig>", folder);

  fail_unless (g_file_set_contents (path, config, -1, NULL));
  g_setenv ("FONTCONFIG_FILE", path, TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (overlays); i++) {
    g_autofree gchar *complaints = draw (overlays[i], 0);

    fail_unless_says (complaints, "warning: No font is installed");
    fail_unless_equals_int (test_count_text (complaints, "warning:"), 1);
  }
  test_folder_remove (folder);
}

/* Raises the limit until there is text. */
static void
warn_without_addresses (void)
{
  for (guint megabytes = 6, i = 0;; megabytes += 1 + megabytes / 8, i++) {
    g_autofree gchar *complaints = draw (overlays[i % G_N_ELEMENTS (overlays)], megabytes);

    fail_unless (megabytes < 512, "%s", complaints);
    if (*complaints == '\0' && i > 0)
      break;
    fail_unless_says (complaints, "ulimit -v");
    fail_unless_equals_int (test_count_text (complaints, "warning:"), 1);
  }
}

GST_START_TEST (warns_of_what_is_missing)
{
  if (g_strcmp0 (g_getenv ("MISSING"), "fonts") == 0)
    warn_without_fonts ();
  else
    warn_without_addresses ();
}
GST_END_TEST

TEST_GST_MAIN (overlay_text, warns_of_what_is_missing)
