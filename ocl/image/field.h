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
