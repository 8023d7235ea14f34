/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisioncadence.h"

#include "gst/common/gstoclvisiontimeline.h"

/* Matroska and FLV round timestamps and durations to milliseconds. */
#define ROUNDING (3 * GST_MSECOND / 2)

/* Timestamps that wander are on time by chance for one frame in ten, but not this often in a row.
 */
#define STEADY_FRAMES 8

void
gst_ocl_vision_cadence_watch_event (
    GstOclVisionCadence *self, GstEvent *event, const GstSegment *segment)
{
  if (gst_ocl_vision_event_is_break (event, segment))
    *self = (GstOclVisionCadence){ .doubt = self->doubt };
  else if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
    *self = (GstOclVisionCadence){ .has_begun = TRUE, .doubt = self->doubt };
}

static guint64
count_frames (GstClockTime from, GstClockTime to, GstClockTime period)
{
  return to > from ? gst_util_uint64_scale_round (to - from, 1, period) : 0;
}

/* A stream may well begin later than its segment. Frames are missing there only if the source
 * numbers them, as cameras and videotestsrc do. */
static guint64
count_before_first (GstBuffer *buffer, const GstSegment *segment, GstClockTime period)
{
  if (!GST_BUFFER_IS_DISCONT (buffer) || !GST_BUFFER_OFFSET_IS_VALID (buffer) ||
      GST_BUFFER_OFFSET_END (buffer) != GST_BUFFER_OFFSET (buffer) + 1)
    return 0;
  return MIN (
      GST_BUFFER_OFFSET (buffer), count_frames (segment->start, GST_BUFFER_PTS (buffer), period));
}

static guint64
count_since_last (
    GstOclVisionCadence *self, GstBuffer *buffer, GstClockTime period, gboolean has_rate)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);
  const guint64 count = count_frames (self->due, pts, period);
  const GstClockTime nearest = self->due + count * period;

  if (MAX (pts, nearest) - MIN (pts, nearest) > MIN (ROUNDING, period / 4))
    self->doubt = STEADY_FRAMES;
  else if (self->doubt > 0)
    self->doubt--;
  return GST_BUFFER_IS_DISCONT (buffer) || (has_rate && self->doubt == 0) ? count : 0;
}

guint64
gst_ocl_vision_cadence_take_frame (GstOclVisionCadence *self, GstBuffer *buffer,
    const GstVideoInfo *info, const GstSegment *segment)
{
  const gboolean has_rate = info->fps_n > 0 && info->fps_d > 0;
  const GstClockTime own = GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0;
  const GstClockTime period =
      has_rate ? gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n) : own;
  const gboolean is_timed = period > 0 && GST_BUFFER_PTS_IS_VALID (buffer) &&
      segment->format == GST_FORMAT_TIME && segment->rate > 0 &&
      (segment->flags & GST_SEGMENT_FLAG_TRICKMODE) == 0;
  guint64 count = 0;

  if (is_timed && !self->has_begun)
    count = count_before_first (buffer, segment, period);
  else if (is_timed && self->due > 0)
    count = count_since_last (self, buffer, period, has_rate);

  self->has_begun = TRUE;
  self->due = is_timed ? GST_BUFFER_PTS (buffer) + (own > 0 ? own : period) : 0;
  return count;
}
