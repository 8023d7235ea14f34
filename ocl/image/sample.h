/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes a frame's samples on the host, in any OclSampleFormat. */
#pragma once

#include <glib.h>

#include "kernels/image/layout.h"

/* In bytes. */
static inline gint
ocl_sample_get_size (OclSampleFormat format)
{
  return OCL_SAMPLE_IS_WIDE (format) ? 2 : 1;
}

/* The bits of a wide sample that lie below its value, and are zero. */
static inline gint
ocl_sample_count_low_bits (OclSampleFormat format)
{
  return OCL_SAMPLE_IS_WIDE (format) ? 16 - format.depth - format.spare_bits : 0;
}

/* Whether a wide sample's byte order is not the host's. */
static inline gboolean
ocl_sample_needs_swap (OclSampleFormat format)
{
  return format.is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}

/* The byte or the word as a number, with its bits where they are. */
static inline guint
ocl_sample_load (const guint8 *sample, OclSampleFormat format)
{
  if (!OCL_SAMPLE_IS_WIDE (format))
    return sample[0];
  return sample[format.is_big_endian] | (guint) sample[!format.is_big_endian] << 8;
}

static inline void
ocl_sample_store (guint8 *sample, OclSampleFormat format, guint value)
{
  sample[format.is_big_endian] = (guint8) value;
  if (OCL_SAMPLE_IS_WIDE (format))
    sample[!format.is_big_endian] = (guint8) (value >> 8);
}
