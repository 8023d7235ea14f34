/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense motion or correspondence between frames. An OclFlow is planned for one frame size and one
 * stream, and is used by one thread at a time. */
#pragma once

#include "ocl/flow/params.h"
#include "ocl/flow/result.h"
#include "ocl/image/frame.h"

typedef struct _OclFlow OclFlow;

/* Builds the programs, allocates all memory and records a frame's commands. @stream must outlive
 * the result. */
OclFlow *ocl_flow_new (OclStream *stream, const OclFlowParams *params, GError **error);
void ocl_flow_free (OclFlow *flow);

/* Forgets the reference, so that the next frame has none. */
void ocl_flow_reset (OclFlow *flow);

/* Matches @frame, whose upload may still be queued on the stream, with the reference. Finishes the
 * stream exactly once, on failure too. Clear @result with ocl_flow_result_clear(). */
gboolean ocl_flow_process (
    OclFlow *flow, const OclFrame *frame, OclFlowResult *result, GError **error);

/* In flow mode. The buffer lives as long as @flow. After a result of OCL_FLOW_STATUS_OK it holds
 * that match, until the next frame. */
OclFlowFit ocl_flow_get_fit (const OclFlow *flow);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclFlow, ocl_flow_free)
