/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the elements that hold video frames and write new ones on a device, any number
 * out for each one in.
 *
 * It adds a queue of input frames, draining, latency and output buffers to a GstOclVisionProcessor,
 * which has the device, the upload and recovery. Held frames keep their pixels on the host, so they
 * survive a recovery. Serialised events keep their place among the frames. Both pads have the same
 * format and size; a subclass that changes the frame rate or the timeline overrides the methods of
 * GstBaseTransform for caps, events and queries, and chains up. The methods below are never called
 * two at once. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "gst/base/gstoclvisionfiltermetas.h"
#include "ocl/warp/texels.h"

#define GST_TYPE_OCL_VISION_FILTER (gst_ocl_vision_filter_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstOclVisionFilter, gst_ocl_vision_filter, GST, OCL_VISION_FILTER, GstBaseTransform)

struct _GstOclVisionFilterClass
{
  GstBaseTransformClass parent_class;

  /* Builds and allocates for frames of the size and format of @shape, which has no buffer. It is
   * called again, without a release, when those change or the plan was invalidated. Frames may be
   * held meanwhile, but only ones of that size and format. */
  gboolean (*plan) (
      GstOclVisionFilter *self, OclStream *stream, const OclTexelFrame *shape, GError **error);

  /* Frees all that lives on the stream's context. It follows every failure, so it copes with a plan
   * that is partial or absent. */
  void (*release) (GstOclVisionFilter *self);

  /* A frame has joined the end of the queue. Analyses it, pushes the frames that are due, and drops
   * those that are done with. */
  GstFlowReturn (*submit) (GstOclVisionFilter *self);

  /* Pushes all that the held frames can still give; they are then dropped. It is called, if any are
   * held, at the end of a stream or segment, at a gap, before new caps and for a drain query. */
  GstFlowReturn (*drain) (GstOclVisionFilter *self);

  /* Forgets earlier frames: after a flush, at a new segment or stream, and at the stop. The queue
   * is empty. */
  void (*reset) (GstOclVisionFilter *self);
};

/* Work on the device. After a recovery it is called again, with a new plan, so on failure it leaves
 * the element's state as it was. @target is the frame to write, or NULL for an analysis. The stream
 * is finished afterwards if there is a target or an upload. */
typedef gboolean (*GstOclVisionFilterFunc) (
    GstOclVisionFilter *self, const OclTexelFrame *target, gpointer data, GError **error);

/* The queue, in which 0 is the oldest frame. A held buffer is not the caller's to change. */
guint gst_ocl_vision_filter_count_held (GstOclVisionFilter *self);
GstBuffer *gst_ocl_vision_filter_peek_held (GstOclVisionFilter *self, guint index);
void gst_ocl_vision_filter_drop_oldest (GstOclVisionFilter *self);

/* Copies held frame @index, to last until the next call or a reset.
 * gst_ocl_vision_filter_get_frame() finds the copy at this index. */
#define GST_OCL_VISION_FILTER_KEPT G_MAXUINT
void gst_ocl_vision_filter_keep (GstOclVisionFilter *self, guint index);

/* Within submit, once at most: runs @func for the newest frame. Under on-error=passthrough it
 * returns GST_FLOW_OK even though @func has failed or was not called. */
GstFlowReturn gst_ocl_vision_filter_analyse (
    GstOclVisionFilter *self, GstOclVisionFilterFunc func, gpointer data);

/* Within submit and drain: has @func write a new frame. @output is writable, and has the times and
 * flags of held frame @index but none of its metas. If on-error=passthrough lets a failure pass, it
 * is a repeat of that frame instead. */
GstFlowReturn gst_ocl_vision_filter_render (GstOclVisionFilter *self, guint index,
    GstOclVisionFilterFunc func, gpointer data, GstBuffer **output);

/* A writable buffer with the pixels, times, flags and metas of held frame @index, without a copy.
 */
GstBuffer *gst_ocl_vision_filter_repeat (GstOclVisionFilter *self, guint index);

/* Pushes the events that came before held frame @index, and then @output, which it takes. */
GstFlowReturn gst_ocl_vision_filter_push (GstOclVisionFilter *self, guint index, GstBuffer *output);

/* Within a GstOclVisionFilterFunc, until it returns: held frame @index on the device, for analysis
 * as @frame and for resampling as @texels. Either may be NULL. Its one upload may still be queued.
 */
gboolean gst_ocl_vision_filter_get_frame (
    GstOclVisionFilter *self, guint index, OclFrame *frame, OclTexelFrame *texels, GError **error);

/* On the streaming thread: the input's format. */
const GstVideoInfo *gst_ocl_vision_filter_get_video_info (GstOclVisionFilter *self);

/* Any thread, with no lock held. Says that an output waits for up to @frames later inputs, and so
 * that one more is held. This sets the latency and what upstream's pool must spare. */
void gst_ocl_vision_filter_set_delay (GstOclVisionFilter *self, guint frames);

/* Any thread; takes no lock. Asks for plan to be called before the next work on the device. */
void gst_ocl_vision_filter_invalidate (GstOclVisionFilter *self);
