/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Single elements: their storage as float or half, and their activation. */
#include "kernels/net/layout.h"

/* Half storage is for GPUs, so kernels compiled ahead of time never meet it. */
INLINE float
load_element (global const float *data, int index, int is_half)
{
#ifndef OCL_NATIVE
  if (is_half)
    return vload_half (index, (global const half *) data);
#endif
  return data[index];
}

INLINE void
store_element (float value, global float *data, int index, int is_half)
{
#ifndef OCL_NATIVE
  if (is_half) {
    vstore_half_rte (value, index, (global half *) data);
    return;
  }
#endif
  data[index] = value;
}

/* Unlike clamp(), this lets a NaN through, so that a broken model cannot look sound. */
INLINE float
clip (float x, float low, float high)
{
  x = x < low ? low : x;
  return x > high ? high : x;
}

/* The activations that a convolution may carry. */
INLINE float
activate (float x, NetActivation activation)
{
  switch (activation.kind) {
    case NET_ACTIVATION_CLIP:
      return clip (x, activation.alpha, activation.beta);
    case NET_ACTIVATION_LEAKY:
      return x < 0.0f ? activation.alpha * x : x;
    case NET_ACTIVATION_HARD_SIGMOID:
      return clip (activation.alpha * x + activation.beta, 0.0f, 1.0f);
    case NET_ACTIVATION_HARD_SWISH:
      return x * clip (x * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f);
    case NET_ACTIVATION_SIGMOID:
      return 1.0f / (1.0f + exp (-x));
    case NET_ACTIVATION_GELU:
      return 0.5f * x * (1.0f + erf (x * M_SQRT1_2_F));
    case NET_ACTIVATION_GELU_SIGMOID:
      return x / (1.0f + exp (-x * (activation.alpha + activation.beta * x * x)));
    case NET_ACTIVATION_SWISH:
      return x / (1.0f + exp (-x));
    default:
      return x;
  }
}
