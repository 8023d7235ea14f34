/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionbacklog.h"

/* About what a buffer or an event takes beside its data. */
#define ITEM_BYTES 512

/* Spans gather only while the gate's branch is behind or starved. */
#define MAX_SPANS 4096

/* A smaller step back is taken for reordered frames or a corrected clock. */
#define MIN_JUMP (2 * GST_SECOND)

typedef struct
{
  guint epoch;
  GstClockTimeDiff start, end;
} Span;

static guint64
get_bytes (GstMiniObject *object)
{
  return ITEM_BYTES + (GST_IS_BUFFER (object) ? gst_buffer_get_size (GST_BUFFER (object)) : 0);
}

static void
item_free (gpointer item)
{
  gst_mini_object_unref (((GstOclVisionBacklogItem *) item)->object);
  g_free (item);
}

void
gst_ocl_vision_backlog_clear_items (GstOclVisionBacklog *self)
{
  g_queue_clear_full (&self->items, item_free);
  g_queue_clear (&self->keys);
  self->bytes = 0;
  self->newest = 0;
  self->video = (GstOclVisionBacklogClock){ 0 };
  self->is_passing = self->has_ended = FALSE;
}

void
gst_ocl_vision_backlog_clear_analysis (GstOclVisionBacklog *self)
{
  g_queue_clear_full (&self->spans, g_free);
  self->has_progress = self->is_analysed = FALSE;
  self->progress = 0;
  self->analysis = (GstOclVisionBacklogClock){ 0 };
}

/* Moves @clock to @time, and returns whether that is a jump back. */
static gboolean
follow (
    GstOclVisionBacklogClock *clock, const GstOclVisionBacklogClock *other, GstClockTimeDiff time)
{
  if (clock->latest > 0 && time < clock->latest - MIN_JUMP) {
    clock->jump_time = MAX (clock->epoch > other->epoch ? clock->jump_time : 0, clock->latest);
    clock->epoch++;
    clock->latest = time;
    return TRUE;
  }
  /* The two see different frames, so what was a jump for one may have been none for the other. */
  if (clock->epoch < other->epoch && time > other->jump_time + MIN_JUMP)
    clock->epoch = other->epoch;
  clock->latest = MAX (clock->latest, time);
  return FALSE;
}

/* Negative before the segment, where a decoder must start after a seek. */
static GstClockTimeDiff
get_running_time (const GstSegment *segment, GstClockTime timestamp)
{
  guint64 time;
  const gint sign = GST_CLOCK_TIME_IS_VALID (timestamp)
      ? gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, timestamp, &time)
      : 0;

  return sign != 0 ? sign * (GstClockTimeDiff) MIN (time, G_MAXINT64 / 4) : GST_CLOCK_STIME_NONE;
}

void
gst_ocl_vision_backlog_push (
    GstOclVisionBacklog *self, GstMiniObject *object, const GstSegment *segment)
{
  GstOclVisionBacklogItem *item = g_new0 (GstOclVisionBacklogItem, 1);

  item->object = object;
  self->bytes += get_bytes (object);
  self->has_ended = GST_IS_EVENT (object) && GST_EVENT_TYPE (object) == GST_EVENT_EOS;
  g_queue_push_tail (&self->items, item);
  if (!GST_IS_BUFFER (object))
    return;

  item->is_key = !GST_BUFFER_FLAG_IS_SET (object, GST_BUFFER_FLAG_DELTA_UNIT);
  item->dts = get_running_time (segment, GST_BUFFER_DTS (object));
  item->pts = get_running_time (segment, GST_BUFFER_PTS (object));
  if (!GST_CLOCK_STIME_IS_VALID (item->pts))
    item->pts = GST_CLOCK_STIME_IS_VALID (item->dts) ? item->dts : self->newest;
  if (item->is_key) {
    item->follows_jump = follow (&self->video, &self->analysis, item->pts);
    item->end_before = item->follows_jump ? self->newest : item->pts - 1;
    g_queue_push_tail (&self->keys, item);
  }
  self->video.latest = MAX (self->video.latest, item->pts);
  self->newest = item->pts;
  item->epoch = self->video.epoch;
}

gboolean
gst_ocl_vision_backlog_is_full (const GstOclVisionBacklog *self)
{
  return self->bytes > self->max_bytes;
}

void
gst_ocl_vision_backlog_advance (GstOclVisionBacklog *self, GstClockTime time, gboolean has_event)
{
  Span *last = g_queue_peek_tail (&self->spans);

  if (GST_CLOCK_TIME_IS_VALID (time))
    self->progress = (GstClockTimeDiff) MIN (time, G_MAXINT64 / 4);
  follow (&self->analysis, &self->video, self->progress);
  self->has_progress = TRUE;
  self->is_analysed = FALSE;
  if (!has_event)
    return;

  const Span span = { self->analysis.epoch, self->progress - self->pre_roll,
    self->progress + self->post_roll };

  if (last != NULL && last->epoch == span.epoch &&
      (span.start <= last->end || self->spans.length >= MAX_SPANS)) {
    last->start = MIN (last->start, span.start);
    last->end = MAX (last->end, span.end);
    return;
  }
  if (self->spans.length >= MAX_SPANS)
    g_free (g_queue_pop_head (&self->spans));
  g_queue_push_tail (&self->spans, g_memdup2 (&span, sizeof span));
}

void
gst_ocl_vision_backlog_end_analysis (GstOclVisionBacklog *self)
{
  self->is_analysed = TRUE;
}

/* A frame is needed if any is wanted from it up to the next key frame. */
static GstOclVisionVerdict
judge (GstOclVisionBacklog *self, const GstOclVisionBacklogItem *item)
{
  const GstOclVisionBacklogItem *next_key = g_queue_peek_nth (&self->keys, item->is_key ? 1 : 0);
  const GstClockTimeDiff last =
      MAX (item->pts, next_key != NULL ? next_key->end_before : self->newest);
  const gboolean is_analysed = self->is_analysed || self->analysis.epoch > item->epoch ||
      (self->analysis.epoch == item->epoch && self->has_progress &&
          self->progress - self->pre_roll >= last);
  const Span *span;

  if (!item->is_key && !self->is_passing)
    return GST_OCL_VISION_VERDICT_DROP;

  while ((span = g_queue_peek_head (&self->spans)) != NULL &&
      (span->epoch < item->epoch || (span->epoch == item->epoch && span->end < item->pts)))
    g_free (g_queue_pop_head (&self->spans));
  if (span != NULL && span->epoch == item->epoch && span->start <= last)
    return GST_OCL_VISION_VERDICT_PASS;

  if ((next_key != NULL || self->has_ended) && is_analysed)
    return GST_OCL_VISION_VERDICT_DROP;
  return gst_ocl_vision_backlog_is_full (self) ? GST_OCL_VISION_VERDICT_OVERFLOW
                                               : GST_OCL_VISION_VERDICT_WAIT;
}

GstOclVisionVerdict
gst_ocl_vision_backlog_pop (GstOclVisionBacklog *self, GstOclVisionBacklogItem *item)
{
  const GstOclVisionBacklogItem *oldest = g_queue_peek_head (&self->items);
  GstOclVisionVerdict verdict = GST_OCL_VISION_VERDICT_PASS;

  if (oldest == NULL)
    return GST_OCL_VISION_VERDICT_WAIT;
  if (GST_IS_BUFFER (oldest->object)) {
    verdict = judge (self, oldest);
    if (verdict == GST_OCL_VISION_VERDICT_WAIT)
      return verdict;
    self->is_passing = verdict == GST_OCL_VISION_VERDICT_PASS;
  }

  *item = *oldest;
  if (item->is_key)
    g_queue_pop_head (&self->keys);
  self->bytes -= get_bytes (item->object);
  g_free (g_queue_pop_head (&self->items));
  return verdict;
}
