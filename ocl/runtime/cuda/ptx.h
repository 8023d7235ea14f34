/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The programs as build-aux/ptx.py compiled them, and the way from a request to its PTX.
 * kernels/cuda/variants.ini explains variants and late options. */
#pragma once

#include <glib.h>

typedef struct
{
  const gchar
      *options; /* "-DNAME=VALUE" for what it has built in, and "-UNAME" for flags left off */
  guint capability; /* the least that runs it */
  const gchar *packed; /* by zlib */
  gsize packed_size, size;
} OclPtxVariant;

typedef struct
{
  const gchar *name;
  const OclPtxVariant *variants; /* ends with one that has no options */
} OclPtxProgram;

/* Ends with an entry that has no name. */
extern const OclPtxProgram ocl_ptx_programs[];

/* The first variant of @program that fits @defines, which may be NULL, and a GPU of @capability.
 * NULL if there is none. */
const OclPtxVariant *ocl_ptx_find (const gchar *program, const gchar *defines, guint capability);

/* The PTX of @variant, with the values that @defines gives its late options. Fails with
 * OCL_ERROR_BUILD.
 *
 * With @overlaps, which needs capability 9.0, a graph may start its kernels early: each first waits
 * for the one before it to end. */
gchar *ocl_ptx_specialize (
    const OclPtxVariant *variant, const gchar *defines, gboolean overlaps, GError **error);
