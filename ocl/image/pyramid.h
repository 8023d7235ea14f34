/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's luma at sizes that halve, rounding up, with the gradient features that flow matches.
 * kernels/image/plane.h gives the layout. A pyramid belongs to one stream. */
#pragma once

#include "ocl/image/frame.h"
#include "ocl/image/plane.h"

/* Enough to bring the largest frame down to one pixel. */
#define OCL_PYRAMID_MAX_LEVELS 14

typedef struct
{
  OclFamily family;
  gint width, height;
  guint n_levels;
  guint first_features; /* finer levels have only luma */
  gint border; /* the least number of flat features around each level */
} OclPyramidParams;

typedef struct
{
  OclPlane plane;
  OclBuffer *luma;
  OclFeaturePlane feature_plane;
  OclBuffer *features;
} OclPyramidLevel;

typedef struct _OclPyramid OclPyramid;

OclPyramid *ocl_pyramid_new (OclStream *stream, const OclPyramidParams *params, GError **error);
void ocl_pyramid_free (OclPyramid *pyramid);

/* Level 0 has the frame's size. */
const OclPyramidLevel *ocl_pyramid_get_level (const OclPyramid *pyramid, guint index);

/* Queues the work that fills every level from @frame, which has the planned size. It can be
 * recorded with ocl_frame_get_bindings(). */
void ocl_pyramid_build (OclPyramid *pyramid, const OclFrame *frame);

static inline OclArg
ocl_pyramid_level_luma_arg (const OclPyramidLevel *level)
{
  return OCL_BUFFER (level->luma, ocl_plane_get_size (level->plane, sizeof (guint16)));
}

static inline OclArg
ocl_pyramid_level_features_arg (const OclPyramidLevel *level)
{
  return OCL_BUFFER (
      level->features, ocl_plane_get_size (level->feature_plane.plane, sizeof (guint16)));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPyramid, ocl_pyramid_free)
