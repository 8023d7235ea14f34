/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectors of LANES floats, for the CPU kernels. */
#include "kernels/net/cpu/layout.h"

#define LANES NET_CPU_LANES (OCL_VECTOR_WIDTH)

#if LANES == 16
typedef float16 Vector;
typedef int16 Mask;
typedef float8 HalfVector;
#define as_vector as_float16
#define as_mask as_int16
#else
typedef float8 Vector;
typedef int8 Mask;
typedef float4 HalfVector;
#define as_vector as_float8
#define as_mask as_int8
#endif

typedef Vector __attribute__ ((aligned (4))) UnalignedVector;
typedef HalfVector __attribute__ ((aligned (4))) UnalignedHalfVector;

/* Loops whose arrays must live in registers. A driver may optimise a helper before it inlines it,
 * when a @count that is constant at each call is not yet known: hence the fixed @limit. */
#define UNROLLED(index, limit) _Pragma ("unroll") for (int index = 0; index < (limit); index++)
#define UNROLLED_UP_TO(index, count, limit) \
  UNROLLED (index, limit) \
    if (index < (count))

/* Loops that gain nothing from being unrolled, and would take longer to compile. */
#define ROLLED_FOR _Pragma ("nounroll") for

INLINE Vector
load_vector (global const float *from)
{
  return *(global const UnalignedVector *) from;
}

INLINE void
store_vector (Vector value, global float *to)
{
  *(global UnalignedVector *) to = value;
}

/* The first @count lanes, and zeros. */
INLINE Vector
load_lanes (global const float *from, int count)
{
  if (count >= LANES)
    return load_vector (from);

  Vector value = 0.0f;
  if (count == LANES / 2) {
    value.lo = *(global const UnalignedHalfVector *) from;
    return value;
  }

  Vector lanes = 0.0f;
  ROLLED_FOR (int i = 0; i < count; i++)
    ((float *) &lanes)[i] = from[i];
  return lanes;
}

INLINE void
store_lanes (Vector value, global float *to, int count)
{
  if (count >= LANES) {
    store_vector (value, to);
  } else if (count == LANES / 2) {
    *(global UnalignedHalfVector *) to = value.lo;
  } else {
    Vector lanes = value;
    ROLLED_FOR (int i = 0; i < count; i++)
      to[i] = ((float *) &lanes)[i];
  }
}

/* Where the vector at @start begins if it is moved back to end within @count >= LANES elements. The
 * overlap is computed twice, which costs less than a ragged end. */
INLINE int
fit_vector (int start, int count)
{
  return start + LANES <= count ? start : count - LANES;
}

/* Asks for a line to be brought into the second-level cache. Any address will do. */
INLINE void
prefetch_line (size_t address)
{
#if defined(__x86_64__) || defined(__aarch64__)
  __builtin_prefetch ((const void *) address, 0, 2);
#endif
}

/* These two keep a NaN in @x. */
INLINE Vector
at_least (Vector x, Vector low)
{
  return x < low ? low : x;
}

INLINE Vector
clip_vector (Vector x, float low, float high)
{
  x = at_least (x, (Vector) low);
  return x > (Vector) high ? (Vector) high : x;
}

/* As 2^n times a series in the remainder. It levels off where floats end, at 6e37 and 2e-38. */
INLINE Vector
exp_vector (Vector x)
{
  const float rounder = 12582912.0f; /* 1.5 * 2^23: adding it leaves an integer in the low bits */
  Vector y = clip_vector (x, -87.0f, 87.0f);
  Vector shifted = y * 1.44269504f + rounder;
  Vector n = shifted - rounder;
  Vector r = y - n * 0.693359375f + n * 2.12194440e-4f; /* ln 2, in two parts */
  Vector series = r * (1.0f / 720.0f) + 1.0f / 120.0f;

  series = series * r + 1.0f / 24.0f;
  series = series * r + 1.0f / 6.0f;
  series = series * r + 0.5f;
  series = series * r + 1.0f;
  series = series * r + 1.0f;
  return series * as_vector (((as_mask (shifted) + 127) & 255) << 23);
}

/* The host gives "none" as a clip to the infinities. */
INLINE Vector
activate_vector (Vector x, NetActivation activation)
{
  if (activation.kind <= NET_ACTIVATION_CLIP)
    return clip_vector (x, activation.alpha, activation.beta);

  switch (activation.kind) {
    case NET_ACTIVATION_LEAKY:
      return x < (Vector) 0.0f ? x * activation.alpha : x;
    case NET_ACTIVATION_HARD_SIGMOID:
      return clip_vector (x * activation.alpha + activation.beta, 0.0f, 1.0f);
    case NET_ACTIVATION_HARD_SWISH:
      return x * clip_vector (x * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f);
    default:
      return (activation.kind == NET_ACTIVATION_SWISH ? x : (Vector) 1.0f) /
          (1.0f + exp_vector (-x));
  }
}

/* Adds the residual to up to @count channels of a convolution, activates them and stores them. */
INLINE void
finish_vector (Vector sum, global const float *residual, global float *output, const NetConv *conv,
    int pixel, int channel, int count)
{
  if (conv->has_residual) {
    sum += load_lanes (
        residual + (conv->residual.offset + pixel * conv->residual.pixel_stride + channel), count);
  }
  store_lanes (activate_vector (sum, conv->activation),
      output + (conv->output.offset + pixel * conv->output.pixel_stride + channel), count);
}

INLINE int
smaller (int a, int b)
{
  return a < b ? a : b;
}

INLINE int
larger (int a, int b)
{
  return a > b ? a : b;
}
