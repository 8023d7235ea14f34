/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device side of an element: it binds to a device, has the element plan and process frames
 * there, and after a failure recovers, plans again and repeats the frame.
 *
 * It needs no particular base class, only the pads `sink` and `src`, and it does not care how many
 * frames come out for one that goes in. It posts failures on the bus. The functions marked "any
 * thread" aside, it is used by one thread at a time. */
#pragma once

#include "gst/common/gstoclvisionbinding.h"
#include "gst/common/gstoclvisionfollower.h"

#define GST_OCL_VISION_DEFAULT_DEVICE "auto"

typedef struct _GstOclVisionProcessor GstOclVisionProcessor;

typedef enum
{
  GST_OCL_VISION_ON_ERROR_STOP,
  GST_OCL_VISION_ON_ERROR_PASSTHROUGH,
} GstOclVisionOnError;

/* Only plan and release are required. All get the element. They report through GError and post no
 * errors. */
typedef struct
{
  /* Reads and checks what needs no device. After a failure close is not called. */
  gboolean (*open) (gpointer element, GError **error);
  void (*close) (gpointer element);

  /* Builds and allocates for input frames whose visible part is @width by @height. It is called
   * again, without a release, when that size changes or the plan was invalidated. */
  gboolean (*plan) (gpointer element, OclStream *stream, gint width, gint height, GError **error);

  /* Frees all that lives on the stream's context, also of a plan that is partial or absent. */
  void (*release) (gpointer element);

  /* Adds fields to `stats`, on any thread, with no lock held. */
  void (*add_stats) (gpointer element, GstStructure *stats);
} GstOclVisionProcessorCallbacks;

/* One frame's work. */
typedef struct
{
  GstBuffer *input; /* the plan is for the visible size of this frame of @info */
  const GstVideoInfo *info;
  gboolean passes_input_on; /* so its upload is worth keeping, if there is a follower */
  gboolean continues_frame; /* `stats` count its time, but not one more frame */

  /* Maps its frames with the binding's mapper, which is finished for it. It is called again after
   * a recovery, so on failure it leaves the frames as they were. */
  gboolean (*run) (gpointer element, gpointer data, GError **error);
  gpointer data;

  /* Set when it is done */
  gint width, height;
  GstClockTime time;
} GstOclVisionJob;

typedef enum
{
  GST_OCL_VISION_OUTCOME_DONE,
  GST_OCL_VISION_OUTCOME_SKIPPED, /* a gap, or a failure with on-error=passthrough */
  GST_OCL_VISION_OUTCOME_ERROR,
} GstOclVisionOutcome;

/* @element owns the result. @callbacks is not copied. */
GstOclVisionProcessor *gst_ocl_vision_processor_new (
    GstElement *element, const GstOclVisionProcessorCallbacks *callbacks);
void gst_ocl_vision_processor_free (GstOclVisionProcessor *self);

/* Any thread. Its parts, which live as long as it does. */
GstOclVisionBinding *gst_ocl_vision_processor_get_binding (GstOclVisionProcessor *self);
GstOclVisionFollower *gst_ocl_vision_processor_get_follower (GstOclVisionProcessor *self);

/* The element's change_state, which chains up to @parent_class. */
GstStateChangeReturn gst_ocl_vision_processor_change_state (
    GstOclVisionProcessor *self, GstStateChange transition, GstElementClass *parent_class);

/* Any thread. For the element's set_context, and for its queries: TRUE if @query is answered. */
void gst_ocl_vision_processor_watch_context (GstOclVisionProcessor *self, GstContext *context);
gboolean gst_ocl_vision_processor_answer_query (GstOclVisionProcessor *self, GstQuery *query);

/* Opens, and with @plans_at_once also plans for a size of 0 by 0. FALSE if the element must not
 * start; it is then stopped already. */
gboolean gst_ocl_vision_processor_start (GstOclVisionProcessor *self, gboolean plans_at_once);

/* Releases and closes, but stays bound to the device. */
void gst_ocl_vision_processor_stop (GstOclVisionProcessor *self);
gboolean gst_ocl_vision_processor_is_open (GstOclVisionProcessor *self);

/* Plans for the size in new caps. Returns whether the stream goes on. */
gboolean gst_ocl_vision_processor_set_size (GstOclVisionProcessor *self, gint width, gint height);

GstOclVisionOutcome gst_ocl_vision_processor_process (
    GstOclVisionProcessor *self, GstOclVisionJob *job);

/* Tries the next frame at once, and reports its failure even if it is the last one again. */
void gst_ocl_vision_processor_forget_failure (GstOclVisionProcessor *self);

/* Any thread; takes no lock. Asks for a new plan before the next frame, which is then tried even if
 * on-error=passthrough had given up. */
void gst_ocl_vision_processor_invalidate (GstOclVisionProcessor *self);

/* Any thread. Counts a frame that the element dropped for QoS. */
void gst_ocl_vision_processor_count_drop (GstOclVisionProcessor *self);

/* Any thread. Counts frames that never reached the element. */
void gst_ocl_vision_processor_count_missed (GstOclVisionProcessor *self, guint64 count);

/* Any thread. The values of the common properties. A NULL or empty @device is the default. */
void gst_ocl_vision_processor_set_device (GstOclVisionProcessor *self, const gchar *device);
gchar *gst_ocl_vision_processor_dup_device (GstOclVisionProcessor *self);
void gst_ocl_vision_processor_set_on_error (GstOclVisionProcessor *self, GstOclVisionOnError value);
GstOclVisionOnError gst_ocl_vision_processor_get_on_error (GstOclVisionProcessor *self);
GstStructure *gst_ocl_vision_processor_create_stats (GstOclVisionProcessor *self);
