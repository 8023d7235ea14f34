/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random sampling finds the largest group of points that one map explains, and reweighted least
 * squares polishes that map. */
#include "ocl/flow/camera.h"

#include <math.h>

/* With half of the points astray, 40 triples all fail once in 200 frames, and the single points
 * tried beside them still find a pan. */
#define TRIPLES 40
#define SINGLES 12
#define POLISH_ROUNDS 4
/* The miss in pixels beyond which a point moves by itself: at rest, and more per pixel of motion,
 * as parallax and blur grow with it. */
#define TOLERANCE 0.75f
#define TOLERANCE_PER_PIXEL 0.05f
/* Polishing narrows it to this, plus a few times the mean miss of the points that agree. */
#define LEAST_TOLERANCE 0.2f
#define TOLERANCE_PER_SCATTER 3.0f
/* In squared pixels. Keeps the slopes at zero where the points lie on a line. */
#define RIDGE 1e-3
/* The standard deviation, as a share of the side, of points that cover half of it. */
#define LEAST_SPREAD 0.14

/* A match of a codec's faint texture is at least this confident. It gets a small vote, so that a
 * blank wall outweighs a small thing and a foggy scene has a camera. */
#define FAINT_CONFIDENCE 0.35f
#define FAINT_WEIGHT 0.04f

/* The motion at (x, y) is (u + ux * x + uy * y, v + vx * x + vy * y). */
typedef struct
{
  gfloat ux, uy, u, vx, vy, v;
} Motion;

/* Weighted sums over points, for least squares. */
typedef struct
{
  gdouble one, x, y, xx, xy, yy, u, ux, uy, v, vx, vy;
} Moments;

static gfloat
get_weight (const OclCameraPoint *point)
{
  if (point->confidence < FAINT_CONFIDENCE)
    return 0;
  return MAX (point->confidence - OCL_GUESS_CONFIDENCE, FAINT_WEIGHT);
}

static void
add_point (Moments *sums, const OclCameraPoint *point, gdouble weight)
{
  gdouble x = weight * point->x, y = weight * point->y;

  sums->one += weight;
  sums->x += x;
  sums->y += y;
  sums->xx += x * point->x;
  sums->xy += x * point->y;
  sums->yy += y * point->y;
  sums->u += weight * point->u;
  sums->ux += x * point->u;
  sums->uy += y * point->u;
  sums->v += weight * point->v;
  sums->vx += x * point->v;
  sums->vy += y * point->v;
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

static inline gfloat
squared_miss (const Motion *motion, const OclCameraPoint *point)
{
  gfloat miss_u = motion->u + motion->ux * point->x + motion->uy * point->y - point->u;
  gfloat miss_v = motion->v + motion->vx * point->x + motion->vy * point->y - point->v;

  return miss_u * miss_u + miss_v * miss_v;
}

/* Tukey's biweight of the point's miss, times its own weight. */
static inline gfloat
agreement (const Motion *motion, const OclCameraPoint *point, gfloat per_squared_miss)
{
  gfloat share = 1 - squared_miss (motion, point) * per_squared_miss;

  share = 0.5f * (share + fabsf (share));
  return get_weight (point) * share * share;
}

/* Draws by weight, from the running totals of the weights. */
static const OclCameraPoint *
draw_point (const OclCameraPoint *points, const gfloat *totals, guint n_points, guint32 *state)
{
  *state = *state * 1664525u + 1013904223u;

  const gfloat mark = totals[n_points - 1] * (gfloat) (*state >> 8) / (1 << 24);
  guint low = 0, high = n_points - 1;

  while (low < high) {
    const guint middle = (low + high) / 2;

    if (totals[middle] > mark)
      high = middle;
    else
      low = middle + 1;
  }
  return &points[low];
}

/* The weight of the points that agree, times the side of the area that they span: the background
 * lies all around, while a thing is in one place. */
static gfloat
get_score (
    const Motion *motion, const OclCameraPoint *points, guint n_points, gfloat per_squared_miss)
{
  gfloat one = 0, x = 0, y = 0, xx = 0, yy = 0;

  for (guint i = 0; i < n_points; i++) {
    const gfloat weight = agreement (motion, &points[i], per_squared_miss);

    one += weight;
    x += weight * points[i].x;
    y += weight * points[i].y;
    xx += weight * points[i].x * points[i].x;
    yy += weight * points[i].y * points[i].y;
  }
  if (!(one > 0))
    return 0;

  const gfloat across = MAX (xx / one - x * x / (one * one), 1);
  const gfloat down = MAX (yy / one - y * y / (one * one), 1);
  return one * sqrtf (sqrtf (across * down));
}

static Motion
find_consensus (const OclCameraPoint *points, guint n_points, gfloat per_squared_miss)
{
  gfloat totals[OCL_CAMERA_MAX_POINTS], total = 0;
  guint32 state = 1;
  Motion best = { 0 };
  gfloat best_score = 0;

  for (guint i = 0; i < n_points; i++)
    totals[i] = total += get_weight (&points[i]);

  for (guint guess = 0; guess < SINGLES + TRIPLES; guess++) {
    Moments sums = { 0 };
    for (guint i = 0; i < (guess < SINGLES ? 1 : 3); i++)
      add_point (&sums, draw_point (points, totals, n_points, &state), 1);

    Motion motion = solve (&sums);
    gfloat score = get_score (&motion, points, n_points, per_squared_miss);
    if (score > best_score) {
      best = motion;
      best_score = score;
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

/* Fits the points that agree with @motion, and narrows @tolerance to their scatter. */
static gboolean
polish (const OclCameraPoint *points, guint n_points, Motion *motion, gfloat *tolerance)
{
  gfloat per_squared_miss = 1 / (*tolerance * *tolerance), scatter = 0;
  Moments sums = { 0 };

  for (guint i = 0; i < n_points; i++) {
    gfloat weight = agreement (motion, &points[i], per_squared_miss);

    add_point (&sums, &points[i], weight);
    scatter += weight * sqrtf (squared_miss (motion, &points[i]));
  }
  if (!(sums.one > 0))
    return FALSE;

  *motion = solve (&sums);
  *tolerance =
      MIN (*tolerance, LEAST_TOLERANCE + TOLERANCE_PER_SCATTER * scatter / (gfloat) sums.one);
  return TRUE;
}

static gboolean
is_spread_out (const OclCameraPoint *points, guint n_points, gint width, gint height)
{
  Moments sums = { 0 };

  for (guint i = 0; i < n_points; i++)
    add_point (&sums, &points[i], get_weight (&points[i]));
  if (!(sums.one > 0))
    return FALSE;

  gdouble x = sums.x / sums.one, y = sums.y / sums.one;
  return sums.xx / sums.one - x * x > pow (LEAST_SPREAD * width, 2) ||
      sums.yy / sums.one - y * y > pow (LEAST_SPREAD * height, 2);
}

void
ocl_camera_fit (
    const OclCameraPoint *points, guint n_points, gint width, gint height, gfloat camera[6])
{
  Motion motion = { 0 };

  g_return_if_fail (n_points > 0 && n_points <= OCL_CAMERA_MAX_POINTS);

  if (is_spread_out (points, n_points, width, height)) {
    gfloat tolerance = choose_tolerance (points, n_points);

    motion = find_consensus (points, n_points, 1 / (tolerance * tolerance));
    for (guint round = 0; round < POLISH_ROUNDS; round++) {
      if (!polish (points, n_points, &motion, &tolerance))
        break;
    }
  }

  camera[0] = 1 + motion.ux;
  camera[1] = motion.uy;
  camera[2] = motion.u;
  camera[3] = motion.vx;
  camera[4] = 1 + motion.vy;
  camera[5] = motion.v;
}
