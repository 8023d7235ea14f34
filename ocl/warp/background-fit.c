/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera fit finds the background among the points that are believed to be part of it.
 * Reweighted least squares turns its affine map into a homography, and then bends that. */
#include "ocl/warp/background-fit.h"

#include <math.h>

#include "ocl/flow/camera.h"
#include "ocl/image/field.h"
#include "ocl/warp/band-matrix.h"

/* Two dozen for each node of the mesh. */
#define MAX_POINTS 2000
#define HOMOGRAPHY_ROUNDS 3
#define BEND_ROUNDS 3

/* The miss beyond which a point moves by itself: as a share of the longer side, and more per pixel
 * of motion, as parallax, blur and a rolling shutter's skew grow with it. */
#define TOLERANCE 0.0015
#define TOLERANCE_PER_PIXEL 0.1
/* What curving the mesh costs, and what leaving the homography does, in points of full weight.
 * Rows are exposed one after another, so it curves most easily from top to bottom. */
#define STIFFNESS_ACROSS 30
#define STIFFNESS_DOWN 5
#define PULL 0.1
/* Where the background is only a strip, it cannot tell shear and perspective. They are held with
 * this weight for each point, which is about a hundredth of what a whole picture says of them. */
#define SHAPE_PULL 0.0005
/* The flow's own errors make a bend of up to this many times the points' scatter. */
#define NOISE_PER_SCATTER 0.7
/* Against an old reference they are larger, as the light has changed. */
#define KEY_NOISE_PER_SCATTER 1.5
/* After the first round, the tolerance narrows to this many times the scatter, but no further than
 * this share of the longer side. */
#define LEAST_TOLERANCE 0.0001
#define TOLERANCE_PER_SCATTER 4

/* A point's belief moves this far towards what each frame says of it. */
#define LEARNING 0.35
#define BELIEVED 0.5
/* A believed background that has under this share of the weight is given up after this many frames,
 * and one under the last share at once. */
#define MINORITY 0.3
#define MINORITY_FRAMES 90
#define REMNANT 0.04

typedef struct
{
  OclVector from, motion;
  gfloat confidence;
  gfloat sureness; /* 0...1, and 0 for a guess */
  gfloat belief; /* 0...1, that it is background */
  OclVector miss; /* from the latest fit */
  gdouble weight; /* in the next */
} Point;

struct _OclBackgroundFit
{
  OclFlowParams params;
  OclVector extent;
  gdouble side; /* the longer */

  /* The points are a lattice of the grid's cells. */
  gint step, columns, rows, count;
  Point *points;
  gfloat *beliefs; /* at the lattice, in the last frame */
  guint minority_frames;
  gdouble shape[9]; /* a homography with the shear and perspective that are expected */
};

OclBackgroundFit *
ocl_background_fit_new (const OclFlowParams *params)
{
  OclBackgroundFit *self = g_new0 (OclBackgroundFit, 1);
  gint columns = ocl_divide_up (params->width, (gint) params->grid_size);
  gint rows = ocl_divide_up (params->height, (gint) params->grid_size);

  self->params = *params;
  self->extent = ocl_mesh_warp_get_extent (params->width, params->height);
  self->side = MAX (params->width, params->height);
  do {
    self->step++;
    self->columns = MAX (columns / self->step, 1);
    self->rows = MAX (rows / self->step, 1);
    self->count = self->columns * self->rows;
  } while (self->count > MAX_POINTS);
  self->points = g_new (Point, self->count);
  self->beliefs = g_new (gfloat, self->count);
  ocl_background_fit_reset (self);
  return self;
}

void
ocl_background_fit_free (OclBackgroundFit *self)
{
  g_free (self->points);
  g_free (self->beliefs);
  g_free (self);
}

void
ocl_background_fit_reset (OclBackgroundFit *self)
{
  for (gint i = 0; i < self->count; i++)
    self->beliefs[i] = 1;
  self->minority_frames = 0;
  memset (self->shape, 0, sizeof (self->shape));
}

static gfloat
get_belief (const OclBackgroundFit *self, OclVector place)
{
  gfloat pitch = (gfloat) (self->step * self->params.grid_size);
  gint column = ocl_field_clamp_index ((gfloat) (place.x + self->extent.x) / pitch, self->columns);
  gint row = ocl_field_clamp_index ((gfloat) (place.y + self->extent.y) / pitch, self->rows);

  return self->beliefs[row * self->columns + column];
}

static void
read_points (OclBackgroundFit *self, const OclFlowResult *flow)
{
  const gfloat *vectors = g_bytes_get_data (flow->vectors, NULL);
  const gfloat *confidence = g_bytes_get_data (flow->confidence, NULL);
  const gdouble cell = self->params.grid_size;

  for (gint i = 0; i < self->count; i++) {
    gint column =
        MIN (i % self->columns * self->step + self->step / 2, (gint) flow->grid_width - 1);
    gint row = MIN (i / self->columns * self->step + self->step / 2, (gint) flow->grid_height - 1);
    gsize at = (gsize) row * flow->grid_width + column;
    OclVector motion = { vectors[2 * at], vectors[2 * at + 1] };
    OclVector from = { (column + 0.5) * cell - 0.5 - self->extent.x,
      (row + 0.5) * cell - 0.5 - self->extent.y };

    if (self->params.anchor == OCL_FLOW_ANCHOR_CURRENT)
      from = (OclVector){ from.x - motion.x, from.y - motion.y };

    gfloat sure = MAX (confidence[at] - OCL_GUESS_CONFIDENCE, 0) / (1 - OCL_GUESS_CONFIDENCE);
    self->points[i] = (Point){ from, motion, confidence[at], sure, get_belief (self, from) };
  }
}

static void
check_beliefs (OclBackgroundFit *self)
{
  gdouble all = 0, believed = 0;

  for (gint i = 0; i < self->count; i++) {
    all += self->points[i].sureness;
    believed += self->points[i].belief > BELIEVED ? self->points[i].sureness : 0;
  }
  self->minority_frames = believed < MINORITY * all ? self->minority_frames + 1 : 0;
  if (believed > REMNANT * all && self->minority_frames < MINORITY_FRAMES)
    return;
  for (gint i = 0; i < self->count; i++)
    self->points[i].belief = 1;
}

static OclMeshWarp
fit_affine (const OclBackgroundFit *self)
{
  OclCameraPoint chosen[OCL_CAMERA_MAX_POINTS];
  guint n_chosen = 0, n_believed = 0, share = 0;
  gfloat c[6];

  for (gint i = 0; i < self->count; i++)
    n_believed += self->points[i].belief > BELIEVED;
  for (gint i = 0; i < self->count; i++) {
    const Point *point = &self->points[i];

    share += point->belief > BELIEVED ? MIN (n_believed, OCL_CAMERA_MAX_POINTS) : 0;
    if (share < MAX (n_believed, 1))
      continue;
    share -= n_believed;
    chosen[n_chosen++] = (OclCameraPoint){ (gfloat) (point->from.x + self->extent.x),
      (gfloat) (point->from.y + self->extent.y), (gfloat) point->motion.x, (gfloat) point->motion.y,
      point->confidence };
  }
  ocl_camera_fit (chosen, n_chosen, self->params.width, self->params.height, c);

  const OclVector e = self->extent;
  return (OclMeshWarp){ e,
    { c[0], c[1], c[2] + (c[0] - 1) * e.x + c[1] * e.y, c[3], c[4],
        c[5] + c[3] * e.x + (c[4] - 1) * e.y, 0, 0, 1 } };
}

/* Tukey's biweight. */
static gdouble
get_agreement (const Point *point, gdouble tolerance)
{
  gdouble square = point->miss.x * point->miss.x + point->miss.y * point->miss.y;
  gdouble share = MAX (1 - square / (tolerance * tolerance), 0);

  return share * share;
}

/* Sets the points' misses and weights, and returns their scatter: the mean miss by weight. */
static gdouble
weigh_points (OclBackgroundFit *self, const OclMeshWarp *motion, gdouble tolerance)
{
  gdouble scatter = 0, total = G_MINDOUBLE;

  for (Point *point = self->points; point < self->points + self->count; point++) {
    if (point->sureness == 0)
      continue;

    OclVector to = ocl_mesh_warp_apply (motion, point->from);
    OclVector miss = { point->from.x + point->motion.x - to.x,
      point->from.y + point->motion.y - to.y };

    point->miss = miss;
    point->weight = point->sureness * point->belief * get_agreement (point, tolerance);
    scatter += point->weight * sqrt (miss.x * miss.x + miss.y * miss.y);
    total += point->weight;
  }
  return scatter / total;
}

/* Adds the pull on the homography @h to the equations for a step. */
static void
hold_shape (const OclBackgroundFit *self, const gdouble *h, OclBandMatrix *matrix, gdouble *step)
{
  static const struct
  {
    gint count, unknowns[2];
    gdouble factors[2];
  } terms[] = { { 2, { 0, 4 }, { 1, -1 } }, { 2, { 1, 3 }, { 1, 1 } }, { 1, { 6 }, { 1 } },
    { 1, { 7 }, { 1 } } };
  const gdouble weight = SHAPE_PULL * self->count;

  for (guint t = 0; t < G_N_ELEMENTS (terms); t++) {
    const gint *unknowns = terms[t].unknowns;
    gdouble miss = 0;

    for (gint i = 0; i < terms[t].count; i++)
      miss += terms[t].factors[i] * (self->shape[unknowns[i]] - h[unknowns[i]]);
    miss *= unknowns[0] >= 6 ? self->side / 2 : 1;
    ocl_band_matrix_add_square (matrix, terms[t].count, unknowns, terms[t].factors, weight);
    for (gint i = 0; i < terms[t].count; i++)
      step[unknowns[i]] += weight * terms[t].factors[i] * miss;
  }
}

/* A step of Gauss and Newton, in places that are divided by the longer side's half. The small pull
 * on every term keeps what the points say nothing of. */
static void
refine_homography (OclBackgroundFit *self, OclMeshWarp *motion)
{
  static const gint unknowns[2][5] = { { 0, 1, 2, 6, 7 }, { 3, 4, 5, 6, 7 } };
  const gdouble unit = 2 / self->side;
  g_auto (OclBandMatrix) matrix = ocl_band_matrix_make (8, 7);
  gdouble step[8] = { 0 }, *h = motion->homography;

  for (gint i = 0; i < self->count; i++) {
    Point *point = &self->points[i];
    if (point->weight == 0)
      continue;

    OclVector miss = point->miss;
    gdouble weight = point->weight;
    gdouble x = point->from.x * unit, y = point->from.y * unit;

    for (gint axis = 0; axis < 2; axis++) {
      gdouble to = axis == 0 ? x + point->motion.x * unit : y + point->motion.y * unit;
      const gdouble factors[5] = { x, y, 1, -x * to, -y * to };

      ocl_band_matrix_add_square (&matrix, 5, unknowns[axis], factors, weight);
      for (gint k = 0; k < 5; k++)
        step[unknowns[axis][k]] += weight * factors[k] * (axis == 0 ? miss.x : miss.y) * unit;
    }
  }
  for (gint k = 0; k < 8; k++)
    *ocl_band_matrix_at (&matrix, k, k) += PULL;
  hold_shape (self, h, &matrix, step);
  ocl_band_matrix_factor (&matrix);
  ocl_band_matrix_solve (&matrix, step, 1);
  for (gint k = 0; k < 8; k++)
    h[k] += step[k] * (k >= 6 ? unit : k % 3 == 2 ? 1 / unit : 1);
}

static void
add_stiffness (OclBandMatrix *matrix)
{
  static const gdouble curve[3] = { 1, -2, 1 }, twist[4] = { 1, -1, -1, 1 };
  const gint side = OCL_WARP_SIDE;

  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    gint right = side - 1 - n % side, below = side - 1 - n / side;

    *ocl_band_matrix_at (matrix, n, n) += PULL;
    if (right >= 2)
      ocl_band_matrix_add_square (matrix, 3, (gint[]){ n, n + 1, n + 2 }, curve, STIFFNESS_ACROSS);
    if (below >= 2)
      ocl_band_matrix_add_square (
          matrix, 3, (gint[]){ n, n + side, n + 2 * side }, curve, STIFFNESS_DOWN);
    if (right >= 1 && below >= 1)
      ocl_band_matrix_add_square (
          matrix, 4, (gint[]){ n, n + 1, n + side, n + side + 1 }, twist, STIFFNESS_ACROSS);
  }
}

static void
refit_bend (OclBackgroundFit *self, OclMeshWarp *motion)
{
  g_auto (OclBandMatrix) matrix = ocl_band_matrix_make (OCL_WARP_NODES, 2 * OCL_WARP_SIDE);
  gdouble bend[OCL_WARP_NODES][2] = { 0 };

  add_stiffness (&matrix);
  for (gint i = 0; i < self->count; i++) {
    Point *point = &self->points[i];
    if (point->weight == 0)
      continue;

    OclWarpCell cell = ocl_mesh_warp_find_cell (self->extent, point->from);
    OclVector wanted = point->miss;
    gdouble weight = point->weight;

    for (gint k = 0; k < 4; k++) {
      wanted.x += cell.shares[k] * motion->bend[cell.nodes[k]].x;
      wanted.y += cell.shares[k] * motion->bend[cell.nodes[k]].y;
    }
    ocl_band_matrix_add_square (&matrix, 4, cell.nodes, cell.shares, weight);
    for (gint k = 0; k < 4; k++) {
      bend[cell.nodes[k]][0] += weight * cell.shares[k] * wanted.x;
      bend[cell.nodes[k]][1] += weight * cell.shares[k] * wanted.y;
    }
  }
  ocl_band_matrix_factor (&matrix);
  ocl_band_matrix_solve (&matrix, bend[0], 2);
  for (gint n = 0; n < OCL_WARP_NODES; n++)
    motion->bend[n] = (OclVector){ bend[n][0], bend[n][1] };
}

/* Keeps as much of the bend as stands out from the @noise where there are points. */
static void
shrink_bend (const OclBackgroundFit *self, OclMeshWarp *motion, gdouble noise)
{
  gdouble power = G_MINDOUBLE, total = 0;

  for (const Point *point = self->points; point < self->points + self->count; point++) {
    if (point->weight == 0)
      continue;

    OclVector bend = ocl_mesh_warp_get_bend (motion, point->from);
    power += point->weight * (bend.x * bend.x + bend.y * bend.y);
    total += point->weight;
  }

  gdouble share = MAX (power - total * noise * noise, 0) / power;
  for (gint n = 0; n < OCL_WARP_NODES; n++)
    motion->bend[n] = (OclVector){ motion->bend[n].x * share, motion->bend[n].y * share };
}

/* Returns the support. */
static gdouble
update_beliefs (OclBackgroundFit *self, gdouble tolerance)
{
  gdouble support = 0;

  for (gint i = 0; i < self->count; i++) {
    const Point *point = &self->points[i];
    gdouble agreement = get_agreement (point, tolerance), rate = point->sureness > 0 ? LEARNING : 0;

    self->beliefs[i] = (gfloat) (point->belief + rate * (sqrt (agreement) - point->belief));
    support += point->sureness * agreement;
  }
  return support / self->count;
}

gdouble
ocl_background_fit_update (OclBackgroundFit *self, const OclFlowResult *flow, OclMeshWarp *motion)
{
  read_points (self, flow);
  check_beliefs (self);
  *motion = fit_affine (self);

  const gboolean has_one_reference = self->params.reference == OCL_FLOW_REFERENCE_FIRST;
  const gdouble speed = hypot (motion->homography[2], motion->homography[5]);
  const gdouble widest = TOLERANCE * self->side + TOLERANCE_PER_PIXEL * speed;
  gdouble scatter = weigh_points (self, motion, widest);

  for (gint round = 0; round < HOMOGRAPHY_ROUNDS + BEND_ROUNDS; round++) {
    if (round < HOMOGRAPHY_ROUNDS)
      refine_homography (self, motion);
    else
      refit_bend (self, motion);
    scatter = weigh_points (self, motion,
        CLAMP (TOLERANCE_PER_SCATTER * scatter, LEAST_TOLERANCE * self->side, widest));
  }
  shrink_bend (
      self, motion, (has_one_reference ? KEY_NOISE_PER_SCATTER : NOISE_PER_SCATTER) * scatter);
  if (has_one_reference)
    memcpy (self->shape, motion->homography, sizeof (self->shape));
  return update_beliefs (self, widest);
}
