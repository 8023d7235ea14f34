/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What matching one frame gives. */
#pragma once

#include "kernels/image/plane.h"
#include "ocl/runtime/buffer.h"

typedef enum
{
  OCL_FLOW_STATUS_OK,
  OCL_FLOW_STATUS_NO_REFERENCE,
  OCL_FLOW_STATUS_SCENE_CUT,
} OclFlowStatus;

typedef struct
{
  OclFlowStatus status; /* the rest is set only when this is OK */
  guint grid_width, grid_height;
  GBytes *vectors; /* float x, y per cell, row by row, in pooled host memory */
  GBytes *confidence; /* float in 0...1 per cell */
  GBytes *overview; /* the vectors of the field's overview (field.h), and then its confidence */
  OclBuffer *device_vectors; /* as @vectors, from a pool */
  gfloat match_cost;
  gfloat mean_motion; /* the mean length of the vectors */
  gfloat camera[6]; /* a 2x3 affine map from reference to current pixels, row by row */
  GArray *iteration_costs; /* gfloat: match_cost after each iteration of nnf mode */
} OclFlowResult;

/* The motion of the finest cells in both directions, on the device. It is coarser than the vectors
 * and less exact. kernels/flow/level.h gives its layout, as the fit. */
typedef struct
{
  OclBuffer *buffer; /* not owned */
  OclPlane cells;
  gint scale; /* frame pixels per pixel that is matched */
} OclFlowFit;

void ocl_flow_result_clear (OclFlowResult *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclFlowResult, ocl_flow_result_clear)
