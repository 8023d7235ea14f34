/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense motion or correspondence between frames. An OclFlow is planned for one frame size and one
 * stream, and is used by one thread at a time. */
#pragma once

#include "ocl/image/frame.h"

/* The largest frame, on either side. */
#define OCL_FLOW_MAX_SIZE 8192

typedef enum
{
  OCL_FLOW_MODE_FLOW,
  OCL_FLOW_MODE_NNF,
} OclFlowMode;

typedef enum
{
  OCL_FLOW_QUALITY_FAST,
  OCL_FLOW_QUALITY_BALANCED,
  OCL_FLOW_QUALITY_BEST,
} OclFlowQuality;

typedef enum
{
  OCL_FLOW_ANCHOR_CURRENT,
  OCL_FLOW_ANCHOR_PREVIOUS,
} OclFlowAnchor;

typedef enum
{
  OCL_FLOW_REFERENCE_PREVIOUS,
  OCL_FLOW_REFERENCE_FIRST,
} OclFlowReference;

typedef enum
{
  OCL_FLOW_STATUS_OK,
  OCL_FLOW_STATUS_NO_REFERENCE,
  OCL_FLOW_STATUS_SCENE_CUT,
} OclFlowStatus;

#define OCL_FLOW_DEFAULT_SCENE_CUT_THRESHOLD 0.5f
#define OCL_FLOW_MAX_PATCH_SIZE 32
#define OCL_FLOW_MAX_ITERATIONS 100

/* The fields mean what patchmatchflow's properties of the same names do. */
typedef struct
{
  gint width, height;
  OclFlowMode mode;
  OclFlowQuality quality;
  OclFlowAnchor anchor;
  OclFlowReference reference;
  guint grid_size;
  guint patch_size;
  guint iterations;
  guint32 seed;
  guint max_size;
  gfloat scene_cut_threshold; /* 0...1 */
  gboolean trace_cost; /* fill iteration_costs */
  gboolean device_output; /* fill device_vectors */
  gboolean skip_download; /* leave vectors and confidence NULL */
} OclFlowParams;

typedef struct
{
  OclFlowStatus status; /* the rest is set only when this is OK */
  guint grid_width, grid_height;
  GBytes *vectors; /* float x, y per cell, row by row, in pooled host memory */
  GBytes *confidence; /* float in 0...1 per cell */
  OclBuffer *device_vectors; /* as @vectors, from a pool */
  gfloat match_cost;
  gfloat mean_motion; /* the mean length of the vectors */
  gfloat camera[6]; /* a 2x3 affine map from reference to current pixels, row by row */
  GArray *iteration_costs; /* gfloat: match_cost after each iteration of nnf mode */
} OclFlowResult;

typedef struct _OclFlow OclFlow;

/* Builds the programs and allocates all memory. @stream must outlive the result. */
OclFlow *ocl_flow_new (OclStream *stream, const OclFlowParams *params, GError **error);
void ocl_flow_free (OclFlow *flow);

/* Forgets the reference, so that the next frame has none. */
void ocl_flow_reset (OclFlow *flow);

/* Matches @frame, whose upload may still be queued on the stream, with the reference. Finishes the
 * stream exactly once, on failure too. Clear @result with ocl_flow_result_clear(). */
gboolean ocl_flow_process (
    OclFlow *flow, const OclFrame *frame, OclFlowResult *result, GError **error);

void ocl_flow_result_clear (OclFlowResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclFlow, ocl_flow_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclFlowResult, ocl_flow_result_clear)
