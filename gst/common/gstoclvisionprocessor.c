/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionprocessor.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionlayout.h"
#include "ocl/base/lock.h"

#define GST_CAT_DEFAULT gst_ocl_vision_debug

/* With on-error=passthrough, tries come twice as far apart each time, up to about ten seconds. */
#define MAX_RETRY_FRAMES 256

typedef struct
{
  guint64 frames, failed, dropped, missed, uploads, launches;
  GstClockTime plan_time, total_time, last_time, max_time;
} Counters;

struct _GstOclVisionProcessor
{
  GstElement *element;
  const GstOclVisionProcessorCallbacks *callbacks;
  GstOclVisionBinding *binding;
  GstOclVisionFollower *follower;

  GMutex lock;
  gchar *device;
  Counters counters;

  /* Atomic */
  gint on_error;
  gint invalidated;
  gint must_rebind; /* the device or the application's context has changed */

  /* The streaming thread's */
  gboolean plans_without_size;
  gboolean is_open;
  gboolean is_planned;
  gint caps_width, caps_height;
  gint planned_width, planned_height;
  gchar *last_failure; /* what was reported since the last good frame */
  guint retry_gap, frames_until_retry;
};

GstOclVisionProcessor *
gst_ocl_vision_processor_new (GstElement *element, const GstOclVisionProcessorCallbacks *callbacks)
{
  GstOclVisionProcessor *self = g_new0 (GstOclVisionProcessor, 1);

  self->element = element;
  self->callbacks = callbacks;
  self->binding = gst_ocl_vision_binding_new (element);
  self->follower = gst_ocl_vision_follower_new (element);
  self->device = g_strdup (GST_OCL_VISION_DEFAULT_DEVICE);
  g_mutex_init (&self->lock);
  return self;
}

void
gst_ocl_vision_processor_free (GstOclVisionProcessor *self)
{
  gst_ocl_vision_binding_free (self->binding);
  gst_ocl_vision_follower_free (self->follower);
  g_mutex_clear (&self->lock);
  g_free (self->device);
  g_free (self->last_failure);
  g_free (self);
}

GstOclVisionBinding *
gst_ocl_vision_processor_get_binding (GstOclVisionProcessor *self)
{
  return self->binding;
}

GstOclVisionFollower *
gst_ocl_vision_processor_get_follower (GstOclVisionProcessor *self)
{
  return self->follower;
}

static gboolean
ensure_bound (GstOclVisionProcessor *self, GError **error)
{
  g_autofree gchar *device = gst_ocl_vision_processor_dup_device (self);

  if (g_atomic_int_get (&self->must_rebind))
    gst_ocl_vision_binding_unbind (self->binding);

  gboolean is_bound = gst_ocl_vision_binding_bind (self->binding, device, error);
  g_atomic_int_set (&self->must_rebind, FALSE);
  return is_bound;
}

/* The element is bound from READY on, so that every element's memory limit is known before the
 * first one allocates. A failure to bind comes again at the start, which reports it. */
GstStateChangeReturn
gst_ocl_vision_processor_change_state (
    GstOclVisionProcessor *self, GstStateChange transition, GstElementClass *parent_class)
{
  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    ensure_bound (self, NULL);

  GstStateChangeReturn result = parent_class->change_state (self->element, transition);

  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    gst_ocl_vision_binding_unbind (self->binding);
  return result;
}

void
gst_ocl_vision_processor_watch_context (GstOclVisionProcessor *self, GstContext *context)
{
  if (gst_context_has_context_type (context, GST_OCL_VISION_CONTEXT_TYPE_NAME) &&
      gst_context_is_persistent (context))
    g_atomic_int_set (&self->must_rebind, TRUE);
}

gboolean
gst_ocl_vision_processor_answer_query (GstOclVisionProcessor *self, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT)
    return gst_ocl_vision_follower_answer_query (self->follower, query);

  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_binding_get_context (self->binding);

  if (!gst_ocl_vision_is_context_query (query))
    return context != NULL && gst_ocl_vision_cuda_answer_query (query, context->engine);

  g_autofree gchar *device = gst_ocl_vision_processor_dup_device (self);

  /* Elements start from the sink up, so one that names a device may be asked before it has it. */
  if (context == NULL && !g_str_equal (device, GST_OCL_VISION_DEFAULT_DEVICE))
    context = gst_ocl_vision_context_new (device, NULL);
  if (context != NULL)
    gst_ocl_vision_answer_context_query (query, context);
  return context != NULL;
}

static gboolean
ensure_open (GstOclVisionProcessor *self, GError **error)
{
  if (!self->is_open)
    self->is_open = ensure_bound (self, error) &&
        (self->callbacks->open == NULL || self->callbacks->open (self->element, error));
  return self->is_open;
}

static gboolean
ensure_plan (GstOclVisionProcessor *self, gint width, gint height, GError **error)
{
  if (!g_atomic_int_compare_and_exchange (&self->invalidated, TRUE, FALSE) && self->is_planned &&
      width == self->planned_width && height == self->planned_height)
    return TRUE;

  GstClockTime start = gst_util_get_timestamp ();
  OclStream *stream = gst_ocl_vision_binding_get_stream (self->binding, error);
  if (stream == NULL || !self->callbacks->plan (self->element, stream, width, height, error))
    return FALSE;
  gst_ocl_vision_binding_take_launches (self->binding); /* a plan's trial run is for no frame */
  self->is_planned = TRUE;
  self->planned_width = width;
  self->planned_height = height;

  GstClockTime time = gst_util_get_timestamp () - start;
  GST_INFO_OBJECT (self->element, "planned for %dx%d on %s in %" GST_TIME_FORMAT, width, height,
      ocl_context_get_device (ocl_stream_get_context (stream))->name, GST_TIME_ARGS (time));
  OCL_SCOPED_LOCK (&self->lock);
  self->counters.plan_time += time;
  return TRUE;
}

static gboolean
run_job (GstOclVisionProcessor *self, GstOclVisionJob *job, GError **error)
{
  GstOclVisionFrameMapper *mapper = gst_ocl_vision_binding_get_mapper (self->binding);
  gboolean keeps_upload = job->passes_input_on && gst_ocl_vision_follower_exists (self->follower);
  GstClockTime start = gst_util_get_timestamp ();

  gst_ocl_vision_frame_mapper_set_sends_colour (
      mapper, keeps_upload && gst_ocl_vision_follower_wants_colour (self->follower));
  if (!job->run (self->element, job->data, error) ||
      !gst_ocl_vision_frame_mapper_finish (mapper, keeps_upload ? job->input : NULL, error))
    return FALSE;
  job->time = gst_util_get_timestamp () - start;

  if (gst_ocl_vision_frame_mapper_take_read_colour (mapper))
    gst_ocl_vision_follower_note_colour (self->follower);

  guint launches = gst_ocl_vision_binding_take_launches (self->binding);
  OCL_SCOPED_LOCK (&self->lock);
  self->counters.launches += launches;
  self->counters.frames += !job->continues_frame;
  self->counters.uploads += gst_ocl_vision_frame_mapper_take_uploads (mapper);
  self->counters.total_time += job->time;
  self->counters.last_time = job->time + (job->continues_frame ? self->counters.last_time : 0);
  self->counters.max_time = MAX (self->counters.max_time, self->counters.last_time);
  return TRUE;
}

static void
release (GstOclVisionProcessor *self)
{
  if (self->is_open)
    self->callbacks->release (self->element);
  gst_ocl_vision_binding_drop_stream (self->binding);
  self->is_planned = FALSE;
}

/* The one recovery loop, which the runtime bounds. There is no size before there are caps, and no
 * @job before a frame. */
static gboolean
run (GstOclVisionProcessor *self, gint width, gint height, GstOclVisionJob *job, GError **error)
{
  gboolean plans = width > 0 || self->plans_without_size;

  for (;;) {
    g_autoptr (GError) failure = NULL;
    gboolean done = ensure_open (self, &failure) &&
        (!plans || ensure_plan (self, width, height, &failure)) &&
        (job == NULL || run_job (self, job, &failure));

    /* What was said of a context that is then left behind would only confuse. */
    if (done) {
      gst_ocl_vision_binding_post_warnings (self->binding);
      return TRUE;
    }

    GST_WARNING_OBJECT (self->element, "failed: %s", failure->message);
    release (self);
    if (!gst_ocl_vision_binding_recover (self->binding, failure, error)) {
      gst_ocl_vision_binding_post_warnings (self->binding);
      return FALSE;
    }

    g_autoptr (GstOclVisionContext) context = gst_ocl_vision_binding_get_context (self->binding);
    GST_INFO_OBJECT (self->element, "recovered; trying again on '%s'",
        gst_ocl_vision_context_get_device_name (context));
  }
}

/* Posts @error, unless that would repeat it, and returns whether the stream goes on. */
static gboolean
report (GstOclVisionProcessor *self, const GError *error)
{
  gboolean passes = g_atomic_int_get (&self->on_error) == GST_OCL_VISION_ON_ERROR_PASSTHROUGH;
  const gchar *suffix = passes ? "The video passes through without results." : NULL;
  g_autofree gchar *text = g_strconcat (error->message, suffix, NULL);

  if (g_strcmp0 (text, self->last_failure) != 0) {
    gst_ocl_vision_post_failure (
        self->element, passes ? GST_MESSAGE_WARNING : GST_MESSAGE_ERROR, error, suffix);
    g_free (self->last_failure);
    self->last_failure = g_steal_pointer (&text);
  }
  return passes;
}

static gboolean
prepare (GstOclVisionProcessor *self, gint width, gint height)
{
  g_autoptr (GError) error = NULL;

  self->caps_width = width;
  self->caps_height = height;
  return run (self, width, height, NULL, &error) || report (self, error);
}

gboolean
gst_ocl_vision_processor_start (GstOclVisionProcessor *self, gboolean plans_at_once)
{
  g_mutex_lock (&self->lock);
  self->counters = (Counters){ 0 };
  g_mutex_unlock (&self->lock);
  gst_ocl_vision_binding_clear_stats (self->binding);
  self->plans_without_size = plans_at_once;

  if (prepare (self, 0, 0))
    return TRUE;
  gst_ocl_vision_processor_stop (self);
  return FALSE;
}

void
gst_ocl_vision_processor_stop (GstOclVisionProcessor *self)
{
  release (self);
  if (self->is_open && self->callbacks->close != NULL)
    self->callbacks->close (self->element);
  self->is_open = FALSE;
  gst_ocl_vision_processor_forget_failure (self);
  gst_ocl_vision_follower_reset (self->follower);
}

gboolean
gst_ocl_vision_processor_is_open (GstOclVisionProcessor *self)
{
  return self->is_open;
}

gboolean
gst_ocl_vision_processor_set_size (GstOclVisionProcessor *self, gint width, gint height)
{
  /* The plan may be for a cropped part of this size. */
  gboolean keeps_plan =
      self->is_planned && width == self->caps_width && height == self->caps_height;

  self->frames_until_retry = 0;
  return keeps_plan || prepare (self, width, height);
}

/* Returns FALSE, with or without an error, if @job was not done. */
static gboolean
try_job (GstOclVisionProcessor *self, GstOclVisionJob *job, GError **error)
{
  OclFrameLayout layout;
  gsize extent;

  if (self->frames_until_retry > 0 &&
      g_atomic_int_get (&self->on_error) == GST_OCL_VISION_ON_ERROR_PASSTHROUGH &&
      !g_atomic_int_get (&self->invalidated)) {
    self->frames_until_retry--;
    GST_LOG_OBJECT (self->element, "passing a frame through after a failure; %u more until a retry",
        self->frames_until_retry);
    return FALSE;
  }

  /* A bad buffer is no reason to give up the plan. */
  if (!gst_ocl_vision_layout_from_buffer (&layout, &extent, job->info, job->input, error))
    return FALSE;
  job->width = layout.width;
  job->height = layout.height;

  if (!run (self, job->width, job->height, job, error)) {
    g_atomic_int_set (&self->invalidated, FALSE);
    self->frames_until_retry = self->retry_gap;
    self->retry_gap = CLAMP (2 * self->retry_gap, 1, MAX_RETRY_FRAMES);
    return FALSE;
  }
  gst_ocl_vision_processor_forget_failure (self);
  return TRUE;
}

GstOclVisionOutcome
gst_ocl_vision_processor_process (GstOclVisionProcessor *self, GstOclVisionJob *job)
{
  g_autoptr (GError) error = NULL;

  if (GST_BUFFER_FLAG_IS_SET (job->input, GST_BUFFER_FLAG_GAP) &&
      gst_buffer_get_size (job->input) == 0)
    return GST_OCL_VISION_OUTCOME_SKIPPED;
  if (try_job (self, job, &error))
    return GST_OCL_VISION_OUTCOME_DONE;

  g_mutex_lock (&self->lock);
  self->counters.failed++;
  g_mutex_unlock (&self->lock);
  return error == NULL || report (self, error) ? GST_OCL_VISION_OUTCOME_SKIPPED
                                               : GST_OCL_VISION_OUTCOME_ERROR;
}

void
gst_ocl_vision_processor_forget_failure (GstOclVisionProcessor *self)
{
  g_clear_pointer (&self->last_failure, g_free);
  self->retry_gap = self->frames_until_retry = 0;
}

void
gst_ocl_vision_processor_invalidate (GstOclVisionProcessor *self)
{
  g_atomic_int_set (&self->invalidated, TRUE);
}

void
gst_ocl_vision_processor_count_drop (GstOclVisionProcessor *self)
{
  OCL_SCOPED_LOCK (&self->lock);
  self->counters.dropped++;
}

void
gst_ocl_vision_processor_count_missed (GstOclVisionProcessor *self, guint64 count)
{
  OCL_SCOPED_LOCK (&self->lock);
  self->counters.missed += count;
}

void
gst_ocl_vision_processor_set_device (GstOclVisionProcessor *self, const gchar *device)
{
  OCL_SCOPED_LOCK (&self->lock);
  g_free (self->device);
  self->device =
      g_strdup (device != NULL && *device != '\0' ? device : GST_OCL_VISION_DEFAULT_DEVICE);
  g_atomic_int_set (&self->must_rebind, TRUE);
}

gchar *
gst_ocl_vision_processor_dup_device (GstOclVisionProcessor *self)
{
  OCL_SCOPED_LOCK (&self->lock);
  return g_strdup (self->device);
}

void
gst_ocl_vision_processor_set_on_error (GstOclVisionProcessor *self, GstOclVisionOnError value)
{
  g_atomic_int_set (&self->on_error, (gint) value);
}

GstOclVisionOnError
gst_ocl_vision_processor_get_on_error (GstOclVisionProcessor *self)
{
  return (GstOclVisionOnError) g_atomic_int_get (&self->on_error);
}

GstStructure *
gst_ocl_vision_processor_create_stats (GstOclVisionProcessor *self)
{
  g_mutex_lock (&self->lock);
  Counters counters = self->counters;
  g_mutex_unlock (&self->lock);

  /* clang-format off */
  GstStructure *stats = gst_structure_new ("application/x-oclvision-stats",
      "frames", G_TYPE_UINT64, counters.frames,
      "dropped", G_TYPE_UINT64, counters.dropped,
      "missed", G_TYPE_UINT64, counters.missed,
      "failed", G_TYPE_UINT64, counters.failed,
      "uploads", G_TYPE_UINT64, counters.uploads,
      "launches", G_TYPE_UINT64, counters.launches,
      "plan-time", G_TYPE_UINT64, counters.plan_time,
      "mean-time", G_TYPE_UINT64, counters.total_time / MAX (counters.frames, 1),
      "max-time", G_TYPE_UINT64, counters.max_time, NULL);
  /* clang-format on */
  gst_ocl_vision_binding_add_stats (self->binding, stats);
  if (self->callbacks->add_stats != NULL)
    self->callbacks->add_stats (self->element, stats);
  return stats;
}
