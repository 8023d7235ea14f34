/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A detector's inference-interval=0: gives the engine each frame's motion and a tracker's requests.
 * For the streaming thread, unless a call says otherwise. */
#pragma once

#include "gst/base/gstoclvisionanalyser.h"

typedef struct _GstOclVisionModelInterval GstOclVisionModelInterval;

GstOclVisionModelInterval *gst_ocl_vision_model_interval_new (void);
void gst_ocl_vision_model_interval_free (GstOclVisionModelInterval *self);
void gst_ocl_vision_model_interval_reset (GstOclVisionModelInterval *self);

/* Any thread. Learns from an event on its way upstream. */
void gst_ocl_vision_model_interval_watch_event (GstOclVisionModelInterval *self, GstEvent *event);

/* Gives up what it holds on the stream, before that goes or the frame size changes. */
void gst_ocl_vision_model_interval_release (GstOclVisionModelInterval *self);

/* Takes the next frame of @analyser, whose stream is @stream, and says whether a run @is_due. It
 * stays due until one is noted. */
gboolean gst_ocl_vision_model_interval_advance (GstOclVisionModelInterval *self,
    GstOclVisionAnalyser *analyser, OclStream *stream, GstBuffer *buffer, gboolean *is_due,
    GError **error);
void gst_ocl_vision_model_interval_note_run (GstOclVisionModelInterval *self);
