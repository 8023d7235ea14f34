/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisiontimeline.h"

gboolean
gst_ocl_vision_event_is_break (GstEvent *event, const GstSegment *segment)
{
  const GstSegment *old = segment, *new;

  if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
    return GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START;

  gst_event_parse_segment (event, &new);
  return new->format != old->format || new->start != old->start || new->base != old->base ||
      new->time != old->time || new->offset != old->offset || new->rate != old->rate;
}

gfloat
gst_ocl_vision_get_frame_duration (const GstVideoInfo *info, GstBuffer *buffer)
{
  if (info->fps_n > 0 && info->fps_d > 0)
    return (gfloat) info->fps_d / (gfloat) info->fps_n;
  if (GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0)
    return (gfloat) GST_BUFFER_DURATION (buffer) / GST_SECOND;
  return 1 / 30.0f;
}

gfloat
gst_ocl_vision_get_time_since (
    const GstVideoInfo *info, GstBuffer *buffer, GstClockTime earlier, guint frames)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);

  if (!GST_CLOCK_TIME_IS_VALID (pts) || !GST_CLOCK_TIME_IS_VALID (earlier) || pts == earlier)
    return (gfloat) frames * gst_ocl_vision_get_frame_duration (info, buffer);
  return (gfloat) (MAX (pts, earlier) - MIN (pts, earlier)) / GST_SECOND;
}
