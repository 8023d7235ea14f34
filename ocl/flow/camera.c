/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random sampling finds the largest group of points that one map explains, and reweighted least
 * squares polishes that map. */
#include "ocl/flow/camera.h"

#include <math.h>

/* With half of the points astray, 40 triples all fail once in 200 frames, and the single points
 * tried beside them still find a pan. */
#define TRIPLES 40
#define SINGLES 12
/* Guesses are drawn from, and scored on, this many points. One that so much of them agree with
 * cannot be beaten by another motion. */
#define JURY 96
#define CLEAR_MAJORITY 0.7f
#define POLISH_ROUNDS 4
/* The miss in pixels beyond which a point moves by itself: at rest, and more per pixel of motion,
 * as parallax and blur grow with it. */
#define TOLERANCE 0.75f
#define TOLERANCE_PER_PIXEL 0.05f
/* Polishing narrows it to this, plus a few times the typical miss of the points that agree. */
#define LEAST_TOLERANCE 0.2f
#define TOLERANCE_PER_SCATTER 2.5f
/* In squared pixels. Keeps the slopes at zero where the points lie on a line or, for a single
 * one, where rounding is all the variance there is. */
#define RIDGE 4.0
/* The standard deviation, as a share of the side, of points that cover half of it. */
#define LEAST_SPREAD 0.14

/* A match of a codec's faint texture is at least this confident. It gets a small vote, so that a
 * blank wall outweighs a small thing and a foggy scene has a camera. */
#define FAINT_CONFIDENCE 0.35f
#define FAINT_WEIGHT 0.04f

/* The motion at (x, y), counted from the centre, is (u + ux * x + uy * y, v + vx * x + vy * y). */
typedef struct
{
  gfloat ux, uy, u, vx, vy, v;
} Motion;

/* Weighted sums over points, for least squares. */
typedef struct
{
  gdouble one, x, y, xx, xy, yy, u, ux, uy, v, vx, vy;
  gdouble squared_miss;
} Moments;

/* Beside a GPU this fit is most of a frame's work on the host, so points go by fours. */
#define LANES 4
typedef gfloat Lanes __attribute__ ((vector_size (LANES * sizeof (gfloat))));
typedef gint32 Mask __attribute__ ((vector_size (sizeof (Lanes))));

typedef struct
{
  Lanes x, y, u, v, weight;
} Pack;

/* The unused lanes of the last pack have no weight. */
typedef struct
{
  guint count;
  Pack packs[OCL_CAMERA_MAX_POINTS / LANES];
} Voters;

static void
add_voter (Voters *voters, gfloat x, gfloat y, gfloat u, gfloat v, gfloat weight)
{
  Pack *pack = &voters->packs[voters->count / LANES];
  const guint lane = voters->count++ % LANES;

  if (lane == 0)
    *pack = (Pack){ 0 };
  pack->x[lane] = x;
  pack->y[lane] = y;
  pack->u[lane] = u;
  pack->v[lane] = v;
  pack->weight[lane] = weight;
}

static void
copy_voter (Voters *to, const Voters *from, guint index)
{
  const Pack *pack = &from->packs[index / LANES];
  const guint lane = index % LANES;

  add_voter (to, pack->x[lane], pack->y[lane], pack->u[lane], pack->v[lane], 1);
}

static inline gfloat
sum_lanes (Lanes values)
{
  return (values[0] + values[1]) + (values[2] + values[3]);
}

/* Each weight is multiplied by Tukey's biweight of its miss. With @per_squared_miss 0, all agree.
 */
static Moments
sum_agreeing (const Voters *voters, const Motion *motion, gfloat per_squared_miss)
{
  Lanes one = { 0 }, x = one, y = one, xx = one, xy = one, yy = one, squared_miss = one;
  Lanes u = one, ux = one, uy = one, v = one, vx = one, vy = one;

  for (guint i = 0; i * LANES < voters->count; i++) {
    const Pack *pack = &voters->packs[i];
    const Lanes miss_u = motion->u + motion->ux * pack->x + motion->uy * pack->y - pack->u;
    const Lanes miss_v = motion->v + motion->vx * pack->x + motion->vy * pack->y - pack->v;
    const Lanes miss = miss_u * miss_u + miss_v * miss_v, share = 1 - miss * per_squared_miss;
    const Lanes weight = (Lanes) ((Mask) (pack->weight * share * share) & (share > 0));
    const Lanes weighted_x = weight * pack->x, weighted_y = weight * pack->y;

    one += weight;
    x += weighted_x;
    y += weighted_y;
    xx += weighted_x * pack->x;
    xy += weighted_x * pack->y;
    yy += weighted_y * pack->y;
    u += weight * pack->u;
    ux += weighted_x * pack->u;
    uy += weighted_y * pack->u;
    v += weight * pack->v;
    vx += weighted_x * pack->v;
    vy += weighted_y * pack->v;
    squared_miss += weight * miss;
  }
  return (Moments){ sum_lanes (one), sum_lanes (x), sum_lanes (y), sum_lanes (xx), sum_lanes (xy),
    sum_lanes (yy), sum_lanes (u), sum_lanes (ux), sum_lanes (uy), sum_lanes (v), sum_lanes (vx),
    sum_lanes (vy), sum_lanes (squared_miss) };
}

static Moments
sum_all (const Voters *voters)
{
  return sum_agreeing (voters, &(Motion){ 0 }, 0);
}

static gdouble
get_variance (const Moments *sums, gdouble sum, gdouble squares)
{
  return (squares - sum * sum / sums->one) / sums->one;
}

static Motion
solve (const Moments *sums)
{
  gdouble share = 1 / sums->one;
  gdouble x = sums->x * share, y = sums->y * share, u = sums->u * share, v = sums->v * share;
  gdouble xx = sums->xx * share - x * x + RIDGE, yy = sums->yy * share - y * y + RIDGE;
  gdouble xy = sums->xy * share - x * y, scale = 1 / (xx * yy - xy * xy);
  gdouble ux = sums->ux * share - u * x, uy = sums->uy * share - u * y;
  gdouble vx = sums->vx * share - v * x, vy = sums->vy * share - v * y;
  gdouble u_per_x = (yy * ux - xy * uy) * scale, u_per_y = (xx * uy - xy * ux) * scale;
  gdouble v_per_x = (yy * vx - xy * vy) * scale, v_per_y = (xx * vy - xy * vx) * scale;

  return (Motion){ (gfloat) u_per_x, (gfloat) u_per_y, (gfloat) (u - u_per_x * x - u_per_y * y),
    (gfloat) v_per_x, (gfloat) v_per_y, (gfloat) (v - v_per_x * x - v_per_y * y) };
}

/* Picks one voter from each equal part of their weights, which add up to @total. The place in the
 * part varies, or the same columns of the lattice would be picked in every row. */
static void
choose_jury (Voters *jury, const Voters *voters, gfloat total)
{
  gfloat seats = 0;

  jury->count = 0;
  for (guint i = 0; i < voters->count; i++) {
    seats += voters->packs[i / LANES].weight[i % LANES] * (JURY / total);
    while (
        jury->count < JURY && (gfloat) jury->count + (gfloat) (jury->count * 8 % 13) / 13 < seats)
      copy_voter (jury, voters, i);
  }
}

/* The weight of a group, times the side of the area that it spans: the background lies all around,
 * while a thing is in one place. */
static gdouble
get_score (const Moments *group)
{
  if (!(group->one > 0))
    return 0;

  const gdouble across = get_variance (group, group->x, group->xx);
  const gdouble down = get_variance (group, group->y, group->yy);
  return group->one * sqrt (sqrt (MAX (across, 1) * MAX (down, 1)));
}

static Motion
find_consensus (const Voters *jury, gfloat per_squared_miss)
{
  guint32 state = 1;
  Motion best = { 0 };
  gdouble best_score = 0;
  Voters drawn;

  for (guint guess = 0; guess < SINGLES + TRIPLES; guess++) {
    for (drawn.count = 0; drawn.count < (guess < SINGLES ? 1 : 3);) {
      state = state * 1664525u + 1013904223u;
      copy_voter (&drawn, jury, (guint) ((guint64) state * jury->count >> 32));
    }

    const Moments sample = sum_all (&drawn);
    const Motion motion = solve (&sample);
    const Moments group = sum_agreeing (jury, &motion, per_squared_miss);
    const gdouble score = get_score (&group);

    if (score > best_score) {
      best = motion;
      best_score = score;
      if (group.one >= CLEAR_MAJORITY * JURY)
        break;
    }
  }
  return best;
}

static gfloat
choose_tolerance (const OclCameraPoint *points, guint n_points)
{
  /* A harmonic mean, so that a fast object does not widen it. */
  gfloat sum = 0;

  for (guint i = 0; i < n_points; i++)
    sum += 1 / (TOLERANCE + TOLERANCE_PER_PIXEL * (fabsf (points[i].u) + fabsf (points[i].v)));
  return (gfloat) n_points / sum;
}

/* Fits the voters that agree with @motion, and narrows @tolerance to their scatter. */
static Motion
polish (const Voters *voters, Motion motion, gfloat tolerance)
{
  for (guint round = 0; round < POLISH_ROUNDS; round++) {
    const Moments group = sum_agreeing (voters, &motion, 1 / (tolerance * tolerance));

    if (!(group.one > 0))
      break;

    const gfloat scatter = sqrtf ((gfloat) (group.squared_miss / group.one));
    motion = solve (&group);
    tolerance = MIN (tolerance, LEAST_TOLERANCE + TOLERANCE_PER_SCATTER * scatter);
  }
  return motion;
}

static gboolean
is_spread_out (const Moments *all, gint width, gint height)
{
  return all->one > 0 &&
      (get_variance (all, all->x, all->xx) > pow (LEAST_SPREAD * width, 2) ||
          get_variance (all, all->y, all->yy) > pow (LEAST_SPREAD * height, 2));
}

void
ocl_camera_fit (
    const OclCameraPoint *points, guint n_points, gint width, gint height, gfloat camera[6])
{
  const gfloat centre_x = (gfloat) width / 2, centre_y = (gfloat) height / 2;
  Motion motion = { 0 };
  Voters voters, jury;

  g_return_if_fail (n_points <= OCL_CAMERA_MAX_POINTS);

  voters.count = 0;
  for (const OclCameraPoint *point = points; point < points + n_points; point++) {
    if (point->confidence >= FAINT_CONFIDENCE && point->confidence <= 1)
      add_voter (&voters, point->x - centre_x, point->y - centre_y, point->u, point->v,
          MAX (point->confidence - OCL_GUESS_CONFIDENCE, FAINT_WEIGHT));
  }

  const Moments all = sum_all (&voters);
  if (is_spread_out (&all, width, height)) {
    const gfloat tolerance = choose_tolerance (points, n_points);

    choose_jury (&jury, &voters, (gfloat) all.one);
    motion = polish (&voters, find_consensus (&jury, 1 / (tolerance * tolerance)), tolerance);
  }

  camera[0] = 1 + motion.ux;
  camera[1] = motion.uy;
  camera[2] = motion.u - motion.ux * centre_x - motion.uy * centre_y;
  camera[3] = motion.vx;
  camera[4] = 1 + motion.vy;
  camera[5] = motion.v - motion.vx * centre_x - motion.vy * centre_y;
}
