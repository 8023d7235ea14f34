/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Named zones and lines in a frame: reading them from text, and where a point lies. */
#pragma once

#include "ocl/base/geometry.h"

#define OCL_MAX_PLACES 256
#define OCL_MAX_PLACE_POINTS 1000

typedef enum
{
  OCL_PLACE_ZONE,
  OCL_PLACE_LINE,
  OCL_N_PLACE_KINDS,
} OclPlaceKind;

typedef struct
{
  OclPlaceKind kind;
  const gchar *name; /* interned */
  GArray *points; /* OclPoint, in pixels */
} OclPlace;

/* Reads @text, such as "door:10,10 200,10 50%,100%;drive:...", for a frame of @width x @height, and
 * returns its OclPlaces. NULL or blank text has none. With a size of 0 it only checks as much as
 * does not depend on the size. An error quotes the text and marks the place. */
GArray *ocl_places_parse (
    OclPlaceKind kind, const gchar *text, gint width, gint height, GError **error);

/* How far @point is from the edge of a zone, positive inside; or from the straight line through a
 * line's points, positive on its right. */
gfloat ocl_place_get_depth (const OclPlace *place, OclPoint point);

/* For a step from one side of @line to the other, whether it passes between the line's ends. */
gboolean ocl_place_is_passed (const OclPlace *line, OclPoint from, OclPoint to);

OclBounds ocl_place_get_bounds (const OclPlace *place);
