/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the embedding example that EXAMPLE names, on a clip whose motion is known. */
#include <gio/gio.h>

#include "tests/support/chain.h"

#define N_FRAMES 4

/* Writes the clip into the model's folder, and returns the source that reads it. */
static gchar *
write_clip (void)
{
  g_autofree gchar *path = g_build_filename (test_chain_get_model (), "clip.raw", NULL);
  g_autoptr (GstBuffer) clip = gst_buffer_new ();
  GstVideoInfo info;
  GstMapInfo map;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, 320, 240);
  for (guint i = 0; i < N_FRAMES; i++)
    clip = gst_buffer_append (clip, test_scene_new_frame (&info, i));
  fail_unless (gst_buffer_map (clip, &map, GST_MAP_READ));
  fail_unless (g_file_set_contents (path, (gchar *) map.data, (gssize) map.size, NULL));
  gst_buffer_unmap (clip, &map);
  return g_strdup_printf ("filesrc location=\"%s\" ! rawvideoparse width=320 height=240", path);
}

/* Returns the output and the complaints. The example's command is in the environment. */
static gchar *
run_example (const gchar *source, const gchar *argument, gboolean should_succeed)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  gchar *output = NULL;

  if (g_getenv ("EXAMPLE_INTERPRETER") != NULL)
    g_strv_builder_add (builder, g_getenv ("EXAMPLE_INTERPRETER"));
  g_strv_builder_add_many (builder, g_getenv ("EXAMPLE"), source, argument, NULL);

  g_auto (GStrv) command = g_strv_builder_end (builder);
  g_autoptr (GSubprocess) example = g_subprocess_newv ((const gchar *const *) command,
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, NULL);
  fail_unless (example != NULL);
  fail_unless (g_subprocess_communicate_utf8 (example, NULL, NULL, &output, NULL, NULL));
  fail_unless (g_subprocess_get_if_exited (example), "%s", output);
  fail_unless (g_subprocess_get_successful (example) == should_succeed, "%s", output);
  return output;
}

static gboolean
takes_model (void)
{
  return strstr (strrchr (g_getenv ("EXAMPLE"), '/'), "appsink") != NULL;
}

GST_START_TEST (it_prints_the_motion)
{
  g_autofree gchar *source = write_clip ();
  g_autofree gchar *output =
      run_example (source, takes_model () ? test_chain_get_model () : source, TRUE);
  g_autofree gchar *pattern = g_strdup_printf (takes_model ()
          ? "^no motion known, \\w+ 0\\.\\d+\\n(motion \\+2\\.0 -1\\.0, "
            "(north|east|south|west) [01]\\.\\d+\\n){%d}$"
          : "^((camera [12]: motion \\+2\\.0 -1\\.0\\n){2}){%d}$",
      N_FRAMES - 1);

  fail_unless (g_regex_match_simple (pattern, output, 0, 0), "%s", output);
}
GST_END_TEST

GST_START_TEST (it_reports_a_failure)
{
  g_autofree gchar *source = write_clip ();
  g_autofree gchar *output =
      run_example (source, takes_model () ? "/no/such/model" : "no-such-source", FALSE);

  fail_unless_says (output, takes_model () ? "/no/such/model" : "no-such-source");
}
GST_END_TEST

TEST_GST_MAIN (examples, it_prints_the_motion, it_reports_a_failure)
