/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the layers that move or pick values. Most of them are only another view. */
#include "ocl/net/planner.h"

void
ocl_plan_slice (OclPlanner *planner, const OclNode *node)
{
  const OclOperation *operation = &node->operation;
  OclView view = ocl_planner_get_view (planner, node->inputs[0]);

  for (guint axis = 0; axis < view.shape.rank; axis++) {
    view = ocl_view_slice (&view, axis, operation->slice.start[axis], operation->slice.step[axis],
        operation->slice.count[axis]);
  }
  ocl_planner_set_view (planner, node->output, view);
}

/* Fills the output with the value, then copies in what negative amounts leave of the input. */
void
ocl_plan_pad (OclPlanner *planner, const OclNode *node)
{
  OclView from = ocl_planner_get_view (planner, node->inputs[0]);
  OclView to =
      ocl_planner_place (planner, node->output, ocl_view_like (&node->output->shape, &from));
  OclView value = ocl_planner_add_constant (
      planner, &(OclShape){ 0 }, g_bytes_new (&node->operation.pad.value, sizeof (gfloat)));

  ocl_planner_add_copy (planner, ocl_view_broadcast (&value, &to.shape), to);
  for (guint axis = 0; axis < to.shape.rank; axis++) {
    gint before = node->operation.pad.before[axis], after = node->operation.pad.after[axis];
    gint count = from.shape.dims[axis] + MIN (before, 0) + MIN (after, 0);
    if (count <= 0)
      return;
    from = ocl_view_slice (&from, axis, MAX (-before, 0), 1, count);
    to = ocl_view_slice (&to, axis, MAX (before, 0), 1, count);
  }
  ocl_planner_add_copy (planner, from, to);
}

void
ocl_plan_reshape (OclPlanner *planner, const OclNode *node)
{
  const OclShape *shape = &node->output->shape;
  OclView from = ocl_planner_get_view (planner, node->inputs[0]), usual = ocl_view_usual (shape),
          to;

  /* A copy that is needed anyway goes straight into the concatenation that follows. */
  if (planner->demands[node->output->id].home != NULL && !ocl_view_reshape (&from, shape, &to) &&
      ocl_view_reshape (&usual, &from.shape, &to)) {
    OclView part = ocl_planner_place (planner, node->output, usual);
    if (ocl_view_reshape (&part, &from.shape, &to)) {
      ocl_planner_add_copy (planner, from, to);
      return;
    }
  }
  ocl_planner_set_view (planner, node->output, ocl_planner_as_shape (planner, from, shape));
}

void
ocl_plan_transpose (OclPlanner *planner, const OclNode *node)
{
  OclView view = ocl_planner_get_view (planner, node->inputs[0]);

  ocl_planner_set_view (
      planner, node->output, ocl_view_transpose (&view, node->operation.transpose.order));
}

void
ocl_plan_expand (OclPlanner *planner, const OclNode *node)
{
  OclView view = ocl_planner_get_view (planner, node->inputs[0]);

  ocl_planner_set_view (planner, node->output, ocl_view_broadcast (&view, &node->output->shape));
}

static OclStep
describe_indexing (const OclOperation *operation)
{
  static const gint combinations[] = {
    [OCL_SCATTER_REPLACE] = NET_COMBINE_COPY,
    [OCL_SCATTER_ADD] = NET_COMBINE_ADD,
    [OCL_SCATTER_MUL] = NET_COMBINE_MUL,
    [OCL_SCATTER_MAX] = NET_COMBINE_MAX,
    [OCL_SCATTER_MIN] = NET_COMBINE_MIN,
  };

  switch (operation->op) {
    case OCL_OP_GATHER:
      return (OclStep){ OCL_STEP_GATHER, .axes = 1u << operation->gather.axis };
    case OCL_OP_SCATTER:
      return (OclStep){ OCL_STEP_SCATTER, .axes = 1u << operation->scatter.axis,
        .operation = combinations[operation->scatter.kind] };
    case OCL_OP_TOP_K:
      return (OclStep){ OCL_STEP_TOP_K, .axes = 1u << operation->top_k.axis };
    default:
      return (OclStep){ OCL_STEP_CUMSUM, .axes = 1u << operation->cumsum.axis };
  }
}

void
ocl_plan_indexing (OclPlanner *planner, const OclNode *node)
{
  const OclShape *shape = &node->output->shape;
  OclStep step = describe_indexing (&node->operation);
  gint axis = g_bit_nth_lsf (step.axes, -1);

  step.n_inputs = node->n_inputs;
  for (guint i = 0; i < node->n_inputs; i++) {
    OclView view = ocl_planner_get_view (planner, node->inputs[i]);
    OclShape own = *shape;

    own.dims[axis] = view.shape.dims[axis];
    step.inputs[i] = ocl_view_broadcast (&view, &own);
  }
  step.output = ocl_planner_place (planner, node->output, ocl_view_like (shape, &step.inputs[0]));
  ocl_planner_add_step (planner, (OclPlanStep){ step });
}
