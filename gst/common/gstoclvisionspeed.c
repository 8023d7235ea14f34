/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionspeed.h"

#include <math.h>

/* Centuries, and exact as a double. */
#define LONGEST 0x1p62

static gint64
scale_signed (gint64 time, gdouble factor)
{
  if (time == -1 || factor == 1)
    return time;
  return llround (CLAMP ((gdouble) time * factor, -LONGEST, LONGEST));
}

GstClockTime
gst_ocl_vision_scale_time (GstClockTime time, gdouble factor)
{
  return (GstClockTime) scale_signed ((gint64) time, factor);
}

static GstEvent *
new_segment (GstEvent *event, gdouble factor)
{
  GstSegment segment;
  guint64 *times[] = { &segment.base, &segment.offset, &segment.start, &segment.stop, &segment.time,
    &segment.position, &segment.duration };

  gst_event_copy_segment (event, &segment);
  if (segment.format != GST_FORMAT_TIME)
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    *times[i] = gst_ocl_vision_scale_time (*times[i], factor);
  return gst_event_new_segment (&segment);
}

static GstEvent *
new_segment_done (GstEvent *event, gdouble factor)
{
  GstFormat format;
  gint64 position;

  gst_event_parse_segment_done (event, &format, &position);
  return format == GST_FORMAT_TIME
      ? gst_event_new_segment_done (format, scale_signed (position, factor))
      : NULL;
}

static GstEvent *
new_gap (GstEvent *event, gdouble factor)
{
  GstClockTime time, duration;
  GstGapFlags flags;

  gst_event_parse_gap (event, &time, &duration);
  gst_event_parse_gap_flags (event, &flags);

  GstEvent *gap = gst_event_new_gap (
      gst_ocl_vision_scale_time (time, factor), gst_ocl_vision_scale_time (duration, factor));
  gst_event_set_gap_flags (gap, flags);
  return gap;
}

static GstEvent *
new_seek (GstEvent *event, gdouble factor)
{
  GstSeekType start_type, stop_type;
  GstSeekFlags flags;
  GstFormat format;
  GstClockTime interval;
  gint64 start, stop;
  gdouble rate;

  gst_event_parse_seek (event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  gst_event_parse_seek_trickmode_interval (event, &interval);
  if (format != GST_FORMAT_TIME)
    return NULL;

  GstEvent *seek = gst_event_new_seek (rate, format, flags, start_type,
      scale_signed (start, factor), stop_type, scale_signed (stop, factor));
  gst_event_set_seek_trickmode_interval (seek, gst_ocl_vision_scale_time (interval, factor));
  return seek;
}

static GstEvent *
new_qos (GstEvent *event, gdouble factor)
{
  GstClockTimeDiff lateness;
  GstClockTime time;
  GstQOSType type;
  gdouble proportion;

  gst_event_parse_qos (event, &type, &proportion, &lateness, &time);
  time = gst_ocl_vision_scale_time (time, factor);
  lateness = scale_signed (lateness, factor);
  if (GST_CLOCK_TIME_IS_VALID (time))
    lateness = MAX (lateness, -(gint64) time);
  return gst_event_new_qos (type, proportion, lateness, time);
}

static GstEvent *
new_scaled (GstEvent *event, gdouble factor)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_SEGMENT:
      return new_segment (event, factor);
    case GST_EVENT_SEGMENT_DONE:
      return new_segment_done (event, factor);
    case GST_EVENT_GAP:
      return new_gap (event, factor);
    case GST_EVENT_SEEK:
      return new_seek (event, factor);
    case GST_EVENT_QOS:
      return new_qos (event, factor);
    default:
      return NULL;
  }
}

GstEvent *
gst_ocl_vision_scale_event (GstEvent *event, gdouble factor)
{
  GstEvent *scaled = factor != 1 ? new_scaled (event, factor) : NULL;

  if (scaled == NULL)
    return event;
  gst_event_set_seqnum (scaled, gst_event_get_seqnum (event));
  gst_event_set_running_time_offset (
      scaled, scale_signed (gst_event_get_running_time_offset (event), factor));
  gst_event_unref (event);
  return scaled;
}

void
gst_ocl_vision_scale_query (GstQuery *query, gdouble factor)
{
  GstFormat format;
  gint64 first, last;
  gboolean is_seekable;
  gdouble rate;

  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_POSITION:
      gst_query_parse_position (query, &format, &first);
      if (format == GST_FORMAT_TIME)
        gst_query_set_position (query, format, scale_signed (first, factor));
      break;
    case GST_QUERY_DURATION:
      gst_query_parse_duration (query, &format, &last);
      if (format == GST_FORMAT_TIME)
        gst_query_set_duration (query, format, scale_signed (last, factor));
      break;
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking (query, &format, &is_seekable, &first, &last);
      if (format == GST_FORMAT_TIME)
        gst_query_set_seeking (
            query, format, is_seekable, scale_signed (first, factor), scale_signed (last, factor));
      break;
    case GST_QUERY_SEGMENT:
      gst_query_parse_segment (query, &rate, &format, &first, &last);
      if (format == GST_FORMAT_TIME)
        gst_query_set_segment (
            query, rate, format, scale_signed (first, factor), scale_signed (last, factor));
      break;
    default:
      break;
  }
}
