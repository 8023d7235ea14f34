/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quads: four adjacent channels, stored as float or half at an index that is a multiple of four.
 * NVIDIA_CAPABILITY is that of OclDevice.
 *
 * Only kernels declare their pointers `restrict`: Oclgrind cannot run a helper that does. */
#include "kernels/net/element.h"
#include "kernels/net/gpu/layout.h"

INLINE int
divide (int n, NetDivisor divisor)
{
  return (int) ((mul_hi ((uint) n, (uint) divisor.factor) + (uint) n) >> divisor.shift);
}

/* The (x, y, image) of a pixel that is counted through all images. */
INLINE int3
locate_pixel (int pixel, NetDivisor width, NetDivisor height)
{
  int row = divide (pixel, width);
  int image = divide (row, height);

  return (int3) (pixel - row * width.value, row - image * height.value, image);
}

/* Halves travel as integers, since vload_half4() promises the compiler only the alignment of one.
 */
INLINE float2
unpack_pair (uint pair)
{
#if NVIDIA_CAPABILITY
  float low, high;

  __asm__("{ .reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
          : "=f"(low), "=f"(high)
          : "r"(pair));
  return (float2) (low, high);
#else
  return vload_half2 (0, (const half *) &pair);
#endif
}

INLINE uint
pack_pair (float2 values)
{
  uint pair;

#if NVIDIA_CAPABILITY
  __asm__("{ .reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
          : "=r"(pair)
          : "f"(values.x), "f"(values.y));
#else
  vstore_half2_rte (values, 0, (half *) &pair);
#endif
  return pair;
}

INLINE float4
unpack_quad (uint2 halves)
{
  return (float4) (unpack_pair (halves.x), unpack_pair (halves.y));
}

INLINE float4
load_quad (global const float *data, int index, int is_half)
{
  if (is_half)
    return unpack_quad (((global const uint2 *) data)[index >> 2]);
  return ((global const float4 *) data)[index >> 2];
}

INLINE void
store_quad (float4 quad, global float *data, int index, int is_half)
{
  if (is_half)
    ((global uint2 *) data)[index >> 2] = (uint2) (pack_pair (quad.lo), pack_pair (quad.hi));
  else
    ((global float4 *) data)[index >> 2] = quad;
}

/* @kind is that of @activation as a constant, which leaves one case to compile. */
INLINE float4
activate_quad (float4 quad, int kind, NetActivation activation)
{
  activation.kind = kind;
  return (float4) (activate (quad.x, activation), activate (quad.y, activation),
      activate (quad.z, activation), activate (quad.w, activation));
}
