/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/separable.h"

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

static gboolean
is_pair (const OclStep *first, const OclStep *second, const guint *uses)
{
  return first->kind == OCL_STEP_CONV && ocl_step_is_depthwise (first) && first->n_inputs == 1 &&
      second->kind == OCL_STEP_CONV && ocl_step_is_pointwise (second) && second->groups == 1 &&
      ocl_view_equal (&first->output, &second->inputs[0]) && uses[first->output.block] == 2;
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

/* The step for both, if they are a pair that @target gains from. */
static gboolean
join (OclPlan *plan, const OclPlanStep *pair, const OclNetTarget *target, OclStep *step)
{
  const OclStep *first = &pair[0].step, *second = &pair[1].step;

  *step = (OclStep){
    .kind = OCL_STEP_SEPARABLE,
    .name = first->name,
    .n_inputs = 2 + second->n_inputs,
    .inputs = { [0] = first->inputs[0], [3] = second->inputs[1] },
    .output = second->output,
    .window = first->window,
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

void
ocl_plan_join_separable (OclPlan *plan, const OclNetTarget *target)
{
  g_autofree guint *uses = count_uses (plan);
  OclPlanStep *steps = (OclPlanStep *) plan->steps->data;
  guint count = 0;

  for (guint i = 0; i < plan->steps->len; i++) {
    OclStep joined;

    if (i + 1 < plan->steps->len && is_pair (&steps[i].step, &steps[i + 1].step, uses) &&
        join (plan, &steps[i], target, &joined)) {
      i++;
      if (i + 1 < plan->steps->len && join_sum (&joined, &steps[i + 1].step, uses, target))
        i++;
      steps[i] = (OclPlanStep){ joined };
    }
    steps[count++] = steps[i];
  }
  g_array_set_size (plan->steps, count);
}
