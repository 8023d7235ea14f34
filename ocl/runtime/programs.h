/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The programs under kernels/, as build-aux/kernels.py embeds them. */
#pragma once

#include "ocl/runtime/device.h"

typedef enum
{
  OCL_ARG_BUFFER,
  OCL_ARG_INT,
  OCL_ARG_UINT,
  OCL_ARG_FLOAT,
  OCL_ARG_STRUCT,
} OclArgType;

typedef struct
{
  const gchar *name;
  OclArgType type;
} OclParameter;

/* Runs the work-items from @first_x up to @end_x at one y and z. @args points at each value. */
typedef void (*OclNativeFunc) (
    const gconstpointer *args, guint32 first_x, guint32 end_x, guint32 y, guint32 z);

typedef struct
{
  const gchar *name;
  guint n_parameters;
  const OclParameter *parameters;
  const OclNativeFunc *native; /* one per entry of ocl_native_targets; NULL if not compiled */
} OclSignature;

typedef struct
{
  const gchar *name;
  OclFamily family;
  const gchar *source;
  guint n_kernels;
  const OclSignature *kernels;
} OclProgramSource;

/* Called before each build, with no @kernel, and before each launch. */
typedef void (*OclWatchFunc) (
    const OclProgramSource *source, const gchar *defines, const gchar *kernel, gpointer data);

/* Ends with an entry that has no name. */
extern const OclProgramSource ocl_program_sources[];

/* NULL if there is no such program, or @name is NULL. */
static inline const OclProgramSource *
ocl_program_find (const gchar *name)
{
  const OclProgramSource *source = ocl_program_sources;

  while (source->name != NULL && g_strcmp0 (source->name, name) != 0)
    source++;
  return source->name != NULL ? source : NULL;
}

/* The instruction sets that the kernels were compiled for, best first; ends with NULL. */
extern const gchar *const ocl_native_targets[];

/* The most parameters that a kernel may have. */
#define OCL_MAX_PARAMETERS 32
