/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/executor.h"

#include "ocl/base/error.h"
#include "ocl/base/log.h"
#include "ocl/net/net-private.h"

/* On a CPU, a pass over more activations than its last cache holds is slower than two passes. */
#define CPU_PASS_BYTES (16 << 20)

struct _OclNetExecutor
{
  const OclNet *net;
  OclStream *stream;
  guint max_batch;
  guint pass_batch; /* the items that go through the steps together */
  GPtrArray *slots; /* OclBuffer */
  OclBuffer *scratch;
  /* Their slots, or larger buffers if a run may take several passes. @outputs may be NULL. */
  OclNetTensor *inputs, *outputs;
  GPtrArray *host_outputs; /* OclHostBlock */
  GHashTable *kernels;
  OclTask *tasks;
  OclCommandList **lists; /* for a pass of 1, 2, ... pass_batch items, each from its first use */
};

static guint64
get_scratch_size (const OclNet *net, guint batch)
{
  guint64 size = 0;

  for (guint i = 0; i < net->plan->steps->len; i++) {
    if (net->methods[i]->get_scratch_size != NULL) {
      guint64 needed =
          net->methods[i]->get_scratch_size (ocl_net_get_step (net, i), &net->target, batch);
      size = MAX (size, needed);
    }
  }
  return size;
}

static gboolean
pass_fits (const OclNet *net, guint batch, guint64 room)
{
  guint64 limit = ocl_net_target_get_buffer_limit (&net->target);
  guint64 total = get_scratch_size (net, batch), largest = total;

  for (guint i = 0; i < net->memory->sizes->len; i++) {
    guint64 size = (guint64) g_array_index (net->memory->sizes, gsize, i) * batch;
    largest = MAX (largest, size);
    total += size;
  }
  return largest <= limit && total <= room;
}

static guint
choose_pass_batch (const OclNetExecutor *executor)
{
  /* A larger pass only gains speed, so it leaves half of the room to those who need it. */
  guint64 room = ocl_context_get_headroom (ocl_stream_get_context (executor->stream)) / 2;
  guint batch = 1;

  /* Unless the weights are larger still: each pass reads them all. */
  if (executor->net->target.family == OCL_FAMILY_CPU)
    room = MIN (room, MAX (CPU_PASS_BYTES, ocl_net_get_usage (executor->net).bytes_in_use / 4));
  while (batch < executor->max_batch && pass_fits (executor->net, batch + 1, room))
    batch++;
  return batch;
}

static OclBuffer *
allocate (OclNetExecutor *executor, const gchar *label, guint64 size, GError **error)
{
  const OclNetTarget *target = &executor->net->target;
  guint64 limit = ocl_net_target_get_buffer_limit (target);

  if (size > limit) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "The net's %s take %" G_GUINT64_FORMAT " bytes in one piece, and %s allows at most "
        "%" G_GUINT64_FORMAT ". Use a smaller input size or another device.",
        label, size, target->device->name, limit);
    return NULL;
  }
  return ocl_buffer_new (
      ocl_stream_get_account (executor->stream), label, (gsize) size, NULL, error);
}

static OclBuffer *
get_block (const OclNetExecutor *executor, const OclView *view)
{
  guint slot = executor->net->memory->slots[view->block];

  return slot == OCL_NO_SLOT ? executor->net->constants[view->block] : executor->slots->pdata[slot];
}

static gboolean
allocate_activations (OclNetExecutor *executor, GError **error)
{
  const GArray *sizes = executor->net->memory->sizes;
  guint64 scratch_size = 0;

  for (guint i = 0; i < sizes->len; i++) {
    OclBuffer *slot = allocate (executor, "activations",
        (guint64) g_array_index (sizes, gsize, i) * executor->pass_batch, error);
    if (slot == NULL)
      return FALSE;
    g_ptr_array_add (executor->slots, slot);
  }

  for (guint batch = 1; batch <= executor->pass_batch; batch++)
    scratch_size = MAX (scratch_size, get_scratch_size (executor->net, batch));
  if (scratch_size > 0)
    executor->scratch = allocate (executor, "intermediate results", scratch_size, error);
  return scratch_size == 0 || executor->scratch != NULL;
}

static gboolean
takes_several_passes (const OclNetExecutor *executor)
{
  return executor->pass_batch < executor->max_batch;
}

/* The bytes of one batch item. */
static gsize
get_item_size (const OclPlanPort *port)
{
  return ocl_view_get_reach (&port->view, 1);
}

static gboolean
allocate_tensors (OclNetExecutor *executor, const gchar *label, const OclPlanPort *ports,
    guint count, OclNetTensor *tensors, GError **error)
{
  for (guint i = 0; i < count; i++) {
    const OclView *view = &ports[i].view;
    OclNetTensor *tensor = &tensors[i];

    tensor->shape = view->shape;
    tensor->batch_stride = (gsize) view->batch_stride;
    for (guint axis = 0; axis < view->shape.rank; axis++)
      tensor->strides[axis] = (gsize) view->strides[axis];
    tensor->buffer = takes_several_passes (executor)
        ? allocate (
              executor, label, (guint64) get_item_size (&ports[i]) * executor->max_batch, error)
        : ocl_buffer_ref (get_block (executor, view));
    if (tensor->buffer == NULL)
      return FALSE;
  }
  return TRUE;
}

static gboolean
allocate_ports (OclNetExecutor *executor, GError **error)
{
  const OclPlan *plan = executor->net->plan;

  if (!allocate_tensors (
          executor, "inputs", plan->inputs, plan->n_inputs, executor->inputs, error) ||
      (executor->outputs != NULL &&
          !allocate_tensors (
              executor, "outputs", plan->outputs, plan->n_outputs, executor->outputs, error)))
    return FALSE;

  for (guint i = 0; i < plan->n_outputs; i++) {
    guint64 size = (guint64) get_item_size (&plan->outputs[i]) * executor->max_batch;
    g_autoptr (OclHostPool) pool = ocl_host_pool_new (
        ocl_stream_get_context (executor->stream), (gsize) MIN (size, G_MAXSIZE));
    OclHostBlock *block = ocl_host_pool_acquire (pool, error);

    if (block == NULL)
      return FALSE;
    g_ptr_array_add (executor->host_outputs, block);
  }
  return TRUE;
}

static void
launch (const OclTask *task, guint batch)
{
  ocl_stream_set_label (task->stream, task->step->name);
  task->method->launch (task, batch);
}

/* A step with a new kernel is also run and waited for, as some drivers compile only then. */
static gboolean
prepare_tasks (OclNetExecutor *executor, const OclNetExecutorParams *params, GError **error)
{
  const OclNet *net = executor->net;
  guint n_steps = net->plan->steps->len;
  g_autoptr (GError) refusal = NULL;

  for (guint i = 0; i < n_steps; i++) {
    const OclStep *step = ocl_net_get_step (net, i);
    OclTask *task = &executor->tasks[i];
    guint known_kernels = g_hash_table_size (executor->kernels);

    *task = (OclTask){
      .step = step,
      .method = net->methods[i],
      .target = &net->target,
      .stream = executor->stream,
      .max_batch = executor->pass_batch,
      .batch_invariant = params->batch_invariant,
      .output = get_block (executor, &step->output),
      .weights = net->weights[i],
      .scratch = executor->scratch,
      .kernel_cache = executor->kernels,
    };
    for (guint input = 0; input < step->n_inputs; input++)
      task->inputs[input] = get_block (executor, &step->inputs[input]);

    g_autoptr (GError) failure = NULL;
    if (!task->method->prepare (task, &failure)) {
      if (failure->code != OCL_ERROR_REFUSED) {
        g_propagate_error (error, g_steal_pointer (&failure));
        return FALSE;
      }
      /* Planning again reads the model again, so all refusals are found in one go. */
      g_clear_error (&refusal);
      refusal = g_steal_pointer (&failure);
    } else if (refusal == NULL && g_hash_table_size (executor->kernels) > known_kernels) {
      launch (task, 1);
      if (!ocl_stream_finish (executor->stream, error))
        return FALSE;
      if (params->progress != NULL)
        params->progress ((i + 1.0) / (n_steps + 1), params->progress_data);
    }
  }
  if (refusal == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&refusal));
  return FALSE;
}

OclNetExecutor *
ocl_net_executor_new (
    const OclNet *net, OclStream *stream, const OclNetExecutorParams *params, GError **error)
{
  g_autoptr (OclNetExecutor) executor = g_new0 (OclNetExecutor, 1);

  executor->net = net;
  executor->stream = stream;
  executor->max_batch = params->max_batch;
  executor->pass_batch = choose_pass_batch (executor);
  executor->slots = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  executor->kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) ocl_kernel_free);
  executor->tasks = g_new0 (OclTask, net->plan->steps->len);
  executor->lists = g_new0 (OclCommandList *, executor->pass_batch);
  executor->inputs = g_new0 (OclNetTensor, net->plan->n_inputs);
  executor->outputs = params->device_outputs ? g_new0 (OclNetTensor, net->plan->n_outputs) : NULL;
  executor->host_outputs = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_host_block_unref);

  if (!allocate_activations (executor, error) || !allocate_ports (executor, error) ||
      !prepare_tasks (executor, params, error))
    return NULL;
  if (!ocl_net_executor_queue (executor, 1, error) || !ocl_stream_finish (stream, error))
    return NULL;

  OCL_INFO (OCL_LOG_NET,
      "ready for batches of %u, in passes of %u, with %u kernels and %" G_GSIZE_FORMAT
      " bytes of scratch memory",
      executor->max_batch, executor->pass_batch, g_hash_table_size (executor->kernels),
      executor->scratch != NULL ? ocl_buffer_get_size (executor->scratch) : 0);
  return g_steal_pointer (&executor);
}

static void
free_tensors (OclNetTensor *tensors, guint count)
{
  for (guint i = 0; tensors != NULL && i < count; i++)
    g_clear_pointer (&tensors[i].buffer, ocl_buffer_unref);
  g_free (tensors);
}

void
ocl_net_executor_free (OclNetExecutor *executor)
{
  if (executor == NULL)
    return;

  for (guint i = 0; i < executor->pass_batch; i++)
    ocl_command_list_unref (executor->lists[i]);
  g_free ((gpointer) executor->lists);
  g_ptr_array_unref (executor->host_outputs);
  g_free (executor->tasks);
  g_hash_table_unref (executor->kernels);
  free_tensors (executor->inputs, executor->net->plan->n_inputs);
  free_tensors (executor->outputs, executor->net->plan->n_outputs);
  g_clear_pointer (&executor->scratch, ocl_buffer_unref);
  g_ptr_array_unref (executor->slots);
  g_free (executor);
}

OclStream *
ocl_net_executor_get_stream (OclNetExecutor *executor)
{
  return executor->stream;
}

const OclNetTensor *
ocl_net_executor_get_input (OclNetExecutor *executor, guint index)
{
  return &executor->inputs[index];
}

const OclNetTensor *
ocl_net_executor_get_output (OclNetExecutor *executor, guint index)
{
  return executor->outputs != NULL ? &executor->outputs[index] : NULL;
}

gfloat *
ocl_net_executor_get_host_output (OclNetExecutor *executor, guint index)
{
  return ((OclHostBlock *) executor->host_outputs->pdata[index])->data;
}

/* Moves the items of a pass from the buffers that hold the whole batch. */
static void
queue_inputs (OclNetExecutor *executor, guint first, guint batch)
{
  const OclPlan *plan = executor->net->plan;

  ocl_stream_set_label (executor->stream, "input");
  for (guint i = 0; i < plan->n_inputs; i++) {
    gsize size = get_item_size (&plan->inputs[i]);

    ocl_stream_copy (executor->stream, get_block (executor, &plan->inputs[i].view), 0,
        executor->inputs[i].buffer, first * size, batch * size);
  }
}

/* Moves the items of a pass to where the caller finds them. */
static void
queue_outputs (OclNetExecutor *executor, guint first, guint batch)
{
  const OclPlan *plan = executor->net->plan;

  ocl_stream_set_label (executor->stream, "output");
  for (guint i = 0; i < plan->n_outputs; i++) {
    OclBuffer *block = get_block (executor, &plan->outputs[i].view);
    gsize size = get_item_size (&plan->outputs[i]);

    if (executor->outputs == NULL) {
      ocl_stream_read (executor->stream, block, 0,
          (guint8 *) ocl_net_executor_get_host_output (executor, i) + first * size, batch * size);
    } else if (takes_several_passes (executor)) {
      ocl_stream_copy (
          executor->stream, executor->outputs[i].buffer, first * size, block, 0, batch * size);
    }
  }
}

/* The transfers around a pass are part of its list, unless they differ from pass to pass. */
static OclCommandList *
record_pass (OclNetExecutor *executor, guint batch, GError **error)
{
  OCL_DEBUG (OCL_LOG_NET, "recording the steps for a batch of %u", batch);
  ocl_stream_begin_recording (executor->stream, "net", NULL, 0);
  for (guint i = 0; i < executor->net->plan->steps->len; i++)
    launch (&executor->tasks[i], batch);
  if (!takes_several_passes (executor))
    queue_outputs (executor, 0, batch);
  return ocl_stream_end_recording (executor->stream, error);
}

gboolean
ocl_net_executor_queue (OclNetExecutor *executor, guint batch, GError **error)
{
  for (guint first = 0; first < batch; first += executor->pass_batch) {
    guint count = MIN (executor->pass_batch, batch - first);
    OclCommandList **list = &executor->lists[count - 1];

    if (*list == NULL)
      *list = record_pass (executor, count, error);
    if (*list == NULL)
      return FALSE;

    if (takes_several_passes (executor))
      queue_inputs (executor, first, count);
    ocl_stream_replay (executor->stream, *list, NULL, 0);
    if (takes_several_passes (executor))
      queue_outputs (executor, first, count);
  }
  return TRUE;
}

void
ocl_net_executor_queue_read (OclNetExecutor *executor, guint index, guint batch)
{
  ocl_stream_set_label (executor->stream, "output");
  ocl_stream_read (executor->stream, executor->outputs[index].buffer, 0,
      ocl_net_executor_get_host_output (executor, index),
      batch * get_item_size (&executor->net->plan->outputs[index]));
}
