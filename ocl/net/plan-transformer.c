/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans products between activations, attention and layer normalisation. */
#include "ocl/net/planner.h"

/* The matrices of @view, repeated along the leading axes of @result. */
static OclView
broadcast_matrices (OclView view, const OclShape *result)
{
  OclShape shape = *result;

  for (guint back = 1; back <= 2; back++)
    shape.dims[shape.rank - back] = view.shape.dims[view.shape.rank - back];
  return ocl_view_broadcast (&view, &shape);
}

void
ocl_plan_matmul (OclPlanner *planner, const OclNode *node)
{
  const OclShape *shape = &node->output->shape;
  OclStep step = { OCL_STEP_MATMUL, .n_inputs = 2 };

  for (guint i = 0; i < 2; i++)
    step.inputs[i] = broadcast_matrices (ocl_planner_get_view (planner, node->inputs[i]), shape);
  step.output = ocl_planner_place (planner, node->output, ocl_view_row_major (shape));
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}

/* @operand, copied if the elements of a query, a key or a value are not adjacent. Each is read many
 * times, and the GPU's kernels take no other layout. */
static OclView
get_vectors (OclPlanner *planner, const OclTensor *operand, gboolean as_columns)
{
  guint last = operand->shape.rank - 1, order[OCL_MAX_RANK] = { 0, 1, 2, 3, 4, 5 };
  OclView view = ocl_planner_get_view (planner, operand);

  order[last - 1] = as_columns ? last : last - 1;
  order[last] = as_columns ? last - 1 : last;
  view = ocl_view_transpose (&view, order);
  if (view.shape.dims[last] > 1 && view.strides[last] != 1) {
    view = ocl_planner_add_copy (planner, view,
        ocl_planner_add_block (planner, ocl_view_row_major (&view.shape), view.is_half));
  }
  return ocl_view_transpose (&view, order);
}

/* In the order of the @values, the heads are side by side for the projection that follows. */
static OclView
choose_layout (const OclShape *shape, const OclView *values)
{
  OclView layout = ocl_view_like (shape, values);

  return layout.strides[shape->rank - 1] == 1 ? layout : ocl_view_row_major (shape);
}

void
ocl_plan_attention (OclPlanner *planner, const OclNode *node)
{
  const OclShape *shape = &node->output->shape;
  OclStep step = { OCL_STEP_ATTENTION, .n_inputs = node->n_inputs,
    .scale = node->operation.attention.scale };

  for (guint i = 0; i < 3; i++)
    step.inputs[i] = broadcast_matrices (get_vectors (planner, node->inputs[i], i == 1), shape);
  if (node->n_inputs > 3) {
    OclView bias = ocl_planner_get_view (planner, node->inputs[3]);
    OclShape scores = *shape;

    scores.dims[shape->rank - 1] = step.inputs[1].shape.dims[shape->rank - 1];
    step.inputs[3] = ocl_view_broadcast (&bias, &scores);
  }

  step.output = ocl_planner_place (planner, node->output, choose_layout (shape, &step.inputs[2]));
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}

void
ocl_plan_layer_norm (OclPlanner *planner, const OclNode *node)
{
  const OclOperation *operation = &node->operation;
  OclStep step = { OCL_STEP_LAYER_NORM, .n_inputs = 3, .axes = 1u << operation->layer_norm.axis,
    .layer_norm = { operation->layer_norm.epsilon, operation->layer_norm.centers } };

  for (guint i = 0; i < 3; i++)
    step.inputs[i] = ocl_planner_get_view (planner, node->inputs[i]);
  step.output = ocl_planner_place (
      planner, node->output, ocl_view_like (&node->output->shape, &step.inputs[0]));
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}
