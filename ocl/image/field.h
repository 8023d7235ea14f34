/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A grid of motion vectors in host memory, as drawing and region finding read it. */
#pragma once

#include "ocl/base/geometry.h"

/* Nothing here is owned. A vector stands for its cell's centre, and may be NaN. */
typedef struct
{
  gint width, height; /* of the frame */
  gint grid_width, grid_height;
  gfloat grid_x, grid_y; /* the grid's top left corner in the frame */
  gfloat cell_width, cell_height;
  const gfloat *vectors; /* x, y per cell, row by row */
  const gfloat *confidence; /* 0...1 per cell; NULL if all are trusted */
  gfloat camera[6]; /* a 2x3 affine map from reference to current pixels */
  gboolean on_reference; /* the grid lies on the reference, and not on the current frame */
  gboolean is_smooth; /* motion, and not correspondence */
} OclField;

/* A field's overview is all that finding and following things needs: every few of its cells as they
 * are, since a mean would mix a thing's motion with its background's. It has at most this many. */
#define OCL_FIELD_OVERVIEW_CELLS 28000

/* The overview's cells along a side of @count. The first is the middle one of its block. */
static inline gint
ocl_field_count_overview_cells (gint count, gint step)
{
  return MAX (count / step, 1);
}

static inline gint
ocl_field_get_overview_step (gint grid_width, gint grid_height)
{
  gint step = 1;

  while ((gint64) ocl_field_count_overview_cells (grid_width, step) *
          ocl_field_count_overview_cells (grid_height, step) >
      OCL_FIELD_OVERVIEW_CELLS)
    step++;
  return step;
}

/* Changes the grid of @field into that of its overview, and leaves the payloads to the caller. */
static inline void
ocl_field_use_overview_grid (OclField *field)
{
  const gint step = ocl_field_get_overview_step (field->grid_width, field->grid_height);
  const gint left = MIN (step / 2, field->grid_width - 1);
  const gint top = MIN (step / 2, field->grid_height - 1);

  field->grid_x += field->cell_width * (gfloat) (2 * left + 1 - step) / 2;
  field->grid_y += field->cell_height * (gfloat) (2 * top + 1 - step) / 2;
  field->cell_width *= (gfloat) step;
  field->cell_height *= (gfloat) step;
  field->grid_width = ocl_field_count_overview_cells (field->grid_width, step);
  field->grid_height = ocl_field_count_overview_cells (field->grid_height, step);
}

/* Written so that NaN gives 0. */
static inline gint
ocl_field_clamp_index (gfloat index, gint count)
{
  return index >= (gfloat) count ? count - 1 : index > 0 ? (gint) index : 0;
}

/* The cell nearest to a position that counts from the frame's corner. */
static inline gsize
ocl_field_get_cell (const OclField *field, gfloat x, gfloat y)
{
  gint column = ocl_field_clamp_index ((x - field->grid_x) / field->cell_width, field->grid_width);
  gint row = ocl_field_clamp_index ((y - field->grid_y) / field->cell_height, field->grid_height);
  return (gsize) row * field->grid_width + column;
}

/* How far the background at @position of the reference frame moves under @camera. */
static inline OclPoint
ocl_camera_get_motion (const gfloat camera[6], OclPoint position)
{
  return (OclPoint){ (camera[0] - 1) * position.x + camera[1] * position.y + camera[2],
    camera[3] * position.x + (camera[4] - 1) * position.y + camera[5] };
}
