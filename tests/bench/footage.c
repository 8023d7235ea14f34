/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/footage.h"

#include <gst/app/gstappsink.h>
#include <gst/oclvision/oclvision.h>
#include <math.h>

/* At 1080p, more than a processor's cache holds and as many as a pool keeps page-locked. */
#define MAX_PICTURES 48

#define DRAWN_PICTURES 8
#define PAN_PER_FRAME 3

/* A prime, which spreads the cameras over any length. */
#define CAMERA_DISTANCE 37

static Footage *
footage_new (void)
{
  Footage *footage = g_new0 (Footage, 1);

  footage->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  return footage;
}

static GstBuffer *
draw_picture (const GstVideoInfo *info, gint shift)
{
  guint8 *picture = memset (g_malloc (info->size), 128, info->size);

  for (gint y = 0; y < info->height; y++) {
    for (gint x = 0; x < info->width; x++) {
      guint32 cell = (guint32) (x + shift) / 6 * 7919 ^ (guint32) y / 6 * 104729;

      picture[y * info->stride[0] + x] =
          (guint8) (96 + 60 * sin ((x + shift) / 47.0) * cos (y / 31.0)) +
          (cell * 2654435761U >> 26);
    }
  }
  return gst_buffer_new_wrapped (picture, info->size);
}

Footage *
footage_draw (guint width, guint height)
{
  Footage *footage = footage_new ();
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, width, height);
  footage->caps = gst_video_info_to_caps (&info);
  for (gint i = 0; i < DRAWN_PICTURES; i++)
    g_ptr_array_add (footage->buffers, draw_picture (&info, i * PAN_PER_FRAME));
  return footage;
}

gboolean
footage_move_to_pool (Footage *footage, GError **error)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_context_new (NULL, error);
  GstVideoInfo info;

  if (context == NULL)
    return FALSE;

  g_autoptr (GstBufferPool) pool = gst_ocl_vision_buffer_pool_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  gboolean moved = gst_video_info_from_caps (&info, footage->caps);

  gst_buffer_pool_config_set_params (config, footage->caps, moved ? (guint) info.size : 0, 0, 0);
  moved =
      gst_buffer_pool_set_config (pool, config) && moved && gst_buffer_pool_set_active (pool, TRUE);
  for (guint i = 0; moved && i < footage->buffers->len; i++) {
    g_autoptr (GstBuffer) picture = footage->buffers->pdata[i];
    GstBuffer *pooled = NULL;
    GstVideoFrame from, to;

    moved = gst_buffer_pool_acquire_buffer (pool, &pooled, NULL) == GST_FLOW_OK &&
        gst_video_frame_map (&from, &info, picture, GST_MAP_READ) &&
        gst_video_frame_map (&to, &info, pooled, GST_MAP_WRITE);
    footage->buffers->pdata[i] = pooled;
    if (moved) {
      gst_video_frame_copy (&to, &from);
      gst_video_frame_unmap (&to);
      gst_video_frame_unmap (&from);
    }
  }
  if (!moved)
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED, "The pool takes no frames.");
  return moved;
}

/* An appsink keeps its caller waiting after an error. */
static GstSample *
pull (GstElement *pipeline, GstAppSink *sink, GError **error)
{
  GstSample *sample;

  while ((sample = gst_app_sink_try_pull_sample (sink, GST_SECOND / 10)) == NULL) {
    g_autoptr (GstMessage) failure =
        gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);

    if (failure != NULL)
      gst_message_parse_error (failure, error, NULL);
    if (failure != NULL || gst_app_sink_is_eos (sink))
      break;
  }
  return sample;
}

Footage *
footage_load (const gchar *description, GstContext *context, GError **error)
{
  g_autofree gchar *whole =
      g_strconcat (description, " ! appsink name=sink sync=false max-buffers=1", NULL);
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (whole, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  g_autoptr (GError) failure = NULL;

  if (pipeline == NULL)
    return NULL;

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  Footage *footage = footage_new ();

  if (context != NULL)
    gst_element_set_context (pipeline, context);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (footage->is_encoded || footage->buffers->len < MAX_PICTURES) {
    g_autoptr (GstSample) sample = pull (pipeline, GST_APP_SINK (sink), &failure);

    if (sample == NULL)
      break;
    gst_caps_replace (&footage->caps, gst_sample_get_caps (sample));
    footage->is_encoded =
        !gst_structure_has_name (gst_caps_get_structure (footage->caps, 0), "video/x-raw");
    g_ptr_array_add (footage->buffers, gst_buffer_ref (gst_sample_get_buffer (sample)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (failure == NULL && footage->buffers->len > 1)
    return footage;
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED, "The footage cannot be loaded: %s",
      failure != NULL ? failure->message : "it has fewer than two frames.");
  return NULL;
}

guint
footage_get_start (const Footage *footage, guint camera)
{
  guint start = camera * CAMERA_DISTANCE % footage->buffers->len;

  while (footage->is_encoded && start > 0 &&
      GST_BUFFER_FLAG_IS_SET (footage->buffers->pdata[start], GST_BUFFER_FLAG_DELTA_UNIT))
    start--;
  return start;
}

GstBuffer *
footage_get_frame (const Footage *footage, guint position)
{
  guint count = footage->buffers->len, period = 2 * count - 2;
  guint index =
      footage->is_encoded ? position % count : MIN (position % period, period - position % period);
  GstBuffer *frame = gst_buffer_copy (footage->buffers->pdata[index]);

  GST_BUFFER_FLAG_UNSET (frame, GST_BUFFER_FLAG_DISCONT);
  GST_BUFFER_OFFSET (frame) = GST_BUFFER_OFFSET_END (frame) = GST_BUFFER_OFFSET_NONE;
  return frame;
}
