/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/box-filter.h"

#include "ocl/track/object-tuning.h"

#include <math.h>

/* Sides stay between these many pixels, and change by no more than this share in a frame, whatever
 * the flow says. */
#define MIN_SIDE 1.0f
#define MAX_SIDE 65536.0f
#define MAX_GROWTH 0.2f

static gfloat
square (gfloat value)
{
  return value * value;
}

static gfloat
get_area (const OclBoxFilter *self)
{
  return self->x.size * self->y.size;
}

static gfloat
get_squared_speed (const OclBoxFilter *self)
{
  return square (self->x.velocity) + square (self->y.velocity);
}

gfloat
ocl_box_filter_get_size (const OclBoxFilter *self)
{
  return sqrtf (get_area (self));
}

gfloat
ocl_box_filter_get_uncertainty (const OclBoxFilter *self)
{
  return sqrtf (MAX (self->x.centre_variance, self->y.centre_variance) / get_area (self));
}

gboolean
ocl_box_filter_is_slow (const OclBoxFilter *self)
{
  return get_squared_speed (self) <= square (SLOW_SPEED) * get_area (self);
}

static OclAxisFilter
start_axis (gfloat low, gfloat high, gboolean is_cut, const OclBoxMeasurement *seen)
{
  return (OclAxisFilter){
    .centre = (low + high) / 2,
    .size = MAX (high - low, MIN_SIDE),
    .centre_variance = square (seen->noise * (high - low)),
    .velocity_variance = square (FIRST_SPEED) * ocl_bounds_get_area (seen->box),
    .size_variance = square (SIZE_NOISE * seen->noise),
    .is_cut = is_cut,
  };
}

void
ocl_box_filter_init (OclBoxFilter *self, const OclBoxMeasurement *seen)
{
  *self = (OclBoxFilter){
    .x = start_axis (seen->box.left, seen->box.right, seen->is_cut_x, seen),
    .y = start_axis (seen->box.top, seen->box.bottom, seen->is_cut_y, seen),
    .agility = 1,
    .flow_gain = 1,
  };
}

/* Flow */

/* How much the velocity's variance grows in @elapsed seconds. */
static gfloat
get_velocity_noise (const OclBoxFilter *self, gfloat elapsed)
{
  return elapsed *
      (square (ACCELERATION) * get_area (self) + square (TURNING) * get_squared_speed (self));
}

static gfloat
get_spread (const OclBoxFilter *self, gfloat elapsed)
{
  return MIN_SPREAD + SPREAD * ocl_box_filter_get_size (self) * elapsed;
}

void
ocl_box_filter_get_query (const OclBoxFilter *self, gfloat elapsed, OclBoxQuery *query)
{
  query->box = ocl_box_filter_get_box (self);
  query->expected = (OclPoint){ self->x.velocity * elapsed, self->y.velocity * elapsed };
  query->deviation =
      elapsed * sqrtf (self->x.velocity_variance + get_velocity_noise (self, elapsed));
  query->spread = get_spread (self, elapsed);
}

/* A frame's motion is the steady velocity plus a jitter, from the gait or from uneven timing. So
 * the box follows a measurement more closely than the velocity does. */
static void
measure_velocity (OclAxisFilter *axis, gfloat elapsed, gfloat velocity, gfloat jitter, gfloat noise)
{
  const gfloat total = axis->velocity_variance + jitter + noise;
  const gfloat surprise = velocity - axis->velocity, gain = axis->velocity_variance / total;

  axis->centre += elapsed * jitter / total * surprise;
  axis->velocity += gain * surprise;
  axis->covariance *= 1 - gain;
  axis->velocity_variance *= 1 - gain;
}

/* Returns FALSE if the flow is taken for that of something else. */
static gboolean
follow_flow (OclBoxFilter *self, gfloat elapsed, const OclBoxFlow *flow)
{
  if (flow->support < MIN_SUPPORT)
    return FALSE;

  const OclPoint velocity = { self->flow_gain * flow->motion.x / elapsed,
    self->flow_gain * flow->motion.y / elapsed };
  const gfloat change =
      square (velocity.x - self->x.velocity) + square (velocity.y - self->y.velocity);
  const gfloat jitter = square (JITTER) * get_squared_speed (self);
  const gfloat noise = square (FLOW_NOISE / flow->support) * get_area (self);
  const gboolean is_still =
      square (flow->motion.x) + square (flow->motion.y) < square (get_spread (self, elapsed));

  /* A post or a passer-by takes a box over bit by bit. Only if all of it changes at once has the
   * object itself stopped or swerved. */
  if ((is_still && !ocl_box_filter_is_slow (self)) ||
      change > square (FLOW_GATE) * (self->x.velocity_variance + jitter + noise)) {
    if (MIN (flow->support, self->support) < SWERVE_SUPPORT)
      return FALSE;
    self->has_faltered = TRUE;
    self->x.velocity_variance += SWERVE_VARIANCE * change;
    self->y.velocity_variance += SWERVE_VARIANCE * change;
  }
  measure_velocity (&self->x, elapsed, velocity.x, jitter, noise);
  measure_velocity (&self->y, elapsed, velocity.y, jitter, noise);

  /* Flow tends to fall short, and the box would slip off the object's back. It is never drawn
   * backwards, to what is left of an object that goes behind something. */
  if (!is_still) {
    const gfloat share = elapsed / (elapsed + CENTRING_TIME);
    const OclPoint pull = { share * flow->centroid.x * self->x.size,
      share * flow->centroid.y * self->y.size * UPRIGHT_CENTRING };
    const gfloat backwards = MIN (pull.x * velocity.x + pull.y * velocity.y, 0) /
        (square (velocity.x) + square (velocity.y));

    self->x.centre += pull.x - backwards * velocity.x;
    self->y.centre += pull.y - backwards * velocity.y;
    self->travel.x += flow->motion.x;
    self->travel.y += flow->motion.y;
  }
  self->is_still = is_still;
  return TRUE;
}

static void
advance_axis (OclAxisFilter *axis, gfloat elapsed, gfloat shift, gfloat growth)
{
  axis->centre += shift + axis->velocity * elapsed;
  axis->centre_variance += elapsed * (2 * axis->covariance + elapsed * axis->velocity_variance);
  axis->covariance += elapsed * axis->velocity_variance;
  axis->size *= 1 + CLAMP (growth, -MAX_GROWTH, MAX_GROWTH);
  axis->size = CLAMP (axis->size, MIN_SIDE, MAX_SIDE);
}

/* The camera's @shift counts as speed, since near things shift more than the background does. */
static void
add_drift (OclBoxFilter *self, gfloat elapsed, OclPoint shift)
{
  const gfloat travel =
      get_squared_speed (self) * elapsed + (square (shift.x) + square (shift.y)) / elapsed;
  const gfloat drift =
      self->agility * (square (DRIFT) * get_area (self) * elapsed + square (SLIP) * travel);
  const gfloat size_drift = self->agility *
      (square (SIZE_DRIFT) * elapsed + square (SIZE_SLIP) * travel / get_area (self));

  self->x.centre_variance += drift;
  self->y.centre_variance += drift * UPRIGHT_DRIFT;
  self->x.size_variance += size_drift;
  self->y.size_variance += size_drift * UPRIGHT_DRIFT;
}

void
ocl_box_filter_advance (
    OclBoxFilter *self, gfloat elapsed, const gfloat *camera, const OclBoxFlow *flow)
{
  const gfloat noise = get_velocity_noise (self, elapsed);
  OclPoint shift = { 0, 0 }, growth = { 0, 0 };

  self->x.velocity_variance += noise;
  self->y.velocity_variance += noise;
  self->is_still = FALSE;
  if (flow != NULL && follow_flow (self, elapsed, flow)) {
    self->support = flow->support;
    growth = flow->growth;
  } else {
    self->has_faltered |= self->support > 0;
    self->support = 0;
  }
  if (camera != NULL) {
    shift = ocl_camera_get_motion (camera, ocl_box_filter_get_centre (self));
    growth = (OclPoint){ growth.x + camera[0] - 1, growth.y + camera[4] - 1 };
  }
  advance_axis (&self->x, elapsed, shift.x, growth.x);
  advance_axis (&self->y, elapsed, shift.y, growth.y);
  add_drift (self, elapsed, shift);
}

void
ocl_box_filter_park (OclBoxFilter *self, OclBounds box)
{
  const OclBoxMeasurement guess = { .box = box, .noise = PARKED_NOISE };

  ocl_box_filter_init (self, &guess);
  self->x.velocity_variance = self->y.velocity_variance = square (SLOW_SPEED) * get_area (self);
}

/* Detections */

/* How one axis of a measurement differs from the filter's. */
typedef struct
{
  gfloat centre, size; /* the latter is near the logarithm of the ratio, and bounded */
  gfloat centre_prior, size_prior; /* the filter's variances */
  gfloat centre_variance, size_variance; /* those and the measurement's */
} Residual;

static Residual
get_residual (const OclAxisFilter *axis, gfloat low, gfloat high, gboolean is_cut,
    const OclBoxMeasurement *seen)
{
  const gfloat size = high - low;
  Residual residual = {
    .centre = (low + high) / 2 - axis->centre,
    .size = 2 * (size - axis->size) / (size + axis->size),
    .centre_prior = axis->centre_variance,
    .size_prior = axis->size_variance,
  };

  /* While an object crosses the edge of the frame, the part in view grows or shrinks. */
  if (is_cut || axis->is_cut) {
    residual.centre_prior += square ((size - axis->size) / 2);
    residual.size_prior += square (residual.size);
  }
  residual.centre_variance = residual.centre_prior + square (seen->noise * axis->size);
  residual.size_variance = residual.size_prior + square (SIZE_NOISE * seen->noise);
  return residual;
}

/* Returns the squared Mahalanobis distance. */
static gfloat
compare (const OclBoxFilter *self, const OclBoxMeasurement *seen, Residual *x, Residual *y)
{
  *x = get_residual (&self->x, seen->box.left, seen->box.right, seen->is_cut_x, seen);
  *y = get_residual (&self->y, seen->box.top, seen->box.bottom, seen->is_cut_y, seen);
  return square (x->centre) / x->centre_variance + square (y->centre) / y->centre_variance +
      square (x->size) / x->size_variance + square (y->size) / y->size_variance;
}

gfloat
ocl_box_filter_get_cost (const OclBoxFilter *self, const OclBoxMeasurement *seen)
{
  Residual x, y;
  const gfloat distance = compare (self, seen, &x, &y);
  const gfloat vagueness = sqrtf (x.centre_variance) * sqrtf (y.centre_variance) /
      (square (DETECTION_NOISE) * get_area (self));

  /* Student's t distribution in four dimensions, as both flow and detectors have outliers. */
  return (DEGREES_OF_FREEDOM + 4) / 2 * logf (1 + distance / DEGREES_OF_FREEDOM) + logf (vagueness);
}

OclBounds
ocl_box_filter_get_gate (const OclBoxFilter *self)
{
  const OclPoint sides = { self->x.size + 2 * DETECTION_GATE * sqrtf (self->x.centre_variance),
    self->y.size + 2 * DETECTION_GATE * sqrtf (self->y.centre_variance) };

  return ocl_bounds_include (OCL_NO_BOUNDS, ocl_box_filter_get_centre (self), sides);
}

static void
correct_axis (OclAxisFilter *axis, const Residual *residual, gboolean is_cut)
{
  const gfloat gain = residual->centre_prior / residual->centre_variance;
  const gfloat velocity_gain = axis->covariance / residual->centre_variance;
  const gfloat size_gain = residual->size_prior / residual->size_variance;

  axis->centre += gain * residual->centre;
  axis->centre_variance = residual->centre_prior * (1 - gain);
  axis->velocity += velocity_gain * residual->centre;
  axis->velocity_variance = MAX (axis->velocity_variance - velocity_gain * axis->covariance, 0);
  axis->covariance *= 1 - gain;
  axis->size *= (2 + size_gain * residual->size) / (2 - size_gain * residual->size);
  axis->size = CLAMP (axis->size, MIN_SIDE, MAX_SIDE);
  axis->size_variance = residual->size_prior * (1 - size_gain);
  axis->is_cut = is_cut;
}

/* An object that is found ahead of its box has moved farther than the flow said. */
static void
learn_flow_gain (OclBoxFilter *self, OclPoint error)
{
  const OclPoint travel = self->travel;

  self->flow_gain += FLOW_GAIN_RATE * (error.x * travel.x + error.y * travel.y) /
      (square (travel.x) + square (travel.y) + square (TELLING_TRAVEL) * get_area (self));
  self->flow_gain = CLAMP (self->flow_gain, 1, MAX_FLOW_GAIN);
  self->travel = (OclPoint){ 0, 0 };
}

void
ocl_box_filter_correct (OclBoxFilter *self, const OclBoxMeasurement *seen)
{
  Residual x, y;
  const gfloat surprise = compare (self, seen, &x, &y) / USUAL_DISTANCE;

  self->agility *= 1 + AGILITY_RATE * (MIN (surprise, 4) - 1);
  self->agility = CLAMP (self->agility, MIN_AGILITY, MAX_AGILITY);
  learn_flow_gain (self, (OclPoint){ x.centre, y.centre });
  self->has_faltered = FALSE;
  correct_axis (&self->x, &x, seen->is_cut_x);
  correct_axis (&self->y, &y, seen->is_cut_y);
}
