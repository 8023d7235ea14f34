/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a launch and a replay are given: a range, arguments and bindings. */
#pragma once

#include "ocl/runtime/buffer.h"
#include "ocl/runtime/programs.h"

typedef struct
{
  OclArgType type;
  gsize size; /* of the value, or how far into the buffer the kernel reaches */
  union
  {
    OclBuffer *buffer;
    gint32 i;
    guint32 u;
    gfloat f;
    gconstpointer data;
  };
} OclArg;

/* Work-items per dimension; 0 counts as 1 for y and z. It is rounded up to whole groups, so a
 * kernel checks its own bounds. Nothing runs if x is 0. */
typedef struct
{
  gsize x, y, z;
} OclRange;

/* Something that changes between the replays of a command list: a buffer, or host memory. */
typedef struct
{
  OclBuffer *buffer;
  gpointer data;
  gsize size;
} OclBinding;

/* How many pieces of @divisor cover @value. */
static inline gint
ocl_divide_up (gint value, gint divisor)
{
  return (value + divisor - 1) / divisor;
}

/* clang-format off */
#define OCL_RANGE(...) ((OclRange) { __VA_ARGS__ })

/* @bytes is worked out from the shapes of this launch, not taken from the buffer. */
#define OCL_BUFFER(value, bytes) ((OclArg) { OCL_ARG_BUFFER, (bytes), { .buffer = (value) } })
#define OCL_INT(value) ((OclArg) { OCL_ARG_INT, sizeof (gint32), { .i = (gint32) (value) } })
#define OCL_UINT(value) ((OclArg) { OCL_ARG_UINT, sizeof (guint32), { .u = (guint32) (value) } })
#define OCL_FLOAT(value) ((OclArg) { OCL_ARG_FLOAT, sizeof (gfloat), { .f = (gfloat) (value) } })
/* A struct by value, declared in a header that C and OpenCL C share. It is copied at the launch. */
#define OCL_STRUCT(value) ((OclArg) { OCL_ARG_STRUCT, sizeof (value), { .data = &(value) } })

/* @bytes is how far the commands reach, where a bound struct takes them further than recorded. */
#define OCL_BIND_BUFFER(value, bytes) ((OclBinding) { .buffer = (value), .size = (bytes) })
/* Memory that transfers use, or that holds structs given to launches. */
#define OCL_BIND_MEMORY(pointer, bytes) ((OclBinding) { .data = (gpointer) (pointer), .size = (bytes) })
/* clang-format on */
