/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reduces a field to one motion for each box. Object tracking reads vectors only through this. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/image/field.h"

#define OCL_MAX_OCCLUDERS 3

/* The boxes in front of an object, whose pixels are not its own. */
typedef struct
{
  OclBounds boxes[OCL_MAX_OCCLUDERS];
  guint count;
} OclOccluders;

/* Boxes lie on the reference frame. Motions are pixels per frame, against the background. */
typedef struct
{
  OclBounds box;
  OclOccluders occluders;
  OclPoint expected; /* the object's motion */
  gfloat deviation; /* how far from that it may well be */
  gfloat spread; /* how much the motions of its parts may differ */
} OclBoxQuery;

typedef struct
{
  OclPoint motion;
  OclPoint growth; /* of the width and height, as a share of them, beyond the camera's zoom */
  OclPoint centroid; /* of what moves so, from the box's centre, as shares of its sides */
  gfloat support; /* the share of the box that moves so, in 0...1; with 0 the rest means nothing */
} OclBoxFlow;

/* Answers each query. With many boxes, each is sampled at fewer points. */
void ocl_box_flow_measure (
    const OclField *field, const OclBoxQuery *queries, OclBoxFlow *flows, guint n_boxes);

static inline gboolean
ocl_occluders_cover (const OclOccluders *occluders, OclPoint point)
{
  for (guint i = 0; i < occluders->count; i++) {
    const OclBounds *box = &occluders->boxes[i];

    if (point.x > box->left && point.x < box->right && point.y > box->top && point.y < box->bottom)
      return TRUE;
  }
  return FALSE;
}
