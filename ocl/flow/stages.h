/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of flow mode: one function per stage of kernels/flow/motion.cl, with the kernel
 * chosen by family. Each only queues its work. kernels/flow/level.h describes the planes. */
#pragma once

#include "kernels/flow/level.h"
#include "ocl/flow/output.h"
#include "ocl/image/pyramid.h"

typedef struct _OclFlowStages OclFlowStages;

/* The stages' program, by family. */
extern const OclRowsProgram ocl_motion_programs;

/* One level and the buffers that its kernels use. Stages that turn one buffer into the next swap
 * them here, so that the first is always the newest. */
typedef struct
{
  OclFlowLevel level;
  gint slices; /* see ocl_flow_stages_count_slices() */
  const OclPyramidLevel *source, *target;
  OclBuffer *samples, *fit;
  OclBuffer *coarse_samples, *coarse_fit, *coarse_field; /* any buffers at the top level */
  OclBuffer *matches[3]; /* the last is for the passes within a launch */
  OclBuffer *fields[2];
  OclBuffer *blocks, *awake, *misses, *doubts;
  OclBuffer *warped, *system; /* see OclFlowSystemUse */
} OclFlowBuffers;

static inline gsize
ocl_flow_get_cells_size (OclPlane cells, guint channels)
{
  return ocl_plane_get_size (cells, sizeof (gfloat) * OCL_FLOW_DIRECTIONS * channels);
}

static inline gsize
ocl_flow_get_pixels_size (OclPlane pixels, guint channels)
{
  return ocl_plane_get_size (pixels, sizeof (gfloat) * channels);
}

static inline OclPlane
ocl_flow_make_blocks (OclPlane pixels)
{
  return ocl_plane_make (
      ocl_divide_up (pixels.width, OCL_FLOW_BLOCK), ocl_divide_up (pixels.height, OCL_FLOW_BLOCK));
}

/* @coarse is NULL for the top level, and @level itself for a repeat visit. */
OclFlowLevel ocl_flow_level_make (
    const OclPyramidLevel *level, const OclPyramidLevel *coarse, gint patch);

OclFlowStages *ocl_flow_stages_new (OclStream *stream, OclFamily family, GError **error);
void ocl_flow_stages_free (OclFlowStages *stages);

/* What refining makes of the buffers `warped` and `system`. */
typedef enum
{
  OCL_FLOW_SYSTEM_UNUSED,
  /* With them it takes two or three more launches, and less than half the GPU's time. */
  OCL_FLOW_SYSTEM_OPTIONAL,
  OCL_FLOW_SYSTEM_NEEDED,
} OclFlowSystemUse;

OclFlowSystemUse ocl_flow_stages_get_system_use (const OclFlowStages *stages);

/* How many work-items should share a cell of @level on a GPU, so that a small level fills it too: a
 * power of two up to the limit below. Any such number gives the same results. */
#define OCL_FLOW_MAX_SLICES OCL_FLOW_CANDIDATES
gint ocl_flow_stages_count_slices (const OclFlowStages *stages, const OclFlowLevel *level);

/* Brings @blocks up to date with a new pair of pictures. */
void ocl_flow_stages_watch (OclFlowStages *stages, const OclPyramidLevel *source,
    const OclPyramidLevel *target, OclBuffer *blocks, const OclFlowWatch *watch);

/* On cells, in both directions. Matching takes @count passes. */
void ocl_flow_stages_match (
    OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowPass *first, guint count);
void ocl_flow_stages_check (OclFlowStages *stages, OclFlowBuffers *buffers);
void ocl_flow_stages_fit (OclFlowStages *stages, OclFlowBuffers *buffers);

/* On pixels. The coarse field may be the second field, and is used up by densify. */
void ocl_flow_stages_densify (OclFlowStages *stages, OclFlowBuffers *buffers);
/* Warps, linearises and solves. With @densifies it does that first, which can save a launch. */
void ocl_flow_stages_refine (OclFlowStages *stages, OclFlowBuffers *buffers, gboolean densifies);
void ocl_flow_stages_median (OclFlowStages *stages, OclFlowBuffers *buffers);

/* On the finest level. @source and @target are the pyramids' levels of the frame's size, and
 * @wide is the fit of this level or a coarser one. */
void ocl_flow_stages_assess (OclFlowStages *stages, OclFlowBuffers *buffers,
    const OclPyramidLevel *source, const OclPyramidLevel *target, const OclFlowFit *wide,
    const OclFlowTarget *output);
void ocl_flow_stages_output (
    OclFlowStages *stages, OclFlowBuffers *buffers, const OclFlowTarget *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclFlowStages, ocl_flow_stages_free)
