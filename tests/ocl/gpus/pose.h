/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans work for a GPU that is not there, to learn which programs the engine would build for it. */
#pragma once

#include "ocl/runtime/programs.h"
#include "ocl/runtime/runtime.h"

/* A program with one set of defines. */
typedef struct
{
  const OclProgramSource *source;
  gchar *defines; /* never NULL */
} TestVariant;

/* A context on a device that reports what @gpu does and runs no kernel. */
OclContext *test_gpu_pose (const OclDevice *gpu);

/* Plans flow and a range of nets, in both precisions, on such a context.
 * Returns a TestVariant for each program that was asked for. Ends the program if a
 * plan fails, as it does when a kernel's group is too large. Not thread-safe. */
GPtrArray *test_gpu_list_variants (const OclDevice *gpu);
