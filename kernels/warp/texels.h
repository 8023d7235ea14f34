/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads, resamples and writes the planes of texel-plane.h, LANES texels at a time (see lanes.h).
 * For OpenCL C only. Values are the format's own codes, such as 0...1023 for ten bits. */
#ifndef OCL_KERNELS_WARP_TEXELS_H
#define OCL_KERNELS_WARP_TEXELS_H

#include "kernels/image/lanes.h"
#include "kernels/warp/texel-plane.h"

/* The channels that a plane does not have are zero. */
typedef struct
{
  floats c0, c1, c2, c3;
} Texel;

/* What the compiler knows of a plane. Each function takes it as a constant, from FOR_TEXEL_KIND. */
#define TEXEL_ANY 0
#define TEXEL_BYTE 1 /* planar, of 8 bits */
#define TEXEL_BYTE_PAIR 2 /* the chroma of NV12 */
#define TEXEL_WORD 3 /* planar, of more bits */

#define WITH_TEXEL_KIND(kind, value, statement) \
  { \
    const int kind = value; \
    statement; \
  }

/* Runs @statement with the constant @kind set for @plane. A CPU has a copy of it for each kind. */
#if LANES == 1
#define FOR_TEXEL_KIND(kind, plane, statement) WITH_TEXEL_KIND (kind, TEXEL_ANY, statement)
#else
#define FOR_TEXEL_KIND(kind, plane, statement) \
  if ((plane).step == 1) \
    WITH_TEXEL_KIND (kind, TEXEL_BYTE, statement) \
  else if ((plane).step == 2 && (plane).channels == 2) \
    WITH_TEXEL_KIND (kind, TEXEL_BYTE_PAIR, statement) \
  else if ((plane).step == 2 && OCL_SAMPLE_IS_WIDE ((plane).sample)) \
    WITH_TEXEL_KIND (kind, TEXEL_WORD, statement) \
  else \
    WITH_TEXEL_KIND (kind, TEXEL_ANY, statement)
#endif

INLINE int
texel_step (const OclTexelPlane *plane, int kind)
{
  return kind == TEXEL_ANY ? plane->step : kind == TEXEL_BYTE ? 1 : 2;
}

INLINE int
texel_channels (const OclTexelPlane *plane, int kind)
{
  return kind == TEXEL_ANY ? plane->channels : kind == TEXEL_BYTE_PAIR ? 2 : 1;
}

INLINE int
texel_spacing (const OclTexelPlane *plane, int kind)
{
  return kind == TEXEL_ANY ? plane->spacing : 1;
}

INLINE int
texel_is_wide (const OclTexelPlane *plane, int kind)
{
  return kind == TEXEL_ANY ? OCL_SAMPLE_IS_WIDE (plane->sample) : kind == TEXEL_WORD;
}

/* The unused bits below a wide sample's value. */
INLINE int
texel_low_bits (const OclTexelPlane *plane)
{
  return 16 - plane->sample.depth - plane->sample.spare_bits;
}

/* The largest code. */
INLINE float
texel_top (const OclTexelPlane *plane, int kind)
{
  return texel_is_wide (plane, kind) ? (float) ((1 << plane->sample.depth) - 1) : 255.0f;
}

/* From a plane's coordinates to the frame's, and back. */
INLINE floats
texel_to_pixel_x (const OclTexelPlane *plane, floats x)
{
  return x * (float) (1 << plane->shift_x) + plane->origin_x;
}

INLINE floats
texel_to_pixel_y (const OclTexelPlane *plane, floats y)
{
  return y * (float) (1 << plane->shift_y) + plane->origin_y;
}

INLINE floats
texel_from_pixel_x (const OclTexelPlane *plane, floats x)
{
  return (x - plane->origin_x) * as_float ((127 - plane->shift_x) << 23);
}

INLINE floats
texel_from_pixel_y (const OclTexelPlane *plane, floats y)
{
  return (y - plane->origin_y) * as_float ((127 - plane->shift_y) << 23);
}

INLINE Texel
texel_blend (Texel from, Texel to, floats share)
{
  Texel blended = { blend (from.c0, to.c0, share), blend (from.c1, to.c1, share),
    blend (from.c2, to.c2, share), blend (from.c3, to.c3, share) };

  return blended;
}

/* @sum + @texel * @weight */
INLINE Texel
texel_add (Texel sum, Texel texel, floats weight)
{
  Texel result = { sum.c0 + texel.c0 * weight, sum.c1 + texel.c1 * weight,
    sum.c2 + texel.c2 * weight, sum.c3 + texel.c3 * weight };

  return result;
}

INLINE Texel
texel_scale (Texel texel, floats weight)
{
  Texel result = { texel.c0 * weight, texel.c1 * weight, texel.c2 * weight, texel.c3 * weight };

  return result;
}

/* A word is the four bytes from a texel's start, the first lowest. Those past its last channel may
 * hold anything. */
INLINE int
texel_read_word (global const uchar *at, const OclTexelPlane *plane)
{
#if LANES == 1
  int word = at[0];

  if (plane->step > 1)
    word |= at[1] << 8;
  if (plane->step > 2)
    word |= at[2] << 16 | as_int ((uint) at[3] << 24);
  return word;
#else
  typedef int stored_word __attribute__ ((aligned (1), may_alias));

  return *(global const stored_word *) at;
#endif
}

INLINE ints
texel_gather_words (global const uchar *base, const OclTexelPlane *plane, ints offsets)
{
  ints words = 0;

  UNROLL
  EACH_LANE (lane)
    LANE (words, lane) = texel_read_word (base + LANE (offsets, lane), plane);
  return words;
}

/* The words of consecutive texels. */
INLINE ints
texel_load_words (global const uchar *at, const OclTexelPlane *plane, int kind)
{
  int step = texel_step (plane, kind);

#if LANES > 1
  if (step == 1)
    return CONVERT (*(global const stored_uchars *) at, ints);
  if (step == 2)
    return CONVERT (*(global const stored_ushorts *) at, ints);
  if (step == 4)
    return *(global const stored_ints *) at;
#endif
  return texel_gather_words (at, plane, count_from (0) * step);
}

INLINE floats
texel_unpack_channel (ints words, const OclTexelPlane *plane, int kind, int c)
{
  if (c >= texel_channels (plane, kind))
    return 0.0f;

  ints bits = words >> 8 * c * texel_spacing (plane, kind);
  if (!texel_is_wide (plane, kind))
    return to_floats (bits & 0xff);
  /* In floats, because Oclgrind gets a byte swap of vectors wrong. */
  if (plane->sample.is_big_endian)
    return to_floats (bits & 0xff) * 256.0f + to_floats (bits >> 8 & 0xff);
  return to_floats ((bits & 0xffff) >> texel_low_bits (plane));
}

INLINE Texel
texel_unpack (ints words, const OclTexelPlane *plane, int kind)
{
  Texel texel = { texel_unpack_channel (words, plane, kind, 0),
    texel_unpack_channel (words, plane, kind, 1), texel_unpack_channel (words, plane, kind, 2),
    texel_unpack_channel (words, plane, kind, 3) };

  return texel;
}

/* The texels from (@x, @y) on, which is inside the plane. Lanes past its width hold anything. */
INLINE Texel
texel_load (global const uchar *frame, const OclTexelPlane *plane, int kind, int x, int y)
{
  global const uchar *at = frame + plane->offset + y * plane->stride + x * texel_step (plane, kind);

  return texel_unpack (texel_load_words (at, plane, kind), plane, kind);
}

/* Catmull-Rom's weights for the four samples around a place that is @t past the second. At 0 they
 * are exactly 0, 1, 0, 0. */
typedef struct
{
  floats first, second, third, fourth;
} CubicWeights;

INLINE CubicWeights
cubic_weights (floats t)
{
  floats rest = 1.0f - t, dip = -0.5f * t * rest;
  floats first = dip * rest, fourth = dip * t;
  floats third = t + first - 2.0f * fourth;
  CubicWeights weights = { first, 1.0f - first - third - fourth, third, fourth };

  return weights;
}

INLINE Texel
texel_filter_row (Quad words, const OclTexelPlane *plane, int kind, const CubicWeights *weights)
{
  Texel sum = texel_scale (texel_unpack (words.first, plane, kind), weights->first);

  sum = texel_add (sum, texel_unpack (words.second, plane, kind), weights->second);
  sum = texel_add (sum, texel_unpack (words.third, plane, kind), weights->third);
  return texel_add (sum, texel_unpack (words.fourth, plane, kind), weights->fourth);
}

/* How the lanes' taps lie, from the cheapest to read. */
#define TAPS_NEAR 0 /* in the same rows, within a register's length, and clear of the sides */
#define TAPS_INSIDE 1 /* clear of the sides */
#define TAPS_ANYWHERE 2

/* Takes each lane from the one that @order names, where one instruction does that. */
#if LANES == 16 && defined(__AVX512F__)
#define PERMUTE(values, order) __builtin_ia32_permvarsi512 (values, order)
#elif LANES == 8 && defined(__AVX2__)
#define PERMUTE(values, order) __builtin_ia32_permvarsi256 (values, order)
#endif

/* The words from column @x - 1 to @x + 2 of row @y. */
INLINE Quad
texel_read_taps (
    global const uchar *base, const OclTexelPlane *plane, int kind, int taps, ints x, ints y)
{
  int step = texel_step (plane, kind);
  Quad words;

#ifdef PERMUTE
  if (taps == TAPS_NEAR) {
    global const uchar *at =
        base + min (max (y[0], 0), plane->height - 1) * plane->stride + x[0] * step;
    ints order = x - x[0];

    words.first = PERMUTE (texel_load_words (at - step, plane, kind), order);
    words.second = PERMUTE (texel_load_words (at, plane, kind), order);
    words.third = PERMUTE (texel_load_words (at + step, plane, kind), order);
    words.fourth = PERMUTE (texel_load_words (at + 2 * step, plane, kind), order);
    return words;
  }
#endif

  ints row = limit_ints (y, 0, plane->height - 1) * plane->stride, last = plane->width - 1;

  if (taps == TAPS_INSIDE) {
    /* One word holds four bytes or two pairs. */
    ints start = row + (x - 1) * step;

    words.first = texel_gather_words (base, plane, start);
    words.second = words.first >> 8 * step;
    words.third = step == 1 ? words.first >> 16 : texel_gather_words (base + 4, plane, start);
    words.fourth = words.third >> 8 * step;
    return words;
  }
  words.first = texel_gather_words (base, plane, row + limit_ints (x - 1, 0, last) * step);
  words.second = texel_gather_words (base, plane, row + limit_ints (x, 0, last) * step);
  words.third = texel_gather_words (base, plane, row + limit_ints (x + 1, 0, last) * step);
  words.fourth = texel_gather_words (base, plane, row + limit_ints (x + 2, 0, last) * step);
  return words;
}

INLINE Texel
texel_filter (global const uchar *base, const OclTexelPlane *plane, int kind, int taps, ints x,
    ints y, const CubicWeights *across, CubicWeights down)
{
  Texel sum = { 0.0f, 0.0f, 0.0f, 0.0f };

  for (int row = -1; row <= 2; row++) {
    Quad words = texel_read_taps (base, plane, kind, taps, x, y + row);

    sum = texel_add (sum, texel_filter_row (words, plane, kind, across), down.first);
    down.first = down.second;
    down.second = down.third;
    down.third = down.fourth;
  }
  return sum;
}

/* The bicubic value at (@x, @y), in the plane's coordinates, with its edges repeated outwards. Any
 * place is safe, and a whole one gives that texel exactly. It may overshoot the codes' range. */
INLINE Texel
texel_sample (global const uchar *frame, const OclTexelPlane *plane, int kind, floats x, floats y)
{
  global const uchar *base = frame + plane->offset;

  x = limit (x, 0.0f, (float) (plane->width - 1));
  y = limit (y, 0.0f, (float) (plane->height - 1));

  ints column = to_ints (x), row = to_ints (y);
  CubicWeights across = cubic_weights (x - to_floats (column));
  CubicWeights down = cubic_weights (y - to_floats (row));

#if LANES > 1
  if (lane_bits ((column < 1) | (column > plane->width - 3)) == 0) {
#ifdef PERMUTE
    if (lane_bits ((row != row[0]) | (((column - column[0]) & -LANES) != 0)) == 0)
      return texel_filter (base, plane, kind, TAPS_NEAR, column, row, &across, down);
#endif
    if (kind != TEXEL_ANY)
      return texel_filter (base, plane, kind, TAPS_INSIDE, column, row, &across, down);
  }
#endif
  return texel_filter (base, plane, kind, TAPS_ANYWHERE, column, row, &across, down);
}

/* A channel's bytes, in their place in the word. */
INLINE ints
texel_pack_channel (floats value, const OclTexelPlane *plane, int kind, int c)
{
  if (c >= texel_channels (plane, kind))
    return 0;

  ints bits = to_ints (limit (value, 0.0f, texel_top (plane, kind)) + 0.5f);
  if (texel_is_wide (plane, kind))
    bits = plane->sample.is_big_endian ? (bits & 0xff) * 256 + bits / 256
                                       : bits << texel_low_bits (plane);
  return REINTERPRET (REINTERPRET (bits, uints) << 8 * c * texel_spacing (plane, kind), ints);
}

/* Rounds and writes the texels from (@x, @y) on, as far as the plane's width and no other byte. */
INLINE void
texel_store (global uchar *frame, const OclTexelPlane *plane, int kind, int x, int y, Texel texel)
{
  int step = texel_step (plane, kind), size = texel_is_wide (plane, kind) ? 2 : 1;
  int channels = texel_channels (plane, kind), spacing = texel_spacing (plane, kind);
  global uchar *at = frame + plane->offset + y * plane->stride + x * step;
  ints words = texel_pack_channel (texel.c0, plane, kind, 0) |
      texel_pack_channel (texel.c1, plane, kind, 1) |
      texel_pack_channel (texel.c2, plane, kind, 2) | texel_pack_channel (texel.c3, plane, kind, 3);

#if LANES > 1
  if (x + LANES <= plane->width && channels * size == step && step != 3) {
    if (step == 1)
      *(global stored_uchars *) at = CONVERT (words, stored_uchars);
    else if (step == 2)
      *(global stored_ushorts *) at = CONVERT (words, stored_ushorts);
    else
      *(global stored_ints *) at = words;
    return;
  }
#endif
  for (int lane = 0; lane < min (LANES, plane->width - x); lane++, at += step) {
    int word = LANE (words, lane);

    for (int byte = 0; byte < channels * spacing; byte += spacing) {
      at[byte] = (uchar) (word >> 8 * byte);
      if (size == 2)
        at[byte + 1] = (uchar) (word >> (8 * byte + 8));
    }
  }
}

#endif
