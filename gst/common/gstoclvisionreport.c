/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionreport.h"

#include "gst/oclvision/gstoclvisionresults.h"
#include "ocl/base/fork.h"

#define NTP_TO_UNIX_SECONDS G_GINT64_CONSTANT (2208988800)
#define LAST_RESULTS "GstOclVisionLastResults"
#define MAX_DRIFT (5 * G_TIME_SPAN_MILLISECOND)

/* More than the clocks that a process uses at a time; most use the system's alone. */
#define N_OFFSETS 64

typedef enum
{
  SOURCE_UNKNOWN,
  SOURCE_LIVE,
  SOURCE_NOT_LIVE,
} SourceKind;

/* Upstream is asked once per run, as the query takes locks all along the way. */
gboolean
gst_ocl_vision_source_is_live (GstBaseTransform *element, guint64 frame)
{
  GQuark key = g_quark_from_static_string ("gst-ocl-vision-source-kind");
  SourceKind kind = GPOINTER_TO_INT (g_object_get_qdata (G_OBJECT (element), key));

  if (kind == SOURCE_UNKNOWN || frame == 0) {
    g_autoptr (GstQuery) query = gst_query_new_latency ();
    gboolean live;

    kind = SOURCE_UNKNOWN;
    if (gst_pad_peer_query (element->sinkpad, query)) {
      gst_query_parse_latency (query, &live, NULL, NULL);
      kind = live ? SOURCE_LIVE : SOURCE_NOT_LIVE;
    }
    g_object_set_qdata (G_OBJECT (element), key, GINT_TO_POINTER (kind));
  }
  return kind == SOURCE_LIVE;
}

/* The sender's own time for the frame, such as rtspsrc attaches, in microseconds since 1970. */
static gboolean
get_sender_time (GstBuffer *buffer, gint64 *time)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE))) {
    const GstReferenceTimestampMeta *stamp = (GstReferenceTimestampMeta *) meta;
    if (gst_caps_get_size (stamp->reference) == 0 || !GST_CLOCK_TIME_IS_VALID (stamp->timestamp))
      continue;

    const GstStructure *reference = gst_caps_get_structure (stamp->reference, 0);
    gboolean is_ntp = gst_structure_has_name (reference, "timestamp/x-ntp");
    if (is_ntp || gst_structure_has_name (reference, "timestamp/x-unix")) {
      *time = (gint64) (stamp->timestamp / GST_USECOND) -
          (is_ntp ? NTP_TO_UNIX_SECONDS * G_USEC_PER_SEC : 0);
      return TRUE;
    }
  }
  return FALSE;
}

static GMutex offsets_lock;
OCL_HOLD_ACROSS_FORK (offsets_lock);

/* From the clock's time to that since 1970, in microseconds. A recent offset that is still close is
 * used again, so that all elements give a frame the very same time. */
static gint64
get_clock_offset (GstClock *clock)
{
  static gint64 recent[N_OFFSETS];
  static guint64 count;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&offsets_lock);
  gint64 now = (gint64) (gst_clock_get_time (clock) / GST_USECOND);
  gint64 offset = g_get_real_time () - now;

  for (guint64 age = 1; age <= MIN (count, N_OFFSETS); age++) {
    gint64 kept = recent[(count - age) % N_OFFSETS];

    if (ABS (offset - kept) <= MAX_DRIFT)
      return kept;
  }
  recent[count++ % N_OFFSETS] = offset;
  return offset;
}

/* A live source stamps a frame with the pipeline's running time at its capture. */
static gboolean
get_capture_time (GstBaseTransform *element, GstBuffer *buffer, gint64 *time)
{
  g_autoptr (GstClock) clock = gst_element_get_clock (GST_ELEMENT (element));
  if (clock == NULL || element->segment.format != GST_FORMAT_TIME)
    return FALSE;

  GstClockTime captured =
      gst_segment_to_running_time (&element->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  if (!GST_CLOCK_TIME_IS_VALID (captured))
    return FALSE;

  captured += gst_element_get_base_time (GST_ELEMENT (element));
  *time = (gint64) (captured / GST_USECOND) + get_clock_offset (clock);
  return TRUE;
}

static void
set_utc (GstStructure *report, gint64 time)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (time / G_USEC_PER_SEC);
  if (time < 0 || date == NULL)
    return;

  g_autofree gchar *seconds = g_date_time_format (date, "%Y-%m-%dT%H:%M:%S");
  g_autofree gchar *text = g_strdup_printf ("%s.%06dZ", seconds, (gint) (time % G_USEC_PER_SEC));
  gst_structure_set (report, "utc", G_TYPE_STRING, text, NULL);
}

GstStructure *
gst_ocl_vision_report_new_empty (GstBaseTransform *element, GstBuffer *buffer, guint64 frame)
{
  GstElementFactory *factory = gst_element_get_factory (GST_ELEMENT (element));
  GstStructure *report =
      gst_structure_new (GST_OBJECT_NAME (factory), "frame", G_TYPE_UINT64, frame, NULL);
  gboolean live = gst_ocl_vision_source_is_live (element, frame);
  gint64 time;

  if (GST_BUFFER_PTS_IS_VALID (buffer))
    gst_structure_set (report, "pts", G_TYPE_UINT64, GST_BUFFER_PTS (buffer), NULL);
  if (get_sender_time (buffer, &time) || (live && get_capture_time (element, buffer, &time)))
    set_utc (report, time);
  return report;
}

GstStructure *
gst_ocl_vision_report_new (
    GstBaseTransform *element, GstBuffer *buffer, guint64 frame, guint width, guint height)
{
  GstStructure *report = gst_ocl_vision_report_new_empty (element, buffer, frame);

  gst_ocl_vision_describe_results (buffer, width, height, report);
  return report;
}

void
gst_ocl_vision_post_report (
    GstBaseTransform *element, GstBuffer *buffer, guint64 frame, guint width, guint height)
{
  GstStructure *report = gst_ocl_vision_report_new (element, buffer, frame, width, height);

  gst_element_post_message (
      GST_ELEMENT (element), gst_message_new_element (GST_OBJECT (element), report));
}

GstEvent *
gst_ocl_vision_last_results_new (GstBuffer *results)
{
  return gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
      gst_structure_new (LAST_RESULTS, "buffer", GST_TYPE_BUFFER, results, NULL));
}

GstBuffer *
gst_ocl_vision_last_results_parse (GstEvent *event)
{
  GstBuffer *results = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM &&
      gst_event_has_name (event, LAST_RESULTS))
    gst_structure_get (gst_event_get_structure (event), "buffer", GST_TYPE_BUFFER, &results, NULL);
  return results;
}
