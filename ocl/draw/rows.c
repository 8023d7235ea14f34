/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/rows.h"

#include <math.h>
#include <string.h>

/* A second copy for AVX2, chosen at load time, is about twice as fast. The sanitizers' runtimes are
 * not ready by then. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__ ((target_clones ("avx2", "default")))
#else
#define VECTORISED
#endif

VECTORISED void
ocl_row_draw (OclColor *restrict row, const OclColor *restrict source, gint count)
{
  for (gint i = 0; i < count; i++)
    row[i] = ocl_color_over (source[i], row[i]);
}

VECTORISED void
ocl_row_fill (OclColor *row, OclColor color, gint count)
{
  for (gint i = 0; i < count; i++)
    row[i] = ocl_color_over (color, row[i]);
}

VECTORISED void
ocl_row_convert (
    OclInk *restrict inks, const OclColor *restrict colors, const gint *coefficients, gint count)
{
  const gint red = coefficients[0], green = coefficients[1], blue = coefficients[2];
  const gint bias = coefficients[3];

  for (gint i = 0; i < count; i++) {
    gint alpha = (gint) (colors[i] >> 24);
    gint value =
        (red * (gint) (colors[i] >> 16 & 255) + green * (gint) (colors[i] >> 8 & 255) +
            blue * (gint) (colors[i] & 255) + bias * alpha + (1 << (OCL_ROW_COLOR_BITS - 1))) >>
        OCL_ROW_COLOR_BITS;
    value = MAX (value, 0);
    inks[i] = (OclInk) (MIN (value, alpha) | alpha << 8);
  }
}

/* The casts keep the arithmetic in 16-bit lanes. */
static inline OclInk
mix (OclInk first, OclInk second, guint16 weight)
{
  guint16 rest = OCL_ROW_WEIGHT_ONE - weight;
  guint16 value = (guint16) ((first & 255) * rest + (second & 255) * weight);
  guint16 alpha = (guint16) ((first >> 8) * rest + (second >> 8) * weight);

  return (OclInk) (value >> OCL_ROW_WEIGHT_BITS | (alpha << (8 - OCL_ROW_WEIGHT_BITS) & 0xff00));
}

VECTORISED void
ocl_row_resample (OclInk *restrict inks, const OclInk *restrict source,
    const guint32 *restrict taps, const guint8 *restrict weights, gint count)
{
  enum
  {
    BATCH = 256
  };
  OclInk pairs[BATCH][2];

  /* Fetching is scalar, so it is kept apart from the arithmetic. */
  for (gint done = 0; done < count; done += BATCH) {
    gint size = MIN (BATCH, count - done);
#pragma GCC unroll 4
    for (gint i = 0; i < size; i++)
      memcpy (pairs[i], source + taps[done + i], sizeof pairs[i]);
    for (gint i = 0; i < size; i++)
      inks[done + i] = mix (pairs[i][0], pairs[i][1], weights[done + i]);
  }
}

VECTORISED void
ocl_row_mix (OclInk *restrict inks, const OclInk *restrict first, const OclInk *restrict second,
    gint weight, gint count)
{
  for (gint i = 0; i < count; i++)
    inks[i] = mix (first[i], second[i], (guint16) weight);
}

/* Out of 256, so that clear ink changes nothing and opaque ink keeps nothing. */
static inline guint16
get_kept_share (OclInk ink)
{
  return (guint16) (256 - (ink >> 8) - (ink >> 15));
}

VECTORISED void
ocl_row_blend (guint8 *restrict samples, gsize stride, gboolean is_wide,
    const OclInk *restrict inks, gint count, gint rows)
{
  for (gint row = 0; row < rows; row++, samples += stride, inks += count) {
    if (!is_wide) {
      for (gint i = 0; i < count; i++) {
        guint16 kept = (guint16) (samples[i] * get_kept_share (inks[i]) + 128);
        samples[i] = (guint8) (inks[i] + (kept >> 8));
      }
      continue;
    }

    for (gsize i = 0; i < (gsize) count; i++) {
      guint16 old;
      memcpy (&old, samples + 2 * i, sizeof old);
      guint32 kept = (GUINT16_FROM_LE (old) * (guint32) get_kept_share (inks[i])) >> 8;
      guint32 value = MIN (kept + ((inks[i] & 255U) << 8) + 32, 0xffff) & 0xffc0;
      guint16 sample = inks[i] != 0 ? GUINT16_TO_LE (value) : old;
      memcpy (samples + 2 * i, &sample, sizeof sample);
    }
  }
}

VECTORISED void
ocl_row_look_up (OclColor *restrict row, const gfloat *restrict vectors, gint step, gfloat gain,
    const OclColor *restrict colors, gint side, gint count)
{
  const gfloat radius = (gfloat) (side - 1) / 2, centre = (gfloat) side / 2;

  for (gsize i = 0; i < (gsize) count; i++) {
    gfloat x = vectors[2 * i * step] * gain, y = vectors[2 * i * step + 1] * gain;
    gfloat length = sqrtf (x * x + y * y);
    gboolean is_finite = length <= G_MAXFLOAT;
    gfloat shrink = radius / (length > radius ? length : radius);

    x = is_finite ? x * shrink : 0;
    y = is_finite ? y * shrink : 0;
    row[i] = (OclColor) ((gint) (y + centre) * side + (gint) (x + centre));
  }
  for (gint i = 0; i < count; i++)
    row[i] = colors[row[i]];
}
