/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files that plan layers share: giving tensors a place, and adding steps. */
#pragma once

#include "ocl/net/demand.h"
#include "ocl/net/plan-types.h"

/* Where a tensor lies. */
typedef struct
{
  gboolean placed;
  OclView view;
} OclPlacement;

typedef struct
{
  OclPlan *plan;
  OclPlacement *values; /* by tensor id */
  const OclDemand *demands;
  gboolean half;
  const gchar *name; /* of the layer in hand */
} OclPlanner;

OclView ocl_planner_add_block (OclPlanner *planner, OclView layout, gboolean is_half);

/* Takes @data. */
OclView ocl_planner_add_constant (OclPlanner *planner, const OclShape *shape, GBytes *data);

void ocl_planner_add_step (OclPlanner *planner, OclPlanStep entry);

/* Returns @to. */
OclView ocl_planner_add_copy (OclPlanner *planner, OclView from, OclView to);

/* A tensor's view. A constant gets its block when it is first asked for. */
OclView ocl_planner_set_view (OclPlanner *planner, const OclTensor *tensor, OclView view);
OclView ocl_planner_get_view (OclPlanner *planner, const OclTensor *tensor);

/* Gives @tensor a new block with @layout. */
OclView ocl_planner_place_alone (OclPlanner *planner, const OclTensor *tensor, OclView layout);

/* Gives @tensor its part of the concatenation that it ends up in, else a block with @layout. The
 * other two take the usual layout, and the last gives a map in any case. */
OclView ocl_planner_place (OclPlanner *planner, const OclTensor *tensor, OclView layout);
OclView ocl_planner_place_usual (OclPlanner *planner, const OclTensor *tensor);
OclView ocl_planner_place_map (OclPlanner *planner, const OclTensor *tensor);

/* @view as a map, or with another shape; these copy it only if they must. */
OclView ocl_planner_as_map (OclPlanner *planner, OclView view);
OclView ocl_planner_as_shape (OclPlanner *planner, OclView view, const OclShape *shape);

/* plan-movement.c */
void ocl_plan_slice (OclPlanner *planner, const OclNode *node);
void ocl_plan_pad (OclPlanner *planner, const OclNode *node);
void ocl_plan_reshape (OclPlanner *planner, const OclNode *node);
void ocl_plan_transpose (OclPlanner *planner, const OclNode *node);
void ocl_plan_expand (OclPlanner *planner, const OclNode *node);
void ocl_plan_indexing (OclPlanner *planner, const OclNode *node);

/* plan-transformer.c */
void ocl_plan_matmul (OclPlanner *planner, const OclNode *node);
void ocl_plan_attention (OclPlanner *planner, const OclNode *node);
void ocl_plan_layer_norm (OclPlanner *planner, const OclNode *node);
