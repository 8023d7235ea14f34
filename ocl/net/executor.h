/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream's kernels and activations for a net, and the commands that compute it.
 *
 * An executor only queues: its owner, a runner or a batcher, finishes the stream. */
#pragma once

#include "ocl/net/net.h"

typedef struct _OclNetExecutor OclNetExecutor;

typedef struct
{
  guint max_batch; /* at least 1 */
  gboolean device_outputs; /* a run leaves its outputs on the device, and does not read them back */
  gboolean batch_invariant; /* each item's result is exactly that of a batch of one */
  OclProgressFunc progress; /* may be NULL */
  gpointer progress_data;
} OclNetExecutorParams;

/* Builds the programs, allocates all memory and runs the net once. @net and @stream must outlive
 * the result. */
OclNetExecutor *ocl_net_executor_new (
    const OclNet *net, OclStream *stream, const OclNetExecutorParams *params, GError **error);
void ocl_net_executor_free (OclNetExecutor *executor);

OclStream *ocl_net_executor_get_stream (OclNetExecutor *executor);

/* Each has room for max_batch items, one after another. An output on the device is NULL without
 * device_outputs. */
const OclNetTensor *ocl_net_executor_get_input (OclNetExecutor *executor, guint index);
const OclNetTensor *ocl_net_executor_get_output (OclNetExecutor *executor, guint index);
gfloat *ocl_net_executor_get_host_output (OclNetExecutor *executor, guint index);

/* Queues a run of @batch items, which is at most max_batch. The first run of a size records its
 * commands, and later ones replay them. If recording fails, the stream is still to be finished. */
gboolean ocl_net_executor_queue (OclNetExecutor *executor, guint batch, GError **error);

/* Queues a read of @batch items of an output. Only with device_outputs. */
void ocl_net_executor_queue_read (OclNetExecutor *executor, guint index, guint batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNetExecutor, ocl_net_executor_free)
