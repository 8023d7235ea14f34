/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of frame interpolation, one function per kernel. Each only queues its work.
 * kernels/warp/interpolation.h describes the arrays. */
#pragma once

#include "kernels/warp/interpolation.h"
#include "ocl/flow/result.h"
#include "ocl/warp/texels.h"

typedef struct _OclInterpolationStages OclInterpolationStages;

/* The arrays that one interval's kernels use. Nothing here is owned. */
typedef struct
{
  OclBuffer *lumas[4]; /* of the frame before, the earlier, the later and the one after */
  OclBuffer *motions[3]; /* of the interval before, this one and the one after */
  OclBuffer *repairs, *overlay, *hypotheses;
} OclInterval;

/* In bytes. */
typedef struct
{
  gsize luma, vectors, motion, repairs, overlay, hypotheses;
} OclInterpolationSizes;

OclInterpolationGrid ocl_interpolation_grid_make (gint width, gint height);
OclInterpolationSizes ocl_interpolation_grid_get_sizes (const OclInterpolationGrid *grid);

/* Gives @interval an array of zeros for each member. @owner takes them, on failure too. */
gboolean ocl_interval_allocate (OclInterval *interval, OclStream *stream,
    const OclInterpolationSizes *sizes, GPtrArray *owner, GError **error);

/* @before and @after are the lengths of the neighbouring intervals over this one's, or 0 for one
 * whose motion is not known. */
OclInterpolationTime ocl_interpolation_time_make (gdouble phase, gdouble before, gdouble after);

OclInterpolationStages *ocl_interpolation_stages_new (
    OclStream *stream, const OclInterpolationGrid *grid, GError **error);
void ocl_interpolation_stages_free (OclInterpolationStages *stages);

/* For each frame. @vectors and @fit are a flow's, anchored on this frame, with cells of
 * OCL_MOTION_CELL. */
void ocl_interpolation_stages_luma (
    OclInterpolationStages *stages, const OclFrame *frame, OclBuffer *luma);
void ocl_interpolation_stages_motion (
    OclInterpolationStages *stages, OclBuffer *vectors, const OclFlowFit *fit, OclBuffer *motion);

/* For each interval. */
void ocl_interpolation_stages_repair (OclInterpolationStages *stages, const OclInterval *interval);
void ocl_interpolation_stages_overlay (OclInterpolationStages *stages, const OclInterval *interval);

/* For each new frame. */
void ocl_interpolation_stages_hypotheses (
    OclInterpolationStages *stages, const OclInterval *interval, const OclInterpolationTime *time);
void ocl_interpolation_stages_compensate (OclInterpolationStages *stages,
    const OclInterval *interval, const OclInterpolationTime *time, const OclTexelFrame *earlier,
    const OclTexelFrame *later, const OclTexelFrame *target);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclInterpolationStages, ocl_interpolation_stages_free)
