/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rebuilds one frame from the pixels of another and the field between them. */
#pragma once

#include "ocl/draw/surface.h"
#include "ocl/image/field.h"

/* A copy of a frame's visible part that warps can read from. Starts as zeros. */
typedef struct
{
  OclSurface surface; /* its planes lie in data */
  guint8 *data;
  gsize size;
} OclSnapshot;

/* FALSE if there is no memory. */
gboolean ocl_snapshot_take (OclSnapshot *snapshot, const OclSurface *surface);
void ocl_snapshot_clear (OclSnapshot *snapshot);

/* Whether the field leads from the current frame to the reference only, so that it is the reference
 * that can be rebuilt, from the current frame. Smooth motion can be followed either way. */
static inline gboolean
ocl_warp_rebuilds_reference (const OclField *field)
{
  return field->on_reference && !field->is_smooth;
}

/* Overwrites @target with the rebuilt frame. Does nothing unless @source has its size and format.
 */
void ocl_warp (const OclSurface *target, const OclSnapshot *source, const OclField *field);
