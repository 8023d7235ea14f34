/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/rig.h"

#include <math.h>
#include <stdio.h>

/* Larger than the pan of a few frames, within which matches leave the picture. */
#define EDGE 12

static gdouble
lattice (gint x, gint y)
{
  guint32 hash = (guint32) x * 0x9e3779b1u ^ (guint32) y * 0x85ebca6bu;

  hash = (hash ^ (hash >> 15)) * 0x2c1b3c6du;
  return (hash >> 24) / 255.0;
}

/* Random values every 2^@shift pixels, interpolated. */
static gdouble
noise (gint x, gint y, gint shift)
{
  gint left = x >> shift, top = y >> shift;
  gdouble u = ldexp (x, -shift) - left, v = ldexp (y, -shift) - top;

  return (lattice (left, top) * (1 - u) + lattice (left + 1, top) * u) * (1 - v) +
      (lattice (left, top + 1) * (1 - u) + lattice (left + 1, top + 1) * u) * v;
}

GstBuffer *
test_scene_new_frame (const GstVideoInfo *info, guint index)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info->size, NULL);
  const GstVideoFormatInfo *format = info->finfo;
  /* Planar formats keep their bits at the bottom of a word, and the others at the top. */
  guint shift = format->n_planes == 3 ? format->depth[0] - 8 : 8;
  GstVideoFrame frame;

  gst_buffer_memset (buffer, 0, 0, info->size);
  fail_unless (gst_video_frame_map (&frame, (GstVideoInfo *) info, buffer, GST_MAP_WRITE));
  for (guint c = 0; c < format->n_components; c++) {
    /* GStreamer's table puts P010's V at an odd byte. */
    guint8 *samples = (guint8 *) GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
        (format->bits > 8 ? format->poffset[c] % 2 : 0);
    gboolean is_chroma = c > 0 && GST_VIDEO_INFO_IS_YUV (info);

    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); y++) {
      for (gint x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH (&frame, c); x++) {
        gint u = x - (gint) index * TEST_SCENE_STEP_X, v = y - (gint) index * TEST_SCENE_STEP_Y;
        guint8 *sample =
            &samples[y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c) + x * format->pixel_stride[c]];
        guint8 level =
            is_chroma ? 128 : (guint8) (20 + 110 * noise (u, v, 2) + 100 * noise (u, v, 4));

        if (format->bits <= 8)
          *sample = level;
        else if (GST_VIDEO_FORMAT_INFO_IS_LE (format))
          GST_WRITE_UINT16_LE (sample, level << shift);
        else
          GST_WRITE_UINT16_BE (sample, level << shift);
      }
    }
  }
  gst_video_frame_unmap (&frame);

  GST_BUFFER_PTS (buffer) = index * TEST_SCENE_INTERVAL;
  GST_BUFFER_DURATION (buffer) = TEST_SCENE_INTERVAL;
  return buffer;
}

gdouble
test_scene_get_error (GstBuffer *buffer, gint steps)
{
  const GstOclVisionFlowMeta *meta = gst_buffer_get_ocl_vision_flow_meta (buffer);
  gdouble sum = 0;
  guint count = 0;

  fail_unless (meta != NULL);
  fail_unless_equals_int (meta->status, GST_OCL_VISION_FLOW_STATUS_OK);
  for (guint y = EDGE; y + EDGE < meta->height; y += 2) {
    for (guint x = EDGE; x + EDGE < meta->width; x += 2, count++) {
      gfloat dx, dy;

      fail_unless (gst_ocl_vision_flow_meta_get_vector_at (meta, (gfloat) x, (gfloat) y, &dx, &dy));
      sum += hypot (dx - steps * TEST_SCENE_STEP_X, dy - steps * TEST_SCENE_STEP_Y);
    }
  }
  fail_unless (count > 0);
  return sum / count;
}

TestRig *
test_rig_new (const gchar *format, ...)
{
  TestRig *rig = g_new0 (TestRig, 1);
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *description = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  rig->bin = gst_parse_bin_from_description (description, TRUE, &error);
  fail_unless (error == NULL, "%s", error != NULL ? error->message : "");
  gst_object_ref_sink (rig->bin);
  rig->bus = gst_bus_new ();
  gst_element_set_bus (rig->bin, rig->bus);
  return rig;
}

TestRig *
test_rig_new_started (const gchar *description, GstVideoFormat format, gint width, gint height)
{
  TestRig *rig = test_rig_new ("%s", description);

  if (!test_rig_start (rig, format, width, height))
    fail ("%s", test_rig_take_complaints (rig));
  return rig;
}

void
test_rig_free (TestRig *rig)
{
  g_clear_pointer (&rig->harness, gst_harness_teardown);
  gst_element_set_state (rig->bin, GST_STATE_NULL);
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_object_unref (rig->bin);
  gst_object_unref (rig->bus);
  g_free (rig);
}

void
test_rig_set_format (TestRig *rig, GstVideoFormat format, gint width, gint height)
{
  fail_unless (gst_video_info_set_format (&rig->info, format, (guint) width, (guint) height));
  rig->info.fps_n = GST_SECOND / TEST_SCENE_INTERVAL;

  /* The harness's own function insists that the caps are accepted. */
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  gst_pad_push_event (rig->harness->srcpad, gst_event_new_caps (caps));
}

static void
send_segment (TestRig *rig)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (rig->harness->srcpad, gst_event_new_segment (&segment));
}

gboolean
test_rig_start (TestRig *rig, GstVideoFormat format, gint width, gint height)
{
  if (gst_element_set_state (rig->bin, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    return FALSE;
  if (rig->harness == NULL)
    rig->harness = gst_harness_new_with_element (rig->bin, "sink", "src");
  else
    gst_harness_push_event (rig->harness, gst_event_new_stream_start ("again"));
  test_rig_set_format (rig, format, width, height);
  send_segment (rig);
  return TRUE;
}

GstBuffer *
test_rig_push (TestRig *rig, GstBuffer *buffer)
{
  rig->flow = gst_pad_push (rig->harness->srcpad, buffer);
  for (GstEvent *event; (event = gst_harness_try_pull_event (rig->harness)) != NULL;)
    gst_event_unref (event);
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (rig->harness)) != NULL;)
    gst_event_unref (event);
  return gst_harness_try_pull (rig->harness);
}

GstBuffer *
test_rig_push_scene (TestRig *rig, guint index)
{
  return test_rig_push (rig, test_scene_new_frame (&rig->info, index));
}

GstOclVisionFlowStatus
test_rig_get_status (TestRig *rig, guint index)
{
  g_autoptr (GstBuffer) buffer = test_rig_push_scene (rig, index);

  fail_unless (
      buffer != NULL, "no frame: %s", buffer == NULL ? test_rig_take_complaints (rig) : "");
  fail_unless (gst_buffer_get_ocl_vision_flow_meta (buffer) != NULL);
  return gst_buffer_get_ocl_vision_flow_meta (buffer)->status;
}

void
test_rig_flush (TestRig *rig)
{
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_flush_start ()));
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE)));
  send_segment (rig);
}

gchar *
test_rig_take_complaints (TestRig *rig)
{
  GString *text = g_string_new (NULL);
  GstMessage *message;

  while ((message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))) {
    g_autoptr (GError) error = NULL;

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &error, NULL);
    else
      gst_message_parse_warning (message, &error, NULL);
    g_string_append_printf (text, "%s: %s\n", GST_MESSAGE_TYPE_NAME (message), error->message);
    gst_message_unref (message);
  }
  return g_string_free (text, FALSE);
}

guint64
test_get_stat (GstElement *bin, const gchar *name, const gchar *field)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (bin), name);
  g_autoptr (GstStructure) stats = NULL;
  guint64 value = 0;

  g_object_get (element, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, field, &value), "stats has no %s", field);
  return value;
}

guint
test_count_text (const gchar *text, const gchar *part)
{
  guint count = 0;

  for (; (text = strstr (text, part)) != NULL; text++)
    count++;
  return count;
}

gboolean
test_flow_is_identical (GstBuffer *first, GstBuffer *second)
{
  const GstOclVisionFlowMeta *a = gst_buffer_get_ocl_vision_flow_meta (first);
  const GstOclVisionFlowMeta *b = gst_buffer_get_ocl_vision_flow_meta (second);

  if (a == NULL || b == NULL || a->status != b->status)
    return FALSE;
  return a->status != GST_OCL_VISION_FLOW_STATUS_OK ||
      (g_bytes_equal (a->vectors, b->vectors) && g_bytes_equal (a->confidence, b->confidence));
}

int
test_gst_run (const gchar *name, const TFun *functions, const gchar *names)
{
  g_auto (GStrv) list = g_strsplit (names, ",", -1);

  for (guint i = 0; list[i] != NULL; i++) {
    const gchar *case_name = g_intern_string (g_strstrip (list[i]));

    if (!_gst_check_run_test_func (case_name))
      continue;

    Suite *suite = suite_create (case_name);
    TCase *cases = tcase_create (name);

    suite_add_tcase (suite, cases);
    __gst_tcase_add_test (cases, functions[i], case_name, 0, 0, 0, 1);
    if (gst_check_run_suite (suite, name, __FILE__) != 0) {
      (void) fflush (NULL);
      _Exit (EXIT_FAILURE);
    }
  }
  return EXIT_SUCCESS;
}
