/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding one matrix in a stack of them. */
#include "kernels/net/layout.h"

/* The place of the first element of matrix @index. */
INLINE int
locate_matrix (const NetStack *stack, const NetMatrices *operand, int index)
{
  int place = operand->offset;

  /* Spelt out, as in loops.h. */
#define STEP_ALONG_STACK(axis) \
  if (index > 0) { \
    place += index % stack->sizes[axis] * operand->strides[axis]; \
    index /= stack->sizes[axis]; \
  }
  STEP_ALONG_STACK (0) STEP_ALONG_STACK (1) STEP_ALONG_STACK (2) STEP_ALONG_STACK (3) return place;
}

INLINE int
count_matrices (const NetStack *stack)
{
  return stack->sizes[0] * stack->sizes[1] * stack->sizes[2] * stack->sizes[3];
}
