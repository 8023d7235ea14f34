/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which levels flow mode works on, and how much it does on each. */
#pragma once

#include "kernels/flow/level.h"
#include "ocl/flow/params.h"

typedef struct
{
  OclFlowQuality quality;
  guint iterations; /* 0 leaves them to the quality */
  gint patch;
  guint finest, top; /* levels */
  guint cut_level; /* where scene cuts are judged */
} OclFlowRecipe;

/* The work on one level. */
typedef struct
{
  guint passes; /* of PatchMatch */
  guint refinements;
  guint medians; /* the first refinements end with one */
  gint radius; /* of the random search, in pixels */
} OclFlowEffort;

/* @params have been checked. */
OclFlowRecipe ocl_flow_recipe_make (const OclFlowParams *params);

/* For @level, which is number @index of the pyramid. */
OclFlowEffort ocl_flow_recipe_get_effort (
    const OclFlowRecipe *recipe, const OclFlowLevel *level, guint index);
