/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/blobs.h"

#include "ocl/track/vector.h"

#define MAX_POINTS OCL_MOTION_GRID_MAX_BLOCKS

/* With its border a lattice has at most this many points: the worst is one row. */
#define MAX_PADDED_POINTS (3 * (MAX_POINTS + 2))

/* Without `min-speed`, motion counts from this many diagonals per second on. Someone who walks at
 * the camera from eight metres is hardly faster. */
#define AUTO_SPEED 0.003f

/* Motions that differ by less than this many diagonals per second agree in any case. */
#define SLACK_SPEED 0.008f

/* Neighbours belong together if they part by less than their distance in so many seconds, as the
 * points of a thing do that comes closer. */
#define GROWTH_TIME 1.5f

/* Blobs grow first among the points that move by this many diagonals per second, so that the slow
 * halos of two walkers do not join them. */
#define BRISK_SPEED 0.025f

/* A vector counts unless its expected error is this many times its motion. */
#define MAX_ERROR_RATIO 8

/* Two motions agree if they differ by less than 0.9 of the faster: within about 55 degrees at equal
 * speed, or a factor of ten in the same direction. A walker's limbs vary that much. */
#define MAX_DIFFERENCE_SQUARED 0.81f

/* A zero marks a point without motion, so even with `min-speed` 0 a sample must move a little. */
#define MIN_SPEED 1e-3f

/* A sample is confident from the first share of its blob's best confidence on. A blob with at most
 * the second share of such samples is mostly flow that spread over a plain background. */
#define CONFIDENT_SHARE 0.5f
#define MAX_CONFIDENT_SAMPLES 0.25f

gboolean
ocl_blobs_motions_agree (const OclBlobs *self, OclPoint first, OclPoint second)
{
  const gfloat faster = MAX (ocl_vector_get_square (first), ocl_vector_get_square (second));

  return ocl_vector_get_square (ocl_vector_subtract (first, second)) <
      MAX (MAX_DIFFERENCE_SQUARED * faster, self->slack * self->slack);
}

static gboolean
is_in_view (const OclMotionGrid *grid, OclPoint point)
{
  return point.x >= 0 && point.y >= 0 && point.x < (gfloat) grid->width &&
      point.y < (gfloat) grid->height;
}

static gboolean
is_ignored (const OclBlobParams *params, OclPoint point)
{
  for (guint i = 0; i < params->n_ignored; i++) {
    const OclRect *box = &params->ignored[i];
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

/* Enters the points that move by @least pixels or more in the lattice. Returns how many. */
static guint
mark_samples (
    OclBlobs *self, const OclFrameMotion *frame, const OclBlobParams *params, gfloat least)
{
  const OclMotionGrid *grid = frame->grid;
  const gboolean is_automatic = params->min_speed < 0;
  const gfloat frames = is_automatic ? MAX (OCL_TRAJECTORY_SMOOTHING / frame->elapsed, 1) : 1;
  guint count = 0;

  for (gint row = 0, i = 0; row < grid->rows; row++) {
    for (gint column = 0; column < grid->columns; column++, i++) {
      if (frame->trajectories[i].path == 0)
        continue;

      const OclPoint smooth = ocl_vector_scale (frame->trajectories[i].velocity, frame->elapsed);
      const OclPoint motion = is_automatic || (smooth.x == 0 && smooth.y == 0)
          ? smooth
          : ocl_vector_subtract (grid->vectors[i], frame->background[i]);
      const gfloat square = ocl_vector_get_square (motion);

      if (square < least * least || !is_reliable (grid->confidences[i], square * frames))
        continue;

      /* What a pan brings into view has no match, so its vector is a guess. */
      const OclPoint at = ocl_motion_grid_get_position (grid, column, row);
      if (is_in_view (grid, ocl_vector_subtract (at, grid->vectors[i])) &&
          is_in_view (grid, ocl_vector_subtract (at, frame->background[i])) &&
          !is_ignored (params, at)) {
        self->marks[count] = (row + 1) * (grid->columns + 2) + column + 1;
        self->lattice[self->marks[count++]] = motion;
      }
    }
  }
  return count;
}

static gboolean
is_marked (OclPoint motion)
{
  return motion.x != 0 || motion.y != 0;
}

/* Moves the point at @index from the lattice to the samples. */
static void
take_point (OclBlobs *self, const OclFrameMotion *frame, guint index, OclPoint *sum)
{
  const OclMotionGrid *grid = frame->grid;
  const gint row = (gint) index / (grid->columns + 2) - 1;
  const gint column = (gint) index % (grid->columns + 2) - 1;
  const guint block = row * grid->columns + column;

  self->queue[self->n_samples] = index;
  self->samples[self->n_samples++] =
      (OclMotionSample){ ocl_motion_grid_get_position (grid, column, row), self->lattice[index],
        frame->background[block], grid->confidences[block], block };
  *sum = ocl_vector_add (*sum, self->lattice[index]);
  self->lattice[index] = (OclPoint){ 0, 0 };
}

/* A point joins if it agrees with the mean so far. Were it enough to agree with its neighbour, the
 * ramp that smoothing leaves between two objects would join them. */
static OclBlob
grow_blob (OclBlobs *self, const OclFrameMotion *frame, guint seed, gfloat least)
{
  const guint stride = frame->grid->columns + 2;
  const gfloat growth = self->pitch.x * frame->elapsed / GROWTH_TIME;
  OclBlob blob = { self->n_samples, 0, OCL_NO_BOUNDS };
  OclPoint sum = { 0, 0 };

  take_point (self, frame, seed, &sum);
  for (guint next = blob.first; next < self->n_samples; next++) {
    const OclMotionSample *sample = &self->samples[next];
    const guint index = self->queue[next];
    const guint neighbours[] = { index - 1, index + 1, index - stride, index + stride };

    blob.motion = ocl_vector_scale (sum, 1 / (gfloat) (self->n_samples - blob.first));
    blob.bounds = ocl_bounds_include (blob.bounds, sample->position, self->pitch);
    for (guint i = 0; i < G_N_ELEMENTS (neighbours); i++) {
      const OclPoint motion = self->lattice[neighbours[i]];

      if (is_marked (motion) &&
          ((ocl_vector_get_square (motion) > least * least &&
               ocl_blobs_motions_agree (self, motion, blob.motion)) ||
              ocl_vector_get_distance (motion, sample->motion) < growth))
        take_point (self, frame, neighbours[i], &sum);
    }
  }
  blob.count = self->n_samples - blob.first;
  return blob;
}

void
ocl_blobs_find (OclBlobs *self, const OclFrameMotion *frame, const OclBlobParams *params)
{
  const OclMotionGrid *grid = frame->grid;
  const gfloat unit = ocl_motion_grid_get_diagonal (grid) * frame->elapsed;
  const gfloat least =
      MAX (params->min_speed < 0 ? AUTO_SPEED * unit : params->min_speed, MIN_SPEED);

  /* Growing takes every mark away, so the lattice is clear again for the next frame. */
  if (self->lattice == NULL) {
    self->lattice = g_new0 (OclPoint, MAX_PADDED_POINTS);
    self->marks = g_new (guint, MAX_POINTS);
    self->queue = g_new (guint, MAX_POINTS);
    self->samples = g_new (OclMotionSample, MAX_POINTS);
    self->blobs = g_new (OclBlob, MAX_POINTS);
  }
  self->pitch = grid->pitch;
  self->slack = SLACK_SPEED * unit;
  self->n_samples = self->n_blobs = 0;

  const guint count = mark_samples (self, frame, params, least);

  for (gint round = 0; round < 2; round++) {
    const gfloat speed = round == 0 ? BRISK_SPEED * unit : 0;

    for (const guint *mark = self->marks; mark < self->marks + count; mark++) {
      if (ocl_vector_get_square (self->lattice[*mark]) > speed * speed)
        self->blobs[self->n_blobs++] = grow_blob (self, frame, *mark, speed);
    }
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
  g_free (self->marks);
  g_free (self->queue);
  g_free (self->samples);
  g_free (self->blobs);
  *self = (OclBlobs){ 0 };
}
