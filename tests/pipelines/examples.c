/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the embedding example that EXAMPLE names, on a clip whose motion is known. */
#include <gio/gio.h>

#include "tests/support/chain.h"

#define N_FRAMES 4

typedef GstBuffer *(*FrameFunc) (const GstVideoInfo *info, guint index);

/* Writes the clip into the model's folder, and returns the source that reads it. */
static gchar *
write_clip (GstVideoFormat format, FrameFunc new_frame, guint count)
{
  g_autofree gchar *path = g_build_filename (test_chain_get_model (), "clip.raw", NULL);
  g_autoptr (GstBuffer) clip = gst_buffer_new ();
  GstVideoInfo info;
  GstMapInfo map;

  gst_video_info_set_format (&info, format, 320, 240);
  for (guint i = 0; i < count; i++)
    clip = gst_buffer_append (clip, new_frame (&info, i));
  fail_unless (gst_buffer_map (clip, &map, GST_MAP_READ));
  fail_unless (g_file_set_contents (path, (gchar *) map.data, (gssize) map.size, NULL));
  gst_buffer_unmap (clip, &map);
  return g_strdup_printf (
      "filesrc location=\"%s\" ! rawvideoparse width=320 height=240 format=%d", path, format);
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
is_example (const gchar *name)
{
  return strstr (strrchr (g_getenv ("EXAMPLE"), '/'), name) != NULL;
}

static gboolean
takes_model (void)
{
  return !is_example ("own-kernel");
}

/* A red square of 60 pixels on black, which starts at 40,90 and goes right by 4 on each frame. */
static GstBuffer *
new_square_frame (const GstVideoInfo *info, guint index)
{
  GstBuffer *frame = gst_buffer_new_allocate (NULL, info->size, NULL);

  gst_buffer_memset (frame, 0, 0, info->size);
  for (gsize i = 0; i < 3600; i++)
    gst_buffer_memset (
        frame, (90 + i / 60) * info->stride[0] + 3 * (40 + 4 * (gsize) index + i % 60), 255, 1);
  return frame;
}

static void
check_objects (void)
{
  g_autofree gchar *source = write_clip (GST_VIDEO_FORMAT_RGB, new_square_frame, 21);
  g_autofree gchar *output = run_example (source, test_chain_get_detector (), TRUE);

  fail_unless (
      g_regex_match_simple ("^(0\\.\\d\\d s: #1 red 0\\.5\\d at .*\\n)+"
                            "0\\.80 s: #1 red 0\\.5\\d at (11[6-9]|12[0-4]),(8[6-9]|9[0-4]) "
                            "size (5[5-9]|6[0-5])x(5[5-9]|6[0-5]) velocity "
                            "\\+(3\\.[5-9]|4\\.[0-5]) [-+]0\\.[0-4]\\n$",
          output, 0, 0),
      "%s", output);
}

static void
check_motion (void)
{
  g_autofree gchar *source = write_clip (GST_VIDEO_FORMAT_I420, test_scene_new_frame, N_FRAMES);
  g_autofree gchar *output =
      run_example (source, takes_model () ? test_chain_get_model () : source, TRUE);
  g_autofree gchar *pattern = g_strdup_printf (takes_model ()
          ? "^no motion known, \\w+ 0\\.\\d+\\n(motion \\+2\\.0 -1\\.0, "
            "(north|east|south|west) [01]\\.\\d+\\n){%d}$"
          : "^((camera [12]: motion \\+2\\.0 -1\\.0\\n){2}){%d}$",
      N_FRAMES - 1);

  fail_unless (g_regex_match_simple (pattern, output, 0, 0), "%s", output);
}

GST_START_TEST (it_prints_the_results)
{
  if (is_example ("objects"))
    check_objects ();
  else
    check_motion ();
}
GST_END_TEST

GST_START_TEST (it_reports_a_failure)
{
  g_autofree gchar *source = write_clip (GST_VIDEO_FORMAT_I420, test_scene_new_frame, N_FRAMES);
  g_autofree gchar *output =
      run_example (source, takes_model () ? "/no/such/model" : "no-such-source", FALSE);

  fail_unless_says (output, takes_model () ? "/no/such/model" : "no-such-source");
}
GST_END_TEST

TEST_GST_MAIN (examples, it_prints_the_results, it_reports_a_failure)
