/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera fit finds the background among the points that are believed to be part of it.
 * Reweighted least squares turns its affine map into a homography, and then bends that.
 *
 * With parallax, no map suits all points, and one that changed from the near ones to the far ones
 * would pass for a jolt. So between neighbours, each point's own motion in the last frame is first
 * taken off its vector. All points then tell of the same shake, at whatever distance they are. */
#include "ocl/warp/background-fit.h"

#include <math.h>

#include "ocl/flow/camera.h"
#include "ocl/warp/homography-step.h"

/* A dozen for each node of the mesh. */
#define MAX_POINTS 1000
#define BEND_ROUNDS 3

/* The miss beyond which a point moves by itself: as a share of the longer side, and more per pixel
 * of motion, as parallax, blur and a rolling shutter's skew grow with it. */
#define TOLERANCE 0.0015
#define TOLERANCE_PER_PIXEL 0.1
/* The flow errs no less in a frame that is smaller than this. */
#define LEAST_SIDE 480
/* A bend is first tried with this many times that tolerance. */
#define BEND_TOLERANCE 2
/* What curving the mesh costs, and what leaving the homography does, as shares of all the points.
 * Rows are exposed one after another, so it curves most easily from top to bottom. */
#define STIFFNESS_ACROSS 0.02
#define STIFFNESS_DOWN 0.002
#define PULL 0.00005
/* The flow's own errors make a bend of up to this many times the points' scatter. */
#define NOISE_PER_SCATTER 0.7
/* Against an old reference they are larger, as the light has changed. */
#define KEY_NOISE_PER_SCATTER 3.0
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

/* How much of its own motion a point loses in each frame, which draws the map towards it: if it is
 * believed, and if the background has been given up. */
#define BELIEVED_FADING 0.07
#define FADING 0.03
/* The weight between neighbours of a point that is not believed. */
#define OTHERS_WEIGHT 0.3

/* What is remembered of a place in the last frame. */
typedef struct
{
  gfloat belief; /* 0...1, that it is background */
  gfloat x, y; /* its own motion: its vector, less the map's */
} Trace;

typedef struct
{
  OclVector from, motion;
  gfloat confidence;
  gfloat sureness; /* 0...1, and 0 for a guess */
  Trace trace; /* once its own motion is off @motion, only as much as was taken */
  OclWarpCell cell; /* around @from */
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
  Trace *traces; /* at the lattice */
  gboolean is_given_up; /* none of the points is believed more than another */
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
  self->traces = g_new (Trace, self->count);
  ocl_background_fit_reset (self);
  return self;
}

void
ocl_background_fit_free (OclBackgroundFit *self)
{
  g_free (self->points);
  g_free (self->traces);
  g_free (self);
}

void
ocl_background_fit_reset (OclBackgroundFit *self)
{
  for (gint i = 0; i < self->count; i++)
    self->traces[i] = (Trace){ 1 };
  self->minority_frames = 0;
  memset (self->shape, 0, sizeof (self->shape));
}

void
ocl_background_fit_copy_beliefs (OclBackgroundFit *self, const OclBackgroundFit *other)
{
  for (gint i = 0; i < self->count; i++)
    self->traces[i] = (Trace){ other->traces[i].belief };
  self->minority_frames = other->minority_frames;
}

static gboolean
has_one_reference (const OclBackgroundFit *self)
{
  return self->params.reference == OCL_FLOW_REFERENCE_FIRST;
}

/* Interpolated between the lattice's points. */
static Trace
get_trace (const OclBackgroundFit *self, OclVector place)
{
  const gint middle = self->step / 2;
  const gdouble cell = self->params.grid_size, first = (middle + 0.5) * cell - 0.5;
  const gdouble x =
      CLAMP ((place.x + self->extent.x - first) / (self->step * cell), 0, self->columns - 1);
  const gdouble y =
      CLAMP ((place.y + self->extent.y - first) / (self->step * cell), 0, self->rows - 1);
  const gint column = (gint) x, row = (gint) y;
  Trace sum = { 0 };

  for (gint j = row; j <= MIN (row + 1, self->rows - 1); j++) {
    for (gint i = column; i <= MIN (column + 1, self->columns - 1); i++) {
      const Trace *trace = &self->traces[j * self->columns + i];
      gfloat share = (gfloat) ((1 - fabs (x - i)) * (1 - fabs (y - j)));

      sum = (Trace){ sum.belief + share * trace->belief, sum.x + share * trace->x,
        sum.y + share * trace->y };
    }
  }
  return sum;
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
    self->points[i] = (Point){ from, motion, confidence[at], sure, get_trace (self, from),
      ocl_mesh_warp_find_cell (self->extent, from) };
  }
}

/* Returns whether the believed points are a minority. */
static gboolean
check_beliefs (OclBackgroundFit *self)
{
  gdouble all = 0, believed = 0;

  for (gint i = 0; i < self->count; i++) {
    all += self->points[i].sureness;
    believed += self->points[i].trace.belief > BELIEVED ? self->points[i].sureness : 0;
  }
  self->minority_frames = believed < MINORITY * all ? self->minority_frames + 1 : 0;
  self->is_given_up = believed <= REMNANT * all || self->minority_frames >= MINORITY_FRAMES;
  return believed < MINORITY * all;
}

static gboolean
is_believed (const OclBackgroundFit *self, const Point *point)
{
  return self->is_given_up || point->trace.belief > BELIEVED;
}

static void
take_off_own_motion (OclBackgroundFit *self)
{
  for (Point *point = self->points; point < self->points + self->count; point++) {
    Trace *trace = &point->trace;
    gfloat kept =
        (gfloat) (1 - MAX (trace->belief * BELIEVED_FADING, self->is_given_up ? FADING : 0));

    trace->x *= kept;
    trace->y *= kept;
    point->motion = (OclVector){ point->motion.x - trace->x, point->motion.y - trace->y };
  }
}

/* The camera fit distrusts points in one small part of the frame, unless @is_remnant says that they
 * are known background. */
static OclMeshWarp
fit_affine (const OclBackgroundFit *self, gboolean is_remnant)
{
  OclCameraPoint chosen[OCL_CAMERA_MAX_POINTS];
  guint n_chosen = 0, n_believed = 0, share = 0;
  gfloat c[6];

  for (gint i = 0; i < self->count; i++)
    n_believed += is_believed (self, &self->points[i]);
  for (gint i = 0; i < self->count; i++) {
    const Point *point = &self->points[i];

    share += is_believed (self, point) ? MIN (n_believed, OCL_CAMERA_MAX_POINTS) : 0;
    if (share < MAX (n_believed, 1))
      continue;
    share -= n_believed;
    chosen[n_chosen++] = (OclCameraPoint){ (gfloat) (point->from.x + self->extent.x),
      (gfloat) (point->from.y + self->extent.y), (gfloat) point->motion.x, (gfloat) point->motion.y,
      point->confidence };
  }
  ocl_camera_fit (chosen, n_chosen, is_remnant ? 1 : self->params.width,
      is_remnant ? 1 : self->params.height, c);

  const OclVector e = self->extent;
  return (OclMeshWarp){ e,
    { c[0], c[1], c[2] + (c[0] - 1) * e.x + c[1] * e.y, c[3], c[4],
        c[5] + c[3] * e.x + (c[4] - 1) * e.y, 0, 0, 1 } };
}

static inline OclVector
get_miss (const OclMeshWarp *motion, const Point *point)
{
  OclVector flat = ocl_mesh_warp_project (motion, point->from);
  OclVector bend = ocl_mesh_warp_get_bend (motion, &point->cell);

  return (OclVector){ point->from.x + point->motion.x - flat.x - bend.x,
    point->from.y + point->motion.y - flat.y - bend.y };
}

/* Sets the points' misses and weights, and returns their scatter: the mean miss by weight. */
static gdouble
weigh_points (OclBackgroundFit *self, const OclMeshWarp *motion, gdouble tolerance)
{
  const gdouble least = self->is_given_up ? 1 : has_one_reference (self) ? 0 : OTHERS_WEIGHT;
  gdouble scatter = 0, total = G_MINDOUBLE;

  for (Point *point = self->points; point < self->points + self->count; point++) {
    if (point->sureness == 0)
      continue;

    OclVector miss = get_miss (motion, point);
    gdouble square = miss.x * miss.x + miss.y * miss.y;

    point->miss = miss;
    point->weight =
        point->sureness * MAX (point->trace.belief, least) * ocl_get_biweight (square, tolerance);
    scatter += point->weight * sqrt (square);
    total += point->weight;
  }
  return scatter / total;
}

static void
refine_homography (const OclBackgroundFit *self, OclMeshWarp *motion)
{
  OclHomographyStep step = ocl_homography_step_begin (self->extent);

  for (const Point *point = self->points; point < self->points + self->count; point++) {
    OclVector to = { point->from.x + point->motion.x, point->from.y + point->motion.y };

    if (point->weight == 0)
      continue;
    ocl_homography_step_add (
        &step, point->from, to, (OclVector){ 1, 0 }, point->miss.x, point->weight);
    ocl_homography_step_add (
        &step, point->from, to, (OclVector){ 0, 1 }, point->miss.y, point->weight);
  }
  ocl_homography_step_finish (&step, motion, self->shape, self->count);
}

static void
add_stiffness (OclBandMatrix *matrix, gint count)
{
  static const gdouble curve[3] = { 1, -2, 1 }, twist[4] = { 1, -1, -1, 1 };
  const gint side = OCL_WARP_SIDE;

  for (gint n = 0; n < OCL_WARP_NODES; n++) {
    gint right = side - 1 - n % side, below = side - 1 - n / side;

    *ocl_band_matrix_at (matrix, n, n) += PULL * count;
    if (right >= 2)
      ocl_band_matrix_add_square (
          matrix, 3, (gint[]){ n, n + 1, n + 2 }, curve, STIFFNESS_ACROSS * count);
    if (below >= 2)
      ocl_band_matrix_add_square (
          matrix, 3, (gint[]){ n, n + side, n + 2 * side }, curve, STIFFNESS_DOWN * count);
    if (right >= 1 && below >= 1)
      ocl_band_matrix_add_square (
          matrix, 4, (gint[]){ n, n + 1, n + side, n + side + 1 }, twist, STIFFNESS_ACROSS * count);
  }
}

static void
refit_bend (OclBackgroundFit *self, OclMeshWarp *motion)
{
  g_auto (OclBandMatrix) matrix = ocl_band_matrix_make (OCL_WARP_NODES, 2 * OCL_WARP_SIDE);
  gdouble bend[OCL_WARP_NODES][2] = { 0 };

  add_stiffness (&matrix, self->count);
  for (const Point *point = self->points; point < self->points + self->count; point++) {
    if (point->weight == 0)
      continue;

    const OclWarpCell *cell = &point->cell;
    OclVector now = ocl_mesh_warp_get_bend (motion, cell);

    ocl_band_matrix_add_square (&matrix, 4, cell->nodes, cell->shares, point->weight);
    for (gint k = 0; k < 4; k++) {
      bend[cell->nodes[k]][0] += point->weight * cell->shares[k] * (now.x + point->miss.x);
      bend[cell->nodes[k]][1] += point->weight * cell->shares[k] * (now.y + point->miss.y);
    }
  }
  ocl_band_matrix_factor (&matrix);
  ocl_band_matrix_solve (&matrix, bend[0], 2);
  for (gint n = 0; n < OCL_WARP_NODES; n++)
    motion->bend[n] = (OclVector){ bend[n][0], bend[n][1] };
}

/* The share of the bend that stands out from the @noise where there are points. */
static gdouble
get_real_share (const OclBackgroundFit *self, const OclMeshWarp *motion, gdouble noise)
{
  gdouble power = G_MINDOUBLE, total = 0;

  for (const Point *point = self->points; point < self->points + self->count; point++) {
    if (point->weight == 0)
      continue;

    OclVector bend = ocl_mesh_warp_get_bend (motion, &point->cell);
    power += point->weight * (bend.x * bend.x + bend.y * bend.y);
    total += point->weight;
  }

  return MAX (power - total * noise * noise, 0) / power;
}

static gdouble
narrow (const OclBackgroundFit *self, gdouble widest, gdouble scatter)
{
  return CLAMP (TOLERANCE_PER_SCATTER * scatter, LEAST_TOLERANCE * self->side, widest);
}

static void
add_bend (OclBackgroundFit *self, OclMeshWarp *motion, gdouble widest)
{
  const gdouble noise = has_one_reference (self) ? KEY_NOISE_PER_SCATTER : NOISE_PER_SCATTER;
  gdouble scatter = weigh_points (self, motion, BEND_TOLERANCE * widest);

  for (gint round = 0; round < BEND_ROUNDS; round++) {
    refit_bend (self, motion);
    scatter = weigh_points (self, motion, narrow (self, widest, scatter));
    /* Most frames have none, and one that starts at half the noise will not pass it. */
    if (round == 0 && get_real_share (self, motion, noise * scatter / 2) == 0)
      break;
  }

  gdouble share = get_real_share (self, motion, noise * scatter);
  for (gint n = 0; n < OCL_WARP_NODES; n++)
    motion->bend[n] = (OclVector){ motion->bend[n].x * share, motion->bend[n].y * share };
}

/* Returns the support. */
static gdouble
update_traces (OclBackgroundFit *self, const OclMeshWarp *motion, gdouble tolerance)
{
  gdouble support = 0;

  for (gint i = 0; i < self->count; i++) {
    const Point *point = &self->points[i];
    OclVector own = get_miss (motion, point);

    own = (OclVector){ own.x + point->trace.x, own.y + point->trace.y };

    gdouble agreement = ocl_get_biweight (own.x * own.x + own.y * own.y, tolerance);
    gdouble rate = point->sureness > 0 ? LEARNING : 0, belief = point->trace.belief;

    self->traces[i] = (Trace){ (gfloat) (belief + rate * (sqrt (agreement) - belief)) };
    if (!has_one_reference (self)) {
      self->traces[i].x = (gfloat) own.x;
      self->traces[i].y = (gfloat) own.y;
    }
    support += point->sureness * agreement;
  }
  return support / self->count;
}

gdouble
ocl_background_fit_update (OclBackgroundFit *self, const OclFlowResult *flow, OclMeshWarp *motion)
{
  read_points (self, flow);

  const gboolean is_minority = check_beliefs (self);
  take_off_own_motion (self);
  *motion = fit_affine (self, is_minority && !self->is_given_up);

  const gdouble speed = hypot (motion->homography[2], motion->homography[5]);
  const gdouble widest = TOLERANCE * MAX (self->side, LEAST_SIDE) + TOLERANCE_PER_PIXEL * speed;
  gdouble scatter = weigh_points (self, motion, widest);

  refine_homography (self, motion);
  weigh_points (self, motion, narrow (self, widest, scatter));
  refine_homography (self, motion);
  add_bend (self, motion, widest);
  if (has_one_reference (self))
    memcpy (self->shape, motion->homography, sizeof (self->shape));
  return update_traces (self, motion, widest);
}
