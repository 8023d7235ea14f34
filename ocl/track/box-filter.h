/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Kalman filter for a box. Flow measures its velocity, and detections its place and size. With no
 * flow it is a constant-velocity model. Units are pixels and seconds. */
#pragma once

#include "ocl/track/box-flow.h"

typedef struct
{
  gfloat centre, size;
  gfloat velocity; /* against the background */
  gfloat centre_variance, covariance, velocity_variance;
  gfloat size_variance; /* of the size's logarithm */
  gboolean is_cut; /* the edge of the frame cut the last measurement */
} OclAxisFilter;

typedef struct
{
  OclAxisFilter x, y;
  gfloat agility; /* a factor on its drift, learnt from how far detections were from it */
  gfloat support; /* of the flow that moved it last; 0 if none did */
  gboolean is_still; /* that flow was the background's */
  gfloat flow_gain; /* flow falls short on small things; a factor that detections teach */
  OclPoint travel; /* by flow, since the last measurement */
  gboolean has_faltered; /* since the last measurement, the flow has swerved or lost the box */
} OclBoxFilter;

/* A box that a detector gave. */
typedef struct
{
  OclBounds box;
  gfloat noise; /* the deviation of its centre, as a share of its sides */
  gboolean is_cut_x, is_cut_y; /* by the edge of the frame */
} OclBoxMeasurement;

void ocl_box_filter_init (OclBoxFilter *self, const OclBoxMeasurement *seen);

/* What to ask of the flow over the next @elapsed seconds; the occluders are left alone. */
void ocl_box_filter_get_query (const OclBoxFilter *self, gfloat elapsed, OclBoxQuery *query);

/* Moves on by @elapsed seconds, which are more than 0. @camera and @flow may be NULL. */
void ocl_box_filter_advance (
    OclBoxFilter *self, gfloat elapsed, const gfloat *camera, const OclBoxFlow *flow);

/* Puts the box at rest at @box. */
void ocl_box_filter_park (OclBoxFilter *self, OclBounds box);

/* The negative logarithm of the measurement's likelihood; about 0 for a perfect match with a box
 * that is known well. */
gfloat ocl_box_filter_get_cost (const OclBoxFilter *self, const OclBoxMeasurement *seen);

/* The area that holds the centre of any measurement that is likely enough. */
OclBounds ocl_box_filter_get_gate (const OclBoxFilter *self);

void ocl_box_filter_correct (OclBoxFilter *self, const OclBoxMeasurement *seen);

/* The deviation of the centre, as a share of the box's size. */
gfloat ocl_box_filter_get_uncertainty (const OclBoxFilter *self);

/* The side of a square of the box's area. */
gfloat ocl_box_filter_get_size (const OclBoxFilter *self);

/* Whether it moves so slowly against the background that it may be about to stand. */
gboolean ocl_box_filter_is_slow (const OclBoxFilter *self);

static inline OclPoint
ocl_box_filter_get_centre (const OclBoxFilter *self)
{
  return (OclPoint){ self->x.centre, self->y.centre };
}

static inline OclBounds
ocl_box_filter_get_box (const OclBoxFilter *self)
{
  return (OclBounds){ self->x.centre - self->x.size / 2, self->y.centre - self->y.size / 2,
    self->x.centre + self->x.size / 2, self->y.centre + self->y.size / 2 };
}
