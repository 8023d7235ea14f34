/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/recipe.h"

#include "ocl/flow/matcher.h"
#include "ocl/flow/stages.h"

#define DEFAULT_PATCH_SIZE 8
/* Smaller patches match anywhere. */
#define MIN_PATCH_SIZE 4
/* Levels are added until the longer side is under this, or the shorter would not hold a patch. */
#define TOP_LENGTH 64
#define TOP_SIDE 8
/* A frame is not halved before matching if its shorter side would fall below this. */
#define FINEST_SIDE 64
/* From this shorter side up, `fast` halves a frame once more, as enough detail is left. */
#define QUARTER_SIDE 720
/* From this level up, even a blurred or grainy thing has good matches. */
#define WIDE_LEVEL 3
/* Scene cuts are judged on the finest level with at most this many cells. */
#define CUT_CELLS 1500
/* Levels of no more cells than this are searched all over, and the others within this radius. */
#define SMALL_CELLS 600
#define RADIUS 16

static const struct
{
  guint finest; /* level */
  OclFlowEffort efforts[3]; /* on the finest level, the next, and all others */
  guint small_passes; /* instead, on small levels: they cost little and decide the large motions */
  guint visits[3];
} qualities[] = {
  [OCL_FLOW_QUALITY_FAST] = { 1, { { 1, 1, 0, 0 }, { 2, 1, 0, RADIUS }, { 2, 1, 0, RADIUS } }, 6,
      { 1, 1, 1 } },
  [OCL_FLOW_QUALITY_BALANCED] = { 1,
      { { 2, 2, 1, RADIUS }, { 3, 2, 0, RADIUS }, { 4, 1, 0, 2 * RADIUS } }, 8, { 1, 1, 1 } },
  [OCL_FLOW_QUALITY_BEST] = { 0,
      { { 2, 3, 3, RADIUS }, { 3, 2, 2, 2 * RADIUS }, { 4, 2, 2, 4 * RADIUS } }, 8, { 2, 3, 3 } },
};

static void
choose_levels (OclFlowRecipe *recipe, const OclFlowParams *params)
{
  gint side = MIN (params->width, params->height);

  recipe->finest = qualities[params->quality].finest;
  while (recipe->finest > 0 && side >> recipe->finest < FINEST_SIDE)
    recipe->finest--;
  if (params->quality == OCL_FLOW_QUALITY_FAST && side >= QUARTER_SIDE)
    recipe->finest++;
  recipe->finest = MAX (recipe->finest, ocl_matcher_count_halvings (params));

  recipe->top = recipe->finest;
  while (MAX (params->width, params->height) >> recipe->top >= TOP_LENGTH &&
      side >> (recipe->top + 1) >= TOP_SIDE)
    recipe->top++;

  recipe->wide_level = MIN (MAX (recipe->finest + 2, WIDE_LEVEL), recipe->top);

  gint cells = params->width * params->height / (OCL_FLOW_CELL * OCL_FLOW_CELL);
  recipe->cut_level = recipe->finest;
  while (recipe->cut_level < recipe->top && cells >> 2 * recipe->cut_level > CUT_CELLS)
    recipe->cut_level++;
}

OclFlowRecipe
ocl_flow_recipe_make (const OclFlowParams *params)
{
  OclFlowRecipe recipe = {
    .quality = params->quality,
    .iterations = params->iterations,
    .patch = params->patch_size > 0 ? MAX ((gint) params->patch_size, MIN_PATCH_SIZE)
                                    : DEFAULT_PATCH_SIZE,
  };

  choose_levels (&recipe, params);
  return recipe;
}

/* The column of a level in the table. */
static guint
get_place (const OclFlowRecipe *recipe, guint index)
{
  return MIN (index - recipe->finest, G_N_ELEMENTS (qualities[0].efforts) - 1);
}

guint
ocl_flow_recipe_count_visits (const OclFlowRecipe *recipe, guint index)
{
  return qualities[recipe->quality].visits[get_place (recipe, index)];
}

OclFlowLevel
ocl_flow_recipe_get_level (
    const OclFlowRecipe *recipe, const OclPyramid *pyramid, guint index, guint visit)
{
  guint coarse = visit > 0 ? index : index + 1;
  OclFlowLevel level = ocl_flow_level_make (ocl_pyramid_get_level (pyramid, index),
      coarse <= recipe->top ? ocl_pyramid_get_level (pyramid, coarse) : NULL, recipe->patch);

  level.index = (gint) index;
  /* The finest level has most of the cells, and a good prior to fill its holes with. */
  if (index == recipe->finest && recipe->quality != OCL_FLOW_QUALITY_BEST)
    level.ray_stride = 2;
  return level;
}

OclFlowEffort
ocl_flow_recipe_get_effort (const OclFlowRecipe *recipe, const OclFlowLevel *level, guint index)
{
  OclFlowEffort effort = qualities[recipe->quality].efforts[get_place (recipe, index)];
  gboolean is_small = level->cells.width * level->cells.height <= SMALL_CELLS;

  if (is_small)
    effort.passes = qualities[recipe->quality].small_passes;
  if (recipe->iterations > 0)
    effort.passes = recipe->iterations;
  if (is_small || index == recipe->top)
    effort.radius = MAX (level->pixels.width, level->pixels.height);
  return effort;
}
