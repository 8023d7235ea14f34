/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelinterval.h"

#include "gst/common/gstoclvisionfield.h"
#include "gst/common/gstoclvisionpicture.h"
#include "gst/common/gstoclvisionrequest.h"
#include "gst/common/gstoclvisiontimeline.h"
#include "ocl/inference/adaptive-interval.h"

struct _GstOclVisionModelInterval
{
  OclAdaptiveInterval *interval;
  OclRangeFollower grey;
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
gst_ocl_vision_model_interval_free (GstOclVisionModelInterval *self)
{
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

gboolean
gst_ocl_vision_model_interval_advance (
    GstOclVisionModelInterval *self, const GstVideoInfo *info, GstBuffer *buffer)
{
  g_auto (GstOclVisionField) flow = { 0 };
  g_auto (GstOclVisionPicture) pixels = { 0 };
  const gboolean has_motion = gst_ocl_vision_field_init_coarse (&flow, info, buffer) &&
      gst_ocl_vision_flow_meta_is_motion (flow.meta);
  const gfloat elapsed = gst_ocl_vision_get_time_since (info, buffer, self->pts, 1);

  if (flow.meta != NULL && flow.meta->status == GST_OCL_VISION_FLOW_STATUS_SCENE_CUT &&
      gst_ocl_vision_flow_meta_is_motion (flow.meta))
    gst_ocl_vision_model_interval_reset (self);
  self->pts = GST_BUFFER_PTS (buffer);
  return ocl_adaptive_interval_advance (self->interval, elapsed, has_motion ? &flow.field : NULL,
      has_motion ? NULL : gst_ocl_vision_picture_map (&pixels, info, buffer, &self->grey),
      g_atomic_int_and ((guint *) &self->news, OCL_TRACKER_SILENT));
}

void
gst_ocl_vision_model_interval_note_run (GstOclVisionModelInterval *self)
{
  ocl_adaptive_interval_note_run (self->interval);
}
