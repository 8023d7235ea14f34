/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL C's built-in functions for kernels that are compiled ahead of time, where no driver
 * supplies them. */
#pragma once

#include <opencl-c-base.h> /* clang's: types, constants and as_type() */

/* Memory is flat, and a kernel is a plain function that is told its work-item. */
#define global
#define __global
#define OCL_WORK_ITEM uint work_item_x, uint work_item_y, uint work_item_z
#define get_global_id(axis) \
  ((size_t) ((axis) == 0 ? work_item_x : (axis) == 1 ? work_item_y : work_item_z))

#define LIBM(name) __builtin_##name##f
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
#define MINIMUM_NUMBER(a, b) ((a) < (b) || (b) != (b) ? (a) : (b))
#define MAXIMUM_NUMBER(a, b) ((a) > (b) || (b) != (b) ? (a) : (b))
#include "kernels/native/overloads.h"
