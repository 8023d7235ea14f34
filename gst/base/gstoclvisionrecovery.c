/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class as a subclass sees it: opening, planning, analysing and recovering. */
#include "gst/base/gstoclvisionanalyser-private.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionlayout.h"
#include "gst/common/gstoclvisionreport.h"

GST_DEBUG_CATEGORY_EXTERN (gst_ocl_vision_debug);
#define GST_CAT_DEFAULT gst_ocl_vision_debug

/* With on-error=passthrough, tries come twice as far apart each time, up to about ten seconds. */
#define MAX_RETRY_FRAMES 256

/* One step of work. It has no size before there are caps, and no buffer before a frame. */
typedef struct
{
  gint width, height;
  GstBuffer *buffer;
} Job;

gboolean
gst_ocl_vision_work_bind (GstOclVisionAnalyser *self, GError **error)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  g_autofree gchar *device = gst_ocl_vision_analyser_dup_device (self);

  if (g_atomic_int_get (&priv->chooses_again))
    gst_ocl_vision_binding_unbind (priv->binding);

  gboolean taken = gst_ocl_vision_binding_bind (priv->binding, device, error);
  g_atomic_int_set (&priv->chooses_again, FALSE);
  return taken;
}

static gboolean
ensure_open (GstOclVisionAnalyser *self, GError **error)
{
  GstOclVisionAnalyserClass *klass = GST_OCL_VISION_ANALYSER_GET_CLASS (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (!priv->is_open)
    priv->is_open = gst_ocl_vision_work_bind (self, error) &&
        (klass->open == NULL || klass->open (self, error));
  return priv->is_open;
}

static gboolean
ensure_plan (GstOclVisionAnalyser *self, gint width, gint height, GError **error)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (!g_atomic_int_compare_and_exchange (&priv->invalidated, TRUE, FALSE) && priv->is_planned &&
      width == priv->planned_width && height == priv->planned_height)
    return TRUE;

  GstClockTime start = gst_util_get_timestamp ();
  OclStream *stream = gst_ocl_vision_binding_get_stream (priv->binding, error);
  if (stream == NULL ||
      !GST_OCL_VISION_ANALYSER_GET_CLASS (self)->plan (self, stream, width, height, error))
    return FALSE;
  priv->is_planned = TRUE;
  priv->planned_width = width;
  priv->planned_height = height;

  GstClockTime time = gst_util_get_timestamp () - start;
  GST_INFO_OBJECT (self, "planned for %dx%d on %s in %" GST_TIME_FORMAT, width, height,
      ocl_context_get_device (ocl_stream_get_context (stream))->name, GST_TIME_ARGS (time));
  GST_OBJECT_LOCK (self);
  priv->counters.plan_time += time;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
analyse (GstOclVisionAnalyser *self, GstBuffer *buffer, GError **error)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  GstOclVisionUploader *uploader = gst_ocl_vision_binding_get_uploader (priv->binding);
  GstClockTime start = gst_util_get_timestamp ();

  if (!GST_OCL_VISION_ANALYSER_GET_CLASS (self)->analyse (self, buffer, error) ||
      !gst_ocl_vision_uploader_end (uploader, priv->is_followed ? buffer : NULL, error))
    return FALSE;

  GstClockTime time = gst_util_get_timestamp () - start;
  GST_OBJECT_LOCK (self);
  priv->counters.frames++;
  priv->counters.uploads += gst_ocl_vision_uploader_take_count (uploader);
  priv->counters.total_time += time;
  priv->counters.max_time = MAX (priv->counters.max_time, time);
  GST_OBJECT_UNLOCK (self);
  gst_ocl_vision_pacer_record (priv->pacer, time);
  return TRUE;
}

static void
release (GstOclVisionAnalyser *self)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  if (priv->is_open)
    GST_OCL_VISION_ANALYSER_GET_CLASS (self)->release (self);
  gst_ocl_vision_binding_drop_stream (priv->binding);
  priv->is_planned = FALSE;
}

/* The one recovery loop. The runtime bounds it. */
static gboolean
run (GstOclVisionAnalyser *self, const Job *job, GError **error)
{
  GstOclVisionBinding *binding = PRIVATE (self)->binding;
  gboolean plans = job->width > 0 || GST_OCL_VISION_ANALYSER_GET_CLASS (self)->plans_at_start;

  for (;;) {
    g_autoptr (GError) failure = NULL;
    gboolean done = ensure_open (self, &failure) &&
        (!plans || ensure_plan (self, job->width, job->height, &failure)) &&
        (job->buffer == NULL || analyse (self, job->buffer, &failure));

    gst_ocl_vision_binding_post_warnings (binding);
    if (done)
      return TRUE;

    GST_INFO_OBJECT (self, "failed: %s", failure->message);
    release (self);
    if (!gst_ocl_vision_binding_recover (binding, failure, error))
      return FALSE;
  }
}

/* Posts @error, unless that would repeat it, and returns whether the stream goes on. */
static gboolean
report (GstOclVisionAnalyser *self, const GError *error)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  gboolean passes = g_atomic_int_get (&priv->on_error) == ON_ERROR_PASSTHROUGH;
  const gchar *suffix = passes ? "The video passes through without results." : NULL;
  g_autofree gchar *text = g_strconcat (error->message, suffix, NULL);

  if (g_strcmp0 (text, priv->last_failure) != 0) {
    gst_ocl_vision_post_failure (
        GST_ELEMENT (self), passes ? GST_MESSAGE_WARNING : GST_MESSAGE_ERROR, error, suffix);
    g_free (priv->last_failure);
    priv->last_failure = g_steal_pointer (&text);
  }
  return passes;
}

void
gst_ocl_vision_work_forget_failure (GstOclVisionAnalyser *self)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  g_clear_pointer (&priv->last_failure, g_free);
  priv->retry_gap = priv->frames_until_retry = 0;
}

void
gst_ocl_vision_work_close (GstOclVisionAnalyser *self)
{
  GstOclVisionAnalyserClass *klass = GST_OCL_VISION_ANALYSER_GET_CLASS (self);
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);

  release (self);
  if (priv->is_open && klass->close != NULL)
    klass->close (self);
  priv->is_open = FALSE;
  gst_ocl_vision_work_forget_failure (self);
}

gboolean
gst_ocl_vision_work_prepare (GstOclVisionAnalyser *self, gint width, gint height)
{
  g_autoptr (GError) error = NULL;

  return run (self, &(Job){ width, height }, &error) || report (self, error);
}

/* Returns FALSE, with or without an error, if @buffer gets no results. */
static gboolean
process (GstOclVisionAnalyser *self, GstBuffer *buffer, GError **error)
{
  GstOclVisionAnalyserPrivate *priv = PRIVATE (self);
  OclFrameLayout layout;
  gsize extent;

  if (priv->frames_until_retry > 0 && g_atomic_int_get (&priv->on_error) == ON_ERROR_PASSTHROUGH &&
      !g_atomic_int_get (&priv->invalidated)) {
    priv->frames_until_retry--;
    return FALSE;
  }

  /* A bad buffer is no reason to give up the plan. */
  if (!gst_ocl_vision_layout_from_buffer (&layout, &extent, &priv->info, buffer, error))
    return FALSE;

  if (!run (self, &(Job){ layout.width, layout.height, buffer }, error)) {
    g_atomic_int_set (&priv->invalidated, FALSE);
    priv->frames_until_retry = priv->retry_gap;
    priv->retry_gap = CLAMP (2 * priv->retry_gap, 1, MAX_RETRY_FRAMES);
    return FALSE;
  }

  gst_ocl_vision_work_forget_failure (self);
  if (g_atomic_int_get (&priv->post_messages))
    gst_ocl_vision_post_report (GST_BASE_TRANSFORM (self), buffer, priv->counters.taken - 1,
        (guint) layout.width, (guint) layout.height);
  return TRUE;
}

gboolean
gst_ocl_vision_work_process (GstOclVisionAnalyser *self, GstBuffer *buffer)
{
  g_autoptr (GError) error = NULL;

  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0)
    return TRUE;

  if (!process (self, buffer, &error)) {
    GST_OBJECT_LOCK (self);
    PRIVATE (self)->counters.failed++;
    GST_OBJECT_UNLOCK (self);
  }
  return error == NULL || report (self, error);
}

const GstVideoInfo *
gst_ocl_vision_analyser_get_video_info (GstOclVisionAnalyser *self)
{
  return &PRIVATE (self)->info;
}

GstOclVisionContext *
gst_ocl_vision_analyser_get_context (GstOclVisionAnalyser *self)
{
  return gst_ocl_vision_binding_get_context (PRIVATE (self)->binding);
}

gboolean
gst_ocl_vision_analyser_get_earlier_frame (GstOclVisionAnalyser *self, GstBuffer *buffer,
    const GstVideoInfo *info, OclFrame *frame, GError **error)
{
  return gst_ocl_vision_uploader_begin (
      gst_ocl_vision_binding_get_uploader (PRIVATE (self)->binding), buffer, info, frame, error);
}

gboolean
gst_ocl_vision_analyser_get_frame (
    GstOclVisionAnalyser *self, GstBuffer *buffer, OclFrame *frame, GError **error)
{
  return gst_ocl_vision_analyser_get_earlier_frame (
      self, buffer, &PRIVATE (self)->info, frame, error);
}

void
gst_ocl_vision_analyser_add_account (GstOclVisionAnalyser *self, OclAccount *account)
{
  gst_ocl_vision_binding_add_account (PRIVATE (self)->binding, account);
}

void
gst_ocl_vision_analyser_invalidate (GstOclVisionAnalyser *self)
{
  g_atomic_int_set (&PRIVATE (self)->invalidated, TRUE);
}

void
gst_ocl_vision_analyser_post_warning (GstOclVisionAnalyser *self, const GError *error)
{
  gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_WARNING, error, NULL);
}
