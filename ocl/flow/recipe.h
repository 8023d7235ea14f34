/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which levels flow mode works on, and how much it does on each. */
#pragma once

#include "kernels/flow/level.h"
#include "ocl/flow/params.h"
#include "ocl/image/pyramid.h"

typedef struct
{
  OclFlowQuality quality;
  guint iterations; /* 0 leaves them to the quality */
  gint patch;
  guint finest, top; /* levels */
  guint cut_level; /* where scene cuts are judged */
  guint wide_level; /* whose support tells a blurred surface from a blank one */
} OclFlowRecipe;

/* The work in one visit to a level. */
typedef struct
{
  guint passes; /* of PatchMatch */
  guint refinements;
  guint medians; /* the first refinements end with one */
  gint radius; /* of the random search, in pixels */
} OclFlowEffort;

/* @params have been checked. */
OclFlowRecipe ocl_flow_recipe_make (const OclFlowParams *params);

/* Each visit to a level after the first starts from the result of the one before. */
guint ocl_flow_recipe_count_visits (const OclFlowRecipe *recipe, guint index);

OclFlowLevel ocl_flow_recipe_get_level (
    const OclFlowRecipe *recipe, const OclPyramid *pyramid, guint index, guint visit);

/* For @level, which is number @index of the pyramid. */
OclFlowEffort ocl_flow_recipe_get_effort (
    const OclFlowRecipe *recipe, const OclFlowLevel *level, guint index);
