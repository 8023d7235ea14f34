/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelinterval.h"

#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionpicture.h"
#include "gst/common/gstoclvisionrequest.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "ocl/image/thumbnail.h"
#include "ocl/inference/adaptive-interval.h"

/* 480x270 of 1080p. A thumbnail's pixels are means, and larger ones would hide small things. */
#define MAX_THUMBNAIL_PIXELS 250000

struct _GstOclVisionModelInterval
{
  OclAdaptiveInterval *interval;
  OclRangeFollower grey;
  OclThumbnail *thumbnail; /* from the first frame in CUDA memory that has no flow */
  GstClockTime pts; /* of the last frame */
  gint news; /* atomic; an OclTrackerNews */
};

GstOclVisionModelInterval *
gst_ocl_vision_model_interval_new (void)
{
  GstOclVisionModelInterval *self = g_new0 (GstOclVisionModelInterval, 1);

  self->interval = ocl_adaptive_interval_new ();
  self->pts = GST_CLOCK_TIME_NONE;
  return self;
}

void
gst_ocl_vision_model_interval_release (GstOclVisionModelInterval *self)
{
  g_clear_pointer (&self->thumbnail, ocl_thumbnail_free);
}

void
gst_ocl_vision_model_interval_free (GstOclVisionModelInterval *self)
{
  gst_ocl_vision_model_interval_release (self);
  ocl_adaptive_interval_free (self->interval);
  g_free (self);
}

void
gst_ocl_vision_model_interval_reset (GstOclVisionModelInterval *self)
{
  ocl_adaptive_interval_reset (self->interval);
  self->grey = (OclRangeFollower){ 0 };
  self->pts = GST_CLOCK_TIME_NONE;
}

void
gst_ocl_vision_model_interval_watch_event (GstOclVisionModelInterval *self, GstEvent *event)
{
  gboolean is_needed;

  if (!gst_ocl_vision_request_parse (event, &is_needed))
    return;
  if (is_needed)
    g_atomic_int_set (&self->news, OCL_TRACKER_WANTS_DETECTION);
  else
    g_atomic_int_compare_and_exchange (&self->news, OCL_TRACKER_SILENT, OCL_TRACKER_CONTENT);
}

static const OclPicture *
take_thumbnail (GstOclVisionModelInterval *self, GstOclVisionAnalyser *analyser, OclStream *stream,
    GstBuffer *buffer, GError **error)
{
  OclFrame frame;

  if (!gst_ocl_vision_analyser_get_frame (analyser, buffer, &frame, error))
    return NULL;
  if (self->thumbnail == NULL)
    self->thumbnail = ocl_thumbnail_new (
        stream, frame.layout.width, frame.layout.height, MAX_THUMBNAIL_PIXELS, FALSE, error);
  return self->thumbnail != NULL ? ocl_thumbnail_take (self->thumbnail, &frame, error) : NULL;
}

gboolean
gst_ocl_vision_model_interval_advance (GstOclVisionModelInterval *self,
    GstOclVisionAnalyser *analyser, OclStream *stream, GstBuffer *buffer, gboolean *is_due,
    GError **error)
{
  const GstVideoInfo *info = gst_ocl_vision_analyser_get_video_info (analyser);
  const OclPicture *picture = NULL;
  g_auto (GstOclVisionField) flow = { 0 };
  g_auto (GstOclVisionPicture) pixels = { 0 };
  const gboolean has_motion = gst_ocl_vision_field_init_coarse (&flow, info, buffer) &&
      gst_ocl_vision_flow_meta_is_motion (flow.meta);
  const gfloat elapsed = gst_ocl_vision_get_time_since (info, buffer, self->pts, 1);

  if (!has_motion && gst_ocl_vision_cuda_can_read (buffer, ocl_stream_get_context (stream)) &&
      (picture = take_thumbnail (self, analyser, stream, buffer, error)) == NULL)
    return FALSE;
  if (flow.meta != NULL && flow.meta->status == GST_OCL_VISION_FLOW_STATUS_SCENE_CUT &&
      gst_ocl_vision_flow_meta_is_motion (flow.meta))
    gst_ocl_vision_model_interval_reset (self);
  self->pts = GST_BUFFER_PTS (buffer);
  if (!has_motion && picture == NULL)
    picture = gst_ocl_vision_picture_map (&pixels, info, buffer, &self->grey);
  *is_due = ocl_adaptive_interval_advance (self->interval, elapsed, has_motion ? &flow.field : NULL,
      picture, g_atomic_int_and ((guint *) &self->news, OCL_TRACKER_SILENT));
  return TRUE;
}

void
gst_ocl_vision_model_interval_note_run (GstOclVisionModelInterval *self)
{
  ocl_adaptive_interval_note_run (self->interval);
}
