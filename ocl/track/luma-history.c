/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/luma-history.h"

#include <string.h>

/* Seconds between the past frames that are kept. */
#define PAST_SPACING 0.19f

/* Bright things up to twice this many pixels wide are taken out. */
#define OPENING_RADIUS 4

/* A pixel's change counts beyond so many grey levels, which an encoder's second go at a picture
 * seldom reaches. */
#define CHANGE_LEVELS 16

/* Flicker is looked for in this many tiles each way. */
#define TILES 8

/* Loops of a fixed length, which compilers turn into vector instructions at any optimisation. */
#define RUN 16

/* Bytes around a picture that runs and the opening may touch. */
#define MARGIN(width) (OPENING_RADIUS * (gsize) (width) + 2 * RUN)

static inline guint
read_sample (const OclBrightness *frame, const guint8 *pixel)
{
  guint16 word;

  if (frame->gain == 0)
    return *pixel;
  memcpy (&word, pixel, sizeof word);
  if (frame->needs_swap)
    word = GUINT16_SWAP_LE_BE (word);
  return (guint) CLAMP (word - frame->black, 0, frame->span) * frame->gain >> 16;
}

/* Each pixel is the mean of 2x2 that lie @factor apart. */
static inline void
shrink_bytes (guint8 *restrict row, const guint8 *restrict above, const guint8 *restrict below,
    gsize factor, gsize step, gsize width)
{
  const gsize pitch = factor * step, next = factor > 1 ? step : 0;
  gsize x = 0;

  for (; x + RUN <= width; x += RUN) {
    for (gsize i = x; i < x + RUN; i++) {
      row[i] = (guint8) ((above[i * pitch] + above[i * pitch + next] + below[i * pitch] +
                             below[i * pitch + next] + 2) >>
          2);
    }
  }
  for (; x < width; x++) {
    row[x] = (guint8) ((above[x * pitch] + above[x * pitch + next] + below[x * pitch] +
                           below[x * pitch + next] + 2) >>
        2);
  }
}

static void
shrink (guint8 *target, gsize width, gsize height, const OclBrightness *source, gsize factor)
{
  const OclBrightness frame = *source; /* which the stores below cannot alias */
  const gsize step = frame.step, middle = (factor - 1) / 2;
  const gsize right = factor > 1 ? step : 0, down = factor > 1 ? frame.stride : 0;

  for (gsize y = 0; y < height; y++, target += width) {
    const guint8 *above = frame.data + (y * factor + middle) * frame.stride + middle * step;

    if (frame.gain != 0) {
      for (gsize x = 0; x < width; x++, above += factor * step) {
        target[x] = (guint8) ((read_sample (&frame, above) +
                                  read_sample (&frame, above + down + right) + 1) >>
            1);
      }
    } else if (step == 1 && factor == 1) {
      memcpy (target, above, width);
    } else if (step == 1 && factor == 2) {
      shrink_bytes (target, above, above + down, 2, 1, width);
    } else {
      shrink_bytes (target, above, above + down, factor, step, width);
    }
  }
}

/* The darkest or brightest of the pixels around each, along a line of those @step apart. Rows run
 * into one another, which alters only the outermost pixels. */
static inline void
filter (guint8 *restrict target, const guint8 *restrict source, gsize size, gssize step,
    gboolean takes_darkest)
{
  for (const guint8 *end = source + size; source < end; source += RUN, target += RUN) {
    for (gssize i = 0; i < RUN; i++) {
      guint8 value = source[i];

#pragma GCC unroll 16
      for (gssize k = -OPENING_RADIUS; k <= OPENING_RADIUS; k++) {
        const guint8 other = source[i + k * step];
        value = takes_darkest ? MIN (value, other) : MAX (value, other);
      }
      target[i] = value;
    }
  }
}

static void
fill_margins (guint8 *pixels, gsize size, gint width, guint8 value)
{
  memset (pixels - MARGIN (width), value, MARGIN (width));
  memset (pixels + size, value, MARGIN (width));
}

/* A morphological opening. */
static void
remove_specks (guint8 *pixels, guint8 *spare, gint width, gsize size)
{
  fill_margins (pixels, size, width, G_MAXUINT8);
  filter (spare, pixels, size, 1, TRUE);
  fill_margins (spare, size, width, G_MAXUINT8);
  filter (pixels, spare, size, width, TRUE);
  fill_margins (pixels, size, width, 0);
  filter (spare, pixels, size, 1, FALSE);
  fill_margins (spare, size, width, 0);
  filter (pixels, spare, size, width, FALSE);
}

static gfloat
measure_change (const guint8 *first, const guint8 *second, gsize size)
{
  guint sum = 0;

  for (gsize at = 0; at + RUN <= size; at += RUN) {
    guint16 part = 0;

    for (gsize i = 0; i < RUN; i++) {
      const guint8 a = first[at + i], b = second[at + i];
      const guint8 difference = MAX (a, b) - MIN (a, b);

      part += (guint8) (MAX (difference, CHANGE_LEVELS) - CHANGE_LEVELS);
    }
    sum += part;
  }
  return (gfloat) sum / (gfloat) size;
}

/* Takes the probes of the frame that is being read, while it still has its specks. */
static void
probe (OclLumaHistory *self)
{
  for (gint row = 0, i = 0; row < OCL_LUMA_PROBES; row++) {
    const guint8 *pixels =
        self->next + (gsize) ((2 * row + 1) * self->height / (2 * OCL_LUMA_PROBES)) * self->width;

    for (gint column = 0; column < OCL_LUMA_PROBES; column++)
      self->next_probes[i++] = pixels[(2 * column + 1) * self->width / (2 * OCL_LUMA_PROBES)];
  }
}

static gfloat
measure_flicker (const OclLumaHistory *self)
{
  gboolean flickers[TILES][TILES] = { 0 };
  gint count = 0;

  for (gint i = 0; i < OCL_LUMA_PROBES * OCL_LUMA_PROBES; i++) {
    flickers[i / OCL_LUMA_PROBES * TILES / OCL_LUMA_PROBES][i % OCL_LUMA_PROBES * TILES /
        OCL_LUMA_PROBES] |= ABS (self->next_probes[i] - self->probes[i]) > CHANGE_LEVELS;
  }
  for (gint i = 0; i < TILES * TILES; i++)
    count += flickers[i / TILES][i % TILES];
  return (gfloat) count / (TILES * TILES);
}

static void
allocate (OclLumaHistory *self, gint width, gint height)
{
  const gsize pitch = (gsize) width * height + 2 * MARGIN (width);

  ocl_luma_history_clear (self);
  self->width = width;
  self->height = height;
  self->memory = g_malloc0_n (OCL_LUMA_PAST_FRAMES + 3, pitch);
  self->next = self->memory + MARGIN (width);
  self->spare = self->next + pitch;
  self->current = (OclLuma){ self->spare + pitch, -1 };
  for (gsize i = 0; i < OCL_LUMA_PAST_FRAMES; i++)
    self->past[i].pixels = self->current.pixels + (i + 1) * pitch;
}

static gboolean
has_current (const OclLumaHistory *self)
{
  return self->current.age == 0;
}

gfloat
ocl_luma_history_read (
    OclLumaHistory *self, const OclBrightness *brightness, gint width, gint height)
{
  gint factor = 1;

  while (
      (gint64) (brightness->width / factor) * (brightness->height / factor) > OCL_LUMA_MAX_PIXELS &&
      factor < MIN (brightness->width, brightness->height))
    factor++;
  if (self->width != brightness->width / factor || self->height != brightness->height / factor)
    allocate (self, brightness->width / factor, brightness->height / factor);
  self->scale = (OclPoint){ (gfloat) brightness->width / (gfloat) factor / (gfloat) width,
    (gfloat) brightness->height / (gfloat) factor / (gfloat) height };

  const gsize size = (gsize) self->width * self->height;

  shrink (self->next, self->width, self->height, brightness, factor);
  probe (self);
  remove_specks (self->next, self->spare, self->width, size);
  if (!has_current (self))
    return 0;
  if (memcmp (self->next, self->current.pixels, size) == 0)
    return OCL_LUMA_SAME;
  return measure_change (self->next, self->current.pixels, size);
}

void
ocl_luma_history_advance (OclLumaHistory *self, gfloat elapsed)
{
  OclLuma *past = self->past;
  guint8 *unused = self->current.pixels;

  if (has_current (self)) {
    /* The frame before makes way, unless it is far enough from the next older one to stay. */
    const gboolean stays = self->n_past < 2 || past[1].age - past[0].age >= PAST_SPACING;
    const guint dropped = stays ? MIN (self->n_past, OCL_LUMA_PAST_FRAMES - 1) : 0;

    unused = past[dropped].pixels;
    memmove (past + 1, past, dropped * sizeof *past);
    past[0] = self->current;
    self->n_past = MAX (self->n_past, dropped + 1);
    for (guint i = 0; i < self->n_past; i++)
      past[i].age += elapsed;
    self->flicker = measure_flicker (self);
  }
  memcpy (self->probes, self->next_probes, sizeof self->probes);
  self->current = (OclLuma){ self->next };
  self->next = unused;
}

void
ocl_luma_history_add_motion (OclLumaHistory *self, const OclAffineMotion *camera)
{
  for (guint i = 0; i < self->n_past; i++) {
    for (guint k = 0; k < G_N_ELEMENTS (camera->map); k++)
      self->past[i].camera.map[k] += camera->map[k];
  }
}

void
ocl_luma_history_clear (OclLumaHistory *self)
{
  g_free (self->memory);
  *self = (OclLumaHistory){ 0 };
}
