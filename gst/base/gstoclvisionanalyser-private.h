/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two halves of the base class share: gstoclvisionanalyser.c and gstoclvisionrecovery.c.
 */
#pragma once

#include "gst/base/gstoclvisionanalyser.h"
#include "gst/base/gstoclvisionpacer.h"
#include "gst/common/gstoclvisionbinding.h"

typedef enum
{
  ON_ERROR_STOP,
  ON_ERROR_PASSTHROUGH,
} OnError;

typedef struct
{
  guint64 taken, frames, failed, dropped, uploads;
  GstClockTime plan_time, total_time, max_time;
} Counters;

typedef struct
{
  GstOclVisionBinding *binding;
  GstOclVisionPacer *pacer;

  /* Under the object lock */
  gchar *device;
  Counters counters;

  /* Atomic */
  gint on_error;
  gint post_messages;
  gint invalidated;
  gint chooses_again; /* the device or the application's context changed since the binding was taken
                       */

  /* The streaming thread's */
  GstVideoInfo info;
  gboolean is_open;
  gboolean is_planned;
  gint planned_width, planned_height;
  gboolean is_followed; /* by another analyser */
  gchar *last_failure; /* what was reported since the last good frame */
  guint retry_gap, frames_until_retry;
} GstOclVisionAnalyserPrivate;

GstOclVisionAnalyserPrivate *gst_ocl_vision_analyser_get_private (gpointer self);
#define PRIVATE(self) gst_ocl_vision_analyser_get_private (self)

gchar *gst_ocl_vision_analyser_dup_device (GstOclVisionAnalyser *self);

/* Finds the context, unless the element has one and has been told of no other. */
gboolean gst_ocl_vision_work_bind (GstOclVisionAnalyser *self, GError **error);

/* These open and plan as needed, recover, report a failure on the bus, and return whether the
 * stream goes on. Before there are caps the size is 0 by 0. */
gboolean gst_ocl_vision_work_prepare (GstOclVisionAnalyser *self, gint width, gint height);
gboolean gst_ocl_vision_work_process (GstOclVisionAnalyser *self, GstBuffer *buffer);

/* Tries the next frame at once, and reports its failure even if it is the last one again. */
void gst_ocl_vision_work_forget_failure (GstOclVisionAnalyser *self);

/* Releases and closes, but keeps the binding. */
void gst_ocl_vision_work_close (GstOclVisionAnalyser *self);
