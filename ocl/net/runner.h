/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a net on one stream, for one thread at a time.
 *
 * A run is: queue what fills the inputs, ocl_net_runner_queue(), perhaps queue what works on the
 * outputs, and ocl_net_runner_wait(). It replays recorded commands, and allocates nothing on the
 * device. Where many runners share a net on a GPU, their single items run in common batches, with
 * the same results (batcher.h). */
#pragma once

#include "ocl/net/net.h"

typedef struct _OclNetRunner OclNetRunner;

typedef struct
{
  /* How many independent items, each with all of the graph's inputs, one run may take; 0 is 1. */
  guint max_batch;
  OclProgressFunc progress; /* may be NULL */
  gpointer progress_data;
  /* Leave the outputs on the device, for further kernels, and read them back only on request. */
  gboolean device_outputs;
} OclNetRunnerParams;

/* Builds the programs and allocates all memory. @net and @stream must outlive the result. */
OclNetRunner *ocl_net_runner_new (
    const OclNet *net, OclStream *stream, const OclNetRunnerParams *params, GError **error);
void ocl_net_runner_free (OclNetRunner *runner);

/* Where the runner wants an input. It starts as zeros, and a run leaves it as it was, so one that
 * never changes is written once. The place stays the same for the runner's life. */
const OclNetTensor *ocl_net_runner_get_input (OclNetRunner *runner, guint index);

/* With device_outputs, where the commands that follow ocl_net_runner_queue() on the stream find an
 * output, to be read only. The place stays the same for the runner's life. Else NULL. */
const OclNetTensor *ocl_net_runner_get_output (OclNetRunner *runner, guint index);

/* Queues a run of @batch items, whose inputs may still be queued on the stream. The inputs are not
 * to be written again until ocl_net_runner_wait(), which also reports any failure.
 *
 * This does not wait, unless the item goes into a common batch: then it waits for its inputs, and
 * with device_outputs for the batch. */
void ocl_net_runner_queue (OclNetRunner *runner, guint batch);

/* With device_outputs, queues a read of one output of the run that was queued last, for
 * ocl_net_runner_get_result(). Without, every output is read anyway. */
void ocl_net_runner_queue_read (OclNetRunner *runner, guint index);

/* Waits for the run, and for all else on the stream. */
gboolean ocl_net_runner_wait (OclNetRunner *runner, GError **error);

/* ocl_net_runner_queue() and then ocl_net_runner_wait(). */
gboolean ocl_net_runner_run (OclNetRunner *runner, guint batch, GError **error);

/* An output on the host, row-major, with the items one after another. It is valid from a successful
 * wait until the next run is queued. */
const gfloat *ocl_net_runner_get_result (OclNetRunner *runner, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNetRunner, ocl_net_runner_free)
