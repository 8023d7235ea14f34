/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets one kernel body serve every device. For OpenCL C only.
 *
 * A body walks along a row of a plane, LANES elements at a time, with the types `floats` and
 * `ints`. By default there is one lane and a work-item has one element. A CPU program defines
 * WHOLE_ROWS: then the lanes fill a register and a work-item has a whole row. With ONE_LANE as
 * well, it walks that row an element at a time, and with MAX_LANES that many at most.
 *
 * The result of a comparison is 1 in one lane and -1 in several, so it may only feed ?:, &, | and
 * lane_bits(). The arithmetic is additions and multiplications that are never fused, which every
 * device rounds alike, so that a near tie falls the same way on all of them. */
#ifndef OCL_KERNELS_IMAGE_LANES_H
#define OCL_KERNELS_IMAGE_LANES_H

#include "kernels/image/plane.h"

#pragma OPENCL FP_CONTRACT OFF

#ifdef WHOLE_ROWS
#define SPAN 0x8000 /* longer than any row */
#else
#define SPAN 1
#endif

/* Unless told that a kernel has vectors of its own, Intel's runtime for CPUs spends a minute on
 * spreading it over work-items too. */
#if defined(WHOLE_ROWS) && defined(__SPIR__)
#define kernel __attribute__ ((vec_type_hint (float8))) __kernel
#endif

#if defined(WHOLE_ROWS) && !defined(ONE_LANE)

#if defined(MAX_LANES) && MAX_LANES < OCL_VECTOR_WIDTH
#define LANES MAX_LANES
#else
#define LANES OCL_VECTOR_WIDTH
#endif
#define LANE(values, lane) (values)[lane]

typedef float floats __attribute__ ((ext_vector_type (LANES)));
typedef int ints __attribute__ ((ext_vector_type (LANES)));
typedef uint uints __attribute__ ((ext_vector_type (LANES)));

/* Vectors in memory, at any address. */
typedef float stored_floats __attribute__ ((ext_vector_type (LANES), aligned (1), may_alias));
typedef int stored_ints __attribute__ ((ext_vector_type (LANES), aligned (1), may_alias));
typedef ushort stored_ushorts __attribute__ ((ext_vector_type (LANES), aligned (1), may_alias));
typedef uchar stored_uchars __attribute__ ((ext_vector_type (LANES), aligned (1), may_alias));

#define CONVERT(values, type) __builtin_convertvector(values, type)
#define REINTERPRET(values, type) __builtin_astype (values, type)

#else

#define LANES 1
#define LANE(values, lane) (values)

typedef float floats;
typedef int ints;
typedef uint uints;
typedef float stored_floats;
typedef int stored_ints;
typedef ushort stored_ushorts;
typedef uchar stored_uchars;

#define CONVERT(values, type) ((type) (values))
#define REINTERPRET(values, type) REINTERPRET_##type (values)
#define REINTERPRET_floats as_float
#define REINTERPRET_ints as_int
#define REINTERPRET_uints as_uint

#endif

/* The elements of a row of @width that work-item @item has, @step at a time. */
#if SPAN > 1
#define FOR_SPAN(x, item, width, step) \
  for (int x = (item) *SPAN; x < min (((item) + 1) * SPAN, (width)); x += (step))
#else
/* Plainly one round, or a GPU's compiler fills registers with what a second would need. */
#define FOR_SPAN(x, item, width, step) \
  for (int x = (item), x##_is_due = x < (width); x##_is_due; x##_is_due = 0)
#endif

#define EACH_LANE(lane) for (int lane = 0; lane < LANES; lane++)

#if (defined(__clang__) || defined(NVIDIA_PTX)) && !defined(OCL_SANITIZED)
#define UNROLL _Pragma ("unroll")
#else
#define UNROLL
#endif

/* Counts the work-items that have elements, row by row. */
INLINE int
span_number (int item, int y, int width)
{
  return y * ((width + SPAN - 1) / SPAN) + item;
}

/* Where a row starts. */
INLINE int
plane_row (OclPlane plane, int channels, int y)
{
  return OCL_PLANE_MARGIN + y * channels * plane.pitch;
}

/* Where the nearest row that exists starts. */
INLINE int
plane_nearest_row (OclPlane plane, int channels, int y)
{
  return plane_row (plane, channels, min (max (y, 0), plane.height - 1));
}

INLINE int
feature_index (OclFeaturePlane features, int x, int y)
{
  return plane_row (features.plane, 1, y + features.border) + features.border + x;
}

INLINE floats
load_floats (global const float *at)
{
  return *(global const stored_floats *) at;
}

INLINE void
store_floats (global float *at, floats values)
{
  *(global stored_floats *) at = values;
}

INLINE ints
load_ints (global const int *at)
{
  return *(global const stored_ints *) at;
}

INLINE void
store_ints (global int *at, ints values)
{
  *(global stored_ints *) at = values;
}

INLINE ints
load_ushorts (global const ushort *at)
{
  return CONVERT (*(global const stored_ushorts *) at, ints);
}

INLINE void
store_ushorts (global ushort *at, ints values)
{
  *(global stored_ushorts *) at = CONVERT (values, stored_ushorts);
}

INLINE floats
to_floats (ints values)
{
  return CONVERT (values, floats);
}

/* Rounds towards zero. */
INLINE ints
to_ints (floats values)
{
  return CONVERT (values, ints);
}

/* Halves round away from zero. */
INLINE ints
round_to_ints (floats values)
{
  return to_ints (values + (values < 0.0f ? -0.5f : 0.5f));
}

/* In 0...255. */
INLINE floats
load_luma (global const ushort *at)
{
  return to_floats (load_ushorts (at)) * (1.0f / OCL_LUMA_ONE);
}

/* x, x + 1, ... */
INLINE ints
count_from (int x)
{
  ints lanes = 0;

  UNROLL
  EACH_LANE (lane)
    LANE (lanes, lane) = lane;
  return lanes + x;
}

/* A bit for each lane where @condition holds, the first lane's lowest. */
INLINE int
lane_bits (ints condition)
{
#if LANES == 1
  return condition;
#elif LANES == 16 && defined(__AVX512DQ__)
  return __builtin_ia32_cvtd2mask512 (condition);
#elif LANES == 8 && defined(__AVX__)
  return __builtin_ia32_movmskps256 (REINTERPRET (condition, floats));
#else
  int bits = 0;

  UNROLL
  EACH_LANE (lane)
    bits |= condition[lane] & 1 << lane;
  return bits;
#endif
}

#define ALL_LANES ((1 << LANES) - 1)

/* Compilers for SPIR, such as Oclgrind's, may lack clang's builtin. */
#if defined(__SPIR__)
#define LOWEST_BIT(bits) (31 - clz ((bits) & -(bits)))
#else
#define LOWEST_BIT(bits) __builtin_ctz (bits)
#endif

/* Visits the lanes where @condition holds. */
#if LANES == 1
#define EACH_LANE_WHERE(lane, condition) for (int lane = 0; lane < (condition); lane++)
#else
#define EACH_LANE_WHERE(lane, condition) \
  for (int remaining = lane_bits (condition), lane; \
       remaining != 0 && (lane = LOWEST_BIT (remaining), 1); remaining &= remaining - 1)
#endif

INLINE float
sum_lanes (floats values)
{
  float sum = 0.0f;

  UNROLL
  EACH_LANE (lane)
    sum += LANE (values, lane);
  return sum;
}

INLINE floats
lesser (floats a, floats b)
{
  return a < b ? a : b;
}

INLINE floats
greater (floats a, floats b)
{
  return a > b ? a : b;
}

/* NaN becomes @low, so the result is safe as an index. */
INLINE floats
limit (floats values, float low, float high)
{
  return lesser (greater (values, low), high);
}

INLINE ints
limit_ints (ints values, ints low, ints high)
{
  values = values > low ? values : low;
  return values < high ? values : high;
}

INLINE ints
distance_between (ints a, ints b)
{
  return a > b ? a - b : b - a;
}

INLINE floats
magnitude (floats values)
{
  return REINTERPRET (REINTERPRET (values, ints) & 0x7fffffff, floats);
}

INLINE floats
blend (floats from, floats to, floats share)
{
  return from + (to - from) * share;
}

/* Devices round division and roots differently, so these start from the exponent negated or halved,
 * and take Newton steps. All want positive values. Within 1.5%, for weights: */
INLINE floats
rough_inverse (floats values)
{
  floats guess = REINTERPRET (0x7ef311c7 - REINTERPRET (values, ints), floats);

  return guess * (2.0f - values * guess);
}

/* Exact at powers of two and straight between them, so up to an eighth too high. */
INLINE floats
crude_inverse (floats values)
{
  return REINTERPRET (0x7f000000 - REINTERPRET (values, ints), floats);
}

/* Within 2e-7. */
INLINE floats
inverse (floats values)
{
  floats guess = rough_inverse (values);

  guess *= 2.0f - values * guess;
  return guess * (2.0f - values * guess);
}

/* Within 0.2%. */
INLINE floats
rough_inverse_root (floats values)
{
  floats guess = REINTERPRET (0x5f375a86 - (REINTERPRET (values, ints) >> 1), floats);

  return guess * (1.5f - 0.5f * values * guess * guess);
}

/* Within 5e-6. Takes zero too. */
INLINE floats
root (floats values)
{
  floats guess = rough_inverse_root (values);

  return values * guess * (1.5f - 0.5f * values * guess * guess);
}

INLINE floats
gather_floats (global const float *row, ints indices)
{
  floats values = 0.0f;

  UNROLL
  EACH_LANE (lane)
    LANE (values, lane) = row[LANE (indices, lane)];
  return values;
}

INLINE ints
gather_ints (global const int *row, ints indices)
{
  ints values = 0;

  UNROLL
  EACH_LANE (lane)
    LANE (values, lane) = row[LANE (indices, lane)];
  return values;
}

/* gather_floats() where no index is below the first, or LANES or more above it. */
INLINE floats
gather_near_floats (global const float *row, ints indices)
{
#if LANES == 1
  return row[indices];
#else
  return __builtin_shufflevector (load_floats (row + indices[0]), indices - indices[0]);
#endif
}

typedef struct
{
  ints first, second, third, fourth;
} Quad;

/* Four consecutive elements from each index. */
INLINE Quad
gather_quad (global const ushort *row, ints indices)
{
#if LANES == 1
  Quad quad = { row[indices], row[indices + 1], row[indices + 2], row[indices + 3] };
#else
  typedef int stored_pair __attribute__ ((ext_vector_type (2), aligned (1), may_alias));
  union
  {
    ints all;
    int4 fours[LANES / 4];
  } early, late;

  if (lane_bits (indices != count_from (indices[0])) == 0) {
    /* Smooth motion keeps neighbours side by side. */
    global const ushort *at = row + indices[0];
    return (Quad){ load_ushorts (at), load_ushorts (at + 1), load_ushorts (at + 2),
      load_ushorts (at + 3) };
  }
  UNROLL
  for (int lane = 0; lane < LANES; lane += 4) {
    int4 low = (int4) (*(global const stored_pair *) (row + indices[lane]),
        *(global const stored_pair *) (row + indices[lane + 1]));
    int4 high = (int4) (*(global const stored_pair *) (row + indices[lane + 2]),
        *(global const stored_pair *) (row + indices[lane + 3]));

    early.fours[lane / 4] = (int4) (low.even, high.even);
    late.fours[lane / 4] = (int4) (low.odd, high.odd);
  }
  Quad quad = { early.all & 0xffff, early.all >> 16 & 0xffff, late.all & 0xffff,
    late.all >> 16 & 0xffff };
#endif
  return quad;
}

/* Stores @values at @x of a row of @width, with the apron beside them if there is one. The first
 * test has a GPU branch past the aprons' stores, where it would else issue them all, masked. */
#define STORE_WITH_APRON(store, row, x, width, values) \
  do { \
    store ((row) + (x), values); \
    if ((x) != 0 && (x) + LANES < (width)) \
      break; \
    if ((x) == 0) { \
      UNROLL \
      for (int apron = 1; apron <= OCL_PLANE_APRON; apron++) \
        (row)[-apron] = LANE (values, 0); \
    } \
    if ((x) + LANES >= (width)) { \
      UNROLL \
      for (int apron = 0; apron < OCL_PLANE_APRON; apron++) \
        (row)[(width) + apron] = LANE (values, (width) - (x) -1); \
    } \
  } while (0)

INLINE void
store_row_floats (global float *row, int x, int width, floats values)
{
  STORE_WITH_APRON (store_floats, row, x, width, values);
}

INLINE void
store_row_ushorts (global ushort *row, int x, int width, ints values)
{
  STORE_WITH_APRON (store_ushorts, row, x, width, values);
}

#endif
