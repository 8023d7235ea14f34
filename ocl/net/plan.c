/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/plan.h"

#include "ocl/net/fuse.h"
#include "ocl/net/planner.h"

/* [..., K] as images of one pixel. */
static OclShape
get_rows_shape (const OclShape *shape)
{
  gint length = shape->dims[shape->rank - 1];

  return (OclShape){ 4, { (gint) (ocl_shape_get_count (shape) / (gsize) length), length, 1, 1 } };
}

static NetWindow
get_window (const OclWindow *window)
{
  return (NetWindow){ window->kernel[0], window->kernel[1], window->stride[0], window->stride[1],
    window->dilation[0], window->dilation[1], window->pad_before[0], window->pad_before[1],
    window->pad_after[0], window->pad_after[1] };
}

static void
plan_conv (OclPlanner *planner, const OclFusedLayer *layer)
{
  const OclNode *node = layer->node;
  const OclTensor *operands[] = { layer->input, layer->residual };
  gboolean dense = node->operation.op == OCL_OP_DENSE;
  OclStep step = {
    .kind = OCL_STEP_CONV,
    .n_inputs = layer->residual != NULL ? 2 : 1,
    .window = get_window (&layer->window),
    .activation = layer->activation,
    .groups = dense ? 1 : node->operation.conv.groups,
  };

  for (guint i = 0; i < step.n_inputs; i++) {
    OclShape shape = dense ? get_rows_shape (&operands[i]->shape) : operands[i]->shape;
    step.inputs[i] = ocl_planner_as_map (planner,
        ocl_planner_as_shape (planner, ocl_planner_get_view (planner, operands[i]), &shape));
  }
  if (dense) {
    OclShape rows = get_rows_shape (&layer->output->shape);
    OclView output = ocl_planner_place_alone (
        planner, layer->output, ocl_view_row_major (&layer->output->shape));
    ocl_view_reshape (&output, &rows, &step.output);
  } else {
    step.output = ocl_planner_place_map (planner, layer->output);
  }

  ocl_planner_add_step (planner,
      (OclPlanStep){
          .step = step,
          .weights = g_bytes_get_data (node->inputs[1]->data, NULL),
          .bias = node->n_inputs > 2 ? g_bytes_get_data (node->inputs[2]->data, NULL) : NULL,
          .scale = layer->scale,
          .shift = layer->shift,
          .filter = node->inputs[1],
      });
}

/* Completes @step with @layer's one input and its output, as maps. */
static void
plan_on_maps (OclPlanner *planner, const OclFusedLayer *layer, OclStep step)
{
  step.n_inputs = 1;
  step.inputs[0] = ocl_planner_as_map (planner, ocl_planner_get_view (planner, layer->input));
  step.output = ocl_planner_place_map (planner, layer->output);
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}

static void
plan_lrn (OclPlanner *planner, const OclFusedLayer *layer)
{
  const OclOperation *operation = &layer->node->operation;
  gfloat size = (gfloat) operation->lrn.size;
  NetLrn lrn = {
    .size = operation->lrn.size,
    .scale = operation->lrn.alpha / (operation->lrn.within_channel ? size * size : size),
    .beta = operation->lrn.beta,
    .bias = operation->lrn.bias,
    .within_channel = operation->lrn.within_channel,
  };

  plan_on_maps (planner, layer, (OclStep){ OCL_STEP_LRN, .lrn = lrn });
}

static OclView
add_channel_constant (OclPlanner *planner, const OclShape *shape, const gfloat *values)
{
  OclShape channels = { shape->rank - 1, { shape->dims[1], 1, 1, 1, 1 } };

  return ocl_planner_add_constant (
      planner, &channels, g_bytes_new_static (values, (gsize) shape->dims[1] * sizeof (gfloat)));
}

static void
plan_elementwise (OclPlanner *planner, const OclFusedLayer *layer)
{
  static const gint combinations[] = {
    [OCL_BINARY_ADD] = NET_COMBINE_ADD,
    [OCL_BINARY_SUB] = NET_COMBINE_SUB,
    [OCL_BINARY_MUL] = NET_COMBINE_MUL,
    [OCL_BINARY_DIV] = NET_COMBINE_DIV,
    [OCL_BINARY_MAX] = NET_COMBINE_MAX,
    [OCL_BINARY_MIN] = NET_COMBINE_MIN,
    [OCL_BINARY_POW] = NET_COMBINE_POW,
    [OCL_BINARY_PRELU] = NET_COMBINE_PRELU,
    [OCL_BINARY_REMAINDER] = NET_COMBINE_REMAINDER,
    [OCL_BINARY_EQUAL] = NET_COMBINE_EQUAL,
    [OCL_BINARY_LESS] = NET_COMBINE_LESS,
    [OCL_BINARY_LESS_EQUAL] = NET_COMBINE_LESS_EQUAL,
  };
  const OclNode *node = layer->node;
  const OclShape *shape = &layer->output->shape;
  OclStep step = { OCL_STEP_ELEMENTWISE, .n_inputs = 1, .activation = layer->activation };

  step.inputs[0] = ocl_planner_get_view (planner, layer->input);
  if (layer->scale != NULL) {
    step.operation = NET_COMBINE_MUL_ADD;
    step.inputs[step.n_inputs++] = add_channel_constant (planner, shape, layer->scale);
    step.inputs[step.n_inputs++] = add_channel_constant (planner, shape, layer->shift);
  } else if (node->operation.op == OCL_OP_BINARY) {
    step.operation = combinations[node->operation.binary.kind];
    step.inputs[step.n_inputs++] = ocl_planner_get_view (planner, node->inputs[1]);
  } else if (node->operation.op == OCL_OP_SELECT) {
    step.operation = NET_COMBINE_SELECT;
    for (; step.n_inputs < node->n_inputs; step.n_inputs++)
      step.inputs[step.n_inputs] = ocl_planner_get_view (planner, node->inputs[step.n_inputs]);
  }

  /* Keeping an operand's order lets the transposes on either side of this layer cancel. */
  OclView layout = ocl_view_usual (shape);
  for (guint i = step.n_inputs; i-- > 0;) {
    if (step.inputs[i].batch_stride != 0 && ocl_shape_equal (&step.inputs[i].shape, shape))
      layout = ocl_view_like (shape, &step.inputs[i]);
    step.inputs[i] = ocl_view_broadcast (&step.inputs[i], shape);
  }
  step.output = ocl_planner_place (planner, layer->output, layout);
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}

/* Completes @step with @layer's one input and its output, laid out alike. */
static void
plan_along_axes (OclPlanner *planner, const OclFusedLayer *layer, OclStep step)
{
  step.n_inputs = 1;
  step.inputs[0] = ocl_planner_get_view (planner, layer->input);
  step.output = ocl_planner_place (
      planner, layer->output, ocl_view_like (&layer->output->shape, &step.inputs[0]));
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}

/* A mean over the pixels of a map, be its logical shape [N,C,H,W] or [N,H,W,C], is a pooling. */
static gboolean
plan_global_pool (OclPlanner *planner, const OclFusedLayer *layer)
{
  static const guint unchanged[] = { 0, 1, 2, 3 }, channels_second[] = { 0, 3, 1, 2 };
  const OclOperation *operation = &layer->node->operation;
  gboolean channels_last = operation->reduce.axes == (1 << 1 | 1 << 2);

  if (layer->input->shape.rank != 4 || operation->reduce.kind != OCL_REDUCE_MEAN ||
      (!channels_last && operation->reduce.axes != (1 << 2 | 1 << 3)))
    return FALSE;

  const guint *order = channels_last ? channels_second : unchanged;
  OclView input = ocl_planner_get_view (planner, layer->input);
  input = ocl_view_transpose (&input, order);
  if (!ocl_view_is_map (&input))
    return FALSE;

  OclView output =
      ocl_planner_place_alone (planner, layer->output, ocl_view_row_major (&layer->output->shape));
  ocl_planner_add_step (planner,
      (OclPlanStep){ { OCL_STEP_POOL, .n_inputs = 1, .inputs = { input },
          .output = ocl_view_transpose (&output, order),
          .window = { input.shape.dims[2], input.shape.dims[3], 1, 1, 1, 1 },
          .operation = NET_POOL_AVERAGE } });
  return TRUE;
}

static void
plan_reduce (OclPlanner *planner, const OclFusedLayer *layer)
{
  const OclOperation *operation = &layer->node->operation;

  if (!plan_global_pool (planner, layer)) {
    plan_along_axes (planner, layer,
        (OclStep){ OCL_STEP_REDUCE, .operation = (gint) operation->reduce.kind,
            .axes = operation->reduce.axes });
  }
}

/* The heads of a detector are maps, flattened and joined, and then transposed. In their own order
 * they are plain copies, and the transposed whole is row-major. */
static OclView
choose_concat_layout (OclPlanner *planner, const OclNode *node)
{
  const OclShape *shape = &node->output->shape;
  OclView first = ocl_planner_get_view (planner, node->inputs[0]);

  if (shape->rank != 3 || first.shape.dims[1] == 1 || first.shape.dims[2] == 1)
    return ocl_view_usual (shape);
  return ocl_view_like (shape, &first);
}

static void
plan_concat (OclPlanner *planner, const OclNode *node)
{
  OclView whole = ocl_planner_place (planner, node->output, choose_concat_layout (planner, node));
  guint axis = node->operation.concat.axis;
  gint start = 0;

  for (guint i = 0; i < node->n_inputs; i++) {
    OclView from = ocl_planner_get_view (planner, node->inputs[i]);
    OclView to = ocl_view_slice (&whole, axis, start, 1, from.shape.dims[axis]);
    if (!ocl_view_equal (&from, &to))
      ocl_planner_add_copy (planner, from, to);
    start += from.shape.dims[axis];
  }
}

static void
plan_layer (OclPlanner *planner, const OclFusedLayer *layer)
{
  const OclNode *node = layer->node;
  const OclOperation *operation = &node->operation;

  planner->name = g_string_chunk_insert (planner->plan->names, node->name);
  switch (operation->op) {
    case OCL_OP_CONV:
    case OCL_OP_DENSE:
      plan_conv (planner, layer);
      break;
    case OCL_OP_MATMUL:
      ocl_plan_matmul (planner, node);
      break;
    case OCL_OP_ATTENTION:
      ocl_plan_attention (planner, node);
      break;
    case OCL_OP_LAYER_NORM:
      ocl_plan_layer_norm (planner, node);
      break;
    case OCL_OP_POOL:
      plan_on_maps (planner, layer,
          (OclStep){ OCL_STEP_POOL, .window = get_window (&layer->window),
              .operation = (gint) operation->pool.kind });
      break;
    case OCL_OP_LRN:
      plan_lrn (planner, layer);
      break;
    case OCL_OP_UNARY:
    case OCL_OP_BINARY:
    case OCL_OP_SELECT:
      plan_elementwise (planner, layer);
      break;
    case OCL_OP_REDUCE:
      plan_reduce (planner, layer);
      break;
    case OCL_OP_SOFTMAX:
      plan_along_axes (
          planner, layer, (OclStep){ OCL_STEP_SOFTMAX, .axes = 1u << operation->softmax.axis });
      break;
    case OCL_OP_CONCAT:
      plan_concat (planner, node);
      break;
    case OCL_OP_SLICE:
      ocl_plan_slice (planner, node);
      break;
    case OCL_OP_PAD:
      ocl_plan_pad (planner, node);
      break;
    case OCL_OP_RESHAPE:
      ocl_plan_reshape (planner, node);
      break;
    case OCL_OP_TRANSPOSE:
      ocl_plan_transpose (planner, node);
      break;
    case OCL_OP_EXPAND:
      ocl_plan_expand (planner, node);
      break;
    case OCL_OP_GATHER:
    case OCL_OP_SCATTER:
    case OCL_OP_TOP_K:
    case OCL_OP_CUMSUM:
      ocl_plan_indexing (planner, node);
      break;
  }
}

static OclView
get_input_layout (const OclShape *shape)
{
  gboolean is_channels_last = shape->rank == 4 && shape->dims[3] <= 4 && shape->dims[1] > 4;

  return is_channels_last ? ocl_view_row_major (shape) : ocl_view_usual (shape);
}

static OclView
as_output (OclPlanner *planner, OclView view)
{
  OclView wanted = ocl_view_row_major (&view.shape);

  wanted.block = view.block;
  if (ocl_view_equal (&view, &wanted))
    return view;
  return ocl_planner_add_copy (planner, view, ocl_planner_add_block (planner, wanted, FALSE));
}

static void
plan_inputs (OclPlanner *planner, const OclGraph *graph)
{
  for (guint i = 0; i < graph->inputs->len; i++) {
    const OclTensor *input = ocl_graph_get_input (graph, i);

    planner->plan->inputs[i] = (OclPlanPort){
      g_string_chunk_insert (planner->plan->names, input->name),
      ocl_planner_set_view (
          planner, input, ocl_planner_add_block (planner, get_input_layout (&input->shape), FALSE)),
    };
  }
}

/* Plans all the outputs that are @tensor, with one copy at most. */
static void
plan_outputs (OclPlanner *planner, const OclGraph *graph, const OclTensor *tensor)
{
  OclPlanPort *ports = planner->plan->outputs;
  const OclPlanPort *first = NULL;

  for (guint i = 0; i < graph->outputs->len; i++) {
    if (ocl_graph_get_output (graph, i) != tensor || ports[i].name != NULL)
      continue;
    ports[i].name =
        g_string_chunk_insert (planner->plan->names, ocl_graph_get_output_name (graph, i));
    ports[i].view =
        first != NULL ? first->view : as_output (planner, ocl_planner_get_view (planner, tensor));
    first = &ports[i];
  }
}

static void
block_clear (gpointer data)
{
  g_clear_pointer (&((OclBlock *) data)->data, g_bytes_unref);
}

OclPlan *
ocl_plan_new (const OclGraph *graph, const GPtrArray *layers, gboolean half)
{
  g_autofree OclPlacement *values = g_new0 (OclPlacement, graph->tensors->len);
  g_autofree OclDemand *demands = ocl_demands_find (graph, layers, half);
  OclPlan *plan = g_new0 (OclPlan, 1);
  OclPlanner planner = { plan, values, demands, half };

  plan->steps = g_array_new (FALSE, FALSE, sizeof (OclPlanStep));
  plan->blocks = g_array_new (FALSE, FALSE, sizeof (OclBlock));
  g_array_set_clear_func (plan->blocks, block_clear);
  plan->names = g_string_chunk_new (1024);
  plan->n_inputs = graph->inputs->len;
  plan->inputs = g_new0 (OclPlanPort, plan->n_inputs);
  plan->n_outputs = graph->outputs->len;
  plan->outputs = g_new0 (OclPlanPort, plan->n_outputs);

  plan_inputs (&planner, graph);
  for (guint i = 0; i < layers->len; i++) {
    const OclFusedLayer *layer = layers->pdata[i];

    plan_layer (&planner, layer);
    plan_outputs (&planner, graph, layer->output);
  }

  /* What is left are inputs and constants. */
  planner.name = "output";
  for (guint i = 0; i < plan->n_outputs; i++)
    plan_outputs (&planner, graph, ocl_graph_get_output (graph, i));
  return plan;
}

void
ocl_plan_free (OclPlan *plan)
{
  g_free (plan->inputs);
  g_free (plan->outputs);
  g_array_unref (plan->steps);
  g_array_unref (plan->blocks);
  g_string_chunk_free (plan->names);
  g_free (plan);
}
