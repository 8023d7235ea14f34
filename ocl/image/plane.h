/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's side of kernels/image/plane.h and kernels/image/lanes.h: the sizes of planes, and the
 * ranges of kernels that walk along their rows. */
#pragma once

#include "kernels/image/plane.h"
#include "ocl/runtime/runtime.h"

static inline OclPlane
ocl_plane_make (gint width, gint height)
{
  gint vectors = ocl_divide_up (width, OCL_PLANE_ALIGNMENT);

  return (OclPlane){ width, height, vectors * OCL_PLANE_ALIGNMENT + 2 * OCL_PLANE_APRON };
}

/* The bytes of a plane whose channels together take @element_size bytes per position, none of them
 * more than four. */
static inline gsize
ocl_plane_get_size (OclPlane plane, gsize element_size)
{
  return (gsize) plane.pitch * plane.height * element_size + sizeof (gfloat) * 2 * OCL_PLANE_MARGIN;
}

/* Makes @arg a new buffer of @size bytes, which the caller releases. */
static inline gboolean
ocl_plane_allocate (OclStream *stream, OclArg *arg, const gchar *label, gsize size, GError **error)
{
  *arg =
      OCL_BUFFER (ocl_buffer_new (ocl_stream_get_account (stream), label, size, NULL, error), size);
  return arg->buffer != NULL;
}

/* The range of a kernel of @family over @rows of @width elements. */
static inline OclRange
ocl_rows_get_range (OclFamily family, gint width, gint rows)
{
  return OCL_RANGE (family == OCL_FAMILY_CPU ? 1 : width, rows);
}

/* The work-items in that range. */
static inline gsize
ocl_rows_count_spans (OclFamily family, gint width, gint rows)
{
  return ocl_rows_get_range (family, width, rows).x * rows;
}

/* A program's name in each family. */
typedef const gchar *OclRowsProgram[OCL_N_FAMILIES];

static inline OclKernelDesc
ocl_rows_describe_kernel (const OclRowsProgram program, OclFamily family, const gchar *name)
{
  OclKernelDesc desc = { .program = program[family], .name = name };

  if (family == OCL_FAMILY_GPU) {
    /* A warp reads one row, and four rows share their neighbours in the cache. */
    desc.group[0] = 32;
    desc.group[1] = 4;
    desc.group[2] = 1;
  }
  return desc;
}
