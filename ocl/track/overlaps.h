/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the boxes of one list that overlap those of another, without trying every pair. */
#pragma once

#include "ocl/base/geometry.h"

/* A box is paired with no more than this many others, which bounds the time for a pile of boxes. */
#define OCL_MAX_OVERLAPS 32

typedef struct
{
  guint first, second; /* indices into the two lists */
  gfloat gain; /* left at 0, for ocl_assign() */
} OclPair;

/* Fills @pairs with OclPairs, in the order of @first. All edges must be finite. */
void ocl_find_overlaps (
    const OclBounds *first, guint n_first, const OclBounds *second, guint n_second, GArray *pairs);
