/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/blobs.h"

#include <math.h>
#include <string.h>

/* A larger field is read at every second, third... cell, so that the cost does not grow with the
 * frame. This is the default grid of standard definition video. */
#define MAX_POINTS 28000

/* With its border a lattice has at most this many points: the worst is one row. */
#define MAX_PADDED_POINTS (3 * (MAX_POINTS + 2))

/* The camera's model is flat and the world is not, so the background strays from it by a share of
 * its own motion. */
#define PARALLAX 0.15f

/* A vector counts unless its expected error is this many times its motion. */
#define MAX_ERROR_RATIO 8

/* Two motions agree if they differ by less than 0.9 of the faster: within about 55 degrees at equal
 * speed, or a factor of ten in the same direction. A walker's limbs vary that much. */
#define MAX_DIFFERENCE_SQUARED 0.81f

/* A zero marks a point without motion, so even with `min-speed` 0 a sample must move a little. */
#define MIN_SPEED_SQUARED 1e-6f

/* A camera model that shrinks areas more than this is degenerate, and is not inverted. */
#define MIN_DETERMINANT 1e-3f

/* A sample is confident from the first share of its blob's best confidence on. A blob with at most
 * the second share of such samples is mostly flow that spread over a plain background. */
#define CONFIDENT_SHARE 0.5f
#define MAX_CONFIDENT_SAMPLES 0.25f

typedef struct
{
  gint step; /* in cells */
  gint columns, rows;
  OclPoint origin; /* the position of the first point */
} Lattice;

static gfloat
get_square (OclPoint point)
{
  return point.x * point.x + point.y * point.y;
}

gboolean
ocl_motions_agree (OclPoint first, OclPoint second)
{
  gfloat difference = get_square ((OclPoint){ first.x - second.x, first.y - second.y });
  return difference < MAX_DIFFERENCE_SQUARED * MAX (get_square (first), get_square (second));
}

/* The background's motion as an affine function of a position in the current frame, or in the
 * reference. Positions count from the frame's corner and the camera from the first pixel's centre.
 */
static void
get_background (const gfloat *camera, gboolean on_reference, gfloat *motion)
{
  const gfloat determinant = camera[0] * camera[4] - camera[1] * camera[3];
  const gfloat forward[6] = { camera[0] - 1, camera[1], camera[2], camera[3], camera[4] - 1,
    camera[5] };

  memcpy (motion, forward, sizeof forward);
  if (!on_reference && fabsf (determinant) > MIN_DETERMINANT) {
    const gfloat a = camera[4] / determinant, b = -camera[1] / determinant;
    const gfloat d = -camera[3] / determinant, e = camera[0] / determinant;
    const gfloat backward[6] = { 1 - a, -b, a * camera[2] + b * camera[5], -d, 1 - e,
      d * camera[2] + e * camera[5] };
    memcpy (motion, backward, sizeof backward);
  }
  motion[2] -= (motion[0] + motion[1]) / 2;
  motion[5] -= (motion[3] + motion[4]) / 2;
}

static inline OclPoint
apply (const gfloat *map, OclPoint point)
{
  return (OclPoint){ map[0] * point.x + map[1] * point.y + map[2],
    map[3] * point.x + map[4] * point.y + map[5] };
}

OclPoint
ocl_blobs_get_camera_motion (const OclBlobs *self, OclPoint position)
{
  return apply (self->background, position);
}

static Lattice
choose_lattice (const OclField *field)
{
  Lattice lattice = { 0 };

  do {
    lattice.step++;
    lattice.columns = MAX (field->grid_width / lattice.step, 1);
    lattice.rows = MAX (field->grid_height / lattice.step, 1);
  } while ((gint64) lattice.columns * lattice.rows > MAX_POINTS);

  lattice.origin = (OclPoint){ field->grid_x + (gfloat) lattice.step * field->cell_width / 2,
    field->grid_y + (gfloat) lattice.step * field->cell_height / 2 };
  return lattice;
}

static gboolean
is_in_view (const OclField *field, gfloat x, gfloat y)
{
  return x >= 0 && y >= 0 && x < (gfloat) field->width && y < (gfloat) field->height;
}

static gboolean
is_ignored (const OclBlobParams *params, OclPoint point)
{
  for (const OclRect *box = params->ignored; box < params->ignored + params->n_ignored; box++) {
    gfloat x = point.x - (gfloat) box->x, y = point.y - (gfloat) box->y;
    if (x >= 0 && y >= 0 && x < (gfloat) box->width && y < (gfloat) box->height)
      return TRUE;
  }
  return FALSE;
}

/* A confidence is 1 / (1 + the expected error in pixels). Walkers are small and change shape, so
 * theirs is low. The photometric check comes later, so only hopeless vectors are left out here. */
static inline gboolean
is_reliable (gfloat confidence, gfloat motion_square)
{
  gfloat error = 1 - confidence, limit = MAX_ERROR_RATIO * confidence;
  return error * error <= limit * limit * motion_square;
}

/* Notes @sample, a point of the grid with @vector, where it is in the current frame. */
static void
mark_point (OclBlobs *self, const OclField *field, const OclBlobParams *params,
    const Lattice *lattice, const OclMotionSample *sample, const gfloat *vector)
{
  const OclPoint point = sample->position, motion = sample->motion;
  const gfloat sign = field->on_reference ? 1 : -1;
  const OclPoint other = { point.x + sign * vector[0], point.y + sign * vector[1] };
  const OclPoint now = field->on_reference ? other : point;

  /* What a pan brings into view has no match, so its vector is a guess. */
  if (!is_in_view (field, other.x, other.y) ||
      !is_in_view (field, other.x - sign * motion.x, other.y - sign * motion.y) ||
      (params->n_ignored > 0 && is_ignored (params, now)))
    return;

  gint column = ocl_field_clamp_index ((now.x - field->grid_x) / self->pitch.x, lattice->columns);
  gint row = ocl_field_clamp_index ((now.y - field->grid_y) / self->pitch.y, lattice->rows);
  gint index = (row + 1) * (lattice->columns + 2) + column + 1;
  self->lattice[index] = motion;
  self->confidences[index] = sample->confidence;
}

static void
mark_samples (
    OclBlobs *self, const OclField *field, const OclBlobParams *params, const Lattice *lattice)
{
  const gfloat least = MAX (params->min_speed * params->min_speed, MIN_SPEED_SQUARED);
  const gint first_column = MIN (lattice->step / 2, field->grid_width - 1);
  const gint first_row = MIN (lattice->step / 2, field->grid_height - 1);
  gfloat background[6];

  get_background (field->camera, field->on_reference, background);
  for (gint row = 0; row < lattice->rows; row++) {
    gsize cell = (gsize) (first_row + row * lattice->step) * field->grid_width + first_column;

    for (gint column = 0; column < lattice->columns; column++, cell += lattice->step) {
      const gfloat *vector = field->vectors + 2 * cell;
      OclPoint point = { lattice->origin.x + (gfloat) column * self->pitch.x,
        lattice->origin.y + (gfloat) row * self->pitch.y };
      OclPoint camera = apply (background, point);
      OclPoint motion = { vector[0] - camera.x, vector[1] - camera.y };
      gfloat square = get_square (motion);

      if (!(square >= least && square >= PARALLAX * PARALLAX * get_square (camera)))
        continue;

      const OclMotionSample sample = { point, motion,
        field->confidence != NULL ? field->confidence[cell] : 1 };
      if (is_reliable (sample.confidence, square))
        mark_point (self, field, params, lattice, &sample, vector);
    }
  }
}

static gboolean
is_marked (OclPoint motion)
{
  return motion.x != 0 || motion.y != 0;
}

/* Moves the point at @index from the lattice to the samples. */
static void
take_point (OclBlobs *self, const Lattice *lattice, guint index, OclPoint *sum)
{
  const gint row = (gint) index / (lattice->columns + 2) - 1;
  const gint column = (gint) index % (lattice->columns + 2) - 1;
  const OclPoint motion = self->lattice[index];

  self->queue[self->n_samples] = index;
  self->samples[self->n_samples++] = (OclMotionSample){
    { lattice->origin.x + (gfloat) column * self->pitch.x,
        lattice->origin.y + (gfloat) row * self->pitch.y },
    motion,
    self->confidences[index],
  };
  self->lattice[index] = (OclPoint){ 0, 0 };
  *sum = (OclPoint){ sum->x + motion.x, sum->y + motion.y };
}

/* A point joins if it agrees with the mean so far. Were it compared with its neighbour, the ramp
 * that smoothing leaves between two objects would join them. */
static OclBlob
grow_blob (OclBlobs *self, const Lattice *lattice, guint seed)
{
  const guint stride = lattice->columns + 2;
  OclBlob blob = { self->n_samples, 0, OCL_NO_BOUNDS };
  OclPoint sum = { 0, 0 };

  take_point (self, lattice, seed, &sum);
  for (guint next = blob.first; next < self->n_samples; next++) {
    const guint index = self->queue[next];
    const guint neighbours[] = { index - 1, index + 1, index - stride, index + stride };
    const gfloat share = 1 / (gfloat) (self->n_samples - blob.first);

    blob.motion = (OclPoint){ sum.x * share, sum.y * share };
    blob.bounds = ocl_bounds_include (blob.bounds, self->samples[next].position, self->pitch);
    for (guint i = 0; i < G_N_ELEMENTS (neighbours); i++) {
      OclPoint motion = self->lattice[neighbours[i]];
      if (is_marked (motion) && ocl_motions_agree (motion, blob.motion))
        take_point (self, lattice, neighbours[i], &sum);
    }
  }
  blob.count = self->n_samples - blob.first;
  return blob;
}

void
ocl_blobs_find (OclBlobs *self, const OclField *field, const OclBlobParams *params)
{
  const Lattice lattice = choose_lattice (field);
  const guint points = (lattice.columns + 2) * (lattice.rows + 2);

  /* Growing takes every mark away, so the lattice is clear again for the next frame. */
  if (self->lattice == NULL) {
    self->lattice = g_new0 (OclPoint, MAX_PADDED_POINTS);
    self->confidences = g_new (gfloat, MAX_PADDED_POINTS);
    self->queue = g_new (guint, MAX_POINTS);
    self->samples = g_new (OclMotionSample, MAX_POINTS);
    self->blobs = g_new (OclBlob, MAX_POINTS);
  }
  self->pitch = (OclPoint){ (gfloat) lattice.step * field->cell_width,
    (gfloat) lattice.step * field->cell_height };
  self->n_samples = self->n_blobs = 0;

  get_background (field->camera, FALSE, self->background);
  mark_samples (self, field, params, &lattice);
  for (guint index = 0; index < points; index++) {
    if (is_marked (self->lattice[index]))
      self->blobs[self->n_blobs++] = grow_blob (self, &lattice, index);
  }
}

gboolean
ocl_blobs_keep_confident (OclBlobs *self, OclBlob *blob)
{
  OclMotionSample *samples = self->samples + blob->first;
  OclBlob kept = { blob->first, 0, OCL_NO_BOUNDS };
  gfloat least = 0;
  guint count = 0;

  for (guint i = 0; i < blob->count; i++)
    least = MAX (least, CONFIDENT_SHARE * samples[i].confidence);
  for (guint i = 0; i < blob->count; i++)
    count += samples[i].confidence >= least;
  if (count == 0 || (gfloat) count > MAX_CONFIDENT_SAMPLES * (gfloat) blob->count)
    return FALSE;

  for (guint i = 0; i < blob->count; i++) {
    const OclMotionSample sample = samples[i];

    if (sample.confidence >= least) {
      samples[kept.count++] = sample;
      kept.bounds = ocl_bounds_include (kept.bounds, sample.position, self->pitch);
      kept.motion.x += sample.motion.x / (gfloat) count;
      kept.motion.y += sample.motion.y / (gfloat) count;
    }
  }
  *blob = kept;
  return TRUE;
}

void
ocl_blobs_clear (OclBlobs *self)
{
  g_free (self->lattice);
  g_free (self->confidences);
  g_free (self->queue);
  g_free (self->samples);
  g_free (self->blobs);
  *self = (OclBlobs){ 0 };
}
