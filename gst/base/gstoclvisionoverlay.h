/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the elements that draw results. It blends into the frame, or attaches a
 * GstVideoOverlayComposition where downstream takes one. Subclasses chain start and stop up. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "ocl/draw/canvas.h"
#include "ocl/draw/text.h"

#define GST_TYPE_OCL_VISION_OVERLAY (gst_ocl_vision_overlay_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstOclVisionOverlay, gst_ocl_vision_overlay, GST, OCL_VISION_OVERLAY, GstBaseTransform)

typedef struct
{
  GstBuffer *buffer;
  const GstVideoInfo *info;
  OclCanvas *canvas; /* of the frame's visible size */
} GstOclVisionOverlayFrame;

struct _GstOclVisionOverlayClass
{
  GstBaseTransformClass parent_class;

  void (*draw) (GstOclVisionOverlay *self, const GstOclVisionOverlayFrame *frame);
};

/* For the subclass's painters, from the base class's start to its stop. If text cannot be drawn,
 * the base class warns once. */
OclText *gst_ocl_vision_overlay_get_text (GstOclVisionOverlay *self);

/* Within draw: the frame's own pixels, writable, also where the canvas collects layers. NULL on a
 * failure, which the base class reports. */
const OclSurface *gst_ocl_vision_overlay_frame_get_pixels (const GstOclVisionOverlayFrame *frame);
