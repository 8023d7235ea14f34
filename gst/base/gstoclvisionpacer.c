/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionpacer.h"

/* Two seconds of video: enough to see the slow frames of a long inference-interval twice. */
#define WINDOW 64

/* With fewer frames than this, the slowest cannot be told from a one-off stall. */
#define FEW_FRAMES 4

/* Each change of latency makes the picture jump, and sinks allow for this much anyway. */
#define LATENCY_STEP (2 * GST_MSECOND)

/* How long the application gets to act on a latency message. */
#define LATENCY_PATIENCE_FRAMES 2

/* Frames aim to be this early, which is as late as a video sink lets them be. */
#define SAFETY (5 * GST_MSECOND)

/* A longer delay downstream is a stall, not the time that its elements take. */
#define MAX_MARGIN (50 * GST_MSECOND)

typedef struct
{
  GstClockTime times[WINDOW];
  guint64 n_times;
  GstClockTime typical;

  GstClockTime latency; /* the element's own */
  gboolean is_live; /* as of the last latency query */
  guint unasked_frames; /* since the latency changed with no query after it, counting from 1 */

  gboolean sink_syncs; /* it has sent QoS */
  gdouble proportion;
  GstClockTime pipeline_latency;
  GstClockTime margin; /* for the work of other elements on the way to the sink */
  GstClockTime last_running_time;
  GstClockTime last_timely; /* the running time of the last frame expected to be on time */
  GstClockTime dropping_since;
} State;

struct _GstOclVisionPacer
{
  GstBaseTransform *element;
  GMutex lock;
  State state;
};

GstOclVisionPacer *
gst_ocl_vision_pacer_new (GstBaseTransform *element)
{
  GstOclVisionPacer *self = g_new0 (GstOclVisionPacer, 1);

  self->element = element;
  g_mutex_init (&self->lock);
  gst_ocl_vision_pacer_reset (self);
  return self;
}

void
gst_ocl_vision_pacer_free (GstOclVisionPacer *self)
{
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
gst_ocl_vision_pacer_reset (GstOclVisionPacer *self)
{
  g_mutex_lock (&self->lock);
  self->state = (State){
    .last_running_time = GST_CLOCK_TIME_NONE,
    .last_timely = GST_CLOCK_TIME_NONE,
    .dropping_since = GST_CLOCK_TIME_NONE,
  };
  g_mutex_unlock (&self->lock);
}

/* Returns the longest time in the window but one, and updates the typical time. */
static GstClockTime
add_time (State *state, GstClockTime time)
{
  GstClockTime longest = 0, second = 0, sum = 0;

  state->times[state->n_times++ % WINDOW] = time;

  guint count = (guint) MIN (state->n_times, WINDOW);
  for (guint i = 0; i < count; i++) {
    second = MAX (second, MIN (longest, state->times[i]));
    longest = MAX (longest, state->times[i]);
    sum += state->times[i];
  }

  GstClockTime peak = count < FEW_FRAMES ? longest : second;
  state->typical = (sum - longest + peak) / MAX (count, 1);
  return peak;
}

static void
recalculate_latency (GstElement *element, gpointer unused)
{
  g_autoptr (GstObject) top = gst_object_ref (element);

  for (GstObject *parent; (parent = gst_object_get_parent (top)) != NULL; top = parent)
    gst_object_unref (top);
  if (GST_IS_BIN (top))
    gst_bin_recalculate_latency (GST_BIN (top));
}

void
gst_ocl_vision_pacer_record (GstOclVisionPacer *self, GstClockTime time)
{
  GstElement *element = GST_ELEMENT (self->element);
  State *state = &self->state;

  g_mutex_lock (&self->lock);
  GstClockTime peak = add_time (state, time);
  gboolean changed = state->n_times == 1 || peak > state->latency + LATENCY_STEP ||
      2 * peak + LATENCY_STEP < state->latency;
  if (changed)
    state->latency = peak + peak / 4;

  gboolean announce = changed && state->is_live;
  if (announce || state->unasked_frames > 0)
    state->unasked_frames++;
  gboolean overdue = state->unasked_frames > LATENCY_PATIENCE_FRAMES;
  if (overdue)
    state->unasked_frames = 0;
  g_mutex_unlock (&self->lock);

  if (announce)
    gst_element_post_message (element, gst_message_new_latency (GST_OBJECT (element)));

  /* Many applications ignore that message, and their sink would then drop every frame as late. */
  if (overdue) {
#if GST_CHECK_VERSION(1, 28, 0)
    gst_object_call_async (
        GST_OBJECT (element), (GstObjectCallAsyncFunc) recalculate_latency, NULL);
#else
    gst_element_call_async (element, recalculate_latency, NULL, NULL);
#endif
  }
}

GstClockTime
gst_ocl_vision_pacer_get_time (GstOclVisionPacer *self)
{
  g_mutex_lock (&self->lock);
  GstClockTime time = self->state.typical;
  g_mutex_unlock (&self->lock);
  return time;
}

void
gst_ocl_vision_pacer_add_latency (GstOclVisionPacer *self, GstQuery *query)
{
  GstClockTime min, max;
  gboolean is_live;

  gst_query_parse_latency (query, &is_live, &min, &max);

  g_mutex_lock (&self->lock);
  GstClockTime own = self->state.latency;
  self->state.is_live = is_live;
  self->state.unasked_frames = 0;
  g_mutex_unlock (&self->lock);

  gst_query_set_latency (
      query, is_live, min + own, GST_CLOCK_TIME_IS_VALID (max) ? max + own : max);
}

/* The margin grows at once by what a frame missed, and shrinks slowly while frames are early. */
static void
learn_from_qos (State *state, GstEvent *event)
{
  GstQOSType type;
  GstClockTimeDiff lateness;
  GstClockTime running_time;

  gst_event_parse_qos (event, &type, &state->proportion, &lateness, &running_time);
  if (type == GST_QOS_TYPE_THROTTLE)
    return;
  state->sink_syncs = TRUE;
  if (lateness < -(GstClockTimeDiff) SAFETY)
    state->margin -= state->margin / 16;
  else if (lateness > 0 && running_time == state->last_timely)
    state->margin = MIN (state->margin + (GstClockTime) lateness + SAFETY, MAX_MARGIN);
}

void
gst_ocl_vision_pacer_watch_event (GstOclVisionPacer *self, GstEvent *event)
{
  g_mutex_lock (&self->lock);
  if (GST_EVENT_TYPE (event) == GST_EVENT_LATENCY)
    gst_event_parse_latency (event, &self->state.pipeline_latency);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    learn_from_qos (&self->state, event);
  g_mutex_unlock (&self->lock);
}

void
gst_ocl_vision_pacer_flush (GstOclVisionPacer *self)
{
  g_mutex_lock (&self->lock);
  self->state.sink_syncs = FALSE;
  self->state.dropping_since = GST_CLOCK_TIME_NONE;
  g_mutex_unlock (&self->lock);
}

static gboolean
is_hopeless (State *state, GstClockTime running_time, GstClockTime now, GstClockTime later_time)
{
  GstClockTime work = state->typical + later_time;
  GstClockTime interval =
      running_time > state->last_running_time ? running_time - state->last_running_time : 0;
  gboolean is_timely = now + work + state->margin <= running_time + state->pipeline_latency;

  state->last_running_time = running_time;
  if (is_timely)
    state->last_timely = running_time;

  /* Work that is short beside a frame is not what makes it late. */
  if (!is_timely && state->sink_syncs && interval > 0 && 2 * work > interval) {
    state->dropping_since = MIN (state->dropping_since, now);
    /* Where dropping does not catch up, a late frame is better than none. */
    if (now - state->dropping_since < work + interval)
      return TRUE;
  }
  state->dropping_since = GST_CLOCK_TIME_NONE;
  return FALSE;
}

/* The pipeline's running time, which stands still unless it is playing. */
static GstClockTime
get_now (GstElement *element)
{
  GST_OBJECT_LOCK (element);
  gboolean is_playing = GST_STATE (element) == GST_STATE_PLAYING &&
      GST_STATE_NEXT (element) == GST_STATE_VOID_PENDING;
  GST_OBJECT_UNLOCK (element);

  return is_playing ? gst_element_get_current_running_time (element) : GST_CLOCK_TIME_NONE;
}

gboolean
gst_ocl_vision_pacer_judge (GstOclVisionPacer *self, GstBuffer *buffer, GstClockTime later_time)
{
  const GstSegment *segment = &self->element->segment;

  if (!gst_base_transform_is_qos_enabled (self->element) || segment->format != GST_FORMAT_TIME)
    return FALSE;

  GstClockTime now = get_now (GST_ELEMENT (self->element));
  GstClockTime running_time =
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  if (!GST_CLOCK_TIME_IS_VALID (now) || !GST_CLOCK_TIME_IS_VALID (running_time))
    return FALSE;

  g_mutex_lock (&self->lock);
  gboolean drop = is_hopeless (&self->state, running_time, now, later_time);
  gdouble proportion = self->state.proportion;
  g_mutex_unlock (&self->lock);

  if (drop)
    gst_base_transform_update_qos (self->element, proportion, 0, running_time);
  return drop;
}
