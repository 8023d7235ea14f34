/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings that a flow is planned with. */
#pragma once

#include <glib.h>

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
  gboolean overview; /* fill overview */
} OclFlowParams;
