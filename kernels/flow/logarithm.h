/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logarithms and powers to base 2 that are the same to the bit on every device. They read a float's
 * bits as a number, so they are exact at powers of two and straight in between. */
#ifndef OCL_KERNELS_FLOW_LOGARITHM_H
#define OCL_KERNELS_FLOW_LOGARITHM_H

#include "kernels/flow/tuning.h"
#include "kernels/image/lanes.h"

#define BITS_OF_ONE 0x3f800000
#define BITS_PER_OCTAVE 8388608.0f

/* Wants positive values. */
INLINE floats
rough_log (floats values)
{
  return to_floats (REINTERPRET (values, ints) - BITS_OF_ONE) * (1.0f / BITS_PER_OCTAVE);
}

INLINE floats
rough_exp (floats values)
{
  return REINTERPRET (
      to_ints (limit (values, -OCTAVES, OCTAVES) * BITS_PER_OCTAVE) + BITS_OF_ONE, floats);
}

#endif
