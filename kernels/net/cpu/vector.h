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

  Vector lanes = 0.0f;
  if (count == LANES / 2) {
    lanes.lo = *(global const UnalignedHalfVector *) from;
    return lanes;
  }

  Vector copy = 0.0f;
  ROLLED_FOR (int i = 0; i < count; i++)
    ((float *) &copy)[i] = from[i];
  return copy;
}

/* Stores nothing if @count is not positive. */
INLINE void
store_lanes (Vector value, global float *to, int count)
{
  if (count >= LANES) {
    store_vector (value, to);
    return;
  }

#if LANES == 16
  float8 eight = value.lo;
  if (count >= 8) {
    vstore8 (eight, 0, to);
    eight = value.hi, to += 8, count -= 8;
  }
#else
  float8 eight = value;
#endif
  float4 four = eight.lo;
  if (count >= 4) {
    vstore4 (four, 0, to);
    four = eight.hi, to += 4, count -= 4;
  }
  float2 two = four.lo;
  if (count >= 2) {
    vstore2 (two, 0, to);
    two = four.hi, to += 2, count -= 2;
  }
  if (count >= 1)
    *to = two.x;
}

/* Where the vector at @start begins if it is moved back to end within @count >= LANES elements. The
 * overlap is computed twice, which costs less than a ragged end. */
INLINE int
fit_vector (int start, int count)
{
  return start + LANES <= count ? start : count - LANES;
}

INLINE float
add_lanes (Vector vector)
{
#if LANES == 16
  float8 eight = vector.lo + vector.hi;
#else
  float8 eight = vector;
#endif
  float4 four = eight.lo + eight.hi;

  return (four.x + four.z) + (four.y + four.w);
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

INLINE Vector
leak_vector (Vector x, float slope)
{
  return x < (Vector) 0.0f ? x * slope : x;
}

/* Splits @x * @factor, which is within +-126, into an integer n and the rest, and returns 2^n. */
INLINE Vector
split_exponent (Vector x, float factor, Vector *rest)
{
  const float rounder = 12583039.0f; /* 1.5 * 2^23 + 127: adding it leaves n's exponent field */
  Vector shifted = x * factor + rounder;

  *rest = x * factor + (rounder - shifted);
  return as_vector ((as_mask (shifted) & 255) << 23);
}

/* 2^(@x * @factor), with a minimax polynomial for the rest, which is within 1e-7. */
INLINE Vector
power_of_two (Vector x, float factor)
{
  Vector r, whole = split_exponent (x, factor, &r);
  Vector series = r * 0.00132647499f + 0.00967152063f;

  series = series * r + 0.0555073376f;
  series = series * r + 0.24022242f;
  series = series * r + 0.693146978f;
  return (series * r + 1.0f) * whole;
}

/* It levels off where floats end, at 6e37 and 2e-38. */
INLINE Vector
exp_vector (Vector x)
{
  return power_of_two (clip_vector (x, -87.0f, 87.0f), M_LOG2E_F);
}

/* @x * sigmoid (@gate). As it divides anyway, the power of the rest is a ratio of two quadratics,
 * which is within 5e-7. */
INLINE Vector
gate_vector (Vector x, Vector gate)
{
  Vector r, whole = split_exponent (clip_vector (gate, -87.0f, 87.0f), -M_LOG2E_F, &r);
  Vector even = r * 0.0399377142f * r + 1.0f, denominator = even - r * 0.346571436f;

  return x * denominator / ((r * 0.346571436f + even) * whole + denominator);
}

/* As max (x, 0) - |x| * P (-|x|), where P is the normal distribution. A minimax polynomial gives
 * its logarithm, and so the result within 2e-7 without a division. Past 6 the tail is nothing. */
INLINE Vector
gelu_vector (Vector x)
{
  Vector size = fabs (x);

  size = size > (Vector) 6.0f ? (Vector) 6.0f : size;
  Vector series = size * 2.65736334e-5f - 0.000711013897f;
  series = series * size + 0.00788567957f;
  series = series * size - 0.053105221f;
  series = series * size - 0.459001825f;
  series = series * size - 1.15112768f;
  return at_least (x, (Vector) 0.0f) - size * power_of_two (series * size - 1.0f, 1.0f);
}

/* The host gives "none" as a clip to the infinities. */
INLINE Vector
activate_vector (Vector x, NetActivation activation)
{
  if (activation.kind <= NET_ACTIVATION_CLIP)
    return clip_vector (x, activation.alpha, activation.beta);

  switch (activation.kind) {
    case NET_ACTIVATION_LEAKY:
      return leak_vector (x, activation.alpha);
    case NET_ACTIVATION_HARD_SIGMOID:
      return clip_vector (x * activation.alpha + activation.beta, 0.0f, 1.0f);
    case NET_ACTIVATION_HARD_SWISH:
      return x * clip_vector (x * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f);
    case NET_ACTIVATION_GELU:
      return gelu_vector (x);
    case NET_ACTIVATION_GELU_SIGMOID:
      return gate_vector (x, x * (activation.alpha + activation.beta * x * x));
    default:
      return gate_vector (activation.kind == NET_ACTIVATION_SWISH ? x : (Vector) 1.0f, x);
  }
}

/* The same in place, for an even @count. The costly kinds have loops of their own, in which the
 * long chains of several vectors overlap. */
INLINE void
activate_vectors (Vector *values, int count, NetActivation activation)
{
  if (activation.kind == NET_ACTIVATION_SWISH) {
    ROLLED_FOR (int i = 0; i < count; i += 2) {
      Vector first = values[i], second = values[i + 1];
      values[i] = gate_vector (first, first);
      values[i + 1] = gate_vector (second, second);
    }
  } else if (activation.kind == NET_ACTIVATION_GELU) {
    ROLLED_FOR (int i = 0; i < count; i += 2) {
      Vector first = values[i], second = values[i + 1];
      values[i] = gelu_vector (first);
      values[i + 1] = gelu_vector (second);
    }
  } else {
    ROLLED_FOR (int i = 0; i < count; i++)
      values[i] = activate_vector (values[i], activation);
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
