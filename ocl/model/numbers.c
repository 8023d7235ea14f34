/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/numbers.h"

#include "ocl/model/graph.h"
#include "ocl/base/error.h"
#include "ocl/base/host.h"

/* The files are little-endian, and their floats are used where they lie. */
G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef union
{
  gfloat f32;
  gdouble f64;
  gint8 i8;
  guint8 u8;
  gint16 i16;
  guint16 u16;
  gint32 i32;
  guint32 u32;
  gint64 i64;
  guint64 u64;
} Number;

gsize
ocl_number_get_size (OclNumberType type)
{
  switch (type) {
    case OCL_NUMBER_INT8:
    case OCL_NUMBER_UINT8:
      return 1;
    case OCL_NUMBER_HALF:
    case OCL_NUMBER_BFLOAT:
    case OCL_NUMBER_INT16:
    case OCL_NUMBER_UINT16:
      return 2;
    case OCL_NUMBER_FLOAT:
    case OCL_NUMBER_INT32:
    case OCL_NUMBER_UINT32:
      return 4;
    default:
      return 8;
  }
}

static gfloat
widen_half (guint32 half)
{
  guint32 exponent = half >> 10 & 0x1f, fraction = half & 0x3ff;
  Number number;

  if (exponent == 0)
    number.f32 = (gfloat) fraction * 0x1p-24F;
  else
    number.u32 = (exponent == 0x1f ? 0xff : exponent - 15 + 127) << 23 | fraction << 13;
  number.u32 |= half >> 15 << 31;
  return number.f32;
}

static gfloat
to_float (Number number, OclNumberType type)
{
  switch (type) {
    case OCL_NUMBER_FLOAT:
      return number.f32;
    case OCL_NUMBER_DOUBLE:
      return (gfloat) number.f64;
    case OCL_NUMBER_HALF:
      return widen_half (number.u16);
    case OCL_NUMBER_BFLOAT:
      return (Number){ .u32 = (guint32) number.u16 << 16 }.f32;
    case OCL_NUMBER_INT8:
      return number.i8;
    case OCL_NUMBER_INT16:
      return number.i16;
    case OCL_NUMBER_INT32:
      return (gfloat) number.i32;
    case OCL_NUMBER_INT64:
      return (gfloat) number.i64;
    default:
      return (gfloat) number.u64;
  }
}

gfloat *
ocl_floats_new (gsize count, GError **error)
{
  if (count > OCL_MAX_TENSOR_ELEMENTS) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_LIMIT,
        "a tensor of %" G_GSIZE_FORMAT " values is past the limit of %d; use a smaller model",
        count, OCL_MAX_TENSOR_ELEMENTS);
    return NULL;
  }

  gfloat *values = ocl_host_try_malloc (count * sizeof (gfloat), "a tensor", NULL);
  if (values == NULL)
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "there is no memory for %" G_GSIZE_FORMAT " more bytes; free some, or use a smaller model",
        count * sizeof (gfloat));
  return values;
}

GBytes *
ocl_floats_convert (GBytes *bytes, OclNumberType type, gsize stride, GError **error)
{
  gsize size = ocl_number_get_size (type);

  stride = MAX (stride, size);
  if (type == OCL_NUMBER_FLOAT && stride == size)
    return g_bytes_ref (bytes);

  const guint8 *data = g_bytes_get_data (bytes, NULL);
  gsize count = g_bytes_get_size (bytes) / stride;
  gfloat *values = ocl_floats_new (count, error);
  if (values == NULL)
    return NULL;

  for (gsize i = 0; i < count; i++) {
    Number number = { .u64 = 0 };
    for (gsize k = 0; k < size; k++)
      number.u64 |= (guint64) data[i * stride + k] << (8 * k);
    values[i] = to_float (number, type);
  }
  return g_bytes_new_take (values, count * sizeof (gfloat));
}
