/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding an operand in a loop nest. */
#include "kernels/net/layout.h"

/* The operand's place at step @index of the loops from @first_axis outwards. */
INLINE int
locate (const NetExtent *extent, const NetStrides *operand, int first_axis, int index)
{
  int place = operand->offset;

  for (int axis = first_axis; axis < NET_MAX_AXES && index > 0; axis++) {
    int size = extent->sizes[axis];
    place += (index < size ? index : index % size) * operand->strides[axis];
    index = index < size ? 0 : index / size;
  }
  return place;
}

INLINE int
count_steps (const NetExtent *extent, int first_axis)
{
  int count = 1;

  for (int axis = first_axis; axis < NET_MAX_AXES; axis++)
    count *= extent->sizes[axis];
  return count;
}
