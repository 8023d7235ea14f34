/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic on two elements, by a NET_COMBINE_* other than a copy or a selection. */
#include "kernels/net/layout.h"

INLINE float
combine (int kind, float a, float b)
{
  switch (kind) {
    case NET_COMBINE_ADD:
      return a + b;
    case NET_COMBINE_SUB:
      return a - b;
    case NET_COMBINE_DIV:
      return a / b;
    case NET_COMBINE_MAX:
      return fmax (a, b);
    case NET_COMBINE_MIN:
      return fmin (a, b);
    case NET_COMBINE_POW:
      return pow (a, b);
    case NET_COMBINE_PRELU:
      return a < 0.0f ? a * b : a;
    case NET_COMBINE_REMAINDER:
      return fmod (a, b);
    case NET_COMBINE_EQUAL:
      return a == b ? 1.0f : 0.0f;
    case NET_COMBINE_LESS:
      return a < b ? 1.0f : 0.0f;
    case NET_COMBINE_LESS_EQUAL:
      return a <= b ? 1.0f : 0.0f;
    default:
      return a * b;
  }
}
