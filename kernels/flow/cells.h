/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Consecutive cells, one per lane, as the matching kernels see them: their patches, and where those
 * may go. */
#ifndef OCL_KERNELS_FLOW_CELLS_H
#define OCL_KERNELS_FLOW_CELLS_H

#include "kernels/flow/candidate.h"
#include "kernels/flow/patch.h"
#include "kernels/flow/tuning.h"

typedef struct
{
  ints x; /* lanes past the row's end repeat its last cell */
  ints exists;
  ints patch; /* the index of its first feature; a patch is moved to lie inside the picture */
  ints low_u, high_u; /* the vectors allowed */
  int low_v, high_v;
  int y, direction;
  global const ushort *own, *other; /* the pictures' features */
  int holds_patches;
#ifdef HOLDS_PATCH
  HeldPatch held;
#endif
} Cells;

/* @row counts through both directions. */
INLINE Cells
cells_at (const OclFlowLevel *level, global const ushort *source, global const ushort *target,
    int x, int row)
{
  int last_left = max (level->pixels.width - level->patch, 0);
  int last_top = max (level->pixels.height - level->patch, 0);
  int inset = (OCL_FLOW_CELL - level->patch) / 2;
  Cells cell;

  cell.direction = row >= level->cells.height ? 1 : 0;
  cell.exists = count_from (x) < level->cells.width;
  cell.x = limit_ints (count_from (x), 0, level->cells.width - 1);
  cell.y = row - cell.direction * level->cells.height;

  ints left = limit_ints (cell.x * OCL_FLOW_CELL + inset, 0, last_left);
  int top = min (max (cell.y * OCL_FLOW_CELL + inset, 0), last_top);
  cell.patch = feature_index (level->features, 0, top) + left;
  cell.low_u = -OVERHANG - left;
  cell.high_u = last_left + OVERHANG - left;
  cell.low_v = -OVERHANG - top;
  cell.high_v = last_top + OVERHANG - top;
  cell.own = cell.direction ? target : source;
  cell.other = cell.direction ? source : target;
  cell.holds_patches = 0;
  return cell;
}

/* Speeds up cells_cost(), where it will be called many times. */
INLINE void
cells_hold_patches (const OclFlowLevel *level, Cells *cell)
{
#ifdef HOLDS_PATCH
  cell->holds_patches = level->patch == STRIP;
  hold_patch (&cell->held, cell->own, cell->patch, level->features.plane.pitch);
#endif
}

/* Where the nearest row that exists starts, in one direction of a plane of cells. */
INLINE int
cells_row (OclPlane cells, int channels, int direction, int y)
{
  return plane_row (cells, channels, direction * cells.height + min (max (y, 0), cells.height - 1));
}

/* The nearest vectors allowed. */
INLINE ints
cells_limit (const Cells *cell, ints u, ints v)
{
  return pack_vector (
      limit_ints (u, cell->low_u, cell->high_u), limit_ints (v, cell->low_v, cell->high_v));
}

/* The patches that vectors lead to. They may be one pixel beyond those allowed. */
INLINE ints
cells_find_patch (const OclFlowLevel *level, const Cells *cell, ints u, ints v)
{
  return cell->patch + v * level->features.plane.pitch + u;
}

/* Against the patches at @indices in the other picture. A sum may stop once it reaches @enough. */
INLINE ints
cells_cost (const OclFlowLevel *level, const Cells *cell, ints indices, ints wanted, ints enough)
{
  int pitch = level->features.plane.pitch;

#ifdef HOLDS_PATCH
  if (cell->holds_patches)
    return held_patch_costs (&cell->held, cell->other, indices, pitch, wanted, enough);
#endif
  return patch_costs (cell->own, cell->patch, cell->other, indices, pitch, level->patch, wanted);
}

#endif
