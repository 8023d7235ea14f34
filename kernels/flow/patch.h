/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cost of a match: the sum of absolute differences between two square patches of features.
 * It is an integer, so every variant here gives the same. */
#ifndef OCL_KERNELS_FLOW_PATCH_H
#define OCL_KERNELS_FLOW_PATCH_H

#include "kernels/flow/level.h"
#include "kernels/image/lanes.h"

/* Patches are compared in strips of this many features, which is 16 bytes. */
#define STRIP 8

#if LANES > 1

typedef uchar strip_bytes __attribute__ ((ext_vector_type (16), aligned (1), may_alias));

INLINE int
strip_cost (global const ushort *a, global const ushort *b, int pitch, int columns, int rows)
{
  uchar16 mask = as_uchar16 ((short8) (0, 1, 2, 3, 4, 5, 6, 7) < (short) columns);
#ifdef __SSE2__
  typedef char signed_bytes __attribute__ ((vector_size (16)));
  int4 sums = 0;
#else
  ushort16 sums = 0;
#endif

  for (int y = 0; y < rows; y++) {
    uchar16 first = *(global const strip_bytes *) (a + y * pitch) & mask;
    uchar16 second = *(global const strip_bytes *) (b + y * pitch) & mask;
#ifdef __SSE2__
    sums += as_int4 (__builtin_ia32_psadbw128 (
        __builtin_astype (first, signed_bytes), __builtin_astype (second, signed_bytes)));
#else
    sums += CONVERT (first > second ? first - second : second - first, ushort16);
#endif
  }
#ifdef __SSE2__
  return sums.x + sums.z;
#else
  int8 eight = CONVERT (sums.lo + sums.hi, int8);
  int4 four = eight.lo + eight.hi;
  return four.x + four.y + four.z + four.w;
#endif
}

/* Patches of the usual size, packed two rows to a register, for comparing them many times. */
#ifdef __AVX2__
#define HOLDS_PATCH
typedef char two_strips __attribute__ ((vector_size (32)));
typedef struct
{
  int8 rows[LANES][STRIP / 2];
} HeldPatch;

INLINE int8
load_two_strips (global const ushort *at, int pitch)
{
  return (int8) (as_int4 (*(global const strip_bytes *) at),
      as_int4 (*(global const strip_bytes *) (at + pitch)));
}

INLINE void
hold_patch (HeldPatch *patch, global const ushort *features, ints indices, int pitch)
{
  EACH_LANE (lane) {
    UNROLL
    for (int y = 0; y < STRIP; y += 2)
      patch->rows[lane][y / 2] = load_two_strips (features + indices[lane] + y * pitch, pitch);
  }
}

INLINE ints
held_patch_costs (const HeldPatch *patch, global const ushort *features, ints indices, int pitch,
    ints wanted, ints enough)
{
  union
  {
    ints all;
    int lanes[LANES];
  } to = { indices }, costs = { 0 };

  EACH_LANE_WHERE (lane, wanted) {
    global const ushort *at = features + to.lanes[lane];
    int8 sums = 0;

    UNROLL
    for (int y = 0; y < STRIP; y += 2)
      sums += as_int8 (__builtin_ia32_psadbw256 (
          __builtin_astype (load_two_strips (at + y * pitch, pitch), two_strips),
          __builtin_astype (patch->rows[lane][y / 2], two_strips)));

    int4 four = sums.lo + sums.hi;
    costs.lanes[lane] = four.x + four.z;
  }
  return costs.all;
}
#endif

#elif defined(WORD_LOADS)

INLINE uint
add_differences (uint a, uint b, uint sum)
{
#ifdef NVIDIA_PTX
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
  return sum;
#else
  uchar4 differences = abs_diff (as_uchar4 (a), as_uchar4 (b));
  return sum + differences.x + differences.y + differences.z + differences.w;
#endif
}

/* Two features from aligned words, starting @odd features into the first. */
INLINE uint
feature_pair (global const uint *words, int odd)
{
  uint low = words[0], high = words[1];

  return odd ? as_uint ((ushort2) (as_ushort2 (low).y, as_ushort2 (high).x)) : low;
}

INLINE int
strip_cost (global const ushort *a, global const ushort *b, int pitch, int columns, int rows)
{
  int a_odd = (size_t) a >> 1 & 1, b_odd = (size_t) b >> 1 & 1;
  global const uint *a_words = (global const uint *) (a - a_odd);
  global const uint *b_words = (global const uint *) (b - b_odd);
  uint sum = 0;

  for (int y = 0; y < rows; y++) {
    for (int x = 0; 2 * x < columns; x++) {
      uint mask = 2 * x + 1 < columns ? 0xffffffffu : 0xffffu;
      sum = add_differences (feature_pair (a_words + y * (pitch / 2) + x, a_odd) & mask,
          feature_pair (b_words + y * (pitch / 2) + x, b_odd) & mask, sum);
    }
  }
  return (int) sum;
}

/* A patch of the usual size, which a work-item keeps for all its comparisons where it has the
 * registers. */
#if defined(MANY_REGISTERS) && defined(NVIDIA_PTX)
#define HOLDS_PATCH

typedef struct
{
  uint4 rows[STRIP];
} HeldPatch;

INLINE uint
shift_pair (uint low, uint high, uint bits)
{
  uint word;

  asm("shf.r.clamp.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(bits));
  return word;
}

/* The strip in row @y of the patch @at, from three aligned loads. */
INLINE uint4
load_strip (global const ushort *at, int pitch, int y)
{
  int offset = (size_t) at >> 1 & 3;
  global const uint2 *pairs = (global const uint2 *) (at - offset) + y * (pitch >> 2);
  uint2 first = pairs[0], second = pairs[1], third = pairs[2];
  uint4 words = offset & 2 ? (uint4) (first.y, second, third.x) : (uint4) (first, second);
  uint4 next = (uint4) (words.yzw, offset & 2 ? third.y : third.x);
  uint shift = (offset & 1) * 16;

  return (uint4) (shift_pair (words.x, next.x, shift), shift_pair (words.y, next.y, shift),
      shift_pair (words.z, next.z, shift), shift_pair (words.w, next.w, shift));
}

INLINE void
hold_patch (HeldPatch *patch, global const ushort *features, int index, int pitch)
{
  UNROLL
  for (int y = 0; y < STRIP; y++)
    patch->rows[y] = load_strip (features + index, pitch, y);
}

INLINE int
held_patch_costs (const HeldPatch *patch, global const ushort *features, int index, int pitch,
    int wanted, int enough)
{
  uint left = 0, right = 0;

  if (!wanted)
    return 0;

  UNROLL
  for (int y = 0; y < STRIP; y++) {
    /* Most random candidates have lost by now, and their loads lie far apart. */
    if (y == STRIP / 2 && (int) (left + right) >= enough)
      break;

    uint4 own = patch->rows[y], other = load_strip (features + index, pitch, y);

    left = add_differences (own.y, other.y, add_differences (own.x, other.x, left));
    right = add_differences (own.w, other.w, add_differences (own.z, other.z, right));
  }
  return (int) (left + right);
}
#endif

#else

INLINE int
strip_cost (global const ushort *a, global const ushort *b, int pitch, int columns, int rows)
{
  int sum = 0;

  for (int y = 0; y < rows; y++) {
    for (int x = 0; x < columns; x++) {
      int first = a[y * pitch + x], second = b[y * pitch + x];
      int dx = (first & 0xff) - (second & 0xff), dy = (first >> 8) - (second >> 8);
      sum += max (dx, -dx) + max (dy, -dy);
    }
  }
  return sum;
}

#endif

/* @a and @b are the patches' first features. */
INLINE int
patch_cost (global const ushort *a, global const ushort *b, int pitch, int size)
{
  int sum = 0;

  /* The usual size is spelled out so that its loops unroll. */
  if (size == STRIP)
    return strip_cost (a, b, pitch, STRIP, STRIP);
  for (int x = 0; x < size; x += STRIP)
    sum += strip_cost (a + x, b + x, pitch, min (size - x, STRIP), size);
  return sum;
}

/* The cost of each wanted lane's patches, which start at the given indices. Other lanes cost 0. */
INLINE ints
patch_costs (global const ushort *a, ints a_indices, global const ushort *b, ints b_indices,
    int pitch, int size, ints wanted)
{
  union
  {
    ints all;
    int lanes[LANES];
  } from = { a_indices }, to = { b_indices }, costs = { 0 };

  EACH_LANE_WHERE (lane, wanted)
    costs.lanes[lane] = patch_cost (a + from.lanes[lane], b + to.lanes[lane], pitch, size);
  return costs.all;
}

#endif
