/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in functions that are the same on any processor. Each is an overload for scalars and
 * for vectors of 2, 4, 8 and 16, as the specification has it. What is missing from the headers
 * below fails to compile; add it there. The includer defines, in the form that suits its processor,
 * LIBM (name) for a math function of floats, MINIMUM and MAXIMUM, and MINIMUM_NUMBER and
 * MAXIMUM_NUMBER, which pass over a NaN. */
#pragma once

#define BUILTIN static inline __attribute__ ((overloadable, always_inline, unused))

/* DEFINE (..., width) for each width; a scalar's is empty. */
#define FOR_VECTORS(DEFINE, ...) \
  DEFINE (__VA_ARGS__, 2) DEFINE (__VA_ARGS__, 4) DEFINE (__VA_ARGS__, 8) DEFINE (__VA_ARGS__, 16)
#define FOR_WIDTHS(DEFINE, ...) DEFINE (__VA_ARGS__, ) FOR_VECTORS (DEFINE, __VA_ARGS__)

/* A loop that the compiler unrolls, and turns back into one vector operation where there is one. */
#define FOR_LANES(lane, count) _Pragma ("unroll") for (int lane = 0; lane < (count); lane++)

#include "kernels/native/vectors.h"
#include "kernels/native/math.h"
#include "kernels/native/conversions.h"
#include "kernels/native/integers.h"
