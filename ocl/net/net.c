/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/net-private.h"

#include "ocl/base/log.h"
#include "ocl/net/fuse.h"
#include "ocl/net/join.h"
#include "ocl/net/methods.h"
#include "ocl/net/rewrite/rewrite.h"
#include "ocl/net/weights.h"

/* Weights are transformed into a larger form only if as much again, and this, stays free for
 * activations, frames and other elements. */
#define SPARE_MEMORY_RESERVE (64 << 20)

static void
choose_methods (OclNet *net, OclContext *context)
{
  net->target.spare_memory = TRUE;
  guint64 transformed = ocl_weights_get_total_size (net->plan->steps, &net->target);
  net->target.spare_memory =
      2 * transformed + SPARE_MEMORY_RESERVE <= ocl_context_get_headroom (context);

  GArray *steps = ocl_weights_split (net->plan->steps, &net->target);
  g_array_unref (net->plan->steps);
  net->plan->steps = steps;

  net->methods = g_new (const OclMethod *, steps->len);
  for (guint i = 0; i < steps->len; i++)
    net->methods[i] = ocl_method_choose (ocl_net_get_step (net, i), &net->target);
}

/* For each tensor of @graph, the last step whose filter it is. */
static guint *
find_last_readers (const OclPlan *plan, const OclGraph *graph)
{
  guint *readers = g_new0 (guint, graph->tensors->len);

  for (guint i = 0; i < plan->steps->len; i++) {
    const OclTensor *filter = g_array_index (plan->steps, OclPlanStep, i).filter;
    if (filter != NULL)
      readers[filter->id] = i;
  }
  return readers;
}

/* Each filter of @graph is freed as soon as it is on the device, so that a device that shares the
 * host's memory never holds the model twice. */
static gboolean
upload (OclNet *net, OclGraph *graph, GError **error)
{
  g_autofree guint *last_readers = find_last_readers (net->plan, graph);
  g_auto (OclWeightsWorkspace) workspace = { 0 };
  OclPlan *plan = net->plan;

  net->weights = g_new0 (OclBuffer *, plan->steps->len);
  net->constants = g_new0 (OclBuffer *, plan->blocks->len);

  for (guint i = 0; i < plan->steps->len; i++) {
    OclPlanStep *entry = &g_array_index (plan->steps, OclPlanStep, i);
    if (entry->step.kind != OCL_STEP_CONV)
      continue;
    net->weights[i] = ocl_weights_upload (entry, &net->target, net->account, &workspace, error);
    if (net->weights[i] == NULL)
      return FALSE;
    if (last_readers[entry->filter->id] == i)
      g_clear_pointer (&entry->filter->data, g_bytes_unref);
    *entry = (OclPlanStep){ entry->step };
  }

  for (guint i = 0; i < plan->blocks->len; i++) {
    OclBlock *block = &g_array_index (plan->blocks, OclBlock, i);
    if (!block->is_constant)
      continue;
    net->constants[i] = ocl_buffer_new (
        net->account, "constant", block->size, g_bytes_get_data (block->data, NULL), error);
    if (net->constants[i] == NULL)
      return FALSE;
    g_clear_pointer (&block->data, g_bytes_unref);
  }
  return TRUE;
}

static void
log_step (const OclNet *net, guint index)
{
  OclNetStepInfo info = ocl_net_describe_step (net, index);
  const OclView *view = &ocl_net_get_step (net, index)->output;
  g_autofree gchar *input = ocl_shape_to_string (&info.input);
  g_autofree gchar *output = ocl_shape_to_string (&info.output);

  OCL_DEBUG (OCL_LOG_NET,
      "layer \"%s\": %s, %s to %s, %" G_GUINT64_FORMAT " bytes of weights, %s into buffer %u",
      info.name, info.method, input, output, info.weight_bytes, view->is_half ? "fp16" : "fp32",
      net->memory->slots[view->block]);
}

static void
log_net (const OclNet *net, const gchar *name)
{
  const GArray *sizes = net->memory->sizes;
  OclUsage weights = ocl_net_get_usage (net);

  OCL_INFO (OCL_LOG_NET,
      "planned \"%s\" for the %s kernels in %s: %u steps, %" G_GUINT64_FORMAT " bytes of weights, "
      "%" G_GUINT64_FORMAT " bytes of activations in %u buffers for each item",
      name, ocl_family_get_name (net->target.family), net->target.half ? "fp16" : "fp32",
      net->plan->steps->len, weights.bytes_in_use + weights.bytes_spilled,
      ocl_memory_plan_get_size (net->memory), sizes->len);
  if (!net->target.spare_memory)
    OCL_INFO (OCL_LOG_NET, "memory is short, so methods that enlarge the weights are not used");
  if (!ocl_log_is_enabled (OCL_LOG_NET, OCL_LOG_LEVEL_DEBUG))
    return;

  for (guint i = 0; i < net->plan->steps->len; i++)
    log_step (net, i);
  for (guint i = 0; i < sizes->len; i++)
    OCL_DEBUG (
        OCL_LOG_NET, "buffer %u: %" G_GSIZE_FORMAT " bytes", i, g_array_index (sizes, gsize, i));
}

OclNet *
ocl_net_new (OclContext *context, OclGraph *graph, const OclNetParams *params, GError **error)
{
  g_autoptr (OclGraph) owned = graph;
  g_autoptr (OclNet) net = g_new0 (OclNet, 1);
  const gchar *name = params->name != NULL ? params->name : "weights";

  ocl_graph_prune (owned);
  ocl_rewrite (owned, ocl_context_get_family (context) == OCL_FAMILY_GPU);
  g_autoptr (GPtrArray) layers = ocl_fuse (owned);

  net->account = ocl_account_new (context, name);
  net->target.context = context;
  net->target.variant = params->variant;
  net->target.device = ocl_context_get_device (context);
  net->target.family = ocl_context_get_family (context);
  /* Even a GPU without half arithmetic has half the bytes to move. */
  net->target.half =
      params->precision == OCL_PRECISION_FP16 && net->target.family == OCL_FAMILY_GPU;
  net->plan = ocl_plan_new (owned, layers, net->target.half);
  ocl_plan_join_steps (net->plan, &net->target);
  choose_methods (net, context);
  net->memory = ocl_memory_plan_new (net->plan);
  net->gains_from_batches = net->target.family == OCL_FAMILY_GPU;

  gboolean uploaded = upload (net, owned, error);
  g_clear_pointer (&layers, g_ptr_array_unref);
  g_clear_pointer (&owned, ocl_graph_free);
  ocl_host_trim ();
  if (!uploaded)
    return NULL;
  log_net (net, name);
  return g_steal_pointer (&net);
}

static void
free_buffers (OclBuffer **buffers, guint count)
{
  for (guint i = 0; i < count; i++)
    g_clear_pointer (&buffers[i], ocl_buffer_unref);
  g_free (buffers);
}

void
ocl_net_free (OclNet *net)
{
  if (net == NULL)
    return;

  free_buffers (net->weights, net->plan->steps->len);
  free_buffers (net->constants, net->plan->blocks->len);
  g_free (net->methods);
  ocl_memory_plan_free (net->memory);
  ocl_plan_free (net->plan);
  ocl_account_unref (net->account);
  g_free (net);
}

guint
ocl_net_get_n_inputs (const OclNet *net)
{
  return net->plan->n_inputs;
}

guint
ocl_net_get_n_outputs (const OclNet *net)
{
  return net->plan->n_outputs;
}

OclNetPort
ocl_net_get_input (const OclNet *net, guint index)
{
  const OclPlanPort *port = &net->plan->inputs[index];

  return (OclNetPort){ port->name, port->view.shape };
}

OclNetPort
ocl_net_get_output (const OclNet *net, guint index)
{
  const OclPlanPort *port = &net->plan->outputs[index];

  return (OclNetPort){ port->name, port->view.shape };
}

OclUsage
ocl_net_get_usage (const OclNet *net)
{
  return ocl_account_get_usage (net->account);
}

guint
ocl_net_get_n_steps (const OclNet *net)
{
  return net->plan->steps->len;
}

static guint64
count_flops (const OclStep *step)
{
  const OclShape *input = &step->inputs[0].shape;
  guint64 outputs = ocl_shape_get_count (&step->output.shape);

  switch (step->kind) {
    case OCL_STEP_CONV:
      return 2 * outputs * ocl_step_get_filter_length (step);
    case OCL_STEP_MATMUL:
      return 2 * outputs * (guint64) input->dims[input->rank - 1];
    case OCL_STEP_ATTENTION:
      return 2 * (outputs + ocl_shape_get_count (input)) *
          (guint64) step->inputs[1].shape.dims[input->rank - 1];
    case OCL_STEP_SEPARABLE:
    case OCL_STEP_POOL_POINTWISE:
      return 2 * (guint64) input->dims[1] *
          (outputs +
              outputs / (guint64) step->output.shape.dims[1] *
                  (guint64) (step->window.height * step->window.width));
    case OCL_STEP_POINTWISE_DEPTHWISE:
      return 2 * outputs * (step->pools ? 4 : 1) *
          (guint64) (input->dims[1] + step->window.height * step->window.width);
    case OCL_STEP_POOL:
      return outputs * (guint64) step->window.height * (guint64) step->window.width;
    default:
      return ocl_shape_get_count (input);
  }
}

static guint64
count_bytes (const OclView *view)
{
  guint64 bytes = view->is_half ? 2 : 4;

  for (guint axis = 0; axis < view->shape.rank; axis++)
    bytes *= view->strides[axis] != 0 ? (guint64) view->shape.dims[axis] : 1;
  return bytes;
}

OclNetStepInfo
ocl_net_describe_step (const OclNet *net, guint index)
{
  const OclStep *step = ocl_net_get_step (net, index);
  OclNetStepInfo info = {
    .name = step->name,
    .method = net->methods[index]->name,
    .input = step->inputs[0].shape,
    .output = step->output.shape,
    .flops = count_flops (step),
    .weight_bytes = net->weights[index] != NULL ? ocl_buffer_get_size (net->weights[index]) : 0,
    .activation_bytes = count_bytes (&step->output),
  };

  for (guint i = 0; i < step->n_inputs; i++) {
    if (net->constants[step->inputs[i].block] != NULL)
      info.weight_bytes += count_bytes (&step->inputs[i]);
    else
      info.activation_bytes += count_bytes (&step->inputs[i]);
  }
  return info;
}
