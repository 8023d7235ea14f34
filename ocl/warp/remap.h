/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bends frames along a mesh, with bicubic resampling. An OclRemap is planned for one shape of frame
 * and one stream, and is used by one thread at a time. */
#pragma once

#include "kernels/warp/mesh.h"
#include "ocl/base/geometry.h"
#include "ocl/warp/texels.h"

typedef struct _OclRemap OclRemap;

/* As kernels/warp/mesh.h describes it. */
typedef struct
{
  gint columns, rows;
  OclPoint *nodes;
} OclMesh;

/* @stream must outlive the result. */
OclRemap *ocl_remap_new (OclStream *stream, const OclTexelFrame *shape, GError **error);
void ocl_remap_free (OclRemap *remap);

/* The mesh, whose nodes the caller sets. They are in use until the stream has finished. */
const OclMesh *ocl_remap_get_mesh (OclRemap *remap);

/* Queues the writing of @target, which is not cropped. Outside @source, its edges are repeated. */
void ocl_remap_queue (OclRemap *remap, const OclTexelFrame *source, const OclTexelFrame *target);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclRemap, ocl_remap_free)
