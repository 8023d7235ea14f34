/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether a block of the picture has changed by more than its noise.
 *
 * Fast or small things raise the difference between the frames. Slow ones hide in the noise, but
 * leave a difference that follows the gradient, as in Lucas and Kanade's method. Summed over frames
 * their motion adds up, while each frame's noise cancels in the next difference. */
#ifndef OCL_KERNELS_FLOW_BLOCKS_H
#define OCL_KERNELS_FLOW_BLOCKS_H

#include "kernels/flow/level.h"
#include "kernels/flow/still.h"
#include "kernels/image/lanes.h"

/* Sums over pixels of the gradient (X, Y), the difference (D) and their products. */
enum
{
  SUM_X,
  SUM_Y,
  SUM_D,
  SUM_XX,
  SUM_YY,
  SUM_DD,
  SUM_XD,
  SUM_YD,
  SUM_PEAK, /* the largest squared difference, not a sum */
  N_SUMS,
};

INLINE int
join_sums (int kind, int a, int b)
{
  return kind == SUM_PEAK ? max (a, b) : a + b;
}

/* Adds consecutive pixels of a row, if they exist. */
INLINE void
add_pixels (ints *sums, global const ushort *source, global const ushort *target, OclPlane pixels,
    int x, int y)
{
  int at = plane_row (pixels, 1, y) + x, above = plane_nearest_row (pixels, 1, y - 1) + x,
      below = plane_nearest_row (pixels, 1, y + 1) + x;
  ints exists = count_from (x) < pixels.width;
  ints across = load_ushorts (source + at + 1) + load_ushorts (target + at + 1) -
      load_ushorts (source + at - 1) - load_ushorts (target + at - 1);
  ints down = load_ushorts (source + below) + load_ushorts (target + below) -
      load_ushorts (source + above) - load_ushorts (target + above);
  ints change = (load_ushorts (target + at) - load_ushorts (source + at) + 8) >> 4;
  ints gx = exists ? across >> 7 : 0, gy = exists ? down >> 7 : 0;
  ints d = exists ? limit_ints (change, -MAX_DIFFERENCE, MAX_DIFFERENCE) : 0;

  sums[SUM_X] += gx;
  sums[SUM_Y] += gy;
  sums[SUM_D] += d;
  sums[SUM_XX] += gx * gx;
  sums[SUM_YY] += gy * gy;
  sums[SUM_DD] += d * d;
  sums[SUM_XD] += gx * d;
  sums[SUM_YD] += gy * d;
  sums[SUM_PEAK] = sums[SUM_PEAK] > d * d ? sums[SUM_PEAK] : d * d;
}

/* Of two values, from their sums and that of their @products over @count pixels. */
INLINE float
covariance_of (const int *sums, int products, int a, int b, float count)
{
  float share = LANE (inverse ((floats) count), 0);

  return ((float) sums[products] * count - (float) sums[a] * (float) sums[b]) * (share * share);
}

/* Whether @covariance, with a gradient whose variance is @contrast, is that of a motion of @least
 * pixels, and its square more than @chance. */
INLINE int
is_motion (float covariance, float contrast, float chance, float least)
{
  return covariance * covariance > fmax (chance, least * least * contrast * contrast);
}

INLINE void
judge_block (const OclFlowWatch *watch, const int *sums, int x, int y, global float *blocks)
{
  int pitch = watch->blocks.pitch;
  global float *block = blocks + plane_row (watch->blocks, OCL_BLOCK_CHANNELS, y) + x;
  float count = (float) (min (watch->pixels.width - x * OCL_FLOW_BLOCK, OCL_FLOW_BLOCK) *
      min (watch->pixels.height - y * OCL_FLOW_BLOCK, OCL_FLOW_BLOCK));
  float share = LANE (inverse ((floats) count), 0);
  float variance = covariance_of (sums, SUM_DD, SUM_D, SUM_D, count) * (1.0f / 256);
  float xx = covariance_of (sums, SUM_XX, SUM_X, SUM_X, count) * (1.0f / 64);
  float yy = covariance_of (sums, SUM_YY, SUM_Y, SUM_Y, count) * (1.0f / 64);
  float xd = covariance_of (sums, SUM_XD, SUM_X, SUM_D, count) * (1.0f / 128);
  float yd = covariance_of (sums, SUM_YD, SUM_Y, SUM_D, count) * (1.0f / 128);
  float contrast = xx + yy + CONTRAST_FLOOR, seen_noise = fmin (variance, watch->max_noise);
  float hold = CHANGE_HOLD, noise = seen_noise, drift_x = 0.0f, drift_y = 0.0f;

  if (watch->has_history) {
    hold = fmax (block[OCL_BLOCK_HOLD * pitch] - 1.0f, 0.0f);
    /* A repeated frame says nothing of the noise or the drift. */
    if (sums[SUM_PEAK] == 0) {
      block[OCL_BLOCK_HOLD * pitch] = hold;
      return;
    }

    float known_contrast = block[OCL_BLOCK_CONTRAST * pitch];
    noise = block[OCL_BLOCK_NOISE * pitch];
    int has_changed = variance > VARIANCE_RISE * noise + VARIANCE_FLOOR ||
        (float) sums[SUM_PEAK] * (1.0f / 256) > PEAK_RISE * noise + PEAK_FLOOR ||
        contrast > CONTRAST_CHANGE * known_contrast || known_contrast > CONTRAST_CHANGE * contrast;
    float chance = SHIFT_SIGNIFICANCE * share * variance;
    if (has_changed)
      hold = fmax (hold, CHANGE_HOLD);
    if (is_motion (xd, xx, chance * xx, MIN_SHIFT) || is_motion (yd, yy, chance * yy, MIN_SHIFT))
      hold = fmax (hold, SHIFT_HOLD);

    if (!has_changed) {
      drift_x = watch->memory * block[OCL_BLOCK_DRIFT_X * pitch] + xd;
      drift_y = watch->memory * block[OCL_BLOCK_DRIFT_Y * pitch] + yd;
    }

    float scatter = fmax (variance, noise);
    chance = DRIFT_SIGNIFICANCE * share * scatter;
    if (is_motion (drift_x, xx, chance * (xx + DRIFT_NOISE * scatter), MIN_DRIFT) ||
        is_motion (drift_y, yy, chance * (yy + DRIFT_NOISE * scatter), MIN_DRIFT))
      hold = DRIFT_HOLD;
    noise += NOISE_GAIN * (seen_noise - noise);
  }

  block[OCL_BLOCK_HOLD * pitch] = hold;
  block[OCL_BLOCK_NOISE * pitch] = noise;
  block[OCL_BLOCK_DRIFT_X * pitch] = drift_x;
  block[OCL_BLOCK_DRIFT_Y * pitch] = drift_y;
  if (hold > 0.0f)
    block[OCL_BLOCK_CONTRAST * pitch] = contrast;
}

#endif
