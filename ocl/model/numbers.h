/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays of numbers as files store them, turned into floats. */
#pragma once

#include <glib.h>

typedef enum
{
  OCL_NUMBER_FLOAT,
  OCL_NUMBER_DOUBLE,
  OCL_NUMBER_HALF,
  OCL_NUMBER_BFLOAT,
  OCL_NUMBER_INT8,
  OCL_NUMBER_UINT8,
  OCL_NUMBER_INT16,
  OCL_NUMBER_UINT16,
  OCL_NUMBER_INT32,
  OCL_NUMBER_UINT32,
  OCL_NUMBER_INT64,
  OCL_NUMBER_UINT64,
} OclNumberType;

gsize ocl_number_get_size (OclNumberType type);

/* Room for @count floats, or an error. */
gfloat *ocl_floats_new (gsize count, GError **error);

/* Converts the numbers of @type in @bytes, each at the start of @stride bytes (0 if they are
 * packed). Packed floats are returned as they are, so @bytes must be aligned for them. */
GBytes *ocl_floats_convert (GBytes *bytes, OclNumberType type, gsize stride, GError **error);
