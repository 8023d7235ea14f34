/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A field's overview as a grid of blocks on the current frame, which is all that the motion tracker
 * knows of the field. */
#pragma once

#include "ocl/image/affine-motion.h"
#include "ocl/image/field.h"

#define OCL_MOTION_GRID_MAX_BLOCKS OCL_FIELD_OVERVIEW_CELLS

/* Starts as zeros, and keeps its memory from one frame to the next. */
typedef struct
{
  gint width, height; /* of the frame */
  gint columns, rows;
  OclPoint corner; /* of the first block */
  OclPoint pitch; /* a block's width and height */
  OclPoint *vectors; /* how far each block's centre has come, row by row; always finite */
  gfloat *confidences;
  OclAffineMotion camera;
  gfloat energy; /* the sum of the vectors' squares, each times its confidence */
} OclMotionGrid;

/* Reads one cell of @field for each block, and multiplies all motion by @scale. */
void ocl_motion_grid_read (OclMotionGrid *self, const OclField *field, gfloat scale);
void ocl_motion_grid_clear (OclMotionGrid *self);

static inline OclPoint
ocl_motion_grid_get_position (const OclMotionGrid *self, gint column, gint row)
{
  return (OclPoint){ self->corner.x + ((gfloat) column + 0.5f) * self->pitch.x,
    self->corner.y + ((gfloat) row + 0.5f) * self->pitch.y };
}

/* The index of the block nearest to @position. */
static inline gint
ocl_motion_grid_find_block (const OclMotionGrid *self, OclPoint position)
{
  return ocl_field_clamp_index ((position.y - self->corner.y) / self->pitch.y, self->rows) *
      self->columns +
      ocl_field_clamp_index ((position.x - self->corner.x) / self->pitch.x, self->columns);
}

static inline gfloat
ocl_motion_grid_get_diagonal (const OclMotionGrid *self)
{
  return hypotf ((gfloat) self->width, (gfloat) self->height);
}
