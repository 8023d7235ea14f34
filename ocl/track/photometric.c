/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/photometric.h"

#include <math.h>
#include <string.h>

/* A row is one vector of bytes, and 32 pixels are enough for a stable variance. */
#define PATCH_WIDTH 8
#define PATCH_HEIGHT 4
#define PATCH_SIZE ((gsize) PATCH_WIDTH * PATCH_HEIGHT)

/* Bounds the cost of storing a frame. */
#define MAX_PATCHES 14000

/* Variances of a patch's difference, in grey levels squared. Below the first it is compression and
 * interpolation. Interpolating halves the variance of noise at most, so the ratio is above that. */
#define NEGLIGIBLE_ERROR 12.0f
#define DECISIVE_RATIO 2.5f

typedef guint8 Bytes __attribute__ ((vector_size (PATCH_WIDTH)));
typedef guint16 Words __attribute__ ((vector_size (2 * PATCH_WIDTH)));

static inline Words
load_bytes (const guint8 *pixels, gsize step)
{
  Bytes row = { 0 };

  if (step == 1) {
    memcpy (&row, pixels, PATCH_WIDTH);
  } else {
#pragma GCC unroll 8
    for (gsize i = 0; i < PATCH_WIDTH; i++)
      row[i] = pixels[i * step];
  }
  return __builtin_convertvector(row, Words);
}

static inline Words
load_words (const OclBrightness *frame, const guint8 *pixels)
{
  const guint16 black = frame->black, span = frame->span, gain = frame->gain;
  guint16 levels[PATCH_WIDTH];
  Words row;

  memcpy (&row, pixels, sizeof row);
  if (frame->needs_swap)
    row = row << 8 | row >> 8;
  row = (row - black) & (Words) (row > black);
  row -= (row - span) & (Words) (row > span);

  /* Compilers find the one instruction for this in a loop, and not on vectors. */
  memcpy (levels, &row, sizeof row);
  for (gsize i = 0; i < PATCH_WIDTH; i++)
    levels[i] = (guint16) ((guint32) levels[i] * gain >> 16);
  memcpy (&row, levels, sizeof row);
  return row;
}

static inline Words
load_row (const OclBrightness *frame, const guint8 *pixels)
{
  return frame->gain != 0 ? load_words (frame, pixels) : load_bytes (pixels, frame->step);
}

static inline void
read_row (guint8 *row, const OclBrightness *frame, const guint8 *pixels)
{
  if (frame->step == 1) {
    memcpy (row, pixels, PATCH_WIDTH);
  } else if (frame->gain != 0) {
    Bytes bytes = __builtin_convertvector(load_words (frame, pixels), Bytes);
    memcpy (row, &bytes, PATCH_WIDTH);
  } else {
#pragma GCC unroll 8
    for (gsize i = 0, step = frame->step; i < PATCH_WIDTH; i++)
      row[i] = pixels[i * step];
  }
}

void
ocl_reference_patches_store (OclReferencePatches *self, const OclBrightness *frame)
{
  if (frame->width < PATCH_WIDTH || frame->height < PATCH_HEIGHT) {
    ocl_reference_patches_clear (self);
    return;
  }

  self->width = frame->width;
  self->height = frame->height;
  self->pitch = PATCH_HEIGHT - 1;
  do {
    self->pitch++;
    self->columns = (frame->width - PATCH_WIDTH) / self->pitch + 1;
    self->rows = (frame->height - PATCH_HEIGHT) / self->pitch + 1;
  } while ((gint64) self->columns * self->rows > MAX_PATCHES);

  if (self->patches == NULL)
    self->patches = g_malloc (MAX_PATCHES * PATCH_SIZE);

  const gsize stride = frame->stride, step = frame->step, pitch = self->pitch;
  const OclBrightness source = *frame; /* which the stores below cannot alias */
  guint8 *patch = self->patches;
  for (gint row = 0, columns = self->columns; row < self->rows; row++) {
    const guint8 *pixels = frame->data + row * pitch * stride;
    for (gint column = 0; column < columns; column++, pixels += pitch * step) {
#pragma GCC unroll 4
      for (gsize y = 0; y < PATCH_HEIGHT; y++, patch += PATCH_WIDTH)
        read_row (patch, &source, pixels + y * stride);
    }
  }
}

void
ocl_reference_patches_clear (OclReferencePatches *self)
{
  g_free (self->patches);
  *self = (OclReferencePatches){ 0 };
}

typedef struct
{
  const guint8 *pixels;
  OclPoint corner;
} Patch;

/* The patch nearest to where @position was before @motion. */
static Patch
find_patch (const OclReferencePatches *self, OclPoint position, OclPoint motion)
{
  const gfloat pitch = (gfloat) self->pitch;
  const gint column = ocl_field_clamp_index (
      (position.x - motion.x - PATCH_WIDTH / 2.0f) / pitch + 0.5f, self->columns);
  const gint row = ocl_field_clamp_index (
      (position.y - motion.y - PATCH_HEIGHT / 2.0f) / pitch + 0.5f, self->rows);

  return (Patch){ self->patches + (row * self->columns + column) * PATCH_SIZE,
    { (gfloat) column * pitch, (gfloat) row * pitch } };
}

/* The variance of the difference between @patch, moved by @motion, and the frame, so that a change
 * of exposure does not count. Negative outside the frame. */
static gfloat
get_error (Patch patch, const OclBrightness *frame, OclPoint motion)
{
  const gfloat x = patch.corner.x + motion.x, y = patch.corner.y + motion.y;

  if (!(x >= 0 && y >= 0 && x < (gfloat) (frame->width - PATCH_WIDTH) &&
          y < (gfloat) (frame->height - PATCH_HEIGHT)))
    return -1;

  const gsize column = (gsize) x, row = (gsize) y, step = frame->step;
  const guint16 right = (guint16) ((x - (gfloat) column) * 16 + 0.5f), left = 16 - right;
  const guint16 lower = (guint16) ((y - (gfloat) row) * 16 + 0.5f), upper = 16 - lower;
  const guint8 *pixels = frame->data + row * frame->stride + column * step;
  Words above = load_row (frame, pixels) * left + load_row (frame, pixels + step) * right;
  gint16 differences[PATCH_SIZE];
  gint sum = 0, squares = 0;

  for (gsize i = 0; i < PATCH_SIZE; i += PATCH_WIDTH) {
    pixels += frame->stride;
    Words below = load_row (frame, pixels) * left + load_row (frame, pixels + step) * right;
    Words difference =
        ((above * upper + below * lower + 128) >> 8) - load_bytes (patch.pixels + i, 1);
    memcpy (differences + i, &difference, sizeof difference);
    above = below;
  }
  for (gsize i = 0; i < PATCH_SIZE; i++) {
    sum += differences[i];
    squares += differences[i] * differences[i];
  }
  return (gfloat) (squares * (gint) PATCH_SIZE - sum * sum) / (PATCH_SIZE * PATCH_SIZE);
}

gboolean
ocl_photometric_matches_background (
    const OclReferencePatches *self, const OclBrightness *frame, OclPoint position, OclPoint camera)
{
  if (self->width != frame->width || self->height != frame->height)
    return FALSE;

  const gfloat error = get_error (find_patch (self, position, camera), frame, camera);
  return error >= 0 && error < NEGLIGIBLE_ERROR;
}

OclSampleClass
ocl_photometric_classify (const OclReferencePatches *self, const OclBrightness *frame,
    const OclMotionSample *sample, OclPoint camera)
{
  if (self->width != frame->width || self->height != frame->height)
    return OCL_SAMPLE_UNKNOWN;

  const OclPoint own = { camera.x + sample->motion.x, camera.y + sample->motion.y };
  const Patch patch = find_patch (self, sample->position, own);
  const gfloat as_background = get_error (patch, frame, camera);
  if (as_background < 0)
    return OCL_SAMPLE_UNKNOWN;
  if (as_background < NEGLIGIBLE_ERROR)
    return OCL_SAMPLE_BACKGROUND;

  const gfloat as_object = get_error (patch, frame, own);
  if (as_object < 0)
    return OCL_SAMPLE_UNKNOWN;
  if (as_background > DECISIVE_RATIO * as_object + NEGLIGIBLE_ERROR)
    return OCL_SAMPLE_MOVED;
  return as_background > as_object + DECISIVE_RATIO * NEGLIGIBLE_ERROR ? OCL_SAMPLE_CHANGED
                                                                       : OCL_SAMPLE_BACKGROUND;
}
