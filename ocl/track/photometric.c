/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/photometric.h"

#include <string.h>

#include "ocl/track/vector.h"

/* A row is one vector of bytes, and 32 pixels are enough for a stable variance. */
#define PATCH_WIDTH 8
#define PATCH_HEIGHT 4
#define PATCH_SIZE ((gsize) PATCH_WIDTH * PATCH_HEIGHT)

/* Variances of a patch's difference, in grey levels squared. Below the first it is compression and
 * interpolation. Interpolating halves the variance of noise at most, so the ratio is above that. */
#define NEGLIGIBLE_ERROR 12.0f
#define DECISIVE_RATIO 2.5f

/* The variance of a patch that has detail, and the share of it by which an unchanged one differs.
 */
#define DETAIL_VARIANCE 40.0f
#define UNCHANGED_SHARE 0.2f

/* Motion shows clearly from this many of the copies' pixels on. */
#define CLEAR_MOTION 1.5f

typedef guint8 Bytes __attribute__ ((vector_size (PATCH_WIDTH)));
typedef guint16 Words __attribute__ ((vector_size (2 * PATCH_WIDTH)));

/* A patch of a past frame. */
typedef struct
{
  const guint8 *pixels; /* NULL if it lies outside */
  OclPoint corner;
} Patch;

/* A past frame, and how a sample has moved since in the frame's pixels. */
typedef struct
{
  const OclLuma *frame;
  OclPoint background, own;
} Reference;

static inline Words
load_row (const guint8 *pixels)
{
  Bytes row;

  memcpy (&row, pixels, PATCH_WIDTH);
  return __builtin_convertvector(row, Words);
}

static Patch
find_patch (const OclLumaHistory *luma, const OclLuma *frame, OclPoint position)
{
  if (luma->width <= PATCH_WIDTH || luma->height <= PATCH_HEIGHT)
    return (Patch){ 0 };

  const gint x = ocl_field_clamp_index (
      position.x * luma->scale.x - PATCH_WIDTH / 2.0f + 0.5f, luma->width - PATCH_WIDTH);
  const gint y = ocl_field_clamp_index (
      position.y * luma->scale.y - PATCH_HEIGHT / 2.0f + 0.5f, luma->height - PATCH_HEIGHT);

  return (Patch){ frame->pixels + (gsize) y * luma->width + x, { (gfloat) x, (gfloat) y } };
}

static gfloat
get_variance (const gint16 *values)
{
  gint sum = 0, squares = 0;

  for (gsize i = 0; i < PATCH_SIZE; i++) {
    sum += values[i];
    squares += values[i] * values[i];
  }
  return (gfloat) (squares * (gint) PATCH_SIZE - sum * sum) / (PATCH_SIZE * PATCH_SIZE);
}

/* The variance of the difference between @patch, moved by @motion, and the current frame, so that a
 * change of exposure does not count. Negative outside the frame. */
static gfloat
get_error (const OclLumaHistory *luma, Patch patch, OclPoint motion)
{
  const gfloat x = patch.corner.x + motion.x * luma->scale.x;
  const gfloat y = patch.corner.y + motion.y * luma->scale.y;

  if (!(patch.pixels != NULL && x >= 0 && y >= 0 && x < (gfloat) (luma->width - PATCH_WIDTH) &&
          y < (gfloat) (luma->height - PATCH_HEIGHT)))
    return -1;

  const gsize column = (gsize) x, row = (gsize) y, stride = luma->width;
  const guint16 right = (guint16) ((x - (gfloat) column) * 16 + 0.5f), left = 16 - right;
  const guint16 lower = (guint16) ((y - (gfloat) row) * 16 + 0.5f), upper = 16 - lower;
  const guint8 *pixels = luma->current.pixels + row * stride + column;
  Words above = load_row (pixels) * left + load_row (pixels + 1) * right;
  gint16 differences[PATCH_SIZE];

  for (gsize i = 0; i < PATCH_HEIGHT; i++) {
    pixels += stride;
    Words below = load_row (pixels) * left + load_row (pixels + 1) * right;
    Words difference =
        ((above * upper + below * lower + 128) >> 8) - load_row (patch.pixels + i * stride);
    memcpy (differences + i * PATCH_WIDTH, &difference, sizeof difference);
    above = below;
  }
  return get_variance (differences);
}

static gfloat
get_detail (const OclLumaHistory *luma, OclPoint position)
{
  const Patch patch = find_patch (luma, &luma->current, position);
  gint16 levels[PATCH_SIZE];

  if (patch.pixels == NULL)
    return 0;
  for (gsize i = 0; i < PATCH_HEIGHT; i++) {
    const Words row = load_row (patch.pixels + i * luma->width);
    memcpy (levels + i * PATCH_WIDTH, &row, sizeof row);
  }
  return get_variance (levels);
}

static gboolean
is_decisive (gfloat error, gfloat other_error)
{
  return other_error > DECISIVE_RATIO * error + NEGLIGIBLE_ERROR;
}

/* The latest past frame in which the sample's motion shows, or else the oldest. */
static Reference
choose_reference (const OclLumaHistory *luma, const OclMotionSample *sample)
{
  const OclLuma *last = luma->past, *frame = last;
  const gfloat speed = ocl_vector_get_length (sample->motion) * luma->scale.x / last->age;
  const OclPoint parallax = ocl_vector_subtract (
      sample->background, ocl_affine_motion_at (&last->camera, sample->position));

  while (frame + 1 < luma->past + luma->n_past && speed * frame->age < CLEAR_MOTION)
    frame++;

  const gfloat frames = frame->age / last->age;
  const OclPoint background = ocl_vector_add (
      ocl_affine_motion_at (&frame->camera, sample->position), ocl_vector_scale (parallax, frames));

  return (Reference){ frame, background,
    ocl_vector_add (background, ocl_vector_scale (sample->motion, frames)) };
}

gboolean
ocl_photometric_matches_background (const OclLumaHistory *luma, const OclMotionSample *sample)
{
  if (luma->n_past == 0)
    return FALSE;

  const Reference reference = choose_reference (luma, sample);
  const Patch patch = find_patch (
      luma, reference.frame, ocl_vector_subtract (sample->position, reference.background));
  const gfloat error = get_error (luma, patch, reference.background);

  return error >= 0 && error < NEGLIGIBLE_ERROR;
}

OclSampleClass
ocl_photometric_classify (const OclLumaHistory *luma, const OclMotionSample *sample)
{
  if (luma->n_past == 0)
    return OCL_SAMPLE_UNKNOWN;

  const Reference reference = choose_reference (luma, sample);
  const Patch patch =
      find_patch (luma, reference.frame, ocl_vector_subtract (sample->position, reference.own));
  const gfloat as_background = get_error (luma, patch, reference.background);
  if (as_background < 0)
    return OCL_SAMPLE_UNKNOWN;
  if (as_background < NEGLIGIBLE_ERROR)
    return OCL_SAMPLE_BACKGROUND;

  const gfloat as_object = get_error (luma, patch, reference.own);
  if (as_object < 0)
    return OCL_SAMPLE_UNKNOWN;
  if (is_decisive (as_object, as_background)) {
    const gboolean may_be_pinned =
        ocl_vector_get_square (reference.own) < ocl_vector_get_square (reference.background);

    return may_be_pinned &&
            get_error (luma, patch, (OclPoint){ 0, 0 }) < as_object + NEGLIGIBLE_ERROR
        ? OCL_SAMPLE_PINNED
        : OCL_SAMPLE_MOVED;
  }

  /* Since an older frame, something else may have passed. */
  return reference.frame == luma->past &&
          as_background > as_object + DECISIVE_RATIO * NEGLIGIBLE_ERROR
      ? OCL_SAMPLE_CHANGED
      : OCL_SAMPLE_BACKGROUND;
}

gint
ocl_photometric_vote (const OclLumaHistory *luma, OclPoint position, OclPoint vector)
{
  if (luma->n_past == 0)
    return 0;

  const Patch patch = find_patch (luma, luma->past, ocl_vector_subtract (position, vector));
  const gfloat moved = get_error (luma, patch, vector);
  const gfloat at_rest = get_error (luma, patch, (OclPoint){ 0, 0 });

  return moved < 0 ? 0 : is_decisive (moved, at_rest) - is_decisive (at_rest, moved);
}

gboolean
ocl_photometric_has_detail (const OclLumaHistory *luma, OclPoint position)
{
  return get_detail (luma, position) > DETAIL_VARIANCE;
}

gboolean
ocl_photometric_is_unchanged (const OclLumaHistory *luma, OclPoint position)
{
  if (luma->n_past == 0)
    return FALSE;

  const Patch patch = find_patch (luma, &luma->past[luma->n_past - 1], position);

  return get_error (luma, patch, (OclPoint){ 0, 0 }) <
      UNCHANGED_SHARE * get_detail (luma, position);
}
