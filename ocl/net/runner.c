/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/runner.h"

#include "ocl/base/error.h"
#include "ocl/net/batcher.h"
#include "ocl/net/executor.h"

struct _OclNetRunner
{
  OclStream *stream;
  guint max_batch;
  gboolean device_outputs;
  OclNetExecutor *executor;
  OclNetMember *member; /* of the net's batcher, or NULL */

  /* The run that was queued last */
  guint batch;
  gboolean is_queued; /* and not yet waited for */
  gboolean awaits_batcher;
  GError *failure;
};

static void
report_progress (const OclNetRunnerParams *params, gdouble fraction)
{
  if (params->progress != NULL)
    params->progress (fraction, params->progress_data);
}

OclNetRunner *
ocl_net_runner_new (
    const OclNet *net, OclStream *stream, const OclNetRunnerParams *params, GError **error)
{
  g_autoptr (OclNetRunner) runner = g_new0 (OclNetRunner, 1);
  const OclNetExecutorParams executor_params = {
    .max_batch = MAX (params->max_batch, 1),
    .device_outputs = params->device_outputs,
    .progress = params->progress,
    .progress_data = params->progress_data,
  };

  runner->stream = stream;
  runner->max_batch = executor_params.max_batch;
  runner->device_outputs = params->device_outputs;

  report_progress (params, 0.0);
  runner->executor = ocl_net_executor_new (net, stream, &executor_params, error);
  if (runner->executor == NULL)
    return NULL;
  if (runner->max_batch == 1)
    runner->member = ocl_net_batcher_join (net, runner->executor);
  report_progress (params, 1.0);
  return g_steal_pointer (&runner);
}

/* Where the next failure goes: only a run's first is kept. */
static GError **
get_failure_slot (OclNetRunner *runner)
{
  return runner->failure == NULL ? &runner->failure : NULL;
}

static void
wait_for_batcher (OclNetRunner *runner)
{
  if (runner->awaits_batcher)
    ocl_net_batcher_wait (runner->member, get_failure_slot (runner));
  runner->awaits_batcher = FALSE;
}

void
ocl_net_runner_free (OclNetRunner *runner)
{
  if (runner == NULL)
    return;

  /* A run that nobody waited for still writes to the executor's memory. */
  if (runner->is_queued)
    ocl_net_runner_wait (runner, NULL);
  g_clear_pointer (&runner->member, ocl_net_batcher_leave);
  ocl_net_executor_free (runner->executor);
  g_free (runner);
}

const OclNetTensor *
ocl_net_runner_get_input (OclNetRunner *runner, guint index)
{
  return ocl_net_executor_get_input (runner->executor, index);
}

const OclNetTensor *
ocl_net_runner_get_output (OclNetRunner *runner, guint index)
{
  return ocl_net_executor_get_output (runner->executor, index);
}

const gfloat *
ocl_net_runner_get_result (OclNetRunner *runner, guint index)
{
  return ocl_net_executor_get_host_output (runner->executor, index);
}

static void
submit_to_batcher (OclNetRunner *runner)
{
  /* The batch runs on another stream, which sees only what this one has finished. */
  if (!ocl_stream_finish (runner->stream, get_failure_slot (runner)))
    return;

  ocl_net_batcher_submit (runner->member);
  runner->awaits_batcher = TRUE;
  if (runner->device_outputs)
    wait_for_batcher (runner);
}

void
ocl_net_runner_queue (OclNetRunner *runner, guint batch)
{
  wait_for_batcher (runner);
  runner->is_queued = TRUE;
  runner->batch = batch <= runner->max_batch ? batch : 0;

  if (batch > runner->max_batch) {
    g_set_error (get_failure_slot (runner), OCL_ERROR, OCL_ERROR_SETTINGS,
        "A batch of %u was asked of a net that was prepared for %u. Run it in parts.", batch,
        runner->max_batch);
  } else if (batch == 1 && runner->member != NULL && ocl_net_batcher_is_open (runner->member)) {
    submit_to_batcher (runner);
  } else {
    ocl_net_executor_queue (runner->executor, batch, get_failure_slot (runner));
  }
}

void
ocl_net_runner_queue_read (OclNetRunner *runner, guint index)
{
  if (runner->device_outputs) {
    runner->is_queued = TRUE;
    ocl_net_executor_queue_read (runner->executor, index, runner->batch);
  }
}

gboolean
ocl_net_runner_wait (OclNetRunner *runner, GError **error)
{
  wait_for_batcher (runner);
  ocl_stream_finish (runner->stream, get_failure_slot (runner));
  runner->is_queued = FALSE;

  if (runner->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&runner->failure));
  return FALSE;
}

gboolean
ocl_net_runner_run (OclNetRunner *runner, guint batch, GError **error)
{
  ocl_net_runner_queue (runner, batch);
  return ocl_net_runner_wait (runner, error);
}
