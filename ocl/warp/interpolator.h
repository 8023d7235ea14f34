/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the frames that lie between those of a video. An OclInterpolator is planned for one size
 * and format and one stream, and is used by one thread at a time. docs/slow-motion.md tells the
 * method. */
#pragma once

#include "ocl/flow/params.h"
#include "ocl/warp/texels.h"

typedef struct _OclInterpolator OclInterpolator;

/* Builds the programs, allocates all memory and records the commands, for frames like @shape.
 * @stream must outlive the result. */
OclInterpolator *ocl_interpolator_new (
    OclStream *stream, const OclTexelFrame *shape, OclFlowQuality quality, GError **error);
void ocl_interpolator_free (OclInterpolator *self);

/* Finds the motion from the last frame to @frame, which comes @interval later, in any unit. With an
 * @interval of 0 it starts afresh. Waits for the stream once, and leaves more work queued. After a
 * failure, the next frame must start afresh. */
gboolean ocl_interpolator_add (
    OclInterpolator *self, const OclFrame *frame, gdouble interval, GError **error);

/* Queues the writing of @target, at @phase from 0 at @earlier to 1 at @later. Those are the last
 * two frames that were added or, with @has_next, the two before the last. Across a cut, @target is
 * a copy of the nearer one. */
void ocl_interpolator_queue (OclInterpolator *self, const OclTexelFrame *earlier,
    const OclTexelFrame *later, gboolean has_next, gdouble phase, const OclTexelFrame *target);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclInterpolator, ocl_interpolator_free)
