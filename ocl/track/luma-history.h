/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small grey copies of the current frame, the one before and a few of the last half second, which
 * are all that the motion tracker knows of the pixels.
 *
 * Bright specks and thin bright streaks are taken out of them, so rain and snow do not show. */
#pragma once

#include "ocl/image/range.h"
#include "ocl/track/motion-grid.h"

/* A larger frame is shrunk by a whole factor. */
#define OCL_LUMA_MAX_PIXELS 450000

#define OCL_LUMA_PAST_FRAMES 4

/* So many pixels each way are kept with their specks. */
#define OCL_LUMA_PROBES 64

#define OCL_LUMA_SAME (-1.0f)

/* The brightness of each pixel of a frame's visible part: a byte, unless @gain is set. */
typedef struct
{
  const guint8 *data;
  gint width, height;
  gint stride, step; /* bytes to the next row and the next pixel */

  /* Wide samples lie side by side, and give min (sample - black, span) * gain >> 16. */
  guint16 black, span, gain;
  gboolean needs_swap;
} OclBrightness;

/* Says that the samples are wide, and that @range of them spans the 256 levels. */
static inline void
ocl_brightness_set_wide (OclBrightness *self, OclSampleFormat format, OclGreyRange range)
{
  self->black = (guint16) range.black;
  self->span = (guint16) (range.white - range.black);
  self->gain = (guint16) ((256 << 16) / (self->span + 1));
  self->needs_swap = ocl_sample_needs_swap (format);
}

typedef struct
{
  guint8 *pixels; /* without padding */
  gfloat age; /* seconds before the current frame */
  OclAffineMotion camera; /* the camera's motion since */
} OclLuma;

/* Starts as zeros. */
typedef struct
{
  gint width, height; /* of the copies; 0 if there are none */
  OclPoint scale; /* their pixels per pixel of the frame */
  OclLuma current;
  OclLuma past[OCL_LUMA_PAST_FRAMES]; /* the frame before comes first */
  guint n_past;
  gfloat flicker; /* the share of the frame in which anything, even a speck, has just changed */

  /* private */
  guint8 *memory, *next, *spare;
  guint8 probes[OCL_LUMA_PROBES * OCL_LUMA_PROBES];
  guint8 next_probes[OCL_LUMA_PROBES * OCL_LUMA_PROBES];
} OclLumaHistory;

/* Reads @brightness, which shows a frame of @width by @height at any size. Returns how much it
 * differs from the current frame, as the mean of the grey levels beyond a codec's noise, or
 * OCL_LUMA_SAME if not at all. */
gfloat ocl_luma_history_read (
    OclLumaHistory *self, const OclBrightness *brightness, gint width, gint height);

/* Makes the frame that was read the current one, @elapsed seconds after the last. */
void ocl_luma_history_advance (OclLumaHistory *self, gfloat elapsed);

/* Says how the camera has moved since the frame before. */
void ocl_luma_history_add_motion (OclLumaHistory *self, const OclAffineMotion *camera);

/* Forgets all frames. */
void ocl_luma_history_clear (OclLumaHistory *self);
