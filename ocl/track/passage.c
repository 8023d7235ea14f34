/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/passage.h"

#include <math.h>

/* In sizes of the object, which for a walker is about a metre. Someone who stands sways by less
 * than this, and so does the box around them. */
#define CLEARANCE 0.3f

/* A box that ends this far across has moved there, and not only trembled. */
#define FINAL_CLEARANCE 0.05f

static gboolean
change_sides (OclPassage *self, const OclPlace *place)
{
  self->side = self->actual_side;
  if (place->kind == OCL_PLACE_LINE && !self->is_between_ends)
    return FALSE;
  self->has_changed = TRUE;
  return TRUE;
}

gboolean
ocl_passage_update (OclPassage *self, const OclPlace *place, OclPoint from, OclPoint to,
    gfloat size, gboolean is_resting)
{
  const gfloat depth = ocl_place_get_depth (place, to);
  const gboolean is_clear = fabsf (depth) >= CLEARANCE * size;
  const gint8 side = depth > 0 ? 1 : -1;
  gboolean has_crossed = FALSE;

  if (self->side == 0) {
    /* Whoever is found just outside a zone has still to enter it. */
    *self = (OclPassage){ side, side, is_clear || (place->kind == OCL_PLACE_ZONE && side < 0) };
    return place->kind == OCL_PLACE_ZONE && side > 0;
  }
  if (side != self->actual_side && place->kind == OCL_PLACE_LINE)
    self->is_between_ends = (guint8) ocl_place_is_passed (place, from, to);
  self->actual_side = side;

  if (side != self->side && (is_clear || (self->is_clear && !is_resting && depth != 0))) {
    has_crossed = change_sides (self, place);
    /* Going around a line's end is no reason to doubt the next crossing. */
    self->is_clear = !has_crossed;
  }
  self->is_clear |= is_clear;
  return has_crossed;
}

gboolean
ocl_passage_finish (OclPassage *self, const OclPlace *line, OclPoint last, gfloat size)
{
  return !self->has_changed && self->actual_side != self->side &&
      fabsf (ocl_place_get_depth (line, last)) >= FINAL_CLEARANCE * size &&
      change_sides (self, line);
}
