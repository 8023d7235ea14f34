/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a frame, or a batch of its regions, into a net's input in one launch: colour conversion,
 * turning upright, anti-aliased resizing and normalisation. A converter belongs to one stream. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/image/frame.h"

typedef enum
{
  OCL_RESIZE_STRETCH, /* the whole region fills the tensor */
  OCL_RESIZE_CROP, /* the largest centred part with the tensor's shape fills it */
  OCL_RESIZE_LETTERBOX, /* the whole region keeps its shape, and the rest is padding */
} OclResizeMode;

/* Where a letterboxed picture lies in the tensor. */
typedef enum
{
  OCL_ALIGN_CENTRE,
  OCL_ALIGN_TOP_LEFT,
} OclAlignment;

typedef enum
{
  OCL_CHANNELS_RGB,
  OCL_CHANNELS_BGR,
  OCL_CHANNELS_GREY, /* a YUV frame's luma, or BT.601's of an RGB frame */
} OclChannels;

/* Each element is (pixel in 0...255 - mean - mean_image) * scale, in the order of @channels. */
typedef struct
{
  gint width, height;
  OclChannels channels;
  OclResizeMode resize_mode;
  OclAlignment alignment;
  gfloat padding[3]; /* the pixel around a letterboxed picture; @mean gives elements of 0 */
  gfloat mean[3], scale[3];
  OclBuffer *mean_image; /* a plane of width * height floats per channel, or NULL */
  guint max_batch;
  /* Where the elements go, counted in floats. Nothing else in the buffer is written. */
  OclBuffer *target;
  gsize offset, batch_stride, channel_stride, row_stride, column_stride;
} OclTensorParams;

typedef struct _OclTensorConverter OclTensorConverter;

/* Builds the program and runs it once. @stream and the buffers in @params must outlive the result.
 */
OclTensorConverter *ocl_tensor_converter_new (
    OclStream *stream, const OclTensorParams *params, GError **error);
void ocl_tensor_converter_free (OclTensorConverter *converter);

/* Queues the conversion of 1...max_batch regions, which lie inside @frame and are not empty. The
 * stream must not be recording, and must finish before the next call. */
void ocl_tensor_converter_queue (
    OclTensorConverter *converter, const OclFrame *frame, const OclRect *regions, guint n_regions);

/* The part of a frame that is shown, and where it lies in the tensor, each in its own pixels. */
typedef struct
{
  OclRect source, target;
  OclOrientation orientation; /* what was done to @source on the way */
} OclTensorMapping;

/* How @region of a frame with @view is fitted into the tensor. */
OclTensorMapping ocl_tensor_converter_get_mapping (
    const OclTensorConverter *converter, const OclView *view, const OclRect *region);

/* From the tensor's coordinates to the frame's; pixel i spans i...i + 1 in both. Nothing is
 * clipped, and bounds whose edges are in order stay so. */
OclPoint ocl_tensor_mapping_point_to_frame (const OclTensorMapping *mapping, OclPoint point);
OclBounds ocl_tensor_mapping_bounds_to_frame (const OclTensorMapping *mapping, OclBounds bounds);

/* Call after the stream has failed: nothing that was queued is then taken to be on the device. */
void ocl_tensor_converter_reset (OclTensorConverter *converter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclTensorConverter, ocl_tensor_converter_free)
