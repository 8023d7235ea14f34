/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encoded frames that wait until it is known whether they lie around an event. What passes starts
 * at a key frame and has no holes. Times are running times. Where they jump back without a flush, a
 * new epoch begins, and only times of one epoch are compared. The caller locks. */
#pragma once

#include <gst/gst.h>

/* A buffer, or an event in its place among them. */
typedef struct
{
  GstMiniObject *object;
  gboolean is_key;
  GstClockTimeDiff pts, dts; /* @dts may be GST_CLOCK_STIME_NONE */
  gboolean follows_jump; /* it is the first frame of its epoch */

  /*< private >*/
  guint epoch;
  GstClockTimeDiff end_before; /* of the frames before this key frame */
} GstOclVisionBacklogItem;

/* How far the video or the analysis has got. */
typedef struct
{
  guint epoch;
  GstClockTimeDiff latest; /* in this epoch */
  GstClockTimeDiff jump_time; /* from where it jumped back, while the other has yet to */
} GstOclVisionBacklogClock;

typedef enum
{
  GST_OCL_VISION_VERDICT_WAIT, /* there is no item, or more must be known */
  GST_OCL_VISION_VERDICT_PASS,
  GST_OCL_VISION_VERDICT_DROP,
  GST_OCL_VISION_VERDICT_OVERFLOW, /* dropped for lack of room, although it might have passed */
} GstOclVisionVerdict;

/* All zero at the start. */
typedef struct
{
  GstClockTimeDiff pre_roll, post_roll;
  guint64 max_bytes;

  /*< private >*/
  GQueue items, keys;
  guint64 bytes;
  GstClockTimeDiff newest;
  gboolean is_passing, has_ended;
  GstOclVisionBacklogClock video, analysis;

  GQueue spans; /* of the video that is wanted, in order and apart */
  gboolean has_progress, is_analysed;
  GstClockTimeDiff progress;
} GstOclVisionBacklog;

void gst_ocl_vision_backlog_clear_items (GstOclVisionBacklog *self);
void gst_ocl_vision_backlog_clear_analysis (GstOclVisionBacklog *self);

/* Takes @object, a buffer in @segment or a serialised event. */
void gst_ocl_vision_backlog_push (
    GstOclVisionBacklog *self, GstMiniObject *object, const GstSegment *segment);
gboolean gst_ocl_vision_backlog_is_full (const GstOclVisionBacklog *self);

/* The analysis has reached @time, and says whether something happened then. With
 * GST_CLOCK_TIME_NONE it is still where it was. */
void gst_ocl_vision_backlog_advance (
    GstOclVisionBacklog *self, GstClockTime time, gboolean has_event);
void gst_ocl_vision_backlog_end_analysis (GstOclVisionBacklog *self);

/* Unless the verdict is to wait, moves the oldest item to @item, whose object the caller then owns.
 * Events always pass. */
GstOclVisionVerdict gst_ocl_vision_backlog_pop (
    GstOclVisionBacklog *self, GstOclVisionBacklogItem *item);
