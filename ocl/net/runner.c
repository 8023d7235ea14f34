/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/net-private.h"

/* On a CPU, a pass over more activations than its last cache holds is slower than two passes. */
#define CPU_PASS_BYTES (16 << 20)

struct _OclNetRunner
{
  const OclNet *net;
  OclStream *stream;
  guint max_batch;
  guint pass_batch; /* the items that go through the steps together */
  GPtrArray *slots; /* OclBuffer */
  OclBuffer *scratch;
  OclNetInput input; /* the input's slot, or a larger buffer if a run may take several passes */
  GHashTable *kernels;
  OclTask *tasks;
  OclHostBlock *output;
  OclNetBatcher *batcher; /* the net's, once joined */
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
choose_pass_batch (const OclNetRunner *runner)
{
  /* A larger pass only gains speed, so it leaves half of the room to those who need it. */
  guint64 room = ocl_context_get_headroom (ocl_stream_get_context (runner->stream)) / 2;
  guint batch = 1;

  /* Unless the weights are larger still: each pass reads them all. */
  if (runner->net->target.family == OCL_FAMILY_CPU)
    room = MIN (room, MAX (CPU_PASS_BYTES, ocl_net_get_usage (runner->net).bytes_in_use / 4));
  while (batch < runner->max_batch && pass_fits (runner->net, batch + 1, room))
    batch++;
  return batch;
}

static OclBuffer *
allocate (OclNetRunner *runner, const gchar *label, guint64 size, GError **error)
{
  const OclNetTarget *target = &runner->net->target;
  guint64 limit = ocl_net_target_get_buffer_limit (target);

  if (size > limit) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "The net's %s take %" G_GUINT64_FORMAT " bytes in one piece, and %s allows at most "
        "%" G_GUINT64_FORMAT ". Use a smaller input size or another device.",
        label, size, target->device->name, limit);
    return NULL;
  }
  return ocl_buffer_new (ocl_stream_get_account (runner->stream), label, (gsize) size, NULL, error);
}

static OclBuffer *
get_block (const OclNetRunner *runner, const OclView *view)
{
  guint slot = runner->net->memory->slots[view->block];

  return slot == OCL_NO_SLOT ? runner->net->constants[view->block] : runner->slots->pdata[slot];
}

static gboolean
allocate_activations (OclNetRunner *runner, GError **error)
{
  const GArray *sizes = runner->net->memory->sizes;
  guint64 scratch_size = 0;

  for (guint i = 0; i < sizes->len; i++) {
    OclBuffer *slot = allocate (runner, "activations",
        (guint64) g_array_index (sizes, gsize, i) * runner->pass_batch, error);
    if (slot == NULL)
      return FALSE;
    g_ptr_array_add (runner->slots, slot);
  }

  for (guint batch = 1; batch <= runner->pass_batch; batch++)
    scratch_size = MAX (scratch_size, get_scratch_size (runner->net, batch));
  if (scratch_size > 0)
    runner->scratch = allocate (runner, "intermediate results", scratch_size, error);
  return scratch_size == 0 || runner->scratch != NULL;
}

static gboolean
allocate_input (OclNetRunner *runner, GError **error)
{
  const OclView *view = &runner->net->plan->input;
  OclNetInput *input = &runner->input;

  input->shape = view->shape;
  input->batch_stride = (gsize) view->batch_stride;
  for (guint axis = 0; axis < view->shape.rank; axis++)
    input->strides[axis] = (gsize) view->strides[axis];

  if (runner->pass_batch == runner->max_batch) {
    input->buffer = ocl_buffer_ref (get_block (runner, view));
  } else {
    input->buffer = allocate (
        runner, "inputs", (guint64) ocl_view_get_reach (view, 1) * runner->max_batch, error);
  }
  return input->buffer != NULL;
}

static gboolean
allocate_output (OclNetRunner *runner, GError **error)
{
  guint64 size = (guint64) ocl_view_get_reach (&runner->net->plan->output, 1) * runner->max_batch;
  g_autoptr (OclHostPool) pool =
      ocl_host_pool_new (ocl_stream_get_context (runner->stream), (gsize) MIN (size, G_MAXSIZE));

  runner->output = ocl_host_pool_acquire (pool, error);
  return runner->output != NULL;
}

static void
launch (const OclTask *task, guint batch)
{
  ocl_stream_set_label (task->stream, task->step->name);
  task->method->launch (task, batch);
}

/* A step with a new kernel is also run and waited for, as some drivers compile only then. */
static gboolean
prepare_tasks (OclNetRunner *runner, const OclNetRunnerParams *params, GError **error)
{
  const OclNet *net = runner->net;
  guint n_steps = net->plan->steps->len;

  for (guint i = 0; i < n_steps; i++) {
    const OclStep *step = ocl_net_get_step (net, i);
    OclTask *task = &runner->tasks[i];
    guint known_kernels = g_hash_table_size (runner->kernels);

    *task = (OclTask){
      .step = step,
      .method = net->methods[i],
      .target = &net->target,
      .stream = runner->stream,
      .max_batch = runner->pass_batch,
      .sums_as_one = params->mixes_streams,
      .output = get_block (runner, &step->output),
      .weights = net->weights[i],
      .scratch = runner->scratch,
      .kernel_cache = runner->kernels,
    };
    for (guint input = 0; input < step->n_inputs; input++)
      task->inputs[input] = get_block (runner, &step->inputs[input]);
    if (!task->method->prepare (task, error))
      return FALSE;

    if (g_hash_table_size (runner->kernels) > known_kernels) {
      launch (task, 1);
      if (!ocl_stream_finish (runner->stream, error))
        return FALSE;
      if (params->progress != NULL)
        params->progress ((i + 1.0) / (n_steps + 1), params->progress_data);
    }
  }
  return TRUE;
}

OclNetRunner *
ocl_net_runner_new (
    const OclNet *net, OclStream *stream, const OclNetRunnerParams *params, GError **error)
{
  g_autoptr (OclNetRunner) runner = g_new0 (OclNetRunner, 1);

  runner->net = net;
  runner->stream = stream;
  runner->max_batch = MAX (params->max_batch, 1);
  runner->pass_batch = choose_pass_batch (runner);
  runner->slots = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_buffer_unref);
  runner->kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) ocl_kernel_free);
  runner->tasks = g_new0 (OclTask, net->plan->steps->len);

  if (params->progress != NULL)
    params->progress (0.0, params->progress_data);
  if (!allocate_activations (runner, error) || !allocate_input (runner, error) ||
      !allocate_output (runner, error) || !prepare_tasks (runner, params, error) ||
      ocl_net_runner_run (runner, 1, error) == NULL)
    return NULL;
  if (net->batcher != NULL && runner->max_batch == 1) {
    runner->batcher = net->batcher;
    ocl_net_batcher_join (runner->batcher);
  }
  if (params->progress != NULL)
    params->progress (1.0, params->progress_data);
  return g_steal_pointer (&runner);
}

void
ocl_net_runner_free (OclNetRunner *runner)
{
  if (runner == NULL)
    return;

  g_clear_pointer (&runner->batcher, ocl_net_batcher_leave);
  g_clear_pointer (&runner->output, ocl_host_block_unref);
  g_free (runner->tasks);
  g_hash_table_unref (runner->kernels);
  g_clear_pointer (&runner->input.buffer, ocl_buffer_unref);
  g_clear_pointer (&runner->scratch, ocl_buffer_unref);
  g_ptr_array_unref (runner->slots);
  g_free (runner);
}

const OclNetInput *
ocl_net_runner_get_input (OclNetRunner *runner)
{
  return &runner->input;
}

static void
queue_pass (OclNetRunner *runner, guint first, guint batch)
{
  const OclPlan *plan = runner->net->plan;
  gsize input_size = ocl_view_get_reach (&plan->input, 1);
  gsize output_count = ocl_shape_get_count (&plan->output.shape);

  if (runner->pass_batch < runner->max_batch) {
    ocl_stream_set_label (runner->stream, "input");
    ocl_stream_copy (runner->stream, get_block (runner, &plan->input), 0, runner->input.buffer,
        first * input_size, batch * input_size);
  }
  for (guint i = 0; i < plan->steps->len; i++)
    launch (&runner->tasks[i], batch);

  ocl_stream_set_label (runner->stream, "output");
  ocl_stream_read (runner->stream, get_block (runner, &plan->output), 0,
      (gfloat *) runner->output->data + first * output_count,
      batch * output_count * sizeof (gfloat));
}

const gfloat *
ocl_net_runner_run (OclNetRunner *runner, guint batch, GError **error)
{
  if (batch > runner->max_batch) {
    ocl_stream_finish (runner->stream, NULL);
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "A batch of %u was asked of a net that was prepared for %u. Run it in parts.", batch,
        runner->max_batch);
    return NULL;
  }

  if (batch == 1 && runner->batcher != NULL && ocl_net_batcher_is_open (runner->batcher)) {
    gboolean ran = ocl_stream_finish (runner->stream, error) &&
        ocl_net_batcher_run (runner->batcher, runner->input.buffer, runner->output->data, error);
    return ran ? runner->output->data : NULL;
  }

  for (guint first = 0; first < batch; first += runner->pass_batch)
    queue_pass (runner, first, MIN (runner->pass_batch, batch - first));
  return ocl_stream_finish (runner->stream, error) ? runner->output->data : NULL;
}
