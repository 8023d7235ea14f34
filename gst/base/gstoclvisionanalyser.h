/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the elements that compute on a device and attach metadata.
 *
 * It adds latency, QoS and messages to a GstOclVisionProcessor, which has the device, the upload
 * and recovery. A subclass gets these calls, never two at once:
 *
 *   open                            READY to PAUSED
 *     plan, analyse, plan, ...      on the streaming thread, all on one stream
 *     release                       when that stream goes: on a failure, or at the stop
 *     plan, analyse, ...            on the stream that replaces it
 *   close                           PAUSED to READY
 *
 * The methods report through GError and post no errors. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "gst/oclvision/gstoclvisioncontext.h"
#include "ocl/image/frame.h"

#define GST_TYPE_OCL_VISION_ANALYSER (gst_ocl_vision_analyser_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstOclVisionAnalyser, gst_ocl_vision_analyser, GST, OCL_VISION_ANALYSER, GstBaseTransform)

struct _GstOclVisionAnalyserClass
{
  GstBaseTransformClass parent_class;

  /* Optional. Reads and checks what needs no device. After a failure close is not called. */
  gboolean (*open) (GstOclVisionAnalyser *self, GError **error);
  void (*close) (GstOclVisionAnalyser *self);

  /* Builds and allocates for frames whose visible part is @width by @height. It is called when caps
   * arrive, and again, without a release, when that size changes or the plan was invalidated. */
  gboolean (*plan) (
      GstOclVisionAnalyser *self, OclStream *stream, gint width, gint height, GError **error);

  /* Frees all that lives on the stream's context, and stops any thread that uses it. It follows
   * every failure, so it copes with a plan that is partial or absent. */
  void (*release) (GstOclVisionAnalyser *self);

  /* Attaches the results to @buffer, which is writable. On failure it attaches nothing: after a
   * recovery it is called again for the same buffer. */
  gboolean (*analyse) (GstOclVisionAnalyser *self, GstBuffer *buffer, GError **error);

  /* Optional. Forgets earlier frames, after a flush or seek and at a new stream. */
  void (*reset) (GstOclVisionAnalyser *self);

  /* Optional. Adds fields to `stats`, on any thread, with no lock held. */
  void (*add_stats) (GstOclVisionAnalyser *self, GstStructure *stats);

  /* Plan for a size of 0 by 0 straight after open too: a live source sends its caps only once it
   * plays, which is too late for slow work that needs no size. */
  gboolean plans_at_start;

  /* The subclass reads only brightness, so its frames come as for GST_OCL_VISION_MAP_LUMA. */
  gboolean reads_luma_only;

  /* How many earlier frames the subclass keeps a reference to, for upstream to size its pool. */
  guint held_frames;
};

/* Within analyse: the pixels of @buffer on the device. They are uploaded only if this is called,
 * and only if no element upstream has done it. The upload may still be queued on the stream, and
 * @frame is valid until analyse returns. */
gboolean gst_ocl_vision_analyser_get_frame (
    GstOclVisionAnalyser *self, GstBuffer *buffer, OclFrame *frame, GError **error);

/* The same for a frame to pass to another thread. Take a reference to its buffer and finish the
 * stream first. */
gboolean gst_ocl_vision_analyser_get_lasting_frame (
    GstOclVisionAnalyser *self, GstBuffer *buffer, OclFrame *frame, GError **error);

/* The same for a buffer that the subclass kept, with the video info of its time. Each of the three
 * calls ends the validity of the frame from the call before. */
gboolean gst_ocl_vision_analyser_get_earlier_frame (GstOclVisionAnalyser *self, GstBuffer *buffer,
    const GstVideoInfo *info, OclFrame *frame, GError **error);

/* Within analyse: the view that the frame has, for use before it is uploaded. */
OclView gst_ocl_vision_analyser_get_view (GstOclVisionAnalyser *self);

/* Within plan and analyse: the negotiated format, and a new reference to the stream's context. */
const GstVideoInfo *gst_ocl_vision_analyser_get_video_info (GstOclVisionAnalyser *self);
GstOclVisionContext *gst_ocl_vision_analyser_get_context (GstOclVisionAnalyser *self);

/* Counts @account, such as that of a worker's stream, in `stats` until the next release. */
void gst_ocl_vision_analyser_add_account (GstOclVisionAnalyser *self, OclAccount *account);

/* Asks for plan to be called before the next frame, which is then tried even if
 * on-error=passthrough had given up. From any thread; takes no lock. */
void gst_ocl_vision_analyser_invalidate (GstOclVisionAnalyser *self);

/* While set, no frame is dropped for QoS, whatever the `qos` property says: for a subclass that
 * does not hold frames up. The property stays as the user set it. Call it with no lock held. */
void gst_ocl_vision_analyser_set_never_drops (GstOclVisionAnalyser *self, gboolean never_drops);

/* Posts @error as a warning, with the bus code that suits it. */
void gst_ocl_vision_analyser_post_warning (GstOclVisionAnalyser *self, const GError *error);
