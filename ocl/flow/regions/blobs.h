/* Finds the parts of one field that move against the background and together. */
#pragma once

#include "ocl/image/draw/picture.h"
#include "ocl/image/field.h"

/* Edges in frame pixels. */
typedef struct
{
  gfloat left, top, right, bottom;
} OclBounds;

typedef struct
{
  gfloat min_speed; /* pixels per frame against the background */

  const OclBox *ignored; /* areas of the frame */
  guint n_ignored;
} OclBlobParams;

/* A moving point of the current frame. */
typedef struct
{
  OclPoint position;
  OclPoint motion; /* against the background */
  gfloat confidence;
} OclMover;

typedef struct
{
  guint first, count; /* its movers */
  OclBounds bounds;
  OclPoint motion; /* their mean */
} OclBlob;

/* Starts as zeros, and keeps its memory from one frame to the next. */
typedef struct
{
  OclPoint pitch; /* the width and height that a mover stands for */
  OclMover *movers; /* blob by blob */
  OclBlob *blobs;
  guint n_movers, n_blobs;

  gfloat background[6]; /* its motion, as an affine map of a position */
  OclPoint *lattice; /* the motion at each point, with a border; zeros where there is none */
  gfloat *confidences; /* of those motions */
  guint *queue; /* the lattice point of each mover */
} OclBlobs;

void ocl_blobs_find (OclBlobs *self, const OclField *field, const OclBlobParams *params);
void ocl_blobs_clear (OclBlobs *self);

/* On a plain background, flow spreads far around a small thing, with little confidence. If @blob is
 * mostly such a spread, this leaves it only its confident movers and returns TRUE. */
gboolean ocl_blobs_strip_spread (OclBlobs *self, OclBlob *blob);

/* Whether one thing could have both motions, as a walker's body and limbs do. */
gboolean ocl_motions_agree (OclPoint first, OclPoint second);

/* How far the background moved that is now at @position. */
OclPoint ocl_blobs_get_camera_motion (const OclBlobs *self, OclPoint position);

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
