/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/join.h"

#include "ocl/net/methods.h"
#include "ocl/net/planner.h"
#include "ocl/net/weights.h"

/* For each block, how many views of steps and ports lie in it. */
static guint *
count_uses (const OclPlan *plan)
{
  guint *uses = g_new0 (guint, plan->blocks->len);

  for (guint s = 0; s < plan->steps->len; s++) {
    const OclStep *step = &g_array_index (plan->steps, OclPlanStep, s).step;

    uses[step->output.block]++;
    for (guint i = 0; i < step->n_inputs; i++)
      uses[step->inputs[i].block]++;
  }
  for (guint i = 0; i < plan->n_outputs; i++)
    uses[plan->outputs[i].view.block]++;
  return uses;
}

/* Whether @second reads what @first writes, and nothing else does. */
static gboolean
feeds (const OclStep *first, const OclStep *second, const guint *uses)
{
  return ocl_view_equal (&first->output, &second->inputs[0]) && uses[first->output.block] == 2;
}

static gboolean
is_depthwise (const OclStep *step)
{
  return step->kind == OCL_STEP_CONV && ocl_step_is_depthwise (step) && step->n_inputs == 1;
}

static gboolean
is_pointwise (const OclStep *step)
{
  return step->kind == OCL_STEP_CONV && ocl_step_is_pointwise (step) && step->groups == 1;
}

static gboolean
add_weights (OclPlan *plan, const OclPlanStep *conv, OclView *view)
{
  OclShape shape = { 2,
    { 1 + (gint) ocl_step_get_filter_length (&conv->step), conv->step.output.shape.dims[1] } };
  GBytes *data = ocl_weights_pack_plain (conv);

  if (data != NULL)
    *view = ocl_planner_add_constant (&(OclPlanner){ plan }, &shape, data);
  return data != NULL;
}

/* The step for two convolutions, if they are a pair that @target gains from. */
static gboolean
join_filters (OclPlan *plan, const OclPlanStep *pair, const OclNetTarget *target, OclStep *step)
{
  const OclStep *first = &pair[0].step, *second = &pair[1].step;
  gboolean is_separable = is_depthwise (first) && is_pointwise (second);

  if (!is_separable && !(is_pointwise (first) && first->n_inputs == 1 && is_depthwise (second)))
    return FALSE;

  *step = (OclStep){
    .kind = is_separable ? OCL_STEP_SEPARABLE : OCL_STEP_POINTWISE_DEPTHWISE,
    .name = first->name,
    .n_inputs = 2 + second->n_inputs,
    .inputs = { [0] = first->inputs[0], [3] = second->inputs[1] },
    .output = second->output,
    .window = is_separable ? first->window : second->window,
    .inner_activation = first->activation,
    .activation = second->activation,
  };
  return ocl_method_choose (step, target) != NULL &&
      add_weights (plan, &pair[0], &step->inputs[1]) &&
      add_weights (plan, &pair[1], &step->inputs[2]);
}

/* Takes in @next if it only adds a map to what @step gives, as YOLO's bottlenecks do. */
static gboolean
join_sum (OclStep *step, const OclStep *next, const guint *uses, const OclNetTarget *target)
{
  if (step->n_inputs > 3 || uses[step->output.block] != 2 || next->kind != OCL_STEP_ELEMENTWISE ||
      next->operation != NET_COMBINE_ADD || next->activation.kind != NET_ACTIVATION_NONE)
    return FALSE;

  guint side = ocl_view_equal (&next->inputs[1], &step->output);
  OclStep joined = *step;

  joined.inputs[joined.n_inputs++] = next->inputs[1 - side];
  joined.output = next->output;
  joined.adds_last = TRUE;
  if (!ocl_view_equal (&next->inputs[side], &step->output) || !ocl_view_is_map (&joined.output) ||
      !ocl_view_is_map (&joined.inputs[3]) || ocl_method_choose (&joined, target) == NULL)
    return FALSE;
  *step = joined;
  return TRUE;
}

/* Takes in @next if it is the maximum of each 2x2 pixels of what @step gives. */
static gboolean
join_pooling (OclStep *step, const OclStep *next, const guint *uses)
{
  static const NetWindow halving = { 2, 2, 2, 2, 1, 1 };
  const gint *dims = step->output.shape.dims;

  if (next->kind != OCL_STEP_POOL || next->operation != NET_POOL_MAX || !feeds (step, next, uses) ||
      memcmp (&next->window, &halving, sizeof halving) != 0 || dims[2] % 2 != 0 || dims[3] % 2 != 0)
    return FALSE;
  step->output = next->output;
  step->pools = TRUE;
  return TRUE;
}

/* These take the steps from @steps on, of which there are @count > 1. They return how many of them
 * @joined stands for, or 0. */
static guint
join_convolutions (OclPlan *plan, const OclPlanStep *steps, guint count, const guint *uses,
    const OclNetTarget *target, OclPlanStep *joined)
{
  *joined = (OclPlanStep){ 0 };
  if (!feeds (&steps[0].step, &steps[1].step, uses) ||
      !join_filters (plan, steps, target, &joined->step))
    return 0;
  if (count == 2)
    return 2;
  if (joined->step.kind == OCL_STEP_SEPARABLE)
    return join_sum (&joined->step, &steps[2].step, uses, target) ? 3 : 2;
  return join_pooling (&joined->step, &steps[2].step, uses) ? 3 : 2;
}

static guint
join_pool_and_pointwise (OclPlan *plan, const OclPlanStep *steps, const guint *uses,
    const OclNetTarget *target, OclPlanStep *joined)
{
  const OclStep *pool = &steps[0].step, *conv = &steps[1].step;
  OclStep *step = &joined->step;

  if (pool->kind != OCL_STEP_POOL || pool->operation != NET_POOL_MAX || !is_pointwise (conv) ||
      !feeds (pool, conv, uses))
    return 0;

  *joined = (OclPlanStep){ {
      .kind = OCL_STEP_POOL_POINTWISE,
      .name = pool->name,
      .n_inputs = 2 + conv->n_inputs,
      .inputs = { [0] = pool->inputs[0], [3] = conv->inputs[1] },
      .output = conv->output,
      .window = pool->window,
      .activation = conv->activation,
  } };
  if (ocl_method_choose (step, target) == NULL || !add_weights (plan, &steps[1], &step->inputs[2]))
    return 0;
  step->inputs[1] = step->inputs[2];
  return 2;
}

static const gfloat *
get_constant (const OclPlan *plan, const OclView *view)
{
  return g_bytes_get_data (g_array_index (plan->blocks, OclBlock, view->block).data, NULL);
}

static guint
join_layer_norm (const OclPlan *plan, const OclPlanStep *steps, const guint *uses,
    const OclNetTarget *target, OclPlanStep *joined)
{
  const OclStep *norm = &steps[0].step, *dense = &steps[1].step;
  const OclShape *rows = &dense->inputs[0].shape, *shape = &norm->output.shape;
  OclView *input = &joined->step.inputs[0], normalized;

  if (norm->kind != OCL_STEP_LAYER_NORM || !is_pointwise (dense) || uses[norm->output.block] != 2 ||
      norm->axes != 1u << (shape->rank - 1) || rows->dims[1] != shape->dims[shape->rank - 1] ||
      (gsize) rows->dims[0] * (gsize) rows->dims[1] != ocl_shape_get_count (shape) ||
      ocl_shape_get_count (rows) != ocl_shape_get_count (shape))
    return 0;

  *joined = steps[1];
  joined->step.normalizes = TRUE;
  joined->step.layer_norm = norm->layer_norm;
  joined->input_scale = get_constant (plan, &norm->inputs[1]);
  joined->input_shift = get_constant (plan, &norm->inputs[2]);
  if (!ocl_view_reshape (&norm->output, rows, &normalized) ||
      !ocl_view_equal (&normalized, &dense->inputs[0]) || !normalized.is_half ||
      !ocl_view_reshape (&norm->inputs[0], rows, input) || !ocl_view_is_map (input) ||
      input->is_half)
    return 0;
  return ocl_method_choose (&joined->step, target)->can_normalize ? 2 : 0;
}

void
ocl_plan_join_steps (OclPlan *plan, const OclNetTarget *target)
{
  g_autofree guint *uses = count_uses (plan);
  OclPlanStep *steps = (OclPlanStep *) plan->steps->data;
  guint count = 0;

  for (guint i = 0; i < plan->steps->len;) {
    guint left = plan->steps->len - i, taken = 0;
    OclPlanStep joined;

    if (left > 1)
      taken = join_convolutions (plan, &steps[i], left, uses, target, &joined);
    if (left > 1 && taken == 0)
      taken = join_pool_and_pointwise (plan, &steps[i], uses, target, &joined);
    if (left > 1 && taken == 0)
      taken = join_layer_norm (plan, &steps[i], uses, target, &joined);
    steps[count++] = taken > 0 ? joined : steps[i];
    i += MAX (taken, 1);
  }
  g_array_set_size (plan->steps, count);
}
