/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the pairs that gain most in sum, with no member of either list in two of them. */
#pragma once

#include "ocl/track/overlaps.h"

/* The sum is within this much per chosen pair of the best one. */
#define OCL_ASSIGNMENT_TOLERANCE 0.02f

/* @pairs are in the order of their first members, and their gains are finite. One that gains
 * nothing is never chosen. Sets each of @owners to the first member that was paired with that
 * second member, or to -1. */
void ocl_assign (const OclPair *pairs, guint n_pairs, gint *owners, guint n_second);
