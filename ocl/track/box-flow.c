/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A box holds its object, background and often parts of other things, so its vectors form clusters.
 * The object's is the one that is large, central and near the expected motion. */
#include "ocl/track/box-flow.h"

#include "ocl/track/object-tuning.h"

#include <math.h>

#define MIN_SIDE 4
#define MAX_SIDE 12
#define MAX_SAMPLES (MAX_SIDE * MAX_SIDE)

typedef struct
{
  guint count;
  gfloat full_weight; /* if every point were the object's */
  gfloat x[MAX_SAMPLES], y[MAX_SAMPLES]; /* from the box's centre, as shares of its sides */
  gfloat u[MAX_SAMPLES], v[MAX_SAMPLES];
  gfloat weight[MAX_SAMPLES];
  gsize cell[MAX_SAMPLES];
} Samples;

static gfloat
get_square (gfloat x, gfloat y)
{
  return x * x + y * y;
}

/* Finds the cells and asks for them, so that the waits for memory overlap. */
static void
place_samples (Samples *samples, const OclField *field, const OclBoxQuery *query, guint side)
{
  const OclBounds box = query->box;
  const OclPoint centre = ocl_bounds_get_centre (box);
  const OclPoint camera = ocl_camera_get_motion (field->camera, centre);
  const OclPoint shift = field->on_reference
      ? (OclPoint){ 0, 0 }
      : (OclPoint){ camera.x + query->expected.x, camera.y + query->expected.y };
  const gfloat pitch = 1 / (gfloat) side, start = (pitch - 1) / 2;
  gfloat full_weight = 0;
  guint count = 0;

  for (guint row = 0; row < side; row++) {
    for (guint column = 0; column < side; column++) {
      const gfloat across = start + (gfloat) column * pitch, down = start + (gfloat) row * pitch;
      const gfloat x = across * FLOW_WIDTH, y = down * FLOW_HEIGHT - FLOW_RAISE;
      const OclPoint point = { centre.x + x * (box.right - box.left),
        centre.y + y * (box.bottom - box.top) };
      const OclPoint place = { point.x + shift.x, point.y + shift.y };
      const gfloat weight = (1 - FLOW_TAPER * across * across) * (1 - FLOW_TAPER * down * down);

      full_weight += weight;
      if (place.x < 0 || place.y < 0 || place.x >= (gfloat) field->width ||
          place.y >= (gfloat) field->height || ocl_occluders_cover (&query->occluders, point))
        continue;

      const gsize cell = ocl_field_get_cell (field, place.x, place.y);
      const OclPoint background = ocl_camera_get_motion (field->camera, point);

      __builtin_prefetch (&field->vectors[2 * cell]);
      if (field->confidence != NULL)
        __builtin_prefetch (&field->confidence[cell]);
      samples->cell[count] = cell;
      samples->x[count] = x;
      samples->y[count] = y;
      samples->u[count] = -background.x;
      samples->v[count] = -background.y;
      samples->weight[count++] = weight;
    }
  }
  samples->count = count;
  samples->full_weight = full_weight;
}

static void
read_samples (Samples *samples, const OclField *field, const OclBoxQuery *query)
{
  const gfloat limit = get_square ((gfloat) field->width, (gfloat) field->height);

  for (guint i = 0; i < samples->count; i++) {
    const gsize cell = samples->cell[i];
    const gfloat u = samples->u[i] + field->vectors[2 * cell];
    const gfloat v = samples->v[i] + field->vectors[2 * cell + 1];
    gfloat weight = samples->weight[i];

    /* Flow that loses a small, fast thing says that it stands, with little confidence. */
    if (field->confidence != NULL && get_square (u, v) < query->spread * query->spread)
      weight *= field->confidence[cell] > 1 ? 1 : field->confidence[cell];

    /* Written so that NaN is left out. */
    const gboolean is_valid = weight > 0 && get_square (u, v) < limit;

    samples->u[i] = is_valid ? u : 0;
    samples->v[i] = is_valid ? v : 0;
    samples->weight[i] = is_valid ? weight : 0;
  }
}

/* A cluster reaches farther the faster it moves, so that it takes in swinging limbs. */
static gfloat
get_inverse_reach (const OclBoxQuery *query, OclPoint motion)
{
  return 1 /
      (query->spread * query->spread +
          CLUSTER_REACH * CLUSTER_REACH * get_square (motion.x, motion.y));
}

static gfloat
get_membership (const Samples *samples, guint i, OclPoint motion, gfloat inverse_reach)
{
  gfloat nearness =
      1 - get_square (samples->u[i] - motion.x, samples->v[i] - motion.y) * inverse_reach;

  return samples->weight[i] * (nearness + fabsf (nearness)) / 2;
}

/* One step of mean shift. Returns the cluster's weight. */
static gfloat
shift_to_mean (const Samples *samples, const OclBoxQuery *query, OclPoint *motion)
{
  const gfloat inverse_reach = get_inverse_reach (query, *motion);
  gfloat total = 0, u = 0, v = 0;

  for (guint i = 0; i < samples->count; i++) {
    gfloat weight = get_membership (samples, i, *motion, inverse_reach);

    total += weight;
    u += weight * samples->u[i];
    v += weight * samples->v[i];
  }
  if (total > 0)
    *motion = (OclPoint){ u / total, v / total };
  return total;
}

static OclPoint
choose_cluster (const Samples *samples, const OclBoxQuery *query, guint side)
{
  const gfloat variance = get_square (query->deviation, query->spread);
  OclPoint best = query->expected;
  gfloat best_merit = 0;

  /* The seeds are the expected motion and a diagonal of the lattice, or more of a large one. */
  for (guint i = 0; i <= samples->count; i += side > 8 ? side / 2 + 1 : side + 1) {
    OclPoint motion = i == 0 ? query->expected : (OclPoint){ samples->u[i - 1], samples->v[i - 1] };
    gfloat merit = shift_to_mean (samples, query, &motion);

    merit /= 1 + get_square (motion.x - query->expected.x, motion.y - query->expected.y) / variance;
    if (get_square (motion.x, motion.y) < query->spread * query->spread)
      merit *= BACKGROUND_WEIGHT;
    if (merit > best_merit) {
      best_merit = merit;
      best = motion;
    }
  }
  return best;
}

typedef struct
{
  gfloat p, m, pp, pm, mm; /* weighted sums of positions and motions along one axis */
} Moments;

static void
add_moments (Moments *sums, gfloat weight, gfloat position, gfloat motion)
{
  sums->p += weight * position;
  sums->m += weight * motion;
  sums->pp += weight * position * position;
  sums->pm += weight * position * motion;
  sums->mm += weight * motion * motion;
}

/* The slope of motion over position, in pixels per side. It counts as far as it explains the
 * motions, which it does for a car that comes nearer and not for a swinging arm. */
static gfloat
get_slope (const Moments *sums, gfloat total)
{
  const gfloat pp = sums->pp - sums->p * sums->p / total;
  const gfloat pm = sums->pm - sums->p * sums->m / total;
  const gfloat mm = sums->mm - sums->m * sums->m / total;

  if (pp < MIN_GROWTH_SPAN * total || mm <= 0)
    return 0;
  return pm / pp * MIN (pm * pm / (pp * mm), 1);
}

static OclBoxFlow
measure (const Samples *samples, const OclBoxQuery *query, guint side)
{
  const OclPoint motion = choose_cluster (samples, query, side);
  const gfloat inverse_reach = get_inverse_reach (query, motion);
  Moments across = { 0 }, down = { 0 };
  gfloat total = 0;

  for (guint i = 0; i < samples->count; i++) {
    gfloat weight = get_membership (samples, i, motion, inverse_reach);

    total += weight;
    add_moments (&across, weight, samples->x[i], samples->u[i] - motion.x);
    add_moments (&down, weight, samples->y[i], samples->v[i] - motion.y);
  }
  if (total <= 0)
    return (OclBoxFlow){ 0 };

  const OclPoint slope = { get_slope (&across, total), get_slope (&down, total) };

  return (OclBoxFlow){
    .motion = { motion.x + (across.m - slope.x * across.p) / total,
        motion.y + (down.m - slope.y * down.p) / total },
    .growth = { slope.x / (query->box.right - query->box.left),
        slope.y / (query->box.bottom - query->box.top) },
    .centroid = { across.p / total, down.p / total + FLOW_RAISE },
    .support = total / samples->full_weight,
  };
}

void
ocl_box_flow_measure (
    const OclField *field, const OclBoxQuery *queries, OclBoxFlow *flows, guint n_boxes)
{
  const guint affordable = (guint) sqrtf (SAMPLES_PER_FRAME / (gfloat) MAX (n_boxes, 1));
  const guint side = CLAMP (affordable, MIN_SIDE, MAX_SIDE);
  Samples samples[2];

  /* One box's cells are on their way while the box before it is worked on. */
  for (guint i = 0; i <= n_boxes; i++) {
    if (i < n_boxes)
      place_samples (&samples[i % 2], field, &queries[i], side);
    if (i > 0) {
      read_samples (&samples[(i - 1) % 2], field, &queries[i - 1]);
      flows[i - 1] = measure (&samples[(i - 1) % 2], &queries[i - 1], side);
    }
  }
}
