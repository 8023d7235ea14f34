/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Points and rectangles in a frame, with x to the right and y down. */
#pragma once

#include <glib.h>

typedef struct
{
  gfloat x, y;
} OclPoint;

/* Whole pixels. */
typedef struct
{
  gint x, y, width, height;
} OclRect;

/* A rectangle by its edges, which may lie between pixels. */
typedef struct
{
  gfloat left, top, right, bottom;
} OclBounds;

static inline OclBounds
ocl_bounds_from_rect (OclRect rect)
{
  return (OclBounds){ (gfloat) rect.x, (gfloat) rect.y, (gfloat) (rect.x + rect.width),
    (gfloat) (rect.y + rect.height) };
}

static inline gfloat
ocl_bounds_get_area (OclBounds bounds)
{
  return MAX (bounds.right - bounds.left, 0) * MAX (bounds.bottom - bounds.top, 0);
}

static inline OclBounds
ocl_bounds_intersect (OclBounds first, OclBounds second)
{
  return (OclBounds){ MAX (first.left, second.left), MAX (first.top, second.top),
    MIN (first.right, second.right), MIN (first.bottom, second.bottom) };
}

/* The smallest bounds that hold both. */
static inline OclBounds
ocl_bounds_unite (OclBounds first, OclBounds second)
{
  return (OclBounds){ MIN (first.left, second.left), MIN (first.top, second.top),
    MAX (first.right, second.right), MAX (first.bottom, second.bottom) };
}

/* Intersection over union; 0 where they do not meet. */
static inline gfloat
ocl_bounds_get_iou (OclBounds first, OclBounds second)
{
  gfloat common = ocl_bounds_get_area (ocl_bounds_intersect (first, second));

  return common / MAX (ocl_bounds_get_area (first) + ocl_bounds_get_area (second) - common, 1);
}

/* What to start from with ocl_bounds_include(). */
#define OCL_NO_BOUNDS ((OclBounds){ G_MAXFLOAT, G_MAXFLOAT, -G_MAXFLOAT, -G_MAXFLOAT })

/* Grows @bounds to hold the cell of size @pitch around @position. */
static inline OclBounds
ocl_bounds_include (OclBounds bounds, OclPoint position, OclPoint pitch)
{
  return (OclBounds){ MIN (bounds.left, position.x - pitch.x / 2),
    MIN (bounds.top, position.y - pitch.y / 2), MAX (bounds.right, position.x + pitch.x / 2),
    MAX (bounds.bottom, position.y + pitch.y / 2) };
}

static inline OclBounds
ocl_bounds_move (OclBounds bounds, gfloat x, gfloat y)
{
  return (OclBounds){ bounds.left + x, bounds.top + y, bounds.right + x, bounds.bottom + y };
}

static inline OclPoint
ocl_bounds_get_centre (OclBounds bounds)
{
  return (OclPoint){ (bounds.left + bounds.right) / 2, (bounds.top + bounds.bottom) / 2 };
}
