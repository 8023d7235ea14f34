/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL C's built-in functions for kernels that are compiled ahead of time, where no driver
 * supplies them. Each is an overload for scalars and for vectors of 2, 4, 8 and 16, as the
 * specification has it. What is missing from the headers below fails to compile; add it there. */
#pragma once

#include <opencl-c-base.h> /* clang's: types, constants and as_type() */

/* Memory is flat, and a kernel is a plain function that is told its work-item. */
#define global
#define __global
#define OCL_WORK_ITEM uint work_item_x, uint work_item_y, uint work_item_z
#define get_global_id(axis) \
  ((size_t) ((axis) == 0 ? work_item_x : (axis) == 1 ? work_item_y : work_item_z))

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
