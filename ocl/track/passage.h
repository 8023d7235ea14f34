/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* On which side of a line, or of a zone's edge, one object counts as being.
 *
 * An object that comes from afar changes sides as soon as it is across. To change back it must get
 * well clear on either side, so hovering counts once. */
#pragma once

#include "ocl/track/places.h"

/* All zero for an object that has not been seen yet; it then starts outside a zone. */
typedef struct
{
  gint8 side; /* 1 inside or on the right, -1 outside or on the left */
  gint8 actual_side;
  guint8 is_clear; /* it has been well clear of the edge since it changed sides */
  guint8 is_between_ends; /* where it last went over a line */
  guint8 has_changed;
} OclPassage;

/* Takes the step @from, @to of an object whose box has the area of a square of side @size. Returns
 * whether it has thereby crossed the line or the zone's edge. A resting object must get well clear
 * in any case. */
gboolean ocl_passage_update (OclPassage *self, const OclPlace *place, OclPoint from, OclPoint to,
    gfloat size, gboolean is_resting);

/* For an object that has gone from @last: whether it crossed @line but never got clear of it, as
 * at the frame's edge. */
gboolean ocl_passage_finish (OclPassage *self, const OclPlace *line, OclPoint last, gfloat size);
