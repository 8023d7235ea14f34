/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion between a frame and its reference. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

/**
 * GstOclVisionFlowStatus:
 * @GST_OCL_VISION_FLOW_STATUS_OK: the frame was matched, and the meta has vectors
 * @GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE: there was no frame to match it with
 * @GST_OCL_VISION_FLOW_STATUS_SCENE_CUT: the reference shows another scene
 */
typedef enum
{
  GST_OCL_VISION_FLOW_STATUS_OK,
  GST_OCL_VISION_FLOW_STATUS_NO_REFERENCE,
  GST_OCL_VISION_FLOW_STATUS_SCENE_CUT,
} GstOclVisionFlowStatus;

/**
 * GstOclVisionFlowMode:
 * @GST_OCL_VISION_FLOW_MODE_FLOW: smooth, sub-pixel motion
 * @GST_OCL_VISION_FLOW_MODE_NNF: each patch's best match anywhere in the other frame
 */
typedef enum
{
  GST_OCL_VISION_FLOW_MODE_FLOW,
  GST_OCL_VISION_FLOW_MODE_NNF,
} GstOclVisionFlowMode;

/**
 * GstOclVisionFlowAnchor:
 * @GST_OCL_VISION_FLOW_ANCHOR_CURRENT: pixel p of this frame was at p - v
 * @GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS: pixel p of the reference is now at p + v
 *
 * The frame that the grid lies on.
 */
typedef enum
{
  GST_OCL_VISION_FLOW_ANCHOR_CURRENT,
  GST_OCL_VISION_FLOW_ANCHOR_PREVIOUS,
} GstOclVisionFlowAnchor;

/**
 * GstOclVisionFlowReference:
 * @GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS: the frame before this one
 * @GST_OCL_VISION_FLOW_REFERENCE_FIRST: the last frame that had no reference
 */
typedef enum
{
  GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS,
  GST_OCL_VISION_FLOW_REFERENCE_FIRST,
} GstOclVisionFlowReference;

#define GST_TYPE_OCL_VISION_FLOW_STATUS (gst_ocl_vision_flow_status_get_type ())
#define GST_TYPE_OCL_VISION_FLOW_MODE (gst_ocl_vision_flow_mode_get_type ())
#define GST_TYPE_OCL_VISION_FLOW_ANCHOR (gst_ocl_vision_flow_anchor_get_type ())
#define GST_TYPE_OCL_VISION_FLOW_REFERENCE (gst_ocl_vision_flow_reference_get_type ())

GST_OCL_VISION_API
GType gst_ocl_vision_flow_status_get_type (void);

GST_OCL_VISION_API
GType gst_ocl_vision_flow_mode_get_type (void);

GST_OCL_VISION_API
GType gst_ocl_vision_flow_anchor_get_type (void);

GST_OCL_VISION_API
GType gst_ocl_vision_flow_reference_get_type (void);

typedef struct _GstOclVisionFlowMeta GstOclVisionFlowMeta;

/**
 * GstOclVisionFlowMeta:
 * @meta: the parent #GstMeta
 * @width: the width of the frame that the meta describes
 * @height: its height
 * @status: whether there are vectors; without them the match cost and the motion mean nothing
 * @mode: what the vectors mean
 * @anchor: the frame that the grid lies on
 * @reference: the frame that this one was matched with
 * @reference_pts: the reference's timestamp
 * @grid_width: cells per row
 * @grid_height: rows of cells
 * @grid_x: the left edge of the grid in pixels; 0 until the frame is flipped, cropped or bordered
 * @grid_y: its top edge
 * @cell_width: the width of a cell in pixels; `grid-size` until the frame is scaled
 * @cell_height: its height
 * @vectors: (nullable): floats x, y for each cell, row by row; %NULL if they stayed on the device
 * @confidence: (nullable): a float in 0...1 for each cell
 * @device_vectors: (nullable): the same layout as @vectors, on the device, where that was asked for
 * @match_cost: in `flow` mode the mean absolute luma difference after warping, in 0...1; in `nnf`
 *   mode a patch's mean sum of squared differences
 * @mean_motion: the mean length of the vectors
 * @camera: the background's motion, a 2x3 affine map from reference to current pixels, row by row
 *
 * A grid of vectors in frame pixels, x right and y down, that point the way things moved. A vector
 * stands for its cell's centre. The payloads never change, and a reference to one stays valid in
 * any thread after the buffer, the pipeline and the device are gone.
 */
struct _GstOclVisionFlowMeta
{
  GstMeta meta;

  guint width;
  guint height;
  GstOclVisionFlowStatus status;
  GstOclVisionFlowMode mode;
  GstOclVisionFlowAnchor anchor;
  GstOclVisionFlowReference reference;
  GstClockTime reference_pts;

  guint grid_width;
  guint grid_height;
  gfloat grid_x;
  gfloat grid_y;
  gfloat cell_width;
  gfloat cell_height;
  GBytes *vectors;
  GBytes *confidence;
  GstMemory *device_vectors;

  gfloat match_cost;
  gfloat mean_motion;
  gfloat camera[6];

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_OCL_VISION_FLOW_META_API_TYPE (gst_ocl_vision_flow_meta_api_get_type ())
#define GST_OCL_VISION_FLOW_META_INFO (gst_ocl_vision_flow_meta_get_info ())

GST_OCL_VISION_API
GType gst_ocl_vision_flow_meta_api_get_type (void);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_flow_meta_get_info (void);

GST_OCL_VISION_API
GstOclVisionFlowMeta *gst_buffer_add_ocl_vision_flow_meta (
    GstBuffer *buffer, guint width, guint height);

GST_OCL_VISION_API
GstOclVisionFlowMeta *gst_buffer_get_ocl_vision_flow_meta (GstBuffer *buffer);

GST_OCL_VISION_API
void gst_ocl_vision_flow_meta_set_field (
    GstOclVisionFlowMeta *meta, guint grid_size, GBytes *vectors, GBytes *confidence);

GST_OCL_VISION_API
GBytes *gst_ocl_vision_flow_meta_get_vectors (const GstOclVisionFlowMeta *meta);

GST_OCL_VISION_API
GBytes *gst_ocl_vision_flow_meta_get_confidence (const GstOclVisionFlowMeta *meta);

GST_OCL_VISION_API
const gfloat *gst_ocl_vision_flow_meta_get_camera (const GstOclVisionFlowMeta *meta);

GST_OCL_VISION_API
gboolean gst_ocl_vision_flow_meta_get_vector_at (
    const GstOclVisionFlowMeta *meta, gfloat x, gfloat y, gfloat *dx, gfloat *dy);

G_END_DECLS
