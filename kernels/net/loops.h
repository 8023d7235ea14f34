/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding an operand in a loop nest. */
#include "kernels/net/layout.h"

/* The axes are spelt out, since a loop would index a kernel's argument at run time. AMD's compiler
 * then copies it to scratch memory, and Rusticl 22.3 crashes. */
#define EACH_AXIS(visit) visit (0) visit (1) visit (2) visit (3) visit (4) visit (5) visit (6)
#if NET_MAX_AXES != 7
#error "EACH_AXIS must name every axis"
#endif

/* The operand's place at step @index of the loops from @first_axis outwards. */
INLINE int
locate (const NetExtent *extent, const NetStrides *operand, int first_axis, int index)
{
  int place = operand->offset;

#define STEP_ALONG(axis) \
  if (axis >= first_axis && index > 0) { \
    int size = extent->sizes[axis], outer = index < size ? 0 : index / size; \
    place += (index - outer * size) * operand->strides[axis]; \
    index = outer; \
  }
  EACH_AXIS (STEP_ALONG)
  return place;
}

INLINE int
count_steps (const NetExtent *extent, int first_axis)
{
  int count = 1;

#define COUNT_ALONG(axis) count *= axis >= first_axis ? extent->sizes[axis] : 1;
  EACH_AXIS (COUNT_ALONG)
  return count;
}
