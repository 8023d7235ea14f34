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

static inline guint16
swap_if (guint16 word, gboolean swaps)
{
  return swaps ? (guint16) (word << 8 | word >> 8) : word;
}

/* Works at the top of 16 bits, in 16-bit lanes. Variable shifts would widen them, so the last
 * arguments are constants for the common formats. */
static inline __attribute__ ((always_inline)) void
blend_wide (guint8 *restrict samples, const OclInk *restrict inks, gsize count, gint depth,
    gint spare, gboolean swaps)
{
  const guint16 unit = (guint16) (1 << (16 - depth)), mask = (guint16) -unit;

  for (gsize i = 0; i < count; i++) {
    guint16 old;
    memcpy (&old, samples + 2 * i, sizeof old);

    guint16 level = (guint16) (swap_if (old, swaps) << spare), share = get_kept_share (inks[i]);
    guint16 kept = (guint16) ((level >> 8) * share + ((guint16) ((level & 255) * share) >> 8));
    guint16 added = (guint16) (inks[i] << 8 | unit / 2), room = (guint16) ~added;
    guint16 value = (guint16) ((MIN (kept, room) + added) & mask);
    guint16 sample = inks[i] != 0 ? swap_if ((guint16) (value >> spare), swaps) : old;
    memcpy (samples + 2 * i, &sample, sizeof sample);
  }
}

VECTORISED void
ocl_row_blend (guint8 *restrict samples, gsize stride, const OclSampleFormat *format,
    const OclInk *restrict inks, gint count, gint rows)
{
  if (OCL_SAMPLE_IS_WIDE (*format)) {
    for (gint row = 0; row < rows; row++, samples += stride, inks += count) {
      if (ocl_sample_needs_swap (*format))
        blend_wide (samples, inks, count, format->depth, format->spare_bits, TRUE);
      else if (format->spare_bits == 0)
        blend_wide (samples, inks, count, format->depth, 0, FALSE);
      else if (format->spare_bits == 6)
        blend_wide (samples, inks, count, 10, 6, FALSE);
      else
        blend_wide (samples, inks, count, format->depth, format->spare_bits, FALSE);
    }
    return;
  }

  for (gint row = 0; row < rows; row++, samples += stride, inks += count) {
    for (gint i = 0; i < count; i++) {
      guint16 kept = (guint16) (samples[i] * get_kept_share (inks[i]) + 128);
      samples[i] = (guint8) (inks[i] + (kept >> 8));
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
