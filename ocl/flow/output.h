/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffers that either mode writes its result into, and the way from there to an OclFlowResult.
 * kernels/flow/grid.h gives their layout. */
#pragma once

#include "kernels/flow/grid.h"
#include "ocl/flow/params.h"
#include "ocl/flow/result.h"
#include "ocl/runtime/runtime.h"

/* What a mode's last kernels write. */
typedef struct
{
  OclFlowGrid grid;
  OclArg vectors, confidence;
  OclArg lengths, costs; /* partial sums */
} OclFlowTarget;

/* What only the mode knows about its result. */
typedef struct
{
  gint scale; /* frame pixels per pixel that is matched */
  gsize n_costs; /* partial sums */
  gdouble cost_divisor; /* turns their total into match_cost */
  guint n_traces; /* costs to keep besides the last */
} OclFlowOutputShape;

typedef struct _OclFlowOutput OclFlowOutput;

OclFlowOutput *ocl_flow_output_new (OclStream *stream, OclFamily family,
    const OclFlowParams *params, const OclFlowOutputShape *shape, GError **error);
void ocl_flow_output_free (OclFlowOutput *output);

/* Takes the memory for one frame's result. The target is valid until the next call. */
const OclFlowTarget *ocl_flow_output_begin (OclFlowOutput *output, GError **error);

/* The part of that memory which differs from frame to frame, for recording and replaying. */
#define OCL_FLOW_OUTPUT_BINDINGS 3
void ocl_flow_output_get_bindings (
    const OclFlowOutput *output, OclBinding bindings[OCL_FLOW_OUTPUT_BINDINGS]);

/* Queues the reading of the target's costs as they then stand, as iteration @index. */
void ocl_flow_output_trace (OclFlowOutput *output, guint index);

/* Queues the reading of the finished target. */
void ocl_flow_output_download (OclFlowOutput *output);

/* Once the stream has finished: hands the frame's memory to @result, or with NULL drops it, and
 * with it what was known about the camera. */
void ocl_flow_output_end (OclFlowOutput *output, OclFlowResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclFlowOutput, ocl_flow_output_free)
